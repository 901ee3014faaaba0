"""Finding a place and a row for each agent spawned."""

from __future__ import annotations

from functools import partial

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.engine.store.births import Births
from sandbox.engine.store.columns import Column
from sandbox.engine.store.effects import KIND_BITS, SPAWN, TARGET, VALUE, WIDTH, WRITER
from sandbox.engine.store.events import Turnover
from sandbox.engine.store.indexes.directory import Directory
from sandbox.engine.store.indexes.occupancy import RESERVED, Occupancy
from sandbox.engine.store.roster import (
    ARRIVALS,
    BASE,
    CAPACITY,
    COUNT,
    DYING,
    GRANTED,
    RUN_WORDS,
    TAKES_ROOM,
    Kind,
    Roster,
)
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.store.state import Moment, State
from sandbox.engine.tick import population
from sandbox.engine.tick.moves import Runs
from sandbox.engine.tick.steps import KernelStep, Steps, Work
from sandbox.engine.tick.writes.fields import receive
from sandbox.space.chance import Occasion, draw
from sandbox.space.shuffling import shuffle

_PLACE_GIVEN, _TAKES_ROOM, _BORN, _STRANGER = 1, 2, 4, 8  # a stranger is not of its parent's kind
_OWN_ROW, _STRANGERS_ROW, _EVENT, _STRANGERS = range(4)  # a kind's cursors, and a count
_BIRTHS = int(Occasion.BIRTHS)
Given = tuple[Column, np.ndarray, np.ndarray]  # rows, and their values


def listing(state: State) -> KernelStep:
    """Before the moves."""
    return KernelStep(_list, (state.births, state.effects, state.cells), state.births.make_room)


def placing(state: State) -> Steps:
    """After the moves, and while the dead still have their rows."""
    births, cells = state.births, state.cells
    if state.space.single:
        yield KernelStep(_put_in_order, (births, cells, state.clock), cells.make_room)
    yield KernelStep(_place, (births, cells, state.clock))


def delivering(state: State, work: Work) -> Steps:
    births, roster, turnover = state.births, state.roster, state.events.turnover
    births.max_agents = state.max_agents
    yield KernelStep(_count, (births, roster, turnover), partial(_make_room, state))
    yield partial(_keep_counts, state)
    yield KernelStep(_deliver, (births, state.cells, state.directory, turnover, state.clock))
    for kind in work.born():
        yield KernelStep(_recount, (kind, roster, RUN_WORDS * kind.number))
        for column in kind.columns.values():
            yield KernelStep(_blank, (column, roster, RUN_WORDS * kind.number))
    yield from giving(state, work, "inherit")


def giving(state: State, work: Work, verb: str) -> Steps:
    """The values sent with the spawns."""
    for channel, column in work.named(verb):
        yield KernelStep(_give, (column, state.effects, state.births, channel))
        if column.type.mutable:
            yield partial(_sample, state, column)


def counted(state: State) -> dict[Kind, int]:
    runs = state.roster.runs
    counts = ((kind, runs[RUN_WORDS * kind.number + ARRIVALS]) for kind in state.roster.kinds)
    return {kind: count for kind, count in counts if count}


def strangers(state: State) -> Runs:
    """The newborn that need `init`."""
    counts = ((k, state.births.cursors[4 * k.number + _STRANGERS]) for k in counted(state))
    return [(kind, slice(kind.count - count, kind.count)) for kind, count in counts if count]


def given(state: State) -> list[Given]:
    """What `giving` would give, to be put in after an `init`, which may widen the fields."""
    effects, found = state.effects, []
    for (_, kind, name), positions in effects.named("give"):
        rows = np.asarray(state.births.rows)[np.searchsorted(effects.on(SPAWN), positions) - 1]  # type: ignore[arg-type]
        values = effects.values(positions[rows >= 0], kind.columns[name].type)
        found.append((kind.columns[name], rows[rows >= 0], values))
    return found


def give(fields: list[Given]) -> None:
    for then, rows, values in fields:
        column = then.table.columns[then.name]
        column.put(rows, column.adopted(values, then.type))


def _sample(state: State, column: Column) -> None:
    table = column.table
    born = state.roster.runs[RUN_WORDS * state.kinds[table.name].number + ARRIVALS]
    if born:
        column.sample(slice(table.count - born, table.count))


def _make_room(state: State, words: int) -> None:
    broods = counted(state)
    population.check_room(state, sum(broods.values()))
    population.reserve(state, broods)
    state.events.turnover.make_room(words)


def _keep_counts(state: State) -> None:
    for kind in counted(state):
        state.undo_log.on_undo(partial(state.shorten, kind, kind.count))
    state.undo_log.set(state, "next_id", state.next_id)


