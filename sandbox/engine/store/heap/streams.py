"""Whole values as a *stream* of words with no addresses: to make, copy, compare and capture them.

A flat item is as it is in the heap. A container is its tag, its length and its setting (a deque's
maxlen, or else -1), then a defaultdict's default, and then its items, or its keys and values in
turn. A set's values are None. An array's items are bare words: its shape, and then its numbers.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store.heap import sequences, tables
from sandbox.engine.store.heap.forms import (
    DEFAULTS,
    FACTS,
    FLAT,
    RAW,
    SEQUENCE,
    SORT,
    TABLE,
    TEXTS,
    TRAITS,
    UNORDERED,
    WIDTH,
)
from sandbox.engine.store.heap.memory import (
    CELLS,
    DAMAGED,
    ELEMENTS,
    FRAME,
    KEY,
    KEY_WIDTH,
    LENGTH,
    MASK,
    MOST_DEPTH,
    MOST_ITEMS,
    OWN,
    ROOM,
    SEQUENCE_HEADER,
    SETTING,
    SPARE_KEY,
    STREAMED,
    STRIDE,
    TABLE_HEADER,
    TOO_DEEP,
    TOO_LONG,
    USED,
    VALUE,
    Arena,
)
from sandbox.space.chance import draw

OPENING = 3  # words before a container's items
_HEADER, _STEP, _STEPS, _PLACE = range(FRAME)


@unchecked
def _walk(arena: Arena, base: int, at: int) -> Iterator[tuple[int, int]]:
    """The address of each item in the stream's order, and a hash of where it is in the whole."""
    words, stack, frame, place = arena.heap.words, arena.stack, -FRAME, 0
    while at:
        tag = words[base + at]
        sort = arena.fact(tag, SORT)
        at = at if sort == FLAT else words[base + at + OWN]
        yield base + at, place
        if sort != FLAT and sort != RAW:
            frame += FRAME
            stack[frame + _HEADER], stack[frame + _PLACE] = base + at, place
            stack[frame + _STEP] = -1 if arena.fact(tag, TRAITS) & DEFAULTS else 0
            stack[frame + _STEPS] = (
                2 * words[base + at + USED] if sort == TABLE else words[base + at + LENGTH]
            )
        at = 0
        while frame >= 0 and not at:
            header, step = stack[frame + _HEADER], stack[frame + _STEP]
            if step == stack[frame + _STEPS]:
                frame -= FRAME
                continue
            stack[frame + _STEP], tag = step + 1, words[header]
            if step < 0:
                at = words[header + SETTING]
            elif arena.fact(tag, SORT) == TABLE:
                at = words[header + ELEMENTS] + (step >> 1) * words[header + STRIDE]
                at = at + (step & 1) * words[header + KEY_WIDTH] if words[base + at] else 0
            else:
                at = words[header + ELEMENTS] + step * words[header + STRIDE]
            if at and not arena.fact(tag, TRAITS) & UNORDERED:
                stack[frame + _PLACE] = draw(stack[frame + _PLACE], 1, 0)
            place = draw(stack[frame + _PLACE], 0, 1)


@kernel
def write_out(arena: Arena, base: int, root: int) -> int:
    """Add the item at that address to the stream; or with 0, each of the roots."""
    words, stream = arena.heap.words, arena.stream
    for number in range(1 if root else len(arena.roots)):
        for at, _ in _walk(arena, base, root if root else arena.roots[number]):
            tag = words[at]
            sort, count = arena.fact(tag, SORT), arena.fact(tag, WIDTH)
            if sort != FLAT:
                to = arena.extend_stream(OPENING)
                stream[to], stream[to + 1] = tag, words[at + LENGTH]
                stream[to + 2] = words[at + SETTING] if sort == SEQUENCE else -1
                count, at = words[at + LENGTH] * (sort == RAW), at + CELLS
            to = arena.extend_stream(count)
            for i in range(count):
                stream[to + i] = words[at + i]
    return 0


