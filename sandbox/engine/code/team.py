"""Threads that stay in machine code between jobs, so that handing them one needs no Python.

The thread that ticks posts a job for each of the others, does its own, and then any that is still
untaken. So a thread that is asleep, or gone, costs only time.
"""

from __future__ import annotations

import ctypes
import threading
import weakref
from typing import Any

import numpy as np

from sandbox.compiler.runtime import kernels
from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.machine import call_at, exchange, read_at_once, relax
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record

# A thread's words, which share no line of the processor's cache with another's.
CODE, FIRST_ARGUMENT, RESULT, POSTED, DONE, ASLEEP, LOCK, JOB_WORDS = 0, 1, 7, 8, 9, 10, 11, 32
_TICKING = 16  # among the first thread's words
# Looks for a job before sleeping, each of some 20 ns: within a tick, and after one.
LOOKS_IN_A_TICK, LOOKS_AFTER = 1 << 16, 1 << 13
_NAP, _IDLE = 50, 1_000_000  # microseconds; a thread that has been idle for the second ends


def _pythons(name: str, result: Any, *parameters: Any) -> Any:
    """Python's locks are the one kind that every system has, and they need no interpreter."""
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


class Team(Record):
    jobs: memoryview
    acquire: int
    release: int
    spins: bool  # there is a core for each

    def __init__(self, size: int, spins: bool) -> None:
        super().__init__()
        self.size, self.spins = size, spins
        self.jobs = np.zeros(JOB_WORDS * size, np.int64).data
        self._threads: dict[int, threading.Thread] = {}
        self.acquire = self.release = 0
        if size > 1:
            self._make_locks()

    def _make_locks(self) -> None:
        address, whole = ctypes.c_void_p, ctypes.c_int
        acquire = _pythons("PyThread_acquire_lock_timed", whole, address, ctypes.c_longlong, whole)
        release = _pythons("PyThread_release_lock", None, address)
        self.acquire, self.release = (
            ctypes.cast(f, address).value or 0 for f in (acquire, release)
        )
        free = _pythons("PyThread_free_lock", None, address)
        for job in range(0, len(self.jobs), JOB_WORDS):
            self.jobs[job + LOCK] = lock = _pythons("PyThread_allocate_lock", address)()
            acquire(lock, 0, 0)
            weakref.finalize(self, free, lock).atexit = False

    def start(self) -> None:
        """The threads that have ended, or that a fork has left behind."""
        for number in range(1, self.size):
            if number not in self._threads or not self._threads[number].is_alive():
                kernels.code_for(_serve, (self,))
                self.jobs[number * JOB_WORDS + ASLEEP] = 0
                thread = threading.Thread(None, _serve, "agents", (self, number), daemon=True)
                self._threads[number] = thread
                thread.start()

    def note_ticking(self, ticking: bool) -> None:
        self.jobs[_TICKING] = ticking

    @unchecked
    def work(self, job: int) -> None:
        jobs, at = self.jobs, job + FIRST_ARGUMENT
        arguments = jobs[at], jobs[at + 1], jobs[at + 2], jobs[at + 3], jobs[at + 4], jobs[at + 5]
        jobs[job + RESULT] = call_at(jobs[job + CODE], *arguments)
        exchange(jobs, job + DONE, 1)

    @unchecked
    def sleep(self, job: int, microseconds: int) -> bool:
        """Returns whether it was woken."""
        return call_at(self.acquire, self.jobs[job + LOCK], microseconds, 0, 0, 0, 0) & 0xFF == 1


@kernel
def finish(team: Team, size: int) -> int:
    """The first `size` jobs. Returns a result that is not 0, if there is one."""
    jobs, result = team.jobs, 0
    for job in range(JOB_WORDS, size * JOB_WORDS, JOB_WORDS):
        jobs[job + DONE] = 0
        exchange(jobs, job + POSTED, 1)
        if exchange(jobs, job + ASLEEP, 0):
            call_at(team.release, jobs[job + LOCK], 0, 0, 0, 0, 0)
    for job in range(0, size * JOB_WORDS, JOB_WORDS):
        if not job or exchange(jobs, job + POSTED, 0):
            team.work(job)
    for job in range(0, size * JOB_WORDS, JOB_WORDS):
        looks = LOOKS_IN_A_TICK * team.spins
        while not read_at_once(jobs, job + DONE):
            looks -= 1
            relax() if looks > 0 else team.sleep(0, _NAP)
        result = result or jobs[job + RESULT]
    return result


@kernel
def _serve(team: Team, number: int) -> int:
    jobs, job, looks = team.jobs, number * JOB_WORDS, 0
    while True:
        if read_at_once(jobs, job + POSTED) and exchange(jobs, job + POSTED, 0):
            team.work(job)
            looks = 0
        elif team.spins and looks < (
            LOOKS_IN_A_TICK if read_at_once(jobs, _TICKING) else LOOKS_AFTER
        ):
            relax()
            looks += 1
        else:
            exchange(jobs, job + ASLEEP, 1)
            posted = read_at_once(jobs, job + POSTED)
            woken, looks = not posted and team.sleep(job, _IDLE), 0
            if not exchange(jobs, job + ASLEEP, 0):
                if not woken:  # it is being woken just now
                    team.sleep(job, _IDLE)
            elif not (posted or woken):
                return 0
