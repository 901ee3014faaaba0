"""Statements, a case for each kind of node."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import NoReturn

from sandbox.compiler import (
    array_code,
    attributes,
    calls,
    expressions,
    flow,
    iteration,
    matching,
    operators,
    scopes,
    sequences,
    sources,
)
from sandbox.compiler.context import Context, Edge, LoopExits, Unreachable, Variable
from sandbox.compiler.library import prelude
from sandbox.compiler.values import (
    NONE,
    Unsupported,
    Value,
    class_of,
    const,
    is_compound,
    options_of,
    pack,
    unpack,
)

_REFUSALS: dict[type, str] = {
    ast.Try: "`try` does not compile; test with `if` instead",
    ast.TryStar: "`try` does not compile; test with `if` instead",
    ast.With: "`with` does not compile; move it to update(world)",
    ast.Import: "an import inside a function does not compile; move it to the top of the file",
    ast.ImportFrom: "an import inside a function does not compile; move it to the top of the file",
    ast.ClassDef: "a class does not compile; use a namedtuple, made at the top of the file",
    ast.Delete: "`del` compiles only on one item of a list or dict; "
    "give each item its own `del`, or assign a new value",
    ast.FunctionDef: "a decorator inside a function does not compile; call it as a plain helper",
}


def run(cx: Context, body: Sequence[ast.stmt]) -> Value:
    frame = cx.frame
    for node in body:
        try:
            _run(cx, node)
        except Unsupported as refusal:
            cx.blame(refusal, frame, node)
            raise
    return NONE


def _run(cx: Context, node: ast.stmt) -> None:
    evaluate = partial(expressions.evaluate, cx)
    match node:
        case ast.Expr(value=value):
            evaluate(value)
        case ast.Assign(targets=targets, value=value):
            result = evaluate(value)
            for target in targets:
                assign(cx, target, result)
        case ast.AnnAssign(target=target, value=value):
            if value:
                assign(cx, target, evaluate(value))
        case ast.AugAssign():
            _augment(cx, node)
        case ast.If(test=test, orelse=no) if _is_dormant_print(cx, node):
            flow.either(cx, expressions.condition(cx, test), cx.fault, partial(run, cx, no))
        case ast.If(test=test, body=yes, orelse=no):
            flow.either(
                cx, expressions.condition(cx, test), partial(run, cx, yes), partial(run, cx, no)
            )
        case ast.Return(value=value):
            _leave(cx, cx.frame.returns, evaluate(value) if value else NONE)
        case ast.For():
            _for(cx, node)
        case ast.While():
            _while(cx, node)
        case ast.Break():
            _leave(cx, cx.frame.loops[-1].breaks)
        case ast.Continue():
            _leave(cx, cx.frame.loops[-1].continues)
        case ast.Match():
            matching.run(cx, node)
        case ast.Raise():
            cx.fault()
        case ast.Assert(test=test):
            flow.either(cx, expressions.condition(cx, test), lambda: NONE, cx.fault)
        case ast.FunctionDef(name=name, decorator_list=[]):
            scopes.bind(cx, name, expressions.closure(cx, node))
        case ast.Delete(targets=[ast.Subscript(value=owner, slice=key)]):
            place = evaluate(owner), evaluate(key)
            cx.node = node
            flow.split_all(cx, place, partial(sequences.delete_item, cx))
        case ast.Pass() | ast.Nonlocal():
            pass
        case _:
            raise Unsupported(_REFUSALS.get(type(node), "this kind of statement does not compile"))


def _is_dormant_print(cx: Context, node: ast.If) -> bool:
    """`if DEBUG: print(...)` compiles while it is off. Switched on, it hands over to Python."""
    flag = node.test.values[0] if isinstance(node.test, ast.BoolOp) else node.test
    if not isinstance(flag, ast.Name) or isinstance(getattr(node.test, "op", None), ast.Or):
        return False
    cell = cx.frame.function.__globals__.get(sources.CELLS, {}).get(flag.id)
    return bool(cell) and not cell.value and all(map(_is_print, node.body))


def _is_print(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return True
    return False


def _leave(cx: Context, edges: list[Edge], value: Value = NONE) -> NoReturn:
    edges.append(cx.here(value))
    raise Unreachable


def assign(cx: Context, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name(id=name):
            scopes.bind(cx, name, value)
        case ast.Attribute(value=owner, attr=name):
            found = expressions.evaluate(cx, owner)
            cx.node = target
            attributes.put(cx, found, expressions.public(cx, target, name), value)
        case ast.Subscript(value=owner, slice=key):
            place = expressions.evaluate(cx, owner), expressions.evaluate(cx, key)
            cx.node = target
            sequences.set_item(cx, *place, value)
        case ast.Starred(value=inner):
            assign(cx, inner, value)
        case ast.Tuple(elts=targets) | ast.List(elts=targets):
            cx.node = target
            items = flow.split(cx, value, partial(_exactly, cx, len(targets), targets))
            for each, item in zip(targets, unpack(items), strict=True):
                assign(cx, each, item)


def _exactly(cx: Context, count: int, targets: Sequence[ast.expr], value: Value) -> Value:
    for i, target in enumerate(targets):
        if isinstance(target, ast.Starred):
            counts = const(i), const(count - i - 1)
            return calls.call(cx, const(prelude.around_star), [value, *counts])
    items = iteration.fixed_items(cx, value)
    if items is None:
        listed = calls.call(cx, const(prelude.exactly), [value, const(count)])
        items = [sequences.item_at(cx, listed, str(i)) for i in range(count)]
    return pack(tuple, items) if len(items) == count else cx.fault()


def _augment(cx: Context, node: ast.AugAssign) -> None:
    evaluate, op = partial(expressions.evaluate, cx), expressions.BINARY[type(node.op)]
    store: Callable[[Value], object]
    match node.target:
        case ast.Name(id=name):
            old, store = scopes.read(cx, name), partial(scopes.bind, cx, name)
        case ast.Attribute(value=owner, attr=name):
            found, name = evaluate(owner), expressions.public(cx, node.target, name)
            old, store = attributes.get(cx, found, name), partial(attributes.put, cx, found, name)
        case ast.Subscript(value=owner, slice=key):
            place = evaluate(owner), evaluate(key)
            old, store = sequences.get_item(cx, *place), partial(sequences.set_item, cx, *place)
            array_code.check_in_place(cx, place[0], old, op)
    operand = evaluate(node.value)
    cx.node = node

    def in_place(held: Value) -> Value:
        if method := operators.own_method(held, "i" + op):
            return calls.call(cx, method, [held, operand])
        if class_of(held) is not list:
            return operators.binary(cx, op, held, operand)
        if op != "add":
            raise Unsupported("on a list only += compiles; assign a new list")
        calls.call(cx, attributes.get(cx, held, "extend"), [operand])
        return held

    if any(
        class_of(each) is list or is_compound(each) for each in map(Value, options_of(old.type))
    ):
        store(flow.split(cx, old, in_place))
    else:
        store(operators.binary(cx, op, old, operand))


def _changed_by(cx: Context, node: ast.AST) -> tuple[Variable, ...]:
    return (*cx.changing, *((cx.frame, name) for name in scopes.assigned_in(node)))


def _round(cx: Context, body: Sequence[ast.stmt], breaks: list[Edge]) -> None:
    frame, exits = cx.frame, LoopExits(breaks, [])
    frame.loops.append(exits)
    try:
        flow.follow(cx, partial(run, cx, body), exits.continues)
    finally:
        frame.loops.pop()
    flow.merge(cx, exits.continues)


def _for(cx: Context, node: ast.For) -> None:
    items, around = expressions.iterable(cx, node.iter), cx.changing
    ends: list[Edge] = []

    def visit(item: Value) -> None:
        within, cx.changing = cx.changing, around
        assign(cx, node.target, item)
        _round(cx, node.body, ends)
        cx.changing = within

    def whole_loop() -> None:
        cx.changing, cx.node = _changed_by(cx, node), node
        iteration.each(cx, items, visit)
        cx.changing = around
        run(cx, node.orelse)

    scopes_before = {cx.frame, *(frame for frame, _ in cx.variables)}
    known_before = set(cx.variables)
    flow.follow(cx, whole_loop, ends)
    flow.merge(cx, ends)
    # A `break` leaves behind the loop's counter and the variables of any generator it was in.
    cx.variables = {
        key: value
        for key, value in cx.variables.items()
        if key in known_before or (key[0] in scopes_before and isinstance(key[1], str))
    }


def _while(cx: Context, node: ast.While) -> None:
    around = cx.changing
    breaks: list[Edge] = []
    finished: list[Edge] = []

    def one_round() -> None:
        cx.changing = around
        flow.leave_unless(cx, expressions.condition(cx, node.test), finished)
        _round(cx, node.body, breaks)

    def otherwise() -> None:
        flow.merge(cx, finished)
        run(cx, node.orelse)

    cx.changing = _changed_by(cx, node)
    flow.repeat(cx, node, one_round)
    cx.changing = around
    flow.follow(cx, otherwise, breaks)
    flow.merge(cx, breaks)
