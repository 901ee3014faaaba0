"""The `match` statement."""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Sequence
from functools import partial

from sandbox.compiler import expressions, flow, operators, scopes, sequences, statements
from sandbox.compiler.context import Context
from sandbox.compiler.values import FALSE, TRUE, Unsupported, Value, class_of, const

Captures = dict[str, Value]


def run(cx: Context, node: ast.Match) -> None:
    subject = expressions.evaluate(cx, node.subject)
    ends: list[flow.Edge] = []

    def try_each() -> None:
        for case in node.cases:
            misses: list[flow.Edge] = []
            flow.follow(cx, partial(_try, cx, case, subject, misses), ends)
            flow.merge(cx, misses)

    flow.follow(cx, try_each, ends)
    flow.merge(cx, ends)


def _try(cx: Context, case: ast.match_case, subject: Value, misses: list[flow.Edge]) -> None:
    for name, value in _fit(cx, case.pattern, subject, misses).items():
        scopes.bind(cx, name, value)
    if case.guard:
        flow.leave_unless(cx, expressions.condition(cx, case.guard), misses)
    statements.run(cx, case.body)


def _fit(cx: Context, pattern: ast.pattern, subject: Value, misses: list[flow.Edge]) -> Captures:
    """Go on where the subject fits, and leave by `misses` where it does not."""
    match pattern:
        case ast.MatchAs(pattern=inner, name=name):
            captures = _fit(cx, inner, subject, misses) if inner else {}
            return captures | ({name: subject} if name else {})
        case ast.MatchSequence(patterns=patterns):
            fits = flow.split(cx, subject, partial(_has_length, cx, patterns))
            flow.leave_unless(cx, fits, misses)
            captures = {}
            for i, each in enumerate(patterns):
                captures |= _fit(cx, each, sequences.get_item(cx, subject, const(i)), misses)
            return captures
    flow.leave_unless(cx, _test(cx, pattern, subject), misses)
    return {}


def _has_length(cx: Context, patterns: Sequence[ast.pattern], subject: Value) -> Value:
    if any(isinstance(each, ast.MatchStar) for each in patterns):
        raise Unsupported("`*` in a `match` does not compile; test len() with `if`")
    cls = getattr(subject.tag, "stands_for", class_of(subject))
    if not issubclass(cls, (tuple, list, range, deque)):
        return FALSE
    return operators.compare(cx, "eq", sequences.length(cx, subject), const(len(patterns)))


def _test(cx: Context, pattern: ast.pattern, subject: Value) -> Value:
    def alternative(each: ast.pattern) -> Value:
        misses: list[flow.Edge] = []
        ends: list[flow.Edge] = []

        def fitted() -> Value:
            if _fit(cx, each, subject, misses):
                raise Unsupported("names inside `|` do not compile; write a `case` for each")
            return TRUE

        flow.follow(cx, fitted, ends)
        return flow.merge(cx, [*ends, *(miss._replace(value=FALSE) for miss in misses)])

    match pattern:
        case ast.MatchValue(value=value):
            return operators.compare(cx, "eq", subject, expressions.evaluate(cx, value))
        case ast.MatchSingleton(value=singleton):
            return operators.identical(cx, subject, const(singleton))
        case ast.MatchOr(patterns=patterns):
            cases = [(partial(alternative, each), lambda: TRUE) for each in patterns]
            return flow.first_of(cx, cases, lambda: FALSE)
    raise Unsupported("`match` compiles on values and tuples of them; use `if` for this pattern")
