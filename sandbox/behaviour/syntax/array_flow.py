"""Follows fields' values through a behaviour's text, and notes each use that `array_uses` weighs.

What is right for a Vec and an array alike is no use of either, so such a field stays a Vec.
"""

from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from sandbox.behaviour.syntax.analysis import FUNCTIONS, is_round, name_called, names_read, nodes_in
from sandbox.behaviour.syntax.array_uses import ANY, OWN, VARS, Field, Use, Uses
from sandbox.parsing import remembered
from sandbox.space.vec import Vec


class Sort(Enum):
    """What an expression may give. The first six come of a field."""

    WHOLE = auto()  # its value, or arithmetic on that
    SLICE = auto()
    EQUAL = auto()
    UNEQUAL = auto()
    ORDERED = auto()
    ABS = auto()
    ARRAY = auto()  # whatever the fields hold
    PART = auto()  # of such an array: a number or a row
    VEC = auto()
    MANY = auto()  # agents or links, whose fields are columns
    ME = auto()
    WORLD = auto()
    VARIABLES = auto()


class ValueOrigin(NamedTuple):
    sort: Sort
    field: Field | None = None
    depth: int = 0  # of the lists and the like that it is in


Origins = frozenset[ValueOrigin]
_NOTHING: Origins = frozenset()
_AN_ARRAY, _A_VEC = frozenset([ValueOrigin(Sort.ARRAY)]), frozenset([ValueOrigin(Sort.VEC)])
_NAMED = {"me": frozenset([ValueOrigin(Sort.ME)]), "world": frozenset([ValueOrigin(Sort.WORLD)])}
_VALUES = (Sort.WHOLE, Sort.SLICE)
_MASKS = (Sort.EQUAL, Sort.UNEQUAL, Sort.ORDERED)
_SINGLE = (*_MASKS, Sort.ABS)  # one number from a Vec, and one for each item from an array
_MOST_DEPTH, _MOST_PASSES, _MOST_VISITS, _MOST_CALLS_DEEP = 2, 4, 32, 12

_ONLY_ARRAYS_HAVE = {name for name in dir(np.ndarray) if name[0] != "_"} - set(dir(Vec))
_ONLY_VECS_HAVE = {name for name in dir(Vec) if name[0] != "_"} - set(dir(np.ndarray))
GIVE_PLACES = ("random_direction", "random_place", "offset", "wrap")
KEEP_SHAPE = ("turned", "limit", "unit")
_GIVE_VECS = {"Vec", "from_angle", *GIVE_PLACES, *KEEP_SHAPE}
_GIVE_FIELDS = {"spawn", "link", "add"}  # by keyword
_MAKERS = {"array", "asarray", "zeros", "ones", "full", "empty", "eye", "arange", "linspace"}
_MAKERS |= {"permutation", "dirichlet", "multinomial", "rand", "randn"}
_REDUCTIONS = {"sum", "prod", "mean", "average", "median", "var", "std", "max", "min", "amax"}
_REDUCTIONS |= {"amin", "argmax", "argmin", "any", "all", "count_nonzero", "norm", "dot", "ptp"}
_CHANGE_THE_FIRST = {"shuffle", "put", "putmask", "place", "copyto"}
_WALKING = {"sum", "any", "all", "min", "max", "len", "list", "tuple", "set", "sorted", "zip"}
_WALKING |= {"enumerate", "reversed", "choice", "sample", "shuffled"}
_ONLY_FOR_ARRAYS = (ast.Pow, ast.MatMult, ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor)


@remembered
def uses_in(tree: ast.Module, *files: tuple[str, ast.Module]) -> Mapping[Field, Uses]:
    """`files` are all of a version's, with `tree` first."""
    flow = _Flow(dict(files))
    for _ in range(_MOST_PASSES):
        before = dict(flow.stored)
        with suppress(RecursionError):  # a file too deep to follow must still load
            flow.follow()
        if flow.stored == before:
            break
    return dict(flow.uses)


def _of(origins: Iterable[ValueOrigin], *sorts: Sort) -> Origins:
    return frozenset(each for each in origins if each.sort in sorts and not each.depth)


