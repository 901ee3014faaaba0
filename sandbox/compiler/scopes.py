"""Names: which scope each belongs to, and what it holds."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from sandbox.compiler import flow, memory, sources
from sandbox.compiler.context import Activation, Context, StartAgain
from sandbox.compiler.runtime.markers import mark_of
from sandbox.compiler.values import (
    SPENT,
    UNBOUND,
    Unsupported,
    Value,
    const,
    holds_iterator,
    options_of,
)
from sandbox.parsing import remembered

_COMPREHENSIONS = (ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp)
_SCOPES = (ast.FunctionDef, ast.Lambda, *_COMPREHENSIONS)
_OUTLIVED = (
    "a function or generator made inside another compiles only while that one runs; "
    "return a list, or pass the values as arguments"
)


def nodes_in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes below `node`, without the insides of nested scopes."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _SCOPES):
            yield from nodes_in_scope(child)


@remembered
def assigned_in(node: ast.AST) -> tuple[str, ...]:
    """The names that a scope owns, or that a statement binds."""
    if isinstance(node, _COMPREHENSIONS):
        targets = (each for clause in node.generators for each in ast.walk(clause.target))
        return tuple(each.id for each in targets if isinstance(each, ast.Name))
    names: dict[str, None] = {}
    borrowed: list[str] = []
    for child in nodes_in_scope(node):
        match child:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names[name] = None
            case ast.FunctionDef(name=name) | ast.MatchAs(name=str(name)):
                names[name] = None
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
                names |= dict.fromkeys(_named_within(child))
            case ast.Nonlocal():
                borrowed += child.names
    return tuple(name for name in names if name not in borrowed)


def _named_within(comprehension: ast.AST) -> Iterator[str]:
    """`:=` in a comprehension binds in the function around it."""
    for child in nodes_in_scope(comprehension):
        if isinstance(child, ast.NamedExpr):
            yield child.target.id
        elif isinstance(child, _COMPREHENSIONS):
            yield from _named_within(child)


@contextmanager
def entered(
    cx: Context, node: ast.AST, function: Any, outer: Activation | None, variant: Hashable
) -> Iterator[Activation]:
    """Compile within a new scope. The same place gets the same frame on every walk."""
    caller, caller_node, key = cx.frame, cx.node, (cx.frame, cx.node, node, function, variant)
    frame = cx.lessons.frames.get(key)
    if frame is None:
        user = not sources.is_library(function)
        checked = mark_of(function) not in ("unchecked", "kernel")
        frame = Activation(
            node, frozenset(assigned_in(node)), function, outer, caller, user, checked, caller_node
        )
        cx.lessons.frames[key] = frame
    frame.returns, frame.loops = [], []
    _forget(cx, frame)
    cx.frame = frame
    try:
        yield frame
        _forget(cx, frame)
    finally:
        cx.frame, cx.node = caller, caller_node


def _forget(cx: Context, frame: Activation) -> None:
    cx.variables = {key: value for key, value in cx.variables.items() if key[0] is not frame}


def _owner(cx: Context, name: str) -> Activation | None:
    frame: Activation | None = cx.frame
    while frame is not None and name not in frame.names:
        frame = frame.outer
    return frame


def bind(cx: Context, name: str, value: Value) -> None:
    frame = _owner(cx, name) or cx.frame
    if name not in frame.names and name in frame.function.__code__.co_freevars:
        raise Unsupported(f"{name!r} outlasts the call; keep it in a field or world.vars")
    if not _is_active(cx, frame):
        raise Unsupported(_OUTLIVED)
    cx.variables[frame, name] = UNBOUND if frame.user and _is_given(cx, value) else value


def give_away(cx: Context, value: Value) -> None:
    """Users' variables lose whatever shares its first register, so that reading one faults."""
    cx.given_away.add(value.register)
    for key, held in cx.variables.items():
        if key[0].user and _is_given(cx, held):
            cx.variables[key] = UNBOUND


def _is_given(cx: Context, value: Value) -> bool:
    return not cx.given_away.isdisjoint(value.parts)


def read(cx: Context, name: str) -> Value:
    frame = _owner(cx, name)
    if frame is None:
        return _read_outside(cx, cx.frame.function, name)
    value = _read_local(cx, frame, name)
    if frame.user:  # an iterator has no state here, so a second loop would start it afresh
        if SPENT.type in options_of(value.type):
            raise Unsupported(
                f"the iterator {name!r} compiles only if used once; "
                "make it a list, and use .pop(0) for next()"
            )
        if holds_iterator(value.type):
            cx.variables[frame, name] = SPENT
    return value


def _read_local(cx: Context, frame: Activation, name: str) -> Value:
    value = cx.variables.get((frame, name))
    if value is None:
        if not _is_active(cx, frame):
            raise Unsupported(_OUTLIVED)
        # Merges drop a variable that some path lacks, unless it is known to be wanted.
        if (frame.node, name) not in cx.lessons.maybe_unbound:
            cx.lessons.maybe_unbound.add((frame.node, name))
            raise StartAgain
        cx.fault()
    if UNBOUND.type in options_of(value.type):
        why = "an array was used after it had been stored"  # or else Python raises
        return flow.split(cx, value, lambda held: cx.fault(why) if held == UNBOUND else held)
    return value


def _is_active(cx: Context, wanted: Activation) -> bool:
    frame: Activation | None = cx.frame
    while frame is not None and frame is not wanted:
        frame = frame.caller
    return frame is wanted


class _Contents(dict[str, Any]):
    """A closure's cell, to be looked at as a namespace is."""

    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def get(self, name: str, default: Any = None) -> Any:
        return self._cell.cell_contents


def _read_outside(cx: Context, function: Any, name: str) -> Value:
    if name in function.__code__.co_freevars:
        cell = function.__closure__[function.__code__.co_freevars.index(name)]
        if cx.frame.user:
            cx.needs.globals[id(cell), name] = _Contents(cell), name, cell.cell_contents
        return from_outside(cx, cell.cell_contents)
    if name in function.__globals__:
        return read_global(cx, function.__globals__, name)
    if name in function.__builtins__:
        return const(function.__builtins__[name])
    cx.fault()


def read_global(cx: Context, namespace: dict[str, Any], name: str) -> Value:
    if cell := namespace.get(sources.CELLS, {}).get(name):
        return memory.read_attribute(cx, const(cell), "value")
    if sources.FUNCTIONS in namespace:
        cx.needs.globals[id(namespace), name] = namespace, name, namespace[name]
    return from_outside(cx, namespace[name])


def from_outside(cx: Context, value: Any) -> Value:
    if cx.frame.user and isinstance(value, (list, dict, set, tuple)):
        cx.needs.tables[id(value)] = value
    return const(value)
