"""The heap's words, each thread's part of them, and how a change is taken back.

A container is changed in place, and the thread's *journal* keeps what each word was. Other agents
read a second copy of the words, which follows at the end of each phase. Nothing is freed until
`columns.collect` moves all that is in use to a new heap, between ticks.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import (
    beforehand,
    compiling,
    interpreted,
    unchecked,
    users_line,
)
from sandbox.compiler.runtime.records import FAULT, Record, Strings
from sandbox.engine.store.heap import forms
from sandbox.engine.store.undo import UndoLog
from sandbox.space.chance import slot_for
from sandbox.space.sorting import among

MOST_ITEMS = 10_000_000  # in one container
MOST_DEPTH = 64
MOST_WORDS = 1 << 29
MOST_JOURNALLED = 1 << 26

# A header begins as an item does. Its room is counted in items, from its first element.
TAG, OWN, LENGTH, ELEMENTS, STRIDE, ROOM, FRONT, SETTING, SEQUENCE_HEADER = range(9)
KEY_WIDTH, USED, SLOTS, MASK, KEYS, TABLE_HEADER = range(SEQUENCE_HEADER, SEQUENCE_HEADER + 6)
CELLS = ELEMENTS  # an array's header ends with its shape, and then its numbers

# The empty values that a field has until it is given one. They are never changed.
_EMPTY = {"list": forms.LIST, "deque": forms.DEQUE, "dict": forms.DICT, "set": forms.SET}
_EMPTY |= {"tuple": forms.form_for(("T",)), "array": forms.form_for(("*", "R", "float64", 1))}
EMPTY = {name: 16 * (i + 1) for i, name in enumerate(_EMPTY)}
FIRST_FREE = 16 * (len(EMPTY) + 1)

KEY, VALUE, SPARE_KEY = 0, 64, 128  # in `Arena.item`
FRAME = 4  # words in `Arena.stack`, for each container that is being gone through
# An arena's status: its free words; what has been used of the journal, the stream and the path;
# what a kernel has lacked; and what `changes` and `storing` have noted of the call under way.
NEXT, END, FRESH, JOURNALLED, STREAMED, PATH_END, LACKING, WANTED = range(8)
MARKED, CALL, SENT, TWINNED, AT_LINE = range(8, 13)
WORDS, JOURNAL, STREAM, MARKS, TOO_LONG, TOO_DEEP, DAMAGED = range(1, 8)  # what may be lacking
_ADDRESS = (1 << 32) - 1
_LIMITS = {
    WORDS: f"the containers in fields have passed {MOST_WORDS >> 27} GB; keep less in them",
    JOURNAL: f"over {MOST_JOURNALLED:,} changes to containers in one phase",
    TOO_LONG: f"a container in a field may have {MOST_ITEMS:,} items; drop old ones, as a "
    "deque(maxlen=...) does",
    TOO_DEEP: f"a value may be nested {MOST_DEPTH} deep; does this one contain itself?",
    DAMAGED: "its containers are damaged",
}
_LIMITS[STREAM] = _LIMITS[WORDS]


class Lacking(Exception):
    """How a kernel that runs as Python faults."""


class Heap(Record):
    words: memoryview
    facts: memoryview
    seen: int  # where the second copy begins

    def __init__(self, undo_log: UndoLog) -> None:
        super().__init__()
        self.undo_log, self.facts = undo_log, forms.facts.data
        self.arenas: list[Arena] = []
        self.learnt = 0  # rises with any `Shape`
        self.commits = 0
        self._batch: list[np.ndarray] | None = None  # each thread's entries, for the undo
        self.clear()
        Arena(self)  # the first is also Python's

    def clear(self) -> None:
        self.top, self.sharing = FIRST_FREE, False
        self.due = 0  # how much may be used before it is time to look for garbage
        self._hold(FIRST_FREE)
        for name, at in EMPTY.items():
            self.array[at : at + 2] = _EMPTY[name].tag, at
            self.array[at + LENGTH], self.array[at + SETTING] = name == "array", -1
        for arena in self.arenas:
            arena.clear()

    @property
    def used(self) -> int:
        return self.top - sum(each.status[END] - each.status[NEXT] for each in self.arenas)

    def _hold(self, capacity: int) -> None:
        self.array = np.zeros(2 * capacity, np.int64)
        self.words, self.seen = self.array.data, capacity

    def give(self, least: int, most: int) -> tuple[int, int] | None:
        """The start and end of some words for one thread."""
        start, end = self.top, min(self.top + max(least, most), MOST_WORDS)
        if end - start < least:
            return None
        if end > self.seen:
            old, seen = self.array, self.seen
            try:
                self._hold(min(4 * end, MOST_WORDS))  # which takes no memory until it is used
            except MemoryError:
                self._hold(end)
            self.array[:start] = old[:start]
            if self.sharing:
                self.array[self.seen : self.seen + start] = old[seen : seen + start]
        self.top = end
        return start, end

    @beforehand
    def share(self) -> None:
        """Keep the second copy from now on."""
        if not self.sharing:
            self.sharing, seen = True, self.array[self.seen :]
            seen[: self.top] = self.array[: self.top]
            for arena in self.arenas:
                _put_back(seen, arena.entries)

    def commit(self, keep: bool = True) -> None:
        """The changes in the journals are now for all to see; or else they are taken back."""
        if self.top == FIRST_FREE:
            return
        for arena in self.arenas:
            arena.status[TWINNED] = 0
            if arena.status[JOURNALLED] and not keep:
                arena.take_back(0)
            elif arena.status[JOURNALLED]:
                self._commit(arena.entries.copy())
                arena.status[JOURNALLED] = 0
        self._batch = None
        self.show_new()

    def show_new(self) -> None:
        for arena in self.arenas:
            if arena.shown != arena.status[NEXT] or arena.filled:
                for start, end in arena.new_ranges() if self.sharing else ():
                    self.array[self.seen + start : self.seen + end] = self.array[start:end]
                arena.shown, arena.filled = arena.status[NEXT], []

    def begin_changes(self) -> None:
        """Those up to the next commit go with the transaction that is open now."""
        if self._batch is not None:
            return
        batch = self._batch = list[np.ndarray]()

        def undo() -> None:
            self.commits += 1
            if self._batch is batch:
                self.commit(keep=False)
            for entries in batch:
                _put_back(self.array, entries)
                if self.sharing:
                    _put_back(self.array[self.seen :], entries)

        self.undo_log.on_undo(undo)

    def _commit(self, entries: np.ndarray) -> None:
        self.begin_changes()
        assert self._batch is not None
        self._batch.append(entries)
        self.commits += 1
        if self.sharing:
            places = entries[:, 0] & _ADDRESS
            self.array[self.seen :][places] = self.array.take(places)

    def take_sent(self) -> bool:
        """Whether a first run has changed a shared container since this was last asked."""
        sent = False
        for arena in self.arenas:
            sent, arena.status[SENT] = sent or arena.status[SENT] != 0, 0
        return sent

    def changers(self) -> np.ndarray:
        """The rows whose calls have changed a container in this phase."""
        return np.concatenate([(arena.entries[:, 0] >> 32) - 1 for arena in self.arenas])

    def take_back(self, rows: np.ndarray) -> None:
        for arena in self.arenas:
            if len(entries := arena.entries):
                _put_back(self.array, entries[among((entries[:, 0] >> 32) - 1, rows)])


def _put_back(words: np.ndarray, entries: np.ndarray) -> None:
    """Backwards, so that a word's first entry is written last."""
    words[entries[::-1, 0] & _ADDRESS] = entries[::-1, 1].copy()


