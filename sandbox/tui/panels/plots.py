"""Counts and measures against time, then histograms and scatters, in the height that there is."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from sandbox.live.messages import Frame
from sandbox.picture.plots import COUNTS
from sandbox.picture.records import HistogramPlot, LinePlot, Picture, ScatterPlot, Series
from sandbox.tui.panels import charts
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, folded, legible, number, spread_whole, width_of, wrapped
from sandbox.tui.theme import MUTED, TEXT, WARNING

LOWEST, LEGIBLE, TALLEST = 2, 3, 13  # rows of one chart
FRESH_FOR = 20  # ticks, so that the age of a plot that is given now and then does not flicker


class _Section(NamedTuple):
    text: list[Row]
    chart: Callable[[int], list[Row]] | None = None  # of that height, under the text
    foot: int = 0  # rows that the chart adds to its height


def _is_flat(series: Series) -> bool:
    values = series.values[np.isfinite(series.values)]
    return not len(values) or bool(np.isclose(values.min(), values.max(), 1e-9, 0))


def _latest(series: Series) -> str:
    return number(series.values[-1]) if np.isfinite(series.values[-1]) else "–"


def _entry(series: Series, key: str) -> Row:
    """As wide as any of its values would make it, so that the legend stays put."""
    values = series.values[np.isfinite(series.values)]
    ends = (values.min(), values.max()) if len(values) else ()
    room = max([5 * bool((values % 1).any()), *(len(number(each)) for each in ends)])
    name = (f"{key}{series.name} ", legible(series.colour))
    return [name, (_latest(series).ljust(room), f"bold {TEXT}")]


def _packed(entries: list[Row], width: int) -> list[Row]:
    """As many to a row as fit."""
    rows: list[Row] = []
    for entry in entries:
        if rows and width_of(rows[-1]) + 2 + width_of(entry) <= width:
            rows[-1] = [*rows[-1], ("  ", ""), *entry]
        else:
            rows += folded(entry, width, 2)
    return rows


def _lines(title: str, series: list[Series], width: int, plain: bool) -> _Section:
    """Where nothing has changed, the legend says it all."""
    flat = all(map(_is_flat, series))
    lettered = plain and len(series) > 1 and not flat
    heading = [] if title in (COUNTS, *(each.name for each in series)) else [[(title, MUTED)]]
    if len(series) == 1 and not heading:
        name = [(series[0].name, legible(series[0].colour))]
        legend = spread_whole(name, [(_latest(series[0]), f"bold {TEXT}")], width)
    else:
        keys = [f"{letter}:" * lettered for letter in charts.LETTERS.ljust(len(series))]
        entries = [*map(_entry, series, keys)]
        above = _packed(heading, width) + _packed(entries, width)
        legend = min(above, _packed(heading + entries, width), key=len)
    if flat:
        return _Section(legend)
    drawn = [(legible(each.colour), each.values) for each in series]
    from_zero = any(each.is_count for each in series)
    chart = partial(charts.curves, drawn, width, from_zero=from_zero, lettered=lettered)
    return _Section(legend, chart)


def _distribution(plot: HistogramPlot | ScatterPlot, fresh: int, width: int) -> _Section:
    style = legible(plot.colour)
    when = [(f"at tick {plot.tick:,}", WARNING)] if plot.tick < fresh else []
    heading = spread_whole([(plot.title, style)], when, width)
    if not (len(plot.x) if isinstance(plot, ScatterPlot) else plot.counts.any()):
        return _Section([*heading, [("  nothing to plot", MUTED)]])
    if isinstance(plot, ScatterPlot):
        return _Section(heading, partial(charts.points, plot.x, plot.y, style, width), 1)
    if plot.labels:
        return _Section(heading + charts.named_bars(plot.labels, plot.counts, style, width))
    return _Section(heading, partial(charts.bars, plot.edges, plot.counts, style, width), 1)


def _sections(picture: Picture, frame: Frame, width: int, plain: bool) -> list[_Section]:
    lines = [plot for plot in picture.plots if isinstance(plot, LinePlot)]
    sections, steady = [], []
    for plot in lines:
        # A count that has not changed would only squash the curves beside it.
        series = [each for each in plot.series if not (each.is_count and _is_flat(each))]
        steady += [each for each in plot.series if each.is_count and _is_flat(each)]
        sections += [_lines(plot.title, series, width, plain)] if series else []
    sections.sort(key=lambda each: each.chart is not None)
    if any(each.chart for each in sections):
        ticks = f"{lines[0].first:,}", f"{lines[0].last:,}"
        sections.append(
            _Section([charts.axis(charts.GUTTER, width - charts.GUTTER, *ticks, "tick")])
        )
    if steady:
        sections.insert(0, _lines(COUNTS, steady, width, plain))
    now = lines[0].last if lines else frame.tick  # a nested world has ticks of its own
    others = (plot for plot in picture.plots if not isinstance(plot, LinePlot))
    fresh = now if frame.paused else now - FRESH_FOR
    return sections + [_distribution(plot, fresh, width) for plot in others]


def _height(sections: list[_Section], of_each_chart: int) -> int:
    return sum(len(each.text) + each.foot + of_each_chart * bool(each.chart) for each in sections)


class PlotsPanel(Panel):
    BORDER_TITLE = "²plots"
    HINTS = (("↑↓", "scroll"),)

    _made: tuple[Picture | None, int, list[_Section]] = None, 0, []

    def _sections(self, width: int) -> list[_Section]:
        picture = self.frame.picture
        if picture is not self._made[0] or width != self._made[1]:
            made = _sections(picture, self.frame, width, self.app.no_color) if picture else []
            advice = 'Counts appear here, and whatever world.measure("name", x) is given.'
            advice *= picture is not None
            self._made = picture, width, made or [_Section(wrapped(advice, MUTED, width))]
        return self._made[2]

    def heights(self, width: int) -> tuple[int, int]:
        sections = self._sections(width)
        return _height(sections, LEGIBLE), _height(sections, TALLEST)

    def rows(self, width: int) -> list[Row]:
        sections = self._sections(width)
        waiting = sum(bool(each.chart) for each in sections)
        spare = self.size.height - _height(sections, 0)
        rows: list[Row] = []
        for text, chart, _ in sections:
            rows += text
            if chart:
                height = min(max(-(-spare // waiting), LOWEST), TALLEST)
                rows += chart(height)
                spare, waiting = spare - height, waiting - 1
        return rows
