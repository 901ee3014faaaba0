"""Which calls are followed, in work that may start again several times."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from sandbox.behaviour.tracing.steps import RunName, TraceStep
from sandbox.behaviour.tracing.text import values_text
from sandbox.engine.agent.classes import AgentClasses, Mode
from sandbox.engine.code.roles import Failure, Role
from sandbox.engine.code.tracing.copies import Counterparts
from sandbox.engine.code.tracing.limits import MOST_STEPS, TooLong
from sandbox.engine.code.tracing.recording import CallSteps
from sandbox.engine.code.watchdog import Timeout, Watchdog
from sandbox.errors import ProblemStep

MOST_LINES = 60  # that a problem holds
SECOND_TIMEOUT = 0.25  # seconds, for a call that has run out of time once
_RUNS: dict[Mode, RunName] = {Mode.TOGETHER: "first", Mode.RERUN: "rerun", Mode.ROUND: "turn"}
AgentFunction = Callable[[Any, Any], Any]


class AgentTracer:
    """While this is `State.tracer`, that agent's calls run in Python and leave their steps here."""

    def __init__(
        self, agent: int, counterparts: Counterparts | None = None, is_endless: bool = False
    ) -> None:
        self.agent, self._counterparts = agent, counterparts or Counterparts()
        self.calls: dict[tuple[str, RunName], CallSteps] = {}
        self.failures: list[Failure] = []
        self.effects: list[np.ndarray] = []  # of all first runs
        self._is_endless = is_endless
        self.after_phase: Callable[[str], None] = lambda phase: None

    def follow(self, phases: Iterable[str]) -> None:
        """One attempt at a tick, up to its rounds."""
        self.calls = {key: call for key, call in self.calls.items() if call.is_cut}
        for phase in phases:
            self.after_phase(phase)
        self.after_phase("settle")

    def row_in(self, role: Role) -> int | None:
        """Its row, if it is of that kind."""
        kind = role.kind
        assert kind
        found = np.flatnonzero(kind.ids == self.agent)
        return kind.base + int(found[0]) if len(found) else None

    def row_to_follow(self, classes: AgentClasses, role: Role, name: str) -> int | None:
        """A call that was cut is left to its own tier."""
        call = self.calls.get((name, _RUNS[classes.mode]))
        return None if call and call.is_cut else self.row_in(role)

    def awaits(self, classes: AgentClasses, role: Role, name: str) -> bool:
        """Whether it has yet to begin that call."""
        return (name, _RUNS[classes.mode]) not in self.calls and self.row_in(role) is not None

    def around(
        self,
        function: AgentFunction,
        classes: AgentClasses,
        role: Role,
        name: str,
        watchdog: Watchdog,
    ) -> AgentFunction:
        version, run = role.version, _RUNS[classes.mode]
        assert version

        def followed(me: Any, world: Any) -> None:
            if me.id != self.agent or ((known := self.calls.get((name, run))) and known.is_cut):
                function(me, world)
                return
            call = CallSteps(classes.context, version, name, run, self._counterparts)
            self.calls[name, run], fuse = call, watchdog.fuse
            try:
                watchdog.fuse = SECOND_TIMEOUT if self._is_endless else fuse
                call.follow(function, me, world)
            except Timeout:  # it may be quick enough without probes, or in machine code
                call.is_cut = True
                raise TooLong from None
            finally:
                watchdog.fuse = fuse

        return followed

    def steps_before(self, failure: Failure) -> tuple[ProblemStep, ...]:
        """Of a run that has failed in the same way, or been cut."""
        problem, calls = failure.problem, list(self.calls.values())
        if calls and calls[-1].is_cut and not failure.timed_out:
            text = f"the call is too long to show values for; the limit is {MOST_STEPS:,} steps"
            return (ProblemStep(problem.file or "", problem.line or 1, text),)
        latest: dict[tuple[str, int], TraceStep] = {}
        for call in calls:
            taken_back = call.run == "first" and (call.name, "rerun") in self.calls
            for step in () if taken_back else call.steps:
                is_unfinished = call.is_cut and step is call.steps[-1] and not step.text
                earlier = latest.pop((step.file, step.line), step)
                latest[step.file, step.line] = earlier if is_unfinished else step
        failed = None if failure.timed_out else latest.get((problem.file or "", problem.line or 0))
        return tuple(
            ProblemStep(step.file, step.line, _values_at(step) if step is failed else step.text)
            for step in list(latest.values())[-MOST_LINES:]
        )


def _values_at(failed: TraceStep) -> str:
    """The problem has the message already."""
    return values_text(failed.read | failed.values)