def _as(sort: Sort, origins: Origins) -> Origins:
    return frozenset(each._replace(sort=sort) for each in origins)


def _within(origins: Origins) -> Origins:
    return frozenset(e._replace(depth=e.depth + 1) for e in origins if e.depth < _MOST_DEPTH)


def _items(origins: Origins) -> Origins:
    return frozenset(each._replace(depth=each.depth - 1) for each in origins if each.depth)


def _is_number(node: ast.expr) -> bool:
    node = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(node, ast.Constant) and isinstance(node.value, (int, float))


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute):
        node = node.value
    return getattr(node, "id", "")


def _functions_in(tree: ast.Module) -> Iterator[ast.FunctionDef]:
    """A lambda that is given a name is one too."""
    yield from nodes_in(tree, ast.FunctionDef)
    for node in nodes_in(tree, ast.Assign):
        match node:
            case ast.Assign([ast.Name(name)], ast.Lambda(arguments, body)):
                yield ast.FunctionDef(name, arguments, [ast.Return(body)], [])


class _Flow:
    def __init__(self, trees: dict[str, ast.Module]) -> None:
        self.uses: dict[Field, dict[Use, tuple[str, int]]] = defaultdict(dict)
        self.stored: dict[Field, Origins] = {}
        self._trees, self._file = trees, ""
        self._functions = [
            (file, each) for file, tree in trees.items() for each in _functions_in(tree)
        ]
        self._by_name = {each.name: (file, each) for file, each in reversed(self._functions)}
        self._modules, self._numpy = set[str](), set[str]()  # the names that imports give
        for tree in trees.values():
            node: ast.Import | ast.ImportFrom
            for node in (*nodes_in(tree, ast.Import), *nodes_in(tree, ast.ImportFrom)):  # type: ignore[assignment]
                for each in node.names:
                    name = each.asname or each.name.partition(".")[0]
                    self._modules.add(name)
                    if (getattr(node, "module", None) or each.name).startswith("numpy"):
                        self._numpy.add(name)

    def follow(self) -> None:
        """A helper is followed from its calls, which say whether it is given one agent or many."""
        self._top: dict[str, Origins] = {}
        self._results: dict[tuple[ast.AST, frozenset[tuple[str, Origins]]], Origins] = {}
        self._visits = Counter[ast.AST]()
        self._names, self._returned, self._depth = self._top, _NOTHING, 0
        self._unread: dict[str, tuple[Origins, ast.AST]] = {}  # since `+=` or the like
        for file, tree in reversed(self._trees.items()):
            self._file = file
            self._run(tree.body)
        entries = [
            each for each in self._functions if each[1].name in FUNCTIONS or is_round(each[1])
        ]
        for file, function in (*entries, *reversed(self._functions)):
            names = [each.arg for each in function.args.args]
            known = _NAMED.values() if len(names) == 2 else [_NAMED["world"]]
            given = dict(zip(names, known, strict=False)) if (file, function) in entries else {}
            if not self._visits[function]:
                self._enter(file, function, given)

    def _note(self, use: Use, origins: Origins, at: ast.AST) -> None:
        for each in origins:
            if each.field:
                self.uses[each.field].setdefault(use, (self._file, getattr(at, "lineno", 1)))

    def _enter(self, file: str, function: ast.FunctionDef, given: dict[str, Origins]) -> Origins:
        key = function, frozenset(given.items())
        room = self._visits[function] < _MOST_VISITS and self._depth < _MOST_CALLS_DEEP
        if key not in self._results and room:
            self._results[key] = _NOTHING  # for a call of itself
            self._visits[function] += 1
            outer = self._file, self._names, self._returned, self._unread, self._depth
            names = {each.arg: _NAMED.get(each.arg, _NOTHING) for each in function.args.args}
            self._file, self._names, self._returned = file, names | given, _NOTHING
            self._unread, self._depth = {}, self._depth + 1
            self._run(function.body)
            for origins, at in self._unread.values():  # so it was meant to change in place
                self._note(Use.LIKELY_ARRAY, origins, at)
            self._results[key] = self._returned
            self._file, self._names, self._returned, self._unread, self._depth = outer
        return self._results.get(key, _NOTHING)

    # Statements

    def _run(self, statements: Iterable[ast.AST]) -> None:
        for node in statements:
            match node:
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(parts)) if len(targets) == len(
                    parts
                ):
                    for target, origins in zip(targets, [*map(self._value, parts)], strict=True):
                        self._bind(target, origins)
                case ast.Assign(targets, value):
                    origins = self._value(value)
                    for target in targets:
                        self._bind(target, origins)
                case ast.AnnAssign(target, _, ast.expr() as value):
                    self._bind(target, self._value(value))
                case ast.AugAssign(target, op, value):
                    self._bind(target, self._arithmetic(target, op, value))
                    if isinstance(target, ast.Name):
                        self._unread[target.id] = _of(self._names[target.id], *_VALUES), node
                case ast.Return(ast.expr() as value):
                    self._returned |= self._value(value)
                case ast.If(test, body, otherwise):
                    self._test(test)
                    self._perhaps(body)
                    self._perhaps(otherwise)
                case ast.While(test, body, otherwise):
                    self._test(test)
                    self._repeat(node, [*body, *otherwise])
                    self._test(test)
                case ast.For(target, items, body, otherwise):
                    self._bind(target, self._walk(items))
                    self._repeat(node, [*body, *otherwise])
                case ast.Assert(test):
                    self._test(test)
                case ast.expr():
                    self._value(node)
                case ast.FunctionDef() | ast.ClassDef():
                    pass
                case _:
                    self._run(ast.iter_child_nodes(node))

    def _perhaps(self, statements: list[ast.stmt]) -> None:
        before = dict(self._names)
        self._run(statements)
        for name, origins in before.items():
            if self._names[name] is not origins:
                self._names[name] |= origins

    def _repeat(self, loop: ast.stmt, statements: list[ast.stmt]) -> None:
        self._perhaps(statements)
        for name in self._unread.keys() & names_read(loop):  # the next time round
            del self._unread[name]

    def _bind(self, target: ast.expr, origins: Origins) -> None:
        match target:
            case ast.Name(name):
                self._names[name] = origins
            case ast.Tuple(parts) | ast.List(parts):
                self._note(Use.EACH_ITEM, _of(origins, *_SINGLE), target)
                for part in parts:
                    self._bind(part, _items(origins))
            case ast.Attribute(_, "pos"):
                self._note(Use.LIKELY_VEC, _of(origins, Sort.WHOLE), target)
            case ast.Attribute(owner, name):
                whose = self._value(owner)
                self._store(self._field(owner, whose, name) or (ANY, name), origins, target)
            case ast.Subscript(owner, index):
                held = self._value(owner)
                self._indexed(target, held, self._value(index))
                self._note(Use.ONLY_ARRAY, _of(held, *_VALUES), target)
                self._put_in(owner, held, origins)

    def _put_in(self, container: ast.expr, held: Origins, item: Origins) -> None:
        if item and isinstance(container, (ast.Name, ast.Attribute)):
            self._bind(container, held | _within(item))

    def _store(self, field: Field, origins: Origins, at: ast.AST) -> None:
        itself = frozenset([ValueOrigin(Sort.WHOLE, field)])
        for use, sort in ((Use.GIVEN_ARRAY, Sort.ARRAY), (Use.GIVEN_VEC, Sort.VEC)):
            self._note(use, itself if _of(origins, sort) else _NOTHING, at)
        self._keep(origins | _items(origins), at)
        key = VARS if field[0] == VARS else ANY, field[1]
        self.stored[key] = self.stored.get(key, _NOTHING) | origins

    def _keep(self, origins: Origins, at: ast.AST) -> None:
        """As a value, where it could as well be one number as several."""
        self._note(Use.LIKELY_ARRAY, _of(origins, Sort.ORDERED), at)
        self._note(Use.EITHER, _of(origins, *_SINGLE), at)

    def _test(self, node: ast.expr) -> None:
        self._note(Use.LIKELY_VEC, _of(self._value(node), *_SINGLE), node)

    def _walk(self, node: ast.expr) -> Origins:
        origins = self._value(node)
        self._note(Use.EACH_ITEM, _of(origins, *_SINGLE), node)
        return _items(origins)

    # Expressions

    def _value(self, node: ast.expr) -> Origins:
        match node:
            case ast.Name(name):
                self._unread.pop(name, None)
                return self._names.get(name, self._top.get(name, _NAMED.get(name, _NOTHING)))
            case ast.Attribute(owner, name):
                return self._attribute(owner, self._value(owner), name)
            case ast.Subscript(owner, index):
                return self._indexed(node, self._value(owner), self._value(index))
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left, op, right):
                return self._arithmetic(left, op, right)
            case ast.Compare(left, [op], [right]) if not isinstance(
                op, (ast.Is, ast.IsNot, ast.In, ast.NotIn)
            ):
                return self._comparison(left, op, right)
            case ast.UnaryOp(ast.Not(), operand):
                self._test(operand)
            case ast.UnaryOp(op, operand):
                origins = self._value(operand)
                if isinstance(op, ast.Invert):
                    self._note(Use.EACH_ITEM, _of(origins, *_MASKS), node)
                    self._note(Use.ONLY_ARRAY, _of(origins, *_VALUES), node)
                return origins
            case ast.BoolOp(_, parts):
                for part in parts:
                    self._test(part)
            case ast.IfExp(test, one, other):
                self._test(test)
                return self._value(one) | self._value(other)
            case ast.NamedExpr(target, value):
                self._bind(target, origins := self._value(value))
                return origins
            case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
                return _within(_NOTHING.union(*map(self._value, parts)))
            case (
                ast.ListComp(item, loops)
                | ast.GeneratorExp(item, loops)
                | ast.DictComp(_, item, loops)
            ):
                for loop in loops:
                    self._bind(loop.target, self._walk(loop.iter))
                    for test in loop.ifs:
                        self._test(test)
                return _within(self._value(item))
            case _:
                self._run(ast.iter_child_nodes(node))
        return _NOTHING

    def _field(self, owner: ast.expr, whose: Origins, name: str) -> Field | None:
        if _of(whose, Sort.VARIABLES):
            return VARS, name
        if _of(whose, Sort.MANY, Sort.WORLD) or getattr(owner, "id", None) == "self":
            return None
        return OWN if whose == _NAMED["me"] else ANY, name

    def _attribute(self, owner: ast.expr, whose: Origins, name: str) -> Origins:
        if _root(owner) in self._modules and _root(owner) not in self._names.keys() - self._top:
            return self._top.get(name, _NOTHING)
        if name in _ONLY_ARRAYS_HAVE:
            self._note(Use.ONLY_ARRAY, _of(whose, *_VALUES), owner)
            self._note(Use.EACH_ITEM, _of(whose, *_SINGLE), owner)
        elif name in _ONLY_VECS_HAVE:
            self._note(Use.ONLY_VEC, _of(whose, Sort.WHOLE), owner)
        if _of(whose, Sort.WORLD) and name == "vars":
            return frozenset([ValueOrigin(Sort.VARIABLES)])
        if _of(whose, Sort.MANY) or (name == "T" and _of(whose, Sort.ARRAY)):
            return _AN_ARRAY
        if name == "pos" or (_of(whose, Sort.WORLD) and name in ("zero", "size")):
            return _A_VEC
        if (field := self._field(owner, whose, name)) is None:
            return _NOTHING
        stored = self.stored.get((VARS if field[0] == VARS else ANY, name), _NOTHING)
        return stored - _of(stored, Sort.ARRAY, Sort.PART, Sort.VEC) | {
            ValueOrigin(Sort.WHOLE, field)
        }

    def _indexed(self, node: ast.Subscript, held: Origins, index: Origins) -> Origins:
        values, masks = _of(held, *_VALUES), _of(index, *_MASKS)
        self._note(Use.EACH_ITEM, _of(held, *_SINGLE), node)
        self._note(Use.EACH_ITEM if values or _of(held, Sort.ARRAY) else Use.EITHER, masks, node)
        if _root(node.value) == "world" and not values:  # a layer
            self._note(Use.LIKELY_VEC, _of(index, Sort.WHOLE), node)
        else:
            self._note(Use.IF_BOOLS, _of(index, *_VALUES), node)
            picks = Use.LIKELY_ARRAY if self._is_given_arrays(held) else Use.EITHER
            self._note(picks, _of(index, *_VALUES), node)
        match node.slice:
            case ast.Slice():
                return held - values | _as(Sort.SLICE, values)
            case ast.List() | ast.Tuple() | ast.Constant(None):
                several = True
            case _:
                several = bool(masks or _of(index, Sort.ARRAY))
        if several:
            self._note(Use.ONLY_ARRAY, values, node)
            return _of(held, Sort.MANY, Sort.ARRAY) | _items(held)
        # A field that indexes one which holds a small array is a number, or else an array too.
        self._note(Use.ONLY_ARRAY, values if self._is_given_arrays(index) else _NOTHING, node)
        return _items(held) | _as(Sort.PART, _of(held, Sort.ARRAY, Sort.PART))

    def _is_given_arrays(self, origins: Origins) -> bool:
        fields = (each.field for each in _of(origins, *_VALUES) if each.field)
        keys = ((VARS if owner == VARS else ANY, name) for owner, name in fields)
        return any(self.stored.get(key, _NOTHING) >= _AN_ARRAY for key in keys)

    def _arithmetic(self, left: ast.expr, op: ast.operator, right: ast.expr) -> Origins:
        a, b = self._value(left), self._value(right)
        both = a | b
        values, masks = _of(both, *_VALUES), _of(both, *_MASKS)
        if isinstance(op, ast.MatMult):
            self._note(Use.EACH_ITEM, _of(both, *_SINGLE), left)
        elif not isinstance(op, _ONLY_FOR_ARRAYS):
            self._keep(both, left)
            if self._is_given_arrays(both) or _of(both, Sort.ARRAY):
                self._note(Use.LIKELY_ARRAY, masks, left)
        if _of(a, Sort.ARRAY) or (_of(b, Sort.ARRAY) and isinstance(op, _ONLY_FOR_ARRAYS)):
            return _AN_ARRAY
        if _of(a, Sort.PART) or (_of(b, Sort.PART) and isinstance(op, ast.MatMult)):
            return _of(both, Sort.PART, *_SINGLE)
        divides_a_number = _is_number(left) and isinstance(op, (ast.FloorDiv, ast.Mod))
        if isinstance(op, ast.MatMult) and not (a and b):  # the other may be an array after all
            self._note(Use.LIKELY_ARRAY, values, left)
        elif isinstance(op, _ONLY_FOR_ARRAYS) or divides_a_number:
            self._note(Use.ONLY_ARRAY, values, left)
        elif not any(isinstance(each, ast.Tuple) for each in (left, right)):
            self._note(Use.LIKELY_ARRAY, _of(both, Sort.SLICE), left)
            self._note(Use.IF_BOOLS, values, left)
        if _of(both, Sort.VEC):
            self._note(Use.LIKELY_VEC, values, left)
        if _of(a, Sort.VEC):
            return _A_VEC
        if isinstance(op, ast.MatMult):
            return _NOTHING
        return both - _of(both, Sort.ARRAY, Sort.PART) if values else both

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Origins:
        both = self._value(left) | self._value(right)
        values = _of(both, *_VALUES)
        if _of(both, Sort.ARRAY):  # which takes a Vec item by item
            return _AN_ARRAY
        sort = {ast.Eq: Sort.EQUAL, ast.NotEq: Sort.UNEQUAL}.get(type(op), Sort.ORDERED)
        if _is_number(left) or _is_number(right):  # which no Vec equals
            self._note(Use.ONLY_ARRAY if sort is Sort.ORDERED else Use.LIKELY_ARRAY, values, left)
        elif _of(both, Sort.VEC) or isinstance(right, ast.Tuple):
            self._note(Use.LIKELY_VEC, values, left)
        return _as(sort, values) | _of(both, *_SINGLE)

    def _call(self, node: ast.Call) -> Origins:
        name, function = name_called(node), node.func
        given = [self._value(each) for each in node.args]
        named = {each.arg or "": self._value(each.value) for each in node.keywords}
        first, every = given[0] if given else _NOTHING, _NOTHING.union(*given, *named.values())
        owner = function.value if isinstance(function, ast.Attribute) else None
        whose = self._value(owner or function)
        if name in _CHANGE_THE_FIRST or (name == "at" and _root(function) in self._numpy):
            self._note(Use.ONLY_ARRAY, _of(first, *_VALUES), node)
        if _root(function) in self._numpy:
            self._note(Use.ONLY_ARRAY, _of(named.get("out", ()), *_VALUES), node)
            return self._numpys(node, every)
        if name in self._by_name and (owner is None or _root(owner) in self._modules):
            file, called = self._by_name[name]
            names = (each.arg for each in called.args.args)
            return self._enter(file, called, dict(zip(names, given, strict=False)) | named)
        if owner:
            self._attribute(owner, whose, name)
        if name == "abs" and not owner:
            return first - _of(first, *_VALUES, Sort.VEC) | _as(Sort.ABS, _of(first, *_VALUES))
        if name in _GIVE_VECS:
            return _A_VEC
        if _of(whose, Sort.WORLD) and name in ("agents", "links", "add"):
            return frozenset([ValueOrigin(Sort.MANY)])
        if name in _GIVE_FIELDS and named:
            for field, origins in named.items():
                self._store((ANY, field), origins, node)
        elif name in ("append", "appendleft") and owner:
            self._put_in(owner, whose, first)
        elif name in _WALKING and (len(given) == 1 or name not in ("min", "max")):
            self._note(Use.EACH_ITEM, _of(first if name != "zip" else every, *_SINGLE), node)
            self._keep(_items(first) if name == "sum" else _NOTHING, node)
            return self._walked(name, every)
        elif name not in ("bool", "int", "float"):  # which no array of several would do for
            self._keep(every, node)
        if (
            "size" in named
            or name in _MAKERS
            or (name not in _REDUCTIONS and _of(whose, Sort.ARRAY))
        ):
            return _AN_ARRAY
        return first if name in ("copy", "deepcopy") else _NOTHING

    def _walked(self, name: str, origins: Origins) -> Origins:
        if name in ("sum", "min", "max", "choice"):
            return _of(_items(origins), *_VALUES, Sort.ARRAY, Sort.VEC)
        if name in ("any", "all", "len"):
            return _NOTHING
        items = _items(origins)
        return _within(_within(items) if name in ("zip", "enumerate") else items)

    def _numpys(self, node: ast.Call, given: Origins) -> Origins:
        name, masks = name_called(node), _of(given, *_MASKS)
        if name.startswith("logical_"):
            return _as(Sort.ORDERED, masks) | _of(given, Sort.ARRAY)
        the_same = {"all": Sort.EQUAL, "any": Sort.UNEQUAL}.get(name)  # as a tuple gives
        self._note(Use.EACH_ITEM, frozenset(e for e in masks if e.sort is not the_same), node)
        self._keep(_items(given), node)
        if name in _REDUCTIONS or name in ("argsort", "sort", "flatnonzero", "nonzero", "cumsum"):
            self._note(Use.EACH_ITEM, _of(given, Sort.ABS), node)
        if name in _REDUCTIONS:
            return _AN_ARRAY if any(each.arg == "axis" for each in node.keywords) else _NOTHING
        sized = any(each.arg == "size" for each in node.keywords)
        listed = any(isinstance(each, (ast.List, ast.ListComp)) for each in node.args)
        drawn = "random" in ast.unparse(node.func)
        of_several = (
            masks or listed or _of(given, Sort.ARRAY, Sort.VEC) or self._is_given_arrays(given)
        )
        made = (name in _MAKERS and node.args) or sized or (name == "random" and node.args)
        return _AN_ARRAY if made or (of_several and not drawn) else _of(given, Sort.ABS)
