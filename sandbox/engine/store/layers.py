"""Layers: a number for each cell."""

from __future__ import annotations

from typing import Any

import numpy as np

from sandbox.behaviour.name_hints import for_world
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import MOST_FIELDS, Column, Schema, Table
from sandbox.engine.store.containers import plain
from sandbox.errors import InputError, did_you_mean
from sandbox.space.geometry import Space

MOST_CELLS = 1 << 28  # in all layers together


class Layers(Table):
    """A column for each layer, with a row for each cell. `wall` is made when it is first wanted."""

    def __init__(self, schema: Schema, space: Space, vars_: Table) -> None:
        super().__init__(schema, "world", space.cells)
        self.space, self._vars = space, vars_
        self.owed: dict[str, list[Any]] = {}  # that today's code has, and a rewind took away
        self.spreading: dict[str, tuple[float, float]] = {}  # diffusion and decay
        self.initial: dict[str, Any] = {}

    def fixed_type(self, name: str) -> types.FieldType | None:
        return types.BOOL if name == "wall" else super().fixed_type(name)

    def missing(self, name: str) -> AttributeError:
        if name in self._vars.columns:
            return AttributeError(f"the world has no {name!r}; did you mean world.vars.{name}?")
        hint = did_you_mean(name, self.columns) or (
            f"; for a layer, add [layers.{name}] to the preset; for a value, use world.vars.{name}"
        )
        return AttributeError(f"the world has no {name!r}{for_world(name) or hint}")

    def admit(self, name: str, value: Any) -> tuple[Column, Any]:
        value = plain(value)
        if not types.FLOAT.fits(value):
            raise TypeError(f"a cell of {self.title(name)} holds a number or a bool, not {value!r}")
        if name == "wall":
            return self.wall(), bool(value)
        return super().admit(name, value)

    def _notice_near_miss(self, name: str) -> None:
        """A layer is declared, so no slip makes one."""

    def _installed(self, name: str) -> None:
        if name == "wall":
            self.space.walled = name in self.columns
            if self.space.walled:
                self.space.wall = self.columns[name].array.data
        super()._installed(name)

    def wall(self) -> Column:
        return self.columns.get("wall") or self.add("wall", False)

    def add(self, name: str, initial: Any, diffuse: float = 0.0, decay: float = 0.0) -> Column:
        if name != "wall" and len(self.columns.keys() - {"wall"}) >= MOST_FIELDS:
            raise InputError(f"a world may have {MOST_FIELDS} layers")
        if (len(self.columns) + 1) * self.count > MOST_CELLS:
            raise InputError(
                f"layers may have {MOST_CELLS:,} cells between them, and {name!r} would make "
                f"{(len(self.columns) + 1) * self.count:,}; use a smaller world"
            )
        type_ = self.fixed_type(name) or types.type_of(initial)
        column = self.retype(name, type_)
        if initial:
            column.array.fill(initial)
        self.schema.undo_log.set(self, "initial", self.initial | {name: initial})
        self.spread(name, diffuse, decay)
        return self.columns[name]

    def spread(self, name: str, diffuse: float, decay: float) -> None:
        spreading = {key: rates for key, rates in self.spreading.items() if key != name}
        if diffuse or decay:
            self.admit_type(name, types.FLOAT)
            spreading[name] = float(diffuse), float(decay)
        self.schema.undo_log.set(self, "spreading", spreading)

    def grid(self, name: str) -> np.ndarray:
        """A view of a layer, indexed [x, y, z]."""
        return self.columns[name].array.reshape(self.space.size[::-1]).T
