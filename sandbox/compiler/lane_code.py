"""The IR for `lanes.py`. LLVM splits these vectors to suit the processor."""

from __future__ import annotations

from collections.abc import Iterable

from sandbox.compiler.context import Context
from sandbox.compiler.convert import as_float, as_int
from sandbox.compiler.memory import ELEMENTS, element
from sandbox.compiler.runtime.lanes import NEVER
from sandbox.compiler.runtime.native import processor_features
from sandbox.compiler.values import INT, NONE, Array, Value, unpack

_INTS, _REALS, _FLAGS = "<8 x i64>", "<8 x double>", "<8 x i1>"


def _packs_lanes() -> bool:
    """Whether the processor has an instruction for `keep`."""
    return "+avx512f" in processor_features().split(",")


def _spread(cx: Context, llvm: str, value: str, width: int = 8) -> str:
    vector = f"<{width} x {llvm}>"
    one = cx.code.compute(f"insertelement {vector} poison, {llvm} {value}, i32 0")
    return cx.code.compute(
        f"shufflevector {vector} {one}, {vector} poison, <{width} x i32> zeroinitializer"
    )


def _literal(llvm: str, values: Iterable[int]) -> str:
    return f"<{', '.join(f'{llvm} {each}' for each in values)}>"


def _place(cx: Context, array: Value, at: str) -> str:
    return element(cx, array, Value(INT, (at,)))[2]


def near(
    cx: Context,
    coordinates: Value,
    at: Value,
    stride: Value,
    centre: Value,
    sizes: Value,
    limit: Value,
    cube: Value,
) -> Value:
    code, start, total, around = cx.code, as_int(cx, at), "", unpack(sizes)

    def spread(number: Value) -> str:
        return _spread(cx, "double", as_float(cx, number))

    def either(test: str, a: str, b: str) -> str:
        which = code.compute(f"fcmp {test} {_REALS} {a}, {b}")
        return code.compute(f"select {_FLAGS} {which}, {_REALS} {a}, {_REALS} {b}")

    for axis, middle in enumerate(unpack(centre)):
        there = code.compute(f"load {_REALS}, {_place(cx, coordinates, start)}")
        d = code.compute(f"fsub {_REALS} {there}, {spread(middle)}")
        d = code.call(_REALS, "llvm.fabs.v8f64", (_REALS, d))
        if around[axis].type != NONE.type:
            d = either("olt", code.compute(f"fsub {_REALS} {spread(around[axis])}, {d}"), d)
        if cube.constant:
            total = either("ogt", d, total) if total else d
        else:
            square = code.compute(f"fmul {_REALS} {d}, {d}")
            total = code.compute(f"fadd {_REALS} {total}, {square}") if total else square
        start = code.compute(f"add i64 {start}, {as_int(cx, stride)}")
    within = code.compute(f"fcmp ole {_REALS} {total}, {spread(limit)}")
    return _as_bits(cx, within)


def equal(cx: Context, array: Value, at: Value, value: Value) -> Value:
    values = cx.code.compute(f"load {_INTS}, {_place(cx, array, as_int(cx, at))}")
    wanted = _spread(cx, "i64", as_int(cx, value))
    return _as_bits(cx, cx.code.compute(f"icmp eq {_INTS} {values}, {wanted}"))


def _as_bits(cx: Context, flags: str) -> Value:
    byte = cx.code.compute(f"bitcast {_FLAGS} {flags} to i8")
    return Value(INT, (cx.code.compute(f"zext i8 {byte} to i64"),))


def keep(cx: Context, source: Value, at: Value, lanes: Value, target: Value, n: Value) -> Value:
    code, count = cx.code, as_int(cx, n)
    values = code.compute(f"load {_INTS}, {_place(cx, source, as_int(cx, at))}")
    bits = code.compute(f"trunc i64 {as_int(cx, lanes)} to i8")
    wanted = code.compute(f"zext i8 {bits} to i64")
    if _packs_lanes():
        flags = code.compute(f"bitcast i8 {bits} to {_FLAGS}")
        operands = (_INTS, values), (_FLAGS, flags), (_INTS, values)
        packed = code.call(_INTS, "llvm.experimental.vector.compress.v8i64", *operands)
        code.do(f"store {_INTS} {packed}, {_place(cx, target, count)}")
        kept = code.call("i64", "llvm.ctpop.i64", ("i64", wanted))
        return Value(INT, (code.compute(f"add i64 {count}, {kept}"),))
    for lane in range(8):
        one = code.compute(f"extractelement {_INTS} {values}, i32 {lane}")
        code.do(f"store i64 {one}, {_place(cx, target, count)}")
        bit = code.compute(f"and i64 {code.compute(f'lshr i64 {wanted}, {lane}')}, 1")
        count = code.compute(f"add i64 {count}, {bit}")
    return Value(INT, (count,))


def sort_few(
    cx: Context, source: Value, at: Value, n: Value, most: Value, mask: Value, target: Value
) -> Value:
    """A bitonic network: the same steps whatever the values, so no branch to mispredict."""
    code, width = cx.code, most.constant
    vector, flags, lanes = f"<{width} x i64>", f"<{width} x i1>", range(width)

    def shuffled(a: str, b: str, order: Iterable[int]) -> str:
        picks = f"<{width} x i32> {_literal('i32', order)}"
        return code.compute(f"shufflevector {vector} {a}, {vector} {b}, {picks}")

    values = code.compute(f"load {vector}, {_place(cx, source, as_int(cx, at))}")
    count = _spread(cx, "i64", as_int(cx, n), width)
    used = code.compute(f"icmp slt {vector} {_literal('i64', lanes)}, {count}")
    padding = _literal("i64", [NEVER] * width)
    values = code.compute(f"select {flags} {used}, {vector} {values}, {vector} {padding}")
    for power in range(1, width.bit_length()):
        for gap in ((1 << power) - 1, *(1 << less for less in reversed(range(power - 1)))):
            pair = (vector, values), (vector, shuffled(values, "poison", (i ^ gap for i in lanes)))
            low = code.call(vector, f"llvm.smin.v{width}i64", *pair)
            high = code.call(vector, f"llvm.smax.v{width}i64", *pair)
            values = shuffled(low, high, (i if i < i ^ gap else width + i for i in lanes))
    values = code.compute(f"and {vector} {values}, {_spread(cx, 'i64', as_int(cx, mask), width)}")
    code.do(f"store {vector} {values}, {_place(cx, target, as_int(cx, at))}")
    return NONE


def bit_length(cx: Context, number: Value) -> Value:
    zeros = cx.code.call("i64", "llvm.ctlz.i64", ("i64", as_int(cx, number)), ("i1", "false"))
    return Value(INT, (cx.code.compute(f"sub i64 64, {zeros}"),))


def prefetch(cx: Context, array: Value, at: Value) -> Value:
    assert isinstance(array.type, Array)
    llvm, code = ELEMENTS[array.type.format], cx.code
    place = code.compute(f"getelementptr {llvm}, ptr {array.register}, i64 {as_int(cx, at)}")
    code.module.declarations["prefetch"] = "declare void @llvm.prefetch.p0(ptr, i32, i32, i32)"
    code.do(f"call void @llvm.prefetch.p0(ptr {place}, i32 1, i32 3, i32 1)")
    return NONE
