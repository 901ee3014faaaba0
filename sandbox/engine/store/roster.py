"""Every agent's row: what all agents have, whatever their kind.

Each kind owns a run of rows with room to grow. Rows are in no order and change at any death, so
nothing that lasts may hold one: what lasts is the id.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from sandbox.behaviour.name_hints import CALLS_OR_FIELDS, for_agent
from sandbox.compiler.runtime.markers import beforehand, unchecked
from sandbox.compiler.runtime.records import Floats, RecordTable, untouched
from sandbox.engine.store import displaced
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column, Schema, Table
from sandbox.engine.store.indexes.by_cell import ByCell
from sandbox.engine.store.indexes.chains import Chains
from sandbox.engine.store.indexes.listing import Listed, Listing
from sandbox.engine.store.indexes.tree import Tree
from sandbox.errors import did_you_mean
from sandbox.space.answers import Points
from sandbox.space.bins import LEVELS, Bins
from sandbox.space.geometry import Space
from sandbox.space.sorting import stable_order

# The bits of an agent's standing in this tick. Unless it is RANKED, its priority is 0.
ASKED, GRANTED, DYING, LEAVING, RANKED = 1, 2, 4, 8, 16
# A kind's words in `Roster.runs`. The last three count rows that a step is removing or adding.
BASE, COUNT, CAPACITY, TAKES_ROOM, LEAVERS, GAPS, ARRIVALS, RUN_WORDS = range(8)
# A kind's tally. It has drifted once any has moved or been born, and is then no lattice.
BORN, DEAD, DRIFTED, LATTICE = range(4)
MOST_KINDS = 1000
AHEAD = 32  # rows of places beyond the last, so that a loop may fetch what a later row will want
# What `me` has already, and so no field may be called.
BUILT_IN = frozenset(
    """id kind pos die intend granted intended blocker claim won claimed_by neighbours neighbors
    within nearest offset distance spawn bleep log random uniform randint gauss choice chance
    random_direction random_place""".split()  # noqa: SIM905
)


class Kind(Table):
    VARYING = ("count", "changes", "row_changes")
    count: int
    changes: int  # of its places or rows
    row_changes: int
    row_changes_seen: int  # by Python
    tally: memoryview  # while agents go one at a time; `count` follows when they have finished

    def __init__(self, schema: Schema, roster: Roster, name: str, number: int, solid: bool) -> None:
        super().__init__(schema, name)
        self.roster, self.number, self.solid = roster, number, solid
        self.displaced: list[displaced.Displaced] = []
        self.takes_room = solid and roster.space.single
        # It has one agent on every cell, with rows and ids in the cells' order, and none moves.
        self.lattice, self._lattice_known, self.mobile = False, False, False
        self.changes = self.row_changes = self._changes_seen = self.row_changes_seen = 0
        self.lattice_checks = 0
        self.bins = RecordTable(Bins(), 2 * LEVELS)  # odd ones hold cells, for cubes
        self.wanted_bins: dict[int, int] = {}  # the tick until which each is kept up
        self.tally = np.zeros(4, np.int64).data
        self.chains, self.listing = Chains(roster), Listing(roster.listed_of(lambda: [self]))
        self.tree = Tree(roster)
        self.by_cell = ByCell(roster, lambda: (self.changes, self.base, self.count, self.capacity))
        self.spare_rows = 0  # to have ready for births in a round
        self.moved = self.asked = self.pushed = False  # in this tick, perhaps; pushed is by others
        self.sorted_by_place = False
        self._order: np.ndarray | None = None
        self.in_id_order = True  # as `order` last found

    @property
    def rows(self) -> slice:
        return slice(self.base, self.base + self.count)

    @property
    def ids(self) -> np.ndarray:
        return self.roster.id_array[self.rows]

    @property
    def order(self) -> np.ndarray:
        """Its own row numbers, from 0, in id order."""
        if self._order is None:
            self.in_id_order = bool((self.ids[1:] > self.ids[:-1]).all())
            self._order = np.arange(self.count) if self.in_id_order else stable_order(self.ids)
        return self._order

    @property
    def places(self) -> np.ndarray:
        return self.roster.pos_array[self.rows]

    def by_id(self, array: np.ndarray) -> np.ndarray:
        order = self.order
        return array[: self.count].copy() if self.in_id_order else array.take(order, axis=0)

    def fixed_type(self, name: str) -> types.FieldType | None:
        if name in BUILT_IN:
            hints = {"pos": "; say where with at=", "kind": "; to change it, use me.become(kind)"}
            hint = hints.get(name, "; give the field another name")
            raise AttributeError(f"every agent has its own {name!r}, which cannot be set{hint}")
        return types.FIXED.get(name) or super().fixed_type(name)

    def displace(self, old: Column, type_: types.FieldType) -> Column:
        column, came_back = displaced.exchange(self, old, type_)
        self.schema.undo_log.set(self, "resettable", self.resettable - {old.name})
        outcome = "its earlier values are back" if came_back else "it starts afresh"
        self.schema.notices.say(
            f"{self.title(old.name)} was {old.type} and is now {type_}, so {outcome}"
        )
        return column

    def missing(self, name: str) -> AttributeError:
        known = [*self.columns, *BUILT_IN, *CALLS_OR_FIELDS, *types.FIXED]
        hint = for_agent(name) or did_you_mean(name, known)
        error = AttributeError(
            f"{self.name} has no field {name!r}{hint or '; give it a first value in init'}"
        )
        error.missing_field = name  # type: ignore[attr-defined]
        return error

    @beforehand
    def may_move(self) -> None:
        if not self.moved:
            self.moved = self.mobile = True
            self.lattice = False

    def is_lattice(self) -> bool:
        space = self.roster.space
        if not self._lattice_known:
            self._lattice_known = True
            roomy = space.grid and space.dims < 3 and space.roomy
            if roomy and self.count == space.cells and not self.mobile:
                cells = space.numbers_of(self.places)
                self.lattice_checks += 1
                self.lattice = bool((np.diff(self.ids) > 0).all() and (np.diff(cells) == 1).all())
        return self.lattice

    @beforehand
    def may_ask(self) -> None:
        if not self.asked:
            self.asked = True

    @beforehand
    def may_die(self) -> None:
        """Only tells whoever plans a tick."""

    @beforehand
    def may_be_born(self) -> None:
        """Likewise."""

    @unchecked
    def recount(self, count: int) -> None:
        """In a kernel. Python is to `follow_changes`."""
        self.count, self.changes, self.row_changes = count, self.changes + 1, self.row_changes + 1

    def places_changed(self) -> None:
        self.changes += 1
        self.follow_changes()

    def rows_changed(self) -> None:
        self.row_changes += 1
        self.places_changed()

    def follow_changes(self) -> None:
        """Forget what those have outdated, which kernels may have counted."""
        if self.changes == self._changes_seen:
            return
        if self.row_changes != self.row_changes_seen:
            self._order, self.row_changes_seen = None, self.row_changes
            self.listing.forget()
            self.roster.listing.forget()
            self.roster.row_changes += 1
        vars(self).update(
            sorted_by_place=False, lattice=False, _lattice_known=False, _changes_seen=self.changes
        )
        self.tree.forget()
        for level in self.wanted_bins:
            if (bins := self.bins[level]).made_after != self.changes:
                bins.fresh = False


class Roster(Points):
    VARYING = ("total", "next_id")
    total: int
    next: memoryview  # where each agent has put itself in this tick; `pos` is where it began
    wish: memoryview
    priority: Floats
    standing: memoryview
    kind_of: memoryview
    runs: memoryview
    # Lists of rows, each kept in the part of these that its kind or its thread's share has.
    leavers: memoryview  # and then the gaps that they have left
    fillers: memoryview  # for those gaps
    waiting: memoryview  # for a cell that only one thread can give

    ARRAYS = ("id_array", "pos_array", "next_array", "wish_array", "standing_array")

    def __init__(self, space: Space) -> None:
        super().__init__()
        self.space, self.next_id, self.row_changes = space, 0, 0
        self.listing = Listing(self.listed_of(lambda: self.kinds))
        self.lay_out([], [])

    def lay_out(self, kinds: list[Kind], capacities: list[int]) -> None:
        total, space = sum(capacities), self.space
        fresh: list[np.ndarray] = [np.full(total, -1, np.int64)]
        for zeros in (np.zeros, np.zeros, untouched):
            places = zeros((total + AHEAD) * space.dims, space.dtype)
            fresh.append(places.reshape(-1, space.dims)[:total])
        fresh += [np.zeros(total, np.uint8)]
        base = 0
        for kind, capacity in zip(kinds, capacities, strict=True):
            for name, array in zip(self.ARRAYS, fresh, strict=True):
                array[base : base + kind.count] = getattr(self, name)[kind.rows]
            kind.base, base = base, base + capacity
            kind.resize(capacity)
        self.id_array, self.pos_array, self.next_array, self.wish_array, self.standing_array = fresh
        self.ids, self.pos, self.next, self.wish, self.standing = (
            a.reshape(-1).data for a in fresh
        )
        self.priority = untouched(total, float).data
        self.leavers, self.fillers, self.waiting = (
            untouched(total + 1, np.int32).data for _ in range(3)
        )
        self.kind_array = np.repeat(np.arange(len(kinds), dtype=np.uint16), capacities)
        self.kind_of = self.kind_array.data
        self.row_bits = total.bit_length()
        self.count(kinds)

    def count(self, kinds: list[Kind]) -> None:
        self.kinds = kinds
        self.runs = np.array([word for kind in kinds for word in _run_of(kind)], np.int64).data
        self.total = sum(kind.count for kind in kinds)

    def recount(self, kind: Kind) -> None:
        """As `count`, when only that kind has changed or been added."""
        at = RUN_WORDS * kind.number
        if at == len(self.runs):
            self.kinds, self.runs = [*self.kinds, kind], np.append(self.runs, _run_of(kind)).data
        self.total += kind.count - self.runs[at + COUNT]
        self.runs[at + COUNT] = kind.count

    def listed_of(self, kinds: Callable[[], list[Kind]]) -> Callable[[], Listed]:
        """What a listing of those kinds is made from."""

        def listed() -> Listed:
            these = kinds()
            runs = [kind.base + kind.order for kind in these]
            runs += [k.base + np.arange(k.count, k.count + k.tally[BORN]) for k in these]
            rows = np.concatenate(runs)
            if these[1:]:
                rows = rows[stable_order(self.id_array[rows])]
            room = sum(kind.capacity for kind in these)
            dead, straight = (
                self.standing_array[rows] & DYING != 0,
                not these[1:] and these[0].in_id_order,
            )
            return Listed(rows, dead, these[0].base, room, straight)

        return listed

    @unchecked
    def living(self, taking_room: bool) -> Iterator[int]:
        runs = self.runs
        for at in range(0, len(runs), RUN_WORDS):
            if runs[at + TAKES_ROOM] or not taking_room:
                yield from range(runs[at + BASE], runs[at + BASE] + runs[at + COUNT])


def _run_of(kind: Kind) -> list[int]:
    return [kind.base, kind.count, kind.capacity, int(kind.takes_room), 0, 0, 0]


class Slice:
    """A kind's rows of the roster, by its own row numbers, which outlast a new layout."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind

    def arrays(self) -> list[tuple[object, str]]:
        """Each that has something for the kind's rows, as an owner and a name."""
        kind = self._kind
        shared = [(self, name) for name in Roster.ARRAYS if kind.asked or name != "wish_array"]
        return [*shared, *((column, "array") for column in kind.columns.values())]

    def __getattr__(self, name: str) -> Any:
        kind = self._kind
        return getattr(kind.roster, name)[kind.base : kind.base + kind.capacity]
