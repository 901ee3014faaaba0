"""Labelled charts of one run or of a sweep, drawn with matplotlib (the `plot` extra)."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.files import replacing

MOST_PANELS = 12
MOST_LABELLED_LINES = 12


@dataclass
class Curve:
    label: str
    x: Sequence[Any]  # numbers, or the names of categories
    y: Sequence[float]
    spread: Sequence[float] | None = None  # shaded on either side of y


@dataclass
class Subplot:
    label: str
    curves: list[Curve] = field(default_factory=list)


def numbers(values: Sequence[Any]) -> np.ndarray:
    """Values to plot: whatever is not a number becomes a gap."""
    return np.array([v if isinstance(v, int | float) else np.nan for v in values], dtype=float)


def draw_chart(
    path: str | os.PathLike[str], title: str, x_label: str, panels: list[Subplot]
) -> None:
    """Panels one above another, on one x axis."""
    import matplotlib
    from matplotlib.figure import Figure

    if len(panels) > MOST_PANELS:
        title += f" (the first {MOST_PANELS} of {len(panels)} panels)"
    panels = panels[:MOST_PANELS] or [Subplot("nothing was measured")]
    # A `$` in a name is not mathematics, and an SVG's labels stay text.
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
        figure = Figure(figsize=(8, 2 + 2.2 * len(panels)), dpi=110, layout="constrained")
        figure.suptitle(title)
        column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        for axes, panel in zip(column, panels, strict=True):
            _draw_panel(axes, panel)
        column[-1].set_xlabel(x_label)
        with replacing(path) as file:
            figure.savefig(file, format=Path(path).suffix[1:].lower())


def _draw_panel(axes: Any, panel: Subplot) -> None:
    handles = []
    for curve in panel.curves:
        y = numbers(curve.y)
        named = any(isinstance(x, str) for x in curve.x)
        (drawn,) = axes.plot(
            curve.x, y, marker="o" if len(y) <= 24 else "", markersize=4, ls="" if named else "-"
        )
        handles.append(drawn)
        if curve.spread is not None:
            band = axes.vlines if named or len(y) == 1 else axes.fill_between
            band(curve.x, y - curve.spread, y + curve.spread, color=drawn.get_color(), alpha=0.2)
    axes.set_ylabel(panel.label)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    labels = [curve.label for curve in panel.curves]
    if any(labels) and len(labels) <= MOST_LABELLED_LINES:
        axes.legend(handles, labels, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
