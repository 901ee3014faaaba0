"""Stored dicts and sets. Both tiers run this."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict
from collections.abc import ItemsView, Iterator, KeysView, MutableMapping, ValuesView
from typing import Any

import numpy as np

from sandbox.behaviour.runtime import Shared, SortedSet, rank
from sandbox.compiler.library.mappings import Counting
from sandbox.compiler.runtime.markers import (
    compiling,
    interpreted,
    interpreted_because,
    refuse,
    unchecked,
)
from sandbox.engine.agent.views.base import Detached, View, by_copy
from sandbox.engine.store.containers import thaw
from sandbox.engine.store.heap import forms, tables
from sandbox.engine.store.heap.changes import EACH_ITEM
from sandbox.engine.store.heap.forms import COUNTS, DEFAULTS
from sandbox.engine.store.heap.memory import ELEMENTS, KEY_WIDTH, LENGTH, OWN, SETTING, STRIDE, USED
from sandbox.engine.store.heap.storing import frozen_at, put_key

_NO_DEFAULT = object()


class TableView(View):
    __slots__ = ()

    @unchecked
    def _entries(self) -> Iterator[int]:
        length, used = self._word(LENGTH), self._word(USED)
        for index in range(used):
            entry = self._word(ELEMENTS) + index * self._word(STRIDE)
            if self._access.heap.words[self._base + entry]:
                yield entry
                if self._word(LENGTH) != length or self._word(USED) != used:
                    raise RuntimeError("dictionary changed size during iteration")

    def _key(self, entry: int) -> Any:
        return self._access.item(self._shape.inner(True), self._side, entry, self._owner, (), False)

    def _keys(self) -> Iterator[Any]:
        self._read_all()
        for entry in self._entries():
            yield self._key(entry)

    def _find(self, key: Any) -> int:
        """Its entry's address, or one below 0. The key is left for a kernel to use."""
        access = self._access
        form = put_key(access.arena, key, access.strings)
        base = self._base
        if form is not None:
            entry = tables.find_quickly(access.arena, form, base, self._at)
            if entry >= 0:
                return entry
        entry = tables.find(access.arena, base, self._at)
        if entry != tables.UNSURE:
            return entry
        return self._search(key) if key is None else self._search_in_python(key)

    def _search(self, key: Any) -> int:
        """A dead agent reads None, and a member of an IntEnum equals its number."""
        for entry in self._entries():
            if self._key(entry) == key:
                return entry
        return tables.MISSING

    @interpreted_because("machine code cannot look up such a key")
    def _search_in_python(self, key: Any) -> int:
        return self._search(key)

    def __contains__(self, key: Any) -> bool:
        self._note(EACH_ITEM)
        return self._find(key) >= 0

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """Or numpy would take it for a sequence of its keys."""
        return np.array(self._plain(), dtype)

    def clear(self) -> None:
        self._read_all()
        self._access.clear(self)

    def _pop(self, key: Any) -> int:
        """Returns the entry, which is yet to be dropped."""
        self._read_all()
        entry = self._find(key)
        if entry < 0:
            self._access.touch(self)
        return entry


