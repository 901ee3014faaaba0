"""Branches, meetings of paths and loops, keeping every variable in SSA form."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial, reduce

from sandbox.compiler.builder import Block
from sandbox.compiler.context import Context, Edge, Unreachable, Variable, Variables
from sandbox.compiler.convert import convert, holds, option
from sandbox.compiler.runtime.records import STOPPED
from sandbox.compiler.values import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    STR,
    UNBOUND,
    Type,
    Union,
    Unsupported,
    Value,
    at_run_time,
    const,
    join,
)

Arm = Callable[[], Value]
MOST_WIDENINGS = 12
MOST_UNASKED = 16  # instructions
_HARMLESS = re.compile(
    r"%\w+ = (load (?!volatile)|getelementptr|f?add|f?sub|f?mul|[if]cmp|and|or|xor|select"
    r"|trunc|[sz]ext|sitofp)"
)


def follow(cx: Context, arm: Callable[[], Value | None], edges: list[Edge]) -> None:
    """Compile `arm` from here, and add its end to `edges` if control gets there."""
    frame, changing = cx.frame, cx.changing
    with suppress(Unreachable):
        edges.append(cx.here(arm() or NONE))
    cx.frame, cx.changing = frame, changing


def merge(cx: Context, edges: Sequence[Edge]) -> Value:
    """Go on from where `edges` meet, with whichever value the one taken carries."""
    edges = [edge for edge in edges if not edge.block.discarded]
    if not edges:
        raise Unreachable
    if len(edges) == 1:
        cx.resume(edges[0])
        return edges[0].value
    meeting = cx.code.new_block()
    variables = {}
    for key in {key: None for edge in edges for key in edge.variables}:
        found = [edge.variables.get(key) for edge in edges]
        if None not in found or _read_while_unbound(cx, key):
            variables[key] = _choose(cx, meeting, edges, [value or UNBOUND for value in found])
    result = _choose(cx, meeting, edges, [edge.value for edge in edges])
    for edge in edges:
        edge.block.lines.append(f"br label {meeting.label}")
    cx.code.block, cx.variables = meeting, variables
    return result


def _read_while_unbound(cx: Context, key: Variable) -> bool:
    return (key[0].node, key[1]) in cx.lessons.maybe_unbound


def _choose(cx: Context, meeting: Block, edges: Sequence[Edge], values: list[Value]) -> Value:
    if all(value is values[0] for value in values):
        return values[0]
    joined = reduce(join, (value.type for value in values))
    parts = []
    for llvm, arriving in _arrivals(cx, edges, values, joined):
        if len(set(arriving)) == 1:
            parts.append(arriving[0])
        else:
            parts.append(cx.code.name())
            meeting.lines.append(_phi(parts[-1], llvm, arriving, edges))
            if cx.in_inner_row and None not in (bounds := [*map(cx.bound, arriving)]):
                cx.bounds[parts[-1]] = max(filter(None, bounds), default=0)
    return Value(joined, tuple(parts))


def _arrivals(
    cx: Context, edges: Sequence[Edge], values: list[Value], target: Type
) -> list[tuple[str, tuple[str, ...]]]:
    """For each register of `target`, its LLVM type and what each edge brings for it."""
    rows = []
    for edge, value in zip(edges, values, strict=True):
        cx.code.block = edge.block
        rows.append(convert(cx, value, target).parts)
    return list(zip(target.layout, zip(*rows, strict=True), strict=True))


def _phi(name: str, llvm: str, arriving: Sequence[str], edges: Sequence[Edge]) -> str:
    pairs = zip(arriving, edges, strict=True)
    return f"{name} = phi {llvm} " + ", ".join(f"[{x}, {edge.block.label}]" for x, edge in pairs)


def divert(cx: Context, condition: Value, arm: Callable[[], Value | None], to: list[Edge]) -> None:
    """If `condition` holds, follow `arm` to the edges `to`. Go on here where it does not."""
    if condition.known:
        if condition.constant:
            follow(cx, arm, to)
            raise Unreachable
        return
    variables = dict(cx.variables)
    cx.code.block, onward = cx.code.fork(condition.register)
    follow(cx, arm, to)
    cx.code.block, cx.variables = onward, variables


def either(cx: Context, condition: Value, yes: Arm, no: Arm) -> Value:
    if condition.known:
        return yes() if condition.constant else no()
    edges: list[Edge] = []
    divert(cx, condition, yes, edges)
    follow(cx, no, edges)
    return merge(cx, edges)


def either_by_user(cx: Context, condition: Value, yes: Arm, no: Arm) -> Value:
    """`either` for `and`, `or` and `if`-`else`: a few plain steps cost less than a wrong guess.

    Users' expressions carry their own checks, so one with no branch in it is safe to run unasked.
    """
    if condition.known or not cx.frame.user:
        return either(cx, condition, yes, no)
    code, edges = cx.code, list[Edge]()
    start, blocks = cx.here(), len(code.blocks)
    divert(cx, condition, yes, edges)
    follow(cx, no, edges)
    lines = [line for edge in edges for line in edge.block.lines]
    if not (
        len(edges) == len(code.blocks) - blocks == 2
        and len(lines) <= MOST_UNASKED
        and all(_HARMLESS.match(line) for line in lines)
        and all(edge.variables == start.variables for edge in edges)
        and (shared := join(*(edge.value.type for edge in edges))) in (BOOL, INT, FLOAT)
    ):
        return merge(cx, edges)
    start.block.lines[-1:] = lines
    code.discard_after(blocks)
    cx.resume(start)
    a, b = (convert(cx, edge.value, shared).register for edge in edges)
    return Value(shared, (code.select(condition.register, shared.layout[0], a, b),))


def first_of(cx: Context, cases: Sequence[tuple[Arm, Arm]], otherwise: Arm) -> Value:
    """The result of the first case whose test holds."""
    edges: list[Edge] = []

    def try_each() -> Value:
        for test, result in cases:
            divert(cx, test(), result, edges)
        return otherwise()

    follow(cx, try_each, edges)
    return merge(cx, edges)


def split(cx: Context, value: Value, use: Callable[[Value], Value]) -> Value:
    """Compile `use` once for each type that `value` may have.

    The code has nearly always ruled out None, or a string among numbers, in a way that types do
    not show. So where `use` compiles only for the other types, those two are left to Python.
    """
    if not isinstance(value.type, Union):
        return use(value)
    edges: list[Edge] = []
    refusal: Unsupported | None = None
    variables, last = cx.variables, len(value.type.options) - 1
    for index in range(last + 1):
        if index < last:
            cx.code.block, onward = cx.code.fork(holds(cx, value, index))
        cx.variables, held = dict(variables), option(value, index)
        if held == NONE or (held.type is STR and FLOAT in value.type.options):
            found = _follow_or_fault(cx, partial(use, held), edges)
            refusal = refusal if held == NONE else found
        else:
            follow(cx, partial(use, held), edges)
        cx.code.block = onward
    if refusal and not edges:
        raise refusal
    return merge(cx, edges)


def _follow_or_fault(cx: Context, arm: Arm, edges: list[Edge]) -> Unsupported | None:
    block, lines, blocks = cx.code.block, len(cx.code.block.lines), len(cx.code.blocks)
    frame, changing = cx.frame, cx.changing
    cx.code.block = cx.code.new_block()
    block.lines.append(f"br label {cx.code.block.label}")
    try:
        follow(cx, arm, edges)
    except Unsupported as refusal:
        cx.code.discard_after(blocks)
        block.lines[lines:] = ["br label %fault"]
        cx.frame, cx.changing = frame, changing
        return refusal
    return None


def split_all(cx: Context, values: Sequence[Value], use: Callable[..., Value]) -> Value:
    i = next((i for i, value in enumerate(values) if isinstance(value.type, Union)), None)
    if i is None:
        return use(*values)
    return split(
        cx, values[i], lambda one: split_all(cx, [*values[:i], one, *values[i + 1 :]], use)
    )


def repeat(cx: Context, site: Hashable, body: Callable[[], None]) -> None:
    """Compile `body` as an endless loop; it leaves by edges of its own.

    A variable's type at the top of the loop is not known until the body has been seen, so the body
    is compiled again until those types stop widening.
    """
    before, blocks = cx.here(), len(cx.code.blocks)
    carried = cx.lessons.loop_types.setdefault((cx.frame, site), {})
    for key in cx.changing:
        if key in before.variables:
            carried.setdefault(key, at_run_time(before.variables[key].type))
    for _ in range(MOST_WIDENINGS):
        top = cx.code.block = cx.code.new_block()
        at_top = dict(before.variables)
        for key in carried:
            if key in at_top or _read_while_unbound(cx, key):
                carried[key] = wide = join(carried[key], at_top.get(key, UNBOUND).type)
                at_top[key] = Value(wide, tuple(cx.code.name() for _ in wide.layout))
        cx.variables = dict(at_top)
        if cx.frame.checked and not cx.in_kernel:
            poll(cx)
        back: list[Edge] = []
        follow(cx, body, back)
        if not (back and _widen(cx, carried, at_top, back[0].variables)):
            _close(cx, top, [before, *back], {k: at_top[k] for k in carried if k in at_top})
            return
        cx.code.discard_after(blocks)
    raise Unsupported("a variable in this loop keeps changing type; grow a list, not a tuple")


def _widen(cx: Context, carried: dict[Variable, Type], top: Variables, bottom: Variables) -> bool:
    widened = False
    for key, value in bottom.items():
        if key in top or _read_while_unbound(cx, key):
            start = top.get(key, UNBOUND)
            if value is not start and value != start:
                wide = join(start.type, value.type)
                widened |= carried.get(key) != wide
                carried[key] = wide
    return widened


def _close(cx: Context, top: Block, edges: list[Edge], carried: Variables) -> None:
    phis = []
    for key, value in carried.items():
        values = [edge.variables.get(key, UNBOUND) for edge in edges]
        arrivals = _arrivals(cx, edges, values, value.type)
        phis += [_phi(name, *row, edges) for name, row in zip(value.parts, arrivals, strict=True)]
    top.lines[:0] = phis
    for edge in edges:
        edge.block.lines.append(f"br label {top.label}")


def poll(cx: Context) -> None:
    cx.polls += 1
    flag = cx.code.compute(
        f"load volatile i8, ptr {cx.scratch('stop')}, {cx.code.module.region('stop')}"
    )
    cx.code.require(cx.code.compute(f"icmp eq i8 {flag}, 0"), otherwise=STOPPED)


def count(cx: Context, more: Callable[[str], Value], visit: Callable[[str], None]) -> None:
    """Visit 0, 1, 2... while `more` of that number holds."""
    site = (cx.node, len(cx.variables))
    key = (cx.frame, site)
    exits: list[Edge] = []

    def one_round() -> None:
        index = cx.variables[key].register
        leave_unless(cx, more(index), exits)
        visit(index)
        cx.variables[key] = Value(INT, (cx.code.compute(f"add nsw nuw i64 {index}, 1"),))

    cx.variables[key] = const(0)
    changing, cx.changing = cx.changing, (*cx.changing, key)
    repeat(cx, site, one_round)
    cx.changing = changing
    merge(cx, exits)
    del cx.variables[key]


def leave_unless(cx: Context, condition: Value, exits: list[Edge]) -> None:
    if not condition.known:
        cx.code.block, leaving = cx.code.fork(condition.register)
        exits.append(Edge(leaving, dict(cx.variables), NONE))
    elif not condition.constant:
        exits.append(cx.here())
        raise Unreachable
