"""Calls. Python functions are inlined; kernels and recursive functions are really called."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from enum import EnumType
from functools import partial
from types import FunctionType, MethodType
from typing import Any, cast

from sandbox.compiler import (
    alternatives,
    array_code,
    expressions,
    flow,
    iteration,
    operators,
    primitives,
    routines,
    scopes,
    sequences,
    sources,
    starred,
    statements,
)
from sandbox.compiler.builder import UNCOVERED
from sandbox.compiler.context import Activation, Context
from sandbox.compiler.library import hashed, prelude
from sandbox.compiler.runtime.markers import ITEMS, Replaced, mark_of
from sandbox.compiler.runtime.records import Compound, Handle
from sandbox.compiler.values import (
    NONE,
    Deferred,
    Union,
    Unsupported,
    Value,
    class_of,
    const,
    is_compound,
    pack,
    unpack,
)
from sandbox.parsing import remembered

Keywords = dict[str, Value]


def call(
    cx: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords | None = None
) -> Value:
    keywords = keywords or {}
    if isinstance(callee.type, Union):
        return flow.split(cx, callee, lambda one: call(cx, one, arguments, keywords))
    if callee.plays("method"):
        return call(cx, const(callee.tag.what), [*unpack(callee), *arguments], keywords)
    if arguments and arguments[-1].plays("starred"):
        return starred.call(cx, callee, arguments, keywords)
    if callee.plays("folded"):
        return _fold_method(cx, callee, arguments, keywords)
    if callee.plays("closure"):
        node, outer = callee.tag.what
        defaults = dict(zip(defaulted(node), unpack(callee), strict=True))
        return inline(
            cx, node, outer.function, outer, _bind(cx, node, arguments, keywords, defaults)
        )
    if not callee.known or not callable(callee.constant):
        cx.fault()
    function = callee.constant
    if isinstance(function, Replaced):
        function = function.in_machine_code
    if isinstance(function, MethodType):
        return call(cx, const(function.__func__), [const(function.__self__), *arguments], keywords)
    if (result := primitives.call(cx, function, arguments, keywords)) is not None:
        return result
    if isinstance(function, EnumType) and len(arguments) == 1 and not keywords:
        members = {member.value: member for member in cast(Any, function)}
        return flow.split(cx, arguments[0], lambda x: sequences.look_up(cx, members, x, cx.fault))
    if isinstance(function, type):
        return _construct(cx, function, arguments, keywords)
    if isinstance(function, FunctionType):
        return call_function(cx, function, arguments, keywords)
    raise alternatives.refusal(function)


def is_vector(cls: Any) -> bool:
    return isinstance(cls, type) and issubclass(cls, tuple) and sources.is_library(cls)


def collects(callee: Value) -> bool:
    """Whether a call with one argument only takes that argument's items."""
    cls = callee.constant if callee.known else None
    return cls is tuple or is_vector(cls) or (isinstance(cls, type) and issubclass(cls, set))


def _fold_method(
    cx: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords
) -> Value:
    name, owner = callee.tag.what, unpack(callee)[0]
    if keywords or not all(argument.known for argument in arguments):
        raise Unsupported(
            f".{name}() compiles only on fixed values; choose among those, or use a fixed dict"
        )
    key = (cx.frame, cx.node, owner.type, *(argument.type for argument in arguments))
    if key not in cx.lessons.constants:
        result = operators.fold(cx, getattr(owner.constant, name), *arguments).constant
        is_view = isinstance(owner.constant, dict)
        cx.lessons.constants[key] = prelude.FixedView(result) if is_view else result
    return const(cx.lessons.constants[key])


def _has_items(value: Value) -> bool:
    return iteration.is_iterator(value) or is_compound(value) or class_of(value) in (list, range)


def _construct(cx: Context, cls: type, arguments: Sequence[Value], keywords: Keywords) -> Value:
    if issubclass(cls, (Handle, Compound)):
        return pack(cls, arguments)
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        given = dict(zip(cls._fields, arguments, strict=False)) | keywords
        if len(given) != len(arguments) + len(keywords):
            cx.fault()
        given = {name: const(x) for name, x in cls._field_defaults.items()} | given  # type: ignore[attr-defined]
        if set(given) != set(cls._fields):
            cx.fault()
        return pack(cls, [given[name] for name in cls._fields])
    if is_vector(cls):
        make, arguments = const(cls.__new__), [operators.plainly(cx, each) for each in arguments]
        if len(arguments) == 1 and _has_items(arguments[0]):
            arguments = [array_code.hooked(cx, ITEMS, arguments)]
            fixed = iteration.fixed_items(cx, arguments[0])
            if fixed is None:
                items = call(cx, const(prelude.short_tuple), arguments)
                return flow.split(cx, items, lambda one: call(cx, make, [const(cls), one]))
            arguments = [pack(tuple, fixed)]
        return call(cx, make, [const(cls), *arguments], keywords)
    if cls is dict or (issubclass(cls, set) and sources.is_library(cls) and not keywords):
        return call(cx, const(hashed.new), [const(cls), *arguments], keywords)
    raise alternatives.refusal(cls)


