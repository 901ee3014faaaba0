"""What a field can hold. All that differs between types is here, in one class for each.

A type's name is part of the stored formats. Both tiers run `fits`, `read`, `write`, `send`, `adds`
and `amount`.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import Any

import numpy as np

from sandbox.colours import INVISIBLE, UNSET_COLOUR
from sandbox.compiler.runtime.markers import compiling, constant, interpreted, refuse, unchecked
from sandbox.engine.store.containers import AgentSequence, AnyAgent, freeze, plain, refusal, thaw
from sandbox.engine.store.heap import columns as heap_columns
from sandbox.engine.store.heap import storing
from sandbox.engine.store.heap.forms import BY_TAG, RAW
from sandbox.engine.store.heap.memory import EMPTY
from sandbox.engine.store.named.members import MEMBERS, MOST_MEMBERS, members_of, names_of
from sandbox.engine.store.named.vocabulary import Vocabulary
from sandbox.space.vec import Vec, new

About = dict[str, Any]  # of packed values: their "type", and whatever else that needs

IN_FORMAT_1 = "a world of format 1 keeps containers interpreted; reset it for them to compile"


class Meanings:
    """What stored codes and ids stand for, to whoever is reading."""

    def __init__(
        self, strings: Vocabulary, agent: Callable[[int], Any], home: str | None = None
    ) -> None:
        """`home` is the kind that is read. A reader with no class of its own gets that one's."""
        self.strings, self.agent, self.home = strings, agent, home

    @constant
    def member(self, class_name: str, name: str) -> Any:
        """A `LostMember` if no class has it."""
        return self.strings.member(class_name, name, self.home)

    @constant
    def enum(self, class_name: str) -> Any:
        """None if there is none."""
        return next(iter(self.strings.enums(class_name, self.home)), None)

    @constant
    def namedtuple(self, class_name: str, fields: str) -> Any:
        """One is made if no class of that name has just those fields."""
        return self.strings.namedtuple(class_name, fields, self.home)


