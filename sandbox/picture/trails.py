"""Where agents have lately been."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sandbox.picture.lines import Lines, moves_between, within
from sandbox.picture.scene import VisibleAgents
from sandbox.space.geometry import Space

STEPS = 24
MOST_TRAILS = 4000


@dataclass
class _Moment:
    tick: int
    agents: VisibleAgents
    ways: Lines | None = None  # from the one before, once they have been asked for


class Trails:
    def __init__(self) -> None:
        self._moments: deque[_Moment] = deque(maxlen=STEPS + 1)

    def record(self, tick: int, agents: VisibleAgents | None) -> None:
        """None forgets them all."""
        while self._moments and (agents is None or self._moments[-1].tick >= tick):
            self._moments.pop()
        if agents is not None:
            # Chosen by id, so that the same agents leave a trail at every step.
            chosen = agents.ids % (len(agents.ids) // MOST_TRAILS + 1) == 0
            self._moments.append(_Moment(tick, agents.only(chosen)))

    def earlier(self) -> list[VisibleAgents]:
        """The oldest first."""
        return [each.agents for each in self._moments][:-1]

    def lines(self, space: Space) -> Lines | None:
        """A line's rank is its age, from 0 to 1."""
        parts = []
        for age, (now, before) in enumerate(pairwise(reversed(self._moments))):
            now.ways = now.ways or _ways(before.agents, now.agents, space)
            parts.append(now.ways._replace(rank=np.full(len(now.ways.rank), age / STEPS)))
        return Lines(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _ways(before: VisibleAgents, now: VisibleAgents, space: Space) -> Lines:
    rows, moves = moves_between(before, now, space)
    lines = Lines(now.pos[rows] - moves, moves, now.colour[rows], np.zeros(len(rows)))
    low = np.full(space.dims, -0.5 * space.grid)
    return within(
        lines.only(np.flatnonzero(moves.any(axis=1))),
        space,
        low.tolist(),
        (low + space.size).tolist(),
    )
