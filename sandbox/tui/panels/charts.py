"""Curves and points in braille, and bars in blocks, each beside its scale."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from operator import itemgetter
from string import ascii_letters

import numpy as np

from sandbox.picture.cells.cells import BRAILLE_BITS
from sandbox.tui.text import Row, folded, padded, spread, width_of
from sandbox.tui.theme import DIFFERENT, FAINT, MUTED, TEXT

GUTTER = 6  # columns for the scale, at least
LETTERS = ascii_letters  # tell curves apart where colour cannot
_RISING, _WIDENING = " ▁▂▃▄▅▆▇█", " ▏▎▍▌▋▊▉"
_SPACE = ord(" ")

Points = tuple[str, np.ndarray, np.ndarray]  # a style, x and y
Curve = tuple[str, np.ndarray]  # a style, and values


def _short(value: float, digits: int) -> str:
    if value == round(value) and abs(value) < 10_000:
        return f"{value + 0.0:.0f}"
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size * 999.5 > abs(value) >= size * 0.9995 and size * 10 > 10**digits:
            return f"{value / size:.{digits}g}{suffix}"
    forms = (f"{value:.{each}g}" for each in range(digits, digits - 3, -1))
    *longer, shortest = (form.replace("e-0", "e-").replace("e+", "e") for form in forms)
    return next((form for form in longer if len(form) < digits + 3), shortest)


def _labels(*values: float) -> list[str]:
    """In as few digits as tell them apart."""
    forms = ([_short(value, digits) for value in values] for digits in range(3, 12))
    return next((each for each in forms if len(set(each)) == len(each)), [*map(str, values)])


def _span(values: np.ndarray, from_zero: bool = False) -> tuple[float, float]:
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    if from_zero or math.isclose(low, high):  # rounding noise is not a trend
        low, high = min(low, 0), max(high, 0)
    return low, high if high > low else low + 1


def _scale(low: float, high: float, height: int, whole: bool = False) -> list[Row]:
    """The start of each row. A tall scale has its middle too."""
    marks = {height - 1: low, 0: high}
    middle = low / 2 + high / 2
    if height >= 7 and height % 2 and not (whole and middle % 1):
        marks[height // 2] = middle
    labels = dict(zip(marks, _labels(*marks.values()), strict=True))
    room = max(GUTTER - 1, *map(len, labels.values()))
    return [
        [(labels.get(y, "").rjust(room), MUTED), ("┤" if y in labels else "│", FAINT)]
        for y in range(height)
    ]


def axis(start: int, length: int, low: str, high: str, name: str = "") -> Row:
    """The row under a chart, with a label at each end."""
    more = min(max(len(low) + len(high) + 1 - length, 0), start - 1)  # taken from the gutter
    ends = spread([(low, MUTED)], [(high, MUTED)], length + more)
    return [(f"{name} ".rjust(start - more), MUTED), *ends]


def _braille(lit: np.ndarray) -> np.ndarray:
    """Characters' codes, for dots that are four down and two across in each."""
    cells = lit.reshape(lit.shape[0] // 4, 4, lit.shape[1] // 2, 2)
    bits = (cells * np.array(BRAILLE_BITS)[:, None]).sum(axis=(1, 3))
    return np.where(bits > 0, 0x2800 + bits, _SPACE)


def _line(values: np.ndarray, low: float, high: float, width: int, height: int) -> np.ndarray:
    """The dots of a line that joins the values from edge to edge."""
    at = np.linspace(0, len(values) - 1, width * 2)
    with np.errstate(all="ignore"):
        joined = np.interp(at, np.arange(len(values)), values)
        nearest = values[np.round(at).astype(int)]  # so that a value between two gaps shows
        share = (np.where(np.isfinite(joined), joined, nearest) - low) / (high - low)
    y = np.round((1 - share) * (height * 4 - 1))
    y[~np.isfinite(y)] = np.nan
    previous = np.concatenate([y[:1], y[:-1]])
    reached = np.where(np.isnan(previous), y, previous + np.sign(y - previous))
    levels = np.arange(height * 4)[:, None]
    return (levels >= np.minimum(y, reached)) & (levels <= np.maximum(y, reached))


def curves(
    series: Sequence[Curve],
    width: int,
    height: int,
    from_zero: bool,
    lettered: bool = False,
    beneath: Sequence[Curve] = (),
    mark: float | None = None,
) -> list[Row]:
    """On one scale. A character has one colour, so curves that run together take turns.

    Those `beneath` are dotted, and show where no other does, as does a rule at that share across.
    """
    low, high = _span(np.concatenate([values for _, values in (*series, *beneath)]), from_zero)
    rows = _scale(low, high, height, whole=from_zero)
    width = max(width - width_of(rows[0]), 1)
    lit = np.array([_line(values, low, high, width, height) for _, values in series])
    dots = lit.reshape(len(series), height, 4, width, 2).sum(axis=(2, 4))
    crossing = (dots > 0).cumsum(axis=0)
    owner = (crossing > np.arange(width) % np.maximum(crossing[-1], 1)).argmax(axis=0)
    each = np.array([_braille(one) for one in lit])
    codes = _braille(lit.max(axis=0)) if lettered else np.take_along_axis(each, owner[None], 0)[0]
    for index, letter in enumerate(LETTERS[: len(series) * lettered]):
        # As far to the right as it can go in a character that is the curve's alone.
        own = (dots[index] > 0) & (codes >= 0x2800)
        alone = own & (dots[index] == dots.sum(axis=0))
        for x, y in np.argwhere((alone if alone.any() else own).T)[-1:]:
            codes[y, x] = ord(letter)
    styles = np.array([style for style, _ in series], object)[owner]
    for style, values in beneath:
        dots = _line(values, low, high, width, height)
        dots[:, 1::2] &= dots[:, 1::2].sum(axis=0) > 1  # a steep stretch stays whole
        _lay_beneath(codes, styles, _braille(dots), style)
    if mark is not None:
        rule = np.full(codes.shape, _SPACE)
        rule[:, min(int(mark * width), width - 1)] = ord("┊")
        _lay_beneath(codes, styles, rule, DIFFERENT)
    return _with_cells(rows, codes, styles)


def _lay_beneath(codes: np.ndarray, styles: np.ndarray, under: np.ndarray, style: str) -> None:
    shows = (codes == _SPACE) & (under != _SPACE)
    codes[shows], styles[shows] = under[shows], style


def _with_cells(starts: list[Row], codes: np.ndarray, styles: np.ndarray) -> list[Row]:
    for row, line, its_styles in zip(starts, codes.tolist(), styles.tolist(), strict=True):
        for style, run in itertools.groupby(zip(its_styles, line, strict=True), itemgetter(0)):
            row.append(("".join(chr(code) for _, code in run), style))
    return starts


def points(sets: Sequence[Points], width: int, height: int) -> list[Row]:
    """The first on top. With a further row for the scale across."""
    (left, right), (low, high) = (_span(np.concatenate([s[i] for s in sets])) for i in (1, 2))
    rows = _scale(low, high, height)
    start = width_of(rows[0])
    width = max(width - start, 1)
    codes, styles = np.full((height, width), _SPACE), np.full((height, width), sets[0][0], object)
    for style, x, y in sets:
        lit = np.zeros((height * 4, width * 2), bool)
        down = np.round((high - y) / (high - low) * (height * 4 - 1)).astype(int)
        lit[down, np.round((x - left) / (right - left) * (width * 2 - 1)).astype(int)] = True
        _lay_beneath(codes, styles, _braille(lit), style)
    return [*_with_cells(rows, codes, styles), axis(start, width, *_labels(left, right))]


def _levels(edges: np.ndarray, levels: np.ndarray, ends: np.ndarray, width: int) -> np.ndarray:
    """For each column. Of bars that share one, the tallest shows."""
    columns = np.round((edges - ends[0]) / (ends[1] - ends[0]) * width).astype(int)
    tall = np.zeros(width, int)
    for first, end, level in zip(columns.tolist(), columns[1:].tolist(), levels, strict=False):
        first, gap = min(first, width - 1), end - first >= 3
        covered = tall[first : max(end - gap, first + 1)]
        np.maximum(covered, level, out=covered)
    return tall


def bars(
    edges: np.ndarray,
    counts: np.ndarray,
    style: str,
    width: int,
    height: int,
    other: tuple[np.ndarray, np.ndarray] | None = None,
) -> list[Row]:
    """With a further row for the scale across. The `other` edges and counts show as their tops."""
    both = [(edges, counts), *([other] if other else [])]
    most = max(1, *(float(each.max()) for _, each in both))
    ends = np.array([min(each[0] for each, _ in both), max(each[-1] for each, _ in both)])
    rows = _scale(0, most, height, whole=True)
    start, widths = width_of(rows[0]), np.diff(edges)
    width = max(width - start, 1)
    even = np.allclose(widths, widths[0], 1e-6, 0) and (ends == edges[[0, -1]]).all()
    each = width // len(counts) if even else 0
    if each * len(counts) >= width * 0.7:  # equal bars look equal, unless much room would go unused
        width = each * len(counts)
    else:
        each = 0
    tall, *others = (
        _levels(at, np.ceil(many / most * height * 8).astype(int), ends, width) for at, many in both
    )
    parts = np.clip(tall - np.arange(height)[::-1, None] * 8, 0, 8)
    codes, styles = np.array([*map(ord, _RISING)])[parts], np.full(parts.shape, style, object)
    for tops in others:
        x = np.flatnonzero((tops != tall) & (tops > 0))
        y = height - 1 - (tops[x] - 1) // 8
        codes[y, x], styles[y, x] = ord("╌"), TEXT
    rows = _with_cells(rows, codes, styles)
    of_whole_numbers = bool((edges % 1 == 0.5).all())
    if of_whole_numbers and (widths == 1).all():
        names = [f"{edge + 0.5:.0f}" for edge in edges[:-1]]
        if max(map(len, names)) < each:
            under = "".join(name.center(each - 1) + " " for name in names)
            return [*rows, [(" " * start + under, MUTED)]]
    inset = 0.5 * of_whole_numbers
    return [*rows, axis(start, width, *_labels(ends[0] + inset, ends[1] - inset))]


def named_bars(
    names: Sequence[str],
    counts: np.ndarray,
    style: str,
    width: int,
    other: Mapping[str, float] | None = None,
) -> list[Row]:
    """A row for each, lying down so that its name can be read. `other` has counts by name."""
    figures = [f"{count:,.0f}" for count in counts]
    for at, name in enumerate(names):
        if other is not None and (was := other.get(name, 0)) != counts[at]:
            figures[at] = f"{was:,.0f}|{figures[at]}"
    lengths = (width_of([(name, "")]) for name in names)
    room = max((each for each in lengths if each <= width // 2), default=0)
    longest = max(width - room - max(map(len, figures)) - 2, 1)
    rows: list[Row] = []
    for name, count, figure in zip(names, counts, figures, strict=True):
        full, part = divmod(math.ceil(count / max(counts.max(), 1) * longest * 8), 8)
        bar = [(f" {'█' * full}{_WIDENING[part].strip()} ", style), (figure, TEXT)]
        label = [(padded(name, room), MUTED)]
        if width_of(label) > room:
            rows, label = rows + folded(label, width), [(" " * room, "")]
        rows.append(label + bar)
    return rows
