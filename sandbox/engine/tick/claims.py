"""Giving each claimed agent or place to one claimant."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.engine.store.claims import CALL, NOTHING, PARTS, PRIORITY, Claims
from sandbox.engine.store.effects import CHANNEL, CLAIM, TARGET, WIDTH, WRITER
from sandbox.engine.store.state import State
from sandbox.space.chance import Occasion, draws


def resolve(state: State, batches: list[np.ndarray]) -> list[np.ndarray]:
    """Returns the other effects."""
    pairs = [(batch, batch[:, CHANNEL] == CLAIM) for batch in batches]
    if not any(mask.any() for _, mask in pairs):
        return batches
    parts = [batch if mask.all() else batch[mask] for batch, mask in pairs]
    asked, key = np.concatenate(parts) if parts[1:] else parts[0], state.key(Occasion.CLAIMS)
    state.claims.hold(asked)
    if asked[:, PARTS].max() == 1:
        _contest(state.claims, key)
    else:
        lots = draws(key, asked[:, WRITER], asked[:, CALL])
        ranks = (asked[:, CALL], asked[:, WRITER], -lots, -asked.view(float)[:, PRIORITY])
        state.claims.order = np.lexsort(ranks).astype(np.int64).data
        _serve_in_order(state.claims)
    return [batch[~mask] for batch, mask in pairs if not mask.all()]


@kernel
def _contest(claims: Claims, key: int) -> int:
    """Where every claim is for one thing, each thing simply goes to its best."""
    for effect in range(len(claims.words) // WIDTH):
        thing = claims.words[effect * WIDTH + TARGET]
        if thing != NOTHING:
            rival = claims.winners[claims.slot(thing)]
            if not rival or claims.rank(effect, key) > claims.rank(rival - 1, key):
                claims.award(effect)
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
            claims.award(claims.order[i])
        first = end
    return 0
