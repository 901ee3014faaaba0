"""Finding a place for each agent spawned."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store.columns import Column
from sandbox.engine.store.effects import SPAWN, TARGET, WRITER, Effects
from sandbox.engine.store.indexes.occupancy import RESERVED, Occupancy
from sandbox.engine.store.roster import DYING, GRANTED, Kind
from sandbox.engine.store.state import State
from sandbox.engine.tick import population
from sandbox.space.chance import Occasion, draw, draws

_PLACE_GIVEN, _TAKES_ROOM, _BORN = 1, 2, 4
Given = tuple[Column, np.ndarray, np.ndarray]  # rows, and their values


class Births(Record):
    """One round of spawns, in the order of parent id and then of call."""

    flags: memoryview
    parents: memoryview  # rows
    places: memoryview
    order: memoryview

    def __init__(self, state: State, effects: Effects, positions: np.ndarray) -> None:
        super().__init__()
        self.state, self.effects, self.positions = state, effects, positions
        targets = effects.words[positions, TARGET]
        self.kinds = targets >> 1
        self.parent_ids = effects.words[positions, WRITER]
        taking_room = np.array([kind.takes_room for kind in state.kinds.values()])
        self.flag_array = (targets & 1 | taking_room[self.kinds] * _TAKES_ROOM).astype(np.uint8)
        self.place_array = np.ascontiguousarray(effects.values(positions, state.place_type))
        self.flags, self.places = self.flag_array.data, self.place_array.reshape(-1).data
        self.parents = state.directory.rows_of(self.parent_ids).data
        self.order = np.arange(len(positions)).data
        self.parent_kinds = state.roster.kind_array[np.asarray(self.parents)]
        self.rows = np.full(len(positions), -1)  # of the newborn, in their kinds

    def hold_granted_cells(self) -> None:
        """A cell that a parent won, and does not move to, goes to its child before any other."""
        if self.state.space.single:
            _hold_granted(self.state.cells, self)

    def place(self) -> None:
        """After the moves, and while the dead still have their rows."""
        state = self.state
        key = state.key(Occasion.BIRTHS)
        if (self.flag_array & _TAKES_ROOM).any():
            state.cells.make_room(len(self.positions))
            self.order = np.argsort(draws(key, self.parent_ids, 0), kind="stable").data
        _place(state.cells, self, key)

    def deliver(self) -> list[tuple[Kind, slice]]:
        """Make the rows. Those returned are of another kind than their parent, and need `init`."""
        state, born = self.state, np.flatnonzero(self.flag_array & _BORN)
        ids = np.full(len(self.positions), -1)
        ids[born] = population.take_ids(state, len(born))
        strangers, runs = self.kinds != self.parent_kinds, []
        kinds, counts = list(state.kinds.values()), np.bincount(self.kinds[born])
        broods = {kinds[number]: int(counts[number]) for number in np.flatnonzero(counts)}
        population.reserve(state, broods)
        for kind in broods:
            of_kind = born[self.kinds[born] == kind.number]
            for needs_init in (False, True):
                these = of_kind[strangers[of_kind] == needs_init]
                if len(these):
                    rows = population.append(state, kind, ids[these], self.place_array[these])
                    self.rows[these] = np.arange(rows.start, rows.stop)
                    runs += [(kind, rows)] * needs_init
            state.events.births(kind.name, ids[of_kind], self.parent_ids[of_kind])
        give(self.fields("inherit"))
        return runs

    def fields(self, verb: str) -> list[Given]:
        """The values sent with the spawns. Read them before any `init` can widen their types."""
        found = []
        for (_, kind, name), positions in self.effects.named(self.state.channels, verb):
            rows = self.rows[np.searchsorted(self.positions, positions) - 1]
            values = self.effects.values(positions[rows >= 0], kind.columns[name].type)
            found.append((kind.columns[name], rows[rows >= 0], values))
        return found


def give(fields: list[Given]) -> None:
    for then, rows, values in fields:
        column = then.table.columns[then.name]
        column.put(rows, column.adopted(values, then.type))


def spawned(state: State, effects: Effects) -> Births | None:
    positions = effects.on(SPAWN)
    return None if positions is None else Births(state, effects, positions)


@kernel
def _hold_granted(cells: Occupancy, births: Births) -> int:
    space, roster = cells.space, cells.roster
    for i in range(len(births.flags)):
        row, place = births.parents[i], space.read(births.places, i)
        standing = roster.standing[row]
        if (
            births.flags[i] == _PLACE_GIVEN | _TAKES_ROOM
            and standing & GRANTED
            and space.inside(place)
        ):
            cell, own_move = space.number_of(place), space.read(roster.next, row)
            moves_there = space.inside(own_move) and space.number_of(own_move) == cell
            slot = cells.slot(cell, False)
            if cells.holders[slot] == -row - 1 and (standing & DYING or not moves_there):
                cells.holders[slot] = RESERVED
                births.flags[i] |= _BORN
    return 0


@kernel
def _place(cells: Occupancy, births: Births, key: int) -> int:
    space, roster = cells.space, cells.roster
    for turn in range(len(births.order)):
        i = births.order[turn]
        flags, parent = births.flags[i], births.parents[i]
        if flags & _BORN:
            continue
        place = (
            space.read(births.places, i) if flags & _PLACE_GIVEN else space.read(roster.pos, parent)
        )
        if not space.inside(place):
            continue
        cell = space.number_of(place)
        if not cells.has_room(cell, flags & _TAKES_ROOM):
            if flags & _PLACE_GIVEN:
                continue
            cell = cells.room_beside(cell, flags & _TAKES_ROOM, draw(key, roster.ids[parent], 1))
            if cell < 0:
                continue
            place = space.cell_numbered(cell) + space.to_middle
        if flags & _TAKES_ROOM:
            cells.holders[cells.slot(cell, True)] = RESERVED
        space.write(births.places, i, place)
        births.flags[i] |= _BORN
    return 0
