"""From a position in id order to its row, for `world.agents` in agents' code."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sandbox.compiler.runtime.lanes import bit_length
from sandbox.compiler.runtime.markers import beforehand, unchecked
from sandbox.compiler.runtime.records import Record

LENGTH, GAPS = range(2)


class Listed(NamedTuple):
    rows: np.ndarray  # in id order
    dead: np.ndarray
    base: int  # the first row that it may ever hold
    room: int  # and how many
    straight: bool  # each row is `base` plus its position, and each newborn's will be


class Listing(Record):
    """While agents go one at a time, a birth joins the end and a death leaves a gap."""

    fresh: bool
    straight: bool
    base: int
    rows: memoryview
    positions: memoryview  # by row, from `base`
    gaps: memoryview  # a Fenwick tree that counts them, from 1
    sizes: memoryview

    def __init__(self, source: Callable[[], Listed]) -> None:
        super().__init__()
        self._source, self.fresh, self.straight, self.base = source, False, False, 0
        self.rows = self.positions = self.gaps = np.zeros(0, np.int32).data
        self.sizes = np.zeros(2, np.int64).data

    def forget(self) -> None:
        if self.fresh:
            self.fresh = False

    @beforehand
    def refresh(self) -> None:
        if self.fresh:
            return
        listed, dead, self.base, room, self.straight = self._source()
        rows, positions = np.empty(room, np.int32), np.empty(room, np.int32)
        rows[: len(listed)] = listed
        positions[listed - self.base] = np.arange(len(listed))
        gaps = np.zeros(room + 1, np.int32)
        if dead.any():
            gaps[1 : len(dead) + 1] = dead
            totals, nodes = gaps.cumsum(dtype=np.int32), np.arange(room + 1)
            gaps = totals - totals[nodes & nodes - 1]
        self.rows, self.positions, self.gaps = rows.data, positions.data, gaps.data
        self.sizes[LENGTH], self.sizes[GAPS] = len(listed), int(np.count_nonzero(dead))
        self.fresh = True

    @unchecked
    def born(self, row: int, step: int) -> None:
        """A `step` of -1 takes the last birth back, as it does a death in `died`."""
        if self.fresh:
            if step > 0:
                self.rows[self.sizes[LENGTH]] = row
                self.positions[row - self.base] = self.sizes[LENGTH]
            self.sizes[LENGTH] += step

    @unchecked
    def died(self, row: int, step: int) -> None:
        if self.fresh:
            self.sizes[GAPS] += step
            node = self.positions[row - self.base] + 1
            while node < len(self.gaps):
                self.gaps[node] += step
                node += node & -node

    @unchecked
    def rank(self, row: int) -> int:
        """How many of the living come before that row."""
        node = rank = row - self.base if self.straight else self.positions[row - self.base]
        while node and self.sizes[GAPS]:
            rank -= self.gaps[node]
            node &= node - 1
        return rank

    @unchecked
    def row_at(self, rank: int) -> int:
        if not self.sizes[GAPS]:
            return self.base + rank if self.straight else self.rows[rank]
        position, step = 0, 1 << bit_length(len(self.rows)) - 1
        while step:
            if position + step < len(self.gaps) and step - self.gaps[position + step] <= rank:
                position += step
                rank -= step - self.gaps[position]
            step >>= 1
        return self.rows[position]
