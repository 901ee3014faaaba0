"""The types of values in machine code, and the type that holds either of two."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sandbox.compiler.runtime.markers import FOR_COMPLEX
from sandbox.compiler.runtime.records import Compound, Handle, Keyed

Layout = tuple[str, ...]  # the LLVM type of each register a value takes


class Unsupported(Exception):
    """The code is outside the subset. The reason says how it could be rephrased."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.file: str | None = None
        self.line: int | None = None


class Type:
    @property
    def layout(self) -> Layout:
        return ()


class Scalar(Type):
    def __init__(self, python: type, llvm: str) -> None:
        self.python, self.llvm = python, llvm

    @property
    def layout(self) -> Layout:
        return (self.llvm,)


BOOL, INT, FLOAT = Scalar(bool, "i1"), Scalar(int, "i64"), Scalar(float, "double")
STR = Scalar(str, "i64")  # the host's code for the string; 0 is the empty one
NUMBERS = (BOOL, INT, FLOAT)
_SCALARS = {scalar.python: scalar for scalar in (*NUMBERS, STR)}


class Const(Type):
    """A Python object known while compiling. It takes no register."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and _identical(self.value, other.value)

    def __hash__(self) -> int:
        return hash(type(self.value))


def _identical(a: Any, b: Any) -> bool:
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(_identical, a, b))
    # By repr, since 0.0 == -0.0.
    return isinstance(a, (int, float, str, range)) and repr(a) == repr(b)


@dataclass(frozen=True)
class Struct(Type):
    """A fixed row of values. `tag` is the class that Python would give it, or a `Deferred`."""

    tag: Any
    items: tuple[Type, ...]

    @cached_property
    def layout(self) -> Layout:
        return tuple(part for item in self.items for part in item.layout)


@dataclass(frozen=True)
class Deferred:
    """Tags a struct that is code with its operands: a method, a closure, an iterator..."""

    role: str
    what: Hashable


@dataclass(frozen=True)
class Union(Type):
    """One of several types, told apart at run time by a first register that counts from 0.

    Options share registers. Where a float is an option, an int or bool also leaves its value in the
    float's register, so a total that starts at 0 adds floats without a branch.
    """

    options: tuple[Type, ...]

    @cached_property
    def layout(self) -> Layout:
        needed: Counter[str] = Counter()
        for option in self.options:
            needed |= Counter(option.layout)
        return ("i8", *needed.elements())

    def registers(self, option: Type) -> list[int]:
        taken: Counter[str] = Counter()
        found = []
        for part in option.layout:
            found.append(self.layout.index(part, 1) + taken[part])
            taken[part] += 1
        return found


class ListOf(Type):
    """The lists made at one place in the code. Their element type is learnt from their use."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.merged_into: ListOf | None = None
        self.element: Type | None = None
        self.used = False  # code has been written that depends on `element`
        self.outgrown = False  # and `element` has changed since

    @property
    def layout(self) -> Layout:
        return ("ptr",)

    @property
    def root(self) -> ListOf:
        return self.merged_into.root if self.merged_into else self

    def admit(self, element: Type) -> Type:
        root = self.root
        wider = join(root.element, element) if root.element else at_run_time(element)
        if wider != root.element:
            root.element = wider
            root.outgrown |= root.used
        return wider

    def merge(self, other: ListOf) -> None:
        kept, gone = self.root, other.root
        if kept is not gone:
            gone.merged_into = kept
            if gone.element:
                kept.admit(gone.element)
            kept.outgrown |= gone.outgrown or (gone.used and gone.element != kept.element)
            kept.used |= gone.used


@dataclass(frozen=True)
class Array(Type):
    """One of a record's arrays. Arrays of different names are taken never to overlap."""

    format: str
    name: str
    volatile: bool = False
    lasting: bool = True

    @property
    def layout(self) -> Layout:
        return ("ptr", "i64")


@dataclass(frozen=True)
class Pointer(Type):
    """Some record with the shape of `example`."""

    example: Any

    @property
    def layout(self) -> Layout:
        return ("ptr",)


class Value(NamedTuple):
    type: Type
    parts: tuple[str, ...] = ()  # LLVM registers or literals, as in `type.layout`

    @property
    def known(self) -> bool:
        return isinstance(self.type, Const)

    @property
    def constant(self) -> Any:
        assert isinstance(self.type, Const)
        return self.type.value

    @property
    def register(self) -> str:
        return self.parts[0]

    @property
    def tag(self) -> Any:
        return self.type.tag if isinstance(self.type, Struct) else None

    def plays(self, role: str) -> bool:
        return isinstance(self.tag, Deferred) and self.tag.role == role


