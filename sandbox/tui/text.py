"""Rows of styled text. Nothing here reads markup, so what users write stays as they wrote it."""

from __future__ import annotations

import math
import textwrap
from pathlib import PurePath

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from sandbox.errors import Problem, located

Row = list[tuple[str, str]]  # pieces of text, each with a Rich style


def literal(text: str) -> str:
    """`text` with its escape codes and other controls spelt out, so the terminal ignores them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text.expandtabs(4))


def width_of(row: Row) -> int:
    return sum(cell_len(literal(text)) for text, _ in row)


def fitted(text: str, width: int) -> str:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    text = literal(text)
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def cut(row: Row, width: int) -> Row:
    kept: Row = []
    for text, style in row:
        room = width - width_of(kept)
        if width_of([(text, style)]) > room:
            return [*kept, (fitted(text, room), style)]
        kept.append((text, style))
    return kept


def spread(left: Row, right: Row, width: int) -> Row:
    """One row with a part at each end. The left gives way."""
    left = cut(left, max(width - width_of(right) - 1, 0))
    return [*left, (" " * (width - width_of(left) - width_of(right)), ""), *right]


def first_that_fits(width: int, *rows: Row) -> Row:
    return next((row for row in rows if width_of(row) <= width), cut(rows[-1], width))


def wrapped(text: str, style: str, width: int, indent: str = "") -> list[Row]:
    lines = [literal(line) for line in text[:4000].splitlines()]
    room = max(width - len(indent), 8)
    return [[(indent + part, style)] for line in lines for part in textwrap.wrap(line, room)]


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
