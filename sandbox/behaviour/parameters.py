"""A behaviour's upper-case constants, and the values given to them from outside."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Container, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager, nullcontext, suppress
from types import CodeType
from typing import TYPE_CHECKING, Any, NamedTuple

from sandbox.behaviour.coercion import shaped_like
from sandbox.behaviour.runtime import in_order
from sandbox.behaviour.seeding import Seeded
from sandbox.behaviour.syntax.analysis import nodes_in
from sandbox.behaviour.syntax.dependents import following, steps_of
from sandbox.behaviour.syntax.rewrite import rewritten
from sandbox.behaviour.top_level.contents import are_scalars
from sandbox.compiler import sources
from sandbox.compiler.runtime.records import Cell
from sandbox.errors import InputError, did_you_mean
from sandbox.parsing import remembered

if TYPE_CHECKING:
    from sandbox.behaviour.version import Version

_PLAIN = (bool, int, float, str, tuple, list, dict, set, type(None))


class Settings(NamedTuple):
    """What stands in place of the file's values. No dict here is changed once it is made."""

    by_user: dict[str, Any] = {}  # the preset, --set, a program, the REPL or the view
    by_model: dict[str, Any] = {}  # `setup` or `update`. These are state, and come first.
    times_set: dict[str, int] = {}  # by the user, which tells whose value is the newer

    def in_force(self) -> dict[str, Any]:
        return self.by_user | self.by_model

    def only(self, names: Container[str]) -> Settings:
        return Settings(*({k: v for k, v in each.items() if k in names} for each in self))


