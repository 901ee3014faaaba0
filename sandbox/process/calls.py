"""The process that a guard watches: it runs calls, and keeps saying where it has got to."""

from __future__ import annotations

import faulthandler
import functools
import gc
import io
import json
import os
import pkgutil
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn

from sandbox.compiler.runtime import kernels
from sandbox.engine.code.watchdog import timeout_in_force
from sandbox.errors import BehaviourError, InputError, SandboxError
from sandbox.process.child import BEAT, GRACE, IDLE_LIFE
from sandbox.process.stacks import users_frames

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine

FREE_LINES = 10_000  # what a call may print before it is throttled
LINES_A_SECOND = 20
LINE_LENGTH = 200  # a longer line costs as much as several
LONGEST_TIMEOUT = 1e6  # seconds; faulthandler's timer cannot take `inf`

_exit = os._exit


class Throttle(io.TextIOBase):
    """A behaviour's standard output. It passes whole lines on, until they become a flood."""

    encoding = "utf-8"

    def __init__(self, emit: Callable[[str], None]) -> None:
        self._emit = emit
        self.buffer = sys.__stderr__ and sys.__stderr__.buffer
        self._begin()

    def _begin(self) -> None:
        self._unfinished = ""
        self._allowance = float(FREE_LINES)
        self._topped_up = time.monotonic()
        self._dropped = 0

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """A behaviour cannot close it."""

    def reconfigure(self, **settings: object) -> None:
        """Scripts often begin with this; lines are passed on as they come in any case."""

    def fileno(self) -> int:
        return 2

    def write(self, text: str) -> int:
        self._unfinished += text
        if len(self._unfinished) > 50 * LINE_LENGTH and not text.endswith("\n"):
            self._unfinished += "\n"
        if "\n" in self._unfinished:
            lines, _, self._unfinished = self._unfinished.rpartition("\n")
            self._offer(lines + "\n")
        return len(text)

    def finish(self) -> int:
        """End a call's output, and say how many of its lines were dropped."""
        if self._unfinished:
            self._offer(self._unfinished + "\n")
        dropped = self._dropped
        self._begin()
        return dropped

    def _offer(self, lines: str) -> None:
        now = time.monotonic()
        earned = (now - self._topped_up) * LINES_A_SECOND
        self._allowance, self._topped_up = min(self._allowance + earned, FREE_LINES), now
        cost = max(lines.count("\n"), len(lines) / LINE_LENGTH)
        if cost > self._allowance:
            self._dropped += lines.count("\n")
        else:
            self._allowance -= cost
            self._emit(lines)


class Ward:
    """What a guarded function is handed, to talk to its guard."""

    def __init__(self, black_box: str) -> None:
        self.timeout = 5.0  # for one call of user code, until a world says otherwise
        self.progress: tuple[int, int] | None = None  # done, out of
        self.stopping = False
        self._engine: Engine | None = None
        self._calls: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._busy = False
        self._black_box_path = black_box
        self._black_box = os.open(black_box, os.O_WRONLY | os.O_APPEND)
        # The pipes move out of reach of `input()` and of native code that prints.
        self._from_guard = os.fdopen(os.dup(0), "rb")
        self._to_guard = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._output = Throttle(lambda text: self._send({"print": text}))
        self._errors = Throttle(lambda text: self.notice(text.removesuffix("\n")))

    def watch(self, engine: Engine) -> None:
        """Follow this engine's timeout, and interrupt it when the guard says stop."""
        self._engine = engine

    def notice(self, text: str) -> None:
        self._send({"notice": text})

    def serve(self) -> NoReturn:
        faulthandler.enable(self._black_box)
        for name in ("_exit", "kill"):  # these end a process without a word
            setattr(os, name, self._leaving_a_trace(getattr(os, name)))
        # Sent to the whole group, it is the guard's to act on: a sweep's run must not end early.
        signal.signal(signal.SIGTERM, lambda *_: None)
        threading.Thread(target=self._listen, daemon=True).start()
        threading.Thread(target=self._beat, daemon=True).start()
        while True:
            try:
                request = self._calls.get(timeout=IDLE_LIFE)
            except queue.Empty:
                self._leave()
            sys.stdout, sys.stderr = self._output, self._errors
            os.ftruncate(self._black_box, 0)
            self._busy = True
            self._report(None, 0.0)
            reply = self._answer(request["call"], request["arguments"])
            if dropped := self._output.finish() + self._errors.finish():
                self.notice(f"{dropped:,} printed lines were dropped: they came too fast")
            self._busy, self._engine, self.progress = False, None, None
            self._send(reply)

    def expect(self, timeout: float) -> None:
        """Set the timeout for a world that is about to load."""
        self.timeout = timeout
        self._report(None, 0.0)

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
            self._to_guard.write(b"\n%s\n" % json.dumps(message).encode())
            self._to_guard.flush()
        except OSError:
            self._leave()  # the guard has gone

    def _leaving_a_trace(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def traced(*arguments: Any) -> Any:
            faulthandler.dump_traceback(self._black_box, all_threads=False)
            return function(*arguments)

        return traced

    def _listen(self) -> NoReturn:
        for line in self._from_guard:
            message = json.loads(line)
            if "call" in message:
                self._calls.put(message)
            else:
                self.stopping = True
                if engine := self._engine:
                    engine.interrupt()
        self._leave()

    def _leave(self) -> NoReturn:
        with suppress(OSError):
            os.unlink(self._black_box_path)
        _exit(0)  # not `sys.exit`: threads that a behaviour started must not keep us

    def _beat(self) -> NoReturn:
        """Report how long one call of user code has lasted, which is how long its frame has."""
        main = threading.main_thread().ident or 0
        call: FrameType | None = None
        held = 0.0
        while True:
            time.sleep(BEAT)
            frames = _users_frames_in(main)
            if not frames or frames[-1] is not call:
                held = 0.0
            elif main not in kernels.busy:  # compiling our own kernels is not on the user's time
                held += BEAT
            call = frames[-1] if frames else None
            place = (frames[0].f_code.co_filename, frames[0].f_lineno) if frames else None
            del frames
            self._report(place, held)

    def _report(self, place: tuple[str, int] | None, held: float) -> None:
        if engine := self._engine:
            self.timeout = engine.timeout
        timeout = min(timeout_in_force() or self.timeout, LONGEST_TIMEOUT)
        # If native code keeps the GIL, this is never called again. The timer needs no GIL, and
        # leaves the guard the stack.
        faulthandler.dump_traceback_later(timeout + GRACE, repeat=True, file=self._black_box)
        if self._busy:
            self._send(
                {"timeout": timeout, "place": place, "held": held, "progress": self.progress}
            )


def _users_frames_in(thread: int) -> list[FrameType]:
    """Python 3.11 makes frame objects as they are asked for. A collection at that moment can let
    the other thread run on, which leaves a dangling frame or a deadlock."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        return users_frames(sys._current_frames().get(thread))
    finally:
        if collecting:
            gc.enable()


def serve(black_box: str) -> NoReturn:
    Ward(black_box).serve()
