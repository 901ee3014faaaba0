"""The IR for `lanes.in_lanes`, and for what library code may ask of the lanes within it."""

from __future__ import annotations

from contextlib import suppress

from sandbox.compiler import calls, flow, lists
from sandbox.compiler.context import Context, Edge
from sandbox.compiler.convert import as_float, as_int
from sandbox.compiler.runtime.lanes import LANES
from sandbox.compiler.values import (
    BOOL,
    FALSE,
    FLOAT,
    INT,
    Unsupported,
    Value,
    const,
    pack,
    unpack,
)
from sandbox.compiler.vectoriser.graph import nodes_of
from sandbox.compiler.vectoriser.masks import Masker
from sandbox.compiler.vectoriser.widening import NoVectorForm, Widener


def in_lanes(cx: Context, function: Value, rows: Value, others: Value) -> Value:
    code, start, count = cx.code, cx.here(), len(cx.code.blocks)
    place, ends, row = (cx.frame, cx.node, cx.changing), list[Edge](), code.name()
    code.block, cx.shared = code.new_block(), set()
    with suppress(Unsupported):
        flow.follow(
            cx, lambda: calls.call(cx, function, [Value(INT, (row,)), *unpack(others)]), ends
        )
    blocks, shared, cx.shared = code.blocks[count:], cx.shared, None
    (cx.frame, cx.node, cx.changing), cx.row_start = place, None
    code.discard_after(count)
    cx.resume(start)
    if not ends:
        return FALSE
    nodes, code.block = nodes_of(blocks, ends[0].block), (first := code.new_block())
    with suppress(NoVectorForm, RecursionError):
        widener = Widener(
            code, nodes, row, [as_int(cx, x) for x in unpack(rows)], shared, cx.per_row
        )
        if Masker(widener, nodes).write():
            widener.store_kept()
            start.block.lines.append(f"br label {first.label}")
            code.blocks.append(widener.giving_up)
            gave_up = Edge(widener.giving_up, start.variables, Value(BOOL, ("false",)))
            return flow.merge(cx, [cx.here(Value(BOOL, ("true",))), gave_up])
    code.discard_after(count)
    cx.resume(start)
    return FALSE


def is_in_lanes(cx: Context) -> Value:
    return const(cx.shared is not None and cx.depth == "0")


def lane(cx: Context) -> Value:
    return Value(INT, (cx.code.compute("lanes.number"),))


def lanes_where(cx: Context, condition: Value) -> Value:
    flag = str(bool(condition.constant)).lower() if condition.known else condition.register
    return Value(INT, (cx.code.compute(f"lanes.where {flag}"),))


def each_lane(cx: Context, number: Value) -> Value:
    real = as_float(cx, number)
    parts = (cx.code.compute(f"lanes.each {real} {lane}") for lane in range(LANES))
    return pack(tuple, [Value(FLOAT, (each,)) for each in parts])


def for_all_lanes(cx: Context, function: Value, arguments: Value) -> Value:
    code = cx.code
    block, lines, blocks = code.block, len(code.block.lines), len(code.blocks)
    result = calls.call(cx, function, unpack(arguments))
    assert cx.shared is not None
    cx.shared.update(block.lines[lines:], *(each.lines for each in code.blocks[blocks:]))
    return result


def lane_list(cx: Context, handles: Value, words: Value, at: Value) -> Value:
    made_here = lists.type_here(cx)
    made_here.admit(pack(handles.constant.cls, [Value(INT, ("0",))]).type)
    result = Value(made_here, (cx.code.compute("lanes.list"),))
    cx.lane_lists[result] = [handles, words, at]
    return result
