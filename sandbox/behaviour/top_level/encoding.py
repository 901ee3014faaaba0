"""A value from the top of a file as bytes, and back. Decoding runs nothing that the bytes name.

The bytes are a line of JSON, then the data of any arrays. A scalar is itself, and anything else is
a list led by its sort. Stored worlds hold these, so a change here is a change of format.
"""

from __future__ import annotations

import array
import datetime
import json
import math
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from enum import Enum
from fractions import Fraction
from itertools import chain
from types import SimpleNamespace
from typing import Any

import numpy as np

from sandbox.behaviour.draws.picking_generator import PickingGenerator
from sandbox.behaviour.lending import Lent
from sandbox.behaviour.runtime import AnyAgent, SortedFrozenset, SortedSet, rank
from sandbox.behaviour.top_level import contents
from sandbox.behaviour.top_level.iterators import STORABLE
from sandbox.compiler.runtime.records import Handle
from sandbox.space.vec import Vec

_CLASSES: dict[str, type] = {
    cls.__name__: cls
    for cls in (
        *(bool, int, float, str, tuple, list, dict, bytearray, SortedSet, SortedFrozenset, Vec),
        *(deque, defaultdict, Counter, OrderedDict, SimpleNamespace, array.array),
        *contents.GENERATORS,
        *STORABLE,
    )
}
_NAMES = {cls: name for name, cls in _CLASSES.items()} | {set: "set", frozenset: "frozenset"}
_NAMES[PickingGenerator] = _NAMES[np.random.Generator]
_DATES: dict[str, Any] = {"date": datetime.date, "datetime": datetime.datetime}
_BIT_GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")


class Unstorable(Exception):
    """It holds something that bytes cannot stand for."""


def _class_of(value: Any) -> Any:
    """A container that came from a field stands for an ordinary one."""
    return value.__class__ if isinstance(value, Lent) else type(value)


class Encoder:
    """`label_of` gives the name by which loading the file finds an object again, or None.

    `other` is asked for one when an object has no encoding, and may raise `Unstorable`.
    """

    def __init__(self, label_of: Callable[[Any], str | None], other: Callable[[Any], str]) -> None:
        self._label_of, self._other = label_of, other
        self._numbers: dict[int, int] = {}
        self._data: list[bytes] = []

    def encode(self, value: Any) -> bytes:
        try:
            if type(value) is int or (type(value) is float and math.isfinite(value)):
                return f"{value!r}\n".encode()  # as JSON has it, and far sooner
            return b"\n".join([json.dumps(self._node(value)).encode(), b"".join(self._data)])
        except (RecursionError, ValueError) as error:  # too deep, or an int too long to write
            raise Unstorable from error

    def _node(self, value: Any) -> Any:
        cls = _class_of(value)
        if cls in contents.SCALARS:
            return value
        if id(value) in self._numbers:
            return ["again", self._numbers[id(value)]]
        if label := self._label_of(value):
            return ["named", label]
        if cls is type and value in _NAMES or value is SortedSet or value is SortedFrozenset:
            return ["class", _NAMES[value]]
        if isinstance(value, Enum):
            return ["member", self._node(cls), self._node(value.value)]
        if isinstance(value, AnyAgent) and not isinstance(value, Handle):  # that is only a row
            return ["agent", value.id]
        if isinstance(value, np.generic) and not value.dtype.hasobject:
            return ["scalar", self._array(np.asarray(value))]
        if cls is np.ndarray:
            self._numbers[id(value)] = len(self._numbers)
            return ["array", self._array(np.asarray(value))]
        if cls is bytes:
            return ["bytes", value.hex()]
        if cls in _DATES.values() and getattr(value, "tzinfo", None) is None:
            return ["date", cls.__name__, value.isoformat()]
        if cls in (complex, Fraction):
            parts = (value.real, value.imag) if cls is complex else value.as_integer_ratio()
            return [cls.__name__, *parts]
        if cls in _NAMES or contents.is_own_class(cls):
            if isinstance(value, (tuple, frozenset)):
                return ["fixed", self._node(cls), self._items(value)]
            if (held := contents.contents(value)) is not None:
                return self._changeable(value, held)
        return ["named", self._other(value)]

    def _changeable(self, value: Any, held: Any) -> list[Any]:
        self._numbers[id(value)] = len(self._numbers)
        cls = self._node(_class_of(value))
        if isinstance(value, contents.GENERATORS):
            state = Encoder(self._label_of, self._other)  # its parts are gone once it is read
            return ["generator", cls, state.encode(held).hex()]
        if getattr(value, "__dict__", None) and not contents.is_record(value):
            raise Unstorable  # a container with attributes too
        setting = (getattr(value, each, None) for each in ("default_factory", "maxlen", "typecode"))
        extra = None if contents.is_record(value) else next(filter(None, setting), None)
        return ["changeable", cls, self._node(extra), self._items(held)]

    def _items(self, items: Any) -> list[Any]:
        if isinstance(items, dict):
            items = list(chain.from_iterable(items.items()))
        elif isinstance(items, (set, frozenset)):
            items = sorted(items, key=rank)
        return list(items) if contents.are_scalars(items) else [*map(self._node, items)]

    def _array(self, value: np.ndarray) -> list[Any]:
        if value.dtype == object:
            return ["O", value.shape, self._items(value.ravel().tolist())]
        if value.dtype.hasobject:
            raise Unstorable
        self._data.append(value.tobytes())
        return [np.lib.format.dtype_to_descr(value.dtype), value.shape, len(self._data[-1])]


