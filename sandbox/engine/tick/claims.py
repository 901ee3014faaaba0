"""Giving each claimed agent or place to one claimant."""

from __future__ import annotations

from functools import partial

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import bit_length
from sandbox.engine.store.calls.log import WordLog
from sandbox.engine.store.claims import (
    CALL,
    CLAIM_WORDS,
    CLAIMANT,
    NOTHING,
    PART_BITS,
    PRIORITY,
    SLOTS_EACH,
    THING,
    Claims,
)
from sandbox.engine.store.state import Moment, State
from sandbox.engine.tick.steps import KernelStep, Steps
from sandbox.space.chance import Occasion, draws

_CLAIMS, _PARTS = int(Occasion.CLAIMS), (1 << PART_BITS) - 1


def resolving(state: State) -> Steps:
    claims = state.claims
    for worker in state.workers:
        yield KernelStep(_take, (claims, worker.claims), claims.make_room)
    yield KernelStep(_contest, (claims, state.clock), partial(_serve_in_order, state), again=False)


@kernel
def _take(claims: Claims, log: WordLog) -> int:
    first, more, on_agents, parts = claims.count * CLAIM_WORDS, log.used[0], 0, 0
    if first + more * CLAIM_WORDS > len(claims.words):
        return claims.count + more
    for at in range(0, more * CLAIM_WORDS, CLAIM_WORDS):
        for word in (THING, CLAIMANT, PRIORITY, CALL):
            claims.words[first + at + word] = log.words[at + word]
        on_agents += (log.words[at + THING] & 1) * (log.words[at + THING] != NOTHING)
        parts |= log.words[at + CALL] & _PARTS
    claims.count, claims.on_agents, log.used[0] = (
        claims.count + more,
        claims.on_agents + on_agents,
        0,
    )
    claims.in_parts |= parts > 1
    return 0


@kernel
def _contest(claims: Claims, clock: Moment) -> int:
    """Where every claim is for one thing, each thing simply goes to its best. Or it returns 1."""
    count, on_agents, key = claims.count, claims.on_agents, clock.key_for(_CLAIMS)
    claims.cell_mask = (1 << bit_length(SLOTS_EACH // 4 * (count - on_agents))) - 1
    claims.agent_mask = (1 << bit_length(SLOTS_EACH // 2 * on_agents)) - 1
    for slot in range(claims.cell_mask + claims.agent_mask + 2):
        claims.winners[slot] = 0
    if claims.in_parts:
        return 1
    for claim in range(count):
        thing = claims.words[claim * CLAIM_WORDS + THING]
        if thing != NOTHING:
            rival = claims.winners[slot := claims.slot(thing)]
            if not rival or claims.rank(claim, key) > claims.rank(rival - 1, key):
                claims.winners[slot] = claim + 1
    return 0


def _serve_in_order(state: State, _: int) -> None:
    claimants, calls = state.claims.asked[:, CLAIMANT], state.claims.asked[:, CALL] >> PART_BITS
    lots = draws(state.key(Occasion.CLAIMS), claimants, calls)
    ranks = (calls, claimants, -lots, -state.claims.asked.view(float)[:, PRIORITY])
    state.claims.order = np.lexsort(ranks).astype(np.int64).data
    _serve(state.claims)


@kernel
def _serve(claims: Claims) -> int:
    first, words, order = 0, claims.words, claims.order
    while first < len(order):
        at, possible = order[first] * CLAIM_WORDS, True
        claimant, end = words[at + CLAIMANT], first + (words[at + CALL] & _PARTS)
        for i in range(first, end):
            thing = words[order[i] * CLAIM_WORDS + THING]
            possible &= thing != NOTHING and claims.winner(thing) in (-1, claimant)
        for i in range(first, end if possible else first):
            claims.winners[claims.slot(words[order[i] * CLAIM_WORDS + THING])] = order[i] + 1
        first = end
    return 0
