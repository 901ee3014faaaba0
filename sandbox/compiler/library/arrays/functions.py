"""numpy's functions on arrays, with its names for their arguments."""

from __future__ import annotations

import math
from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np

from sandbox.compiler.library.arrays import ufuncs
from sandbox.compiler.library.arrays.cells import (
    blank,
    broadcast,
    cast,
    cell,
    kind_of,
    offsets,
    set_cell,
)
from sandbox.compiler.library.arrays.ndarray import (
    NdArray,
    array,
    checked_kind,
    combined,
    fill,
    mapped,
    operand,
    shape_for,
)
from sandbox.compiler.library.arrays.ufuncs import wider
from sandbox.compiler.runtime.markers import constant, refuse, unchecked

_NOT_GIVEN = object()
_TENS = tuple(10.0**places for places in range(9))


def asarray(a: Any, dtype: Any = None) -> Any:
    if isinstance(a, NdArray) and (dtype is None or checked_kind(dtype) is a.kind):
        return a
    return array(a, dtype)


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    value = operand(fill_value)
    kind = kind_of(value) if dtype is None else checked_kind(dtype)
    return fill(blank(kind, shape_for(shape)), value)


def zeros(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 0.0, dtype)


def ones(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 1.0, dtype)


def full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    like = asarray(a)
    return full(like.shape, fill_value, like.kind if dtype is None else dtype)


def zeros_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 0, dtype)


def ones_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 1, dtype)


def eye(N: Any, *, dtype: Any = None) -> Any:
    result = zeros((N, N), dtype)
    fill(_with(result, result.shape[:1], (result.strides[0] + 1,), 0), 1)
    return result


def arange(start: Any, stop: Any = None, step: Any = 1, /) -> Any:
    if isinstance(start, float) or isinstance(stop, float) or isinstance(step, float):
        refuse("arange() compiles on ints; multiply its result by the step")
    numbers = range(0, start, step) if stop is None else range(start, stop, step)
    result = blank(int, (len(numbers),))
    for k, number in enumerate(numbers):
        set_cell(result, k, number)
    return result


def concatenate(arrays: Any, /, axis: Any = 0) -> Any:
    if isinstance(arrays, tuple):
        parts: Any = tuple(map(asarray, arrays))
    else:
        parts = [asarray(each) for each in arrays]
    along, length, example = _axis(axis, len(parts[0].shape)), 0, False
    for part in parts:
        length += part.shape[along]
        example = cast(wider(kind_of(example), part.kind), 0)
    return _joined(parts, along, length, example)


def _joined(parts: Any, axis: int, length: int, example: Any) -> Any:
    before, after = parts[0].shape[:axis], parts[0].shape[axis + 1 :]
    result, start = blank(kind_of(example), (*before, length, *after)), 0
    for part in parts:
        if part.shape[:axis] != before or part.shape[axis + 1 :] != after:
            raise ValueError
        for k, i in offsets(part.shape, (_with(result, part.shape, result.strides, start), part)):
            set_cell(result, k, cell(part, i))
        start += part.shape[axis] * result.strides[axis]
    return result


def append(arr: Any, values: Any) -> Any:
    return concatenate((_flat(operand(arr)), _flat(operand(values))))


def _flat(a: Any) -> Any:
    if not isinstance(a, NdArray):
        return full(1, a)
    return a if len(a.shape) == 1 else a.flatten()


def _with(a: Any, shape: Any, strides: Any, start: int) -> Any:
    return NdArray(a.cells, a.kind, shape, strides, start)


@unchecked
def where(condition: Any, x: Any = _NOT_GIVEN, y: Any = _NOT_GIVEN, /) -> Any:
    if x is _NOT_GIVEN:
        return nonzero(condition)
    if y is _NOT_GIVEN:
        raise ValueError
    test, yes, no = operand(condition), operand(x), operand(y)
    kind, shape = wider(kind_of(yes), kind_of(no)), broadcast(test, yes, no)
    if not shape:
        return cast(kind, yes) if test else cast(kind, no)
    result = blank(kind, shape)
    for k, t, i, j in offsets(shape, (result, test, yes, no)):
        set_cell(result, k, cast(kind, cell(yes, i)) if cell(test, t) else cast(kind, cell(no, j)))
    return result


