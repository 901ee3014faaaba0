"""Expressions, a case for each kind of node."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial

from sandbox.compiler import (
    array_code,
    attributes,
    calls,
    flow,
    iteration,
    lists,
    memory,
    operators,
    scopes,
    sequences,
    sources,
    starred,
    statements,
)
from sandbox.compiler.context import Context
from sandbox.compiler.runtime.markers import ARRAY_HOOKS, Replaced, mark_of
from sandbox.compiler.values import (
    BOOL,
    FALSE,
    NONE,
    TRUE,
    Deferred,
    Unsupported,
    Value,
    class_of,
    const,
    pack,
    unpack,
)

BINARY: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.MatMult: "matmul",
}
_UNARY: dict[type, str] = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
_COMPARISONS: dict[type, str] = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_REFUSALS: dict[type, str] = {
    ast.Dict: "`**` does not compile; use .update()",
}


def evaluate(cx: Context, node: ast.expr) -> Value:
    frame = cx.frame
    try:
        value = _evaluate(cx, node)
        return array_code.from_outside(cx, value) if frame.user else value
    except Unsupported as refusal:
        cx.blame(refusal, frame, node)
        raise


def _evaluate(cx: Context, node: ast.expr) -> Value:
    def operands(*nodes: ast.expr | None) -> list[Value]:
        values = [evaluate(cx, each) if each else NONE for each in nodes]
        cx.node = node
        return values

    match node:
        case ast.Name(id=name):
            return scopes.read(cx, name)
        case ast.Constant(value=value):
            cell = cx.lessons.constants.get(node)  # if the host has made it data
            return memory.read_attribute(cx, const(cell), "value") if cell else const(value)
        case ast.Attribute(value=owner, attr=name):
            return attributes.get(cx, operands(owner)[0], public(cx, node, name))
        case ast.Call(ast.Name(hook), nodes) if hook in ARRAY_HOOKS:
            return array_code.hooked(cx, hook, operands(*nodes))
        case ast.Call():
            return _call(cx, node)
        case ast.BinOp(left=left, op=op, right=right):
            return operators.binary(cx, BINARY[type(op)], *operands(left, right))
        case ast.UnaryOp(op=ast.Not()):
            return condition(cx, node)
        case ast.UnaryOp(op=op, operand=operand):
            return operators.unary(cx, _UNARY[type(op)], *operands(operand))
        case ast.Compare(left=left, ops=ops, comparators=others):
            return _chain(cx, evaluate(cx, left), ops, others)
        case ast.BoolOp(op=op, values=nodes):
            return _first_deciding(cx, isinstance(op, ast.Or), nodes)
        case ast.IfExp(test=test, body=yes, orelse=no):
            chosen = condition(cx, test)
            return flow.either_by_user(
                cx, chosen, partial(evaluate, cx, yes), partial(evaluate, cx, no)
            )
        case ast.Subscript(value=owner, slice=ast.Slice(lower=start, upper=stop, step=step)):
            slice_of = partial(sequences.get_slice, cx)
            return flow.split_all(cx, operands(owner, start, stop, step), slice_of)
        case ast.Subscript(ast.Subscript(owner, row), key) if not isinstance(row, ast.Slice):
            return sequences.get_cell(cx, *operands(owner, row, key))
        case ast.Subscript(value=owner, slice=key):
            return sequences.get_item(cx, *operands(owner, key))
        case ast.Slice(lower=start, upper=stop, step=step):
            return pack(slice, operands(start, stop, step))
        case ast.Tuple(elts=nodes):
            return pack(tuple, _spread(cx, nodes))
        case ast.List(elts=nodes):
            return _list(cx, node, nodes)
        case ast.Dict(keys=keys, values=nodes) if None not in keys:
            pairs = [pack(tuple, operands(*pair)) for pair in zip(keys, nodes, strict=True)]
            return _dict(cx, node, pack(tuple, pairs))
        case ast.DictComp():
            return _filled(cx, node, dict, iteration.generator_expression(cx, node))
        case ast.JoinedStr(values=nodes):
            return operators.fold(cx, lambda *parts: "".join(parts), *operands(*nodes))
        case ast.FormattedValue(value=value, conversion=conversion, format_spec=spec):
            return _formatted(cx, conversion, *operands(value, spec))
        case ast.ListComp():
            return iteration.listed(cx, node, iteration.generator_expression(cx, node))
        case ast.GeneratorExp():
            return iteration.generator_expression(cx, node)
        case ast.Lambda():
            return closure(cx, node)
        case ast.NamedExpr(target=target, value=value):
            result = evaluate(cx, value)
            statements.assign(cx, target, result)
            return result
        case ast.Yield(value=value) if cx.frame.on_yield:
            cx.frame.on_yield(*operands(value))
            return NONE
        case ast.YieldFrom(value=value) if cx.frame.on_yield:
            iteration.each(cx, operands(value)[0], cx.frame.on_yield)
            return NONE
    what = f"`{ast.unparse(node)}` does not compile; write it as plain statements"
    raise Unsupported(_REFUSALS.get(type(node), what))


def public(cx: Context, node: ast.AST, name: str) -> str:
    """Keeps users' code from the library's private parts, where nothing checks bounds."""
    if cx.frame.user and name.startswith("_") and not getattr(node, "generated", False):
        way = "if it is your own, rename it without the leading underscore"
        if name in ("_replace", "_make", "_asdict", "_fields"):
            way = "call the namedtuple's class, or read its fields one by one"
        elif name.startswith("__") and name.endswith("__"):
            way = "use its operator, in a lambda if need be, or .kind for an agent's class"
        raise Unsupported(f"{name!r} does not compile; {way}")
    return name


def condition(cx: Context, node: ast.expr) -> Value:
    """An expression's truth, without making the value that `and` or `or` would give."""
    match node:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return operators.negate(cx, condition(cx, operand))
        case ast.BoolOp(op=op, values=[*firsts, last]):
            decides = isinstance(op, ast.Or)

            def test(operand: ast.expr) -> Value:
                found = condition(cx, operand)
                return found if decides else operators.negate(cx, found)

            cases = [(partial(test, first), lambda: TRUE if decides else FALSE) for first in firsts]
            return flow.first_of(cx, cases, partial(condition, cx, last))
    return operators.truth(cx, evaluate(cx, node))


