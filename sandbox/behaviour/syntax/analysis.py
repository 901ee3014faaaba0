"""What can be told of a behaviour from its tree, without running it."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from typing import Any

from sandbox import parsing
from sandbox.behaviour.syntax.trees import Node
from sandbox.parsing import remembered

AGENT_FUNCTIONS = ("init", "sense", "act")
WORLD_FUNCTIONS = ("setup", "update")
FUNCTIONS = AGENT_FUNCTIONS + WORLD_FUNCTIONS
MARK = "one_at_a_time"
LIBRARIES = {*sys.stdlib_module_names, "sandbox", "numpy"}  # which hold none of users' code
_STATELESS = {
    *("__future__", "bisect", "cmath", "collections", "colorsys", "copy", "dataclasses", "enum"),
    *("fractions", "heapq", "itertools", "math", "numpy", "operator", "random", "sandbox"),
    *("statistics", "string", "typing"),
}
_LOOKING_OUT = {"__import__", "eval", "exec", "globals", "id", "open", "setattr", "vars"}
_MERE_DATA = {ast.Assign, ast.AnnAssign, ast.Expr, ast.Constant, ast.Name, ast.BinOp, ast.UnaryOp}
_MERE_DATA |= {ast.Tuple, ast.List, ast.Dict, ast.arguments, ast.arg}
_READING = ("load", "read", "fromfile", "genfromtxt", "memmap", "stamp", "SystemRandom", "__")


@remembered
def walked(tree: ast.AST) -> Sequence[ast.AST]:
    return parsing.walk(tree)


@remembered
def _by_sort(tree: ast.AST) -> Mapping[type, Sequence[Any]]:
    found: dict[type, list[Any]] = {}
    for node in walked(tree):
        found.setdefault(type(node), []).append(node)
    return found


def nodes_in(tree: ast.AST, sort: type[Node]) -> Sequence[Node]:
    """Of just that class."""
    return _by_sort(tree).get(sort, ())


@remembered
def dumped(node: ast.AST) -> str:
    return ast.dump(node)


def name_called(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


@remembered
def is_round(function: ast.FunctionDef) -> bool:
    return any(ast.unparse(each).rpartition(".")[2] == MARK for each in function.decorator_list)


@remembered
def names_read(node: ast.AST) -> frozenset[str]:
    return frozenset(name.id for name in nodes_in(node, ast.Name) if isinstance(name.ctx, ast.Load))


@remembered
def names_bound(statement: ast.stmt) -> frozenset[str]:
    """The module-level names that a top-level statement gives values to."""
    if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return frozenset([statement.name])
    names = set()
    for node in walked(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
    return frozenset(names)


def altered(statement: ast.stmt) -> dict[str, int]:
    """The names whose values may be changed in place, each with a line where that happens."""
    names = {}
    for node in walked(statement):
        match node:
            case (
                ast.Subscript(ctx=ast.Store(), value=owner)
                | ast.Attribute(ctx=ast.Store(), value=owner)
                | ast.Expr(value=ast.Call(func=ast.Attribute(value=owner)))
            ):
                while isinstance(owner, (ast.Subscript, ast.Attribute)):
                    owner = owner.value
                if isinstance(owner, ast.Name):
                    names[owner.id] = owner.lineno
    return names


def statements_behind(tree: ast.Module, name: str) -> list[ast.stmt]:
    """The top-level statements that `name` depends on, its own included."""
    if (known := _behind_agents_functions(tree).get(name)) is not None:
        return list(known)
    return _statements_behind(tree, name)


def _statements_behind(tree: ast.Module, name: str) -> list[ast.stmt]:
    bound = [(statement, names_bound(statement)) for statement in tree.body]
    needed: set[str] = set()
    wider = {name}
    while wider != needed:
        needed = wider
        wider = needed.union(*(names_read(each) for each, names in bound if names & needed))
    return [each for each, names in bound if names & needed or "*" in names]


@remembered
def _behind_agents_functions(tree: ast.Module) -> Mapping[str, Sequence[ast.stmt]]:
    return {name: _statements_behind(tree, name) for name in AGENT_FUNCTIONS}


def names_affected(old: ast.Module, new: ast.Module) -> set[str]:
    """The names and attributes that `init` may give other values, after an edit."""
    before, after = ({dumped(each): each for each in _steps_of_init(tree)} for tree in (old, new))
    steps = before | after
    edited = before.keys() ^ after.keys()
    while True:
        names = {name for each in edited for name in _words(steps[each], ast.Store)}
        names |= {name for each in edited for name in names_bound(steps[each])}
        following = {each for each, step in after.items() if _words(step, ast.Load) & names}
        if following <= edited:
            return names
        edited |= following


def names_edited(old: ast.Module, new: ast.Module) -> set[str]:
    """Those that the top of one file gives a value in another way than the other's does."""
    before, after = ({dumped(each): each for each in tree.body} for tree in (old, new))
    statements = before | after
    return {name for each in before.keys() ^ after.keys() for name in names_bound(statements[each])}


