"""Granting the places asked for, and settling moves."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import prefetch
from sandbox.compiler.runtime.machine import add_at_once
from sandbox.compiler.runtime.markers import compiling, unchecked
from sandbox.engine.store.indexes.occupancy import Occupancy
from sandbox.engine.store.roster import AHEAD, ASKED, DYING, GRANTED, RANKED, Kind, Slice
from sandbox.engine.store.state import Moment, State
from sandbox.engine.tick.steps import KernelStep, RowStep, Steps
from sandbox.space.chance import Occasion, draw

Runs = list[tuple[Kind, slice]]
_PLACES, _MOVES = int(Occasion.PLACES), int(Occasion.MOVES)


def granting(state: State) -> Steps:
    cells, clock = state.cells, state.clock
    for kind in state.kinds.values():
        if kind.asked and kind.takes_room:
            yield making_room(cells, kind, 1)
            yield RowStep(_grant, (cells, True, kind, clock), kind, _sharing(cells, kind))
            yield KernelStep(_grant_listed, (cells, clock))
        elif kind.asked:
            yield RowStep(_grant, (cells, False, kind, clock), kind, _sharing(cells, kind))


def settling(state: State, runs: Runs | None, newborn: bool) -> Steps:
    """The moves of these rows, or of all. In `init` all leave their cells at once, so may trade."""
    cells, kinds, solid = state.cells, state.kinds.values(), False
    given: list[tuple[Kind, slice | None]] = [(k, None) for k in kinds] if runs is None else [*runs]
    given = [run for run in given if not run[0].pushed] + [(k, None) for k in kinds if k.pushed]
    for kind, rows in given:
        if not (kind.moved or (kind.asked and kind.takes_room)):
            continue
        if kind.takes_room:
            solid = True
            yield making_room(cells, kind, 2)
        if kind.moved:
            yield partial(_keep_places, state, kind, rows or slice(0, kind.count))
            yield KernelStep(_count_a_change, (kind,))
        yield RowStep(_move, (cells, kind.takes_room), kind, _sharing(cells, kind), rows)
    if solid:
        yield KernelStep(_contest, (cells, newborn, state.clock))
    yield partial(forget, state)


def forget(state: State) -> None:
    for kind in state.kinds.values():
        if kind.moved or kind.pushed:
            kind.moved = kind.pushed = False


def making_room(cells: Occupancy, kind: Kind, each: int) -> KernelStep:
    """For that many more cells for each of the kind."""
    return KernelStep(_lacks_room, (cells, kind, each), cells.make_room)


def _sharing(cells: Occupancy, kind: Kind) -> Callable[[], bool]:
    """Threads touch different cells, but a hash table's slots are not so easily kept apart."""
    return lambda: not (kind.takes_room and cells.hashed)


def _keep_places(state: State, kind: Kind, rows: slice) -> None:
    own = Slice(kind)
    old = np.array(own.pos_array[rows])
    state.undo_log.on_undo(lambda: own.pos_array.__setitem__(rows, old))


@kernel
def _count_a_change(kind: Kind) -> int:
    kind.changes += 1
    return 0


@kernel
def _lacks_room(cells: Occupancy, kind: Kind, each: int) -> int:
    spare = each * kind.count + cells.listed[0] + 1
    return spare * cells.lacks_room(spare)


@unchecked
def _list_for_one_thread(cells: Occupancy, start: int, stop: int) -> None:
    """Those rows of `roster.waiting`."""
    if start < stop:
        at = add_at_once(cells.listed, 0, stop - start) + 1 - start
        for i in range(start, stop):
            cells.listed[at + i] = cells.roster.waiting[i]


@unchecked
def _beats(cells: Occupancy, row: int, rival: int, key: int) -> bool:
    """By lottery. The draw is the agent's, so the order in which rivals meet does not matter."""
    ours, theirs = cells.roster.ids[row], cells.roster.ids[rival]
    a, b = draw(key, ours, 0), draw(key, theirs, 0)
    return (a > b) | ((a == b) & (ours < theirs))


@kernel
def _grant(
    cells: Occupancy, start: int, stop: int, takes_room: int, kind: Kind, clock: Moment
) -> int:
    """A share of the rows gives out that share of the cells, where a large kind's rows are."""
    space, roster, low, high = cells.space, cells.roster, 0, cells.space.cells
    if stop - start < kind.count:
        low, high = (
            high * (start - kind.base) // kind.count,
            high * (stop - kind.base) // kind.count,
        )
    if _is_plain(cells, takes_room):
        end = _grant_free(cells, start, stop, (low, high), True, True)
    else:
        end = _grant_free(cells, start, stop, (low, high), space.single and takes_room != 0, False)
    key, left = clock.key_for(_PLACES), start
    for i in range(start, end):
        roster.waiting[left] = row = roster.waiting[i]
        if low <= cells.cell_at(roster.wish, row) < high:
            _ask(cells, row, key)
        else:
            left += 1
    _list_for_one_thread(cells, start, left)
    return 0


@unchecked
def _is_plain(cells: Occupancy, takes_room: int) -> bool:
    """The usual case has a copy of each loop to itself, with fewer tests."""
    space = cells.space
    return space.single and space.grid and takes_room != 0 and not (cells.hashed or space.walled)


