"""Which functions a decorator has been put on. It leaves them as they are."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakSet

from sandbox.behaviour.syntax import analysis
from sandbox.parsing import remembered


class Mark:
    def __init__(self) -> None:
        self.functions: WeakSet[Any] = WeakSet()

    def is_on(self, function: Any) -> bool:
        """Or on one that it wraps."""

        def marked(each: Any) -> bool:
            return inspect.isfunction(each) and each in self.functions

        if not (inspect.isfunction(function) and hasattr(function, "__wrapped__")):
            return marked(function)
        return marked(inspect.unwrap(function, stop=marked))


@remembered
def decorated_inside(tree: ast.Module) -> Sequence[tuple[ast.FunctionDef, str]]:
    """Decorated functions within a function or class, each with the name of that."""

    def found() -> Iterator[tuple[ast.FunctionDef, str]]:
        for outer in analysis.walked(tree):
            if isinstance(outer, (ast.FunctionDef, ast.ClassDef)):
                for node in analysis.nodes_in(outer, ast.FunctionDef):
                    if node is not outer and node.decorator_list:
                        yield node, outer.name

    return list(found())