class Decoder:
    """`named` finds an object by its label, and `agent` an agent by its id."""

    def __init__(self, named: Callable[[str], Any], agent: Callable[[int], Any]) -> None:
        self._named, self._agent = named, agent
        self._made: list[Any] = []
        self._data = memoryview(b"")

    def decode(self, data: bytes, into: Any = None) -> Any:
        """If `into` is of the right sort it is refilled, since other names may refer to it."""
        end = data.index(b"\n")
        self._data = memoryview(data)[end + 1 :]
        return self._value(json.loads(data[:end]), into)

    def _value(self, node: Any, into: Any = None) -> Any:
        if not isinstance(node, list):
            return node
        match node:
            case ["again", number]:
                return self._made[number]
            case ["named", label]:
                return self._named(label)
            case ["class", name]:
                return _CLASSES[name]
            case ["member", cls, value]:
                return _subclass(self._value(cls), Enum)(self._value(value))
            case ["agent", id_]:
                return self._agent(id_)
            case ["scalar", about]:
                return self._array(about, None, listed=False)[()]
            case ["array", about]:
                return self._array(about, into)
            case ["bytes", digits]:
                return bytes.fromhex(digits)
            case ["date", name, text]:
                return _DATES[name].fromisoformat(text)
            case ["complex", real, imaginary]:
                return complex(real, imaginary)
            case ["Fraction", above, below]:
                return Fraction(above, below)
            case ["fixed", cls, items]:
                cls = _subclass(self._value(cls), (tuple, frozenset))
                base: Any = tuple if issubclass(cls, tuple) else frozenset
                return base.__new__(cls, self._items(items))
            case ["generator", cls, state]:
                held = Decoder(self._named, self._agent).decode(bytes.fromhex(state))
                made = self._new(self._value(cls), held, into)
                contents.refill(made, held)
                return made
            case ["changeable", cls, extra, items]:
                made = self._new(self._value(cls), self._value(extra), into)
                held: Any = self._items(items)  # type: ignore[no-redef]
                if isinstance(made, dict) or contents.is_record(made):
                    held = dict(zip(held[::2], held[1::2], strict=True))
                contents.refill(made, held)
                return made
        raise ValueError(f"no value is written as {node!r:.40}")

    def _items(self, items: list[Any]) -> list[Any]:
        return items if contents.are_scalars(items) else [*map(self._value, items)]

    def _new(self, cls: Any, extra: Any, into: Any) -> Any:
        if type(into) is cls or (type(into), cls) in (
            (set, SortedSet),
            (PickingGenerator, np.random.Generator),
        ):
            made = into
        elif cls is np.random.Generator or cls is np.random.RandomState:
            name = _BIT_GENERATORS[_BIT_GENERATORS.index(extra["bit_generator"])]
            made = cls(getattr(np.random, name)(0))
        elif cls in (defaultdict, array.array):
            made = cls(extra)
        elif cls is deque:
            made = deque(maxlen=extra)
        elif cls in _NAMES or contents.is_own_class(cls):
            made = cls.__new__(cls)
        else:
            raise ValueError(f"a {cls!r:.40} is never stored")
        self._made.append(made)
        return made

    def _array(self, about: list[Any], into: Any, listed: bool = True) -> np.ndarray:
        described, shape, held = about
        fields = [tuple(each) for each in described] if isinstance(described, list) else described
        dtype = np.lib.format.descr_to_dtype(fields)
        if not dtype.hasobject:
            values = np.frombuffer(self._data[:held], dtype).reshape(shape)
            self._data = self._data[held:]
        elif len(held) != np.prod(shape):
            raise ValueError("an array is not as long as it claims")
        fits = isinstance(into, np.ndarray) and (into.dtype, [*into.shape]) == (dtype, shape)
        made = into if fits else np.empty(shape, dtype)
        self._made += [made] if listed else []
        if dtype.hasobject:
            values = np.fromiter(self._items(held), object).reshape(shape)
        contents.refill(made, values)
        return made


def _subclass(cls: Any, of: Any) -> Any:
    if not issubclass(cls, of):
        raise ValueError(f"{cls!r:.40} is not the class that was stored")
    return cls
