"""Every bundled world can be saved both ways, rewound and replayed."""

import pytest
from api.garden import digests

import sandbox
from sandbox.api.history import rewinding
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay
from sandbox.formats.workspace import BUNDLED

NAMES = sorted(path.stem for path in (BUNDLED / "worlds").glob("*.toml"))


@pytest.mark.parametrize("name", NAMES)
def test_nothing_is_lost(name, monkeypatch):
    monkeypatch.setattr(rewinding, "SHARE", 1e-12)  # so that the rewind runs ticks again
    world = sandbox.load(name, seed=1, tier="interpreted")
    world.save("recipe.toml")
    assert sandbox.load("recipe.toml", tier="interpreted").digest() == world.digest()
    with Recorder(world) as recorder:
        seen = digests(world, 2)
        with recorder.edit("rewind"):
            world.rewind(1)
    assert world.digest() == seen[1]
    world.save("snapshot.npz")
    assert digests(sandbox.load("snapshot.npz", tier="interpreted"), 1) == seen[1:]
    replay = Replay(recorder.path, "interpreted")
    while not replay.finished:
        replay.step()
    assert replay.world.digest() == seen[1]
