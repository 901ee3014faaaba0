"""Samples for live playing, found and decoded on other threads so that no sound waits for them."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from sandbox.sound.drivers import Say
from sandbox.sound.samples.library import SampleLibrary, TableSource
from sandbox.sound.samples.tables import SampleTable
from sandbox.sound.voices import Playable
from sandbox.sounds import Sample

_FRESH = 0.2  # seconds for which a look at the folders holds

_Hits = list[tuple[float, Sample]]


class SampleLoader:
    """`deliver` and `say` are called from its own threads."""

    def __init__(self, deliver: Callable[[list[Playable]], None], say: Say) -> None:
        self._deliver, self._library = deliver, SampleLibrary(say)
        self._finder, self._decoders = ThreadPoolExecutor(1), ThreadPoolExecutor(8)
        self._loading: dict[TableSource, Future[SampleTable | None]] = {}
        self._looked = -math.inf

    def request(self, hits: _Hits, folders: list[Path]) -> None:
        self._finder.submit(self._find, hits, folders)

    def close(self) -> None:
        for threads in (self._finder, self._decoders):
            threads.shutdown(wait=False, cancel_futures=True)

    def _find(self, hits: _Hits, folders: list[Path]) -> None:
        if folders != self._library.behaviour_folders or time.monotonic() > self._looked + _FRESH:
            self._looked = time.monotonic()
            self._library.look_in(folders)
        self._loading = {source: job for source, job in self._loading.items() if not job.done()}
        by_source: defaultdict[TableSource, _Hits] = defaultdict(list)
        for at, sample in hits:
            if source := self._library.find(sample):
                by_source[source].append((at, sample))
        for source, alike in by_source.items():
            if table := self._library.loaded(source):
                self._deliver([(at, sample, table) for at, sample in alike])
                continue
            if source not in self._loading:
                self._loading[source] = self._decoders.submit(self._library.load, source)
            self._loading[source].add_done_callback(partial(self._loaded, alike))

    def _loaded(self, hits: _Hits, job: Future[SampleTable | None]) -> None:
        if not job.cancelled() and (table := job.result()):
            self._deliver([(at, sample, table) for at, sample in hits])
