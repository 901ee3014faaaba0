"""The automaton, Life, runaways, balls, bugs and nested worlds."""

from collections import Counter
from math import comb

import numpy as np
import pytest
from models.model_tools import load, places

import sandbox


def test_rule_90_is_pascals_triangle_mod_2():
    world = load("automaton", {"size": [41]})
    for row in range(20):
        odd = [20 - row + 2 * k for k in range(row + 1) if comb(row, k) % 2]
        assert np.flatnonzero(world.agents("cell").alive).tolist() == odd
        world.step()


def test_all_256_rules():
    world = load("automaton", {"size": [16]})
    start = np.array([int(bit) for bit in "0001011100110100"])  # has all eight neighbourhoods
    for rule in range(256):
        world.params("cell").RULE = rule
        world.agents("cell").alive = start == 1
        world.step(2)
        table, row = np.array([int(bit) for bit in reversed(f"{rule:08b}")]), start
        for _ in range(2):
            row = table[4 * np.roll(row, 1) + 2 * row + np.roll(row, -1)]
        assert world.agents("cell").alive.tolist() == (row == 1).tolist(), rule


def test_a_glider_goes_all_the_way_round():
    world = load("life", {"size": [8, 8]})
    cells, glider = world.agents("cell"), {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
    cells.alive = [place in glider for place in places(cells)]
    for _ in range(8):
        world.step(4)
        glider = {((x + 1) % 8, (y + 1) % 8) for x, y in glider}
        assert set(places(cells[cells.alive])) == glider
        assert world.measures == {"population": 5}


def test_life_follows_any_rule_and_shows_only_the_living():
    world = load("life", {"size": [12, 9], "cell.BORN": [3, 6], "cell.SURVIVE": [1, 2]})
    cells = world.agents("cell")
    for _ in range(5):
        assert [cell.colour is not None for cell in cells] == cells.alive.tolist()
        board = cells.alive.reshape(9, 12).astype(int)
        around = sum(np.roll(board, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1)) - board
        world.step()
        expected = np.where(board, np.isin(around, [1, 2]), np.isin(around, [3, 6]))
        assert (cells.alive.reshape(9, 12) == expected).all()


@pytest.mark.parametrize("name", ["runaway", "runaway-1d", "runaway-3d", "runaway-smooth"])
def test_runaways_never_share_a_cell(name):
    world = load(name, {"kinds.runaway.count": 40 if name == "runaway-1d" else 900})
    runners = world.agents("runaway")
    ids = runners.id.tolist()
    assert len(set(runners.freq.tolist())) == len(ids)
    for _ in range(60):
        world.step()
        cells = np.floor(runners.pos + 0.5) % world.size
        assert len(np.unique(cells, axis=0)) == len(ids)
    assert runners.id.tolist() == ids


def test_a_runaway_that_is_boxed_in_waits():
    world = load("runaway", {"size": [3, 3], "kinds.runaway.count": 9}, tier="interpreted")
    before = places(world.agents())
    world.step(9)
    assert places(world.agents()) == before


def test_turn_180_flees_straight_back():
    world = load("runaway", {"kinds.runaway.count": 0, "runaway.TURN": 180}, tier="interpreted")
    world.add("runaway", at=(5, 5), heading=sandbox.Vec(1, 0))
    world.add("runaway", at=(6, 5), heading=sandbox.Vec(-1, 0))
    world.step(3)
    assert places(world.agents()) == [(3, 5), (8, 5)]


def test_smooth_runaways_have_their_own_speeds():
    speeds = np.linalg.norm(load("runaway-smooth").agents().heading, axis=1)
    assert 0.2 <= speeds.min() < 0.3 and 0.8 < speeds.max() <= 0.9


@pytest.mark.parametrize("name", ["bounce-1d", "bounce", "bounce-3d"])
def test_balls_keep_momentum_and_energy(name):
    world = load(name)
    before = world.agents().velocity.copy()
    world.step(300)
    after = world.agents().velocity
    assert (after != before).any(axis=1).mean() > 0.7
    assert after.sum(axis=0) == pytest.approx(before.sum(axis=0))
    assert world.measures["energy"] == pytest.approx((before**2).sum() / 2)


def test_balls_rebound_across_the_seam():
    world = load("bounce", {"size": [20, 20], "kinds.ball.count": 0}, tier="interpreted")
    world.add("ball", at=(18, 5), velocity=sandbox.Vec(0.5, 0.0))
    world.add("ball", at=(2, 5), velocity=sandbox.Vec(-0.25, 0.0))
    world.step(10)
    assert world.agents().velocity.tolist() == [[-0.25, 0], [0.5, 0]]


def test_two_bugs_never_eat_the_same_mouthful():
    none = {f"kinds.{kind}.count": 0 for kind in ("moss", "rock", "bug")}
    world = load("bugs", none | {"moss.GROWTH": 0, "bug.BURN": 0}, tier="interpreted")
    moss = world.add("moss", at=(5, 5), energy=2.5)[0]
    bugs = world.add("bug", at=world.surrounding((5, 5)), energy=5.0)
    for _ in range(2):
        world.step()
        assert (moss.energy, sorted(bugs.energy)) == (0.5, [5] * 6 + [6] * 2)


def test_bugs_breed_and_starve_among_still_rocks():
    world = load("bugs")
    rocks = places(world.agents("rock"))
    world.step(200)
    seen = Counter((e["event"], e["kind"]) for e in world.events if e["tick"])
    assert set(seen) == {("birth", "bug"), ("death", "bug")}
    assert world.count("bug") > 20
    assert places(world.agents("rock")) == rocks
    assert not set(rocks) & set(places(world.agents("bug")))
    assert world.agents("moss").energy.min() >= 0


def test_nested_worlds_light_the_outer_one_and_rewind_with_it():
    world = sandbox.load("nested", seed=1, tier="interpreted")
    spots = [(7, 5), (19, 11), (31, 6)]
    world.step()
    assert [world.glow[spot] for spot in spots] == [
        world.inner(spot).measures["population"] for spot in spots
    ]
    then = [world.digest(), *(world.inner(spot).digest() for spot in spots)]
    world.step(3)
    assert world.inner(spots[0]).tick == 4
    world.rewind(3)
    assert [world.digest(), *(world.inner(spot).digest() for spot in spots)] == then
