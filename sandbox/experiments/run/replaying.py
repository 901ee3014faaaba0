"""A recording as a playthrough, for the recorders that a run uses."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from sandbox.api.history.replay import Cue, Replay
from sandbox.api.saving.snapshots import sources_of
from sandbox.experiments.outputs.playthrough import Playthrough
from sandbox.experiments.run.driving import pass_on_notices
from sandbox.process.calls import Caller

if TYPE_CHECKING:
    from sandbox.picture.pixels.code import CodeOverlay


class ReplayPlaythrough(Playthrough):
    def __init__(self, caller: Caller, replay: Replay, start: int | None, end: int | None) -> None:
        super().__init__(replay.world, replay.ticks_until(start, end))
        self.until = start  # the tick at which it next counts as finished
        self.listeners: list[Callable[[Cue], None]] = []
        self._caller, self._replay = caller, replay
        self._once = cache(caller.notice)  # every world that it loads may give the same notice
        caller.watch(self.engine)
        self.pass_on_notices()

    @property
    def keeps_its_rate(self) -> bool:
        return False

    @property
    def finished(self) -> bool:
        return self._replay.finished or (self.until is not None and self._replay.is_at(self.until))

    def advance(self, most: int) -> None:
        """One tick, or one recorded change."""
        engine = self.engine
        tick, report = engine.tick, engine.last_report
        try:
            cues = self._replay.step()
        finally:
            ticked = engine.last_report is not report  # as it has after a recorded fallback
            self._count(ticked)
            self.world = self._replay.world
            self.jumps += self.engine is not engine or engine.tick != tick + ticked
        if self.engine is not engine:
            self.engine.hearing = engine.hearing
            self._caller.watch(self.engine)
        for cue in cues:
            for listener in self.listeners:
                listener(cue)
        self.pass_on_notices()

    def pass_on_notices(self) -> None:
        """Errors are left out, since the recording has its own account of them."""
        pass_on_notices(self._once, self.world, errors=False)

    def code_overlay(self) -> CodeOverlay:
        """One that follows the recording from here on."""
        from sandbox.picture.pixels.code import CodeOverlay

        overlay = CodeOverlay()

        def open_world() -> None:
            sources = sources_of(self.engine)
            files = [role.file for role in self.engine.roles.values() if role.kind and role.file]
            overlay.open(sources, max(files, key=lambda f: len(sources.get(f, "")), default=None))

        def follow(cue: Cue) -> None:
            if cue.what == "load":
                open_world()
            else:
                overlay.change(sources_of(self.engine), self.seconds)
            if note := _note_of(cue):
                overlay.note(note, self.seconds)

        open_world()
        self.listeners.append(follow)
        return overlay


def _note_of(cue: Cue) -> str:
    """What the performer did, beyond what the code's own marks show."""
    if not cue.text or (cue.what, cue.text) == ("repl", "continued"):
        return ""
    match cue.what:
        case "repl":
            return ">>> " + "\n... ".join(cue.text.splitlines())
        case "sound":
            return f"# {cue.text}"
        case "parameter":
            return cue.text
        case "rate":
            return f"rate = {cue.text.split()[0]}"
        case "load":  # its folders are the performer's own business
            return f"# load {PureWindowsPath(cue.text).name}"
        case "rewind" | "button":
            return f"# {cue.what} {cue.text}"
        case "edit" | "fallback":
            return f"# {cue.text.splitlines()[0]}"
    return ""
