"""A child's check on itself: it ends when users' code will not, and leaves a stack to say why."""

from __future__ import annotations

import faulthandler
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from sandbox.compiler.runtime import kernels
from sandbox.engine import timeout_in_force
from sandbox.process.child import HELD_FOR, PULSE
from sandbox.process.crash_log import CrashLog
from sandbox.process.stacks import Stack, dump_of, stacks_of, users_frames

GRACE = 1.0  # seconds beyond the timeout, for an interrupt to work before the process is given up
LONGEST_TIMEOUT = 1e6  # no timer can take `inf`

_exit, _kill = os._exit, os.kill


class Monitor:
    """A thread looks at the others' stacks, and keeps putting off an alarm.

    Native code that holds the interpreter stops that thread too. The alarm needs no interpreter,
    so it then rings, and dumps the stacks.
    """

    timed_beneath = "sandbox."  # the modules whose calls to users' code have the world's timeout

    def __init__(
        self,
        crash_log: CrashLog,
        timeout: Callable[[], float],
        on_look: Callable[[list[Stack]], None],
    ) -> None:
        self.crash_log, self._timeout, self._on_look = crash_log, timeout, on_look
        self.threads = [threading.main_thread()]  # those that enter users' code
        self._crash, self._stuck = crash_log.open_dumps()
        self._since: dict[object, tuple[object, float]] = {}
        self._now = 0.0

    def start(self) -> None:
        faulthandler.enable(self._crash)
        own = os.getpid()

        # These two end a process without a word.
        def exit_with_a_stack(status: int) -> NoReturn:
            if os.getpid() == own:
                faulthandler.dump_traceback(self._crash, all_threads=False)
            _exit(status)

        def kill_with_a_stack(pid: int, number: int, /) -> None:
            if pid != own:
                return _kill(pid, number)
            faulthandler.dump_traceback(self._crash, all_threads=False)
            _kill(pid, number)
            os.ftruncate(self._crash, 0)  # it was survived

        os._exit, os.kill = exit_with_a_stack, kill_with_a_stack
        threading.Thread(target=self._watch, name="monitor", daemon=True).start()

    @property
    def timeout(self) -> float:
        """A world that is still being opened has its own."""
        return min(timeout_in_force() or self._timeout(), LONGEST_TIMEOUT)

    def put_off_the_alarm(self) -> None:
        """It also rings for a process that was only suspended, so the parent does the killing."""
        faulthandler.dump_traceback_later(self.timeout + HELD_FOR, repeat=True, file=self._stuck)
        os.ftruncate(self._stuck, 0)

    def lasted(self, what: object, state: object) -> float:
        """For how long `what` has been in this state. None is no state."""
        if state is None or self._since.get(what, (None,))[0] != state:
            self._since[what] = state, self._now
        return self._now - self._since[what][1]

    def give_up(self, stack: Stack) -> NoReturn:
        """Die as by the alarm, but with only the stuck thread's stack."""
        with suppress(OSError):
            (self.crash_log.folder / "stuck").write_bytes(dump_of(stack))
        _exit(1)

    def _watch(self) -> None:
        while True:
            self.put_off_the_alarm()
            time.sleep(PULSE)
            self._now += PULSE  # time in which this process was not running is nobody's fault
            with suppress(RuntimeError):  # the world changed under our feet; the next look will do
                self._look(stacks_of(self.threads))

    def _look(self, stacks: list[Stack]) -> None:
        for thread, stack in zip(self.threads, stacks, strict=True):
            # Compiling our own kernels is not on the user's time.
            calls = [] if thread.ident in kernels.busy else users_frames(stack, self.timed_beneath)
            if self.lasted(thread, calls[0] if calls else None) > self.timeout + GRACE:
                self.give_up(stack)
        self._on_look(stacks)