class FieldType:
    name = ""
    dtype: Any = np.int64
    width = 1  # array elements for each agent
    zero: Any = 0  # as stored
    reals = False  # whether the elements are floats
    numeric = False  # whether the column's array is the values themselves
    mutable = False  # whether a value can change in place
    forms = ""  # what it takes, for a message, if its name does not say
    no_adding = "+= on a shared string does not compile; count with a number"

    def __str__(self) -> str:
        return f"{'an' if self.name[0] in 'aeiou' else 'a'} {self.name}"

    # Which values it is for

    def fits(self, value: Any) -> bool:
        raise NotImplementedError

    def suits(self, value: Any) -> bool:
        """Whether a new field takes this type from that first value."""
        return self.fits(value)

    def tidied(self, value: Any) -> Any:
        """A value from TOML or numpy that is bound for such a field, in the form that fits."""
        return tidied(value)

    def widened(self, other: FieldType) -> FieldType | None:
        """The type that keeps the values of both, if there is one."""
        return self if other is self else None

    def alike(self, other: FieldType) -> bool:
        """Whether code written for the one can work with the other's values."""
        return self.widened(other) is not None

    def differ_in_sort(self, old: np.ndarray, new: np.ndarray, strings: Vocabulary) -> bool:
        """Whether two sets of values that both fit are still for different code."""
        return False

    # In a column

    def blank(self, length: int) -> np.ndarray:
        array = np.zeros(length, self.dtype)
        if self.zero != 0:
            array.fill(self.zero)
        return array

    def read(self, data: Any, i: int, meanings: Meanings) -> Any:
        return data[i]

    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        """`at` counts elements, not agents."""
        data[at] = value

    def encoded(self, values: list[Any], strings: Vocabulary) -> np.ndarray:
        array = self.blank(len(values))
        flat = array.reshape(-1).data
        for i, value in enumerate(values):
            self.write(flat, i * self.width, value, strings)
        return array

    def separate(self, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        """Equal values that nothing else shares, and that an undo leaves as they are."""
        return values.copy()

    def string_codes(self, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        """Those that these values hold. A string that nothing holds is freed."""
        return np.zeros(0, np.int64)

    # In an effect, which has three words for it

    def send(self, worker: Any, channel: int, target: int, value: Any, strings: Vocabulary) -> None:
        at = worker.note(channel, target)
        self.write(worker.reals if self.reals else worker.words, at, value, strings)

    def received(self, words: np.ndarray, positions: Any, objects: list[Any]) -> np.ndarray:
        """Those effects' values, as a column holds them."""
        return (words.view(float) if self.reals else words)[positions, 0]

    def adds(self, value: Any) -> bool:
        """Whether `+= value` lands as a sum of elements, or else is left to Python."""
        refuse(self.no_adding)
        return False

    def amount(self, data: Any, i: int, value: Any, meanings: Meanings) -> Any:
        """What that sum adds to an element."""
        return +value

    # In a capture, which needs no world to be read

    def pack(self, values: np.ndarray, strings: Vocabulary) -> tuple[About, np.ndarray]:
        return {"type": self.name}, values

    def unpack(self, about: About, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        return values


class Number(FieldType):
    numeric = True

    def widened(self, other: FieldType) -> FieldType | None:
        return max(self, other, key=NUMBERS.index) if other in NUMBERS else None

    def adds(self, value: Any) -> bool:
        return isinstance(value, (int, float))


class Bool(Number):
    name, dtype = "bool", np.bool_

    def fits(self, value: Any) -> bool:
        return type(value) is bool

    def received(self, words: np.ndarray, positions: Any, objects: list[Any]) -> np.ndarray:
        return words[positions, 0] != 0


class Int(Number):
    name = "int"

    def fits(self, value: Any) -> bool:
        return type(value) is bool or (type(value) is int and -(2**63) <= value <= 2**63 - 1)

    def suits(self, value: Any) -> bool:
        if type(value) is int and not self.fits(value):
            raise OverflowError(
                "an int in a field must fit in 64 bits; use a float, or keep it small with %"
            )
        return self.fits(value)


class Float(Number):
    name, dtype, reals = "float", np.float64, True

    def fits(self, value: Any) -> bool:
        return type(value) is float or type(value) is int or type(value) is bool

    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        data[at] = value * 1.0


class Vector(FieldType):
    numeric = True

    def __init__(self, width: int, reals: bool) -> None:
        self.width, self.reals = width, reals
        self.dtype = np.float64 if reals else np.int64
        self.name = f"Vec of {width} {'float' if reals else 'int'}{'s' * (width > 1)}"
        self.element = FLOAT if reals else INT

    def fits(self, value: Any) -> bool:
        if not isinstance(value, tuple) or len(value) != self.width:
            return False
        fits = self.element.fits
        return fits(value[0]) and fits(value[-1]) and (self.width < 3 or fits(value[1]))

    def suits(self, value: Any) -> bool:
        if not isinstance(value, Vec) or len(value) != self.width:
            return False
        return self.reals == (FLOAT in [type_of(each) for each in value])

    def tidied(self, value: Any) -> Any:
        if isinstance(value, (list, tuple)) and all(FLOAT.fits(plain(each)) for each in value):
            return Vec(*value) if 1 <= len(value) <= 3 else value
        return tidied(value)

    def widened(self, other: FieldType) -> FieldType | None:
        same = isinstance(other, Vector) and other.width == self.width
        return VECTORS[self.width, self.reals or other.reals] if same else None

    def blank(self, length: int) -> np.ndarray:
        return np.zeros((length, self.width), self.dtype)

    @unchecked
    def read(self, data: Any, i: int, meanings: Meanings) -> Any:
        if self.width == 2:
            return new(Vec, (data[i + i], data[i + i + 1]))
        return new(Vec, (data[i * self.width + axis] for axis in range(self.width)))

    @unchecked
    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        if self.width == 2:
            data[at], data[at + 1] = value
        else:
            for axis in range(self.width):
                data[at + axis] = value[axis]

    def received(self, words: np.ndarray, positions: Any, objects: list[Any]) -> np.ndarray:
        return (words.view(float) if self.reals else words)[positions, : self.width]

    def adds(self, value: Any) -> bool:
        return True

    def amount(self, data: Any, i: int, value: Any, meanings: Meanings) -> Any:
        return self.read(data, i, meanings) * 0 + value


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
        self.name, self.unset = name, _UNSET_MEMBERS[sort]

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


_UNSET_MEMBERS = {"Enum": None, "IntEnum": 0, "FloatEnum": 0.0, "StrEnum": ""}
_member_type = cache(Member)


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


class Container(FieldType):
    """Stored as an address in the heap. Its name only settles what an empty one is."""

    mutable = True

    def __init__(self, *classes: type, name: str = "") -> None:
        self.classes, self.name = classes, name or classes[0].__name__
        self.zero = EMPTY[self.name]

    def fits(self, value: Any) -> bool:
        if isinstance(value, np.ndarray):  # a small one is first made a Vec
            is_small = value.ndim <= 1 and 1 <= value.size <= 3
            is_vec = is_small and (compiling() or value.dtype.kind in "biuf")
            return self.name == "array" or not is_vec
        return isinstance(
            value, (list, tuple, set, frozenset, dict, deque, AgentSequence, storing.InHeap)
        )

    def suits(self, value: Any) -> bool:
        return isinstance(value, self.classes)

    def tidied(self, value: Any) -> Any:
        return value if self.name == "array" and isinstance(value, np.ndarray) else tidied(value)

    def widened(self, other: FieldType) -> FieldType | None:
        return self if isinstance(other, Container) else None

    def alike(self, other: FieldType) -> bool:
        return other is self

    def differ_in_sort(self, old: np.ndarray, new: np.ndarray, strings: Vocabulary) -> bool:
        def sorts(roots: Any) -> set[str]:
            found = (BY_TAG[tag] for tag in np.unique(strings.heap.array[roots]).tolist())
            return {{"V": "Vec", "x": "tuple"}.get(form.letter, form.family) for form in found}

        return not sorts(new) & sorts(np.append(old, self.zero))

    @interpreted
    def read(self, data: Any, i: int, meanings: Meanings) -> Any:
        """A copy."""
        if BY_TAG[meanings.strings.heap.words[data[i]]].sort == RAW:
            return heap_columns.array_at(meanings.strings.heap, data[i])
        frozen = storing.frozen_at(meanings.strings.arena, 0, data[i], meanings.strings)
        return thaw(frozen, meanings.agent, meanings)

    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        if strings.semantics == 1:
            refuse(IN_FORMAT_1)
        data[at] = storing.stored(strings.arena, value, strings)

    def send(self, worker: Any, channel: int, target: int, value: Any, strings: Vocabulary) -> None:
        if strings.semantics == 1:
            refuse(IN_FORMAT_1)
        address = storing.stored(strings.arena, value, strings)
        INT.send(worker, channel, target, address, strings)

    def separate(self, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        return heap_columns.copies(strings.heap, values)

    def string_codes(self, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        return heap_columns.string_codes(values, strings)

    def pack(self, values: np.ndarray, strings: Vocabulary) -> tuple[About, np.ndarray]:
        about, stream = heap_columns.pack(values, strings)
        return {"type": self.name} | about, stream

    def unpack(self, about: About, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        return heap_columns.unpack(about, values, strings)


BOOL, INT, FLOAT, TEXT, COLOUR, AGENT = Bool(), Int(), Float(), Text(), Colour(), AgentId()
NUMBERS: tuple[FieldType, ...] = (BOOL, INT, FLOAT)
VECTORS = {(width, reals): Vector(width, reals) for width in (1, 2, 3) for reals in (False, True)}
_CONTAINERS = (
    *(Container(list), Container(tuple), Container(set, frozenset), Container(dict)),
    *(Container(deque), Container(np.ndarray, name="array")),
)


class _Types(dict[str, FieldType]):
    def __missing__(self, name: str) -> FieldType:
        return _member_type(name)


BY_NAME = _Types(  # every type but the enums'; a value takes the first that suits it
    (each.name, each) for each in (*NUMBERS, TEXT, COLOUR, AGENT, *VECTORS.values(), *_CONTAINERS)
)
FIXED = {"colour": COLOUR, "glyph": TEXT, "symbol": TEXT}  # every kind has these, unset at first


def tidied(value: Any) -> Any:
    """`value` in the form that `fits` expects, should it come from numpy."""
    if isinstance(value, np.ndarray) and value.ndim <= 1 and value.size <= 3:
        return Vec(value) if value.ndim else value.item()
    if isinstance(value, AgentSequence):
        return list(value)
    return Vec(*value) if isinstance(value, Vec) else plain(value)


def prepared(value: Any, type_: FieldType | None, strings: Vocabulary) -> Any:
    """`value` as it goes into a field that has this type so far, if any."""
    tidy = type_.tidied if type_ else tidied
    if strings.semantics == 1:
        if isinstance(value := tidy(value), (Enum, deque, np.ndarray)):
            raise refusal(value, plainly=True)
    elif isinstance(value, MEMBERS):
        if type_ and is_mixed(value) and (type_.fits(plain(value)) or type_ is BOOL):
            return plain(value)
        strings.note_member(value)
    elif isinstance(value, (int, float, str)):
        value = freeze(value, strings)  # which refuses a subclass
    elif not (isinstance(value, np.ndarray) and (not value.size or value.dtype.kind not in "biuf")):
        value = tidy(value)
    return value


def is_mixed(value: Any) -> bool:
    """Whether it is a member that is also a number or a string, as an IntEnum's is."""
    return isinstance(value, Enum) and isinstance(value, (int, float, str))


@constant
def unmixed(member: Any) -> Any:
    return plain(member)


def common(a: FieldType, b: FieldType) -> FieldType | None:
    """As `widened`, but a member may become its plain value, and None may be among members."""
    if a is AGENT and isinstance(b, Member) and b.unset is None:
        return b
    plains = (
        type_of(x.unset) if isinstance(x, Member) and x.unset is not None else x for x in (a, b)
    )
    return a.widened(b) or next(plains).widened(next(plains))


def converted(
    values: np.ndarray, old: FieldType, new: FieldType, strings: Vocabulary, home: str
) -> np.ndarray | None:
    """As the new type holds them, if it can hold them all."""
    meanings = Meanings(strings, int, home)
    if old.widened(new) is new:
        return values.astype(new.dtype, copy=False)
    if isinstance(old, Member) and common(old, new) is new:
        codes, each = np.unique(values, return_inverse=True)
        plains = [plain(old.member(strings[code], meanings)) for code in codes.tolist()]
        return new.encoded(plains, strings)[each] if all(map(new.fits, plains)) else None
    if not isinstance(new, Member):
        return None
    if old is AGENT:
        return None if values.any() or new.unset is not None else values
    if old is TEXT:
        return new.codes_for(np.array(strings, object)[values], meanings)
    return new.codes_for(values, meanings) if old in (INT, FLOAT) else None


def type_of(value: Any) -> FieldType:
    if isinstance(value, MEMBERS):
        sorts = (s for s, zero in _UNSET_MEMBERS.items() if isinstance(value, type(zero)))
        return _member_type(f"{next(sorts, 'Enum')} {names_of(value)[0]}")
    for each in BY_NAME.values():
        if each.suits(value):
            return each
    raise refusal(value)


def type_of_array(values: Any) -> FieldType | None:
    """The type whose column would hold these as they are."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        return None
    if values.ndim == 2:
        return VECTORS.get((values.shape[1], values.dtype.kind == "f"))
    return {"b": BOOL, "f": FLOAT}.get(values.dtype.kind, INT) if values.ndim == 1 else None
