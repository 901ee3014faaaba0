"""Playing a recording: ticks are run again, and every other change is taken from the record."""

from __future__ import annotations

import difflib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sandbox.api.saving.snapshots import engine_from, note_old_rules, sources_of
from sandbox.api.world import World, engine_of, history_of, world_of
from sandbox.engine import Capture, TickReport, with_containers_as_json
from sandbox.errors import InputError, SandboxError
from sandbox.formats.differences import patched
from sandbox.formats.reels import ReelLine, read_lines
from sandbox.formats.snapshot import as_format_1


@dataclass(frozen=True)
class Cue:
    """Something that happened in the recorded run, other than a tick."""

    tick: int
    what: str
    text: str = ""
    code: dict[str, str] = field(default_factory=dict)  # file: a unified diff
    sources: dict[str, str] = field(default_factory=dict)  # file: its new text

    def __str__(self) -> str:
        title = f"tick {self.tick}: {self.what}" + (f": {self.text}" if self.text else "")
        return "\n".join([title, *self.code.values()])


class Replay:
    world: World  # a recorded load puts another in its place
    _lines: Iterator[ReelLine]
    _next: ReelLine | None
    _loads: int

    def __init__(
        self, path: Path, tier: str = "auto", threads: int | None = None, history: bool = True
    ) -> None:
        self.path = Path(path)
        self.seconds = 0.0  # spent ticking
        self._tier, self._threads, self._history = tier, threads, history
        # Reading it all first means that a damaged recording is refused before it plays.
        entries = (line.entry for line in read_lines(self.path))
        if (first := next(entries, None)) is None:
            raise InputError("this recording was cut short before its first state", self.path)
        self.first_tick = tick = first.tick if first.lands is None else first.lands
        self._stretches, worlds = [(tick, tick)], [[tick]]
        for entry in entries:
            start, tick = tick, entry.tick if entry.lands is None else entry.lands
            self._stretches += [(min(start, entry.tick), entry.tick), (tick, tick)]
            worlds[-1].append(entry.tick)
            if entry.what == "load":
                worlds.append([])
            worlds[-1].append(tick)
        self.last_tick = tick
        self._spans = [(min(each), max(each)) for each in worlds]
        self._begin()
        note_old_rules(engine_of(self.world))

    @property
    def span(self) -> tuple[int, int]:
        """The lowest and highest ticks of the world now playing, since each counts its own."""
        return self._spans[min(self._loads, len(self._spans) - 1)]  # a recording may still grow

    @property
    def finished(self) -> bool:
        return self._next is None

    @property
    def disturbed(self) -> bool:
        """Whether the world has been changed from outside, so that it has left the recording."""
        engine = engine_of(self.world)
        return (engine.tick, engine.revision) != self._expected

    def is_at(self, tick: int) -> bool:
        """At this tick, with the changes made at it, short of one that leaves it."""
        entry = self._next.entry if self._next else None
        pending = entry is not None and entry.tick == tick and entry.lands is None
        return self.world.tick == tick and not pending

    def check_reaches(self, tick: int) -> None:
        if not any(first <= tick <= last for first, last in self._stretches):
            raise InputError(
                f"this recording is never at tick {tick:,}; it begins at {self.first_tick:,} "
                f"and ends at {self.last_tick:,}",
                self.path,
            )

    def ticks_until(self, start: int | None, end: int | None) -> int:
        """About how many are played to first reach `end`, having first reached `start`."""
        stretches, ticks = deque(self._stretches), 0
        for tick in (start, end):
            if tick is None:
                continue
            self.check_reaches(tick)
            while stretches and not stretches[0][0] <= tick <= stretches[0][1]:
                first, last = stretches.popleft()
                ticks += last - first
            if not stretches:
                message = f"this recording does not come to tick {end:,} after tick {start:,}"
                raise InputError(message, self.path)
            ticks += tick - stretches[0][0]
            stretches[0] = tick, stretches[0][1]
        return ticks + (sum(last - first for first, last in stretches) if end is None else 0)

    def step(self) -> list[Cue]:
        """Play one tick or one recorded change."""
        if self._next is None:
            return []
        if self.disturbed:
            raise SandboxError("the world has been changed, so it has left the recording")
        cues = []
        if self._is_due():
            cues = self._take()
        else:
            self._tick()
        self._settle()
        return cues

    def seek(self, tick: int) -> list[Cue]:
        """Play on to the tick, from the beginning if it lies behind."""
        self.check_reaches(tick)
        if tick < self.world.tick or self.disturbed:
            self._begin()
        cues = []
        while not (self.finished or self.is_at(tick)):
            cues += self.step()
        if self.world.tick == tick:
            return cues
        self._begin()
        return self.seek(tick)

    def take_over(self) -> World:
        """Leave the recording here. The world is then an ordinary one."""
        self._next, self._lines = None, iter(())
        return self.world

    def _begin(self) -> None:
        self._lines, self._loads = read_lines(self.path), 0
        first = next(self._lines)
        if not first.entry.state:
            raise first.refuse("a recording must begin with a whole state")
        self._open(first)
        self._check(first)
        self._next = next(self._lines, None)
        self._settle()

    def _open(self, line: ReelLine) -> None:
        meta, arrays = line.contents()
        engine, self._paths = engine_from(meta, arrays, self._tier, self._threads, line.reel)
        self._of_format_1 = "semantics" not in meta
        self.world = world_of(engine)
        if not self._history:
            history_of(self.world).budget = 0

    def _is_due(self) -> bool:
        assert self._next is not None
        # A restarted process takes up its own checkpoint, whatever was recorded before it.
        return self._next.entry.tick <= self.world.tick or self._next.entry.what == "resume"

    def _tick(self) -> None:
        assert self._next is not None
        engine = engine_of(self.world)
        tick, seconds = engine.tick, engine.seconds
        self.world.step(1)
        self.seconds += engine.seconds - seconds
        if engine.tick == tick:
            raise self._mismatch(self._next)

    def _settle(self) -> None:
        """Check the marks that are due, so that they cost no steps."""
        while self._next and self._is_due() and self._next.entry.what in ("", "reel"):
            self._check(self._next)
            self._next = next(self._lines, None)
        engine = engine_of(self.world)
        self._expected = (engine.tick, engine.revision)

    def _take(self) -> list[Cue]:
        line, engine = self._next, engine_of(self.world)
        assert line is not None
        entry, before = line.entry, sources_of(engine)
        if entry.what in ("load", "resume"):
            self._open(line)
            self._loads += entry.what == "load"
        elif entry.state or entry.change:
            meta, arrays = line.contents()
            try:
                if entry.change:
                    meta, arrays = patched(self._as_recorded(engine.capture()), (meta, arrays))
                engine.restore(Capture(self._paths.header(meta), arrays), code=True)
            except (LookupError, TypeError, ValueError):
                raise self._mismatch(line) from None
            if (sounds := line.sounds()) is not None:
                engine.last_report = TickReport(engine.tick, sounds, levels=engine.levels)
        self._check(line)
        self._next = next(self._lines, None)
        after = sources_of(engine_of(self.world))
        sources = {file: text for file, text in after.items() if text != before.get(file)}
        diffed = {} if entry.what == "load" else sources
        code = {file: _diff(file, before.get(file, ""), text) for file, text in diffed.items()}
        return [Cue(entry.tick, entry.what, entry.text, code, sources)]

    def _as_recorded(self, taken: Capture) -> Capture:
        taken = with_containers_as_json(taken) if self._of_format_1 else taken
        meta = self._paths.as_stored(taken.meta)
        return Capture(as_format_1(meta) if self._of_format_1 else meta, taken.arrays)

    def _check(self, line: ReelLine) -> None:
        engine, quick = engine_of(self.world), not self._of_format_1
        if line.entry.digest and line.entry.digest != engine.digest(quick):
            raise self._mismatch(line)

    def _mismatch(self, line: ReelLine) -> SandboxError:
        return SandboxError(
            f"by tick {line.entry.tick:,} the replay differs from the recorded run; a behaviour "
            "may read something outside the world (the time, a file), or the recording may "
            "come from another installation",
            line.reel,
            line.number,
        )


def _diff(file: str, old: str, new: str) -> str:
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), file, file, n=2, lineterm="")
    return "\n".join(lines)
