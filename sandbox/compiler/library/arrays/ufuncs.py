"""What each ufunc does to one cell. Its operands are of the kind that numpy would convert to.

Ints wrap, as numpy's do, and a float may be divided by zero. The rest is left to Python.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sandbox.compiler.library.numeric import nearest_whole
from sandbox.compiler.runtime.markers import constant, refuse, unchecked

FOR_A_DTYPE = "only arrays of float64, int64 and bool compile; use astype(float) or dtype=float"
_KINDS = {np.dtype(kind): kind for kind in (bool, int, float)}


@unchecked
def _add(x: Any, y: Any) -> Any:
    return x + y


@unchecked
def _subtract(x: Any, y: Any) -> Any:
    return x - y


@unchecked
def _multiply(x: Any, y: Any) -> Any:
    return x * y


@unchecked
def _divide(x: Any, y: Any) -> Any:
    return x / y


def _floor_divide(x: Any, y: Any) -> Any:
    return x // y


def _remainder(x: Any, y: Any) -> Any:
    return x % y


def _power(x: Any, y: Any) -> Any:
    if isinstance(x, float):
        return x * x if y == 2.0 else math.pow(x, y)
    if y < 0:
        raise ValueError
    return x**y


def maximum(x: Any, y: Any) -> Any:
    """Processors differ over which zero is the greater, so a zero has no sign here."""
    found = x if x >= y or x != x else y
    return found + 0.0 if isinstance(found, float) else found


def minimum(x: Any, y: Any) -> Any:
    found = x if x <= y or x != x else y
    return found + 0.0 if isinstance(found, float) else found


def _equal(x: Any, y: Any) -> Any:
    return x == y


def _not_equal(x: Any, y: Any) -> Any:
    return x != y


def _less(x: Any, y: Any) -> Any:
    return x < y


def _less_equal(x: Any, y: Any) -> Any:
    return x <= y


def _greater(x: Any, y: Any) -> Any:
    return x > y


def _greater_equal(x: Any, y: Any) -> Any:
    return x >= y


def _bitwise_and(x: Any, y: Any) -> Any:
    return x & y


def _bitwise_or(x: Any, y: Any) -> Any:
    return x | y


def _bitwise_xor(x: Any, y: Any) -> Any:
    return x ^ y


def _logical_and(x: Any, y: Any) -> Any:
    return bool(x) & bool(y)


def _logical_or(x: Any, y: Any) -> Any:
    return bool(x) | bool(y)


def _logical_xor(x: Any, y: Any) -> Any:
    return bool(x) ^ bool(y)


def _logical_not(x: Any) -> Any:
    return not x


def _invert(x: Any) -> Any:
    return not x if isinstance(x, bool) else ~x


def _negative(x: Any) -> Any:
    return -x


def _positive(x: Any) -> Any:
    return x


@unchecked
def _square(x: Any) -> Any:
    return x * x


def _sign(x: Any) -> Any:
    if x != x:
        raise ValueError
    return (x > 0) - (x < 0)


def _floor(x: Any) -> Any:
    return math.copysign(math.floor(x), x) if isinstance(x, float) else x


def _ceil(x: Any) -> Any:
    return math.copysign(math.ceil(x), x) if isinstance(x, float) else x


def _trunc(x: Any) -> Any:
    return math.copysign(math.trunc(x), x) if isinstance(x, float) else x


# numpy has versions of its own, whose last bit depends on the processor.
FROM_LIBM: dict[np.ufunc, Any] = {
    **{
        getattr(np, name.replace("a", "arc", name.startswith("a"))): getattr(math, name)
        for name in (
            *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
            *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "hypot"),
        )
    },
    np.power: _power,
}
ON_A_CELL: dict[np.ufunc, Any] = {
    **FROM_LIBM,
    **{
        getattr(np, each.__name__.lstrip("_")): each
        for each in (
            *(_add, _subtract, _multiply, _divide, _floor_divide, _remainder, maximum, minimum),
            *(_equal, _not_equal, _less, _less_equal, _greater, _greater_equal, _invert),
            *(_bitwise_and, _bitwise_or, _bitwise_xor, _negative, _positive, _square, _sign),
            *(_logical_and, _logical_or, _logical_xor, _logical_not, _floor, _ceil, _trunc),
        )
    },
    **{
        getattr(np, name): getattr(math, name)
        for name in ("sqrt", "fabs", "isnan", "isinf", "isfinite", "radians", "degrees")
    },
    np.absolute: abs,
    np.rint: nearest_whole,
    np.deg2rad: math.radians,
    np.rad2deg: math.degrees,
}


@constant
def signature(ufunc: Any, *kinds: type) -> Any:
    """The function for a cell, the kind that it takes and the kind that it gives, or no kinds."""
    dtypes = ufunc.resolve_dtypes((*map(np.dtype, kinds), None))
    taken, given = _KINDS.get(dtypes[0]), _KINDS.get(dtypes[-1])
    return ON_A_CELL[ufunc], taken, taken and given


@constant
def kind_for(dtype: Any) -> Any:
    """None for one that does not compile."""
    refuse("a dtype must be fixed to compile; choose with `if`")
    return _KINDS.get(np.dtype(dtype))


@constant
def dtype_for(kind: type) -> Any:
    return np.dtype(kind)


@constant
def wider(*kinds: type) -> type:
    return float if float in kinds else int if int in kinds else bool
