"""Local `defaultdict`, `Counter` and `OrderedDict`. Each keeps its items in a local dict."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from sandbox.compiler.runtime.records import Compound


class LocalMapping(Compound):
    PARTS: ClassVar[tuple[str, ...]] = ("_table",)
    _table: dict[Any, Any]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._table, name)

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Any]:
        yield from self._table

    def __contains__(self, key: Any) -> bool:
        return key in self._table

    def __getitem__(self, key: Any) -> Any:
        return self._table[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._table[key] = value

    def __delitem__(self, key: Any) -> None:
        del self._table[key]

    def copy(self) -> Any:
        return type(self)(self._table.copy())


class LocalDefaultDict(LocalMapping):
    PARTS, stands_for = ("_table", "default_factory"), defaultdict

    def __getitem__(self, key: Any) -> Any:
        if self.default_factory is not None and key not in self._table:
            self._table[key] = self.default_factory()
        return self._table[key]

    def copy(self) -> Any:
        return LocalDefaultDict(self._table.copy(), self.default_factory)


class LocalOrderedDict(LocalMapping):
    stands_for = OrderedDict

    def move_to_end(self, key: Any, last: bool = True) -> None:
        table = self._table
        value = table.pop(key)
        if last:
            table[key] = value
        else:
            pairs = [(key, value), *table.items()]
            table.clear()
            table.update(pairs)

    def popitem(self, last: bool = True) -> Any:
        key = list(self._table)[-1 if last else 0]
        return key, self._table.pop(key)


class Counting:
    """A Counter's own methods, for any mapping with `get`, `items` and `[key] =`. Both tiers."""

    __slots__ = ()

    def _count(self: Any, key: Any, amount: Any) -> None:
        self[key] = self.get(key, 0) + amount

    def update(self: Any, given: Any = None, /, **named: Any) -> None:
        if isinstance(given, dict):
            was_empty = len(self) == 0
            for key, amount in list(given.items()):
                self[key] = amount if was_empty else self.get(key, 0) + amount
        elif given is not None:
            for key in list(given) if isinstance(given, tuple) else given:
                self._count(key, 1)
        for key, amount in named.items():
            self._count(key, amount)

    def subtract(self: Any, given: Any = None, /, **named: Any) -> None:
        if isinstance(given, dict):
            for key, amount in list(given.items()):
                self[key] = self.get(key, 0) - amount
        elif given is not None:
            for key in given:
                self._count(key, -1)
        for key, amount in named.items():
            self[key] = self.get(key, 0) - amount

    def total(self: Any) -> Any:
        return sum(amount for _, amount in self.items())

    def most_common(self: Any, n: Any = None) -> list[Any]:
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]

    def elements(self: Any) -> Iterator[Any]:
        for key, amount in self.items():
            for _ in range(amount):
                yield key

    def _keep_positive(self: Any) -> Any:
        for key in [key for key, amount in self.items() if not amount > 0]:
            del self[key]
        return self

    def __iadd__(self: Any, other: Any) -> Any:
        for key, amount in list(other.items()):
            self._count(key, amount)
        return self._keep_positive()

    def __isub__(self: Any, other: Any) -> Any:
        for key, amount in list(other.items()):
            self[key] = self.get(key, 0) - amount
        return self._keep_positive()

    def __add__(self, other: Any) -> Any:
        result = _copy_beside(self, other)
        result += other
        return result

    def __sub__(self, other: Any) -> Any:
        result = _copy_beside(self, other)
        result -= other
        return result


def _copy_beside(counts: Any, other: Any) -> Any:
    if not isinstance(other, Counter):
        raise TypeError(f"a Counter is combined with a Counter, not with {other!r}")
    return Counter(counts)


class LocalCounter(Counting, LocalMapping):
    stands_for = Counter

    def __getitem__(self, key: Any) -> Any:
        return self._table.get(key, 0)

    def __delitem__(self, key: Any) -> None:
        self._table.pop(key, None)


def new_defaultdict(factory: Any = None, given: Any = (), /, **named: Any) -> Any:
    if isinstance(factory, (int, float, str, tuple, list, dict, set)):
        raise TypeError
    return LocalDefaultDict(dict(given, **named), factory)


def new_ordered_dict(given: Any = (), /, **named: Any) -> Any:
    return LocalOrderedDict(dict(given, **named))


def new_counter(given: Any = None, /, **named: Any) -> Any:
    counter = LocalCounter(dict())  # noqa: C408
    counter.update(given, **named)
    return counter


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    Counter: new_counter,
    OrderedDict: new_ordered_dict,
    defaultdict: new_defaultdict,
}
