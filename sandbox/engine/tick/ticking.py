"""One tick: sense, resolve, act, update."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sandbox.behaviour.seeding import generators
from sandbox.engine.code import migration
from sandbox.engine.code.attempts import Attempts
from sandbox.engine.code.reloading import Reloader
from sandbox.engine.code.roles import Failure
from sandbox.engine.code.runner import Runner
from sandbox.engine.problems import Cause
from sandbox.engine.store.calls.notes import NO_CALLS
from sandbox.engine.store.events import Events
from sandbox.engine.store.sound.settings import levels_of
from sandbox.engine.store.state import State
from sandbox.engine.tick import (
    becoming,
    claims,
    diffusion,
    moves,
    population,
    reruns,
    rounds,
    settling,
    steps,
)
from sandbox.engine.tick.native.running import NativeTicks
from sandbox.errors import BehaviourError, Problem
from sandbox.sounds import Bleep, Levels, Sample
from sandbox.space.answers import WASTED
from sandbox.space.chance import Occasion

SORT_EVERY, SORT_ABOVE = 32, 20_000  # ticks, and the agents that outgrow a processor's cache
_NOWHERE, _NO_EVENTS = np.zeros((0, 3)), Events(())


class TickReport(NamedTuple):
    tick: int
    sounds: list[Bleep | Sample] = []
    events: Events = _NO_EVENTS
    places: np.ndarray = _NOWHERE  # (n, dims): where the sounds were
    levels: Levels = {}


def needs_no_python(runner: Runner) -> bool:
    """Whether the next tick could pass whole in machine code, if its agents' code can."""
    state = runner.state
    if state.undo_log.recording or state.layers.owed or state.becoming:
        return False
    for role in runner.roles.values():
        version = role.version
        if role.owes_migration or (role.kind and role.kind.resettable):
            return False
        if version and (version.rounds or not version.proven or role.function("update")):
            return False
    return True


def natively(runner: Runner, native: NativeTicks, most: int) -> None:
    """Run whole ticks in machine code, until one needs Python."""
    state, undo_log = runner.state, runner.state.undo_log
    undo_log.finish_captures()
    undo_log.copies.clear()
    _sort_now_and_then(runner)
    if state.roster.total > SORT_ABOVE:
        most = min(most, SORT_EVERY - state.clock.tick % SORT_EVERY)
    undo_log.ticking = True
    try:
        _begin(runner)
        if native.ready(whole=True):
            native.run(most)
    finally:
        moves.forget(state)
        undo_log.ticking = False


def phases(
    reloader: Reloader, update: Callable[[], None], native: NativeTicks | None
) -> Iterator[str]:
    """Run a tick, setting aside any code that fails. Closing this early undoes the tick.

    `update` steps the nested worlds, and runs each file's function of that name. With `native`,
    the phases before it may pass as one.
    """
    runner, problems = reloader.runner, reloader.problems
    state, undo_log = runner.state, runner.state.undo_log
    undo_log.finish_captures()
    undo_log.copies.clear()
    _sort_now_and_then(runner)
    failures: list[Failure] = []
    depth, unrepeatable = undo_log.depth, generators.overlaps + undo_log.unrepeatable
    try:
        with undo_log:  # if the previous version fails too, the newer is put back
            undo_log.tidy_on_undo(runner.abandon)
            undo_log.ticking = True
            while True:
                try:
                    with undo_log:
                        migration.catch_up(runner)  # an attempt would remake its fields empty
                        yield from _tick(runner, update, native)
                    break
                except Failure as error:
                    failures.append(error)
                    role = error.role
                    if not (role and runner.roles.holds(role) and reloader.fall_back(role)):
                        raise
    except BehaviourError as error:
        found = [each.problem for each in failures]
        if not isinstance(error, Failure):
            found.append(Problem(error.message, error.file, error.line, tick=state.clock.tick))
        problems.report(Cause.TICK, found)
        raise (failures[0] if isinstance(error, Failure) else error) from None
    finally:
        undo_log.unwind(depth)
        undo_log.ticking = False
        runner.watchdog.forget_suspects()
    if failures or generators.overlaps + undo_log.unrepeatable != unrepeatable:
        undo_log.edited()  # running it again might not give the same, so its outcome is kept
    for each in failures:
        assert each.role
        problems.report(each.role.name, [*problems.of(each.role.name), each.problem])
    if problems.by_cause:
        problems.hold(Cause.TICK, [])
    for role in runner.roles.values():
        if role.version and not role.version.proven:
            role.version.proven = True
        if role.kind and role.kind.resettable:
            role.kind.resettable = set()


