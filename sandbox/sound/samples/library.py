"""The samples that have been asked for: found, decoded, kept within a budget, and kept fresh."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from sandbox.errors import InputError
from sandbox.sound.drivers import Say
from sandbox.sound.samples.finding import SampleFolders, shown
from sandbox.sound.samples.tables import SampleTable, band_for, make_table
from sandbox.sounds import Sample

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
        self._reported: set[str | Path] = set()
        self.look_in([])

    def look_in(self, behaviour_folders: Iterable[Path]) -> None:
        """Until this is called again, folders and files are taken not to change."""
        self._folders = SampleFolders(behaviour_folders)
        self._stamps: dict[Path, tuple[int, ...]] = {}

    def table(self, sample: Sample) -> SampleTable | None:
        source = self.find(sample)
        return source and (self.loaded(source) or self.load(source))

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
        from sandbox.sound.samples.decoding import decode  # a run without samples needs no decoder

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
                self._refuse(source.path, f"those now sounding fill the {MOST_BYTES // 10**6} MB")
                return None
            self._reported.discard(source.path)
            self._recent[source] = self._tables[source] = table
        return table

    def _make_room(self, needed: int) -> bool:
        while sum(table.points.nbytes for table in self._tables.values()) + needed > MOST_BYTES:
            if not self._recent:
                return False
            self._recent.popitem(last=False)
        return True

    def _refuse(self, path: Path, reason: str) -> None:
        if self._is_news(path):
            self._say(f"{shown(path)}: this sample cannot be played: {reason}")

    def _is_news(self, subject: str | Path) -> bool:
        with self._lock:
            news = subject not in self._reported and len(self._reported) < _MOST_FAULTS
            if news:
                self._reported.add(subject)
            return news
