"""Running agents' calls one at a time: those of a round, or those that were taken back."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial

import numpy as np

from sandbox.behaviour.seeding import Seeded
from sandbox.engine.agent.classes import Mode
from sandbox.engine.code import tiers
from sandbox.engine.code.roles import Role
from sandbox.engine.code.runner import FaultedCall, Runner, may_make_fields
from sandbox.engine.store.calls.turns import CALL, TURN

FEW_RERUNS = 1000  # that Python gets through in less time than the compiler needs
RERUNS_A_TICK = 25  # that take as long as running the rest of a small tick from Python


class TurnRunner:
    """For one run through `state.turns.order`, in which kinds may be mixed."""

    def __init__(self, runner: Runner, mode: Mode, name: str) -> None:
        self._runner, self._classes, self._name = runner, runner.modes[mode], name
        self._turns, self._roster = runner.state.turns, runner.state.roster
        self._worker, self._interpreter = runner.state.workers[0], runner.interpreter
        self._turn = 0

    def run(self, calls: dict[Role, int]) -> list[np.ndarray]:
        """`calls` says how many each role has. Returns the effects that are yet to land."""
        with self._runner.timer.calls(next(iter(calls)), self._name, self._classes.mode):
            return self._as_a_phase(calls)

    def _as_a_phase(self, calls: dict[Role, int]) -> list[np.ndarray]:
        runner, state, succeeded = self._runner, self._runner.state, False
        began = time.perf_counter()
        self._interpreter.begin_phase()
        for table in state.links.tables.values():
            table.keep()
        try:
            codes = {role: self._machine_code(role, count) for role, count in calls.items()}
            interpreted = [
                role.version for role, code in codes.items() if role.version and not code
            ]
            for version in interpreted:
                self._interpreter.keep_top_level(version, self._name)
            with Seeded(state.clock.key, state.semantics) if interpreted else nullcontext():
                self._interpreter.guarded(next(iter(calls)), self._name, partial(self._run, codes))
            for version in interpreted:
                self._interpreter.release_kept(self._classes, version)
            if self._interpreter.waiting:
                raise self._interpreter.waiting
            self._turns.finish()
            runner.timer.had_turns(self._name, self._classes.mode, codes)
            succeeded = True
        finally:
            batches = runner.tidy(succeeded)
        for role, count in calls.items():
            role.seconds += (time.perf_counter() - began) * count / len(self._turns.order)
        return batches

    def _machine_code(self, role: Role, count: int) -> tiers.Compiled | None:
        runner, kind, version, name = self._runner, role.kind, role.version, self._name
        assert kind and version
        if runner.must_interpret:
            return None
        if self._classes.mode is Mode.RERUN and runner.tier == "auto":
            if not version.reruns and tiers.is_cached(self._classes, kind, version, name):
                version.reruns = FEW_RERUNS
            version.reruns += count if runner.background else max(count, RERUNS_A_TICK)
            if version.reruns <= FEW_RERUNS:
                return None
        code = runner.compiled(self._classes, kind, version, name)
        new = code.program and not code.program.loaded and self._classes.mode is Mode.ROUND
        if new and may_make_fields(kind, version, name):
            self._interpreter.guarded(role, name, partial(self._in_python, role, 1))
            code = runner.compiled(self._classes, kind, version, name)
        return runner.loaded(code, role, count)

    def _run(self, codes: dict[Role, tiers.Compiled | None]) -> None:
        runner, turns, watchdog = self._runner, self._turns, self._runner.watchdog
        for each in filter(None, codes.values()):
            runner.prepare(each)
        by_kind = {role.kind.number: (role, code) for role, code in codes.items() if role.kind}
        order, kind_of, stop, handed_over = turns.order, self._roster.kind_of, len(turns.order), 0
        traced = self._traced_turn(codes)
        while self._turn < stop:
            role, code = by_kind[kind_of[order[self._turn]]]
            if code is None or self._turn == traced:
                self._in_python(role, stop if code is None else traced + 1)
                continue
            entry = code.entry(self._worker)  # a profile may have replaced its program
            watchdog.native = True
            try:
                outcome = entry(self._turn, traced if self._turn < traced else stop)
            finally:
                watchdog.native = False
            if outcome >= 0:
                self._turn = outcome
                continue
            runner.timer.faulted()
            self._turn, made_room = turns.counters[TURN], turns.make_room()
            turns.take_back()
            runner.check_limits(self._worker, role, self._name)
            for table in runner.state.links.tables.values():
                table.take_back(turns.counters[CALL])
            in_python = partial(self._in_python, role, self._turn + 1)
            call = FaultedCall(outcome, code, self._classes, role, self._name, in_python)
            handed_over += runner.recover(self._worker, call, made_room)
        for code in filter(None, codes.values()) if runner.tier == "auto" else ():
            code.judge(handed_over, stop)

    def _traced_turn(self, roles: Iterable[Role]) -> int:
        """That of the agent which is being traced, or -1."""
        tracer = self._runner.state.tracer
        for role in roles if tracer else ():
            if (row := tracer.row_to_follow(self._classes, role, self._name)) is not None:
                return int(next(iter(np.flatnonzero(np.asarray(self._turns.order) == row)), -1))
        return -1

    def _in_python(self, role: Role, stop: int) -> None:
        """Until then, or until it is another kind's turn."""
        turns, kind_of, kind = self._turns, self._roster.kind_of, role.kind
        assert kind

        def rows() -> Iterator[int]:
            while self._turn < stop and kind_of[turns.order[self._turn]] == kind.number:
                row, self._turn = turns.begin(self._turn), self._turn + 1
                if row >= 0:
                    yield row

        self._interpreter.run(self._classes, role, self._name, rows())
