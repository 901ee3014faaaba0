"""Granting the places asked for, and settling moves."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import prefetch
from sandbox.compiler.runtime.markers import unchecked
from sandbox.engine.code.threads import Threads
from sandbox.engine.store.indexes.occupancy import Occupancy
from sandbox.engine.store.roster import ASKED, DYING, GRANTED, Kind, Slice
from sandbox.engine.store.state import State
from sandbox.space.chance import Occasion, draw

_MANY, _SECONDS_A_MOVE = 20_000, 5e-9
_AHEAD = 32  # rows; cells are met in no order that the processor could foresee


def resolve(state: State) -> None:
    askers = [kind for kind in state.kinds.values() if kind.asked]
    if any(kind.takes_room for kind in askers):
        state.cells.make_room(count := sum(kind.count for kind in askers))
        state.cells.make_batch(count)
    key = state.key(Occasion.PLACES) if askers else 0
    for kind in askers:
        _grant(state.cells, kind.base, kind.base + kind.count, kind.takes_room, key)


def settle(state: State, threads: Threads, runs: list[tuple[Kind, slice]], newborn: bool) -> None:
    """Make the moves of these rows. In `init` all leave their cells at once, so may trade them."""
    cells, unasked = state.cells, 0
    solid = sum(
        rows.stop - rows.start
        for kind, rows in runs
        if kind.takes_room and (kind.moved or kind.asked)
    )
    if solid:
        cells.make_room(2 * solid)
        cells.make_batch(solid)
    for kind, rows in runs:
        if kind.moved:
            own = Slice(kind)
            old = np.array(own.pos_array[rows])
            state.undo_log.on_undo(lambda own=own, rows=rows, old=old: _put_back(own, rows, old))  # type: ignore[misc]
            kind.places_changed()
        if kind.moved or (kind.asked and kind.takes_room):
            start, stop = kind.base + rows.start, kind.base + rows.stop
            unasked = _move_together(state.cells, threads, kind, start, stop, unasked)
    if unasked:
        _contest(cells, unasked, newborn, state.key(Occasion.MOVES))


def _move_together(
    cells: Occupancy, threads: Threads, kind: Kind, start: int, stop: int, unasked: int
) -> int:
    """No two uncontested moves touch one cell, so threads can share them, but for a hash table."""
    if stop - start < _MANY or (kind.takes_room and cells.hashed):
        return _move(cells, start, stop, kind.takes_room, unasked)
    shares = threads.share_out(start, stop, _SECONDS_A_MOVE)
    shift = unasked - start  # each share lists its contested rows in a part of the batch of its own
    ends = threads.run(lambda _, a, b: _move(cells, a, b, kind.takes_room, a + shift), shares)
    for share, end in zip(shares, ends, strict=True):
        listed = cells.batch[share.start + shift : end]
        cells.batch[unasked : unasked + len(listed)] = listed
        unasked += len(listed)
    return unasked


def _put_back(own: Slice, rows: slice, places: np.ndarray) -> None:
    own.pos_array[rows] = places


@unchecked
def _beats(cells: Occupancy, row: int, rival: int, key: int) -> bool:
    """By lottery. The draw is the agent's, so the order in which rivals meet does not matter."""
    ours, theirs = cells.roster.ids[row], cells.roster.ids[rival]
    a, b = draw(key, ours, 0), draw(key, theirs, 0)
    return (a > b) | ((a == b) & (ours < theirs))


