"""A scene as a still picture: for Jupyter, for PNG and GIF files, and for a terminal."""

from __future__ import annotations

import io
import math
import sys
from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from sandbox.api.opening.life_patterns import with_border
from sandbox.picture import palette
from sandbox.picture.cells.styles import footprint
from sandbox.picture.layers import ShownLayers
from sandbox.picture.lines import Lines, points
from sandbox.picture.scene import Scene

if TYPE_CHECKING:
    from PIL.Image import Image

SIDE = 640  # pixels along a picture's longer side, at most
LARGEST_CELL = 24  # pixels
SMALLEST_DOT = 3  # pixels across an agent in continuous space


class PixelRenderer:
    """Draws one world in at most `width` by `height` pixels, again and again.

    A 3D world is seen along z, with the lowest z in front. A 1D world is drawn as space against
    time: each `record_tick` adds a row below the last, and the oldest rows scroll away. A pattern
    on the endless plane is drawn without its margin, in pictures all the size of the first.
    """

    def __init__(
        self,
        scene: Scene,
        width: int = SIDE,
        height: int = SIDE,
        ticks: int = 0,
        largest_cell: int = LARGEST_CELL,
        layers: bool = True,
    ) -> None:
        self._scene, self._space, self._layers = scene, scene.space, layers
        self._room, self._largest_cell = (width, height), largest_cell
        self._framed = False  # whether a pattern has fixed the size of the pictures
        whole = np.array([*scene.space.size, 1][:2])
        self._look_at(np.zeros(2, int), whole, self._zoom_for(whole))
        self._tick_rows: deque[np.ndarray] = deque(
            maxlen=max(min(ticks + 1, height // self.enlargement), 1)
        )

    def _zoom_for(self, size: np.ndarray) -> float:
        largest = self._largest_cell if self._space.grid else math.inf
        return float(min(*(self._room / size), largest))

    def _look_at(self, corner: np.ndarray, size: np.ndarray, zoom: float) -> None:
        space = self._space
        self._corner, self._size = corner, size.astype(float)
        # Cells of a grid are drawn one to a pixel and enlarged afterwards, so they stay square.
        self.enlargement = max(int(zoom), 1) if space.grid else 1
        self._zoom = min(zoom, 1.0) if space.grid else zoom
        self._columns, self._rows = (max(round(side * self._zoom), 1) for side in self._size)
        smallest = max(SMALLEST_DOT * self._room[0] // SIDE, 1)
        self._dot = 1 if space.grid else max(min(int(zoom * 0.8), self._largest_cell), smallest)
        if space.dims == 1:
            self._rows = 1

    def _keep_pattern_in_sight(self) -> None:
        """The camera moves only when the pattern leaves the picture, so that a film is steady."""
        box = self._scene.pattern_box()
        if box is None:
            return
        world = np.array(self._space.size)
        if not self._framed:
            low, high = with_border(box, world, 0.1)
            self._look_at(low, high - low, self._zoom_for(high - low))
            self._room = self._columns * self.enlargement, self._rows * self.enlargement
            self._framed = True
        elif (box[0] < self._corner).any() or (box[1] > self._corner + self._size).any():
            low, high = with_border(box, world, 0.25)
            zoom = min(self._zoom_for(high - low), self._zoom * self.enlargement)
            size = np.ceil(np.divide(self._room, int(zoom) or zoom)).astype(int)
            self._look_at((low + high - size) // 2, size, zoom)

    def record_tick(self) -> int:
        """Note this tick, if the picture is one of space against time.

        Returns the most ticks that may pass before the next call.
        """
        if self._space.dims != 1:
            return sys.maxsize
        self._tick_rows.append(self._draw()[0])
        return 1

    def pixels(self) -> np.ndarray:
        """(rows, columns, 3) uint8, before enlargement unless links need the finer pixels."""
        if not self._tick_rows:
            self._keep_pattern_in_sight()
            return self._draw()
        assert self._tick_rows.maxlen
        strip = np.full((self._tick_rows.maxlen, self._columns, 3), palette.BACKGROUND, np.uint8)
        strip[: len(self._tick_rows)] = self._tick_rows
        return strip

    def image(self, indexed: bool = False) -> Image:
        """The picture at full size; `indexed` reduces it to a GIF's 256 colours."""
        from PIL import Image

        image = Image.fromarray(self.pixels())
        if indexed:
            few = image.getcolors(256) is not None  # then the slower median cut is exact
            image = image.quantize(method=Image.Quantize(0 if few else 2))
        width = self._columns * self.enlargement
        height = image.height * width // image.width
        image = image.resize((width, max(height, LARGEST_CELL // 2)), Image.Resampling.NEAREST)
        return image.crop((0, 0, *self._room)) if self._framed else image

    def _draw(self) -> np.ndarray:
        canvas = np.full((self._rows, self._columns, 3), palette.BACKGROUND, np.uint8)
        layers, walls = self._scene.layers_and_walls()
        if self._layers and (shown := ShownLayers(self._scene, None)).legend:
            seen = [self._seen(layers[each.name]) for each in shown.legend]
            canvas[:] = palette.unpack(shown.coloured(seen))
        if walls is not None:
            canvas[self._seen(walls).astype(bool)] = palette.WALL
        if links := self._links():
            canvas = canvas.repeat(self.enlargement, axis=0).repeat(self.enlargement, axis=1)
            down, across, whose = points(links, canvas.shape)
            canvas[down, across] = palette.unpack(links.colour).take(whose, axis=0)
        self._draw_agents(canvas)
        return canvas

    def _links(self) -> Lines | None:
        """In pixels, after enlargement."""
        space = self._space
        low = np.pad(self._corner, (0, 1))[: space.dims] - (0.5 if space.grid else 0.0)
        high = low + [*np.minimum(self._size, space.size[:2]), *space.size[2:]][: space.dims]
        if (lines := self._scene.links(low, high)) is None:
            return None
        scale = np.array([self._columns, self._rows]) * self.enlargement / self._size
        start = (lines.start - low)[:, :2] * scale
        return lines._replace(start=start, step=lines.step[:, :2] * scale)

    def _seen(self, layer: np.ndarray) -> np.ndarray:
        """A layer [x, y, z] as (rows, columns): its value under the middle of each pixel."""
        flat: np.ndarray = layer.reshape(layer.shape + (1,) * (3 - layer.ndim))
        columns, rows = (
            (first + ((np.arange(pixels) + 0.5) * cells / pixels).astype(np.intp)) % side
            for pixels, first, cells, side in zip(
                (self._columns, self._rows), self._corner, self._size, flat.shape, strict=False
            )
        )
        return flat[np.ix_(columns, rows)].max(axis=2).T

    def _draw_agents(self, canvas: np.ndarray) -> None:
        places, colours = self._visible_agents()
        if self._framed:
            places = places - self._corner
            within = ((places >= 0) & (places < self._size)).all(axis=1)
            places, colours = places[within], colours[within]
        if not len(places):
            return
        space, limits = self._space, np.array([self._columns, self._rows])
        from_edge = places + (0.5 - space.to_middle.x, 0.5 - space.to_middle.y)  # of cell 0
        centres = np.floor(from_edge * limits / self._size).astype(np.intp)
        dot = np.argwhere(footprint(self._dot, True)) - self._dot // 2
        spots = centres[:, None, :] + (dot[dot[:, 1] == 0] if self._space.dims == 1 else dot)
        spots = np.where((*space.wrapping, False)[:2], spots % limits, spots.clip(0, limits - 1))
        cells = canvas.reshape(self._rows, -1, self._columns, len(canvas) // self._rows, 3)
        cells[spots[..., 1], :, spots[..., 0]] = colours[:, None, None, None, :]

    def _visible_agents(self) -> tuple[np.ndarray, np.ndarray]:
        """(n, 2) places and (n, 3) colours, back to front: by depth, then kind, then id."""
        agents = self._scene.agents(by_id=True)
        place, colour = agents.pos, palette.unpack(agents.colour)
        if self._space.dims == 1:
            place = np.pad(place, [(0, 0), (0, 1)])
        elif self._space.dims == 3:
            order = np.argsort(-place[:, 2], kind="stable")
            place, colour = place[order], colour[order]
            light = 1 - 0.6 * place[:, 2:] / self._space.size[2]
            colour = (colour * light).astype(np.uint8)
        return place[:, :2], colour


def png(scene: Scene) -> bytes:
    file = io.BytesIO()
    PixelRenderer(scene).image().save(file, "PNG")
    return file.getvalue()
