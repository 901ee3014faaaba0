"""Writing what was typed in or sent, and all that it uses, into a behaviour's text.

It then loads, compiles, falls back and is saved exactly as a file is.
"""

from __future__ import annotations

import ast
import inspect
import linecache
import sys
import textwrap
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from sandbox import parsing
from sandbox.behaviour.draws import stand_ins
from sandbox.behaviour.marks import rounds
from sandbox.behaviour.source import Source, text_hash
from sandbox.behaviour.splicing import Splicer
from sandbox.behaviour.syntax import analysis
from sandbox.compiler import sources
from sandbox.space.vec import Vec


def with_function(old: Source, file: str, name: str, function: Any) -> Source:
    draft = _Composition(old)
    if function is None:
        draft.splicer.remove(name)
    else:
        draft.include(name, function, typed_in=getattr(function, "__globals__", None))
    return draft.source(file)


def with_text(old: Source, file: str, text: str) -> tuple[Source, dict[int, int]]:
    """With these top-level statements. Also the line of `text` that each new line came from."""
    draft = _Composition(old)
    draft.splicer.put(text, keep_decorators=True)
    for statement in parsing.parse(text).body:
        for name in analysis.names_bound(statement):
            draft.objects.pop(name, None)
    return draft.source(file), draft.splicer.lines_given


class _Composition:
    def __init__(self, old: Source) -> None:
        self._old, self.splicer, self.objects = old, Splicer(old.text), dict(old.objects)
        self._included: set[str] = set()

    def source(self, file: str) -> Source:
        old = self._old
        made_from = old.made_from or text_hash(old.text)
        return Source(file, self.splicer.text, dict(old.helpers), self.objects, made_from)

    def include(self, name: str, value: Any, typed_in: Any) -> None:
        if name in self._included:
            return
        self._included.add(name)
        self.objects.pop(name, None)
        if isinstance(value, ModuleType):
            self._import(f"import {value.__name__}", value.__name__, name)
        elif home := stand_ins.home_of(value):
            self._import(f"from {home[0]} import {home[1]}", home[1], name)
        elif isinstance(value, FunctionType) and (
            value.__globals__ is typed_in or not _importable(value)
        ):
            self._function(name, value, typed_in)
        elif _importable(value):
            module = (
                "sandbox"
                if hasattr(sys.modules["sandbox"], value.__name__) and sources.is_library(value)
                else value.__module__
            )
            self._import(f"from {module} import {value.__name__}", value.__name__, name)
        else:
            self._data(name, value)

    def _function(self, name: str, function: FunctionType, typed_in: Any) -> None:
        found = _definition(function, name)
        if found is None:
            self.splicer.remove(name)
            self.objects[name] = function
            return
        text, node = found
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        around = function.__globals__ | {free: cell.cell_contents for free, cell in cells}
        local = set(function.__code__.co_varnames) | set(function.__code__.co_cellvars)
        for used in sorted(analysis.names_read(node) - local):
            if used in around and not used.startswith("__"):
                self.include(used, around[used], typed_in)
        if rounds.is_marked(function):
            self.include(analysis.MARK, rounds.one_at_a_time, None)
            text = f"@{analysis.MARK}\n{text}"
        self.splicer.put(text)

    def _data(self, name: str, value: Any) -> None:
        text = repr(value)
        literal = False
        with suppress(ValueError, SyntaxError, MemoryError, RecursionError):
            parsing.literal(text.replace("Vec(", "("))
            literal = True
        if literal:
            if "Vec(" in text:
                self.include("Vec", Vec, None)
            self.splicer.put(f"{name} = {text}")
        if not literal or (isinstance(value, (list, dict, set)) and not name.isupper()):
            self.objects[name] = value

    def _import(self, statement: str, own_name: str, name: str) -> None:
        if not self.splicer.is_imported(name):
            self.splicer.put(statement if own_name == name else f"{statement} as {name}")


def _importable(value: Any) -> bool:
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    named = isinstance(module, str) and isinstance(name, str) and module != "__main__"
    return bool(named and getattr(sys.modules.get(str(module)), str(name), None) is value)


def _definition(function: FunctionType, name: str) -> tuple[str, ast.AST] | None:
    """The text that would define `function` as `name`, where its source can be had."""
    code = function.__code__
    whole = function.__globals__.get("__source__") or "".join(linecache.getlines(code.co_filename))
    try:
        found = sources.index(parsing.parse(whole)).get((code.co_name, code.co_firstlineno), [])
    except SyntaxError:
        return None
    if len(found) != 1 or inspect.unwrap(function) is not function:
        return None
    node = found[0]
    if isinstance(node, ast.Lambda):
        return f"def {name}({ast.unparse(node.args)}):\n    return {ast.unparse(node.body)}", node
    text = textwrap.dedent("\n".join(whole.split("\n")[node.lineno - 1 : node.end_lineno]))
    if not text.startswith("def "):  # a string's own lines have defeated the dedent
        text = ast.unparse(node)
    return text.replace(f"def {node.name}", f"def {name}", 1), node
