"""Draws that fill an array, in the compiler's subset: one number after another, in C order."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sandbox.behaviour.draws.arguments import UnusualCall, require
from sandbox.behaviour.numerics.exact import from_libm
from sandbox.compiler.library.arrays import cells, ndarray
from sandbox.compiler.runtime.markers import compiling

_FEW = 16  # up to this many, Python is quickest one at a time
MOST_ONE_BY_ONE = 1000  # of a draw that Python cannot make at once. The library makes more.


def filled(
    luck: Any, size: Any, kind: type, one: Callable[[], Any], at_once: Any = None, *given: Any
) -> Any:
    """`at_once(luck, count, *given)` gives what that many calls of `one` would."""
    if size is None:
        return one()
    if compiling():
        result = cells.blank(kind, ndarray.shape_for(size))
        require(at_once is not None or result.size <= MOST_ONE_BY_ONE)
        for (k,) in cells.offsets(result.shape, (result,)):
            cells.set_cell(result, k, one())
        return result
    shape = size if isinstance(size, tuple) else (size,)
    require(shape and all(type(each) is int and each >= 0 for each in shape))
    count = math.prod(shape)
    if at_once and count > _FEW:
        return at_once(luck, count, *given).reshape(shape)
    require(count <= MOST_ONE_BY_ONE)
    return np.array([one() for _ in range(count)], kind).reshape(shape)


def uniforms(luck: Any, count: int, low: float, width: float) -> np.ndarray:
    return low + width * luck.randoms(count)


def normals(luck: Any, count: int, mu: float, sigma: float) -> np.ndarray:
    first, second = luck.randoms(2 * count).reshape(count, 2).T
    radius = np.sqrt(-2.0 * from_libm(np.log, 1.0 - first))
    return mu + sigma * radius * from_libm(np.cos, math.tau * second)


def wholes(luck: Any, count: int, first: int, bound: int) -> np.ndarray:
    """For a bound of 2³² at the most."""
    return first + (luck.randoms(count) * bound).astype(int)


def numbers_of(items: Any) -> Any:
    """As a new array with one axis. Strings, rows and the like are left to the library."""
    if compiling():
        found = ndarray.array(items)
    elif all(isinstance(each, (int, float)) for each in items):
        found = np.array(list(items))
    else:
        raise UnusualCall
    require(found.ndim == 1)
    return found
