"""`world.agents` and `become`, in agents' code."""

import pytest
from making import both_tiers, either_tier, failure, places, values, world_with, write

ROCKS = {"kinds": {"rock": {"behaviour": "", "count": 3}}}


@both_tiers
@pytest.mark.parametrize("kind", [None, "bug", "rock"])
def test_the_others_are_as_a_list_of_them_in_id_order(tier, kind):
    code = f"""
        def act(me, world):
            others, digits = world.agents({kind!r}), 0
            for other in others:
                digits = 10 * digits + other.id
            me.digits, me.n, me.any = digits, len(others), bool(others)
            me.first, me.last, me.rest = others[0].id, others[-1].id, len(others[1:])
            me.has = (me in others) + 2 * (world.agent(5) in others)
            me.twice, me.at = len(others + others), others.index(others[1])
            me.oldest = min(others, key=lambda other: other.id).id
            me.pick, me.pair = me.choice(others).id, sum(a.id for a in me.sample(others, 2))
    """
    world = world_with(code, count=5, tier=tier, **ROCKS)
    world.remove(world.agent(1))
    world.add("bug")
    world.step()
    for me in world.agents("bug"):
        ids = [id_ for id_ in world.agents(kind).id.tolist() if id_ != me.id]
        assert (me.digits, me.n, me.any) == (int("".join(map(str, ids))), len(ids), True)
        assert (me.first, me.last, me.rest, me.oldest) == (ids[0], ids[-1], len(ids) - 1, ids[0])
        assert (me.twice, me.at) == (2 * len(ids), 1)
        assert me.has == 2 * (5 in ids) and me.pick in ids
        assert me.pair in {a + b for a in ids for b in ids if a != b}


def test_they_are_stored_as_a_list():
    world = world_with("def act(me, world):\n    me.all = world.agents()", count=3, tier="auto")
    world.step()
    assert world.agent(1).all == [world.agent(0), world.agent(2)]


@either_tier
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("me.choice(world.agents())", "nothing to choose from"),
        ("world.agents()[0]", "there are 0 others"),
        ("world.agents().energy.sum()", "go through it"),
        ("world.agents('bugs')", "did you mean 'bug'"),
        ("world.agents()[0] = me", "me.shuffled()"),
        ("me.kind = 'wolf'", "use me.become(kind)"),
        ("world.agent(0).become('bug')", "only `me` has become()"),
        ("me.become('wolf')", "there is no kind 'wolf'"),
    ],
)
def test_a_mistake_shows_at_its_line(tier, line, words):
    error = failure(world_with(f"def act(me, world):\n    {line}", count=1, tier=tier))
    assert error.line == 2 and words in error.message


@both_tiers
@pytest.mark.parametrize("mark", ["", "@one_at_a_time"])
def test_an_agent_finishes_its_tick_and_then_is_of_the_other_kind(tier, mark):
    head = "from sandbox import one_at_a_time\n"
    moth = "def init(me, world):\n    me.age, me.wings = 50, 2\n"
    write("moth", f"{head}{moth}@one_at_a_time\ndef act(me, world):\n    me.age += 10")
    code = f"""{head}
def init(me, world):
    me.age = 0
{mark}
def act(me, world):
    if me.id == 1:
        me.become("moth")
    me.age += 1
    me.pos += (1, 0)
"""
    world = world_with(code, [[0, 0], [0, 1]], tier=tier, kinds={"moth": {}})
    world.step()
    assert places(world, "moth") == {1: (1, 1)} and places(world, "bug") == {0: (1, 0)}
    assert (world.agent(1).age, world.agent(1).wings) == (1, 2)
    world.step()
    assert world.agent(1).age == 11
    world.rewind(2)
    assert world.count("moth") == 0


@both_tiers
def test_the_last_call_stands_and_the_dead_become_nothing(tier):
    code = """
        def act(me, world):
            me.become("bug")
            me.become("rock")
            if me.id:
                me.die()
    """
    world = world_with(code, count=2, tier=tier, **ROCKS)
    world.step()
    assert world.agents("rock").id.tolist() == [0, 2, 3, 4] == world.agents().id.tolist()


def test_setup_can_sample_them():
    code = """
        import random
        def setup(world):
            for bug in random.sample(world.agents(), 2):
                bug.sick = True
    """
    assert sum(values(world_with(code, count=9), "sick")) == 2


@both_tiers
def test_of_those_that_would_be_solid_in_one_cell_one_is(tier):
    write("ghost", "def act(me, world):\n    me.become('bug')")
    kinds = {"ghost": {"solid": False, "at": [[1, 1], [2, 2], [2, 2]]}}
    world = world_with("", [[1, 1]], tier=tier, kinds=kinds)
    world.step()
    assert places(world, "bug") == {0: (1, 1), 2: (2, 2)}


def test_become_from_python_and_in_init_lands_at_once():
    world = world_with("def init(me, world):\n    if me.id: me.become('rock')", count=2, **ROCKS)
    assert world.agents("bug").id.tolist() == [0]
    world.agent(0).become("rock")
    assert world.count("rock") == 5


@both_tiers
def test_a_field_called_become_wins(tier):
    code = """
        def init(me, world):
            me.become = 1
        def act(me, world):
            me.become += me.nearest().become
    """
    world = world_with(code, count=2, tier=tier, kinds={"rock": {"behaviour": ""}})
    world.step()
    assert [agent.become for agent in world.agents()] == [2, 2]
