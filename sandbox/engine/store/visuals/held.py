"""How layers and measures are to look, the histograms and scatters, and agents' lines."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from sandbox.engine.store.field_types import COLOUR
from sandbox.engine.store.named.vocabulary import Vocabulary
from sandbox.engine.store.visuals.lines import LINE_COLOUR, PLACES, DrawnLines

Colour = str | float | None


class LayerLook(NamedTuple):
    colours: list[str] = []
    range: list[float] | None = None
    show: bool = True


class MeasureLook(NamedTuple):
    plot: str | None = None
    colour: Colour = None


class Distribution(NamedTuple):
    x: np.ndarray  # a histogram's edges, or a scatter's points
    y: np.ndarray  # a histogram's counts
    is_scatter: bool
    labels: list[str]  # of each bar, if they stand for names
    colour: Colour
    tick: int
    versions: list[int] | None  # of the roles' code, if a tick made it


class Visuals(NamedTuple):
    """No dict here is changed once it is made."""

    layers: dict[str, LayerLook] = {}
    measures: dict[str, MeasureLook] = {}
    distributions: dict[str, Distribution] = {}
    lines: DrawnLines | None = None

    def lines_at(self, tick: int) -> DrawnLines | None:
        return self.lines if self.lines and self.lines.tick == tick else None

    def with_lines(self, tick: int, rows: np.ndarray) -> Visuals:
        return self._replace(lines=DrawnLines(tick, rows, self.lines_at(tick)))

    def string_codes(self, strings: Vocabulary) -> np.ndarray:
        colours = self.lines.rows()[:, LINE_COLOUR] if self.lines else np.zeros(0)
        return COLOUR.string_codes(colours, strings)

    def pack(
        self, tick: int, strings: Vocabulary, arrays: dict[str, np.ndarray], prefix: str
    ) -> dict[str, Any]:
        """Only the keys that have anything."""
        about: dict[str, Any] = {
            "layers": {name: each._asdict() for name, each in self.layers.items()},
            "measures": {name: each._asdict() for name, each in self.measures.items()},
            "distributions": {},
        }
        for number, (name, each) in enumerate(self.distributions.items()):
            rest = about["distributions"][name] = each._asdict()
            arrays |= {f"{prefix}plot{number}.{axis}": rest.pop(axis) for axis in "xy"}
        if lines := self.lines_at(tick):
            rows = arrays[f"{prefix}lines"] = lines.rows()
            about["lines"], rows[:, LINE_COLOUR] = COLOUR.pack(rows[:, LINE_COLOUR], strings)
        return {key: value for key, value in about.items() if value}

    @classmethod
    def unpack(
        cls, meta: dict[str, Any], strings: Vocabulary, arrays: dict[str, np.ndarray], prefix: str
    ) -> Visuals:
        """`meta` is the whole world's."""
        about, distributions, lines = meta.get("visuals", {}), {}, None
        for number, (name, rest) in enumerate(about.get("distributions", {}).items()):
            x, y = (arrays[f"{prefix}plot{number}.{axis}"] for axis in "xy")
            each = distributions[name] = Distribution(x, y, **rest)
            if x.ndim != 1 or y.shape != (len(x) - (not each.is_scatter),):
                raise ValueError("its plots have the wrong shape")
        if "lines" in about:
            rows = arrays[f"{prefix}lines"].astype(float)
            if rows.shape[1:] != (PLACES + 2 * len(meta["space"]["size"]),):
                raise ValueError("its lines have the wrong shape")
            rows[:, LINE_COLOUR] = COLOUR.unpack(about["lines"], rows[:, LINE_COLOUR], strings)
            lines = DrawnLines(meta["tick"], rows)
        layers = {name: LayerLook(**each) for name, each in about.get("layers", {}).items()}
        measures = {name: MeasureLook(**each) for name, each in about.get("measures", {}).items()}
        return cls(layers, measures, distributions, lines)
