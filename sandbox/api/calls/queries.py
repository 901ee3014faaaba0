"""What a `World` can be asked about space. The answers come from the code that agents run."""

from __future__ import annotations

from typing import Any

from sandbox.api.agent import inward, outward
from sandbox.api.refusals import refusing
from sandbox.engine import Engine
from sandbox.space.vec import Vec


class Queries:
    _engine: Engine

    @refusing
    def _ask(self, query: str, *arguments: Any) -> Any:
        method = getattr(self._engine.inspection.world, query)
        return outward(self._engine, method(*(inward(self._engine, each) for each in arguments)))

    @property
    def size(self) -> Vec:
        """The number of cells along each axis."""
        return self._engine.space.size

    @property
    def dims(self) -> int:
        """1, 2 or 3."""
        return self._engine.space.dims

    @property
    def zero(self) -> Vec:
        """The Vec of no length."""
        return self._engine.space.zero

    def wrap(self, p: Any) -> Vec:
        """The place that `p` stands for; beyond a closed edge, the nearest one inside."""
        return self._ask("wrap", p)

    def offset(self, a: Any, b: Any) -> Vec:
        """The shortest way from `a` to `b`."""
        return self._ask("offset", a, b)

    def distance(self, a: Any, b: Any) -> float:
        """The length of that way."""
        return self._ask("distance", a, b)

    def surrounding(self, p: Any, area: int = 1, exclude: bool = True) -> list[Vec]:
        """The cube of cells around `p`; with `exclude`, not its own."""
        return self._ask("surrounding", p, area, exclude)

    def adjacent(self, p: Any) -> list[Vec]:
        """The cells one step from `p` along an axis."""
        return self._ask("adjacent", p)

    def at(self, p: Any, kind: str | None = None) -> Any:
        """The agent with the lowest id in the cell of `p`, or None."""
        return self._ask("at", p, kind)

    def all_at(self, p: Any, kind: str | None = None) -> list[Any]:
        """Every agent in that cell."""
        return self._ask("all_at", p, kind)

    def free(self, p: Any) -> bool:
        """Whether a solid agent could stand at `p`."""
        return self._ask("free", p)

    def path(self, a: Any, b: Any, diagonal: bool = False, cost: Any = None) -> list[Vec] | None:
        """The cheapest cells from `a` to `b`, or None. `cost` is a layer or an array."""
        return self._ask("path", a, b, diagonal, cost)
