"""Getting a sweep's runs done on one machine.

A thread only waits for a child process, which does the run. So a run that hangs or crashes costs
one row and never a worker, and a run cannot tell this machine from a cluster.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from sandbox.engine import CORES
from sandbox.errors import InputError, SandboxError
from sandbox.process.child import IDLE_LIFE, HeadlessChild

Task = tuple[int, dict[str, Any]]  # a run's index, and the arguments of `trial.run`
Outcome = tuple[int, dict[str, Any]]
Runner = Callable[[Iterable[Task]], Iterator[Outcome]]  # yields runs as they finish

_RUN = "sandbox.experiments.sweep.trial:run"
# The files that give a container's quota of processor time and its period, in cgroups 2 and 1.
_QUOTAS = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


class Pool:
    """As many processes as there are runs at a time, each reused until it is lost."""

    def __init__(self, size: int = 0) -> None:
        self._lock = threading.Lock()
        self._idle = {HeadlessChild(): time.monotonic() for _ in range(size)}  # and since when
        self._children = set(self._idle)
        self._closed = False

    def perform(self, index: int, arguments: dict[str, Any]) -> Outcome:
        child, said = self._take(), list[str]()
        try:
            outcome = child.call(_RUN, arguments, said.append, said.append)
        except SandboxError as error:
            outcome = {"error": str(error), "refused": isinstance(error, InputError)}
        with self._lock:
            self._check_still_wanted()  # else the error is of our own making
            self._idle[child] = time.monotonic()
        return index, outcome | {"said": said}

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children:
                child.close()

    def _take(self) -> HeadlessChild:
        with self._lock:
            self._check_still_wanted()
            while self._idle:
                child, since = self._idle.popitem()
                if child.process.poll() is None and time.monotonic() - since < IDLE_LIFE / 2:
                    return child
                self._children.remove(child)
                child.close()
            self._children.add(child := HeadlessChild())
            return child

    def _check_still_wanted(self) -> None:
        if self._closed:
            raise SandboxError("the sweep has ended")


def run_all(
    executor: Executor, perform: Callable[..., Outcome], queued: int, tasks: Iterable[Task]
) -> Iterator[Outcome]:
    """Only `queued` runs are submitted at a time, since there may be a million."""
    futures = (executor.submit(partial(perform, *task)) for task in tasks)
    running: set[Future[Outcome]] = set()
    while running := running | set(islice(futures, queued - len(running))):
        done, running = wait(running, 1, FIRST_COMPLETED)  # on Windows, Ctrl-C cannot end a wait
        yield from (future.result() for future in done)


@contextmanager
def local_runner(jobs: int | None, runs: int) -> Iterator[Runner]:
    """A `jobs` of -1 is every core, and -2 all but one."""
    jobs = jobs or -1
    size = min(jobs if jobs > 0 else max(_cores() + 1 + jobs, 1), runs)
    with ThreadPoolExecutor(size) as threads, closing(Pool(size)) as pool:
        yield partial(run_all, threads, pool.perform, 2 * size)


def _cores() -> int:
    for files in _QUOTAS:
        with suppress(OSError, ValueError):
            text = " ".join(Path("/sys/fs/cgroup", file).read_text() for file in files)
            quota, period = map(int, text.split())
            return min(CORES, math.ceil(quota / period)) if quota > 0 else CORES
    return CORES
