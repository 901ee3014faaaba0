"""numpy's functions whose last bit depends on the processor, worked out as machine code does.

Each gives NotImplemented for what it leaves to numpy: other dtypes and arguments, and mistakes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from sandbox.compiler.library.arrays.ufuncs import FROM_LIBM
from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import NUMPYS_NUMBERS
from sandbox.compiler.runtime.records import Floats, Record

_PLAIN = (int, float, *NUMPYS_NUMBERS, list, tuple, Sequence)
_DTYPES = frozenset(map(np.dtype, (bool, int, float)))
_MANY = 1000  # numbers, for which a kernel is worth its call
_MOST_PRODUCTS = 1 << 16  # to hold at once


def _arrays(*given: Any) -> list[np.ndarray]:
    """None of them, unless all are of the kinds that compile."""
    arrays = []
    for each in given:
        if not (each.__class__ is np.ndarray or isinstance(each, _PLAIN)):
            return []
        arrays.append(np.asarray(each))
        if arrays[-1].dtype not in _DTYPES:
            return []
    return arrays


class _LibmJob(Record):
    CONSTANT = ("function", "binary")
    function: Any
    binary: bool
    first: Floats
    second: Floats
    results: Floats


@kernel
def _run(job: _LibmJob) -> int:
    for i in range(len(job.results)):
        if job.binary:
            job.results[i] = job.function(job.first[i], job.second[i])
        else:
            job.results[i] = job.function(job.first[i])
    return 0


def _each_of(function: Any, columns: list[np.ndarray]) -> np.ndarray:
    if len(columns[0]) > _MANY:
        job, results = _LibmJob(), np.empty(len(columns[0]))
        job.function, job.binary, job.results = function, len(columns) > 1, results
        job.first, job.second = columns[0], columns[-1]
        if _run(job) == 0:
            return results
    return np.fromiter(map(function, *[each.data for each in columns]), float, len(columns[0]))


def from_libm(ufunc: np.ufunc, /, *given: Any, **others: Any) -> Any:
    if others or len(given) != ufunc.nin or not (arrays := _arrays(*given)):
        return NotImplemented
    kinds = arrays[0].dtype.kind + arrays[-1].dtype.kind
    if kinds == "bb" or (ufunc is np.power and "f" not in kinds):
        return NotImplemented
    if len(arrays) > 1:
        arrays = list(np.broadcast_arrays(*arrays))
    columns = [each.astype(float, order="C").ravel() for each in arrays]
    try:
        numbers = _each_of(FROM_LIBM[ufunc], columns)
    except (ValueError, OverflowError):
        numbers = ufunc(*columns)  # for its inf and nan, and its warning
        finite = np.isfinite(numbers)
        numbers[finite] = _each_of(FROM_LIBM[ufunc], [each[finite] for each in columns])
    return numbers.reshape(arrays[0].shape)


def _without_signed_zeros(real: Any, /, *given: Any, **others: Any) -> Any:
    result = real(*given, **others)
    if type(result) in (np.ndarray, np.float64) and result.dtype == float:
        result += 0.0
    return result


def _in_order(ufunc: np.ufunc, a: np.ndarray, axis: int | None) -> Any:
    """Adding 0.0 is as good as starting from it, which matters only to the sign of a zero."""
    if axis is None:
        total = ufunc.accumulate(a.ravel())[-1]
    else:
        total = ufunc.accumulate(a, axis).take(-1, axis)
    return total + 0.0 if ufunc is np.add else total


def _sum(a: np.ndarray, axis: int | None) -> Any:
    return _in_order(np.add, a, axis) if a.dtype == float else a.sum(axis)


def _product(a: np.ndarray, axis: int | None) -> Any:
    return _in_order(np.multiply, a, axis) if a.dtype == float else a.prod(axis)


def _mean(a: np.ndarray, axis: int | None) -> Any:
    count = a.size if axis is None else a.shape[axis]
    return _in_order(np.add, a.astype(float, copy=False), axis) / count


def _variance(a: np.ndarray, axis: int | None) -> Any:
    mean = _mean(a, axis)
    return _mean(np.square(a - (mean if axis is None else np.expand_dims(mean, axis))), axis)


def _deviation(a: np.ndarray, axis: int | None) -> Any:
    return np.sqrt(_variance(a, axis))


def _length(a: np.ndarray, axis: int | None) -> Any:
    return np.sqrt(_in_order(np.add, np.square(a, dtype=float), axis))


def _reduced(
    reduce: Any,
    /,
    a: Any = None,
    axis: Any = None,
    *more: Any,
    keepdims: Any = False,
    **others: Any,
) -> Any:
    if more or others or not (arrays := _arrays(a)) or not arrays[0].size:
        return NotImplemented
    (array,) = arrays
    if axis is not None and not (isinstance(axis, int) and -array.ndim <= axis < array.ndim):
        return NotImplemented
    result = reduce(array, axis)
    if keepdims:
        return np.expand_dims(result, tuple(range(array.ndim)) if axis is None else axis)
    return result


def _norm(x: Any = None, ord: Any = None, *more: Any, **others: Any) -> Any:
    return _reduced(_length, x, *more, **others) if ord is None else NotImplemented


def _matmul(a: Any = None, b: Any = None, *more: Any, **others: Any) -> Any:
    if more or others or not (arrays := _arrays(a, b)):
        return NotImplemented
    a, b = arrays
    fit = 0 < a.ndim < 3 and 0 < b.ndim < 3 and a.shape[-1] == b.shape[0]
    if not (fit and a.size and b.size and "f" in (a.dtype.kind, b.dtype.kind)):
        return NotImplemented
    if b.ndim == 1:
        return _in_order(np.add, a * b, -1)
    if a.size * b.shape[1] <= max(_MOST_PRODUCTS, 256 * len(b)):
        return _in_order(np.add, a[..., None] * b, -2)
    total = np.zeros(a.shape[:-1] + b.shape[1:])
    for k, row in enumerate(b):
        total += a[..., k, None] * row
    return total


def _stable(real: Any, /, *given: Any, **others: Any) -> Any:
    return (
        real(*given, **others, kind="stable") if len(given) == 1 and not others else NotImplemented
    )


EXACT: dict[Any, Callable[..., Any]] = {
    **{ufunc: partial(from_libm, ufunc) for ufunc in FROM_LIBM},
    **{
        real: partial(_without_signed_zeros, real)
        for real in (np.maximum, np.minimum, np.max, np.min, np.amax, np.amin, np.clip)
    },
    np.sum: partial(_reduced, _sum),
    np.prod: partial(_reduced, _product),
    np.mean: partial(_reduced, _mean),
    np.var: partial(_reduced, _variance),
    np.std: partial(_reduced, _deviation),
    np.linalg.norm: _norm,
    np.dot: _matmul,
    np.matmul: _matmul,
    np.sort: partial(_stable, np.sort),
    np.argsort: partial(_stable, np.argsort),
    np.ndarray.clip: partial(_without_signed_zeros, np.ndarray.clip),
}
