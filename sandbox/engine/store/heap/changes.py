"""What a first run does to a shared container: noted for its own call, and written down to land.

An item is known by its *path*, the keys that lead to it from a field, in `Arena.path`. Its
*thing* is a hash of the field, the row and those keys. A container's length is a thing beneath it.
"""

from __future__ import annotations

from collections.abc import Iterator

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import unchecked
from sandbox.engine.store.heap.forms import WIDTH
from sandbox.engine.store.heap.memory import CALL, MARKED, MARKS, PATH_END, SENT, VALUE, Arena
from sandbox.engine.store.heap.tables import hash_of
from sandbox.space.chance import draw, slot_for

# A change is these words, then its keys and its value. It is to the thing at depth `NOTED`, and can
# land only if the item at depth `NEEDED` is still there.
VERB, FLAGS, LINE, CALLER, ROOT, THING, DEPTH, NOTED, NEEDED, INDEX, FIRST_KEY = range(11)
# The stores, of which one caller's land; then those that all land, in id order.
SET, DELETE, REMOVE, INSERT, ADD, APPEND, EXTEND, PLUS, MINUS, NOTHING = range(10)
REPLACES, RESIZES, ONLY_RESIZES, GUARDED, LENGTH_GUARDED = 1, 2, 4, 8, 16  # the flags
ITSELF, EACH_ITEM, ITS_LENGTH = range(3)  # what is read of the end of a path
FOLLOWS, HAD_READ = 1, 2  # of a read, that the call has changed it; and had read it before that

# What one call has done to a thing. Twice one of the first three says so of a thing beneath it.
_READ, _CHANGED, _GUARDED, _READ_EACH, _REPLACED, _BOTH = 1, 4, 16, 64, 128, 256
_OWN = 9  # bits


@unchecked
def along(
    arena: Arena, words: memoryview, at: int, root: int, depth: int, of_length: bool
) -> Iterator[tuple[int, int]]:
    """The field's thing and each beneath it on the path, with how many are yet to come."""
    thing = draw(root, 0, 0)
    for left in range(depth + of_length, -1, -1):
        yield thing, left
        if left > of_length:
            thing = draw(thing, hash_of(arena, words, at), 1)
            at += arena.fact(words[at], WIDTH)
        else:
            thing = draw(thing, 1, 0)


def steps(flags: int) -> range:
    """0 stands for the thing that is changed, and 1 for its container's length."""
    return range(flags & ONLY_RESIZES != 0, 1 + (flags & (RESIZES | ONLY_RESIZES) != 0))


@unchecked
def _mark(arena: Arena, thing: int, marks: int) -> int:
    """Returns the marks that it had."""
    table, call = arena.marks, arena.status[CALL]
    mask = len(table) // 3 - 1
    slot = slot_for(thing, mask)
    while table[3 * slot + 1] == call and table[3 * slot] != thing:
        slot = (slot + 1) & mask
    known = table[3 * slot + 1] == call
    before = table[3 * slot + 2] * known
    table[3 * slot], table[3 * slot + 1], table[3 * slot + 2] = thing, call, before | marks
    arena.status[MARKED] += not known
    return before


@unchecked
def _begin(arena: Arena, call: int, depth: int) -> None:
    arena.begin()
    if arena.status[CALL] != call:
        arena.status[CALL], arena.status[MARKED] = call, 0
    arena.need(6 * (arena.status[MARKED] + depth + 2) < len(arena.marks), MARKS)


@unchecked
def _mark_path(arena: Arena, root: int, depth: int, of_length: bool, above: int, marks: int) -> int:
    """Returns the marks that were on it, above it or beneath it, and higher up its own."""
    met = own = 0
    for thing, left in along(arena, arena.path, 0, root, depth, of_length):
        if own & _READ_EACH and (left or not of_length):
            met |= _READ
        own = _mark(arena, thing, above if left else marks)
        met |= own & (_READ | _CHANGED | _GUARDED | _REPLACED)
    return met | own >> 1 & (_READ | _CHANGED | _GUARDED) | own << _OWN


@kernel
def note_read(arena: Arena, call: int, root: int, depth: int, part: int) -> int:
    _begin(arena, call, depth)
    marks = _READ_EACH | 2 * _READ if part == EACH_ITEM else _READ
    met = _mark_path(arena, root, depth, part == ITS_LENGTH, 2 * _READ, marks)
    if not met & _CHANGED:
        return 0
    _mark(arena, draw(root, 0, 0), _BOTH)
    return FOLLOWS | HAD_READ * (met & _GUARDED != 0)


@kernel
def note_change(
    arena: Arena, call: int, root: int, depth: int, noted: int, needed: int, flags: int
) -> int:
    """Returns twice the change's address, plus one if the call must run again.

    It must if its changes would not land in the order that it made them.
    """
    words, keys = arena.heap.words, arena.status[PATH_END]
    _begin(arena, call, depth)
    width = arena.fact(arena.item[VALUE], WIDTH)
    change = arena.take(FIRST_KEY + keys + width)
    for i in range(keys + width):
        words[change + FIRST_KEY + i] = arena.path[i] if i < keys else arena.item[VALUE + i - keys]
    again = needed > 0 and _mark_path(arena, root, needed, False, 0, 0) & _REPLACED != 0
    for step in steps(flags):
        if flags & GUARDED << step:  # as a kill comes
            break
        of_length, replaces = step == 1, step == 0 and flags & REPLACES != 0
        level = noted - (of_length and flags & RESIZES != 0)
        met = _mark_path(
            arena, root, level, of_length, 2 * _CHANGED, _CHANGED | _REPLACED * replaces
        )
        again |= replaces and met >> _OWN & 2 * _CHANGED != 0
        again |= met & (_READ | _CHANGED | _GUARDED) == _READ | _CHANGED
        if met & _READ and not met >> _OWN & _GUARDED:
            flags |= GUARDED << step
            _mark_path(arena, root, level, of_length, 2 * _GUARDED, _GUARDED)
            _mark(arena, draw(root, 0, 0), _BOTH)
    for thing, _ in along(arena, arena.path, 0, root, noted, False):
        words[change + THING] = thing
    words[change + FLAGS], words[change + ROOT], words[change + DEPTH] = flags, root, depth
    words[change + NOTED], words[change + NEEDED] = noted, needed
    words[change + CALLER], arena.status[SENT] = arena.running[0], 1
    return 2 * change + again


@kernel
def note_kill(arena: Arena, call: int, root: int) -> int:
    """Returns 1 if the call has read something in the field, or 2 if it has changed that too."""
    _begin(arena, call, 0)
    marks = _mark(arena, draw(root, 0, 0), 0)
    return (marks & 3 * _READ != 0) + (marks & _BOTH != 0)