def iterable(cx: Context, node: ast.expr) -> Value:
    """Something that is only looped over or searched, so a fixed list need not be built."""
    if isinstance(node, ast.List) and not _has_star(node.elts):
        return pack(tuple, _spread(cx, node.elts))
    return evaluate(cx, node)


def closure(cx: Context, node: sources.Function) -> Value:
    defaults = [evaluate(cx, default) for default in calls.defaulted(node).values()]
    return pack(Deferred("closure", (node, cx.frame)), defaults)


def _first_deciding(cx: Context, deciding: bool, nodes: Sequence[ast.expr]) -> Value:
    def one_type(value: Value) -> Value:
        found = operators.truth(cx, value)
        decided = found if deciding else operators.negate(cx, found)
        flow.divert(cx, decided, lambda: value, edges)
        return NONE

    def try_each() -> Value:
        for node in nodes[:-2]:
            flow.split(cx, evaluate(cx, node), one_type)
        value, last = evaluate(cx, nodes[-2]), partial(evaluate, cx, nodes[-1])
        if value.type is not BOOL:
            flow.split(cx, value, one_type)
            return last()
        arms = (lambda: TRUE, last) if deciding else (last, lambda: FALSE)
        return flow.either_by_user(cx, value, *arms)

    edges: list[flow.Edge] = []
    flow.follow(cx, try_each, edges)
    return flow.merge(cx, edges)


def _chain(cx: Context, left: Value, ops: Sequence[ast.cmpop], nodes: Sequence[ast.expr]) -> Value:
    op, node = ops[0], nodes[0]
    if isinstance(op, (ast.In, ast.NotIn)):
        literal = getattr(node, "literal", node)  # a host may have wrapped a set in a call
        right = _items(cx, literal) if isinstance(literal, ast.Set) else iterable(cx, node)
        cx.node = node
        result = sequences.contains(cx, right, left)
    else:
        right = evaluate(cx, node)
        cx.node = node
        if isinstance(op, (ast.Is, ast.IsNot)):
            result = operators.identical(cx, left, right)
        else:
            result = operators.compare(cx, _COMPARISONS[type(op)], left, right)
    if isinstance(op, (ast.NotIn, ast.IsNot)):
        result = operators.negate(cx, result)
    if len(ops) == 1:
        return result
    rest = partial(_chain, cx, right, ops[1:], nodes[1:])
    failed = FALSE if class_of(result) is bool else result
    return flow.either(cx, operators.truth(cx, result), rest, lambda: failed)


def _spread(cx: Context, nodes: Sequence[ast.expr], in_call: bool = False) -> list[Value]:
    values: list[Value] = []
    for i, node in enumerate(nodes):
        if isinstance(node, ast.Starred):
            given = _items(cx, node.value)
            items = iteration.fixed_items(cx, given)
            if items is None and in_call:
                return [*values, starred.rest(_list(cx, node, nodes[i:], first=given))]
            if items is None:
                raise Unsupported("a tuple's length must be fixed to compile; use a list: [*items]")
            values += items
        else:
            values.append(evaluate(cx, node))
    return values


