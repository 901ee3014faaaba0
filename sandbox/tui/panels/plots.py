"""Counts and measures against time, then histograms and scatters, in the height that there is."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sandbox.live.messages import Frame
from sandbox.picture.palette import PACKED_BACKGROUND, mix
from sandbox.picture.plots import COUNTS
from sandbox.picture.records import HistogramPlot, LinePlot, Picture, ScatterPlot, Series
from sandbox.tui.panels import charts
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, folded, legible, number, spread_whole, width_of, wrapped
from sandbox.tui.theme import DIFFERENT, MUTED, TEXT, WARNING

LOWEST, LEGIBLE, TALLEST = 2, 3, 13  # rows of one chart
FRESH_FOR = 20  # ticks, so that the age of a plot that is given now and then does not flicker


class _Section(NamedTuple):
    text: list[Row]
    chart: Callable[[int], list[Row]] | None = None  # of that height, under the text
    foot: int = 0  # rows that the chart adds to its height


class _Shown(NamedTuple):
    """A series, and its values on the left side of a split stage wherever those are others."""

    own: Series
    left: np.ndarray | None

    @property
    def values(self) -> np.ndarray:
        both = self.own.values if self.left is None else np.append(self.own.values, self.left)
        return both[np.isfinite(both)]

    @property
    def is_flat(self) -> bool:
        values = self.values
        return not len(values) or bool(np.isclose(values.min(), values.max(), 1e-9, 0))

    def latest(self, room: int = 0) -> Row:
        now = [(_last(self.own.values).ljust(room), f"bold {TEXT}")]
        if self.left is None:
            return now
        return [(_last(self.left).rjust(room), MUTED), ("|", DIFFERENT), *now]


def _last(values: np.ndarray) -> str:
    return number(values[-1]) if np.isfinite(values[-1]) else "–"


def _with_left(series: Series, plots: list[LinePlot]) -> _Shown:
    """Both sides' values end at the same tick, and are as far apart."""
    key, length = (series.name, series.is_count), len(series.values)
    found = [each.values for p in plots for each in p.series if (each.name, each.is_count) == key]
    if not found:
        return _Shown(series, None)
    left = np.append(np.full(length, np.nan), found[0])[-length:]
    return _Shown(series, None if np.array_equal(left, series.values, equal_nan=True) else left)


def _entry(series: _Shown, key: str) -> Row:
    """As wide as any of its values would make it, so that the legend stays put."""
    values = series.values
    ends = (values.min(), values.max()) if len(values) else ()
    room = max([5 * bool((values % 1).any()), *(len(number(each)) for each in ends)])
    return [(f"{key}{series.own.name} ", legible(series.own.colour)), *series.latest(room)]


def _faded(colour: int) -> str:
    shown = np.array(int(legible(colour)[1:], 16), np.uint32)
    return f"#{int(mix(shown, PACKED_BACKGROUND, 0.45)):06x}"


def _packed(entries: list[Row], width: int) -> list[Row]:
    """As many to a row as fit."""
    rows: list[Row] = []
    for entry in entries:
        if rows and width_of(rows[-1]) + 2 + width_of(entry) <= width:
            rows[-1] = [*rows[-1], ("  ", ""), *entry]
        else:
            rows += folded(entry, width, 2)
    return rows


def _lines(
    title: str, shown: list[_Shown], width: int, plain: bool, mark: float | None = None
) -> _Section:
    """Where nothing has changed, the legend says it all."""
    series, flat = [each.own for each in shown], all(each.is_flat for each in shown)
    lettered = plain and len(series) > 1 and not flat
    heading = [] if title in (COUNTS, *(each.name for each in series)) else [[(title, MUTED)]]
    if len(series) == 1 and not heading:
        name = [(series[0].name, legible(series[0].colour))]
        legend = spread_whole(name, shown[0].latest(), width)
    else:
        keys = [f"{letter}:" * lettered for letter in charts.LETTERS.ljust(len(series))]
        entries = [*map(_entry, shown, keys)]
        above = _packed(heading, width) + _packed(entries, width)
        legend = min(above, _packed(heading + entries, width), key=len)
    if flat:
        return _Section(legend)
    chart = partial(
        charts.curves,
        [(legible(each.colour), each.values) for each in series],
        width,
        from_zero=any(each.is_count for each in series),
        lettered=lettered,
        beneath=[(_faded(own.colour), left) for own, left in shown if left is not None],
        mark=mark,
    )
    return _Section(legend, chart)


def _distribution(
    plot: HistogramPlot | ScatterPlot, on_the_left: list[Any], fresh: int, width: int
) -> _Section:
    style = legible(plot.colour)
    when = [(f"at tick {plot.tick:,}", WARNING)] if plot.tick < fresh else []
    heading = spread_whole([(plot.title, style)], when, width)
    left: list[Any] = [e for e in on_the_left if type(e) is type(plot) and e.title == plot.title]
    if not (len(plot.x) if isinstance(plot, ScatterPlot) else plot.counts.any()):
        return _Section([*heading, [("  nothing to plot", MUTED)]])
    if isinstance(plot, ScatterPlot):
        sets = [(style, plot.x, plot.y), *((_faded(plot.colour), each.x, each.y) for each in left)]
        return _Section(heading, partial(charts.points, sets, width), 1)
    if plot.labels:
        named = next((dict(zip(e.labels, e.counts, strict=False)) for e in left), None)
        return _Section(heading + charts.named_bars(plot.labels, plot.counts, style, width, named))
    other = next(((e.edges, e.counts) for e in left if e.counts.any() and not e.labels), None)
    chart = partial(charts.bars, plot.edges, plot.counts, style, width, other=other)
    return _Section(heading, chart, 1)


def _mark(plot: LinePlot, frame: Frame) -> float | None:
    """How far across it the sides of a split stage first differ."""
    tick = frame.left.first_difference if frame.left else None
    if tick is None or not plot.first <= tick <= plot.last:
        return None
    return (tick - plot.first) / max(plot.last - plot.first, 1)


def _sections(picture: Picture, frame: Frame, width: int, plain: bool) -> list[_Section]:
    left = frame.left.picture.plots if frame.left and frame.left.picture else []
    lines, left_lines = (
        [p for p in each if isinstance(p, LinePlot)] for each in (picture.plots, left)
    )
    sections, steady = [], []
    for plot in lines:
        shown = [_with_left(each, left_lines) for each in plot.series]
        # A count that has not changed would only squash the curves beside it.
        drawn = [each for each in shown if not (each.own.is_count and each.is_flat)]
        steady += [each for each in shown if each.own.is_count and each.is_flat]
        sections += [_lines(plot.title, drawn, width, plain, _mark(plot, frame))] if drawn else []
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
    return sections + [_distribution(plot, left, fresh, width) for plot in others]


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
