"""What rewritten behaviours call, and the built-ins that differ from Python's for exactness."""

from __future__ import annotations

import builtins
import re
import sys
import zlib
from collections.abc import Callable, ItemsView, Iterator, KeysView, Set
from enum import Enum
from typing import Any, NoReturn

from sandbox.behaviour.draws.stand_ins import only_looped_over
from sandbox.behaviour.lending import foreign
from sandbox.behaviour.numerics.hooks import hooks_for
from sandbox.behaviour.seeding import never_unseeded
from sandbox.behaviour.tracing.silence import OPEN
from sandbox.compiler.library import hashes, prelude
from sandbox.compiler.runtime.markers import compiling, constant, refuse
from sandbox.compiler.runtime.records import same

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class AnyAgent:
    """An agent, by whichever class it is seen. It is stored as its id."""

    __slots__ = ()
    id: int
    pos: Any


class Shared:
    """Seen by many agents at once, so `+=` on it is an addition to make later, not a store."""

    __slots__ = ()


class Interruption(BaseException):
    """Ends a call from outside. Users' `except` clauses pass it on."""


def pass_on_interruption() -> None:
    error = sys.exc_info()[1]
    if isinstance(error, (Interruption, KeyboardInterrupt)):
        raise error


def rank(item: Any) -> tuple[Any, ...]:
    """Orders any mix of the values that a field can hold."""
    if isinstance(item, (int, float)):
        return 0, item
    if isinstance(item, str):
        return 1, item
    if isinstance(item, (tuple, frozenset)):
        ranks = map(rank, item)
        return 2, tuple(ranks if isinstance(item, tuple) else sorted(ranks))
    return 3, getattr(item, "id", -1), "" if hasattr(item, "id") else _described(item)


def _described(item: Any, depth: int = 3) -> str:
    """Without addresses, which differ from run to run. A plain object is told by its attributes."""
    if type(item).__repr__ is not object.__repr__ or not depth:
        return _ADDRESS.sub("", repr(item))
    held = object.__getstate__(item) or {}  # with slots, a pair of dicts
    parts: Any = held if isinstance(held, tuple) else (held,)
    values = [_described(each, depth - 1) for part in parts for each in (part or {}).values()]
    return f"{type(item).__name__}{values}"


