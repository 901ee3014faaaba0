"""The checkpoints that history keeps, and which to let go of when they outgrow the budget."""

from __future__ import annotations

import bisect
import sys
from collections import Counter
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from sandbox.api.history.checksums import Checksums
from sandbox.engine import Capture, bits

MOST_SPARE = 64  # checkpoints that only save time, since running on from an earlier one would do
LONGEST_RERUN = 10.0  # seconds of the original run that may lie between two checkpoints

_by_tick = attrgetter("tick")


@dataclass(eq=False)
class Checkpoint:
    tick: int
    capture: Capture
    spare: bool  # nothing but plain ticks lies between the one before and this
    time: float
    checksums: Checksums  # a spare shares them with the one before
    weight: int = 0  # bytes, apart from the arrays' data


class CheckpointStore:
    def __init__(self) -> None:
        self.checkpoints: list[Checkpoint] = []  # in order of tick
        self.bytes = 0
        self._spares: list[Checkpoint] = []
        self._holders: Counter[int] = Counter()  # of each array, by its id

    def copy(self) -> CheckpointStore:
        """The checkpoints themselves are shared."""
        other = CheckpointStore()
        other.checkpoints, other.bytes = self.checkpoints.copy(), self.bytes
        other._spares, other._holders = self._spares.copy(), self._holders.copy()
        return other

    def at_or_before(self, tick: int) -> Checkpoint:
        return self.checkpoints[bisect.bisect_right(self.checkpoints, tick, key=_by_tick) - 1]

    def add(self, checkpoint: Checkpoint) -> None:
        """What has not changed since the last checkpoint is shared with it."""
        meta, arrays = checkpoint.capture.meta, checkpoint.capture.arrays
        last = self.checkpoints[-1].capture.arrays if self.checkpoints else {}
        for name, array in arrays.items():
            if name in last and _identical(last[name], array):
                array = arrays[name] = last[name]
            self._holders[id(array)] += 1
            self.bytes += array.nbytes if self._holders[id(array)] == 1 else 0
        checkpoint.weight += _weight(meta) + 300 * len(arrays)
        self.bytes += checkpoint.weight
        self.checkpoints.append(checkpoint)
        if checkpoint.spare:
            self._spares.append(checkpoint)

    def drop_from(self, tick: int) -> bool:
        """Returns whether there were any."""
        count = len(self.checkpoints)
        while self.checkpoints and self.checkpoints[-1].tick >= tick:
            self._drop(len(self.checkpoints) - 1)
        return len(self.checkpoints) < count

    def fit(self, budget: int) -> None:
        """Thin out the spares, the older the sparser; only then give up the oldest ticks."""
        while self.checkpoints and (self.bytes > budget or len(self._spares) > MOST_SPARE):
            index = self._least_missed()
            if index is None and self.bytes <= budget:
                self._spares.pop(0)  # it is needed after all, to keep reruns short
            else:
                self._drop(index or 0)

    def _least_missed(self) -> int | None:
        kept, best, least = self.checkpoints, None, float("inf")
        for spare in self._spares:
            index = bisect.bisect_left(kept, spare.tick, key=_by_tick)
            if 0 < index < len(kept) - 1:
                before, after = kept[index - 1], kept[index + 1]
                missed = (after.tick - before.tick) / (kept[-1].tick - spare.tick)
                if missed < least and after.time - before.time <= LONGEST_RERUN:
                    best, least = index, missed
        return best

    def _drop(self, index: int) -> None:
        checkpoint = self.checkpoints.pop(index)
        if checkpoint in self._spares:
            self._spares.remove(checkpoint)
        self.bytes -= checkpoint.weight
        for array in checkpoint.capture.arrays.values():
            self._holders[id(array)] -= 1
            if not self._holders[id(array)]:
                del self._holders[id(array)]
                self.bytes -= array.nbytes


def _identical(a: np.ndarray, b: np.ndarray) -> bool:
    return a is b or (a.dtype == b.dtype and np.array_equal(bits(a), bits(b)))


def _weight(value: Any) -> int:
    """Without the origin, which every checkpoint shares with the engine."""
    parts = [value]
    for part in parts:
        if isinstance(part, dict):
            parts += (part | {"origin": None} if "origin" in part else part).values()
        elif isinstance(part, (list, tuple)):
            parts += part
    return sum(map(sys.getsizeof, parts))
