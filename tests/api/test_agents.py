"""Adding, reading, changing and removing agents between ticks."""

from types import SimpleNamespace

import numpy as np
import pytest
from making import places, values, world_with, write

import sandbox
from sandbox import Vec
from sandbox.api.check import check

BUG = """
    def init(me, world):
        me.energy, me.heading, me.trail = 10, world.zero, []
    def act(me, world):
        me.energy += 1
"""


@pytest.fixture
def world():
    return world_with(BUG, [[0, 0], [1, 0], [2, 0], [3, 0]])


def test_add_finds_the_behaviour_runs_init_then_sets_fields():
    write("bug", BUG)
    world = sandbox.World(size=[10, 10], occupancy="multi")
    added = world.add("bug", count=3, at=(4, 5), energy=np.array([1.5, 2, 3]), trail=[1], color=0.5)
    world.add("bug")
    world.step()
    assert added.id.tolist() == [0, 1, 2] and added.pos.tolist() == [[4, 5]] * 3
    assert values(world, "energy") == [2.5, 3, 4, 11]
    assert added.trail.tolist() == [[1]] * 3 and added[0].colour == 0.5


def test_add_fills_exactly_the_free_cells(world):
    world.wall[:, 9] = True
    assert len(world.add("rock", count=86)) == 86
    assert set(places(world).values()) == set(np.ndindex(10, 9))
    assert len(world.add("rock", count=0)) == len(world.add("rock", at=[])) == 0


def test_places_in_one_dimension_may_be_plain_numbers():
    world = sandbox.World(size=[10])
    for at in (1, [2], (3,), [4, 5], [[6]], np.array([7, 18])):
        world.add("rock", at=at)
    assert world.agents().pos[:, 0].tolist() == [1, 2, 3, 4, 5, 6, 7, 8]


def test_arrays_stay_in_id_order_across_deaths_and_kinds(world):
    world.add("rock", at=(9, 9), weight=2.0)
    world.add("bug", at=(8, 8), energy=3)
    world.remove(world.agent(0))
    bugs, everyone = world.agents("bug"), world.agents()
    assert bugs.id.tolist() == [bug.id for bug in bugs] == [1, 2, 3, 5]
    assert bugs.pos[:, 0].tolist() == [1, 2, 3, 8] and bugs[-1] == world.agent(5)
    assert everyone.kind.tolist() == ["bug", "bug", "bug", "rock", "bug"]
    assert everyone.energy.tolist() == [10, 10, 10, 0, 3]
    assert (len(everyone), world.count(), world.count("rock")) == (5, 5, 1)


def test_fields_are_set_for_all_for_each_or_by_mask(world):
    bugs = world.agents("bug")
    bugs.energy = bugs.energy * bugs.id
    bugs[bugs.energy > 15].energy = 1
    bugs.heading, bugs.mood = (1, 0), ["a", "b", "c", "d"]
    bugs[1:][[2, 0]].rank = [1, 2]
    assert values(world, "energy") == [0, 10, 1, 1] and values(world, "rank") == [0, 2, 0, 1]
    assert (bugs[3].heading, bugs[3].mood) == (Vec(1, 0), "d")


def test_arithmetic_in_place_widens_as_a_behaviours_does(world):
    bugs = world.agents("bug")
    bugs.energy /= 4
    bugs.heading[bugs.id > 1] += 0.5
    bugs.heading[0][1] = 7
    bugs.size = 1
    bugs.size[1] = 0.25
    assert values(world, "energy") == [2.5] * 4 and values(world, "size") == [1, 0.25, 1, 1]
    assert values(world, "heading") == [[0, 7], [0, 0], [0.5, 0.5], [0.5, 0.5]]


def test_an_array_read_earlier_stays_as_it_was_and_writes_only_what_is_indexed(world):
    earlier = world.agents("bug").energy
    world.step()
    world.remove(world.agent(0))
    earlier[2] = 0
    earlier.copy()[3] = 0
    assert earlier.tolist() == [10, 10, 0, 10] and values(world, "energy") == [11, 0, 11]


def test_strings_and_containers_can_be_set_by_index(world):
    bugs = world.agents("bug")
    bugs.trail[1] = [1, 2]
    bugs.colour[bugs.id >= 2] = "red"
    assert values(world, "trail") == [[], [1, 2], [], []]
    assert values(world, "colour") == ["", "", "red", "red"]


def test_a_selection_keeps_its_members_and_a_kind_follows_the_living(world):
    bugs, everyone = world.agents("bug"), world.agents()
    some = bugs[:2]
    world.remove([world.agent(0), world.agent(0)])
    world.add("bug", count=2)
    assert (some.id.tolist(), bugs.id.tolist()) == ([1], [1, 2, 3, 4, 5])
    assert not bugs[bugs.energy < 0] and world.agent(1) in some
    world.add("rock")
    assert (len(bugs), len(everyone)) == (5, 6)


