"""The ways of drawing agents that have no shape of their own."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sandbox.picture.cells.cells import INK, Cells
from sandbox.picture.cells.shares import lottery, shared_out, stacking, topmost
from sandbox.picture.palette import WHITE, mix
from sandbox.picture.scene import VisibleAgents

DENSITY_LEVELS = 10


class Placed(NamedTuple):
    """Agents, and their pixel positions."""

    agents: VisibleAgents
    x: np.ndarray
    y: np.ndarray

    def only(self, chosen: np.ndarray) -> Placed:
        if chosen.dtype == bool and chosen.all():
            return self
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Placed(self.agents.only(rows), self.x[rows], self.y[rows])

    def in_sight(self, cells: Cells) -> Placed:
        return self if cells.shows_all(self.x, self.y) else self.only(cells.shows(self.x, self.y))

    def spots(self, cells: Cells, fine: float = 1, margin: float = 0) -> np.ndarray:
        """A number for the square that each is in, with `fine` squares to a pixel each way."""
        x, y = (self.x + margin, self.y + margin) if margin else (self.x, self.y)
        if fine != 1:
            x, y = x * fine, y * fine
        width = int(np.ceil((cells.columns + 2 * margin) * fine))
        spots = y.astype(np.int32)
        spots *= width
        spots += x.astype(np.int32)
        return spots.astype(np.intp)

    def on_top(self, cells: Cells, fine: float, margin: float = 0) -> Placed:
        """One for each such square, the lowest in the stack first."""
        heights = stacking(self.agents)
        top = topmost(self.spots(cells, fine, margin), heights)
        return self.only(top[np.argsort(heights[top])])

    @property
    def one_colour(self) -> bool:
        return not len(self.x) or self.agents.colour.min() == self.agents.colour.max()


@lru_cache(maxsize=128)
def footprint(side: int, round_: bool) -> np.ndarray:
    if round_:
        offsets = np.arange(side) - (side - 1) / 2
        return np.hypot(offsets, offsets[:, None]) <= side / 2
    return np.ones((side, side), bool)


def draw_discs(cells: Cells, placed: Placed, side: int) -> None:
    if side == 1:
        placed = placed.in_sight(cells)
        spots, colours = shared_out(placed.spots(cells), placed.agents.colour, equal=True)
        cells.blocks.flat[spots] = colours | INK
        cells.identify(placed.x, placed.y, placed.agents.ids)
        return
    # Stamping everyone in a pile would cost pile times area; only the top one shows.
    piled = len(placed.x) * side**2 > 8 * cells.blocks.size
    agents, x, y = placed.only(cells.shows(placed.x, placed.y, side)).on_top(
        cells, 1 / side if piled else 1, side
    )
    cells.stamp(x, y, agents.colour, footprint(side, True), agents.ids)


def draw_sampled(cells: Cells, placed: Placed, capacity: np.ndarray) -> None:
    """Each pixel as one of the `capacity` cells in it, which may be an empty one."""
    spots = placed.spots(cells)
    empty = (capacity.ravel() - np.bincount(spots, minlength=capacity.size)).clip(0)
    spots = np.concatenate([spots, np.arange(capacity.size).repeat(empty)])
    colours = np.pad(placed.agents.colour | INK, (0, empty.sum()))
    spots, colours = shared_out(spots, colours, equal=True)
    cells.blocks.flat[spots] = colours
    cells.identify(placed.x, placed.y, placed.agents.ids)


def draw_dots(cells: Cells, down: np.ndarray, across: np.ndarray, colours: np.ndarray) -> None:
    """These dots, of which no two are the same. A character has one colour for all of its own."""
    cells.dots[down, across] = True
    spots, colours = shared_out((down >> 2) * cells.columns + (across >> 1), colours, equal=False)
    cells.dot_colours.flat[spots] = colours


def draw_braille(cells: Cells, placed: Placed) -> None:
    placed = placed.in_sight(cells)
    spots = placed.spots(cells, 2)
    top = topmost(spots, lottery(placed.agents.ids))
    down, across = np.divmod(spots[top], cells.columns * 2)
    draw_dots(cells, down, across, placed.agents.colour[top])
    cells.ids[down >> 2, across >> 1] = placed.agents.ids[top]


def draw_density(cells: Cells, placed: Placed, capacity: np.ndarray | None = None) -> None:
    """Each pixel in the colour of one of its agents, the brighter the more of them there are."""
    placed = placed.in_sight(cells)
    if not len(placed.x):
        return
    agents, spots, shape = placed.agents, placed.spots(cells), cells.blocks.shape
    counts = np.bincount(spots, minlength=cells.blocks.size).reshape(shape).astype(float)
    tint, ids = agents.colour[0], np.full(shape, -1)
    ids.ravel()[spots] = agents.ids
    cells.ids = np.maximum(ids[::2], ids[1::2])
    if not (one_colour := placed.one_colour):
        drawn, tickets = np.zeros(counts.size, np.uint64), lottery(agents.ids).astype(np.uint64)
        tickets <<= 24
        tickets |= agents.colour
        np.maximum.at(drawn, spots, tickets)
        tint = (drawn & WHITE).reshape(shape)
    if capacity is not None:  # or the pixels that hold more cells would make stripes
        counts *= capacity[capacity > 0].mean() / np.maximum(capacity, 1)
    occupied = np.sort(counts[counts > 0])
    full = max(occupied[int(len(occupied) * 0.98)], 2)
    share = np.minimum(counts / full, 1)
    # Lifting the faint helps a thin crowd to show, but would favour a scattered colour.
    levels = (
        np.ceil(share**0.8 * DENSITY_LEVELS) if one_colour else np.round(share * DENSITY_LEVELS)
    )
    cells.density = np.maximum(levels, counts > 0) / DENSITY_LEVELS
    cells.blocks = np.where(cells.density > 0, mix(cells.ground, tint, cells.density) | INK, 0)
