"""Carrying on after an engine process has died: from its checkpoint, without the guilty code."""

from __future__ import annotations

import linecache
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sandbox.api.world import history_of, world_of
from sandbox.engine.code.roles import Role
from sandbox.engine.engine import Engine
from sandbox.errors import BehaviourError, Problem, SandboxError
from sandbox.live.messages import Request
from sandbox.live.stacks import users_lines
from sandbox.live.stage import Stage
from sandbox.live.trail import Doing, Trail

EVERY = 2.0  # seconds of plain ticks between checkpoints, at least; recovery runs them again
TICKS_SHARE, EDITS_SHARE = 0.01, 0.1  # of the time that checkpoints may take


class Checkpoints:
    """Ticks can be had again from the seed, and a command by giving it again.

    So only another sort of edit makes a checkpoint urgent.
    """

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._saved: tuple[int, int] | None = None  # epoch and edits
        self._tick: int | None = 0  # None once a command has followed the checkpoint
        self._stamp = 0  # tells its commands from those of the checkpoint before
        self._written, self._cost = -EVERY, 0.0
        self._settings: dict[str, Any] = {}
        self._failing = False

    def due(self) -> float | None:
        stage = self._stage
        if stage.phase:
            return None
        if self._failing:
            return self._written + max(EVERY, self._cost / EDITS_SHARE)
        if self._saved != (stage.epoch, stage.engine.revision):
            return self._written + self._cost / EDITS_SHARE
        if self._tick != stage.engine.tick:
            return self._written + max(EVERY, self._cost / TICKS_SHARE)
        return None

    def keep_edits(self) -> None:
        """Before anything that might kill the process."""
        if self._saved != (self._stage.epoch, self._stage.engine.revision):
            self.write()

    def keep_command(self, request: Request) -> None:
        """After a small edit, such as a brush stroke, that came straight after `keep_edits`."""
        stage = self._stage
        if self._failing:
            return
        try:
            edit = [self._stamp, stage.engine.tick, request.name, request.args, request.keywords]
            stage.trail.add_edit(edit)
        except (OSError, TypeError):
            self.write()
        else:
            self._saved, self._tick = (stage.epoch, stage.engine.revision), None

    def mend(self) -> None:
        """A cleaner of temporary files may have been by."""
        trail = self._stage.trail  # its folder is the front's to put back
        if not (trail.mend() or self._failing) and os.path.isdir(trail.folder):
            self.write()

    def keep_up(self) -> None:
        """After anything that might have changed the world, or how it is played."""
        stage = self._stage
        if self._saved == (stage.epoch, stage.engine.revision) and not stage.phase:
            stage.trail.tick = stage.engine.tick
        settings = {
            "world": {name: getattr(stage.world, name) for name in ("rate", "volume")}
            | {"paused": bool(stage.world.paused)},
            "clock": {
                name: getattr(stage.clock, name) for name in ("ticks_per_beat", "beats_per_bar")
            },
            "stage": {"hold": stage.hold, "muted": stage.muted},
            "recording": stage.recorder and str(stage.recorder.path),
        }
        if settings != self._settings:
            self._settings = settings
            stage.trail.note("settings", settings)

    def write(self) -> None:
        stage, began = self._stage, time.monotonic()
        if stage.phase:
            return
        problems = {
            name: [*map(asdict, role.problems)] for name, role in stage.engine.roles.items()
        }
        beside = {"problems": problems, "marks": list(stage.marks), "epoch": stage.epoch}
        beside["unopened"] = [str(path) for path in stage.unopened]
        beside["passed_over"] = stage.passed_over
        beside["stamp"] = self._stamp = time.monotonic_ns()
        try:
            stage.trail.mend()
            stage.trail.write_checkpoint(stage.engine.capture(), beside)
        except Exception as error:  # whatever it is, the world can go on without
            if not self._failing:
                why = getattr(error, "strerror", None) or repr(error)
                stage.tell("notice", f"a crash would now lose work: {stage.trail.folder}: {why}")
            self._failing, self._saved = True, None
        else:
            if self._failing:
                stage.tell("notice", "checkpoints are being written again")
            self._saved, self._tick = (stage.epoch, stage.engine.revision), stage.engine.tick
            self._failing, stage.trail.tick = False, stage.engine.tick
            stage.trail.note("settings", self._settings or None)
            stage.trail.note("adopted", None)
        self._written = time.monotonic()
        self._cost = self._written - began


