"""Stored arrays. Machine code has the compiler's arrays over their cells, and Python a view."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from sandbox.behaviour.lending import Finish, Lent, without_views
from sandbox.behaviour.runtime import Shared
from sandbox.compiler.library.arrays.cells import blank
from sandbox.compiler.library.arrays.ndarray import NdArray, array, array_over, fill
from sandbox.compiler.runtime.markers import as_real, compiling, unchecked
from sandbox.compiler.runtime.records import Compound
from sandbox.engine.agent.views.base import Detached, View
from sandbox.engine.store.containers import freeze
from sandbox.engine.store.heap.frozen import as_numbers, as_words
from sandbox.engine.store.heap.memory import CELLS


class CellsView(View):
    """An array's numbers in C order. In a path, a cell's key counts the shape's words too."""

    __slots__ = ()

    @unchecked
    def __getitem__(self, index: int) -> Any:
        heap, index = self._access.heap, self._form.axes + index
        if self._access.shared:
            self._note_item(index)
        word = heap.words[self._side * heap.seen + self._at + CELLS + index]
        return (
            as_real(word)
            if self._form.reals
            else word != 0
            if self._form.head[1] == "bool"
            else word
        )

    @unchecked
    def __setitem__(self, index: int, number: Any) -> None:
        self._access.put_cell(self, self._form.axes + index, number)

    def _array(self) -> Any:
        if compiling():
            shape = tuple(self._word(CELLS + axis) for axis in range(self._form.axes))
            cls = SharedNdArray if self._access.shared else NdArray
            return array_over(self, self._form.dtype, shape, cls)
        python_cls = SharedArrayView if self._access.shared else ArrayView
        return python_cls(self, self._numbering())

    def _numbering(self) -> np.ndarray:
        heap = self._access.heap
        start = self._side * heap.seen + self._at + CELLS
        return _numbered(*heap.words[start : start + self._form.axes])

    def _cells(self, indices: Any) -> Any:
        access, form = self._access, self._form
        if access.shared:
            access.note_cells(self, indices)
        start = self._side * access.heap.seen + self._at + CELLS + form.axes
        words = access.heap.array[start:].take(indices)
        if form.dtype.itemsize == 8:
            return words.view(form.dtype)
        return as_numbers(words, form.dtype)

    def _put_cells(self, indices: Any, values: np.ndarray) -> None:
        words = values.view(np.int64) if values.itemsize == 8 else as_words(values)
        self._access.put_cells(self, indices.ravel() + self._form.axes, words.ravel())


class SharedNdArray(NdArray, Shared):
    def _add(self, key: Any, value: Any, negated: bool) -> None:
        places = NdArray(_Numbering(), int, self.shape, self.strides, self.start)[key]
        if isinstance(places, int):
            self._add_to_cell(places, value, negated)
            return
        given = value if isinstance(value, (int, float)) else array(value)
        if self.kind is not float and (
            isinstance(given, float) or getattr(given, "kind", 0) is float
        ):
            raise TypeError
        amounts = fill(blank(self.kind, places.shape), given).flatten()
        for i, place in enumerate(places.elements()):
            self._add_to_cell(place, amounts[i], negated)

    def _add_to_cell(self, place: int, amount: Any, negated: bool) -> None:
        if self.kind is bool or not isinstance(amount, (int, self.kind)):
            raise TypeError
        cells = self.cells
        cells._access.add_to_cell(cells, cells._form.axes + place, self.kind(amount), negated)


class _Numbering(Compound):
    def __getitem__(self, index: int) -> int:
        return index


@lru_cache(maxsize=64)
def _numbered(*shape: int) -> np.ndarray:
    return np.arange(math.prod(shape)).reshape(shape)


def _numbers(value: Any) -> Any:
    cls = type(value)
    if cls is ArrayView or cls is SharedArrayView:
        return value._plain()
    if cls in _NO_VIEWS or (cls is tuple and _NO_VIEWS.issuperset(map(type, value))):
        return value
    return without_views(value, np.asarray)


_NO_VIEWS = frozenset((int, float, bool, slice, np.int64, np.float64))


