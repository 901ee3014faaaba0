"""`world.reset(seed=...)`, against opening the preset with that seed."""

import numpy as np
import pytest
from making import both_tiers, write

import sandbox
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay
from sandbox.api.world import engine_of

LUCKY = """
    import random
    import numpy as np
    from luck import BONUS
    STEP = 1
    LEAN = random.random()
    drift = float(np.random.rand())
    TABLE = [random.random() for _ in range(3)]
    class Die:
        def __init__(self):
            self.roll = random.random
            self.face = self.roll()
    DIE = Die()
    def init(me, world):
        me.n = me.random()
    def act(me, world):
        me.n += STEP + LEAN + drift + BONUS + me.choice(TABLE)
        me.pos += me.random_direction()
    def setup(world):
        world.vars.luck = random.random() + world.rng.random()
    def update(world):
        import later
        world.vars.luck += later.BONUS + DIE.face
"""
BUGS = "size = [8, 8]\nkinds.bug.count = 4\n"


@pytest.fixture(autouse=True)
def presets():
    write("bug", LUCKY)
    write("luck", "import random\nBONUS = random.random()")
    write("later", "import random\nBONUS = random.random()")
    write("worlds/leaf.toml", BUGS)
    write("worlds/fixed.toml", BUGS + "seed = 77\nworlds.a = { preset = 'leaf', at = [0, 0] }")
    write("worlds/free.toml", BUGS + "worlds.a = { preset = 'leaf', at = [0, 0] }")
    nests = (
        "worlds.a = { preset = 'free', at = [1, 1] }\nworlds.b = { preset = 'fixed', at = [2, 2] }"
    )
    write("worlds/top.toml", BUGS + nests)


def run(world, ticks=3):
    world.step(ticks)
    return world.digest()


def opened(seed, name="top", **keys):
    return sandbox.load(name, seed=seed, tier="interpreted", **keys)


@both_tiers
def test_it_gives_the_run_that_loading_gives(tier):
    world = sandbox.load("top", seed=1, tier=tier)
    world.params("bug").STEP = 5
    for seed in (2, 0, np.int64(2), 1):
        run(world)
        world.inner((2, 2)).reset(seed=5)
        world.reset(seed=seed)
        assert world.seed == seed and world.inner((2, 2)).seed == 77
        assert run(world) == run(opened(int(seed), set={"bug.STEP": 5}))


def test_the_new_seed_outlasts_resets_saves_and_the_presets_own():
    world, wanted = opened(None, "fixed"), run(opened(4, "fixed"))
    world.reset(4)
    world.save("then.npz")
    write(
        "worlds/fixed.toml",
        BUGS + "seed = 77\nrate = 9\nworlds.a = { preset = 'leaf', at = [0, 0] }",
    )
    world.reload()
    assert world.notices[-1] == "applied fixed.toml"
    world.save("worlds/fixed.toml")
    world.reset()
    again = sandbox.load("then.npz")
    again.reset()
    assert run(world) == run(again) == run(sandbox.load("then.npz")) == wanted
    assert run(opened(None, "fixed")) == wanted


def test_a_rewind_and_a_replay_follow_it():
    world = opened(1)
    with Recorder(world) as recorder:
        world.step(6)
        with recorder.edit("edit", "reset"):
            world.reset(seed=2)
        world.step(5)
        with recorder.edit("edit", "rewind"):
            world.rewind(4)
        world.step(2)
    replay = Replay(recorder.path, "interpreted")
    while not replay.finished:
        replay.step()
    assert run(world) == run(replay.take_over()) == run(opened(2), 6)


def test_going_back_past_it_brings_back_the_old_draws():
    world = opened(1)
    before = engine_of(world).capture()
    world.reset(seed=2)
    run(world)
    engine_of(world).restore(before)
    assert run(world) == run(opened(1))
    world.inner((1, 1)).reset(seed=3)
    run(world)
    world.rewind(4)
    assert run(world) == run(opened(1), 5)
    world.reset()
    assert run(world) == run(opened(1))


def test_a_reset_that_fails_keeps_the_old_seed():
    write("bug", LUCKY.replace("world.vars.luck = ", "world.vars.luck = 1 / (world.seed - 13) + "))
    world = opened(1, "leaf")
    with pytest.raises(sandbox.BehaviourError):
        world.reset(seed=13)
    assert run(world) == run(opened(1, "leaf"))


@pytest.mark.parametrize("seed", [-1, 2**63, 1.5, "7", True])
def test_what_is_no_seed_is_refused(seed):
    with pytest.raises(sandbox.SandboxError, match="a seed is a whole number"):
        opened(1, "leaf").reset(seed)
