"""Ending what will not end: a REPL entry by an interrupt, and at the last this whole process."""

from __future__ import annotations

import faulthandler
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn

from sandbox.compiler.runtime import kernels
from sandbox.engine.code.watchdog import timeout_in_force
from sandbox.live.entries.evaluator import Interrupted
from sandbox.live.messages import Busy
from sandbox.live.server.crash_log import Doing
from sandbox.process.stacks import is_users

if TYPE_CHECKING:
    from sandbox.live.server.player import Player

PULSE = 0.1  # seconds between looks
GRACE = 1.0  # beyond the timeout, for an interrupt to work before the process is given up
HELD_FOR = 2.0  # beyond the timeout, that native code may keep every thread waiting
BUSY_AFTER = 1.0
CANCELLED = "cancelled; the world is as it was"
_PACKAGE = str(Path(__file__).parents[2])
_ENGINE = os.path.join(_PACKAGE, "engine")


class Monitor:
    """A thread looks at the others' stacks, and keeps putting off an alarm.

    Native code that holds the interpreter stops that thread too. The alarm then rings in the
    kernel, which needs no interpreter: the stacks are dumped and the process dies, even if the
    front has been killed and nobody else is left to end it.
    """

    def __init__(self, player: Player) -> None:
        self.threads = [threading.main_thread()]  # those that enter users' code
        self.patience: float | None = None  # for an entry; None is the world's timeout
        self.cause: str | None = None  # why the running request must end
        self.serving = False  # whether a request is running
        self.timed = False  # whether that request has a time limit
        self._player = player
        self._crash = (player.crash_log.folder / "crash").open("w", buffering=1)
        self._since: dict[object, tuple[object, float]] = {}
        self._now = 0.0
        self._busy: str | None = None

    def start(self) -> None:
        faulthandler.enable(self._crash)
        faulthandler.register(signal.SIGALRM, self._crash, chain=True)
        signal.signal(signal.SIGINT, self._on_interrupt)
        pid, leave = os.getpid(), os._exit

        def exit_with_a_stack(status: int) -> NoReturn:
            if os.getpid() == pid:
                faulthandler.dump_traceback(self._crash, all_threads=False)
            leave(status)

        os._exit = exit_with_a_stack
        threading.Thread(target=self._watch, name="monitor", daemon=True).start()

    def exposed(self, action: Callable[[], Any]) -> Any:
        """Call something that may be interrupted. Nothing outside such a call ever is."""
        self.check()
        return action()

    def check(self) -> None:
        if self.cause:
            raise Interrupted

    def interrupt(self, cause: str) -> None:
        self.cause = self.cause or cause
        self._deliver()

    def _deliver(self) -> None:
        engine = self._player.engine
        if engine.watchdog.call:  # it may be machine code, which hears no signal
            engine.interrupt()
        else:
            signal.pthread_kill(self.threads[0].ident or 0, signal.SIGINT)

    def _on_interrupt(self, _number: int, frame: FrameType | None) -> None:
        stack = _stack(frame)
        if any(each.f_code is Monitor.exposed.__code__ for each in stack):
            self.check()

    @property
    def _timeout(self) -> float:
        """A world that is still being opened has its own."""
        return timeout_in_force() or self._player.engine.timeout

    def put_off_the_alarm(self) -> None:
        longest = max(self._timeout, self.timed and self.patience or 0)
        signal.setitimer(signal.ITIMER_REAL, min(longest + HELD_FOR, 1e6))

    def _watch(self) -> None:
        while True:
            self.put_off_the_alarm()
            time.sleep(PULSE)
            self._now += PULSE  # time in which this process was not running is nobody's fault
            with suppress(RuntimeError):  # the world changed under our feet; the next look will do
                self._look()
            self._player.printer.catch_up()

    def _look(self) -> None:
        patience = self.patience or self._player.engine.timeout
        stacks = _stacks_of(self.threads)
        for thread, stack in zip(self.threads, stacks, strict=True):
            call = None if thread.ident in kernels.busy else _behaviours_call(stack)
            if self._lasted(thread, call) > self._timeout + GRACE:
                self._give_up(stack)
        crash_log = self._player.crash_log
        moment = (
            (crash_log.doing, crash_log.request, self._player.engine.tick)
            if crash_log.doing
            else None
        )
        self._say_if_busy(self._lasted("busy", moment), stacks[0])
        # An entry has all the time it needs while ticks pass, or inside one call of ours.
        in_ours = self._lasted("ours", _our_call(stacks[0])) > 0
        if self._lasted("entry", moment if self.timed and not in_ours else None) >= patience:
            advice = "the world is as it was; `live.timeout = 60` allows more"
            self.interrupt(f"this entry ran for longer than {patience:g} s; {advice}")
        elif self.cause and self.serving:
            self._deliver()
        deaf = self._lasted("deaf", crash_log.request if self.cause and self.timed else None)
        if deaf > GRACE and not in_ours and any(is_users(f.f_code.co_filename) for f in stacks[0]):
            self._give_up(stacks[0])

    def _lasted(self, what: object, state: object) -> float:
        """For how long `what` has been in this state. None is no state."""
        if state is None or self._since.get(what, (None,))[0] != state:
            self._since[what] = state, self._now
        return self._now - self._since[what][1]

    def _say_if_busy(self, seconds: float, stack: list[FrameType]) -> None:
        text = None
        if seconds >= BUSY_AFTER:
            theirs = [each for each in stack if is_users(each.f_code.co_filename)]
            running = self._player.engine.running()
            place = (
                Path(running[0]).name
                if running
                else Doing(self._player.crash_log.doing).name.lower()
            )
            if theirs:
                place = f"{Path(theirs[-1].f_code.co_filename).name}:{theirs[-1].f_lineno}"
            text = f"busy for {int(seconds)} s: {place}"
        if text != self._busy:
            self._busy = text
            self._player.send(Busy(text))

    def _give_up(self, stack: list[FrameType]) -> None:
        """Die as the alarm would have it, but with only the guilty thread's stack."""
        self._crash.write("Stack (most recent call first):\n")
        for frame in reversed(stack):
            code = frame.f_code
            file = code.co_filename.encode("ascii", "backslashreplace").decode()
            self._crash.write(f'  File "{file}", line {frame.f_lineno} in {code.co_name}\n')
        faulthandler.unregister(signal.SIGALRM)
        os.kill(os.getpid(), signal.SIGALRM)


