"""The ways of drawing agents, and the choice between them."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from sandbox.picture.cells.cells import INK, Cells, glyph_of, mix
from sandbox.picture.palette import pack
from sandbox.picture.scene import Scene, VisibleAgents

MARKS = "█●◆▲■✚○◇"  # what tells kinds apart where there is no colour
DENSITY_LEVELS = 10


@lru_cache(maxsize=128)
def footprint(side: int, round_: bool) -> np.ndarray:
    """The pixels an agent covers. Large squares leave a gap, so that neighbours can be counted."""
    if round_:
        offsets = np.arange(side) - (side - 1) / 2
        return np.hypot(offsets, offsets[:, None]) <= side / 2
    square = np.ones((side, side), bool)
    if side >= 5:
        square[-1] = square[:, -1] = False
    return square


def draw_blocks(
    cells: Cells, agents: VisibleAgents, x: np.ndarray, y: np.ndarray, shape: np.ndarray
) -> None:
    if len(x) * shape.size > 8 * cells.blocks.size:
        # Stamping everyone in a pile would cost pile times area; only the top one shows.
        side = len(shape)
        spots = (y // side + 2).astype(np.intp), (x // side + 2).astype(np.intp)
        top = np.full((spots[0].max() + 1, spots[1].max() + 1), -1)
        top[spots] = np.arange(len(x))
        rows = np.sort(top[top >= 0])
        agents, x, y = agents.only(rows), x[rows], y[rows]
    cells.stamp(x, y, agents.colour, shape, agents.ids)


def draw_glyphs(
    cells: Cells, agents: VisibleAgents, x: np.ndarray, y: np.ndarray, scene: Scene
) -> None:
    """Each agent's own glyph, or else its kind's mark."""
    if scene.space.grid:  # the centre of an even cell lies between characters
        x, y = x - 0.5, y - 0.5
    on = cells.shows(x, y)
    agents, spots = agents.only(on), (y[on].astype(np.intp) >> 1, x[on].astype(np.intp))
    codes, which = np.unique(
        np.where(agents.glyph > 0, agents.glyph, -agents.kind), return_inverse=True
    )
    texts = [
        scene.strings[code] if code > 0 else MARKS[-code % len(MARKS)] for code in codes.tolist()
    ]
    table = np.array([glyph_of(text) for text in texts], np.uint32).reshape(-1, 2)
    cells.glyphs[spots] = table[which, 0]
    cells.wide[spots] = table[which, 1] == 2
    cells.glyph_colours[spots] = agents.colour
    cells.ids[spots] = agents.ids


def draw_braille(cells: Cells, agents: VisibleAgents, x: np.ndarray, y: np.ndarray) -> None:
    cells.dot(x, y, agents.colour)
    cells.identify(x, y, agents.ids)


def draw_density(cells: Cells, agents: VisibleAgents, x: np.ndarray, y: np.ndarray) -> None:
    """Each pixel in its agents' mean colour, the brighter the more of them there are."""
    on = cells.shows(x, y)
    colour, ids = agents.colour, agents.ids
    if not on.all():
        x, y, colour, ids = x[on], y[on], colour[on], ids[on]
    if not len(x):
        return
    down, across = y.astype(np.intp), x.astype(np.intp)
    spots, shape = down * cells.columns + across, cells.blocks.shape
    cells.ids[down >> 1, across] = ids
    counts = np.bincount(spots, minlength=cells.blocks.size)
    tint = colour[0]
    if colour.min() != colour.max():
        sums = [np.bincount(spots, colour >> shift & 255, len(counts)) for shift in (16, 8, 0)]
        mean = np.stack(sums, axis=-1) / np.maximum(counts, 1)[:, None]
        # Few distinct colours make long runs and a small table of styles.
        tint = pack((mean / 51).round() * 51).reshape(shape)
    occupied = counts[counts > 0]
    full = max(np.percentile(occupied, 98), 2)
    share = np.ceil(np.minimum(counts / full, 1) ** 0.8 * DENSITY_LEVELS) / DENSITY_LEVELS
    cells.density = share.reshape(shape)
    cells.blocks = np.where(cells.density > 0, mix(cells.ground, tint, cells.density) | INK, 0)


def spots_taken(x: np.ndarray, y: np.ndarray, pixels: float) -> int:
    """How many dots these agents would light: a figure that they are heaped on needs few."""
    if not pixels < len(x) <= 4 * pixels:
        return len(x)
    return len(np.unique(np.floor(y * 2) * 65536 + np.floor(x * 2)))


def style_for(
    agents: int, pixels: float, scale: float, grid: bool, before: str, linked: bool
) -> str:
    """Blocks while agents can be told apart, then braille, then density."""
    # The style in use holds on a little, or a population near a threshold would flicker.
    if scale >= 1 and grid:
        return "blocks"
    room = pixels / max(scale, 1) ** 2
    if agents <= room * (0.3 if scale >= 2 else 0.1) * (1.3 if before == "blocks" else 1):
        # A single dot would be lost among those of links.
        return "blocks" if scale >= 0.75 or linked else "braille"
    if grid and scale >= 0.5:
        return "braille"  # a dot to a cell loses nothing
    return "braille" if agents <= pixels * (1.6 if before == "braille" else 1.25) else "density"
