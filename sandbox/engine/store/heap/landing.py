"""Carrying out the changes to one field's containers."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import as_real, as_word, unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store.heap import sequences, streams, tables
from sandbox.engine.store.heap.changes import (
    ADD,
    APPEND,
    DELETE,
    DEPTH,
    EXTEND,
    FIRST_KEY,
    INDEX,
    INSERT,
    REMOVE,
    SET,
    VERB,
)
from sandbox.engine.store.heap.forms import (
    COUNTS,
    DEFAULTS,
    FLAT,
    INT,
    RAW,
    REALS,
    SEQUENCE,
    SKELETON,
    SORT,
    TABLE,
    TRAITS,
    WIDTH,
)
from sandbox.engine.store.heap.memory import (
    CELLS,
    ELEMENTS,
    JOURNALLED,
    KEY,
    KEY_WIDTH,
    LENGTH,
    OWN,
    STRIDE,
    VALUE,
    Arena,
)

_INT = INT.tag


class Landing(Record):
    changes: memoryview  # their addresses, in the order that they land
    rows: memoryview
    roots: memoryview  # by row
    reached: memoryview  # the change under way, and the journal's length before it

    def __init__(self, changes: np.ndarray, rows: np.ndarray, roots: np.ndarray) -> None:
        super().__init__()
        self.changes, self.rows, self.roots = changes.data, rows.data, roots.data
        self.reached = np.zeros(2, np.int64).data


@unchecked
def look_up(arena: Arena, base: int, header: int) -> int:
    """The address of the key's item or cell; or one below 0."""
    words, index = arena.heap.words, arena.item[KEY + 1]
    sort = arena.fact(words[base + header], SORT)
    if sort == TABLE:
        entry = tables.find(arena, base, header)
        return entry if entry < 0 else entry + words[base + header + KEY_WIDTH]
    if arena.item[KEY] != _INT or not 0 <= index < words[base + header + LENGTH]:
        return tables.UNSURE
    if sort == RAW:
        return header + CELLS + index
    return words[base + header + ELEMENTS] + index * words[base + header + STRIDE]


@kernel
def put_default(arena: Arena, header: int) -> int:
    """Returns the entry that it has made for the key."""
    arena.begin()
    if arena.fact(arena.heap.words[header], TRAITS) & COUNTS:
        arena.item[VALUE], arena.item[VALUE + 1] = _INT, 0
    else:
        streams.take_default(arena, header)
    return tables.add(arena, header, 4)


@kernel
def put_cells(arena: Arena, header: int, count: int) -> int:
    """The stream has the index of each, and then the word for each."""
    arena.begin()
    for i in range(count):
        arena.put(header + CELLS + arena.stream[i], arena.stream[count + i])
    return 0


@unchecked
def _add_to_value(arena: Arena, at: int, own: int, is_cell: bool) -> bool:
    """What is at that address, if the sum has the form of one or the other."""
    words, item = arena.heap.words, arena.item
    given, reals = arena.fact(item[VALUE], REALS), arena.fact(own, REALS)
    alike = is_cell or arena.fact(own, SKELETON) == arena.fact(item[VALUE], SKELETON)
    if not alike or given | reals not in (given, reals):
        return False
    for i in range(arena.fact(item[VALUE], WIDTH) - 1):
        a, b = words[at + (not is_cell) + i], item[VALUE + 1 + i]
        if (given | reals) >> i & 1:
            x = as_real(a) if reals >> i & 1 else float(a)
            item[VALUE + 1 + i] = as_word(x + (as_real(b) if given >> i & 1 else float(b)))
        elif (a < 0) == (b < 0) and not -(1 << 62) <= a // 2 + b // 2 < (1 << 62) - 1:
            return False
        else:
            item[VALUE + 1 + i] = a + b
    if given | reals != given:
        item[VALUE] = own
    return True


@unchecked
def _resize(arena: Arena, at: int, verb: int, index: int) -> bool:
    """An index of -1 is the end; or to remove, everything."""
    words, sort = arena.heap.words, arena.fact(arena.heap.words[at], SORT)
    if sort == TABLE and verb == REMOVE and index < 0:
        return tables.clear(arena, words[at + OWN]) == 0
    if sort != SEQUENCE:
        return False
    header = words[at + OWN]
    length = words[header + LENGTH]
    if index + (verb == REMOVE) > length:
        return False
    if verb == REMOVE:
        sequences.remove(arena, header, max(index, 0), length if index < 0 else index + 1)
    elif verb == EXTEND:
        sequences.extend(arena, header, arena.item[VALUE + OWN])
    else:
        sequences.insert(arena, header, length if index < 0 else index)
    return True


@unchecked
def _land(arena: Arena, change: int, roots: memoryview, row: int) -> bool:
    words, key, parent = arena.heap.words, change + FIRST_KEY, 0
    verb, sort, at = words[change + VERB], FLAT, roots[row]
    for left in range(words[change + DEPTH] - 1, -1, -1):
        if at < 0 or (sort := arena.fact(words[at], SORT)) == FLAT or (sort == RAW and left):
            return False
        parent, key = words[at + OWN], key + sequences.take_item(arena, key, KEY)
        at = look_up(arena, 0, parent)
        wanted = at == tables.MISSING and (left > 0 or verb > DELETE)
        if wanted and arena.fact(words[parent], TRAITS) & (DEFAULTS | COUNTS):
            at = put_default(arena, parent) + words[parent + KEY_WIDTH]
    if at < 0 and not (at == tables.MISSING and verb == SET):
        return False
    sequences.take_item(arena, key, VALUE)
    if verb == SET and not parent:
        roots[row] = key if arena.fact(words[key], SORT) == FLAT else words[key + OWN]
        return True
    if verb in (REMOVE, INSERT, APPEND, EXTEND):
        return sort != RAW and _resize(arena, at, verb, words[change + INDEX])
    if verb > ADD or sort == FLAT or (verb == DELETE and sort != TABLE):
        return False
    if verb == ADD and not _add_to_value(
        arena, at, words[parent if sort == RAW else at], sort == RAW
    ):
        return False
    if sort == RAW:
        arena.put(at, arena.item[VALUE + 1])
    elif sort == SEQUENCE:
        sequences.replace(arena, parent, arena.item[KEY + 1])
    elif verb == DELETE:
        tables.drop(arena, parent, at - words[parent + KEY_WIDTH])
    else:
        tables.put(arena, parent, at - words[parent + KEY_WIDTH])
    return True


@kernel
def land(arena: Arena, landing: Landing, start: int) -> int:
    """Returns the first that it leaves to Python."""
    for i in range(start, len(landing.changes)):
        arena.begin()
        landing.reached[0], landing.reached[1] = i, arena.status[JOURNALLED]
        if not _land(arena, landing.changes[i], landing.roots, landing.rows[i]):
            return i
    return len(landing.changes)
