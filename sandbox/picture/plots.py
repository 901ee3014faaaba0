"""Which counts and measures share axes, and in what colours: for the view and for charts alike."""

from __future__ import annotations

from typing import Literal, NamedTuple

from sandbox.picture import palette
from sandbox.picture.records import KindLegend
from sandbox.picture.scene import Scene

COUNTS = "agents"  # the plot that they are on, which measures may join


class SeriesStyle(NamedTuple):
    source: Literal["count", "measure"]
    name: str
    colour: int  # packed


class PlotGroup(NamedTuple):
    title: str
    series: list[SeriesStyle]


def plot_groups(scene: Scene, kinds: list[KindLegend] | None = None) -> list[PlotGroup]:
    """The counts first. `kinds` gives their colours, if not those that they have now."""
    colours = {kind.name: kind.colour for kind in (scene.kinds() if kinds is None else kinds)}
    counts = [SeriesStyle("count", name, colour) for name, colour in colours.items()]
    wanted: dict[str | None, list[tuple[str, int | None]]] = {COUNTS: []} if counts else {}
    for name in scene.measures:
        plot, colour = scene.measure_look(name)
        of_kind = colours.get(name, colours.get(name.removesuffix("s")))
        title = plot or (None if name == COUNTS else name)
        wanted.setdefault(title, []).append((name, palette.given_colour(colour, of_kind)))
    groups = []
    for title, measures in wanted.items():
        series = counts.copy() if title == COUNTS else []
        taken = [each.colour for each in series] + [c for _, c in measures if c is not None]
        for name, chosen in measures:
            if chosen is None:
                taken.append(chosen := palette.curve_colour(taken))
            series.append(SeriesStyle("measure", name, chosen))
        groups.append(PlotGroup(title or COUNTS, series))
    return groups
