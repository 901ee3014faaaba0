"""Giving a version's functions their probed code, for the length of one call."""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from sandbox.behaviour.own_classes import is_from_behaviour
from sandbox.behaviour.tracing.probes import NEW_PROBE, key_of, probed_code
from sandbox.behaviour.version import VERSION, Version

MOST_LOOKED_AT, LONGEST = 5000, 500  # values in search of functions, and items of one container
_CONTAINERS = (dict, list, tuple, set, frozenset)
_HOLDERS = (CellType, MethodType, partial, property, staticmethod, classmethod, cached_property)


class IdleProbe:
    """For probed code that is no longer followed, such as a function that the call has kept."""

    def _pass_on(self, *arguments: Any) -> Any:
        return arguments[-1] if arguments else None

    begin = went = begin_loop = next_item = caught = imported = _pass_on
    has_set = reading = storing = changing = returning = _pass_on


class SwappedCode:
    def __init__(self, version: Version, new_probe: Callable[[], Any]) -> None:
        self._version, self._new_probe = version, new_probe
        self._builtins = vars(version.module)["__builtins__"]
        self._own: dict[FunctionType, CodeType] = {}

    def swap(self) -> None:
        """Again after an import, which may bring more functions."""
        version, texts = self._version, self._version.source.texts
        self._builtins[NEW_PROBE] = self._new_probe
        for function in _functions_of(version):
            code, file = function.__code__, function.__code__.co_filename
            if function not in self._own and file in version.trees:
                self._own[function] = code
                probed = probed_code(version.trees[file], file, texts[file])
                function.__code__ = probed.get(key_of(code), code)

    def put_back(self) -> None:
        self._builtins[NEW_PROBE] = IdleProbe
        for function, code in self._own.items():
            function.__code__ = code


def _functions_of(version: Version) -> Iterator[FunctionType]:
    """Methods too, and those behind a decorator or in a table. The nearest come first."""
    tops = (each.items() for each in version.namespaces)
    waiting = deque(value for items in tops for name, value in items if not name.startswith("__"))
    seen: dict[int, Any] = {}
    while waiting and len(seen) < MOST_LOOKED_AT:
        value = waiting.popleft()
        if (gc.is_tracked(value) and id(value) not in seen) and (held := _held_by(value)):
            seen[id(value)] = value
            waiting += held
            if type(value) is FunctionType and value.__globals__.get(VERSION) is version:
                yield value


def _held_by(value: Any) -> list[Any]:
    """It runs none of users' code."""
    cls = type(value)
    if cls is FunctionType:
        return [value.__closure__, value.__defaults__, vars(value).get("__wrapped__")]
    if issubclass(cls, type):
        return [*vars(value).values(), *value.__bases__] if is_from_behaviour(value) else []
    if issubclass(cls, _HOLDERS) or is_from_behaviour(cls):
        return gc.get_referents(value)[:LONGEST]
    if cls in _CONTAINERS:
        return gc.get_referents(value) if len(value) <= LONGEST else []
    return [getattr(value, "__wrapped__", None)] if hasattr(cls, "cache_info") else []