def test_an_agent_is_edited_at_once_and_its_queries_work(world):
    bug = world.agent(0)
    bug.pos = (-1, 0)
    bug.trail.append(1)
    bug.trail.append(bug.nearest())
    assert world.at((9, 0)) == bug and world.free((0, 0))
    assert bug.trail == [1, world.agent(1)] and bug.within(3) == [world.agent(1), world.agent(2)]
    assert (bug.offset(world.agent(1)), bug.distance((9, 4)), bug.neighbours()) == ((2, 0), 4, [])
    bug.spawn(at=(5, 5), energy=1)
    assert world.at((5, 5)).trail == bug.trail
    bug.die()
    assert (world.agent(0), repr(bug)) == (None, "<agent 0, dead>")


def test_a_container_in_hand_stays_the_fields_own_until_the_next_tick(world):
    world.vars.seen = []
    seen, trail = world.vars.seen, world.agent(0).trail
    for bug in world.agents("bug"):
        bug.energy = len(world.add("rock")) + world.agents("bug").energy.sum()
        seen.append(bug.id)
        trail.append(bug.id)
    world.agent(0).trail = ["replaced"]
    world.step()
    seen.append("too late")
    assert (world.vars.seen, world.agent(0).trail) == ([0, 1, 2, 3], ["replaced"])


def test_a_container_given_what_cannot_be_stored_is_refused_once(world):
    world.agent(0).trail.append(print)
    with pytest.raises(sandbox.SandboxError, match="cannot be stored"):
        world.step()
    world.step()
    assert world.agent(0).trail == []


def test_agents_moved_together_may_trade_cells(world):
    bugs = world.agents("bug")
    bugs.pos = bugs.pos[::-1]
    bugs.pos += (1, 0)
    bugs.pos[:, 1] = 3
    assert [world.at((x, 3)).id for x in (1, 2, 3, 4)] == [3, 2, 1, 0]


def test_clear_empties_a_cell_and_deaths_are_logged(world):
    world.add_kind("ghost", solid=False)
    world.add("ghost", at=(1, 0))
    world.clear((1, 0))
    world.clear((7, 7))
    assert sorted(places(world)) == [0, 2, 3]
    assert [each["id"] for each in world.events if each["event"] == "death"] == [1, 4]


def test_agents_become_another_kind_with_their_ids_and_fields(world):
    write("moth", "def init(me, world):\n    me.energy, me.wings = 0, 2")
    world.agents("bug")[1:3].become("moth")
    assert places(world, "moth") == {1: (1, 0), 2: (2, 0)}
    assert (values(world, "energy", "moth"), values(world, "wings", "moth")) == ([10, 10], [2, 2])


def test_an_empty_kind_has_empty_arrays_that_settle_no_type():
    world = world_with(BUG)
    bugs = world.agents("bug")
    bugs.heading = bugs.heading * 2
    assert bugs.pos.shape == (0, 2) and bugs.energy.sum() == 0
    assert world.add("bug")[0].heading == (0, 0)


def test_vars_hold_what_fields_hold(world):
    world.vars.queen, world.vars.seen = world.agent(1), {}
    world.vars.seen["first"] = Vec(1, 2)
    world.step()
    assert (world.vars.queen, world.vars.seen) == (world.agent(1), {"first": (1, 2)})
    assert getattr(world.vars, "unset", "no") == "no"


def test_a_field_or_variable_that_is_deleted_may_come_back_as_another_type(world):
    bugs, world.vars.mood = world.agents("bug"), 1
    del bugs.heading, world.vars.mood
    assert not hasattr(bugs, "heading") and not hasattr(world.vars, "mood")
    bugs.heading = world.vars.mood = "up"
    world.step()
    assert bugs[0].heading == world.vars.mood == "up"


def test_the_digest_follows_every_part_of_the_state(world):
    edits = [
        lambda: setattr(world.agent(0), "energy", 11),
        lambda: setattr(world.agent(0), "pos", (5, 5)),
        lambda: world.agent(0).trail.append(0),
        lambda: setattr(world.agent(0), "colour", "red"),
        lambda: setattr(world.agent(0), "colour", "blue"),
        lambda: setattr(world.vars, "x", 1),
        lambda: world.add_layer("heat"),
        lambda: world.heat.fill(1),
        lambda: world.wall.__setitem__((7, 7), True),
        world.step,
    ]
    digests = {world.digest()}
    assert not world.wall.any() and world.digest() in digests
    for edit in edits:
        edit()
        digests.add(world.digest())
    assert len(digests) == len(edits) + 1


