"""Putting agents in an order that follows from a key and their ids."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import bit_length
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.space.chance import draw


class Shuffler(Record):
    """It sorts by a draw for each. Draws are even, so two counting passes leave little to do."""

    ids: memoryview
    order: memoryview
    spare: memoryview
    counts: memoryview

    def __init__(self) -> None:
        super().__init__()
        self.ids = self.order = self.spare = self.counts = np.zeros(0, np.int64).data

    def positions(self, key: int, ids: np.ndarray) -> np.ndarray:
        """Of the agents in `ids`, the first to go first."""
        self.make_room(len(ids))
        order = np.empty(len(ids), np.int64)
        self.ids, self.order = np.ascontiguousarray(ids).data, order.data
        shuffle(self, key, len(ids))
        return order

    def make_room(self, count: int) -> None:
        if not count < len(self.spare) <= 4 * count + 1024:
            self.spare = np.empty(count + count // 4 + 1, np.int64).data
            self.counts = np.empty(2 << _digit_bits(len(self.spare)), np.int64).data


@unchecked
def _digit_bits(count: int) -> int:
    return bit_length(count) // 2 + 3


@kernel
def shuffle(shuffler: Shuffler, key: int, n: int) -> int:
    """The first `n`, with equal ids in order. Each is held as the top of its draw and its place."""
    ids, order, spare, counts = shuffler.ids, shuffler.order, shuffler.spare, shuffler.counts
    digit = _digit_bits(n)
    size, high, low, position = 1 << digit, 63 - digit, 63 - 2 * digit, (1 << bit_length(n)) - 1
    for i in range(2 * size):
        counts[i] = 0
    for i in range(n):
        order[i] = held = draw(key, ids[i], 0) & ~position | i
        counts[held >> low & size - 1] += 1
        counts[size + (held >> high)] += 1
    total = 0
    for i in range(2 * size):
        counts[i], total = total - n * (i >= size), total + counts[i]
    for i in range(n):
        at = order[i] >> low & size - 1
        spare[counts[at]] = order[i]
        counts[at] += 1
    for i in range(n):
        at = size + (spare[i] >> high)
        order[counts[at]] = spare[i]
        counts[at] += 1
    for i in range(1, n):
        held, j = order[i], i
        while j and order[j - 1] | position >= held:
            ours, theirs = ids[held & position], ids[order[j - 1] & position]
            if (draw(key, theirs, 0), theirs) <= (draw(key, ours, 0), ours):
                break
            order[j], j = order[j - 1], j - 1
        order[j] = held
    for i in range(n):
        order[i] &= position
    return 0
