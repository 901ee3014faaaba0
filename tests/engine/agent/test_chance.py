"""Random draws: their distributions, and what they depend on."""

import random
from collections import Counter

import numpy as np
import pytest
from making import both_tiers, either_tier, places, values, world_with

N = 3000
DRAW = "def act(me, world):\n    me.r = me.random()"


@both_tiers
def test_each_draw_has_its_distribution(tier):
    code = """
        def sense(me, world):
            me.early = me.random()
        def act(me, world):
            me.r, me.u, me.g = me.random(), me.uniform(-2, 6), me.gauss(5, 2)
            me.die_roll, me.pick = me.randint(1, 6), me.choice(("a", "b", "c"))
            me.often, me.never, me.always = me.chance(0.3), me.chance(0), me.chance(1)
    """
    world = world_with(code, count=N, tier=tier, occupancy="multi")
    world.step()
    bugs = world.agents()
    first = bugs.r
    assert abs(np.sort(first) - np.arange(N) / N).max() < 0.035  # Kolmogorov's test, at 0.1%
    assert -2 <= bugs.u.min() < -1.9 and 5.9 < bugs.u.max() < 6
    assert (bugs.g.mean(), bugs.g.std()) == pytest.approx((5, 2), abs=0.12)
    assert Counter(bugs.die_roll) == pytest.approx(dict.fromkeys(range(1, 7), N / 6), rel=0.15)
    assert Counter(bugs.pick) == pytest.approx(dict.fromkeys("abc", N / 3), rel=0.1)
    assert bugs.often.mean() == pytest.approx(0.3, abs=0.03)
    assert bugs.always.all() and not bugs.never.any()
    others = [bugs.early, bugs.u, np.roll(first, 1)]
    world.step()
    assert all(abs(np.corrcoef(first, other)[0, 1]) < 0.06 for other in [*others, bugs.r])


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_random_directions(dims):
    code = "def init(me, world):\n    me.heading = me.random_direction()"
    grid = world_with(code, count=800, size=[9] * dims, occupancy="multi").agents().heading
    assert len(np.unique(grid, axis=0)) == 3**dims - 1 and (abs(grid).max(axis=1) == 1).all()
    free = world_with(code, count=800, size=[9] * dims, space="continuous").agents().heading
    assert np.linalg.norm(free, axis=1) == pytest.approx(1)
    assert abs(free.mean(axis=0)).max() < 0.1
    assert (free**2).mean(axis=0) == pytest.approx(1 / dims, abs=0.05)


@both_tiers
def test_a_random_place_is_free_and_there_is_none_in_a_full_world(tier):
    code = """
        def act(me, world):
            place = me.random_place()
            me.full, me.anywhere = place is None, me.random_place(free=False)
            me.found = me.pos if place is None else place
    """
    world = world_with(code, tier=tier, kinds={"bug": {"fill": True}})
    world.clear((3, 4))
    world.clear((5, 5))
    world.wall[5, 5] = True
    world.step()
    assert values(world, "found") == [[3, 4]] * 98
    assert len(np.unique(world.agents().anywhere, axis=0)) > 45
    world.add("bug")
    world.step()
    assert all(values(world, "full"))


def test_an_agents_luck_depends_on_seed_tick_and_id_alone():
    many, few, reseeded = (world_with(DRAW, count=9, seed=seed) for seed in (1, 1, 2))
    few.remove(few.agents()[:5])
    few.agent(7).random()
    few.rng.random()
    for world in (many, few, reseeded):
        world.step()
    assert values(many, "r")[5:] == values(few, "r")
    assert not set(values(many, "r")) & set(values(reseeded, "r"))


def test_a_fresh_seed_is_reported_and_gives_the_run_again():
    first, second = (world_with(DRAW, count=9, seed=None) for _ in range(2))
    assert first.seed != second.seed
    assert places(world_with(DRAW, count=9, seed=first.seed)) == places(first)


@either_tier
def test_pythons_and_numpys_generators_replay_and_are_left_as_found(tier):
    code = """
        import random
        import numpy as np
        def act(me, world):
            me.r = random.random() + np.random.rand()
        def update(world):
            world.vars.r = random.random()
    """
    digests = set()
    for outside in (1, 2):
        random.seed(outside)
        world = world_with(code, count=5, tier=tier)
        world.step(3)
        digests.add(world.digest())
        assert random.random() == random.Random(outside).random()
    assert len(digests) == 1 and len(set(values(world, "r"))) == 5


def test_the_worlds_generator_follows_seed_and_tick():
    one, other = (world_with(DRAW, count=1) for _ in range(2))
    drawn = [one.rng.random(), one.rng.random()]
    assert drawn[0] == other.rng.random() != drawn[1]
    one.step()
    other.step()
    assert one.rng.random() == other.rng.random() not in drawn


def test_the_last_free_cells_of_a_crowded_world_are_all_as_likely():
    source = "def act(me, world): me.x, me.y = me.random_place()"
    world = world_with(source, size=[60, 50], count=2996)
    world.step()
    bugs = world.agents()
    chosen, times = np.unique(bugs.x + 60 * bugs.y, return_counts=True)
    assert set(chosen) == set(range(3000)) - set(bugs.pos @ [1, 60])
    assert times == pytest.approx([749] * 4, abs=100)
