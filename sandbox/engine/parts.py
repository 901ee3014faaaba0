"""What a world is made of, and the worlds nested in it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

from sandbox.engine.behaviours import Behaviours
from sandbox.engine.code.reloading import Reloader
from sandbox.engine.code.runner import Runner
from sandbox.engine.code.tiers import TIERS
from sandbox.engine.edits import Edits
from sandbox.engine.inspection import Inspection
from sandbox.engine.logs import Logs
from sandbox.engine.problems import Problems
from sandbox.engine.store.state import State
from sandbox.errors import InputError
from sandbox.space.geometry import Space
from sandbox.space.vec import Vec

MOST_DEPTH = 8  # of worlds within worlds
MOST_THREADS = 256


class Parts:
    """`state` and `runner` are for the engine's own modules."""

    # What `setup` and `update` are handed for an agent and for a world.
    make_agent: ClassVar[Callable[[Any, int], Any]]
    make_world: ClassVar[Callable[[Any], Any]]

    def __init__(
        self,
        space: Space,
        seed: int,
        folders: Sequence[Path] = (),
        tier: str = "auto",
        threads: int | None = None,
        timeout: float = 5,
        max_agents: int = 5_000_000,
    ) -> None:
        if tier not in TIERS:
            raise InputError(f"a tier is one of {', '.join(TIERS)}, not {tier!r}")
        if threads is not None and not (isinstance(threads, int) and 1 <= threads <= MOST_THREADS):
            raise InputError(f"threads is a whole number from 1 to {MOST_THREADS}, not {threads!r}")
        self.space, self.tier, self.threads, self.name = space, tier, threads, "world"
        self.world: Any = None  # once `make_world` has made it
        self.inner: dict[Vec, Self] = {}
        self.parent: tuple[Self, Vec] | None = None
        self.state = state = State(space, seed, max_agents)
        self.runner = runner = Runner(
            state, tier, threads, timeout, partial(type(self).make_agent, self)
        )
        self.roles, self.layers, self.vars = runner.roles, state.layers, state.vars
        state.schema.uses = runner.roles.uses_of
        self.kind, self.links, self.mistakes = state.kind, state.links, runner.context.mistakes
        self.notices, self.problems = state.notices, Problems(state.notices)
        self.edits, self.inspection = Edits(runner), Inspection(runner, self.problems)
        self.behaviours: Behaviours = Behaviours(
            Reloader(runner, self.problems, folders),
            self.edits,
            world=partial(type(self).make_world, self),
            family=lambda: (each.behaviours for each in self.family()),
        )
        self.logs: Logs = Logs(state, lambda: self.outermost.behaviours.versions())

    @classmethod
    def blank_like(cls, meta: dict[str, Any], tier: str, threads: int | None) -> Self:
        """One that a capture with this header can be restored into."""
        parts = cls(Space(**meta["space"]), meta["seed"], (), tier, threads)
        parts.name = meta["name"]
        return parts

    @property
    def background(self) -> bool:
        return self.runner.background

    @background.setter
    def background(self, on: bool) -> None:
        for each in self.family():
            each.runner.background = on

    def spare_a_core_up_to(self, seconds: float) -> None:
        """Of work for one thread. Beyond that, even a world in the `background` has every core."""
        for each in self.family():
            each.runner.threads.spare_up_to = seconds

    @property
    def outermost(self) -> Self:
        return self.parent[0].outermost if self.parent else self

    def family(self) -> Iterator[Self]:
        """This world and all within it."""
        yield self
        for child in list(self.inner.values()):
            yield from child.family()

    def nest(self, child: Self, at: Vec) -> None:
        above = [self]
        while above[-1].parent:
            above.append(above[-1].parent[0])
        if child in above or (child.parent and child.parent != (self, at)):
            raise InputError("a world can be nested in only one place, and not within itself")
        if at in self.inner:
            raise InputError(f"there is already a world at {tuple(at)}")
        if len(above) + child._depth() > MOST_DEPTH:
            raise InputError(f"worlds may be nested {MOST_DEPTH} deep")
        undo_log = self.state.undo_log
        undo_log.set(self, "inner", dict(sorted((self.inner | {at: child}).items())))
        undo_log.set(child, "parent", (self, at))
        undo_log.set(child.state.undo_log, "outer", undo_log)
        undo_log.set(child.problems, "outer", self.problems)
        child.background = self.background

    def _depth(self) -> int:
        return max((child._depth() + 1 for child in self.inner.values()), default=0)
