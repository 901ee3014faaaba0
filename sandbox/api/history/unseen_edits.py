"""Noticing the edits that the engine cannot see: a write through a layer's array that the user
has kept from earlier, and a nested world stepped by itself."""

from __future__ import annotations

import sys

import numpy as np

from sandbox.engine.engine import Engine
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column
from sandbox.formats.differences import bits


class Watch:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # Every view of an array refers to it, so a layer with no more references than a new one
        # is held by nobody, and need not be copied.
        self._unheld = _references(Column(engine.state.layers, "", types.BOOL, np.zeros(1, bool)))
        self._copies: dict[Column, np.ndarray] = {}
        self._inner_ticks: list[int] = []
        self.remember()

    def remember(self) -> None:
        engine = self._engine
        if not (engine.inner or engine.state.layers.columns or self._copies):
            return
        family = list(engine.family())
        self._inner_ticks = [each.tick for each in family[1:]]
        self._copies = {
            column: column.array.copy()
            for each in family
            for name, column in each.state.layers.columns.items()
            if _references(column) > self._unheld + (name == "wall")  # the space has the walls too
        }

    def check(self) -> None:
        """Count it as an edit if anything has changed since `remember`."""
        engine, changed = self._engine, False
        if self._copies:
            pairs = self._copies.items()
            changed = any((bits(column.array) != bits(copy)).any() for column, copy in pairs)
        if engine.inner:
            changed |= self._inner_ticks != [each.tick for each in engine.family()][1:]
        if changed:
            engine.edited()
            self.remember()


def _references(column: Column) -> int:
    return sys.getrefcount(column.array)
