"""Landing the calls that did not clash, and running the others again, one at a time."""

from __future__ import annotations

import numpy as np

from sandbox.engine.agent.classes import Mode
from sandbox.engine.code.runner import NAMES, Runner
from sandbox.engine.code.turn_runner import TurnRunner
from sandbox.engine.store.calls.notes import Calls
from sandbox.engine.store.effects import DIE, LINKING, TARGET, WRITES, are_own
from sandbox.engine.tick import steps
from sandbox.engine.tick.writes import fields
from sandbox.space.chance import Occasion, draw
from sandbox.space.sorting import among


def run_again(
    runner: Runner, occasion: Occasion, batches: list[np.ndarray], calls: Calls
) -> tuple[list[np.ndarray], Calls]:
    """Returns the effects that are left to settle, and the calls that did run again."""
    state, roster, turns = runner.state, runner.state.roster, runner.state.turns
    deaths = np.zeros((0, 3), np.int64)
    if batches:
        effects = state.effects.hold(batches, state.workers[0].objects)
        with runner.blaming():
            steps.run(
                fields.landing(
                    runner.context, steps.Work(effects.present(), effects.on(DIE) is not None)
                )
            )
        batches = effects.without(WRITES + LINKING)
        if (positions := effects.on(DIE)) is not None:
            deaths = effects.words[positions]
    order = state.shuffler.positions(draw(state.key(Occasion.RERUNS), occasion, 0), calls.ids)
    if len(deaths):
        killed = deaths[~are_own(deaths, roster), TARGET]
        order = order[~among(calls.rows[order], killed)]
    rows = calls.rows[order]
    if len(rows):
        counts = np.bincount(calls.kinds[order] if len(deaths) else calls.kinds).tolist()
        turns.start(rows, state.next_id, state.max_agents)
        if len(deaths):
            turns.count_as_dead(np.unique(deaths[:, TARGET]))
        state.clock.phase, state.clock.key = int(occasion), state.key(occasion)
        roles = {runner.roles[k.name]: n for k, n in zip(roster.kinds, counts, strict=False) if n}
        batches = batches + TurnRunner(runner, Mode.RERUN, NAMES[occasion]).run(roles)
        turns.clear()
    calls = that_ran(calls, order, rows)
    runner.timer.ran_again(NAMES[occasion], calls)
    return batches, calls


def that_ran(calls: Calls, order: np.ndarray, rows: np.ndarray) -> Calls:
    """`order` has the place in `calls` of each turn, and `rows` -1 for any that was passed over."""
    if len(rows) == len(calls.rows) and rows.min() >= 0:
        return calls
    return Calls(*(each[order[rows >= 0]] for each in calls))
