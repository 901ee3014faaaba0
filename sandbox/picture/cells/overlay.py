"""What is drawn over the world: flashes, a phase's marks, nests, the selection and the cursor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from sandbox.picture.camera import under_brush
from sandbox.picture.cells.cells import INK, WHITE, Cells, mix
from sandbox.picture.cells.projection import Projection
from sandbox.picture.cells.styles import footprint

ASKED, GRANTED, REFUSED, AGAIN = 0xFFE66D, 0x7EE787, 0xFF6B6B, 0xFF5FD7
MOST_MARKS = 600
FEW_MARKS = 60  # that hide little, even where a character covers several cells


class Overlay:
    def __init__(self, projection: Projection) -> None:
        self.cells, self.projection, self.space = projection.cells, projection, projection.space
        self.side = min(max(int(projection.scale), 1), 32)
        self.plain = projection.camera.colours == "none"

    def _locate(self, places: Any) -> tuple[np.ndarray, np.ndarray]:
        return self.projection.locate(np.array(places, float).reshape(-1, self.space.dims))

    def _middles(self, cells: Any) -> np.ndarray:
        return np.array(cells, float).reshape(-1, self.space.dims) + self.space.to_middle

    def _cover(self, places: Any, shape: np.ndarray) -> np.ndarray:
        x, y = self._locate(places)
        cover = Cells(self.cells.columns, self.cells.rows)
        on = cover.shows(x, y, len(shape))
        cover.stamp(x[on], y[on], np.zeros(on.sum(), np.uint32), shape)
        return cover.blocks != 0

    def _tint(self, where: np.ndarray, colour: int, ground: float, agents: float) -> None:
        cells = self.cells
        cells.ground[where] = mix(cells.ground[where], colour, ground)
        inked = where & (cells.blocks != 0)
        cells.blocks[inked] = mix(cells.blocks[inked], colour, agents) | INK
        chars = where[::2] | where[1::2]
        for colours in (cells.dot_colours, cells.glyph_colours):
            colours[chars] = mix(colours[chars], colour, agents)

    def _shade(self, places: Any, colour: int, ground: float, agents: float = 0) -> None:
        self._tint(self._cover(places, footprint(self.side, False)), colour, ground, agents)

    def _write(self, places: Any, char: str, colour: int) -> None:
        for x, y in zip(*self._locate(places), strict=True):
            self.cells.write(x - 0.01, y - 0.01, char, colour)

    def flash(self, strength: float, places: np.ndarray) -> None:
        strength = round(strength * 4) / 4
        if self.plain:
            glyphs, wide = self.cells.glyphs.copy(), self.cells.wide.copy()
            self._write(places[: len(places) * (strength == 1)], "*", WHITE)
            np.copyto(self.cells.glyphs, glyphs, where=glyphs != 0)  # an agent's own stays
            self.cells.wide = wide
            return
        if self.space.dims > 1 and self.projection.scale >= 1:
            halo = footprint(self.side + 2 * (self.side // 4 + 1), True)
            self._tint(self._cover(places, halo), WHITE, 0.09 * strength, 0)
        body = footprint(self.side, not self.space.grid)
        self._tint(self._cover(places, body), WHITE, 0.1 * strength, 0.85 * strength)

    def intentions(self) -> None:
        """Between phases: the place each agent in sight asked for, and then whether it won."""
        ids = np.unique(self.cells.ids[self.cells.ids >= 0])
        if len(ids) > MOST_MARKS:
            return
        asked = self.projection.scene.intentions(ids.tolist())
        groups: list[tuple[tuple[bool, ...], str, int]] = [((True, False), "?", ASKED)]
        if self.projection.camera.phase != "sense":
            groups = [((True,), "+", GRANTED), ((False,), "x", REFUSED)]
        for outcomes, char, colour in groups:
            places = [tuple(place) for place, granted in asked if granted in outcomes]
            self._shade(places, colour, 0.35)
            if self.side >= 2 or self.plain:
                self._write(places, char, WHITE if char == "x" else colour)

    def reruns(self) -> None:
        """The agents whose calls run again, even those that another is drawn over."""
        agents = self.projection.agents
        places = agents.pos[np.isin(agents.ids, self.projection.scene.rerun_ids())]
        places = places[self.cells.shows(*self._locate(places), 1)]
        self._shade(places, AGAIN, 0.5, 0.6)
        if len(places) <= (MOST_MARKS if self.side >= 2 or self.plain else FEW_MARKS):
            self._write(places, "↶", WHITE)

    def nests(self, cells: Sequence[Sequence[int]]) -> None:
        places = self._middles(cells)
        self._shade(places, 0xB79CFF, 0.3)
        self._write(places, "▣", WHITE)

    def bracket(self, place: Sequence[float], pair: str, colour: int, reach: float = 0) -> None:
        (x,), (y,) = self._locate(place)
        half = max(self.projection.scale * (reach + 0.5), 0.5)
        self.cells.write(x - half - 0.5, y - 0.01, pair[0], colour)
        self.cells.write(x + half + 0.49, y - 0.01, pair[1], colour)

    def cursor(self, cell: Sequence[int], reach: int) -> None:
        cells = under_brush(cell, reach, self.space.size, self.space.wrapping)
        self._shade(self._middles(cells), WHITE, 0.3, 0.4)
        self.bracket(self._middles(cell)[0], "▸◂", ASKED, reach)
