"""The steps that judge `act`'s first runs, take back those that clash, and run them again.

They do what `TakingBack` and `reruns.run_again` do, for calls that change no link or container.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.machine import call_at
from sandbox.compiler.runtime.markers import vectorise
from sandbox.compiler.runtime.records import Record, room_for
from sandbox.engine.code.clashes import verdicts as judging
from sandbox.engine.code.clashes.judge import NO_GUARDS
from sandbox.engine.code.clashes.verdicts import EMPTY, OwnReads, Verdicts
from sandbox.engine.code.tiers import Compiled
from sandbox.engine.store import sorted_effects
from sandbox.engine.store.calls.log import WordLog
from sandbox.engine.store.calls.notes import FOLLOWS, GUARD_LINE, NO_CALLS, ROW, THING, Calls
from sandbox.engine.store.calls.turns import DEATHS
from sandbox.engine.store.columns import ROW_MASK, Column
from sandbox.engine.store.effects import CHANNEL, DIE, TARGET, WIDTH, WRITER, Worker
from sandbox.engine.store.indexes.listing import Listing
from sandbox.engine.store.roster import BASE, COUNT, DEAD, DYING, RUN_WORDS, Kind, Roster
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.store.state import Moment, State
from sandbox.engine.tick import reruns
from sandbox.engine.tick.steps import KernelStep, Steps
from sandbox.space.chance import Occasion, draw
from sandbox.space.shuffling import Shuffler, shuffle

_RERUNS, _ACT = int(Occasion.RERUNS), int(Occasion.ACT)
_BY_ANOTHER = -2  # in `killed_in`


class Backup(Record):
    """A column as it was before writes landed, in case a rerun faults."""

    values: Any

    def __init__(self, column: Column) -> None:
        super().__init__()
        self.column, self.array = column, column.array[:0]

    def prepare(self) -> None:
        if len(self.array) != len(self.column.array) or not len(self.array):
            self.values = self.array = np.empty_like(self.column.array)


class ClashingCalls(Record):
    """Those of the tick under way. It has room for every agent."""

    VARYING = ("count", "turns", "any_dead")
    count: int
    any_dead: bool  # before the first turn
    turns: int  # of those that are left to run
    rows: memoryview
    kinds: memoryview
    lines: memoryview
    shuffler: Shuffler  # has their ids
    order: memoryview  # the rows of the turns
    killed_in: memoryview
    counters: memoryview  # these two are those of `Turns`
    entries: memoryview  # for each kind, its rerun's code and links; or zeros

    def __init__(
        self, state: State, own_reads: OwnReads, codes: dict[Kind, Compiled], written: list[Column]
    ) -> None:
        super().__init__()
        self._state, self.backups = state, [Backup(column) for column in written]
        self.verdicts = Verdicts(state, own_reads, NO_GUARDS)
        self.count, self.turns, self.any_dead, self.shuffler = 0, 0, False, Shuffler()
        self._linked = {kind: code.entry(state.workers[0]) for kind, code in codes.items()}
        self.entries = np.zeros(2 * len(state.kinds), np.int64).data
        for kind, linked in self._linked.items():
            self.entries[2 * kind.number] = linked.code._as_parameter_
            self.entries[2 * kind.number + 1] = linked.links
        self._make_room(0)

    def _make_room(self, agents: int) -> None:
        self._arrays = np.zeros((6, agents), np.int64)
        self.rows, ids, self.kinds, self.lines, places, self.order = (x.data for x in self._arrays)
        self.shuffler.ids, self.shuffler.order = ids, places
        self.shuffler.make_room(agents)

    def prepare(self) -> None:
        state, turns = self._state, self._state.turns
        if len(self.rows) != len(state.roster.ids):
            self._make_room(len(state.roster.ids))
        turns.make_ready(self._arrays[-1])
        self.killed_in, self.counters = turns.killed_in, turns.counters
        for backup in self.backups:
            backup.prepare()

    def _room_for_guards(self, wanted: int) -> None:
        verdicts, guards = self.verdicts, np.empty((3, room_for(wanted)), np.int64)
        guards[:, : len(verdicts.clashes)] = np.asarray(verdicts.guards).reshape(3, -1)
        verdicts.hold(guards)

    # The steps

    def before_act(self) -> KernelStep:
        return KernelStep(_begin, (self.verdicts, self._state.effects))

    def taking_guards(self, worker: Worker) -> KernelStep:
        return KernelStep(_take, (self.verdicts, worker.notes.guards), self._room_for_guards)

    def taking_back(self, drafted: list[Column]) -> Steps:
        state, verdicts = self._state, self.verdicts
        for column in drafted:
            yield KernelStep(judging.by_owners, (column, verdicts, column.key, 0, ROW_MASK))
        yield KernelStep(judging.by_others, (verdicts, state.effects, state.roster))
        yield KernelStep(_list, (self, verdicts, state.roster))
        yield KernelStep(_take_back, (self, verdicts, state.effects, state.roster))
        for column in drafted:
            number = state.kinds[column.table.name].number
            yield KernelStep(_restore, (column, self, state.roster, RUN_WORDS * number))

    def backing_up(self) -> Steps:
        for backup in self.backups:
            yield KernelStep(_back_up, (backup, backup.column, self))

    def running_again(self) -> Steps:
        """Once the other calls' writes have landed."""
        state, effects = self._state, self._state.effects
        yield KernelStep(_put_in_order, (self, effects, state.roster, state.clock))
        for kind in state.kinds.values():
            run, listings = RUN_WORDS * kind.number, (kind.listing, state.roster.listing)
            yield KernelStep(_count_dead, (kind, self, state.roster, run, *listings))
        yield KernelStep(_drop_writes, (self, self.verdicts, effects))
        yield KernelStep(run_calls, (self, state.workers[0], state.roster, state.turns.cell_log))
        yield KernelStep(sorted_effects.take, (effects, state.workers[0]), effects.make_room)
        yield KernelStep(_sort_again, (self, effects), effects.make_room)

    # Afterwards

    def undo(self) -> None:
        """What has been done since `backing_up`."""
        for backup in self.backups:
            backup.column.array[:] = backup.array
        roster = self._state.roster
        roster.standing_array &= ~np.uint8(DYING)
        for listing in (roster.listing, *(kind.listing for kind in roster.kinds)):
            listing.forget()

    def that_ran(self) -> Calls:
        if not self.count:
            return NO_CALLS
        *of_calls, places, rows = self._arrays[:, : self.count].copy()
        return reruns.that_ran(Calls(*of_calls), places[: self.turns], rows[: self.turns])


