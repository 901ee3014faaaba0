"""Watching the top-level statements of a file as they run: what they draw, and files they miss."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sandbox.behaviour import seeding
from sandbox.behaviour.syntax.analysis import altered, names_bound, nodes_in
from sandbox.behaviour.top_level import contents

_WATCH = "__statement__"


class Statements:
    """`recover` is given the names that a failed statement was to fill, and says if it did."""

    def __init__(
        self, namespace: dict[str, Any], tree: ast.Module, recover: Callable[[set[str]], bool]
    ) -> None:
        self.drawing: set[ast.stmt] = set()  # those that made, seeded or drew from a generator
        self._namespace, self._tree, self._recover = namespace, tree, recover
        self._generators: list[str] = []
        namespace[_WATCH] = lambda number: self.watching(self._tree.body[number])

    @contextmanager
    def watching(self, statement: ast.stmt) -> Iterator[None]:
        before, bound = self._position(), names_bound(statement)
        try:
            yield
        except OSError:
            if not self._recover({*bound, *altered(statement)}):
                raise
        for name in bound.difference(self._generators):
            if isinstance(self._namespace.get(name), contents.GENERATORS):
                self._generators.append(name)
        if self._position() != before:
            self.drawing.add(statement)

    def _position(self) -> Any:
        own = (self._namespace.get(name) for name in self._generators)
        return seeding.position(), [(id(each), repr(contents.contents(each))) for each in own]


def watched(tree: ast.Module) -> ast.Module:
    """Each statement that calls anything is put under `Statements.watching`, by its number."""

    def wrapped(number: int, statement: ast.stmt) -> ast.stmt:
        if isinstance(statement, ast.FunctionDef) or not nodes_in(statement, ast.Call):
            return statement
        watch = ast.Call(ast.Name(_WATCH, ast.Load()), [ast.Constant(number)], [])
        return ast.copy_location(ast.With([ast.withitem(watch)], [statement]), statement)

    body = [wrapped(*each) for each in enumerate(tree.body)]
    return tree if body == tree.body else ast.Module(body, [])
