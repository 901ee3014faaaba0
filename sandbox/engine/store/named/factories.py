"""A defaultdict's factory. Code cannot be stored, so a field keeps the value that it gives."""

from __future__ import annotations

import builtins
import dis
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from functools import lru_cache, partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from sandbox.behaviour.own_classes import is_from_behaviour, is_named
from sandbox.behaviour.runtime import SortedFrozenset, SortedSet, steady_hash
from sandbox.behaviour.version import VERSION
from sandbox.space.vec import Vec

FACTORIES: dict[str, Any] = {
    cls.__name__: cls
    for cls in (int, float, bool, str, list, dict, SortedSet, tuple, Counter, deque)
} | {"None": None}
_STEADY_HOMES = ("builtins", "collections", "functools", "itertools", "math", "numpy", "operator")
_OUR_STEADY = (Vec, SortedSet, SortedFrozenset, steady_hash)
_UNSTEADY = """empty empty_like eval exec globals id input load loadtxt fromfile locals next open
    print setattr vars"""


class StoredFactory:
    """Gives a fresh copy of what the first factory gave."""

    def __init__(self, frozen: Any, thaw: Callable[[Any], Any]) -> None:
        self.frozen, self._thaw = frozen, thaw

    def __call__(self) -> Any:
        return self._thaw(self.frozen)

    def __deepcopy__(self, memo: Any) -> StoredFactory:
        return self

    def __repr__(self) -> str:
        return f"lambda: {self()!r}"


def factory_name(factory: Any) -> str:
    """Empty for one that is known by its value. Refuses one whose value may vary."""
    for name, cls in FACTORIES.items():
        if factory is cls or (factory is set and cls is SortedSet):
            return name
    if not isinstance(factory, StoredFactory):
        own = getattr(factory, "__name__", "its factory")
        if (culprit := next(_varying(factory, own, (), set()), None)) is not None:
            raise TypeError(
                f"a defaultdict in a field must always give the same default, and `{culprit}` may "
                "vary; use a dict and write d.setdefault(key, value), or a factory that reads "
                "only constants, as in defaultdict(lambda: [0.0] * 4)"
            )
    return ""


def _varying(
    value: Any, name: str, attributes: tuple[str, ...], seen: set[int], fixed: bool = False
) -> Iterator[str]:
    """The names in or behind this value by which a call could differ from the last.

    `attributes` are all that the code asks of anything. It is `fixed` if no code changes it.
    """

    def inside(items: Any) -> Iterator[str]:
        return (found for x in items for found in _varying(x, name, attributes, seen, fixed))

    if value is None or isinstance(value, (int, float, str, range, Enum, np.generic, np.ufunc)):
        return
    if isinstance(value, (tuple, frozenset)) or (fixed and isinstance(value, (list, set))):
        yield from inside(value)
    elif fixed and isinstance(value, (dict, np.ndarray)):
        yield from inside(value.items() if isinstance(value, dict) else ())
    elif isinstance(value, partial):
        fixed = True  # nothing else has what was written out in it
        yield from inside((value.func, *value.args, *value.keywords.values()))
    elif id(value) in seen or is_named(value) or any(value is each for each in _OUR_STEADY):
        return
    elif isinstance(value, ModuleType) or (fixed and _is_users_object(value)):
        held = vars(value)
        for each in (each for each in attributes if hasattr(value, each)):
            constant = _is_fixed(held, each) if isinstance(value, ModuleType) else fixed
            others = tuple(other for other in attributes if other != each)
            yield from _varying(getattr(value, each), f"{name}.{each}", others, seen, constant)
    elif isinstance(value, FunctionType) and not _is_steady(value):
        seen.add(id(value))
        yield from _in_function(value, name, seen)
    elif not (_is_steady(value) or isinstance(value, StoredFactory)):
        yield name


def _in_function(function: FunctionType, name: str, seen: set[int]) -> Iterator[str]:
    code, namespace = function.__code__, function.__globals__
    read, attributes, changes = _uses(code)
    if changes or vars(function) or function.__module__.startswith(("sandbox.", "random")):
        yield name
    for each in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
        yield from _varying(each, name, attributes, seen)
    for each, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        yield from _varying(cell.cell_contents, each, attributes, seen)
    for each in read:
        value = namespace.get(each, getattr(builtins, each, None))
        yield from _varying(value, each, attributes, seen, _is_fixed(namespace, each))


@lru_cache(maxsize=256)
def _uses(code: CodeType) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
    """The globals and the attributes that it reads, and whether it changes or imports anything."""
    read, attributes, changes = [], [], False
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL" and not step.argval.startswith("__"):
            read.append(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            attributes.append(step.argval)
        elif isinstance(step.argval, CodeType):
            inner = _uses(step.argval)
            read, attributes = [*read, *inner[0]], [*attributes, *inner[1]]
            changes |= inner[2]
        changes |= step.opname in ("STORE_GLOBAL", "IMPORT_NAME")
        changes |= step.opname == "STORE_DEREF" and step.argval in code.co_freevars
    return tuple(dict.fromkeys(read)), tuple(dict.fromkeys(attributes)), changes


def _is_fixed(namespace: Mapping[str, Any], name: str) -> bool:
    return VERSION in namespace and not namespace[VERSION].may_change(name)


def _is_users_object(value: Any) -> bool:
    """Such as a class of settings."""
    cls = value if isinstance(value, type) else type(value)
    return is_from_behaviour(cls) and hasattr(value, "__dict__")


def _is_steady(function: Any) -> bool:
    """Whether it is a library's function or class that reads only its arguments."""
    home, name = (getattr(function, each, None) or "" for each in ("__module__", "__name__"))
    pure = home.partition(".")[0].lstrip("_") in _STEADY_HOMES and "random" not in home
    return pure and callable(function) and name not in _UNSTEADY.split()
