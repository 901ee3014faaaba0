"""Stored lists and deques. Both tiers run this."""

from __future__ import annotations

import dis
import operator
import sys
from collections import deque
from collections.abc import Iterator, MutableSequence
from typing import Any

from sandbox.behaviour.runtime import AnyAgent, Shared
from sandbox.compiler.runtime.markers import compiling, interpreted, refuse, unchecked
from sandbox.engine.agent.views.base import View, by_copy, works_item_by_item
from sandbox.engine.store.heap import forms
from sandbox.engine.store.heap.changes import ITS_LENGTH
from sandbox.engine.store.heap.memory import ELEMENTS, LENGTH, OWN, SETTING, STRIDE

_FOR_A_SLICE = "this slice of a list in a field does not compile; assign a new list to the field"
_PLUS_EQUALS = next(
    bytes((each.opcode, each.arg or 0)) for each in dis.Bytecode("a += b") if each.argrepr == "+="
)


class SequenceView(View):
    __slots__ = ()

    @unchecked
    def _address(self, index: int) -> int:
        heap = self._access.heap
        at = self._side * heap.seen + self._at
        return heap.words[at + ELEMENTS] + index * heap.words[at + STRIDE]

    def _position(self, index: Any) -> int:
        """Where it is counted from the end, or is not there, the length has been read."""
        index, length = index + 0 if isinstance(index, int) else _whole(index), self._word(LENGTH)
        if not 0 <= index < length:
            self._note(ITS_LENGTH)
            if not -length <= index < 0:
                raise IndexError(f"{self.stands_for.__name__} index out of range")
            index += length
        return index

    def __getitem__(self, index: Any) -> Any:
        index = self._position(index)
        return self._item(self._address(index), index, True)

    def __setitem__(self, index: Any, value: Any) -> None:
        index = self._position(index)
        self._access.replace(self, index, value)

    def __delitem__(self, index: Any) -> None:
        self._read_all()
        index = self._position(index)
        self._access.remove(self, index, index + 1)

    def __iter__(self) -> Iterator[Any]:
        self._read_all()
        heap, index = self._access.heap, 0
        while index < heap.words[(at := self._side * heap.seen + self._at) + LENGTH]:
            place = heap.words[at + ELEMENTS] + index * heap.words[at + STRIDE]
            yield self._item(place, index, False)
            index += 1

    def __reversed__(self) -> Iterator[Any]:
        index = len(self) - 1
        while 0 <= index < self._word(LENGTH):
            yield self._item(self._address(index), index, False)
            index -= 1

    def __contains__(self, wanted: Any) -> bool:
        if not compiling() and isinstance(wanted, AnyAgent):
            return self._has_agent(wanted)
        return any(item == wanted for item in self)

    def _has_agent(self, wanted: AnyAgent) -> bool:
        """Without finding each of the others."""
        self._read_all()
        words, at = self._access.heap.words, self._base + self._at
        start, stride = self._base + words[at + ELEMENTS], max(words[at + STRIDE], 1)
        end = start + words[at + LENGTH] * stride
        items = zip(words[start:end:stride], words[start + 1 : end + 1 : stride], strict=True)
        return (forms.AGENT.tag, wanted.id) in items and self._access.meanings.agent(
            wanted.id
        ) == wanted

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, self.stands_for):
            return False if compiling() else NotImplemented
        return len(self) == len(other) and all(item == other[i] for i, item in enumerate(self))

    def __iadd__(self, items: Any) -> Any:
        if works_item_by_item(items):
            return list(self) + items
        self.extend(items)
        return self

    def append(self, item: Any, /) -> None:
        self._access.append(self, item, False)

    def extend(self, items: Any, /) -> None:
        self._access.extend(self, list(items))  # a copy, since it may be this one

    def clear(self) -> None:
        self._read_all()
        self._access.clear(self)

    def count(self, wanted: Any, /) -> int:
        return sum(1 for item in self if item == wanted)

    def index(self, wanted: Any, start: int = 0, stop: int = sys.maxsize, /) -> int:
        length = len(self)
        for i in range(_within(start, length), _within(stop, length)):
            if self._item(self._address(i), i, False) == wanted:
                return i
        raise ValueError(f"{wanted!r} is not in the {self.stands_for.__name__}")

    def remove(self, item: Any, /) -> None:
        index = self.index(item)
        self._access.remove(self, index, index + 1)

    def reverse(self) -> None:
        self._access.reorder(self, list(range(len(self) - 1, -1, -1)))

    def _pop(self, index: Any) -> Any:
        if len(self) == 0:
            raise IndexError(f"pop from empty {self.stands_for.__name__}")
        index = self._position(index)
        item = self._item(self._address(index), index, False)
        self._access.remove(self, index, index + 1)
        return item

    def _children(self) -> Any:
        words = self._access.heap.words
        places = map(self._address, range(self._word(LENGTH)))
        return [(i, words[at + OWN]) for i, at in enumerate(places) if forms.BY_TAG[words[at]].sort]


