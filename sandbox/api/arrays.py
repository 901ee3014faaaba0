"""numpy arrays that stand for a layer or a field."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache
from typing import Any

import numpy as np

from sandbox.api.refusals import refusing
from sandbox.engine import Engine, plain
from sandbox.engine import field_types as types
from sandbox.errors import InputError
from sandbox.space.vec import Vec


class _PlainResults(np.ndarray):
    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array is self:  # an operator worked in place
            return self
        return array[()] if array.ndim == 0 else array.view(np.ndarray)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


def _widening(operator: str) -> Callable[[Any, Any], Any]:
    """`+= 0.5` on ints makes floats, as it does in a behaviour. numpy would refuse."""

    def in_place(self: np.ndarray, other: Any) -> Any:
        try:
            return getattr(np.ndarray, f"__i{operator}__")(self, other)
        except TypeError:
            wider = getattr(np.ndarray, f"__{operator}__")(self, other)
        if isinstance(self, LayerArray):
            self[...] = wider
        return wider

    return in_place


for _operator in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(_PlainResults, f"__i{_operator}__", _widening(_operator))


Patch = Callable[[np.ndarray, np.ndarray | None, np.ndarray], None]  # rows, a Vec's axes, values


def write_elements(
    select: Callable[[np.ndarray], Any],
    name: str,
    gone: str,
    rows: np.ndarray,
    axes: Any,
    values: np.ndarray,
) -> None:
    """Of an array read earlier, whose rest may be out of date. `select` gives the rows' owners."""
    rows, each = np.unique(rows, return_inverse=True)
    if len(owners := select(rows)) < len(rows):
        raise InputError(f"some of these {gone} since {name} was read; read it again")
    if not len(rows):
        return
    now = values[: len(rows)] if axes is None else getattr(owners, name)
    whole = np.array(now, np.result_type(now, values))
    if axes is None:
        whole[each] = values
    else:
        whole[(each, *np.unravel_index(axes, whole.shape[1:]))] = values
    setattr(owners, name, whole)


class FieldArray(_PlainResults):
    """A copy of a field, in id order. Writing into it by index writes to those agents too."""

    # The shape of the whole, and the indices that led from it to this view. Copies have none.
    _source: tuple[Patch, tuple[int, ...], tuple[Any, ...]] | None = None

    @classmethod
    def of(cls, values: np.ndarray, patch: Patch) -> FieldArray:
        array = values.view(cls)
        array._source = patch, values.shape, ()
        return array

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        if self._source and isinstance(found, FieldArray) and np.may_share_memory(found, self):
            patch, shape, path = self._source
            found._source = patch, shape, (*path, index)
        return found

    @refusing
    def __setitem__(self, index: Any, value: Any) -> None:
        if self._source:
            patch, shape, path = self._source
            elements = np.arange(math.prod(shape)).reshape(shape)
            for step in (*path, index):
                elements = elements[step]
            dtype = object if self.dtype == object else np.result_type(self, np.asarray(value))
            values = np.empty(np.shape(elements), dtype)
            values[()] = value
            rows, axes = np.divmod(np.ravel(elements), math.prod(shape[1:]))
            patch(rows, axes if shape[1:] else None, values.ravel())
        super().__setitem__(index, value)


class MemberArray(FieldArray):
    """Its items are members of an enum. To numpy, an IntEnum's are numbers."""

    _members: dict[Any, Any] = {}  # by value; copies have none

    @classmethod
    def of(cls, values: np.ndarray, patch: Patch) -> FieldArray:
        members = {each: each for each in set(values.tolist())}
        if members and all(isinstance(each, (int, float)) for each in members):
            values = np.array([plain(each) for each in values.tolist()])
        array: Any = super().of(values, patch)
        array._members = {} if values.dtype == object else members
        return array

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        if isinstance(found, MemberArray):
            found._members = self._members
            return found
        return self._members.get(found, found)

    def __iter__(self) -> Any:
        return iter(self.tolist())

    def tolist(self) -> Any:
        values = super().tolist()
        return [self._members.get(each, each) for each in values] if self.ndim == 1 else values

    def __eq__(self, other: Any) -> Any:
        """A program may have any kind's copy of the class, or one of its own."""
        if not (isinstance(other, Enum) and self.dtype == object):
            return super().__eq__(other)
        items, names = self.ravel().tolist(), types.names_of(other)
        distinct = {id(each): each for each in items}
        equal = {
            key: each == other or (isinstance(each, Enum) and types.names_of(each) == names)
            for key, each in distinct.items()
        }
        return np.array([equal[id(each)] for each in items], bool).reshape(self.shape)

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)


