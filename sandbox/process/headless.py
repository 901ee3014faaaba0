"""Calling a function in a child, as `run`, `check`, `replay` and each run of a sweep do.

The child's half is `calls.py`. All that travels is JSON.
"""

from __future__ import annotations

import json
import queue
import shutil
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

from sandbox import errors
from sandbox.process.child import HELD_FOR, PULSE, TIDYING, Child
from sandbox.process.crash_log import CrashLog, Death, dumped
from sandbox.process.stacks import users_lines

IDLE_LIFE = 120.0  # seconds that a child waits for a call, in case it has been forgotten


class HeadlessChild(Child):
    """It starts at once, and takes one call after another until it is lost."""

    def __init__(self) -> None:
        folder = Path(tempfile.mkdtemp(prefix="sandbox-"))
        super().__init__("sandbox.process.calls:serve", folder, stdin=PIPE, stdout=PIPE)
        self._messages: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._busy = False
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
                case None:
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


started_early: list[HeadlessChild] = []  # by the command, so that their imports overlap its own
