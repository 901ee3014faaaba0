"""The update phase, up to the births: writes to others, deaths, moves, births."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sandbox.engine.code.attempts import Attempts, Retyped
from sandbox.engine.code.clashes.first_stores import FirstStores
from sandbox.engine.code.runner import Runner
from sandbox.engine.store.effects import (
    BLEEP,
    CHANNEL,
    DIE,
    STOP,
    TARGET,
    VALUE,
    WAVES,
    Effects,
)
from sandbox.engine.store.roster import DYING, Kind
from sandbox.engine.store.state import State
from sandbox.engine.tick import becoming, births, moves, population, reruns, writes
from sandbox.space.chance import Occasion

Runs = list[tuple[Kind, slice]]
MOST_GENERATIONS = 100  # of `init` spawning agents whose `init` spawns, in one tick


class PlacedBleeps(NamedTuple):
    notes: np.ndarray  # (n, 5): pitch, loudness, length, pan from -1 to 1, wave
    places: np.ndarray


def initialise(runner: Runner, runs: Runs) -> list[np.ndarray]:
    """Run `init` for these rows, and return its effects."""
    named = [(runner.roles[kind.name], rows) for kind, rows in runs]
    interpreter, watching = runner.interpreter, False
    batches: list[np.ndarray] = []
    try:
        for attempt in Attempts(runner.state):
            with attempt:
                interpreter.first_stores = stores = FirstStores() if watching else None
                first = runner.phase(Occasion.INIT, named)
                batches, taken_back = first.batches, first.taken_back
                if stores:
                    stores.put_in_place(runner.state, taken_back.rows, runner.context.agent)
                elif watching := first.wrote_fields:
                    raise Retyped
                if len(taken_back.rows):
                    batches, _ = reruns.run_again(runner, Occasion.INIT, batches, taken_back)
    finally:
        interpreter.first_stores = None
    return batches


def settle(runner: Runner, batches: list[np.ndarray], runs: Runs, newborn: bool = False) -> None:
    """Carry out the effects and moves of `runs`, then those of their children's `init`."""
    runner.context.mistakes.settle()
    with runner.blaming():
        for _ in range(MOST_GENERATIONS):
            brood = _settle_once(runner, batches, runs, newborn)
            if brood is None:
                return
            runs, newborn = brood.deliver(), True
            given = brood.fields("give")
            batches = initialise(runner, runs) if runs else []
            births.give(given)
        raise RecursionError(f"init has spawned {MOST_GENERATIONS} generations in one tick")


def _settle_once(
    runner: Runner, batches: list[np.ndarray], runs: Runs, newborn: bool
) -> births.Births | None:
    if not batches:
        _move(runner, runs, newborn)
        return None
    state, worker = runner.state, runner.state.workers[0]
    effects, worker.objects = Effects(batches, worker.objects), []
    report(state, effects)
    writes.land(runner.context, effects)
    writes.land_places(runner.context, effects)
    becoming.note(state, effects)
    dying = _mark_dying(state, effects)
    brood = births.spawned(state, effects)
    if brood:
        brood.hold_granted_cells()
    for kind, rows in dying:
        if kind.takes_room:
            state.cells.refresh()
            state.cells.note(kind, rows, present=False)
    _move(runner, runs, newborn)
    if brood:
        brood.place()
    for kind, rows in dying:
        population.kill(state, kind, rows)
    return brood


def _move(runner: Runner, runs: Runs, newborn: bool) -> None:
    state = runner.state
    pushed = [(kind, slice(0, kind.count)) for kind in state.kinds.values() if kind.pushed]
    moves.settle(
        state, runner.threads, [run for run in runs if not run[0].pushed] + pushed, newborn
    )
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


def report(state: State, effects: Effects) -> None:
    state.events.from_agents(effects, state.channels, list(state.kinds), state.strings)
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
