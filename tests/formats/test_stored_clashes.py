"""A market whose calls clash in every way, stored in format 1 when such changes were lost.

The digests are those that its writer gave. Never write the files again.
"""

from pathlib import Path

import pytest
from making import either_tier

import sandbox
from sandbox.api.history.replay import Replay

STORED = Path(__file__).parent / "stored/clashes-1"
AT_10, AT_30 = "9dfd0e284abc1325117a9d5c7c15917b", "973c1025c54415fcc64fabe01ae033b5"


@either_tier
@pytest.mark.parametrize("threads", [1, 2])
def test_the_snapshot_and_the_recording_go_on_as_they_would_have(tier, threads):
    replay = Replay(STORED / "recording", tier)
    while not replay.finished:
        replay.step()
    stored = sandbox.load(STORED / "snapshot.npz", tier=tier, threads=threads)
    for world in (stored, replay.take_over()):
        assert world.digest() == AT_10
        world.step(12)
        world.rewind(5)
        world.save("again.npz")
        for each in (world, sandbox.load("again.npz", tier=tier)):
            each.step(13)
            assert (each.digest(), each.vars.tally) == (AT_30, {"calls": 0})


@either_tier
def test_a_reset_moves_it_to_the_new_rule(tier):
    world = sandbox.load(STORED / "snapshot.npz", tier=tier)
    world.step()
    world.reset()
    world.step()
    assert world.vars.tally == {"calls": 6}
    with pytest.raises(sandbox.BehaviourError, match="trader.py:9: .* move it to act"):
        world.step()
