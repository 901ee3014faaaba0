"""Calls put into a user's functions wherever one may meet an array. See `numerics.hooks`."""

from __future__ import annotations

import ast
from typing import Any

from sandbox.behaviour.syntax.analysis import modules_imported, name_called, nodes_in
from sandbox.behaviour.syntax.trees import Transformer
from sandbox.compiler.runtime import markers

_METHODS = {"sum", "prod", "mean", "var", "std", "max", "min", "argmax", "argmin", "any", "all"}
_METHODS |= {"argsort", "astype", "clip", "dot", "item", "round", "tolist"}
# Built-ins, and which of their arguments they take apart.
_FIRST = ("all", "any", "enumerate", "iter", "list", "reversed", "set", "sorted", "sum", "tuple")
_TAKEN_APART = dict.fromkeys((*_FIRST, "min", "max"), slice(1))
_TAKEN_APART |= {"map": slice(1, None), "filter": slice(1, None), "zip": slice(None)}
_NO_ARRAYS = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Starred, ast.JoinedStr)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_GIVE_NO_ARRAYS = {"keys", "values", "items", "range", "enumerate", "zip", "list", "sorted"}


def with_array_hooks(tree: ast.Module, written: ast.Module) -> ast.Module:
    """Changes `tree` itself, which is a copy of `written`."""
    return _ArrayHooks(written).visit(tree)


def _hook(name: str, at: ast.expr, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), at)


def _is_row(target: ast.expr) -> bool:
    return isinstance(target, (ast.Tuple, ast.List))


def _worked_out(tree: ast.Module) -> set[str]:
    """The names at the top that may hold one of numpy's numbers."""
    if not any(name.partition(".")[0] == "numpy" for name in modules_imported(tree)):
        return set()
    found = set()
    waiting: list[ast.AST] = [tree]
    while waiting:
        statement = waiting.pop()
        if not isinstance(statement, (ast.Assign, ast.AnnAssign, ast.FunctionDef)):
            waiting += ast.iter_child_nodes(statement)
        elif not isinstance(statement, ast.FunctionDef):
            names = nodes_in(statement, ast.Name)
            stored = {name.id: isinstance(name.ctx, ast.Store) for name in names}
            if not all(stored.values()):
                found |= {name for name, is_stored in stored.items() if is_stored}
    return found


class _ArrayHooks(Transformer):
    def __init__(self, tree: ast.Module) -> None:
        self._worked_out, self._in_function = _worked_out(tree), False
        self._own = {  # so no built-in's
            *(each.id for each in nodes_in(tree, ast.Name) if isinstance(each.ctx, ast.Store)),
            *(each.arg for each in nodes_in(tree, ast.arg)),
            *(each.name for each in nodes_in(tree, ast.FunctionDef)),
            *(each.asname or each.name for each in nodes_in(tree, ast.alias)),
        }

    def visit(self, node: Any) -> Any:
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            outside, self._in_function = self._in_function, True
            body = node.body
            node.body = list(map(self.visit, body)) if isinstance(body, list) else self.visit(body)
            self._in_function = outside
            return node
        if isinstance(node, ast.pattern):
            return node
        return super().visit(node) if self._in_function else self.generic_visit(node)

    def _owner(self, node: ast.expr) -> ast.expr:
        """What has an item or attribute taken needs no hook of its own."""
        plain = isinstance(node, (ast.Name, ast.Subscript))
        return self.generic_visit(node) if plain else self.visit(node)

    def _items(self, node: ast.expr, nested: bool = False) -> ast.expr:
        name = name_called(node) if isinstance(node, ast.Call) else None
        if isinstance(node, (*_NO_ARRAYS, *_COMPREHENSIONS)) or name in _GIVE_NO_ARRAYS:
            return node
        return _hook(markers.ITEMS, node, node, *[ast.Constant(True)] * nested)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.target, node.value = self.visit(node.target), node.value and self.visit(node.value)
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        wanted = node.id in self._worked_out and isinstance(node.ctx, ast.Load)
        return _hook(markers.PLAIN, node, node) if wanted else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        node.value = self._owner(node.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        node.value, node.slice = self._owner(node.value), self.visit(node.slice)
        wanted = isinstance(node.ctx, ast.Load) and not isinstance(node.slice, ast.Slice)
        return _hook(markers.PLAIN, node, node) if wanted else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.BinOp(_, ast.Pow(), ast.Constant(int(2))):  # which numpy gets exactly
                return node
            case ast.BinOp(left, ast.Pow() | ast.MatMult() as op, right):
                hook = markers.POWER if isinstance(op, ast.Pow) else markers.MATMUL
                return _hook(hook, node, left, right)
        return node

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = self._items(node.iter, _is_row(node.target))
        return node

    visit_comprehension = visit_For

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        match node.targets:
            case [ast.Tuple(parts) | ast.List(parts)]:
                node.value = self._items(node.value, all(map(_is_row, parts)))
        return node

    def visit_Starred(self, node: ast.Starred | ast.YieldFrom) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(getattr(node, "ctx", None), ast.Store):
            node.value = self._items(node.value)
        return node

    visit_YieldFrom = visit_Starred

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function = node.func
        self.generic_visit(node)
        match function:
            case ast.Name("min" | "max") if len(node.args) > 1:
                pass
            case ast.Name(name) if name in _TAKEN_APART and name not in self._own:
                node.args[_TAKEN_APART[name]] = map(self._items, node.args[_TAKEN_APART[name]])
            case ast.Name():
                node.func = function
            case ast.Attribute(owner, name) if name in _METHODS:
                function.value = _hook(markers.METHODS, owner, owner)
        return node
