"""The rules of a tick, one at a time."""

from collections import Counter

import numpy as np
import pytest
from making import both_tiers, either_tier, failure, places, values, world_with, write

import sandbox

ROW = [[0, 0], [1, 0], [2, 0]]
STEP_TO_GOAL = """
    from sandbox import Vec
    def init(me, world):
        me.goal, me.rank, me.asks, me.goes = me.pos, 0, True, True
        me.got, me.by = False, None
    def sense(me, world):
        if me.asks:
            me.intend(Vec(9, 9))
            me.intend(me.goal, priority=me.rank)
    def act(me, world):
        me.got, me.by = me.granted, me.blocker
        if me.goes and (me.granted or not me.asks):
            me.pos = me.goal
"""


@both_tiers
def test_an_agent_sees_its_own_writes_and_others_as_the_phase_began(tier):
    code = """
        def init(me, world):
            me.n = me.id
        def sense(me, world):
            me.n += 10
            me.own, me.sensed = me.n, world.agent((me.id + 1) % 3).n
            me.pos = me.pos + (0, 1)
        def act(me, world):
            me.n += 100
            other = world.agent((me.id + 2) % 3)
            me.seen, me.here, me.there = other.n, me.pos.y, other.pos.y
    """
    world = world_with(code, ROW, tier=tier)
    world.step()
    assert values(world, "own") == [10, 11, 12]
    assert values(world, "sensed") == [1, 2, 0]
    assert values(world, "seen") == [12, 10, 11]
    assert values(world, "n") == [110, 111, 112]
    assert (values(world, "here"), values(world, "there")) == ([1, 1, 1], [0, 0, 0])


@both_tiers
def test_writes_to_others_land_at_update_with_sums_after_one_store(tier):
    code = """
        def setup(world):
            world.vars.pot = 1000
        def init(me, world):
            me.n = 5
        def sense(me, world):
            if me.id:
                world.agent(0).n += 1
                world.agent(0).n = me.id * 100
                world.scent[4, 4] -= 0.25
                world.scent[4, 4] = me.id * 100
                world.vars.pot += 1
                world.vars.pot = me.id * 100
        def act(me, world):
            me.saw = world.agent(0).n + world.scent[4, 4] + world.vars.pot
            me.n = 7
    """
    world = world_with(code, ROW, tier=tier, layers={"scent": {}})
    winners = Counter()
    for tick in range(60):
        world.step()
        if tick == 0:
            assert values(world, "saw") == [1005] * 3
        assert world.scent[4, 4] in (99.5, 199.5)
        assert world.vars.pot in (102, 202)
        winners[world.agent(0).n] += 1
    assert set(winners) == {102, 202} and min(winners.values()) > 15


@both_tiers
def test_placing_another_replaces_its_own_move(tier):
    code = """
        def sense(me, world):
            me.intend(me.pos + (0, 1))
        def act(me, world):
            me.pos = me.intended
            if me.id == 0:
                world.agent(1).pos = (7, 7)
    """
    world = world_with(code, ROW, tier=tier)
    world.step()
    assert places(world) == {0: (0, 1), 1: (7, 7), 2: (2, 1)}
    assert world.free((1, 1)) and world.free((1, 0)) and not world.free((7, 7))


