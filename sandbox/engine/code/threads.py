"""Sharing rows among threads. Agents cannot tell, so this is chosen for speed alone."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

from sandbox.engine.store.effects import Worker
from sandbox.engine.store.heap.memory import Arena
from sandbox.engine.store.state import State

WORTH_A_THREAD = 0.0002  # seconds of work; waking one takes about a quarter of that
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
        self._pool: ThreadPoolExecutor | None = None

    def share_out(self, start: int, stop: int, seconds_each: float) -> list[Share]:
        count, workers = stop - start, self.state.workers
        size = self.wanted or min(
            CORES - self.spare_cores, int(count * seconds_each / WORTH_A_THREAD)
        )
        size = min(size, count // FEWEST_ROWS)
        if size <= 1:
            return [Share(workers[0], start, stop)]
        while len(workers) < size:
            workers.append(Worker(self.state.roster, self.state.strings, Arena(self.state.heap)))
            workers[-1].found.make_room(len(self.state.roster.ids))
            workers[0].search.join(workers[-1].search)
            self._pool = None
        edges = [start + count * i // size for i in range(size + 1)]
        return [Share(workers[i], edges[i], edges[i + 1]) for i in range(size)]

    def run(self, work: Callable[[Worker, int, int], int], shares: list[Share]) -> list[int]:
        if len(shares) == 1:
            return [work(*shares[0])]
        if self._pool is None:
            self._pool = ThreadPoolExecutor(len(self.state.workers) - 1, "agents")
        jobs = [self._pool.submit(work, *share) for share in shares[1:]]
        try:
            return [work(*shares[0]), *(job.result() for job in jobs)]
        except BaseException:
            wait(jobs)  # nothing may be undone under a running thread
            raise
