"""What is drawn over the world: flashes, asked-for places, nests, the selection and the cursor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from sandbox.picture.camera import Camera, under_brush
from sandbox.picture.cells.agents import footprint
from sandbox.picture.cells.cells import INK, WHITE, Cells, mix

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine

ASKED, GRANTED, REFUSED = 0xFFE66D, 0x7EE787, 0xFF6B6B
MOST_ASKERS = 600


class Projection(Protocol):
    scale: float

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...


class Marks:
    def __init__(self, sheet: Cells, projection: Projection, engine: Engine, camera: Camera):
        self.sheet, self.projection, self.engine, self.camera = sheet, projection, engine, camera
        self.side = min(max(int(projection.scale), 1), 32)
        self.plain = camera.colours == "none"

    def _locate(self, places: Any) -> tuple[np.ndarray, np.ndarray]:
        return self.projection.locate(np.array(places, float).reshape(-1, self.engine.space.dims))

    def _cover(self, places: Any, shape: np.ndarray) -> np.ndarray:
        x, y = self._locate(places)
        cover = Cells(self.sheet.columns, self.sheet.rows)
        on = cover.shows(x, y, len(shape))
        cover.stamp(x[on], y[on], np.zeros(on.sum(), np.uint32), shape)
        return cover.blocks != 0

    def _tint(self, where: np.ndarray, colour: int, ground: float, agents: float) -> None:
        sheet = self.sheet
        sheet.ground[where] = mix(sheet.ground[where], colour, ground)
        inked = where & (sheet.blocks != 0)
        sheet.blocks[inked] = mix(sheet.blocks[inked], colour, agents) | INK
        chars = where[::2] | where[1::2]
        for colours in (sheet.dot_colours, sheet.glyph_colours):
            colours[chars] = mix(colours[chars], colour, agents)

    def _write(self, places: Any, char: str, colour: int) -> None:
        for x, y in zip(*self._locate(places), strict=True):
            self.sheet.write(x - 0.01, y - 0.01, char, colour)

    def flash(self, strength: float, places: np.ndarray) -> None:
        strength = round(strength * 4) / 4
        if self.plain:
            glyphs, wide = self.sheet.glyphs.copy(), self.sheet.wide.copy()
            self._write(places[: len(places) * (strength == 1)], "*", WHITE)
            np.copyto(self.sheet.glyphs, glyphs, where=glyphs != 0)  # an agent's own stays
            self.sheet.wide = wide
            return
        if self.engine.space.dims > 1 and self.projection.scale >= 1:
            halo = footprint(self.side + 2 * (self.side // 4 + 1), True)
            self._tint(self._cover(places, halo), WHITE, 0.09 * strength, 0)
        body = footprint(self.side, not self.engine.space.grid)
        self._tint(self._cover(places, body), WHITE, 0.1 * strength, 0.85 * strength)

    def intentions(self) -> None:
        """Between phases: the place each agent in sight asked for, and then whether it won."""
        ids = np.unique(self.sheet.ids[self.sheet.ids >= 0])
        if len(ids) > MOST_ASKERS:
            return
        agents = [self.engine.inspect(agent) for agent in ids.tolist()]
        asking = [agent for agent in agents if agent and agent["intended"] is not None]
        groups = [(asking, "?", ASKED)]
        if self.camera.phase != "sense":
            groups = [
                ([agent for agent in asking if agent["granted"]], "+", GRANTED),
                ([agent for agent in asking if not agent["granted"]], "x", REFUSED),
            ]
        for group, char, colour in groups:
            places = [tuple(agent["intended"]) for agent in group]
            self._tint(self._cover(places, footprint(self.side, False)), colour, 0.35, 0)
            if self.side >= 2 or self.plain:
                self._write(places, char, WHITE if char == "x" else colour)

    def nests(self, places: Sequence[Sequence[int]]) -> None:
        self._tint(self._cover(places, footprint(self.side, False)), 0xB79CFF, 0.3, 0)
        self._write(places, "▣", WHITE)

    def bracket(self, place: Sequence[float], pair: str, colour: int, reach: float = 0) -> None:
        (x,), (y,) = self._locate(place)
        half = max(self.projection.scale * (reach + 0.5), 0.5)
        self.sheet.write(x - half - 0.5, y - 0.01, pair[0], colour)
        self.sheet.write(x + half + 0.49, y - 0.01, pair[1], colour)

    def cursor(self, cell: Sequence[int], reach: int) -> None:
        cells = under_brush(cell, reach, self.engine.space.size, self.engine.space.wraps)
        self._tint(self._cover(cells, footprint(self.side, False)), WHITE, 0.3, 0.4)
        self.bracket(cell, "▸◂", ASKED, reach)
