"""Iterators at the top of a file. Python's own cannot be looked into, or put back."""

from __future__ import annotations

import copy
import io
import itertools
from collections.abc import Callable, Collection, Iterator
from types import ModuleType
from typing import Any


class Count:
    """`itertools.count`, as plain attributes."""

    def __init__(self, start: Any = 0, step: Any = 1) -> None:
        itertools.count(start, step)  # for its errors
        self.value, self.step = start, step

    def __iter__(self) -> Count:
        return self

    def __next__(self) -> Any:
        value, self.value = self.value, self.value + self.step
        return value


class Cycle:
    """`itertools.cycle` of a collection, likewise."""

    items: tuple[Any, ...]
    at: int

    def __iter__(self) -> Cycle:
        return self

    def __next__(self) -> Any:
        item, self.at = self.items[self.at], (self.at + 1) % len(self.items)
        return item


def count(start: Any = 0, step: Any = 1) -> Count:
    return Count(start, step)


def cycle(items: Any, /) -> Iterator[Any]:
    if not (isinstance(items, Collection) and len(items)):
        return itertools.cycle(items)
    made = Cycle()
    made.items, made.at = tuple(items), 0
    return made


STORABLE = (Count, Cycle)
ITERTOOLS = ModuleType("itertools")  # what a behaviour gets by importing that
vars(ITERTOOLS).update(vars(itertools), count=count, cycle=cycle)
count.__module__ = cycle.__module__ = "itertools"  # the compiler is to treat them as Python's


class Undoable:
    """Any other iterator. It gives again what a tick took from it, if that tick is undone."""

    def __init__(self, iterator: Iterator[Any]) -> None:
        self._original = iterator
        # Empty, or an item and the rest. From Python 3.14 an `itertools.tee` cannot be deep-copied.
        self._rest: list[Any] = []

    def __iter__(self) -> Undoable:
        return self

    def __next__(self) -> Any:
        if not self._rest:
            self._rest.extend((next(self._original), []))
        item, self._rest = self._rest
        return item

    def __deepcopy__(self, memo: dict[int, Any]) -> Undoable:
        made = Undoable(copy.deepcopy(self._original, memo))
        rest, end = self._rest, made._rest
        while rest:  # too long a chain to recurse down
            item, rest = rest
            end.extend((copy.deepcopy(item, memo), []))
            end = end[1]
        return made

    def __getattr__(self, name: str) -> Any:
        return getattr(object() if name.startswith("_") else self._original, name)

    def way_back(self) -> Callable[[], None]:
        then = self._rest
        return lambda: setattr(self, "_rest", then)


def needs_undoing(value: Any) -> bool:
    """A file is left alone, since it is read by other means too."""
    return isinstance(value, Iterator) and not isinstance(value, (Undoable, io.IOBase, *STORABLE))
