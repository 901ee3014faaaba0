"""An agent kept in a value at the top of a file stays that agent, as one kept in a field does."""

import pytest
from api.garden import check_snapshot_rewind_and_reset
from making import either_tier, failure, save, values, world_with

FILLERS = {
    "init": "def init(me, world):\n    me.coins = 10 * me.id\n    everyone.append(me)\n",
    "setup": (
        "def init(me, world):\n    me.coins = 10 * me.id\n"
        "def setup(world):\n    everyone.extend(world.agents())\n"
    ),
    "neighbours": (
        "def init(me, world):\n    me.coins = 10 * me.id\n"
        "def sense(me, world):\n    if not everyone:\n"
        "        everyone.extend(sorted([me, *me.neighbours(area=20)]))\n"
    ),
}
every_filler = pytest.mark.parametrize("filler", FILLERS.values(), ids=FILLERS)


def keeping(filler, *lines, count=4, **keys):
    body = "".join(f"    {line}\n" for line in lines)
    return world_with(f"everyone = []\n{filler}def act(me, world):\n{body}", count=count, **keys)


@every_filler
@either_tier
def test_each_is_itself_after_others_have_died(filler, tier):
    world = keeping(
        filler,
        "if world.tick == 0 and me.id == 0: me.die()",
        "me.seen = everyone[2].coins + everyone[3].id",
        "me.index = everyone.index(me)",
        "me.second = me is everyone[2] and everyone[2] is me and everyone[2] == me",
        tier=tier,
    )
    world.step(3)
    assert values(world, "seen") == [23] * 3
    assert values(world, "index") == [1, 2, 3]
    assert values(world, "second") == [False, True, False]


@every_filler
@either_tier
def test_it_is_read_as_the_phase_began_and_written_to_at_update(filler, tier):
    world = keeping(
        filler, "everyone[1].coins += 1", "me.saw = everyone[1].coins", "me.x = 0", tier=tier
    )
    world.step()
    assert values(world, "saw") == [10] * 4
    assert values(world, "coins") == [0, 14, 20, 30]


@every_filler
def test_it_goes_wherever_an_agent_does(filler):
    world = keeping(
        filler,
        "me.friend = everyone[0]",
        "me.far = me.distance(everyone[0]) + world.distance(everyone[0], me)",
        "if me.id == 0: everyone[3].die()",
        count=None,
        at=[[0, 0], [1, 0], [2, 0], [3, 0]],
    )
    world.step()
    assert values(world, "far") == [0, 2, 4]
    assert world.agent(2).friend == world.agent(0)


def test_it_can_be_claimed():
    code = """
        prizes = []
        def init(me, world):
            prizes.append(me)
        def sense(me, world):
            me.claim(prizes[0], priority=me.id)
        def act(me, world):
            me.has = me.won(prizes[0])
    """
    world = world_with(code, count=3)
    world.step()
    assert values(world, "has") == [False, False, True]


def test_it_serves_as_a_key():
    code = """
        visits = {}
        def act(me, world):
            visits[me] = visits.get(me, 0) + me.id
            me.visits = visits[me]
        def update(world):
            world.vars.total = sum(visits[agent] for agent in world.agents())
            world.vars.keys = len(visits)
    """
    world = world_with(code, count=3)
    world.step(4)
    assert values(world, "visits") == [0, 4, 8]
    assert (world.vars.total, world.vars.keys) == (12, 3)


def test_update_writes_to_it_at_once():
    world = keeping(
        FILLERS["init"] + "def update(world):\n    everyone[1].coins -= 3\n"
        "    world.vars.left = everyone[1].coins\n"
        "    world.vars.same = everyone[1] is world.agent(1)\n",
        "pass",
    )
    world.step(2)
    assert (world.vars.left, world.vars.same) == (4, True)


def test_one_that_has_died_says_so():
    world = keeping(FILLERS["init"], "if me.id == 0: me.die()", "me.saw = everyone[0].coins")
    world.step()
    assert "agent 0 is no longer alive" in failure(world).message


def test_a_misspelt_field_gets_the_usual_advice():
    assert "coins" in failure(keeping(FILLERS["init"], "me.saw = everyone[0].cions")).message


TRADE = (
    "if me.random() < 0.3: me.spawn()",
    "other = me.choice(everyone)",
    "if other is not me: other.coins += me.id",
)


@every_filler
def test_they_go_through_a_snapshot_a_rewind_and_a_reset(filler):
    keys = {"size": [10.0, 10.0], "space": "continuous"}
    world = keeping(filler, *TRADE, tier="auto", **keys)
    check_snapshot_rewind_and_reset(world, keeping(filler, *TRADE, **keys), "auto")


def test_a_save_that_adds_a_field_to_init_lists_nobody_twice():
    code = "everyone = []\n{}def act(me, world):\n    me.listed = len(everyone)\n"
    world = world_with(code.format(FILLERS["init"]), count=4)
    world.step()
    save(world, code.format(FILLERS["init"] + "    me.new = 1\n"))
    world.step()
    assert (values(world, "new"), values(world, "listed")) == ([1] * 4, [4] * 4)


@pytest.mark.parametrize(
    "top, fill, test",
    [
        ("hubs = []", "hubs.append(hub)", "me in hubs"),
        ("hubs = []", "hubs.append(hub)", "me is hubs[0]"),
        ("hubs = []", "hubs.append((1, hub))", "(1, me) == hubs[0]"),
        ("hubs = []", "hubs.append((1, hub))", "(1, me) in hubs"),
        ("hubs = []", "hubs.append(hub)", "any(me == each for each in hubs)"),
        ("hubs = []", "hubs.append(hub)", "me.id == hubs[0].id"),
        ("hubs = set()", "hubs.add(hub)", "me in hubs"),
        ("hubs = {}", "hubs[hub] = True", "hubs.get(me, False)"),
        ("class Hubs:\n    first = None", "Hubs.first = hub", "me == Hubs.first"),
    ],
)
@either_tier
def test_agents_code_knows_one_that_setup_has_kept(top, fill, test, tier):
    setup = f"def setup(world):\n    hub = world.agent(1)\n    {fill}\n"
    code = f"{top}\n{setup}def init(me, world):\n    me.hub = False\n"
    world = world_with(f"{code}def act(me, world):\n    me.hub = {test}", count=3, tier=tier)
    world.step(2)
    assert values(world, "hub") == [False, True, False]
