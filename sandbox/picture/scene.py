"""What there is to draw of a world. Renderers read this, and only this reads the engine."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sandbox.api.opening import life_patterns
from sandbox.colours import INVISIBLE, UNSET_COLOUR
from sandbox.engine import Differences, LayerLook, Looks, MeasureLook, differences
from sandbox.picture import palette
from sandbox.picture.lines import Lines, inside, rank_of, rows_of, short_way, within
from sandbox.picture.records import (
    HistogramPlot,
    InspectedAgent,
    InspectedLinks,
    KindLegend,
    ScatterPlot,
)
from sandbox.shapes import DOT, NO_SHAPE, NUMBERS
from sandbox.space.vec import Vec

if TYPE_CHECKING:
    from sandbox.engine import Engine, TickReport

Reading = tuple[int, dict[str, int], dict[str, Any]]  # tick, counts, measures
MOST_LINKS = 20_000  # of one kind, in one picture
MOST_LINKED = 12  # that the inspector names
DOT_SIZE = 0.5  # cells across, for a dot that has no size
LARGEST = 1e15  # of a size or a heading
_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 120


class VisibleAgents(NamedTuple):
    """Copies, of every kind together, in drawing order."""

    ids: np.ndarray
    pos: np.ndarray  # (n, dims)
    colour: np.ndarray  # packed
    glyph: np.ndarray  # places in `Scene.strings`
    kind: np.ndarray  # places in the world's list of kinds
    shape: np.ndarray  # as in `sandbox.shapes`
    size: np.ndarray  # cells across
    heading: np.ndarray  # (n, dims), of any length; zeros for one that has none, or no shape

    @classmethod
    def joined(cls, parts: Sequence[VisibleAgents]) -> VisibleAgents:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def only(self, chosen: np.ndarray) -> VisibleAgents:
        return VisibleAgents(*rows_of(self, chosen))


class Scene:
    """Nothing is gathered until it is asked for, and each answer is of the world as it is then."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self.space = engine, engine.space
        self.strings: Sequence[str] = engine.inspection.strings

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scene) and other._engine is self._engine

    @property
    def tick(self) -> int:
        return self._engine.tick

    @property
    def count(self) -> int:
        return sum(kind.count for kind in self._engine.kinds.values())

    @property
    def measures(self) -> dict[str, Any]:
        return self._engine.measures

    @property
    def readings(self) -> Sequence[Reading]:
        return self._engine.logs.readings

    @property
    def bleeped(self) -> np.ndarray:
        """The places that did in the last tick, if the world has a listener."""
        report = self._engine.last_report
        return report.places if report.tick == self.tick else report.places[:0]

    def listen(self, after_tick: Callable[[np.ndarray], None]) -> Callable[[], None]:
        """Call this with the places that bleeped in each tick, until the result is called."""

        def listener(report: TickReport) -> None:
            after_tick(report.places)

        listeners = self._engine.listeners
        listeners.append(listener)
        return lambda: listeners.remove(listener) if listener in listeners else None

    def nests(self) -> list[list[int]]:
        return [list(place) for place in self._engine.inner]

    def nested(self, path: list[list[int]]) -> tuple[Scene, list[list[int]]]:
        """The deepest world along `path` that is still there, and the path to it."""
        if path and (inner := self._engine.inner.get(Vec(*path[0]))):
            scene, rest = Scene(inner).nested(path[1:])
            return scene, [path[0], *rest]
        return self, []

    def agents(self, by_id: bool = False) -> VisibleAgents:
        """The rarest kind last, so that it shows. A kind's own are in any order, or `by_id`."""
        kinds = sorted(enumerate(self._engine.inspection.looks()), key=lambda p: -len(p[1].ids))
        parts = [self._visible(kind, looks, by_id) for kind, looks in kinds]
        none, nowhere = np.empty(0, np.int16), np.empty((0, self.space.dims), np.float32)
        ids, colour, shape, size = (none.astype(each) for each in ("i8", "u4", "u1", "f4"))
        empty = VisibleAgents(ids, nowhere.astype(float), colour, none, none, shape, size, nowhere)
        return VisibleAgents.joined([empty, *parts])

    def _visible(self, kind: int, looks: Looks, by_id: bool) -> VisibleAgents:
        visible, rows = looks.colour != INVISIBLE, None
        if by_id or not visible.all():
            rows = np.flatnonzero(visible)
            rows = rows[np.argsort(looks.ids[rows])] if by_id else rows

        def of(column: np.ndarray) -> np.ndarray:
            return column if rows is None else column.take(rows, axis=0)

        ids, pos = of(looks.ids), of(looks.pos)
        colour = palette.field_colours(of(looks.colour), self.strings, palette.kind_colour(kind))
        shape = np.zeros(len(ids), np.uint8)
        size, heading = np.ones(len(ids), np.float32), np.zeros(pos.shape, np.float32)
        if looks.shape is not None:
            shape = self._shapes(of(looks.shape))
            if looks.size is None:
                size[shape == DOT] = DOT_SIZE
            else:
                size[:] = np.fmin(np.fmax(of(looks.size), 0), LARGEST)
            if looks.heading is not None:
                heading[:] = of(looks.heading).clip(-LARGEST, LARGEST)
                heading[np.isnan(heading)] = 0
            if not shape.all():
                size[shape == NO_SHAPE], heading[shape == NO_SHAPE] = 1, 0
        kinds = np.full(len(ids), kind, np.int16)
        return VisibleAgents(ids, pos, colour, of(looks.glyph), kinds, shape, size, heading)

    def _shapes(self, codes: np.ndarray) -> np.ndarray:
        if not len(codes) or codes.min() == codes.max():
            return np.full(len(codes), len(codes) and NUMBERS.get(self.strings[codes[0]], 0), "u1")
        used = np.flatnonzero(np.bincount(codes))
        table = np.zeros(used[-1] + 1, np.uint8)
        table[used] = [NUMBERS.get(self.strings[code], NO_SHAPE) for code in used.tolist()]
        return table.take(codes)

    def drawn_lines(self, low: Sequence[float], high: Sequence[float]) -> Lines | None:
        """The parts within a box of those that agents drew in this tick."""
        in_box = partial(inside, space=self.space, low=low, high=high)
        if (looks := self._engine.inspection.line_looks(MOST_LINKS, in_box)) is None:
            return None
        colour, numbers = np.empty(len(looks.kind), np.uint32), np.arange(len(looks.kind))
        for kind in np.unique(looks.kind).tolist():
            its, own = looks.kind == kind, palette.kind_colour(kind)
            colour[its] = palette.field_colours(looks.colour[its], self.strings, own)
        step = short_way(self.space, looks.b_pos - looks.a_pos)
        lines = Lines(looks.a_pos.copy(), step, colour, rank_of(numbers, numbers * 0))
        return within(lines, self.space, low, high)

    def links(self, low: Sequence[float], high: Sequence[float]) -> Lines | None:
        """Their parts within a box. Of very many, some of those that have an end in it."""
        parts, space, inspection = [], self.space, self._engine.inspection

        def in_box() -> np.ndarray | None:
            if (np.subtract(high, low) >= space.size).all():
                return None
            kinds = inspection.looks()
            return np.concatenate([each.ids[inside(each.pos, space, low, high)] for each in kinds])

        for looks in inspection.link_looks(MOST_LINKS, in_box) if space.dims > 1 else ():
            shown = looks.colour != INVISIBLE
            start, rank = looks.a_pos[shown].astype(float), rank_of(looks.a, looks.b)[shown]
            colour = palette.field_colours(looks.colour[shown], self.strings, palette.LINK)
            parts.append((start, short_way(space, looks.b_pos[shown] - start), colour, rank))
        if not parts:
            return None
        return within(Lines(*map(np.concatenate, zip(*parts, strict=True))), space, low, high)

    def kinds(self) -> list[KindLegend]:
        found = []
        for kind, looks in enumerate(self._engine.inspection.looks()):
            some = slice(None, None, len(looks.ids) // 200 + 1)
            codes = looks.colour[some]
            codes = codes[codes != INVISIBLE]
            if not len(codes):  # the few that show have slipped through the sample
                codes = looks.colour[looks.colour != INVISIBLE][:200]
            usual = np.sort(codes)[len(codes) // 2] if len(codes) else UNSET_COLOUR
            own = palette.kind_colour(kind)
            colour = int(palette.field_colours(np.array([usual]), self.strings, own)[0])
            glyph = self.strings[int(looks.glyph[some].max(initial=0))]
            shape = NO_SHAPE
            if looks.shape is not None:
                shape = int(np.bincount(self._shapes(looks.shape[some]), minlength=1).argmax())
            found.append(KindLegend(looks.kind, len(looks.ids), colour, glyph, shape=shape))
        return found

    def flags(self) -> list[list[str]]:
        """Each true-or-false field of a kind that fills the world, where painting sets it."""
        flags = []
        for looks in self._engine.inspection.looks():
            if len(looks.ids) == math.prod(self.space.size):
                fields = (self._engine.inspection.agent(int(looks.ids[0])) or {}).get("fields", {})
                flags += [[looks.kind, name] for name in fields if type(fields[name]) is bool]
        return flags

    def layers_and_walls(self) -> tuple[dict[str, np.ndarray], np.ndarray | None]:
        """Views, indexed [x, y, z]."""
        layers = {
            name: self._engine.inspection.layer_values(name)
            for name in self._engine.inspection.layer_names()
        }
        return layers, layers.pop("wall", None)

    def layer_look(self, name: str) -> LayerLook:
        return self._engine.visuals.layers.get(name, LayerLook())

    def measure_look(self, name: str) -> MeasureLook:
        return self._engine.visuals.measures.get(name, MeasureLook())

    def distributions(self) -> list[HistogramPlot | ScatterPlot]:
        """Each stands until it is given again, or the code that gave it is edited and does not."""
        plots: list[HistogramPlot | ScatterPlot] = []
        versions = self._engine.inspection.versions()
        for name, each in self._engine.visuals.distributions.items():
            if each.tick < self.tick and each.versions not in (None, versions):
                continue
            colour = palette.given_colour(each.colour, None)
            about = name, palette.curve_colour() if colour is None else colour, each.tick
            if each.is_scatter:
                plots.append(ScatterPlot(*about, each.x, each.y))
            else:
                plots.append(HistogramPlot(*about, each.x, each.y, each.labels))
        return plots

    def pattern_box(self) -> life_patterns.Box | None:
        """Around a pattern on the endless plane. None for a world to be shown whole."""
        return life_patterns.occupied(self._engine)

    def intentions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The ids that have asked for places in this tick, the places, and which were granted."""
        return self._engine.inspection.intentions()

    def rerun_ids(self) -> np.ndarray:
        """Those whose calls ran again in the last tick, or are about to in this one."""
        groups = self._engine.inspection.reruns()
        return np.concatenate([np.empty(0, np.int64), *(each.ids for each in groups)])

    def differences(self, other: Scene) -> Differences:
        return differences(self._engine, other._engine)

    def places_of(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of them that are here, even if invisible, and their places."""
        parts = [(ids[:0], np.empty((0, self.space.dims)))]
        for looks in self._engine.inspection.looks():
            rows = np.flatnonzero(np.isin(looks.ids, ids))
            parts.append((looks.ids[rows], looks.pos.take(rows, axis=0)))
        here, places = map(np.concatenate, zip(*parts, strict=True))
        return here, places

    def inspect(self, id: int | None) -> InspectedAgent | None:
        if id is None or (agent := self._engine.inspection.agent(id)) is None:
            return None
        fields = {"pos": agent["pos"], **agent["fields"]}
        reruns = self._engine.inspection.reruns()
        return InspectedAgent(
            id,
            agent["kind"],
            [float(at) for at in agent["pos"]],
            [(name, _short(value), repr(value)[:10_000]) for name, value in fields.items()],
            None if agent["intended"] is None else _short(agent["intended"]),
            agent["granted"],
            [(_short(what), bool(won)) for what, won in agent["claims"][:20]],
            next(((each.file, each.line) for each in reruns if id in each.ids), None),
            [
                InspectedLinks(kind, incoming, len(ids), ids[:MOST_LINKED])
                for kind, incoming, ids in agent["links"]
            ],
        )


def _short(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.5g}" if not value.is_integer() else repr(value)
    if isinstance(value, complex):
        return f"{value:.4g}"
    if isinstance(value, Vec):
        parts = (f"{part:.4g}" if isinstance(part, float) else str(part) for part in value)
        return f"({', '.join(parts)})"
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    return _brief.repr(value.tolist() if isinstance(value, np.ndarray) else value)
