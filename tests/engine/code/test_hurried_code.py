"""A live world first runs unoptimised machine code, which must give the same bits."""

import pytest

import sandbox
from sandbox.api.world import engine_of


@pytest.mark.parametrize("name", ["boids", "life", "runaway-3d", "predators", "ants", "chladni"])
def test_it_gives_the_same_digest(name, tmp_path, monkeypatch):
    expected = sandbox.load(name, seed=5, tier="interpreted")
    expected.step(4)
    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path / "empty"))
    world = sandbox.load(name, seed=5)
    engine_of(world).background = True
    world.step(4)
    assert world.digest() == expected.digest()
