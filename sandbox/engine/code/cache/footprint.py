"""All of users' code and data that a function's machine code could be built on."""

from __future__ import annotations

import ast
import sys
from collections.abc import Hashable
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from sandbox.behaviour.draws import stand_ins
from sandbox.behaviour.syntax.analysis import LIBRARIES
from sandbox.behaviour.version import Version
from sandbox.compiler import sources
from sandbox.compiler.runtime.records import Cell
from sandbox.parsing import remembered
from sandbox.space.vec import Vec

MOST_ITEMS = 5000  # in tables. Beyond that, describing them may cost as much as translating.
# Where the compiler takes a number by evaluating it, and seldom needs it to be a constant.
_SUMS = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Call, ast.keyword, ast.Tuple)
_STORES = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return)

Varying = tuple[type, ...]  # the types of the literals that machine code is to read as data


class Changeable(Exception):
    """Something whose description would not say what the compiler would find in it."""


class _Outline(NamedTuple):
    text: str  # of a tree, without its places or the values of `numbers`
    numbers: tuple[Any, ...]
    lines: str
    names: tuple[str, ...]  # that may be globals
    words: frozenset[str]  # that may name a module's attributes


class Footprint:
    """Two functions with equal `text` compile alike, if not always with the same `lines`.

    The lists are in the same order for both, so a place in one stands for that in the other.
    """

    def __init__(self, version: Version, name: str, varying: Varying = ()) -> None:
        if version.source.objects:
            raise Changeable
        self.cells: list[Cell] = []  # of parameters
        self.globals: list[tuple[dict[str, Any], str, Any]] = []
        self.tables: list[Any] = []
        self.numbers: list[Any] = []  # the literals that are left out of `text`
        self._functions: list[tuple[FunctionType, _Outline]] = []
        self._varying, self._items = varying, 0
        self._parts = [str(version.semantics)]
        self._seen: dict[Hashable, int] = {}
        self._libraries: list[ModuleType] = []
        self._value(version.functions[name])
        self._attributes_of_libraries()
        self.text = tuple(self._parts)

    @property
    def files(self) -> list[str]:
        return [function.__code__.co_filename for function, _ in self._functions]

    @property
    def lines(self) -> list[str]:
        return [f"{each.__code__.co_filename} {outline.lines}" for each, outline in self._functions]

    def literals(self) -> list[ast.Constant]:
        """Where each of `numbers` is written."""
        trees = (sources.tree_of(function) for function, _ in self._functions)
        return [node for tree in trees for node in _Speller(tree, self._varying).literals]

    def _is_new(self, key: Hashable) -> bool:
        if key in self._seen:
            self._parts.append(f"again {self._seen[key]}")
            return False
        self._seen[key] = len(self._parts)
        return True

    def _value(self, value: Any) -> None:
        cls = type(value)
        if value is None or cls in (bool, int, float, str, range):
            self._parts.append(hex(value) if cls is int else repr(value))
        elif not self._is_new(id(value)):
            pass
        elif cls in (tuple, Vec, list, dict) or (issubclass(cls, set) and sources.is_library(cls)):
            self._table(value)
        elif cls is FunctionType and sources.FUNCTIONS in value.__globals__:
            self._function(value)
        elif isinstance(value, ModuleType):
            self._module(value)
        else:
            self._parts.append(_name_in_library(value))

    def _table(self, table: Any) -> None:
        self._items += len(table)
        if self._items > MOST_ITEMS:
            raise Changeable
        self.tables.append(table)
        self._parts.append(f"{type(table).__name__} of {len(table)}")
        for item in (*table, *(table.values() if type(table) is dict else ())):
            self._value(item)

    def _function(self, function: Any) -> None:
        if function.__closure__:
            raise Changeable
        outline, namespace = _outline(function, self._varying), function.__globals__
        self._functions.append((function, outline))
        self.numbers += outline.numbers
        self._parts.append(outline.text)
        self._value(function.__defaults__)
        for name, value in (*(function.__kwdefaults__ or {}).items(), *vars(function).items()):
            self._parts.append(name)
            self._value(value)
        for name in outline.names:
            if name in namespace:
                self._global(namespace, name)
                if "print" in outline.names:  # which compiles while its flag is off
                    self._parts.append(f"flag {_is_set(namespace, name)}")
            elif name[0] != "_" and not callable(built_in := function.__builtins__.get(name, len)):
                self._parts.append(f"built-in {name}")
                self._value(built_in)
        self._parts.append("end")

    def _global(self, namespace: dict[str, Any], name: str) -> None:
        self._parts.append(f"global {name}")
        if not self._is_new((id(namespace), name)):
            return
        if cell := namespace.get(sources.CELLS, {}).get(name):
            self.cells.append(cell)
            self._parts.append(f"cell of {type(cell.value).__name__}")
        else:
            self.globals.append((namespace, name, value := namespace[name]))
            self._value(value)

    def _module(self, module: ModuleType) -> None:
        namespace = vars(module)
        if sources.FUNCTIONS in namespace:  # a helper
            names = [name for name in namespace if not name.startswith("__")]
            self._parts.append(f"module of {len(names)}")
            for name in names:
                self._global(namespace, name)
        elif module.__name__.partition(".")[0] in LIBRARIES:
            self._parts.append(
                f"library {module.__name__} {stand_ins.for_module(module) is module}"
            )
            self._libraries.append(module)
        else:
            raise Changeable

    def _attributes_of_libraries(self) -> None:
        """Such as `sys.argv`, or whatever a behaviour has put there."""
        functions = len(self._functions)
        words = {word for _, outline in self._functions for word in outline.words}
        for module in self._libraries:  # which grows, with the modules inside these
            namespace = vars(module)
            for name in sorted(words & namespace.keys()):
                value = namespace[name]
                if not callable(value) or str(getattr(value, "__module__", "")).startswith("<"):
                    self._parts.append(f"{module.__name__}.{name}")
                    self._value(value)
        if len(self._functions) > functions:
            raise Changeable


