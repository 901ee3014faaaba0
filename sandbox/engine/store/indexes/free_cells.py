"""Counts of free cells, for picking one where guessing keeps failing."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from sandbox.compiler.runtime.lanes import bit_length
from sandbox.compiler.runtime.markers import unchecked
from sandbox.engine.store.indexes.following import Follower

BLOCK = 64  # cells that are counted together


class FreeCells(Follower):
    """It lasts for one phase or round, since walls can be changed without a word between them."""

    cells: int
    counts: memoryview  # a heap of sums, from 1, whose second half is the blocks

    def __init__(self, cells: int) -> None:
        super().__init__()
        self.cells, self.counts = cells, np.zeros(0, np.int32).data

    def start(self) -> None:
        blocks = 1 << bit_length(self.cells // BLOCK)
        self.counts = np.zeros(2 * blocks, np.int32).data
        self.begin(blocks)

    @unchecked
    def catch_up(self, is_free: Callable[[int], bool]) -> None:
        counts, blocks, afresh = self.counts, len(self.counts) // 2, self.lost_track()
        for i in range(blocks if afresh else self.changes[0]):
            block, more = i if afresh else self.changes[i + 1] // BLOCK, 0
            for cell in range(block * BLOCK, min(block * BLOCK + BLOCK, self.cells)):
                more += is_free(cell)
            node, more = blocks + block, more - counts[blocks + block]
            while node and more:
                counts[node] += more
                node >>= 1
        if self.changes[0]:  # threads share it while nothing changes
            self.changes[0] = 0

    @unchecked
    def count(self) -> int:
        return self.counts[1]

    @unchecked
    def cell_at(self, rank: int, is_free: Callable[[int], bool]) -> int:
        """The free cell that has that many before it."""
        counts, blocks, node = self.counts, len(self.counts) // 2, 1
        while node < blocks:
            beyond = rank >= counts[2 * node]
            rank, node = rank - beyond * counts[2 * node], 2 * node + beyond
        cell = (node - blocks) * BLOCK - 1
        while rank >= 0:
            cell += 1
            rank -= is_free(cell)
        return cell
