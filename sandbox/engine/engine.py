"""A world: its state, its code, and the worlds nested in it."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from sandbox.behaviour import seeding
from sandbox.behaviour.syntax.analysis import AGENT_FUNCTIONS
from sandbox.behaviour.version import Version
from sandbox.compiler.runtime import kernels
from sandbox.engine import capture, inspection, interrupts, restore
from sandbox.engine.capture import Capture
from sandbox.engine.code import migration
from sandbox.engine.code.reloading import Change, Reloader
from sandbox.engine.code.roles import Role
from sandbox.engine.code.runner import Runner
from sandbox.engine.code.tiers import TIERS
from sandbox.engine.code.watchdog import Watchdog
from sandbox.engine.edits import Edits
from sandbox.engine.store.state import State
from sandbox.engine.tick import ticking
from sandbox.engine.tick.ticking import TickReport
from sandbox.errors import InputError, Problem, did_you_mean
from sandbox.space.geometry import Space
from sandbox.space.vec import Vec

MOST_DEPTH = 8  # of worlds within worlds
MOST_THREADS = 256
READINGS_KEPT = 10_000  # ticks


class Engine:
    make_agent: ClassVar[Callable[[Engine, int], Any]]  # as `setup` and `update` see one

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
        self.space, self.state = space, State(space, seed, max_agents)
        self.strings, self.notices = self.state.strings, self.state.notices
        self.name, self.rate = "world", 30.0
        self.users_rate: float | None = None  # where `setup` or `update` has set another
        self.origin: dict[str, Any] = {}  # how it was made, as JSON; the engine only carries it
        self.world: Any = None  # the public face that `setup` and `update` are handed
        self.make_world: Callable[[Engine], Any] | None = None
        self.roles: dict[str, Role] = {}
        self.inner: dict[Vec, Engine] = {}
        self.parent: tuple[Engine, Vec] | None = None
        self.errors: list[Problem] = []
        self.listeners: list[Callable[[TickReport], None]] = []
        self.around_reset: Callable[[], AbstractContextManager[object]] = nullcontext  # for undo
        self.series: deque[tuple[int, dict[str, int], dict[str, Any]]] = deque(maxlen=READINGS_KEPT)
        self.owed_layers: dict[str, list[Any]] = {}  # that today's code has, and a rewind took away
        self.swaps = 0  # times that `setup` or `update` has given a kind other code
        self.seconds = 0.0  # spent ticking, without compiling
        self.last_report = TickReport(0)
        self.watchdog = Watchdog(self.state.workers, timeout)
        self.agent_by_id = partial(type(self).make_agent, self)
        self.runner = Runner(self.state, self.roles, self.watchdog, tier, threads, self.agent_by_id)
        self.reloader, self.edits = Reloader(self, folders), Edits(self)
        self._revision, self._interrupted = 0, False
        self._pausing: list[Problem] = []

    @property
    def tick(self) -> int:
        return self.state.clock.tick

    @property
    def seed(self) -> int:
        return self.state.seed

    @property
    def stopped(self) -> Any:
        return self.state.stopped

    @property
    def measures(self) -> dict[str, Any]:
        return self.state.measures

    @property
    def about(self) -> str:
        return self.origin.get("about", "")

    @property
    def timeout(self) -> float:
        return self.watchdog.timeout

    @timeout.setter
    def timeout(self, seconds: float) -> None:
        self.watchdog.timeout = seconds

    @property
    def hearing(self) -> bool:
        return self.state.clock.hearing

    @hearing.setter
    def hearing(self, on: bool) -> None:
        self.state.clock.hearing = bool(on)

    @property
    def background(self) -> bool:
        return self.runner.background

    @background.setter
    def background(self, on: bool) -> None:
        for each in self.family():
            each.runner.background = on

    @property
    def facade(self) -> Any:
        root = self
        while root.parent and root.make_world is None:
            root = root.parent[0]
        assert root.make_world, "only a world that has a public face can run setup and update"
        return self.world or root.make_world(self)

    @property
    def outermost(self) -> Engine:
        return self.parent[0].outermost if self.parent else self

    @property
    def model_is_running(self) -> bool:
        """Whether a change comes from `setup` or `update`, and so is state and not a setting."""
        return any(each.edits.in_a_hook for each in self.outermost.family())

    def set_rate(self, rate: float) -> None:
        if rate == self.rate:
            return
        users = (self.users_rate or self.rate) if self.model_is_running else None
        if users is None and self.state.events.ticking:
            self.rates = rate, None  # between two phases; it outlasts a tick that is undone
        else:
            self.state.undo_log.set(self, "rates", (rate, users))

    @property
    def rates(self) -> tuple[float, float | None]:
        return self.rate, self.users_rate

    @rates.setter
    def rates(self, rates: tuple[float, float | None]) -> None:
        self.rate, self.users_rate = rates

    def family(self) -> Iterator[Engine]:
        """This world and all within it."""
        yield self
        for child in list(self.inner.values()):
            yield from child.family()

    # Ticks

    def step(self) -> TickReport:
        began, compiling = time.perf_counter(), self.compile_seconds
        with seeding.kept(), closing(self.phases()) as phases:
            for phase in phases:
                if self._interrupted and phase != "update":
                    raise KeyboardInterrupt
                interrupts.deliver()
        self.seconds += time.perf_counter() - began - (self.compile_seconds - compiling)
        return self.last_report

    @property
    def compile_seconds(self) -> float:
        return kernels.seconds() + sum(each.runner.compile_seconds for each in self.family())

    def phases(self) -> Generator[str, None, None]:
        if self.state.events.ticking:
            raise InputError("a tick is under way, and the world cannot step inside it")
        self._return_borrowed()
        self._interrupted = self.watchdog.cancelled = False
        return ticking.phases(self)

    def _return_borrowed(self) -> None:
        self.edits.return_borrowed()
        for child in self.inner.values():
            child._return_borrowed()

    def interrupt(self) -> None:
        """From any thread: end the tick under way with a KeyboardInterrupt."""
        self._interrupted = True
        for each in self.family():
            each.watchdog.cancel()

    def running(self) -> tuple[str, str | None, str] | None:
        """The file, kind and function of the users' code that is running."""
        watchdogs = (
            watchdog
            for each in self.family()
            for watchdog in (each.watchdog, each.reloader.watchdog)
        )
        return next((call[:3] for watchdog in watchdogs if (call := watchdog.call)), None)

    def pay_debts(self) -> None:
        undo_log = self.state.undo_log
        if self.owed_layers:
            for name, settings in self.owed_layers.items():
                self.state.layers.add(name, *settings)
            undo_log.set(self, "owed_layers", {})
        for role in self.roles.values():
            if role.owes_migration:
                # Any edit of `init` was remarked on when it was made.
                migration.migrate(self, role, init_changed=True, before=role.version)
                undo_log.set(role, "owes_migration", False)

    def pause_on(self, problems: list[Problem]) -> None:
        """These kept the last tick from happening."""
        if problems or self._pausing:
            self.errors[:] = [each for each in self.errors if each not in self._pausing] + problems
            self.notices.extend(self.state.notice(str(each), "error") for each in problems)
            self._pausing = problems

    def mended(self, role: Role) -> None:
        """It has new code, so what its old code did to the last tick no longer stands."""
        gone = [each for each in self._pausing if each.kind == role.name]
        self._pausing = [each for each in self._pausing if each not in gone]
        self.errors[:] = [each for each in self.errors if each not in gone]
        if gone and self.parent:
            self.parent[0].mended(role)

    def record_readings(self) -> None:
        while self.series and self.series[-1][0] >= self.tick:
            self.series.pop()
        counts = {name: kind.count for name, kind in self.state.kinds.items()}
        self.series.append((self.tick, counts, self.state.measures))

    @property
    def revision(self) -> int:
        """Rises with every change to state or code that is not a plain tick's."""
        self._return_borrowed()
        return self._revision

    def edited(self) -> None:
        if not self.state.events.ticking:
            self._revision += 1
            if self.parent:
                self.parent[0].edited()

    # Code

    def add_role(self, name: str, solid: bool | None) -> Role:
        """With a kind of that name; or with `solid` as None, without one."""
        if name in self.roles:
            raise InputError(f"there is already a kind or rules file called {name!r}")
        role = self.roles[name] = Role(
            name, None if solid is None else self.state.add_kind(name, solid)
        )
        self.state.undo_log.on_undo(lambda: self.roles.pop(name, None))
        self.edited()
        return role

    def role(self, name: str) -> Role:
        rules = next((role for role in self.roles.values() if role.kind is None), None)
        found = self.roles.get(name) or (rules if name == "rules" else None)
        if found is None:
            hint = (
                did_you_mean(str(name), self.roles)
                or f"; there are: {', '.join(self.roles) or 'none yet'}"
            )
            raise InputError(f"there is no kind or rules file called {name!r}{hint}")
        return found

    def owns(self, role: Role | None) -> bool:
        return role is not None and self.roles.get(role.name) is role

    def parameters(self) -> dict[str, dict[str, Any]]:
        return {
            name: role.version.parameters.values()
            for name, role in self.roles.items()
            if role.version
        }

    def left_out(self) -> list[str]:
        """What a capture cannot hold of the values at the top of the files, each as a phrase."""
        found = []
        for version in self.versions():
            for label, value in version.top_level.left_out().items():
                module, _, name = label.rpartition(":")
                sort = type(value).__name__
                sort = "iterator" if isinstance(value, Iterator) else sort
                sort = "cache" if hasattr(value, "cache_info") else sort
                found.append(f"{name} ({sort}, in {module or version.source.name})")
        return list(dict.fromkeys(found))

    def versions(self) -> list[Version]:
        """Those that are running, in this world and all within it."""
        roles = (role for each in self.family() for role in each.roles.values())
        return [role.version for role in roles if role.version]

    def why_interpreted(self, role: Role) -> Problem | None:
        if role.kind is None or role.version is None or self.runner.tier == "interpreted":
            return None
        names = [name for name in AGENT_FUNCTIONS[::-1] if name in role.version.functions]
        whys = [
            why
            for name in names
            if (why := self.runner.compiled(role.kind, role.version, name).why)
        ]
        return min(whys, key=lambda why: why.line or 0, default=None)

    def watched(self) -> set[Path]:
        return set().union(*(each.reloader.watched() for each in self.family()))

    def prepare_reload(self) -> list[tuple[Engine, Change]]:
        return [(each, change) for each in self.family() for change in each.reloader.prepare()]

    def adopt(self, changes: Sequence[tuple[Engine, Change]]) -> None:
        for each, change in changes:
            each.reloader.adopt([change])

    def set_aside(self, kind: str, problem: Problem) -> bool:
        """As if that role's code had failed. Returns whether a good version carries on."""
        role = self.role(kind)
        self.edited()
        self.reloader.report(role, [*role.problems, problem])
        return self.reloader.fall_back(role)

    def refuse(self, path: Path, problem: Problem) -> None:
        for each in self.family():
            each.reloader.refuse(path, problem)

    # Nesting

    def nest(self, child: Engine, at: Vec) -> None:
        above = [self]
        while above[-1].parent:
            above.append(above[-1].parent[0])
        if child in above or (child.parent and child.parent != (self, at)):
            raise InputError("a world can be nested in only one place, and not within itself")
        if at in self.inner:
            raise InputError(f"there is already a world at {tuple(at)}")
        if len(above) + child.depth() > MOST_DEPTH:
            raise InputError(f"worlds may be nested {MOST_DEPTH} deep")
        undo_log = self.state.undo_log
        undo_log.set(self, "inner", dict(sorted((self.inner | {at: child}).items())))
        undo_log.set(child, "parent", (self, at))
        undo_log.set(child.state.undo_log, "outer", undo_log)
        child.background = self.background
        self.edited()

    def depth(self) -> int:
        return max((child.depth() + 1 for child in self.inner.values()), default=0)

    # For views

    def status(self) -> list[inspection.KindStatus]:
        return [inspection.status(self, role) for role in self.roles.values() if role.kind]

    def looks(self) -> list[inspection.Looks]:
        return inspection.looks(self)

    def inspect(self, agent: int) -> dict[str, Any] | None:
        return inspection.inspect(self, agent)

    def layer_names(self) -> list[str]:
        columns = self.state.layers.columns
        return [name for name in columns if name != "wall" or columns[name].array.any()]

    def layer_values(self, name: str) -> np.ndarray:
        values = self.state.layers.grid(name)
        values.flags.writeable = False
        return values

    # As plain data

    def capture(self) -> Capture:
        return capture.capture(self)

    @interrupts.deferring
    def restore(self, taken: Capture, code: bool = True) -> None:
        if self.state.undo_log.recording:
            raise InputError("the world cannot go back in time from inside setup or update")
        restore.restore(self, taken.meta, taken.arrays, code)

    def digest(self) -> str:
        return capture.digest(capture.capture(self, code=False))

    @classmethod
    def from_capture(cls, taken: Capture, tier: str = "auto", threads: int | None = None) -> Engine:
        engine = cls.blank_like(taken.meta, tier, threads)
        engine.restore(taken)
        return engine

    @classmethod
    def blank_like(cls, meta: dict[str, Any], tier: str, threads: int | None) -> Engine:
        folders = [Path(folder) for folder in meta["folders"]]
        engine = cls(Space(**meta["space"]), meta["seed"], folders, tier, threads, meta["timeout"])
        engine.name, engine.rate = meta["name"], meta["rate"]
        return engine
