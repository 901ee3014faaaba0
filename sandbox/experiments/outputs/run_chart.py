"""The chart of one run: its series grouped and coloured as in the view, and its last plots."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from sandbox.api.world import World, engine_of
from sandbox.experiments.outputs.charts import Curve, Subplot, draw_chart
from sandbox.experiments.outputs.readings import CHART_POINTS, Observer, Readings
from sandbox.picture.plots import LastLooks, PlotGroup, plot_groups
from sandbox.picture.scene import Scene


@contextmanager
def chart(world: World, path: str) -> Iterator[Observer]:
    engine, readings = engine_of(world), Readings(limit=CHART_POINTS)
    scene, looks = Scene(engine), LastLooks()

    def observe() -> int:
        if any(kind.count and name not in looks.seen for name, kind in engine.kinds.items()):
            looks.fill_in(scene.kinds())
        return readings.take(world)

    try:
        yield observe
    finally:
        readings.take(world, last=True)
        groups, plots = plot_groups(scene, looks.fill_in(scene.kinds())), scene.distributions()
        title = f"{engine.name}, seed {engine.seed}"
        if (groups[1:] or plots) and groups and (steady := _steady_counts(groups[0], readings)):
            groups, title = groups[1:], f"{title}: {steady}"
        draw_chart(path, title, "tick", [_panel(group, readings) for group in groups], plots)


def _steady_counts(group: PlotGroup, readings: Readings) -> str:
    """In words, if the group is a few counts that never changed."""
    counts = readings.counts
    only_counts = all(each.source == "count" for each in group.series)
    if only_counts and len(counts) <= 4 and all(len(set(each)) == 1 for each in counts.values()):
        return ", ".join(f"{values[0]:,} {name}" for name, values in counts.items())
    return ""


def _panel(group: PlotGroup, readings: Readings) -> Subplot:
    curves = []
    for source, name, colour in group.series:
        values = (readings.counts if source == "count" else readings.measures)[name]
        label = "" if len(group.series) == 1 and name == group.title else name
        curves.append(Curve(label, readings.ticks, values, colour=colour))
    return Subplot(group.title, curves)
