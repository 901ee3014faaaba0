"""What lies over the world: lines, flashes, phase marks, nests, the selection and the cursor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from sandbox.picture.camera import under_brush
from sandbox.picture.cells.cells import INK, Cells, first_sample
from sandbox.picture.cells.projection import LinesIn, Projection
from sandbox.picture.cells.shapes import arrows
from sandbox.picture.cells.shares import kind_starts
from sandbox.picture.cells.styles import footprint
from sandbox.picture.lines import Lines, rank_of, short_way, within
from sandbox.picture.palette import DIFFERENT, NEST, PACKED_BACKGROUND, WHITE, mix

ASKED, GRANTED, REFUSED, AGAIN = 0xFFE66D, 0x7EE787, 0xFF6B6B, 0xFF5FD7
MOST_MARKS = 600
FEW_MARKS = 60  # that hide little, even where a character covers several cells


class Overlay:
    def __init__(self, projection: Projection) -> None:
        self.cells, self.projection, self.space = projection.cells, projection, projection.space
        self.side = min(max(round(projection.scale), 1), 32)
        self.roomy = projection.scale >= 2  # a cell has a character to itself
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

    def _squares(self, places: Any) -> np.ndarray:
        if self.projection.scale < 1:
            return self._cover(places, footprint(1, False))
        cover = np.zeros(self.cells.blocks.shape, bool)
        x, y = self._locate(places)
        if len(x) * self.projection.scale**2 > 8 * cover.size:  # a pile
            x, y = np.unique(np.stack([x, y]), axis=1)
        cover[self.projection.squares(x, y)[:2]] = True
        return cover

    def _shade(self, places: Any, colour: int, ground: float, agents: float = 0) -> None:
        self._tint(self._squares(places), colour, ground, agents)

    def _write(self, places: Any, char: str, colour: int) -> None:
        for x, y in zip(*self.projection.character_at(*self._locate(places)), strict=True):
            self.cells.write(x, y, char, colour)

    def _sparse(self, most: float) -> np.ndarray:
        """The rows of the agents in sight, of as many of the rarest kinds as have `most` in all."""
        agents = self.projection.agents
        on = self.cells.shows(*self._locate(agents.pos))
        starts = kind_starts(agents).tolist()
        first = next(start for start in starts if np.count_nonzero(on[start:]) <= most)
        return first + np.flatnonzero(on[first:])

    def _standing(self) -> np.ndarray:
        """The characters that show agents, apart from a crowd in which a line would be lost."""
        rows = self._sparse(self.cells.ids.size / 3)
        return np.isin(self.cells.ids, self.projection.agents.ids[rows])

    def lines(self, lines_in: LinesIn) -> None:
        if (lines := self.projection.lines(lines_in)) and len(lines.rank):
            # Through the characters that stand for cells, not along their edges.
            start = np.stack(self.projection.character_at(*lines.start.T), axis=1)
            self.cells.overlay(lines._replace(start=start), self._standing())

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
        disc = footprint(self.side, True)
        body = self._squares(places) if self.space.grid else self._cover(places, disc)
        self._tint(body, WHITE, 0.1 * strength, 0.85 * strength)

    def intentions(self) -> None:
        """Between phases: the place each agent in sight asked for, and then whether it won."""
        agents, (askers, places, granted) = (
            self.projection.agents,
            self.projection.scene.intentions(),
        )
        on = np.flatnonzero(self.cells.shows(*self._locate(agents.pos)))
        _, rows, asked = np.intersect1d(agents.ids[on], askers, return_indices=True)
        if not 0 < len(rows) <= MOST_MARKS:
            return
        rows, places, granted = on[rows], places[asked], granted[asked]
        colours = np.where(granted, GRANTED, REFUSED).astype(np.uint32)
        if self.projection.camera.phase == "sense":
            colours[:] = ASKED
        start, ids = agents.pos[rows].astype(float), agents.ids[rows]
        ways = Lines(start, short_way(self.space, places - start), colours, rank_of(ids, ids))
        steps = self.projection.directions(places, ways.step)
        # Between neighbouring characters there is room only for the arrow.
        far = ways.only(np.abs(steps / [1, 2]).max(axis=1) >= 2.5)
        for char, colour in (("?", ASKED), ("+", GRANTED), ("x", REFUSED)):
            if (colours == colour).any():
                self._shade(places[colours == colour], colour, 0.35, 0.35 * (not self.roomy))
                if self.roomy or self.plain:
                    self._write(places[colours == colour], char, WHITE if char == "x" else colour)
        self.lines(lambda low, high: within(far, self.space, low, high))
        moving = steps.any(axis=1)
        self._point(start[moving], places[moving], steps[moving], colours[moving])

    def _point(self, start: Any, end: Any, steps: np.ndarray, colours: np.ndarray) -> None:
        """An arrow at the end of each way, or where that would hide something, on the asker."""
        cells, spot = self.cells, self.projection.character_at
        own, head = (np.stack(spot(*self._locate(places)), axis=1) for places in (start, end))
        tries = [head]
        if self.roomy:  # the mark is there, so the arrow goes a character before it
            head = head - steps / np.abs(steps / [1, 2]).max(axis=1, keepdims=True)
            tries = [head, head + [1, 0], own + [1, 0]]
        taken = np.zeros_like(cells.wide) if self.roomy else self._standing()
        for index, char in enumerate(map(chr, arrows(steps).tolist())):
            free = (
                (x, y)
                for x, y in (each[index].tolist() for each in tries)
                if cells.is_blank(x, y) and not taken[int(y) >> 1, int(x)]
            )
            x, y = next(free, own[index])
            cells.write(x, y, char, colours[index])

    def reruns(self) -> None:
        """The agents whose calls run again, even those that another is drawn over."""
        agents = self.projection.agents
        places = agents.pos[np.isin(agents.ids, self.projection.scene.rerun_ids())]
        places = places[self.cells.shows(*self._locate(places), 1)]
        self._shade(places, AGAIN, 0.5, 0.6)
        if len(places) <= (MOST_MARKS if self.roomy or self.plain else FEW_MARKS):
            self._write(places, "↶", WHITE)

    def pick_out(self, ids: np.ndarray) -> None:
        """All else is dimmed, and only these can be pointed at."""
        cells, (ids, places) = self.cells, self.projection.scene.places_of(ids)
        x, y = self._locate(places)
        places = places[cells.shows(x, y, 1)]
        theirs, of_characters = self._squares(places), (cells.dot_colours, cells.glyph_colours)
        before = [each.copy() for each in of_characters]
        self._tint(~theirs, PACKED_BACKGROUND, 0.8, 0.85)
        shared = theirs[::2] | theirs[1::2]  # a character has one colour for both of its pixels
        for colours, own in zip(of_characters, before, strict=True):
            colours[shared] = own[shared]
        few = len(places) <= MOST_MARKS  # or else they need no finding, and keep their colours
        self._tint(theirs, DIFFERENT, 0.5 if few else 0.2, 0.45 * few)
        if self.plain:
            self._write(places[:MOST_MARKS], "≠", WHITE)
        cells.ids[:] = -1
        cells.identify(*self.projection.character_at(x, y), ids)

    def nests(self, cells: Sequence[Sequence[int]]) -> None:
        places = self._middles(cells)
        self._shade(places, NEST, 0.3)
        self._write(places, "▣", WHITE)

    def bracket(self, place: Sequence[float], pair: str, colour: int, reach: float = 0) -> None:
        x, y = self._locate(place)
        half = self.projection.scale * (reach + 0.5)
        (column,), (down,) = self.projection.character_at(x, y)
        self.cells.write(min(first_sample(x - half)[0], column) - 1, down, pair[0], colour)
        self.cells.write(max(first_sample(x + half)[0], column + 1), down, pair[1], colour)

    def cursor(self, cell: Sequence[int], reach: int) -> None:
        cells = under_brush(cell, reach, self.space.size, self.space.wrapping)
        self._shade(self._middles(cells), WHITE, 0.3, 0.4)
        self.bracket(self._middles(cell)[0], "▸◂", ASKED, reach)
