"""Visiting the items of anything iterable, comprehensions included.

Iterators are never objects at run time. A generator's body is inlined, with the body of the loop
that consumes it in place of each `yield`.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from enum import EnumType
from functools import partial
from typing import Any

from sandbox.compiler import (
    alternatives,
    arithmetic,
    array_code,
    calls,
    expressions,
    flow,
    lists,
    operators,
    ordering,
    scopes,
    sequences,
    statements,
)
from sandbox.compiler.context import Activation, Context
from sandbox.compiler.convert import as_int
from sandbox.compiler.library import hashed, lane_lists, prelude
from sandbox.compiler.library.arrays.ndarray import ArrayItems
from sandbox.compiler.values import (
    INT,
    NONE,
    Deferred,
    ListOf,
    Union,
    Unsupported,
    Value,
    class_of,
    const,
    is_hashed,
    is_tuple,
    pack,
    unpack,
)
from sandbox.parsing import remembered

Visit = Callable[[Value], None]
Comprehension = ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp
MOST_UNROLLED = 4
MOST_FIXED = 64
USUAL_LENGTH = 32  # of a list made from another, which then seldom has to grow


def is_iterator(value: Value) -> bool:
    return value.plays("generator") or value.plays("comprehension")


def fixed_items(cx: Context, value: Value) -> list[Value] | None:
    """The items, where their number is known while compiling."""
    if value.known and isinstance(value.constant, EnumType):
        value = const(tuple(value.constant))
    if value.known and isinstance(value.constant, (*sequences.TABLES, dict)):
        return unpack(value) if len(value.constant) <= MOST_FIXED else None
    if is_tuple(value):
        return unpack(value)
    if value.tag is ArrayItems:
        return array_code.fixed_items(cx, value, MOST_FIXED)
    if value.plays("generator"):
        return _fixed_results(cx, value.tag.what[0], unpack(value))
    if value.plays("comprehension"):
        node, outer = value.tag.what
        if len(node.generators) == 1 and not node.generators[0].ifs:
            sources = fixed_items(cx, unpack(value)[0])
            if sources is not None:
                results: list[Value] = []
                for source in sources:
                    _comprehend(cx, node, outer, pack(tuple, [source]), results.append)
                return results
    return None


def _fixed_results(cx: Context, generator: Any, arguments: list[Value]) -> list[Value] | None:
    if generator is prelude.zip_:
        rows = unpack(arguments[1])
        if all(map(is_tuple, rows)) and len({len(unpack(row)) for row in rows}) == 1:
            return [pack(tuple, items) for items in zip(*map(unpack, rows), strict=True)]
    elif generator is prelude.map_ and is_tuple(arguments[1]):
        return [calls.call(cx, arguments[0], [item]) for item in unpack(arguments[1])]
    elif generator is prelude.backwards and is_tuple(arguments[0]):
        return unpack(arguments[0])[::-1]
    elif generator is prelude.enumerate_ and is_tuple(arguments[0]) and arguments[1] == const(0):
        return [pack(tuple, [const(i), item]) for i, item in enumerate(unpack(arguments[0]))]
    return None


def each(cx: Context, iterable: Value, visit: Visit) -> None:
    """Compile `visit` for the items in turn, and go on from where they run out."""
    frame, node = cx.frame, cx.node

    def visit_here(item: Value) -> None:
        inner, inner_node, cx.frame, cx.node = cx.frame, cx.node, frame, node
        visit(item)
        cx.frame, cx.node = inner, inner_node

    def one_type(value: Value) -> Value:
        cx.node = node
        if value.plays("generator"):
            calls.run_generator(cx, value, visit_here)
        elif value.plays("comprehension"):
            clauses, outer = value.tag.what
            _comprehend(cx, clauses, outer, unpack(value)[0], visit_here)
        elif value.plays("offsets"):
            array_code.each_place(cx, value, visit_here)
        elif value in cx.lane_lists:
            each(cx, calls.call(cx, const(lane_lists.members), cx.lane_lists[value]), visit_here)
        elif is_hashed(value):
            each(cx, calls.call(cx, const(hashed.members), [value]), visit_here)
        elif method := operators.own_method(value, "iter"):
            array_code.check_iteration(cx, value)
            each(cx, calls.call(cx, method, [value]), visit_here)
        else:
            _each_in_sequence(cx, value, visit_here)
        return NONE

    flow.split(cx, iterable, one_type)


def _each_in_sequence(cx: Context, value: Value, visit: Visit) -> None:
    if value.known and isinstance(value.constant, (dict, set, frozenset, EnumType)):
        value = const(tuple(value.constant))
    if value in cx.list_tests:
        for item, test in zip(cx.fixed_lists[value], cx.list_tests[value], strict=True):
            flow.either(cx, test, lambda item=item: visit(item) or NONE, lambda: NONE)  # type: ignore[misc, func-returns-value]
        return
    if value in cx.fixed_lists:
        value = pack(tuple, cx.fixed_lists[value])
    table = value.known and isinstance(value.constant, sequences.TABLES)
    if (is_tuple(value) and not table) or (table and _worth_unrolling(cx, value)):
        for item in unpack(value):
            visit(item)
    elif table or isinstance(value.type, ListOf) or value.tag is range:
        # A list is measured on every round, since the loop's body may change it.
        total = None if isinstance(value.type, ListOf) else sequences.length(cx, value)

        def more(index: str) -> Value:
            return arithmetic.compare(
                cx, "lt", Value(INT, (index,)), total or lists.length(cx, value)
            )

        if isinstance(value.type, ListOf):
            read = partial(lists.read, cx, value, in_turn=True)
            loop = partial(flow.count, cx, more, lambda index: visit(read(index)))
            ordering.judge_loop(cx, value.type, loop)
        else:
            flow.count(cx, more, lambda index: visit(sequences.item_at(cx, value, index)))
    else:
        way = alternatives.instead_of(class_of(value)) or "use a list, tuple, dict, set or range"
        way = sequences.FOR_A_STRING if class_of(value) is str else way
        reason = f"a loop over this {class_of(value).__name__} does not compile; {way}"
        operators.give_up(cx, iter, reason, value)


def _worth_unrolling(cx: Context, table: Value) -> bool:
    if class_of(table) is range:
        return not cx.frame.user and len(table.constant[:MOST_UNROLLED]) < MOST_UNROLLED
    return len(table.constant) <= MOST_UNROLLED or (
        len(table.constant) <= MOST_FIXED and not operators.is_plain(const(tuple(table.constant)))
    )


def generator_expression(cx: Context, node: Comprehension) -> Value:
    source = expressions.iterable(cx, node.generators[0].iter)
    return pack(Deferred("comprehension", (node, cx.frame)), [source])


def listed(cx: Context, node: ast.ListComp, lazy: Value) -> Value:
    """A list comprehension, from what `generator_expression` made of it."""
    source = unpack(lazy)[0]
    plain = len(node.generators) == 1 and (not node.generators[0].ifs or _as_verdicts(node))
    if cx.in_inner_row and plain and source in cx.fixed_lists and source not in cx.list_tests:
        return _listed_in_registers(cx, node, pack(tuple, cx.fixed_lists[source]))
    if source in cx.lane_lists and (tested := _as_verdicts(node)):
        lazy = pack(Deferred("comprehension", (tested, cx.frame)), [source])
        return calls.call(cx, const(lane_lists.filtered), [lazy, *cx.lane_lists[source]])
    # With one loop over something that cannot grow, the room needed is known at the start.
    fixed = is_tuple(source) or class_of(source) is range or source in cx.fixed_lists
    bounded = fixed and len(node.generators) == 1
    room = as_int(cx, sequences.length(cx, source)) if bounded else "8"
    if isinstance(source.type, ListOf) and not bounded:
        room = str(USUAL_LENGTH)
    cx.node = node
    result = lists.new(cx, room)

    assert isinstance(result.type, ListOf)
    made, verdicts, outer = result.type, _as_verdicts(node), cx.collecting

    def add(item: Value) -> None:
        cx.comprehensions.append(made)
        try:
            if verdicts:
                item, wanted = unpack(item)
                lists.append_if(cx, result, item, wanted, has_room=bounded)
            else:
                lists.append(cx, result, item, has_room=bounded)
        finally:
            cx.comprehensions.pop()

    cx.collecting = made if isinstance(source.type, ListOf) else None
    try:
        each(cx, pack(Deferred("comprehension", (verdicts or node, cx.frame)), [source]), add)
    finally:
        cx.collecting = outer
    return result


def _listed_in_registers(cx: Context, node: ast.ListComp, source: Value) -> Value:
    """Stores would keep the loop over rows from being vectorised."""
    verdicts = _as_verdicts(node)
    lazy = pack(Deferred("comprehension", (verdicts or node, cx.frame)), [source])
    results = fixed_items(cx, lazy) or []
    cx.node = node
    if not verdicts:
        return lists.fixed(cx, pack(tuple, results))
    items, tests = ([unpack(each)[i] for each in results] for i in range(2))
    return lists.fixed(cx, pack(tuple, items), pack(tuple, tests))


@remembered
def _as_verdicts(node: ast.ListComp) -> ast.GeneratorExp | None:
    """`[x for x in items if test]` as `((x, not not test) for x in items)`."""
    match node:
        case ast.ListComp(ast.Name(name), [ast.comprehension(ast.Name(target), items, [test])]) if (
            name == target
        ):
            truth = ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), test))
            clause = ast.comprehension(node.generators[0].target, items, [], 0)
            return ast.GeneratorExp(ast.Tuple([node.elt, truth], ast.Load()), [clause])
    return None


def _comprehend(
    cx: Context, node: Comprehension, outer: Activation, source: Value, visit: Visit
) -> None:
    def run(clauses: Sequence[ast.comprehension], items: Value) -> None:
        def one_item(item: Value) -> None:
            statements.assign(cx, clauses[0].target, item)
            filtered(clauses[0].ifs)

        def filtered(tests: Sequence[ast.expr]) -> Value:
            if tests:
                passes = expressions.condition(cx, tests[0])
                flow.either(cx, passes, lambda: filtered(tests[1:]), lambda: NONE)
            elif clauses[1:]:
                run(clauses[1:], expressions.iterable(cx, clauses[1].iter))
            elif isinstance(node, ast.DictComp):
                visit(pack(tuple, [expressions.evaluate(cx, x) for x in (node.key, node.value)]))
            else:
                visit(expressions.evaluate(cx, node.elt))
            return NONE

        cx.node = clauses[0]
        each(cx, items, one_item)

    if isinstance(source.type, Union) and any(is_iterator(Value(o)) for o in source.type.options):
        raise Unsupported("choosing between iterators does not compile; make them lists")
    with scopes.entered(cx, node, outer.function, outer, (source.type,)):
        run(node.generators, source)
