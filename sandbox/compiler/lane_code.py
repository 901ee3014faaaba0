"""The IR for `lanes.py`. LLVM splits these vectors to suit the processor."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sandbox.compiler import calls, lists, ordering
from sandbox.compiler.context import Context
from sandbox.compiler.convert import as_float, as_int
from sandbox.compiler.memory import ELEMENTS, element
from sandbox.compiler.runtime.lanes import LAST
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.native import processor_features
from sandbox.compiler.values import INT, NONE, TRUE, Array, Value, const, pack, unpack

_INTS, _FLAGS, _EIGHT = "<8 x i64>", "<8 x i1>", const(8)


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
    count: Value = _EIGHT,
) -> Value:
    code, start, total, around = cx.code, as_int(cx, at), "", unpack(sizes)
    width = count.constant
    reals = f"<{width} x double>"

    def spread(number: Value) -> str:
        return _spread(cx, "double", as_float(cx, number), width)

    def either(test: str, a: str, b: str) -> str:
        which = code.compute(f"fcmp {test} {reals} {a}, {b}")
        return code.compute(f"select <{width} x i1> {which}, {reals} {a}, {reals} {b}")

    for axis, middle in enumerate(unpack(centre)):
        there = code.compute(f"load {reals}, {_place(cx, coordinates, start)}")
        d = code.compute(f"fsub {reals} {there}, {spread(middle)}")
        d = code.call(reals, f"llvm.fabs.v{width}f64", (reals, d))
        if around[axis].type != NONE.type:
            d = either("olt", code.compute(f"fsub {reals} {spread(around[axis])}, {d}"), d)
        if cube.constant:
            total = either("ogt", d, total) if total else d
        else:
            square = code.compute(f"fmul {reals} {d}, {d}")
            total = code.compute(f"fadd {reals} {total}, {square}") if total else square
        start = code.compute(f"add i64 {start}, {as_int(cx, stride)}")
    return _as_bits(cx, code.compute(f"fcmp ole {reals} {total}, {spread(limit)}"), width)


def equal(cx: Context, array: Value, at: Value, value: Value, count: Value = _EIGHT) -> Value:
    code, width = cx.code, count.constant
    values = code.compute(f"load <{width} x i64>, {_place(cx, array, as_int(cx, at))}")
    wanted = _spread(cx, "i64", as_int(cx, value), width)
    return _as_bits(cx, code.compute(f"icmp eq <{width} x i64> {values}, {wanted}"), width)


def _as_bits(cx: Context, flags: str, width: int) -> Value:
    bits = cx.code.compute(f"bitcast <{width} x i1> {flags} to i{width}")
    return Value(INT, (cx.code.compute(f"zext i{width} {bits} to i64"),))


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
    cx: Context,
    source: Value,
    at: Value,
    n: Value,
    most: Value,
    bits: Value,
    mask: Value,
    target: Value,
) -> Value:
    """A bitonic network: the same steps whatever the values, so no branch to mispredict.

    Few processors can take the lesser of two 64-bit ints, so those are sorted as the floats that
    have their bits, once they have been lifted clear of the denormal ones.
    """
    code, width, narrow = cx.code, most.constant, bits.constant == 32
    words, flags, lanes = f"<{width} x i64>", f"<{width} x i1>", range(width)
    vector = f"<{width} x {'i32' if narrow else 'double'}>"
    lift = _literal("i64", [0 if narrow else 1 << 52] * width)

    def shuffled(a: str, b: str, order: Iterable[int]) -> str:
        picks = f"<{width} x i32> {_literal('i32', order)}"
        return code.compute(f"shufflevector {vector} {a}, {vector} {b}, {picks}")

    def either(which: str, a: str, b: str) -> str:
        name = f"llvm.s{which}.v{width}i32" if narrow else f"llvm.{which}num.v{width}f64"
        code.module.declarations[name] = f"declare {vector} @{name}({vector}, {vector})"
        ordinary = "" if narrow else "nnan nsz "
        return code.compute(f"call {ordinary}{vector} @{name}({vector} {a}, {vector} {b})")

    values = code.compute(f"load {words}, {_place(cx, source, as_int(cx, at))}")
    count = _spread(cx, "i32", code.compute(f"trunc i64 {as_int(cx, n)} to i32"), width)
    used = code.compute(f"icmp slt <{width} x i32> {_literal('i32', lanes)}, {count}")
    padding = _literal("i64", [LAST[bits.constant]] * width)
    values = code.compute(f"select {flags} {used}, {words} {values}, {words} {padding}")
    values = code.compute(f"add {words} {values}, {lift}")
    values = code.compute(f"{'trunc' if narrow else 'bitcast'} {words} {values} to {vector}")
    # Neighbours in rank meet most often, so they go in different registers, and need no shuffle.
    each = 8 if narrow else 4
    ranks = [lane % each * (width // each) + lane // each for lane in lanes]
    for power in range(1, width.bit_length()):
        for gap in ((1 << power) - 1, *(1 << less for less in reversed(range(power - 1)))):
            others = shuffled(values, "poison", (ranks.index(rank ^ gap) for rank in ranks))
            low, high = either("min", values, others), either("max", values, others)
            values = shuffled(low, high, (i + width * (ranks[i] > ranks[i] ^ gap) for i in lanes))
    values = shuffled(values, "poison", map(ranks.index, lanes))
    values = code.compute(f"{'zext' if narrow else 'bitcast'} {vector} {values} to {words}")
    values = code.compute(f"sub {words} {values}, {lift}")
    values = code.compute(f"and {words} {values}, {_spread(cx, 'i64', as_int(cx, mask), width)}")
    code.do(f"store {words} {values}, {_place(cx, target, as_int(cx, at))}")
    return NONE


def handles_at(cx: Context, handles: Value, rows: Value, n: Value) -> Value:
    """Sixteen at a time, so the loop's end is easily foreseen."""
    code, count, vector = cx.code, as_int(cx, n), "<16 x i64>"
    handle = pack(handles.constant.cls, [Value(INT, (count,))])
    result = lists.unset(cx, handle.type, count, code.compute(f"add i64 {count}, 16"))
    ordering.made(cx, result)
    if (places := lists.words_of(cx, result)) is None:  # its elements have more than a row
        return calls.call(cx, const(_one_by_one), [result, handles, rows])
    before, top, after, at = code.block, code.new_block(), code.new_block(), code.name()
    code.jump(top)
    code.block, onward = top, code.name()
    code.do(f"{at} = phi i64 [0, {before.label}], [{onward}, {top.label}]")
    some = code.compute(f"load {vector}, {_place(cx, rows, at)}")
    there = code.compute(f"getelementptr i64, ptr {places}, i64 {at}")
    code.do(f"store {vector} {some}, ptr {there}, align 8, {code.module.region('elements')}")
    code.do(f"{onward} = add i64 {at}, 16")
    more = code.compute(f"icmp slt i64 {onward}, {count}")
    code.do(f"br i1 {more}, label {top.label}, label {after.label}")
    code.block = after
    return result


@unchecked
def _one_by_one(items: Any, handles: Any, rows: Any) -> Any:
    for i in range(len(items)):
        items[i] = handles[rows[i]]
    return items


def bit_length(cx: Context, number: Value) -> Value:
    zeros = cx.code.call("i64", "llvm.ctlz.i64", ("i64", as_int(cx, number)), ("i1", "false"))
    return Value(INT, (cx.code.compute(f"sub i64 64, {zeros}"),))


def prefetch(cx: Context, array: Value, at: Value, to_write: Value = TRUE) -> Value:
    assert isinstance(array.type, Array)
    llvm, code = ELEMENTS[array.type.format], cx.code
    place = code.compute(f"getelementptr {llvm}, ptr {array.register}, i64 {as_int(cx, at)}")
    code.module.declarations["prefetch"] = "declare void @llvm.prefetch.p0(ptr, i32, i32, i32)"
    code.do(f"call void @llvm.prefetch.p0(ptr {place}, i32 {to_write.constant:d}, i32 3, i32 1)")
    return NONE