def const(value: Any) -> Value:
    if isinstance(value, Keyed):  # its row may be another on each run
        raise Unsupported(
            "an agent from outside the function does not compile; keep it in a field or world.vars"
        )
    if isinstance(value, complex):
        raise Unsupported(f"complex numbers do not compile; {FOR_COMPLEX}")
    return Value(Const(value))


NONE, TRUE, FALSE = const(None), const(True), const(False)
UNBOUND = const(object())
SPENT = const(object())  # what a variable holds once its iterator has been read


def pack(tag: Any, items: Sequence[Value]) -> Value:
    if isinstance(tag, type) and issubclass(tag, tuple) and all(item.known for item in items):
        return const(tuple.__new__(tag, [item.constant for item in items]))
    parts = tuple(part for item in items for part in item.parts)
    return Value(Struct(tag, tuple(item.type for item in items)), parts)


def unpack(value: Value) -> list[Value]:
    """The items of a struct, or of a constant that can be iterated."""
    if not isinstance(value.type, Struct):
        return [const(item) for item in value.constant]
    items, start = [], 0
    for item in value.type.items:
        end = start + len(item.layout)
        items.append(Value(item, value.parts[start:end]))
        start = end
    return items


def class_of(value: Value) -> type:
    """The class Python would report; `object` for what has none that code may rely on."""
    match value.type:
        case Const(value=known):
            return type(known)
        case Scalar(python=cls) | Struct(tag=type() as cls):
            return cls
        case ListOf():
            return list
        case Pointer(example=example):
            return type(example)
    return object


def is_tuple(value: Value) -> bool:
    return issubclass(class_of(value), tuple)


def is_handle(value: Value) -> bool:
    return issubclass(class_of(value), Handle)


def is_compound(value: Value) -> bool:
    return isinstance(value.tag, type) and issubclass(value.tag, Compound)


def is_hashed(value: Value) -> bool:
    """Whether this is a dict or set made by the code being compiled."""
    return isinstance(value.tag, type) and issubclass(value.tag, (dict, set))


def is_number(value: Value) -> bool:
    return class_of(value) in (bool, int, float)


def at_run_time(type_: Type) -> Type:
    """The type that a constant has once it can vary. Some, like None, stay as they are."""
    if isinstance(type_, Struct) and isinstance(type_.tag, type):
        return Struct(type_.tag, tuple(map(at_run_time, type_.items)))
    if not isinstance(type_, Const):
        return type_
    value = type_.value
    if isinstance(value, tuple) and len(value) <= 16:
        return Struct(type(value), tuple(at_run_time(Const(item)) for item in value))
    if type(value) is int and not -(1 << 63) <= value < 1 << 63:
        return type_
    return _SCALARS.get(type(value), type_)


def holds_iterator(type_: Type | None) -> bool:
    if isinstance(type_, Union):
        return any(map(holds_iterator, type_.options))
    if not isinstance(type_, Struct):
        return False
    role = type_.tag.role if isinstance(type_.tag, Deferred) else None
    return role in ("generator", "comprehension") or any(map(holds_iterator, type_.items))


def options_of(type_: Type) -> tuple[Type, ...]:
    return type_.options if isinstance(type_, Union) else (type_,)


def alike(a: Type, b: Type) -> bool:
    """Whether two types belong in the same option of a union."""
    if isinstance(a, Struct) and isinstance(b, Struct):
        if a.tag == b.tag and is_compound(Value(a)):
            return all(map(alike, a.items, b.items))
        return a.tag == b.tag and len(a.items) == len(b.items)
    return a == b or (isinstance(a, ListOf) and isinstance(b, ListOf))


def join(a: Type, b: Type) -> Type:
    if a == b:
        return a
    options = [at_run_time(option) for option in options_of(a)]
    for new in map(at_run_time, options_of(b)):
        i = next((i for i, old in enumerate(options) if alike(old, new)), None)
        if i is None:
            options.append(new)
        elif isinstance(old := options[i], Struct) and isinstance(new, Struct):
            options[i] = Struct(old.tag, tuple(map(join, old.items, new.items)))
        elif isinstance(old, ListOf) and isinstance(new, ListOf):
            old.merge(new)
    return options[0] if len(options) == 1 else Union(tuple(options))