class ArrayView(NDArrayOperatorsMixin, Lent):
    """Some of a stored array. What numpy would make a view of is one here, of `_indices`."""

    __slots__ = ("_indices", "_store")

    def __init__(self, store: Any, indices: np.ndarray) -> None:
        self._store, self._indices = store, indices

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return np.ndarray

    @property
    def dtype(self) -> Any:
        return self._store._form.dtype

    def _whole(self) -> Any:
        store, indices = self._store, self._indices
        whole = None if type(store) is Detached else store._numbering()
        same = whole is not None and (indices.shape, indices.strides) == (
            whole.shape,
            whole.strides,
        )
        return store if same else None

    def _plain(self) -> Any:
        return np.asarray(self._store._cells(self._indices))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self._plain(), dtype)

    def _frozen(self) -> Any:
        return freeze(self._plain(), self._store._access.strings)

    def _lend(self, finishes: list[Finish]) -> Any:
        real, before = self._plain(), self._plain().tobytes()
        finishes.append(lambda: None if real.tobytes() == before else self.__setitem__(..., real))
        return real

    def _over(self, indices: Any) -> Any:
        """A view, unless numpy has made a copy."""
        is_view = type(indices) is np.ndarray and np.may_share_memory(indices, self._indices)
        return type(self)(self._store, indices) if is_view else self._store._cells(indices)

    def __getitem__(self, key: Any) -> Any:
        return self._over(self._indices[_numbers(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        indices = self._indices[_numbers(key)]
        values = np.empty(np.shape(indices), self.dtype)
        values[()] = _numbers(value)
        self._store._put_cells(indices, values)

    def __len__(self) -> int:
        return len(self._indices)

    def __iter__(self) -> Iterator[Any]:
        return map(self._over, self._indices)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        finishes: list[Finish] = []
        target = keywords.get("out", (None,))[0]
        given, named = without_views((inputs, keywords), lambda view: view._lend(finishes))
        result = getattr(ufunc, method)(*given, **named)
        if isinstance(target, ArrayView):
            target[...] = result
            return target
        for finish in finishes if method == "at" else ():
            finish()
        return result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("shape", "ndim", "size"):
            return getattr(self._indices, name)
        if name == "T":
            return self._over(self._indices.T)
        if name in ("reshape", "ravel", "transpose", "swapaxes", "squeeze"):
            return lambda *a, **k: self._over(getattr(self._indices, name)(*a, **k))
        if name == "fill":
            return lambda value: self.__setitem__(..., value)
        if name in ("sort", "put", "partition"):
            return lambda *a, **k: self._changed(name, *a, **k)
        real = self._plain()
        real.flags.writeable = False  # or a change through such as `.flat` would be lost
        return getattr(real, name)

    def _changed(self, name: str, *arguments: Any, **keywords: Any) -> None:
        getattr(real := self._plain(), name)(*arguments, **keywords)
        self[...] = real

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._plain().__reduce_ex__(protocol)


def _of_a_copy(name: str) -> Any:
    return lambda self, *arguments: getattr(self._plain(), name)(*arguments)


def _operators(name: str) -> dict[str, Any]:
    """These spare numpy's search of its arguments for views, which takes most of the time."""
    function, changing = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")

    def in_place(self: ArrayView, other: Any) -> Any:
        self._store._put_cells(self._indices, changing(self._plain(), _numbers(other)))
        return self

    return {
        f"__{name}__": lambda self, other: function(self._plain(), _numbers(other)),
        f"__i{name}__": in_place,
    }


for _name in ("add", "sub", "mul", "truediv", "matmul"):
    for _method in _operators(_name).items():
        setattr(ArrayView, *_method)
for _name in ("bool", "int", "float", "contains", "repr", "str", "format", "copy", "deepcopy"):
    setattr(ArrayView, f"__{_name}__", _of_a_copy(f"__{_name}__"))


class SharedArrayView(ArrayView, Shared):
    __slots__ = ()

    def _add(self, key: Any, value: Any, negated: bool) -> None:
        store, indices = self._store, self._indices[_numbers(key)]
        amounts = np.zeros(np.shape(indices), self.dtype)
        if type(store) is Detached or self.dtype not in (np.float64, np.int64):
            self[key] = self[key] - value if negated else self[key] + value
            return
        if isinstance(indices, np.ndarray):
            amounts += _numbers(value)  # which refuses floats for ints
        amounts[()] = _numbers(value)
        for index, amount in zip(np.ravel(indices).tolist(), amounts.ravel().tolist(), strict=True):
            store._access.add_to_cell(store, store._form.axes + index, amount, negated)


ArrayView.__name__ = SharedArrayView.__name__ = "ndarray"  # for Python's own messages
