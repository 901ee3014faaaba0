"""Carrying on after an engine process has died: from its checkpoint, without the faulty code."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sandbox.api.world import history_of, world_of
from sandbox.engine import Engine, Role
from sandbox.errors import BehaviourError, Problem, SandboxError
from sandbox.live.messages import Request
from sandbox.live.server.player import Player
from sandbox.live.server.split import Split
from sandbox.process.crash_log import Death, Doing

EVERY = 2.0  # seconds of plain ticks between checkpoints, at least; recovery runs them again
TICKS_SHARE, EDITS_SHARE = 0.01, 0.1  # of the time that checkpoints may take


class Checkpoints:
    """Ticks can be had again from the seed, and a command by giving it again.

    So only another sort of edit makes a checkpoint urgent.
    """

    def __init__(self, player: Player) -> None:
        self._player = player
        self._saved: tuple[int, ...] | None = None  # `_edits`, as of then
        self._tick: int | None = 0  # None once a command has followed the checkpoint
        self._stamp = 0  # tells its commands from those of the checkpoint before
        self._written, self._cost = -EVERY, 0.0
        self._settings: dict[str, Any] = {}
        self._failing = False

    @property
    def _edits(self) -> tuple[int, ...]:
        """Differs after anything that ticks would not give again."""
        return self._player.epoch, self._player.engine.revision, id(self._player.split)

    def due(self) -> float | None:
        player = self._player
        if player.phase:
            return None
        if self._failing:
            return self._written + max(EVERY, self._cost / EDITS_SHARE)
        if self._saved != self._edits:
            return self._written + self._cost / EDITS_SHARE
        if self._tick != player.engine.tick:
            return self._written + max(EVERY, self._cost / TICKS_SHARE)
        return None

    def keep_edits(self) -> None:
        """Before anything that might kill the process."""
        if self._saved != self._edits:
            self.write()

    def keep_command(self, request: Request) -> None:
        """After a small edit, such as a brush stroke, that came straight after `keep_edits`."""
        player = self._player
        if self._failing:
            return
        try:
            edit = [self._stamp, player.engine.tick, request.name, request.args, request.keywords]
            player.crash_log.add_edit(edit)
        except (OSError, TypeError):
            self.write()
        else:
            self._saved, self._tick = self._edits, None

    def mend(self) -> None:
        """A cleaner of temporary files may have been by."""
        crash_log = self._player.crash_log  # its folder is the front's to put back
        if not (crash_log.mend() or self._failing) and os.path.isdir(crash_log.folder):
            self.write()

    def keep_up(self) -> None:
        """After anything that might have changed the world, or how it is played."""
        player = self._player
        if self._saved == self._edits and not player.phase:
            player.crash_log.tick = player.engine.tick
        settings = {
            "world": {name: getattr(player.world, name) for name in ("rate", "volume")}
            | {"paused": bool(player.world.paused)},
            "clock": {
                name: getattr(player.clock, name)
                for name in ("ticks_per_beat", "beats_per_bar", "has_tempo")
            },
            "player": {"hold": player.hold, "has_sounded": player.has_sounded},
            "sounds": {"muted": player.sounds.muted},
            "recording": player.recording.recorder and str(player.recording.recorder.path),
        }
        if settings != self._settings:
            self._settings = settings
            player.crash_log.note("settings", settings)

    def write(self) -> None:
        player, began = self._player, time.monotonic()
        if player.phase:
            return
        problems = {n: [*map(asdict, player.engine.problems.of(n))] for n in player.engine.roles}
        beside = {"problems": problems, "marks": list(player.marks), "epoch": player.epoch}
        beside["unopened"] = [str(path) for path in player.unopened]
        beside["passed_over"], beside["on_trial"] = player.passed_over, player.on_trial
        beside["stamp"] = self._stamp = time.monotonic_ns()
        try:
            player.crash_log.mend()
            capture = player.engine.capture()
            capture = player.split.stored_with(capture) if player.split else capture
            player.crash_log.write_checkpoint(capture, beside)
        except Exception as error:  # whatever it is, the world can go on without
            if not self._failing:
                why = getattr(error, "strerror", None) or repr(error)
                player.tell(
                    "notice", f"a crash would now lose work: {player.crash_log.folder}: {why}"
                )
            self._failing, self._saved = True, None
        else:
            if self._failing:
                player.tell("notice", "checkpoints are being written again")
            self._saved, self._tick = self._edits, player.engine.tick
            self._failing, player.crash_log.tick = False, player.engine.tick
            player.crash_log.note("settings", self._settings or None)
            player.crash_log.note("adopted", None)
        self._written = time.monotonic()
        self._cost = self._written - began


def recover(player: Player, death: Death, command: Callable[[str], Any]) -> Problem | None:
    """Put the dead process's world in play. Returns None if it never had one."""
    if (found := player.crash_log.read_checkpoint()) is None:
        return None
    capture, beside = found
    player.crash_log.doing, player.printer.silent = Doing.CATCHING_UP, True
    engine = Engine.from_capture(capture, player.launch.tier, player.launch.threads)
    world = world_of(engine)
    player.epoch = beside["epoch"]
    player.play(world)
    player.marks += beside["marks"]
    if death.doing not in (Doing.LEFT_SIDE, Doing.CATCHING_UP):
        with player.ending_the_split_on_failure():
            player.split = Split.stored_in(capture, engine, player.crash_log, player.tell)
    player.unopened = [Path(path) for path in beside["unopened"]]
    for name, problems in beside["problems"].items():
        engine.problems.report(name, [Problem(**each) for each in problems])
    try:
        if death.doing != Doing.CATCHING_UP:
            for stamp, tick, name, args, keywords in player.crash_log.read_edits():
                if stamp == beside["stamp"]:
                    world.step(max(0, tick - engine.tick))
                    with suppress(SandboxError):
                        command(name)(*args, **keywords)
            world.step(max(0, death.tick - engine.tick))
    except BehaviourError:
        pass  # code that reads the clock need not do the same twice; the next tick will report it
    history_of(world).before_tick()
    engine.notices.clear()
    player.crash_log.doing, player.printer.silent = Doing.WAITING, False
    if settings := death.settings:
        owners = {"world": world, "clock": player.clock, "player": player, "sounds": player.sounds}
        for name, owner in owners.items():
            for setting, value in settings[name].items():
                setattr(owner, setting, value)
    for each in engine.family():
        for name in beside["on_trial"]:
            each.read_again(name)
    problem = _set_aside(player, death)
    player.passed_over = beside["passed_over"]
    if any(map(player.passes_over, player.passed_over)):  # a snapshot's own code goes on
        player.take_files_as_they_are()
    if death.settings and death.settings["recording"]:
        player.keep_recording(resume=Path(death.settings["recording"]))
    afresh = ", as is the left side" * ("left" in capture.meta and not player.split)
    afresh += "".join(f"; {each} began afresh" for each in engine.behaviours.left_out())
    player.tell(
        "notice",
        f"the engine was restarted at tick {engine.tick}, with every agent; "
        f"variables made in the REPL, earlier history and worlds to undo to are gone{afresh}",
    )
    return problem