@kernel
def measure(arena: Arena) -> int:
    """About how many words the roots take."""
    words, total = arena.heap.words, 0
    for number in range(len(arena.roots)):
        total += 4
        for at, _ in _walk(arena, 0, arena.roots[number]):
            sort = arena.fact(words[at], SORT)
            if sort == RAW:
                total += words[at + LENGTH]
            elif sort != FLAT:
                slots = words[at + MASK] if sort == TABLE else 0
                total += TABLE_HEADER + words[at + ROOM] * words[at + STRIDE] + slots
    return total


@kernel
def fingerprint(arena: Arena, base: int, root: int) -> int:
    """The same for equal values. With 0, each of the roots is replaced by its own."""
    words, total = arena.heap.words, 0
    for number in range(1 if root else len(arena.roots)):
        total = 0
        for at, place in _walk(arena, base, root if root else arena.roots[number]):
            sort, count = arena.fact(words[at], SORT), arena.fact(words[at], WIDTH)
            if sort != FLAT:
                place = draw(place, words[at], words[at + LENGTH])
                count, at = words[at + LENGTH] * (sort == RAW), at + CELLS
            for i in range(count):
                place = draw(place, words[at + i], words[at + i] >> 32 & 0xFFFFFFFF)
            total = (total + place) & (1 << 62) - 1
        if not root:
            arena.roots[number] = total
    return total


@unchecked
def _open(arena: Arena, at: int) -> int:
    """A header for the container that begins there in the stream."""
    words, stream = arena.heap.words, arena.stream
    sort, count = arena.fact(stream[at], SORT), stream[at + 1]
    arena.need(count <= MOST_ITEMS + 64 * (sort == RAW), TOO_LONG)
    size = CELLS + count if sort == RAW else TABLE_HEADER if sort == TABLE else SEQUENCE_HEADER
    header = arena.take(size)
    for i in range(size):
        words[header + i] = stream[at + i] if sort == RAW else 0  # `OPENING` is `CELLS`
    words[header], words[header + OWN] = stream[at], header
    words[header + (LENGTH if sort == RAW else SETTING)] = count if sort == RAW else stream[at + 2]
    return header


