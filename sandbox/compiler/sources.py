"""Finding the tree of a function."""

from __future__ import annotations

import ast
from functools import cache
from itertools import takewhile
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from sandbox import parsing
from sandbox.compiler.runtime import markers, package

# A host offers a module of users' code by putting these in its globals.
FUNCTIONS = markers.FUNCTIONS  # from `index`
CELLS = "__cells__"  # name -> Cell, for globals that may change without new machine code

Function = ast.FunctionDef | ast.Lambda
Index = dict[tuple[str, int], list[Function]]


def index(tree: ast.AST) -> Index:
    found: Index = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            first = (node.decorator_list[0] if node.decorator_list else node).lineno
            found.setdefault((node.name, first), []).append(node)
        elif isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
    return found


def is_library(thing: Any) -> bool:
    """Whether a function or class is part of this package, and so written to be compiled."""
    if isinstance(thing, FunctionType) and FUNCTIONS in thing.__globals__:
        return False
    return str(getattr(thing, "__module__", "")).partition(".")[0] == package.NAME


def tree_of(function: Any) -> Function | None:
    code = function.__code__
    if is_library(function):
        return _library_tree(code)
    found = function.__globals__.get(FUNCTIONS, {}).get((code.co_name, code.co_firstlineno), [])
    if len(found) > 1:  # lambdas on one line, told apart by where their instructions come from
        spans = {(line, start, stop) for line, _, start, stop in code.co_positions()}
        found = [each for each in found if _span(each.body) in spans]
    return found[0] if len(found) == 1 else None


def _span(body: Any) -> tuple[int, int, int] | None:
    return None if isinstance(body, list) else (body.lineno, body.col_offset, body.end_col_offset)


@cache
def _library_lines(file: str) -> list[str]:
    text = package.FILES.get(file) or Path(file).read_bytes()
    return [line.decode() for line in text.splitlines(keepends=True)]


@cache
def _library_tree(code: CodeType) -> Function | None:
    """Parses just the one function, since its whole module would cost a millisecond or two."""
    lines = _library_lines(code.co_filename)[code.co_firstlineno - 1 :]
    margin = len(lines[0]) - len(lines[0].lstrip())
    start = next(i for i, line in enumerate(lines) if line.lstrip().startswith("def ")) + 1
    body = takewhile(lambda line: line[: margin + 1].strip() in ("", ")"), lines[start:])
    found = parsing.parse("".join(line[margin:] for line in (*lines[:start], *body))).body[0]
    return found if isinstance(found, ast.FunctionDef) else None
