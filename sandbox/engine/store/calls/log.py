"""Entries of a few words, which either tier adds to."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.markers import interpreted, unchecked
from sandbox.compiler.runtime.records import Floats, Record

MOST_ENTRIES = 1 << 26


class WordLog(Record):
    CONSTANT = ("width",)
    width: int
    used: memoryview
    words: memoryview
    reals: Floats  # the same memory

    def __init__(self, width: int, of: str = "writes", most: int = MOST_ENTRIES) -> None:
        super().__init__()
        self._of, self.most = of, most
        self.width, self.used = width, np.zeros(24, np.int64)[8:9].data  # padded, as a worker's are
        self._hold(np.empty((64, width), np.int64))

    def _hold(self, array: np.ndarray) -> None:
        self._array = array
        self.words, self.reals = array.reshape(-1).data, array.reshape(-1).view(float).data

    def expect(self, entries: int) -> None:
        """While it has none."""
        if len(self._array) < entries:
            self._hold(np.empty((entries, self.width), np.int64))

    @unchecked
    def add(self, first: int) -> int:
        """Start an entry, and return where its second word goes."""
        at = self.used[0] * self.width
        if at == len(self.words):
            self._grow()
        self.words[at] = first
        self.used[0] += 1
        return at + 1

    @interpreted
    def _grow(self) -> None:
        if not self.make_room():
            raise RuntimeError(f"over {len(self._array):,} {self._of} in one phase")

    def make_room(self) -> bool:
        """Returns whether it was full, and no longer is."""
        if not len(self._array) == self.used[0] < self.most:
            return False
        bigger = np.empty((4 * len(self._array), self.width), np.int64)
        bigger[: len(self._array)] = self._array
        self._hold(bigger)
        return True

    @property
    def entries(self) -> np.ndarray:
        """A view, which holds until more are added."""
        return self._array[: self.used[0]]
