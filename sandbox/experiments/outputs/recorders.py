"""What one run writes down as it goes.

Each recorder is a context manager that yields its observer, a function to call between ticks.
However the run ends, leaving the block completes the file, and its last tick is in it.
"""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from sandbox.api.agents import Agents
from sandbox.api.sound_schedule import Heard
from sandbox.api.tables import Headings, agent_columns, plain_data
from sandbox.api.world import World, engine_of
from sandbox.errors import InputError
from sandbox.experiments.outputs.csv_writer import CsvWriter, checksum_of
from sandbox.experiments.outputs.playthrough import Playthrough
from sandbox.experiments.outputs.readings import Observer
from sandbox.experiments.outputs.summary import counts_of
from sandbox.files import append
from sandbox.sound.outputs.file_writer import Writer
from sandbox.sound.outputs.lead_in import LeadIn
from sandbox.sound.outputs.mixing_writer import MixingWriter, library_for_files

# For each table or log, a checksum of what a run that resumed now would keep of it.
Written = dict[str, Callable[[], int]]
WRITTEN = "run has written"  # their place in a checkpoint

_AGENTS_AT_ONCE = 100_000
_EVENTS_AT_ONCE = 4096


@contextmanager
def _at_intervals(
    world: World, every: int, write: Callable[[], None], resumed: bool = False
) -> Iterator[Observer]:
    """Write at the first tick, at the multiples of `every`, and at the last."""
    engine = engine_of(world)
    written: int | None = None

    def observe(last: bool = False) -> int:
        nonlocal written
        first = written is None and not resumed
        if written != engine.tick and (first or last or engine.tick % every == 0):
            written = engine.tick
            write()
        return every - engine.tick % every

    try:
        yield observe
    finally:
        observe(last=True)


def _is_before(tick: int, row: list[str]) -> bool:
    """A resumed run writes again from its checkpoint, so the rows from there on go."""
    return bool(row) and row[0].isdigit() and int(row[0]) < tick


def checksum_until(name: str, path: Path, tick: int) -> int:
    """Of what a run that resumes at this tick keeps of its table or log."""
    if name == "events":
        return _events_until(path, tick)[1]
    return checksum_of(path, partial(_is_before, tick))


@contextmanager
def _table(
    world: World, path: str, resumed: bool, name: str, written: Written
) -> Iterator[tuple[CsvWriter, Callable[[], None]]]:
    """With a function to call before a tick's rows are added."""
    engine = engine_of(world)
    keep = partial(_is_before, engine.tick) if resumed else None
    before: dict[int, int] = {}

    def begin_tick() -> None:
        before.clear()
        before[engine.tick] = table.checksum

    with closing(CsvWriter(path, ["tick"], keep)) as table:
        written[name] = lambda: before.get(engine.tick, table.checksum)
        yield table, begin_tick


@contextmanager
def counts_and_measures(
    world: World, path: str, every: int, resumed: bool, written: Written
) -> Iterator[Observer]:
    engine, headings = engine_of(world), Headings("tick")

    def write() -> None:
        begin_tick()
        table.add({"tick": engine.tick} | headings.readings(counts_of(world), engine.measures))

    with (
        _table(world, path, resumed, "csv", written) as (table, begin_tick),
        _at_intervals(world, every, write, resumed) as observe,
    ):
        for kind in counts_of(world):  # on resuming, a kind keeps the heading that it had
            if kind in table and f"{kind} (count)" not in table:
                headings.of("count", kind)
        yield observe


@contextmanager
def fields(
    world: World, path: str, every: int, resumed: bool, written: Written
) -> Iterator[Observer]:
    engine, headings = engine_of(world), Headings("tick")

    def add(agents: Agents) -> None:
        columns = agent_columns(agents)
        named = {headings.of("field", name): values for name, values in columns.items()}
        table.add_columns({"tick": [engine.tick] * len(columns["id"])} | named)

    def write() -> None:
        begin_tick()
        for agents in _batches(world):
            add(agents)

    with _table(world, path, resumed, "fields", written) as (table, begin_tick):
        try:
            with _at_intervals(world, every, write, resumed) as observe:
                yield observe
        finally:  # a kind that had no rows has its columns all the same
            add(world.agents()[:0])


def _batches(world: World) -> Iterator[Agents]:
    """A kind at a time, so that a field it lacks stays blank, and never a million cells at once."""
    for kind, count in counts_of(world).items():
        agents = world.agents(kind)
        if count > _AGENTS_AT_ONCE:
            yield from (agents[i : i + _AGENTS_AT_ONCE] for i in range(0, count, _AGENTS_AT_ONCE))
        elif count:
            yield agents