class Arena(Record):
    """One thread's. Kernels are handed keys and values in `item`, and containers in `stream`."""

    heap: Heap
    running: memoryview
    status: memoryview
    journal: memoryview  # for each word: the row plus one and the address, then what it was
    item: memoryview
    stream: memoryview
    path: memoryview  # keys, for `changes`
    stack: memoryview
    roots: memoryview  # the addresses that a kernel is to go through, or has made
    marks: memoryview  # a hash table of thing, call and marks, for `changes`

    def __init__(self, heap: Heap) -> None:
        super().__init__()
        self.heap = heap
        # Padded, so that two threads never share a line of the processor's cache.
        self.running = np.full(24, -1, np.int64)[8:9].data
        self.status = np.zeros(32, np.int64)[8:24].data
        self.item = np.zeros(SPARE_KEY + 64, np.int64).data
        self.path = np.empty(64 * (MOST_DEPTH + 1), np.int64).data
        self.stack = np.zeros(FRAME * (MOST_DEPTH + 2), np.int64).data
        self.roots, self.marks = np.zeros(1, np.int64).data, np.zeros(3 * 64, np.int64).data
        self.limit_met: str | None = None  # when room was last to be made
        self.clear()
        heap.arenas.append(self)

    def clear(self) -> None:
        self.journal, self.stream = (np.empty(128, np.int64).data for _ in range(2))
        self.status[NEXT] = self.status[END] = self.status[JOURNALLED] = self.shown = 0
        self.filled: list[tuple[int, int]] = []  # since the last commit
        self.helping = 256  # words to ask for

    # Within a kernel

    @unchecked
    def begin(self) -> None:
        """What the kernel allocates from here on needs no journal."""
        self.status[FRESH] = self.status[NEXT]

    @unchecked
    def need(self, enough: bool, what: int, wanted: int = 0) -> None:
        if not enough:
            self.status[LACKING], self.status[WANTED] = what, wanted
            raise Lacking

    @unchecked
    def take(self, count: int) -> int:
        at = self.status[NEXT]
        self.need(at + count <= self.status[END], WORDS, count)
        self.status[NEXT] = at + count
        return at

    @unchecked
    def put(self, at: int, word: int) -> None:
        words, status = self.heap.words, self.status
        if words[at] != word:
            if not status[FRESH] <= at < status[NEXT]:
                entry = 2 * status[JOURNALLED]
                self.need(entry < len(self.journal), JOURNAL)
                self.journal[entry] = at | (self.running[0] + 1) << 32
                self.journal[entry + 1] = words[at]
                status[JOURNALLED] += 1
            words[at] = word

    @unchecked
    def fact(self, tag: int, which: int) -> int:
        return self.heap.facts[tag * forms.FACTS + which]

    @unchecked
    def extend_stream(self, count: int) -> int:
        """Returns where those words go."""
        at = self.status[STREAMED]
        self.need(at + count <= len(self.stream), STREAM, at + count)
        self.status[STREAMED] = at + count
        return at

    # Around a kernel

    @unchecked
    def run(self, kernel: Callable[..., int], *arguments: Any) -> int:
        """Machine code faults if the kernel lacks room. Python makes some, and tries again."""
        if not compiling():
            return self._run_with_room(kernel, arguments)
        result = kernel(self, *arguments)
        if result == FAULT:
            self.status[AT_LINE] = Strings.code(None, users_line())  # type: ignore[arg-type]
            raise Lacking
        return result

    @interpreted
    def _run_with_room(self, kernel: Callable[..., int], arguments: tuple[Any, ...]) -> int:
        status = self.status
        journalled, streamed = status[JOURNALLED], status[STREAMED]
        while True:
            try:
                if (result := kernel(self, *arguments)) != FAULT:
                    return result
            except Lacking:
                pass
            except BaseException:  # an interrupt, in a kernel that runs as Python
                self.take_back(journalled)
                raise
            status[STREAMED] = streamed
            self.recover(journalled)

    def recover(self, journalled: int) -> None:
        """After a kernel has faulted, which it began with that many entries in the journal."""
        self.take_back(journalled)
        if not self.make_room():
            raise ValueError(self.limit_met)

    def make_room(self) -> bool:
        """Returns whether it was lacking, and no longer is."""
        status = self.status
        lacking, wanted, status[LACKING] = status[LACKING], status[WANTED], 0
        try:
            made = self._make_room(lacking, wanted)
            self.limit_met = None if made else _LIMITS.get(lacking)
        except MemoryError:
            made, self.limit_met = False, "there is no memory left for the containers in fields"
        return made

    def _make_room(self, lacking: int, wanted: int) -> bool:
        if lacking == WORDS:
            return self.reserve(wanted)
        if lacking == JOURNAL and len(self.journal) < 2 * MOST_JOURNALLED:
            self.journal = _longer(self.journal, min(4 * len(self.journal), 2 * MOST_JOURNALLED))
        elif lacking == STREAM and len(self.stream) < MOST_WORDS:
            self.stream = _longer(self.stream, min(4 * wanted, MOST_WORDS))
        elif lacking == MARKS:
            self._widen_marks()
        else:
            return False
        return True

    def reserve(self, count: int) -> bool:
        self.helping = max(2 * self.helping, count + count // 2)
        if given := self.heap.give(count, self.helping):
            self.filled.append((self.shown, self.status[NEXT]))
            self.status[NEXT], self.status[END] = given
            self.shown = given[0]
        return bool(given)

    def _widen_marks(self) -> None:
        old = np.asarray(self.marks).reshape(-1, 3)
        new = np.zeros((4 * len(old), 3), np.int64)
        for entry in old[old[:, 1] == self.status[CALL]].tolist():
            slot = slot_for(entry[0], len(new) - 1)
            while new[slot, 1]:
                slot = (slot + 1) % len(new)
            new[slot] = entry
        self.marks = new.reshape(-1).data

    def new_ranges(self) -> list[tuple[int, int]]:
        return [*self.filled, (self.shown, self.status[NEXT])]

    @property
    def entries(self) -> np.ndarray:
        return np.asarray(self.journal)[: 2 * self.status[JOURNALLED]].reshape(-1, 2)

    def take_back(self, first: int) -> None:
        """The journal's entries from that one on."""
        _put_back(self.heap.array, self.entries[first:])
        self.status[JOURNALLED] = first

    def forget_last_call(self) -> None:
        if self.status[JOURNALLED]:
            row, places = self.running[0] + 1, self.entries[:, 0]
            self.take_back(bisect_left(places, True, key=lambda each: each >> 32 == row))


def _longer(words: memoryview, length: int) -> memoryview:
    array = np.empty(length, np.int64)
    array[: len(words)] = words
    return array.data
