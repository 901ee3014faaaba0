"""Finding out whether the order of a list makes any difference, so that it need not be sorted.

It makes none to the length, nor to a loop that only adds up ints, nor to `any` and `all`. A fault
in such a loop is safe, since Python then runs it in the true order.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from sandbox.compiler.builder import Block
from sandbox.compiler.context import Context
from sandbox.compiler.library import prelude
from sandbox.compiler.values import BOOL, ListOf, Value

_REGISTERS = re.compile(r"%v\d+")
_ARRIVALS = re.compile(r"\[([^,\]]+), %v\d+\]")


def order_matters(cx: Context) -> Value:
    """For the next list of handles. It is known once all the code has been seen."""
    cx.orders.append(None)
    return Value(BOOL, (cx.code.compute_once(f"load i1, ptr @order{len(cx.orders) - 1}"),))


def made(cx: Context, items: Value) -> None:
    assert isinstance(items.type, ListOf)
    cx.orders[:] = [each or items.type for each in cx.orders]


def definitions(cx: Context) -> list[str]:
    wanted = {each.root for each in cx.lists_in_order}
    while more := {a.root for a, b in cx.lists_filtered if b.root in wanted} - wanted:
        wanted |= more
    return [
        f"@order{number} = private constant i1 {str(not each or each.root in wanted).lower()}"
        for number, each in enumerate(cx.orders)
    ]


def judge_loop(cx: Context, items: ListOf, compile_loop: Callable[[], None]) -> None:
    """The loop reads its items without counting as a use of their order."""
    code, into, cx.collecting = cx.code, cx.collecting, None
    first, polls, writes = len(code.blocks), cx.polls, cx.list_writes
    stops_early = _is_for_any_or_all(cx)
    try:
        compile_loop()
    finally:
        cx.collecting = into
        blocks = code.blocks[first:]
        free = bool(cx.orders) and cx.polls <= polls + 1
        free = free and _only_reads(blocks, into is not None and cx.list_writes == writes)
        if free and _ignores_order(blocks, stops_early):
            cx.lists_filtered += [(items, into)] if into else []
        else:
            cx.lists_in_order.add(items)


def _is_for_any_or_all(cx: Context) -> bool:
    frame = cx.frame.caller if cx.frame.outer else None
    return frame is not None and frame.function in (prelude.any_, prelude.all_)


def _lines(blocks: list[Block]) -> Iterator[str]:
    return (line for block in blocks for line in block.lines)


def _only_reads(blocks: list[Block], collects: bool) -> bool:
    """But for the list that a comprehension `collects`, whose stores alone have no `align`."""
    for line in _lines(blocks):
        if line.startswith("store ") and not (collects and ", align " not in line):
            return False
        if (
            "call i64 %" in line
            or "@routine" in line
            or (line.startswith("call ") and not collects)
        ):
            return False
    return True


def _ignores_order(blocks: list[Block], stops_early: bool) -> bool:
    # Blocks that are yet to be ended leave the loop. One is for when the items run out.
    exits = sum(not (each.lines and each.lines[-1].startswith("br ")) for each in blocks)
    phis = [line for line in blocks[0].lines if " = phi " in line] if blocks else []
    rest = [line for line in _lines(blocks) if line not in phis]
    carried = [line for line in phis if not _is_index(line, rest)]
    if len(carried) != len(phis) - 1:
        return False
    if exits != 1:
        faults = any("label %fault" in line or "label %full" in line for line in rest)
        return stops_early and exits == 2 and not (faults or carried)
    totals = [_as_total(line, rest) for line in carried]
    return all(totals) and sum(map(len, totals)) == len(set().union(*totals))


def _is_index(phi: str, lines: list[str]) -> bool:
    step = f"{_ARRIVALS.findall(phi)[-1]} = add nsw nuw i64 {phi.split()[0]}, 1"
    return step in lines


def _as_total(phi: str, lines: list[str]) -> set[str]:
    """The registers that follow from it, if it is an int that is only added to; or else none."""
    following = {phi.split()[0]}
    for line in lines:
        name, _, rest = line.rpartition(" = ")
        if not (uses := [each for each in _REGISTERS.findall(rest) if each in following]):
            continue
        if rest.startswith("phi "):
            allowed = len(uses) == len(_ARRIVALS.findall(rest))
        elif rest.startswith("br i1 "):
            allowed = "label %fault" in rest
        else:
            added = "@llvm.sadd." in rest or f"@llvm.ssub.with.overflow.i64(i64 {uses[0]}," in rest
            allowed = len(uses) == 1 and (added or rest.startswith(("extractvalue", "xor i1")))
        if not allowed:
            return set()
        following |= {name} if name else set()
    is_total = " = phi i64 " in phi and _ARRIVALS.findall(phi)[-1] in following
    return following if is_total else set()