class _AnySet(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        plain = tuple(plain for plain, ours in _SORTED.items() if ours is cls)
        return isinstance(instance, plain) or type.__instancecheck__(cls, instance)


class SortedSet(set[Any], metaclass=_AnySet):
    """A set that is walked in order. Python's order changes with history, and between runs."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(set.__iter__(self), key=rank))

    def pop(self) -> Any:
        item = min(set.__iter__(self), key=rank) if self else set.pop(self)
        self.discard(item)
        return item

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self)) + "}" if self else "set()"


class SortedFrozenset(frozenset[Any], metaclass=_AnySet):
    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(frozenset.__iter__(self), key=rank))


class SortedView:
    """A dict's keys or items. They keep the dict's order, and a set made from them is sorted."""

    __slots__ = ("_view",)

    def __init__(self, view: Any) -> None:
        self._view = view

    def __getattr__(self, name: str) -> Any:
        return getattr(self._view, name)


_SORTED: dict[type, type] = {set: SortedSet, frozenset: SortedFrozenset}
_OPERATORS = [f"__{side}{op}__" for op in ("and", "or", "sub", "xor") for side in ("", "r")]
_SET_METHODS = ("copy", "union", "intersection", "difference", "symmetric_difference")
_VIEW_METHODS = ("iter", "reversed", "len", "contains", "eq", "ne", "lt", "le", "gt", "ge", "repr")


def in_order(value: Any) -> Any:
    """With every set in it made one that is walked in order."""
    if type(value) in (list, tuple):
        return type(value)(map(in_order, value))
    if type(value) is dict:
        return {in_order(key): in_order(item) for key, item in value.items()}
    return _SORTED[type(value)](map(in_order, value)) if type(value) in _SORTED else value


def _keeping_order(owner: type | None, name: str) -> Callable[..., Any]:
    def ordered(self: Any, *arguments: Any) -> Any:
        given = [each._view if isinstance(each, SortedView) else each for each in arguments]
        method = getattr(owner, name).__get__(self) if owner else getattr(self._view, name)
        result = method(*given)
        return _SORTED[type(result)](result) if type(result) in _SORTED else result

    return ordered


for _plain, _sorted in _SORTED.items():
    _sorted.__name__ = _plain.__name__
    for _name in (*_OPERATORS, *_SET_METHODS):
        setattr(_sorted, _name, _keeping_order(_plain, _name))
SortedFrozenset.__module__ = "builtins"  # the compiler is to treat it as any frozenset
for _name in (*_OPERATORS, *(f"__{each}__" for each in _VIEW_METHODS)):
    setattr(SortedView, _name, _keeping_order(None, _name))
Set.register(SortedView)


def sorted_view(view: Any) -> Any:
    if compiling():  # where combining sets is refused
        return view
    return SortedView(view) if isinstance(view, (KeysView, ItemsView)) else view


def same_agent(a: Any, b: Any) -> bool:
    """`is`, by which an agent is itself whether it is known by its row or its id."""
    if compiling():
        return same(a, b)
    return a is b or (isinstance(a, AnyAgent) and a == b)


def has_field(owner: Any, name: str) -> bool:
    """`hasattr`, for a name that is one of an agent's calls until a field takes it."""
    if not isinstance(owner, AnyAgent):
        return hasattr(owner, name)
    if compiling():
        return hasattr(owner, name) and not _is_method(type(owner), name)
    return not callable(getattr(owner, name, callable))


def field_or(owner: Any, name: str, default: Any) -> Any:
    return getattr(owner, name) if has_field(owner, name) else default


@constant
def _is_method(cls: type, name: str) -> bool:
    return callable(getattr(cls, name, None))


@constant
def steady_hash(value: Any) -> int:
    """Python's own differs between processes for strings, and whatever holds one."""
    if compiling():
        return _hash_of_varying(value)
    if isinstance(value, (str, bytes)) or value is None:
        return zlib.crc32(repr(value).encode(errors="surrogatepass"))
    if type(value).__hash__ is Enum.__hash__:
        return steady_hash(value.name)
    if isinstance(value, (tuple, frozenset)) and type(value).__hash__ in _PYTHONS_HASHES:
        parts = [_Hashed(steady_hash(each)) for each in value]
        return hash(tuple(parts) if isinstance(value, tuple) else frozenset(parts))
    return hash(value)


def _hash_of_varying(value: Any) -> int:
    if isinstance(value, tuple):
        so_far = hashes.OF_NO_ITEMS
        for each in value:
            so_far = hashes.with_item(so_far, steady_hash(each))
        return hashes.with_length(so_far, len(value))
    if isinstance(value, (list, dict, set)):
        raise TypeError
    if not isinstance(value, (int, float, AnyAgent)):
        refuse("hash() compiles on numbers, agents, members and tuples; number the strings")
    if isinstance(value, float):
        return hashes.of_float(value)
    return value.id if isinstance(value, AnyAgent) else hashes.of_int(value)


class _Hashed:
    def __init__(self, number: int) -> None:
        self._number = number

    def __hash__(self) -> int:
        return self._number


_PYTHONS_HASHES = (tuple.__hash__, frozenset.__hash__)


def _no_input(prompt: object = "") -> NoReturn:
    raise RuntimeError("input() would stop the world; use a parameter, and set it while it runs")


def _no_breakpoint(*_: object, **__: object) -> NoReturn:
    raise RuntimeError("breakpoint() would stop the world; use print() or me.log()")


def _exit(code: object = None) -> NoReturn:
    raise SystemExit(code)  # the usual exit() closes standard input first


def make_builtins(importer: Callable[..., Any], semantics: int) -> dict[str, Any]:
    return vars(builtins) | {
        "open": OPEN,
        **hooks_for(semantics),
        "__field_or__": field_or,
        "__foreign__": foreign,
        "__has_field__": has_field,
        "__import__": importer,
        "__isinstance__": isinstance,
        "__looped__": only_looped_over,
        "__pass_on__": pass_on_interruption,
        "__same__": same_agent if semantics > 1 else same,
        "__set__": SortedSet,
        "__shared__": Shared,
        "__seeded__": never_unseeded,
        "__view__": sorted_view if semantics > 1 else prelude.itself,
        "breakpoint": _no_breakpoint,
        "exit": _exit,
        "frozenset": SortedFrozenset if semantics > 1 else frozenset,
        "hash": steady_hash,
        "input": _no_input,
        "quit": _exit,
        "set": SortedSet,
        "sum": sum if sys.version_info < (3, 12) else prelude.sum_,
    }
