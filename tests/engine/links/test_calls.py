"""Links in agents' code: when they land, what clashes, and what is refused."""

import pytest
from making import both_tiers, either_tier, failure, values, world_with, write

import sandbox
from sandbox.api.world import engine_of
from sandbox.engine.store.links import table


def pairs(world, kind="link"):
    links = world.links(kind)
    return list(zip(links.a.tolist(), links.b.tolist(), strict=True))


def reran(world):
    return sorted(id for each in engine_of(world).inspection.reruns() for id in each.ids.tolist())


# Agents 0 and 1, 2 and 3, and so on are partners, and each pair has a case of its own.
CASES = """
def init(me, world):
    me.made = me.got = 0

def act(me, world):
    other, case = world.agent(me.id ^ 1), me.id // 2
    link = None if case in (0, 1, 2, 5, 9) else me.link_to(other)
    if case == 0:
        me.link(other, weight=me.id + 10)
    elif case == 1 and not me.linked():
        me.link(other)
        me.made += 1
    elif case == 2 and me.id == 4 and other.link_to(me) is None:
        me.link(other)
        me.got = len(me.linked())
    elif case == 3:
        link.weight += 2
    elif case == 4:
        link.weight *= 3
    elif case == 5:
        me.link(other)
        me.unlink(other)
    elif case == 6 and link:
        me.unlink(other)
        me.made += 1
    elif case == 7 and me.id == 14:
        me.link(other, weight=link.weight + 1)
    elif case == 7:
        link.weight += 10
    elif case == 8 and me.id == 16:
        me.got = link.weight
        me.unlink(other)
    elif case == 8:
        link.weight += 10
    elif case == 9 and world.vars.free > 0:
        world.vars.free -= 1
        me.link(world.agent(me.id - 18))
"""


@either_tier
def test_links_land_at_update_and_follow_the_clash_rule(tier):
    world = world_with(CASES, count=20, tier=tier)
    world.vars.free = 1
    world.link_from([(6, 7), (8, 9), (12, 13), (14, 15), (16, 17)], world.agents(), weight=1)
    world.step()
    assert engine_of(world).inspection.status()[0].why is None
    weights = dict(zip(pairs(world), world.links().weight.tolist(), strict=True))
    assert weights.pop((0, 1)) in (10, 11)
    assert ((0, 18) in weights) != ((1, 19) in weights)  # the other's was taken back
    weights = {pair: weight for pair, weight in weights.items() if pair[1] < 18}
    assert weights == {(2, 3): 0, (4, 5): 0, (6, 7): 5, (8, 9): 9, (14, 15): 12}
    made = values(world, "made")
    assert (sum(made[2:4]), sum(made[12:14]), world.agent(4).got) == (1, 1, 1)
    assert world.agent(16).got == 11
    assert reran(world) == [2, 3, 4, 8, 9, 12, 13, 14, 16, 18, 19]


def test_a_lottery_settles_a_link_against_an_unlink():
    code = """
        def act(me, world):
            (me.link if me.id % 2 else me.unlink)(world.agent(me.id ^ 1))
    """
    world = world_with(code, count=100)
    world.step()
    assert 10 < len(world.links()) < 40


def test_a_read_that_follows_a_link_is_old_and_says_so():
    code = """
        def act(me, world):
            if me.id == 0:
                me.link(world.agent(1))
                me.friends = len(me.linked())
    """
    world = world_with(code, count=2)
    world.step()
    assert (world.agent(0).friends, pairs(world)) == (0, [(0, 1)])
    assert "@one_at_a_time" in world.notices[-1]


def test_a_new_link_can_be_used_by_the_call_that_made_it():
    code = """
        def act(me, world):
            me.link(other := world.agent((me.id + 1) % 3))
            me.link_to(other).colour = "red"
    """
    world = world_with(code, count=3)
    world.step()
    assert world.links().colour.tolist() == ["red"] * 3


def test_a_clash_over_a_link_in_sense_is_refused():
    code = """
        def sense(me, world):
            if not me.linked():
                me.link(world.agent(me.id ^ 1))
    """
    error = failure(world_with(code, count=2))
    assert error.line == 3 and "move it to act()" in error.message


