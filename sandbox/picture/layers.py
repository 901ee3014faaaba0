"""What lies beneath the agents: layers as heat maps, and walls."""

from __future__ import annotations

from typing import Any

import numpy as np

from sandbox.picture import palette
from sandbox.picture.cells.cells import BACKGROUND
from sandbox.picture.records import LayerLegend
from sandbox.picture.scene import Scene

_RANGE_SAMPLE = 1 << 20  # cells read to find a layer's range


class ShownLayers:
    """The layers a camera has chosen, as they are now."""

    def __init__(self, scene: Scene, choice: str | None) -> None:
        self.values, self.walls = scene.layers_and_walls()
        self.legend = []
        for index, (name, values) in enumerate(self.values.items()):
            if choice in (None, name):
                step = int((values.size / _RANGE_SAMPLE) ** (1 / values.ndim)) + 1
                sample = values[(slice(None, None, step),) * values.ndim]
                self.legend.append(LayerLegend(name, index, *palette.layer_range(sample)))

    def heat(self, at: tuple[Any, ...]) -> np.ndarray:
        """The colours at an index into a layer."""
        if not self.legend:
            return np.full(np.broadcast(*at).shape, BACKGROUND, np.uint32)
        maps = [
            palette.heat_colours(self.values[each.name][at], each.index, each.low, each.high)
            for each in self.legend
        ]
        return palette.pack(np.maximum.reduce(maps))

    def at(self, cell: tuple[int, ...]) -> dict[str, float]:
        return {each.name: float(self.values[each.name][cell]) for each in self.legend}