@both_tiers
def test_who_is_granted_a_place(tier):
    world = world_with(STEP_TO_GOAL, tier=tier, edges="closed")
    world.wall[5, 5] = True

    def tick(*agents):
        world.clear()
        added = [world.add("bug", at=at, goal=goal, **more)[0] for at, goal, more in agents]
        world.step()
        return added

    leader, follower, sitter = tick(
        ((1, 0), (2, 0), {}), ((0, 0), (1, 0), {}), ((4, 4), (4, 4), {})
    )
    assert (leader.pos, follower.pos) == ((2, 0), (0, 0))
    assert (leader.got, follower.got, sitter.got) == (True, False, True)
    assert (leader.by, follower.by, sitter.by) == (None, leader, None)

    low, high = tick(((0, 0), (1, 0), {"rank": -1}), ((2, 0), (1, 0), {"rank": 0.5}))
    assert (low.pos, high.pos, low.by) == ((0, 0), (1, 0), high)

    unasked, asker = tick(((0, 0), (1, 0), {"asks": False}), ((2, 0), (1, 0), {}))
    assert (unasked.pos, asker.pos, unasked.got) == ((0, 0), (1, 0), False)

    unasked, idler = tick(((0, 0), (1, 0), {"asks": False}), ((2, 0), (1, 0), {"goes": False}))
    assert (unasked.pos, idler.pos, idler.got) == ((1, 0), (2, 0), True)

    for asks in (True, False):
        walled, edged = tick(((4, 5), (5, 5), {"asks": asks}), ((0, 0), (-1, 0), {"asks": asks}))
        assert (walled.pos, edged.pos) == ((4, 5), (0, 0))
        assert (walled.got, edged.got, walled.by, edged.by) == (False, False, None, None)


@both_tiers
@pytest.mark.parametrize("asks", [True, False])
def test_the_lottery_for_a_place_is_fair(tier, asks):
    world = world_with(STEP_TO_GOAL, ROW, tier=tier)
    bugs, wins = world.agents("bug"), Counter()
    bugs.goal, bugs.asks = (5, 5), asks
    for _ in range(300):
        bugs.pos = ROW
        world.step()
        (winner,) = world.all_at((5, 5))
        wins[winner.id] += 1
        assert sum(place == tuple(ROW[id]) for id, place in places(world).items()) == 2
    assert all(70 < wins[id] < 130 for id in range(3))


@pytest.mark.parametrize("keys", [{"occupancy": "multi"}, {"space": "continuous"}])
def test_where_cells_are_shared_everyone_is_granted(keys):
    world = world_with(STEP_TO_GOAL, ROW, **keys)
    world.agents("bug").goal = (5, 5)
    world.step()
    assert list(places(world).values()) == [(5, 5)] * 3


def test_what_is_not_solid_neither_blocks_nor_is_blocked():
    ghost = {"behaviour": "bug", "solid": False, "at": [[1, 0], [5, 5]]}
    world = world_with(STEP_TO_GOAL, [[0, 0]], kinds={"ghost": ghost})
    world.agents().goal = (1, 0)
    world.step()
    assert [agent.id for agent in world.all_at((1, 0))] == [0, 1, 2]


@both_tiers
def test_a_quantised_world_keeps_exact_places_and_one_agent_to_a_cell(tier):
    at = [[0.2, 0.2], [2.0, 0.0], [5.0, 5.0]]
    world = world_with(STEP_TO_GOAL, at, tier=tier, space="continuous", occupancy="single")
    world.agents("bug").goal = [(0.4, 9.7), (9.6, 0.3), (5.5, 5.25)]
    world.step()
    assert places(world) == {0: (0.4, 9.7), 1: (2.0, 0.0), 2: (5.5, 5.25)}
    assert world.agent(1).by.id == 0 and world.at((6, 5)).id == 2


@both_tiers
def test_claims_are_all_or_nothing_and_ignore_occupancy(tier):
    code = """
        def init(me, world):
            me.left = me.right = me.cell = me.unasked = False
            me.owner = None
        def sense(me, world):
            if me.id < 5:
                me.claim(world.agent(5 + me.id), world.agent(5 + (me.id + 1) % 5))
                me.claim((9, 0), priority=-me.id)
        def act(me, world):
            me.left = me.won(world.agent(5 + me.id % 5))
            me.right = me.won(world.agent(5 + (me.id + 1) % 5))
            me.cell, me.owner = me.won((9, 0)), me.claimed_by
            me.unasked = me.won((3, 3)) or me.granted
    """
    world = world_with(code, [[x, 0] for x in range(10)], tier=tier)
    meals = np.zeros(5, int)
    for _ in range(100):
        world.step()
        eating = values(world, "left")
        assert eating == values(world, "right") and sum(eating) == 2
        owners = dict.fromkeys(range(10))
        for id in np.flatnonzero(eating):
            owners[5 + id] = owners[5 + (id + 1) % 5] = world.agent(id)
        assert values(world, "owner") == list(owners.values())
        assert values(world, "cell") == [True] + [False] * 9
        assert not any(values(world, "unasked"))
        meals += eating[:5]
    assert meals.min() > 20


