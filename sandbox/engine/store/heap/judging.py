"""Which of a phase's changes to shared containers have clashed."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store.calls.notes import EARLIER, SEVERAL
from sandbox.engine.store.heap import sequences, streams
from sandbox.engine.store.heap.changes import (
    CALLER,
    DEPTH,
    FIRST_KEY,
    FLAGS,
    GUARDED,
    LENGTH_GUARDED,
    NEEDED,
    NOTED,
    REPLACES,
    RESIZES,
    ROOT,
    along,
    steps,
)
from sandbox.engine.store.heap.forms import FLAT, RAW, SKELETON, SORT
from sandbox.engine.store.heap.landing import look_up
from sandbox.engine.store.heap.memory import KEY, LENGTH, OWN, Arena
from sandbox.space.chance import slot_for, table_length

_CHANGED, _BENEATH, _REPLACED = range(3)  # added to a thing
_GONE = -1
_VALUE, _LENGTH, _SORT = range(3)  # what is compared


class ItemJudge(Record):
    """For one field. `earlier` are changes of `sense`, which count as other calls'."""

    changes: memoryview
    count: int
    old: memoryview  # for each, the field's address as the phase found it
    new: memoryview  # and as its owner has left it; 0 if that has changed nothing
    callers: memoryview  # a hash table of thing and caller
    clashes: memoryview

    def __init__(
        self,
        arena: Arena,
        changes: np.ndarray,
        earlier: np.ndarray,
        old: np.ndarray,
        new: np.ndarray,
    ) -> None:
        super().__init__()
        words, every = arena.heap.array, np.concatenate([changes, earlier])
        self.changes, self.count, self.old, self.new = every.data, len(changes), old.data, new.data
        rivals = (words[every + FLAGS] & (REPLACES | GUARDED | LENGTH_GUARDED)).any()
        things = int(words[every + DEPTH].sum()) + 4 * len(every) if rivals else 0
        self.callers = np.zeros(2 * table_length(things), np.int64).data
        self.clashing = np.zeros(len(changes), bool)
        self.clashes = self.clashing.data
        if rivals:
            _enter(arena, self)
        if rivals or new.any():
            _judge(arena, self)

    @unchecked
    def place(self, thing: int) -> int:
        mask = len(self.callers) // 2 - 1
        slot = slot_for(thing, mask)
        while self.callers[2 * slot] not in (0, thing):
            slot = (slot + 1) & mask
        return 2 * slot

    @unchecked
    def enter(self, thing: int, caller: int) -> None:
        at = self.place(thing)
        alone = not self.callers[at] or self.callers[at + 1] == caller
        self.callers[at], self.callers[at + 1] = thing, caller if alone else SEVERAL

    @unchecked
    def has_another(self, thing: int, caller: int) -> bool:
        at = self.place(thing)
        return self.callers[at] != 0 and self.callers[at + 1] != caller


@unchecked
def _level(words: memoryview, change: int, of_length: bool) -> int:
    return words[change + NOTED] - (of_length and words[change + FLAGS] & RESIZES != 0)


@kernel
def _enter(arena: Arena, judge: ItemJudge) -> int:
    words = arena.heap.words
    for i in range(len(judge.changes)):
        change = judge.changes[i]
        flags, caller = (
            words[change + FLAGS],
            words[change + CALLER] if i < judge.count else EARLIER,
        )
        for step in steps(flags):
            level, root = _level(words, change, step == 1), words[change + ROOT]
            for thing, left in along(arena, words, change + FIRST_KEY, root, level, step == 1):
                judge.enter(thing & ~3 | (_BENEATH if left else _CHANGED), caller)
                if flags & REPLACES and not (left or step):
                    judge.enter(thing & ~3 | _REPLACED, caller)
    return 0


@unchecked
def _summary(arena: Arena, base: int, at: int, change: int, depth: int, of: int) -> int:
    """A number that differs if that much of the item on the change's path does."""
    words, key, in_array = arena.heap.words, change + FIRST_KEY, False
    for _ in range(depth):
        if in_array or arena.fact(words[base + at], SORT) == FLAT:
            return _GONE
        in_array = arena.fact(words[base + at], SORT) == RAW
        key += sequences.take_item(arena, key, KEY)
        at = look_up(arena, base, words[base + at + OWN])
        if at < 0:
            return _GONE
    if in_array:
        return 0 if of == _SORT else words[base + at]
    if of == _VALUE:
        return streams.fingerprint(arena, base, at)
    if of == _SORT or arena.fact(words[base + at], SORT) == FLAT:
        return -1 - arena.fact(words[base + at], SKELETON)
    return words[base + words[base + at + OWN] + LENGTH]


@kernel
def _judge(arena: Arena, judge: ItemJudge) -> int:
    words = arena.heap.words
    for i in range(judge.count):
        change, clashes = judge.changes[i], False
        flags, caller, root = words[change + FLAGS], words[change + CALLER], words[change + ROOT]
        for of in range(3):
            level = words[change + NEEDED] if of == _SORT else _level(words, change, of == _LENGTH)
            if clashes or not (level > 0 if of == _SORT else flags & GUARDED << of != 0):
                continue
            for thing, left in along(arena, words, change + FIRST_KEY, root, level, of == _LENGTH):
                clashes |= judge.has_another(thing & ~3 | _REPLACED * (of == _SORT), caller)
                if not left and of == _VALUE:
                    clashes |= judge.has_another(thing & ~3 | _BENEATH, caller)
            found = 0
            for side in range(2 if judge.new[i] and not clashes else 0):
                base, at = (0, judge.new[i]) if side else (arena.heap.seen, judge.old[i])
                found ^= _summary(arena, base, at, change, level, of)
            clashes |= found != 0
        judge.clashes[i] = clashes
    return 0
