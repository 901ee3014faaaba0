"""Putting a value into a wider type. Never branches, so it can end any block."""

from __future__ import annotations

from sandbox.compiler.builder import ZERO, float_literal
from sandbox.compiler.context import Context
from sandbox.compiler.values import (
    BOOL,
    FLOAT,
    INT,
    Const,
    Scalar,
    Struct,
    Type,
    Union,
    Value,
    alike,
    at_run_time,
    unpack,
)


def convert(cx: Context, value: Value, target: Type) -> Value:
    """`value` as `target`, which must be the join of its type and some other."""
    if value.type == target:
        return value
    if isinstance(value.type, Union):
        return _from_union(cx, value, value.type, target)
    if isinstance(target, Union):
        return _into_union(cx, value, target)
    if isinstance(target, Struct):
        pairs = zip(unpack(value), target.items, strict=True)
        return Value(target, tuple(p for item, to in pairs for p in convert(cx, item, to).parts))
    if isinstance(target, Scalar):
        return Value(target, (literal(cx, value.constant),))
    return Value(target, value.parts)


def in_registers(cx: Context, value: Value) -> Value:
    return convert(cx, value, at_run_time(value.type))


def literal(cx: Context, value: bool | int | float | str) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return float_literal(value)
    return str(cx.intern(value) if isinstance(value, str) else value)


def option(value: Value, index: int) -> Value:
    """A union's registers read as one of its options."""
    union = value.type
    assert isinstance(union, Union)
    chosen = union.options[index]
    return Value(chosen, tuple(value.parts[i] for i in union.registers(chosen)))


def holds(cx: Context, value: Value, index: int) -> str:
    return cx.code.compute(f"icmp eq i8 {value.register}, {index}")


def as_int(cx: Context, value: Value) -> str:
    if value.known:
        number = int(value.constant)
        if not (cx.in_kernel or -(1 << 63) <= number < 1 << (63 if cx.frame.checked else 64)):
            cx.fault()
        return str((number + (1 << 63)) % (1 << 64) - (1 << 63))
    if value.type is BOOL:
        cx.bounds[whole := cx.code.compute(f"zext i1 {value.register} to i64")] = 1
        return whole
    return value.register


def as_float(cx: Context, value: Value) -> str:
    if isinstance(value.type, Const):
        try:
            return float_literal(float(value.constant))
        except OverflowError:
            cx.fault()
    if value.type is FLOAT:
        return value.register
    return cx.code.compute(f"sitofp i64 {as_int(cx, value)} to double")


def _into_union(cx: Context, value: Value, union: Union) -> Value:
    own = at_run_time(value.type)
    index, chosen = next((i, o) for i, o in enumerate(union.options) if alike(o, own))
    parts = [str(index), *(ZERO[llvm] for llvm in union.layout[1:])]
    for i, part in zip(union.registers(chosen), convert(cx, value, chosen).parts, strict=True):
        parts[i] = part
    if chosen in (BOOL, INT) and FLOAT in union.options:
        parts[union.registers(FLOAT)[0]] = as_float(cx, value)
    return Value(union, tuple(parts))


def _from_union(cx: Context, value: Value, union: Union, target: Type) -> Value:
    parts = convert(cx, option(value, 0), target).parts
    for index in range(1, len(union.options)):
        chosen, these = holds(cx, value, index), convert(cx, option(value, index), target).parts
        rows = zip(target.layout, these, parts, strict=True)
        parts = tuple(cx.code.select(chosen, *row) for row in rows)
    return Value(target, parts)
