"""One tick: sense, resolve, act, update."""

from __future__ import annotations

import time
import zlib
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sandbox.behaviour.seeding import Seeded, generators
from sandbox.engine.code.attempts import Attempts
from sandbox.engine.code.roles import Failure, Role, failure
from sandbox.engine.store import population
from sandbox.engine.store.effects import CHANNEL, CLAIM, Overcrowded
from sandbox.engine.store.events import Events
from sandbox.engine.tick import moves, settling
from sandbox.errors import BehaviourError, Problem
from sandbox.space.chance import Occasion

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine

SORT_EVERY, SORT_ABOVE = 32, 20_000  # ticks, and the agents that outgrow a processor's cache
_SILENCE = np.zeros((0, 5))


class TickReport(NamedTuple):
    tick: int
    bleeps: np.ndarray = _SILENCE  # (n, 5): pitch, loudness, length, pan from -1 to 1, wave
    events: Events = Events(())
    places: np.ndarray = _SILENCE  # (n, dims): where each bleep was


def phases(engine: Engine) -> Generator[str, None, None]:
    """Run a tick, setting aside any code that fails. Closing this early undoes the tick."""
    state, reloader = engine.state, engine.reloader
    _sort_now_and_then(engine)
    failures: list[Failure] = []
    depth, unrepeatable = state.undo_log.depth, generators.overlaps + engine.swaps
    try:
        with state.undo_log:  # if the previous version fails too, the newer is put back
            state.undo_log.on_undo(engine.runner.abandon)
            state.events.ticking = True
            while True:
                try:
                    with state.undo_log:
                        engine.pay_debts()  # not in an attempt, which would remake its fields empty
                        yield from _tick(engine)
                    break
                except Failure as error:
                    failures.append(error)
                    if not (
                        engine.owns(error.role) and error.role and reloader.fall_back(error.role)
                    ):
                        raise
    except BehaviourError as error:
        if not isinstance(error, Failure):
            failures.append(
                Failure(Problem(error.message, error.file, error.line, tick=engine.tick))
            )
        engine.pause_on([each.problem for each in failures])
        raise (failures[0] if isinstance(error, Failure) else error) from None
    finally:
        state.undo_log.unwind(depth)
        state.events.ticking = False
    if generators.overlaps + engine.swaps != unrepeatable:
        engine.edited()  # running it again might not give the same, so its outcome is kept
    for each in failures:
        assert each.role
        engine.edited()
        reloader.report(each.role, [*each.role.problems, each.problem])
    _complete(engine)
    yield "update"


def _tick(engine: Engine) -> Iterator[str]:
    state, runner = engine.state, engine.runner
    for attempt in Attempts(state):
        with attempt:
            roles = [role for role in engine.roles.values() if role.kind]
            runs = [(role, slice(0, role.kind.count)) for role in roles if role.kind]
            _begin(engine)
            batches = runner.phase(Occasion.SENSE, runs)
            yield "sense"
            moves.resolve(state)
            batches = _resolve_claims(engine, batches)
            yield "resolve"
            batches += runner.phase(Occasion.ACT, runs)
            yield "act"
            settle(engine, batches, [(kind, slice(0, kind.count)) for kind in state.kinds.values()])
            state.layers.diffuse_and_decay()
            for child in engine.inner.values():
                _step_inner(engine, child)
            run_hooks(engine, "update", list(engine.roles.values()))
            state.undo_log.set(state.clock, "tick", state.clock.tick + 1)


def _begin(engine: Engine) -> None:
    state = engine.state
    state.claims.clear()
    for role in engine.roles.values():
        role.seconds = 0.0
    for kind in state.kinds.values():
        if kind.asked:
            kind.asked = False
            state.roster.standing_array[kind.rows] = 0


def _resolve_claims(engine: Engine, batches: list[np.ndarray]) -> list[np.ndarray]:
    """Returns the other effects."""
    claimed = [batch[:, CHANNEL] == CLAIM for batch in batches]
    if not any(each.any() for each in claimed):
        return batches
    pairs = list(zip(batches, claimed, strict=True))
    parts = [batch if mask.all() else batch[mask] for batch, mask in pairs]
    asked = np.concatenate(parts) if parts[1:] else parts[0]
    engine.state.claims.resolve(asked, engine.state.key(Occasion.CLAIMS))
    return [batch[~mask] for batch, mask in pairs if not mask.all()]


