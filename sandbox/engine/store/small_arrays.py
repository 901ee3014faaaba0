"""Turning a field's Vecs into arrays, or back, for code that has come to use it the other way."""

from __future__ import annotations

from typing import Any

import numpy as np

from sandbox.behaviour.syntax.array_uses import Use, mean_an_array
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column
from sandbox.engine.store.heap.columns import of_arrays, stacked
from sandbox.engine.store.state import State


def _columns(state: State) -> list[Column]:
    tables = state.tables() if state.semantics > 1 else []
    return [column for table in tables for column in table.columns.values()]


def vecs_used_as_arrays(state: State) -> list[Column]:
    """But for those that the code plainly makes as Vecs."""
    vecs = (each for each in _columns(state) if isinstance(each.type, types.Vector))
    return [
        column
        for column in vecs
        if mean_an_array(uses := column.uses, of_bools=True)
        and (Use.GIVEN_ARRAY in uses or Use.GIVEN_VEC not in uses)
    ]


def arrays(state: State) -> list[Column]:
    return [each for each in _columns(state) if each.type is types.ARRAY]


def make_arrays(column: Column, dtype: Any) -> None:
    table, values = column.table, column.values
    exact = (values.astype(dtype) == values).all() or np.dtype(dtype).kind == "f"
    values = values.astype(dtype) if exact else values
    if mean_an_array(column.uses, of_bools=values.dtype == bool):
        rows = of_arrays(table.schema.heap, list(values)) if len(values) else np.zeros(0, int)
        _replace(column, types.ARRAY, rows, f"arrays of {values.dtype}")


def make_vecs(column: Column) -> None:
    """If each is small enough, and they are alike."""
    values = stacked(column.table.schema.heap, column.values)
    if isinstance(type_ := types.type_of_array(values), types.Vector):
        _replace(column, type_, values, "Vecs")


def _replace(old: Column, type_: types.FieldType, values: Any, what: str) -> None:
    table = old.table
    table.replace(old.name, column := Column(table, old.name, type_))
    column.put(slice(0, table.count), values)
    table.schema.notices.say(
        f"{table.title(old.name)} keeps its numbers, but as {what}, since the code now uses it so"
    )
