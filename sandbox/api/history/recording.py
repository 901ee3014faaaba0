"""Recording a running world: its start, then each change that was not a plain tick."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sandbox.api.history import recording_folder
from sandbox.api.saving.renamed_folder import CurrentFolder
from sandbox.api.saving.stored_paths import Storing
from sandbox.api.world import World, engine_of
from sandbox.engine import Capture, PendingCapture, TickReport, digest
from sandbox.files import replacing
from sandbox.formats import reels
from sandbox.formats.differences import difference
from sandbox.formats.reels import Entry
from sandbox.formats.text import MEGABYTE
from sandbox.sounds import Bleep, Sample

LIMIT = 256 * MEGABYTE  # for one recording
REELS = 4  # in that limit; the oldest is dropped to make room
MARK_EVERY = 0.25  # seconds; the most that a kill can lose
DIGEST_SHARE = 0.01  # of the time


class Recorder:
    """Follows the world's ticks by itself. Call it on the thread that ticks, between ticks.

    Trouble with the disk stops the recording, with a notice, and never the world.
    """

    def __init__(
        self, world: World, name: str | None = None, resume: Path | None = None, limit: int = LIMIT
    ) -> None:
        self._engine = engine_of(world)
        self._limit = limit
        self._paths: Storing | None = None
        self._folder = CurrentFolder()
        self._reel: Path | None = None
        self._reel_bytes = self._total_bytes = 0
        self._tick = self._engine.tick  # a replay of what is written can reach this by stepping
        self._revision = self._engine.revision
        self._problems = list(self._engine.problems)
        self._written_tick = self._tick
        self._next_mark = self._next_digest = 0.0
        self._label: tuple[str, str] | None = None  # of the edit under way
        self._told = False  # whether an entry has carried its text yet
        self._before: PendingCapture | None = None  # what a replay will hold when that edit comes
        self.recording = True
        self.path = Path(resume or "sessions").absolute()
        if name is not None and resume is None:
            self.path = recording_folder.named_folder(self.path, name)
        self._engine.listeners.append(self._ticked)
        with self._stopping_on_error():
            self._automatic = name is None
            if resume is not None:
                self._automatic = recording_folder.is_disposable(self.path)
            elif name is None:
                self.path = recording_folder.automatic_folder(self.path, self._engine.name)
            self.path.mkdir(parents=True, exist_ok=True)
            self._start_reel("resume" if resume else "start")
            recording_folder.prune(self.path.parent, self.path, limit)

    def __enter__(self) -> Recorder:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def edit(self, what: str, text: str = "") -> Iterator[None]:
        """Around anything that may change the world, so that only the difference is stored."""
        if not self.recording or self._label is not None:
            yield
            return
        self._catch_up()
        self._label, self._told, self._before = (what, text), False, PendingCapture(self._engine)
        try:
            yield
        finally:
            if self._disturbed() or (self._before and not self._before.is_current()):
                self._write_change()
            elif not self._told and (text or not self._before):
                self._write(Entry(self._tick, what, text))
            self._label = self._before = None

    def follow(self, world: World, text: str = "", start: Capture | None = None) -> None:
        """Go on with another world. A replay runs the ticks that have led to it from `start`."""
        if not self.recording:
            return
        self._engine.listeners.remove(self._ticked)
        self._engine = engine = engine_of(world)
        engine.listeners.append(self._ticked)
        self._paths = self._before = None
        if start is None:
            self._write_change(("load", text))
            return
        state = self._stored(start)
        entry = Entry(self._tick, "load", text, digest=digest(state, quick=True))
        entry.state, entry.lands = reels.encoded(*state), start.meta["tick"]
        self._tick, self._revision, self._problems = (
            engine.tick,
            engine.revision,
            [*engine.problems],
        )
        self._write(entry)
        self._write(Entry(self._tick, digest=engine.digest(quick=True)))

    def flush(self) -> None:
        """For a loop to call while no ticks run."""
        if self.recording and self._label is None and time.monotonic() >= self._next_mark:
            self._catch_up()
            if self._tick != self._written_tick:
                self._mark()

    def close(self) -> None:
        if self.recording:
            self._catch_up()
            self._write(Entry(self._tick, digest=self._engine.digest(quick=True)))
        self._stop()

    def _stored(self, taken: Capture) -> Capture:
        self._follow_a_move()
        meta, arrays = taken
        self._paths = self._paths or Storing(meta)
        return Capture(self._paths.header(meta), arrays)

    def _follow_a_move(self) -> None:
        if move := self._folder.moved():
            self.path = Path(move.path(self.path))
            self._reel = self._reel and Path(move.path(self._reel))
            if self._paths:
                self._paths.workspaces.append(Path(move.path(self._paths.workspaces[-1])))

    def _disturbed(self, ticks: int = 0) -> bool:
        return self._engine.revision != self._revision or self._engine.tick != self._tick + ticks

    def _catch_up(self) -> None:
        if self._disturbed():
            self._write_change()

    def _ticked(self, report: TickReport) -> None:
        if self._disturbed(ticks=1):
            # The tick's outcome is stored, so a replay never meets code that hung or crashed.
            self._write_change(sounds=report.sounds)
            return
        self._tick += 1
        self._before = None
        if time.monotonic() >= self._next_mark:
            self._mark()

    def _mark(self) -> None:
        began, entry = time.monotonic(), Entry(self._tick)
        if began >= self._next_digest:
            entry.digest = self._engine.digest(quick=True)
            self._next_digest = began + (time.monotonic() - began) / DIGEST_SHARE
        self._write(entry)

    def _write_change(
        self, label: tuple[str, str] | None = None, sounds: list[Bleep | Sample] | None = None
    ) -> None:
        if not self.recording:
            return
        engine = self._engine
        entry = Entry(self._tick, *(label or self._describe()), sounds=sounds)
        after = self._stored(engine.capture())
        if self._before is None:
            entry.state, entry.digest = reels.encoded(*after), digest(after, quick=True)
        elif change := difference(self._stored(self._before.finish()), after):
            entry.change, entry.digest = reels.encoded(*change), digest(after, quick=True)
        if engine.tick != self._tick:
            entry.lands = engine.tick
        self._tick, self._revision = engine.tick, engine.revision
        self._problems = list(engine.problems)
        self._before = PendingCapture(engine) if self._label else None
        if entry.digest or entry.text:
            self._write(entry)

    def _describe(self) -> tuple[str, str]:
        if self._label is not None:
            what, text = self._label
            told, self._told = self._told, True
            return what, "" if told else text
        new = [str(problem) for problem in self._engine.problems if problem not in self._problems]
        text = "\n".join(map(self._paths.text, new) if self._paths else new)
        return ("fallback", text) if new else ("edit", "")

    def _write(self, entry: Entry) -> None:
        self._written_tick, self._next_mark = self._tick, time.monotonic() + MARK_EVERY
        self._follow_a_move()
        if self._reel is None:
            return
        line = reels.entry_line(entry)
        with self._stopping_on_error():
            self._make_room(len(line), spare=self._reel)
            # Opened afresh each time: nothing waits in a buffer for a kill to lose.
            with self._reel.open("r+b") as file:
                file.seek(0, 2)
                file.write(line)
            self._reel_bytes += len(line)
            if self._reel_bytes > self._limit // REELS:
                self._start_reel("reel")

    def _start_reel(self, what: str) -> None:
        """Each reel opens with a whole state, so that it plays without those before it."""
        state = self._stored(self._engine.capture())
        entry = Entry(
            self._tick, what, digest=digest(state, quick=True), state=reels.encoded(*state)
        )
        start = reels.header_line(self.path.name if self._automatic else None)
        start += reels.entry_line(entry)
        earlier = reels.reels_in(self.path)
        self._total_bytes = sum(reel.stat().st_size for reel in earlier)
        self._make_room(len(start), spare=None)
        reel = reels.reel_path(self.path, int(earlier[-1].stem) + 1 if earlier else 1)
        with replacing(reel, durable=False) as file:
            file.write(start)
        self._reel, self._reel_bytes = reel, 0

    def _make_room(self, size: int, spare: Path | None) -> None:
        if self._total_bytes + size > self._limit and self._automatic and size < self._limit:
            for reel in reels.reels_in(self.path):
                if reel == spare or self._total_bytes + size <= self._limit:
                    break
                self._total_bytes -= reel.stat().st_size
                reel.unlink()
        if self._total_bytes + size > self._limit:
            raise OSError(f"it has reached its limit of {self._limit / MEGABYTE:.3g} MB")
        self._total_bytes += size

    @contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            text = f"the recording in {self.path} has stopped: {error.strerror or error}"
            self._engine.notices.add(text)
            self._stop()

    def _stop(self) -> None:
        self.recording, self._reel = False, None
        with suppress(ValueError):
            self._engine.listeners.remove(self._ticked)
