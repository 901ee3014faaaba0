"""Random numbers as a pure function of seed, tick, phase, agent and draw.

There is no generator state to save, share or put in order.
"""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from sandbox.compiler.runtime.markers import unchecked

_WORD = (1 << 64) - 1
# Large odd numbers: SplitMix64's increment and multipliers, and one from L'Ecuyer's tables.
_PER_AGENT, _PER_DRAW = 0x9E3779B97F4A7C15, 0xD1342543DE82EF95
_FIRST, _SECOND = 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


class Occasion(IntEnum):
    """Each has random numbers of its own. Stored runs depend on these values."""

    INIT = 0
    SENSE = 1
    ACT = 2
    PLACES = 3
    CLAIMS = 4
    WRITES = 5
    MOVES = 6
    BIRTHS = 7
    SETUP = 8
    UPDATE = 9
    BETWEEN = 10
    PLACING = 11
    NESTING = 12
    ROUNDS = 13
    RERUNS = 14


@unchecked
def draw(key: int, agent: int, number: int) -> int:
    """63 random bits."""
    x = (key + agent * _PER_AGENT + number * _PER_DRAW) & _WORD
    x = ((x ^ (x >> 30)) * _FIRST) & _WORD
    x = ((x ^ (x >> 27)) * _SECOND) & _WORD
    return (x ^ (x >> 31)) >> 1


def draws(key: int, agents: np.ndarray, numbers: np.ndarray | int) -> np.ndarray:
    """`draw` for arrays."""
    word = np.uint64
    x = agents.astype(word) * word(_PER_AGENT) + word(key)
    x += np.atleast_1d(numbers).astype(word) * word(_PER_DRAW)
    x = (x ^ (x >> word(30))) * word(_FIRST)
    x = (x ^ (x >> word(27))) * word(_SECOND)
    return ((x ^ (x >> word(31))) >> word(1)).astype(np.int64)


@unchecked
def slot_for(number: int, mask: int) -> int:
    """Scatters numbers over a hash table whose length is `mask + 1`."""
    return (((number * _PER_AGENT) & _WORD) >> 32) & mask


@unchecked
def next_slot(slot: int, number: int, mask: int) -> int:
    """For a table of ids that tries `number & mask` first: ids in a run then never collide."""
    return (slot + (slot_for(number, mask) | 1)) & mask


def table_length(entries: int) -> int:
    """A power of two that leaves a hash table at most half full."""
    return 1 << max(4, (2 * entries).bit_length())