@kernel
def _begin(verdicts: Verdicts, effects: Effects) -> int:
    verdicts.count, verdicts.earlier_effects = 0, effects.count
    return 0


@kernel
def _take(verdicts: Verdicts, log: WordLog) -> int:
    first, more, room = verdicts.count, log.used[0], len(verdicts.clashes)
    if first + more > room:
        return first + more
    for i in range(more):
        verdicts.clashes[first + i] = False
        for word in (THING, ROW, GUARD_LINE):
            verdicts.guards[word * room + first + i] = log.words[i * log.width + word]
    verdicts.count, log.used[0] = first + more, 0
    return 0


@kernel
def _list(calls: ClashingCalls, verdicts: Verdicts, roster: Roster) -> int:
    """Gives up at a call that is owed a notice, or has no machine code to run again."""
    n, last = 0, -1
    for guard in range(verdicts.count):
        row = verdicts.word(guard, ROW)
        if verdicts.word(guard, THING) == FOLLOWS:
            return 1
        if verdicts.clashes[guard] and row != last:  # a call's guards are together
            calls.rows[n] = last = row
            calls.shuffler.ids[n], calls.kinds[n] = roster.ids[row], roster.kind_of[row]
            calls.lines[n], n = verdicts.word(guard, GUARD_LINE), n + 1
            if not calls.entries[2 * roster.kind_of[row]]:
                return 1
    calls.count = n
    return 0