def test_opposite_directed_links_do_not_clash():
    code = """
        def act(me, world):
            if not me.linked("likes") and not me.linked("likes", incoming=True):
                me.link(world.agent(me.id ^ 1), "likes")
    """
    world = world_with(code, count=2)
    world.add_link_kind("likes", directed=True)
    world.step()
    assert (pairs(world, "likes"), reran(world)) == ([(0, 1), (1, 0)], [])


def test_newborn_link_in_init_and_links_outlast_a_change_of_kind():
    write("moth", "def init(me, world):\n    me.link(world.agent(0), by=me, notes=[])\n")
    code = """
        from sandbox import one_at_a_time

        def act(me, world):
            me.spawn("moth")

        @one_at_a_time
        def more(me, world):
            me.spawn("moth")
            for other in me.linked():
                me.link_to(other).notes.append(me.link_to(other).b.id)
            me.become("grub")
    """
    write("grub", "def act(me, world):\n    me.link_to(me.linked()[0]).notes.append(9)\n")
    world = world_with(code, count=1, kinds={"moth": {}, "grub": {}})
    world.step(2)
    assert world.agent(0).kind == "grub"
    expected = {"a": [0, 0], "b": [1, 2], "by": [1, 2], "notes": [[1, 9], [2]]}
    assert world.links().table() == expected


@pytest.mark.parametrize("mark", ["", "@one_at_a_time"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("me.link(me)", "cannot link to itself"),
        ("me.link(me.nearest(radius=0))", "link() takes an agent, not None; a query"),
        ("me.unlink(1)", "use world.agent(1)"),
        ("me.link(me.within(99))", "takes one agent"),
        ("me.link_to(None)", "link_to() takes an agent, not None"),
        ("me.linked('freind')", "no kind of link 'freind'; did you mean 'friend'"),
        ("me.link(me.nearest(), 'foe')", "[links.foe]"),
        ("me.link(me.nearest(), a=1)", "every link has its own 'a'"),
        ("me.link_to(me.nearest()).wieght", "no field 'wieght'; did you mean 'weight'"),
        ("me.link_to(me.nearest()).weight = 'heavy'", "link.weight holds an int"),
        ("me.nearest().link(me)", "only `me` has link()"),
        ("world.links()", "an agent has me.linked()"),
    ],
)
def test_a_mistake_has_its_line_and_leaves_the_world_whole(line, cause, mark):
    code = f"""
        from sandbox import one_at_a_time
        {mark}
        def act(me, world):
            me.link(me.nearest(), "friend")
            {line}
    """
    world = world_with(code, count=2)
    world.add_link_kind("friend")
    world.agent(0).link(world.agent(1), weight=1)
    error = failure(world)
    assert error.line == 5 and cause in error.message
    assert world.agent(0).linked("friend") == []


@either_tier
@pytest.mark.parametrize("mark", ["", "@one_at_a_time"])
def test_too_many_links_are_refused_with_the_line(tier, mark, monkeypatch):
    monkeypatch.setattr(table, "MOST_LINKS", 100)
    code = f"""
        from sandbox import one_at_a_time
        {mark}
        def act(me, world):
            me.link(me.choice(world.agents()))
    """
    world = world_with(code, count=40, tier=tier)
    world.step(2)
    error = failure(world)
    assert error.line == 4 and "than the 100 that a kind may have" in error.message
    world.remove(world.links())
    world.step()
    assert 30 < len(world.links()) <= 40


@both_tiers
def test_a_field_or_layer_keeps_its_name(tier):
    write("moth", "def init(me, world):\n    me.linked, me.link = 5, 2\n")
    write(
        "bug",
        """
        def act(me, world):
            me.total = world.links[me.pos] + world.graph[me.pos]
            for other in me.linked():
                me.total += other.linked if hasattr(other, "linked") else len(other.linked())
        """,
    )
    layers = {"links": {"initial": 100}, "graph": {}}
    kinds = {"bug": {"count": 2}, "moth": {"count": 1}}
    world = sandbox.World(size=[5, 5], kinds=kinds, layers=layers, tier=tier)
    world.graph = 20
    world.link_from([(0, 1), (0, 2)], world.agents())
    world.step()
    assert values(world, "total") == [126, 122]
    assert (world.links.sum(), world.agent(2).link, world.agents("moth").linked[0]) == (2500, 2, 5)
