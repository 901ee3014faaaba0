"""Whether each guard on a field, cell, variable or life has been broken by another's change."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import bit_length
from sandbox.compiler.runtime.markers import as_word, unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store.calls.notes import AGAIN, EARLIER, ROW, SEVERAL, THING
from sandbox.engine.store.columns import Column
from sandbox.engine.store.effects import CHANNEL, DIE, FIRST_NAMED, TARGET, WIDTH, WRITER, WRITES
from sandbox.engine.store.roster import BASE, RUN_WORDS, Kind, Roster
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.store.state import State
from sandbox.space.chance import slot_for

EMPTY = -1  # in place of a thing
OwnReads = Callable[[Kind], set[str]]  # the fields that an agent's own death changes


class Verdicts(Record):
    VARYING = ("count", "earlier_effects", "mask")
    count: int
    guards: memoryview  # the things, then the callers' rows, then the lines
    clashes: memoryview  # one for each guard that there is room for
    earlier_effects: int  # those of the unsorted that an earlier phase sent
    earlier_things: memoryview  # that its calls guarded
    keys: memoryview  # for each channel, that of the column it writes to; or 0
    dying_keys: memoryview  # pairs: a kind's number, and the key of one of its own reads
    table: memoryview  # pairs: a thing, and the only caller that has changed it
    mask: int

    def __init__(self, state: State, own_reads: OwnReads, guards: np.ndarray) -> None:
        super().__init__()
        self.count, self.earlier_effects, self.mask = guards.shape[1], 0, 0
        self.earlier_things = np.zeros(0, np.int64).data
        keys = [
            table.columns[name].key if verb in WRITES and name in table.columns else 0
            for verb, table, name in list(state.channels.by_number.values())
        ]
        self.keys = np.array([0] * FIRST_NAMED + keys, np.int64).data
        pairs = [
            (kind.number, kind.columns[name].key)
            for kind in state.kinds.values()
            for name in own_reads(kind) & kind.columns.keys()
        ]
        self.dying_keys = np.array(pairs, np.int64).reshape(-1).data
        self.hold(guards)

    def hold(self, guards: np.ndarray) -> None:
        self.guards, self.clashes = guards.reshape(-1).data, np.zeros(guards.shape[1], bool).data
        self.table = np.empty(8 * guards.shape[1] + 2, np.int64).data

    @unchecked
    def word(self, guard: int, which: int) -> int:
        return self.guards[which * len(self.clashes) + guard]

    @unchecked
    def clear_table(self) -> None:
        self.mask = (1 << bit_length(2 * self.count)) - 1
        for slot in range(self.mask + 1):
            self.table[2 * slot] = EMPTY

    @unchecked
    def find(self, thing: int) -> int:
        """Where it is in the table, or else would go."""
        slot = slot_for(thing, self.mask)
        while self.table[2 * slot] not in (thing, EMPTY):
            slot = slot + 1 & self.mask
        return 2 * slot

    @unchecked
    def change(self, thing: int, by: int) -> None:
        if self.table[(at := self.find(thing)) + 1] != by:
            self.table[at + 1] = SEVERAL


@kernel
def by_owners(column: Column, verdicts: Verdicts, key: int, start: int, stop: int) -> int:
    """Those of these rows that differ in the column's draft. Floats are compared by their bits."""
    width = column.width
    for axis in range(width):
        for guard in range(verdicts.count):
            if start <= (row := verdicts.word(guard, THING) - key) < stop:
                new, old = column.data[row * width + axis], column.seen[row * width + axis]
                differs = as_word(new) != as_word(old) if isinstance(new, float) else new != old
                verdicts.clashes[guard] |= differs
    return 0


@kernel
def by_others(verdicts: Verdicts, effects: Effects, roster: Roster) -> int:
    """Those that other calls have guarded or sent an effect to, or whose owners have died."""
    if all(verdicts.clashes[guard] for guard in range(verdicts.count)):
        return 0
    verdicts.clear_table()
    table, words = verdicts.table, effects.unsorted
    for guard in range(verdicts.count):
        if (thing := verdicts.word(guard, THING)) >= 0:
            at, caller = verdicts.find(thing), roster.ids[verdicts.word(guard, ROW)]
            alone = table[at] == EMPTY or table[at + 1] == caller
            table[at], table[at + 1] = thing, caller if alone else SEVERAL
    for i in range(len(verdicts.earlier_things)):
        verdicts.change(verdicts.earlier_things[i], EARLIER)
    for i in range(effects.count):
        channel, writer = words[i * WIDTH + CHANNEL], words[i * WIDTH + WRITER]
        target = words[i * WIDTH + TARGET]
        if channel < len(verdicts.keys) and verdicts.keys[channel]:
            by = EARLIER if i < verdicts.earlier_effects else writer
            verdicts.change(verdicts.keys[channel] + target, by)
        elif channel == DIE and roster.ids[target] == writer:
            kind = roster.kind_of[target]
            own = target - roster.runs[RUN_WORDS * kind + BASE]
            for at in range(0, len(verdicts.dying_keys), 2):
                if verdicts.dying_keys[at] == kind:
                    verdicts.change(verdicts.dying_keys[at + 1] + own, SEVERAL)
    for guard in range(verdicts.count):
        thing, caller = verdicts.word(guard, THING), roster.ids[verdicts.word(guard, ROW)]
        broken = table[verdicts.find(thing) + 1] != caller if thing >= 0 else thing == AGAIN
        verdicts.clashes[guard] |= broken
    return 0
