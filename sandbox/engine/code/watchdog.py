"""Stopping a call that has run for longer than `timeout`, in either tier."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

from sandbox.behaviour.runtime import Interruption
from sandbox.compiler.runtime import kernels
from sandbox.engine.store.effects import Worker

SHORT_FUSE = _LOOK_EVERY = 0.05
SLOW_AFTER = 3  # looks; counted, since time in which this process did not run is nobody's fault
on_slow_call: list[Callable[[], None]] = []  # called at each look, on the watching thread
_watchdogs: weakref.WeakSet[Watchdog] = weakref.WeakSet()
_watching_in: list[int] = []  # process ids; a forked child needs a thread of its own


class Timeout(Interruption):
    pass


class _Withdrawn(BaseException):
    pass


class Call(NamedTuple):
    file: str
    kind: str | None
    function: str
    thread: int
    per_agent: bool


class TicksUnderWay(Protocol):
    """In machine code, where they would go on for as long as they were asked to."""

    def pause(self) -> None: ...
    def position(self) -> object: ...
    def running(self) -> tuple[str, str | None, str] | None: ...


class Watchdog:
    """Says what users' code is running. Entering is cheap, since it is on every tick's path."""

    def __init__(self, workers: list[Worker], timeout: float) -> None:
        self.timeout = timeout
        self.call: Call | None = None
        self.native = False  # machine code is running, which only its flag can stop
        self.fuse: float | None = None  # a shorter timeout, for a call known to be endless
        self.cancelled = False
        self._workers = workers
        self._ticks: TicksUnderWay | None = None
        self._suspects: set[int] = set()  # rows that have had their time once, in those ticks
        self._fired = False
        self._seen: list[Any] = []
        self._waited: list[float] = []
        self._slow_looks = self._modules = 0
        self._compiling = False

    def enter(self, file: str, kind: str | None, function: str, per_agent: bool) -> Call | None:
        """Returns what to hand to `leave`. A call within a call runs on the outer one's time."""
        outer = self.call
        if outer is None:
            self.call = Call(file, kind, function, threading.get_ident(), per_agent)
            if self not in _watchdogs or os.getpid() not in _watching_in:
                _watch(self)
        return outer

    def leave(self, outer: Call | None) -> None:
        call, self.call = self.call, outer
        if self._fired and outer is None and call is not None:
            self._fired, self.fuse = False, None
            _withdraw_pending_error()
            self.lower_flags()

    def enter_ticks(self, ticks: TicksUnderWay) -> Call | None:
        self._ticks, self.native = ticks, True
        return self.enter("", None, "", per_agent=True)

    def leave_ticks(self, outer: Call | None) -> None:
        self.leave(outer)
        self._ticks, self.native = None, False

    def forget_suspects(self) -> None:
        if self._suspects:
            self._suspects = set()

    def suspect_running_rows(self) -> None:
        """Before their tick runs again. One that was stopped need not be waited for twice."""
        timed_out = self._fired and not self.cancelled
        self._suspects = {worker.running[0] for worker in self._workers if timed_out}

    def running(self) -> tuple[str, str | None, str] | None:
        """The file, kind and function."""
        ticks, call = self._ticks, self.call
        return ticks.running() if ticks else call and call[:3]

    @contextmanager
    def compiling(self) -> Iterator[None]:
        """It does not make a call slow, though it may be within one."""
        self._compiling = True
        try:
            yield
        finally:
            self._compiling = False

    def slow_call(self, thread: int) -> Call | None:
        """The call under way on that thread, if it has lasted longer than a beat can wait."""
        call = self.call
        slow = self._slow_looks >= SLOW_AFTER and self._seen[0] is call
        return call if slow and call and call.thread == thread else None

    def slowest_row(self) -> int:
        """Within a slow call, the agent that is running; or else -1."""
        worker = self._waited.index(max(self._waited))
        return self._workers[worker].running[0] if self._workers else -1

    def lower_flags(self) -> None:
        for worker in self._workers:
            worker.scratch.stop[0] = 0

    def cancel(self) -> None:
        """From any thread, end the call under way with a KeyboardInterrupt."""
        if call := self.call:
            self.cancelled = True
            self._fire(call, KeyboardInterrupt)

    def _fire(self, call: Call, error: type[BaseException]) -> None:
        self._fired = True
        if ticks := self._ticks:
            ticks.pause()
        for worker in self._workers:
            worker.scratch.stop[0] = 1
        if not self.native and self.call is call:
            _raise_in(call.thread, error)

    def look(self, elapsed: float) -> None:
        call = self.call
        if call is None or call.thread in kernels.busy:
            return
        rows = [worker.running[0] for worker in self._workers] if call.per_agent else [0]
        position = None
        if ticks := self._ticks:
            ticks.pause()  # for Ctrl-C, and history
            position = ticks.position()
        same = self._seen and self._seen[0] is call and self._seen[1] == position
        if not same or len(self._waited) != len(rows):
            self._waited = [0.0] * len(rows)
        else:
            before = zip(rows, self._seen[2:], self._waited, strict=True)
            self._waited = [
                waited + elapsed if 0 <= row == was else 0.0 for row, was, waited in before
            ]
        self._seen = [call, position, *rows]
        self._count_if_slow()
        if self.cancelled:
            self._fire(call, KeyboardInterrupt)
        elif any(
            waited >= (self.fuse or (SHORT_FUSE if row in self._suspects else self.timeout))
            for row, waited in zip(rows, self._waited, strict=True)
        ):
            self._fire(call, Timeout)
        elif self._slow_looks >= SLOW_AFTER:
            for listener in on_slow_call:
                listener()

    def _count_if_slow(self) -> None:
        # A library that is interrupted as it is imported may never import again.
        importing, self._modules = self._modules != len(sys.modules), len(sys.modules)
        if importing or self._compiling or max(self._waited) == 0:
            self._slow_looks = 0
        else:
            self._slow_looks += 1


def timeout_in_force() -> float | None:
    """The longest timeout of the calls under way in this process, even in worlds still loading."""
    try:
        return max(
            (watchdog.timeout for watchdog in list(_watchdogs) if watchdog.call), default=None
        )
    except RuntimeError:  # one was added just now
        return None


def _raise_in(thread: int, error: type[BaseException]) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))


def _withdraw_pending_error() -> None:
    """By putting another in its place: withdrawing with NULL makes Python 3.11 hang when traced."""
    try:
        _raise_in(threading.get_ident(), _Withdrawn)
        while True:  # it is raised within a step or two
            pass
    except _Withdrawn:
        pass


def _watch(watchdog: Watchdog) -> None:
    _watchdogs.add(watchdog)
    if os.getpid() not in _watching_in:
        _watching_in.append(os.getpid())
        threading.Thread(target=_keep_watch, name="watchdog", daemon=True).start()


def _keep_watch() -> None:
    last = time.monotonic()
    while True:
        time.sleep(_LOOK_EVERY)
        # Capped, so that a laptop's sleep or a Ctrl-Z is not held against the code.
        elapsed, last = min(time.monotonic() - last, 0.5), time.monotonic()
        _look_at_all(elapsed)


def _look_at_all(elapsed: float) -> None:
    try:
        watchdogs = list(_watchdogs)
    except RuntimeError:  # one was added just now
        return
    for watchdog in watchdogs:
        watchdog.look(elapsed)