class Death:
    """Read it before anything is written to the trail again."""

    def __init__(self, trail: Trail, status: int) -> None:
        self.status, self.doing, self.tick = status, Doing(trail.doing), trail.tick
        crash = trail.folder / "crash"
        dump = ""
        with suppress(OSError):
            dump = crash.read_text(errors="replace")
        self.lines = users_lines(dump)
        if not self.lines and self.doing == Doing.TRACED_TICK and trail.traced_line:
            self.lines = [trail.traced()]
        importing = trail.noted("importing") or {}
        # With no stack at all, an import under way is the best suspect there is.
        in_module = f"line {self.lines[-1][1]} in <module>" in dump if self.lines else not dump
        self.at_import = bool(importing) and in_module and not self.in_an_entry
        self.dump = dump
        self.untried: dict[str, str] = importing if self.at_import else trail.noted("adopted") or {}
        self.entry: str = trail.noted("entry") or ""
        self.settings = trail.noted("settings")

    @property
    def in_an_entry(self) -> bool:
        return any(file.startswith("<repl") for file, _ in self.lines)

    def problem(self, timeout: float, texts: dict[str, str]) -> Problem:
        if self.status == -signal.SIGALRM:
            what = f"stuck in a call that cannot be interrupted (the timeout is {timeout:g} s)"
        elif self.status < 0:
            what = f"the engine process was killed by {signal.Signals(-self.status).name}"
        else:
            how = "os._exit ended the engine process" if self.lines else "the engine process ended"
            what = f"{how}, with status {self.status}"
        if not self.lines:
            return Problem(what, tick=self.tick, traceback=self.dump)  # ours to answer for
        file, line = self.lines[0]
        text = self.entry if file.startswith("<repl") else (texts | self.untried).get(file)
        lines = linecache.getlines(file) if text is None else text.split("\n")
        source = "".join(lines[line - 1 : line]).rstrip()
        return Problem(what, file, line, tick=self.tick, source=source)


def recover(stage: Stage, death: Death, command: Callable[[str], Any]) -> Problem | None:
    """Put the dead process's world on stage. Returns None if it never had one."""
    if (found := stage.trail.read_checkpoint()) is None:
        return None
    capture, beside = found
    stage.trail.doing, stage.printer.silent = Doing.CATCHING_UP, True
    engine = Engine.from_capture(capture, stage.launch.tier, stage.launch.threads)
    world = world_of(engine)
    stage.epoch = beside["epoch"]
    stage.put_on(world)
    stage.marks += beside["marks"]
    stage.unopened = [Path(path) for path in beside["unopened"]]
    for name, problems in beside["problems"].items():
        engine.reloader.report(engine.roles[name], [Problem(**each) for each in problems])
    try:
        if death.doing != Doing.CATCHING_UP:
            for stamp, tick, name, args, keywords in stage.trail.read_edits():
                if stamp == beside["stamp"]:
                    world.step(max(0, tick - engine.tick))
                    with suppress(SandboxError):
                        command(name)(*args, **keywords)
            world.step(max(0, death.tick - engine.tick))
    except BehaviourError:
        pass  # code that reads the clock need not do the same twice; the next tick will report it
    history_of(world).before_tick()
    engine.notices.clear()
    stage.trail.doing, stage.printer.silent = Doing.WAITING, False
    if settings := death.settings:
        for name, owner in (("world", world), ("clock", stage.clock), ("stage", stage)):
            for setting, value in settings[name].items():
                setattr(owner, setting, value)
    problem = _set_aside(stage, death)
    stage.passed_over = beside["passed_over"]
    if any(map(stage.passes_over, stage.passed_over)):  # a snapshot's own code goes on
        stage.take_files_as_they_are()
    if death.settings and death.settings["recording"]:
        stage.keep_recording(resume=Path(death.settings["recording"]))
    afresh = "".join(f"; {each} began afresh" for each in engine.left_out())
    stage.tell(
        "notice",
        f"the engine was restarted at tick {engine.tick}, with every agent; "
        f"variables made in the REPL, earlier history and worlds to undo to are gone{afresh}",
    )
    return problem


def _files(role: Role) -> set[str]:
    return {*role.seen, *(role.version.source.texts if role.version else ())}


def _set_aside(stage: Stage, death: Death) -> Problem:
    roles = [(each, role) for each in stage.engine.family() for role in each.roles.values()]
    texts = {
        f: t for _, role in roles if role.version for f, t in role.version.source.texts.items()
    }
    problem = death.problem(stage.engine.timeout, texts)
    outermost = [file for file, _ in death.lines[-1:]] or (death.untried if death.at_import else [])
    guilty = [(each, role) for each, role in roles if _files(role).intersection(outermost)]
    in_a_tick = death.doing in (Doing.TICK, Doing.TRACED_TICK) and not death.in_an_entry
    if not guilty or not (death.at_import or in_a_tick or death.doing == Doing.RELOAD):
        stage.blame(problem)
        if not death.in_an_entry:  # whoever typed it gets it as their answer
            stage.tell("error", str(problem))
        if death.doing == Doing.TICK and not death.lines:
            stage.suspect_tick = True
        elif in_a_tick:
            stage.halt()
        stage.files_as_they_are = death.doing == Doing.RELOAD  # a preset's new kind: not again
        return problem
    carries_on = True
    for engine, role in guilty:
        own = replace(problem, kind=role.name, file=problem.file or role.file)
        untried = {
            f: t for f, t in death.untried.items() if f in _files(role) and t != role.seen.get(f)
        }
        if untried:  # the checkpoint never had it; taken as read, it will not be loaded again
            role.seen = role.seen | untried
            engine.reloader.report(role, [own])
        else:
            carries_on &= engine.set_aside(role.name, own)
    if not carries_on:
        stage.halt()
    return problem
