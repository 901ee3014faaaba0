"""A local `deque`: a list whose items begin part of the way along it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any

from sandbox.compiler.library import prelude
from sandbox.compiler.runtime.records import Compound

_FIRST, _CHANGES = range(2)


class LocalDeque(Compound):
    PARTS, stands_for = ("_items", "_state", "maxlen"), deque
    _items: list[Any]
    _state: list[int]
    maxlen: int | None

    def __len__(self) -> int:
        return len(self._items) - self._state[_FIRST]

    def _place(self, index: Any) -> int:
        if not isinstance(index, int) or not -len(self) <= index < len(self):
            raise IndexError
        return index + (len(self._items) if index < 0 else self._state[_FIRST])

    def __getitem__(self, index: Any) -> Any:
        return self._items[self._place(index)]

    def __setitem__(self, index: Any, item: Any) -> None:
        self._items[self._place(index)] = item

    def __delitem__(self, index: Any) -> None:
        self._items.pop(self._place(index))
        self._state[_CHANGES] += 1

    def __iter__(self) -> Iterator[Any]:
        before = self._state[_CHANGES]
        for at in range(self._state[_FIRST], len(self._items)):
            yield self._items[at]
            if self._state[_CHANGES] != before:
                raise RuntimeError

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, deque) and prelude.lists_equal(self, other)

    def __iadd__(self, items: Any) -> Any:
        self.extend(items)
        return self

    def append(self, item: Any, /) -> None:
        self._items.append(item)
        self._state[_CHANGES] += 1
        if self.maxlen is not None and len(self) > self.maxlen:
            self.popleft()

    def appendleft(self, item: Any, /) -> None:
        items, state = self._items, self._state
        if state[_FIRST] == 0:
            length = len(items)
            state[_FIRST] = room = length // 2 + 1
            for _ in range(room):
                items.append(item)
            for at in range(length - 1, -1, -1):
                items[at + room] = items[at]
        state[_FIRST] -= 1
        state[_CHANGES] += 1
        items[state[_FIRST]] = item
        if self.maxlen is not None and len(self) > self.maxlen:
            self.pop()

    def pop(self) -> Any:
        item = self[-1]
        prelude.list_shorten(self._items, len(self._items) - 1)
        self._state[_CHANGES] += 1
        return item

    def popleft(self) -> Any:
        item, items, state = self[0], self._items, self._state
        state[_FIRST] += 1
        state[_CHANGES] += 1
        if state[_FIRST] > (length := len(self)) + 16:
            for at in range(length):
                items[at] = items[at + state[_FIRST]]
            prelude.list_shorten(items, length)
            state[_FIRST] = 0
        return item

    def extend(self, items: Any, /) -> None:
        for item in _steady(items):
            self.append(item)

    def extendleft(self, items: Any, /) -> None:
        for item in _steady(items):
            self.appendleft(item)

    def insert(self, index: int, item: Any, /) -> None:
        if len(self) == self.maxlen:
            raise IndexError
        at = max(index + len(self), 0) if index < 0 else index
        self._items.insert(self._state[_FIRST] + min(at, len(self)), item)
        self._state[_CHANGES] += 1

    def remove(self, item: Any, /) -> None:
        del self[self.index(item)]

    def clear(self) -> None:
        self._state[_CHANGES] += len(self)
        self._state[_FIRST] = len(self._items)

    def rotate(self, n: int = 1, /) -> None:
        steps = n % max(len(self), 1)
        for _ in range(steps if 2 * steps <= len(self) else 0):
            self.appendleft(self.pop())
        for _ in range(len(self) - steps if 2 * steps > len(self) else 0):
            self.append(self.popleft())
        self._state[_CHANGES] += len(self) > 1

    def reverse(self) -> None:
        prelude.list_reverse(self)
        self._state[_CHANGES] += 1

    def copy(self) -> Any:
        return new_deque(self, self.maxlen)

    count, index = prelude.count, prelude.index


def _steady(items: Any) -> Any:
    """A deque may be extended by itself, and a loop over a tuple would be written out."""
    return list(items) if isinstance(items, (deque, tuple)) else items


def new_deque(iterable: Any = (), maxlen: Any = None) -> Any:
    if maxlen is not None and (not isinstance(maxlen, int) or maxlen < 0):
        raise ValueError
    items = list(iterable)
    first = 0 if maxlen is None else max(len(items) - maxlen, 0)
    return LocalDeque(items, [first, 0], None if maxlen is None else maxlen + 0)