@by_copy("__eq__ __or__ __ror__ fromkeys", "")
class DictView(TableView):
    __slots__ = ()
    stands_for: Any = dict

    @unchecked
    def _value(self, entry: int, key: Any, noting: bool) -> Any:
        return self._item(entry + self._word(KEY_WIDTH), key, noting)

    def _pairs(self) -> Iterator[tuple[Any, Any]]:
        self._read_all()
        for entry in self._entries():
            key = self._key(entry)
            yield key, self._value(entry, key, False)

    def _values(self) -> Iterator[Any]:
        self._read_all()
        for entry in self._entries():
            yield self._value(entry, self._key(entry) if self._access.shared else None, False)

    def __iter__(self) -> Iterator[Any]:
        return self._keys()

    def __reversed__(self) -> Iterator[Any]:
        return reversed(list(self))

    def keys(self) -> Any:
        return self._keys() if compiling() else _Keys(self)

    def values(self) -> Any:
        return self._values() if compiling() else _Values(self)

    def items(self) -> Any:
        return self._pairs() if compiling() else _Items(self)

    def _look_up(self, key: Any, entry: int, noting: bool) -> Any:
        if entry < 0 and self._form.traits & COUNTS:
            if noting:
                self._note_item(key)
            return 0
        if entry < 0 and not self._form.traits & DEFAULTS:
            self._note_item(key)
            raise KeyError(key)
        at = entry + self._word(KEY_WIDTH) if entry >= 0 else self._access.default(self)
        return self._item(at, key, noting)

    def __getitem__(self, key: Any) -> Any:
        return self._look_up(key, self._find(key), True)

    def get(self, key: Any, default: Any = None, /) -> Any:
        self._note_item(key)
        entry = self._find(key)
        return default if entry < 0 else self._value(entry, key, False)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._access.put(self, key, value)

    def __delitem__(self, key: Any) -> None:
        self._note_item(key)
        entry = self._find(key)
        if entry >= 0:
            self._access.drop(self, key, entry, False)
        elif not self._form.traits & COUNTS:
            raise KeyError(key)

    def pop(self, key: Any, default: Any = _NO_DEFAULT, /) -> Any:
        entry = self._pop(key)
        if entry < 0:
            if default is _NO_DEFAULT:
                raise KeyError(key)
            return default
        value = self._value(entry, key, False)
        self._access.drop(self, key, entry, True)
        return value

    def popitem(self) -> tuple[Any, Any]:
        if len(self) == 0:
            raise KeyError("popitem(): dictionary is empty")
        entry = self._word(ELEMENTS) + (self._word(USED) - 1) * self._word(STRIDE)
        key = self._key(entry)
        value = self._value(entry, key, False)
        self._access.drop(self, key, entry, True)
        return key, value

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        self._read_all()
        return self._access.set_default(self, key, default)

    def update(self, given: Any = (), /, **named: Any) -> None:
        for key, value in list(given.items() if hasattr(given, "keys") else given):
            self[key] = value
        for key, value in named.items():
            self[key] = value

    def __ior__(self, more: Any) -> Any:
        self.update(more)
        return self

    def copy(self) -> Any:
        if self.stands_for is not dict:
            refuse("copy() compiles only on a plain dict; write dict() of it")
            return self._plain()
        return dict(self._pairs())

    def _plain(self) -> Any:
        return self.stands_for(dict(self._pairs()))

    def _children(self) -> Any:
        words, width = self._access.heap.words, self._word(KEY_WIDTH)
        entries = [each for each in self._entries() if forms.BY_TAG[words[each + width]].sort]
        return [(self._key(entry), words[entry + width + OWN]) for entry in entries]


class _InOrder:
    __slots__ = ()
    _name: str

    def __reversed__(self: Any) -> Iterator[Any]:
        return reversed(list(self))

    def __repr__(self: Any) -> str:
        return f"dict_{self._name}({list(self)})"


class _Keys(_InOrder, KeysView[Any]):
    _name = "keys"


class _Values(_InOrder, ValuesView[Any]):
    _name = "values"

    def __iter__(self: Any) -> Iterator[Any]:
        table = self._mapping
        return table._values() if type(table) is not Detached else iter(table.values())

    def __contains__(self, wanted: Any) -> bool:
        return wanted in list(self)


class _Items(_InOrder, ItemsView[Any, Any]):
    _name = "items"

    def __iter__(self: Any) -> Iterator[Any]:
        table = self._mapping
        return table._pairs() if type(table) is not Detached else iter(table.items())

    def __contains__(self, wanted: Any) -> bool:
        return wanted in list(self)


