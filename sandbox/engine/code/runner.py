"""Running one phase of agents' code: compiled where it can be, and in Python where it cannot."""

from __future__ import annotations

import itertools
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from sandbox.behaviour.seeding import Seeded, generators
from sandbox.behaviour.syntax import analysis
from sandbox.behaviour.version import Version
from sandbox.compiler.runtime import kernels
from sandbox.compiler.runtime.records import OUT_OF_SCRATCH, STOPPED
from sandbox.engine.agent import lookups
from sandbox.engine.agent.classes import AgentClasses, Mode, Modes
from sandbox.engine.code import tiers
from sandbox.engine.code.attempts import Retyped
from sandbox.engine.code.clashes.judge import NO_GUARDS, NO_RUNS, FirstRuns, joined_guards
from sandbox.engine.code.clashes.taking_back import TakingBack
from sandbox.engine.code.interpreter import Interpreter
from sandbox.engine.code.roles import Failure, Role, Roles, failure
from sandbox.engine.code.threads import Share, Threads
from sandbox.engine.code.watchdog import SHORT_FUSE, Watchdog
from sandbox.engine.store.calls.notes import NO_CALLS, Calls, file_and_line
from sandbox.engine.store.effects import WRITTEN, Worker
from sandbox.engine.store.heap.memory import AT_LINE
from sandbox.engine.store.roster import MOST_KINDS, Kind
from sandbox.engine.store.state import State
from sandbox.errors import BehaviourError, Problem
from sandbox.space.chance import Occasion

Run = tuple[Role, slice]
FEW_BIRTHS = 4000  # calls of `init` that Python gets through in less time than the compiler needs
FEW_WORLDS, FEW_CALLS = 3, 20  # likewise, of worlds; and calls that take less time than linking
FEW_OUTDATED = 100  # calls handed over, once a container holds what machine code was not made for
MOST_SCRATCH_WORDS = 1 << 25
NAMES = {Occasion.INIT: "init", Occasion.SENSE: "sense", Occasion.ACT: "act"}
FEW_KINDS = 8  # whose `init` may as well start again for each
_PROBING = re.compile(
    r"\b(?:hasattr|getattr|except|dir|suppress)\b"
)  # for a field that may be missing


class DoesNotCompile(Failure):
    """The compiled tier was demanded, and this code does not compile."""


class FaultedCall(NamedTuple):
    fault: int
    code: tiers.Compiled
    classes: AgentClasses
    role: Role
    name: str
    in_python: Callable[[], None]


class CallTimer:
    """The points at which a profile times and counts users' functions. This one does neither."""

    _untimed = nullcontext()

    def hook(self, role: Role, name: str) -> AbstractContextManager[object]:
        """Around `setup` or `update`."""
        return self._untimed

    def calls(self, role: Role, name: str, mode: Mode) -> AbstractContextManager[object]:
        """Around those of one phase or round. Reruns may be of other roles too."""
        return self._untimed

    def ran(self, role: Role, name: str, count: int, code: tiers.Compiled | None) -> None:
        """After calls that went together."""

    def had_turns(self, name: str, mode: Mode, codes: dict[Role, tiers.Compiled | None]) -> None:
        """After those that went one at a time."""

    def ran_again(self, name: str, calls: Calls) -> None:
        """After the reruns, with the line at which each had clashed."""

    def faulted(self) -> None:
        """Machine code has just stopped, and a call is about to be taken back."""

    def hand_over(self, call: FaultedCall) -> bool:
        """Returns whether Python has made it. If not, machine code tries again."""
        call.in_python()
        return True