@unchecked
def _grant_free(
    cells: Occupancy, start: int, stop: int, own: tuple[int, int], solid: bool, plain: bool
) -> int:
    """Whether a cell is taken cannot be foreseen, so this has no branch on that.

    Those that must wait are listed in `roster.waiting`, as far as the number returned.
    """
    space, roster, holders, end = cells.space, cells.roster, cells.holders, start
    for row in range(start, stop):
        if plain and compiling():
            prefetch(holders, cells.cell_at(roster.wish, row + AHEAD))
        standing, wish = roster.standing[row], space.read(roster.wish, row)
        if standing & ASKED and (space.inside(wish) if plain else not space.refuses(wish)):
            granted = True
            if solid:
                cell, holder = space.number_of(wish), -1
                if own[0] <= cell < own[1]:
                    holder = holders[slot := cell if plain else cells.slot(cell, True)]
                    holders[slot] = holder or -row - 1
                granted = (holder == 0) | (holder == row + 1)
                roster.waiting[end] = row
                end += holder < 0
            roster.standing[row] = standing | GRANTED * granted
    return end


@kernel
def _grant_listed(cells: Occupancy, clock: Moment) -> int:
    for i in range(1, cells.listed[0] + 1):
        _ask(cells, cells.listed[i], clock.key_for(_PLACES))
    cells.listed[0] = 0
    return 0


@unchecked
def _ask(cells: Occupancy, row: int, key: int) -> None:
    roster = cells.roster
    standing, slot = roster.standing, cells.slot(cells.cell_at(roster.wish, row), True)
    holder = cells.holders[slot]
    if holder >= 0:
        cells.holders[slot] = holder - (holder == 0) * (row + 1)
        standing[row] |= GRANTED * ((holder == 0) | (holder == row + 1))
        return
    rival = -holder - 1
    ours = roster.priority[row] if standing[row] & RANKED else 0.0
    theirs = roster.priority[rival] if standing[rival] & RANKED else 0.0
    wins = (ours > theirs) | ((ours == theirs) & _beats(cells, row, rival, key))
    cells.holders[slot] = holder + wins * (rival - row)
    standing[row] |= GRANTED * wins
    standing[rival] ^= GRANTED * wins


@kernel
def _move(cells: Occupancy, start: int, stop: int, takes_room: int) -> int:
    """Make the moves that need no contest, and list the rest."""
    if _is_plain(cells, takes_room):
        end = _move_rows(cells, start, stop, True, True)
    else:
        end = _move_rows(cells, start, stop, cells.space.single and takes_room != 0, False)
    _list_for_one_thread(cells, start, end)
    return 0


@unchecked
def _move_rows(cells: Occupancy, start: int, stop: int, solid: bool, plain: bool) -> int:
    space, roster, holders, end = cells.space, cells.roster, cells.holders, start

    def slot(cell: int) -> int:
        return cell if plain else cells.slot(cell, True)

    for row in range(start, stop):
        if plain and compiling():
            prefetch(holders, cells.cell_at(roster.next, row + AHEAD))
        old, new = space.read(roster.pos, row), space.read(roster.next, row)
        standing = roster.standing[row]
        allowed = not standing & DYING and (space.inside(new) if plain else not space.refuses(new))
        if solid:
            source = space.number_of(old)
            target = space.number_of(new) if allowed else source
            wished = cells.cell_at(roster.wish, row)  # nonsense unless granted, and then unused
            granted = standing & GRANTED != 0
            if allowed and target == source + (wished - source & -granted):
                # It went where it was granted, or stayed: nearly always, and no branch tells which.
                holders[slot(source)] = 0
                holders[slot(target)] = row + 1
                space.write(roster.pos, row, new)
                continue
            if granted and holders[slot(wished)] == -row - 1:  # it won a cell, and has not used it
                holders[slot(wished)] = 0
            if target != source:
                roster.waiting[end], end = row, end + 1
                continue
        if allowed:
            space.write(roster.pos, row, new)
        else:
            space.write(roster.next, row, old)
    return end


@kernel
def _contest(cells: Occupancy, all_leave_first: int, clock: Moment) -> int:
    """Settle the listed moves, all at once."""
    space, roster, holders = cells.space, cells.roster, cells.holders
    count, cells.listed[0], key = cells.listed[0], 0, clock.key_for(_MOVES)
    for i in range(count if all_leave_first else 0):
        holders[cells.slot(cells.cell_at(roster.pos, cells.listed[i + 1]), True)] = 0
    for i in range(count):
        row = cells.listed[i + 1]
        slot = cells.slot(cells.cell_at(roster.next, row), True)
        if holders[slot] == 0 or (
            holders[slot] < 0 and _beats(cells, row, -holders[slot] - 1, key)
        ):
            holders[slot] = -row - 1
    for i in range(count):
        row = cells.listed[i + 1]
        if holders[cells.slot(cells.cell_at(roster.next, row), True)] != -row - 1:
            while row >= 0:  # a loser goes home, and whoever had won its cell is a loser too
                space.write(roster.next, row, space.read(roster.pos, row))
                slot = cells.slot(cells.cell_at(roster.pos, row), True)
                row, holders[slot] = -holders[slot] - 1, row + 1
    for i in range(count):
        row = cells.listed[i + 1]
        home = cells.slot(cells.cell_at(roster.pos, row), True)
        if holders[home] == row + 1:
            holders[home] = 0
        holders[cells.slot(cells.cell_at(roster.next, row), True)] = row + 1
        space.write(roster.pos, row, space.read(roster.next, row))
    return 0