class DefaultDictView(DictView):
    __slots__ = ()
    stands_for = defaultdict

    @property
    def default_factory(self) -> Any:
        refuse("default_factory does not compile; index the dict with the key")
        return self._empty().default_factory

    @interpreted
    def _empty(self) -> Any:
        access, at = self._access, self._word(SETTING)
        default = frozen_at(access.arena, self._base, at, access.strings) if at > 0 else None
        return thaw((*self._form.head, default), access.meanings.agent, access.meanings)

    def _plain(self) -> Any:
        plain = self._empty()
        plain.update(self._pairs())
        return plain


@by_copy("", "move_to_end popitem")
class OrderedDictView(DictView):
    __slots__ = ()
    stands_for = OrderedDict


@by_copy(
    "__radd__ __rsub__ __and__ __rand__ __pos__ __neg__ __lt__ __le__ __gt__ __ge__",
    "__iand__ __ior__",
)
class CounterView(Counting, DictView):
    __slots__ = ()
    stands_for = Counter


@by_copy(
    """__eq__ __lt__ __le__ __gt__ __ge__ __and__ __rand__ __or__ __ror__ __sub__ __rsub__ __xor__
    __rxor__ union intersection difference symmetric_difference isdisjoint issubset issuperset""",
    "__iand__ __ixor__ intersection_update symmetric_difference_update",
)
class SetView(TableView):
    __slots__ = ()
    stands_for = SortedSet

    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(self._keys()) if compiling() else sorted(self._keys(), key=rank))

    def add(self, item: Any, /) -> None:
        self._access.put(self, item, None)

    def update(self, *others: Any) -> None:
        for other in others:
            for item in list(other):
                self.add(item)

    def __ior__(self, other: Any) -> Any:
        if not isinstance(other, (set, frozenset)):
            raise TypeError(f"a set cannot be |= a {other.__class__.__name__}; use .update()")
        self.update(other)
        return self

    def discard(self, item: Any, /) -> None:
        entry = self._pop(item)
        if entry >= 0:
            self._access.drop(self, item, entry, True)

    def remove(self, item: Any, /) -> None:
        entry = self._pop(item)
        if entry < 0:
            raise KeyError(item)
        self._access.drop(self, item, entry, True)

    def difference_update(self, *others: Any) -> None:
        self._read_all()
        self._access.touch(self)
        for other in others:
            for item in list(other):
                entry = self._find(item)
                if entry >= 0:
                    self._access.drop(self, item, entry, True)

    def __isub__(self, other: Any) -> Any:
        if not isinstance(other, (set, frozenset)):
            raise TypeError(f"a set cannot be -= a {other.__class__.__name__}; use .discard()")
        self.difference_update(other)
        return self

    def pop(self) -> Any:
        if len(self) == 0:
            raise KeyError("pop from an empty set")
        item = min(self._keys()) if compiling() else min(self._keys(), key=rank)
        self._access.drop(self, item, self._find(item), True)
        return item

    def copy(self) -> Any:
        return SortedSet(self._keys())

    _plain = copy


class SharedValues(Shared):
    """For a dict that others may be changing too."""

    __slots__ = ()

    def _add(self: Any, key: Any, value: Any, negated: bool) -> None:
        entry, path = self._find(key), self._beneath(key)
        old = self._look_up(key, entry, False)
        needed = len(path) - (entry < 0)
        self._access.add(self._shape, self._owner, path, needed, old, value, negated)


class SharedDictView(SharedValues, DictView):
    __slots__ = ()


class SharedDefaultDictView(SharedValues, DefaultDictView):
    __slots__ = ()


class SharedOrderedDictView(SharedValues, OrderedDictView):
    __slots__ = ()


class SharedCounterView(SharedValues, CounterView):
    __slots__ = ()

    def _count(self, key: Any, amount: Any) -> None:
        self._add(key, amount, False)


MutableMapping.register(DictView)  # for `match`