class Parameters:
    def __init__(self, version: Version) -> None:
        self._version, self._file = version, version.source.file
        self._namespace = namespace = vars(version.module)
        self.in_file = {
            name: _copied(namespace[name])
            for name in _upper_case_names(version.tree)
            if isinstance(namespace.get(name, ...), _PLAIN)
        }
        self.settings = Settings()
        self._own: Set[str] = set()  # those that take nothing from the version before
        self.stamp = 0  # rises when a value that is built into machine code changes
        self._cells: dict[str, Cell] = {}
        namespace[sources.CELLS] = self._cells
        for name in self.in_file:
            self.publish(name)

    @property
    def overrides(self) -> dict[str, Any]:
        return self.settings.by_user

    def values(self) -> dict[str, Any]:
        return {name: self._namespace[name] for name in self.in_file}

    def set(self, name: str, value: Any, by_model: bool = False) -> None:
        if name not in self.in_file:
            hint = (
                did_you_mean(name.upper(), self.in_file)
                or f"; it has {', '.join(self.in_file) or 'none'}"
            )
            raise InputError(f"{self._file} has no parameter {name!r}{hint}")
        try:
            value = _copied(in_order(shaped_like(self.in_file[name], value, name)))
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} cannot be {value!r}: {error}") from None
        user, model, times = self.settings
        if by_model:
            self.apply(Settings(user, model | {name: value}, times))
        else:
            model = {key: each for key, each in model.items() if key != name}
            self.apply(
                Settings(user | {name: value}, model, times | {name: times.get(name, 0) + 1})
            )
        if repr(self._namespace[name]) != repr(value):  # code had changed the last one in place
            self._namespace[name] = _copied(value)
            self._version.top_level.survey("", self._version.module, [name])
            self.publish(name)

    def apply(self, settings: Settings) -> None:
        """Put these in place of the file's values, and work out again what follows from them."""
        settings = settings.only(self.in_file)
        old, new = self.settings.in_force(), settings.in_force()
        changed = {n for n in {*old, *new} if repr(new.get(n, ...)) != repr(old.get(n, ...))}
        if changed:
            undo = self.way_back()
            try:
                self._follow(changed, new)
            except BaseException:
                undo()
                raise
        self.settings = settings

    def way_back(self) -> Callable[[], None]:
        """What would undo the settings made from now on, without running any of the file."""
        settings, before = self.settings, dict(self._namespace)
        unsurvey = self._version.top_level.surveyed()

        def undo() -> None:
            now, self.settings = dict(self._namespace), settings
            self._namespace |= before
            unsurvey()
            self._publish_changes(now)

        return undo

    def _follow(self, changed: Set[str], values: dict[str, Any]) -> None:
        version, namespace, before = self._version, self._namespace, dict(self._namespace)
        steps = following(steps_of(version.tree), changed)
        calls = any(step.calls for step in steps)
        if calls and version.semantics > 1:
            # Each draw depends on those before it, so the file's draws are all made again.
            steps = following(steps_of(version.tree), changed, version.statements.drawing)
        names = {name for step in steps for name in step.binds | step.alters}
        state = version.top_level.values(names)
        with version.seeded_for(self._file) if calls else nullcontext():
            for step in steps:
                given = step.binds & values.keys()
                if not (given and given == step.binds) and not step.alters & values.keys():
                    self._evaluate(step.statement)
                namespace |= {name: _copied(values[name]) for name in given}
        version.top_level.survey("", version.module, sorted(names))
        version.top_level.inherit(state, names=names)
        self._publish_changes(before)

    def _publish_changes(self, before: dict[str, Any]) -> None:
        functions = self._version.functions
        for name, value in list(self._namespace.items()):
            if value is not before.get(name, ...):
                self.publish(name)
                if name in functions:
                    functions[name] = value

    def _evaluate(self, statement: ast.stmt) -> None:
        version = self._version
        seeded = nullcontext() if version.semantics > 1 else Seeded(statement.lineno, 1)
        try:
            with seeded, version.statements.watching(statement):
                exec(_compiled(statement, self._file), self._namespace)
        except Exception as error:
            message = f"with that value, this line fails: {type(error).__name__}: {error}"
            raise InputError(message, self._file, statement.lineno) from None

    def publish(self, name: str) -> None:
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

    def unedited_in(self, other: Parameters, names: Iterable[str]) -> Set[str]:
        """Those of the names to which both files give the same value."""
        return {n for n in names if repr(other.in_file.get(n, ...)) == repr(self.in_file.get(n))}

    @contextmanager
    def insisting(self, names: Set[str], values: dict[str, Any]) -> Iterator[None]:
        """While it is swapped in: these have the values given, or else the file's."""
        with suppress(InputError):  # the file cannot work with them, so its own stand
            self.apply(Settings(values, {}, dict.fromkeys(values, 1)).only(names))
        self._own = names
        try:
            yield
        finally:
            self._own = set()

    def inherited_by(self, newer: Parameters) -> Settings:
        """Those that outlast a reload: an edit to a value in the file always shows."""
        given = {name for each in self.settings for name in each}
        kept = self.settings.only(self.unedited_in(newer, given - newer._own))
        return Settings(*map(dict.__or__, kept, newer.settings.only(newer._own)))

    def as_of(self, then: Settings) -> Settings:
        """With what the model had set then, but for those that the user has set since."""
        user, _, times = self.settings
        same = {name for name in then.by_model if times.get(name) == then.times_set.get(name)}
        return Settings(user, then.only(same).by_model, times)


def _copied(value: Any) -> Any:
    """So that code which changes it in place changes no record of what it was."""
    if type(value) in (list, tuple):
        return value[:] if are_scalars(value) else type(value)(map(_copied, value))
    if isinstance(value, dict):
        copied = copy.copy(value)
        for key, item in () if are_scalars(value.values()) else value.items():
            copied[key] = _copied(item)
        return copied
    return value.copy() if isinstance(value, set) else value


@remembered
def _compiled(statement: ast.stmt, file: str) -> CodeType:
    return compile(rewritten(ast.Module([statement], []), file), file, "exec")


@remembered
def _upper_case_names(tree: ast.Module) -> Sequence[str]:
    assignments = (each for each in tree.body if isinstance(each, (ast.Assign, ast.AnnAssign)))
    bound = (name for each in assignments for name in _as_written(each))
    return [name for name in bound if name.isupper() and name[0] != "_"]


def _as_written(statement: ast.stmt) -> list[str]:
    """The names that it binds, from left to right."""
    stored = (n for n in nodes_in(statement, ast.Name) if isinstance(n.ctx, ast.Store))
    return [n.id for n in sorted(stored, key=lambda n: (n.lineno, n.col_offset))]
