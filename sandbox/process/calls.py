"""A headless child's main thread: it answers calls, and keeps saying where it has got to."""

from __future__ import annotations

import json
import os
import pkgutil
import queue
import signal
import threading
import traceback
from pathlib import Path
from typing import Any, NoReturn

from sandbox.engine import Engine
from sandbox.errors import BehaviourError, InputError, SandboxError
from sandbox.process.child import IDLE_LIFE, leave
from sandbox.process.crash_log import CrashLog
from sandbox.process.monitor import Monitor
from sandbox.process.printing import Printer, stand_in
from sandbox.process.stacks import Stack, users_frames

FREE_LINES = 10_000  # what a call may print before it is throttled


class Caller:
    """The parent, as the function that it has called sees it."""

    def __init__(self, descriptor: int, crash_log: CrashLog) -> None:
        self.progress: tuple[int, int] | None = None  # done, out of
        self.stopping = False
        self._crash_log = crash_log
        self._timeout = 5.0  # for one call of user code, until a world says otherwise
        self._engine: Engine | None = None
        self._calls: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._monitor = Monitor(
            crash_log, lambda: self._engine.timeout if self._engine else self._timeout, self._report
        )
        self._from_parent = os.fdopen(descriptor, "rb")
        self._to_parent = os.fdopen(os.dup(1), "wb")  # out of reach of native code that prints
        os.dup2(2, 1)

    def watch(self, engine: Engine) -> None:
        """Follow this engine's timeout, and interrupt it when the parent says stop."""
        self._engine = engine

    def expect(self, timeout: float) -> None:
        """Set the timeout for a world that is about to load."""
        self._timeout = timeout
        self._monitor.put_off_the_alarm()
        self._report([[]])

    def notice(self, text: str) -> None:
        self._send({"notice": text})

    def serve(self) -> NoReturn:
        self._monitor.start()
        threading.Thread(target=self._listen, daemon=True).start()
        while True:
            try:
                request = self._calls.get(timeout=IDLE_LIFE)
            except queue.Empty:
                leave(self._crash_log.folder)
            output = Printer(lambda text: self._send({"print": text}), FREE_LINES, clip_at=None)
            errors = Printer(self.notice, FREE_LINES, clip_at=None)
            stand_in(output, errors)
            self.expect(self._timeout)
            reply = self._answer(request["call"], request["arguments"])
            if dropped := output.finish() + errors.finish():
                self.notice(f"{dropped:,} printed lines were dropped: they came too fast")
            self._engine = self.progress = None
            self._send(reply)

    def _answer(self, function: str, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"result": pkgutil.resolve_name(function)(self, **arguments)}
        except SandboxError as raised:
            error = raised
        except OSError as raised:
            error = InputError(raised.strerror or str(raised), raised.filename)
        except KeyboardInterrupt:
            error = BehaviourError("a behaviour raised KeyboardInterrupt")
        except MemoryError:
            error = SandboxError("ran out of memory")
        except BaseException:
            error = SandboxError(f"a fault in sandbox itself:\n{traceback.format_exc().rstrip()}")
        return {"error": [type(error).__name__, error.message, error.file, error.line]}

    def _send(self, message: dict[str, Any]) -> None:
        try:
            self._to_parent.write(b"\n%s\n" % json.dumps(message).encode())
            self._to_parent.flush()
        except OSError:
            leave(self._crash_log.folder)  # the parent has gone

    def _listen(self) -> NoReturn:
        for line in self._from_parent:
            message = json.loads(line)
            if "call" in message:
                self._calls.put(message)
            else:
                self.stopping = True
                if engine := self._engine:
                    engine.interrupt()
        leave(self._crash_log.folder)

    def _report(self, stacks: list[Stack]) -> None:
        self._crash_log.seen_in(next(reversed(users_frames(stacks[0])), None))
        self._send({"timeout": self._monitor.timeout, "progress": self.progress})


def serve(descriptor: int, folder: Path) -> NoReturn:
    pid = os.getpid()

    # Sent to the whole group, it is the parent's to act on: a sweep's run must not end early.
    def on_terminate(number: int, _frame: object) -> None:
        if os.getpid() != pid:  # something that a behaviour forked
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    signal.signal(signal.SIGTERM, on_terminate)
    Caller(descriptor, CrashLog(folder)).serve()