def _stacks_of(threads: list[threading.Thread]) -> list[list[FrameType]]:
    # Python 3.11 may collect garbage in `_current_frames` while it holds the lock on its threads.
    # Freeing old machine code then lets another thread in, and the two wait for ever.
    collecting = gc.isenabled()
    gc.disable()
    try:
        frames = sys._current_frames()
        return [_stack(frames.get(thread.ident or 0)) for thread in threads]
    finally:
        if collecting:
            gc.enable()


def _stack(frame: FrameType | None) -> list[FrameType]:
    """Outermost first."""
    stack = []
    while frame is not None:
        stack.append(frame)
        frame = frame.f_back
    return stack[::-1]


def _behaviours_call(stack: list[FrameType]) -> FrameType | None:
    """The user's function that the engine called."""
    entered = False
    for frame in stack:
        entered = entered or frame.f_code.co_filename.startswith(_ENGINE)
        if entered and is_users(frame.f_code.co_filename):
            return frame
    return None


def _our_call(stack: list[FrameType]) -> FrameType | None:
    """The function of ours that an entry called."""
    entered = False
    for frame in stack:
        file = frame.f_code.co_filename
        if entered and file.startswith(_PACKAGE) and not is_users(file):
            return frame
        entered = entered or is_users(file)
    return None
