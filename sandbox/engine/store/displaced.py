"""Values that a change of type took out of a field. They come back when it has that type again."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column

if TYPE_CHECKING:
    from sandbox.engine.store.roster import Kind


class Displaced(NamedTuple):
    name: str
    about: types.About
    ids: np.ndarray  # in order
    values: np.ndarray  # packed, so a capture need not copy them

    @property
    def type(self) -> types.FieldType:
        return types.BY_NAME[self.about["type"]]


def find(kind: Kind, name: str, type_: types.FieldType) -> Displaced | None:
    found = (each for each in kind.displaced if each.name == name and each.type.alike(type_))
    return next(found, None)


def exchange(kind: Kind, old: Column, type_: types.FieldType) -> tuple[Column, bool]:
    """Keep the old column's values. Returns the new one, and whether earlier values are in it."""
    strings, earlier = kind.schema.strings, find(kind, old.name, type_)
    about, values = old.type.pack(kind.by_id(old.array), strings)
    replaced = (earlier, find(kind, old.name, old.type))
    others = [each for each in kind.displaced if not any(each is one for one in replaced)]
    kept = Displaced(old.name, about, kind.ids[kind.order], values)
    kind.schema.undo_log.set(kind, "displaced", [*others, kept] if kind.count else others)
    if earlier is None:
        return Column(kind, old.name, type_), False
    column = Column(kind, old.name, earlier.type.widened(type_) or type_)
    rows = np.flatnonzero(np.isin(kind.ids, earlier.ids))
    values = earlier.type.unpack(earlier.about, earlier.values, strings)
    column.array[rows] = values[np.searchsorted(earlier.ids, kind.ids[rows])]
    return column, True
