"""The steps of a tick that needs no Python: those that its programs may call for, in order.

Up to `TickPlan.settling`, a tick changes only drafts, indexes and what it has backed up. Any step
there may *give up*, as at a fault, and the tick is then run from Python. After it none can fail.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from sandbox.compiler.program import Program
from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.records import Record, Scratch, Visits
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.agent.mistakes import Mistakes
from sandbox.engine.code.runner import Runner
from sandbox.engine.code.tiers import Compiled
from sandbox.engine.store import sorted_effects
from sandbox.engine.store.calls.log import WordLog
from sandbox.engine.store.calls.notes import Notes
from sandbox.engine.store.calls.turns import Turns
from sandbox.engine.store.claims import Claims
from sandbox.engine.store.columns import Column
from sandbox.engine.store.effects import (
    DIE,
    FIRST_NAMED,
    KIND_BITS,
    SPAWN,
    STOP,
    TARGET,
    WRITES,
    Channel,
    Worker,
)
from sandbox.engine.store.indexes import by_cell, directory
from sandbox.engine.store.indexes.by_cell import ByCell
from sandbox.engine.store.indexes.listing import Listing
from sandbox.engine.store.indexes.occupancy import Occupancy
from sandbox.engine.store.links.table import LinkTable
from sandbox.engine.store.roster import COUNT, RUN_WORDS, Kind, Roster
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.store.state import Moment
from sandbox.engine.tick import births, claims, diffusion, moves, settling
from sandbox.engine.tick.native.clashing import ClashingCalls
from sandbox.engine.tick.native.table import AgentsStep, CallTable
from sandbox.engine.tick.steps import KernelStep, RowStep, Steps, Work
from sandbox.engine.tick.writes import fields
from sandbox.space import bins
from sandbox.space.answers import WASTED, Found
from sandbox.space.chance import Occasion

PHASES = {"sense": int(Occasion.SENSE), "act": int(Occasion.ACT)}
_LANDED = ("set", "add", "inherit", "give")
_REFRESHES = Occupancy.refresh, directory.Directory.refresh, Listing.refresh, ByCell.refresh
_AT_ENTRY: set[Any] = {*_REFRESHES, Mistakes.judge_new_strings, Kind.may_move, Kind.may_ask}
_UNDERSTOOD = {*_AT_ENTRY, Column.open_empty, Kind.may_die, Kind.may_be_born}
_UNDERSTOOD |= {Worker.may_note, Worker.may_claim, Turns.may_write}
_MOST_COUNTS = 1 << 16
_MOST_BACKED_UP = 1 << 22  # bytes in a tick; beyond that, Python's own steps cost less


class Progress(Record):
    VARYING, VOLATILE = ("ticks",), ("pause",)
    ticks: int  # that have ended since Python last looked
    most: int
    pause: memoryview  # set from any thread, it ends them with the one under way
    counts: memoryview  # of each kind after each of them, if any may change

    def __init__(self, kinds: int) -> None:
        super().__init__()
        self.ticks = self.most = 0
        self.pause = memoryview(bytearray(1))
        self.counts = np.empty(kinds and max(_MOST_COUNTS // kinds, 1) * kinds, np.int64).data


class DraftArray(Record):
    """An array for one phase to write a column in. It then changes places with the column's own."""

    VARYING = ("spare",)
    spare: Any

    def __init__(self, column: Column) -> None:
        super().__init__()
        self.column = column
        self.spare = self.array = np.empty_like(column.array)


def can_plan(context: AgentContext, step: AgentsStep) -> bool:
    """Containers are left to Python, which commits their heap after each phase."""
    program, state = step.program, context.state
    if any(each is state.heap or each is state.workers[0].arena for each in program.needs.links):
        return False
    return is_understood(program)


def is_understood(program: Program) -> bool:
    return all(each.func in _UNDERSTOOD for each in program.preparations)