def _tick(runner: Runner, update: Callable[[], None], native: NativeTicks | None) -> Iterator[str]:
    state = runner.state
    for attempt in Attempts(state):
        with attempt:
            roles, first_newborn = list(runner.roles.values()), state.next_id
            _begin(runner)
            if state.tracer:
                state.tracer.follow(_up_to_births(runner))
            elif not (native and _up_to_births_natively(runner, native)):
                yield from _up_to_births(runner)
            for role in roles:
                for name in role.version.rounds if role.version else ():
                    rounds.run(runner, role, name, first_newborn)
            if state.becoming:
                becoming.carry_out(runner)
            steps.run(diffusion.spreading(state))
            update()
            state.undo_log.set(state.clock, "tick", state.clock.tick + 1)


def _up_to_births_natively(runner: Runner, native: NativeTicks) -> bool:
    if native.ready(whole=False) and native.keep() and native.run(1):
        runner.state.events.collect(list(runner.state.kinds))
        return True
    moves.forget(runner.state)
    _begin(runner)
    return False


def _up_to_births(runner: Runner) -> Iterator[str]:
    state = runner.state
    runs = [(role, slice(0, role.kind.count)) for role in runner.roles.values() if role.kind]
    sensed = runner.phase(Occasion.SENSE, runs)
    yield "sense"
    steps.run(moves.granting(state), runner.threads)
    if any(worker.claims.used[0] for worker in state.workers):
        steps.run(claims.resolving(state))
    yield "resolve"
    acted = runner.phase(Occasion.ACT, runs, sensed)
    batches = sensed.batches + acted.batches
    if state.tracer:
        state.tracer.effects = batches
    if acted.taken_back is not state.reruns:
        state.undo_log.set(state, "reruns", acted.taken_back)
    yield "act"
    if len(state.reruns.rows):
        batches, state.reruns = reruns.run_again(runner, Occasion.ACT, batches, state.reruns)
    settling.settle(runner, batches)


def _begin(runner: Runner) -> None:
    state = runner.state
    state.claims.clear()
    for table in state.links.tables.values():
        table.tidy()
    if state.reruns is not NO_CALLS:
        state.undo_log.set(state, "reruns", NO_CALLS)
    for worker in state.workers:
        worker.found.effort[WASTED] = worker.claims.used[0] = 0
    for role in runner.roles.values():
        role.seconds = 0.0
    for kind in state.kinds.values():
        if kind.asked:
            kind.asked = False
            state.roster.standing_array[kind.rows] = 0


def report(state: State, events: bool = True) -> TickReport:
    """Of the tick just ended."""
    heard, state.sounds = state.sounds, []
    places = _NOWHERE[:, : state.space.dims]
    return TickReport(
        state.clock.tick,
        [sound for each in heard for sound in each.sounds],
        state.events.report() if events else _NO_EVENTS,
        np.concatenate([each.places for each in heard]) if heard else places,
        levels_of(state.sound_settings, state.kinds) if state.sound_settings else {},
    )


def _sort_now_and_then(runner: Runner) -> None:
    state = runner.state
    due = state.clock.tick % SORT_EVERY == 0 and state.roster.total > SORT_ABOVE
    if not due or state.undo_log.recording:
        return
    linked = any(table.living for table in state.links.tables.values())
    for kind in state.kinds.values():
        version = runner.roles[kind.name].version
        # Those that stay put and pick from everyone, or have links, are reached sooner in id order.
        picks = linked or (version and version.lists_agents)
        by_id = picks and not (kind.mobile or kind.wanted_bins)
        if kind.count > SORT_ABOVE // 20 and not (
            by_id or kind.is_lattice() or kind.sorted_by_place
        ):
            population.sort_by_place(state, kind)
