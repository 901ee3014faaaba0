"""Finding and changing the keys of a dict or a set.

Its elements are *entries*, a key and a value, in the order that they came. One that is gone has
tag 0. A slot holds part of a key's hash, and its entry's number plus one.
"""

from __future__ import annotations

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import as_real, unchecked
from sandbox.engine.store.heap.forms import LOOSE, REALS, SKELETON, TRAITS, WIDTH, Form
from sandbox.engine.store.heap.memory import (
    ELEMENTS,
    KEY,
    KEY_WIDTH,
    KEYS,
    LENGTH,
    MASK,
    MOST_ITEMS,
    ROOM,
    SLOTS,
    STRIDE,
    TOO_LONG,
    USED,
    VALUE,
    Arena,
)
from sandbox.engine.store.heap.sequences import put_item
from sandbox.space.chance import draw

MISSING, UNSURE = -4, -5  # the second, if a key of another skeleton may yet be equal
_FEW = 4  # entries that are quicker to go through than to hash
_VARIED = 2  # `KEYS` is this, or 4 times the skeleton of them all; plus `LOOSE` if any is
_LOW, _WORD = (1 << 31) - 1, (1 << 64) - 1
_ODD = 0xD1342543DE82EF95


@unchecked
def _leaf(words: memoryview, at: int, reals: int, i: int) -> int:
    """A whole float counts as its int."""
    word = words[at + 1 + i]
    if reals >> i & 1:
        number = as_real(word)
        if -9e18 < number < 9e18 and float(int(number)) == number:
            return int(number)
    return word


@unchecked
def _mixed(total: int, last: int) -> int:
    """Keys that differ a little in the last leaf have slots side by side."""
    return draw(total, last & ~3, 0) & ~3 | last & 3


@unchecked
def hash_of(arena: Arena, words: memoryview, at: int) -> int:
    total, last, reals = 0, arena.fact(words[at], SKELETON), arena.fact(words[at], REALS)
    for i in range(arena.fact(words[at], WIDTH) - 1):
        total, last = (total + last) * _ODD & _WORD, _leaf(words, at, reals, i)
        if reals >> i & 1 and last == words[at + 1 + i] != 0:  # a float's low bits are often zeros
            last = draw(last, 0, 0)
    return _mixed(total, last)


@unchecked
def find_quickly(arena: Arena, form: Form, base: int, header: int) -> int:
    """`find`, for machine code that knows the key's form. It gives `UNSURE` if it finds nothing."""
    words, item, at = arena.heap.words, arena.item, base + header
    if form.reals or form.leaves > 3 or not (mask := words[at + MASK]):
        return UNSURE
    total, last = 0, form.skeleton_number
    for i in range(form.leaves):
        total, last = (total + last) * _ODD & _WORD, item[KEY + 1 + i]
    hashed = _mixed(total, last)
    place = hashed & mask
    while slot := words[base + words[at + SLOTS] + place]:
        if (slot ^ hashed) & ~_LOW == 0:
            entry = words[at + ELEMENTS] + ((slot & _LOW) - 1) * words[at + STRIDE]
            if words[base + entry] != form.tag:
                return UNSURE
            differences = 0
            for i in range(form.leaves):
                differences |= words[base + entry + 1 + i] ^ item[KEY + 1 + i]
            if not differences:
                return entry
        place = (place + 1) & mask
    return UNSURE


@unchecked
def _has_key(arena: Arena, entry: int) -> bool:
    words, item = arena.heap.words, arena.item
    tag, wanted = words[entry], item[KEY]
    if tag != wanted and arena.fact(tag, SKELETON) != arena.fact(wanted, SKELETON):
        return False
    own, given = arena.fact(tag, REALS), arena.fact(wanted, REALS)
    for i in range(arena.fact(tag, WIDTH) - 1):
        if _leaf(words, entry, own, i) != _leaf(item, KEY, given, i):
            return False
    return True


@kernel
def find(arena: Arena, base: int, header: int) -> int:
    """The address of the key's entry. `base` is that of the copy to look in."""
    words, at = arena.heap.words, base + header
    elements, stride, mask = words[at + ELEMENTS], words[at + STRIDE], words[at + MASK]
    hashed = hash_of(arena, arena.item, KEY) if mask else 0
    slots, i = base + words[at + SLOTS], hashed & mask
    while words[slots + i] != 0 if mask else i < words[at + USED]:
        slot = words[slots + i] if mask else i + 1
        entry = elements + ((slot & _LOW) - 1) * stride
        if slot & ~_LOW == hashed & ~_LOW and _has_key(arena, base + entry):
            return entry
        i = (i + 1) & mask if mask else i + 1
    keys, given = words[at + KEYS], _key_facts(arena)
    return UNSURE if (keys | given) & LOOSE and keys not in (0, given) else MISSING


