"""The samples that have been asked for: found, decoded, kept within a budget, and kept fresh."""

from __future__ import annotations

import threading
from collections import OrderedDict
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from sandbox.errors import InputError
from sandbox.formats.sample_folders import SampleFolders
from sandbox.formats.workspace import from_workspace
from sandbox.sound.drivers import Say
from sandbox.sound.samples.tables import SampleTable, band_for, make_table
from sandbox.sound.voices import Playable
from sandbox.sounds import Sample, Timed

MOST_BYTES = 512 * 10**6  # of tables
_MOST_FAULTS = 50  # that stand reported; a name may be made up afresh at each tick
_LONG = 500_000  # frames


class TableSource(NamedTuple):
    """All that decides a table."""

    path: Path
    stamp: tuple[int, ...]  # changes with the file
    band: int


class SampleLibrary:
    """A sample that cannot be had is None, and is reported once until it has been mended.

    One thread finds sources. Any may load them.
    """

    def __init__(self, say: Say) -> None:
        self._say = say
        self._lock, self._one_long = threading.RLock(), threading.Lock()
        self._recent: OrderedDict[TableSource, SampleTable] = OrderedDict()
        # Those, and any others that voices still hold.
        self._tables: WeakValueDictionary[TableSource, SampleTable] = WeakValueDictionary()
        self._broken: dict[Path, tuple[int, ...]] = {}
        self._no_room: dict[TableSource, int] = {}  # the bytes that each needs
        self._reported: set[str | Path] = set()
        self.look_in([])

    def look_in(self, behaviour_folders: list[Path]) -> None:
        """Until this is called again, folders and files are taken not to change."""
        self.behaviour_folders, self._folders = behaviour_folders, SampleFolders(behaviour_folders)
        self._stamps: dict[Path, tuple[int, ...]] = {}

    def playable(self, timed: list[Timed], behaviour_folders: list[Path]) -> list[Playable]:
        """Those that can be played, however long their samples take to decode."""
        if behaviour_folders != self.behaviour_folders:
            self.look_in(list(behaviour_folders))
        found: list[Playable] = []
        for at, sound in timed:
            if not isinstance(sound, Sample):
                found.append((at, sound, None))
            elif (source := self.find(sound)) and (table := self.load(source)):
                found.append((at, sound, table))
        return found

    def find(self, sample: Sample) -> TableSource | None:
        if not (files := self._folders.files(sample.name)):
            if self._is_news(sample.name):
                self._say(str(self._folders.missing(sample.name)))
            return None
        self._reported.discard(sample.name)
        path = files[sample.n % len(files)]
        if path not in self._stamps:
            try:
                stat = path.stat()
            except OSError:  # gone since it was listed, as when it is being replaced
                return None
            self._stamps[path] = stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
        if self._broken.get(path) == self._stamps[path]:
            return None
        return TableSource(path, self._stamps[path], band_for(sample.speed))

    def loaded(self, source: TableSource) -> SampleTable | None:
        with self._lock:
            if table := self._tables.get(source):
                self._recent[source] = table
                self._recent.move_to_end(source)
            return table

    def load(self, source: TableSource) -> SampleTable | None:
        return self.loaded(source) or self._decoded(source)

    def _decoded(self, source: TableSource) -> SampleTable | None:
        from sandbox.sound.samples.decoding import decode  # a run without samples needs no decoder

        with self._lock:  # or every hit would decode it, only to be refused again
            if source in self._no_room and not self._make_room(self._no_room[source]):
                return None
            self._no_room.pop(source, None)
        try:
            sound, rate = decode(source.path)
        except (InputError, OSError) as error:
            self._broken[source.path] = source.stamp
            self._refuse(source.path, getattr(error, "strerror", None) or str(error))
            return None
        with self._one_long if sound.shape[1] > _LONG else nullcontext():  # its FFT is large
            table = make_table(sound, rate, source.band)
        with self._lock:
            if not self._make_room(table.points.nbytes):
                full = f"those now sounding fill the {MOST_BYTES // 10**6} MB kept for samples"
                self._refuse(source.path, full)
                self._no_room[source] = table.points.nbytes
                return None
            self._reported.discard(source.path)
            self._recent[source] = self._tables[source] = table
        return table

    @property
    def _bytes(self) -> int:
        return sum(table.points.nbytes for table in self._tables.values())

    def _make_room(self, needed: int) -> bool:
        while self._bytes + needed > MOST_BYTES:
            if not self._recent:
                return False
            self._recent.popitem(last=False)
        return True

    def _refuse(self, path: Path, reason: str) -> None:
        if self._is_news(path):
            self._say(f"{from_workspace(path)}: this sample cannot be played: {reason}")

    def _is_news(self, subject: str | Path) -> bool:
        with self._lock:
            news = subject not in self._reported and len(self._reported) < _MOST_FAULTS
            if news:
                self._reported.add(subject)
            return news