@kernel
def _grant(cells: Occupancy, start: int, stop: int, takes_room: int, key: int) -> int:
    """Whether a cell is taken cannot be foreseen, so the first loop has no branch on that."""
    space, roster, contested = cells.space, cells.roster, 0
    for row in range(start, stop):
        if space.single and space.grid:
            prefetch(cells.holders, cells.cell_at(roster.wish, min(row + _AHEAD, stop - 1)))
        if roster.standing[row] == ASKED and not space.refuses(
            wish := space.read(roster.wish, row)
        ):
            granted = True
            if space.single and takes_room:
                slot = cells.slot(space.number_of(wish), True)
                holder = cells.holders[slot]
                cells.holders[slot] = holder - (holder == 0) * (row + 1)
                granted = (holder == 0) | (holder == row + 1)
                cells.batch[contested] = row
                contested += holder < 0
            roster.standing[row] = ASKED | GRANTED * granted
    for i in range(contested):
        row = cells.batch[i]
        slot = cells.slot(cells.cell_at(roster.wish, row), True)
        rival = -cells.holders[slot] - 1
        ours, theirs = roster.priority[row], roster.priority[rival]
        wins = (ours > theirs) | ((ours == theirs) & _beats(cells, row, rival, key))
        cells.holders[slot] += wins * (rival - row)
        roster.standing[row] = ASKED | GRANTED * wins
        roster.standing[rival] = ASKED | GRANTED * (not wins)
    return 0


@kernel
def _move(cells: Occupancy, start: int, stop: int, takes_room: int, unasked: int) -> int:
    """Make the moves that need no contest, and add the rest to `cells.batch`."""
    space, roster = cells.space, cells.roster
    for row in range(start, stop):
        if space.single and space.grid:
            prefetch(cells.holders, cells.cell_at(roster.pos, min(row + _AHEAD, stop - 1)))
            prefetch(cells.holders, cells.cell_at(roster.next, min(row + _AHEAD, stop - 1)))
        old, new = space.read(roster.pos, row), space.read(roster.next, row)
        standing = roster.standing[row]
        allowed = not (standing & DYING) and not space.refuses(new)
        if space.single and takes_room:
            source = space.number_of(old)
            target = space.number_of(new) if allowed else source
            wished = cells.cell_at(roster.wish, row)  # nonsense unless granted, and then unused
            granted = standing & GRANTED != 0
            if allowed and target == source + granted * (wished - source):
                # It went where it was granted, or stayed: nearly always, and no branch tells which.
                cells.holders[cells.slot(source, True)] = 0
                cells.holders[cells.slot(target, True)] = row + 1
                space.write(roster.pos, row, new)
                continue
            if granted:
                slot = cells.slot(wished, True)
                if cells.holders[slot] == -row - 1:  # it won a cell, and has not used it
                    cells.holders[slot] = 0
            if target != source:
                cells.batch[unasked] = row
                unasked += 1
                continue
        if allowed:
            space.write(roster.pos, row, new)
        else:
            space.write(roster.next, row, old)
    return unasked


@kernel
def _contest(cells: Occupancy, count: int, all_leave_first: int, key: int) -> int:
    """Settle the moves in `cells.batch`, all at once."""
    space, roster, holders = cells.space, cells.roster, cells.holders
    for i in range(count if all_leave_first else 0):
        holders[cells.slot(cells.cell_at(roster.pos, cells.batch[i]), True)] = 0
    for i in range(count):
        row = cells.batch[i]
        slot = cells.slot(cells.cell_at(roster.next, row), True)
        if holders[slot] == 0 or (
            holders[slot] < 0 and _beats(cells, row, -holders[slot] - 1, key)
        ):
            holders[slot] = -row - 1
    for i in range(count):
        row = cells.batch[i]
        if holders[cells.slot(cells.cell_at(roster.next, row), True)] != -row - 1:
            while row >= 0:  # a loser goes home, and whoever had won its cell is a loser too
                space.write(roster.next, row, space.read(roster.pos, row))
                slot = cells.slot(cells.cell_at(roster.pos, row), True)
                row, holders[slot] = -holders[slot] - 1, row + 1
    for i in range(count):
        row = cells.batch[i]
        home = cells.slot(cells.cell_at(roster.pos, row), True)
        if holders[home] == row + 1:
            holders[home] = 0
        holders[cells.slot(cells.cell_at(roster.next, row), True)] = row + 1
        space.write(roster.pos, row, space.read(roster.next, row))
    return 0
