"""Stored runs depend on every bit of a diffusing layer, so on the order of its sums."""

import numpy as np
import pytest

import sandbox


def box_sum(values, wraps):
    """Along z, then y, then x: a cell, the one before it, and the one after; wrapped ones last."""
    for axis in reversed(range(values.ndim)):
        along = np.moveaxis(values, axis, 0)
        total = along.copy()
        total[1:] += along[:-1]
        total[:-1] += along[1:]
        if wraps[axis]:
            total[0] += along[-1]
            total[-1] += along[0]
        values = np.moveaxis(total, 0, axis)
    return values


@pytest.mark.parametrize("walled", [False, True])
@pytest.mark.parametrize("edges", ["wrap", "closed", "mixed"])
@pytest.mark.parametrize(
    "sizes", [[[37], [2], [1]], [[37, 9], [2, 3], [1, 5], [6, 1]], [[11, 5, 4], [3, 1, 2]]]
)
def test_diffusion_to_the_last_bit(sizes, edges, walled):
    for size in sizes:
        rng, dims = np.random.default_rng(1), len(size)
        axes = ["closed", "wrap", "closed"][:dims] if edges == "mixed" else [edges] * dims
        layers = {"scent": {"diffuse": 0.3, "decay": 0.02}}
        world = sandbox.World(size=size, edges=axes, layers=layers, seed=1)
        world.scent[:] = values = rng.random(size)
        world.wall[:] = walls = rng.random(size) < 0.2 * walled
        wraps, free = [each == "wrap" for each in axes], 1.0 - walls
        for _ in range(3):
            flow = box_sum(values * free, wraps) - values * box_sum(free, wraps)
            values = (values + flow * (free * (0.3 / (3**dims - 1)))) * (1.0 - 0.02)
        world.step(3)
        assert np.array_equal(world.scent, values), size
