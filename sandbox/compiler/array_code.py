"""Machine code for `library.arrays.cells`, and the places where users' code meets an array.

These loops are written by hand since inlining them from the subset takes several times as long.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from sandbox.compiler import arithmetic, calls, flow, library, lists, memory, operators, sequences
from sandbox.compiler.context import Context
from sandbox.compiler.convert import as_float, as_int
from sandbox.compiler.library import arrays
from sandbox.compiler.library.arrays import cells, functions, ufuncs
from sandbox.compiler.library.arrays.ndarray import ArrayItems, NdArray, NumberMethods
from sandbox.compiler.library.prelude import FixedView
from sandbox.compiler.runtime import markers
from sandbox.compiler.runtime.records import Record
from sandbox.compiler.values import (
    FLOAT,
    INT,
    NONE,
    Array,
    Const,
    Deferred,
    ListOf,
    Unsupported,
    Value,
    class_of,
    const,
    is_number,
    is_tuple,
    options_of,
    pack,
    unpack,
)

MOST_CELLS = 1 << 28  # so that counting them cannot overflow
FOR_THE_LIBRARY = {*NdArray.PARTS, "elements", "flat"} - {"shape"}  # numpy's differ, or lack them
_ZERO, _ONE = const(0), const(1)


class OutsideArray(Record):
    """An array from outside the function. It is read where it lies, so it may change."""

    outside_cells: Any


def is_array(value: Value) -> bool:
    return isinstance(value.tag, type) and issubclass(value.tag, NdArray)


def _part(array: Value, name: str) -> Value:
    return unpack(array)[NdArray.PARTS.index(name)]


def _sizes(operand: Value) -> list[Value]:
    return unpack(_part(operand, "shape")) if is_array(operand) else []


def _int(cx: Context, instruction: str, a: Value, b: Value) -> Value:
    return Value(INT, (cx.code.compute(f"{instruction} i64 {as_int(cx, a)}, {as_int(cx, b)}"),))


def _times(cx: Context, a: Value, b: Value) -> Value:
    if a.known and b.known:
        return const(a.constant * b.constant)
    if _ZERO in (a, b):
        return _ZERO
    return b if a == _ONE else a if b == _ONE else _int(cx, "mul", a, b)


def _plus(cx: Context, a: Value, b: Value) -> Value:
    return b if a == _ZERO else a if b == _ZERO else _int(cx, "add", a, b)


def _if_one(cx: Context, size: Value, yes: Value, no: Value) -> Value:
    if size.known:
        return yes if size == _ONE else no
    is_one = _int(cx, "icmp eq", size, _ONE).register
    return Value(INT, (cx.code.select(is_one, "i64", as_int(cx, yes), as_int(cx, no)),))


def _strides_for(cx: Context, shape: Value) -> Value:
    strides = [_ONE]
    for size in unpack(shape)[:0:-1]:
        strides.insert(0, _times(cx, strides[0], size))
    return pack(tuple, strides)


def _blank(cx: Context, kind: Value, shape: Value) -> Value:
    def limited(count: Value) -> Value:
        if not count.known:
            cx.code.require(cx.code.compute(f"icmp ult i64 {count.register}, {MOST_CELLS}"))
        elif not 0 <= count.constant < MOST_CELLS:
            cx.fault()
        return count

    total = _ONE
    for size in map(limited, unpack(shape)):
        total = size if total == _ONE else limited(_times(cx, total, size))
    held = lists.unset(cx, const(kind.constant()).type, as_int(cx, total))
    return pack(NdArray, [held, kind, shape, _strides_for(cx, shape), _ZERO])


def _broadcast(cx: Context, a: Value, b: Value, c: Value = _ZERO) -> Value:
    shape: list[Value] = []  # from the last axis back
    for operand in (a, b, c):
        for axis, size in enumerate(_sizes(operand)[::-1]):
            if axis == len(shape):
                shape.append(size)
            elif size not in (shape[axis], _ONE):
                old, size = sorted((shape[axis], size), key=lambda each: not each.known)
                shape[axis] = new = _if_one(cx, old, size, old)
                if new != size:
                    cx.code.require(_int(cx, "icmp eq", _if_one(cx, size, new, size), new).register)
    return pack(tuple, shape[::-1])


def each_place(cx: Context, loop: Value, visit: Callable[[Value], None]) -> None:
    """The loops that `cells.offsets` stands for."""
    shape, operands = unpack(loop)
    flow.split_all(cx, unpack(operands), partial(_loops, cx, visit, unpack(shape)))


def _loops(
    cx: Context, visit: Callable[[Value], None], shape: list[Value], *operands: Value
) -> Value:
    if any(len(_sizes(each)) > len(shape) for each in operands):
        cx.fault()  # it is of several types, and the shape is that of another

    def steps_of(operand: Value) -> list[Value]:
        sizes = _sizes(operand)
        strides = unpack(_part(operand, "strides")) if sizes else []
        rows = zip(sizes, strides, shape[len(shape) - len(sizes) :], strict=True)
        own = [by if n == whole else _if_one(cx, n, _ZERO, by) for n, by, whole in rows]
        return [_ZERO] * (len(shape) - len(sizes)) + own

    def run(axis: int, starts: list[Value]) -> None:
        def more(index: str) -> Value:
            return arithmetic.compare(cx, "lt", Value(INT, (index,)), shape[axis])

        def one(index: str) -> None:
            moves = [_times(cx, Value(INT, (index,)), each[axis]) for each in steps]
            run(axis + 1, [_plus(cx, *pair) for pair in zip(starts, moves, strict=True)])

        if axis == len(shape):
            visit(pack(tuple, starts))
        else:
            flow.count(cx, more, one)

    steps = [steps_of(each) for each in operands]
    run(0, [_part(each, "start") if is_array(each) else _ZERO for each in operands])
    return NONE


def _cell(cx: Context, operand: Value, offset: Value) -> Value:
    if not is_array(operand):
        return operand
    held = _part(operand, "cells")
    if not isinstance(held.type, ListOf):
        return sequences.get_item(cx, held, offset)
    lists.length(cx, held)  # which faults if it has been given away
    return lists.read(cx, held, as_int(cx, offset))


def _set_cell(cx: Context, array: Value, offset: Value, number: Value) -> Value:
    held, number = _part(array, "cells"), _cast(cx, _part(array, "kind"), number)
    if isinstance(held.type, Array) and held.type.name in OutsideArray.OFFSETS:
        raise Unsupported(
            "an array from outside the function compiles only to be read; "
            "change a copy(), or keep it in a field or world.vars"
        )
    if not isinstance(held.type, ListOf):
        return sequences.set_item(cx, held, offset, number)
    lists.length(cx, held)
    lists.write(cx, held, as_int(cx, offset), number)
    return NONE


def _kind_of(cx: Context, operand: Value) -> Value:
    if is_array(operand):
        return _part(operand, "kind")
    number = operators.demoted(operand)
    return const(class_of(number)) if is_number(number) else cx.fault()


def _cast(cx: Context, kind: Value, number: Value) -> Value:
    number = operators.demoted(number)
    vast = number.known and class_of(number) is int and abs(number.constant) >= 1 << 63
    if vast or not is_number(number):
        cx.fault()
    if class_of(number) is kind.constant:
        return number
    if kind.constant is bool:
        return operators.truth(cx, number)
    if number.known:
        return _cast(cx, kind, operators.fold(cx, kind.constant, number))
    if kind.constant is float:
        return Value(FLOAT, (as_float(cx, number),))
    if class_of(number) is float:
        cx.code.require(arithmetic.magnitude_below(cx, number.register, 2.0**63))
    return arithmetic.whole(cx, "trunc", number)


def _widest_kind(cx: Context, items: Value) -> Value:
    if isinstance(items.type, ListOf):
        root = items.type.root
        root.used = True
        types = [root.element or FLOAT]
    elif is_tuple(items) and class_of(items) is not FixedView:
        types = [each.type for each in unpack(items)] or [FLOAT]
    else:
        return NONE
    kinds = {class_of(Value(option)) for each in types for option in options_of(each)}
    return const(ufuncs.wider(*kinds)) if kinds <= {bool, int, float} else NONE


PRIMITIVES: dict[Any, Callable[..., Value]] = {
    cells.blank: _blank,
    cells.broadcast: _broadcast,
    cells.cast: _cast,
    cells.cell: _cell,
    cells.kind_of: _kind_of,
    cells.offsets: lambda cx, shape, operands: pack(Deferred("offsets", None), [shape, operands]),
    cells.set_cell: _set_cell,
    cells.strides_for: _strides_for,
    cells.widest_kind: _widest_kind,
}


def _is_exact(cx: Context) -> bool:
    return cx.frame.user and cx.frame.function.__builtins__.get(markers.EXACT_ARRAYS, False)


def _holds(value: Value, cls: Any) -> bool:
    options = options_of(value.type)
    return any(isinstance(each, Const) and isinstance(each.value, cls) for each in options)


def from_outside(cx: Context, value: Value) -> Value:
    """A value in users' code, with a constant array made one that compiles."""
    if not (_holds(value, np.ndarray) and _is_exact(cx)):
        return value
    if not value.known:
        return flow.split(cx, value, partial(from_outside, cx))
    given = value.constant
    kind, strides = ufuncs.kind_for(given.dtype), [n // given.itemsize for n in given.strides]
    if kind is None:
        raise Unsupported(ufuncs.FOR_A_DTYPE)
    usual = given.flags.writeable and given.flags.aligned and type(given) is np.ndarray
    if not (usual and given.ndim and given.size and min(strides) >= 0):
        raise Unsupported("this array does not compile as it is held; use np.array() of it")
    record = cx.lessons.constants.setdefault((OutsideArray, id(given)), OutsideArray())
    span = 1 + sum((size - 1) * by for size, by in zip(given.shape, strides, strict=True))
    record.outside_cells = as_strided(given, (span,), (given.itemsize,)).view(kind).data
    held = memory.read_attribute(cx, const(record), "outside_cells")
    return pack(NdArray, [held, *map(const, (kind, given.shape, tuple(strides), 0))])


def hooked(cx: Context, hook: str, values: Sequence[Value]) -> Value:
    """What one of the hooks in `markers` gives."""
    first = values[0]
    if hook == markers.PLAIN:
        if not (_holds(first, markers.NUMPYS_NUMBERS) and _is_exact(cx)):
            return first
        if not first.known:
            return flow.split(cx, first, lambda one: hooked(cx, hook, [one]))
        return const(first.constant.item())
    operator = {markers.POWER: "pow", markers.MATMUL: "matmul"}.get(hook)
    arrayed = any(is_array(Value(each)) for value in values for each in options_of(value.type))
    if hook == markers.METHODS and is_number(first) and _is_exact(cx):
        return pack(NumberMethods, [first])
    if not arrayed:
        return operators.binary(cx, operator, *values) if operator else first
    if any(len(options_of(each.type)) > 1 for each in values):
        return flow.split_all(cx, values, lambda *each: hooked(cx, hook, each))
    if operator:
        return calls.call(cx, const(functions.FUNCTIONS[_UFUNCS[operator]]), values)
    if hook == markers.METHODS:
        return first
    nested = len(values) > 1 and len(_sizes(first)) > 1
    return pack(ArrayItems, [first, const(...) if nested else NONE])


_UFUNCS = {"pow": np.power, "matmul": np.matmul}


def fixed_items(cx: Context, items: Value, most: int) -> list[Value] | None:
    """Those of an `ArrayItems`, if their number is known."""
    array, nested = unpack(items)
    (size, *others), stride = _sizes(array), unpack(_part(array, "strides"))[0]
    if others or not size.known or size.constant > most:
        return None
    moves = (_times(cx, const(i), stride) for i in range(size.constant))
    return [_cell(cx, array, _plus(cx, _part(array, "start"), move)) for move in moves]


def check_iteration(cx: Context, value: Value) -> None:
    """Past the hooks, Python would give numpy's own numbers. A host's library sees to its own."""
    frame = cx.frame
    while frame.caller and not frame.user and _is_built_in(frame.function):
        frame = frame.caller
    if frame.user and len(_sizes(value)) == 1:
        raise Unsupported("taking an array apart here does not compile; give its .tolist()")


def _is_built_in(function: Any) -> bool:
    return function.__module__.rpartition(".")[0] == library.__name__


def check_in_place(cx: Context, owner: Value, item: Value, op: str) -> None:
    """`a[i] -= x` has no hook, and with these numpy's own number may raise where Python's won't."""
    risky = {bool: op not in ("add", "mul", "and", "or", "xor"), int: op == "pow"}
    if is_array(owner) and risky.get(class_of(item)):
        cx.fault()


def check_arguments(function: Any, arguments: Sequence[Value], keywords: calls.Keywords) -> None:
    """numpy takes more than the library does, so a call that does not fit may be no mistake."""
    if function.__module__.startswith(arrays.__name__):
        try:
            _signature(function).bind(*arguments, **keywords)
        except TypeError:
            names = [name for name in _signature(function).parameters if name not in _IMPLIED]
            raise Unsupported(
                f"this does not compile with these arguments; it takes ({', '.join(names)})"
            ) from None


_IMPLIED = ("self", "ufunc")
_signature = cache(inspect.signature)
