"""What an agent leaves to chance. Its draws are its own, whoever else runs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from types import FunctionType
from typing import Any, ClassVar

import numpy as np

from sandbox.behaviour.draws import distributions, picking
from sandbox.behaviour.numerics.hooks import items_of
from sandbox.behaviour.runtime import AnyAgent
from sandbox.compiler.runtime.markers import unchecked
from sandbox.engine.agent.agents import RowAgent
from sandbox.engine.store.effects import DRAWS
from sandbox.engine.store.state import Moment
from sandbox.space.chance import draw
from sandbox.space.vec import Vec, new

_TRIES = 24  # at random places, before settling for the middle of a free cell
# The plain classes come first, since Python is quicker to test for them.
_NUMBERS: Any = (int, float, Real, np.bool_)
_SEQUENCES = (list, tuple, Sequence)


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
        return distributions.normal(self, mu, sigma)

    def poisson(self, mean: float) -> int:
        """How many events happen, if `mean` of them do on average."""
        if not (isinstance(mean, _NUMBERS) and 0 <= mean <= distributions.MOST_MEAN):
            raise ValueError(f"poisson() needs a mean from 0 to 9.2e18, not {mean!r}")
        return distributions.poisson(self, float(mean))

    def exponential(self, mean: float) -> float:
        """The wait for an event, if that is `mean` on average."""
        if not (isinstance(mean, _NUMBERS) and 0 <= mean < math.inf):
            raise ValueError(f"exponential() needs a finite mean of 0 or more, not {mean!r}")
        return float(mean) * distributions.exponential(self)

    def choice(self, items: Iterable[Any], weights: Iterable[float] | None = None) -> Any:
        """One of the items. With a weight for each, in proportion to those."""
        listed = items if isinstance(items, _SEQUENCES) else _listed(items)
        if len(listed) == 0:
            raise IndexError("there is nothing to choose from; test for an empty list first")
        if weights is None:
            return picking.one(self, listed)
        return listed[picking.weighted(self, _running_totals(weights, len(listed)))]

    def sample(self, items: Iterable[Any], n: int) -> list[Any]:
        """`n` of the items, none twice, in a random order; all of them if there are fewer."""
        listed = items if isinstance(items, _SEQUENCES) else _listed(items)
        if not (isinstance(n, _NUMBERS) and 0 <= n < math.inf and n == int(n)):
            raise ValueError(f"sample(items, n) needs a whole number from 0 for n, not {n!r}")
        return picking.several(self, listed, min(int(n), len(listed)))

    def shuffled(self, items: Iterable[Any]) -> list[Any]:
        """A new list of the items, in a random order."""
        listed = _listed(items)
        picking.shuffle(self, listed)
        return listed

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
        cell = cells.random_free(int(self.random() * 2.0**53), self._context.state.semantics == 1)
        return space.cell_numbered(cell) + space.to_middle if cell >= 0 else None


def _listed(items: Any) -> list[Any]:
    if isinstance(items, (int, float, AnyAgent)):
        raise TypeError(f"the items come first, as a list, a range or the like, not {items!r}")
    return list(items_of(items))


def _running_totals(weights: Any, count: int) -> list[float]:
    if isinstance(weights, (int, float, dict, set, FunctionType)):
        raise TypeError(
            f"weights are a list with a number for each item, not a {type(weights).__name__}"
        )
    totals, total = [], 0.0
    for weight in weights:
        if not (isinstance(weight, _NUMBERS) and weight >= 0):
            raise ValueError(f"a weight is a number of 0 or more, not {weight!r}")
        total += float(weight)
        totals.append(total)
    if len(totals) != count:
        raise ValueError(f"there are {count} items and {len(totals)} weights; give one for each")
    if not 0.0 < total < math.inf:
        raise ValueError(f"the weights add up to {total:g}; that must be finite, and above 0")
    return totals
