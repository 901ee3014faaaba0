"""The process that traces an agent in a copy of the world. Both halves are here.

So code that hangs, crashes or keeps state in a library cannot touch the world itself.
"""

from __future__ import annotations

import gc
import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from sandbox.behaviour.tracing.silence import silenced
from sandbox.behaviour.tracing.text import shortened
from sandbox.engine import Engine
from sandbox.errors import SandboxError, located
from sandbox.live.agent_trace import AgentTrace
from sandbox.live.server.frames.trace_summary import summary_of
from sandbox.live.server.trials.process import WorldCopy, give_objects
from sandbox.process.child import HeadlessChild
from sandbox.process.crash_log import CrashLog
from sandbox.space.vec import Vec

if TYPE_CHECKING:
    from sandbox.process.calls import Caller

NICENESS = 5  # the world's own threads come first


def nested(engine: Engine, inside: list[list[int]]) -> Engine | None:
    found: Engine | None = engine
    for place in inside:
        found = found and found.inner.get(Vec(*place))
    return found


class TraceProcess:
    """For one trace after another. It starts at the first, and leaves when long idle."""

    def __init__(self, folder: Path) -> None:
        self.outcome: tuple[AgentTrace, float] | None = None  # with the seconds that it took
        self._folder, self._abandoned = folder, False
        self._child: HeadlessChild | None = None

    def begin(self, copy: WorldCopy, inside: list[list[int]], agent: int, tier: str) -> None:
        self.outcome = None
        threading.Thread(target=self._run, args=(copy, inside, agent, tier), daemon=True).start()

    def abandon(self) -> None:
        """For good: another must take its place."""
        self._abandoned = True
        if child := self._child:
            child.process.kill()
            threading.Thread(target=child.close, daemon=True).start()

    def _living_child(self) -> HeadlessChild:
        if self._child is None or self._child.process.poll() is not None:
            if self._child:
                self._child.close()
            self._child = HeadlessChild(str(self._folder))
            with suppress(OSError):
                niceness = os.getpriority(os.PRIO_PROCESS, 0) + NICENESS
                os.setpriority(os.PRIO_PROCESS, self._child.process.pid, niceness)
        return self._child

    def _run(self, copy: WorldCopy, inside: list[list[int]], agent: int, tier: str) -> None:
        began = time.monotonic()
        try:
            child = self._living_child()
            if self._abandoned:
                return child.close()
            CrashLog(child.folder).write_checkpoint(copy.capture, {"objects": copy.objects})
            arguments = {"folder": str(child.folder), "inside": inside, "id_": agent, "tier": tier}
            found, seconds = child.call(f"{__name__}:trace_in_copy", arguments, _drop, _drop)
            trace = msgspec.convert(found, AgentTrace)
            if not copy.whole:
                trace.notes.append("some values in the code cannot be copied, so these may differ")
        except Exception as error:  # whatever it is, the view is waiting for an answer
            trace = untraced(agent, error)
            seconds = time.monotonic() - began
        self.outcome = trace, seconds


def _drop(_text: str) -> None:
    """What the code prints is shown when it runs in the world itself."""


def untraced(agent: int, error: Exception) -> AgentTrace:
    why = getattr(error, "strerror", None) or repr(error)
    if isinstance(error, SandboxError):
        why = located(error.message, error.file and Path(error.file).name, error.line)
    why = why.replace("the engine process", "the tracing process")
    return AgentTrace(agent, obstacle=f"cannot be traced: {shortened(why)}")


def trace_in_copy(caller: Caller, folder: str, inside: Any, id_: int, tier: str) -> Any:
    """In the tracing process. Gives an `AgentTrace` as JSON, and its processor time."""
    began, found = time.process_time(), CrashLog(Path(folder)).read_checkpoint()
    if found is None:
        raise SandboxError("the copy of the world was lost")
    capture, beside = found
    gc.collect()  # the last trace's worlds
    caller.expect(capture.meta["timeout"])
    with silenced():
        outer = Engine.from_capture(capture, tier, threads=1)
    caller.watch(outer)
    outer.hearing = True
    give_objects(outer, beside["objects"])
    engine = nested(outer, inside)
    assert engine
    trace = summary_of(engine, id_, outer.tick)
    return msgspec.to_builtins(trace), time.process_time() - began
