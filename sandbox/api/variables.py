"""`world.vars`, as `setup`, `update`, the REPL and programs see it."""

from __future__ import annotations

from typing import Any

from sandbox.api.agent import finder, native
from sandbox.api.refusals import refusing
from sandbox.engine import Engine


class Vars:
    __slots__ = ("_engine",)
    _engine: Engine

    def __init__(self, engine: Engine) -> None:
        object.__setattr__(self, "_engine", engine)

    @refusing
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        table = self._engine.vars
        if name not in table.columns:
            raise table.missing(name)
        return self._engine.edits.borrow(table.columns[name], 0, None, finder(self._engine))

    @refusing
    def __setattr__(self, name: str, value: Any) -> None:
        self._engine.vars.write(slice(0, 1), name, native(self._engine, value))

    @refusing
    def __delattr__(self, name: str) -> None:
        self._engine.edits.drop(self._engine.vars, name)

    def __dir__(self) -> list[str]:
        return list(self._engine.vars.columns)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={getattr(self, name)!r}" for name in dir(self))
        return f"<vars: {values or 'none'}>"
