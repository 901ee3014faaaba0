"""The array itself: making one, indexing it, and its operators."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sandbox.compiler.library.arrays.cells import (
    blank,
    broadcast,
    cast,
    cell,
    kind_of,
    offsets,
    set_cell,
    strides_for,
    widest_kind,
)
from sandbox.compiler.library.arrays.ufuncs import FOR_A_DTYPE, dtype_for, kind_for, signature
from sandbox.compiler.library.prelude import FixedView, clipped
from sandbox.compiler.runtime.markers import constant, declare, refuse, unchecked
from sandbox.compiler.runtime.records import Compound


def _operators(ufunc: np.ufunc) -> Any:
    def forward(self: Any, other: Any) -> Any:
        return combined(ufunc, self, other)

    def reflected(self: Any, other: Any) -> Any:
        return combined(ufunc, other, self)

    def in_place(self: Any, other: Any) -> Any:
        return _overwritten(self, combined(ufunc, self, other))

    return forward, reflected, in_place


class NdArray(Compound):
    """`cells` is anything with `cells[i]` and `cells[i] = x`. Views share it, and keep the class.

    `functions` adds the methods that numpy also has as functions.
    """

    PARTS = ("cells", "kind", "shape", "strides", "start")
    stands_for = np.ndarray
    cells: Any
    kind: type
    shape: Any
    strides: Any
    start: int

    __add__, __radd__, __iadd__ = _operators(np.add)
    __sub__, __rsub__, __isub__ = _operators(np.subtract)
    __mul__, __rmul__, __imul__ = _operators(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(np.floor_divide)
    __mod__, __rmod__, __imod__ = _operators(np.remainder)
    __and__, __rand__, __iand__ = _operators(np.bitwise_and)
    __or__, __ror__, __ior__ = _operators(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators(np.bitwise_xor)
    __eq__, __ne__ = _operators(np.equal)[0], _operators(np.not_equal)[0]
    __lt__, __gt__, _ = _operators(np.less)
    __le__, __ge__, _ = _operators(np.less_equal)

    def __neg__(self) -> Any:
        return mapped(np.negative, self)

    def __pos__(self) -> Any:
        return mapped(np.positive, self)

    def __abs__(self) -> Any:
        return mapped(np.absolute, self)

    def __invert__(self) -> Any:
        return mapped(np.invert, self)

    def __pow__(self, exponent: Any) -> Any:
        """Any other power comes through the host's hook, unless Python would leave it to numpy."""
        if not _is_two(exponent):
            refuse(_FOR_A_POWER)
        return mapped(np.square, self)

    def __ipow__(self, exponent: Any) -> Any:
        return _overwritten(self, self**exponent)

    def __getattr__(self, name: str) -> Any:
        refuse(f"an array's .{name} does not compile; write it out with a loop over its items")

    @property
    def dtype(self) -> Any:
        return dtype_for(self.kind)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> Any:
        return type(self)(self.cells, self.kind, self.shape[::-1], self.strides[::-1], self.start)

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(self.item())

    def __contains__(self, wanted: Any) -> bool:
        return any((self == wanted).elements())

    def __iter__(self) -> Iterator[Any]:
        shape, strides = self.shape, self.strides
        firsts = NdArray(self.cells, self.kind, shape[:1], strides[:1], self.start)
        for (at,) in offsets(shape[:1], (firsts,)):
            if len(shape) == 1:
                yield cell(self, at)
            else:
                yield type(self)(self.cells, self.kind, shape[1:], strides[1:], at)

    def elements(self) -> Iterator[Any]:
        """In C order."""
        for (at,) in offsets(self.shape, (self,)):
            yield cell(self, at)

    flat = property(elements)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, (NdArray, list)):
            return _picked(self, operand(key))
        part = view(self, key)
        return part if part.shape else cell(part, part.start)

    def __setitem__(self, key: Any, value: Any) -> None:
        declare(NdArray)  # that the program changes one in place
        # A copy, since it may be a view of the same cells.
        source = value if isinstance(value, (int, float)) else array(value, self.kind)
        if isinstance(key, (NdArray, list)):
            _set_picked(self, array(key), source)
        else:
            fill(view(self, key), source)

    def item(self) -> Any:
        if self.size != 1:
            raise ValueError
        return cell(self, self.start)

    def copy(self) -> Any:
        return array(self)

    def astype(self, dtype: Any) -> Any:
        return array(self, dtype)

    def fill(self, value: Any) -> None:
        declare(NdArray)
        fill(self, cast(self.kind, value))

    def tolist(self) -> list[Any]:
        return [each if len(self.shape) == 1 else each.tolist() for each in self]

    def flatten(self) -> Any:
        return array_over(array(self).cells, self.kind, (self.size,))

    def reshape(self, *shape: Any) -> Any:
        """A view. Whether one can be had of cells that are out of order is left to numpy."""
        sizes = shape_for(shape[0] if len(shape) == 1 else shape)
        known = abs(math.prod(sizes))
        if sum(each < 0 for each in sizes) > 1 or self.strides != strides_for(self.shape):
            raise ValueError
        sizes = tuple(self.size // known if each == -1 else each for each in sizes)
        if math.prod(sizes) != self.size or min(sizes) < 0:
            raise ValueError
        return type(self)(self.cells, self.kind, sizes, strides_for(sizes), self.start)

    def ravel(self) -> Any:
        return self.reshape(-1)


class ArrayItems(Compound):
    """An array that the host's hook has been given to take apart. Its rows are too, if `nested`."""

    PARTS = ("array", "nested")
    stands_for = Sequence
    array: Any
    nested: Any  # None or Ellipsis, which unlike a bool stay constants

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: int) -> Any:
        return self.array[index]

    def __iter__(self) -> Iterator[Any]:
        for each in self.array:
            yield each if self.nested is None else ArrayItems(each, None)


