"""A list of steps as a table of calls, and the loop that goes round it."""

from __future__ import annotations

from array import array
from typing import Any, NamedTuple

from sandbox.compiler.program import Program
from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.machine import call_at
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.engine.code.roles import Role
from sandbox.engine.code.team import CODE, FIRST_ARGUMENT, JOB_WORDS, Team, finish
from sandbox.engine.code.threads import Threads
from sandbox.engine.code.tiers import Compiled
from sandbox.engine.store.effects import Worker
from sandbox.engine.store.roster import BASE, COUNT, RUN_WORDS, Kind, Roster
from sandbox.engine.tick.steps import KernelStep, RowStep, words_of

# After a call's address and its six arguments: for one over rows, where its kind's run is, how many
# threads share it, and where their first arguments are.
_RUN, _THREADS, _FIRSTS, _WIDTH = range(7, 11)


class AgentsStep(NamedTuple):
    """A function of a behaviour, for each agent of its kind."""

    role: Role
    kind: Kind
    name: str
    code: Compiled

    @property
    def program(self) -> Program:
        assert self.code.program
        return self.code.program

    def size_for(self, threads: Threads) -> int:
        return threads.size_for(self.kind.count, self.code.seconds_each)


AnyStep = KernelStep | RowStep | AgentsStep


class CallTable(Record):
    VOLATILE = ("at",)
    at: memoryview  # the step under way, or the next
    calls: memoryview
    firsts: memoryview

    def __init__(self, steps: list[AnyStep], workers: list[Worker]) -> None:
        super().__init__()
        self.steps, self._workers, self._linked = steps, len(workers), list[Any]()
        self.over_rows = [(i, each) for i, each in enumerate(steps) if type(each) is not KernelStep]
        calls, firsts = array("q"), array("q")
        for step in steps:
            if isinstance(step, AgentsStep):
                self._linked += (entries := [step.code.entry(worker) for worker in workers])
                words, own = [entries[0].code._as_parameter_], [each.links for each in entries]
            else:
                words = words_of(step.kernel, step.arguments)
                own = words[1:2] * len(workers)
            if isinstance(step, KernelStep):
                calls.extend([*words, *_PADDING][:_RUN] + [-1, 0, 0])
            else:
                calls.extend([words[0], 0, 0, 0, *words[2:], *_PADDING][:_RUN])
                calls.extend([RUN_WORDS * step.kind.number, 1, len(firsts)])
                firsts.extend(own)
        self.at, self.calls, self.firsts = (
            memoryview(each) for each in (array("q", [0]), calls, firsts)
        )

    def share_out(self, threads: Threads) -> bool:
        """Returns whether it was made for that many threads."""
        most = 1
        for i, step in self.over_rows:
            self.calls[i * _WIDTH + _THREADS] = size = step.size_for(threads)  # type: ignore[union-attr]
            most = max(most, size)
        return most <= self._workers

    def threads_of(self, step: int) -> int:
        return self.calls[step * _WIDTH + _THREADS]


_PADDING = [0] * 6


@kernel
def go_round(table: CallTable, team: Team, roster: Roster, until: int) -> int:
    """From step `at`, until it comes to that one, or one gives a result other than 0."""
    step = table.at[0]
    while step != until:
        if result := take_step(table, team, roster, step):
            return result
        table.at[0] = step = step_after(table, step)
    return 0


@unchecked
def step_after(table: CallTable, step: int) -> int:
    return step + 1 if (step + 1) * _WIDTH < len(table.calls) else 0


@unchecked
def rows_of_step(table: CallTable, roster: Roster, step: int) -> int:
    run = table.calls[step * _WIDTH + _RUN]
    return roster.runs[run + COUNT] if run >= 0 else 0


@unchecked
def take_step(table: CallTable, team: Team, roster: Roster, step: int) -> int:
    calls, at = table.calls, step * _WIDTH
    code, run, size = calls[at], calls[at + _RUN], calls[at + _THREADS]
    d, e, f = calls[at + 4], calls[at + 5], calls[at + 6]
    if run < 0:
        return call_at(code, calls[at + 1], calls[at + 2], calls[at + 3], d, e, f)
    base, count, firsts = roster.runs[run + BASE], roster.runs[run + COUNT], calls[at + _FIRSTS]
    if size == 1:
        return call_at(code, table.firsts[firsts], base, base + count, d, e, f)
    for i in range(size):
        start, stop = base + count * i // size, base + count * (i + 1) // size
        team.jobs[i * JOB_WORDS + CODE] = code
        for word, value in enumerate((table.firsts[firsts + i], start, stop, d, e, f)):
            team.jobs[i * JOB_WORDS + FIRST_ARGUMENT + word] = value
    return finish(team, size)