def clip(a: Any, a_min: Any, a_max: Any) -> Any:
    if a_min is None and a_max is None:
        raise ValueError
    raised = a if a_min is None else combined(np.maximum, a, a_min)
    return raised if a_max is None else combined(np.minimum, raised, a_max)


def _clip_method(a: Any, min: Any = None, max: Any = None) -> Any:
    return clip(a, min, max)


def round_(a: Any, decimals: Any = 0) -> Any:
    given = operand(a)
    if kind_of(given) is not float:
        refuse("np.round() compiles on floats; leave it out, or divide first")
    if decimals < 0:
        raise ValueError
    scale = _TENS[decimals]
    return combined(np.divide, mapped(np.rint, combined(np.multiply, given, scale)), scale)


def outer(a: Any, b: Any) -> Any:
    rows = _flat(operand(a))
    column = _with(rows, (rows.shape[0], 1), (rows.strides[0], 0), rows.start)
    return combined(np.multiply, column, _flat(operand(b)))


def dot(a: Any, b: Any) -> Any:
    if isinstance(a, (int, float)) or isinstance(b, (int, float)):
        refuse("dot() with a number does not compile; use *")
    return matmul(a, b)


def matmul(a: Any, b: Any, /) -> Any:
    if not isinstance(a, NdArray):
        a = array(a)
    if not isinstance(b, NdArray):
        b = array(b)
    if len(a.shape) > 2 or len(b.shape) > 2:
        refuse("a product of arrays compiles in one or two dimensions; loop over the others")
    if a.shape[-1] != b.shape[0]:
        raise ValueError
    kind, shape = wider(a.kind, b.kind), a.shape[:-1] + b.shape[1:]
    if not shape:
        return cast(kind, _inner(kind, a, a.start, b, b.start))
    rows = NdArray(None, None, shape, a.strides[:-1] + (0,) * len(b.shape[1:]), a.start)
    columns = NdArray(None, None, shape, (0,) * len(a.shape[1:]) + b.strides[1:], b.start)
    result = blank(kind, shape)
    for k, i, j in offsets(shape, (result, rows, columns)):
        set_cell(result, k, _inner(kind, a, i, b, j))
    return result


@unchecked
def _inner(kind: type, a: Any, row: int, b: Any, column: int) -> Any:
    total, shape = 0.0 if kind is float else 0, b.shape[:1]
    along = NdArray(None, None, shape, a.strides[-1:], row)
    down = NdArray(None, None, shape, b.strides[:1], column)
    for i, j in offsets(shape, (along, down)):
        total += cell(a, i) * cell(b, j)
    return total


@constant
def _axis(axis: Any, ndim: int) -> int:
    refuse("an axis must be a fixed number to compile; write it in the call")
    if isinstance(axis, bool):
        raise TypeError
    return range(ndim)[axis]


def _reduced(reduce: Any, kind: type, a: Any, axis: Any, keepdims: Any) -> Any:
    """`reduce` gives a number of that kind for a whole array."""
    if isinstance(axis, tuple) or (axis is None and keepdims is not False):
        refuse("this compiles along one axis, or with none and no keepdims; take them in turn")
    if axis is None:
        return cast(kind, reduce(a))
    along = _axis(axis, len(a.shape))
    kept = _kept(keepdims)
    shape = a.shape[:along] + kept + a.shape[along + 1 :]
    if not shape:
        return cast(kind, reduce(a))
    firsts = _with(a, shape, a.strides[:along] + kept + a.strides[along + 1 :], a.start)
    if a.shape[along] == 0:
        raise ValueError
    result = blank(kind, shape)
    for k, i in offsets(shape, (result, firsts)):
        set_cell(result, k, reduce(_with(a, (a.shape[along],), (a.strides[along],), i)))
    return result


@constant
def _kept(keepdims: Any) -> Any:
    refuse("keepdims must be fixed to compile; write True or False in the call")
    return (1,) if keepdims else ()