class NumberMethods(Compound):
    """A number on which one of numpy's methods is called, since it may have come from an array."""

    PARTS = ("number",)
    number: Any

    def item(self) -> Any:
        return cast(kind_of(self.number), self.number)

    def __getattr__(self, name: str) -> Any:
        refuse(f".{name}() does not compile on a number; use a built-in, such as int() or round()")


_OPERANDS = (NdArray, int, float)
_FOR_A_POWER = "this power of an array does not compile; write it as a = a ** n"


@constant
def _is_two(exponent: Any) -> bool:
    refuse(_FOR_A_POWER)
    return type(exponent) is int and exponent == 2


def array_over(cells: Any, dtype: Any, shape: Any, cls: Any = NdArray) -> Any:
    """An array whose elements are `cells[0]` and on, in C order. Indexes are checked here."""
    return cls(cells, checked_kind(dtype), shape, strides_for(shape), 0)


def checked_kind(dtype: Any) -> Any:
    kind = kind_for(dtype)
    if kind is None:
        refuse(FOR_A_DTYPE)
    return kind


def shape_for(size: Any) -> Any:
    """A tuple of ints, from what numpy takes for a shape."""
    if isinstance(size, list):
        refuse("a shape compiles as a number or a tuple; write it in round brackets")
    if not isinstance(size, tuple):
        return (_whole(size),)
    if len(size) == 0:
        refuse("an array with no axes does not compile; use a number")
    return tuple(map(_whole, size))


def _whole(number: Any) -> int:
    if isinstance(number, bool) or not isinstance(number, int):
        raise TypeError
    return cast(int, number)


def operand(given: Any) -> Any:
    return given if isinstance(given, _OPERANDS) else array(given)


@unchecked
def fill(target: Any, source: Any) -> Any:
    if not isinstance(source, (int, float)) and broadcast(target, source) != target.shape:
        raise ValueError
    for k, i in offsets(target.shape, (target, source)):
        set_cell(target, k, cell(source, i))
    return target


def _overwritten(target: Any, result: Any) -> Any:
    declare(NdArray)
    if result.kind is not target.kind:
        raise TypeError
    return fill(target, result)


@unchecked
def mapped(ufunc: Any, a: Any, /) -> Any:
    if not isinstance(a, _OPERANDS):
        a = array(a)
    function, taken, kind = signature(ufunc, kind_of(a))
    if kind is None:
        refuse(FOR_A_DTYPE)
    if not isinstance(a, NdArray):
        return cast(kind, function(cast(taken, a)))
    result = blank(kind, a.shape)
    for k, i in offsets(a.shape, (result, a)):
        set_cell(result, k, function(cast(taken, cell(a, i))))
    return result


@unchecked
def combined(ufunc: Any, a: Any, b: Any, /) -> Any:
    if not isinstance(a, _OPERANDS):
        a = array(a)
    if not isinstance(b, _OPERANDS):
        b = array(b)
    function, taken, kind = signature(ufunc, kind_of(a), kind_of(b))
    if kind is None:
        refuse(FOR_A_DTYPE)
    shape = broadcast(a, b)
    if not shape:
        return cast(kind, function(cast(taken, a), cast(taken, b)))
    result = blank(kind, shape)
    for k, i, j in offsets(shape, (result, a, b)):
        set_cell(result, k, function(cast(taken, cell(a, i)), cast(taken, cell(b, j))))
    return result