def settle(
    engine: Engine, batches: list[np.ndarray], runs: settling.Runs, newborn: bool = False
) -> None:
    try:
        settling.settle(engine.state, batches, runs, lambda born: initialise(engine, born), newborn)
    except (ArithmeticError, RecursionError, TypeError, ValueError) as error:
        # What several agents did between them has no one line, so the newest code answers for it.
        suspects = [role for role in engine.roles.values() if role.kind and role.version]
        if not suspects:
            raise
        role = min(suspects, key=lambda each: bool(each.version and each.version.proven))
        assert role.version
        raise failure(error, role, role.version, "act", engine.tick, engine.timeout) from error


def initialise(engine: Engine, runs: settling.Runs) -> list[np.ndarray]:
    batches: list[np.ndarray] = []
    for attempt in Attempts(engine.state):
        with attempt:
            named = [(engine.roles[kind.name], rows) for kind, rows in runs]
            batches = engine.runner.phase(Occasion.INIT, named)
    return batches


def _step_inner(engine: Engine, child: Engine) -> None:
    if child.stopped is None:
        child.hearing = engine.hearing
        report = child.step()
        engine.state.notices.extend(child.state.notices)
        child.state.notices.clear()
        if len(report.bleeps) and child.parent:
            places = np.tile(child.parent[1], (len(report.bleeps), 1))
            heard = [*engine.state.bleeps, settling.PlacedBleeps(report.bleeps, places)]
            engine.state.undo_log.set(engine.state, "bleeps", heard)


def run_hooks(engine: Engine, name: str, roles: list[Role]) -> None:
    """Each file's `setup` or `update`, once however many kinds share it. The rules go last."""
    having = [role for role in roles if role.function(name) and not role.awaited]
    if not having:
        return
    state = engine.state
    by_file: dict[Any, Role] = {}
    for role in sorted(having, key=lambda role: role.kind is None):
        by_file.setdefault(role.home_of(name), role)
    with engine.edits.at_work(Occasion.SETUP if name == "setup" else Occasion.UPDATE):
        for number, role in enumerate(by_file.values()):
            began = time.perf_counter()
            key = state.key(Occasion.UPDATE) + number
            if name == "setup" and state.semantics > 1:  # each file's may run by itself
                key = state.key(Occasion.SETUP) + zlib.crc32(role.name.encode())
            with Seeded(key, state.semantics):
                _run_hook(engine, role, name)
            role.seconds += time.perf_counter() - began


def _run_hook(engine: Engine, role: Role, name: str) -> None:
    version, watchdog = role.version, engine.watchdog
    assert version
    engine.runner.keep_top_level(version, name)
    outer = watchdog.enter(version.source.file, role.name, name, per_agent=False)
    try:
        try:
            version.functions[name](engine.facade)
            engine.edits.return_borrowed()
        finally:
            watchdog.leave(outer)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        found = failure(error, role, version, name, engine.tick, engine.timeout)
        if isinstance(error, Overcrowded):
            raise Overcrowded(found.message, found.file, found.line) from None
        raise found from None


def _complete(engine: Engine) -> None:
    state = engine.state
    for role in engine.roles.values():
        if role.version and not role.version.proven:
            role.version.proven = True
        if role.kind and role.kind.resettable:
            role.kind.resettable = set()
    engine.pause_on([])
    engine.edits.new_tick()
    engine.record_readings()
    heard, state.bleeps = state.bleeps, []
    notes = np.concatenate([each.notes for each in heard]) if heard else _SILENCE
    places = (
        np.concatenate([each.places for each in heard])
        if heard
        else _SILENCE[:, : state.space.dims]
    )
    engine.last_report = report = TickReport(engine.tick, notes, state.events.report(), places)
    for listener in list(engine.listeners):
        listener(report)


def _sort_now_and_then(engine: Engine) -> None:
    state = engine.state
    due = state.clock.tick % SORT_EVERY == 0 and state.roster.total > SORT_ABOVE
    if due and not state.undo_log.recording:
        for kind in state.kinds.values():
            if kind.count > SORT_ABOVE // 20 and not kind.is_lattice() and not kind.sorted_by_place:
                population.sort_by_place(state, kind)
