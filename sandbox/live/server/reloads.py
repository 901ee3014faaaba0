"""From a saved file to new code: read and compiled beside the ticks, adopted between two."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sandbox.api.opening.resetting import preset_path, reload_preset
from sandbox.api.world import follow_a_move
from sandbox.behaviour.version import Version
from sandbox.engine import Change, Engine, on_slow_call
from sandbox.errors import SandboxError
from sandbox.formats.presets.reading import read_preset
from sandbox.live.server.player import Player
from sandbox.live.server.trials.trials import Trials
from sandbox.live.server.watcher import Saved, Watcher
from sandbox.process.crash_log import Doing

GONE_AFTER = 2.0  # seconds
SETTLE_AFTER_A_SAVE, SETTLE_AFTER_OPENING = 0.2, 1.0  # seconds, in which the view shows it


class _Ready(NamedTuple):
    engine: Engine
    changes: list[Change]
    others: Saved  # the files that are not behaviours
    saves: int


class Reloads:
    def __init__(self, player: Player, trials: Trials, wake: Callable[[], None]) -> None:
        self._player, self._trials, self._wake = player, trials, wake
        self._watcher = Watcher(self._saved)
        self._look = threading.Event()
        self._lock = threading.Lock()
        self._touched: Saved = {}
        self._preparing: Saved = {}
        self._saves = 0  # how often the watcher has called
        self._whole: Future[bool] | None = None  # whether the last of those saves was
        self.heard: float | None = None  # when the save that is being prepared was
        self._wanted: set[Path] = set()  # behaviours that a saved preset could not be given
        self._epoch = 0
        self._gone: dict[Path, float] = {}  # folders, and since when
        self._ready: _Ready | None = None
        self._versions: list[Version] = []  # as they were last seen
        self._settling: threading.Timer | None = None
        self.thread = threading.Thread(target=self._prepare_for_ever, name="reloads", daemon=True)

    def start(self) -> None:
        on_slow_call.append(self._leave_a_stale_import)
        self._watcher.thread.start()
        self.thread.start()

    @property
    def waiting(self) -> bool:
        return self._ready is not None or self._trials.passed > 0

    def count(self) -> int:
        """Of the files that are waiting. A preset also waits when it is first seen, unchanged."""
        if (ready := self._ready) is None:
            return self._trials.passed
        presets = _presets(ready.engine)
        others = [
            f for f, new in ready.others.items() if f not in presets or _is_new(new, presets[f][0])
        ]
        return (
            len({change.role.file for change in ready.changes}) + len(others) + self._trials.passed
        )

    def follow_the_world(self) -> None:
        """Watch the files that the world uses now."""
        player = self._player
        if not (player.replay or player.phase):
            follow_a_move(player.world)
        self._say_what_has_gone()
        if (versions := player.engine.behaviours.versions()) != self._versions:
            self._versions, opened = versions, self._epoch != player.epoch
            self._settle_after(SETTLE_AFTER_OPENING if opened else SETTLE_AFTER_A_SAVE)
        elif not (self._settling and self._settling.is_alive()) and not all(
            each.behaviours.reloader.is_settled for each in player.engines()
        ):
            self._settle_after(SETTLE_AFTER_A_SAVE)
        if self._epoch != player.epoch:
            self._epoch, self._wanted = player.epoch, _wanted(player.engine)
            if not player.files_as_they_are:
                self.look_again()
        files = player.engine.behaviours.watched() | self._others(player.engine)
        self._watcher.watch(() if player.replay else files, as_they_are=player.files_as_they_are)
        player.files_as_they_are = False

    def follow_the_clock(self) -> None:
        self._watcher.be_eager(self._player.running)

    def _say_what_has_gone(self) -> None:
        """Not at once, since a tool may remove a folder and make it again."""
        now = time.monotonic()
        self._gone = {
            folder: self._gone.get(folder, now) for folder in self._watcher.lost_folders()
        }
        for folder, since in self._gone.items():
            if now - since > GONE_AFTER:
                self._gone[folder] = math.inf
                way = "to follow it elsewhere, use world.set_behaviour(kind, path)"
                self._player.tell("notice", f"{folder} has gone, so no save is heard there; {way}")

    def _others(self, engine: Engine) -> set[Path]:
        return {*_presets(engine), *self._wanted, *self._player.unopened}

    def look_again(self) -> None:
        self._look.set()

    def _saved(self, saved: Saved, whole: Future[bool]) -> None:
        with self._lock:
            self._touched |= saved
            self._saves, self._whole = self._saves + 1, whole
            self.heard = self.heard or time.monotonic()
        self._look.set()

    def _prepare_for_ever(self) -> None:
        while self._look.wait():
            self._look.clear()
            try:
                self._prepare(self._player.engine)
            except (Exception, KeyboardInterrupt) as error:  # the next save must still be heard
                self.heard = None
                self._player.tell("error", f"the reload failed: {type(error).__name__}: {error}")
            finally:
                self._player.crash_log.note("importing", None)

    def _is_stale(self) -> bool:
        """Whether a file that is being prepared has been saved with other text since."""
        with self._lock:
            return any(self._touched.get(path, old) != old for path, old in self._preparing.items())

    def _leave_a_stale_import(self) -> None:
        """From the watchdog's thread. The save that mends an endless loop need not wait for it."""
        thread = self.thread.ident or 0
        for engine in self._player.engine.family():
            if engine.slow_calls(thread) and self._is_stale():
                engine.interrupt_import(thread)

    def _prepare(self, engine: Engine) -> None:
        player = self._player
        with self._lock:
            touched, self._touched, saves = self._touched, {}, self._saves
            whole, self._preparing = self._whole, touched
        changes, stale = [] if player.replay else engine.behaviours.read_saves(touched), False
        if changes:
            texts = {file: text for change in changes for file, text in change.new_texts().items()}
            player.crash_log.note("importing", texts)
            try:
                changes = engine.behaviours.prepare(changes)
            except KeyboardInterrupt:
                if not (stale := self._is_stale()):
                    raise
        if stale or (whole and not whole.result()):
            with self._lock:
                self._touched = touched | self._touched
            return
        with self._lock:
            # These replace any that were waiting: each is measured against the running code.
            others = dict(self._ready.others) if self._ready else {}
            others |= {path: touched[path] for path in touched.keys() & self._others(engine)}
            self._ready = _Ready(engine, changes, others, saves) if changes or others else None
            self.heard = None
        self._wake()

    def _settle_after(self, seconds: float) -> None:
        if self._settling:
            self._settling.cancel()
        self._settling = threading.Timer(
            seconds, self._settle, [self._player.engines(), self._saves]
        )
        self._settling.daemon = True
        self._settling.start()

    def _settle(self, engines: list[Engine], saves: int) -> None:
        """It gives way to another save."""
        with suppress(Exception):  # the world is changing meanwhile, and this will be tried again
            for each in engines:
                for _ in each.behaviours.reloader.settling():
                    if saves != self._saves:
                        return

    def adopt(self) -> Saved:
        """Swap in what is ready. Returns the files, other than behaviours, that were saved."""
        with self._lock:
            ready, self._ready = self._ready, None
        player = self._player
        if ready is None or ready.engine is not player.engine or player.replay:
            ready = _Ready(player.engine, [], {}, self._saves)
        engine, changes, others, saves = ready
        # An entry may have loaded that text, or given the kind another file, in the meantime.
        changes = [c for c in changes if c.texts != c.role.seen and c.role.file in c.texts]
        roles = [change.role for change in changes]
        changes += [change for change in self._trials.take_passed() if change.role not in roles]
        mended = bool(others.keys() & self._wanted)
        presets = {
            path: engines
            for path, engines in _presets(engine).items()
            if (mended or path in others) and _differs(others.get(path), engines[0])
        }
        if changes or presets:
            texts = {file: text for change in changes for file, text in change.texts.items()}
            saved = {Path(file or "").name for file in (*(c.role.file for c in changes), *presets)}
            player.crash_log.note("adopted", (player.crash_log.noted("adopted") or {}) | texts)
            player.crash_log.doing = Doing.RELOAD
            with player.editing("reload", ", ".join(sorted(saved))):
                self._trials.adopt(changes)
                for each in (each for engines in presets.values() for each in engines):
                    reload_preset(each)
            player.crash_log.doing = Doing.WAITING
            self._wanted = _wanted(engine) if presets else self._wanted
            if saves != self._saves:  # that was measured against the code before this
                self.look_again()
        return others


def _presets(engine: Engine) -> dict[Path, list[Engine]]:
    found: dict[Path, list[Engine]] = {}
    for each in engine.family():
        if path := preset_path(each):
            found.setdefault(path, []).append(each)
    return found


def _wanted(engine: Engine) -> set[Path]:
    """Where the behaviours of kinds that are in a preset, and not yet in its world, could be."""
    wanted: set[Path] = set()
    for path, engines in _presets(engine).items() if engine.problems else ():
        with suppress(SandboxError, OSError):
            kinds = read_preset(path).preset.kinds.items()
            names = [spec.behaviour or name for name, spec in kinds if name not in engines[0].roles]
            files = [f"{name.removesuffix('.py')}.py" for name in names]
            wanted |= {folder / file for folder in engines[0].behaviours.folders for file in files}
    return wanted


def _differs(data: bytes | None, engine: Engine) -> bool:
    """Whether the preset is worth applying: it has changed, or may have been changed back."""
    return bool(engine.problems) or (data is not None and _is_new(data, engine))


def _is_new(preset: bytes, engine: Engine) -> bool:
    text = preset.decode("utf-8-sig", "replace")
    return text.splitlines() != engine.origin["text"].splitlines()