@unchecked
def array(object: Any, dtype: Any = None) -> Any:
    if isinstance(object, NdArray):
        result = blank(object.kind if dtype is None else checked_kind(dtype), object.shape)
        for k, i in offsets(object.shape, (result, object)):
            set_cell(result, k, cell(object, i))
        return result
    if widest_kind(object) is None:
        shape = _shape_within(object)
        if not shape:
            refuse("an array with no axes does not compile; use the number itself")
        numbers = list(_numbers_within(object, shape))
    else:
        shape, numbers = (len(object),), object
    kind = widest_kind(numbers) if dtype is None else checked_kind(dtype)
    result, k = blank(kind, shape), 0
    # The widest kind that the items may be of is taken for the array's, so one must be of it.
    met = dtype is not None or (kind is float and len(numbers) == 0)
    for number in numbers:
        set_cell(result, k, number)
        met, k = met | (kind_of(number) is kind), k + 1
    if not met:
        raise TypeError
    return result


def _shape_within(items: Any) -> Any:
    if isinstance(items, (int, float)):
        return ()
    if isinstance(items, NdArray):
        return items.shape
    if isinstance(items, (str, FixedView)) or not isinstance(items, Sequence):
        refuse("an array compiles only of numbers, in lists, tuples or Vecs; use a list for others")
    return (len(items), *_shape_within(items[0]))


def _numbers_within(items: Any, shape: Any) -> Iterator[Any]:
    if not shape:
        yield cast(kind_of(items), items)
    elif isinstance(items, NdArray):
        if items.shape != shape:
            raise ValueError
        yield from items.elements()
    else:
        if len(items) != shape[0] or not isinstance(items, Sequence):
            raise ValueError
        for item in items:
            yield from _numbers_within(item, shape[1:])


def view(whole: Any, key: Any) -> Any:
    """What ints, slices and None select. One item is an array with no axes, never handed out."""
    axis = 0
    for part in key if isinstance(key, tuple) else (key,):
        whole, axis = _narrowed(whole, axis, part)
    return whole


@unchecked
def _narrowed(a: Any, axis: int, part: Any) -> Any:
    """With the axis that the next part of the key is for."""
    shape, strides, start = a.shape, a.strides, a.start
    if part is None:
        shape, strides = (*shape[:axis], 1, *shape[axis:]), (*strides[:axis], 0, *strides[axis:])
        return type(a)(a.cells, a.kind, shape, strides, start), axis + 1
    if isinstance(part, (NdArray, list, tuple)) or part is Ellipsis:
        refuse("this index does not compile; use ints and slices, or one array or mask by itself")
    length, stride = shape[axis], strides[axis]
    if isinstance(part, slice):
        first, count, step = _sliced(part, length)
        shape = (*shape[:axis], count, *shape[axis + 1 :])
        strides = (*strides[:axis], stride * step, *strides[axis + 1 :])
        return type(a)(a.cells, a.kind, shape, strides, start + first * stride), axis + 1
    if isinstance(part, bool) or not isinstance(part, int):
        raise IndexError
    index = cast(int, part)
    index += length * (index < 0)
    if (index < 0) | (index >= length):
        raise IndexError
    shape, strides = shape[:axis] + shape[axis + 1 :], strides[:axis] + strides[axis + 1 :]
    return type(a)(a.cells, a.kind, shape, strides, start + index * stride), axis


def _sliced(part: Any, n: int) -> Any:
    step = 1 if part.step is None else _whole(part.step)
    if step > 0:
        start, stop = clipped(part.start, n, 0, 0), clipped(part.stop, n, 0, n)
    else:
        start, stop = clipped(part.start, n, -1, n - 1), clipped(part.stop, n, -1, -1)
    return start, len(range(start, stop, step)), step


def _masked(a: Any, mask: Any) -> Iterator[int]:
    if len(mask.shape) != len(a.shape):
        refuse("a mask compiles only with the array's own shape; use np.where, or a loop")
    if mask.shape != a.shape:
        raise IndexError
    for i, j in offsets(a.shape, (a, mask)):
        if cell(mask, j):
            yield i


def _picked(a: Any, key: Any) -> Any:
    """By a mask, or by positions along the first axis."""
    if key.kind is bool:
        result, count = blank(a.kind, (a.size,)), 0
        for i in _masked(a, key):
            set_cell(result, count, cell(a, i))
            count += 1
        return NdArray(result.cells, a.kind, (count,), (1,), 0)
    result, k = blank(a.kind, key.shape + a.shape[1:]), 0
    for index in key.elements():
        for number in view(a, index).elements():
            set_cell(result, k, number)
            k += 1
    return result


def _set_picked(a: Any, key: Any, source: Any) -> None:
    count = sum(key.elements()) if key.kind is bool else 0
    shape = (count,) if key.kind is bool else key.shape + a.shape[1:]
    values, k = fill(blank(a.kind, shape), source), 0
    if key.kind is bool:
        for i in _masked(a, key):
            set_cell(a, i, cell(values, k))
            k += 1
        return
    for index in key.elements():
        row = view(a, index)
        for (i,) in offsets(row.shape, (row,)):
            set_cell(a, i, cell(values, k))
            k += 1
