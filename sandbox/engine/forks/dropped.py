"""Freeing worlds that were made from captures, and then dropped.

A world is full of cycles, so only a full collection frees it. Python times those by the number of
objects, whatever the size of their arrays, and a live world puts them off for longer still.
"""

from __future__ import annotations

import gc
import weakref

from sandbox.engine.capture import Capture

LEAST_ALLOWED = 64 << 20  # bytes of such worlds, before the dropped ones are collected
_BARE, _TIMES_ITS_CAPTURE = 1 << 20, 4  # roughly what a world weighs, with its copies and indexes


class _MadeWorlds:
    def __init__(self) -> None:
        self._weights: dict[int, int] = {}  # by id, of those not yet freed
        self._allowed = LEAST_ALLOWED

    def add(self, world: object, taken: Capture) -> None:
        held = sum(list(self._weights.values()))
        if held > self._allowed:
            gc.collect()
            # In proportion to those in use, so that a program which keeps them all is not slowed.
            self._allowed = LEAST_ALLOWED + 2 * sum(list(self._weights.values()))
        else:
            self._allowed = min(self._allowed, LEAST_ALLOWED + 2 * held)
        arrays = sum(array.nbytes for array in taken.arrays.values())
        self._weights[id(world)] = _BARE + _TIMES_ITS_CAPTURE * arrays
        weakref.finalize(world, self._weights.pop, id(world), None).atexit = False


made_worlds = _MadeWorlds()
