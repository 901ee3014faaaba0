"""Lists, dicts and sets that report what is done to them, and stay as the phase found them."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sandbox.behaviour.runtime import Shared, SortedSet
from sandbox.engine.store.calls.item_notes import EACH, SIZE, ItemPath

if TYPE_CHECKING:
    from sandbox.engine.agent.shared.changes import SharedContainers


class Tracked(Shared):
    __slots__ = ()
    _path: ItemPath
    _changes: SharedContainers
    stands_for: type

    def let_go(self) -> None:
        """From the end of its call it is an ordinary one, should code have kept it."""
        self.__class__ = type(self).__bases__[-1]

    def __reduce_ex__(self, _: Any) -> Any:
        self._changes.read(self._path)
        return self.stands_for, (untracked(self),)

    def _store(self, key: Any, old: Any, value: Any) -> None:
        path = (*self._path, key)
        if not (value is old and isinstance(old, Tracked)):  # as after `|=`, which has been noted
            self._changes.send("=", path, value)
            self._changes.change(path, replaces=isinstance(old, (Tracked, tuple)))


def _ordinary(base: type, *more: str) -> Any:
    attributes = {"__slots__": ("_path", "_changes", *more), "stands_for": base}
    attributes["__reduce_ex__"] = lambda self, _: (base, (base(self),))
    return type(base)(base.__name__, (base,), attributes)


class TrackedList(Tracked, _ordinary(list, "_found")):  # type: ignore[misc]
    __slots__ = ()

    def differs(self) -> bool:
        found = self._found
        return list.__len__(self) != len(found) or any(
            map(operator.is_not, list.__iter__(self), found)
        )

    def _index(self, index: Any) -> int:
        """Where it is counted from the end, or is not there, the length has been read."""
        index, length = operator.index(index), list.__len__(self)
        if not 0 <= index < length:
            self._changes.read((*self._path, SIZE))
        list.__getitem__(self, index)
        return index % length

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            self._changes.read(self._path)
        if not hasattr(index, "__index__"):
            return list.__getitem__(self, index)
        index = self._index(index)
        return self._changes.reached(list.__getitem__(self, index), (*self._path, index))

    def __setitem__(self, index: Any, value: Any) -> None:
        if not hasattr(index, "__index__"):
            self._changes.rewrite(self)[index] = value
            return
        self._changes.need((*self._path, index := self._index(index)))
        self._store(index, list.__getitem__(self, index), value)

    def _add(self, index: Any, value: Any, negated: bool) -> None:
        if hasattr(index, "__index__"):
            old: Any = list.__getitem__(self, index := self._index(index))
            self._changes.add((*self._path, index), old, value, negated)
        else:
            self[index] = (operator.isub if negated else operator.iadd)(self[index], value)

    def extend(self, items: Any) -> None:
        self._changes.add(self._path, self, items, negated=False)

    def append(self, item: Any) -> None:
        self.extend([item])

    def __iadd__(self, items: Any) -> Any:
        self.extend(items)
        return self

    def __radd__(self, other: Any) -> Any:
        return other + self.copy()


class TrackedDict(Tracked, _ordinary(dict)):  # type: ignore[misc]
    __slots__ = ()

    def _old(self, key: Any) -> tuple[Any, ItemPath]:
        path = (*self._path, self._changes.key(key))
        if not dict.__contains__(self, key):
            self._changes.read(path)
        return dict.__getitem__(self, key), path

    def __getitem__(self, key: Any) -> Any:
        return self._changes.reached(*self._old(key))

    def get(self, key: Any, default: Any = None, /) -> Any:
        self._changes.read((*self._path, self._changes.key(key)))
        return dict.get(self, key, default)

    def __contains__(self, key: Any) -> bool:
        self._changes.read((*self._path, EACH))
        return dict.__contains__(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._changes.need(self._path)
        self._store(self._changes.key(key), dict.get(self, key), value)
        if not dict.__contains__(self, key):
            self._changes.change((*self._path, SIZE))

    def __delitem__(self, key: Any) -> None:
        _, path = self._old(key)
        self._changes.read(path)
        self._changes.send("del", path, None)
        self._changes.change(path, replaces=True)
        self._changes.change((*self._path, SIZE))

    def _add(self, key: Any, value: Any, negated: bool) -> None:
        old, path = self._old(key)
        self._changes.add(path, old, value, negated)

    def update(self, *more: Any, **named: Any) -> None:
        for key, value in dict(*more, **named).items():
            self[key] = value

    def __ior__(self, more: Any) -> Any:
        self.update(more)
        return self


class TrackedSet(Tracked, _ordinary(SortedSet)):  # type: ignore[misc]
    __slots__ = ()

    def __contains__(self, item: Any) -> bool:
        self._changes.read((*self._path, EACH))
        return set.__contains__(self, item)

    def add(self, item: Any) -> None:
        changes, item = self._changes, self._changes.key(item)
        changes.send("|=", self._path, {item})
        changes.need(self._path)
        changes.change((*self._path, item))
        if not set.__contains__(self, item):
            changes.change((*self._path, SIZE))

    def update(self, *others: Any) -> None:
        for item in [item for other in others for item in other]:
            self.add(item)

    def __ior__(self, items: Any) -> Any:
        self.update(items)
        return self


def _reading(method: Callable[..., Any]) -> Callable[..., Any]:
    def read(self: Tracked, *arguments: Any) -> Any:
        for each in (self, *arguments):
            if isinstance(each, Tracked):
                each._changes.read(each._path)
        return method(self, *arguments)

    return read


def _rewriting(name: str) -> Callable[..., Any]:
    def rewrite(self: Tracked, *arguments: Any, **keywords: Any) -> Any:
        result = getattr(self._changes.rewrite(self), name)(*arguments, **keywords)
        return self if name.startswith("__i") and result is not NotImplemented else result

    return rewrite


_READING = """__len__ __iter__ __contains__ __reversed__ __repr__ __eq__ __ne__ __lt__ __le__ __gt__
    __ge__ __add__ __mul__ __rmul__ __and__ __rand__ __or__ __ror__ __sub__ __rsub__ __xor__
    __rxor__ copy count index keys values items union intersection difference symmetric_difference
    isdisjoint issubset issuperset"""
_REWRITING = """__delitem__ __imul__ __iand__ __isub__ __ixor__ pop popitem remove discard clear
    sort reverse insert setdefault difference_update intersection_update
    symmetric_difference_update"""
for _cls in (TrackedList, TrackedDict, TrackedSet):
    _cls.__name__ = _cls.stands_for.__name__  # for messages
    for _name in {*_READING.split(), *_REWRITING.split()} - vars(_cls).keys():
        if _method := getattr(_cls.stands_for, _name, None):
            setattr(
                _cls, _name, _reading(_method) if _name in _READING.split() else _rewriting(_name)
            )


def tracked(value: Any, path: ItemPath, changes: SharedContainers) -> Any:
    """`value` is a fresh copy of what is at that path."""

    def inside(pairs: Any) -> Any:
        return (
            tracked(item, (*path, key), changes) if isinstance(item, _HOLDERS) else item
            for key, item in pairs
        )

    made: Any
    if type(value) is list:
        made = TrackedList(inside(enumerate(value)))
        made._found = list.copy(made)
    elif type(value) is dict:
        made = TrackedDict(zip(value, inside(value.items()), strict=True))
    elif type(value) is SortedSet:
        made = TrackedSet(value)
    else:
        return tuple(inside(enumerate(value))) if type(value) is tuple else value
    made._path, made._changes = path, changes
    changes.made.append(made)
    return made


_HOLDERS = (list, dict, set, tuple)


def untracked(value: Any) -> Any:
    """An ordinary copy, to any depth. Making it is no read."""
    if isinstance(value, list):
        return [*map(untracked, list.__iter__(value))]
    if isinstance(value, dict):
        return {key: untracked(item) for key, item in dict.items(value)}
    if isinstance(value, set):
        return SortedSet(set.__iter__(value))
    return tuple(map(untracked, value)) if type(value) is tuple else value
