"""`World`: what programs, the REPL, `setup` and `update` work with."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from sandbox.api import kinds, tables
from sandbox.api.agent import Agent, finder, native, spelt
from sandbox.api.agents import Agents
from sandbox.api.arrays import LayerArray
from sandbox.api.code import Behaviour, Params
from sandbox.api.history.rewinding import History
from sandbox.api.links.link import Link
from sandbox.api.links.many import Links
from sandbox.api.links.of_world import WorldLinks
from sandbox.api.location import Location
from sandbox.api.opening import building, resetting
from sandbox.api.opening.origin import Origin
from sandbox.api.plots import WorldPlots
from sandbox.api.refusals import BadName, BadType, refusing
from sandbox.api.saving import renamed_folder
from sandbox.api.variables import Vars
from sandbox.api.world_queries import Queries
from sandbox.behaviour import seeding
from sandbox.behaviour.name_hints import CALLS_OR_LAYERS, for_world
from sandbox.engine import Engine, Events, deferring, plain
from sandbox.errors import InputError, Problem, did_you_mean
from sandbox.formats.presets.reading import make_preset
from sandbox.formats.presets.schema import LayerSpec, convert
from sandbox.space.vec import Vec

if TYPE_CHECKING:
    from sandbox.behaviour.tracing.steps import Trace

Path = str | os.PathLike[str]
_SET_BY = {
    "tick": "world.step, world.rewind and world.reset change it",
    "size": "it is chosen when a world is opened, by the preset or --set size=[64,64]",
    "seed": "the preset or --seed chooses it, and world.reset(seed=7) starts again with another",
}


class World(Queries, WorldLinks, WorldPlots):
    """A world of agents. `World(size=[10, 10])` takes a preset's keys; `sandbox.load` opens one."""

    paused = False
    """Whether a live world is waiting."""
    volume = 1.0
    """How loud a live world is, from 0 to 1."""

    def __init__(self, *, tier: str = "auto", threads: int | None = None, **keys: Any) -> None:
        building.build(Origin(make_preset(keys)), tier, threads, attach=self._attach)

    def _attach(self, engine: Engine) -> World:
        vars(self).update(_engine=engine, _folder=renamed_folder.CurrentFolder())
        engine.world = self
        return self

    # Time

    @refusing
    @deferring
    def step(self, ticks: int = 1) -> None:
        """Run that many ticks, or until the world stops."""
        engine = self._engine
        if not isinstance(ticks, (int, np.integer)) or ticks < 0:
            raise InputError(f"step takes a whole number of ticks, not {ticks!r}")
        left = int(ticks)
        with seeding.kept():
            while left and engine.stopped is None:
                each_noted = not engine.in_transaction and self._history.before_tick()
                left -= engine.advance(1 if each_noted else min(left, 1 << 62))

    @cached_property
    def _history(self) -> History:
        return History(self._engine)

    def rewind(self, ticks: int) -> None:
        """Go back to the state of that many ticks ago, under today's code."""
        self._history.rewind(ticks)

    @property
    def history_budget(self) -> int:
        """The bytes that may be spent on being able to rewind."""
        return self._history.budget

    @history_budget.setter
    def history_budget(self, budget: int) -> None:
        self._history.budget = budget

    def fork(self) -> World:
        """An independent world in the same state, with the same code, past and luck to come."""
        fork = world_of(self._engine.fork())
        fork._history.copy_from(self._history)
        fork.paused, fork.volume = self.paused, self.volume
        return fork

    def trace(self, agent: Agent | int) -> Trace:
        """The lines that an agent will run in the next tick, and their values. Nothing changes."""
        engine, given = self._engine, plain(agent) if isinstance(agent, np.generic) else agent
        if isinstance(given, Agent) and given._engine is not engine:
            raise InputError(f"agent {given.id} lives in another world, which is the one to ask")
        if not (isinstance(given, Agent) or type(given) is int):
            raise BadType(f"trace takes one agent or its id, as in world.trace(7), not {agent!r}")
        return engine.trace(given if isinstance(given, int) else given.id, partial(Link, engine))

    @deferring
    def reset(self, seed: int | None = None) -> None:
        """Start again from the preset, under today's code and settings. `seed` gives a new run."""
        if not ((seed := plain(seed)) is None or (type(seed) is int and 0 <= seed < 2**63)):
            raise InputError(f"a seed is a whole number from 0 to 2**63 - 1, not {seed!r}")
        with self._engine.outermost.around_reset():
            resetting.reset(self._engine, seed)

    def stop(self, reason: str = "stopped") -> None:
        """End the run, after the tick under way."""
        if self.stopped is None:
            self.stopped = str(reason)

    def pause(self) -> None:
        """Make a live world wait."""
        self.paused = True

    def resume(self) -> None:
        """Let a paused or stopped world go on."""
        self.paused = False
        if self.stopped is not None:
            self.stopped = None

    @property
    def stopped(self) -> str | None:
        """Why the run has ended, or None."""
        return self._engine.stopped

    @stopped.setter
    def stopped(self, reason: str | None) -> None:
        self._engine.stopped = None if reason is None else str(reason)

    @property
    def tick(self) -> int:
        """How many ticks have been completed."""
        return self._engine.tick

    @property
    def rate(self) -> float:
        """Ticks a second, when live."""
        return self._engine.rate

    @rate.setter
    def rate(self, rate: float) -> None:
        if not isinstance(rate := plain(rate), (int, float)) or not rate > 0:
            raise InputError(f"a rate is a number of ticks a second, above 0, not {rate!r}")
        self._engine.rate = rate

    @property
    def seed(self) -> int:
        """The number that all its chance follows from."""
        return self._engine.seed

    @property
    def rng(self) -> np.random.Generator:
        """A numpy generator, seeded by the seed and the tick."""
        return self._engine.edits.rng

    # Agents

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
    def add_kind(self, name: str, behaviour: Path | None = None, solid: bool = True) -> None:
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

    @refusing
    def location(self, *coordinates: Any) -> Location:
        """A place that knows it is in this world."""
        place = self._engine.space.place(Vec(*coordinates))
        if not self._engine.space.inside(place):
            raise InputError(
                f"{tuple(place)} is beyond the edge of a world of size {tuple(self.size)}"
            )
        return Location(self, place)

    # Layers and variables

    @refusing
    def add_layer(
        self, name: str, initial: float = 0.0, diffuse: float = 0.0, decay: float = 0.0, **look: Any
    ) -> np.ndarray:
        """A number for each cell, read as `world.NAME`. It takes `colour`, `range` and `show`."""
        engine = self._engine
        spec = convert(look, LayerSpec, lambda message, *_: InputError(message))
        if engine.behaviours.in_a_call and name in engine.layers.columns:
            if look:
                building.set_look(engine, name, spec)
            return getattr(self, name)  # a recipe, or another file's `setup`, has it already
        numbers = initial, diffuse, decay = plain(initial), plain(diffuse), plain(decay)
        if not (
            all(isinstance(each, (int, float)) for each in numbers)
            and 0 <= diffuse <= 1
            and 0 <= decay <= 1
        ):
            raise InputError(
                "a layer starts as a number or a bool, and its diffuse and decay are from 0 to 1"
            )
        spec.initial, spec.diffuse, spec.decay = numbers
        building.add_layer(engine, name, spec)
        if not engine.behaviours.in_a_call or engine.ticking:  # `setup` makes its own again
            maker = "layers by update" if engine.behaviours.in_a_call else "layers by hand"
            names = dict.fromkeys([*engine.origin.get(maker, ()), name])
            engine.origin = engine.origin | {maker: list(names)}
        return getattr(self, name)

    @property
    def vars(self) -> Any:
        """Values that belong to the whole world, as `world.vars.NAME`."""
        return Vars(self._engine)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        layers = self._engine.layers
        if name == "wall" or name in layers.columns:
            return LayerArray.of(self._engine, name)
        hint = for_world(name) or did_you_mean(name, dir(self))
        raise BadName(f"the world has no {name!r}{hint}" if hint else str(layers.missing(name)))

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "volume" and not (
            isinstance(value := plain(value), (int, float)) and 0 <= value < math.inf
        ):
            raise InputError(f"a volume is a number from 0 to 1, not {value!r}")
        if hasattr(World, name) and name not in self._engine.layers.columns:
            own = getattr(World, name)
            if callable(own) or (isinstance(own, property) and own.fset is None):
                hint = _SET_BY.get(name, "lasting values go in world.vars")
                raise BadName(f"world.{name} cannot be set; {hint}")
            object.__setattr__(self, name, value)
        elif name == "wall" or name in self._engine.layers.columns:
            getattr(self, name)[...] = value
        else:
            hint = did_you_mean(name, dir(self)) or _how_to_keep(self._engine, name, value)
            raise BadName(f"the world has no {name!r} to set{hint}")

    def __dir__(self) -> list[str]:
        own = (name for name in dir(World) if not name.startswith("_"))
        return sorted({*own, "wall", *self._engine.layers.columns})

    def stamp(self, pattern: Path, at: Any = None) -> None:
        """Draw a Life pattern's file into the world, with its top left corner `at` a place."""
        from sandbox.api.saving.patterns import stamp

        stamp(self._engine, pattern, at)

    # Nesting

    def nest(self, child: World, at: Any) -> None:
        """Put a world at a place. It then steps, saves and rewinds with this one."""
        if not isinstance(child, World):
            raise BadType(f"nest takes a world, such as sandbox.load('life'), not {child!r}")
        self._engine.nest(child._engine, self._cell(at))

    def inner(self, at: Any) -> World | None:
        """The world nested at a place, or None."""
        child = self._engine.inner.get(self._cell(at))
        return world_of(child) if child else None

    def _cell(self, place: Any) -> Vec:
        return self._engine.space.cell_of(Vec(*self.location(place)))

    @property
    def parent(self) -> Location | None:
        """Where this world is nested, or None. The location's `world` is the outer one."""
        parent = self._engine.parent
        return parent and Location(world_of(parent[0]), parent[1])

    # Code

    def params(self, kind: str) -> Any:
        """A behaviour's upper-case constants, to read and set."""
        return Params(self._engine, kind)

    def behaviour(self, kind: str) -> Behaviour:
        """A kind's code, whose functions can be assigned."""
        return Behaviour(self._engine, kind)

    @refusing
    def set_behaviour(self, kind: str, behaviour: Path) -> None:
        """Give a kind another file's code, by name or path. Its agents keep their state."""
        self._engine.behaviours.use_file(self._engine.roles.named(kind), os.fspath(behaviour or ""))

    @deferring
    def reload(self) -> None:
        """Read changed files again, and wait until they are ready."""
        engine = self._engine
        if engine.in_transaction:
            raise InputError("code is swapped between ticks, not from inside setup or update")
        follow_a_move(self)
        code = engine.behaviours
        code.adopt(code.prepare(code.read_saves()))
        for each in list(engine.family()):
            resetting.reload_preset(each)

    @property
    def errors(self) -> list[Problem]:
        """What is set aside. Each has a `file`, a `line` and a `message`."""
        return list(
            dict.fromkeys(problem for each in self._engine.family() for problem in each.problems)
        )

    @property
    def notices(self) -> list[str]:
        """Recent reloads, near misses and advice. A live world shows them as they come instead."""
        return [each.text for each in self._engine.notices if each.level != "error"]

    # Records

    @refusing
    def log(self, event: str, /, **values: Any) -> None:
        """Add to `world.events`."""
        self._engine.logs.add_event(str(event), values)

    @property
    def events(self) -> Events:
        """Recent births, deaths and whatever was logged, oldest first, as dicts."""
        return self._engine.logs.events.recent()

    def table(self, what: str = "agents", library: str = "dict") -> Any:
        """Its "agents", "measures" or "events" as columns: a "dict", "pandas" or "polars"."""
        if what == "agents":
            return self.agents().table(library)
        return tables.frame(tables.log_columns(self._engine, what), library)

    @refusing
    def digest(self) -> str:
        """A hash of the state, not of the code."""
        return self._engine.digest()

    def save(self, path: Path) -> None:
        """A snapshot (.npz), a recipe with today's parameters (.toml) or a Life pattern (.rle)."""
        from sandbox.api.saving.snapshots import save

        save(self._engine, path)

    def __repr__(self) -> str:
        counts = ", ".join(f"{kind.count:,} {name}" for name, kind in self._engine.kinds.items())
        size = "×".join(map(str, self.size))
        return f"<{self._engine.name}, {size}, at tick {self.tick:,}: {counts or 'empty'}>"

    def __reduce__(self) -> NoReturn:
        raise BadType("world.fork() copies a world; to send one elsewhere, save a snapshot of it")

    def _repr_png_(self) -> bytes:
        from sandbox.picture.pixels.renderer import png
        from sandbox.picture.scene import Scene

        return png(Scene(self._engine))


