"""The engine process, which a Session starts as its child."""

from __future__ import annotations

import gc
import os
import sys
import threading
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

from sandbox.errors import InputError, SandboxError
from sandbox.live.messages import Launch, Message, News, Refused, Sounds
from sandbox.live.server.loop import FULL_COLLECTION_AFTER, Loop
from sandbox.live.server.player import Player
from sandbox.live.wire import Wire
from sandbox.process.child import leave
from sandbox.process.crash_log import CrashLog, Death
from sandbox.process.memory import use_one_heap
from sandbox.process.printing import stand_in

LAST_WORDS = 1.0  # seconds for the recording to be closed, once the front has gone


def main(descriptor: int, folder: Path) -> None:
    # A long collection would make a tick late, so the loop chooses a moment for each full one.
    gc.set_threshold(700, 10, 50 * FULL_COLLECTION_AFTER)
    sys.setswitchinterval(0.0002)  # or a compile in another thread makes ticks late
    use_one_heap()
    wire = Wire(Connection(descriptor))
    messages = iter(wire)
    launch = next(messages, None)
    if not isinstance(launch, Launch):
        leave(folder)

    def send(message: Message) -> None:
        wire.send(message, droppable=isinstance(message, Sounds | News))

    crash_log = CrashLog(folder)
    death = None if launch.died is None else Death(crash_log, launch.died)
    try:
        loop = Loop(Player(launch, crash_log, send))
        stand_in(loop.player.printer, loop.player.printer)
        threading.Thread(target=_listen, args=(messages, loop, folder), daemon=True).start()
        loop.monitor.start()
        loop.begin(death)
    except SandboxError as error:
        wire.send(Refused(error.message, error.file, error.line, isinstance(error, InputError)))
    except OSError as error:
        wire.send(Refused(error.strerror or str(error), error.filename and str(error.filename)))
    except BaseException:
        sys.stderr = sys.__stderr__  # a fault of ours, for the front to report
        raise
    else:
        os.dup2(1, 2)  # to the null device: what native code writes could fill the disk
        loop.run()
    wire.hang_up()
    leave(folder)


def _listen(messages: Iterator[Message], loop: Loop, folder: Path) -> None:
    for message in messages:
        loop.receive(message)
    loop.closing = True
    loop.wake()
    loop.monitor.interrupt("the sandbox has closed")
    time.sleep(LAST_WORDS)
    leave(folder)