def _steps_of_init(tree: ast.Module) -> Iterable[ast.stmt]:
    for each in statements_behind(tree, "init"):
        if isinstance(each, ast.FunctionDef) and each.name == "init":
            yield from each.body
        else:
            yield each


def _words(step: ast.stmt, use: type[ast.expr_context]) -> set[str]:
    return {
        node.id if isinstance(node, ast.Name) else node.attr
        for node in walked(step)
        if isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, use)
    }


def attributes_stored(trees: Iterable[ast.AST]) -> set[str]:
    """The names that some plain `=` might turn into fields."""
    return set[str]().union(*map(_attributes_stored, trees))


@remembered
def _attributes_stored(tree: ast.AST) -> Set[str]:
    augmented = {node.target for node in nodes_in(tree, ast.AugAssign)}
    stores = (node for node in nodes_in(tree, ast.Attribute) if isinstance(node.ctx, ast.Store))
    return {node.attr for node in stores if node not in augmented}


def own_attributes_read(trees: Iterable[ast.AST]) -> set[str]:
    """The names after the dot in `me.name`, whatever a function that is handed `me` calls it."""
    functions = [each for tree in trees for each in nodes_in(tree, ast.FunctionDef)]
    parameters = {each: [arg.arg for arg in each.args.args] for each in functions}
    own = [(each, "me") for each in functions]
    own += [
        (each, parameters[each][0])
        for each in functions
        if each.name in ("sense", "act") and parameters[each]
    ]
    found = set()
    for function, name in own:
        for node in walked(function):
            handed: list[tuple[ast.FunctionDef, str | None, ast.expr]] = []
            match node:
                case ast.Attribute(ast.Name(owner), field, ast.Load()) | ast.AugAssign(
                    ast.Attribute(ast.Name(owner), field)
                ) if owner == name:
                    found.add(field)
                case ast.Assign([ast.Name(alias)], value):
                    handed = [(function, alias, value)]
                case ast.Call(_, given, keywords):
                    for each in (each for each in functions if each.name == name_called(node)):
                        handed += [
                            (each, *pair) for pair in zip(parameters[each], given, strict=False)
                        ]
                        handed += [(each, keyword.arg, keyword.value) for keyword in keywords]
            for home, alias_, value in handed:
                if alias_ and getattr(value, "id", None) == name and (home, alias_) not in own:
                    own.append((home, alias_))
    return found


@remembered
def modules_imported(tree: ast.AST) -> Set[str]:
    """Each dotted name that might be a module, wherever in the file the import is."""
    found = {each.name for node in nodes_in(tree, ast.Import) for each in node.names}
    for node in nodes_in(tree, ast.ImportFrom):
        found |= {f"{node.module or ''}.{each.name}".strip(".") for each in node.names}
    return found


@remembered
def may_read_outside(tree: ast.AST, own: Collection[str]) -> bool:
    """Whether it might depend on a clock, a file or a library's state. `own` are its helpers."""
    if any(name.partition(".")[0] not in {*_STATELESS, *own} for name in modules_imported(tree)):
        return True
    if any(node.id in _LOOKING_OUT for node in nodes_in(tree, ast.Name)):
        return True
    return any(node.attr.startswith(_READING) for node in nodes_in(tree, ast.Attribute))


@remembered
def only_defines(tree: ast.Module) -> bool:
    """Whether running the file just binds literals, sums of them, and plain functions."""
    evaluated: list[ast.AST] = []
    for each in tree.body:
        match each:
            case ast.FunctionDef(decorator_list=[], returns=None):
                evaluated += walked(each.args)
            case ast.Import([ast.alias("math")]) | ast.ImportFrom("math" | "sandbox", level=0):
                pass
            case _:
                evaluated += walked(each)
    return _MERE_DATA.issuperset(map(type, evaluated))