def field_array(values: np.ndarray, patch: Patch, columns: Iterable[Any]) -> FieldArray:
    """`columns` are those that the values came from, with None for a kind that has none."""
    of_members = any(each and isinstance(each.type, types.Member) for each in columns)
    return (MemberArray if of_members else FieldArray).of(values, patch)


class CallOrField:
    """A method of many agents or links. A field of its name wins, but may still be called."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self.method = method

    def __get__(self, many: Any, owner: type) -> Any:
        name, call = self.method.__name__, self.method.__get__(many, owner)
        if many is None or name not in many._field_names():
            return call
        values = many.__getattr__(name)
        values.__class__, values._call = _callable(values.__class__), call
        return values


@cache
def _callable(cls: type) -> type:
    """Not every field's array, since pandas calls whatever it can."""
    return type(cls.__name__, (cls,), {"__call__": lambda self, *a, **k: self._call(*a, **k)})


class LayerArray(_PlainResults):
    """A layer itself, indexed [x, y, z] as numpy would, by a place, or by an array of places."""

    _layer: tuple[Engine, str] | None = None  # not on arrays derived from it

    @classmethod
    def of(cls, engine: Engine, name: str) -> LayerArray:
        array = engine.edits.layer(name).view(cls)
        array._layer = engine, name
        return array

    def _place(self, index: Any) -> Vec | None:
        if self.ndim == 1 and isinstance(index, float):
            index = (index,)
        elif isinstance(index, np.ndarray) and index.shape == (self.ndim,) and _is_a_place(index):
            index = tuple(index.tolist())
        if self._layer and isinstance(index, tuple) and len(index) == self.ndim:
            numbers = all(types.FLOAT.fits(plain(each)) for each in index)
            return self._layer[0].space.place(Vec(*index)) if numbers else None
        return None

    def _for_numpy(self, index: Any) -> Any:
        """An array of places, such as `bugs.pos`, becomes the index of their cells."""
        rows = isinstance(index, np.ndarray) and index.shape[1:] == (self.ndim,)
        if not (self._layer and rows and index.dtype.kind in "iuf"):
            return index
        space = self._layer[0].space
        return tuple(
            space.cells_numbered(space.numbers_of(space.places(index).clip(0, space.size))).T
        )

    @refusing
    def __getitem__(self, index: Any) -> Any:
        place = self._place(index)
        if place is None or self._layer is None:
            found = super().__getitem__(self._for_numpy(index))
            return found.view(np.ndarray) if isinstance(found, LayerArray) else found
        engine, name = self._layer
        if name == "wall" and not engine.space.inside(place):
            return True
        return self.item(*engine.space.cell_of(engine.space.clamped(place)))

    @refusing
    def __setitem__(self, index: Any, value: Any) -> None:
        target: np.ndarray = self.view(np.ndarray)
        if self._layer:
            engine, name = self._layer
            if (place := self._place(index)) is not None:
                index = tuple(engine.space.cell_of(engine.space.clamped(place)))
            if (values := np.asarray(value)).dtype.kind == "c":  # numpy would only warn
                raise TypeError(
                    f"world.{name} holds real numbers; take abs() of complex ones, or .real"
                )
            if name != "wall" and _would_lose(values, self.dtype):
                wider = types.FLOAT if values.dtype.kind == "f" else types.INT
                engine.layers.admit_type(name, wider)
                target = engine.edits.layer(name)
        target[self._for_numpy(index)] = value


def _is_a_place(index: np.ndarray) -> bool:
    """Floats are, and so is one agent's row of `bugs.pos`. Other ints are numpy's to interpret."""
    if isinstance(index, FieldArray) and index._source:
        _, shape, path = index._source
        if len(shape) == 2 and path and isinstance(path[-1], (int, np.integer)):
            return True
    return index.dtype.kind == "f"


def _would_lose(values: np.ndarray, dtype: np.dtype[Any]) -> bool:
    if dtype.kind == "f" or values.dtype.kind not in "iuf":
        return False
    with np.errstate(invalid="ignore"):
        return bool((values.astype(dtype) != values).any())