class TickPlan:
    def __init__(
        self, runner: Runner, agents: list[AgentsStep], reruns: dict[Kind, Compiled], whole: bool
    ) -> None:
        """One that is not `whole` ends with the births."""
        self.whole = whole
        context, roles = runner.context, runner.roles
        self._context, self._agents = context, agents
        self._inits = {role.kind for role in roles.values() if role.kind and role.function("init")}
        programs = [step.program for step in agents]
        programs += [code.program for code in reruns.values() if code.program]
        self._state = state = context.state
        self._needs: dict[Any, dict[Any, None]] = defaultdict(dict)  # the subjects of each
        for each in (each for program in programs for each in program.preparations):
            self._needs[each.func][each.args[-1]] = None
        self.preparations = [partial(f, each) for f in _AT_ENTRY for each in self._needs[f]]
        self.moving = list(self._needs[Kind.may_move])
        dying, born = (
            sorted(self._needs[need], key=lambda kind: kind.number)
            for need in (Kind.may_die, Kind.may_be_born)
        )
        self.changing = list(dict.fromkeys([*dying, *born]))
        named = dict(state.channels.by_number) if self._needs[Worker.may_note] else {}
        landed = {number: each for number, each in sorted(named.items()) if _lands(each)}
        self.work = Work(landed, bool(dying), bool(born), lambda: dying, lambda: born)
        self._claims = bool(self._needs[Worker.may_claim])
        links = (each for program in programs for each in program.needs.links)
        self.visits = [each for each in links if isinstance(each, Visits)]
        written = [column for verb in ("set", "add") for _, column in self.work.named(verb)]
        self.written = list(dict.fromkeys([*written, *self._needs[Turns.may_write]]))
        self.clashing: ClashingCalls | None = None
        if self._can_judge(named):
            self.clashing = ClashingCalls(state, roles.own_reads, reruns, self.written)
        self.progress = Progress(len(state.kinds) if self.changing else 0)
        self.drafts: list[tuple[int, DraftArray]] = []  # with the step that closes each
        self.prepare()
        self._steps: list[Any] = []
        for step in self._tick(named, whole):
            if not callable(step):
                self._steps.append(step)
        self.table = CallTable(self._steps, state.workers)

    def _can_judge(self, named: dict[int, Channel]) -> bool:
        """Or else any call that reads a thing and changes it sends the tick to Python."""
        guards, acting = self._state.workers[0].notes.guards, False
        for step in self._agents:
            if step.name == "act":
                acting |= any(each is guards for each in step.program.needs.links)
            elif step.program.prepares(Kind.may_move):
                return False
        linking = any(isinstance(each.table, LinkTable) for each in named.values())
        small = sum(column.array.nbytes for column in self.written) <= _MOST_BACKED_UP
        return acting and small and not linking and bool(self._needs[Worker.may_note])

    def prepare(self) -> None:
        """Before any ticks, and before the steps are listed."""
        for prepare in self.preparations:
            prepare()
        if self.clashing:
            self.clashing.prepare()
        rows = len(self._state.roster.ids)
        for worker in self._state.workers:
            worker.expect(2 * rows * bool(self._needs[Worker.may_note]), rows * self._claims)
        if self._state.space.single and (self.moving or self.changing or self._needs[Kind.may_ask]):
            self._state.cells.refresh()

    def _tick(self, named: dict[int, Channel], whole: bool) -> Iterator[Any]:
        state, context = self._state, self._context
        yield KernelStep(_is_over, (self.progress,))
        yield from self._keeping_indexes()
        self.sensing = len(self._steps)
        yield from self._beginning()
        yield from self._phase("sense")
        yield from moves.granting(state)
        if self._claims:
            yield from claims.resolving(state)
        yield from self._phase("act")
        if self._needs[Worker.may_note]:
            yield KernelStep(sorted_effects.sort, (state.effects, True), state.effects.make_room)
            yield from self._checking(named)
            yield from self._checking_sums()
        work = self.work
        yield from self.clashing.backing_up() if self.clashing else ()
        self.landing = len(self._steps)
        if self.clashing:
            yield from fields.landing(context, work)
            yield from self.clashing.running_again()
            yield from self._checking(named)
            left = {n: each for n, each in work.channels.items() if each.verb not in WRITES}
            work = work._replace(channels=left)
        self.settling = len(self._steps)
        if self._needs[Worker.may_note]:
            yield KernelStep(_has_reports, (state.effects,), self._report, again=False)
        yield from settling.settling(context, work, None, newborn=False)
        yield from births.giving(state, self.work, "give")
        if whole:
            yield from diffusion.spreading(state)
        yield KernelStep(_end, (self.progress, state.roster, state.clock, whole))

    def _keeping_indexes(self) -> Steps:
        """Each stops the ticks if it finds something that only Python can bring up to date."""
        state, running = self._state, {step.kind for step in self._agents}
        for kind in self.changing:
            if self._needs[Listing.refresh] or kind.lattice or kind not in running:
                yield KernelStep(_has_other_rows, (kind,))
        for each in self._needs[directory.Directory.refresh]:
            yield KernelStep(directory.refill, (each,))
        for kind in state.kinds.values():
            if kind.by_cell in self._needs[ByCell.refresh]:
                yield KernelStep(refill_by_cell, (state.roster, kind.by_cell, kind))
            for level in kind.wanted_bins:
                yield KernelStep(refill_bins, (state.roster, kind.bins[level], kind))

    def _beginning(self) -> Steps:
        state = self._state
        for kind in self._needs[Kind.may_ask]:
            yield RowStep(_forget_asking, (state.roster,), kind, lambda: True)
        if self._needs[Worker.may_note]:
            yield KernelStep(_forget_effects, (state.effects,))
        if self._claims:
            yield KernelStep(_forget_claims, (state.claims,))

    def _phase(self, name: str) -> Iterator[Any]:
        state, steps = self._state, [step for step in self._agents if step.name == name]
        if not steps:
            return
        yield KernelStep(_begin_phase, (state.clock, PHASES[name]))
        preparations = (each for step in steps for each in step.program.preparations)
        drafted = [each.args[0] for each in preparations if each.func is Column.open_empty]
        drafts, clashing = [*map(DraftArray, drafted)], self.clashing if name == "act" else None
        yield from (opening := [KernelStep(_open, (draft.column, draft)) for draft in drafts])
        if clashing:
            yield clashing.before_act()
        yield from steps
        for worker in state.workers:
            if clashing:
                yield clashing.taking_guards(worker)
            yield KernelStep(
                _end_phase, (worker.notes, worker.notes.guards, worker.scratch, worker.found)
            )
            if self._needs[Worker.may_note]:
                yield KernelStep(
                    sorted_effects.take, (state.effects, worker), state.effects.make_room
                )
        if clashing:
            yield from opening  # again, since Python closes them if it has had to make room
            yield from clashing.taking_back(drafted)
        for draft in drafts:
            self.drafts.append((len(self._steps), draft))
            yield KernelStep(close, (draft.column, draft))

    def _checking(self, named: dict[int, Channel]) -> Steps:
        """Each gives up at an effect that needs Python, or that may fail."""
        state, work = self._state, self.work
        linked = any(table.living for table in state.links.tables.values())
        logs = [number for number, each in named.items() if each.verb in ("log", "play")]
        known = [*[DIE] * (not linked), SPAWN, *range(STOP, FIRST_NAMED), *work.channels, *logs]
        yield KernelStep(_has_other_effects, (ChannelSet(known), state.effects))
        if work.spawns:
            any_init = not self._inits.isdisjoint(work.born())
            yield KernelStep(
                _births_need_python, (state.effects, state.roster, state.max_agents, any_init)
            )

    def _checking_sums(self) -> Steps:
        state = self._state
        for channel, column in self.work.named("add"):
            if not column.type.reals:
                stores = state.channels.find("set", column.table, column.name) or -1
                yield KernelStep(fields.may_overflow, (column, state.effects, channel, stores))

    def _report(self, _: int) -> None:
        self._state.effects.objects = []
        settling.report(self._state, self._state.effects)


