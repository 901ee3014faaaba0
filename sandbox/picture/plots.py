"""Which counts and measures share axes, and in what colours: for the view and for charts alike."""

from __future__ import annotations

from itertools import islice
from typing import Literal, NamedTuple

from msgspec.structs import replace

from sandbox.picture import palette
from sandbox.picture.records import KindLegend
from sandbox.picture.scene import Scene

COUNTS = "agents"  # the plot that they are on, which measures may join
COMPARED = 200  # ticks at which a measure must equal a count, to be taken for it


class SeriesStyle(NamedTuple):
    source: Literal["count", "measure"]
    name: str
    colour: int  # packed


class PlotGroup(NamedTuple):
    title: str
    series: list[SeriesStyle]


class LastLooks:
    """A kind that has died out keeps the look that it had."""

    def __init__(self) -> None:
        self.seen: dict[str, KindLegend] = {}

    def fill_in(self, kinds: list[KindLegend]) -> list[KindLegend]:
        self.seen |= {kind.name: kind for kind in kinds if kind.count}
        return [replace(self.seen.get(kind.name, kind), count=kind.count) for kind in kinds]


def plot_groups(scene: Scene, kinds: list[KindLegend] | None = None) -> list[PlotGroup]:
    """The counts first. `kinds` gives their colours, if not those that they have now."""
    colours = {kind.name: kind.colour for kind in (scene.kinds() if kinds is None else kinds)}
    counts = [SeriesStyle("count", name, colour) for name, colour in colours.items()]
    wanted: dict[str | None, list[tuple[str, int | None]]] = {COUNTS: []} if counts else {}
    for name in scene.measures:
        plot, colour = scene.measure_look(name)
        if plot is None and _repeats_a_count(scene, name):
            continue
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


def _repeats_a_count(scene: Scene, measure: str) -> bool:
    """Two numbers that have never changed may be equal by chance, unless they share a name."""
    readings = scene.readings
    for kind, count in readings[-1][1].items() if readings else ():
        if count == scene.measures[measure]:
            some = islice(reversed(readings), 0, None, len(readings) // COMPARED + 1)
            pairs = {(a.get(kind), b[measure]) for _, a, b in some if measure in b}
            named = kind in (measure, measure.removesuffix("s"))
            if all(a == b for a, b in pairs) and (named or len(pairs) > 1):
                return True
    return False
