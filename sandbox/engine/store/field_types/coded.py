"""Strings, enums' members, colours and agents: each is stored as a number that stands for it."""

from __future__ import annotations

from enum import Enum
from functools import cache
from typing import Any

import numpy as np

from sandbox.colours import INVISIBLE, UNSET_COLOUR
from sandbox.compiler.runtime.markers import compiling, constant, refuse
from sandbox.engine.store.containers import AnyAgent
from sandbox.engine.store.field_types.base import FieldType, Meanings
from sandbox.engine.store.field_types.numeric import FLOAT
from sandbox.engine.store.heap.columns import About
from sandbox.engine.store.named.members import MEMBERS, MOST_MEMBERS, members_of, names_of
from sandbox.engine.store.named.vocabulary import Vocabulary


class Text(FieldType):
    """Stored as a code, which is the world's own, so packing spells out those in use."""

    name = "string"

    def fits(self, value: Any) -> bool:
        return type(value) is str

    def read(self, data: Any, i: int, meanings: Meanings) -> Any:
        return meanings.strings[data[i]]

    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        data[at] = strings.code(value)

    def string_codes(self, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        return values

    def pack(self, values: np.ndarray, strings: Vocabulary) -> tuple[About, np.ndarray]:
        used = sorted(np.flatnonzero(np.bincount(values)).tolist(), key=strings.__getitem__)
        renumbered = np.zeros(max(used, default=0) + 1, np.int64)
        renumbered[used] = np.arange(len(used))
        return {"type": self.name, "strings": [strings[code] for code in used]}, renumbered[values]

    def unpack(self, about: About, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        return np.array([strings.code(text) for text in about["strings"]], np.int64)[values]


class Member(Text):
    """Of one enum. Stored as the code of its name, which outlasts any one copy of the class.

    A field that is not yet set holds None, or the zero of an IntEnum or StrEnum.
    """

    def __init__(self, name: str) -> None:
        sort, _, self.class_name = name.partition(" ")
        self.name, self.unset = name, UNSET_MEMBERS[sort]

    def __str__(self) -> str:
        return f"a member of {self.class_name}"

    def fits(self, value: Any) -> bool:
        if isinstance(value, MEMBERS):
            return names_of(value)[0] == self.class_name
        return value is None and self.unset is None

    def widened(self, other: FieldType) -> FieldType | None:
        return other if isinstance(other, Member) and other.class_name == self.class_name else None

    def adds(self, value: Any) -> bool:
        return False

    def read(self, data: Any, i: int, meanings: Meanings) -> Any:
        if not compiling():
            return self.member(meanings.strings[data[i]], meanings)
        members = self._by_code(meanings)
        if members is None:
            refuse(
                "a field compiles with up to 128 members or 7 flags, and no tuples; store .value"
            )
        return members[data[i]]  # one that is lost, or another's, is left to Python

    def member(self, text: str, meanings: Meanings) -> Any:
        if text:
            return meanings.strings.member(self.class_name, text[1:], meanings.home)
        enums = () if self.unset is None else meanings.strings.enums(self.class_name, meanings.home)
        zeros = (each for cls in enums for each in members_of(cls) if each == self.unset)
        return next(zeros, self.unset)

    @constant
    def _by_code(self, meanings: Meanings) -> Any:
        strings, found = meanings.strings, dict[int, Any]()
        for cls in strings.enums(self.class_name):
            for each in members_of(cls):
                found.setdefault(strings.code(_spelt(each)), each)
        if len(found) > MOST_MEMBERS or any(isinstance(each, tuple) for each in found.values()):
            return None
        unset = self.member("", meanings)
        return found | ({0: unset} if unset is None or isinstance(unset, Enum) else {})

    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        data[at] = 0 if value is None else self._code(value, strings)

    @constant
    def _code(self, member: Any, strings: Vocabulary) -> int:
        strings.note_member(member)
        return strings.code(_spelt(member))

    def codes_for(self, values: np.ndarray, meanings: Meanings) -> np.ndarray | None:
        """For the plain values of an IntEnum's or StrEnum's members, if they all are."""
        enums = meanings.strings.enums(self.class_name, meanings.home)
        members = {each: each for cls in enums[:1] for each in members_of(cls)}
        plains, each = np.unique(values, return_inverse=True)
        found = [members.get(value) for value in plains.tolist()]
        if None in found or values.ndim > 1:
            return None
        return np.array([meanings.strings.code(_spelt(one)) for one in found], np.int64)[each]


UNSET_MEMBERS = {"Enum": None, "IntEnum": 0, "FloatEnum": 0.0, "StrEnum": ""}
member_type = cache(Member)


def _spelt(member: Any) -> str:
    """Never empty, though the name of no flags is."""
    return "." + names_of(member)[1]


class Colour(FieldType):
    """A number from 0 to 1 is itself, and None is INVISIBLE. A string counts down from UNSET."""

    name, dtype, reals, zero = "colour", np.float64, True, UNSET_COLOUR
    forms = 'a name, "#rrggbb", a number from 0 to 1, or None'
    no_adding = "+= on another's colour does not compile; add to a field that gives it"

    def fits(self, value: Any) -> bool:
        return value is None or type(value) is str or FLOAT.fits(value)

    def suits(self, value: Any) -> bool:
        return False  # only the name `colour` gives it

    def read(self, data: Any, i: int, meanings: Meanings) -> Any:
        stored = data[i]
        if stored >= 0.0:
            return stored
        return None if stored == INVISIBLE else meanings.strings[int(UNSET_COLOUR - stored)]

    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        if value is None:
            data[at] = INVISIBLE
        elif type(value) is str:
            data[at] = UNSET_COLOUR - strings.code(value)
        else:
            data[at] = min(value * 1.0, 1.0) if value > 0 else 0.0

    def string_codes(self, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        return (UNSET_COLOUR - values[values <= UNSET_COLOUR]).astype(np.int64)

    def pack(self, values: np.ndarray, strings: Vocabulary) -> tuple[About, np.ndarray]:
        named, values = values <= UNSET_COLOUR, values.copy()
        about, codes = TEXT.pack((UNSET_COLOUR - values[named]).astype(np.int64), strings)
        values[named] = UNSET_COLOUR - codes
        return about | {"type": self.name}, values

    def unpack(self, about: About, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        named, values = values <= UNSET_COLOUR, values.copy()
        codes = (UNSET_COLOUR - values[named]).astype(np.int64)
        values[named] = UNSET_COLOUR - TEXT.unpack(about, codes, strings)
        return values


class AgentId(FieldType):
    """Stored as the id plus one, so that zero is nobody."""

    name = "agent"

    def fits(self, value: Any) -> bool:
        return value is None or isinstance(value, AnyAgent)

    def read(self, data: Any, i: int, meanings: Meanings) -> Any:
        return meanings.agent(data[i] - 1)

    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        data[at] = 0 if value is None else value.id + 1


TEXT, COLOUR, AGENT = Text(), Colour(), AgentId()
