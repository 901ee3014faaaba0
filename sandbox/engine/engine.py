"""A world that ticks, and can be captured and restored."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, closing, nullcontext
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from msgspec import structs

from sandbox.behaviour import seeding
from sandbox.behaviour.version import Version
from sandbox.compiler.runtime import kernels
from sandbox.engine.capture import Capture, PendingCapture, digest
from sandbox.engine.code.reloading import SlowCall
from sandbox.engine.code.roles import Role
from sandbox.engine.code.runner import CallTimer
from sandbox.engine.forks.dropped import made_worlds
from sandbox.engine.forks.forking import forked
from sandbox.engine.interrupts import deferring, deliver
from sandbox.engine.parts import Parts
from sandbox.engine.problems import Cause
from sandbox.engine.restore import restore
from sandbox.engine.store.heap import columns as heap_columns
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.sound.effects import from_within
from sandbox.engine.store.sound.settings import USUAL, SoundSettings, levels_of
from sandbox.engine.store.visuals.held import Visuals
from sandbox.engine.tick import ticking
from sandbox.engine.tick.native.running import NativeTicks, TickTimer
from sandbox.engine.tick.ticking import TickReport
from sandbox.errors import InputError
from sandbox.sounds import Levels

if TYPE_CHECKING:
    from sandbox.behaviour.tracing.steps import Trace

T = TypeVar("T")


class _InState(Generic[T]):
    """The state's value of the same name. Setting it is an edit."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, engine: Parts, owner: type) -> T:
        return getattr(engine.state, self._name)

    def __set__(self, engine: Parts, value: T) -> None:
        engine.state.undo_log.set(engine.state, self._name, value)


