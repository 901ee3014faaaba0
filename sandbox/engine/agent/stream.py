"""The numbers of `me.random()`, for code that has no `me`: `random` and `numpy.random`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from sandbox.behaviour.seeding import Seeded, running
from sandbox.behaviour.version import Version
from sandbox.compiler.runtime.markers import unchecked
from sandbox.engine.store.effects import DRAWS
from sandbox.engine.store.state import State
from sandbox.space.chance import draw, draws


class Stream:
    """That of whichever agent the worker is running."""

    def __init__(self, state: State) -> None:
        self.worker, self.clock, self.roster = state.workers[0], state.clock, state.roster
        self.seeded: dict[str, Any] = {}  # by module, a generator that this call has seeded

    @unchecked
    def _numbered(self, number: int) -> int:
        return draw(self.clock.key, self.roster.ids[self.worker.running[0]], number)

    @unchecked
    def bits(self) -> int:
        counters = self.worker.counters
        counters[DRAWS] = number = counters[DRAWS] + 1
        return self._numbered(number)

    @unchecked
    def random(self) -> float:
        return (self.bits() >> 10) * 2.0**-53

    def randoms(self, count: int) -> np.ndarray:
        """What that many calls of `random` would give."""
        counters, agent = self.worker.counters, self.roster.ids[self.worker.running[0]]
        numbers = np.arange(1, count + 1) + counters[DRAWS]
        counters[DRAWS] += count
        return (draws(self.clock.key, np.full(count, agent), numbers) >> 10) * 2.0**-53

    def serving(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function`, with those modules drawing from here in whatever it runs or compiles."""

        def served(*arguments: Any) -> Any:
            outer, running.stream = running.stream, self
            try:
                return function(*arguments)
            finally:
                running.stream = outer

        return served

    def in_python(self, version: Version, name: str) -> Callable[..., Any]:
        """What to call for each agent, once the worker has begun on its row."""
        function = version.functions[name]
        if version.semantics == 1:
            return function
        served = self.serving(function)

        def seeded(me: Any, world: Any) -> None:
            with Seeded(self._numbered(0), version.semantics):
                served(me, world)

        # Code that came without its text has the libraries' own modules.
        return seeded if version.holds_outside_code else served
