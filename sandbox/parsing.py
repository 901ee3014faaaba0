"""Parsing Python while other threads do the same, and going through its trees."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

ANSWERS = "answers"  # the attribute of a node that holds what is remembered of it
_TRIES = 20
_LEAVES = {"identifier", "string", "int", "constant", "expr_context"}
_LEAVES |= {"operator", "boolop", "unaryop", "cmpop"}


class _Branches(dict[type[ast.AST], tuple[str, ...]]):
    def __missing__(self, sort: type[ast.AST]) -> tuple[str, ...]:
        """A class's docstring is its line of the grammar, as `Await(expr value)`."""
        types = {name: of for of, name in re.findall(r"(\w+)[*?]* (\w+)", sort.__doc__ or "")}
        return self.setdefault(sort, tuple(f for f in sort._fields if types[f] not in _LEAVES))


BRANCHES = _Branches()  # for each sort of node, the fields that hold a node or None, or a list


def parse(text: str, file: str = "<unknown>", mode: str = "exec") -> Any:
    """As `ast.parse`.

    Before Python 3.11.8, all threads share one count of the tree's depth. A finaliser that runs
    part-way lets another parse in, and this one then ends in SystemError (CPython issue 106905).
    """
    for _ in range(_TRIES):
        with suppress(SystemError):
            return ast.parse(text, file, mode)
    return ast.parse(text, file, mode)


def literal(text: str) -> Any:
    """As `ast.literal_eval`."""
    return ast.literal_eval(parse(text.lstrip(" \t"), mode="eval"))


def walk(tree: ast.AST) -> list[ast.AST]:
    """As `ast.walk` and in its order, but quicker, and without operators or contexts."""
    nodes = [tree]
    for node in nodes:
        for field in BRANCHES[type(node)]:
            child = getattr(node, field, None)
            if type(child) is list:
                nodes += filter(None, child)
            elif child is not None:
                nodes.append(child)
    return nodes


def remembered(function: F) -> F:
    """For a function of a node. Its answer is kept on the node, and so lasts as long as the tree.

    Only that for the latest arguments is kept, or a file would hold every text of its helpers.
    """

    @wraps(function)
    def recalled(node: ast.AST, *arguments: Any) -> Any:
        answers = node.__dict__.get(ANSWERS) or node.__dict__.setdefault(ANSWERS, {})
        known = answers.get(function)
        if known is None or known[0] != arguments:
            known = answers[function] = arguments, function(node, *arguments)
        return known[1]

    return cast(F, recalled)