@interpreted
def _whole(index: Any) -> int:
    if isinstance(index, slice):
        raise TypeError("a deque cannot be sliced; slice list() of it")
    if not hasattr(index, "__index__"):
        raise TypeError(f"list indices must be integers or slices, not {type(index).__name__}")
    return operator.index(index)


def _within(bound: Any, length: int) -> int:
    bound = bound + 0 if isinstance(bound, int) else _whole(bound)
    return max(0, min(bound + length if bound < 0 else bound, length))


@by_copy("__lt__ __le__ __gt__ __ge__", "__imul__")
class ListView(SequenceView):
    __slots__ = ()
    stands_for = list

    def _bounds(self, part: slice) -> tuple[int, int]:
        length = len(self)
        start = 0 if part.start is None else _within(part.start, length)
        return start, length if part.stop is None else max(start, _within(part.stop, length))

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return SequenceView.__getitem__(self, index)
        if index.step is not None:
            return list(self)[index]
        start, stop = self._bounds(index)
        return [self._item(self._address(i), i, False) for i in range(start, stop)]

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, slice):
            refuse(_FOR_A_SLICE)
            self._through_copy("__setitem__", True, index, value)
        else:
            SequenceView.__setitem__(self, index, value)

    def __delitem__(self, index: Any) -> None:
        if not isinstance(index, slice):
            SequenceView.__delitem__(self, index)
        elif index.step is None:
            start, stop = self._bounds(index)
            self._access.remove(self, start, stop)
        else:
            refuse(_FOR_A_SLICE)
            self._through_copy("__delitem__", True, index)

    def __add__(self, other: Any) -> Any:
        return list(self) + other

    def __radd__(self, other: Any) -> Any:
        if not compiling() and type(other) is list and _is_adding_in_place():
            other.extend(self)
            return other
        return other + list(self)

    def __mul__(self, times: Any) -> Any:
        return list(self) * times

    __rmul__ = __mul__

    def copy(self) -> list[Any]:
        return list(self)

    _plain = copy

    def insert(self, index: Any, item: Any, /) -> None:
        self._access.insert(self, _within(index, len(self)), item)

    def pop(self, index: Any = -1, /) -> Any:
        return self._pop(index)

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        ranks = [item if key is None else key(item) for item in self]
        order = sorted(range(len(ranks)), key=lambda i: ranks[i], reverse=reverse)
        self._access.reorder(self, order)


def _is_adding_in_place() -> bool:
    """For `items += view`, Python asks the view before the list, and must get the same list."""
    frame = sys._getframe(2)
    return frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2] == _PLUS_EQUALS


@by_copy("__lt__ __le__ __gt__ __ge__ __add__ __mul__ __rmul__ copy", "__imul__ insert")
class DequeView(SequenceView):
    __slots__ = ()
    stands_for = deque

    @property
    def maxlen(self) -> int | None:
        return None if self._word(SETTING) < 0 else self._word(SETTING)

    def appendleft(self, item: Any, /) -> None:
        self._access.append(self, item, True)

    def extendleft(self, items: Any, /) -> None:
        for item in list(items):
            self.appendleft(item)

    def pop(self) -> Any:
        return self._pop(-1)

    def popleft(self) -> Any:
        return self._pop(0)

    def rotate(self, steps: int = 1, /) -> None:
        length = len(self)
        self._access.reorder(self, [(i - steps) % length for i in range(length)])

    def _plain(self) -> Any:
        return deque(self, self.maxlen)


class SharedItems(Shared):
    """For a sequence that others may be changing too."""

    __slots__ = ()

    def _add(self: Any, index: Any, value: Any, negated: bool) -> None:
        if isinstance(index, slice):
            self[index] = self[index] - value if negated else self[index] + value
            return
        index = self._position(index)
        old = self._item(self._address(index), index, False)
        path = self._beneath(index)
        self._access.add(self._shape, self._owner, path, len(path), old, value, negated)


class SharedListView(SharedItems, ListView):
    __slots__ = ()


class SharedDequeView(SharedItems, DequeView):
    __slots__ = ()


MutableSequence.register(SequenceView)  # for `match`
