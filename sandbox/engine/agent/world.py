"""`world`, as an agent's code sees it."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from sandbox.behaviour.name_hints import for_world
from sandbox.behaviour.runtime import AnyAgent, Shared
from sandbox.compiler.runtime.markers import interpreted, refuse, seldom
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.agent.others import OtherAgents
from sandbox.engine.store import field_types as types
from sandbox.engine.store.effects import STOP
from sandbox.engine.store.roster import BUILT_IN
from sandbox.errors import did_you_mean
from sandbox.space.geometry import whole_area
from sandbox.space.paths import Costs
from sandbox.space.vec import Vec

_ONLY_BETWEEN = {"add", "add_kind", "add_layer", "clear", "measure", "log", "remove"}
_ONLY_BETWEEN |= {"histogram", "scatter"}
_ONLY_BETWEEN |= {"rng", "step", "links", "link_from", "graph", "add_link_kind"}


class AgentWorld:
    """`AgentClasses` makes a subclass for each world, which has its layers as attributes."""

    __slots__ = ()
    _context: ClassVar[AgentContext]
    vars: ClassVar[Any]

    @property
    def size(self) -> Vec:
        """The number of cells along each axis."""
        return self._context.space.size

    @property
    def dims(self) -> int:
        """1, 2 or 3."""
        return self._context.space.dims

    @property
    def zero(self) -> Vec:
        """The Vec of no length, to start a sum from."""
        return self._context.space.zero

    @property
    def tick(self) -> int:
        """How many ticks have been completed."""
        return self._context.clock.tick

    def _place(self, thing: Any) -> Vec:
        return thing.pos if isinstance(thing, AnyAgent) else self._context.space.place(thing)

    def wrap(self, p: Any) -> Vec:
        """The place that `p` stands for; beyond a closed edge, the nearest one inside."""
        context = self._context
        place = context.space.wrap(p)
        if context.space.grid and context.mistakes.may_have_fractions(p):
            row = context.worker.running[0]
            if row >= 0:  # it may be rounding that agent's step
                context.mistakes.move(context.space.read(context.state.roster.next, row), p, place)
        return place

    def offset(self, a: Any, b: Any) -> Vec:
        """The shortest way from `a` to `b`."""
        return self._context.space.offset(self._place(a), self._place(b))

    def distance(self, a: Any, b: Any) -> float:
        """The length of that way."""
        return self.offset(a, b).length

    def surrounding(self, p: Any, area: int = 1, exclude: bool = True) -> list[Vec]:
        """The cube of cells around `p`; with `exclude`, not its own."""
        return self._context.space.surrounding(self._place(p), whole_area(area), exclude)

    def adjacent(self, p: Any) -> list[Vec]:
        """The cells one step from `p` along an axis."""
        return self._context.space.adjacent(self._place(p))

    def all_at(self, p: Any, kind: str | None = None) -> list[Any]:
        """The other agents in the cell of `p`."""
        return self._context.group(kind).all_at(self._place(p))

    def at(self, p: Any, kind: str | None = None) -> Any:
        """The first of those, or None."""
        return self._context.group(kind).at(self._place(p))

    def free(self, p: Any) -> bool:
        """Whether a solid agent could stand at `p`."""
        space, cells, place = self._context.space, self._context.cells, self._place(p)
        if space.single:
            cells.refresh()
        return space.inside(place) and self._context.is_free(space.number_of(place))

    def path(self, a: Any, b: Any, diagonal: bool = False, cost: Any = None) -> list[Vec] | None:
        """The cheapest cells from `a` to `b`, round walls, or None. `cost` is a layer or array."""
        search = self._context.worker.search
        costs: Any
        if cost is None:
            costs = search.no_costs
        elif isinstance(cost, Layer):
            costs = cost._context.layers.columns.get(cost._name) or search.no_costs
        else:
            costs = self._costs(cost)
        return search.path(self._place(a), self._place(b), diagonal, costs)

    @interpreted
    def _costs(self, cost: Any) -> Costs:
        values = np.asarray(0 if isinstance(cost, str) else cost, float)
        if values.shape != self.size:
            raise ValueError(f"cost must be a layer, or an array shaped {tuple(self.size)}")
        return Costs(values.flatten(order="F"))

    def count(self, kind: str | None = None) -> int:
        """How many agents there are."""
        return self._context.group(kind).count()

    def agents(self, kind: str | None = None) -> OtherAgents:
        """All but `me`, in id order. Counting them and choosing one cost the same at any size."""
        return self._context.group(kind).others

    def agent(self, id: int) -> Any:
        """The agent with that id, or None."""
        if not isinstance(id, (int, np.integer)):
            raise TypeError(f"an id is a whole number, not {id!r}")
        return self._context.agent(int(id))

    @seldom
    def stop(self, reason: str = "stopped") -> None:
        """End the run after this tick."""
        text = reason if isinstance(reason, str) else _as_text(reason)
        types.TEXT.send(self._context.worker, STOP, 0, text, self._context.strings)

    def __getattr__(self, name: str) -> Any:
        raise self._missing(name)

    def _missing(self, name: str) -> AttributeError:
        if name in _ONLY_BETWEEN:
            instead = {
                "log": "me.log()",
                "rng": "me.random()",
                "add": "me.spawn()",
                "links": "me.linked() and me.link_to()",
                "link_from": "me.link()",
                "remove": "other.die()",
                "measure": "me.log(), or fields for update(world) to measure",
            }
            hint = f"; an agent has {instead[name]}" if name in instead else ""
            return AttributeError(f"world.{name} is for setup, update and the REPL{hint}")
        if name in BUILT_IN and name not in ("id", "kind"):
            return AttributeError(f"the world has no {name!r}; that is me.{name}")
        own = (each for each in dir(type(self)) if each[0] != "_")
        if hint := for_world(name) or did_you_mean(name, own):
            return AttributeError(f"the world has no {name!r}{hint}")
        return self._context.layers.missing(name)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(
            f"an agent cannot set world.{name}; lasting values go in world.vars.{name}"
        )

    def __repr__(self) -> str:
        return f"<the world at tick {self.tick}>"


@interpreted
def _as_text(reason: Any) -> str:
    return str(reason)


class Layer(Shared):
    """Indexed by a place. It reads as it was when the tick began, and writes land at update."""

    def __init__(self, context: AgentContext, name: str) -> None:
        self._context, self._name = context, name

    def _cell(self, p: Any) -> int:
        space = self._context.space
        return space.number_of(space.wrap(p))

    def __getitem__(self, p: Any) -> Any:
        context, space = self._context, self._context.space
        column = context.layers.columns.get(self._name)
        if self._name != "wall":
            return context.read(context.layers.columns[self._name], self._cell(p))
        place = space.place(p)
        if column is not None and space.inside(place):
            context.note_read(column.key + space.number_of(place), column)
        return space.refuses(place)

    def __setitem__(self, p: Any, value: Any) -> None:
        self._context.outbox.put(self._context.layers, self._name, self._cell(p), value)

    def _add(self, p: Any, value: Any, negated: bool) -> None:
        if self._name == "wall":
            raise TypeError("a wall is True or False, so set it with =")
        self._context.outbox.add(self._context.layers, self._name, self._cell(p), value, negated)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        layers = self._context.layers
        if known := layers.columns.get(self._name):
            self._context.note_whole_read(known)
        return np.array(
            layers.grid(self._name) if known else np.zeros(self._context.space.size, bool), dtype
        )

    @interpreted
    def _whole(self, name: str) -> Any:
        return getattr(np.asarray(self), name)

    def __getattr__(self, name: str) -> Any:
        refuse(
            "a whole layer does not compile; "
            "work it out in setup(world) and update(world), and keep it in world.vars"
        )
        if name.startswith("_"):
            raise AttributeError(name)
        return self._whole(name)

    def __repr__(self) -> str:
        return f"<layer {self._name}>"


class AgentVars(Shared):
    """`world.vars`: read as they were when the tick began, and written to at update."""

    __slots__ = ()
    _context: ClassVar[AgentContext]

    def __getattr__(self, name: str) -> Any:
        table = self._context.vars
        column = table.columns.get(name)
        if column is None:
            raise table.missing(name)
        return self._context.read(column, 0)

    def __setattr__(self, name: str, value: Any) -> None:
        self._context.outbox.put(self._context.vars, name, 0, value)

    def _add(self, name: str, value: Any, negated: bool) -> None:
        self._context.outbox.add(self._context.vars, name, 0, value, negated)
