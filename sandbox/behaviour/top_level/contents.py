"""Reading and replacing, in place, what a container, an array or a random generator holds."""

from __future__ import annotations

import array
import random
from collections import deque
from collections.abc import Iterable
from enum import Enum
from types import SimpleNamespace
from typing import Any

import numpy as np

from sandbox.behaviour.draws.picking_generator import PickingGenerator
from sandbox.behaviour.top_level.iterators import STORABLE

SCALARS = frozenset({bool, int, float, str, type(None)})
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
SEQUENCES = (list, deque, bytearray, array.array)

Copies = list[tuple[Any, Any]]  # each object, and its contents then


def is_own_class(cls: type) -> bool:
    """Defined by a behaviour, whose module `Version` names in angle brackets."""
    return str(cls.__module__).startswith("<")


def is_record(value: Any) -> bool:
    """An object that is nothing but its attributes."""
    cls = type(value)
    if cls is SimpleNamespace or cls in STORABLE:
        return True
    own = all(is_own_class(each) and "__slots__" not in vars(each) for each in cls.__mro__[:-1])
    return own and cls is not object and not isinstance(value, Enum)


def contents(value: Any) -> Any:
    """A shallow copy of what it holds, or None if it is of no sort that can be refilled."""
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, set):
        return set(value)
    if isinstance(value, SEQUENCES):
        return list(value)
    if value.__class__ is np.ndarray:
        return value.copy()
    if type(value) is random.Random:
        return value.getstate()
    if type(value) in (np.random.Generator, PickingGenerator):
        return value.bit_generator.state
    if type(value) is np.random.RandomState:
        return value.get_state(legacy=False)
    return dict(vars(value)) if is_record(value) else None


def refill(value: Any, held: Any) -> None:
    if isinstance(value, dict):
        value.clear()
        if type(value) is dict:
            value.update(held)
            return
        for key, item in held.items():  # a Counter's update would add
            value[key] = item
    elif isinstance(value, set):
        value.clear()
        value.update(held)
    elif isinstance(value, deque):
        value.clear()
        value.extend(held)
    elif isinstance(value, (list, bytearray, array.array)):
        del value[:]
        value.extend(held)
    elif isinstance(value, np.ndarray):
        if value.flags.writeable:
            value[...] = held
    elif isinstance(value, random.Random):
        value.setstate(held)
    elif isinstance(value, np.random.Generator):
        value.bit_generator.state = held
    elif isinstance(value, np.random.RandomState):
        value.set_state(held)
    else:
        refill(vars(value), held)


def copies_of(value: Any, deep: bool = True) -> Copies:
    """What `refill` needs to put it back as it is now; if `deep`, with all that is inside it."""
    copies, seen, waiting = [], set(), [value]
    while waiting:
        if id(each := waiting.pop()) in seen:
            continue
        seen.add(id(each))
        held = each if isinstance(each, tuple) else contents(each)
        if held is None:
            continue
        if held is not each:
            copies.append((each, held))
        if deep and not isinstance(each, GENERATORS):
            waiting += _not_scalar(held)
    return copies


def _not_scalar(held: Any) -> Iterable[Any]:
    if isinstance(held, np.ndarray):
        held = held.ravel().tolist() if held.dtype == object else ()
    items = held.values() if isinstance(held, dict) else held
    return () if are_scalars(items) else [each for each in items if type(each) not in SCALARS]


def are_scalars(items: Iterable[Any]) -> bool:
    return SCALARS.issuperset(map(type, items))


def unchanged(copies: Copies) -> bool:
    """Quick, since an item that is the same object is not looked into."""
    try:
        return all(
            value.tobytes() == held.tobytes()
            if isinstance(value, np.ndarray)
            else bool(contents(value) == held)
            for value, held in copies
        )
    except ValueError:  # two arrays were compared, so an item is another one
        return False
