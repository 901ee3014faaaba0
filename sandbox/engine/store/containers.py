"""Lists, tuples, sets and dicts in fields. They are stored frozen, so nothing can share one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sandbox.behaviour.runtime import AnyAgent, SortedFrozenset, SortedSet, rank
from sandbox.behaviour.seeding import semantics_in_force
from sandbox.space.vec import Vec

MOST_DEPTH = 64
ALLOWED = "a bool, int, float, Vec, string or agent, or a list, tuple, set or dict of those"


class AgentSequence(Sequence[Any]):
    """Agents as a query gives them, but found only when they are used. It is stored as a list."""


def plain(value: Any) -> Any:
    """numpy's scalars, and subclasses of the basic types, as the basic types."""
    if isinstance(value, np.generic):
        return value.item()
    for cls in (bool, int, float):
        if isinstance(value, cls):
            return cls(value)
    return str.__str__(value) if isinstance(value, str) else value


def freeze(value: Any, depth: int = 0) -> Any:
    """Scalars stay; the rest become tuples led by a letter. JSON can hold the result."""
    if value is None or type(value) in (int, float, str, bool):
        return value
    if isinstance(value, AnyAgent):
        return "A", value.id
    if isinstance(value, Vec):
        return "V", *map(plain, value)
    if depth >= MOST_DEPTH:
        raise ValueError(f"a value may be nested {MOST_DEPTH} deep; does this one contain itself?")
    items: Any
    if isinstance(value, dict):
        letter, items = "D", (part for pair in value.items() for part in pair)
    elif isinstance(value, (set, frozenset)):
        letter, items = "S" if isinstance(value, set) else "F", sorted(value, key=rank)
    elif isinstance(value, (list, tuple, AgentSequence)):
        letter, items = "T" if isinstance(value, tuple) else "L", value
    elif type(value := plain(value)) in (int, float, str, bool):
        return value
    else:
        raise TypeError(f"a {type(value).__name__} cannot be stored; a field holds {ALLOWED}")
    return letter, *[freeze(item, depth + 1) for item in items]


_BUILDERS: dict[str, Callable[[list[Any]], Any]] = {
    "L": list,
    "T": tuple,
    "S": SortedSet,
    "F": lambda items: (SortedFrozenset if semantics_in_force() > 1 else frozenset)(items),
    "V": Vec,
    "D": lambda items: dict(zip(items[::2], items[1::2], strict=True)),
}


def thaw(frozen: Any, agent: Callable[[int], Any] = int) -> Any:
    if not isinstance(frozen, (tuple, list)):
        return frozen
    if frozen[0] == "A":
        return agent(frozen[1])
    return _BUILDERS[frozen[0]]([thaw(item, agent) for item in frozen[1:]])
