"""A process that a behaviour can hang or crash, while its parent carries on.

The engine stops what can be interrupted. What is left (a native call that never returns, a loop
that swallows interrupts, `os._exit`, a segmentation fault) only another process can survive.
"""

from __future__ import annotations

import gc
import json
import os
import pkgutil
import queue
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from sandbox import errors
from sandbox.process.stacks import dumped, users_lines
from sandbox.process.starting import start_headless, started_early

PULSE = 0.1  # seconds between a child's looks at itself
HELD_FOR = 2.0  # seconds beyond the timeout that native code may keep every thread waiting
TIDYING = 2.0  # seconds that a child gets to leave by itself
IDLE_LIFE = 120.0  # seconds that a headless child waits for a call, in case it has been forgotten


class Child:
    """One that `starting` has started."""

    def __init__(self, process: subprocess.Popen[bytes], folder: Path, leads: bool = False) -> None:
        """If it `leads` a group, that ends with it."""
        self.process, self.folder, self._leads_a_group = process, folder, leads
        self._gone = threading.Event()

    def when_gone(self, then: Callable[[], None]) -> None:
        """Its pipes cannot tell, since something that a behaviour forked may hold them open."""

        def wait() -> None:
            self.process.wait()
            self._gone.set()
            if self._leads_a_group:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.process.pid, signal.SIGKILL)  # whatever its behaviours started
            then()

        threading.Thread(target=wait, daemon=True).start()

    def end(self, patience: float = TIDYING) -> int:
        """Kill it, unless it leaves in time. Returns its exit status."""
        self._gone.wait(patience)  # which `when_gone` sets; Popen's own wait would poll
        self.process.kill()
        return self.process.wait()


class HeadlessChild(Child):
    """It takes one call after another, as JSON, until it is lost. Its own half is `calls.py`."""

    def __init__(self, within: str | None = None) -> None:
        """Its folder is made `within` that one, or else among temporary files."""
        process, folder = started_early.pop() if started_early else start_headless(within)
        super().__init__(process, Path(folder))
        self._messages: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._busy = self._closed = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.when_gone(self._after_the_last_message)

    def call(
        self,
        function: str,
        arguments: dict[str, Any],
        on_print: Callable[[str], None],
        on_notice: Callable[[str], None],
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Any:
        """Run "module:function" on a `Caller` and the arguments. A death is a BehaviourError."""
        self._busy = True
        self._send({"call": function, "arguments": arguments})
        # Time is counted in pulses, not read from a clock, so a suspended run is not a stuck one.
        silence = timeout = 0.0
        while True:
            try:
                message = self._messages.get(timeout=PULSE)
            except queue.Empty:
                silence += PULSE
                if silence > timeout + HELD_FOR and users_lines(dumped(self.folder, "stuck")):
                    self.end(0)
                continue
            match message:
                case None if self._closed:
                    raise errors.SandboxError("the call was abandoned")
                case None:
                    from sandbox.process.crash_log import CrashLog, Death  # slow to import

                    problem = Death(CrashLog(self.folder), self.end()).problem(timeout, {})
                    raise errors.BehaviourError(problem.message, problem.file, problem.line)
                case {"print": text}:
                    on_print(text)
                case {"notice": text}:
                    on_notice(text)
                case {"timeout": timeout, "progress": progress}:
                    silence = 0.0
                    if progress:
                        on_progress(*progress)
                case {"error": [name, *details]}:
                    self._busy = False
                    raise getattr(errors, name, errors.SandboxError)(*details)
                case {"result": result}:
                    self._busy = False
                    return result

    def ask_to_stop(self) -> None:
        """Have the running call finish early and tidily. Safe in a signal handler."""
        self._send({"stop": True})

    def close(self) -> None:
        self._closed = True
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()
        self.end(0 if self._busy else TIDYING)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        # A child that has gone is noticed, and explained, while waiting for its reply.
        with suppress(OSError, ValueError, RuntimeError):
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                with suppress(ValueError):  # cut short by a crash, or printed as Python started
                    self._messages.put(json.loads(line))

    def _after_the_last_message(self) -> None:
        self._reader.join(TIDYING)
        self._messages.put(None)


def begin(main: str, folder: str) -> None:
    """The first thing that a child does."""
    from_parent = os.dup(0)  # out of reach of code that reads standard input
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with suppress(OSError):
        sys.path.append(os.getcwd())  # for the user's own modules
    function = pkgutil.resolve_name(main)
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    function(from_parent, Path(folder))


def leave(folder: Path) -> NoReturn:
    """End this child, leaving nothing behind even if the parent was killed."""
    shutil.rmtree(folder, ignore_errors=True)
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)  # with all that it started
    os._exit(0)  # not `sys.exit`: threads that a behaviour started must not keep us
