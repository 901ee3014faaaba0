"""The ways that agents have lately come, as lines."""

from __future__ import annotations

from collections import deque

import numpy as np

from sandbox.picture.lines import Lines, moves_between, within
from sandbox.picture.scene import VisibleAgents
from sandbox.space.geometry import Space

STEPS = 24
MOST_TRAILS = 4000


class Trails:
    def __init__(self) -> None:
        self._steps: deque[tuple[int, VisibleAgents, Lines | None]] = deque(maxlen=STEPS)

    def record(self, tick: int, agents: VisibleAgents, space: Space) -> None:
        steps, lines = self._steps, None
        while steps and steps[-1][0] >= tick:
            steps.pop()
        # Chosen by id, so that the same agents leave a trail at every step.
        agents = agents.only(agents.ids % (len(agents.ids) // MOST_TRAILS + 1) == 0)
        if steps:
            rows, moves = moves_between(steps[-1][1], agents, space)
            rows, moves = rows[moves.any(axis=1)], moves[moves.any(axis=1)]
            lines = Lines(agents.pos[rows] - moves, moves, agents.colour[rows], np.zeros(len(rows)))
            low = np.full(space.dims, -0.5 * space.grid)
            lines = within(lines, space, low.tolist(), (low + space.size).tolist())
        steps.append((tick, agents, lines))

    def lines(self) -> Lines | None:
        """A line's rank is its age, from 0 to 1."""
        parts = [
            lines._replace(rank=lines.rank + age / STEPS)
            for age, (_, _, lines) in enumerate(reversed(self._steps))
            if lines
        ]
        return Lines(*map(np.concatenate, zip(*parts, strict=True))) if parts else None
