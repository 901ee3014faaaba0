"""A kind's parameters and functions, as things to read and assign."""

from __future__ import annotations

import numbers
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from sandbox.api.refusals import BadName
from sandbox.behaviour.marks.rounds import is_marked
from sandbox.behaviour.source import Source, read_python, text_hash
from sandbox.behaviour.syntax.analysis import (
    FUNCTIONS,
    WORLD_FUNCTIONS,
    names_read,
    statements_behind,
)
from sandbox.behaviour.typed_functions import with_function
from sandbox.engine import Engine, Role
from sandbox.errors import BehaviourError, InputError, did_you_mean
from sandbox.files import write_text
from sandbox.formats.workspace import BUNDLED


def set_parameter(engine: Engine, role: Role, name: str, value: Any) -> None:
    engine.behaviours.set_parameter(role, name, value)
    if (other := hooks_run_as(engine, role, name)) and not engine.edits.by_model:
        engine.notices.say(whose_value(role, other, name))


def hooks_run_as(engine: Engine, role: Role, parameter: str) -> Role | None:
    """The other kind whose other value `setup` or `update` reads: the first with the file."""
    sharing = (each for each in engine.roles.values() if role.file and each.file == role.file)
    first = min(sharing, key=lambda each: each.kind is None, default=role)
    if first is role or not (first.version and role.version):
        return None
    own, other = (each.parameters.values().get(parameter) for each in (role.version, first.version))
    return first if repr(own) != repr(other) and reads(role, WORLD_FUNCTIONS, parameter) else None


def reads(role: Role, functions: Iterable[str], name: str) -> bool:
    assert role.version
    behind = (each for one in functions for each in statements_behind(role.version.tree, one))
    return any(name in names_read(statement) for statement in behind)


def whose_value(role: Role, other: Role, name: str) -> str:
    return (
        f"{role.name} shares its file with {other.name}, so setup and update run once, and read "
        f"{other.name}.{name}, not {role.name}.{name}"
    )


def _holds_other_text(file: Path, source: Source) -> bool:
    try:
        text = read_python(file)
    except OSError:  # if it is there at all, writing will fail too
        return False
    except BehaviourError:
        return True
    return bool(text.strip()) and text != source.text and text_hash(text) != source.made_from


def _steps(steps: Any) -> int:
    if not (isinstance(steps, numbers.Integral) and int(steps) > 0):
        raise InputError(f"steps is a whole number above 0, not {steps!r}")
    return int(steps)


class _OfRole:
    __slots__ = ("_engine", "_name")
    _engine: Engine
    _name: str

    def __init__(self, engine: Engine, name: str) -> None:
        object.__setattr__(self, "_engine", engine)
        object.__setattr__(self, "_name", engine.roles.named(name).name)

    @property
    def _role(self) -> Role:
        return self._engine.roles.named(self._name)


class Params(_OfRole):
    """The upper-case constants of a behaviour. Setting one shows from the next tick."""

    __slots__ = ()

    def _values(self) -> dict[str, Any]:
        return self._engine.roles.parameters().get(self._name, {})

    def __getattr__(self, name: str) -> Any:
        values = {} if name.startswith("_") else self._values()
        if name not in values:
            raise BadName(
                f"{self._name} has no parameter {name!r}{did_you_mean(name.upper(), values)}"
            )
        if not isinstance(values[name], (list, dict, set, tuple)):
            return values[name]
        store = partial(self.__setattr__, name)
        return self._engine.edits.borrowed.parameter((self._name, name), values[name], store)

    def __setattr__(self, name: str, value: Any) -> None:
        set_parameter(self._engine, self._role, name, value)

    def __dir__(self) -> list[str]:
        return list(self._values())

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self._values().items())
        return f"<{self._name}: {values or 'no parameters'}>"


class Behaviour(_OfRole):
    """A kind's code. Assign `act`, another of its functions or a round; None takes one away."""

    __slots__ = ()

    @property
    def file(self) -> str | None:
        """Where its saves come from."""
        return self._role.file

    @property
    def source(self) -> str:
        """The text that is running."""
        return self._role.version.source.text if self._role.version else ""

    @property
    def _names(self) -> list[str]:
        version = self._role.version
        return list(dict.fromkeys([*FUNCTIONS, *(version.rounds if version else ())]))

    def __getattr__(self, name: str) -> Any:
        if name not in self._names:
            raise BadName(f"a behaviour has {', '.join(self._names)}, and no {name!r}")
        return self._role.function(name)

    def __setattr__(self, name: str, function: Any) -> None:
        known = (name in FUNCTIONS or is_marked(function)) if function else name in self._names
        if not known or not (function is None or callable(function)):
            raise InputError(
                f"give a function, or None, to one of {', '.join(FUNCTIONS)}; "
                "one marked @one_at_a_time may have any name"
            )
        role = self._role
        old = role.version.source if role.version else Source("", "")
        source = with_function(old, f"<{role.name}>", name, function)
        self._engine.behaviours.use_source(role, source)

    def revert(self, steps: int = 1) -> None:
        """Go back to the version before, keeping the state. No file is changed."""
        self._engine.behaviours.step(self._role, -_steps(steps))

    def redo(self, steps: int = 1) -> None:
        """Go forward to the version that `revert` left."""
        self._engine.behaviours.step(self._role, _steps(steps))

    def save(self, path: str | os.PathLike[str] | None = None, *, overwrite: bool = False) -> Path:
        """Write the running text to a file, which is watched from then on.

        By default that is its own file or, for a bundled one, a copy in `behaviours/`. Text that
        the running code did not come from is replaced only with `overwrite`.
        """
        role = self._role
        if role.version is None:
            raise InputError(f"{role.name} has no behaviour to save")
        own = Path(role.file) if role.file else None
        if path is None and own and not own.is_relative_to(BUNDLED / "behaviours"):
            path = own
        target = Path(path or Path("behaviours", own.name if own else f"{role.name}.py")).absolute()
        source = role.version.source
        if not overwrite and _holds_other_text(target, source):
            call = f"world.behaviour({role.name!r}).save"
            raise InputError(
                "not saved: this file holds text that the running code did not come from; "
                f'{call}("behaviours/NAME.py") keeps both, and {call}(overwrite=True) replaces it',
                target,
            )
        # Modules that only a snapshot has, and without which the file would not load.
        missing = {Path(k): text for k, text in source.helpers.items() if not os.path.exists(k)}
        for file, text in (missing | {target: source.text}).items():
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                write_text(file, text)
            except OSError as error:
                raise InputError(f"cannot write this behaviour: {error.strerror}", file) from None
        self._engine.behaviours.use_file(role, str(target))
        return target

    def __dir__(self) -> list[str]:
        return [*self._names, "file", "redo", "revert", "save", "source"]

    def __repr__(self) -> str:
        version = self._role.version
        if version is None:
            return f"<{self._name}: no behaviour>"
        functions = ", ".join(version.functions) or "no functions"
        return (
            f"<{self._name}: version {version.number} of {version.source.file}, with {functions}>"
        )
