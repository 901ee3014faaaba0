"""`@one_at_a_time`, and which of a file's functions have it."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Mapping
from typing import Any, TypeVar

from sandbox.behaviour.marks.mark import Mark, decorated_inside
from sandbox.behaviour.syntax import analysis
from sandbox.behaviour.syntax.analysis import MARK
from sandbox.errors import BehaviourError

F = TypeVar("F")
_ROUND = Mark()
is_marked = _ROUND.is_on
_ONLY = f"@{MARK} goes on a function of (me, world) at the top of a file"


def one_at_a_time(function: F | None = None, /) -> F:
    """Agents take turns at this function, in a fresh order each tick. What they do lands at once.

    It may be `act`, or have any other name for a further round once everyone has acted.
    """
    if not inspect.isfunction(function):
        raise TypeError(f"write @{MARK}, without brackets, on the line above a `def`")
    _ROUND.functions.add(function)
    return function


def rounds_in(
    namespace: Mapping[str, Any], trees: Mapping[str, ast.Module], file: str
) -> list[str]:
    """The names of the marked functions, in the order written."""
    written = {node.name: node for node in trees[file].body if isinstance(node, ast.FunctionDef)}
    names = [
        name
        for name, value in namespace.items()
        if callable(value)
        and (is_marked(value) or (name in written and analysis.is_round(written[name])))
    ]
    by_function = {id(namespace[name]): name for name in sorted(names, key="act".__eq__)}
    names = [name for name in names if by_function[id(namespace[name])] == name]
    for each, tree in trees.items():
        for node, outer in decorated_inside(tree):
            if analysis.is_round(node):
                raise BehaviourError(f"{_ONLY}, not inside {outer}", each, node.lineno)
    for name in set(names) & set(analysis.FUNCTIONS) - {"act"}:
        instead = {
            "init": "calls of init that clash already run again one at a time",
            "sense": "move what it does to act, and mark that",
        }.get(name, "it runs once, and its changes land at once")
        line = written[name].lineno if name in written else 1
        raise BehaviourError(f"{name}() cannot be marked @{MARK}; {instead}", file, line)
    if "act" in names:
        _refuse_asking(trees, file)
    return names


def _refuse_asking(trees: Mapping[str, ast.Module], file: str) -> None:
    """In the file itself, or in a function beside it that the file's calls lead to."""
    reached: list[tuple[str, ast.AST]] = [(file, trees[file])]
    beside = [(each, node) for each, tree in trees.items() if each != file for node in tree.body]
    for home, code in reached:
        for call in analysis.nodes_in(code, ast.Call):
            name = analysis.name_called(call)
            if name in ("intend", "claim") and isinstance(call.func, ast.Attribute):
                instead = "set me.pos" if name == "intend" else "take what is there"
                raise BehaviourError(
                    f"with @{MARK} on act() there is no need to {name}(); in act, just {instead}",
                    home,
                    call.lineno,
                )
            reached += [
                each
                for each in beside
                if getattr(each[1], "name", None) == name and each not in reached
            ]