def _reduction(reduce: Callable[[Any], Any], narrowest: type, widens: bool = True) -> Any:
    def reduction(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
        given = operand(a)
        if not isinstance(given, NdArray):
            given = full(1, given)
        kind = wider(narrowest, given.kind) if widens else narrowest
        return _reduced(reduce, kind, given, axis, keepdims)

    return reduction


@unchecked
def _sum(a: Any) -> Any:
    total = 0.0 if a.kind is float else 0
    for number in a.elements():
        total += number
    return total


@unchecked
def _product(a: Any) -> Any:
    total = 1.0 if a.kind is float else 1
    for number in a.elements():
        total *= number
    return total


def _mean(a: Any) -> float:
    total = 0.0
    for number in a.elements():
        total += number
    return total / a.size


def _squares(a: Any, middle: float) -> float:
    total = 0.0
    for number in a.elements():
        total += (number - middle) * (number - middle)
    return total


def _variance(a: Any) -> float:
    return _squares(a, _mean(a)) / a.size


def _deviation(a: Any) -> float:
    return math.sqrt(_variance(a))


def _length(a: Any) -> float:
    return math.sqrt(_squares(a, 0.0))


def _extreme(highest: bool, position: bool) -> Any:
    @unchecked
    def extreme(a: Any) -> Any:
        if a.size == 0:
            raise ValueError
        best, found, k = cell(a, a.start), 0, 0
        for number in a.elements():
            if number != number:
                raise ValueError
            if number > best if highest else number < best:
                best, found = number, k
            k += 1  # noqa: SIM113
        return found if position else best + 0

    return extreme


def _any(a: Any) -> bool:
    return _count(a) > 0


def _all(a: Any) -> bool:
    return _count(a) == a.size


@unchecked
def _count(a: Any) -> int:
    count = 0
    for number in a.elements():
        count += bool(number)
    return count


def norm(x: Any, *, axis: Any = None, keepdims: Any = False) -> Any:
    return _reduced(_length, float, asarray(x), axis, keepdims)


@unchecked
def cumsum(a: Any) -> Any:
    given = asarray(a)
    result = blank(wider(int, given.kind), (given.size,))
    total = -0.0 if given.kind is float else 0
    for k, number in enumerate(given.elements()):
        total += number
        set_cell(result, k, total)
    return result


def argsort(a: Any) -> Any:
    """Equal items keep their order."""
    given = asarray(a)
    if len(given.shape) > 1:
        refuse("sorting compiles in one dimension; sort each row")
    return array(sorted(range(len(given)), key=lambda i: given[i]), int)


def sort(a: Any) -> Any:
    given = asarray(a)
    return given[argsort(given)]


def flatnonzero(a: Any) -> Any:
    return array([k for k, number in enumerate(asarray(a).elements()) if number], int)


def nonzero(a: Any) -> Any:
    given = asarray(a)
    if len(given.shape) > 1:
        refuse("finding places compiles in one dimension; use np.flatnonzero() and divmod()")
    return (flatnonzero(given),)


def _copy(a: Any) -> Any:
    return array(a)


def _transpose(a: Any) -> Any:
    return asarray(a).T


_ALSO_METHODS: dict[str, Any] = {
    "sum": _reduction(_sum, int),
    "prod": _reduction(_product, int),
    "mean": _reduction(_mean, float),
    "var": _reduction(_variance, float),
    "std": _reduction(_deviation, float),
    "max": _reduction(_extreme(highest=True, position=False), bool),
    "min": _reduction(_extreme(highest=False, position=False), bool),
    "argmax": _reduction(_extreme(highest=True, position=True), int, widens=False),
    "argmin": _reduction(_extreme(highest=False, position=True), int, widens=False),
    "any": _reduction(_any, bool, widens=False),
    "all": _reduction(_all, bool, widens=False),
    "argsort": argsort,
    "cumsum": cumsum,
    "dot": dot,
    "nonzero": nonzero,
    "round": round_,
    "transpose": _transpose,
}
for _name, _function in (_ALSO_METHODS | {"clip": _clip_method}).items():
    setattr(NdArray, _name, _function)

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(np, name): function for name, function in _ALSO_METHODS.items()},
    **{
        getattr(np, each.__name__): each
        for each in (
            *(array, asarray, full, zeros, ones, full_like, zeros_like, ones_like, eye, arange),
            *(concatenate, append, where, clip, outer, matmul, sort, flatnonzero),
        )
    },
    **{each: MethodType(mapped if each.nin == 1 else combined, each) for each in ufuncs.ON_A_CELL},
    np.amax: _ALSO_METHODS["max"],
    np.amin: _ALSO_METHODS["min"],
    np.around: round_,
    np.copy: _copy,
    np.count_nonzero: _reduction(_count, int, widens=False),
    np.linalg.norm: norm,
}
