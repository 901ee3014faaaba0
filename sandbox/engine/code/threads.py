"""Sharing rows among threads. Agents cannot tell, so this is chosen for speed alone."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import NamedTuple

from sandbox.engine.code import team
from sandbox.engine.code.team import CODE, JOB_WORDS, RESULT, Team
from sandbox.engine.store.effects import Worker
from sandbox.engine.store.heap.memory import Arena
from sandbox.engine.store.state import State

WORTH_A_THREAD = 0.0001  # seconds of work; waking one takes about half of that
FEWEST_ROWS = 32
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Share(NamedTuple):
    worker: Worker
    start: int
    stop: int


class Threads:
    def __init__(self, state: State, wanted: int | None) -> None:
        self.state, self.wanted = state, wanted  # None is as many as pay
        self.spare_cores = 0
        self.spare_up_to = math.inf  # seconds of work; more than that has every core
        self.team = Team(1, spins=False)

    def size_for(self, count: int, seconds_each: float) -> int:
        """How many are to share that many rows. They are ready afterwards."""
        work = count * seconds_each
        cores = CORES - self.spare_cores * (work <= self.spare_up_to)
        size = self.wanted or min(cores, int(work / WORTH_A_THREAD))
        size, state = min(size, count // FEWEST_ROWS), self.state
        if size <= 1:
            return 1
        while len(workers := state.workers) < size:
            workers.append(Worker(state.roster, state.strings, Arena(state.heap)))
            workers[-1].found.make_room(len(state.roster.ids))
            workers[0].search.join(workers[-1].search)
        if self.team.size < size:
            self.team = Team(size, spins=size <= CORES)
        self.team.start()
        return size

    def share_out(self, start: int, stop: int, seconds_each: float) -> list[Share]:
        size = self.size_for(count := stop - start, seconds_each)
        edges = [start + count * i // size for i in range(size + 1)]
        return [Share(self.state.workers[i], edges[i], edges[i + 1]) for i in range(size)]

    def run(self, calls: Sequence[Sequence[int]]) -> list[int]:
        """Each is the address of some machine code, and then its arguments."""
        jobs = self.team.jobs
        for number, call in enumerate(calls):
            for at, word in enumerate(call, number * JOB_WORDS + CODE):
                jobs[at] = word
        team.finish(self.team, len(calls))
        return [jobs[number * JOB_WORDS + RESULT] for number in range(len(calls))]
