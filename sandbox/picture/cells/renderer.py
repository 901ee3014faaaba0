"""A scene drawn as characters and colours. It runs beside the engine, so that only a screenful
crosses to the view however many agents there are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np

from sandbox.picture.camera import Camera
from sandbox.picture.cells.cells import glyph_of
from sandbox.picture.cells.overlay import Overlay
from sandbox.picture.cells.perspective import Perspective
from sandbox.picture.cells.plane import Plane, framing_of
from sandbox.picture.cells.projection import Manner, Projection
from sandbox.picture.cells.recent import RecentTicks
from sandbox.picture.cells.shapes import MARKS
from sandbox.picture.cells.space_time import SpaceTime
from sandbox.picture.palette import WHITE
from sandbox.picture.records import Picture
from sandbox.picture.scene import Scene


class CellRenderer:
    def __init__(self) -> None:
        self._scene: Scene | None = None
        self._camera = Camera()
        self._stop_listening: Callable[[], None] = lambda: None

    def watch(self, scene: Scene) -> None:
        """Begin to follow a world's ticks, and forget the world before it."""
        self._stop_listening()
        self._scene, self._outermost = scene, RecentTicks(scene)
        self._nested, self._nested_at = self._outermost, list[list[int]]()
        self._stop_listening = scene.listen(self._after_tick)

    def _after_tick(self, bleeped: np.ndarray) -> None:
        assert self._scene
        self._outermost.record(self._scene, self._camera)
        self._outermost.record_bleeps(self._scene.tick, bleeped)
        inner, inside = self._scene.nested(self._camera.inside)
        if inside:
            self._recent(inner, inside).record(inner, self._camera)

    def _recent(self, scene: Scene, inside: list[list[int]]) -> RecentTicks:
        if inside and (inside, scene.space) != (self._nested_at, self._nested.space):
            self._nested, self._nested_at = RecentTicks(scene), inside
        return self._nested if inside else self._outermost

    def copy_from(self, other: CellRenderer) -> None:
        """What it has seen of earlier ticks, for a fork of its world."""
        self._outermost.copy_from(other._outermost)
        self._camera = other._camera

    def draw(
        self, scene: Scene, camera: Camera, picked: np.ndarray | None = None, ahead: int = 0
    ) -> Picture:
        """`picked` are the ids of agents to pick out. Plots go on for `ahead` ticks, blank."""
        if scene != self._scene:
            self.watch(scene)
        self._camera = camera = copy(camera)
        scene, inside = scene.nested(camera.inside)
        recent, space = self._recent(scene, inside), scene.space
        selected = scene.inspect(camera.selected)
        if selected and camera.follow:
            camera.centre = selected.pos
            if space.dims == 3 and camera.slice is not None:
                camera.slice = _cell(scene, camera.centre)[2]
        # A camera made for the world before this one may have too few coordinates.
        if camera.centre and len(camera.centre) < space.dims:
            camera.centre = None
        if camera.cursor and len(camera.cursor) != space.dims:
            camera.cursor = None

        projection = _projection(scene, camera, recent)
        cells, layers = projection.cells, projection.layers
        trail = recent.trail(scene.tick, projection.agents, camera.trails and space.dims > 1)
        projection.draw(trail, recent.manner)
        recent.manner = Manner(projection.style, projection.characters)
        if camera.links and (links := projection.lines(scene.links)):
            cells.underlay(links)

        overlay = Overlay(projection)
        overlay.lines(scene.drawn_lines)
        if picked is not None:
            overlay.pick_out(picked)
        if camera.flashes and projection.style != "density":
            for strength, places in recent.flashes(scene.tick):
                overlay.flash(strength, places)
        if camera.phase in ("sense", "resolve", "act"):
            overlay.intentions()
        if camera.phase == "update" or (camera.phase == "act" and not inside):
            overlay.reruns()
        if nests := scene.nests():
            overlay.nests(nests)
        if selected:
            overlay.bracket(selected.pos, "[]", WHITE)
        if camera.cursor:
            overlay.cursor(camera.cursor, camera.reach)

        kinds = recent.looks.fill_in(projection.kinds)
        for index, kind in enumerate(kinds):
            kind.glyph = kind.glyph and chr(glyph_of(kind.glyph)[0])
            kind.mark = MARKS[index % len(MARKS)]
        return Picture(
            *cells.flatten(camera.colours),
            cells.ids,
            recent.plots.plots(scene, kinds, camera.plot_points, ahead),
            style=projection.style,
            scale=projection.scale,
            fit=projection.fit,
            whole=projection.whole,
            axes=list(projection.axes),
            slice=projection.slice,
            inside=inside,
            size=list(space.size),
            wrapping=list(space.wrapping),
            kinds=kinds,
            flags=scene.flags(),
            layers=list(layers.values),
            heat=layers.legend,
            under=layers.at(_cell(scene, camera.cursor)) if camera.cursor else {},
            nests=nests,
            selected=selected,
        )


def _projection(scene: Scene, camera: Camera, recent: RecentTicks) -> Projection:
    if recent.rows is not None:
        return SpaceTime(scene, camera, recent.rows)
    if scene.space.dims == 3 and camera.slice is None:
        return Perspective(scene, camera)
    # While the user steers, the framing stays; it is found afresh when they let go.
    if camera.scale is None or recent.framing is None:
        recent.framing = framing_of(scene, camera, recent.framing)
    return Plane(scene, camera, recent.framing)


def _cell(scene: Scene, place: Sequence[float]) -> tuple[int, ...]:
    return tuple(scene.space.cell_of(scene.space.wrap(place)))
