"""A column's values in a form that needs no world: strings spelt out, and containers as JSON."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from sandbox.compiler.runtime.records import Strings
from sandbox.engine.store import field_types as types

About = dict[str, Any]  # its "type", and "strings" if it has any


def pack(type_: types.FieldType, values: np.ndarray, strings: Strings) -> tuple[About, np.ndarray]:
    about: About = {"type": type_.name}
    if isinstance(type_, types.Container):
        values = np.frombuffer(json.dumps(values.tolist()).encode(), np.uint8)
    elif type_ in (types.TEXT, types.COLOUR):
        codes = _string_codes(type_, values)
        used = sorted(np.flatnonzero(np.bincount(codes)).tolist(), key=strings.__getitem__)
        about["strings"] = [strings[code] for code in used]
        renumbered = np.zeros(max(used, default=0) + 1, np.int64)
        renumbered[used] = np.arange(len(used))
        values = _recoded(type_, values, renumbered[codes])
    return about, values


def unpack(about: About, values: np.ndarray, strings: Strings) -> np.ndarray:
    type_ = types.BY_NAME[about["type"]]
    if isinstance(type_, types.Container):
        return np.fromiter(map(_tuples, json.loads(values.tobytes())), object)
    if "strings" in about:
        codes = np.array([strings.code(text) for text in about["strings"]], np.int64)
        return _recoded(type_, values, codes[_string_codes(type_, values)])
    return values


def _string_codes(type_: types.FieldType, values: np.ndarray) -> np.ndarray:
    if type_ is types.TEXT:
        return values
    return (types.UNSET_COLOUR - values[values <= types.UNSET_COLOUR]).astype(np.int64)


def _recoded(type_: types.FieldType, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    if type_ is types.TEXT:
        return codes
    colours = values.copy()
    colours[values <= types.UNSET_COLOUR] = types.UNSET_COLOUR - codes
    return colours


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
