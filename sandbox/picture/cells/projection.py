"""What the ways of laying a world on the screen have in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sandbox.picture.camera import ROW_MIDDLE, Axis, Camera
from sandbox.picture.cells import shapes
from sandbox.picture.cells.cells import INK, Cells, first_sample
from sandbox.picture.cells.shares import kind_starts, lottery, stacking
from sandbox.picture.cells.styles import Placed
from sandbox.picture.layers import ShownLayers
from sandbox.picture.lines import Lines
from sandbox.picture.palette import PACKED_BACKGROUND, mix
from sandbox.picture.scene import Scene, VisibleAgents
from sandbox.shapes import SQUARE, TRIANGLE

LinesIn = Callable[[Sequence[float], Sequence[float]], Lines | None]  # their parts within a box

# A kind keeps its glyphs at any scale if it has this few, and in a crowd this few get a mark.
FEW_GLYPHS, FEW_AGENTS, CROWD = 12, 3, 50
_TINT = 0.27  # of its colour, behind an arrow
_GAP_FROM = 5  # pixels to a cell, from which a gap lets neighbours be counted


class Manner(NamedTuple):
    """How a picture was drawn. The next keeps to it unless the world has changed a good deal."""

    style: str = ""
    characters: bool = False  # whether there was room for a character for each shape


class Projection:
    """Made for one picture, which `draw` puts in `cells`. It may settle on another `style`."""

    style = "blocks"
    characters = False
    glyphs = False  # whether the scale is one at which every glyph shows
    whole_rows = False  # whether cells begin and end on rows of characters
    axes: Sequence[Axis] = ()
    slice: int | None = None

    def __init__(self, scene: Scene, camera: Camera) -> None:
        self.scene, self.space, self.camera = scene, scene.space, camera
        self.cells = Cells(max(camera.columns, 1), max(camera.rows, 1))
        self.agents = scene.agents()
        self.layers = ShownLayers(scene, camera.layer, plain=camera.colours == "none")
        self.kinds, self.cells.wall_colour = scene.kinds(), self.layers.wall_colour
        self.marked = camera.colours == "none" and bool(self.agents.kind.any())

    def _set_scale(self, whole: float, fit: float = 0) -> None:
        self.whole, self.fit = whole, max(fit, whole)
        self.scale = max(self.camera.scale or self.fit, whole)

    def _axis(self, index: int, centre: Sequence[float] | None) -> Axis:
        at = centre[index] if centre else None
        step = 2 if self.scale >= 2 else 1  # or a glyph would straddle two characters
        return Axis.across(self.camera.pixels[index], self.space, index, self.scale, at, step)

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixel positions."""
        raise NotImplementedError

    def directions(self, pos: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Steps from these places, as (across, down) in pixels."""
        return steps[:, :2] * self.scale

    def scales(self, pos: np.ndarray) -> np.ndarray | float:
        """Pixels to a cell at these places."""
        return self.scale

    def lines(self, lines_in: LinesIn) -> Lines | None:
        """Those in sight, in pixels."""
        raise NotImplementedError

    def draw(self, trail: VisibleAgents | None, before: Manner) -> None:
        raise NotImplementedError

    def character_at(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where to write for something at a pixel position. A cell's middle may lie between two."""
        if not self.space.grid:
            return x, y
        return x - (0.499 if self.scale >= 2 else 1 - ROW_MIDDLE), y - (1 - ROW_MIDDLE)

    def squares(
        self, x: np.ndarray, y: np.ndarray, fine: int = 1, side: float = 0
    ) -> tuple[np.ndarray, ...]:
        """The samples of a cell centred on each position, as `Cells.within` gives them."""
        half, gap = (side or self.scale) / 2, self.scale >= _GAP_FROM and fine == 1
        top, bottom = y - half, y + half
        if self.whole_rows:
            top, bottom = (2 * first_sample((at + 1 - ROW_MIDDLE) / 2) for at in (top, bottom))
        return self.cells.within(x - half, top, x + half - gap, bottom - gap, fine)

    @cached_property
    def lone(self) -> np.ndarray:
        """Which agents are of so few that they must be findable."""
        agents, lone = self.agents, np.zeros(len(self.agents.ids), bool)
        starts = kind_starts(agents).tolist()
        lost = len(lone) >= CROWD and not (self.space.grid and self.scale >= 2)
        for start, end in zip(starts, starts[1:], strict=False):
            if lost and end - start <= FEW_AGENTS:
                lone[start:end] = True
            elif 0 < np.count_nonzero(agents.glyph[start:end] > 0) <= FEW_GLYPHS:
                lone[start:end] = agents.glyph[start:end] > 0
        return lone

    def _divide(self, placed: Placed, room: float, before: Manner) -> tuple[Placed, Placed, Placed]:
        """The agents in sight, given `room` characters: the plain, the large, and the written."""
        cells, agents, style = self.cells, placed.agents, self.camera.style
        on, written = cells.shows(placed.x, placed.y, self.scale / 2 + 1), self.lone
        large, shaped = np.empty(0, np.intp), agents.shape > 0
        if not (shaped.any() or written.any()):
            return placed.only(on), placed.only(large), placed.only(large)
        if self.space.grid and self.space.dims < 3:  # such a square is just what a block is
            shaped &= (agents.shape != SQUARE) | (agents.size != 1)
        if self.space.dims > 1 and style != "density":
            large = self._large(placed, shaped | written, written)
            on[large] = False
        # Were only some kinds to take a whole character in a crowd, they would seem more.
        own = self.space.grid and self.glyphs
        most = room * (0.65 if shaped.all() else 0.4) * (1.25 if before.characters else 1)
        self.characters = style == "auto" and bool(own or np.count_nonzero(on) <= most)
        written = written | (shaped & self.characters)
        return placed.only(on & ~written), placed.only(large), placed.only(on & written)

    def _large(self, placed: Placed, shaped: np.ndarray, lone: np.ndarray) -> np.ndarray:
        agents = placed.agents
        # Whatever its depth, or in 3D an agent would jump between two looks.
        rows = np.flatnonzero(shaped & (agents.size * self.scale >= shapes.LARGE))
        rows = rows[(agents.glyph[rows] == 0) | ~(lone[rows] | self.glyphs)]
        across = agents.size[rows].astype(float) * self.scales(agents.pos[rows])
        seen = self.cells.shows(placed.x[rows], placed.y[rows], across / 2)
        rows = rows[seen]
        return rows[shapes.affordable(self.cells, across[seen], agents.ids[rows])]

    def _draw_large(self, placed: Placed) -> None:
        if len(placed.x):
            agents = placed.agents
            across = agents.size.astype(float) * self.scales(agents.pos)
            headings = self.directions(agents.pos, agents.heading)
            shapes.draw_large(self.cells, placed, across, headings, self.camera.style)

    def _write(self, placed: Placed) -> None:
        if not len(placed.x):
            return
        cells, agents, middles = self.cells, placed.agents, placed
        placed = Placed(agents, *self.character_at(placed.x, placed.y))
        headings = self.directions(agents.pos, agents.heading)
        lone = np.isin(agents.ids, self.agents.ids[self.lone])
        # Where a character spans several cells, the rarest kind would gain by lying on top.
        heights = np.where(lone | self.glyphs, stacking(agents) + (1 << 32), lottery(agents.ids))
        shapes.draw_characters(cells, placed, heights, headings, self.scene.strings, self.marked)
        if self.camera.colours != "none":
            pointed = (agents.shape >= TRIANGLE) & (agents.glyph <= 0) & headings.any(axis=1)
            self._tint_behind(middles.only(pointed & ~lone))
        if not (self.glyphs and self.style == "blocks"):
            self._pick_out(placed.only(lone))

    def _tint_behind(self, placed: Placed) -> None:
        """An arrow is too thin a character to be seen by itself, so it gets a patch of colour."""
        cells = self.cells
        rows, columns = np.nonzero(np.isin(cells.ids, placed.agents.ids) & (cells.glyphs != 0))
        tints = np.zeros_like(cells.ground)
        if self.space.grid and self.glyphs:  # its whole cell
            down, across, whose = self.squares(placed.x, placed.y)
            tints[down, across] = placed.agents.colour[whose] | INK
        tints[2 * rows, columns] = tints[2 * rows + 1, columns] = (
            cells.glyph_colours[rows, columns] | INK
        )
        tinted = tints != 0
        cells.ground[tinted] = mix(cells.ground[tinted], tints[tinted], _TINT)

    def _pick_out(self, lone: Placed) -> None:
        """Their characters on the bare background, and the loneliest inverted."""
        cells, (agents, x, y) = self.cells, lone.in_sight(self.cells)
        for id_, kind, row, column in zip(
            agents.ids, agents.kind, y.astype(int) >> 1, x.astype(int), strict=True
        ):
            if cells.ids[row, column] == id_:
                pixels = np.s_[2 * row : 2 * row + 2, column]
                cells.ground[pixels], cells.blocks[pixels] = PACKED_BACKGROUND, 0
                cells.inverted[row, column] = self.kinds[kind].count <= FEW_AGENTS
