"""Deciding whether ticks can run in machine code, and taking in what they have done."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from sandbox.engine.agent import lookups
from sandbox.engine.agent.classes import Mode
from sandbox.engine.code import tiers
from sandbox.engine.code.runner import Runner
from sandbox.engine.code.team import Team
from sandbox.engine.store.roster import Kind, Roster, Slice
from sandbox.engine.tick import moves
from sandbox.engine.tick.native.plan import (
    PHASES,
    TickPlan,
    can_plan,
    close,
    is_understood,
)
from sandbox.engine.tick.native.table import AgentsStep, go_round
from sandbox.engine.tick.steps import KernelStep

MOST_WAIT = 64  # ticks that are left to Python, after giving up time and again
MOST_KEPT = 1 << 19  # bytes to copy for an undo; beyond that, Python's own steps cost less
TIME_EVERY = 0.2  # seconds between the ticks in which each behaviour is timed
_NO_STEP = -1


class TickTimer:
    """The points at which a profile times and counts these ticks. This one does neither."""

    def go_round(self, plan: TickPlan, team: Team, roster: Roster, until: int) -> int:
        return go_round(plan.table, team, roster, until)

    def left(self, plan: TickPlan, gave_up: bool) -> None:
        """Machine code has ended its last tick for now, or given it up."""


class NativeTicks:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._state = runner, runner.state
        self._plan: TickPlan | None = None
        self._made_for: tuple[Any, ...] = ()
        self._wait = self._skipped = 0
        self._compiled = 0.0
        self._arrays: dict[int, np.ndarray] = {}  # of the columns and their drafts, by address
        self._timed = time.monotonic()
        self.timer = TickTimer()
        self.reported = False  # whether the last tick's events are waiting for a report

    def ready(self, whole: bool) -> bool:
        """For whole ticks, or else for one as far as its births. It may change only indexes."""
        runner, state = self._runner, self._state
        if self._compiled != runner.compile_seconds:  # it may be the code that was lacking
            self._compiled, self._wait = runner.compile_seconds, 0
        if self._skipped < self._wait:
            self._skipped += 1
            return False
        if runner.must_interpret or runner.context.mistakes.is_waiting:
            return False
        if (agents := self._agents()) is None:
            return False
        reruns = self._reruns(agents)
        for kind in state.kinds.values():
            if kind.wanted_bins:
                lookups.refresh_indexes(kind, state.clock)
        while True:
            made_for = whole, *self._assumptions(agents, reruns)
            if made_for != self._made_for:
                usable = all(can_plan(runner.context, step) for step in agents)
                self._plan = TickPlan(runner, agents, reruns, whole) if usable else None
                self._made_for = made_for
            elif self._plan:
                self._plan.prepare()
            if self._plan is None or self._plan.table.share_out(runner.threads):
                return self._plan is not None

    def _agents(self) -> list[AgentsStep] | None:
        """None unless a tick run from Python has made the machine code for them all."""
        runner, found = self._runner, []
        for name in PHASES:
            for role in runner.roles.values():
                if (kind := role.kind) and (version := role.version) and role.joins(name):
                    kind.is_lattice()
                    code = tiers.current(runner.classes, kind, version, name)
                    if code and code.program and code.program.loaded:
                        found.append(AgentsStep(role, kind, name, code))
                    elif kind.count:
                        return None
        return found

    def _reruns(self, agents: list[AgentsStep]) -> dict[Kind, tiers.Compiled]:
        """The machine code that Python's ticks have made for them."""
        found = {}
        for role, kind, name, _ in agents:
            version = role.version
            if name == "act" and version and (name, Mode.RERUN) in version.programs:
                code = tiers.current(self._runner.modes[Mode.RERUN], kind, version, name)
                if code and code.program and code.program.loaded and is_understood(code.program):
                    found[kind] = code
        return found

    def _assumptions(
        self, agents: list[AgentsStep], reruns: dict[Kind, tiers.Compiled]
    ) -> tuple[Any, ...]:
        state, kinds = self._state, self._state.kinds.values()
        codes = (*(step.code for step in agents), *reruns.values())
        return (
            [(code, code.program and code.program.native[-1]) for code in codes],
            [role.version for role in self._runner.roles.values()],
            (state.schema.number, len(state.channels.by_number), len(state.workers)),
            (state.max_agents, state.layers.spreading, state.space.walled, state.semantics),
            [kind.bins[level] for kind in kinds for level in kind.wanted_bins],
            [kind for kind in kinds if kind.lattice],
            [table.living > 0 for table in state.links.tables.values()],
        )

    def keep(self) -> bool:
        """Tell the undo log of all that the tick may change, unless that is too much."""
        plan, state, undo_log = self._plan, self._state, self._state.undo_log
        assert plan
        columns = [draft.column for _, draft in plan.drafts] + plan.written
        arrays = {(column, "array"): column.table.count for column in columns}
        for kind in plan.moving:
            arrays[Slice(kind), "pos_array"] = kind.count
        for kind in plan.changing:
            arrays |= dict.fromkeys(Slice(kind).arrays(), kind.count)
        if 16 * sum(arrays.values()) > MOST_KEPT:
            return False
        for (owner, name), count in arrays.items():
            undo_log.keep(owner, name, slice(0, count))
        for kind in plan.changing:
            undo_log.on_undo(lambda kind=kind, count=kind.count: state.shorten(kind, count))  # type: ignore[misc]
        if plan.changing:
            undo_log.set(state, "next_id", state.next_id)
        return True

    def run(self, most: int) -> int:
        """Returns how many ticks have ended. The next may have given up, and been taken back."""
        plan, runner, state = self._plan, self._runner, self._state
        assert plan
        progress, watchdog, counts = plan.progress, runner.watchdog, plan.progress.counts
        progress.ticks = progress.pause[0] = plan.table.at[0] = 0
        progress.most = min(most, len(counts) // len(state.kinds)) if len(counts) else most
        state.heap.commit()
        for kind in (*plan.moving, *plan.changing):
            kind.tree.forget()
        for _, draft in plan.drafts:
            if len(draft.array) != len(draft.column.array):
                draft.spare = draft.array = np.empty_like(draft.column.array)
        self._note_arrays(plan)
        visited = [bytes(each.reached) for each in plan.visits]
        made_for, self._made_for = self._made_for, ()  # a plan that is cut short cannot be trusted
        self.reported, outer = False, watchdog.enter_ticks(self)
        try:
            runner.threads.team.note_ticking(True)
            self._go_round(plan)
        except BaseException:  # Ctrl-C, pressed again and again
            if plan.table.at[0] >= plan.landing:
                progress.pause[0] = 1
                self._go_round(plan)
            raise
        finally:
            try:
                runner.threads.team.note_ticking(False)
                self._leave(plan, visited)
            finally:
                watchdog.leave_ticks(outer)
        self._made_for = made_for
        return progress.ticks

    def _go_round(self, plan: TickPlan) -> None:
        table, team, roster = plan.table, self._runner.threads.team, self._state.roster
        result = self._time(plan) if time.monotonic() > self._timed + TIME_EVERY else 0
        while True:
            result = result or self.timer.go_round(plan, team, roster, _NO_STEP)
            step = table.steps[table.at[0]]
            if not (isinstance(step, KernelStep) and step.helper):
                assert table.at[0] < plan.settling, step
                return
            self._follow(plan)
            if plan.progress.ticks and table.at[0] == plan.settling:  # earlier events come first
                self._state.events.defer(list(self._state.kinds))
            self.reported |= table.at[0] == plan.settling and not step.again
            step.helper(result)
            self._note_arrays(plan)
            table.at[0] += not step.again
            plan.progress.pause[0], result = 1, 0  # it may have changed what `ready` found

    def _time(self, plan: TickPlan) -> int:
        """Go as far as the last of the behaviours, one at a time."""
        table, team, roster = plan.table, self._runner.threads.team, self._state.roster
        self._timed = time.monotonic()
        for i, step in table.over_rows:
            if isinstance(step, AgentsStep) and i >= table.at[0]:
                result, began = self.timer.go_round(plan, team, roster, i), time.perf_counter()
                if result := result or self.timer.go_round(plan, team, roster, i + 1):
                    return result
                seconds = (time.perf_counter() - began) * table.threads_of(i)
                step.code.seconds_each = seconds / max(step.kind.count, 1)
        return 0

    def _note_arrays(self, plan: TickPlan) -> None:
        self._arrays = {}
        for _, draft in plan.drafts:
            self._arrays[draft.address_of("spare")] = draft.array
            self._arrays[draft.column.address_of("seen")] = draft.column.array

    def _follow(self, plan: TickPlan) -> None:
        """Give each column and draft the array that machine code has left it with."""
        for _, draft in plan.drafts:
            if not len((column := draft.column).array) or not len(draft.array):  # with no address
                continue
            if (array := self._arrays[column.address_of("seen")]) is not column.array:
                column.hold(array)
            draft.array = self._arrays[draft.address_of("spare")]
        self._state.follow_changes()

    def _leave(self, plan: TickPlan, visited: list[bytes]) -> None:
        runner, state, at = self._runner, self._state, plan.table.at[0]
        gave_up = plan.sensing <= at < plan.settling
        self.timer.left(plan, gave_up)
        if clashing := plan.clashing:
            state.turns.clear()
            if gave_up and at >= plan.landing:
                self._follow(plan)
                clashing.undo()
            elif not gave_up and plan.progress.ticks:
                state.undo_log.set(state, "reruns", clashing.that_ran())
        for closed_at, draft in reversed(plan.drafts) if gave_up else ():
            if closed_at < at:
                close(draft.column, draft)
        self._follow(plan)
        self._arrays = {}
        moves.forget(state)
        for role in runner.roles.values():
            role.seconds = 0.0
        for _, step in plan.table.over_rows:
            if isinstance(step, AgentsStep):
                step.role.seconds += step.code.seconds_each * step.kind.count
        self._skipped = 0
        if not gave_up:
            self._wait = 0
            return
        self._wait = 0 if plan.progress.ticks > 1 else min(2 * self._wait + 1, MOST_WAIT)
        for visits, reached in zip(plan.visits, visited, strict=True):
            visits.reached[:] = memoryview(reached).cast("?")
        runner.watchdog.suspect_running_rows()
        runner.tidy(keep=False)
        state.forget_asked_moves()

    def counts(self) -> list[list[int]] | None:
        """Of each kind after each tick that has just ended, unless none can have changed."""
        assert self._plan
        progress, kinds = self._plan.progress, len(self._state.kinds)
        if not len(progress.counts):
            return None
        return np.asarray(progress.counts)[: progress.ticks * kinds].reshape(-1, kinds).tolist()

    # For the watchdog's thread

    def pause(self) -> None:
        if plan := self._plan:
            plan.progress.pause[0] = 1

    def position(self) -> tuple[int, int]:
        plan = self._plan
        return (plan.progress.ticks, plan.table.at[0]) if plan else (0, 0)

    def running(self) -> tuple[str, str | None, str] | None:
        step = self._plan and self._plan.table.steps[self._plan.table.at[0]]
        if isinstance(step, AgentsStep) and step.role.version:
            return step.role.version.source.file, step.role.name, step.name
        return None
