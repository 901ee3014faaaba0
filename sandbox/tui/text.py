"""Rows of styled text. Nothing here reads markup, so what users write stays as they wrote it."""

from __future__ import annotations

import math
import re
from pathlib import PurePath

from rich.cells import cell_len, chop_cells
from rich.text import Text

from sandbox.errors import Problem, located

Row = list[tuple[str, str]]  # pieces of text, each with a Rich style

_WORD = re.compile(r"\S+")


def literal(text: str) -> str:
    """`text` with its escape codes and other controls spelt out, so the terminal ignores them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text.expandtabs(4))


def width_of(row: Row) -> int:
    return sum(cell_len(literal(text)) for text, _ in row)


def padded(text: str, width: int) -> str:
    """At least `width` cells."""
    text = literal(text)
    return text + " " * (width - cell_len(text))


def _part(row: Row, start: int, end: int) -> Row:
    """By characters."""
    part, at = [], 0
    for text, style in row:
        if piece := text[max(start - at, 0) : max(end - at, 0)]:
            part.append((piece, style))
        at += len(text)
    return part


def _spelt_out(row: Row) -> tuple[Row, str]:
    row = [(literal(text), style) for text, style in row]
    return row, "".join(text for text, _ in row)


def _fitting(text: str, width: int) -> int:
    """How many of its characters do."""
    return len(chop_cells(text[: 4 * width], width)[0]) if text and width > 0 else 0


def _break(text: str, width: int) -> int:
    """Where the last whole word that fits ends; 0 if there is none."""
    fits = _fitting(text, width)
    return max((w.end() for w in _WORD.finditer(text, 0, fits + 1) if w.end() <= fits), default=0)


def cut(row: Row, width: int) -> Row:
    """The whole words that fit, and an ellipsis if there are more."""
    if not row or width_of(row) <= width:
        return row
    row, text = _spelt_out(row)
    if cell_len(text.rstrip()) <= width:
        return _part(row, 0, len(text.rstrip()))
    kept = _part(row, 0, _break(text, width - 2))
    return [*kept, (" …" if kept else "…" * (width > 0), (kept or row)[-1][1])]


def folded(row: Row, width: int, indent: int = 0) -> list[Row]:
    """Broken between words, with later rows indented.

    A word too long for any row is split, where it can be between the parts of a name or a path.
    """
    if width_of(row) <= width:
        return [row]
    row, text = _spelt_out(row)
    rows: list[Row] = []
    start, margin, indent = 0, 0, min(indent, width // 2)
    while rest := text[start:].rstrip():
        room = max(width - margin, 2)
        fits = _fitting(rest, room)
        end = _break(rest, room) or max(rest.rfind(sign, 1, fits) for sign in "_/,.-") + 1 or fits
        rows.append([(" " * margin, ""), *_part(row, start, start + end)])
        start, margin = start + len(rest) - len(rest[end:].lstrip()), indent
    return rows


def at_most(count: int, rows: list[Row], width: int) -> list[Row]:
    """The last of them ends in an ellipsis if there were more."""
    if len(rows) <= count:
        return rows
    return [*rows[: count - 1], cut([*rows[count - 1], (" " * width + "…", "")], width)]


def spread(left: Row, right: Row, width: int) -> Row:
    """One row with a part at each end. The left gives way."""
    left = cut(left, max(width - width_of(right) - 1, 0))
    return [*left, (" " * (width - width_of(left) - width_of(right)), ""), *right]


def spread_whole(left: Row, right: Row, width: int, indent: int = 2) -> list[Row]:
    """As `spread`, on as many rows as that takes."""
    *rows, last = folded(left, width, indent)
    if width_of(last) + width_of(right) >= width:
        rows, last = [*rows, last], []
    return [*rows, spread(last, right, width)]


def first_that_fits(width: int, *rows: Row) -> Row:
    return next((row for row in rows if width_of(row) <= width), cut(rows[-1], width))


def wrapped(text: str, style: str, width: int, indent: str = "") -> list[Row]:
    lines = [line for line in text[:4000].splitlines() if line.strip()]
    return [row for line in lines for row in folded([(indent + line, style)], width, len(indent))]


def as_text(row: Row) -> Text:
    return Text.assemble(*((literal(text), style) for text, style in row))


def legible(packed: int) -> str:
    """An agent's colour as a style, brightened if text in it would be lost on the background."""
    rgb = [max(channel, 1) for channel in packed.to_bytes(3)]
    gain = max(170 / max(rgb), 1)
    return "#" + bytes(round(channel * gain) for channel in rgb).hex()


def number(value: float) -> str:
    """A few digits that stay about as wide from frame to frame."""
    if not math.isfinite(value) or abs(value) >= 1e9:
        return f"{value:.3g}"
    return f"{value:,.0f}" if value == int(value) or abs(value) >= 1000 else f"{value:.3g}"


def rounded(value: float) -> str:
    """In four characters at most."""
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if value >= size * 0.9995:
            return rounded(value / size) + unit
    return f"{value:.0f}" if value >= 9.95 else f"{round(value, 1 if value >= 1 else 2):g}"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds * 1000:.{0 if seconds >= 0.01 else 1 if seconds >= 0.001 else 2}f} ms"


def line_in(file: str | None, line: int | None, own: str | None) -> str:
    """A line, with its file's name unless that is `own`."""
    if not (file and line):
        return "an unknown line"
    return f"line {line}" if file == own else f"{PurePath(file).name}:{line}"


def where(problem: Problem) -> str:
    """A problem's file and line, without the folders."""
    return located("", problem.file and PurePath(problem.file).name, problem.line).rstrip(": ")
