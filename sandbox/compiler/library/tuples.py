"""A tuple whose length is known only at run time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sandbox.compiler.library import prelude
from sandbox.compiler.runtime.records import Compound


class ListedTuple(Compound):
    PARTS, stands_for = ("_items",), tuple
    _items: list[Any]

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Any]:
        yield from self._items

    def __getitem__(self, index: Any) -> Any:
        found = self._items[index]
        return ListedTuple(found) if isinstance(index, slice) else found

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, tuple) and prelude.lists_equal(self, other)

    def _deciding(self, other: Any) -> Any:
        """The two things whose order is that of the tuples."""
        if not isinstance(other, tuple):
            raise TypeError
        for i in range(min(len(self), len(other))):
            if not prelude.same_item(self[i], other[i]):
                return self[i], other[i]
        return len(self), len(other)

    def __lt__(self, other: Any) -> bool:
        own, others = self._deciding(other)
        return own < others

    def __gt__(self, other: Any) -> bool:
        own, others = self._deciding(other)
        return own > others

    def __le__(self, other: Any) -> bool:
        return self == other or self < other

    def __ge__(self, other: Any) -> bool:
        return self == other or self > other

    count, index = prelude.count, prelude.index


def listed_tuple(items: Any) -> Any:
    return ListedTuple(list(items))
