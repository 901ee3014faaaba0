"""A file of points: a header of `--set` keys, and a row of their values for each point."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Protocol

from sandbox.errors import InputError, located
from sandbox.formats.presets.reading import parse_setting
from sandbox.formats.sheets.cells import MOST_TITLE_ROWS, rows_in, split, stated_separator
from sandbox.formats.sheets.values import TRUTHS, is_value, typed
from sandbox.formats.text import MEGABYTE, quoted, read_start, read_text

MOST_BYTES = 64 * MEGABYTE
MOST_POINTS = 200_000
TOO_MANY = f"a sweep may have {MOST_POINTS:,} points at most"
NUMBER = "point"  # a sweep's table has these columns beside its keys
ENDING = ("tick", "stopped", "digest", "error")

_ROWS_NUMBER = re.compile(rf"|#|unnamed: \d+|index|{NUMBER}", re.I)
_NOTES = re.compile(r"(note|remark|comment)s?|description|label|name|scenario|id|run|sample", re.I)
_DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d+,(\d\d?|\d{4,}))")
_COMMENT = re.compile(r"#\s+")  # numpy puts it before a header, too
_WORKBOOK = ("PK\x03\x04", "\ufffd\ufffd\x11")


class KnownKeys(Protocol):
    def spelt(self, heading: str) -> str | None:
        """The key as `--set` takes it; or None if it is plainly no key."""

    def takes_text(self, key: str) -> bool: ...


class PointRows(NamedTuple):
    columns: dict[str, list[Any]]  # None for a blank cell
    lines: list[int]
    header_line: int
    remarks: list[str]


def read_points(path: Path, keys: KnownKeys) -> PointRows:
    if path.is_file() and read_start(path, "table of points", 4).startswith(_WORKBOOK):
        raise InputError("this is a workbook; save its sheet as CSV", path)
    text = read_text(path, "table of points", MOST_BYTES, errors="strict", any_unicode=True)
    stated, text = stated_separator(text)
    header_line, separator = _layout(text, stated, keys, path)
    remarks: list[str] = []

    def remark(line: int, message: str) -> None:
        remarks.append(located(message, str(path), line))

    def refuse(line: int, message: str) -> NoReturn:
        raise InputError(message, path, line)

    def blank_above(number: int, line: str) -> str:
        comment = _COMMENT.match(line)
        if number == header_line:
            return line[comment.end() :] if comment else line
        return "" if number < header_line or (comment and separator not in line[:3]) else line

    every = (blank_above(number, line) for number, line in enumerate(io.StringIO(text), 1))
    below = rows_in(every, separator, path)
    _, headings = next(below, (header_line, []))
    places = _places_of(headings, lambda text: remark(header_line, text))
    if not places or all(is_value(headings[at]) for at in places):
        refuse(header_line, "the first row should name a --set key for each column")
    named = [keys.spelt(headings[at]) or headings[at] for at in places]
    if len(set(named)) < len(named):
        refuse(header_line, f"there are two columns for {max(named, key=named.count)}")

    rows, lines = list[list[str]](), list[int]()
    unheaded = [at for at in range(places[0], len(headings)) if not headings[at]]
    for line, cells in below:
        if cells == headings:  # files joined end to end repeat their header
            continue
        spare = any(cells[len(headings) :]) or any(any(cells[at : at + 1]) for at in unheaded)
        if spare or len(cells) <= places[-1]:
            cause = "a cell under no heading" if spare else f"no cell for {named[-1]}"
            way = "; a value that holds a comma needs quotes" * (spare and separator == ",")
            refuse(line, f"this row has {cause}: {quoted(separator.join(cells))}{way}")
        if len(rows) == MOST_POINTS:
            refuse(line, TOO_MANY)
        rows.append(cells)
        lines.append(line)
    if not rows:
        refuse(header_line, "there are no points below this header")

    numeric = [at for key, at in zip(named, places, strict=True) if not keys.takes_text(key)]
    commas = any(_DECIMAL_COMMA.fullmatch(row[at]) for row in rows for at in numeric)

    def column(key: str, at: int) -> list[Any]:
        cells = [_unguarded(row[at]) for row in rows]
        if keys.takes_text(key):
            return [cell or None for cell in cells]
        return _values(
            cells,
            key,
            ";" if commas else separator,  # which goes with decimal commas
            lambda index, message: remark(lines[index], f"{key}: {message}"),
            lambda index, message: refuse(lines[index], f"{key}: {message}"),
        )

    columns = dict(zip(named, map(column, named, places), strict=True))
    return PointRows(columns, lines, header_line, remarks)


def _layout(text: str, stated: str | None, keys: KnownKeys, path: Path) -> tuple[int, str]:
    """The header's line, which is the first with the most keys, and what parts its cells.

    The rows cannot tell that: one column of decimal commas looks like two of whole numbers.
    """
    numbered = enumerate(io.StringIO(text), 1)
    filled = ((number, line) for number, line in numbered if line.strip(' \t,;"\n'))
    found = []
    for number, line in islice(filled, MOST_TITLE_ROWS + 1):
        line = line[comment.end() :] if (comment := _COMMENT.match(line)) else line
        words = split(line, " ")
        unmarked = " " if len(words) > 1 and all(map(keys.spelt, words)) else "\t"
        separator = stated or next((mark for mark in "\t;,|" if mark in line), unmarked)
        cells = split(line, separator)
        known = sum(keys.spelt(cell) is not None for cell in cells)
        found.append(((known, sum(map(bool, cells)) > 1 and not known), number, separator))
    if not found:
        raise InputError("there are no points in this file", path)
    return max(found, key=lambda each: each[0])[1:]


def _places_of(headings: list[str], remark: Callable[[str], None]) -> list[int]:
    """Of the keys: not a column that numbers the rows, nor the results in a sweep's own table."""
    lower = [heading.lower() for heading in headings]
    ends = (at for at in range(len(lower)) if tuple(lower[at : at + len(ENDING)]) == ENDING)
    if (end := next(ends, len(lower))) < len(lower):
        remark(f"the columns from {headings[end]!r} on are a sweep's results, and are left out")
    for heading in filter(_NOTES.fullmatch, headings[:end]):
        remark(f"the column {heading!r} is no key, and is left out")
    others = _ROWS_NUMBER, _NOTES
    return [at for at in range(end) if not any(each.fullmatch(headings[at]) for each in others)]


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from computing it."""
    if not cell.startswith("'"):
        return cell
    return cell[1:-1] if cell[1:].endswith("'") and cell[1] not in "=+-@" else cell[1:]


def _values(
    cells: list[str],
    key: str,
    separator: str,
    remark: Callable[[int, str], None],
    refuse: Callable[[int, str], NoReturn],
) -> list[Any]:
    """Numbers are read together, since one of them may show what a comma means in the rest."""
    figures = [cell.removesuffix("%").rstrip() for cell in cells]
    figures = [each if is_value(each) and each.lower() not in TRUTHS else "" for each in figures]
    doubts: list[int] = []
    values = typed(figures, separator, lambda index, _: doubts.append(index), refuse)
    for index in doubts:
        if isinstance(values[index], str):
            refuse(index, f"{quoted(cells[index])} is not a number")
        way = "write it with a decimal comma, or with no point"
        refuse(index, f"{quoted(cells[index])} may be thousands or a fraction; {way}")
    others: dict[str, Any] = {"": None}
    percentages = []
    for index, (cell, value) in enumerate(zip(cells, values, strict=True)):
        if not isinstance(value, int | float):
            if cell not in others:
                try:
                    others[cell] = _as_setting(key, cell)
                except InputError as error:
                    refuse(index, error.message.removeprefix(f"--set {key}: "))
            values[index] = others[cell]
        elif cell.endswith("%"):
            values[index] = float(Decimal(repr(value)) / 100)  # 7% is 0.07 exactly
            percentages.append(index)
    for index in percentages[:1]:
        remark(index, f"{quoted(cells[index])} is read as {values[index]}")
    return values


def _as_setting(key: str, cell: str) -> Any:
    if cell.lower() in TRUTHS:
        return TRUTHS[cell.lower()]
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):  # as a sweep's table has lists and tables
            return json.loads(cell)
    return parse_setting(f"{key}={cell}")[1]