class Runner:
    def __init__(
        self,
        state: State,
        tier: str,
        threads: int | None,
        timeout: float,
        agent_by_id: Callable[[int], Any],
    ) -> None:
        self.state, self.tier, self.agent_by_id, self.roles = state, tier, agent_by_id, Roles()
        state.strings.versions = self.roles.versions
        self.threads, self.watchdog = Threads(state, threads), Watchdog(state.workers, timeout)
        self.interpreter = Interpreter(state, self.roles, self.watchdog, agent_by_id)
        self.modes = Modes(state, self.interpreter.init_of)
        self.classes = self.modes[Mode.TOGETHER]
        self.context = self.classes.context
        self.compile_seconds, self.timer = 0.0, CallTimer()
        self._learnt = self._outdated_calls = 0
        self._initialised: dict[Role, int] = {}

    @property
    def background(self) -> bool:
        """Whether the world is live: it compiles in another thread, and leaves the view a core."""
        return bool(self.threads.spare_cores)

    @background.setter
    def background(self, on: bool) -> None:
        self.threads.spare_cores = int(on)
        generators.live |= on

    def phase(
        self, occasion: Occasion, runs: Iterable[Run], earlier: FirstRuns | None = NO_RUNS
    ) -> FirstRuns:
        """Run the phase's function for these rows, and take back the calls that clash.

        The changes of `earlier` count as other calls'. With None, nothing is taken back.
        """
        state, name, clock = self.state, NAMES[occasion], self.state.clock
        runs = [(role, rows) for role, rows in runs if rows.start < rows.stop and role.joins(name)]
        if not runs:
            return NO_RUNS
        clock.phase, clock.key = int(occasion), state.key(occasion)
        back, succeeded = TakingBack(state, self.roles, name), False
        self.interpreter.begin_phase()
        state.heap.commit()
        try:
            for done_runs, (role, rows) in enumerate(runs):
                began = time.perf_counter()
                try:
                    self._run(role, name, rows, back)
                except Retyped:
                    if name == "init" and len(runs) > FEW_KINDS:
                        self._learn_fields(runs[done_runs + 1 :], back)
                    raise
                role.seconds += time.perf_counter() - began
            if self.interpreter.waiting:
                raise self.interpreter.waiting
            done = self._gathered()
            if earlier is not None and (done.guards.size or done.items):
                done = back.judged(done, earlier, self.modes.mistakes)
            if back.to_repeat:
                state.workers[0].notes.end_phase()
                for repeat in back.to_repeat:
                    repeat()
                done = done._replace(batches=done.batches + _copied(self._gathered().batches))
            elif done.batches and done.taken_back is NO_CALLS:  # taking back has copied the rest
                done = done._replace(batches=_copied(done.batches))
            succeeded = True
        finally:
            self.tidy(succeeded)
        return done

    def _learn_fields(self, runs: list[Run], back: TakingBack) -> None:
        """Before `init` starts again for one kind's new fields, let each later kind make its own.

        It stops at one whose first call might go otherwise once the others' fields are complete.
        """
        retyped = self.state.schema.retyped or []
        if not all(isinstance(table, Kind) for table, _, _ in retyped):
            return
        for role, rows in runs:
            assert role.version
            texts, known = role.version.source.texts.values(), len(retyped)
            unrestored = self.state.semantics == 1 and role.version.top_level.may_change
            if unrestored or any(map(_PROBING.search, texts)):
                return
            self.interpreter.begin_phase()
            try:
                with suppress(Retyped):
                    self._run(role, "init", slice(rows.start, rows.start + 1), back)
            except BehaviourError:
                del retyped[known:]
                return
            if self.interpreter.waiting or any(
                each[0] is not role.kind for each in retyped[known:]
            ):
                del retyped[known:]
                return

    def _gathered(self) -> FirstRuns:
        workers = self.state.workers
        logs = [each.notes.guards.entries.T for each in workers if each.notes.guards.used[0]]
        return FirstRuns(
            [worker.take() for worker in workers if worker.counters[WRITTEN]],
            joined_guards(logs) if logs else NO_GUARDS,
            self.state.heap.take_sent(),
        )

    def tidy(self, keep: bool) -> list[np.ndarray]:
        """Returns the effects that are left."""
        state = self.state
        state.cells.free.forget()
        if not keep:
            (self.interpreter.classes or self.classes).context.end_call(keep=False)
            self.context.borrowed.clear()
        state.heap.commit(keep)
        while state.schema.opened:
            state.schema.opened.pop().close(keep)
        for worker in state.workers:
            worker.running[0] = -1
            worker.notes.end_phase()
        return [worker.take().copy() for worker in state.workers if worker.counters[WRITTEN]]

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """What agents did between them has no one line, so the newest code answers for it."""
        try:
            yield
        except (ArithmeticError, RecursionError, TypeError, ValueError) as error:
            suspects = [(r, r.version) for r in self.roles.values() if r.kind and r.version]
            if not suspects:
                raise
            role, version = min(suspects, key=lambda each: each[1].proven)
            tick, timeout = self.state.clock.tick, self.watchdog.timeout
            raise failure(error, role, version, "act", tick, timeout) from error

    def abandon(self) -> None:
        """Forget a phase that an interrupt cut short, even as it was being tidied."""
        state = self.state
        for kind in state.kinds.values():
            for column in kind.columns.values():
                column.draft = None
                column.hold(column.array)
        state.schema.opened.clear()
        state.schema.retyped = None
        self.tidy(keep=False)
        self.watchdog.native = False
        self.watchdog.leave(None)

    def _run(self, role: Role, name: str, rows: slice, back: TakingBack) -> None:
        kind, version = role.kind, role.version
        assert kind and version
        with self.timer.calls(role, name, Mode.TOGETHER):
            kind.running = rows
            back.before(kind)
            kind.is_lattice()
            if code := self._machine_code(role, kind, version, name, back):
                natively = partial(self._natively, role, name, code, back)
                self.interpreter.guarded(role, name, natively)
            else:
                self._in_python(role, name, rows, back)
        self.timer.ran(role, name, rows.stop - rows.start, code)

    def _in_python(self, role: Role, name: str, rows: slice, back: TakingBack) -> None:
        kind, version = role.kind, role.version
        assert kind and version
        everyone = rows.stop - rows.start == kind.count
        own = kind.order if everyone else np.arange(rows.start, rows.stop)
        key, semantics = self.state.clock.key + kind.number, self.state.semantics
        if name == "init" and semantics > 1:  # it may run several times in a tick
            key += MOST_KINDS * int(kind.ids[own[0]])

        def run(some: np.ndarray) -> None:
            with Seeded(key, semantics):
                each = partial(self.interpreter.run, self.classes, role, name, some.tolist())
                self.interpreter.guarded(role, name, each)
            self.interpreter.release_kept(self.classes, version)

        if undo := self.interpreter.keep_top_level(version, name):
            back.changes_top_level(own + kind.base, undo, run)
        run(own + kind.base)

    # Choosing the tier

    @property
    def must_interpret(self) -> bool:
        return self.tier == "interpreted" or self.interpreter.first_stores is not None

    def classes_for(self, version: Version, name: str) -> AgentClasses:
        return self.modes[Mode.ROUND] if name in version.rounds else self.classes

    def compiled(
        self, classes: AgentClasses, kind: Kind, version: Version, name: str
    ) -> tiers.Compiled:
        kind.is_lattice()
        found = tiers.current(classes, kind, version, name)
        if found is None:
            began = time.perf_counter() - kernels.seconds()  # kernels keep their own count
            with self.watchdog.compiling():
                found = tiers.compiled(classes, self.roles, kind, version, name, self.background)
            self.compile_seconds += time.perf_counter() - kernels.seconds() - began
        return found

    def tier_of(self, role: Role) -> tuple[str, Problem | None]:
        """And a line that does not compile: in `init` only if all that runs in each tick does.

        It compiles the role's functions to find out.
        """
        kind, version = role.kind, role.version
        if kind is None or self.tier == "interpreted":
            return "interpreted", None
        if version is None:
            return "compiled", None
        whys = {
            name: why
            for name in version.agent_functions[::-1]
            if (why := self.compiled(self.classes_for(version, name), kind, version, name).why)
        }
        if len(version.agent_functions) > 1 and (why := whys.pop("init", None)) and not whys:
            return "compiled except init", why
        why = min(whys.values(), key=lambda why: why.line or 0, default=None)
        return "interpreted" if why else "compiled", why

    def insist_on_tier(self, role: Role) -> None:
        if self.tier == "compiled" and (why := self.tier_of(role)[1]):
            raise DoesNotCompile(why, role)

    def loaded(self, code: tiers.Compiled, role: Role, count: int) -> tiers.Compiled | None:
        """Ready to run for that many agents; or None if it does not compile."""
        if code.program and not code.program.loaded:
            with self.watchdog.compiling():
                self.compile_seconds += code.load(self.background and count <= tiers.HURRY_UP_TO)
        if code.why and self.tier == "compiled":
            raise DoesNotCompile(code.why, role)
        return code if code.program else None

    def load_ahead(self) -> None:
        """What the next tick would have to, unless new fields might outdate it at once."""
        for role in self.roles.values() if self.tier != "interpreted" else ():
            kind, version = role.kind, role.version
            for name in version.agent_functions if version else ():
                if kind and kind.count and version and name != "init":
                    code = self.compiled(self.classes_for(version, name), kind, version, name)
                    waiting = code.program and not code.program.loaded
                    if waiting and not may_make_fields(kind, version, name):
                        with suppress(DoesNotCompile):  # the tick will say so
                            self.loaded(code, role, kind.count)

    def _machine_code(
        self, role: Role, kind: Kind, version: Version, name: str, back: TakingBack
    ) -> tiers.Compiled | None:
        if self.must_interpret:
            return None
        count = kind.running.stop - kind.running.start
        if name == "init" and self.tier == "auto" and not self._init_pays(role, version, count):
            return None
        code = self.compiled(self.classes, kind, version, name)
        if code.program and not code.program.loaded and may_make_fields(kind, version, name):
            waiting, row = self.interpreter.waiting, kind.base + kind.running.start
            first = partial(self.interpreter.run, self.classes, role, name, [row])
            self.interpreter.guarded(role, name, first)
            self.interpreter.waiting = waiting
            back.one_call(self.state.workers[0], kind)
            code = self.compiled(self.classes, kind, version, name)
        return self.loaded(code, role, count)

    def _init_pays(self, role: Role, version: Version, count: int) -> bool:
        """Whether to compile it: for many births, or for a text that makes world after world."""
        if role not in self._initialised and count >= FEW_CALLS and not self.background:
            worlds = next(_worlds_of(hash(version.source.texts.get(version.source.file))))
            count += FEW_BIRTHS * (worlds >= FEW_WORLDS)
        self._initialised[role] = done = self._initialised.get(role, 0) + count
        return done > FEW_BIRTHS

    # Machine code

    def prepare(self, code: tiers.Compiled) -> None:
        assert code.program
        self._learnt, self._outdated_calls = code.learnt, 0
        for prepare in code.program.preparations:
            prepare()
        for each in self.state.kinds.values():
            if each.wanted_bins:
                lookups.refresh_indexes(each, self.state.clock)

    def _natively(self, role: Role, name: str, code: tiers.Compiled, back: TakingBack) -> None:
        state, kind = self.state, role.kind
        assert kind
        start, stop = kind.base + kind.running.start, kind.base + kind.running.stop
        self.prepare(code)
        row = state.tracer and state.tracer.row_to_follow(self.classes, role, name)
        if row is None or not start <= row < stop:
            self._run_rows(role, name, code, back, start, stop)
            return
        back.restore(kind, kind.running)  # machine code would have filled the drafts itself
        self.interpreter.run(self.classes, role, name, [row])
        state.workers[0].running[0] = -1
        for first, end in ((start, row), (row + 1, stop)):
            if first < end:
                self._run_rows(role, name, code, back, first, end)

    def _run_rows(
        self, role: Role, name: str, code: tiers.Compiled, back: TakingBack, start: int, stop: int
    ) -> None:
        state, kind = self.state, role.kind
        assert kind
        shares, handed_over = self.threads.share_out(start, stop, code.seconds_each), 0
        began, size, filled = time.perf_counter(), len(shares), False
        while shares:
            outcomes = self._run_shares(code, shares)
            if not any(outcomes):
                if not filled:
                    code.seconds_each = (time.perf_counter() - began) * size / (stop - start)
                break
            self.timer.faulted()
            faults = [
                (Share(worker, worker.running[0], end), fault, worker.make_room())
                for (worker, _, end), fault in zip(shares, outcomes, strict=True)
                if fault
            ]
            for (worker, row, end), _, _ in faults:
                back.one_call(worker, kind)
                if not filled:  # Python may look at the whole of a draft
                    back.restore(kind, slice(row - kind.base, end - kind.base))
            shares, filled = [], True
            for (worker, row, end), fault, made_room in faults:
                in_python = partial(self.interpreter.run, self.classes, role, name, [row])
                call = FaultedCall(fault, code, self.classes, role, name, in_python)
                self.check_limits(worker, role, name)
                if self.recover(worker, call, made_room):
                    row, handed_over = row + 1, handed_over + 1
                shares += [Share(worker, row, end)] * (row < end)
            for worker in state.workers:  # or the watchdog would take an idle one for a stuck one
                worker.running[0] = -1
        if self.tier == "auto":
            code.judge(handed_over, stop - start)

    def _run_shares(self, code: tiers.Compiled, shares: list[Share]) -> list[int]:
        """For each, 0 or a fault in the row that its worker's `running` then holds."""
        calls = [(code.entry(worker), start, stop) for worker, start, stop in shares]
        self.watchdog.native = True
        try:
            if len(calls) == 1:
                return [calls[0][0](*calls[0][1:])]
            return self.threads.run([(e.code._as_parameter_, e.links, *rows) for e, *rows in calls])
        finally:
            self.watchdog.native = False

    def check_limits(self, worker: Worker, role: Role, name: str) -> None:
        """After a fault. Python would take long to reach one that machine code has met."""
        state, arena = self.state, worker.arena
        if arena.limit_met and role.version:
            place = file_and_line(state.strings[arena.status[AT_LINE]])
            error = BehaviourError(f"ValueError: {arena.limit_met}", *place)
            about = state.clock.tick, self.watchdog.timeout, state.roster.ids[worker.running[0]]
            raise failure(error, role, role.version, name, *about)

    def recover(self, worker: Worker, call: FaultedCall, made_room: bool) -> bool:
        """Make in Python the call that machine code gave up on, unless it only lacked room."""
        watchdog, memory, fault = self.watchdog, worker.scratch.memory, call.fault
        if fault == OUT_OF_SCRATCH and len(memory) < MOST_SCRATCH_WORDS:
            worker.scratch.memory = np.empty(8 * len(memory), np.int64).data
            return False
        if made_room:
            return False
        if fault == STOPPED:
            if watchdog.cancelled:
                raise KeyboardInterrupt
            watchdog.fuse = SHORT_FUSE  # Python runs it too, only to learn the line
        if not self.timer.hand_over(call):
            return False
        self._outdated_calls += self.state.heap.learnt != self._learnt
        if self._outdated_calls > FEW_OUTDATED:
            raise Retyped
        if fault == STOPPED:
            watchdog.fuse = None
            watchdog.lower_flags()
        return True


@lru_cache(maxsize=64)
def _worlds_of(text_hash: int) -> Iterator[int]:
    return itertools.count()


def _copied(batches: list[np.ndarray]) -> list[np.ndarray]:
    return [batch.copy() for batch in batches]


def may_make_fields(kind: Kind, version: Version, name: str) -> bool:
    """New code usually makes and fills its fields at once. Seeing that saves compiling twice."""
    wanted = analysis.attributes_stored(analysis.statements_behind(version.tree, name))
    containers = any(column.type.mutable for column in kind.columns.values())
    return name == "init" or containers or bool(wanted - {"pos"} - set(kind.columns))