def _files(role: Role) -> set[str]:
    return {*role.seen, *(role.version.source.texts if role.version else ())}


def _set_aside(player: Player, death: Death) -> Problem:
    roles = [(each, role) for each in player.engine.family() for role in each.roles.values()]
    texts = {
        f: t for _, role in roles if role.version for f, t in role.version.source.texts.items()
    }
    problem = death.problem(player.engine.timeout, texts)
    outermost = [file for file, _ in death.lines[-1:]] or (death.untried if death.at_import else [])
    faulty = [(each, role) for each, role in roles if _files(role).intersection(outermost)]
    in_a_tick = death.doing in (Doing.TICK, Doing.TRACED_TICK) and not death.in_an_entry
    if not faulty or not (death.at_import or in_a_tick or death.doing == Doing.RELOAD):
        player.request_failed(problem)
        if not death.in_an_entry:  # whoever typed it gets it as their answer
            player.tell("error", str(problem))
        if death.doing == Doing.TICK and not death.lines:
            player.suspect_tick = True
        elif in_a_tick:
            player.halt()
        player.files_as_they_are = death.doing == Doing.RELOAD  # a preset's new kind: not again
        return problem
    carries_on = True
    for engine, role in faulty:
        own = replace(problem, kind=role.name, file=problem.file or role.file)
        untried = {
            f: t for f, t in death.untried.items() if f in _files(role) and t != role.seen.get(f)
        }
        if untried:  # the checkpoint never had it; taken as read, it will not be loaded again
            role.seen = role.seen | untried
            engine.problems.report(role.name, [own])
        else:
            carries_on &= engine.behaviours.set_aside(role, own)
    if not carries_on:
        player.halt()
    return problem
