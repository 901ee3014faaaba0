"""A behaviour's upper-case constants, and the values given to them from outside."""

from __future__ import annotations

import ast
import copy
from functools import cached_property
from typing import Any

from sandbox.behaviour import reading
from sandbox.behaviour.following import Step, following, steps_of
from sandbox.behaviour.rewrite import rewritten
from sandbox.behaviour.runtime import seeded
from sandbox.behaviour.shaping import shaped_like
from sandbox.compiler import sources
from sandbox.compiler.records import Cell
from sandbox.errors import InputError, did_you_mean

_PLAIN = (bool, int, float, str, tuple, list, dict, set, type(None))


class Parameters:
    def __init__(
        self, namespace: dict[str, Any], tree: ast.Module, file: str, functions: dict[str, Any]
    ) -> None:
        """`functions` are the version's own, which are kept up with any that are defined again."""
        self._namespace, self._tree, self._file, self._functions = namespace, tree, file, functions
        assignments = (each for each in tree.body if isinstance(each, (ast.Assign, ast.AnnAssign)))
        bound = (name for each in assignments for name in _as_written(each))
        self.in_file = {
            name: namespace[name]
            for name in bound
            if name.isupper() and name[0] != "_" and isinstance(namespace.get(name, ...), _PLAIN)
        }
        self.overrides: dict[str, Any] = {}
        self.stamp = 0  # rises when a value that is built into machine code changes
        self._cells: dict[str, Cell] = {}
        namespace[sources.CELLS] = self._cells
        for name in self.in_file:
            self._publish(name)

    def values(self) -> dict[str, Any]:
        return {name: self._namespace[name] for name in self.in_file}

    def set(self, name: str, value: Any) -> None:
        if name not in self.in_file:
            hint = (
                did_you_mean(name.upper(), self.in_file)
                or f"; it has {', '.join(self.in_file) or 'none'}"
            )
            raise InputError(f"{self._file} has no parameter {name!r}{hint}")
        try:
            value = copy.deepcopy(shaped_like(self.in_file[name], value, name))
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} cannot be {value!r}: {error}") from None
        self.override(self.overrides | {name: value})

    def override(self, overrides: dict[str, Any]) -> None:
        """Put these in place of the file's values, and work out again what follows from them."""
        overrides = {name: value for name, value in overrides.items() if name in self.in_file}
        names = {*overrides, *self.overrides}
        changed = {
            n for n in names if repr(overrides.get(n, ...)) != repr(self.overrides.get(n, ...))
        }
        if not changed:
            return
        namespace, before = self._namespace, dict(self._namespace)
        try:
            for step in following(self._steps, changed):
                given = step.binds & overrides.keys()
                if not (given and given == step.binds) and not step.alters & overrides.keys():
                    self._evaluate(step.statement)
                namespace |= {name: overrides[name] for name in given}
        except BaseException:
            namespace |= before
            raise
        self.overrides = overrides
        for name, value in list(namespace.items()):
            if value is not before.get(name, ...):
                self._publish(name)
                if name in self._functions:
                    self._functions[name] = value

    @cached_property
    def _steps(self) -> list[Step]:
        return steps_of(self._tree)

    @cached_property
    def _uses_random(self) -> bool:
        return reading.mentions_random([self._tree])

    def _evaluate(self, statement: ast.stmt) -> None:
        module = rewritten(ast.Module([copy.deepcopy(statement)], []), self._file)
        try:
            with seeded(self._uses_random, statement.lineno):
                exec(compile(module, self._file, "exec"), self._namespace)
        except Exception as error:
            message = f"with that value, this line fails: {type(error).__name__}: {error}"
            raise InputError(message, self._file, statement.lineno) from None

    def _publish(self, name: str) -> None:
        value, cell = self._namespace[name], self._cells.get(name)
        as_data = type(value) in (bool, float) or (type(value) is int and abs(value) < 1 << 63)
        if cell and as_data and type(value) is type(cell.value):
            cell.value = value
            return
        self.stamp += 1
        if as_data:
            self._cells[name] = Cell(value)
        else:
            self._cells.pop(name, None)

    def inherited_by(self, newer: Parameters) -> dict[str, Any]:
        """The overrides that outlast a reload: an edit to a value in the file always shows."""
        return {
            name: value
            for name, value in self.overrides.items()
            if repr(newer.in_file.get(name, ...)) == repr(self.in_file[name])
        }


def _as_written(statement: ast.stmt) -> list[str]:
    """The names that it binds, from left to right."""
    names = (n for n in ast.walk(statement) if isinstance(n, ast.Name))
    stored = (n for n in names if isinstance(n.ctx, ast.Store))
    return [n.id for n in sorted(stored, key=lambda n: (n.lineno, n.col_offset))]
