"""What rewritten behaviours call, and the built-ins that differ from Python's for exactness."""

from __future__ import annotations

import builtins
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np

from sandbox.compiler import prelude
from sandbox.compiler.records import same

# Which format's rules of chance and order a run follows. A stored run goes on under its own.
SEMANTICS = 2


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
    return 3, getattr(item, "id", -1), "" if hasattr(item, "id") else repr(item)


class _AnySet(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, set)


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


def _keeping_order(method: Callable[..., Any]) -> Callable[..., Any]:
    def ordered(*arguments: Any) -> Any:
        result = method(*arguments)
        return result if result is NotImplemented else SortedSet(result)

    return ordered


SortedSet.__name__ = "set"
for _name in (
    *(f"__{side}{op}__" for op in ("and", "or", "sub", "xor") for side in ("", "r")),
    *("copy", "union", "intersection", "difference", "symmetric_difference"),
):
    setattr(SortedSet, _name, _keeping_order(getattr(set, _name)))


@contextmanager
def seeded(uses_random: bool, key: int) -> Iterator[None]:
    """Code that uses `random` or `numpy.random` still replays, and leaves them as it found them."""
    if not uses_random:
        yield
        return
    python, numpy = random.getstate(), np.random.get_state()
    random.seed(key)
    np.random.seed(key & 0xFFFFFFFF)
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def _no_input(prompt: object = "") -> NoReturn:
    raise RuntimeError("input() would stop the world; use a parameter, and set it while it runs")


def _no_breakpoint(*_: object, **__: object) -> NoReturn:
    raise RuntimeError("breakpoint() would stop the world; use print() or me.log()")


def _exit(code: object = None) -> NoReturn:
    raise SystemExit(code)  # the usual exit() closes standard input first


def make_builtins(importer: Callable[..., Any]) -> dict[str, Any]:
    return vars(builtins) | {
        "__import__": importer,
        "__isinstance__": isinstance,
        "__pass_on__": pass_on_interruption,
        "__same__": same,
        "__set__": SortedSet,
        "__shared__": Shared,
        "breakpoint": _no_breakpoint,
        "exit": _exit,
        "input": _no_input,
        "quit": _exit,
        "set": SortedSet,
        "sum": sum if sys.version_info < (3, 12) else prelude.sum_,
    }
