"""Changes that land at once, while agents go one at a time.

Machine code may fault half way through a call, so it logs how to take that call back. For the
tick's own undo, a field is copied whole before its first write, and a layer's log is kept.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from sandbox.behaviour.runtime import Interruption
from sandbox.compiler.runtime.lanes import prefetch
from sandbox.compiler.runtime.markers import (
    beforehand,
    compiling,
    declare,
    declared,
    interpreted,
    unchecked,
)
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store.calls.log import WordLog
from sandbox.engine.store.columns import ROW_BITS, ROW_MASK, Column
from sandbox.engine.store.effects import WRITTEN, Worker
from sandbox.engine.store.heap.memory import JOURNALLED
from sandbox.engine.store.indexes.chains import follow_move
from sandbox.engine.store.indexes.directory import Directory
from sandbox.engine.store.indexes.occupancy import Occupancy
from sandbox.engine.store.layers import Layers
from sandbox.engine.store.roster import BORN, DEAD, DRIFTED, DYING, LATTICE, Kind, Slice
from sandbox.engine.store.undo import UndoLog
from sandbox.space.chance import draw
from sandbox.space.vec import Vec

TURN, CALL, BIRTHS, DEATHS, _EFFECTS, _CELLS, _JOURNAL = range(7)  # the counters
_MOVE, _WAITING_MOVE, _DEATH, _BIRTH = range(4)  # in the log, for a thing: ~(4 * row + this)
_AHEAD, _RECENT = 8, 64
USED, OF_OTHERS = "used", "of others"  # declared of a column; the first, of the cells too


class NoRoomForBirth(Interruption):
    """A kind has no row left for a birth. Making more moves every row, so no call may be open."""

    def __init__(self, kind: Kind | None) -> None:
        self.kind = kind  # None if it is the world that is full


class Turns(Record):
    order: memoryview  # rows; -1 once one has been passed over
    counters: memoryview
    killed_in: memoryview  # by row of the dead, the turn; -1 if it was before the first
    parents: memoryview  # ids, by row of the newborn
    recent: memoryview  # for each of some columns, the call and the thing last logged
    first_id: int
    room: int  # for more agents in the world
    max_agents: int  # which bounds births too, since the dead keep their rows

    def __init__(
        self, worker: Worker, cells: Occupancy, directory: Directory, undo_log: UndoLog
    ) -> None:
        super().__init__()
        self.worker, self.roster, self.space = worker, worker.roster, cells.space
        self.cells, self.directory, self._undo_log = cells, directory, undo_log
        self.log, self.cell_log = WordLog(4), WordLog(4)
        self.order = self.killed_in = self.parents = np.zeros(0, np.int64).data
        self.counters = np.zeros(7, np.int64).data
        self.recent = np.zeros(2 * _RECENT, np.int64).data
        self.first_id = self.room = self.max_agents = 0
        self._ready: set[Any] = set()
        self._columns: dict[int, Column] = {}  # those written to, by key

    # Before and after

    def make_ready(self, order: np.ndarray) -> None:
        """Enough for reruns whose caller can undo their writes."""
        self.order, self.cell_log.used[0] = order.data, 0
        if len(self.killed_in) != len(self.roster.ids):
            rows = len(self.roster.ids)
            self.killed_in, self.parents = (np.empty(rows, np.int64).data for _ in range(2))
        for kind in self.roster.kinds:
            kind.tally[LATTICE] = kind.is_lattice()

    def start(self, order: np.ndarray, first_id: int, max_agents: int) -> None:
        self.make_ready(order)
        self.first_id, self.max_agents = first_id, max_agents
        self.room = max_agents - self.roster.total
        self._ready, self._columns, self._cells_written = set(), {}, list[np.ndarray]()
        columns, written = self._columns, self._cells_written
        self._undo_log.on_undo(
            lambda: _put_back(columns, written[0] if written else self.cell_log.entries)
        )

    def finish(self) -> None:
        self._cells_written.append(self.cell_log.entries.copy())

    def clear(self) -> None:
        """Once the tallies have been taken in, or undone."""
        self.counters[BIRTHS] = self.counters[DEATHS] = self.cells.gained[0] = 0
        for kind in self.roster.kinds:
            kind.tally[BORN] = kind.tally[DEAD] = kind.tally[DRIFTED] = kind.tally[LATTICE] = 0
            if kind.chains.fresh:
                kind.chains.fresh = False

    def count_as_dead(self, rows: np.ndarray) -> None:
        """Those, each once, that died before the first turn."""
        roster = self.roster
        roster.standing_array[rows] |= DYING
        np.asarray(self.killed_in)[rows] = -1
        self.counters[DEATHS] = len(rows)
        roster.listing.forget()
        for kind, dead in zip(roster.kinds, np.bincount(roster.kind_array[rows]), strict=False):
            kind.tally[DEAD] = int(dead)
            kind.listing.forget()

    @unchecked
    def begin(self, turn: int) -> int:
        """Returns the row whose turn it is, or -1 if it has been killed."""
        counters, roster, row = self.counters, self.roster, self.order[turn]
        if counters[DEATHS] and roster.standing[row] & DYING and self.killed_in[row] >= 0:
            self.order[turn] = -1
            return -1
        counters[TURN], counters[CALL] = turn, counters[CALL] + 1
        counters[_EFFECTS], counters[_CELLS] = self.worker.counters[WRITTEN], self.cell_log.used[0]
        self.log.used[0], counters[_JOURNAL] = 0, self.worker.arena.status[JOURNALLED]
        return row

    @unchecked
    def look_ahead(self, kind: Kind, turn: int) -> None:
        """The processor cannot foresee the order, so fetch what later turns may want."""
        roster, space, last = self.roster, self.space, len(self.order) - 1
        row, line = self.order[min(turn + 2 * _AHEAD, last)], space.extent[0]
        prefetch(roster.ids, row)
        prefetch(roster.next, row * space.dims)
        for column in kind.columns.values():
            if declared(column, USED):
                at, width = (row - kind.base) * column.type.width, column.type.width
                prefetch(column.data, at)
                if declared(column, OF_OTHERS) and kind.tally[LATTICE]:
                    prefetch(column.data, at - line * width)
                    prefetch(column.data, at + line * width)
        if declared(self.cells, USED) and not (self.cells.hashed or kind.tally[LATTICE]):
            cell = self.cells.cell_at(roster.next, self.order[min(turn + _AHEAD, last)])
            for step in (-line, 0, line):
                prefetch(self.cells.holders, cell + step)

    # Writes

    @beforehand
    def may_write(self, column: Column) -> None:
        if column.key not in self._columns:
            self._columns[column.key] = column
            if not isinstance(column.table, Layers):
                self._undo_log.keep(column, "array", slice(0, column.table.count))

    @unchecked
    def before_write(self, column: Column, row: int) -> None:
        self.may_write(column)
        declare(column, USED)
        is_cell = isinstance(column.table, Layers)
        if is_cell and column.name == "wall":
            self.cells.free.note(row)
        if not (is_cell or compiling()):
            return
        recent, last = self.recent, 2 * ((column.key >> ROW_BITS) % _RECENT)
        if recent[last] != self.counters[CALL] or recent[last + 1] != column.key + row:
            log, width = self.cell_log if is_cell else self.log, column.type.width
            at, old = log.add(0), self.data_of(column)
            for axis in range(width):
                (log.reals if column.type.reals else log.words)[at + axis] = old[row * width + axis]
            log.words[at - 1] = column.key + row  # last, since an interrupt may land anywhere
            recent[last], recent[last + 1] = self.counters[CALL], column.key + row

    def data_of(self, column: Column) -> Any:
        """Machine code takes two names for one array to be two arrays, and walls have another."""
        is_wall = column.name == "wall" and isinstance(column.table, Layers)
        return self.space.wall if is_wall else column.data

    # Moves, deaths and births. Only a round's change the cells and the places.

    @beforehand
    def may_move(self, kind: Kind) -> None:
        if (_MOVE, kind) not in self._ready:
            self._ready.add((_MOVE, kind))
            self._undo_log.keep(Slice(kind), "pos_array", slice(0, kind.count))

    @unchecked
    def move(self, kind: Kind, row: int, place: Vec) -> None:
        self.may_move(kind)
        space, roster = self.space, self.roster
        if space.refuses(place) or roster.standing[row] & DYING:
            return
        if kind.takes_room and self.cells.holder(space.number_of(place)) not in (0, row + 1):
            return
        self._log_place(row, _MOVE)
        self._put_at(kind, row, place)

    def before_waiting_move(self, row: int) -> None:
        self._log_place(row, _WAITING_MOVE)

    @unchecked
    def _log_place(self, row: int, what: int) -> None:
        if compiling():
            space, log = self.space, self.log
            at, old = log.add(~(4 * row + what)), space.read(self.roster.next, row)
            for axis in range(space.dims):
                (log.words if space.grid else log.reals)[at + axis] = old[axis]

    @unchecked
    def _put_at(self, kind: Kind, row: int, place: Vec) -> None:
        space, roster = self.space, self.roster
        if kind.takes_room:
            source, target = self.cells.cell_at(roster.pos, row), space.number_of(place)
            self.cells.put(target, row + 1)
            if source != target:
                self.cells.vacate(source)
        space.write(roster.pos, row, place)
        space.write(roster.next, row, place)
        kind.tally[DRIFTED], kind.tally[LATTICE] = 1, 0
        kind.tree.note(row)
        if kind.chains.fresh:
            follow_move(kind.chains, row)

    @unchecked
    def kill(self, kind: Kind, row: int, in_round: bool) -> None:
        if not self.roster.standing[row] & DYING:
            if compiling():
                self.log.words[self.log.add(~(4 * row + _DEATH))] = in_round
            self.killed_in[row] = self.counters[TURN]
            self._count_death(kind, row, in_round, 1)

    @unchecked
    def _count_death(self, kind: Kind, row: int, in_round: bool, step: int) -> None:
        self.roster.standing[row] ^= DYING
        kind.tally[DEAD] += step
        self.counters[DEATHS] += step
        kind.listing.died(row, step)
        self.roster.listing.died(row, step)
        if in_round and kind.takes_room:
            self._hold_cell(row, -step)

    @unchecked
    def _hold_cell(self, row: int, step: int) -> None:
        cells = self.cells
        cells.gained[0] += step
        if step > 0:
            cells.put(cells.cell_at(self.roster.pos, row), row + 1)
        else:
            cells.vacate(cells.cell_at(self.roster.pos, row))

    @beforehand
    def may_bear(self, kind: Kind) -> None:
        if (_BIRTH, kind) not in self._ready:
            self._ready.add((_BIRTH, kind))
            own, spare = Slice(kind), slice(kind.count, None)
            self._undo_log.on_undo(lambda: own.id_array[spare].fill(-1))
            for column in kind.columns.values():
                column.array[spare] = column.type.blank(1)
            if not self.counters[BIRTHS]:  # or the newborn would be left out of it
                self.directory.make_room(len(self.roster.ids) - self.roster.total)

    @unchecked
    def bear(self, kind: Kind, place: Vec, or_beside: bool, key: int) -> int:
        """Returns the row of a new agent whose fields are zero, or -1 if it has no room there."""
        self.may_bear(kind)
        space, roster, cells = self.space, self.roster, self.cells
        if not space.inside(place):
            return -1
        child = self.first_id + self.counters[BIRTHS]
        if not cells.has_room(cell := space.number_of(place), kind.takes_room):
            if not or_beside:
                return -1
            cell = cells.room_beside(cell, kind.takes_room, draw(key, child, 0))
            if cell < 0:
                return -1
            place = space.cell_numbered(cell) + space.to_middle
        born = self.counters[BIRTHS]
        if born - self.counters[DEATHS] >= self.room or born >= self.max_agents:
            _no_room(None)
        if kind.count + kind.tally[BORN] == kind.capacity:
            _no_room(kind)
        row = kind.base + kind.count + kind.tally[BORN]
        at = self.log.add(0) if compiling() else 0  # what may fault comes before any change
        if kind.takes_room:
            cells.put(cell, row + 1)
            cells.gained[0] += 1
        roster.ids[row], roster.standing[row] = child, 0
        self.parents[row] = roster.ids[self.worker.running[0]]
        space.write(roster.pos, row, place)
        space.write(roster.next, row, place)
        slot = self.directory.enter(row)
        if compiling():
            self.log.words[at - 1], self.log.words[at] = ~(4 * row + _BIRTH), slot
        if kind.chains.fresh:
            kind.chains.enter(row)
        self._count_birth(kind, row, 1)
        return row

    @unchecked
    def _count_birth(self, kind: Kind, row: int, step: int) -> None:
        kind.tally[BORN] += step
        kind.tally[DRIFTED], kind.tally[LATTICE] = 1, 0
        self.counters[BIRTHS] += step
        kind.tree.note(row)
        kind.listing.born(row, step)
        self.roster.listing.born(row, step)

    # After a fault

    def make_room(self) -> bool:
        """Returns whether it was lacking."""
        return self.worker.make_room() | self.log.make_room() | self.cell_log.make_room()

    def take_back(self) -> None:
        """What machine code did in this turn."""
        entries, first_cell = self.log.entries, self.counters[_CELLS]
        self.worker.arena.take_back(self.counters[_JOURNAL])
        _put_back(self._columns, entries)
        _put_back(self._columns, self.cell_log.entries[first_cell:])
        for thing in self.cell_log.entries[first_cell:, 0].tolist() * self.cells.free.fresh:
            self.cells.free.note(thing & ROW_MASK)  # it may be a wall
        for entry in entries[entries[:, 0] < 0][::-1]:
            row, what = divmod(~int(entry[0]), 4)
            self._reverse(self.roster.kinds[self.roster.kind_of[row]], row, what, entry[1:])
        self.cell_log.used[0], self.worker.counters[WRITTEN] = first_cell, self.counters[_EFFECTS]
        self.log.used[0] = 0

    def _reverse(self, kind: Kind, row: int, what: int, words: np.ndarray) -> None:
        space = self.space
        place = Vec(*words.view(space.dtype)[: space.dims].tolist())
        if what == _MOVE:
            self._put_at(kind, row, place)
        elif what == _WAITING_MOVE:
            space.write(self.roster.next, row, place)
        elif what == _DEATH:
            self._count_death(kind, row, bool(words[0]), -1)
        else:
            self._count_birth(kind, row, -1)
            if kind.chains.fresh:
                kind.chains.leave(row)
            if kind.takes_room:
                self._hold_cell(row, -1)
            self.roster.ids[row], self.directory.table[words[0]] = -1, 0


@interpreted
def _no_room(kind: Kind | None) -> None:
    raise NoRoomForBirth(kind)


def _put_back(columns: dict[int, Column], entries: np.ndarray) -> None:
    """Give each thing the value of its first entry."""
    if len(entries := entries[entries[:, 0] > 0]):
        things, firsts = np.unique(entries[:, 0], return_index=True)
        keys = things & ~ROW_MASK
        for key in np.unique(keys).tolist():
            column, these = columns[key], keys == key
            values = column.type.received(entries[:, 1:], firsts[these], [])
            column.array[things[these] & ROW_MASK] = values
