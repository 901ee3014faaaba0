"""The spawns that are being settled, in the order of parent id and then of call."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.records import Record, room_for
from sandbox.engine.store.roster import MOST_KINDS
from sandbox.space.shuffling import Shuffler


class Births(Record):
    VARYING = ("count", "solid")
    count: int
    solid: int  # of them, those that take room
    max_agents: int
    flags: memoryview
    kinds: memoryview
    rows: memoryview  # of each parent, and then of its child in its own kind; or -1
    places: memoryview
    cursors: memoryview  # four words for each kind
    shuffler: Shuffler  # whose ids are the parents'

    def __init__(self, zero: np.ndarray) -> None:
        """`zero` is a place."""
        super().__init__()
        self._zero, self.shuffler = zero, Shuffler()
        self.count = self.solid = self.max_agents = 0
        self.cursors = np.empty(4 * MOST_KINDS, np.int64).data
        self.make_room(0)

    def make_room(self, wanted: int) -> None:
        room = room_for(wanted)
        self.flags = np.empty(room, np.uint8).data
        self.kinds, self.rows, self.shuffler.ids, self.shuffler.order = (
            np.empty(room, np.int64).data for _ in range(4)
        )
        self.places = np.empty(room * len(self._zero), self._zero.dtype).data
        self.shuffler.make_room(room)
