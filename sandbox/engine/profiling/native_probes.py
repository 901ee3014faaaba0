"""Timing and counting the ticks that pass in machine code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

from sandbox.engine.code.runner import Runner
from sandbox.engine.profiling import step_names as names
from sandbox.engine.profiling.accounts import WorldLedger
from sandbox.engine.profiling.ledger import (
    OWN_WORK,
    Account,
)
from sandbox.engine.profiling.step_times import StepTimes, go_round_timed
from sandbox.engine.tick import ticking
from sandbox.engine.tick.native import running
from sandbox.engine.tick.native.plan import TickPlan
from sandbox.engine.tick.native.running import NativeTicks
from sandbox.engine.tick.native.table import AgentsStep

Call = Callable[..., Any]

_GIVEN_UP = "ticks that machine code began, and left to Python"


class NativeProbes:
    def __init__(self, ledger: WorldLedger, ticks: Counter[str]) -> None:
        self._ledger, self._ticks = ledger, ticks
        self._times: dict[NativeTicks, tuple[StepTimes, Callable[[], None]]] = {}
        self._timing: StepTimes | None = None
        ledger.replace(ticking, "natively", self._whole_ticks)
        ledger.replace(ticking, "_up_to_births_natively", self._part_of_a_tick)
        ledger.replace(NativeTicks, "_go_round", self._native_ticks)
        ledger.replace(NativeTicks, "_leave", self._leave_native_ticks)
        ledger.replace(running, "go_round", self._go_round)

    def settle(self, only: NativeTicks | None = None) -> None:
        """Move the steps' times into the accounts, and let go of their plans."""
        for native in [only] if only else list(self._times):
            if known := self._times.pop(native, None):
                self._ledger.within(self._ledger.accounts[OWN_WORK], known[1])

    def _whole_ticks(self, natively: Call, runner: Runner, *arguments: Any) -> None:
        first = runner.state.clock.tick
        try:
            natively(runner, *arguments)
        finally:
            self._ticks["whole"] += (runner.state.clock.tick - first) * (not self._ledger.inner)

    def _part_of_a_tick(self, natively: Call, *arguments: Any) -> bool:
        done = natively(*arguments)
        self._ticks["partly"] += done and not self._ledger.inner
        return done

    def _native_ticks(self, go_round: Call, native: NativeTicks, plan: TickPlan) -> None:
        known = self._times.get(native)
        if not known or known[0].plan is not plan:
            self.settle(native)
            known = self._times[native] = self._ledger.within(
                self._ledger.accounts[OWN_WORK], self._times_for, native, plan
            )
        self._timing = known[0]
        go_round(native, plan)

    def _go_round(self, _: Call, *arguments: Any) -> int:
        """Until its steps' times are settled, all of this is the profile's own."""
        return self._ledger.within(
            self._ledger.accounts[OWN_WORK], go_round_timed, self._timing, *arguments
        )

    def _leave_native_ticks(
        self, leave: Call, native: NativeTicks, plan: TickPlan, *more: Any
    ) -> None:
        if plan.sensing <= (at := plan.table.at[0]) < plan.settling and native in self._times:
            lost = self._times[native][0].take_back(at)
            self._ledger.move(lost, self._ledger.accounts[OWN_WORK], self._ledger.step(_GIVEN_UP))
            self._ticks["given_up"] += not self._ledger.inner
        leave(native, plan, *more)

    def _times_for(
        self, native: NativeTicks, plan: TickPlan
    ) -> tuple[StepTimes, Callable[[], None]]:
        """And what moves them into the accounts, once the plan is done with."""
        times, runner, own = StepTimes(plan), native._runner, self._ledger.accounts[OWN_WORK]
        accounts, again = [], Account()
        for step in plan.table.steps:
            if isinstance(step, AgentsStep):
                accounts.append(self._ledger.accounts[self._ledger.function(step.role, step.name)])
            else:
                accounts.append(self._ledger.step(names.name_of(step)))
        roles = [runner.roles[kind.name] for kind in runner.state.roster.kinds]
        functions = [self._ledger.function(role, "act") for role in roles]

        def settle() -> None:
            cost, counted = times.cost_of_a_reading(), list(times.counted_reruns())
            for at, (step, account) in enumerate(zip(plan.table.steps, accounts, strict=True)):
                account = again if counted and names.runs_calls_again(step) else account
                self._ledger.move(max(times.spent[at] - cost * times.readings[at], 0), own, account)
                account.compiled += times.rows[at] * isinstance(step, AgentsStep)
            lines = [
                (functions[k], roles[k], runner.state.strings[line], n, True)
                for line, k, n in counted
            ]
            self._ledger.share_among(again, lines)

        return times, settle
