"""Handing a stored container to a library that needs a real one, as `json` and `heapq` do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import FUNCTIONS, compiling

# These take a view as it is, and may want only one item of it.
CONTENT_WITH_VIEWS = frozenset(
    """bisect collections copy dataclasses enum functools itertools math operator random sandbox
    statistics typing""".split()  # noqa: SIM905
)
_MOST_LOOKED_AT = 64  # items of the arguments, in search of a view
Finish = Callable[[], None]


class Lent:
    """Stands for a container that is kept elsewhere."""

    __slots__ = ()

    def _lend(self, finishes: list[Finish]) -> Any:
        """The real thing. What is done to it counts, once each of `finishes` has been called."""
        raise NotImplementedError


def is_behaviours(function: Any) -> bool:
    """Whether it is from a behaviour's files, in which imported functions are called as below."""
    return FUNCTIONS in getattr(function, "__globals__", ())


def foreign(function: Any) -> Any:
    """What to call in place of a function that was imported."""
    if compiling():
        return function
    if function is type:
        return _class_shown
    ours = str(getattr(function, "__module__", "")).startswith("sandbox.")
    if is_behaviours(function) or (ours and getattr(function, "__name__", "") != "shuffle"):
        return function

    def call(*arguments: Any, **keywords: Any) -> Any:
        if not _holds_a_view([*arguments, *keywords.values()]):
            return function(*arguments, **keywords)
        finishes: list[Finish] = []
        given, named = without_views((arguments, keywords), lambda view: view._lend(finishes))
        result = function(*given, **named)
        for finish in finishes:
            finish()
        return result

    return call


def _class_shown(*arguments: Any) -> Any:
    is_view = len(arguments) == 1 and isinstance(arguments[0], Lent)
    return arguments[0].__class__ if is_view else type(*arguments)


def _holds_a_view(values: list[Any]) -> bool:
    for value in values:
        cls = type(value)
        if issubclass(cls, Lent):
            return True
        if cls is dict or cls is list or cls is tuple or _is_of_objects(value):
            items = value.values() if cls is dict else value
            room = range(_MOST_LOOKED_AT - len(values))
            values += (item for _, item in zip(room, items, strict=False))
    return False


def _is_of_objects(value: Any) -> bool:
    return issubclass(type(value), np.ndarray) and value.dtype.hasobject and value.ndim == 1


def without_views(value: Any, real: Callable[[Any], Any]) -> Any:
    """With each view in it replaced. A list or a dict stays the object that it was."""
    if isinstance(value, Lent):
        return real(value)
    if type(value) is tuple:
        return tuple(without_views(item, real) for item in value)
    if _is_of_objects(value):
        return np.fromiter((without_views(item, real) for item in value), object, len(value))
    if isinstance(value, (list, dict)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if (
                not isinstance(item, (int, float, str))
                and (new := without_views(item, real)) is not item
            ):
                value[key] = new
    return value
