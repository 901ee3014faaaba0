"""How many calls have run again at each line, in figures that hold still enough to be read."""

from __future__ import annotations

import time
from collections import Counter, deque

from sandbox.engine import Engine, TickReport
from sandbox.live.messages import RerunRow

TICKS = 100  # that an average is taken over
STEADY_SECONDS = 0.5

_Place = tuple[str, str | None, int | None]  # kind, file and line


class RecentReruns:
    """A line that has clashed stays until any code changes, since any may have been the cause."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._versions: list[object] = []
        self._ticks: deque[dict[_Place, int]] = deque(maxlen=TICKS)
        self._totals: Counter[_Place] = Counter()
        self._rows: list[RerunRow] = []
        self._made = 0.0
        engine.listeners.append(self._after_tick)

    def close(self) -> None:
        self._engine.listeners.remove(self._after_tick)

    def _follow_the_code(self) -> None:
        versions: list[object] = [role.version for role in self._engine.roles.values()]
        if versions != self._versions:
            self._versions, self._rows = versions, []
            self._ticks.clear()
            self._totals.clear()

    def _after_tick(self, _report: TickReport) -> None:
        self._follow_the_code()
        counts = {each[:3]: len(each.ids) for each in self._engine.inspection.reruns()}
        self._ticks.append(counts)
        if counts:
            self._totals.update(counts)

    def rows(self, steady: bool) -> list[RerunRow]:
        """In the order in which the lines first clashed, so that no row moves."""
        self._follow_the_code()
        now, ticks = time.monotonic(), self._ticks
        fresh = now - self._made < STEADY_SECONDS and len(self._rows) == len(self._totals)
        if not (steady and fresh):
            self._made = now
            self._rows = [
                RerunRow(*place, total, sum(tick.get(place, 0) for tick in ticks) / len(ticks))
                for place, total in self._totals.items()
            ]
        return self._rows
