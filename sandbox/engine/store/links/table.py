"""The links of one kind, with a row for each and a column for each of their fields."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import interpreted
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column, Schema, Table
from sandbox.engine.store.effects import Overcrowded
from sandbox.engine.store.links import adjacency
from sandbox.engine.store.links.adjacency import (
    CALL,
    MOST_ID,
    MOST_ROWS,
    REMOVED,
    REMOVED_BEFORE,
    ROWS,
    ROWS_BEFORE,
    Adjacency,
)
from sandbox.errors import did_you_mean
from sandbox.space.chance import draws

MOST_LINKS = 10_000_000  # of one kind
LINKS_OWN = ("a", "b", "kind")  # what every link has, and so no field may be called
_FEW_REMOVED = 1024  # rows that are not worth reclaiming


class PairNumbers:
    """For a lottery, a number for each row that depends only on its link's ends."""

    def __init__(self, links: Adjacency) -> None:
        self._links = links

    def __getitem__(self, rows: Any) -> Any:
        ends = self._links.end_array[rows]
        return pair_numbers(*ends.reshape(-1, 2).T).reshape(ends.shape[:-1])


def pair_numbers(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return draws(0, a, b)


class LinkTable(Table):
    """`count` includes the rows of removed links. Every field is zero in the rows beyond it."""

    def __init__(self, schema: Schema, name: str, directed: bool) -> None:
        self.adjacency = links = Adjacency(directed, MOST_LINKS)
        super().__init__(schema, name)
        self.directed, self.ids = directed, PairNumbers(links)
        # It stands for the links themselves, among the things that calls read and change.
        self.pairs = Column(self, "(pairs)", types.BOOL)
        self._order, self._ordered = np.zeros(0, np.int64), (0, 0)
        self._way_back: Callable[[], None] | None = None
        self._whole = True  # False while the blocks may differ from the rows

    @property
    def count(self) -> int:
        return self.adjacency.sizes[ROWS]

    @count.setter
    def count(self, count: int) -> None:
        self.adjacency.sizes[ROWS] = count

    @property
    def living(self) -> int:
        return self.count - self.adjacency.sizes[REMOVED]

    @property
    def _moment(self) -> tuple[int, int]:
        return self.count, self.adjacency.sizes[REMOVED]

    # Reading

    @property
    def order(self) -> np.ndarray:
        """The rows of the living, by the ids of their ends."""
        if self._ordered != self._moment:
            self._order, self._ordered = self.adjacency.rows_in_order(), self._moment
        return self._order

    def ends(self, rows: Any) -> np.ndarray:
        return self.adjacency.end_array.take(rows, axis=0)

    def by_id(self, array: np.ndarray) -> np.ndarray:
        return array.take(self.order, axis=0)

    def find(self, a: int, b: int) -> int:
        """The row of the link between those ids, or -1."""
        return adjacency.find(self.adjacency, a, b) if self.living else -1

    def rows_of(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self.adjacency.rows_of(a, b) if self.living else np.full(len(a), -1)

    def describe(self, a: int, b: int) -> str:
        return f"{self.name} from {a} to {b}" if self.directed else f"{self.name} of {a} and {b}"

    def fixed_type(self, name: str) -> types.FieldType | None:
        if name in LINKS_OWN:
            raise AttributeError(
                f"every link has its own {name!r}, which cannot be set; give the field another name"
            )
        return types.COLOUR if name == "colour" else super().fixed_type(name)

    def missing(self, name: str) -> AttributeError:
        hint = did_you_mean(name, [*self.columns, "colour"]) or (
            f"; give it a first value, as in me.link(other, {self.name!r}, {name}=0)"
        )
        error = AttributeError(f"links of kind {self.name!r} have no field {name!r}{hint}")
        error.missing_field = name  # type: ignore[attr-defined]
        return error

    # Changing. Each of these comes after a `keep`.

    def keep(self) -> None:
        """Before links are made or removed."""
        undo_log = self.schema.undo_log
        if undo_log.is_last(self._way_back):  # or a long loop would leave one for each link
            undo_log.edited()
        else:
            self._way_back = partial(self._undo, *self._moment)
            undo_log.on_undo(self._way_back)

    def connect(self, a: int, b: int, call: int = 0) -> int:
        """Returns the row. Both tiers run this."""
        row = adjacency.connect(self.adjacency, a, b, call)
        return row if row >= 0 else self._connect_with_room(a, b, call)

    @interpreted
    def _connect_with_room(self, a: int, b: int, call: int) -> int:
        row = -1
        while row < 0:
            self._make_room(a, b, 1)
            row = adjacency.connect(self.adjacency, a, b, call)
        return row

    def disconnect(self, a: int, b: int, call: int = 0) -> None:
        adjacency.disconnect(self.adjacency, a, b, call)

    def add(self, pairs: np.ndarray) -> None:
        """Of ids. Some may be linked already."""
        while len(pairs) and len(pairs := pairs[self.adjacency.connect_some(pairs) :]):
            self._make_room(pairs[0, 0], pairs[0, 1], len(pairs))

    def remove(self, rows: np.ndarray) -> None:
        """Each once; -1 is passed over."""
        if len(rows := rows[rows >= 0]):
            self.adjacency.remove_rows(rows)

    def _make_room(self, a: int, b: int, more: int) -> None:
        """For a link that had none."""
        if self.living >= self.adjacency.most:
            raise Overcrowded(
                f"there would be more links of kind {self.name!r} than the {self.living:,} that "
                "a kind may have; link fewer, or unlink some"
            )
        if self.count >= MOST_ROWS:
            raise Overcrowded(f"links of kind {self.name!r} are made and removed without end")
        if max(a, b) > MOST_ID:
            raise Overcrowded(f"an agent whose id is above {MOST_ID:,} cannot have links")
        self._whole = False
        if self.count == self.capacity:
            self.resize(min(max(self.count + more, self.capacity * 3 // 2, 64), MOST_ROWS))
        else:
            self.adjacency.repack()
        self._whole = True

    def resize(self, capacity: int) -> None:
        super().resize(capacity)
        self.adjacency.resize(capacity)

    # Going back

    def take_back(self, call: int) -> None:
        """What machine code did in that call."""
        links, sizes = self.adjacency, self.adjacency.sizes
        if sizes[CALL] == call:
            rows, removed = sizes[ROWS_BEFORE], sizes[REMOVED_BEFORE]
            revived = links.removed_array[removed : sizes[REMOVED]].copy()
            self._whole = False
            self.remove(rows + np.flatnonzero(links.alive_array[rows : self.count]))
            self._go_back(rows, removed)
            links.enter_rows(revived[revived < rows])
            self._whole = True

    def _undo(self, rows: int, removed: int) -> None:
        if self._moment != (rows, removed) or not self._whole:
            self._whole = False
            self._go_back(rows, removed)
            self._index_anew()

    def _go_back(self, rows: int, removed: int) -> None:
        links = self.adjacency
        links.alive_array[links.removed_array[removed : links.sizes[REMOVED]]] = True
        for column in self.columns.values():
            column.array[rows : self.count] = column.type.blank(1)
        self._order, self._ordered = self._order[:0], (0, 0)
        links.sizes[ROWS], links.sizes[REMOVED], links.sizes[CALL] = rows, removed, 0

    def _index_anew(self) -> None:
        self.resize(self.capacity)  # an interrupt may have cut that short
        self.adjacency.clear_blocks()
        self.adjacency.enter_rows(np.flatnonzero(self.adjacency.alive_array[: self.count]))
        self._whole = True

    def refill(self, ends: np.ndarray) -> None:
        """Hold just these links, with every field at zero. There is no undo."""
        self._go_back(0, 0)
        self.adjacency.clear_blocks()
        self.add(ends)

    # Tidying

    def tidy(self) -> None:
        """After many changes. Rows may change, so no effect may be waiting to land."""
        if self.count - self.living > max(_FEW_REMOVED, self.count // 3):
            self._reclaim_rows()
        if self.adjacency.scattered:
            self.keep()
            self._whole = False
            self.adjacency.repack()
            self._whole = True

    def _reclaim_rows(self) -> None:
        (rows, removed), links = self._moment, self.adjacency
        old = links.end_array[:rows].copy(), links.alive_array[:rows].copy()
        gone, undo_log = links.removed_array[:removed].copy(), self.schema.undo_log

        def undo() -> None:
            links.end_array[:rows], links.alive_array[:rows] = old
            links.removed_array[:removed] = gone
            links.sizes[ROWS], links.sizes[REMOVED] = rows, removed
            self._order, self._ordered = self._order[:0], (0, 0)
            self._index_anew()

        undo_log.on_undo(undo)
        fields = {column: self.by_id(column.array) for column in self.columns.values()}
        for column in fields:
            undo_log.keep(column, "array", slice(0, rows))
        self.refill(self.ends(self.order))
        for column, values in fields.items():
            column.values[...] = values