def _lands(channel: Channel) -> bool:
    if channel.verb not in _LANDED or isinstance(channel.table, LinkTable):
        return False
    column = channel.table.columns.get(channel.name)
    return column is not None and not column.type.mutable


class ChannelSet(Record):
    flags: memoryview

    def __init__(self, numbers: list[int]) -> None:
        super().__init__()
        self.flags = memoryview(bytearray(max(numbers) + 1))
        for number in numbers:
            self.flags[number] = 1


@kernel
def _is_over(progress: Progress) -> int:
    return progress.ticks >= progress.most or (progress.ticks > 0 and progress.pause[0] != 0)


@kernel
def _has_other_rows(kind: Kind) -> int:
    return kind.row_changes != kind.row_changes_seen


@kernel
def refill_bins(roster: Roster, index: bins.Bins, kind: Kind) -> int:
    if index.made_after != kind.changes:
        if not index.suits(kind.count):
            return 1
        bins.fill(roster, index, kind.base, kind.count)
        index.made_after = kind.changes
    return 0


@kernel
def refill_by_cell(roster: Roster, index: ByCell, kind: Kind) -> int:
    if index.made_after != kind.changes:
        by_cell.fill(index, roster, kind.base, kind.count)
        index.made_after = kind.changes
    return 0


@kernel
def _forget_asking(roster: Roster, start: int, stop: int) -> int:
    for row in range(start, stop):
        roster.standing[row] = 0
    return 0


