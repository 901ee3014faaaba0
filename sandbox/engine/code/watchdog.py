"""Stopping a call that has run for longer than `timeout`, in either tier."""

from __future__ import annotations

import ctypes
import os
import threading
import time
import weakref
from typing import Any, NamedTuple

from sandbox.behaviour.runtime import Interruption
from sandbox.compiler.runtime import kernels
from sandbox.engine.store.effects import Worker

_LOOK_EVERY = 0.05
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


class Watchdog:
    """Says what users' code is running. Entering is cheap, since it is on every tick's path."""

    def __init__(self, workers: list[Worker], timeout: float) -> None:
        self.timeout = timeout
        self.call: Call | None = None
        self.native = False  # machine code is running, which only its flag can stop
        self.fuse: float | None = None  # a shorter timeout, for a call known to be endless
        self.cancelled = False
        self._workers = workers
        self._fired = False
        self._seen: list[Any] = []
        self._waited: list[float] = []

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
        for worker in self._workers:
            worker.scratch.stop[0] = 1
        if not self.native and self.call is call:
            _raise_in(call.thread, error)

    def look(self, elapsed: float) -> None:
        call = self.call
        if call is None or call.thread in kernels.busy:
            return
        rows = [worker.running[0] for worker in self._workers] if call.per_agent else [0]
        if not self._seen or self._seen[0] is not call or len(self._waited) != len(rows):
            self._waited = [0.0] * len(rows)
        else:
            before = zip(rows, self._seen[1:], self._waited, strict=True)
            self._waited = [
                waited + elapsed if 0 <= row == was else 0.0 for row, was, waited in before
            ]
        self._seen = [call, *rows]
        if self.cancelled:
            self._fire(call, KeyboardInterrupt)
        elif max(self._waited) >= (self.fuse or self.timeout):
            self._fire(call, Timeout)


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
