"""Where the camera points, and how keys and the mouse move it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sandbox.picture.camera import ROW_MIDDLE, STYLES, Camera, halved, zoomed
from sandbox.picture.records import Picture


def _after(choices: list[Any], current: Any) -> Any:
    at = choices.index(current) + 1 if current in choices else 0
    return choices[at % len(choices)]


class CameraControl:
    """Positions on the canvas are (column, row). Everything is judged by the latest picture."""

    def __init__(self, colours: str) -> None:
        self.camera = Camera(colours=colours)
        self.picture = Picture()  # with no size until the first frame
        self.spinning = True
        self.is_split = False

    @property
    def _drawn(self) -> Camera:
        """The camera at the size of one picture."""
        return halved(self.camera) if self.is_split else self.camera

    @property
    def size(self) -> list[int]:
        return self.picture.size

    @property
    def projected(self) -> bool:
        return len(self.size) == 3 and self.camera.slice is None

    def _take_over(self) -> None:
        """Hold the picture where it is, if it was keeping a pattern in sight."""
        if self.camera.scale is None and self.picture.fit > self.picture.whole:
            self.camera.scale, self.camera.centre = self.picture.fit, self._centre()

    def start_afresh(self, inside: list[list[int]]) -> None:
        """Another world is in sight: forget what was about this one."""
        camera = self.camera
        camera.scale = camera.centre = camera.selected = camera.cursor = None
        camera.layer = camera.slice = None
        camera.follow, camera.inside = False, inside

    def _centre(self) -> list[float]:
        if self.camera.centre and not self.camera.follow:
            return list(self.camera.centre)
        seen = [
            axis.coordinate(n / 2)
            for axis, n in zip(self.picture.axes, self._drawn.pixels, strict=False)
        ]
        return seen + [0.0] * (len(self.size) - len(seen))

    def _to_middle(self) -> list[float]:
        middles = [axis.middle for axis in self.picture.axes]
        return middles + [0.0] * (len(self.size) - len(middles))

    def _middle_of(self, cell: list[int]) -> list[float]:
        return [at + by for at, by in zip(cell, self._to_middle(), strict=False)]

    def _look_at(self, centre: list[float]) -> None:
        scale = self.camera.scale or self.picture.fit
        for i, (axis, pixels) in enumerate(
            zip(self.picture.axes, self._drawn.pixels, strict=False)
        ):
            if not axis.wraps:  # or panning back would first have to undo the excess
                half = min(pixels / scale, axis.size) / 2
                centre[i] = min(max(centre[i], half - axis.shift), axis.size - half - axis.shift)
        self.camera.centre = centre

    def pan(self, columns: float, rows: float) -> None:
        self._take_over()
        if self.projected:
            self.spinning = False
            self.camera.yaw -= columns * 0.03
            self.camera.pitch = min(max(self.camera.pitch - rows * 0.06, -math.pi / 2), math.pi / 2)
        elif self.camera.scale:
            moves = (columns / self.camera.scale, rows * 2 / self.camera.scale, 0)
            centre, self.camera.follow = self._centre(), False
            self._look_at([at + move for at, move in zip(centre, moves, strict=False)])

    def zoom(self, closer: bool, about: tuple[int, int] | None = None) -> None:
        """What lies at `about` stays there; otherwise the cursor or selection is centred."""
        if not self.size:
            return
        fit, centre = self.picture.fit, self._centre()
        before = self.camera.scale or fit
        self.camera.scale = zoomed(before, self.picture.whole, closer)
        if self.camera.scale is None and fit > self.picture.whole:
            self.camera.scale = self.picture.whole
        if self.camera.scale is None:
            self.camera.centre = None
            return
        if about is not None:
            spots = (about[0] + 0.5, about[1] * 2 + 1)
            for i in range(len(self.picture.axes)):
                centre[i] += (spots[i] - self._drawn.pixels[i] / 2) * (
                    1 / before - 1 / self.camera.scale
                )
        elif self.camera.cursor:
            centre = self._middle_of(self.camera.cursor)
        elif self.picture.selected:
            centre = list(self.picture.selected.pos)
        self._look_at(centre)

    def fit(self) -> None:
        self.camera.scale = self.camera.centre = None
        self.camera.follow = False

    def follow(self) -> None:
        camera = self.camera
        if camera.follow:
            camera.centre = self._centre()
        elif camera.selected is None:
            self.select_next(1)
        camera.follow = not camera.follow and camera.selected is not None
        if camera.follow and camera.scale is None:
            self.zoom(True)

    def let_go(self) -> None:
        if self.camera.follow:
            self.follow()
        self.camera.selected = None

    def next_style(self) -> None:
        self.camera.style = _after(list(STYLES), self.camera.style)

    def toggle_links(self) -> None:
        self.camera.links = not self.camera.links

    def toggle_trails(self) -> None:
        self.camera.trails = not self.camera.trails

    def toggle_flashes(self) -> None:
        self.camera.flashes = not self.camera.flashes

    def next_layer(self) -> None:
        layers = self.picture.layers
        self.camera.layer = _after(
            [None, *(layers if len(layers) > 1 else []), ""], self.camera.layer
        )

    def toggle_slices(self) -> None:
        if len(self.size) == 3:
            self.camera.slice = self.size[2] // 2 if self.projected else None
            self.camera.cursor = self.camera.scale = self.camera.centre = None

    def move_slice(self, by: int) -> None:
        if self.projected:
            self.toggle_slices()
        elif self.camera.slice is not None:
            self.camera.slice = (self.camera.slice + by) % self.size[2]
            if self.camera.cursor:
                self.camera.cursor[2] = self.camera.slice

    def cell_at(self, column: int, row: int) -> list[int] | None:
        cell = []
        pixels = column + 0.5, row * 2 + ROW_MIDDLE
        for axis, pixel in zip(self.picture.axes, pixels, strict=False):
            at, within = axis.cells(np.array([pixel]))
            cell += at[within].tolist()
        if self.picture.slice is not None:
            cell.append(self.picture.slice)
        return cell if cell and len(cell) == len(self.size) else None

    def spot_of(self, cell: list[int]) -> tuple[int, int]:
        pixels = [
            axis.pixel(np.array(at))
            for axis, at in zip(self.picture.axes, self._middle_of(cell), strict=False)
        ]
        return int(pixels[0]), int(pixels[1] / 2) if len(pixels) > 1 else self._drawn.rows - 1

    def show_cursor(self) -> None:
        if self.projected:
            self.toggle_slices()
        if self.size and not self.camera.cursor:
            self._take_over()
            ats = self.camera.centre or self._middle_of([size // 2 for size in self.size])
            axes = zip(ats, self._to_middle(), self.size, strict=True)
            self.camera.cursor = [round(at - by) % size for at, by, size in axes]
            if self.camera.slice is not None:
                self.camera.cursor[2] = self.camera.slice

    def move_cursor(self, across: int, down: int) -> None:
        cursor = self.camera.cursor
        assert cursor is not None
        self._take_over()
        scale, centre = self.camera.scale or self.picture.fit, self._centre()
        stride = max(int(0.5 / scale), 1)  # never less than a dot
        for i, by in enumerate((across, down)[: len(cursor)]):
            size, at = self.size[i], cursor[i] + by * stride
            cursor[i] = at % size if self.picture.wrapping[i] else min(max(at, 0), size - 1)
            away = self._middle_of(cursor)[i] - centre[i]
            if self.picture.wrapping[i]:
                away = (away + size / 2) % size - size / 2
            margin = self._drawn.pixels[i] / scale * 0.4
            centre[i] += away - min(max(away, -margin), margin)
        if self.camera.scale and not self.camera.follow:
            self._look_at(centre)

    def agent_near(
        self, column: int, row: int, reach: float = 3, picture: Picture | None = None
    ) -> int | None:
        """The agent drawn closest to a spot: a moving one is hard to hit exactly."""
        ids = (picture or self.picture).ids
        rows, columns = np.nonzero(ids >= 0)
        if not len(rows):
            return None
        distance = np.hypot(columns - column, (rows - row) * 2 * (len(self.size) > 1))
        best = int(distance.argmin())
        return int(ids[rows[best], columns[best]]) if distance[best] <= reach else None

    def select_next(self, by: int) -> None:
        """The agent nearest the middle; after that, those in sight in order of id."""
        if not self.size:
            return
        camera, drawn = self.camera, self._drawn
        ids = np.unique(self.picture.ids[self.picture.ids >= 0])
        if camera.selected is None or not len(ids):
            camera.selected = self.agent_near(drawn.columns // 2, drawn.rows // 2, math.inf)
        else:
            at = np.searchsorted(ids, camera.selected, side="right" if by > 0 else "left")
            camera.selected = int(ids[(at if by > 0 else at - 1) % len(ids)])

    def nest_near(self, cell: list[int] | None, reach: float = math.inf) -> list[int] | None:
        at = cell or self._centre()
        nests = [nest for nest in self.picture.nests if math.dist(nest, at) <= reach]
        return min(nests, key=lambda nest: math.dist(nest, at), default=None)
