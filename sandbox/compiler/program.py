"""The pipeline: walk a function until its types settle, then load the IR that the walk wrote."""

from __future__ import annotations

import ast
import copy
from array import array
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from sandbox.compiler.context import FaultSite, Lessons, Needs
from sandbox.compiler.runtime import native
from sandbox.compiler.runtime.records import Cell, Record, Scratch, Strings, Visits
from sandbox.compiler.values import FLOAT, INT, Pointer, Value, const


def translate(
    function: Callable[..., int],
    constants: Sequence[Any],
    strings: Strings,
    scratch: Scratch,
    expected: Collection[Any] = (),
    literals: Mapping[ast.Constant, Cell] = {},
    fault_codes: dict[FaultSite, int] | None = None,
) -> Program:
    """The program for `function(*constants, start, stop)`. This only writes its IR.

    The `expected` facts are those of an earlier version, which save a walk if they still hold.
    The `literals` are read as data.

    Given `fault_codes` to fill, each place that faults returns a number of its own. Ordinary code
    holds no lines, so that an edit which only moves it finds it in the cache.
    """
    arguments = [*map(const, constants), Value(INT, ("%start",)), Value(INT, ("%stop",))]
    head = "ptr %links, i64 %start, i64 %stop"
    lessons = Lessons(
        constants=dict[Any, Any](literals), expected=expected, fault_codes=fault_codes
    )
    return Program(*_ir_for(function, arguments, head, strings, scratch, lessons), [])


class Program:
    def __init__(self, ir: str, needs: Needs, loaded: list[native.Native]) -> None:
        self.ir, self.needs = ir, needs
        needs.links = [Visits(x.places) if isinstance(x, Visits) else x for x in needs.links]
        self.native = loaded  # empty until it is loaded; programs with the same IR may share it
        self.preparations = list(needs.preparations.values())
        self._tables = [table for table in needs.tables.values() if _can_change(table)]
        self._tables_then = [_copied(table) for table in self._tables]

    @property
    def loaded(self) -> bool:
        return bool(self.native)

    @property
    def rough(self) -> bool:
        return self.loaded and self.native[-1].rough

    def load(self, hurry: bool = False) -> None:
        """Without `hurry`, this also replaces code that was loaded in one."""
        hurry = hurry and "@routine" not in self.ir  # unoptimised, recursion could fill the stack
        if not self.loaded or (self.rough and not hurry):
            self.native.append(native.load(self.ir, ["ptr", "i64", "i64"], hurry))

    def prepares(self, function: Callable[..., None]) -> bool:
        return any(each.func is function for each in self.preparations)

    def outdated(self) -> bool:
        """Whether Python code has changed a global, list, dict or set that was built in."""
        return self._tables != self._tables_then or any(
            namespace.get(name) is not then for namespace, name, then in self.needs.globals.values()
        )

    def linked(self, substitutes: Mapping[Record, Record]) -> Linked:
        """With some records swapped for others of the same shape."""
        things = [substitutes.get(thing, thing) for thing in self.needs.links]
        return Linked(self.native[-1], things)


class Linked:
    """It returns what `function` does, or a negative fault. Call each of `preparations` first."""

    def __init__(self, code: native.Native, things: list[Any]) -> None:
        self.code, self._things = code, things
        self._addresses = array("q", [thing._as_parameter_ for thing in things])
        self.links = self._addresses.buffer_info()[0]  # the code's first argument

    def __call__(self, start: int, stop: int) -> int:
        return self.code.call(self.links, start, stop)


def _can_change(table: Any) -> bool:
    if isinstance(table, tuple):
        return any(map(_can_change, table))
    return isinstance(table, (list, dict, set))


class _Same:
    """Equal only to that array. An array would answer with another."""

    __array_ufunc__ = None

    def __init__(self, array: np.ndarray) -> None:
        self._array = array

    def __eq__(self, other: object) -> bool:
        return other is self._array


def _copied(table: Any) -> Any:
    """Copies the containers but not what they hold, which may compare by identity."""
    if isinstance(table, dict):
        return {key: _copied(value) for key, value in table.items()}
    if isinstance(table, (list, tuple)):
        return (list if isinstance(table, list) else tuple)(map(_copied, table))
    if isinstance(table, np.ndarray):
        return _Same(table)
    return copy.copy(table) if isinstance(table, set) else table


def translate_kernel(function: Any, parameters: list[str], records: Sequence[Record]) -> str:
    examples = iter(records)
    arguments = [
        Value({"i64": INT, "double": FLOAT}.get(llvm) or Pointer(next(examples)), (f"%a{i}",))
        for i, llvm in enumerate(parameters)
    ]
    head = ", ".join(f"{llvm} %a{i}" for i, llvm in enumerate(parameters))
    return _ir_for(function, arguments, head, Strings(), None, Lessons())[0]


def _ir_for(*arguments: Any) -> tuple[str, Needs]:
    from sandbox.compiler.walking import ir_for  # a start from the cache does without the walk

    return ir_for(*arguments)
