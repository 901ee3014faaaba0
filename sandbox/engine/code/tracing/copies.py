"""Copies of the values that agents' code has, which outlast the call and leave no mark on it."""

from __future__ import annotations

import copy
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from sandbox.behaviour.lending import Lent
from sandbox.behaviour.own_classes import is_from_behaviour
from sandbox.behaviour.runtime import AnyAgent
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.agent.links import RowLink
from sandbox.engine.agent.views.abridging import Abridged
from sandbox.space.vec import Vec

SCALARS = frozenset({int, float, bool, str, type(None), Vec, complex, bytes, range})
FEW_ITEMS = 16
_NUMBERS_AN_ITEM = 20  # of an array, which is that much quicker to copy
_CONTAINERS = (list, tuple, set, frozenset, deque, dict)
_SHALLOW_FIRST = (defaultdict, Counter, OrderedDict)


class NamedAgent(AnyAgent):
    """For text alone. It may never have been born."""

    def __init__(self, agent: Any) -> None:
        self.id, self.kind = agent.id, getattr(agent, "kind", "agent")

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id}>"


def _described(value: Any) -> Abridged:
    return Abridged(repr(value).strip("<>").partition(" at 0x")[0])


class Counterparts(NamedTuple):
    """What stands in a trace for each of the things that belong to one world."""

    agent: Callable[[Any], Any] = NamedAgent
    link: Callable[[Any], Any] = _described
    member: Callable[[Enum], Enum] = lambda member: member


@contextmanager
def unnoted(context: AgentContext) -> Iterator[None]:
    """Reads made inside are not the call's, and so cannot make it clash."""
    notes, shared = vars(context.notes), context.outbox.shared
    before = notes.get("read"), shared.reads, shared.has_changed
    notes["read"], shared.reads, shared.has_changed = lambda thing, column: None, [], False
    try:
        yield
    finally:
        notes["read"], shared.reads, shared.has_changed = before
        if before[0] is None:
            del notes["read"]


class Copier:
    def __init__(self, context: AgentContext, counterparts: Counterparts) -> None:
        self._context, self._counterparts = context, counterparts
        self.items = 0  # copied so far

    def __call__(self, value: Any) -> Any:
        if type(value) in SCALARS:
            return value
        try:
            with unnoted(self._context):
                return self._copy(value, {})
        except Exception:  # it is nested without end, or its class has ideas of its own
            return Abridged(type(value).__name__)

    def is_brief(self, value: Any) -> bool:
        """Whether it is data, and quick to copy."""
        if type(value) in SCALARS or isinstance(value, (AnyAgent, Enum, np.generic, RowLink)):
            return True
        with unnoted(self._context):
            if isinstance(value, np.ndarray):
                return value.size <= FEW_ITEMS
            if not isinstance(value, _CONTAINERS) or len(value) > FEW_ITEMS:
                return False
            items = value.values() if isinstance(value, dict) else value
            return not any(
                isinstance(each, (*_CONTAINERS, np.ndarray)) and not isinstance(each, tuple)
                for each in items
            )

    def _copy(self, value: Any, made: dict[int, Any]) -> Any:
        cls = type(value)
        self.items += 1
        if cls in SCALARS or callable(value) or isinstance(value, (np.generic, ModuleType)):
            return value
        if isinstance(value, AnyAgent):
            return self._counterparts.agent(value)
        if isinstance(value, RowLink):
            return self._counterparts.link(value)
        if isinstance(value, Enum):
            return self._counterparts.member(value)
        if isinstance(value, np.ndarray):
            self.items += value.size // _NUMBERS_AN_ITEM
            return np.array(value)
        if id(value) not in made:  # it is held, or another might get its id
            made[id(value)] = value, Abridged("itself")
            made[id(value)] = value, self._whole(value, made)
        return made[id(value)][1]

    def _whole(self, value: Any, made: dict[int, Any]) -> Any:
        if isinstance(value, Lent):
            value = value._plain()  # type: ignore[attr-defined]
        cls = type(value)
        if isinstance(value, dict):
            table = copy.copy(value) if cls in _SHALLOW_FIRST else {}
            table.clear()
            for key, item in value.items():
                table[self._copy(key, made)] = self._copy(item, made)
            return table
        if isinstance(value, _CONTAINERS):
            items = [self._copy(item, made) for item in value]
            if isinstance(value, deque):
                return deque(items, value.maxlen)
            if isinstance(value, tuple):
                return tuple.__new__(cls, items)
            return items if isinstance(value, list) else cls(items)
        if isinstance(value, Iterator) or cls.__module__.startswith("sandbox.engine"):
            return _described(value)
        if is_from_behaviour(cls) and not isinstance(value, BaseException):
            twin, state = object.__new__(cls), object.__getstate__(value)
            for part in state if isinstance(state, tuple) else (state,):  # with slots, a pair
                for name, item in (part or {}).items():
                    object.__setattr__(twin, name, self._copy(item, made))
            return twin
        with suppress(Exception):
            return copy.copy(value)
        return _described(value)
