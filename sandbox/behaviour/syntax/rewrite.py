"""The few changes made to a user's tree, once, for both tiers. See `runtime` for what they call."""

from __future__ import annotations

import ast
import builtins
from typing import Any

from sandbox.behaviour.name_hints import CALLS_OR_FIELDS
from sandbox.behaviour.seeding import TAKING_A_SEED
from sandbox.behaviour.syntax.analysis import name_called
from sandbox.behaviour.syntax.array_hooks import with_array_hooks
from sandbox.behaviour.syntax.foreign_calls import with_foreign_calls
from sandbox.behaviour.syntax.trees import Transformer, copied, fill_in_places
from sandbox.compiler.runtime.markers import ITEMS
from sandbox.errors import BehaviourError


def rewritten(written: ast.Module, file: str) -> ast.Module:
    tree = _Rewriter(file).visit(with_array_hooks(copied(written), written))
    fill_in_places(with_foreign_calls(tree, written))
    return tree


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(_name(function), list(arguments), [])


def _note_looped_over(node: ast.expr) -> None:
    if isinstance(node, ast.Call) and name_called(node) == ITEMS:
        node = node.args[0]
    if isinstance(node, ast.Call) and name_called(node) == "permutation":
        node.func = ast.copy_location(_call("__looped__", node.func), node.func)


class _Rewriter(Transformer):
    def __init__(self, file: str) -> None:
        self.file = file
        self._only_walked: set[ast.AST] = set()  # so no set can come of them

    def visit_Global(self, node: ast.Global) -> None:
        name = node.names[0]
        raise BehaviourError(
            f"`global` would be lost on a reload and differ between runs; keep {name!r} in a "
            f"field (me.{name.lower()}), a layer, or world.vars.{name.lower()}",
            self.file,
            node.lineno,
        )

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        """An object cannot tell `other.energy += 1` from a read and a store, so it is told."""
        self.generic_visit(node)
        target = node.target
        if isinstance(target, ast.Name) or not isinstance(node.op, (ast.Add, ast.Sub)):
            return node
        keep = ast.Assign([ast.Name("__owner__", ast.Store())], target.value)
        target.value = _name("__owner__")
        key = ast.Constant(target.attr) if isinstance(target, ast.Attribute) else target.slice
        method = ast.Attribute(_name("__owner__"), "_add", ast.Load())
        method.generated = True  # type: ignore[attr-defined]
        sign = ast.Constant(isinstance(node.op, ast.Sub))
        add = ast.Expr(ast.Call(method, [key, node.value, sign], []))
        choice = ast.If(
            _call("__isinstance__", _name("__owner__"), _name("__shared__")), [add], [node]
        )
        return [ast.copy_location(each, node) for each in (keep, choice)]

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self._only_walked.add(node.iter)
        _note_looped_over(node.iter)
        return self.generic_visit(node)

    visit_comprehension = visit_For

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = name_called(node)
        if isinstance(node.func, ast.Name) and hasattr(builtins, name):
            self._only_walked.update(node.args)
        match node:
            case ast.Call(ast.Name("list" | "enumerate" | "zip"), given):
                for each in given:
                    _note_looped_over(each)
            case ast.Call(ast.Name("hasattr"), [_, ast.Constant(field)]) if (
                field in CALLS_OR_FIELDS
            ):
                node.func = _name("__has_field__")
            case ast.Call(ast.Name("getattr"), [_, ast.Constant(field), _]):
                node.func = _name("__field_or__") if field in CALLS_OR_FIELDS else node.func
        self.generic_visit(node)
        if name in TAKING_A_SEED:
            node.func = ast.copy_location(_call("__seeded__", node.func), node.func)
        if name in ("keys", "items") and not (node.args or node in self._only_walked):
            return ast.copy_location(_call("__view__", node), node)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        """An agent is itself, however it was come by."""
        self._only_walked.update([node.left, *node.comparators])
        self.generic_visit(node)
        op, sides = node.ops[0], (node.left, *node.comparators)
        literal = any(isinstance(side, ast.Constant) for side in sides)
        if len(node.ops) > 1 or literal or not isinstance(op, (ast.Is, ast.IsNot)):
            return node
        test = ast.copy_location(_call("__same__", *sides), node)
        if isinstance(op, ast.Is):
            return test
        return ast.copy_location(ast.UnaryOp(ast.Not(), test), node)

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.ExceptHandler:
        """Or a bare `except:` would swallow a timeout."""
        self.generic_visit(node)
        node.body.insert(0, ast.copy_location(ast.Expr(_call("__pass_on__")), node.body[0]))
        return node

    def visit_Set(self, node: ast.Set | ast.SetComp) -> ast.expr:
        self.generic_visit(node)
        ordered = ast.copy_location(_call("__set__", node), node)
        ordered.literal = node  # type: ignore[attr-defined]
        return ordered

    visit_SetComp = visit_Set
