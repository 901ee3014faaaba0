"""The update phase, up to the births: writes to others, deaths, moves, births."""

from __future__ import annotations

from functools import partial

import numpy as np

from sandbox.engine.agent.context import AgentContext
from sandbox.engine.code.attempts import Attempts, Retyped
from sandbox.engine.code.clashes.first_stores import FirstStores
from sandbox.engine.code.runner import Runner
from sandbox.engine.store.effects import DIE, SPAWN, STOP, VALUE
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.store.sound.effects import sounds_in
from sandbox.engine.store.state import State
from sandbox.engine.store.visuals.lines import lines_in
from sandbox.engine.tick import becoming, births, deaths, moves, reruns, steps
from sandbox.engine.tick.moves import Runs
from sandbox.engine.tick.steps import Steps, Work
from sandbox.engine.tick.writes import fields, places
from sandbox.space.chance import Occasion

MOST_GENERATIONS = 100  # of `init` spawning agents whose `init` spawns, in one tick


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


def settling(context: AgentContext, work: Work, runs: Runs | None, newborn: bool) -> Steps:
    """The sorted effects, and the moves of these rows or of all."""
    state = context.state
    yield from fields.landing(context, work)
    yield partial(places.land, context)
    if work.deaths:
        yield deaths.listing(state)
    dying = list(work.dying()) if work.deaths else []
    if work.spawns:
        yield births.listing(state)
    for kind in dying:
        yield from deaths.vacating(state, kind)
    yield from moves.settling(state, runs, newborn)
    if work.spawns:
        yield from births.placing(state)
    for kind in dying:
        yield from deaths.killing(state, kind)
    if work.spawns:
        yield from births.delivering(state, work)


def settle(
    runner: Runner, batches: list[np.ndarray], runs: Runs | None = None, newborn: bool = False
) -> None:
    """Carry out the effects and moves of `runs` or of all, then those of the children's `init`."""
    state, worker = runner.state, runner.state.workers[0]
    runner.context.mistakes.settle()
    with runner.blaming():
        for _ in range(MOST_GENERATIONS):
            if not batches:
                _run(runner, moves.settling(state, runs, newborn))
                return
            effects, worker.objects = state.effects.hold(batches, worker.objects), []
            report(state, effects)
            becoming.note(state, effects)
            kinds = partial(deaths.listed, state), partial(births.counted, state)
            work = Work(
                effects.present(), bool(effects.span(DIE)), bool(effects.span(SPAWN)), *kinds
            )
            _run(runner, settling(runner.context, work, runs, newborn))
            if not work.spawns:
                return
            if not (runs := births.strangers(state)):
                steps.run(births.giving(state, work, "give"))
                return
            given, newborn = births.given(state), True
            batches = initialise(runner, runs)
            births.give(given)
        raise RecursionError(f"init has spawned {MOST_GENERATIONS} generations in one tick")


def _run(runner: Runner, some: Steps) -> None:
    state = runner.state
    steps.run(some, runner.threads)
    state.follow_changes()
    if state.events.turnover.used:
        state.events.collect(list(state.kinds))


def report(state: State, effects: Effects) -> None:
    state.events.from_agents(effects, list(state.kinds), state.strings)
    if (stops := effects.on(STOP)) is not None and state.stopped is None:
        state.undo_log.set(state, "stopped", state.strings[effects.words[stops[0], VALUE]])
    if (lines := lines_in(effects, state.roster)) is not None:
        shown_at = state.clock.tick + state.undo_log.ticking
        state.undo_log.set(state, "visuals", state.visuals.with_lines(shown_at, lines))
    if heard := sounds_in(effects, state):
        state.undo_log.set(state, "sounds", [*state.sounds, heard])
