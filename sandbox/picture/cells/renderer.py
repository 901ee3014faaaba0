"""A world drawn as characters and colours. It runs beside the engine, so that only a screenful
crosses to the view however many agents there are."""

from __future__ import annotations

import math
import reprlib
from typing import TYPE_CHECKING, Any

from sandbox.picture.camera import Camera
from sandbox.picture.cells.agents import Crowd, gather, legend
from sandbox.picture.cells.cells import WHITE, Cells
from sandbox.picture.cells.framing import sight_of
from sandbox.picture.cells.layers import Ground
from sandbox.picture.cells.marks import Marks
from sandbox.picture.cells.memory import Memory
from sandbox.picture.cells.plane import Plane
from sandbox.picture.cells.solid import Solid
from sandbox.picture.cells.space_time import SpaceTime
from sandbox.space.vec import Vec

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine
    from sandbox.engine.tick.ticking import TickReport

Way = tuple[tuple[int, ...], ...]  # the places that lead down to a nested world
_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 120


class CellRenderer:
    def __init__(self) -> None:
        self._engine: Engine | None = None
        self._camera = Camera()
        self._memories: dict[Way, Memory] = {}

    def watch(self, engine: Engine) -> None:
        """Begin to follow `engine`'s ticks, and forget the world before it."""
        if self._engine is not None and self._after_tick in self._engine.listeners:
            self._engine.listeners.remove(self._after_tick)
        self._engine, self._memories = engine, {(): Memory(engine)}
        engine.listeners.append(self._after_tick)

    def _after_tick(self, report: TickReport) -> None:
        assert self._engine is not None
        self._memories[()].after_tick(self._engine, self._camera)
        self._memories[()].hear(self._engine.tick, report.places)
        if self._camera.inside:
            inner, way = _descend(self._engine, self._camera.inside)
            if way:
                self._memory(inner, way).after_tick(inner, self._camera)

    def _memory(self, engine: Engine, way: Way) -> Memory:
        if way not in self._memories or self._memories[way].size != tuple(engine.space.size):
            self._memories = {(): self._memories[()], way: Memory(engine)}
        return self._memories[way]

    def draw(self, engine: Engine, settings: dict[str, Any]) -> dict[str, Any]:
        """The picture that a `Camera`, given as a dict, sees, as plain data and arrays."""
        if engine is not self._engine:
            self.watch(engine)
        self._camera = camera = Camera(**settings)
        engine, way = _descend(engine, camera.inside)
        memory, space = self._memory(engine, way), engine.space
        selected = None if camera.selected is None else engine.inspect(camera.selected)
        if selected and camera.follow:
            camera.centre = [float(at) for at in selected["pos"]]
            if space.dims == 3 and camera.slice is not None:
                camera.slice = _cell(engine, camera.centre)[2]
        # A camera made for the world before this one may have too few coordinates.
        if camera.centre and len(camera.centre) < space.dims:
            camera.centre = None
        if camera.cursor and len(camera.cursor) != space.dims:
            camera.cursor = None

        sheet = Cells(max(camera.columns, 1), max(camera.rows, 1))
        crowd, ground = gather(engine), Ground(engine, camera.layer)
        projection = _projection(engine, camera, crowd, memory)
        trail = memory.trail(engine.tick, crowd, camera.trails and space.dims > 1)
        projection.draw(sheet, ground, crowd, trail, memory.style)
        memory.style = projection.style
        marks = Marks(sheet, projection, engine, camera)
        if camera.flashes and projection.style != "density":
            for strength, places in memory.flashes(engine.tick):
                marks.flash(strength, places)
        if camera.phase in ("sense", "resolve", "act"):
            marks.intentions()
        if engine.inner:
            marks.nests(list(engine.inner))
        if selected:
            marks.bracket(tuple(selected["pos"]), "[]", WHITE)
        if camera.cursor:
            marks.cursor(camera.cursor, camera.reach)

        kinds = legend(engine)
        counts = {kind["name"]: kind["count"] for kind in kinds}
        return {
            **sheet.flatten(camera.colours),
            **memory.series.plot(engine, counts, camera.plot_points),
            **projection.lens(),
            "style": projection.style,
            "scale": projection.scale,
            "fit": projection.fit,
            "inside": [list(place) for place in way],
            "size": list(space.size),
            "wraps": space.wraps,
            "kinds": kinds,
            "flags": _flags(engine),
            "layers": ground.names,
            "heat": ground.legend(),
            "walls": ground.walls is not None,
            "under": ground.at(_cell(engine, camera.cursor)) if camera.cursor else {},
            "nests": [list(place) for place in engine.inner],
            "selected": selected and _described(selected),
        }


def _descend(engine: Engine, places: list[list[int]]) -> tuple[Engine, Way]:
    """The nested world that `places` lead to, or the deepest on the way that is still there."""
    way: Way = ()
    for place in (Vec(*place) for place in places):
        if place not in engine.inner:
            break
        engine, way = engine.inner[place], (*way, tuple(place))
    return engine, way


def _projection(
    engine: Engine, camera: Camera, crowd: Crowd, memory: Memory
) -> SpaceTime | Plane | Solid:
    if memory.past is not None:
        return SpaceTime(engine, camera, memory.past)
    if engine.space.dims == 3 and camera.slice is None:
        return Solid(engine, camera)
    # While the user steers, the sight stays as it was, and is found afresh when they let go.
    if camera.scale is None or memory.sight is None:
        memory.sight = sight_of(engine, camera, memory.sight)
    return Plane(engine, camera, crowd, memory.sight)


def _cell(engine: Engine, place: list[float] | list[int]) -> tuple[int, ...]:
    pairs = zip(place, engine.space.size, strict=True)
    return tuple(min(max(math.floor(at + 0.5), 0), size - 1) for at, size in pairs)


def _flags(engine: Engine) -> list[list[str]]:
    """The true-or-false fields of kinds that fill the world, where painting means setting them."""
    flags = []
    for looks in engine.looks():
        if len(looks.ids) == math.prod(engine.space.size):
            fields = (engine.inspect(int(looks.ids[0])) or {}).get("fields", {})
            flags += [[looks.kind, name] for name, value in fields.items() if type(value) is bool]
    return flags


def _short(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.5g}" if not value.is_integer() else repr(value)
    if isinstance(value, Vec):
        parts = (f"{part:.4g}" if isinstance(part, float) else str(part) for part in value)
        return f"({', '.join(parts)})"
    return _brief.repr(value)


def _described(agent: dict[str, Any]) -> dict[str, Any]:
    """An inspected agent as text: each field briefly to show, and in full to edit."""
    fields = {"pos": agent["pos"], **agent["fields"]}
    return {
        "id": agent["id"],
        "kind": agent["kind"],
        "pos": list(agent["pos"]),
        "fields": [[name, _short(value), repr(value)[:10_000]] for name, value in fields.items()],
        "intended": None if agent["intended"] is None else _short(agent["intended"]),
        "granted": bool(agent["granted"]),
        "claims": [[_short(what), bool(won)] for what, won in agent["claims"][:20]],
    }
