"""What an agent leaves to chance. Its draws are its own, whoever else runs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

from sandbox.compiler.runtime.markers import unchecked
from sandbox.engine.agent.agents import RowAgent
from sandbox.engine.store.effects import DRAWS
from sandbox.engine.store.indexes.occupancy import pick_free
from sandbox.engine.store.state import Moment
from sandbox.space.chance import draw
from sandbox.space.vec import Vec, new

_TRIES = 24  # at random places, before settling for the middle of a free cell


class Chance(RowAgent):
    __slots__ = ()
    _clock: ClassVar[Moment]

    @unchecked
    def random(self) -> float:
        """A number from 0 up to, but not including, 1."""
        counters = self._worker.counters
        counters[DRAWS] = number = counters[DRAWS] + 1
        return (draw(self._clock.key, self._roster.ids[self._row], number) >> 10) * 2.0**-53

    def uniform(self, a: float, b: float) -> float:
        """A number between `a` and `b`."""
        return a + (b - a) * self.random()

    def randint(self, a: int, b: int) -> int:
        """A whole number from `a` to `b`, both included."""
        if a != int(a) or b != int(b) or b < a:
            raise ValueError(f"randint({a}, {b}) needs whole numbers, the smaller first")
        return int(a) + min(int(self.random() * (int(b) - int(a) + 1)), int(b) - int(a))

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """A draw from the normal distribution."""
        radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
        return mu + sigma * radius * math.cos(math.tau * self.random())

    def choice(self, items: Sequence[Any]) -> Any:
        """One of the items."""
        listed = items if isinstance(items, (list, tuple, str, range)) else list(items)
        if len(listed) == 0:
            raise IndexError("there is nothing to choose from; test for an empty list first")
        return listed[int(self.random() * len(listed))]

    def chance(self, p: float) -> bool:
        """True with probability `p`."""
        return bool(self.random() < p)

    def random_direction(self) -> Vec:
        """On a grid, a step to a surrounding cell; otherwise a Vec of length 1."""
        space = self._space
        if space.grid or space.dims == 1:
            step = self.choice(self._context.steps)
            return step if space.grid else step * 1.0
        angle = math.tau * self.random()
        if space.dims == 2:
            return new(Vec, (math.cos(angle), math.sin(angle)))
        z = self.uniform(-1.0, 1.0)
        across = math.sqrt(1.0 - z * z)
        return new(Vec, (across * math.cos(angle), across * math.sin(angle), z))

    def random_place(self, free: bool = True) -> Any:
        """Any place, or any free one; None if there is none."""
        space, cells = self._space, self._context.cells
        if space.single:
            cells.refresh()
        for _ in range(_TRIES):
            place = new(Vec, (self.random() * size for size in space.size))
            place = new(Vec, (int(x) for x in place)) if space.grid else place
            if not free or cells.is_free(space.number_of(place)):
                return place
        cell = pick_free(cells, int(self.random() * 2.0**53))
        return space.cell_numbered(cell) + space.to_middle if cell >= 0 else None
