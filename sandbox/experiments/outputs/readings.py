"""Counts and measures over a run, held in memory as columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from sandbox.api.world import World, engine_of
from sandbox.experiments.outputs.summary import counts_of

CHART_POINTS = 4096  # more than a chart has pixels across

Observer = Callable[[], int]  # it returns the most ticks that may pass before it is called again


class Readings:
    """A reading every `every` ticks. With a `limit`, the interval doubles on reaching it."""

    def __init__(self, every: int = 1, limit: int | None = None) -> None:
        self.every = every
        self._limit = limit
        self.ticks: list[int] = []
        self.counts: dict[str, list[Any]] = {}
        self.measures: dict[str, list[Any]] = {}  # None before a measure was first taken

    def due(self, tick: int) -> bool:
        return not self.ticks or tick - self.ticks[-1] >= self.every

    def take(self, world: World, last: bool = False) -> int:
        """Read the world if that is due, or at the run's `last` tick. This is an `Observer`."""
        engine = engine_of(world)
        if last or self.due(engine.tick):
            self.add(engine.tick, counts_of(world), engine.measures)
        return self.ticks[-1] + self.every - engine.tick

    def add(self, tick: int, counts: Mapping[str, int], measures: Mapping[str, Any]) -> None:
        if self.ticks and self.ticks[-1] == tick:
            return
        for columns, values in ((self.counts, counts), (self.measures, measures)):
            for name in values:
                if name not in columns:
                    columns[name] = [None] * len(self.ticks)
            for name, column in columns.items():
                column.append(values.get(name))
        self.ticks.append(tick)
        if self._limit and len(self.ticks) > self._limit and len(self.ticks) % 2:
            self.every *= 2
            for column in (self.ticks, *self.counts.values(), *self.measures.values()):
                del column[1::2]
