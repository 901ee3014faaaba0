"""What one agent will do in the next tick, learnt by running that tick in a fork."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Any

from sandbox.behaviour import seeding
from sandbox.behaviour.own_classes import class_name
from sandbox.behaviour.tracing.silence import silenced
from sandbox.behaviour.tracing.steps import Trace
from sandbox.engine.code.roles import Role
from sandbox.engine.code.tracing.copies import Counterparts
from sandbox.engine.code.tracing.limits import MOST_ITEMS, MOST_STEPS
from sandbox.engine.code.tracing.recording import CallSteps
from sandbox.engine.code.tracing.tracer import AgentTracer
from sandbox.engine.forks.forking import P, forked
from sandbox.engine.forks.others_changes import OthersChanges
from sandbox.engine.parts import Parts
from sandbox.engine.store.calls.notes import file_and_line
from sandbox.engine.tick import ticking
from sandbox.errors import BehaviourError, Problem, located, problem_of

LinkMaker = Callable[[str, int, int], Any]


def traced(parts: P, agent: int, kind: str, link: LinkMaker, spare: P | None) -> tuple[Trace, P]:
    """Also returns the fork. As the next trace's `spare`, it has its code loaded already."""
    counterparts = Counterparts(
        lambda other: parts.runner.agent_by_id(other.id),
        lambda row: link(row.kind, *map(int, row._table.ends(row._own_row))),
        partial(_own_member, parts.roles[kind]),
    )
    with silenced(), seeding.kept():
        fork, uncopied = forked(parts, spare)
        fork.background, fork.state.clock.hearing = parts.background, False
        trace = _TracedTick(fork, fork.roles[kind], AgentTracer(agent, counterparts)).run()
    trace.notes += [f"{each}, so the real tick may differ" for each in uncopied]
    return trace, fork


def _own_member(role: Role, member: Enum) -> Enum:
    """The fork has its own copy of each class, whose members equal none of the world's."""
    classes = role.version.classes[class_name(type(member))] if role.version else []
    found = (each for cls in classes if issubclass(cls, Enum) for each in cls.__members__.values())
    return next((each for each in found if each.name == member.name), member)


class _TracedTick:
    def __init__(self, fork: Parts, role: Role, tracer: AgentTracer) -> None:
        self._fork, self._role, self._tracer = fork, role, tracer
        self._clash: str | None = None  # "file:line"
        self._others: OthersChanges | None = None

    def run(self) -> Trace:
        fork, role, tracer, state = self._fork, self._role, self._tracer, self._fork.state
        tick, ending = state.clock.tick, None
        role.previous = None  # its lines would not be those that the user is looking at
        state.tracer, tracer.after_phase = tracer, self._after
        try:
            # No agent's call comes after `update`, which may well write files.
            list(ticking.phases(fork.behaviours.reloader, lambda: None, None))
        except BehaviourError as error:
            ending = tracer.failures[-1].problem if tracer.failures else problem_of(error)
        finally:
            state.tracer = None
            del tracer.after_phase  # or the steps would wait for the collector
        calls = self._calls()
        trace = Trace((s for call in calls for s in call.steps), tracer.agent, role.name, tick)
        trace.problem = ending or next((each.problem for each in tracer.failures), None)
        trace.notes += self._notes(calls, ending is None)
        if problem := trace.problem:
            self._show_failure(trace, problem, ending is not None)
        return trace

    def _calls(self) -> list[CallSteps]:
        """In the tick's order. One that was cut is from an earlier attempt than the rest."""
        order = ["init", "sense", "act", *(self._role.version.rounds if self._role.version else ())]
        return sorted(
            self._tracer.calls.values(),
            key=lambda call: (call.run == "turn", _place_in(order, call.name), call.run),
        )

    def _after(self, phase: str) -> None:
        state, calls = self._fork.state, self._tracer.calls
        if phase == "sense":
            self._clash = None
        elif phase == "resolve" and (sensed := calls.get(("sense", "first"))):
            sensed.requests.resolved()
        elif phase == "act":
            self._others = OthersChanges(self._fork, self._tracer.agent, self._tracer.effects)
            for line in state.reruns.lines[state.reruns.ids == self._tracer.agent].tolist():
                self._clash = state.strings[line]
                for step in calls["act", "first"].steps if ("act", "first") in calls else ():
                    step.taken_back = True
        elif phase == "settle" and (row := self._tracer.row_in(self._role)) is not None:
            place = state.space.read(state.roster.pos, row)
            for call in reversed(self._calls()):  # its last move is the one that counts
                is_void = self._clash and (call.name, call.run) == ("act", "first")
                if not (is_void or call.is_cut) and call.requests.settled(place):
                    break

    def _notes(self, calls: list[CallSteps], completed: bool) -> list[str]:
        notes, agent = [], self._tracer.agent
        for call in calls:
            if call.is_cut:
                limit = f"{MOST_STEPS:,} steps, {MOST_ITEMS:,} items of containers or the timeout"
                notes.append(
                    f"{call.name} is cut after {len(call.steps):,} steps; the limit is {limit}"
                )
            elif not call.steps:
                notes.append(f"{call.name} has no lines to show")
        if self._clash:
            again = ("act", "rerun") in self._tracer.calls or not completed
            text = "act clashes here, over something that it read and then changed"
            text += "" if again else "; it is killed before it can run again"
            notes.append(located(text, *file_and_line(self._clash)))
        if completed and self._others:
            notes += self._others.notes([s for c in calls if c.run != "first" for s in c.steps])
        if completed:
            found = self._fork.inspection.locate(agent)
            if found is None:
                notes.append("it dies in this tick")
            elif found[0] is not self._role.kind:
                notes.append(f"it becomes a {found[0].name} in this tick")
            elif not calls:
                notes.append("its kind has no sense, act or round to run")
        return notes

    def _show_failure(self, trace: Trace, problem: Problem, is_final: bool) -> None:
        if problem.agent != trace.agent:
            after = "the tick fails" if is_final else "other code fails, and is set aside"
            trace.notes.append(f"{after}: {problem}")
            return
        trace.notes.append(f"it fails: {problem}")
        here = [step for step in trace if (step.file, step.line) == (problem.file, problem.line)]
        if failed := (here or trace)[-1:]:
            failed[0].error = failed[0].error or problem.message


def _place_in(order: list[str], name: str) -> int:
    return order.index(name) if name in order else 0
