"""Ending a request that is cancelled or runs out of time, and saying when the world is busy."""

from __future__ import annotations

import faulthandler
import signal
from collections.abc import Callable
from itertools import dropwhile
from pathlib import Path
from types import FrameType
from typing import Any

from sandbox.engine import Engine
from sandbox.live.messages import Busy
from sandbox.process.child import HELD_FOR
from sandbox.process.crash_log import CrashLog, Doing
from sandbox.process.monitor import GRACE, LONGEST_TIMEOUT, Monitor
from sandbox.process.printing import Printer
from sandbox.process.stacks import Stack, is_in, stack_of, users_frames

BUSY_AFTER = 1.0  # seconds
CANCELLED = "cancelled; the world is as it was"


class RequestMonitor(Monitor):
    timed_beneath = "sandbox.engine."  # an entry is users' code too, but has its own time limit

    def __init__(
        self,
        engine: Callable[[], Engine],
        crash_log: CrashLog,
        printer: Printer,
        send: Callable[[Busy], None],
    ) -> None:
        super().__init__(crash_log, lambda: engine().timeout, self._look_at_the_request)
        self.patience: float | None = None  # for an entry; None is the world's timeout
        self.cause: str | None = None  # why the running request must end
        self.serving = False  # whether a request is running
        self.timed = False  # whether that request has a time limit
        self._engine, self._printer, self._send = engine, printer, send
        self._busy: str | None = None

    def start(self) -> None:
        faulthandler.register(signal.SIGALRM, self._stuck, chain=True)
        signal.signal(signal.SIGINT, self._on_interrupt)
        super().start()

    def put_off_the_alarm(self) -> None:
        """Ctrl-Z cannot reach this process, so its alarm kills it, even if the front has gone."""
        longest = max(self.timeout, self.timed and self.patience or 0)
        signal.setitimer(signal.ITIMER_REAL, min(longest, LONGEST_TIMEOUT) + HELD_FOR)

    def exposed(self, action: Callable[[], Any]) -> Any:
        """Call something that may be interrupted. Nothing outside such a call ever is."""
        self.check()
        return action()

    def check(self) -> None:
        if self.cause:
            raise KeyboardInterrupt

    def interrupt(self, cause: str) -> None:
        self.cause = self.cause or cause
        self._deliver()

    def _deliver(self) -> None:
        engine = self._engine()
        if engine.behaviours.in_a_call:  # it may be machine code, which hears no signal
            engine.interrupt()
        else:
            signal.pthread_kill(self.threads[0].ident or 0, signal.SIGINT)

    def _on_interrupt(self, _number: int, frame: FrameType | None) -> None:
        if any(each.f_code is RequestMonitor.exposed.__code__ for each in stack_of(frame)):
            self.check()

    def _look_at_the_request(self, stacks: list[Stack]) -> None:
        engine, log, stack = self._engine(), self.crash_log, stacks[0]
        self._printer.catch_up()
        patience, theirs = self.patience or engine.timeout, users_frames(stack)
        moment = (log.doing, log.request, engine.tick) if log.doing else None
        self._say_if_busy(self.lasted("busy", moment), theirs)
        # An entry has all the time it needs while ticks pass, or inside one call of ours.
        called = dropwhile(lambda frame: frame not in theirs, stack)
        ours = next((frame for frame in called if is_in("sandbox.", frame)), None)
        in_ours = self.lasted("ours", ours) > 0
        if self.lasted("entry", moment if self.timed and not in_ours else None) >= patience:
            advice = "the world is as it was; `live.timeout = 60` allows more"
            self.interrupt(f"this entry ran for longer than {patience:g} s; {advice}")
        elif self.cause and self.serving:
            self._deliver()
        deaf = self.lasted("deaf", log.request if self.cause and self.timed else None)
        if deaf > GRACE and theirs and not in_ours:
            self.give_up(stack)

    def _say_if_busy(self, seconds: float, theirs: Stack) -> None:
        text = None
        if seconds >= BUSY_AFTER:
            if theirs:
                place = f"{Path(theirs[-1].f_code.co_filename).name}:{theirs[-1].f_lineno}"
            elif running := self._engine().behaviours.running():
                place = Path(running[0]).name
            else:
                place = Doing(self.crash_log.doing).name.lower()
            text = f"busy for {int(seconds)} s: {place}"
        if text != self._busy:
            self._busy = text
            self._send(Busy(text))
