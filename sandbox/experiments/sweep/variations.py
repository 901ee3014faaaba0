"""The values of a sweep: those of `--vary KEY=A,B,C`, with its ranges, and those from Python."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from sandbox.errors import InputError
from sandbox.formats.presets.reading import parse_setting

MOST_RUNS = 1_000_000

_NUMBER = r"([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?)"
_RANGE = re.compile(rf"{_NUMBER}\s*\.\.\s*{_NUMBER}(?:\s*:\s*{_NUMBER})?")
_LIKE_A_RANGE = re.compile(r"[-+.\d\s:]*\d\s*(?:\.\.|:)[-+.\d\s:]*")
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|.""", re.DOTALL)


def parse_variations(texts: list[str]) -> dict[str, list[Any]]:
    varied: dict[str, list[Any]] = {}
    for text in texts:
        key, equals, listed = (part.strip() for part in text.partition("="))
        if not (key and equals and any(_items(listed))):
            raise InputError(f"--vary {text}: write KEY=A,B,C or KEY=FIRST..LAST:STEP")
        if key in varied:
            raise InputError(f"--vary {key} is given twice; list its values once, with commas")
        varied[key] = []
        for item in filter(None, _items(listed)):
            varied[key] += _values(key, item, room=MOST_RUNS - len(varied[key]))
    return varied


def plain(key: str, value: Any) -> Any:
    """Tuples, vectors, arrays and paths as the plain data that can travel to a run."""
    if type(value) in (bool, int, float, str):
        return value

    def simplify(thing: Any) -> Any:
        if isinstance(thing, os.PathLike):
            return os.fspath(thing)
        if hasattr(thing, "tolist"):
            return thing.tolist()
        if isinstance(thing, Iterable):
            return list(thing)
        raise InputError(f"{key} cannot be {thing!r}: use numbers, text, lists and tables")

    return json.loads(json.dumps(value, default=simplify))


def _items(listed: str) -> Iterator[str]:
    """Split at the commas that are outside quotes and brackets."""
    depth = start = 0
    for token in _TOKEN.finditer(listed):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "," and depth == 0:
            yield listed[start : token.start()].strip()
            start = token.end()
    yield listed[start:].strip()


def _values(key: str, item: str, room: int) -> list[Any]:
    if bounds := _RANGE.fullmatch(item):
        # Decimals, so that 0..0.3:0.1 ends on 0.3 exactly.
        first, last, step = (Decimal(part) for part in bounds.groups(default="1"))
        if not step:
            raise InputError(f"--vary {key}={item}: a range's step cannot be 0")
        if bounds[3] is None and any(end != end.to_integral_value() for end in (first, last)):
            example = f"{item}:{abs(last - first) / 4 or 1}"
            raise InputError(f"--vary {key}={item}: a range of fractions needs a step: {example}")
        step = abs(step) if last >= first else -abs(step)
        count = int((last - first) / step) + 1
        if count > room:
            raise InputError(f"--vary {key}={item}: a sweep has at most {MOST_RUNS:,} runs")
        whole = all(part.lstrip("+-").isdigit() for part in bounds.groups(default="1"))
        return [(int if whole else float)(first + step * index) for index in range(count)]
    if _LIKE_A_RANGE.fullmatch(item):
        raise InputError(f"--vary {key}={item}: write a range as FIRST..LAST or FIRST..LAST:STEP")
    try:
        return [parse_setting(f"{key}={item}")[1]]
    except InputError as error:
        raise InputError(error.message.replace("--set", "--vary", 1)) from None
