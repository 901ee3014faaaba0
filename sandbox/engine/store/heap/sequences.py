"""Changing a list or a deque. Its elements are items, each `STRIDE` words after the last.

There may be room at either end, so adding or removing there costs the same at any length.
"""

from __future__ import annotations

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import unchecked
from sandbox.engine.store.heap.forms import WIDTH
from sandbox.engine.store.heap.memory import (
    ELEMENTS,
    FRONT,
    LENGTH,
    MOST_ITEMS,
    ROOM,
    SETTING,
    STRIDE,
    TOO_LONG,
    VALUE,
    Arena,
)


@unchecked
def put_item(arena: Arena, at: int, source: int) -> None:
    """From `arena.item`, to an address."""
    for i in range(arena.fact(arena.item[source], WIDTH)):
        arena.put(at + i, arena.item[source + i])


@unchecked
def take_item(arena: Arena, at: int, target: int) -> int:
    """From an address, to `arena.item`. Returns its width."""
    words = arena.heap.words
    width = arena.fact(words[at], WIDTH)
    for i in range(width):
        arena.item[target + i] = words[at + i]
    return width


@unchecked
def _lay_out(arena: Arena, header: int, front: int, room: int, stride: int) -> None:
    words = arena.heap.words
    old, old_stride = words[header + ELEMENTS], words[header + STRIDE]
    new = arena.take((front + room) * stride) + front * stride
    for index in range(words[header + LENGTH]):
        for i in range(old_stride):
            words[new + index * stride + i] = words[old + index * old_stride + i]
    arena.put(header + ELEMENTS, new)
    arena.put(header + STRIDE, stride)
    arena.put(header + ROOM, room)
    arena.put(header + FRONT, front)


@unchecked
def _move_start(arena: Arena, header: int, step: int) -> None:
    words = arena.heap.words
    arena.put(header + ELEMENTS, words[header + ELEMENTS] + step * words[header + STRIDE])
    arena.put(header + FRONT, words[header + FRONT] + step)
    arena.put(header + ROOM, words[header + ROOM] - step)


@unchecked
def add(arena: Arena, header: int, index: int, expected: int) -> None:
    """Insert the value. `expected` is the room to start with."""
    words = arena.heap.words
    length, stride = words[header + LENGTH], words[header + STRIDE]
    width, leading = arena.fact(arena.item[VALUE], WIDTH), index == 0 and length > 0
    arena.need(length < MOST_ITEMS, TOO_LONG)
    full = words[header + FRONT] == 0 if leading else length == words[header + ROOM]
    if full or width > stride:
        stride = max(stride, width)
        _lay_out(arena, header, length * leading, max(2 * length, expected), stride)
    if leading:
        _move_start(arena, header, -1)
    at = words[header + ELEMENTS] + index * stride
    for i in range(0 if leading else (length - index) * stride, 0, -1):
        arena.put(at + stride + i - 1, words[at + i - 1])
    put_item(arena, at, VALUE)
    arena.put(header + LENGTH, length + 1)


@kernel
def insert(arena: Arena, header: int, index: int) -> int:
    """A full deque loses an item at its other end."""
    words = arena.heap.words
    arena.begin()
    add(arena, header, index, 4)
    if 0 <= words[header + SETTING] < words[header + LENGTH]:
        _move_start(arena, header, index > 0)
        arena.put(header + LENGTH, words[header + LENGTH] - 1)
    return 0


@kernel
def extend(arena: Arena, header: int, source: int) -> int:
    words = arena.heap.words
    arena.need(words[header + LENGTH] + words[source + LENGTH] <= MOST_ITEMS, TOO_LONG)
    for index in range(words[source + LENGTH]):
        take_item(arena, words[source + ELEMENTS] + index * words[source + STRIDE], VALUE)
        insert(arena, header, words[header + LENGTH])
    return 0


@kernel
def replace(arena: Arena, header: int, index: int) -> int:
    words, width = arena.heap.words, arena.fact(arena.item[VALUE], WIDTH)
    arena.begin()
    if width > words[header + STRIDE]:
        _lay_out(arena, header, 0, words[header + ROOM], width)
    put_item(arena, words[header + ELEMENTS] + index * words[header + STRIDE], VALUE)
    return 0


@kernel
def remove(arena: Arena, header: int, start: int, stop: int) -> int:
    words = arena.heap.words
    length, stride = words[header + LENGTH], words[header + STRIDE]
    arena.begin()
    at, gap = words[header + ELEMENTS] + start * stride, (stop - start) * stride
    if start == 0 and stop < length:
        _move_start(arena, header, stop)
    else:
        for i in range((length - stop) * stride):
            arena.put(at + i, words[at + gap + i])
    arena.put(header + LENGTH, length - (stop - start))
    return 0


@kernel
def reorder(arena: Arena, header: int) -> int:
    """The stream has the old position of each item."""
    words = arena.heap.words
    length, stride, old = words[header + LENGTH], words[header + STRIDE], words[header + ELEMENTS]
    arena.begin()
    new = arena.take((length + 1) * stride)
    for index in range(length):
        for i in range(stride):
            words[new + index * stride + i] = words[old + arena.stream[index] * stride + i]
    arena.put(header + ELEMENTS, new)
    arena.put(header + ROOM, length + 1)
    arena.put(header + FRONT, 0)
    return 0
