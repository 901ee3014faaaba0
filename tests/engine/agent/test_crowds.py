"""Queries that take to another index in a crowd, against brute force."""

import numpy as np
import pytest
from making import both_tiers, values, world_with

from sandbox.engine.store.indexes.tree import Tree


@pytest.fixture
def trees(monkeypatch):
    """Those that have been built."""
    built, build = [], Tree.build
    monkeypatch.setattr(Tree, "build", lambda *given: built.append(build(*given)))
    return built


def crowd(size, space, count, seed=0):
    """Heaps on one spot, ties, a tiny cluster and a far one, round the seam."""
    rng = np.random.default_rng(seed)
    spread = rng.choice([0, 1e-9, 0.25, 1], (count, 1)) * rng.integers(-6, 7, (count, len(size)))
    places = (spread + rng.choice([0, 0.4], (count, 1)) * size) % size
    return np.floor(places) if space == "grid" else np.minimum(places, np.nextafter(size, 0))


@pytest.mark.parametrize(
    ("tier", "size", "space", "edges"),
    [
        ("compiled", [1, 1], "continuous", "wrap"),
        ("interpreted", [2**20, 2**20], "continuous", "wrap"),
        ("interpreted", [2**40], "grid", "wrap"),
        ("interpreted", [9, 300, 9], "continuous", ["closed", "wrap", "closed"]),
    ],
)
def test_the_nearest_in_a_crowd(trees, tier, size, space, edges):
    code = """
        def act(me, world):
            any_, rock = me.nearest(), me.nearest("rock", 0.5)
            me.any, me.rock = any_.id, rock.id if rock else -1
    """
    keys = {"size": size, "space": space, "edges": edges, "occupancy": "multi", "threads": 2}
    world = world_with(code, tier=tier, kinds={"rock": {"behaviour": ""}}, **keys)
    places = crowd(size, space, 1500)
    world.add("bug", at=places[:1000])
    world.add("rock", at=places[1000:])
    world.remove(world.agents()[::7])
    world.step()
    ids, places = world.agents().id, world.agents().pos
    gaps = abs(places[ids < 1000, None] - places).astype(float)
    gaps = np.where(np.array(edges) == "wrap", np.minimum(gaps, size - gaps), gaps)
    away = np.sqrt((gaps * gaps).sum(axis=2))
    np.fill_diagonal(away, np.inf)
    assert trees and values(world, "any") == ids[away.argmin(axis=1)].tolist()
    away[:, ids < 1000] = np.inf
    rocks = np.where(away.min(axis=1) <= 0.5, ids[away.argmin(axis=1)], -1)
    assert values(world, "rock") == rocks.tolist()


def test_the_nearest_in_a_crowd_that_moves_breeds_and_dies_in_turn(trees):
    code = """
        from sandbox import one_at_a_time
        @one_at_a_time
        def act(me, world):
            for _ in range(2):
                near = me.nearest()
                assert near == min(world.agents(), key=me.distance)
                if me.chance(0.15):
                    near.die()
                if me.chance(0.3):
                    me.spawn(at=me.pos + (me.random() / 99, 0))
                me.pos = me.choice([me.pos, near.pos, me.random_place(free=False)])
            if me.chance(0.02):  # machine code hands over, and all that is taken back
                assert 2**62 * (me.id + 2)
    """
    world = world_with(code, tier="compiled", size=[1, 1], space="continuous")
    world.add("bug", at=crowd([1, 1], "continuous", 500))
    world.step(2)
    assert len(trees) >= 2


def test_calls_that_run_again_find_in_a_tree_what_they_find_in_bins(trees, monkeypatch):
    code = """
        def sense(me, world):
            if me.id % 3 == 0:
                me.claim(me.nearest("rock"))
        def act(me, world):
            me.meal = me.nearest("rock").id
            world.agent(me.meal).die()
    """

    def meals():
        keys = {"size": [1, 1], "space": "continuous", "kinds": {"rock": {"behaviour": ""}}}
        world = world_with(code, count=500, **keys)
        world.add("rock", at=crowd([1, 1], "continuous", 700))
        world.step()
        return values(world, "meal")

    found = meals()
    assert trees and len(set(found)) > 400
    monkeypatch.setattr(Tree, "build", lambda *_: None)
    assert meals() == found


@both_tiers
def test_a_random_place_among_the_last_free_cells_follows_a_round(tier):
    code = """
        from sandbox import one_at_a_time
        @one_at_a_time
        def act(me, world):
            place, free = me.random_place(), 0
            for cell in range(140):
                free += world.free((cell % 14, cell // 14))
            assert world.free(place) if place else not free
            if not place and me.chance(0.5):
                me.die()
            elif not place:
                world.wall[me.randint(0, 13), 9] = False
            elif me.chance(0.3):
                me.spawn(at=place)
            elif place.y == 9:
                world.wall[place] = True
            else:
                me.pos = place
            if me.chance(0.2):  # machine code hands over, and all that is taken back
                assert me.random_place() or 2**62 * (me.id + 2)
    """
    world = world_with(code, tier=tier, size=[14, 10])
    world.wall[:, 9] = True
    world.add("bug", 125)
    for _ in range(3):
        world.step()
        world.wall[:, 9] = False
        world.wall[np.arange(14), 9] = [world.at((x, 9)) is None for x in range(14)]


def test_the_last_free_cells_are_all_as_likely():
    world = world_with(
        "def act(me, world):\n    me.spot = me.random_place()", size=[70, 70], tier="compiled"
    )
    world.add("bug", at=list(np.ndindex(70, 70)))
    free = [(0, 0), (63, 0), (69, 69)]
    for place in (*free, (5, 5)):
        world.clear(place)
    world.wall[5, 5] = True
    world.step()
    spots, counts = np.unique(world.agents().spot, axis=0, return_counts=True)
    assert list(map(tuple, spots.tolist())) == free and counts.min() > 1500
    assert sorted(tuple(world.add("bug")[0].pos) for _ in free) == free
