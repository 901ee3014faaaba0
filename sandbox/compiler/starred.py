"""Calls with `*` on something whose length is known only at run time."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Sequence
from functools import partial
from types import FunctionType
from typing import Any

from sandbox.compiler import calls, flow, operators, primitives, sequences, sources
from sandbox.compiler.context import Context
from sandbox.compiler.library import prelude
from sandbox.compiler.values import Deferred, Unsupported, Value, const, pack, unpack

_BY_INDEX = {
    zip: "zip(*rows) does not compile; take a column with [row[i] for row in rows]",
    itertools.product: "product(*lists) does not compile; name each list",
}


def rest(items: Value) -> Value:
    """Stands for the last arguments of a call, which are the items of this list."""
    return pack(Deferred("starred", None), [items])


def call(cx: Context, callee: Value, arguments: Sequence[Value], keywords: calls.Keywords) -> Value:
    firsts, items = list(arguments[:-1]), unpack(arguments[-1])[0]
    function = callee.constant if callee.known else None
    if isinstance(function, Hashable):
        if function in _BY_INDEX:
            raise Unsupported(_BY_INDEX[function])
        function = primitives.WRITTEN_OUT.get(function, function)
    if calls.is_vector(function):
        return calls.call(cx, callee, [_joined(cx, firsts, items)], keywords)
    node = callee.tag.what[0] if callee.plays("closure") else None
    if isinstance(function, FunctionType):
        node = sources.tree_of(function)
    if node and node.args.vararg:
        named = len(calls.positional(node))
        if not sources.is_library(function) or len(firsts) < named:  # users' code expects a tuple
            raise Unsupported(
                "`*` on a list does not compile into *args; drop the `*` here and in the def"
            )
        given = [*firsts[:named], rest(_joined(cx, firsts[named:], items))]
        return calls.call_function(cx, function, given, keywords)

    def with_first(count: int) -> Value:
        taken = [sequences.get_item(cx, items, const(i)) for i in range(count)]
        return calls.call(cx, callee, [*firsts, *taken], keywords)

    length = sequences.length(cx, items)
    cases = [
        (partial(operators.compare, cx, "eq", length, const(count)), partial(with_first, count))
        for total in _arity(function, node)
        if (count := total - len(firsts)) >= 0
    ]
    return flow.first_of(cx, cases, cx.fault)


def _joined(cx: Context, firsts: list[Value], items: Value) -> Value:
    if not firsts:
        return items
    return calls.call(cx, const(prelude.list_concatenated), [pack(tuple, firsts), items])


def _arity(function: Any, node: sources.Function | None) -> range:
    """The numbers of arguments that are worth compiling for. Python takes any other."""
    if node:
        return range(len(calls.positional(node)) + 1)
    if isinstance(function, type) and hasattr(function, "_fields"):
        return range(len(function._fields) + 1)
    return primitives.arity_of(function) or range(1, 4)
