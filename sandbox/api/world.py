"""`World`: what programs, the REPL, `setup` and `update` work with."""

from __future__ import annotations

import math
import os
from typing import Any, NoReturn

import numpy as np

from sandbox.api.agent import Agent
from sandbox.api.arrays import LayerArray
from sandbox.api.calls.agents import WorldAgents
from sandbox.api.calls.records import WorldRecords
from sandbox.api.calls.time import WorldTime
from sandbox.api.code import Behaviour, Params
from sandbox.api.history.rewinding import History
from sandbox.api.links.of_world import WorldLinks
from sandbox.api.location import Location
from sandbox.api.opening import building, resetting
from sandbox.api.opening.origin import Origin
from sandbox.api.plots import WorldPlots
from sandbox.api.refusals import BadName, BadType, refusing
from sandbox.api.saving import renamed_folder
from sandbox.api.variables import Vars
from sandbox.behaviour.name_hints import CALLS_OR_LAYERS, for_world
from sandbox.engine import Engine, deferring, plain
from sandbox.errors import InputError, Problem, did_you_mean
from sandbox.formats.presets.reading import make_preset
from sandbox.formats.presets.schema import LayerSpec, convert
from sandbox.space.vec import Vec

Path = str | os.PathLike[str]
_SET_BY = {
    "tick": "world.step, world.rewind and world.reset change it",
    "size": "it is chosen when a world is opened, by the preset or --set size=[64,64]",
    "seed": "the preset or --seed chooses it, and world.reset(seed=7) starts again with another",
}


class World(WorldTime, WorldAgents, WorldLinks, WorldPlots, WorldRecords):
    """A world of agents. `World(size=[10, 10])` takes a preset's keys; `sandbox.load` opens one."""

    volume = 1.0
    """How loud a live world is, from 0 to 1."""

    def __init__(self, *, tier: str = "auto", threads: int | None = None, **keys: Any) -> None:
        building.build(Origin(make_preset(keys)), tier, threads, attach=self._attach)

    def _attach(self, engine: Engine) -> World:
        vars(self).update(_engine=engine, _folder=renamed_folder.CurrentFolder())
        engine.world = self
        return self

    def fork(self) -> World:
        """An independent world in the same state, with the same code, past and luck to come."""
        fork = world_of(self._engine.fork())
        fork._history.copy_from(self._history)
        fork.paused, fork.volume = self.paused, self.volume
        return fork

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
