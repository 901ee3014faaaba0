"""Data that Python and machine code share."""

from __future__ import annotations

import ctypes
import itertools
import mmap
import struct
import sys
import threading
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np

FAULT, OUT_OF_SCRATCH, STOPPED = -1, -2, -3  # what machine code returns instead of a result
Floats = Any  # a memoryview of them; numpy's types say that every memoryview holds ints
SLOT_BYTES = 24  # room for three numbers, or an array's address and length
_BYTES_A_STRING = 150  # beside its text
_FLOAT, _PAIR = struct.Struct("d"), struct.Struct("qq")
_shape_numbers: dict[Hashable, int] = {}
_unused_numbers = itertools.count()


def untouched(length: int, dtype: Any) -> np.ndarray:
    """Zeros that take no memory until they are written, which numpy's own do not promise."""
    size = length * np.dtype(dtype).itemsize
    if size < 1 << 20:
        return np.zeros(length, dtype)
    private = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}  # against a fork
    return np.frombuffer(mmap.mmap(-1, size, **private), dtype)


def room_for(wanted: int) -> int:
    """A length for an array that may have to grow again, which costs more than a few kilobytes."""
    return wanted + max(wanted // 2, min(3 * wanted, 8192)) + 256


def start_of(data: Any) -> int:
    """The address of an array's first element."""
    return ctypes.addressof(ctypes.c_char.from_buffer(data)) if len(data) else 0


def _types(values: tuple[Any, ...]) -> tuple[type, ...]:
    return tuple(map(type, values))


class InSlot(property):
    """Python's way to a number that kernels set."""

    @classmethod
    def at(cls, word: int, flag: bool) -> InSlot:
        if flag:
            return cls(lambda record: record._slots[word] != 0)
        return cls(lambda record: record._slots[word])


class Record:
    """Named numbers, flat arrays and other records.

    Every annotated attribute has a slot that machine code reads afresh on each run. It may write
    to the elements of arrays, and a kernel may also set those named in `VARYING`. An array reads
    back as a memoryview, whose elements are plain Python numbers. Attributes without an annotation
    in the class body, and those named in `CONSTANT`, are built into the machine code.
    """

    CONSTANT: ClassVar[tuple[str, ...]] = ()
    # Python sees an int or a bool that a kernel has set. Of an array, it sees only `address_of`.
    VARYING: ClassVar[tuple[str, ...]] = ()
    VOLATILE: ClassVar[tuple[str, ...]] = ()  # arrays that another thread reads or writes meanwhile
    PER_ROW: ClassVar[tuple[str, ...]] = ()  # arrays that a row can be run again without restoring
    SMALL: ClassVar[tuple[str, ...]] = ()  # ints from 0 to 2**52, which saves tests on them
    OFFSETS: ClassVar[dict[str, int]] = {}
    _slots: array[int]
    _as_parameter_: int
    _kernels: dict[object, Any]
    _shape_number: int | None = None

    def __init_subclass__(cls) -> None:
        names = [*cls.OFFSETS, *(n for n in cls.__annotations__ if n not in cls.CONSTANT)]
        names = [name for name in names if not name.isupper()]
        cls.OFFSETS = {name: i * SLOT_BYTES for i, name in enumerate(dict.fromkeys(names))}
        for name in vars(cls).get("VARYING", ()):
            if (hint := cls.__annotations__.get(name)) in ("int", "bool"):
                setattr(cls, name, InSlot.at(cls.OFFSETS[name] // 8, hint == "bool"))

    def __init__(self) -> None:
        slots = array("q", bytes(SLOT_BYTES * len(self.OFFSETS) + 8))
        object.__setattr__(self, "_slots", slots)
        object.__setattr__(self, "_as_parameter_", slots.buffer_info()[0])
        object.__setattr__(self, "_kernels", {})

    def __setattr__(self, name: str, value: Any) -> None:
        offset = self.OFFSETS.get(name)
        if offset is None:
            pass
        elif isinstance(value, int):
            self._slots[offset >> 3] = value
            if name in self.VARYING:
                return
        elif isinstance(value, (memoryview, np.ndarray)):
            if isinstance(value, np.ndarray):
                value = value.reshape(-1).data
            _PAIR.pack_into(self._slots, offset, start_of(value), len(value))
        elif isinstance(value, Record):
            self._slots[offset >> 3] = value._as_parameter_
        elif isinstance(value, float):
            _FLOAT.pack_into(self._slots, offset, value)
        else:
            codes = "".join("d" if isinstance(number, float) else "q" for number in value)
            struct.pack_into(codes, self._slots, offset, *value)
        object.__setattr__(self, name, value)

    def address_of(self, name: str) -> int:
        """Of the array that machine code has by that name."""
        return self._slots[self.OFFSETS[name] >> 3]

    @property
    def shape_number(self) -> int:
        """One number for each shape, as it was when first asked. That is all that kernels need."""
        if (number := self._shape_number) is None:
            parts: list[Any] = [type(self), *[getattr(self, name) for name in self.CONSTANT]]
            for name in self.OFFSETS:
                cls = type(value := getattr(self, name))
                if cls is memoryview:
                    parts.append(value.format)
                elif cls is int or not isinstance(value, (Record, tuple)):
                    parts.append(cls)
                else:
                    parts.append(value.shape_number if isinstance(value, Record) else _types(value))
            number = _shape_numbers.setdefault(tuple(parts), next(_unused_numbers))
            object.__setattr__(self, "_shape_number", number)
        return number

    def shape(self) -> Hashable:
        """All that machine code compiled for this record assumes of it."""

        def shape_of(value: Any) -> Any:
            if isinstance(value, Record):
                return value.shape()
            if isinstance(value, tuple):
                return _types(value)
            return value.format if isinstance(value, memoryview) else type(value)

        constants = tuple(getattr(self, name) for name in self.CONSTANT)
        cls: Any = type(self)
        return cls, constants, tuple(shape_of(getattr(self, n)) for n in self.OFFSETS)


class RecordTable(Record):
    """A fixed number of records of one shape, which machine code can index."""

    addresses: memoryview

    def __init__(self, filler: Record, length: int) -> None:
        super().__init__()
        self.filler = filler
        self.records = [filler] * length
        self.addresses = np.full(length, filler._as_parameter_, np.int64).data

    def __getitem__(self, index: int) -> Any:
        return self.records[index]

    def __setitem__(self, index: int, record: Record) -> None:
        self.records[index] = record
        self.addresses[index] = record._as_parameter_

    @property
    def shape_number(self) -> int:
        return self.filler.shape_number

    def shape(self) -> Hashable:
        return self.filler.shape()


class Cell(Record):
    """A global that machine code reads as data, so that changing it needs no new code."""

    value: Any

    def __init__(self, value: bool | int | float) -> None:
        super().__init__()
        self.value = value


class Scratch(Record):
    """What one thread's machine code needs: memory for its lists, and a flag that stops it."""

    VOLATILE = ("stop",)
    memory: memoryview
    stop: memoryview

    def __init__(self) -> None:
        super().__init__()
        self.memory = np.empty(1 << 14, np.int64).data
        self.stop = np.zeros(1, np.uint8).data


class Visits(Record):
    """Which of a program's calls to `first_time` it has reached."""

    VOLATILE = ("reached",)
    reached: memoryview

    def __init__(self, places: int = 0) -> None:
        super().__init__()
        self.places, self.reached = places, np.zeros(places, bool).data

    def first(self, place: int, condition: bool) -> bool:
        if self.reached[place] or not condition:  # in this order, the processor foresees both
            return False
        self.reached[place] = True
        return True


class Compound:
    """An object that is only a class and its `PARTS`, so machine code holds it in registers.

    It is made from its parts in order. The compiler calls its special methods, and takes it for an
    instance of `stands_for`. A part that is a constant, and no number or string, stays one.
    """

    __slots__ = ()
    PARTS: ClassVar[tuple[str, ...]] = ()
    stands_for: Any = object

    def __init__(self, *parts: Any) -> None:
        for name, part in zip(self.PARTS, parts, strict=True):
            setattr(self, name, part)


class Keyed:
    """An object that is only a class and one value, so that it can be turned into another such."""

    __slots__ = ("_key",)
    _key: Any


set_key: Callable[[Keyed, Any], None] = Keyed.__dict__["_key"].__set__


def turn_into(one: Keyed, other: Keyed) -> None:
    """In place, and so for everything that refers to it."""
    set_key(one, other._key)
    object.__setattr__(one, "__class__", type(other))


class Handle(Keyed):
    """An object that is only a class and a row number, so machine code holds it in a register."""

    __slots__ = ()
    _row: int = Keyed.__dict__["_key"]

    def __init__(self, row: int) -> None:
        set_key(self, row)


def same(a: Any, b: Any) -> bool:
    """`is`, as machine code means it: handles of one row are one object, whatever their class."""
    return a is b or (hasattr(type(a), "_row") and a == b)


class Handles(dict[int, Any]):
    """A handle for each row. Python keeps them, since making one costs more than finding it."""

    def __init__(self, cls: type[Handle], make: Callable[[int], Any] | None = None) -> None:
        self.cls = cls
        self.make = make or cls

    def __missing__(self, row: int) -> Any:
        handle = self[row] = self.make(row)
        return handle

    def release_kept(self) -> list[Any]:
        """Give up the handles that something else refers to."""
        alone = max(map(sys.getrefcount, {0: object()}.values()))
        counts = zip(self, map(sys.getrefcount, self.values()), strict=True)
        return [self.pop(row) for row in [row for row, count in counts if count > alone]]


class Strings(list[str]):
    """Every string in use, by code. Machine code holds a string as its code, and "" as 0.

    A code that `keep_only` has freed stands for "" until it is given to another string.
    """

    def __init__(self) -> None:
        super().__init__([""])
        self._codes = {"": 0}
        self._lock = threading.Lock()  # the compiler may run beside a tick
        self._pinned, self._pinning = {0}, list[int]()  # codes, and threads
        self.freed: list[int] = []  # a new list each time
        self.reused = 0  # how many of those, from the first
        self.weight = 0  # roughly, in bytes

    def code(self, text: str) -> int:
        code = self._codes.get(text)
        if code is None or self._pinning:
            with self._lock:
                code = self._codes.get(text)
                if code is None:
                    code = self._add(str(text))
                if threading.get_ident() in self._pinning:
                    self._pinned.add(code)
        return code

    def _add(self, text: str) -> int:
        if self.reused < len(self.freed):
            code = self.freed[self.reused]
            self[code], self.reused = text, self.reused + 1
        else:
            self.append(text)
            code = len(self) - 1
        self._codes[text], self.weight = code, self.weight + len(text) + _BYTES_A_STRING
        return code

    @contextmanager
    def pinning(self) -> Iterator[None]:
        """The codes that this thread asks for meanwhile are for machine code, and never freed."""
        self._pinning.append(threading.get_ident())
        try:
            yield
        finally:
            self._pinning.remove(threading.get_ident())

    def keep_only(self, codes: Iterable[np.ndarray]) -> None:
        with self._lock:
            used = np.zeros(len(self), bool)
            for some in (np.fromiter(self._pinned, int), *codes):
                used[some] = True
            kept = {self[code]: code for code in np.flatnonzero(used).tolist()}
            self._codes, self.freed, self.reused = kept, np.flatnonzero(~used).tolist(), 0
            for code in self.freed:
                self[code] = ""
            self.weight = sum(map(len, kept)) + _BYTES_A_STRING * len(kept)
