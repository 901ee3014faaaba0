"""Getting a sweep's runs done on one machine.

A joblib task only minds a guarded process, which does the run. So a run that hangs or crashes
costs one row and never a worker, and a run cannot tell this machine from a cluster.
"""

from __future__ import annotations

import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sandbox.errors import InputError, SandboxError
from sandbox.process.child import IDLE_LIFE, Child

Task = tuple[int, dict[str, Any]]  # a run's index, and the arguments of `trial.run`
Outcome = tuple[int, dict[str, Any]]
Runner = Callable[[Iterable[Task]], Iterator[Outcome]]  # yields runs as they finish


class _Member:
    """A guarded process, and what its present run has printed."""

    def __init__(self) -> None:
        self._said: list[str] = []
        self._last_used = time.monotonic()
        self.guard = Child(lambda text: self._said.append(text[:-1]), self._said.append)

    @property
    def fit(self) -> bool:
        return self.guard.alive and time.monotonic() - self._last_used < IDLE_LIFE / 2

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            outcome = self.guard.call("sandbox.experiments.sweep.trial:run", **arguments)
        except SandboxError as error:
            outcome = {"error": str(error), "refused": isinstance(error, InputError)}
        outcome["said"] = self._said.copy()
        self._said.clear()
        self._last_used = time.monotonic()
        return outcome


class Pool:
    """As many processes as there are runs at a time, each reused until it is lost."""

    def __init__(self, size: int = 0) -> None:
        self._lock = threading.Lock()
        self._idle = [_Member() for _ in range(size)]
        self._hired = set(self._idle)
        self._dismissed = False

    def perform(self, index: int, arguments: dict[str, Any]) -> Outcome:
        hand = self._take()
        outcome = hand.perform(arguments)
        with self._lock:
            self._check_still_wanted()  # else the error is of our own making
            self._idle.append(hand)
        return index, outcome

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            for hand in self._hired:
                hand.guard.close()

    def _take(self) -> _Member:
        with self._lock:
            self._check_still_wanted()
            while self._idle:
                if (hand := self._idle.pop()).fit:
                    return hand
                self._hired.remove(hand)
                hand.guard.close()
            self._hired.add(hand := _Member())
            return hand

    def _check_still_wanted(self) -> None:
        if self._dismissed:
            raise SandboxError("the sweep has ended")


@contextmanager
def through_joblib(perform: Callable[..., Outcome], **options: Any) -> Iterator[Runner]:
    import joblib

    def run_all(tasks: Iterable[Task]) -> Iterator[Outcome]:
        parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1, **options)
        outcomes = parallel(joblib.delayed(perform)(*task) for task in tasks)
        begun.callback(outcomes.close)
        return outcomes

    begun = ExitStack()
    try:
        yield run_all
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of work left unfinished
            begun.close()


@contextmanager
def local_runner(jobs: int | None, runs: int) -> Iterator[Runner]:
    """`jobs` counts as joblib's does: -1 is every core, and -2 all but one."""
    from joblib import cpu_count

    jobs = jobs or -1
    size = min(jobs if jobs > 0 else max(cpu_count() + 1 + jobs, 1), runs)
    pool = Pool(size)
    try:
        with through_joblib(pool.perform, n_jobs=size, backend="threading") as runner:
            yield runner
    finally:
        pool.dismiss()
