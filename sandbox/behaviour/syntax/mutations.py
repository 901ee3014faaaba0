"""Which of the values at the top of a file its functions change, as far as the tree shows.

Names are not told apart by scope, so this may find too many, which costs only a copy.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from enum import IntEnum

from sandbox.behaviour.syntax.analysis import name_called, nodes_in, walked
from sandbox.parsing import remembered

_ADDING = {"append", "extend"}
_CHANGING = _ADDING | {
    *("add", "appendleft", "clear", "discard", "extendleft", "fill", "insert", "move_to_end"),
    *("partition", "pop", "popitem", "popleft", "put", "remove", "reverse", "rotate", "setdefault"),
    *("sort", "subtract", "update", "difference_update", "intersection_update"),
    "symmetric_difference_update",
}
_CHANGING_THE_FIRST = {
    *("at", "copyto", "delattr", "fill_diagonal", "heapify", "heappop", "heappush", "heappushpop"),
    *("heapreplace", "insort", "insort_left", "insort_right", "place", "put", "putmask"),
    *("setattr", "shuffle"),
}
_GIVING_PARTS = {"get", "items", "pop", "ravel", "reshape", "setdefault", "values", "view"}
_PASSING_ON = {"choice", "enumerate", "max", "min", "next", "reversed", "sorted", "zip"}
_PASSING_ON |= {"choices", "sample", "shuffled"}
_MAY_CHANGE = (ast.AugAssign, ast.Subscript, ast.Attribute, ast.Call)


class Reach(IntEnum):
    """How much of a value a call may change, and so how much undoing it has to copy."""

    NONE = 0
    END = 1  # items are only added
    ITEMS = 2
    INSIDE = 3  # of its items too


@remembered
def reaches(*trees: ast.Module) -> Mapping[str, Reach]:
    """By name. A name in another module, as in `aid.TALLY`, counts by its last part too."""
    functions = _functions_in(trees)
    defined = {each.name: each for each in functions if isinstance(each, ast.FunctionDef)}
    found: dict[str, Reach] = defaultdict(lambda: Reach.NONE)
    for function in functions:
        making = getattr(function, "name", "") in ("__init__", "__post_init__")
        for node in walked(function):
            for changed, reach in _changes(node) if isinstance(node, _MAY_CHANGE) else ():
                for name, direct in _holders(changed):
                    if not (making and name == "self"):
                        found[name] = max(found[name], reach if direct else Reach.INSIDE)
    sources: dict[str, set[str]] = defaultdict(set)  # a local name, and those it may be a part of
    for node in (node for each in functions for node in walked(each)) if found else ():
        for target, value in _bindings(node, defined):
            sources[target] |= {name for name, _ in _holders(value)}
    waiting = list(found)
    while waiting:
        for name in sources.pop(waiting.pop(), ()):
            found[name] = Reach.INSIDE
            waiting.append(name)
    return dict(found)


def _functions_in(trees: Iterable[ast.Module]) -> list[ast.AST]:
    nodes = (node for tree in trees for node in walked(tree))
    return [node for node in nodes if isinstance(node, (ast.FunctionDef, ast.Lambda))]


def _changes(node: ast.AST) -> Iterator[tuple[ast.expr, Reach]]:
    match node:
        case ast.AugAssign(ast.Subscript() | ast.Attribute() as target):
            yield target, Reach.INSIDE  # `+=` on an item that is a list changes that list
        case ast.Subscript(value, ctx=ast.Store() | ast.Del()):
            yield value, Reach.ITEMS
        case ast.Attribute(value, ctx=ast.Store() | ast.Del()):
            yield node, Reach.ITEMS
        case ast.Call(function, arguments, keywords):
            name = name_called(node)
            if isinstance(function, ast.Attribute) and name in _CHANGING:
                yield function.value, Reach.END if name in _ADDING else Reach.ITEMS
            if name in _CHANGING_THE_FIRST and arguments:
                yield arguments[0], Reach.ITEMS
            yield from ((each.value, Reach.ITEMS) for each in keywords if each.arg == "out")


def _holders(value: ast.expr, direct: bool = True) -> Iterator[tuple[str, bool]]:
    """The names whose value this may be, or else be a part of."""
    match value:
        case ast.Name(name) if name not in ("me", "world"):
            yield name, direct
        case ast.Attribute(owner, name):
            owners = list(_holders(owner, False))
            yield from [*owners, (name, direct)] if owners else ()
        case ast.Subscript(owner) | ast.Starred(owner):
            yield from _holders(owner, False)
        case ast.Call(ast.Attribute(owner, name)) if name in _GIVING_PARTS:
            yield from _holders(owner, False)
        case ast.Call(args=parts) if name_called(value) in _PASSING_ON:
            yield from (found for part in parts for found in _holders(part, False))
        case ast.Call(ast.Name(name)):
            yield name, False  # what that function returns
        case ast.IfExp(_, one, other):
            yield from (*_holders(one, direct), *_holders(other, direct))
        case ast.BoolOp(values=parts) | ast.Tuple(parts) | ast.List(parts):
            yield from (found for part in parts for found in _holders(part, False))


def _bindings(node: ast.AST, defined: dict[str, ast.FunctionDef]) -> Iterator[tuple[str, ast.expr]]:
    match node:
        case ast.Assign(targets, value):
            yield from ((name, value) for target in targets for name in _names(target))
        case ast.For(target, value) | ast.comprehension(target, value):
            yield from ((name, value) for name in _names(target))
        case ast.NamedExpr(target, value) | ast.AnnAssign(target, value=ast.expr() as value):
            yield from ((name, value) for name in _names(target))
        case ast.FunctionDef(name, taken):
            yield from ((name, each.value) for each in nodes_in(node, ast.Return) if each.value)
            last = taken.args[len(taken.args) - len(taken.defaults) :]
            yield from zip((each.arg for each in last), taken.defaults, strict=False)
        case ast.Call(function, arguments, keywords) if name_called(node) in defined:
            names = [each.arg for each in defined[name_called(node)].args.args]
            if names[:1] in (["self"], ["cls"]) and isinstance(function, ast.Attribute):
                arguments = [function.value, *arguments]
            yield from zip(names, arguments, strict=False)
            yield from ((each.arg, each.value) for each in keywords if each.arg)


def _names(target: ast.expr) -> Iterator[str]:
    if isinstance(target, ast.Name):
        yield target.id
    for each in getattr(target, "elts", ()):
        yield from _names(each)


@remembered
def caches(*trees: ast.Module) -> Set[str]:
    """Dicts that are only ever filled in where a key is missing, with what some code worked out."""
    asked, stored, other = set[str](), set[str](), set[str]()
    for function, node in ((each, node) for each in _functions_in(trees) for node in walked(each)):
        match node:
            case ast.Compare(_, [ast.In() | ast.NotIn()], [ast.Name(name)]):
                asked.add(name)
            case ast.Call(ast.Attribute(ast.Name(name), "get")):
                asked.add(name)
            case ast.Try([ast.Return(ast.Subscript(ast.Name(name))), *_]):
                asked.add(name)
            case ast.Expr(ast.Call(ast.Attribute(owner, method))) if method in _CHANGING:
                other |= {name for name, direct in _holders(owner) if not direct}
            case ast.Call(ast.Attribute(ast.Name(name), "setdefault"), [key, value]):
                asked.add(name)
                (other if _is_of_the_moment(value, key, function) else stored).add(name)
            case ast.AugAssign(ast.Subscript() as target):
                other |= {name for name, _ in _holders(target)}
            case ast.Assign(targets, value):
                read = {each.id for each in nodes_in(value, ast.Name)}
                for item in (each for each in targets if isinstance(each, ast.Subscript)):
                    repeatable = not _is_of_the_moment(value, item.slice, function)
                    for name, direct in _holders(item.value):
                        (stored if direct and repeatable and name not in read else other).add(name)
    return (asked & stored) - other


def _is_of_the_moment(value: ast.expr, key: ast.expr, function: ast.AST) -> bool:
    """Whether it depends on an agent, the tick or chance, other than by way of the key."""
    local = dict(found for node in walked(function) for found in _bindings(node, {}))
    keys = [key, *(local[name] for name in _names(key) if name in local)]
    given = {ast.dump(part) for each in keys for part in (each, *getattr(each, "elts", ()))}
    waiting: list[ast.AST] = [value]
    while waiting:
        if ast.dump(node := waiting.pop()) in given:
            continue
        name = getattr(node, "id", None) or getattr(node, "attr", None)
        if name in ("me", "tick", "vars", "random", "rng"):
            return True
        waiting += ast.iter_child_nodes(node)
        waiting += [local.pop(name)] if isinstance(node, ast.Name) and name in local else []
    return False
