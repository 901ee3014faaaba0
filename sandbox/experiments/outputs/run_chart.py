"""The chart of one run: its series grouped and coloured as in the view, and its last plots."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from sandbox.api.world import World, engine_of
from sandbox.experiments.outputs.charts import Curve, Subplot, draw_chart
from sandbox.experiments.outputs.readings import CHART_POINTS, Observer, Readings
from sandbox.picture.plots import PlotGroup, plot_groups
from sandbox.picture.records import KindLegend
from sandbox.picture.scene import Scene


@contextmanager
def chart(world: World, path: str) -> Iterator[Observer]:
    engine, readings = engine_of(world), Readings(limit=CHART_POINTS)
    scene = Scene(engine)
    seen: dict[str, KindLegend] = {}  # a kind that dies out keeps the colour that it had

    def observe() -> int:
        if any(kind.count and name not in seen for name, kind in engine.kinds.items()):
            seen.update((kind.name, kind) for kind in scene.kinds() if kind.count)
        return readings.take(world)

    try:
        yield observe
    finally:
        readings.take(world, last=True)
        kinds = [kind if kind.count else seen.get(kind.name, kind) for kind in scene.kinds()]
        panels = [_panel(group, readings) for group in plot_groups(scene, kinds)]
        title = f"{engine.name}, seed {engine.seed}"
        draw_chart(path, title, "tick", [p for p in panels if p.curves], scene.distributions())


def _panel(group: PlotGroup, readings: Readings) -> Subplot:
    counted = any(source == "count" for source, _, _ in group.series)
    compared = not counted and len(group.series) > 1  # with other measures, on purpose
    curves = []
    for source, name, colour in group.series:
        if source == "measure" and not compared and _repeats_its_kind(name, readings):
            continue
        values = (readings.counts if source == "count" else readings.measures)[name]
        label = "" if len(group.series) == 1 and name == group.title else name
        curves.append(Curve(label, readings.ticks, values, colour=colour))
    return Subplot(group.title, curves)


def _repeats_its_kind(measure: str, readings: Readings) -> bool:
    counts = readings.counts.get(measure) or readings.counts.get(measure.removesuffix("s"))
    pairs = zip(readings.measures[measure], counts or (), strict=False)
    return bool(counts) and all(value in (None, count) for value, count in pairs)
