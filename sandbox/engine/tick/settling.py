"""The update phase, up to the births: writes to others, deaths, moves, births."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sandbox.engine.store import population
from sandbox.engine.store.effects import (
    BLEEP,
    CHANNEL,
    DIE,
    LOG,
    STOP,
    TARGET,
    VALUE,
    WAVES,
    Effects,
)
from sandbox.engine.store.roster import DYING, Kind
from sandbox.engine.tick import births, moves, writes

if TYPE_CHECKING:
    from sandbox.engine.store.state import State

Runs = list[tuple[Kind, slice]]
MOST_GENERATIONS = 100  # of `init` spawning agents whose `init` spawns, in one tick


class PlacedBleeps(NamedTuple):
    notes: np.ndarray  # (n, 5): pitch, loudness, length, pan from -1 to 1, wave
    places: np.ndarray


def settle(
    state: State,
    batches: list[np.ndarray],
    runs: Runs,
    initialise: Callable[[Runs], list[np.ndarray]],
    newborn: bool = False,
) -> None:
    """Carry out the effects and moves of `runs`, then those of their children's `init`."""
    state.classes.mistakes.settle()
    for _ in range(MOST_GENERATIONS):
        brood = _settle_once(state, batches, runs, newborn)
        if brood is None:
            return
        runs, newborn = brood.deliver(), True
        given = brood.fields("give")
        batches = initialise(runs) if runs else []
        births.give(given)
    raise RecursionError(f"init has spawned {MOST_GENERATIONS} generations in one tick")


def _settle_once(
    state: State, batches: list[np.ndarray], runs: Runs, newborn: bool
) -> births.Births | None:
    if not batches:
        _move(state, runs, newborn)
        return None
    worker = state.workers[0]
    effects, worker.objects = Effects(batches, worker.objects), []
    _report(state, effects)
    writes.land(state, effects)
    dying = _mark_dying(state, effects)
    brood = births.spawned(state, effects)
    if brood:
        brood.hold_granted_cells()
    for kind, rows in dying:
        if kind.takes_room:
            state.cells.refresh()
            state.cells.note(kind.base + rows, present=False)
    _move(state, runs, newborn)
    if brood:
        brood.place()
    for kind, rows in dying:
        state.events.deaths(kind.name, kind.ids[rows])
        population.remove(state, kind, rows)
    return brood


def _move(state: State, runs: Runs, newborn: bool) -> None:
    pushed = [(kind, slice(0, kind.count)) for kind in state.kinds.values() if kind.pushed]
    moves.settle(state, [run for run in runs if not run[0].pushed] + pushed, newborn)
    for kind in state.kinds.values():
        kind.moved = kind.pushed = False


def _mark_dying(state: State, effects: Effects) -> list[tuple[Kind, np.ndarray]]:
    positions = effects.on(DIE)
    if positions is None:
        return []
    rows = np.sort(effects.words[positions, TARGET])
    rows = rows[np.diff(rows, prepend=-1) != 0]
    state.roster.standing_array[rows] |= DYING
    found = []
    for kind in state.kinds.values():
        start, stop = np.searchsorted(rows, [kind.base, kind.base + kind.count])
        if start < stop:
            found.append((kind, rows[start:stop] - kind.base))
    return found


def _report(state: State, effects: Effects) -> None:
    if (logged := effects.on(LOG)) is not None:
        state.events.from_agents(effects, logged)
    if (stops := effects.on(STOP)) is not None and state.stopped is None:
        state.undo_log.set(state, "stopped", state.strings[effects.words[stops[0], VALUE]])
    waves = [found for wave in range(len(WAVES)) if (found := effects.on(BLEEP + wave)) is not None]
    if waves:
        heard = np.sort(np.concatenate(waves))
        places = state.roster.pos_array[effects.words[heard, TARGET]]
        pan = (places[:, 0] + 0.5 * state.space.grid) * (2 / state.space.size[0]) - 1
        notes = np.column_stack(
            [effects.reals[heard, VALUE:], pan, effects.words[heard, CHANNEL] - BLEEP]
        )
        state.undo_log.set(state, "bleeps", [*state.bleeps, PlacedBleeps(notes, places)])
