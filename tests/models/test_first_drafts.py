"""Models with memories and brains, as they were first written. The benchmarks run them too."""

from pathlib import Path

import pytest

import sandbox

DRAFTS = Path(__file__).parents[2] / "benchmarks" / "behaviours" / "drafts"
WORLDS = {
    "village": ({"fill": True}, {"size": [8, 8], "edges": "closed"}),
    "learner": (
        {"count": 40},
        {"size": [10, 10], "edges": "closed", "occupancy": "multi", "layers": {"reward": {}}},
    ),
    "critter": (
        {"count": 40},
        {"size": [25, 25], "space": "continuous", "layers": {"plants": {"initial": 1.0}}},
    ),
}


def draft(kind, tier="compiled"):
    placing, keys = WORLDS[kind]
    kinds = {kind: {"behaviour": str(DRAFTS / f"{kind}.py"), **placing}}
    return sandbox.World(seed=1, tier=tier, kinds=kinds, **keys)


@pytest.mark.parametrize("kind", WORLDS)
def test_it_compiles_and_gives_the_run_that_python_does(kind):
    worlds = [draft(kind, tier) for tier in ("compiled", "interpreted")]
    for world in worlds:
        world.step(20)
    assert worlds[0].digest() == worlds[1].digest()


def test_cultures_merge():
    world = draft("village")
    world.step(1500)
    assert len({tuple(each) for each in world.agents().culture}) < 20


def test_meals_come_faster_as_it_learns():
    world, meals = draft("learner"), []
    for _ in range(4):
        world.step(500)
        meals.append(world.agents().meals.sum())
    assert meals[3] - meals[2] > 3 * meals[0]