@kernel
def _take_back(calls: ClashingCalls, verdicts: Verdicts, effects: Effects, roster: Roster) -> int:
    if not calls.count:
        return 0
    space, words, kept = roster.space, effects.unsorted, verdicts.earlier_effects
    for i in range(calls.count):
        space.write(roster.next, calls.rows[i], space.read(roster.pos, calls.rows[i]))
    if calls.count == roster.total:
        effects.count = kept
        return 0
    verdicts.clear_table()
    for i in range(calls.count):
        verdicts.table[verdicts.find(calls.shuffler.ids[i])] = calls.shuffler.ids[i]
    for i in range(kept, effects.count):
        if verdicts.table[verdicts.find(words[i * WIDTH + WRITER])] == EMPTY:
            sorted_effects.copy_one(words, i, words, kept)
            kept += 1
    effects.count = kept
    return 0


@kernel
def _restore(column: Column, calls: ClashingCalls, roster: Roster, run: int) -> int:
    for i in range(calls.count):
        if 0 <= (own := calls.rows[i] - roster.runs[run + BASE]) < roster.runs[run + COUNT]:
            for at in range(own * column.width, (own + 1) * column.width):
                column.data[at] = column.seen[at]
    return 0


@kernel
def _back_up(backup: Backup, column: Column, calls: ClashingCalls) -> int:
    vectorise()
    for at in range(len(backup.values) if calls.count else 0):
        backup.values[at] = column.data[at]
    return 0


@kernel
def _put_in_order(calls: ClashingCalls, effects: Effects, roster: Roster, clock: Moment) -> int:
    """Those that others have killed get no turn."""
    if not calls.count:
        return 0
    for at in effects.each(DIE):
        row = effects.ordered[at + TARGET]
        if not roster.standing[row] & DYING:
            calls.killed_in[row] = -1
        roster.standing[row] |= DYING
        if roster.ids[row] != effects.ordered[at + WRITER]:
            calls.killed_in[row] = _BY_ANOTHER
    shuffle(calls.shuffler, draw(clock.key_for(_RERUNS), _ACT, 0), calls.count)
    turns, places = 0, calls.shuffler.order
    for i in range(calls.count):
        places[turns] = place = places[i]
        calls.order[turns] = row = calls.rows[place]
        turns += not (roster.standing[row] & DYING and calls.killed_in[row] == _BY_ANOTHER)
    calls.turns, calls.any_dead, calls.counters[DEATHS] = turns, len(effects.span(DIE)) > 0, 0
    return 0


@kernel
def _count_dead(
    kind: Kind, calls: ClashingCalls, roster: Roster, run: int, own: Listing, of_all: Listing
) -> int:
    if calls.count:
        dead, base = 0, roster.runs[run + BASE]
        for row in range(base, base + kind.count * calls.any_dead):
            if roster.standing[row] & DYING:
                own.died(row, 1)
                of_all.died(row, 1)
                dead += 1
        kind.tally[DEAD], calls.counters[DEATHS] = dead, calls.counters[DEATHS] + dead
    return 0


@kernel
def _drop_writes(calls: ClashingCalls, verdicts: Verdicts, effects: Effects) -> int:
    if calls.count:
        kept = 0
        for i in range(effects.count):
            sorted_effects.copy_one(effects.ordered, i, effects.unsorted, kept)
            kept += not verdicts.keys[effects.ordered[i * WIDTH + CHANNEL]]
        effects.count = kept
    return 0


@kernel
def run_calls(calls: ClashingCalls, worker: Worker, roster: Roster, cell_log: WordLog) -> int:
    turn, cell_log.used[0] = 0, 0
    while calls.count and 0 <= turn < calls.turns:
        at = 2 * roster.kind_of[calls.order[turn]]
        turn = call_at(calls.entries[at], calls.entries[at + 1], turn, calls.turns, 0, 0, 0)
    if turn < 0:
        return 1
    worker.running[0] = -1
    return 0


@kernel
def _sort_again(calls: ClashingCalls, effects: Effects) -> int:
    return sorted_effects.sort(effects, True) if calls.count else 0