class _CallOrLayer:
    """One of the world's calls, unless a layer has taken its name."""

    def __init__(self, name: str) -> None:
        self._name, self._call = name, getattr(World, name)

    def __get__(self, world: World | None, owner: type) -> Any:
        if world is not None and self._name in world._engine.layers.columns:
            return LayerArray.of(world._engine, self._name)
        return self._call.__get__(world, owner)


for _name in CALLS_OR_LAYERS:
    setattr(World, _name, _CallOrLayer(_name))


def _how_to_keep(engine: Engine, name: str, value: Any) -> str:
    for kind, parameters in engine.roles.parameters().items():
        if name in parameters:
            return f"; that parameter is world.params({kind!r}).{name}"
    if isinstance(value, np.ndarray) and value.shape == tuple(engine.space.size):
        return f"; for a layer, call world.add_layer({name!r}) first"
    return f"; lasting values go in world.vars.{name}"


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


def world_of(engine: Engine) -> World:
    return engine.world or World.__new__(World)._attach(engine)


Engine.make_agent, Engine.make_world = Agent, world_of


def engine_of(world: World) -> Engine:
    return world._engine


def follow_a_move(world: World) -> None:
    if move := world._folder.moved():
        renamed_folder.follow(world._engine, move)


def history_of(world: World) -> History:
    return world._history
