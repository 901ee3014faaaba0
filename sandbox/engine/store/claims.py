"""Giving each claimed agent or place to one claimant."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Floats, Record
from sandbox.engine.store.effects import TARGET, VALUE, WIDTH, WRITER
from sandbox.space.chance import draw, draws, slot_for, table_length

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
        self._hold(np.zeros((0, WIDTH), np.int64))

    def _hold(self, asked: np.ndarray) -> None:
        self.asked = asked
        self.words, self.reals = asked.reshape(-1).data, asked.reshape(-1).view(float).data
        self.things = np.zeros(table_length(len(asked)), np.int64).data
        self.winners = np.zeros(len(self.things), np.int32).data

    def clear(self) -> None:
        if len(self.asked):
            self._hold(self.asked[:0].copy())

    def resolve(self, asked: np.ndarray, key: int) -> None:
        """`asked` is in any order that keeps each call's effects together."""
        self._hold(asked)
        if asked[:, PARTS].max() == 1:
            _contest(self, key)
            return
        lots = draws(key, asked[:, WRITER], asked[:, CALL])
        ranks = (asked[:, CALL], asked[:, WRITER], -lots, -asked.view(float)[:, PRIORITY])
        self.order = np.lexsort(ranks).astype(np.int64).data
        _serve_in_order(self)

    @unchecked
    def _slot(self, thing: int) -> int:
        mask = len(self.things) - 1
        slot = slot_for(thing, mask)
        while self.things[slot] and self.things[slot] != thing + 1:
            slot = (slot + 1) & mask
        return slot

    @unchecked
    def winner(self, thing: int) -> int:
        """An id, or -1."""
        won = self.winners[self._slot(thing)] if thing != NOTHING else 0
        return self.words[(won - 1) * WIDTH + WRITER] if won else -1

    @unchecked
    def _award(self, effect: int) -> None:
        thing = self.words[effect * WIDTH + TARGET]
        slot = self._slot(thing)
        self.things[slot], self.winners[slot] = thing + 1, effect + 1

    @unchecked
    def _rank(self, effect: int, key: int) -> tuple[float, int, int]:
        at = effect * WIDTH
        writer = self.words[at + WRITER]
        return self.reals[at + PRIORITY], draw(key, writer, self.words[at + CALL]), -writer


@kernel
def _contest(claims: Claims, key: int) -> int:
    """Where every claim is for one thing, each thing simply goes to its best."""
    for effect in range(len(claims.words) // WIDTH):
        thing = claims.words[effect * WIDTH + TARGET]
        if thing != NOTHING:
            rival = claims.winners[claims._slot(thing)]
            if not rival or claims._rank(effect, key) > claims._rank(rival - 1, key):
                claims._award(effect)
    return 0


@kernel
def _serve_in_order(claims: Claims) -> int:
    first = 0
    while first < len(claims.order):
        at = claims.order[first] * WIDTH
        writer, end, possible = claims.words[at + WRITER], first + claims.words[at + PARTS], True
        for i in range(first, end):
            thing = claims.words[claims.order[i] * WIDTH + TARGET]
            possible &= thing != NOTHING and claims.winner(thing) in (-1, writer)
        for i in range(first, end if possible else first):
            claims._award(claims.order[i])
        first = end
    return 0
