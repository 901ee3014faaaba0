"""This tick's claims, and who has won each agent or place."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Floats, Record
from sandbox.engine.store.effects import TARGET, VALUE, WIDTH, WRITER
from sandbox.space.chance import draw, slot_for, table_length

NOTHING = -1  # a thing that nobody can have: None, a wall, a place beyond the edge
PRIORITY, CALL, PARTS = VALUE, VALUE + 1, VALUE + 2  # the call's number, and how many it names


class Claims(Record):
    """A thing is twice a cell's number, or twice an agent's id plus one."""

    words: memoryview  # this tick's claims, as effects
    reals: Floats
    order: memoryview
    things: memoryview  # a hash table of things plus one
    winners: memoryview  # for each, the winning effect plus one

    def __init__(self) -> None:
        super().__init__()
        self.order = np.zeros(0, np.int64).data
        self.hold(np.zeros((0, WIDTH), np.int64))

    def hold(self, asked: np.ndarray) -> None:
        self.asked = asked
        self.words, self.reals = asked.reshape(-1).data, asked.reshape(-1).view(float).data
        self.things = np.zeros(table_length(len(asked)), np.int64).data
        self.winners = np.zeros(len(self.things), np.int32).data

    def clear(self) -> None:
        if len(self.asked):
            self.hold(self.asked[:0].copy())

    @unchecked
    def slot(self, thing: int) -> int:
        mask = len(self.things) - 1
        slot = slot_for(thing, mask)
        while self.things[slot] and self.things[slot] != thing + 1:
            slot = (slot + 1) & mask
        return slot

    @unchecked
    def winner(self, thing: int) -> int:
        """An id, or -1."""
        won = self.winners[self.slot(thing)] if thing != NOTHING else 0
        return self.words[(won - 1) * WIDTH + WRITER] if won else -1

    @unchecked
    def award(self, effect: int) -> None:
        thing = self.words[effect * WIDTH + TARGET]
        slot = self.slot(thing)
        self.things[slot], self.winners[slot] = thing + 1, effect + 1

    @unchecked
    def rank(self, effect: int, key: int) -> tuple[float, int, int]:
        at = effect * WIDTH
        writer = self.words[at + WRITER]
        return self.reals[at + PRIORITY], draw(key, writer, self.words[at + CALL]), -writer
