"""How fine the page's pictures are."""

import io

import numpy as np
from PIL import Image

from sandbox.live.server.page.encoder import JpegEncoder


def error(jpeg, image):
    return abs(np.asarray(Image.open(io.BytesIO(jpeg))).astype(int) - np.asarray(image))


def test_only_a_moving_crowd_loses_quality():
    crowd = Image.fromarray(np.random.default_rng(1).integers(256, size=(90, 160, 3), dtype="u1"))
    line = Image.new("RGB", (320, 180), (16, 18, 27))
    line.paste((255, 60, 90), (101, 0, 102, 180))
    encoder = JpegEncoder()
    moving = [encoder.encode(crowd, fleeting=True) for _ in range(8)]
    assert len(moving[-1]) < len(moving[0]) / 3 and moving[-1] == moving[-2]
    assert encoder.encode(crowd, fleeting=False) == moving[0]
    *_, settled = (encoder.encode(line, fleeting=True) for _ in range(8))
    assert error(settled, line).max() < 20
