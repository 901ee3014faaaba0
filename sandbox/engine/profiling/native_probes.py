"""Timing and counting the ticks that pass in machine code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from sandbox.engine.code.team import Team
from sandbox.engine.engine import Engine
from sandbox.engine.profiling import step_names as names
from sandbox.engine.profiling.accounts import WorldLedger
from sandbox.engine.profiling.ledger import OWN_WORK, Account
from sandbox.engine.profiling.step_times import StepTimes, go_round_timed
from sandbox.engine.store.roster import Roster
from sandbox.engine.tick.native.plan import TickPlan
from sandbox.engine.tick.native.running import TickTimer
from sandbox.engine.tick.native.table import AgentsStep

_GIVEN_UP = "ticks that machine code began, and left to Python"


class NativeProbes:
    """The times of each world's latest plan, until they are moved into the accounts."""

    def __init__(self, ledger: WorldLedger) -> None:
        self._ledger, self._own = ledger, ledger.accounts[OWN_WORK]
        self._times: dict[Engine, tuple[StepTimes, Callable[[], None]]] = {}

    def settle(self, only: Engine | None = None) -> None:
        """Move the steps' times into the accounts, and let go of their plans."""
        for engine in [only] if only else list(self._times):
            if known := self._times.pop(engine, None):
                with self._ledger.within(self._own):
                    known[1]()

    def times_of(self, engine: Engine, plan: TickPlan) -> StepTimes:
        if engine not in self._times or self._times[engine][0].plan is not plan:
            self.settle(engine)
            with self._ledger.within(self._own):
                self._times[engine] = self._times_for(engine, plan)
        return self._times[engine][0]

    def _times_for(self, engine: Engine, plan: TickPlan) -> tuple[StepTimes, Callable[[], None]]:
        """And what moves them into the accounts, once the plan is done with."""
        times, ledger, own = StepTimes(plan), self._ledger, self._own
        accounts, again = [], Account()
        for step in plan.table.steps:
            if isinstance(step, AgentsStep):
                accounts.append(ledger.accounts[ledger.function(engine, step.role, step.name)])
            else:
                accounts.append(ledger.step(names.name_of(step)))
        roles = [engine.roles[kind.name] for kind in engine.state.roster.kinds]
        functions = [ledger.function(engine, role, "act") for role in roles]

        def settle() -> None:
            cost, counted = times.cost_of_a_reading(), list(times.counted_reruns())
            for at, (step, account) in enumerate(zip(plan.table.steps, accounts, strict=True)):
                account = again if counted and names.runs_calls_again(step) else account
                ledger.move(max(times.spent[at] - cost * times.readings[at], 0), own, account)
                account.compiled += times.rows[at] * isinstance(step, AgentsStep)
            lines = [
                (functions[k], roles[k], engine.state.strings[line], n, True)
                for line, k, n in counted
            ]
            ledger.share_among(again, lines)

        return times, settle


class TickProbes(TickTimer):
    """Of one world. `ticks` counts them by how they passed."""

    def __init__(
        self, ledger: WorldLedger, engine: Engine, native: NativeProbes, ticks: Counter[str]
    ) -> None:
        self._ledger, self._engine, self._native, self._ticks = ledger, engine, native, ticks
        self._own = ledger.accounts[OWN_WORK]

    def go_round(self, plan: TickPlan, team: Team, roster: Roster, until: int) -> int:
        """Until its steps' times are settled, all of this is the profile's own."""
        if not self._ledger.is_following():
            return super().go_round(plan, team, roster, until)
        times = self._native.times_of(self._engine, plan)
        with self._ledger.within(self._own):
            return go_round_timed(times, plan.table, team, roster, until)

    def left(self, plan: TickPlan, gave_up: bool) -> None:
        self._ticks["whole" if plan.whole else "partly"] += plan.progress.ticks
        if gave_up and self._ledger.is_following():
            lost = self._native.times_of(self._engine, plan).take_back(plan.table.at[0])
            self._ledger.move(lost, self._own, self._ledger.step(_GIVEN_UP))
            self._ticks["given_up"] += 1
