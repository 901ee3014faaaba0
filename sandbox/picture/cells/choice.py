"""Which style suits a crowd: the boldest in which no colour gains on another.

blocks        each agent as large as its cell, and at least a pixel
small blocks  a pixel each, where that would be too crowded
sampled       each pixel as one of a grid's cells in it
braille       a dot each, or the dots of its cell
density       brighter where there are more

The style in use holds on a little, or a population near a threshold would flicker.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sandbox.picture.cells.cells import Cells
from sandbox.picture.cells.shares import MOST_COUNTED
from sandbox.picture.cells.styles import Placed

_SAMPLED_FROM = 0.25  # the least scale at which a pixel may stand for just one of its cells
_HOLD = 1.3


class Crowd(NamedTuple):
    placed: Placed
    cells: Cells
    scale: float
    grid: bool
    filled: bool  # a kind has an agent on every cell, so those that show make a pattern
    coloured: bool
    layered: bool  # coloured dots would be hard to make out on the ground

    def dots_taken(self) -> int:
        """How many the agents would light: a figure that they are heaped on needs few."""
        if not self.cells.area < len(self.placed.x) <= 4 * self.cells.area:
            return len(self.placed.x)
        spots = self.placed.in_sight(self.cells).spots(self.cells, 2)
        return int(np.count_nonzero(np.bincount(spots)))

    def keeps_shares(self, fine: int, held: bool) -> bool:
        """Whether few cells merge at `fine` samples to a pixel, or all colours' do alike."""
        if self.scale * fine >= 1:
            return True
        placed, slack = self.placed.in_sight(self.cells), 1.6 if held else 1
        x, y = placed.agents.pos[:, :2].astype(np.int64).T
        taken = np.count_nonzero(np.diff(np.sort(x << 31 | y), prepend=-1))
        spots = placed.spots(self.cells, fine)
        counts = np.bincount(spots)
        if taken - np.count_nonzero(counts) <= (2 + taken * (0.1 if self.grid else 0.15)) * slack:
            return True
        which = np.unique(placed.agents.colour, return_inverse=True)[1]
        ink, owed = np.bincount(which, 1 / counts[spots]), np.bincount(which) / len(which)
        if fine == 2 and len(owed) > MOST_COUNTED:
            return True  # a spectrum has no shares to read, and density would blur its figure
        return self.coloured and bool((ink <= owed * ink.sum() * (1 + 0.15 * slack) + 3).all())


def style_by_number(agents: int, pixels: float, scale: float, before: str) -> str:
    for style, most in (
        ("blocks", 0.3 / max(scale, 1) ** 2),
        ("small blocks", 0.5 * (scale >= 0.5)),
        ("braille", 1.25),
    ):
        if agents <= pixels * most * (_HOLD if before == style else 1):
            return style
    return "density"


def style_from_above(crowd: Crowd, asked: str, before: str) -> str:
    placed, cells, scale, grid, filled, coloured, layered = crowd
    if asked in ("braille", "density"):
        return asked
    if scale >= 1 and (grid or asked == "blocks"):
        return "blocks"
    style = style_by_number(crowd.dots_taken(), cells.area, scale, before)
    if "blocks" in style and not filled and crowd.keeps_shares(1, "blocks" in before):
        return style
    if grid and scale >= _SAMPLED_FROM:
        dense = len(placed.x) * scale**2 * (_HOLD if before == "sampled" else 1) >= cells.area / 4
        stacked = filled and coloured and placed.agents.kind[0] != placed.agents.kind[-1]
        if asked == "blocks" or stacked or (coloured and (dense or layered)):
            return "sampled"
    if asked == "blocks":
        return asked
    if grid and scale >= 0.5:
        return "braille"  # a dot to a cell loses nothing
    if style == "density" or (coloured and not crowd.keeps_shares(2, before != "density")):
        return "density"
    return "braille"
