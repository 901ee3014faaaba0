"""Taking agents' rows away. The last rows of a kind fill the gaps."""

from __future__ import annotations

from functools import partial

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.engine.store.columns import Column
from sandbox.engine.store.effects import DIE, TARGET
from sandbox.engine.store.events import Turnover
from sandbox.engine.store.indexes.directory import Directory
from sandbox.engine.store.indexes.occupancy import Occupancy
from sandbox.engine.store.roster import (
    ASKED,
    BASE,
    COUNT,
    DYING,
    GAPS,
    LEAVERS,
    LEAVING,
    RUN_WORDS,
    TAKES_ROOM,
    Kind,
    Roster,
    Slice,
)
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.store.state import Moment, State
from sandbox.engine.tick import moves, steps
from sandbox.engine.tick.steps import KernelStep, Steps


def listing(state: State) -> KernelStep:
    return KernelStep(_list, (state.effects, state.roster))


def listed(state: State) -> list[Kind]:
    runs = state.roster.runs
    return [kind for kind in state.roster.kinds if runs[RUN_WORDS * kind.number + LEAVERS]]


def vacating(state: State, kind: Kind) -> Steps:
    """Before the moves, so that others may take their cells."""
    if kind.takes_room:
        yield moves.making_room(state.cells, kind, 0)
        yield KernelStep(_vacate, (state.cells, RUN_WORDS * kind.number))


def killing(state: State, kind: Kind) -> Steps:
    roster, turnover = state.roster, state.events.turnover
    yield partial(_unlink, state, kind)
    yield KernelStep(_write_down, (turnover, roster, kind.number, state.clock), turnover.make_room)
    yield from _removing(state, kind)


def remove(state: State, kind: Kind, rows: np.ndarray) -> None:
    """`rows` are the kind's own numbers, each once."""
    roster = state.roster
    state.undo_log.edited()
    np.asarray(roster.leavers)[kind.base : kind.base + len(rows)] = kind.base + rows
    roster.runs[RUN_WORDS * kind.number + LEAVERS] = len(rows)
    roster.standing_array[kind.base + rows] |= LEAVING
    steps.run(_removing(state, kind))
    kind.follow_changes()


def kill(state: State, kind: Kind, rows: np.ndarray) -> None:
    """`remove`, for those that do not go on as another kind."""
    ids = kind.ids[rows]
    state.links.remove_agents(ids)
    remove(state, kind, rows)
    state.events.deaths(kind.name, ids)


def _removing(state: State, kind: Kind) -> Steps:
    run = RUN_WORDS * kind.number
    yield partial(_keep_rows, state, kind)
    yield KernelStep(_remove, (state.cells, state.directory, kind, run))
    for column in kind.columns.values():
        yield KernelStep(_fill_gaps, (column, state.roster, run))


def _leavers(roster: Roster, kind: Kind) -> np.ndarray:
    count = roster.runs[RUN_WORDS * kind.number + LEAVERS]
    return np.asarray(roster.leavers[kind.base : kind.base + count])


def _unlink(state: State, kind: Kind) -> None:
    state.links.remove_agents(state.roster.id_array[_leavers(state.roster, kind)])


def _keep_rows(state: State, kind: Kind) -> None:
    rows, before, own = _leavers(state.roster, kind) - kind.base, kind.count, Slice(kind)
    touched = np.concatenate([rows, np.arange(before - len(rows), before)])
    state.undo_log.on_undo(lambda: state.recount(kind, before))
    for owner, name in own.arrays():
        state.undo_log.keep(owner, name, touched)


@kernel
def _list(effects: Effects, roster: Roster) -> int:
    runs = roster.runs
    for run in range(0, len(runs), RUN_WORDS):
        runs[run + LEAVERS] = 0
    for at in effects.each(DIE):
        row = effects.ordered[at + TARGET]
        if not roster.standing[row] & LEAVING:
            roster.standing[row] |= DYING | LEAVING
            run = RUN_WORDS * roster.kind_of[row]
            roster.leavers[runs[run + BASE] + runs[run + LEAVERS]] = row
            runs[run + LEAVERS] += 1
    return 0


@kernel
def _vacate(cells: Occupancy, run: int) -> int:
    runs = cells.roster.runs
    for i in range(runs[run + LEAVERS]):
        cells.leave(cells.roster.leavers[runs[run + BASE] + i])
    return 0


@kernel
def _write_down(turnover: Turnover, roster: Roster, kind: int, clock: Moment) -> int:
    base, count = roster.runs[RUN_WORDS * kind + BASE], roster.runs[RUN_WORDS * kind + LEAVERS]
    if turnover.used + turnover.HEAD + count > len(turnover.words):
        return turnover.HEAD + count
    if count:
        at = turnover.add(clock.tick + 1, kind, count, False)
        for i in range(count):
            turnover.words[at + i] = roster.ids[roster.leavers[base + i]]
    return 0


@kernel
def _remove(cells: Occupancy, directory: Directory, kind: Kind, run: int) -> int:
    space, roster, base = cells.space, cells.roster, kind.base
    count, gaps, standing = roster.runs[run + LEAVERS], 0, roster.standing
    solid = space.single and cells.fresh and roster.runs[run + TAKES_ROOM]
    end = filler = base + kind.count - count
    for i in range(base, base + count):
        roster.leavers[base + gaps] = row = roster.leavers[i]
        gaps += row < end
        if solid:
            cells.leave(row)
    for i in range(base, base + gaps):
        while standing[filler] & LEAVING:
            filler += 1
        row, roster.fillers[i] = roster.leavers[i], filler
        roster.ids[row], standing[row] = roster.ids[filler], standing[filler]
        space.write(roster.pos, row, space.read(roster.pos, filler))
        space.write(roster.next, row, space.read(roster.next, filler))
        if standing[row] & ASKED:
            space.write(roster.wish, row, space.read(roster.wish, filler))
        directory.note(row)
        if solid:
            cells.arrive(row)
        filler += 1
    for row in range(end, end + count):
        roster.ids[row], standing[row] = -1, 0
    roster.runs[run + GAPS], roster.runs[run + COUNT] = gaps, end - base
    if count:
        roster.total, directory.direct = roster.total - count, 0
        kind.recount(end - base)
    return 0


@kernel
def _fill_gaps(column: Column, roster: Roster, run: int) -> int:
    data, width, base = column.data, column.width, roster.runs[run + BASE]
    for i in range(base, base + roster.runs[run + GAPS]):
        gap, filler = (roster.leavers[i] - base) * width, (roster.fillers[i] - base) * width
        for axis in range(width):
            data[gap + axis] = data[filler + axis]
    return 0