@contextmanager
def events(world: World, path: str, resumed: bool, written: Written) -> Iterator[Observer]:
    engine = engine_of(world)
    waiting: list[Iterable[dict[str, Any]]] = []
    checksum = 0
    if resumed and os.path.exists(path):
        length, checksum = _events_until(Path(path), engine.tick)
        os.truncate(path, length)
    written["events"] = lambda: checksum
    first_tick = engine.tick
    engine.listeners.append(lambda report: waiting.append(report.events))

    def observe() -> int:
        nonlocal checksum
        while waiting:
            lines = map(_as_line, waiting.pop(0))
            while batch := b"".join(islice(lines, _EVENTS_AT_ONCE)):
                append(file, [batch])
                checksum = zlib.crc32(batch, checksum)
        return 1

    with open(path, "ab" if resumed else "wb", buffering=0) as file:
        try:
            yield observe
        finally:
            # Loading's events come with the first tick's.
            if engine.tick == first_tick and not resumed:
                waiting.append(world.events)
            observe()


def _as_line(event: dict[str, Any]) -> bytes:
    return msgspec.json.encode(plain_data(event)) + b"\n"


def _events_until(path: Path, tick: int) -> tuple[int, int]:
    """Their length in the file, and their checksum."""
    with open(path, "rb") as file:
        kept = checksum = 0
        for number, line in enumerate(file, 1):
            try:
                if not line.endswith(b"\n") or json.loads(line)["tick"] > tick:
                    break
            except (ValueError, LookupError, TypeError):
                raise InputError("cannot resume: this is not an event", path, number) from None
            kept, checksum = kept + len(line), zlib.crc32(line, checksum)
    return kept, checksum


class _Soundtrack:
    """What the writers of one playthrough share, so that a sample is read or refused only once."""

    def __init__(self) -> None:
        self.samples = library_for_files()
        self.lead_in: LeadIn | None = None


_soundtracks: WeakKeyDictionary[Playthrough, _Soundtrack] = WeakKeyDictionary()


def _listening(playing: Playthrough, hear: Callable[[Heard, float, list[Path]], None]) -> Observer:
    playing.engine.hearing = True
    heard = playing.played

    def observe() -> int:
        nonlocal heard
        if heard != playing.played:
            heard = playing.played
            hear(playing.engine.last_report, playing.rate, playing.engine.behaviours.folders)
        return 1

    return observe


def lead_in(playing: Playthrough, files: dict[str, str]) -> list[Observer]:
    """For the ticks before an excerpt, so that it begins with what they leave sounding."""
    if not files.keys() & {"wav", "midi", "video"}:
        return []
    track = _soundtracks.setdefault(playing, _Soundtrack())
    track.lead_in = LeadIn(track.samples)
    return [_listening(playing, track.lead_in.take)]


@contextmanager
def sound(
    playing: Playthrough, writer: Writer, if_silent: Callable[[str], None] | None = None
) -> Iterator[Observer]:
    track = _soundtracks.setdefault(playing, _Soundtrack())
    if isinstance(writer, MixingWriter):
        writer.samples = track.samples
    if track.lead_in:
        writer.carry_on_from(track.lead_in)

    def write(report: Heard, rate: float, folders: list[Path]) -> None:
        writer.rate, writer.folders = rate, folders
        writer(report)

    with writer:
        yield _listening(playing, write)
    if if_silent and not writer.sounds:
        if_silent(f"{writer.path}: nothing sounded, so this is silence")


def sound_writers(files: dict[str, str], rate: float, ticks: int | None = None) -> Iterator[Writer]:
    if path := files.get("wav"):
        from sandbox.sound.outputs.wav import WavWriter

        yield WavWriter(path, rate, ticks)
    if path := files.get("midi"):
        from sandbox.sound.outputs.midi_file import MidiWriter

        yield MidiWriter(path, rate, ticks)


@contextmanager
def checkpoints(world: World, path: str, every: int, written: Written) -> Iterator[Observer]:
    """A failed run keeps the last one, from before whatever led up to the failure."""
    engine = engine_of(world)
    first_tick = engine.tick

    def save() -> None:
        engine.origin = engine.origin | {WRITTEN: {name: now() for name, now in written.items()}}
        world.save(path)

    def observe() -> int:
        if engine.tick > first_tick and engine.tick % every == 0:
            save()
        return every - engine.tick % every

    yield observe
    if engine.tick == first_tick or engine.tick % every:
        save()
