"""`@button`, and which of a file's functions have it."""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Mapping
from typing import Any, TypeVar, cast

from sandbox.behaviour.marks.mark import Mark, decorated_inside
from sandbox.behaviour.marks.rounds import is_marked as is_round
from sandbox.behaviour.syntax.analysis import AGENT_FUNCTIONS
from sandbox.errors import BehaviourError

F = TypeVar("F")
_BUTTON = Mark()
_ONLY = "@button goes on a function of (world) at the top of a file"


def button(function: F | None = None, /, *arguments: object, **keywords: object) -> F:
    """This function of `world` gets a button among the parameters, and runs as a REPL entry does.

    At the prompt, live.press(name) presses it.
    """
    if arguments or keywords or not (function is None or inspect.isfunction(function)):
        raise TypeError("write just @button on the line above a `def`, whose name is its label")
    if function is None:
        return cast(F, button)
    _BUTTON.functions.add(function)
    return function


def buttons_in(namespace: Mapping[str, Any], tree: ast.Module, file: str) -> list[str]:
    """The names of the marked functions, in the order written."""
    for inner, outer in decorated_inside(tree):
        if _has_mark(inner, namespace):
            raise BehaviourError(f"{_ONLY}, not inside {outer}", file, inner.lineno)
    written = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    names: dict[int, str] = {}  # by function, which may have several
    for name, value in namespace.items():
        node = written.get(name)
        # Another decorator may have hidden the mark.
        if callable(value) and (_BUTTON.is_on(value) or (node and _has_mark(node, namespace))):
            if name in AGENT_FUNCTIONS or is_round(value):
                message = f"each agent runs {name}(), so it cannot be a button; {_ONLY}"
                raise BehaviourError(message, file, node.lineno if node else 1)
            names.setdefault(id(value), name)
    return list(names.values())


def _has_mark(function: ast.FunctionDef, namespace: Mapping[str, Any]) -> bool:
    """By what the name stands for, since a file may have a `button` of its own."""
    for decorator in function.decorator_list:
        match decorator.func if isinstance(decorator, ast.Call) else decorator:
            case ast.Name(name) if namespace.get(name) is button:
                return True
            case ast.Attribute(ast.Name(name), "button"):
                if namespace.get(name) is sys.modules["sandbox"]:
                    return True
    return False