class Engine(Parts):
    seed, semantics, max_agents = _InState[int](), _InState[int](), _InState[int]()
    stopped, measures = _InState[str | None](), _InState[dict[str, Any]]()
    origin, visuals = _InState[dict[str, Any]](), _InState[Visuals]()

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.listeners: list[Callable[[TickReport], None]] = []
        self.tick_counters: list[Callable[[int], None]] = []  # these need not hear of each apart
        self.around_reset: Callable[[], AbstractContextManager[object]] = nullcontext  # for undo
        self.seconds = 0.0  # spent ticking, without compiling
        self.last_report = TickReport(0)
        self._interrupted, self._native = False, NativeTicks(self.runner)
        self._spare: Engine | None = None  # the fork in which the last trace ran

    @property
    def tick(self) -> int:
        return self.state.clock.tick

    @property
    def kinds(self) -> dict[str, Kind]:
        return self.state.kinds

    @property
    def timeout(self) -> float:
        return self.runner.watchdog.timeout

    @timeout.setter
    def timeout(self, seconds: float) -> None:
        self.state.undo_log.set(self.runner.watchdog, "timeout", seconds)

    @property
    def hearing(self) -> bool:
        return self.state.clock.hearing

    @hearing.setter
    def hearing(self, on: bool) -> None:
        self.state.clock.hearing = bool(on)

    @property
    def levels(self) -> Levels:
        return levels_of(self.state.sound_settings, self.kinds)

    def sound_of(self, kind: str) -> SoundSettings:
        return self.state.sound_settings.get(kind, USUAL)

    def set_sound(self, kind: str, **settings: Any) -> None:
        state, new = self.state, structs.replace(self.sound_of(kind), **settings)
        if new != self.sound_of(kind):
            every = (state.sound_settings | {kind: new}).items()
            state.undo_log.set(state, "sound_settings", {k: v for k, v in every if v != USUAL})

    @property
    def rates(self) -> tuple[float, float | None]:
        """Ticks a second, and the user's own rate if the model has set another. It is no edit."""
        return self.state.rates

    @rates.setter
    def rates(self, rates: tuple[float, float | None]) -> None:
        self.state.rates = rates

    @property
    def rate(self) -> float:
        return self.rates[0]

    @rate.setter
    def rate(self, rate: float) -> None:
        old, by_model = self.rates, self.edits.by_model
        if rate != old[0]:
            if by_model or not self.ticking:  # one set between phases outlasts an undone tick
                self.state.undo_log.tidy_on_undo(lambda: setattr(self, "rates", old))
            self.rates = rate, (old[1] or old[0]) if by_model else None

    # Edits

    @property
    def transaction(self) -> AbstractContextManager[None]:
        """What is changed inside is undone if an exception leaves it."""
        return self.state.undo_log

    @property
    def in_transaction(self) -> bool:
        return self.state.undo_log.recording

    @property
    def revision(self) -> int:
        """Rises with every change to state or code that is not a plain tick's."""
        self._return_borrowed()
        return self.state.undo_log.revision

    def _return_borrowed(self) -> None:
        self.edits.return_borrowed()
        for child in self.inner.values():
            child._return_borrowed()

    # Ticks

    @property
    def ticking(self) -> bool:
        return self.state.undo_log.ticking

    @property
    def compile_seconds(self) -> float:
        return kernels.seconds() + sum(each.runner.compile_seconds for each in self.family())

    def time_with(self, calls: CallTimer, ticks: TickTimer) -> None:
        self.runner.timer, self._native.timer = calls, ticks

    def step(self) -> TickReport:
        self.advance(1)
        return self.last_report

    def advance(self, most: int) -> int:
        """Run a tick, or up to that many if nothing needs Python between them. Returns how many."""
        began, compiling = time.perf_counter(), self.compile_seconds
        self._before_ticks()
        plain = not self.inner and ticking.needs_no_python(self.runner)
        if not (ticks := self._in_machine_code(most) if plain else 0):
            with seeding.kept(), closing(self._phases(None if plain else self._native)) as phases:
                for phase in phases:
                    if self._interrupted and phase != "update":
                        raise KeyboardInterrupt
                    deliver()
        self.seconds += time.perf_counter() - began - (self.compile_seconds - compiling)
        return ticks or 1

    def phases(self) -> Generator[str, None, None]:
        """Yields the name of each as it ends. Closing this early undoes the tick."""
        self._before_ticks()
        yield from self._phases(None)

    def _before_ticks(self) -> None:
        if self.ticking:
            raise InputError("a tick is under way, and the world cannot step inside it")
        self._return_borrowed()
        if not self.in_transaction:
            self._collect_garbage()
        self._interrupted = self.runner.watchdog.cancelled = False
        if self.parent:  # to the outer world, a tick that it did not ask for is an edit
            self.parent[0].state.undo_log.edited(arrays=False)

    def _phases(self, native: NativeTicks | None) -> Generator[str, None, None]:
        try:
            yield from ticking.phases(self.behaviours.reloader, self._update, native)
        finally:
            for each in self.family() if self.inner else (self,):
                each.edits.layers.collect(after_tick=True)
        self.logs.take_readings()
        self._after_ticks(1, ticking.report(self.state))
        yield "update"

    def _in_machine_code(self, most: int) -> int:
        state, native, first = self.state, self._native, self.tick
        each_heard = bool(self.listeners or state.sounds) or not state.events.is_settled
        try:
            ticking.natively(self.runner, native, 1 if each_heard else most)
        finally:
            if ticks := self.tick - first:
                self.edits.layers.collect(after_tick=True)
                if self.problems.by_cause:
                    self.problems.hold(Cause.TICK, [])
                self.logs.take_readings(ticks, native.counts())
                if heard := each_heard or native.reported:
                    state.events.collect(list(state.kinds))
                else:
                    state.events.defer(list(state.kinds))
                self._after_ticks(ticks, ticking.report(state, heard))
        if self._interrupted:
            raise KeyboardInterrupt
        deliver()
        return ticks

    def _after_ticks(self, ticks: int, report: TickReport) -> None:
        self.edits.new_tick()
        self.last_report = report
        for count in self.tick_counters:
            count(ticks)
        if self.listeners:
            self.tell_listeners(report)

    def tell_listeners(self, report: TickReport) -> None:
        for listener in list(self.listeners):
            listener(report)

    def _collect_garbage(self) -> None:
        for each in self.family() if self.inner else (self,):
            if heap_columns.is_due(each.state.heap):
                heap_columns.collect(each.state.heap, each.state.container_columns())
            if each.state.strings.is_heavy:
                each.state.free_strings()

    def _update(self) -> None:
        state = self.state
        for at, child in self.inner.items():
            if child.stopped is None:
                child.hearing = self.hearing
                report = child.step()
                self.notices.extend(child.notices)
                child.notices.clear()
                if heard := from_within(state, child.name, at, report.sounds, report.levels):
                    state.undo_log.set(state, "sounds", [*state.sounds, heard])
        self.behaviours.run_hooks("update", list(self.roles.values()))

    def interrupt(self) -> None:
        """From any thread: end the tick under way with a KeyboardInterrupt."""
        self._interrupted = True
        for each in self.family():
            each.runner.watchdog.cancel()

    def load_ahead(self) -> None:
        """Make and load machine code now, so that the next tick need not."""
        for each in self.family():
            each.runner.load_ahead()

    def slow_calls(self, thread: int) -> list[SlowCall]:
        """This world's calls that have kept that thread for longer than a beat can wait."""
        return self.behaviours.reloader.slow_calls(thread)

    def interrupt_import(self, thread: int) -> None:
        self.behaviours.reloader.interrupt(thread)

    def forget_interrupt(self) -> None:
        """Or it would stand until the next tick, and end an `init` that comes before that."""
        for each in self.family():
            each._interrupted = each.runner.watchdog.cancelled = False

    def fall_back(self, role: Role, version: Version | None) -> None:
        """From that version to the previous good one, with no problem reported."""
        with self.transaction:
            if role.version is version:  # or else it has gone back with a kind that shares its file
                self.behaviours.reloader.fall_back(role)
            self.behaviours.reloader.find_previous(role)

    def read_again(self, name: str) -> None:
        """If that role's files differ from its running code, they count as just saved."""
        role = self.roles.get(name)
        if role and role.version and role.version.source.file == role.file:
            role.seen = role.seen | role.version.source.texts

    # As plain data

    def capture(self) -> Capture:
        return PendingCapture(self).finish()

    def digest(self, quick: bool = False) -> str:
        return digest(PendingCapture(self, code=False).finish(), quick)

    @deferring
    def restore(self, taken: Capture, code: bool = True) -> None:
        if self.in_transaction:
            raise InputError("the world cannot go back in time from inside setup or update")
        restore(self, taken.meta, taken.arrays, code)
        self._collect_garbage()

    @classmethod
    def from_capture(cls, taken: Capture, tier: str = "auto", threads: int | None = None) -> Engine:
        engine = cls.blank_like(taken.meta, tier, threads)
        made_worlds.add(engine, taken)
        engine.restore(taken)
        return engine

    @deferring
    def fork(self) -> Engine:
        if self.in_transaction:
            raise InputError("a world is forked between ticks, not from inside setup or update")
        fork, uncopied = forked(self)
        for each in uncopied:
            self.notices.say(f"{each}, and so starts afresh in the fork")
        return fork

    @deferring
    def trace(self, agent: int, link: Callable[[str, int, int], Any]) -> Trace:
        """`link` makes what stands for one in the steps, from its kind and its ends."""
        from sandbox.engine.forks.tracing import traced

        if self.behaviours.in_a_call or (self.in_transaction and not self.ticking):
            raise InputError("an agent is traced between ticks, not from inside setup or update")
        if self.ticking:
            raise InputError("a tick is under way; finish it, and then the next can be traced")
        if self.stopped is not None:
            raise InputError(
                f"the world has stopped ({self.stopped}), so it has no next tick to trace; "
                "world.resume() lets it go on"
            )
        if (found := self.inspection.locate(agent)) is None:
            known = 0 <= agent < self.state.next_id
            raise InputError(
                f"agent {agent} is no longer alive" if known else f"there is no agent {agent}"
            )
        spare, self._spare = self._spare, None  # one that is interrupted is not used again
        trace, self._spare = traced(self, agent, found[0].name, link, spare)
        self._spare._collect_garbage()
        return trace