@kernel
def _list(births: Births, effects: Effects, cells: Occupancy) -> int:
    """A cell that a parent won, and does not move to, goes to its child before any other."""
    space, roster, spawns, solid = cells.space, cells.roster, effects.span(SPAWN), 0
    if len(spawns) > len(births.flags):
        return len(spawns)
    for i in range(len(spawns)):
        at = effects.positions[spawns[i]] * WIDTH
        target, values = effects.ordered[at + TARGET], effects.ordered_reals
        births.rows[i] = parent = target >> KIND_BITS + 1
        births.kinds[i] = kind = target >> 1 & (1 << KIND_BITS) - 1
        births.shuffler.ids[i], births.shuffler.order[i] = effects.ordered[at + WRITER], i
        for axis in range(space.dims):
            coordinate = (effects.ordered if space.grid else values)[at + VALUE + axis]
            births.places[i * space.dims + axis] = coordinate
        takes_room = roster.runs[RUN_WORDS * kind + TAKES_ROOM]
        flags, solid = target & _PLACE_GIVEN | takes_room * _TAKES_ROOM, solid + takes_room
        standing, place = roster.standing[parent], space.read(births.places, i)
        held = space.single and flags == _PLACE_GIVEN | _TAKES_ROOM and standing & GRANTED
        if held and cells.fresh and space.inside(place):
            cell, own_move = space.number_of(place), space.read(roster.next, parent)
            moves_there = space.inside(own_move) and space.number_of(own_move) == cell
            slot = cells.slot(cell, False)
            if cells.holders[slot] == -parent - 1 and (standing & DYING or not moves_there):
                cells.holders[slot], flags = RESERVED, flags | _BORN
        births.flags[i] = flags | _STRANGER * (kind != roster.kind_of[parent])
    births.count, births.solid = len(spawns), solid
    return 0


@kernel
def _put_in_order(births: Births, cells: Occupancy, clock: Moment) -> int:
    """By lottery, if they may contend for cells."""
    if not births.solid:
        return 0
    if cells.lacks_room(births.count):
        return births.count
    return shuffle(births.shuffler, clock.key_for(_BIRTHS), births.count)


@kernel
def _place(births: Births, cells: Occupancy, clock: Moment) -> int:
    space, roster, key = cells.space, cells.roster, clock.key_for(_BIRTHS)
    for turn in range(births.count):
        i = births.shuffler.order[turn]
        flags, parent = births.flags[i], births.rows[i]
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


@kernel
def _count(births: Births, roster: Roster, turnover: Turnover) -> int:
    """Returns the words that their events need, if there is no room for those or for them."""
    runs, cursors, born, words, full = roster.runs, births.cursors, 0, 0, False
    for kind in range(len(runs) // RUN_WORDS):
        runs[RUN_WORDS * kind + ARRIVALS] = cursors[4 * kind + _STRANGERS] = 0
    for i in range(births.count):
        if births.flags[i] & _BORN:
            runs[RUN_WORDS * births.kinds[i] + ARRIVALS] += 1
            cursors[4 * births.kinds[i] + _STRANGERS] += births.flags[i] & _STRANGER != 0
    for run in range(0, len(runs), RUN_WORDS):
        born += (arrivals := runs[run + ARRIVALS])
        words += 2 * arrivals + turnover.HEAD * (arrivals > 0)
        full |= runs[run + COUNT] + arrivals > runs[run + CAPACITY]
    full |= roster.total + born > births.max_agents
    return words * (full or turnover.used + words > len(turnover.words))


@kernel
def _deliver(
    births: Births, cells: Occupancy, directory: Directory, turnover: Turnover, clock: Moment
) -> int:
    space, roster, cursors = cells.space, cells.roster, births.cursors
    runs, child = roster.runs, roster.next_id
    for kind in range(len(runs) // RUN_WORDS):
        run, at = RUN_WORDS * kind, 4 * kind
        if arrivals := runs[run + ARRIVALS]:
            cursors[at + _OWN_ROW] = runs[run + COUNT]
            runs[run + COUNT] += arrivals
            cursors[at + _STRANGERS_ROW] = runs[run + COUNT] - cursors[at + _STRANGERS]
            cursors[at + _EVENT] = turnover.add(clock.tick + 1, kind, arrivals, True)
    for i in range(births.count):
        flags, run, at = births.flags[i], RUN_WORDS * births.kinds[i], 4 * births.kinds[i]
        births.rows[i] = -1
        if not flags & _BORN:
            continue
        cursor = at + (_STRANGERS_ROW if flags & _STRANGER else _OWN_ROW)
        births.rows[i], row = cursors[cursor], runs[run + BASE] + cursors[cursor]
        cursors[cursor] += 1
        roster.ids[row], roster.standing[row] = child, 0
        space.write(roster.pos, row, space.read(births.places, i))
        space.write(roster.next, row, space.read(births.places, i))
        directory.note(row)
        if space.single and flags & _TAKES_ROOM and cells.fresh:
            cells.arrive(row)
        event, cursors[at + _EVENT] = cursors[at + _EVENT], cursors[at + _EVENT] + 1
        turnover.words[event] = child
        turnover.words[event + runs[run + ARRIVALS]] = births.shuffler.ids[i]
        child += 1
    roster.total, roster.next_id = roster.total + child - roster.next_id, child
    return 0


@kernel
def _recount(kind: Kind, roster: Roster, run: int) -> int:
    if roster.runs[run + ARRIVALS]:
        kind.recount(roster.runs[run + COUNT])
    return 0


@kernel
def _blank(column: Column, roster: Roster, run: int) -> int:
    count, born = roster.runs[run + COUNT], roster.runs[run + ARRIVALS]
    for at in range((count - born) * column.width, count * column.width):
        column.data[at] = column.blank
    return 0


@kernel
def _give(column: Column, effects: Effects, births: Births, channel: int) -> int:
    """Each value is for the last spawn before it."""
    spawns, i = effects.span(SPAWN), 0
    for at in effects.each(channel):
        while i < len(spawns) and effects.positions[spawns[i]] * WIDTH < at:
            i += 1
        if births.rows[i - 1] >= 0:
            receive(column, births.rows[i - 1], effects, at)
    return 0
