"""A 3D world's box as it is seen from outside, in perspective."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from sandbox.picture.lines import Lines, rank_of
from sandbox.space.geometry import Space

EDGE = 0x56608A
CELLS_AN_AXIS = 32  # walls and layers are sampled no finer than this
_EYE = 3.2  # its distance, in radii of the world
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_EDGES = np.array([(a, b) for a in range(8) for b in range(a) if (a ^ b).bit_count() == 1])


class Orbit:
    def __init__(self, space: Space, yaw: float, pitch: float, pixels: Sequence[int]) -> None:
        self.size, self._middle = np.array(space.size, float), np.divide(pixels, 2)
        self.corners = _CORNERS * self.size - (0.5 if space.grid else 0.0)
        self.radius = float(np.linalg.norm(self.size)) / 2
        self.centre = self.corners.mean(axis=0)
        cos, sin = math.cos(yaw), math.sin(yaw)
        about_y = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
        cos, sin = math.cos(pitch), math.sin(pitch)
        self.turn = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]) @ about_y
        # The fit holds at every yaw, so that the box does not breathe as it turns.
        wide = math.hypot(self.size[0], self.size[2]) / 2
        tall = abs(cos) * self.size[1] / 2 + abs(sin) * wide
        self.scale = float(min(self._middle[0] / wide / 1.1, self._middle[1] / tall / 1.25))

    def nearness(self, depth: np.ndarray) -> np.ndarray:
        """What a length at that depth is enlarged by."""
        return _EYE / (_EYE + depth)

    def project(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Pixel positions, and depths from -1 (nearest) to 1."""
        x, y, z = self.turn @ (pos - self.centre).T
        depth = z / self.radius
        gain = self.scale * self.nearness(depth)
        return x * gain + self._middle[0], y * gain + self._middle[1], depth

    def directions(self, pos: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """(n, 2): short steps from these places, in pixels."""
        x, y, z = self.turn @ (pos - self.centre).T
        across, down, away = self.turn @ steps.T
        shrinking, gain = away / (_EYE * self.radius + z), self.nearness(z / self.radius)
        return (np.array([across - x * shrinking, down - y * shrinking]) * gain * self.scale).T

    def flattened(self, lines: Lines) -> tuple[Lines, np.ndarray]:
        """In pixels, with the depths of their middles."""
        near, far = (np.array(self.project(at)) for at in (lines.start, lines.start + lines.step))
        return lines._replace(start=near[:2].T, step=(far - near)[:2].T), (near[2] + far[2]) / 2

    def edges(self) -> Lines:
        a, b = self.corners[_EDGES.T]
        return Lines(a, b - a, np.full(len(a), EDGE, np.uint32), rank_of(*_EDGES.T))

    def sampled_cells(self) -> tuple[tuple[np.ndarray, ...], float]:
        """An index into a layer, and how many cells apart its samples may be."""
        steps = [int(n - 1) // CELLS_AN_AXIS + 1 for n in self.size]
        axes = [np.arange(0, int(n), step) for n, step in zip(self.size, steps, strict=True)]
        return tuple(axis.ravel() for axis in np.meshgrid(*axes)), max(steps)


def fog(depth: np.ndarray) -> np.ndarray:
    """From 0 to 1."""
    return (depth * 0.7 + 0.4).clip(0, 1)
