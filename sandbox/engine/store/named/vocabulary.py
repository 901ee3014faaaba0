"""Finding the class that a stored name stands for, to whoever is reading.

Each version has its own copy of every class in its files, and `is` must hold in each.
"""

from __future__ import annotations

import sys
from collections import namedtuple
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from sandbox.behaviour.own_classes import class_name, is_from_behaviour, is_named
from sandbox.behaviour.seeding import SEMANTICS
from sandbox.behaviour.version import Version, running_version
from sandbox.compiler.runtime.markers import built_in
from sandbox.compiler.runtime.records import Strings
from sandbox.engine.store.heap.memory import Heap
from sandbox.engine.store.named.members import LostMember, lost_member, member_in, names_of

SLACK = 2 << 20  # bytes of strings that are not worth freeing


class Vocabulary(Strings):
    """A world's strings, the classes that some of them name, and its heap of containers."""

    def __init__(self, heap: Heap, tell: Callable[[str], None]) -> None:
        super().__init__()
        self.heap, self.arena = heap, heap.arenas[0]
        self.semantics = SEMANTICS
        self.versions: Callable[[], dict[str, Version]] = dict  # those running, by role
        self._given: dict[str, type] = {}  # by a program or a library, as last stored
        self._tell, self._told = tell, set[str]()
        self._lent = _Lent(self)
        # What holds codes outside any column, for as long as it lives: them, or how to find them.
        self.holders: WeakKeyDictionary[object, Any] = WeakKeyDictionary()
        self._weight_allowed = 0

    def copy_from(self, other: Vocabulary) -> None:
        """While this is new. Each string then has the same code in both."""
        with other._lock:
            self[:], self._codes, self.weight = other, dict(other._codes), other.weight
            self.freed, self.reused = list(other.freed), other.reused
        self._given, self._told = dict(other._given), set(other._told)

    @property
    def is_heavy(self) -> bool:
        return self.weight > self._weight_allowed + SLACK

    def free_unused(self, columns: list[Any], others: np.ndarray) -> None:
        """Between ticks, when no undo could bring a code back."""
        codes = [others, *(column.type.string_codes(column.values, self) for column in columns)]
        for holder, held in list(self.holders.items()):
            self.holders[holder] = held = held() if callable(held) else held
            codes.append(held)
        self.keep_only(codes)
        # As much again as this cost, so that it takes a fixed share of the time.
        words = len(self) + self.heap.used + sum(len(each) + 32 for each in codes)
        self._weight_allowed = 2 * self.weight + 8 * words

    def _say(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._tell(text)

    # Reading. `home` is the kind that holds the value, if that is known.

    def _classes(self, name: str, reader: Version | None, home: str | None) -> Iterator[Any]:
        """The best first."""
        given = [self._given[name]] if name in self._given else []
        yield from reader.classes[name] if reader else given
        built_in(self._lent, name)
        yield from self.in_behaviours(name, home)
        yield from given if reader else _of_program(name)

    def in_behaviours(self, name: str, home: str | None = None) -> list[Any]:
        versions = sorted(self.versions().items(), key=lambda each: each[0] != home)
        return [cls for _, version in versions for cls in version.classes[name]]

    def enums(self, name: str, home: str | None = None) -> list[Any]:
        """The reader's own of that name, if it has any."""
        reader = running_version()
        found = (reader and reader.classes[name]) or self._classes(name, reader, home)
        return [cls for cls in found if issubclass(cls, Enum)]

    def member(self, of_class: str, name: str, home: str | None = None) -> Any:
        reader = running_version()
        if reader and (found := reader.classes.members.get((of_class, name))) is not None:
            return found
        for cls in self._classes(of_class, reader, home):
            if issubclass(cls, Enum) and (found := member_in(cls, name)) is not None:
                if reader and cls in reader.classes[of_class]:
                    reader.classes.members[of_class, name] = found
                    self._notice_twins(found, reader)
                return found
        self._say(
            f"a field holds {of_class}.{name}, which is no longer defined. It is kept, and equals "
            "no member; define it again, or give the field new values, as world.reinit(kind) does"
        )
        return lost_member(of_class, name)

    def namedtuple(self, name: str, fields: str, home: str | None = None) -> Any:
        others = []
        for cls in self._classes(name, running_version(), home):
            if " ".join(getattr(cls, "_fields", "?")) == fields:
                return cls
            others += [cls] * hasattr(cls, "_fields")
        if others:
            self._say(
                f"a field holds a {name}({', '.join(fields.split())}), and {name} now has "
                f"({', '.join(others[0]._fields)}). It is kept as it was; give the field new "
                "values, as world.reinit(kind) does"
            )
        return stored_namedtuple(name, fields)

    # Storing

    def note_class(self, cls: type) -> None:
        if not is_from_behaviour(cls):
            self._given[class_name(cls)] = cls

    def note_member(self, member: Any) -> None:
        """Refuses one that its names would not bring back."""
        if isinstance(member, LostMember):
            return
        (of_class, name), cls, reader = names_of(member), member.__class__, running_version()
        if reader and reader.classes.members.get((of_class, name)) is member:
            return
        self.note_class(cls)
        if reader and cls in reader.classes[of_class]:
            if (first := self.member(of_class, name)).__class__ is not cls:
                raise TypeError(_of_twins(first, member))
        elif is_from_behaviour(cls) and not list(self._classes(of_class, reader, None)):
            raise TypeError(
                f"{of_class}.{name} cannot be stored, since a field finds a member by name; "
                f"define {of_class} at the top of a file"
            )

    def _notice_twins(self, member: Any, reader: Version) -> None:
        of_class, name = names_of(member)
        for cls in reader.classes[of_class]:
            twin = member_in(cls, name) if issubclass(cls, Enum) else None
            if twin is not None and twin is not member:
                self._say(_of_twins(member, twin))


class _Lent:
    """Other roles' classes, by name. `get` gives the same object until they change."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._last = vocabulary, dict[str, list[Any]]()

    def get(self, name: str) -> list[Any]:
        if self._last.get(name) != (now := self._vocabulary.in_behaviours(name)):
            self._last[name] = now
        return self._last[name]


def _of_twins(first: Any, second: Any) -> str:
    (of_class, name), homes = names_of(first), (type(x).__module__ for x in (first, second))
    one, other = (home.strip("<>") for home in homes)
    return (
        f"{one} and {other} each have a class {of_class} with a member {name}, and a field gives "
        f"back that of {one}; rename one of the classes"
    )


def _of_program(name: str) -> Iterator[type]:
    """For one that has opened a snapshot, and so has not stored its own class."""
    frame: Any = sys._getframe()
    while frame:
        own = frame.f_globals.get("__name__", "").startswith("sandbox.")
        if not own and is_named(cls := frame.f_globals.get(name)):
            yield cls
        frame = frame.f_back


@cache
def stored_namedtuple(name: str, fields: str) -> Any:
    cls = namedtuple(name.rpartition(".")[2], fields, rename=True, module="<stored>")  # type: ignore[misc]
    cls.__qualname__ = name
    return cls