@kernel
def _forget_effects(effects: Effects) -> int:
    effects.count = 0
    return 0


@kernel
def _forget_claims(claims: Claims) -> int:
    claims.clear()
    return 0


@kernel
def _begin_phase(clock: Moment, occasion: int) -> int:
    clock.phase, clock.key = occasion, clock.key_for(occasion)
    return 0


@kernel
def _open(column: Column, draft: DraftArray) -> int:
    column.data = draft.spare
    return 0


@kernel
def close(column: Column, draft: DraftArray) -> int:
    """Doing it again takes it back."""
    column.seen, draft.spare = draft.spare, column.seen
    column.data = column.seen
    return 0


@kernel
def _end_phase(notes: Notes, guards: WordLog, scratch: Scratch, found: Found) -> int:
    """Gives up if a call may have clashed, or the tick has been interrupted."""
    notes.status[0] += 1
    found.effort[WASTED] = 0
    return guards.used[0] + scratch.stop[0]


@kernel
def _has_other_effects(known: ChannelSet, effects: Effects) -> int:
    for channel in range(effects.channel_count):
        if len(effects.span(channel)) and not (channel < len(known.flags) and known.flags[channel]):
            return 1
    return 0


@kernel
def _births_need_python(effects: Effects, roster: Roster, max_agents: int, any_init: int) -> int:
    for at in effects.each(SPAWN):
        target = effects.ordered[at + TARGET] >> 1
        if any_init and roster.kind_of[target >> KIND_BITS] != target & (1 << KIND_BITS) - 1:
            return 1
    return roster.total + len(effects.span(SPAWN)) > max_agents


@kernel
def _has_reports(effects: Effects) -> int:
    return any(len(effects.span(channel)) > 0 for channel in range(STOP, FIRST_NAMED))


@kernel
def _end(progress: Progress, roster: Roster, clock: Moment, whole: int) -> int:
    kinds = len(roster.runs) // RUN_WORDS if len(progress.counts) else 0
    for kind in range(kinds):
        progress.counts[progress.ticks * kinds + kind] = roster.runs[RUN_WORDS * kind + COUNT]
    progress.ticks, clock.tick = progress.ticks + 1, clock.tick + whole
    return 0
