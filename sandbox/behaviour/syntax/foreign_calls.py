"""Marking the calls that may need real containers in place of views. See `lending`."""

from __future__ import annotations

import ast

from sandbox import parsing
from sandbox.behaviour.lending import CONTENT_WITH_VIEWS
from sandbox.behaviour.syntax.analysis import name_called, names_read, nodes_in, walked


def with_foreign_calls(tree: ast.Module, written: ast.Module) -> ast.Module:
    """Changes `tree` itself, which was made from `written`."""
    foreign, content = {"type"}, set[str]()
    for node in walked(written):
        for alias in node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ():
            module = (getattr(node, "module", None) or alias.name).partition(".")[0]
            name = alias.asname or alias.name.partition(".")[0]
            (content if module in CONTENT_WITH_VIEWS else foreign).add(name)
    called = map(name_called, nodes_in(written, ast.Call))
    if foreign.isdisjoint(names_read(written)) and "shuffle" not in called:
        return tree
    functions = [each for each in parsing.walk(tree) if type(each) in (ast.FunctionDef, ast.Lambda)]
    for call in {each for f in functions for each in parsing.walk(f) if isinstance(each, ast.Call)}:
        root, given = call.func, [*call.args, *(each.value for each in call.keywords)]
        while isinstance(root, ast.Attribute):
            root = root.value
        home = getattr(root, "id", "")
        wanted = home in foreign or (name_called(call) == "shuffle" and home not in content)
        if wanted and not all(isinstance(each, ast.Constant) for each in given):
            marker = ast.Name("__foreign__", ast.Load())
            call.func = ast.copy_location(ast.Call(marker, [call.func], []), call.func)
    return tree
