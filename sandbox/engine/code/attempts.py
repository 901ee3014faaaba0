"""Starting a piece of work again when it turns out to need something that it began without."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sandbox.engine.store.state import State


class Retyped(Exception):
    """The work must start again: with a new or wider field, more rows, or `init` being watched."""


class Attempts:
    """`for attempt in Attempts(state): with attempt: ...` is a transaction, retried as needed."""

    def __init__(self, state: State) -> None:
        self._state, self._done = state, False
        self._wanted: list[Any] = []

    def __iter__(self) -> Iterator[Attempts]:
        while not self._done:
            yield self

    def __enter__(self) -> None:
        state = self._state
        self._outer, state.schema.retyped = state.schema.retyped, []
        state.undo_log.__enter__()
        for table, name, type_ in self._wanted:
            table.retype(name, type_)

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> bool:
        state = self._state
        self._wanted, state.schema.retyped = state.schema.retyped or [], self._outer
        state.undo_log.__exit__(failure)
        self._done = failure is not Retyped
        return not self._done
