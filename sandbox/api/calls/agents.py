"""A `World`'s agents: finding, adding, removing and tracing them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sandbox.api import kinds
from sandbox.api.agent import Agent, finder, native, spelt
from sandbox.api.agents import Agents
from sandbox.api.calls.queries import Queries
from sandbox.api.links.link import Link
from sandbox.api.links.many import Links
from sandbox.api.refusals import BadType, refusing
from sandbox.engine import deferring, plain
from sandbox.errors import InputError

if TYPE_CHECKING:
    from sandbox.behaviour.tracing.steps import Trace


class WorldAgents(Queries):
    def agents(self, kind: str | None = None) -> Agents:
        """The agents of a kind, or of every kind, in id order. Agents get all but `me`."""
        return Agents(self._engine, None if kind is None else self._engine.kind(kind).name)

    def agent(self, id: int) -> Any:
        """The agent with that id, or None."""
        if not isinstance(id, (int, np.integer)):
            raise BadType(f"an id is a whole number, not {id!r}")
        return finder(self._engine)(int(id)) if 0 <= id < self._engine.inspection.next_id else None

    def count(self, kind: str | None = None) -> int:
        """How many agents there are."""
        return len(self.agents(kind))

    @refusing
    @deferring
    def add(self, kind: str, count: int | None = None, at: Any = None, **fields: Any) -> Agents:
        """New agents at free places, or `at` a place or a list of them. Fields follow `init`."""
        engine = self._engine
        if count is not None and (not isinstance(count, (int, np.integer)) or count < 0):
            raise InputError(f"count is a whole number, not {count!r}")
        with engine.transaction:
            of, made = kinds.find_or_make(engine, kind)
            engine.edits.check_room(int(count or 0))
            given = None if at is None else _places(at, count, self.dims)
            places = engine.edits.places_for(of, 1 if count is None else int(count), given)
            rows = engine.edits.add(of, places)
            added = Agents(engine, of.name, of.ids[rows].copy())

            def set_fields(*_: object) -> None:
                for name, value in fields.items():
                    if isinstance(value, list):  # one value here; an array has one for each
                        of.write(rows, spelt(name), value)
                    else:
                        setattr(added, name, value)

            engine.edits.initialise([(of, rows)], set_fields)
            if made:
                kinds.set_up(engine, of)
        return added

    @refusing
    @deferring
    def add_kind(
        self, name: str, behaviour: str | os.PathLike[str] | None = None, solid: bool = True
    ) -> None:
        """A kind with no agents yet. `behaviour` is a name or a path; by default, the kind's."""
        engine = self._engine
        with engine.transaction:
            # `setup` runs again after a reset, and in a world saved as a recipe.
            if not (engine.behaviours.in_a_call and name in engine.kinds):
                kinds.set_up(engine, kinds.make(engine, name, behaviour, bool(solid)))
            elif engine.behaviours.end_wait(engine.roles[name]):
                kinds.set_up(engine, engine.kinds[name])

    @deferring
    def remove(self, agents: Agent | Link | Iterable[Agent | Link]) -> None:
        """Take away an agent, or several; or links."""
        engine = self._engine
        if isinstance(agents, Links) and agents._engine is engine:
            agents._remove()
            return
        if isinstance(agents, str):
            raise BadType(f"remove takes agents, as in world.remove(world.agents({agents!r}))")
        if not (isinstance(agents, Agents) and agents._engine is engine):
            listed = list(agents) if isinstance(agents, Iterable) else [agents]
            if listed and all(isinstance(x, Link) and x._engine is engine for x in listed):
                for each in listed:
                    each._remove()
                return
            for each in listed:
                if not isinstance(native(engine, each), Agent):
                    raise BadType(f"remove takes agents, such as world.agent(7), not {each!r}")
            agents = Agents(engine, None, np.array([each.id for each in listed], np.int64))
        for kind, rows, _ in agents._parts():
            engine.edits.remove(kind, np.unique(rows))

    def clear(self, place: Any = None) -> None:
        """Take away every agent in a place's cell; with no place, every agent."""
        self.remove(self.agents() if place is None else self.all_at(place))

    @refusing
    @deferring
    def reinit(self, kind: str, *fields: str) -> None:
        """Give these fields, or all of them, what `init` would give them now."""
        engine = self._engine
        role = engine.roles[engine.kind(kind).name]
        if not all(isinstance(name, str) for name in fields):
            raise BadType(f"name the fields one by one, as in world.reinit({kind!r}, 'a', 'b')")
        engine.behaviours.reinit(role, [spelt(name) for name in fields])

    def trace(self, agent: Agent | int) -> Trace:
        """The lines that an agent will run in the next tick, and their values. Nothing changes."""
        engine, given = self._engine, plain(agent) if isinstance(agent, np.generic) else agent
        if isinstance(given, Agent) and given._engine is not engine:
            raise InputError(f"agent {given.id} lives in another world, which is the one to ask")
        if not (isinstance(given, Agent) or type(given) is int):
            raise BadType(f"trace takes one agent or its id, as in world.trace(7), not {agent!r}")
        return engine.trace(given if isinstance(given, int) else given.id, partial(Link, engine))


def _places(at: Any, count: int | None, dims: int) -> np.ndarray:
    """One place, for all; or one for each."""
    try:
        places = np.asarray(at)
    except ValueError:
        places = np.asarray(None)
    if places.ndim < 2 and places.size == dims:
        return np.tile(places.reshape(1, dims), (1 if count is None else count, 1))
    if places.ndim == 0 or (places.ndim == 1 and dims > 1 and places.size):
        raise InputError(f"`at` is a place of {dims} numbers, or a list of such places")
    if count is not None and count != len(places):
        raise InputError(f"count is {count}, but `at` has {len(places)} places")
    return (
        places.reshape(-1, dims) if places.size == 0 or (dims == 1 and places.ndim == 1) else places
    )
