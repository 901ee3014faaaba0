"""The difference between two states, so that a recording stores an edit as what it changed."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from sandbox.engine import bits, holds_sets
from sandbox.formats.snapshot import Arrays

State = tuple[dict[str, Any], Arrays]


def difference(before: State, after: State) -> State | None:
    """What turns `before` into `after`, or None if they are the same."""
    (old_meta, old_arrays), (meta, arrays) = _by_name(before), _by_name(after)
    stored: Arrays = {}
    # A replay in another tier may have a set's items in another order, so it cannot patch those.
    unordered = {f["array"] for _, fields in _tables(meta, []) for f in fields if holds_sets(f)}
    for name, array in arrays.items():
        if (old := old_arrays.get(name)) is array:
            continue
        if old is None or (old.shape, old.dtype) != (array.shape, array.dtype):
            stored[f"whole/{name}"] = array
            continue
        changed = np.flatnonzero(bits(old) != bits(array))
        if 4 * len(changed) > array.size or (len(changed) and name in unordered):
            stored[f"whole/{name}"] = array
        elif len(changed):
            stored[f"at/{name}"], stored[f"values/{name}"] = changed, array.flat[changed]
    settings = list(_settings(old_meta, meta, []))
    if not (settings or stored):
        return None
    # A replay in another tier may list its fields in another order, or others for an empty kind.
    settings += [[path, fields] for path, fields in _tables(meta, [])]
    stored |= {f"whole/{name}": array for name, array in arrays.items() if not array.size}
    return {"set": settings}, stored


def patched(before: State, change: State) -> State:
    (meta, arrays), (notes, stored) = _by_name(before), change
    root = {"meta": meta}
    for path, value in notes["set"]:
        keys = ["meta", *path]
        holder: Any = root
        for key in keys[:-1]:
            holder = holder[key]
        holder[keys[-1]] = value
    for key, array in stored.items():
        role, _, name = key.partition("/")
        if role == "whole":
            arrays[name] = array
        elif role == "values":
            arrays[name] = arrays[name].copy()
            arrays[name].flat[stored[f"at/{name}"]] = array
    return root["meta"], arrays


def _tables(meta: dict[str, Any], path: list[str | int]) -> Iterator[tuple[list[Any], list[Any]]]:
    """Each list of fields, with its path."""
    for key in ("kinds", "links"):
        for number, kind in enumerate(meta.get(key, ())):
            yield [*path, key, number, "fields"], kind["fields"]
    for key in ("layers", "vars"):
        yield [*path, key], meta[key]
    for number, nested in enumerate(meta["inner"]):
        yield from _tables(nested["world"], [*path, "inner", number, "world"])


def _by_name(state: State) -> State:
    """A copy, as JSON would give it back, whose arrays are named by field and not by position."""
    meta, arrays = json.loads(json.dumps(state[0])), dict(state[1])
    for _, fields in _tables(meta, []):
        for field in fields:
            name = f"{field['array'].rpartition('.')[0]}:{field['name']}"
            arrays[name], field["array"] = arrays.pop(field["array"]), name
    return meta, arrays


def _settings(old: Any, new: Any, path: list[str | int]) -> Iterator[list[Any]]:
    """[path, value] for each part of the JSON that differs."""
    if json.dumps(old) == json.dumps(new):  # tells 1 from 1.0 and True, as == does not
        return
    if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
        for key in new:
            yield from _settings(old[key], new[key], [*path, key])
    elif (
        path[-1:] in (["kinds"], ["inner"])
        and type(old) is type(new) is list
        and len(old) == len(new)
    ):
        for index, item in enumerate(new):
            yield from _settings(old[index], item, [*path, index])
    else:
        yield [path, new]
