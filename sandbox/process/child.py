"""Calling a function in a child process that a behaviour can hang or crash, but not its caller.

The engine stops what can be interrupted. What is left (a native call that never returns, a loop
that swallows interrupts, `os._exit`, a segmentation fault) only another process can survive.
The child's half is `ward.py`.
"""

from __future__ import annotations

import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sandbox import errors
from sandbox.errors import BehaviourError, SandboxError
from sandbox.process.stacks import users_line

BEAT = 0.2  # seconds between the child's signs of life
GRACE = 2.0  # seconds past its timeout that the engine gets to stop a call by itself
IDLE_LIFE = 120.0  # seconds that a child waits for a call, in case it has been forgotten

# Ctrl-C reaches the whole process group, and only the guard should act on it. Collecting
# garbage less often saves scanning the modules again and again as they are imported.
_BOOTSTRAP = (
    "import gc, signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    "gc.set_threshold(20_000); sys.path[:] = sys.argv[2:];"
    "from sandbox.process.calls import serve; serve(sys.argv[1])"
)


_started_early: list[tuple[subprocess.Popen[bytes], str]] = []


def start_early() -> None:
    """Start the next guard's child now, so that its imports overlap the caller's own."""
    _started_early.append(_start())


def _start() -> tuple[subprocess.Popen[bytes], str]:
    """A child, and the file in which it leaves its stack if it hangs or crashes."""
    descriptor, black_box = tempfile.mkstemp(prefix="sandbox-", suffix=".stack")
    os.close(descriptor)
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOTSTRAP, black_box, *map(os.path.abspath, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # The order of a set of strings must not differ from one run to the next.
        env=os.environ | {"PYTHONHASHSEED": "0"},
    )
    return process, black_box


def print_aside(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


class Child:
    """A child process, started at once, that takes one call after another until it is lost."""

    def __init__(
        self,
        on_print: Callable[[str], None] = print_aside,
        on_notice: Callable[[str], None] = lambda text: None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        self._on_print, self._on_notice, self._on_progress = on_print, on_notice, on_progress
        self._process, self._black_box = _started_early.pop() if _started_early else _start()
        self._messages: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._busy = False
        threading.Thread(target=self._receive, daemon=True).start()

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: str, /, **arguments: Any) -> Any:
        """Run "module:function" on the ward and the arguments. All that travels is JSON."""
        self._busy = True
        self._send({"call": function, "arguments": arguments})
        reply = self._await_reply()
        self._busy = False
        if "error" in reply:
            name, *details = reply["error"]
            raise getattr(errors, name, SandboxError)(*details)
        return reply["result"]

    def ask_to_stop(self) -> None:
        """Have the running call finish early and tidily. Safe in a signal handler."""
        self._send({"stop": True})

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        if not self._busy:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE)
        self.kill()
        with suppress(FileNotFoundError):
            os.unlink(self._black_box)

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process.stdin
        # A child that has gone is noticed, and explained, while waiting for its reply.
        with suppress(OSError, ValueError, RuntimeError):
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def _receive(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                with suppress(ValueError):  # cut short by a crash, or printed as Python started
                    self._messages.put(json.loads(line))
        self._messages.put(None)

    def _await_reply(self) -> dict[str, Any]:
        # Time is counted in beats, not read from a clock, so a suspended run is not a stuck one.
        silence, timeout, place = 0.0, 0.0, None
        while True:
            try:
                message = self._messages.get(timeout=BEAT)
            except queue.Empty:
                silence += BEAT
                if silence > GRACE and not self.alive:  # something it forked holds the pipe
                    raise self._lost(place) from None
                if silence > timeout + GRACE and (dumped := self._dumped_place()):
                    raise self._stuck(timeout, dumped) from None
                continue
            match message:
                case None:
                    raise self._lost(place)
                case {"print": text}:
                    self._on_print(text)
                case {"notice": text}:
                    self._on_notice(text)
                case {"timeout": timeout, "place": place, "held": held, "progress": progress}:
                    silence = 0.0
                    if held > timeout + GRACE:
                        raise self._stuck(timeout, place)
                    if progress:
                        self._on_progress(*progress)
                case _:
                    return message

    def _dumped_place(self) -> tuple[str, int] | None:
        with suppress(FileNotFoundError), open(self._black_box, encoding="latin-1") as dump:
            return users_line(dump.read())
        return None

    def _stuck(self, timeout: float, place: tuple[str, int]) -> BehaviourError:
        self.kill()
        return BehaviourError(
            f"still running after the timeout of {timeout:g} s, and it could not be interrupted",
            *place,
        )

    def _lost(self, last_seen: tuple[str, int] | None) -> BehaviourError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE)
        self.kill()
        status = self._process.returncode
        if status < 0:
            cause = f"the process crashed ({signal.strsignal(-status) or -status})"
        else:
            cause = f"the process was ended, with exit status {status}"
        if place := self._dumped_place():
            return BehaviourError(cause, *place)
        if last_seen:
            return BehaviourError(f"{cause}; this is where it was last seen", *last_seen)
        return BehaviourError(cause)