def _list(
    cx: Context, node: ast.expr, nodes: Sequence[ast.expr], first: Value | None = None
) -> Value:
    """`first` is what the first of the nodes stars, if that has been evaluated."""
    cx.node = node
    result = lists.new(cx, str(len(nodes) or 8))
    grows = _has_star(nodes)

    def add(item: Value) -> None:
        lists.append(cx, result, item, has_room=not grows)

    for each in nodes:
        if isinstance(each, ast.Starred):
            items = first if first and each is nodes[0] else evaluate(cx, each.value)
            iteration.each(cx, items, add)
        else:
            add(evaluate(cx, each))
    return result


def _formatted(cx: Context, conversion: int, value: Value, spec: Value) -> Value:
    if not operators.is_plain(value):
        raise Unsupported("an f-string compiles only on fixed values; choose among fixed strings")
    template = "{" + (f"!{chr(conversion)}" if conversion > 0 else "") + ":{}}"
    return operators.fold(cx, template.format, value, const(spec.constant or ""))


def _dict(cx: Context, node: ast.Dict, pairs: Value) -> Value:
    """A dict of constants is itself a constant, until code is found that changes it."""
    if not pairs.known or not pairs.constant or node in cx.lessons.changed_dicts:
        return _filled(cx, node, dict, pairs)
    made = operators.fold(cx, dict, pairs).constant
    made = cx.lessons.constants.setdefault((node, pairs.type), made)
    cx.lessons.fixed_dicts[id(made)] = node
    return const(made)


def _filled(cx: Context, node: ast.expr, cls: type, items: Value) -> Value:
    cx.node = node
    return calls.call(cx, const(cls), [items])


def _items(cx: Context, node: ast.expr) -> Value:
    """What is only taken apart, so a set or a list of a fixed length need not be built."""
    if isinstance(node, ast.Set):
        return pack(tuple, _spread(cx, node.elts))
    if isinstance(node, ast.SetComp):
        return iteration.generator_expression(cx, node)
    if not isinstance(node, ast.ListComp):
        return iterable(cx, node)
    lazy = iteration.generator_expression(cx, node)
    fixed = iteration.fixed_items(cx, lazy)
    return iteration.listed(cx, node, lazy) if fixed is None else pack(tuple, fixed)


def _rows(cx: Context, node: ast.expr) -> Value:
    """What numpy is given. Lists that are written out become tuples, whose lengths are fixed."""
    match node if _is_written_out(node) else None:
        case ast.List(nodes):
            return pack(tuple, [_rows(cx, each) for each in nodes])
        case ast.BinOp(left, _, right):
            return pack(tuple, unpack(_rows(cx, left)) + unpack(_rows(cx, right)))
        case ast.ListComp():
            return _items(cx, node)
    return evaluate(cx, node)


def _is_written_out(node: ast.expr) -> bool:
    match node:
        case ast.List(nodes):
            return 0 < len(nodes) <= 16 and not _has_star(nodes)
        case ast.BinOp(left, ast.Add(), right):
            return _is_written_out(left) and _is_written_out(right)
        case ast.ListComp(_, [ast.comprehension(_, ast.Tuple(nodes) | ast.List(nodes), [])]):
            return 0 < len(nodes) <= iteration.MOST_UNROLLED and not _has_star(nodes)
    return False


def _has_star(nodes: Sequence[ast.expr]) -> bool:
    return any(isinstance(each, ast.Starred) for each in nodes)


def _builds_text(call: ast.Call) -> bool:
    given = (*call.args, *(keyword.value for keyword in call.keywords))
    return any(isinstance(each, (ast.JoinedStr, ast.BinOp, ast.Call)) for each in given)


def _call(cx: Context, node: ast.Call) -> Value:
    callee = evaluate(cx, node.func)
    if callee.plays("method") and mark_of(callee.tag.what) == "seldom" and _builds_text(node):
        cx.fault()
    if len(node.args) == 1 and calls.collects(callee) and not isinstance(node.args[0], ast.Starred):
        arguments = [_items(cx, node.args[0])]
    elif callee.known and isinstance(callee.constant, Replaced) and not _has_star(node.args):
        arguments = [_rows(cx, each) for each in node.args]
    else:
        arguments = _spread(cx, node.args, in_call=True)
    keywords: calls.Keywords = {}
    for keyword in node.keywords:
        value = evaluate(cx, keyword.value)
        if keyword.arg:
            keywords[keyword.arg] = value
        elif value.plays("keywords"):
            keywords |= dict(zip(value.tag.what, unpack(value), strict=True))
        else:
            raise Unsupported("`**` does not compile; name each argument")
    cx.node = node
    return calls.call(cx, callee, arguments, keywords)