def _is_set(namespace: dict[str, Any], name: str) -> bool:
    cell = namespace.get(sources.CELLS, {}).get(name)
    return bool(cell and cell.value)


def _name_in_library(value: Any) -> str:
    home = stand_ins.home_of(value)
    module, name = home or (getattr(value, "__module__", ""), getattr(value, "__name__", ""))
    if not (isinstance(module, str) and module.partition(".")[0] in LIBRARIES and callable(value)):
        raise Changeable
    is_own = getattr(sys.modules.get(module), name, None) is value
    if not (is_own or home):
        raise Changeable
    return f"{module}:{name} {is_own}"


@remembered
def _outlines(tree: ast.AST) -> dict[Varying, _Outline]:
    return {}


def _outline(function: FunctionType, varying: Varying) -> _Outline:
    if (tree := sources.tree_of(function)) is None:
        raise Changeable
    code, known = function.__code__, _outlines(tree)
    if (found := known.get(varying)) is None:
        spelt, local = _Speller(tree, varying), {*code.co_varnames, *code.co_cellvars}
        found = known[varying] = _Outline(
            " ".join(spelt.parts),
            tuple(each.value for each in spelt.literals),
            " ".join(map(str, spelt.lines)),
            tuple(sorted(spelt.names - local)),
            frozenset(spelt.words),
        )
    return found


class _Speller:
    """It reads the tree and not the text, since the tree is rewritten by the look of its file."""

    def __init__(self, tree: Any, varying: Varying) -> None:
        self.parts: list[str] = []
        self.literals: list[ast.Constant] = []
        self.lines: list[int] = []
        self.names, self.words = set[str](), set[str]()
        self._node(tree, None, varying)

    def _node(self, node: Any, parent: ast.AST | None, varying: Varying) -> None:
        if isinstance(node, list):
            self.parts.append(f"[{len(node)}")
            for each in node:
                self._node(each, parent, varying)
        elif not isinstance(node, ast.AST):
            self.parts.append(hex(node) if type(node) is int else repr(node))
            if type(node) is str and isinstance(parent, (ast.Attribute, ast.Constant)):
                self.words.add(node)
        elif isinstance(node, ast.Constant) and _may_vary(node.value, parent, varying):
            self.parts.append(f"any {type(node.value).__name__}")
            self.literals.append(node)
        else:
            self.parts.append(type(node).__name__)
            self.lines.append(getattr(node, "lineno", 0))
            if isinstance(node, ast.Name):
                self.names.add(node.id)
            for field in node._fields:
                fixed = varying and _is_better_fixed(node, field)
                self._node(getattr(node, field, None), node, () if fixed else varying)


def _may_vary(value: Any, parent: ast.AST | None, varying: Varying) -> bool:
    return type(value) in varying and abs(value) < 1 << 62 and isinstance(parent, _SUMS + _STORES)


def _is_better_fixed(node: ast.AST, field: str) -> bool:
    match node, field:
        case (ast.Subscript(), "slice") | (ast.BinOp(op=ast.Pow()), "right"):
            return True
        case (ast.match_case(), "pattern") | (ast.Call(ast.Name("range" | "__power__")), _):
            return True
    return False
