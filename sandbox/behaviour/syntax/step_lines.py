"""Which lines of a file move an agent by a step, as opposed to putting it at a place.

Both give `pos` a fraction to round. But `me.pos += v` loses it for ever, while `me.pos = me.exact`
loses nothing, and only the code tells them apart.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from sandbox import parsing
from sandbox.behaviour.syntax.analysis import name_called, nodes_in
from sandbox.space.vec import Vec

_DRAWS = {"gauss", "uniform", "random", "randint", "choice", "rng", "poisson", "exponential"}
_DRAWS |= {"normal", "rand", "randn", "normalvariate", "expovariate", "triangular"}


@lru_cache(maxsize=16)
def step_lines(source: str) -> dict[int, bool]:
    """The lines that take part in a step, and for each whether its length is left to chance."""
    try:
        file = _File(parsing.parse(source))
    except (SyntaxError, ValueError):
        return {}
    found: dict[int, bool] = {}
    for move, mover, place in _moves(file.tree):
        parts = file.behind(place)
        reads = [each for part in parts for each in nodes_in(part, ast.Attribute)]
        from_here = any(each.attr == "pos" and file.may_be(each.value, mover) for each in reads)
        if isinstance(move, ast.AugAssign) or (from_here and not file.is_kept(place)):
            called = {name_called(each) for part in parts for each in nodes_in(part, ast.Call)}
            by_chance = not _DRAWS.isdisjoint({*called, *(each.attr for each in reads)})
            for part in (move, *parts):
                lines = range(part.lineno, (part.end_lineno or part.lineno) + 1)
                found |= dict.fromkeys(lines, by_chance)
    return found


def steps_written_in(tree: ast.AST) -> Iterator[tuple[int, Vec]]:
    """Each `me.pos += (x, y)` of plain numbers, with its line."""
    for move, mover, step in _moves(tree):
        if isinstance(move, ast.AugAssign) and _is_name(mover, "me", ast.Load):
            with suppress(TypeError, ValueError):
                given = Vec(parsing.literal(ast.unparse(step).removeprefix("Vec")))
                yield move.lineno, given if isinstance(move.op, ast.Add) else -given


def _moves(tree: ast.AST) -> Iterator[tuple[ast.stmt | ast.expr, ast.expr, ast.expr]]:
    """Each move, the agent that it moves, and its place or step."""
    for node in ast.walk(tree):
        match node:
            case ast.AugAssign(ast.Attribute(mover, "pos"), ast.Add() | ast.Sub(), step):
                yield node, mover, step
            case ast.Call(ast.Attribute(mover, "intend"), [place, *_]):
                yield node, mover, place
            case ast.Call(ast.Attribute(mover, "intend"), [], keywords):
                yield from ((node, mover, each.value) for each in keywords if each.arg == "place")
            case ast.Assign(targets, place):
                for target in (
                    each for whole in targets for each in nodes_in(whole, ast.Attribute)
                ):
                    if target.attr == "pos":
                        yield node, target.value, place


class _File:
    """Follows values through variables, arguments and results, in any order of statements."""

    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.functions = nodes_in(tree, ast.FunctionDef)
        self.scope = {node: each for each in (tree, *self.functions) for node in ast.walk(each)}

    def behind(self, value: ast.expr) -> list[ast.expr]:
        """`value`, and the expressions that it may be worked out from."""
        found = [value]
        for part in found:  # which grows meanwhile
            for name in nodes_in(part, ast.Name):
                found += [each for each in self._values_of(name) if each not in found]
        return found

    def _values_of(self, name: ast.Name) -> Iterator[ast.expr]:
        scope = self.scope[name]
        for node in ast.walk(scope):
            if self.scope.get(node) is scope and (bound := _binding(node)):
                targets, value = bound
                stored = (each for target in targets for each in ast.walk(target))
                if any(_is_name(each, name.id, ast.Store) for each in stored):
                    yield value
        for function in self.functions:
            if function.name == name.id:
                yield from (each.value for each in nodes_in(function, ast.Return) if each.value)
        if isinstance(scope, ast.FunctionDef) and name.id in (taken := _parameters(scope)):
            for call in nodes_in(self.tree, ast.Call):
                if _is_name(call.func, scope.name, ast.Load):
                    yield from call.args[taken.index(name.id) :][:1]
                    yield from (each.value for each in call.keywords if each.arg == name.id)

    def may_be(self, owner: ast.expr, mover: ast.expr) -> bool:
        """A helper may have a name of its own for the agent."""
        ours, theirs = ({ast.unparse(each) for each in self.behind(x)} for x in (owner, mover))
        return ast.unparse(mover) in ours or ast.unparse(owner) in theirs

    def is_kept(self, place: ast.expr) -> bool:
        """Whether a field keeps the exact place or its remainder, and feeds the next one."""
        reads = (each for part in self.behind(place) for each in nodes_in(part, ast.Attribute))
        fields = {each.attr for each in reads} - {"pos"}
        for node in ast.walk(self.scope[place]):
            targets, value = _binding(node) or ([], place)
            if any(isinstance(each, ast.Attribute) and each.attr in fields for each in targets):
                names = nodes_in(value, ast.Name)
                if isinstance(place, ast.Name) and any(each.id == place.id for each in names):
                    return True
        return False


def _binding(node: ast.AST) -> tuple[list[ast.expr], ast.expr] | None:
    match node:
        case ast.Assign(targets, value):
            return targets, value
        case ast.AugAssign(target, _, value) | ast.NamedExpr(target, value):
            return [target], value
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.For(target, value):
            return [target], value
    return None


def _is_name(node: ast.AST, name: str, use: type) -> bool:
    return isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, use)


def _parameters(function: ast.FunctionDef) -> list[str]:
    return [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
