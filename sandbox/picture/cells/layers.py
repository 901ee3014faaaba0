"""What lies beneath the agents: layers as heat maps, and walls."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from sandbox.picture import palette
from sandbox.picture.cells.cells import BACKGROUND, pack

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine

_RANGE_SAMPLE = 1 << 20  # cells read to find a layer's range


class Ground:
    """The layers a camera has chosen, as they are now."""

    def __init__(self, engine: Engine, choice: str | None) -> None:
        names = list(engine.layer_names())
        self._dims = engine.space.dims
        self.walls = self._values(engine, "wall") if "wall" in names else None
        self.names = [name for name in names if name != "wall"]
        self._shown: list[tuple[int, np.ndarray, float, float]] = []
        for index, name in enumerate(self.names):
            if choice is None or choice == name:
                values = self._values(engine, name)
                step = int((values.size / _RANGE_SAMPLE) ** (1 / self._dims)) + 1
                sample = values[(slice(None, None, step),) * self._dims]
                self._shown.append((index, values, *palette.layer_range(sample)))

    def _values(self, engine: Engine, name: str) -> np.ndarray:
        return engine.layer_values(name).reshape(engine.space.size)

    @property
    def has_heat(self) -> bool:
        return bool(self._shown)

    def heat(self, cells: tuple[Any, ...]) -> np.ndarray:
        """The colour at `cells`, an index into a layer."""
        if not self._shown:
            return np.full(np.broadcast(*cells).shape, BACKGROUND, np.uint32)
        maps = [
            palette.heat_ramp(index).take(palette.heat_levels(values[cells], low, high), axis=0)
            for index, values, low, high in self._shown
        ]
        return pack(np.maximum.reduce(maps))

    def legend(self) -> list[dict[str, object]]:
        return [
            {"name": self.names[index], "index": index, "low": low, "high": high}
            for index, _, low, high in self._shown
        ]

    def at(self, cell: tuple[int, ...]) -> dict[str, float]:
        return {self.names[index]: float(values[cell]) for index, values, _, _ in self._shown}