@either_tier
@pytest.mark.parametrize("call", ["me.intend(me.pos)", "me.claim(me.pos)"])
def test_asking_outside_sense_is_an_error(tier, call):
    error = failure(world_with(f"def act(me, world):\n    {call}", ROW, tier=tier))
    assert error.line == 2 and "sense" in error.message


@both_tiers
def test_the_dying_finish_their_tick(tier):
    code = """
        def init(me, world):
            me.n = 0
        def sense(me, world):
            if me.id == 0:
                me.die()
        def act(me, world):
            if me.id == 0:
                me.die()
                world.agent(1).n += 1
                me.pos = (5, 5)
                me.spawn(n=9)
            elif me.id == 1:
                me.n = world.count()
                world.agent(0).die()
            else:
                me.pos = (5, 5)
    """
    world = world_with(code, ROW, tier=tier)
    world.step()
    assert places(world) == {1: (1, 0), 2: (5, 5), 3: (0, 0)}
    assert values(world, "n") == [4, 0, 9]
    assert [(each["event"], each["id"]) for each in world.events if each["tick"] == 1] == [
        ("death", 0),
        ("birth", 3),
    ]
    assert world.agent(0) is None


@both_tiers
def test_births_inherit_or_run_init_and_take_ids_by_parent_then_call(tier):
    write("egg", "def init(me, world):\n    me.size, me.shell = 1, me.pos.x")
    code = """
        def init(me, world):
            me.age, me.gene, me.name = 0, me.id, "old"
        def act(me, world):
            me.age += 1
            if world.tick == 0:
                me.spawn("egg", at=me.pos + (0, 4), size=5)
                me.spawn(at=me.pos + (0, 2), name="young")
                me.gene = -1
    """
    world = world_with(code, ROW[:2], tier=tier, kinds={"egg": {}})
    world.step()
    assert places(world, "egg") == {2: (0, 4), 4: (1, 4)}
    assert places(world, "bug") == {0: (0, 0), 1: (1, 0), 3: (0, 2), 5: (1, 2)}
    assert (values(world, "size", "egg"), values(world, "shell", "egg")) == ([5, 5], [0, 1])
    assert values(world, "gene") == [-1, -1, 0, 1]
    assert values(world, "name") == ["old", "old", "young", "young"]
    assert values(world, "age") == [1, 1, 1, 1]  # inherited: a newborn first acts next tick
    born = {each["id"]: each["parent"] for each in world.events if each["tick"] == 1}
    assert born == {2: 0, 3: 0, 4: 1, 5: 1}


@both_tiers
@pytest.mark.parametrize("size", [[7], [5, 5], [3, 3, 3]])
def test_children_fill_the_cells_around_their_parent_and_the_rest_are_not_born(tier, size):
    code = "def act(me, world):\n    for _ in range(40):\n        me.spawn()"
    world = world_with(code, [[1] * len(size)], tier=tier, size=size)
    world.step()
    assert sorted(places(world)) == list(range(3 ** len(size)))
    assert set(places(world).values()) == set(np.ndindex(*[3] * len(size)))


@both_tiers
def test_a_birth_loses_to_walls_edges_occupants_and_moves(tier):
    code = """
        def act(me, world):
            if me.id == 0:
                for place in ((-1, 0), (4, 4), (1, 0), (6, 6), (8, 8), (8, 8)):
                    me.spawn(at=place)
            elif me.id == 2:
                me.pos = (6, 6)
    """
    world = world_with(code, ROW, tier=tier, edges="closed")
    world.wall[4, 4] = True
    world.step()
    assert places(world) == {0: (0, 0), 1: (1, 0), 2: (6, 6), 3: (8, 8)}


