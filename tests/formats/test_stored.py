"""One file of each format, as version 1 wrote it. Every later version must open them.

Never write these again: a new version of a format gets a new folder beside `stored/1`.
"""

from pathlib import Path

import sandbox
from sandbox.api.history.replay import Replay

STORED = Path(__file__).parent / "stored" / "1"


def test_the_recipe():
    world = sandbox.load(STORED / "recipe.toml", tier="interpreted")
    assert (world.size, world.seed, world.params("cell").BORN) == ((8, 6), 1, (3, 6))


def test_the_pattern():
    world = sandbox.load(STORED / "pattern.rle", tier="interpreted")
    assert (world.size, world.params("cell").BORN) == ((8, 6), (3, 6))
    assert world.measures["population"] == 9


def test_the_snapshot():
    world = sandbox.load(STORED / "snapshot.npz", tier="interpreted")
    assert (world.tick, world.wall[5, 5], world.params("bug").STEP) == (5, True, 2)
    assert world.digest() == "2023de718cb321e30d2052b99b2788db"
    world.step(3)
    assert world.digest() == "2bcf5bac15ff1b22386ce68609da4647"


def test_the_recording():
    replay = Replay(STORED / "recording", "interpreted")
    assert [cue.what for cue in replay.seek(10)] == ["mouse", "parameter", "reload"]
    assert replay.world.digest() == "cccdb1c7271aa5b84f82d7237b7f80d1"
