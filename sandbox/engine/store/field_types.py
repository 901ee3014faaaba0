"""What a field can hold, and how each type lies in a column. Both tiers run `read` and `write`."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import refuse, unchecked
from sandbox.compiler.runtime.records import Strings
from sandbox.engine.store.containers import ALLOWED, AnyAgent, freeze, plain
from sandbox.space.vec import Vec, new

INVISIBLE, UNSET_COLOUR = -1.0, -2.0


class FieldType:
    name = ""
    dtype: Any = np.int64
    width = 1  # array elements for each agent
    zero: Any = 0  # as stored
    reals = False  # whether the elements are floats

    def fits(self, value: Any) -> bool:
        raise NotImplementedError

    def read(self, data: Any, i: int, state: Any) -> Any:
        return data[i]

    def write(self, data: Any, at: int, value: Any, strings: Strings) -> None:
        """`at` counts elements, not agents."""
        data[at] = value

    def __str__(self) -> str:
        return self.name


class Bool(FieldType):
    name, dtype = "bool", np.bool_

    def fits(self, value: Any) -> bool:
        return type(value) is bool


class Int(FieldType):
    name = "int"

    def fits(self, value: Any) -> bool:
        return type(value) is bool or (type(value) is int and -(2**63) <= value <= 2**63 - 1)


class Float(FieldType):
    name, dtype, reals = "float", np.float64, True

    def fits(self, value: Any) -> bool:
        return type(value) is float or type(value) is int or type(value) is bool

    def write(self, data: Any, at: int, value: Any, strings: Strings) -> None:
        data[at] = value * 1.0


class Vector(FieldType):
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

    @unchecked
    def read(self, data: Any, i: int, state: Any) -> Any:
        if self.width == 2:
            return new(Vec, (data[i + i], data[i + i + 1]))
        return new(Vec, (data[i * self.width + axis] for axis in range(self.width)))

    @unchecked
    def write(self, data: Any, at: int, value: Any, strings: Strings) -> None:
        if self.width == 2:
            data[at], data[at + 1] = value
        else:
            for axis in range(self.width):
                data[at + axis] = value[axis]


class Text(FieldType):
    name = "string"

    def fits(self, value: Any) -> bool:
        return type(value) is str

    def read(self, data: Any, i: int, state: Any) -> Any:
        return state.strings[data[i]]

    def write(self, data: Any, at: int, value: Any, strings: Strings) -> None:
        data[at] = strings.code(value)


class Colour(FieldType):
    """A number from 0 to 1 is itself, and None is INVISIBLE. A string counts down from UNSET."""

    name, dtype, reals, zero = "colour", np.float64, True, UNSET_COLOUR

    def fits(self, value: Any) -> bool:
        return value is None or type(value) is str or FLOAT.fits(value)

    def read(self, data: Any, i: int, state: Any) -> Any:
        stored = data[i]
        if stored >= 0.0:
            return stored
        return None if stored == INVISIBLE else state.strings[int(UNSET_COLOUR - stored)]

    def write(self, data: Any, at: int, value: Any, strings: Strings) -> None:
        if value is None:
            data[at] = INVISIBLE
        elif type(value) is str:
            data[at] = UNSET_COLOUR - strings.code(value)
        else:
            data[at] = min(value * 1.0, 1.0) if value > 0 else 0.0


class AgentId(FieldType):
    """Stored as the id plus one, so that zero is nobody."""

    name = "agent"

    def fits(self, value: Any) -> bool:
        return value is None or isinstance(value, AnyAgent)

    def read(self, data: Any, i: int, state: Any) -> Any:
        return state.classes.agent(data[i] - 1)

    def write(self, data: Any, at: int, value: Any, strings: Strings) -> None:
        data[at] = 0 if value is None else value.id + 1


class Container(FieldType):
    """Held frozen, in an array of objects. Its name only settles what an empty one is."""

    dtype = object

    def __init__(self, cls: type) -> None:
        self.cls, self.name, self.zero = cls, cls.__name__, freeze(cls())

    def fits(self, value: Any) -> bool:
        refuse(f"a {self.name} in a field does not compile; use numbers, a Vec or a layer")
        return isinstance(value, (list, tuple, set, frozenset, dict))


BOOL, INT, FLOAT, TEXT, COLOUR, AGENT = Bool(), Int(), Float(), Text(), Colour(), AgentId()
NUMBERS = (BOOL, INT, FLOAT)
VECTORS = {(width, reals): Vector(width, reals) for width in (1, 2, 3) for reals in (False, True)}
CONTAINERS = [Container(cls) for cls in (list, tuple, set, dict)]
BY_NAME = {
    each.name: each for each in (*NUMBERS, TEXT, COLOUR, AGENT, *VECTORS.values(), *CONTAINERS)
}
FIXED = {"colour": COLOUR, "glyph": TEXT, "symbol": TEXT}  # every kind has these, unset at first


def tidied(value: Any, held: FieldType | None) -> Any:
    """`value` in the form that `fits` expects, should it come from numpy or TOML."""
    if isinstance(value, np.ndarray) and value.ndim <= 1 and value.size <= 3:
        return Vec(value) if value.ndim else value.item()
    wants_vec = isinstance(held, Vector) and isinstance(value, (list, tuple))
    if isinstance(value, Vec) or (wants_vec and all(FLOAT.fits(plain(each)) for each in value)):
        return Vec(*value) if 1 <= len(value) <= 3 else value
    return plain(value)


def type_of(value: Any) -> FieldType:
    if isinstance(value, Vec):
        parts = [type_of(each) for each in value]
        return VECTORS[len(value), FLOAT in parts]
    if type(value) is int and not INT.fits(value):
        raise OverflowError(
            "an int in a field must fit in 64 bits; use a float, or keep it small with %"
        )
    for each in (*NUMBERS, TEXT, AGENT):
        if each.fits(value):
            return each
    for held in CONTAINERS:
        if isinstance(value, held.cls) or (held.cls is set and isinstance(value, frozenset)):
            return held
    raise TypeError(f"a {type(value).__name__} cannot be stored; a field holds {ALLOWED}")


def widest(a: FieldType, b: FieldType) -> FieldType | None:
    """The type that keeps the values of both, if there is one."""
    if a in NUMBERS and b in NUMBERS:
        return max(a, b, key=NUMBERS.index)
    if isinstance(a, Vector) and isinstance(b, Vector) and a.width == b.width:
        return VECTORS[a.width, a.reals or b.reals]
    return a if a is b or (isinstance(a, Container) and isinstance(b, Container)) else None


def with_article(type_: FieldType) -> str:
    return f"an {type_}" if re.match("[aeiou]", type_.name) else f"a {type_}"
