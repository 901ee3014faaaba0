"""Local dicts and sets, written in the subset as `prelude` is.

Each is four local lists: its keys in the order they came, their values, a hash table of positions
among the keys, and a count of the times its keys have changed. A set is walked in sorted order, as
the host's sets are.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from sandbox.compiler.library.prelude import same_item
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Handle, Strings

_EMPTY = -1
_WORD = (1 << 64) - 1  # constants are worked out in Python, where nothing wraps
_NO_DEFAULT = object()


# These have no Python meaning. `primitives` gives them their machine code.
def assembled(cls: type, lists: Any) -> Any: ...
def lists_of(table: Any) -> Any: ...


def is_local(table: Any) -> Any: ...


def new(cls: type, given: Any = (), /, **named: Any) -> Any:
    table = assembled(cls, ([], [], [_EMPTY for _ in range(16)], [0]))
    update(table, given)
    for name, value in named.items():
        put(table, name, value)
    return table


@unchecked
def _hash(key: Any) -> int:
    """Equal for equal keys, as 1 and 1.0 are."""
    if isinstance(key, (list, dict, set, deque)):
        raise TypeError
    if isinstance(key, tuple):
        mixed = 0
        for item in key:
            mixed = (mixed * 1_000_003 + _hash(item)) & _WORD
        return mixed
    if isinstance(key, (int, float)):
        return math.floor(key * 65536.0) if math.fabs(key) < 1e14 else int(key) if _fits(key) else 0
    if isinstance(key, str):
        return Strings.code(None, key)  # type: ignore[arg-type]
    return key._row if isinstance(key, Handle) else 0


def _fits(number: float) -> bool:
    return math.fabs(number) < 9e18


@unchecked
def _first_slot(key: Any, length: int) -> int:
    return ((_hash(key) * 0x9E3779B97F4A7C15 & _WORD) >> 32) & (length - 1)


def _slot(table: Any, key: Any) -> int:
    """Where the key's position is, or would be."""
    keys, _, slots, _ = lists_of(table)
    at = _first_slot(key, len(slots))
    while slots[at] != _EMPTY and not same_item(keys[slots[at]], key):
        at = (at + 1) & (len(slots) - 1)
    return at


def _position(table: Any, key: Any) -> int:
    return lists_of(table)[2][_slot(table, key)]


def _rehash(table: Any) -> None:
    keys, _, slots, _ = lists_of(table)
    while len(slots) < 3 * len(keys) or len(slots) & (len(slots) - 1):
        slots.append(_EMPTY)
    for at in range(len(slots)):
        slots[at] = _EMPTY
    for position, key in enumerate(keys):
        at = _first_slot(key, len(slots))
        while slots[at] != _EMPTY:
            at = (at + 1) & (len(slots) - 1)
        slots[at] = position


def put(table: Any, key: Any, value: Any = None, /) -> None:
    keys, values, slots, changes = lists_of(table)
    at = _slot(table, key)
    if slots[at] != _EMPTY:
        values[slots[at]] = value
        return
    slots[at] = len(keys)
    keys.append(key)
    values.append(value)
    changes[0] += 1
    if 2 * len(keys) > len(slots):
        _rehash(table)


def add(table: Any, key: Any, /) -> None:
    put(table, key)


def update(table: Any, given: Any, /) -> None:
    if isinstance(given, dict) and isinstance(table, dict):
        update(table, given.items())
    elif isinstance(given, tuple) and len(given) > 1:  # or `put` would be inlined for each
        update(table, list(given))
    elif isinstance(table, set):
        for key in given:
            put(table, key)
    else:
        for key, value in given:
            put(table, key, value)


def length(table: Any) -> int:
    return len(lists_of(table)[0])


def contains(table: Any, key: Any) -> bool:
    return _position(table, key) != _EMPTY


def item(table: Any, key: Any) -> Any:
    position = _position(table, key)
    if position == _EMPTY:
        raise KeyError
    return lists_of(table)[1][position]


def get(table: Any, key: Any, default: Any = None, /) -> Any:
    position = _position(table, key)
    return default if position == _EMPTY else lists_of(table)[1][position]


def setdefault(table: Any, key: Any, default: Any = None, /) -> Any:
    if key not in table:
        put(table, key, default)
    return table[key]


def pop(table: Any, key: Any, default: Any = _NO_DEFAULT, /) -> Any:
    keys, values, _, changes = lists_of(table)
    position = _position(table, key)
    if position == _EMPTY:
        if default is _NO_DEFAULT:
            raise KeyError
        return default
    keys.pop(position)
    changes[0] += 1
    _rehash(table)
    return values.pop(position)


def clear(table: Any, /) -> None:
    keys, values, _, changes = lists_of(table)
    changes[0] += len(keys)
    keys.clear()
    values.clear()
    _rehash(table)


def remove(table: Any, key: Any, /) -> None:
    pop(table, key)


def discard(table: Any, key: Any, /) -> None:
    pop(table, key, None)


def from_keys(keys: Any, value: Any = None, /) -> Any:
    return {key: value for key in keys}  # noqa: C420


def copy(table: Any, /) -> Any:
    return new(type(table), table)


def items(table: Any, /) -> Iterator[Any]:
    keys, values, _, changes = lists_of(table)
    before = changes[0]
    for position in range(len(keys)):
        yield keys[position], values[position]
        if changes[0] != before:
            raise RuntimeError


def keys(table: Any, /) -> Iterator[Any]:
    for key, _ in items(table):
        yield key


def values(table: Any, /) -> Iterator[Any]:
    for _, value in items(table):
        yield value


def members(table: Any) -> Any:
    return sorted(lists_of(table)[0]) if isinstance(table, set) else keys(table)


VIEWS = (items, keys, values)  # compiled as iterators, which Python's are not
METHODS: dict[tuple[type, str], Callable[..., Any]] = {
    **{(dict, each.__name__): each for each in (*VIEWS, clear, copy, get, pop, setdefault, update)},
    **{(set, each.__name__): each for each in (add, clear, copy, discard, remove, update)},
}
