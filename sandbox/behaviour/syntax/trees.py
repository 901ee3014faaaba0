"""One tree for each text of a file, shared by every version, with all that is worked out from it.

Nothing may change such a tree, or what a `remembered` function gives. Code that rewrites one takes
a copy.
"""

from __future__ import annotations

import ast
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from sandbox import parsing
from sandbox.errors import BehaviourError

Node = TypeVar("Node", bound=ast.AST)

MOST_TEXTS = 32
MOST_CHARACTERS = 100_000  # in all of them, since a tree is hundreds of times its text's size

_recent: dict[tuple[str, str], ast.Module] = {}  # the last used comes last


def tree_of(file: str, text: str) -> ast.Module:
    """Threads need no lock: at worst, two parse the same text."""
    if (tree := _recent.pop((file, text), None)) is None:
        tree, room = _parse(text, file), MOST_CHARACTERS - len(text)
        for count, key in enumerate(reversed(list(_recent)), 2):
            room -= len(key[1])
            if room < 0 or count > MOST_TEXTS:
                _recent.pop(key, None)
    _recent[file, text] = tree
    return tree


def _parse(text: str, file: str) -> ast.Module:
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BehaviourError("this is not UTF-8 text; save the file as UTF-8", file, line)
    try:
        with warnings.catch_warnings(action="ignore"):  # they would be written over the view
            return parsing.parse(text, file)
    except (RecursionError, MemoryError):
        raise BehaviourError("this file is nested too deeply for Python to read", file, 1) from None


def alike(node: Node) -> Node:
    """Another node with the same children."""
    made = ast.AST.__new__(type(node))
    made.__dict__ = held = node.__dict__.copy()
    held.pop(parsing.ANSWERS, None)
    return made


def copied(node: Node) -> Node:
    """With copies of all that `parsing.walk` finds in it."""
    made = alike(node)
    held = made.__dict__
    for field in parsing.BRANCHES[type(node)]:
        child = held.get(field)
        if type(child) is list:
            held[field] = [each and copied(each) for each in child]
        elif child is not None:
            held[field] = copied(child)
    return made


def fill_in_places(node: Any, around: Any = None) -> None:
    """As `ast.fix_missing_locations`, for statements that have places of their own."""
    if node._attributes:
        if node.end_lineno is None:
            node.lineno, node.end_lineno = around.lineno, around.end_lineno
            node.col_offset, node.end_col_offset = around.col_offset, around.end_col_offset
        around = node
    for field in parsing.BRANCHES[type(node)]:
        child = getattr(node, field, None)
        for each in child if type(child) is list else (child,):
            if each is not None:
                fill_in_places(each, around)


class Transformer:
    """As `ast.NodeTransformer`, but quicker, for it visits only what `parsing.walk` finds."""

    _visitors: dict[type, Callable[[Any, Any], Any]]

    def __init_subclass__(cls) -> None:
        names = (name for name in vars(cls) if name.startswith("visit_"))
        cls._visitors = {getattr(ast, name[6:]): getattr(cls, name) for name in names}

    def visit(self, node: Any) -> Any:
        visitor = self._visitors.get(type(node))
        return visitor(self, node) if visitor else self.generic_visit(node)

    def generic_visit(self, node: Node) -> Node:
        for field in parsing.BRANCHES[type(node)]:
            child = getattr(node, field, None)
            if type(child) is list:
                items: list[Any] = []
                for each in child:
                    made = each and self.visit(each)
                    items += made if type(made) is list else (made,)
                child[:] = items
            elif child is not None:
                setattr(node, field, self.visit(child))
        return node
