"""Counts and measures against time, in braille."""

from __future__ import annotations

import itertools
import math

import numpy as np

from sandbox.picture.cells.cells import BRAILLE_BITS
from sandbox.picture.records import LinePlot, Picture
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, legible, number, spread, wrapped
from sandbox.tui.theme import FAINT, MUTED, TEXT

GUTTER = 6  # columns for the scale
TALLEST = 16

_Series = tuple[str, str, np.ndarray]  # name, colour, values


def _short(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size * 1000 > abs(value) >= size:
            return f"{value / size:.3g}{suffix}"
    forms = (f"{value:.3g}", f"{value:.2g}", f"{value:.1g}", f"{value:.0e}".replace("e-0", "e-"))
    return next((form for form in forms if len(form) < GUTTER), forms[-1])


def _dots(values: np.ndarray, low: float, high: float, width: int, height: int) -> np.ndarray:
    """Braille bits, (height, width), of a line that joins the values from edge to edge."""
    at = np.linspace(0, len(values) - 1, width * 2)
    with np.errstate(all="ignore"):
        share = (np.interp(at, np.arange(len(values)), values) - low) / (high - low)
    y = np.round((1 - share) * (height * 4 - 1))
    y[~np.isfinite(y)] = np.nan
    previous = np.concatenate([y[:1], y[:-1]])
    reached = np.where(np.isnan(previous), y, previous + np.sign(y - previous))
    levels = np.arange(height * 4)[:, None]
    lit = (levels >= np.minimum(y, reached)) & (levels <= np.maximum(y, reached))
    return (lit.reshape(height, 4, width, 2) * np.array(BRAILLE_BITS)[:, None]).sum(axis=(1, 3))


def chart(curves: list[_Series], width: int, height: int, from_zero: bool) -> list[Row]:
    """Curves on one scale, under their names and latest values."""
    values = np.concatenate([values for _, _, values in curves])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    if from_zero or math.isclose(low, high):  # rounding noise is not a trend
        low, high = min(low, 0), max(high, 0)
    high = high if high > low else low + 1
    width = max(width - GUTTER, 1)
    bits, owner = np.zeros((height, width), int), np.zeros((height, width), int)
    for index, (_, _, curve) in enumerate(curves):
        dots = _dots(curve, low, high, width, height)
        bits |= dots
        owner[dots > 0] = index
    rows = [
        spread([(name, colour)], [(number(curve[-1]), f"bold {TEXT}")], width + GUTTER)
        for name, colour, curve in curves
    ]
    for y in range(height):
        label = _short(high) if y == 0 else _short(low) if y == height - 1 else ""
        row = [(label.rjust(GUTTER - 1), MUTED), ("┤" if label else "│", FAINT)]
        cells = zip(owner[y].tolist(), bits[y].tolist(), strict=True)
        for index, run in itertools.groupby(cells, key=lambda cell: cell[0]):
            text = "".join(chr(0x2800 + dots) if dots else " " for _, dots in run)
            row.append((text, curves[index][1]))
        rows.append(row)
    return rows


class PlotsPanel(Panel):
    BORDER_TITLE = "²plots"
    HINTS = (("↑↓", "scroll"),)

    def _charts(self, picture: Picture) -> list[tuple[list[_Series], bool]]:
        """A chart for each measure, and one for the counts that have changed."""
        counts: list[_Series] = []
        charts: list[tuple[list[_Series], bool]] = []
        for plot in picture.plots:
            if isinstance(plot, LinePlot):
                curves = [(each.name, legible(each.colour), each.values) for each in plot.series]
                if plot.series[0].is_count:
                    counts += curves
                else:
                    charts.append((curves, False))
        moving = [curve for curve in counts if np.nanmin(curve[2]) != np.nanmax(curve[2])]
        shown = moving or ([] if charts else counts)
        if self.app.no_color:  # nothing would tell curves on one chart apart
            return [([curve], True) for curve in shown] + charts
        return [(shown, True)] * bool(shown) + charts

    def rows(self, width: int) -> list[Row]:
        picture = self.frame.picture
        if not (picture and (charts := self._charts(picture))):
            return wrapped(
                'Counts appear here, and whatever world.measure("name", x) is given.', MUTED, width
            )
        flat = all(
            np.allclose(values, values[0], 1e-9, 0)
            for curves, _ in charts
            for _, _, values in curves
        )
        names = sum(len(curves) for curves, _ in charts)
        height = min(max((self.size.height - names - 1) // len(charts), 2), 3 if flat else TALLEST)
        rows = [
            row for curves, from_zero in charts for row in chart(curves, width, height, from_zero)
        ]
        first, last = next((p.first, p.last) for p in picture.plots if isinstance(p, LinePlot))
        return [
            *rows,
            spread([(f"{'tick':>{GUTTER - 1}} {first:,}", MUTED)], [(f"{last:,}", MUTED)], width),
        ]