def test_positions_places_and_fields_follow_deaths_changes_of_kind_and_rewinds():
    world = world_with("def act(me, world):\n    me.pos += (0.3, 0.1)", space="continuous")
    held = world.add("bug", 12, energy=np.arange(12) + 0.5)
    world.add("rock", 5, energy=-1.0)
    each, backwards = list(world.agents()), held[::-1]

    def check():
        table = world.table()
        rows = {id_: row for id_, *row in np.c_[*map(table.get, ["id", "x", "y", "energy"])]}
        for agents in (world.agents(), world.agents("bug"), held, backwards):
            ids = agents.id.tolist()
            assert [agents[i].id for i in range(-len(agents), len(agents))] == ids * 2
            assert [a.id for a in np.array(agents)] == ids
            assert [a.id for a in each if a in agents] == sorted(ids)
            with pytest.raises(IndexError, match="by position"):
                agents[len(ids)]
        for a in each:
            if a.id not in rows:
                for read in (lambda: a.pos, lambda: a.energy, lambda: each[-1].distance(a)):  # noqa: B023
                    with pytest.raises(sandbox.InputError, match="no longer alive"):
                        read()
                continue
            assert [*a.pos, a.energy] == rows[a.id]
            way = (np.subtract(each[-1].pos, a.pos) + 5) % 10 - 5
            assert a.offset(each[-1]) == a.offset(tuple(each[-1].pos)) == pytest.approx(way)
            assert a.distance(each[-1]) == pytest.approx(np.hypot(*way))

    for change in (
        world.step,
        lambda: world.remove(held[1:4]),
        lambda: held[:2].become("rock"),
        world.step,
        lambda: world.rewind(2),
    ):
        check()
        change()
    check()


def test_the_worlds_generator_picks_agents_as_numpys_picks_their_ids(world):
    plain = np.random.default_rng()
    plain.bit_generator.state = world.rng.bit_generator.state
    for agents in (world.agents(), world.agents()[1:], list(world.agents())):
        ids = [agent.id for agent in agents]
        assert world.rng.choice(agents).id == plain.choice(ids)
        weights = np.arange(len(ids)) / sum(range(len(ids)))
        for how in ({"size": 3, "replace": False}, {"size": (2, 4), "p": weights}):
            picked, wanted = world.rng.choice(agents, **how), plain.choice(ids, **how)
            assert picked.shape == wanted.shape and [a.id for a in picked.flat] == [*wanted.flat]


def test_a_behaviour_that_keeps_the_worlds_generator_is_saved_with_it():
    code = """
        KEPT = []
        def update(world):
            KEPT[:] = KEPT or [world.rng]
            world.vars.drawn = KEPT[0].random()
    """
    world = world_with(code)
    world.step()
    world.save("saved.npz")
    twin = sandbox.load("saved.npz")
    assert twin.digest() == world.digest()
    world.step(), twin.step()
    assert twin.vars.drawn == world.vars.drawn


@pytest.mark.parametrize("line", ["pass", "me.seen = getattr(world.agent(0), 'late', None)"])
def test_many_kinds_get_the_fields_that_they_would_one_by_one(line, monkeypatch):
    write("bug", "def init(me, world):\n    me.a = 1\n    if me.id % 2:\n        me.late = 0.5")
    write("last", f"def init(me, world):\n    me.b = 'x'\n    {line}")
    kinds = {f"k{i}": {"behaviour": "bug", "count": 2} for i in range(12)} | {"last": {"count": 1}}
    digests = set()
    for few in (0, 1000):
        monkeypatch.setattr("sandbox.engine.code.runner.FEW_KINDS", few)
        world = sandbox.World(size=[9, 9], seed=1, kinds=kinds)
        assert values(world, "late", "k11") == [0, 0.5]
        digests.add(world.digest())
    assert len(digests) == 1


def test_a_field_may_have_the_name_of_a_call_on_many():
    world = world_with("def init(me, world):\n    me.table, me.become = 7 + me.id, 'a'", count=2)
    bugs = world.agents()
    bugs.table[1] += 1
    assert (bugs.table.tolist(), bugs.become.tolist()) == ([7, 9], ["a", "a"])
    assert bugs.table()["table"] == world.table()["table"] == [7, 9]
    bugs[0].link(bugs[1], table=3)
    assert world.links().table.tolist() == world.links().table()["table"] == [3]
    world.add_kind("moth", behaviour="")
    bugs[:1].become("moth")
    assert bugs.kind.tolist() == ["moth", "bug"]


SCORING = """
import numpy as np
def init(me, world):
    me.weights = np.arange(8).reshape(4, 2) * (me.id + 1)
    me.scores = np.zeros(4)
def score(world):
    players = world.agents()
    for p in players:
        p.scores += p.weights[:, 1]
        p.scores *= p.scores - 1
        p.weights[:, 0] -= p.weights[:, 1]
"""


@pytest.mark.parametrize("in_update", [True, False])
def test_a_loop_changes_each_agents_arrays_as_numpy_would(in_update):
    world = world_with(SCORING.replace("score(", "update(" if in_update else "score("), count=3)
    plain = [SimpleNamespace(id=each) for each in range(3)]
    exec(SCORING, names := {})
    for each in plain:
        names["init"](each, None)
    for _ in range(2):
        names["score"](SimpleNamespace(agents=lambda: plain))
        if not in_update:
            names["score"](world)
            assert world.fork().digest() == world.digest()
        world.step()
    for name in ("scores", "weights"):
        assert values(world, name) == [getattr(each, name).tolist() for each in plain]


def test_check_names_a_loop_over_agents_in_update():
    looping = check(write("bug", SCORING.replace("score(", "update(")))
    assert looping.tier == "compiled"
    assert ["bug.py:7: this loop in update is Python" in each for each in looping.notices] == [True]
    assert check(write("idle", SCORING)).notices == []
