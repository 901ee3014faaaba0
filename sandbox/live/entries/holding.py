"""With hold on: which requests wait for the next bar, and the order in which they go."""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sandbox import parsing
from sandbox.behaviour.syntax.analysis import names_bound, names_read
from sandbox.live.entries.prompt.evaluator import as_written
from sandbox.live.messages import Request

# Calls that change nothing: functions by name, and methods whoever has them.
_READING = {
    *("help", "print", "len", "repr", "str", "int", "float", "bool", "round", "abs", "type", "dir"),
    *("list", "tuple", "set", "dict", "sorted", "range", "zip", "enumerate", "Vec"),
    *("sum", "min", "max", "any", "all", "mean", "median", "std", "unique", "tolist"),
    *("keys", "values", "items", "get", "join", "format"),
    *("agent", "agents", "count", "params", "behaviour", "digest", "events", "table", "location"),
    *("inner", "links", "linked", "at", "all_at", "free", "distance", "offset", "path"),
}
_OF_THE_CLOCK = {
    *("live.hold", "live.pause", "live.resume", "live.step", "live.phase", "live.seek"),
    *("world.pause", "world.resume"),
}


class _Waiting(NamedTuple):
    request: Request
    binds: frozenset[str]  # variables of the REPL
    follows_a_save: bool


class HeldRequests:
    def __init__(self, is_wanted: Callable[[int], bool]) -> None:
        """`is_wanted` says whether the request of that number has not been cancelled."""
        self._is_wanted = is_wanted
        self._queue: deque[_Waiting] = deque()

    def numbers(self) -> list[int]:
        numbers = (each.request.number for each in self._queue)
        return [number for number in numbers if self._is_wanted(number)]

    def __bool__(self) -> bool:
        return bool(self._queue)

    def add(self, request: Request, follows_a_save: bool) -> bool:
        """Returns False for an entry that has no need to wait."""
        binds: frozenset[str] = frozenset()
        if request.name == "evaluate":
            try:
                tree = parsing.parse(as_written(request.args[0]))
            except (SyntaxError, ValueError, LookupError, AttributeError):
                return False  # it fails as well now as then
            binds = binds.union(*map(names_bound, tree.body))
            ahead = [each for each in self._queue if self._is_wanted(each.request.number)]
            in_turn = any(binds or each.binds & names_read(tree) for each in ahead)
            if not in_turn and all(map(_leaves_the_world_alone, tree.body)):
                return False
        self._queue.append(_Waiting(request, binds, follows_a_save))
        return True

    def take(self, before_saves: bool = False) -> Iterator[Request]:
        """In the order that they came. Each counts as waiting until it is taken."""
        while self._queue and not (before_saves and self._queue[0].follows_a_save):
            yield self._queue.popleft().request


def _leaves_the_world_alone(statement: ast.stmt) -> bool:
    """By the look of it. When in doubt it waits, which costs only time."""
    match statement:
        case ast.FunctionDef() | ast.Import() | ast.ImportFrom():
            return True
        case ast.Expr() | ast.Assign() | ast.Assert() | ast.For() | ast.If():
            return all(map(_is_harmless, ast.walk(statement)))
    return False


def _is_harmless(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name in _READING or ast.unparse(node.func) in _OF_THE_CLOCK
        case ast.Attribute(ctx=context) | ast.Subscript(ctx=context):
            return isinstance(context, ast.Load)
        case ast.Name(id="world", ctx=ast.Store()) | ast.Call() | ast.AugAssign():
            return False
    return True