@unchecked
def _read_one(arena: Arena, at: int, depth: int) -> tuple[int, int]:
    """The new item's address, and where it ends in the stream."""
    words, stream, stack, item = arena.heap.words, arena.stream, arena.stack, arena.item
    frame, root = -FRAME, 0
    while not root or frame >= 0:
        arena.need(at < arena.status[STREAMED], DAMAGED)
        tag, parent, step, keyed = stream[at], 0, 0, False
        sort, width = arena.fact(tag, SORT), arena.fact(tag, WIDTH)
        if root:
            parent, step = stack[frame + _HEADER], stack[frame + _STEP]
            stack[frame + _STEP], keyed = step + 1, arena.fact(words[parent], SORT) == TABLE
        to = KEY if keyed and step >= 0 and not step & 1 else VALUE
        for i in range(width):
            item[to + i] = stream[at + i]
        made = 0
        if sort != FLAT:
            arena.need(to == VALUE, DAMAGED)
            arena.need(depth + frame // FRAME + 1 < MOST_DEPTH, TOO_DEEP)
            made = item[VALUE + OWN] = _open(arena, at)
        if not root or step < 0:
            box = made
            if not made:
                box = arena.take(width)
                sequences.put_item(arena, box, VALUE)
            if root:
                words[parent + SETTING] = box
            root = root if root else box
        elif to == VALUE:
            # With room to spare, or one that grows would move after every collection.
            count = stack[frame + _STEPS] >> keyed
            if keyed:
                tables.add(arena, parent, count + (count >> 3 << 1))
            else:
                sequences.add(arena, parent, step, count + (count >> 3 << 1))
        if sort != FLAT and sort != RAW:
            frame += FRAME
            stack[frame + _HEADER], stack[frame + _STEPS] = made, stream[at + 1] << (sort == TABLE)
            stack[frame + _STEP] = -1 if arena.fact(tag, TRAITS) & DEFAULTS else 0
        at += width if sort == FLAT else OPENING + stream[at + 1] * (sort == RAW)
        while frame >= 0 and stack[frame + _STEP] == stack[frame + _STEPS]:
            frame -= FRAME
    return root, at


@kernel
def read_in(arena: Arena, depth: int, many: int) -> int:
    """Make the stream's item, which is to be that deep. It is left as the value too.

    Returns its address. With `many`, it makes one for each of the roots.
    """
    at = root = 0
    arena.begin()
    for number in range(len(arena.roots) if many else 1):
        root, at = _read_one(arena, at, depth)
        if many:
            arena.roots[number] = root
    arena.need(at == arena.status[STREAMED], DAMAGED)
    if root:
        sequences.take_item(arena, root, VALUE)
    return root


@unchecked
def take_default(arena: Arena, header: int) -> None:
    """Make the value a copy of a defaultdict's default."""
    default, item = arena.heap.words[header + SETTING], arena.item
    sequences.take_item(arena, default, VALUE)
    if arena.fact(item[VALUE], SORT) != FLAT:
        width, arena.status[STREAMED] = arena.fact(item[KEY], WIDTH), 0
        for i in range(width):
            item[SPARE_KEY + i] = item[KEY + i]
        write_out(arena, 0, default)
        read_in(arena, 0, 0)
        for i in range(width):
            item[KEY + i] = item[SPARE_KEY + i]


@kernel
def overwrite(arena: Arena, header: int, source: int) -> int:
    """Make a container hold what another of its form does."""
    words = arena.heap.words
    sort = arena.fact(words[header], SORT)
    size = TABLE_HEADER if sort == TABLE else SEQUENCE_HEADER
    arena.begin()
    for i in range(LENGTH, CELLS + words[source + LENGTH] if sort == RAW else size):
        arena.put(header + i, words[source + i])
    return 0


class Numbering(Record):
    """The tags and the strings' codes in a stream: which it has, and what to change them to."""

    words: memoryview
    facts: memoryview  # by the stream's own tags
    tags: memoryview
    codes: memoryview

    def __init__(self, words: np.ndarray, facts: np.ndarray) -> None:
        super().__init__()
        self.words, self.facts = words.data, facts.reshape(-1).data

    def used(self, strings: int) -> tuple[np.ndarray, np.ndarray]:
        tags, codes = np.zeros(len(self.facts) // FACTS, np.int64), np.zeros(strings, np.int64)
        self._go_through(tags, codes, False)
        return np.flatnonzero(tags), np.flatnonzero(codes)

    def change(self, tags: np.ndarray, codes: np.ndarray) -> None:
        self._go_through(tags, codes, True)

    def _go_through(self, tags: np.ndarray, codes: np.ndarray, changing: bool) -> None:
        self.tags, self.codes = tags.data, codes.data
        if _renumber(self, changing) != len(self.words):
            raise ValueError("its containers are damaged")


@kernel
def _renumber(stream: Numbering, changing: int) -> int:
    """Or else mark those in use. Returns how far the stream made sense."""
    words, facts, at = stream.words, stream.facts, 0
    while at < len(words) and 0 <= (tag := words[at]) < len(stream.tags):
        sort, texts = facts[tag * FACTS + SORT], facts[tag * FACTS + TEXTS]
        width = facts[tag * FACTS + WIDTH] if sort == FLAT else OPENING
        if at + width > len(words) or (sort != FLAT and words[at + 1] < 0):
            break
        if changing:
            words[at] = stream.tags[tag]
        else:
            stream.tags[tag] = 1
        for i in range(at + 1, at + width if texts else 0):
            if texts >> (i - at - 1) & 1:
                if not 0 <= words[i] < len(stream.codes):
                    return at
                if changing:
                    words[i] = stream.codes[words[i]]
                else:
                    stream.codes[words[i]] = 1
        at += width + (min(words[at + 1], len(words)) if sort == RAW else 0)
    return at
