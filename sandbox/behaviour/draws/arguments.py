"""Which arguments `of_random` and `of_numpy` take. All others are left to the library itself."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sandbox.behaviour.numerics.hooks import items_of
from sandbox.compiler.library.prelude import FixedView
from sandbox.compiler.runtime.markers import refuse


class UnusualCall(Exception):
    """The library is to give the answer, or its own error. Machine code hands over."""


def require(condition: Any) -> None:
    if not condition:
        raise UnusualCall


def _is_plain(value: Any, cls: Any) -> bool:
    if isinstance(value, np.generic):
        refuse("a draw from this one of numpy's numbers does not compile; give it int() or float()")
    return isinstance(value, cls)


def real(value: Any) -> float:
    if isinstance(value, (list, tuple, range, np.ndarray)):
        refuse("a draw for several numbers at once does not compile; make one for each")
    if not (_is_plain(value, (int, float)) and math.isfinite(value)):
        raise UnusualCall
    return float(value)


def positive(value: Any) -> float:
    number = real(value)
    require(number > 0.0)
    return number


def not_negative(value: Any) -> float:
    number = real(value)
    require(number >= 0.0)
    return number


def whole(value: Any) -> int:
    if not _is_plain(value, int):
        real(value)  # for its refusal
        raise UnusualCall
    return int(value)


def sequence(items: Any, cls: Any = Sequence) -> Any:
    if isinstance(items, np.ndarray) and cls is Sequence:
        require(items.ndim > 0)
        return items_of(items)
    if not _is_plain(items, cls) or isinstance(items, FixedView):
        raise UnusualCall
    return items


def shuffled_in_place(items: Any, cls: Any) -> Any:
    if not isinstance(items, np.ndarray):
        return sequence(items, cls)
    if items.ndim != 1:
        refuse("shuffling rows does not compile; index them with np.random.permutation(len(rows))")
        raise UnusualCall
    return items
