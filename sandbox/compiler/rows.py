"""The IR for a program's loop over rows: `begin_row`, `row_copy` and `end_row`.

What a row needs at its beginning is known only at its end, so a block is left empty for that.
"""

from __future__ import annotations

import re
from dataclasses import replace

from sandbox.compiler import memory
from sandbox.compiler.builder import Block
from sandbox.compiler.context import Context, RowCopy, RowStart
from sandbox.compiler.convert import as_int
from sandbox.compiler.values import BOOL, FALSE, INT, NONE, Array, Value, const

_FAULTS = re.compile(r"label %(?:fault\d*|full)")


def begin_row(cx: Context, index: Value, inner: Value = FALSE) -> Value:
    code = cx.code
    empty, onward = code.new_block(), code.new_block()
    cx.row_start = RowStart(empty, as_int(cx, index), inner.constant, cx.polls, cx.lasting_writes)
    cx.overflow_tests = []
    code.jump(empty)
    empty.lines.append(f"br label {onward.label}")
    code.block = onward
    return NONE


def is_inner_row(cx: Context) -> Value:
    return const(cx.in_inner_row)


def row_copy(
    cx: Context, record: Value, width: Value, source: Value, target: Value = NONE
) -> Value:
    copies, key = cx.row_copies, id(record.constant)
    copy = copies.get(key) or RowCopy(record, width.constant, source.constant, None, words(cx))
    copies[key] = copy._replace(target=target.constant or copy.target)
    return _array(cx, copy)


def words(cx: Context) -> int:
    """In `%used`, where the copies follow the count of words that lists have taken."""
    return 1 + sum(copy.width for copy in cx.row_copies.values())


def _array(cx: Context, copy: RowCopy) -> Value:
    start = cx.code.compute_once(f"getelementptr i64, ptr %used, i64 {copy.word}")
    elements = getattr(copy.record.constant, copy.source).format
    return Value(Array(elements, "copy", lasting=False), (start, str(copy.width)))


def end_row(cx: Context, shown: Value, value: Value) -> Value:
    code, start = cx.code, cx.row_start
    assert start and isinstance(shown.type, Array)
    repeatable = (cx.polls, cx.lasting_writes) == (start.polls, start.lasting_writes)
    faulted = _catch_faults(cx, start.block) if start.inner and repeatable else FALSE
    bottom, code.block, cx.row_start = code.block, start.block, None
    onward = code.block.lines.pop()
    if cx.polls > start.polls and cx.shared is None:
        volatile = Value(replace(shown.type, volatile=True), shown.parts)
        memory.write_element(cx, volatile, const(0), value)
    for copy in cx.row_copies.values():
        _transfer(cx, copy, copy.source, start.index)
    code.do(onward)
    code.block = bottom
    for copy in cx.row_copies.values():
        if copy.target:
            _transfer(cx, copy, copy.target, start.index)
    return faulted


def _catch_faults(cx: Context, first: Block) -> Value:
    """A loop with one way out can be vectorised. It is harmless to go on from an overflow."""
    code = cx.code
    blocks, end = code.blocks[code.blocks.index(first) :], code.block
    caught, last, fine = code.new_block(), code.new_block(), code.compute_once("alloca i1")
    first.lines.insert(0, f"store i1 true, ptr {fine}")
    for code.block, fits, onward in cx.overflow_tests:
        if onward in blocks:
            code.block.lines.pop()
            both = code.compute(f"and i1 {code.compute(f'load i1, ptr {fine}')}, {fits}")
            code.block.lines += f"store i1 {both}, ptr {fine}", f"br label {onward.label}"
    for block in blocks:
        block.lines = [_FAULTS.sub(f"label {caught.label}", line) for line in block.lines]
    caught.lines.append(f"store i1 false, ptr {fine}")
    for block in (end, caught):
        block.lines.append(f"br label {last.label}")
    code.block = last
    return Value(BOOL, (code.compute(f"xor i1 {code.compute(f'load i1, ptr {fine}')}, true"),))


def _transfer(cx: Context, copy: RowCopy, name: str, index: str) -> None:
    code, column = cx.code, memory.read_attribute(cx, copy.record, name)
    first = code.compute(f"mul nsw i64 {index}, {copy.width}")
    for axis in range(copy.width):
        there = column, Value(INT, (code.compute(f"add nsw i64 {first}, {axis}"),))
        here = _array(cx, copy), const(axis)
        source, target = (there, here) if name == copy.source else (here, there)
        memory.write_element(cx, *target, memory.read_element(cx, *source))
