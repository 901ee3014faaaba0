"""What rewritten code calls where it may meet an array, and what it gets for numpy's functions.

While an agent runs, these give Python's numbers, and the results of `exact`. At any other time
they give numpy's own.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from sandbox.behaviour.numerics.exact import EXACT
from sandbox.behaviour.seeding import running
from sandbox.compiler.library.arrays import functions
from sandbox.compiler.library.arrays.ndarray import ArrayItems
from sandbox.compiler.runtime import markers
from sandbox.compiler.runtime.markers import Replaced, compiling

_AS_PYTHONS = {cls: type(cls().item()) for cls in markers.NUMPYS_NUMBERS}
_NUMBERS = frozenset(_AS_PYTHONS.values())
_ndarray = np.ndarray


def _plain(value: Any) -> Any:
    if type(value) in _AS_PYTHONS and running.stream is not None:
        return _AS_PYTHONS[type(value)](value)
    return value


class _PlainItems(Sequence[Any]):
    """An array's items, each read when it is reached."""

    def __init__(self, array: Any, nested: bool) -> None:
        self._array, self._each = array, items_of if nested else _plain

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, index: Any) -> Any:
        return self._each(self._array[index])

    def __iter__(self) -> Iterator[Any]:
        return map(self._each, self._array)


def items_of(value: Any, nested: bool = False) -> Any:
    """An array as a sequence of Python's numbers, or of rows. Anything else as it is."""
    if compiling():
        return ArrayItems(value, None) if isinstance(value, np.ndarray) else value
    if value.__class__ is not _ndarray or running.stream is None or not value.ndim:
        return value
    return _PlainItems(value, nested and value.ndim > 1)


def _exactly(real: Any, /, *arguments: Any, **keywords: Any) -> Any:
    exact = EXACT.get(real)
    result = exact(*arguments, **keywords) if exact else NotImplemented
    if result is NotImplemented:
        result = real(*arguments, **keywords)
    if type(result) is _ndarray and not result.ndim and (exact or real is np.where):
        result = result[()]
    return _plain(result)


class _ExactMethods:
    def __init__(self, owner: Any) -> None:
        self._owner = owner

    def __getattr__(self, name: str) -> Any:
        real = np.ndarray.clip if name == "clip" else getattr(np, name, None)
        if real in EXACT:
            return partial(_exactly, real, np.asarray(self._owner))
        return partial(_exactly, getattr(self._owner, name))


def _methods(owner: Any) -> Any:
    """A number has numpy's methods too, since it may have come from an array."""
    if (owner.__class__ is _ndarray or type(owner) in _NUMBERS) and running.stream is not None:
        return _ExactMethods(np.asarray(owner)[()] if type(owner) in _NUMBERS else owner)
    return owner


def _power(a: Any, b: Any) -> Any:
    if (a.__class__ is _ndarray or b.__class__ is _ndarray) and running.stream is not None:
        return _exactly(np.power, a, b)
    return a**b


def _matmul(a: Any, b: Any) -> Any:
    if (a.__class__ is _ndarray or b.__class__ is _ndarray) and running.stream is not None:
        result = EXACT[np.matmul](a, b)
        return _plain(a @ b if result is NotImplemented else result)
    return a @ b


def _itself(value: Any, nested: bool = False) -> Any:
    return value


def hooks_for(semantics: int) -> dict[str, Any]:
    """To add to the built-ins."""
    names = markers.PLAIN, markers.ITEMS, markers.METHODS, markers.POWER, markers.MATMUL
    hooks: tuple[Any, ...] = _plain, items_of, _methods, _power, _matmul
    if semantics == 1:
        hooks = _itself, _itself, _itself, operator.pow, operator.matmul
    return dict(zip(names, hooks, strict=True)) | {markers.EXACT_ARRAYS: semantics > 1}


class NumpyFunction(Replaced):
    """Passes for numpy's own, with a ufunc's methods."""

    def __init__(self, real: Any, in_machine_code: Callable[..., Any]) -> None:
        self.__wrapped__, self.in_machine_code, self.__doc__ = real, in_machine_code, real.__doc__
        self.__module__ = getattr(real, "__module__", "numpy")

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if running.stream is None:
            return self.__wrapped__(*arguments, **keywords)
        return _exactly(self.__wrapped__, *arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> Any:
        return _stand_in_for, (self.__wrapped__,)


_STAND_INS = {real: NumpyFunction(real, own) for real, own in functions.FUNCTIONS.items()}


def _stand_in_for(real: Any) -> NumpyFunction:
    return _STAND_INS[real]


def stand_ins_in(module: Any) -> dict[str, NumpyFunction]:
    """By name, for those of a module's functions that compile."""
    ours = {id(real): stand_in for real, stand_in in _STAND_INS.items()}
    return {name: ours[id(each)] for name, each in vars(module).items() if id(each) in ours}
