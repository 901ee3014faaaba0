"""Labelled charts of one run or of a sweep, drawn with matplotlib (the `plot` extra)."""

from __future__ import annotations

import colorsys
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.files import replacing
from sandbox.picture import palette
from sandbox.picture.records import HistogramPlot, ScatterPlot

MOST_PANELS = 12
MOST_LABELLED_LINES = 12
_BRIGHTEST = 0.3  # the luminance that has a contrast of 3 to 1 with white


@dataclass
class Curve:
    label: str
    x: Sequence[Any]  # numbers, or the names of categories
    y: Sequence[float]
    spread: Sequence[float] | None = None  # shaded on either side of y
    colour: int | None = None  # packed, as it is on a dark background
    joined: bool = True


@dataclass
class Subplot:
    label: str
    curves: list[Curve] = field(default_factory=list)


def numbers(values: Sequence[Any]) -> np.ndarray:
    """Values to plot: whatever is not a number becomes a gap."""
    return np.array([v if isinstance(v, int | float) else np.nan for v in values], dtype=float)


def draw_chart(
    path: str | os.PathLike[str],
    title: str,
    x_label: str,
    panels: list[Subplot],
    distributions: Sequence[HistogramPlot | ScatterPlot] = (),
) -> None:
    """Panels one above another, on one x axis. Beneath them, each distribution has its own."""
    import matplotlib
    from matplotlib.figure import Figure

    if (count := len(panels) + len(distributions)) > MOST_PANELS:
        title += f" (the first {MOST_PANELS} of {count} panels)"
    panels = panels[:MOST_PANELS] if count else [Subplot("nothing was measured")]
    distributions = distributions[: MOST_PANELS - len(panels)]
    rows = len(panels) + len(distributions)
    # A `$` in a name is not mathematics, and an SVG's labels stay text.
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
        figure = Figure(figsize=(8, 2 + 2.2 * rows), dpi=110, layout="constrained")
        figure.suptitle(title)
        column = figure.subplots(rows, squeeze=False)[:, 0]
        for axes in column:
            axes.set_axisbelow(True)
            axes.grid(alpha=0.25)
            axes.spines[["top", "right"]].set_visible(False)
        for number, (axes, panel) in enumerate(zip(column, panels, strict=False), 1):
            if number > 1:
                axes.sharex(column[0])
            axes.tick_params(labelbottom=number == len(panels))
            axes.set_xlabel(x_label if number == len(panels) else "")
            _draw_panel(axes, panel)
        for axes, plot in zip(column[len(panels) :], distributions, strict=True):
            _draw_distribution(axes, plot)
        with replacing(path) as file:
            figure.savefig(file, format=Path(path).suffix[1:].lower())


def _on_white(colour: int) -> tuple[float, float, float]:
    """The same hue, darkened if need be. Greys are turned over, so that they stay apart."""
    rgb = tuple(palette.unpack(np.array(colour)) / 255)
    hue, lightness, saturation = colorsys.rgb_to_hls(*rgb)
    if max(rgb) - min(rgb) < 0.12:
        lightness, saturation = 0.6 * (1 - lightness) + 0.1, 0.0
    while True:
        darker = colorsys.hls_to_rgb(hue, lightness, saturation)
        linear = ((np.array(darker) + 0.055) / 1.055) ** 2.4
        if linear @ (0.2126, 0.7152, 0.0722) <= _BRIGHTEST:
            return darker
        lightness -= 0.01


def _draw_distribution(axes: Any, plot: HistogramPlot | ScatterPlot) -> None:
    colour = _on_white(plot.colour)
    axes.set_title(f"{plot.title}, at tick {plot.tick:,}", loc="left", fontsize="medium")
    if isinstance(plot, ScatterPlot):
        many = len(plot.x) > 2000
        axes.scatter(plot.x, plot.y, 3 if many else 12, color=colour, lw=0, rasterized=many)
        return
    axes.set_ylabel("count")
    axes.yaxis.get_major_locator().set_params(integer=True)
    if plot.labels:
        axes.bar(range(len(plot.labels)), plot.counts, tick_label=plot.labels, color=colour)
        axes.tick_params("x", labelrotation=90 if len("  ".join(plot.labels)) > 70 else 0)
    elif len(plot.counts):
        axes.stairs(plot.counts, plot.edges, fill=True, color=colour)
        axes.xaxis.get_major_locator().set_params(integer=bool((plot.edges % 1 == 0.5).all()))


def _draw_panel(axes: Any, panel: Subplot) -> None:
    handles = []
    for curve in panel.curves:
        y = numbers(curve.y)
        apart = not curve.joined or any(isinstance(x, str) for x in curve.x)
        marker = "o" if len(y) <= 24 or not curve.joined else ""
        size = 4 if len(y) <= 500 else 2
        (drawn,) = axes.plot(curve.x, y, marker=marker, markersize=size, ls="" if apart else "-")
        if curve.colour is not None:
            drawn.set_color(_on_white(curve.colour))
        handles.append(drawn)
        if curve.spread is not None:
            band = axes.vlines if apart or len(y) == 1 else axes.fill_between
            band(curve.x, y - curve.spread, y + curve.spread, color=drawn.get_color(), alpha=0.2)
    axes.set_ylabel(panel.label)
    labels = [curve.label for curve in panel.curves]
    if any(labels) and len(labels) <= MOST_LABELLED_LINES:
        axes.legend(handles, labels, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
