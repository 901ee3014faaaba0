"""Running one phase of agents' code: compiled where it can be, and in Python where it cannot."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from sandbox.behaviour.seeding import Seeded, generators
from sandbox.behaviour.syntax import analysis
from sandbox.behaviour.version import Version
from sandbox.compiler.runtime import kernels
from sandbox.compiler.runtime.records import OUT_OF_SCRATCH, STOPPED, set_key, turn_into
from sandbox.engine.agent import lookups
from sandbox.engine.agent.agents import explained
from sandbox.engine.agent.classes import AgentClasses
from sandbox.engine.code import tiers
from sandbox.engine.code.attempts import Retyped
from sandbox.engine.code.roles import Failure, Role, Roles, failure
from sandbox.engine.code.threads import Share, Threads
from sandbox.engine.code.watchdog import Timeout, Watchdog
from sandbox.engine.store.effects import CLAIMS, DRAWS, WRITTEN, Overcrowded, Worker
from sandbox.engine.store.roster import MOST_KINDS, Kind
from sandbox.engine.store.state import State
from sandbox.errors import Problem
from sandbox.space.chance import Occasion

Run = tuple[Role, slice]
FEW_BIRTHS = 4000  # calls of `init` that Python gets through in less time than the compiler needs
MOST_SCRATCH_WORDS = 1 << 25
_NAMES = {Occasion.INIT: "init", Occasion.SENSE: "sense", Occasion.ACT: "act"}


class DoesNotCompile(Failure):
    """The compiled tier was demanded, and this code does not compile."""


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
        self.classes, self.threads = AgentClasses(state), Threads(state, threads)
        self.context, self.watchdog = self.classes.context, Watchdog(state.workers, timeout)
        self.compile_seconds = 0.0
        self._initialised: dict[Role, int] = {}
        self._waiting: Failure | None = None
        self._may_come: set[str] = set()

    @property
    def background(self) -> bool:
        """Whether the world is live: it compiles in another thread, and leaves the view a core."""
        return bool(self.threads.spare_cores)

    @background.setter
    def background(self, on: bool) -> None:
        self.threads.spare_cores = int(on)
        generators.live |= on

    def phase(self, occasion: Occasion, runs: Iterable[Run]) -> list[np.ndarray]:
        """Run the phase's function for these rows, and return the effects."""
        state, name, clock = self.state, _NAMES[occasion], self.state.clock
        runs = [
            (role, rows) for role, rows in runs if rows.start < rows.stop and role.function(name)
        ]
        if not runs:
            return []
        clock.phase, clock.key = int(occasion), state.key(occasion)
        schema, self._waiting, succeeded = state.schema.number, None, False
        try:
            for role, rows in runs:
                began = time.perf_counter()
                self._run(role, name, rows, schema)
                role.seconds += time.perf_counter() - began
            if self._waiting:
                raise self._waiting
            succeeded = True
        finally:
            batches = self.tidy(succeeded)
        return batches

    def tidy(self, keep: bool) -> list[np.ndarray]:
        state = self.state
        while state.schema.opened:
            state.schema.opened.pop().close(keep)
        self.context.borrowed.clear()
        for worker in state.workers:
            worker.running[0] = -1
        return [worker.take() for worker in state.workers if worker.counters[WRITTEN]]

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

    def keep_top_level(self, version: Version, name: str) -> None:
        """Before that function runs in Python, which can change values at the top of its file."""
        undo_log = self.state.undo_log
        if self.state.semantics > 1 and undo_log.recording and (undo := version.way_back(name)):
            undo_log.on_undo(undo, arrays=False)

    def _run(self, role: Role, name: str, rows: slice, schema: int) -> None:
        kind, version = role.kind, role.version
        assert kind and version
        kind.running = rows
        kind.is_lattice()
        code = self._machine_code(role, kind, version, name, rows.stop - rows.start)
        if code:
            start, stop = kind.base + rows.start, kind.base + rows.stop
            self._guarded(
                role, name, partial(self._natively, role, name, code, start, stop, schema)
            )
            return
        everyone = rows.stop - rows.start == kind.count
        own = kind.order if everyone else np.arange(rows.start, rows.stop)
        key, semantics = self.state.clock.key + kind.number, self.state.semantics
        if name == "init" and semantics > 1:  # it may run several times in a tick
            key += MOST_KINDS * int(kind.ids[own[0]])
        self.keep_top_level(version, name)
        with Seeded(key, semantics):
            listed = (own + kind.base).tolist()
            self._guarded(role, name, partial(self._in_python, role, name, listed, schema))
        groups = dict.fromkeys(self.context.groups.values())  # a lone kind's is there twice
        in_use = [group.agents for group in groups if group.agents]
        if semantics > 1 and in_use and version.top_level.may_change:
            for handles in in_use:
                for agent in handles.release_kept():
                    self._know_by_id(agent)

    def _know_by_id(self, agent: Any) -> None:
        """For an agent that code has kept, as in a list at the top of its file. Rows change."""
        turn_into(agent, self.agent_by_id(agent.id))

    def _guarded(self, role: Role, name: str, run: Callable[[], None]) -> None:
        assert role.version
        outer = self.watchdog.enter(role.version.source.file, role.name, name, per_agent=True)
        try:
            run()
        except Timeout as error:  # it landed between two agents
            raise self._failure(error, role, name, None) from None
        finally:
            self.watchdog.leave(outer)

    def compiled(self, kind: Kind, version: Version, name: str) -> tiers.Compiled:
        kind.is_lattice()
        found = tiers.current(self.state, kind, version, name)
        if found is None:
            began = time.perf_counter() - kernels.seconds()  # kernels keep their own count
            found = tiers.compiled(self.classes, kind, version, name, self.background)
            self.compile_seconds += time.perf_counter() - kernels.seconds() - began
        return found

    def why_interpreted(self, role: Role) -> Problem | None:
        """It compiles the role's functions to find out."""
        if role.kind is None or role.version is None or self.tier == "interpreted":
            return None
        names = [name for name in analysis.AGENT_FUNCTIONS[::-1] if name in role.version.functions]
        whys = [why for name in names if (why := self.compiled(role.kind, role.version, name).why)]
        return min(whys, key=lambda why: why.line or 0, default=None)

    def insist_on_tier(self, role: Role) -> None:
        if self.tier == "compiled" and (why := self.why_interpreted(role)):
            raise DoesNotCompile(why, role)

    def _machine_code(
        self, role: Role, kind: Kind, version: Version, name: str, count: int
    ) -> tiers.Compiled | None:
        if self.tier == "interpreted":
            return None
        if name == "init" and self.tier == "auto":
            self._initialised[role] = done = self._initialised.get(role, 0) + count
            if done <= FEW_BIRTHS:
                return None
        code = self.compiled(kind, version, name)
        if code.program and not code.program.loaded:
            if not self._first_agent_fits(role, name, kind):
                raise Retyped
            self.compile_seconds += code.load(self.background and count <= tiers.HURRY_UP_TO)
        if code.why and self.tier == "compiled":
            raise DoesNotCompile(code.why, role)
        return code if code.program else None

    def _first_agent_fits(self, role: Role, name: str, kind: Kind) -> bool:
        """New code usually makes its fields at once; seeing that first saves compiling twice."""
        state, version = self.state, role.version
        assert version
        wanted = analysis.attributes_stored(analysis.statements_behind(version.tree, name))
        if not wanted - {"pos"} - set(kind.columns) and name != "init":
            return True
        schema, row, waiting = state.schema.number, kind.base + kind.running.start, self._waiting
        place, standing = state.roster.next_array[row].copy(), state.roster.standing[row]
        outer = self.watchdog.enter(version.source.file, role.name, name, per_agent=True)
        try:
            self._in_python(role, name, [row], schema)
        except Retyped:
            return False
        finally:
            self.watchdog.leave(outer)
        self._waiting = waiting
        self._take_back(state.workers[0], kind, place, standing)
        return True

    def _take_back(self, worker: Worker, kind: Kind, place: Any, standing: int | None) -> None:
        """Undo what the worker's agent has done in this phase."""
        state, row = self.state, worker.running[0]
        worker.forget_last_agent()
        for column in state.schema.opened:
            if column.table is kind and column.draft is not None:
                column.draft[row - kind.base] = column.array[row - kind.base]
        state.roster.next_array[row] = place
        if standing is not None:
            state.roster.standing[row] = standing

    def _in_python(self, role: Role, name: str, rows: list[int], schema: int) -> None:
        state, context = self.state, self.context
        assert role.kind and role.version
        function = context.stream.in_python(role.version, name)
        me, world = self.classes.me_classes[role.kind](0), self.classes.world
        running, counters = state.workers[0].running, state.workers[0].counters
        references = sys.getrefcount
        alone = references(me) if state.semantics > 1 else sys.maxsize
        for row in rows:
            running[0], counters[DRAWS], counters[CLAIMS] = row, 0, 0
            set_key(me, row)
            try:
                function(me, world)
                if context.borrowed:
                    context.return_borrowed()
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                context.borrowed.clear()
                if state.schema.number == schema or isinstance(error, Timeout):
                    self._failed(explained(error), role, name, state.roster.ids[row])
            if state.schema.number != schema:
                raise Retyped
            if references(me) > alone:
                self._know_by_id(me)
                me = self.classes.me_classes[role.kind](0)

    def _failed(self, error: BaseException, role: Role, name: str, agent: int) -> None:
        """A later agent may yet make the field that this one lacks, and order must not tell."""
        if (
            self._waiting
            and hasattr(error, "missing_field")
            and error.missing_field in self._may_come
        ):
            return
        found = self._failure(error, role, name, agent)
        if isinstance(error, Overcrowded):
            raise Overcrowded(found.message, found.file, found.line)
        if hasattr(error, "missing_field"):
            self._may_come = analysis.attributes_stored(
                tree
                for each in self.roles.values()
                if each.version
                for tree in each.version.trees.values()
            )
            if error.missing_field in self._may_come:
                self._waiting = self._waiting or found
                return
        raise found from None

    def _failure(self, error: BaseException, role: Role, name: str, agent: int | None) -> Failure:
        assert role.version
        return failure(
            error, role, role.version, name, self.state.clock.tick, self.watchdog.timeout, agent
        )

    def _natively(
        self, role: Role, name: str, code: tiers.Compiled, start: int, stop: int, schema: int
    ) -> None:
        state, kind = self.state, role.kind
        assert kind and code.program
        roster = state.roster
        places = (
            roster.next_array[start:stop].copy() if kind.moved else roster.pos_array[start:stop]
        )
        for prepare in code.program.preparations:
            prepare()
        for each in state.kinds.values():
            if each.wanted_bins:
                lookups.refresh_indexes(each, state.clock)
        shares, handed_over = self.threads.share_out(start, stop, code.seconds_each), 0
        while shares:
            self.watchdog.native = True
            try:
                outcomes = self.threads.run(code.run, shares)
            finally:
                self.watchdog.native = False
            if not any(outcomes):
                break
            pairs = zip(shares, outcomes, strict=True)
            faults = [(w, w.running[0], end, fault) for (w, _, end), fault in pairs if fault]
            for worker, row, _, _ in faults:
                self._take_back(worker, kind, places[row - start], 0 if name == "sense" else None)
            recovered = (self._recover(role, name, schema, *fault) for fault in faults)
            shares, handed_over = [share for share in recovered if share], handed_over + len(faults)
            for worker in state.workers:  # or the watchdog would take an idle one for a stuck one
                worker.running[0] = -1
        if self.tier == "auto":
            code.judge(handed_over, stop - start)

    def _recover(
        self, role: Role, name: str, schema: int, worker: Worker, row: int, end: int, fault: int
    ) -> Share | None:
        """Deal with the agent that machine code gave up on, and return the rows still to do."""
        watchdog, memory = self.watchdog, worker.scratch.memory
        if fault == OUT_OF_SCRATCH and len(memory) < MOST_SCRATCH_WORDS:
            worker.scratch.memory = np.empty(8 * len(memory), np.int64).data
            return Share(worker, row, end)
        if worker.was_full and worker.may_grow:
            worker.grow()
            return Share(worker, row, end)
        if fault == STOPPED:
            if watchdog.cancelled:
                raise KeyboardInterrupt
            watchdog.fuse = 0.05  # Python runs it too, only to learn the line
        self._in_python(role, name, [row], schema)
        if fault == STOPPED:
            watchdog.fuse = None
            watchdog.lower_flags()
        return Share(worker, row + 1, end) if row + 1 < end else None
