"""A crowd that is stamped looks as it would if each shape were worked out."""

import numpy as np
import pytest

from sandbox.picture import palette
from sandbox.picture.pixels import stamps
from sandbox.picture.pixels.raster import Marks, Raster
from sandbox.shapes import ARROW, CIRCLE, DOT, RING, SQUARE, TRIANGLE


@pytest.mark.parametrize("under", [0x10121B, 0xFFFFFF])
@pytest.mark.parametrize("radius", [0.75, 2.0, 6.0])
@pytest.mark.parametrize("shape", [DOT, SQUARE, CIRCLE, RING, TRIANGLE, ARROW])
def test_stamps_match_shapes(shape, radius, under, monkeypatch):
    monkeypatch.setattr(stamps, "CROWD", 300)
    rng = np.random.default_rng(1)
    x, y = (rng.integers(-40, 840, (2, 300)) + 0.5) / stamps.OFFSETS
    angle = rng.integers(stamps.HEADINGS, size=300) * 2 * np.pi / stamps.HEADINGS
    length, colour = rng.integers(3, size=300), rng.choice([0xFFFFFF, 0xFF2000, 0x0080FF], 300)
    marks = Marks(x, y, radius, shape, colour, np.cos(angle) * length, np.sin(angle) * length)
    exact, stamped = (Raster(np.full((200, 200), under, np.uint32)) for _ in range(2))
    for raster in (exact, stamped):
        raster.clip(5, 5, 190, 195)
    exact.paint(marks)
    stamps.paint_crowd(stamped, marks)
    assert abs(palette.unpack(exact.array).astype(int) - palette.unpack(stamped.array)).max() < 12
