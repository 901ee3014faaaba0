"""What lies beneath the agents: layers in their colours, and walls."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from sandbox.colours import RGB, named
from sandbox.engine import LayerLook
from sandbox.picture import palette
from sandbox.picture.palette import PACKED_BACKGROUND
from sandbox.picture.records import LayerLegend
from sandbox.picture.scene import Scene

_RANGE_SAMPLE = 1 << 20  # cells read to find a layer's range
_SWATCHES = 5
_GREY = (156, 156, 156)


class _Ramp(NamedTuple):
    colours: np.ndarray  # packed
    clear: int  # how many of the lowest let earlier layers through; 0 to blend with them instead


class ShownLayers:
    """The layers a camera has chosen, as they are now. Each has about `levels` colours."""

    def __init__(
        self, scene: Scene, choice: str | None, levels: int = palette.LEVELS, plain: bool = False
    ) -> None:
        """If `plain`, only brightness will show, so a layer's own colours give way to greys."""
        self.values, self.walls = scene.layers_and_walls()
        wall = scene.layer_look("wall")
        self.walls = self.walls if wall.show else None
        self.wall_colour = int(palette.pack(_stops(wall)[-1] if wall.colours else palette.WALL))
        self.legend: list[LayerLegend] = []
        self._ramps: list[_Ramp] = []
        for index, (name, values) in enumerate(self.values.items()):
            look = scene.layer_look(name)
            if choice == name or (choice is None and look.show):
                stops = _stops(look) if look.colours else palette.heat_stops(index)
                stops = (palette.BACKGROUND, _GREY) if plain and look.colours else stops
                steps = -(-(levels - 1) // (len(stops) - 1))  # so that each stop is a level
                colours = palette.packed_ramp(stops, steps * (len(stops) - 1) + 1)
                self._ramps.append(_Ramp(colours, steps if look.colours else 0))
                swatches = colours[:: steps if 2 < len(stops) <= 8 else len(colours) // _SWATCHES]
                self.legend.append(LayerLegend(name, *_range(values, look), swatches.tolist()))

    def heat(self, at: tuple[Any, ...]) -> np.ndarray:
        """The colours at an index into a layer."""
        if not self.legend:
            return np.full(np.broadcast(*at).shape, PACKED_BACKGROUND, np.uint32)
        return self.coloured([self.values[each.name][at] for each in self.legend])

    def coloured(self, samples: list[np.ndarray]) -> np.ndarray:
        """Of values from each of `legend`. It reads nothing of the world."""
        under = np.zeros(0, np.uint32)
        for values, each, (colours, clear) in zip(samples, self.legend, self._ramps, strict=True):
            with np.errstate(all="ignore"):
                shares = (values.astype(float) - each.low) / (each.high - each.low)
            levels = palette.level(shares, len(colours))
            over = np.ascontiguousarray(colours.take(levels))
            if each is self.legend[0]:
                under = over
            elif clear:
                faint = palette.mix(under, colours[clear], np.minimum(levels / clear, 1))
                under = np.ascontiguousarray(np.where(levels < clear, faint, over))
            else:
                under = np.maximum(under.view(np.uint8), over.view(np.uint8)).view(np.uint32)
        return under

    def at(self, cell: tuple[int, ...]) -> dict[str, float]:
        return {each.name: float(self.values[each.name][cell]) for each in self.legend}


def _stops(look: LayerLook) -> tuple[RGB, ...]:
    given = [named(each) or palette.BACKGROUND for each in look.colours]
    return tuple(given) if len(given) > 1 else (palette.BACKGROUND, *given)


def _range(values: np.ndarray, look: LayerLook) -> tuple[float, float]:
    """Unless it is given, it spans 0, and ignores inf and nan."""
    if look.range:
        return float(look.range[0]), float(look.range[1])
    step = int((values.size / _RANGE_SAMPLE) ** (1 / values.ndim)) + 1
    values = values[(slice(None, None, step),) * values.ndim]
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    if not np.isfinite(high - low):
        finite = values[np.isfinite(values)]
        low, high = float(finite.min(initial=0)), float(finite.max(initial=0))
    if values.dtype.kind == "i":  # each number keeps its colour, though a higher one is missing
        high = max(high, low + len(look.colours) - 1)
    return low, high if high > low else low + 1.0
