"""This tick's claims, and who has won each agent or place."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Floats, Record, room_for
from sandbox.space.chance import draw, next_slot

NOTHING = -1  # a thing that nobody can have: None, a wall, a place beyond the edge
# A claim's words. The last holds the number of the call, and below that how many things it names.
THING, CLAIMANT, PRIORITY, CALL, CLAIM_WORDS = range(5)
PART_BITS = 24
SLOTS_EACH = 16  # at most, in `winners`


class Claims(Record):
    """A thing is twice a cell's number, or twice an agent's id plus one."""

    VARYING = ("count", "on_agents", "in_parts", "cell_mask", "agent_mask")
    count: int
    on_agents: int
    in_parts: bool  # whether any call names several things
    words: memoryview
    reals: Floats  # the same memory
    order: memoryview
    winners: memoryview  # of claims plus one: a hash table for cells, then one for agents
    cell_mask: int
    agent_mask: int

    def __init__(self) -> None:
        super().__init__()
        self.order, self._array = np.zeros(0, np.int64).data, np.zeros((0, CLAIM_WORDS), np.int64)
        self.clear()
        self.make_room(0)

    @property
    def asked(self) -> np.ndarray:
        return self._array[: self.count]

    def make_room(self, wanted: int) -> None:
        asked, self._array = self.asked, np.empty((room_for(wanted), CLAIM_WORDS), np.int64)
        self._array[: self.count] = asked
        self.words, self.reals = self._array, self._array.view(float)  # type: ignore[assignment]
        self.winners = np.empty(SLOTS_EACH * len(self._array) + 2, np.int32).data

    @unchecked
    def clear(self) -> None:
        self.count = self.on_agents = self.cell_mask = self.agent_mask = 0
        self.in_parts = False

    @unchecked
    def slot(self, thing: int) -> int:
        first = (thing & 1) * (self.cell_mask + 1)
        mask = self.agent_mask if thing & 1 else self.cell_mask
        slot = thing >> 1 & mask
        while (won := self.winners[first + slot]) and self.words[(won - 1) * CLAIM_WORDS] != thing:
            slot = next_slot(slot, thing, mask)
        return first + slot

    @unchecked
    def winner(self, thing: int) -> int:
        """An id, or -1."""
        won = self.winners[self.slot(thing)] if self.count and thing != NOTHING else 0
        return self.words[(won - 1) * CLAIM_WORDS + CLAIMANT] if won else -1

    @unchecked
    def rank(self, claim: int, key: int) -> tuple[float, int, int]:
        at = claim * CLAIM_WORDS
        claimant, call = self.words[at + CLAIMANT], self.words[at + CALL] >> PART_BITS
        return self.reals[at + PRIORITY], draw(key, claimant, call), -claimant