@both_tiers
def test_update_sees_the_settled_world_and_stop_ends_the_run_after_the_tick(tier):
    code = """
        def act(me, world):
            me.pos = me.pos + (0, 1)
            world.scent[me.pos] += 8
            if world.tick == 1:
                world.stop("enough")
                me.die()
        def update(world):
            world.log("saw", ys=world.agents("bug").pos[:, 1].tolist(), scent=world.scent.sum())
    """
    world = world_with(code, [[0, 0]], tier=tier, layers={"scent": {"decay": 0.5}})
    world.step(10)
    assert (world.tick, world.stopped) == (2, "enough")
    seen = [(each["ys"], each["scent"]) for each in world.events if each["event"] == "saw"]
    assert seen == [([1], 4.0), ([], 6.0)]


@either_tier
@pytest.mark.parametrize("where", ["sense", "act", "init", "update"])
def test_a_failed_tick_leaves_no_trace(tier, where):
    write("egg", "BREAK = ''\ndef init(me, world):\n    me.n = 1 // (BREAK != 'init')")
    code = """
        BREAK = ""
        def setup(world):
            world.vars.total, world.vars.notes = 0, []
        def init(me, world):
            me.n = 0
        def sense(me, world):
            me.intend(me.pos + me.random_direction())
            me.n += 1 // (BREAK != "sense" or me.id < 9)
        def act(me, world):
            me.pos, me.colour = me.intended, me.random()
            world.agent(9).n += 2
            world.scent[me.pos] += 1
            world.vars.total += 1
            me.log("acted")
            me.spawn("egg")
            if me.id == world.tick:
                me.die()
            if BREAK:
                me.extra, me.n = 1.5, 0.5
                world.stop("never")
            me.n += 1 // (BREAK != "act" or me.id < 9)
        def update(world):
            world.measure("total", world.vars.total)
            world.vars.notes.append(world.tick)
            world.log("updated")
            world.scent *= 0.9
            world.wall[world.tick, 0] = True
            world.remove(world.agents("egg")[::2])
            world.add("egg", count=2)
            world.agents("bug").n += world.rng.integers(9)
            if BREAK:
                world.add_layer("heat")
                world.add("rock")
            1 // (BREAK != "update")
    """
    keys = {"size": [16, 16], "kinds": {"egg": {}}, "layers": {"scent": {"diffuse": 0.2}}}
    world, twin = (world_with(code, count=10, tier=tier, **keys) for _ in range(2))
    world.step(2)
    before = world.measures, list(world.events), dir(world), dir(world.agents())
    world.params("bug").BREAK = world.params("egg").BREAK = where
    assert "ZeroDivisionError" in failure(world).message
    assert (world.measures, list(world.events), dir(world), dir(world.agents())) == before
    assert world.stopped is None and len(world.errors) == 1
    world.params("bug").BREAK = world.params("egg").BREAK = ""
    world.step(2)
    twin.step(4)
    assert (world.digest(), world.events, world.errors) == (twin.digest(), twin.events, [])


@both_tiers
def test_a_tick_that_would_pass_max_agents_is_undone(tier):
    code = "def act(me, world):\n    me.spawn()"
    world = world_with(code, count=1, tier=tier, occupancy="multi", max_agents=16)
    world.step(4)
    assert "max_agents" in failure(world).message
    assert (world.tick, world.count()) == (4, 16)
    with pytest.raises(sandbox.SandboxError, match="max_agents"):
        world.add("bug", count=10**12, at=(0, 0))
    world.remove(world.agents()[:8])
    world.step()
    assert (world.count(), world.errors) == (16, [])


@both_tiers
def test_logged_values_come_back_in_id_order(tier):
    code = """
        def act(me, world):
            me.log("met", who=world.agent(0), at=me.pos, how=0.5, ok=True, word="hi", kind=3)
    """
    world = world_with(code, ROW[:2], tier=tier)
    world.step()
    head = {"tick": 1, "event": "met", "kind": "bug", "kind_": 3}
    given = {"who": 0, "how": 0.5, "ok": True, "word": "hi"}
    assert world.events[2:] == [head | given | {"id": id, "at": (id, 0)} for id in (0, 1)]