@unchecked
def _key_facts(arena: Arena) -> int:
    tag = arena.item[KEY]
    return 4 * arena.fact(tag, SKELETON) + (arena.fact(tag, TRAITS) & LOOSE)


@unchecked
def _give_slot(arena: Arena, header: int, entry: int, number: int) -> None:
    words = arena.heap.words
    if mask := words[header + MASK]:
        slots, hashed = words[header + SLOTS], hash_of(arena, words, entry)
        i = hashed & mask
        while words[slots + i]:
            i = (i + 1) & mask
        arena.put(slots + i, hashed & ~_LOW | number + 1)


@unchecked
def _lay_out(arena: Arena, header: int, room: int, key_width: int, value_width: int) -> None:
    words = arena.heap.words
    old, old_stride = words[header + ELEMENTS], words[header + STRIDE]
    old_key_width, stride, slots = words[header + KEY_WIDTH], key_width + value_width, 0
    while room > _FEW and 2 * slots < 3 * room:
        slots = max(2 * slots, 16)
    first_slot = arena.take(slots + room * stride)
    for i in range(slots):
        words[first_slot + i] = 0
    arena.put(header + SLOTS, first_slot)
    arena.put(header + MASK, max(slots - 1, 0))
    new, kept = first_slot + slots, 0
    for index in range(words[header + USED]):
        source, target = old + index * old_stride, new + kept * stride
        if words[source]:
            for i in range(old_stride):
                words[target + i + (key_width - old_key_width) * (i >= old_key_width)] = words[
                    source + i
                ]
            _give_slot(arena, header, target, kept)
            kept += 1
    arena.put(header + ELEMENTS, new)
    arena.put(header + STRIDE, stride)
    arena.put(header + KEY_WIDTH, key_width)
    arena.put(header + ROOM, room)
    arena.put(header + USED, kept)


@unchecked
def add(arena: Arena, header: int, expected: int) -> int:
    """An entry for a key that it lacks. `expected` is the room to start with."""
    words = arena.heap.words
    length, own = words[header + LENGTH], words[header + KEY_WIDTH]
    key_width = max(own, arena.fact(arena.item[KEY], WIDTH))
    value_width = max(words[header + STRIDE] - own, arena.fact(arena.item[VALUE], WIDTH))
    arena.need(length < MOST_ITEMS, TOO_LONG)
    full = words[header + USED] == words[header + ROOM]
    if full or key_width + value_width > words[header + STRIDE]:
        _lay_out(arena, header, max(2 * length, expected), key_width, value_width)
    number, keys, given = words[header + USED], words[header + KEYS], _key_facts(arena)
    entry = words[header + ELEMENTS] + number * words[header + STRIDE]
    put_item(arena, entry, KEY)
    put_item(arena, entry + key_width, VALUE)
    _give_slot(arena, header, entry, number)
    arena.put(header + USED, number + 1)
    arena.put(header + LENGTH, length + 1)
    arena.put(header + KEYS, given if keys in (0, given) else _VARIED | (keys | given) & LOOSE)
    return entry


@kernel
def put(arena: Arena, header: int, entry: int) -> int:
    """Give that entry the value; or if it is below 0, make one with the key."""
    words = arena.heap.words
    arena.begin()
    if entry < 0:
        return add(arena, header, _FEW)
    stride, key_width = words[header + STRIDE], words[header + KEY_WIDTH]
    width = arena.fact(arena.item[VALUE], WIDTH)
    if key_width + width > stride:
        before = 0
        for at in range(words[header + ELEMENTS], entry, stride):
            before += words[at] != 0
        _lay_out(arena, header, words[header + ROOM], key_width, width)
        entry = words[header + ELEMENTS] + before * (key_width + width)
    put_item(arena, entry + key_width, VALUE)
    return entry


@kernel
def drop(arena: Arena, header: int, entry: int) -> int:
    """Its slot stays taken, so room at the end is given up with it."""
    words = arena.heap.words
    arena.begin()
    arena.put(entry, 0)
    arena.put(header + LENGTH, words[header + LENGTH] - 1)
    used, elements, stride = words[header + USED], words[header + ELEMENTS], words[header + STRIDE]
    while used and not words[elements + (used - 1) * stride]:
        used -= 1
    arena.put(header + ROOM, words[header + ROOM] - words[header + USED] + used)
    arena.put(header + USED, used)
    return 0


@kernel
def clear(arena: Arena, header: int) -> int:
    arena.begin()
    arena.put(header + LENGTH, 0)
    arena.put(header + USED, 0)
    arena.put(header + ROOM, 0)
    arena.put(header + MASK, 0)
    return 0