def call_function(
    cx: Context, function: Any, arguments: Sequence[Value], keywords: Keywords
) -> Value:
    mark = mark_of(function)
    if mark == "interpreted":
        cx.fault(why=function.why or UNCOVERED)
    if mark == "kernel":
        if not cx.in_kernel:
            return flow.split_all(cx, arguments, lambda *a: routines.call_kernel(cx, function, a))
        function = function.__wrapped__
    if mark in ("beforehand", "constant") and all(argument.known for argument in arguments):
        if mark == "constant":
            return operators.fold(cx, function, *arguments)
        key = (function, *(argument.type for argument in arguments))
        cx.needs.preparations[key] = partial(function, *(each.constant for each in arguments))
        return NONE
    node = sources.tree_of(function)
    if node is None:
        raise alternatives.refusal(function)
    defaults = dict(
        zip(reversed(positional(node)), reversed(function.__defaults__ or ()), strict=False)
    )
    defaults |= function.__kwdefaults__ or {}
    library = sources.is_library(function)
    if library and cx.frame.user:
        array_code.check_arguments(function, arguments, keywords)
    if library:
        named = {each.arg for each in (*node.args.args, *node.args.kwonlyargs)}
        keywords = {k: operators.plainly(cx, x) if k in named else x for k, x in keywords.items()}
    wrap = const if library else partial(scopes.from_outside, cx)
    bound = _bind(cx, node, arguments, keywords, {n: wrap(x) for n, x in defaults.items()})
    if _is_generator(node):
        return pack(Deferred("generator", (function, tuple(bound))), list(bound.values()))
    if library:  # it may ask an argument's type, and expects a constant answer
        return flow.split_all(
            cx,
            list(bound.values()),
            lambda *values: inline(cx, node, function, None, dict(zip(bound, values, strict=True))),
        )
    if _is_running(cx, node):
        return routines.call_recursive(cx, node, function, bound)
    return inline(cx, node, function, None, bound)


def positional(node: sources.Function) -> list[str]:
    return [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]


def defaulted(node: sources.Function) -> dict[str, ast.expr]:
    """The expression for each parameter that has a default."""
    found = dict(zip(reversed(positional(node)), reversed(node.args.defaults), strict=False))
    named = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
    return dict(reversed(found.items())) | {a.arg: default for a, default in named if default}


def _bind(
    cx: Context,
    node: sources.Function,
    arguments: Sequence[Value],
    keywords: Keywords,
    defaults: Keywords,
) -> Keywords:
    spec, ordered = node.args, positional(node)
    names = [*ordered, *(argument.arg for argument in spec.kwonlyargs)]
    by_name = names[len(spec.posonlyargs) :]
    bound = dict(zip(ordered, arguments, strict=False))
    spare = arguments[len(ordered) :]
    unknown = {name: value for name, value in keywords.items() if name not in by_name}
    twice = any(name in bound for name in keywords if name in by_name)
    bound = defaults | {name: keywords[name] for name in by_name if name in keywords} | bound
    if (
        twice
        or (spare and not spec.vararg)
        or (unknown and not spec.kwarg)
        or len(bound) < len(names)
    ):
        cx.fault()
    bound = {name: bound[name] for name in names}
    if spec.vararg:
        listed = spare and spare[0].plays("starred")
        bound[spec.vararg.arg] = unpack(spare[0])[0] if listed else pack(tuple, spare)
    if spec.kwarg:
        bound[spec.kwarg.arg] = pack(Deferred("keywords", tuple(unknown)), list(unknown.values()))
    return bound


@remembered
def _is_generator(node: ast.AST) -> bool:
    return any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in scopes.nodes_in_scope(node))


def _is_running(cx: Context, node: ast.AST) -> bool:
    frame: Activation | None = cx.frame
    while frame is not None and frame.node is not node:
        frame = frame.caller
    return frame is not None


def inline(
    cx: Context,
    node: sources.Function,
    function: Any,
    outer: Activation | None,
    bound: Keywords,
    on_yield: Callable[[Value], None] | None = None,
) -> Value:
    if (outer or on_yield) and not sources.is_library(function) and _is_running(cx, node):
        raise Unsupported("recursion compiles only in plain functions at the top of a file")
    cx.code.name()  # a call counts as code even if it leaves none, so that inlining ends
    changing = cx.changing
    with scopes.entered(cx, node, function, outer, tuple(v.type for v in bound.values())) as frame:
        frame.on_yield = on_yield
        cx.changing = changing if on_yield else ()
        for name, value in bound.items():
            scopes.bind(cx, name, value)
        if isinstance(node, ast.Lambda):
            result = expressions.evaluate(cx, node.body)
        else:
            flow.follow(cx, lambda: statements.run(cx, node.body), frame.returns)
            result = flow.merge(cx, frame.returns)
    cx.changing = changing
    return result


def run_generator(cx: Context, generator: Value, visit: iteration.Visit) -> None:
    function, names = generator.tag.what
    node = sources.tree_of(function)
    assert node is not None
    inline(cx, node, function, None, dict(zip(names, unpack(generator), strict=True)), visit)
