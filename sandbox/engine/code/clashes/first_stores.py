"""Keeping what others have done to a newborn whose `init` runs again.

`me.links = []` would wipe it. So the value that a first run gave each field is put in place before
others' changes land, and the rerun passes over a store of that same value.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from sandbox.engine.store.containers import freeze, thaw
from sandbox.engine.store.field_types import Meanings, is_mixed, is_small_array, tidied
from sandbox.engine.store.state import State

_READ = object()  # before any store, so that what was stored may not be a first value


class FirstStores:
    """Only Python can watch for them."""

    def __init__(self) -> None:
        self._values: dict[tuple[int, str], Any] = {}  # by row and field, frozen
        self._rerunning = False
        self.watched = cache(self._watched)

    def _watched(self, me_class: Any) -> Any:
        """A subclass that reports each use of a field."""

        def get(me: Any, name: str) -> Any:
            if name in me_class._kind.columns and not self._rerunning:
                self._values.setdefault((me._row, name), _READ)
            return me_class.__getattribute__(me, name)

        def set_(me: Any, name: str, value: Any) -> None:
            key = me._row, name
            if self._rerunning and key in self._values and self._values.pop(key) == _frozen(value):
                return
            me_class.__setattr__(me, name, value)
            if name in me_class._kind.columns and not self._rerunning:
                self._values.setdefault(key, _frozen(value))

        methods = {"__slots__": (), "__getattribute__": get, "__setattr__": set_}
        return type(me_class.__name__, (me_class,), methods)

    def put_in_place(self, state: State, rows: np.ndarray, agent: Any) -> None:
        """For the calls that were taken back."""
        roster, wanted, self._rerunning = state.roster, set(rows.tolist()), True
        for (row, name), frozen in self._values.items():
            if row in wanted and frozen is not _READ:
                kind = roster.kinds[roster.kind_of[row]]
                value = thaw(frozen, agent, Meanings(state.strings, agent, kind.name))
                kind.write(slice(row - kind.base, row - kind.base + 1), name, value)


def _frozen(value: Any) -> Any:
    return freeze(value if is_mixed(value) or is_small_array(value) else tidied(value))
