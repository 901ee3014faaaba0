"""Who has each cell, in a world of single occupancy."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import beforehand, interpreted, unchecked
from sandbox.compiler.runtime.records import Record, untouched
from sandbox.engine.store.indexes.free_cells import FreeCells
from sandbox.engine.store.roster import COUNT, RUN_WORDS, TAKES_ROOM, Kind, Roster
from sandbox.space.chance import draw, slot_for, table_length
from sandbox.space.geometry import Space

RESERVED = (1 << 31) - 1  # for an agent that is about to be born
_UNCOUNTED = -2
_GUESSES = 1024  # before it is worth counting the free cells
_SCARCE = 256  # cells for each free one, at which no guess is worth making


class Occupancy(Record):
    """For each cell: 0 if it is free, its occupant's row + 1, or -(row + 1) of who is winning it.

    A world with far more cells than agents keeps them in a hash table instead.
    """

    space: Space
    roster: Roster
    fresh: bool
    hashed: bool
    holders: memoryview
    keys: memoryview  # if hashed, each slot's cell + 1
    filled: memoryview  # and the number of slots in use
    batch: memoryview
    listed: memoryview  # how many rows a step's threads have left to one, and then those rows
    gained: memoryview  # solid agents born in the round under way, less those that have died
    free: FreeCells

    def __init__(self, roster: Roster) -> None:
        super().__init__()
        self.space, self.roster = roster.space, roster
        self.hashed = self.fresh = False
        self.free = FreeCells(self.space.cells)
        self.holders = np.zeros(0, np.int32).data
        self.keys, self.batch, self.listed, self.filled, self.gained = (
            np.zeros(1, np.int64).data for _ in range(5)
        )

    @beforehand
    def refresh(self) -> None:
        if self.fresh:
            return
        agents = self.roster.total
        self.hashed = self.space.cells > max(1 << 18, 64 * agents)
        length = table_length(2 * agents) if self.hashed else self.space.cells
        self.holders = np.zeros(length, np.int32).data
        self.keys = np.zeros(length * self.hashed, np.int64).data
        self.filled[0], self.listed = 0, untouched(len(self.roster.ids) + 1, np.int64).data
        _enter_all(self)
        self.fresh = True

    def make_room(self, spare: int) -> None:
        """Be ready to take in that many more cells. Slots of cells since left are dropped."""
        self.refresh()
        if self.lacks_room(spare):
            holders = np.asarray(self.holders)
            held = np.stack(
                [np.asarray(self.keys)[holders != 0] - 1, holders[holders != 0]], axis=1
            )
            length = table_length(2 * (len(held) + spare))
            self.holders, self.keys = (
                np.zeros(length, np.int32).data,
                np.zeros(length, np.int64).data,
            )
            self.filled[0], self.batch = 0, held.reshape(-1).data
            _enter_pairs(self)

    @unchecked
    def put(self, cell: int, holder: int) -> None:
        if self.hashed and 2 * self.filled[0] >= len(self.keys):
            self._widen()
        self.holders[self.slot(cell, True)] = holder
        self.free.note(cell)

    @unchecked
    def vacate(self, cell: int) -> None:
        self.holders[self.slot(cell, False)] = 0
        self.free.note(cell)

    @interpreted
    def _widen(self) -> None:
        self.make_room(self.roster.total + self.gained[0] + 16)

    @unchecked
    def lacks_room(self, spare: int) -> bool:
        return not self.fresh or (self.hashed and 2 * (self.filled[0] + spare) > len(self.keys))

    @unchecked
    def arrive(self, row: int) -> None:
        self.holders[self.slot(self.cell_at(self.roster.pos, row), True)] = row + 1

    @unchecked
    def leave(self, row: int) -> None:
        slot = self.slot(self.cell_at(self.roster.pos, row), False)
        if self.holders[slot] == row + 1:
            self.holders[slot] = 0

    @unchecked
    def slot(self, cell: int, adding: bool) -> int:
        if not self.hashed:
            return cell
        mask = len(self.keys) - 1
        slot = slot_for(cell, mask)
        while self.keys[slot] and self.keys[slot] != cell + 1:
            slot = (slot + 1) & mask
        if adding and not self.keys[slot]:
            self.keys[slot] = cell + 1
            self.filled[0] += 1
        return slot

    @unchecked
    def holder(self, cell: int) -> int:
        return self.holders[self.slot(cell, False)]

    @unchecked
    def cell_at(self, places: memoryview, row: int) -> int:
        return self.space.number_of(self.space.read(places, row))

    @unchecked
    def is_free(self, cell: int) -> bool:
        """Whether a solid agent could stand there."""
        space = self.space
        return not (space.walled and space.wall[cell]) and not (
            space.single and self.holder(cell) > 0
        )

    @unchecked
    def has_room(self, cell: int, takes_room: int) -> bool:
        if takes_room:
            return self.is_free(cell)
        return not (self.space.walled and self.space.wall[cell])

    @unchecked
    def room_beside(self, cell: int, takes_room: int, luck: int) -> int:
        """One of the surrounding cells that have room, all as likely; or -1."""
        space = self.space
        centre, (width, height, depth) = space.cell_numbered(cell), space.extent
        best, highest = -1, -1
        for step in range(3**space.dims):
            x = centre.x + step % 3 - 1
            y = centre.y + step // 3 % 3 - 1 if space.dims > 1 else 0
            z = centre.z + step // 9 - 1 if space.dims > 2 else 0
            if space.inside((x, y, z)):
                there = (z % depth * height + y % height) * width + x % width
                if self.has_room(there, takes_room) and draw(luck, there, 0) > highest:
                    best, highest = there, draw(luck, there, 0)
        return best

    def are_free(self, cells: np.ndarray) -> np.ndarray:
        if self.space.single:
            self.refresh()
        answers = cells.astype(np.int64)
        self.batch = answers.data
        _test_batch(self)
        return answers.astype(bool)

    def all_free(self) -> np.ndarray:
        """In order, in a world of single occupancy."""
        self.refresh()
        if self.hashed:
            return np.flatnonzero(self.are_free(np.arange(self.space.cells)))
        free = np.asarray(self.holders) <= 0
        return np.flatnonzero(free & ~np.asarray(self.space.wall) if self.space.walled else free)

    @unchecked
    def random_free(self, luck: int, of_format_1: bool) -> int:
        """A free cell, all as likely, or -1. Format 1 guessed for longer in a larger world."""
        cell = _pick_free(self, luck, of_format_1)
        return self._count_and_pick(luck, of_format_1) if cell == _UNCOUNTED else cell

    @interpreted
    def _count_and_pick(self, luck: int, of_format_1: bool) -> int:
        self.free.start()
        return _pick_free(self, luck, of_format_1)

    def note(self, kind: Kind, rows: np.ndarray, present: bool) -> None:
        """These rows of a kind have come to their cells, or are leaving them."""
        if kind.takes_room and self.fresh and len(rows):
            self.make_room(len(rows))
            self.batch = (kind.base + rows).astype(np.int64).data
            _note_batch(self, present)


@kernel
def _enter_all(cells: Occupancy) -> int:
    for row in cells.roster.living(True):
        cells.arrive(row)
    return 0


@kernel
def _enter_pairs(cells: Occupancy) -> int:
    for i in range(0, len(cells.batch), 2):
        cells.holders[cells.slot(cells.batch[i], True)] = cells.batch[i + 1]
    return 0


@kernel
def _note_batch(cells: Occupancy, present: int) -> int:
    for i in range(len(cells.batch)):
        if present:
            cells.arrive(cells.batch[i])
        else:
            cells.leave(cells.batch[i])
    return 0


@kernel
def _test_batch(cells: Occupancy) -> int:
    for i in range(len(cells.batch)):
        cells.batch[i] = cells.is_free(cells.batch[i])
    return 0


@kernel
def _pick_free(cells: Occupancy, luck: int, of_format_1: int) -> int:
    runs, total, solid, free = cells.roster.runs, cells.space.cells, cells.gained[0], cells.free
    for at in range(0, len(runs), RUN_WORDS):
        solid += runs[at + COUNT] * runs[at + TAKES_ROOM]
    if free.fresh:
        free.catch_up(cells.is_free)
    if solid >= total or (free.fresh and not free.count()):
        return -1
    guesses = total // 4
    if guesses > _GUESSES and not of_format_1:
        guesses = _GUESSES if (total - solid) * _SCARCE > total else 0
    for guess in range(guesses):
        if cells.is_free(cell := draw(luck, 0, guess) % total):
            return cell
        if guess == _GUESSES and not free.fresh:
            break
    if not free.fresh:
        return _UNCOUNTED
    return free.cell_at(draw(luck, 1, 0) % free.count(), cells.is_free)
