"""From a saved file to new code: read and compiled beside the ticks, adopted between two."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sandbox.api.opening.resetting import preset_path, reload_preset
from sandbox.api.world import follow_a_move
from sandbox.behaviour.source import read_python
from sandbox.engine.engine import Engine
from sandbox.errors import SandboxError
from sandbox.formats.presets.reading import read_preset
from sandbox.live.server.player import Player
from sandbox.live.server.watcher import Watcher
from sandbox.process.crash_log import Doing

GONE_AFTER = 2.0  # seconds


class Reloads:
    def __init__(self, player: Player, wake: Callable[[], None]) -> None:
        self._player, self._wake = player, wake
        self._watcher = Watcher(self._saved)
        self._look = threading.Event()
        self._lock = threading.Lock()
        self._touched: set[Path] = set()
        self._wanted: set[Path] = set()  # behaviours that a saved preset could not be given
        self._epoch = 0
        self._gone: dict[Path, float] = {}  # folders, and since when
        self._ready: tuple[Engine, list[Any], set[Path]] | None = None
        self.thread = threading.Thread(target=self._prepare_for_ever, name="reloads", daemon=True)

    def start(self) -> None:
        self._watcher.thread.start()
        self.thread.start()

    @property
    def waiting(self) -> bool:
        return self._ready is not None

    def follow_the_world(self) -> None:
        """Watch the files that the world uses now."""
        player = self._player
        if not (player.replay or player.phase):
            follow_a_move(player.world)
        self._say_what_has_gone()
        if self._epoch != player.epoch:
            self._epoch, self._wanted = player.epoch, _wanted(player.engine)
            if not player.files_as_they_are:
                self.look_again()
        files = player.engine.watched() | self._others(player.engine)
        self._watcher.watch(() if player.replay else files, as_they_are=player.files_as_they_are)
        player.files_as_they_are = False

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

    def _saved(self, paths: set[Path]) -> None:
        with self._lock:
            self._touched |= paths
        self._look.set()

    def _prepare_for_ever(self) -> None:
        while self._look.wait():
            self._look.clear()
            try:
                self._prepare(self._player.engine)
            except (Exception, KeyboardInterrupt) as error:  # the next save must still be heard
                self._player.tell("error", f"the reload failed: {type(error).__name__}: {error}")
            finally:
                self._player.crash_log.note("importing", None)

    def _prepare(self, engine: Engine) -> None:
        player = self._player
        with self._lock:
            touched, self._touched = self._touched, set()
        files = [file for each in engine.family() for file in each.reloader.changed_files()]
        changes = []
        if files and not player.replay:
            player.crash_log.note("importing", _texts(files))
            changes = engine.prepare_reload()
        with self._lock:
            # These replace any that were waiting: each is measured against the running code.
            others = touched & self._others(engine)
            others |= self._ready[2] if self._ready else set()
            self._ready = (engine, changes, others) if changes or others else None
        self._wake()

    def adopt(self) -> set[Path]:
        """Swap in what is ready. Returns the files, other than behaviours, that were saved."""
        with self._lock:
            ready, self._ready = self._ready, None
        player = self._player
        if ready is None or ready[0] is not player.engine or player.replay:
            return set()
        engine, changes, others = ready
        # An entry may have loaded that text, or given the kind another file, in the meantime.
        changes = [
            (each, change)
            for each, change in changes
            if change.texts != change.role.seen and change.role.file in change.texts
        ]
        mended = bool(others & self._wanted)
        presets = {
            path: each for path, each in _presets(engine).items() if mended or path in others
        }
        presets = {path: each for path, each in presets.items() if _differs(path, each[0])}
        if changes or presets:
            texts = {file: text for _, change in changes for file, text in change.texts.items()}
            saved = {Path(change.role.file).name for _, change in changes} | {
                p.name for p in presets
            }
            texts |= _texts(map(str, presets))
            player.crash_log.note("adopted", (player.crash_log.noted("adopted") or {}) | texts)
            player.crash_log.doing = Doing.RELOAD
            with player.editing("reload", ", ".join(sorted(saved))):
                engine.adopt(changes)
                for each in (each for engines in presets.values() for each in engines):
                    reload_preset(each)
            player.crash_log.doing = Doing.WAITING
            self._wanted = _wanted(engine) if presets else self._wanted
            self.look_again()  # a save made meanwhile was measured against the code before this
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
    for path, engines in _presets(engine).items() if engine.errors else ():
        with suppress(SandboxError, OSError):
            kinds = read_preset(path).preset.kinds.items()
            names = [spec.behaviour or name for name, spec in kinds if name not in engines[0].roles]
            files = [f"{name.removesuffix('.py')}.py" for name in names]
            wanted |= {folder / file for folder in engines[0].reloader.folders for file in files}
    return wanted


def _differs(path: Path, engine: Engine) -> bool:
    """Whether the preset is worth reading again: it has changed, or may have been changed back."""
    with suppress(OSError, UnicodeError):
        return bool(engine.errors) or path.read_text("utf-8-sig") != engine.origin["text"]
    return True


def _texts(files: Iterable[str]) -> dict[str, str]:
    texts = {}
    for file in files:
        with suppress(OSError, SandboxError):
            texts[file] = read_python(file)
    return texts
