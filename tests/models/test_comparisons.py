"""Boids, Schelling, wolves and sheep, ants and the epidemic."""

from pathlib import Path

import numpy as np
import pytest
from models.model_tools import load, logged


def test_boids_follow_the_three_rules():
    world = load("boids")
    world.step(20)
    boids, size = world.agents("boid"), np.array(world.size)
    pos, heading = boids.pos.copy(), boids.heading.copy()
    offsets = (pos[None] - pos[:, None] + size / 2) % size - size / 2
    distances = np.linalg.norm(offsets, axis=2, keepdims=True)
    seen = (distances > 0) & (distances <= 10)
    pulls = offsets * np.where(distances < 2, 0.015, 0.03) + 0.05 * heading[None]
    heading += (pulls * seen).sum(axis=1) / np.maximum(seen.sum(axis=1), 1)
    heading /= np.linalg.norm(heading, axis=1, keepdims=True)
    world.step()
    assert np.allclose(boids.heading, heading)
    assert np.allclose(boids.pos, (pos + heading) % size)


def test_households_segregate():
    world = load("schelling")
    assert world.measures["alike"] == pytest.approx(0.5, abs=0.03)
    world.step(80)
    households, town = world.agents("household"), np.zeros(world.size)
    town[tuple(households.pos.T)] = 2 * households.group - 1
    around = sum(np.roll(town, (x, y), (0, 1)) for x in (-1, 0, 1) for y in (-1, 0, 1)) - town
    assert np.count_nonzero(town) == 2100
    assert (town * around >= 0).all()  # nobody is outnumbered
    assert world.measures["unhappy"] == 0 and world.measures["alike"] > 0.8


def test_wolves_and_sheep_live_together():
    world = load("wolf-sheep")
    world.step(400)
    assert 20 < world.count("wolf") < world.count("sheep")


def test_a_sheep_feeds_one_wolf():
    settings = {"size": [3, 3], "kinds.sheep.count": 0, "kinds.wolf.count": 0, "wolf.BREED": 0}
    world = load("wolf-sheep", settings, tier="interpreted")
    world.add("sheep", at=(1, 1))
    wolves = world.add("wolf", count=2, at=(1, 1), energy=5.0)
    world.step()
    assert (world.count("sheep"), sorted(wolves.energy)) == (0, [4, 18])


def test_a_users_wolf_may_claim_a_sheep_instead():
    Path("mine.py").write_text("def sense(me, world):\n    me.claim(world.at(me.pos, 'sheep'))\n")
    settings = {"kinds.sheep.count": 0, "kinds.wolf.count": 0, "kinds.wolf.behaviour": "mine.py"}
    world = load("wolf-sheep", settings | {"size": [3, 3]}, tier="interpreted")
    world.add("sheep", at=(1, 1), energy=5.0)
    world.add("wolf", at=(1, 1))
    world.step()
    assert world.count("sheep") == 0


def test_ants_lose_no_food_and_fetch_more_with_a_scent():
    delivered = []
    for scent in (1, 0):
        world = load("ants", {"ant.SCENT": scent})
        food = world.measures["food"]
        world.step(400)
        delivered.append(world.measures["delivered"])
        assert world.food.min() == 0
        assert world.food.sum() + world.agents().carrying.sum() + delivered[-1] == food
    assert delivered[0] > 1.3 * delivered[1]


def test_the_epidemic_spreads_only_from_the_infected():
    world = load("epidemic")
    people = world.agents("person")
    changes = set()
    for _ in range(60):
        before = dict(zip(people.id.tolist(), people.state, strict=True))
        world.step()
        changes |= {(a, b) for a, b in zip(before.values(), people.state, strict=True) if a != b}
        assert all(
            before[e["source"]] == "infected" for e in logged(world, "infection", world.tick)
        )
        assert sum(world.measures.values()) == 900
    assert changes - {("recovered", "susceptible")} == {
        ("susceptible", "infected"),
        ("infected", "recovered"),
    }
