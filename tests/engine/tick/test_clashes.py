"""Calls that read and change one thing are taken back, and run again one at a time."""

import pytest
from making import both_tiers, either_tier, failure, places, values, world_with, write

from sandbox.api.world import engine_of
from sandbox.engine.store.calls.notes import Notes

SHARED_CELLS = {"occupancy": "multi"}
TOGETHER = [[3, 3]] * 4
FOOD = {"layers": {"food": {"initial": 0}}, **SHARED_CELLS}
EAT = """
    def init(me, world):
        me.laden = False
    def act(me, world):
        if world.food[me.pos] > 0:
            world.food[me.pos] -= 1
            me.laden = True
"""


def reruns(world):
    found = engine_of(world).inspection.reruns()
    return {each.line: sorted(each.ids.tolist()) for each in found}


def notices(world):
    return [each.text for each in engine_of(world).notices]


def with_vars(code, tier, count=4, **variables):
    world = world_with(code, count=count, tier=tier)
    for name, value in variables.items():
        setattr(world.vars, name, value)
    return world


@both_tiers
def test_of_those_at_one_crumb_one_eats(tier):
    world = world_with(EAT, [*TOGETHER, [7, 7]], tier=tier, **FOOD)
    world.food[3, 3] = world.food[7, 7] = 1
    world.step()
    assert (sum(values(world, "laden")[:4]), values(world, "laden")[4]) == (1, True)
    assert not world.food.any()
    assert reruns(world) == {5: [0, 1, 2, 3]}


@both_tiers
def test_kinds_have_equal_luck(tier):
    write("rival", EAT)
    kinds = {"rival": {"at": [[3, 3]]}}
    world, wins = world_with(EAT, [[3, 3]], tier=tier, kinds=kinds, **FOOD), 0
    for _ in range(200):
        world.food[3, 3], world.agents().laden = 1, False
        world.step()
        assert world.agents().laden.sum() == 1
        wins += world.agent(0).laden
    assert 70 < wins < 130


@both_tiers
@pytest.mark.parametrize(
    ("line", "outcome", "clashes"),
    [
        ("world.vars.x = max(world.vars.x, me.id)", 3, True),
        ("world.vars.x *= 2", 16, True),
        ("world.vars.x = world.vars.x + 1", 5, True),
        ("world.vars.x += 1", 5, False),
        ("world.vars.x = 7", 7, False),
        ("world.vars.x += world.vars.y", 9, False),
        ("world.vars.x += 1 if me.id or world.vars.x else 0", 5, True),
        ("if me.id == 2: world.vars.x *= 3", 3, False),
    ],
)
def test_what_lands_on_a_variable(tier, line, outcome, clashes):
    world = with_vars(f"def act(me, world):\n    {line}", tier, x=1, y=2)
    world.step()
    assert (world.vars.x, bool(reruns(world))) == (outcome, clashes)


@both_tiers
@pytest.mark.parametrize(("own", "clashes"), [("me.x += 1", True), ("me.x += 0", False)])
def test_the_owner_counts_if_it_leaves_another_value(tier, own, clashes):
    code = f"""
        def init(me, world):
            me.x = 5
        def act(me, world):
            if me.id:
                world.agent(0).x *= 2
            else:
                {own}
    """
    world = world_with(code, count=2, tier=tier)
    world.step()
    assert (world.agent(0).x, reruns(world)) == ((12, {5: [1]}) if clashes else (10, {}))


@both_tiers
def test_a_call_that_reads_its_change_again_sees_it(tier):
    code = """
        def act(me, world):
            me.eaten = 0
            while world.food[me.pos] > 0:
                world.food[me.pos] -= 1
                me.eaten += 1
    """
    world = world_with(code, [[1, 1], [2, 2]], tier=tier, **FOOD)
    world.food[1, 1], world.food[2, 2] = 1, 500
    world.step()
    assert (values(world, "eaten"), world.food.sum()) == ([1, 500], 0)


@either_tier
def test_a_call_that_raises_on_missing_its_own_change_only_runs_again(tier):
    code = "def act(me, world):\n    world.vars.x += 2\n    me.share = 1 / world.vars.x"
    world = with_vars(code, tier, count=1, x=0)
    world.step()
    assert (world.agent(0).share, world.vars.x, notices(world)) == (0.5, 2, [])
    world.vars.x = -2
    world.step()  # it reads -2, so nothing raises
    broken = with_vars(code.replace("+= 2", "+= 0"), tier, count=1, x=0)
    assert (failure(broken).line, broken.vars.x) == (3, 0)


@both_tiers
def test_a_read_that_only_follows_a_change_gives_the_old_value_and_one_notice(tier):
    code = "def act(me, world):\n    world.vars.x += 1\n    me.saw = world.vars.x"
    world = with_vars(code, tier, x=0)
    world.step(3)
    assert (values(world, "saw"), reruns(world)) == ([8] * 4, {})
    (notice,) = notices(world)
    assert "bug.py:3" in notice and "@one_at_a_time" in notice


@both_tiers
def test_taking_back_covers_all_that_the_call_did(tier):
    code = """
        def init(me, world):
            me.x = 0
        def act(me, world):
            if world.vars.stock > 0:
                world.vars.stock -= 1
                me.x += 1
                me.pos += (0, 1)
                me.spawn(x=9)
                me.log("took")
                me.bleep(440)
                world.vars.taken += 1
                world.agent(4 + me.id).die()
                if me.id == 99:
                    world.stop()
    """
    kinds = {"prey": {"behaviour": "", "count": 4}}
    world = world_with(code, TOGETHER, tier=tier, kinds=kinds, **SHARED_CELLS)
    world.vars.stock, world.vars.taken, engine_of(world).hearing = 1, 0, True
    world.step()
    winner = values(world, "x").index(1)
    assert sorted(values(world, "x")) == [0, 0, 0, 1, 9]
    assert [id_ for id_, at in places(world, "bug").items() if at == (3, 4)] == [winner, 8]
    assert set(world.agents("prey").id) == {4, 5, 6, 7} - {4 + winner}
    assert [each["id"] for each in world.events if each["event"] == "took"] == [winner]
    assert (world.vars.taken, len(engine_of(world).last_report.sounds)) == (1, 1)


@both_tiers
def test_a_stop_is_taken_back_and_a_move_made_in_sense_is_not(tier):
    code = """
        def sense(me, world):
            me.pos += (1, 0)
        def act(me, world):
            world.vars.x *= 2
            if world.vars.x == 1:
                me.pos += (0, 1)
                world.stop()
    """
    world = world_with(code, [[1, 1]], tier=tier)
    world.vars.x = 1
    world.step()
    assert (places(world), world.stopped) == ({0: (2, 1)}, None)


@both_tiers
def test_a_call_has_the_same_draws_when_it_runs_again(tier):
    code = "import random\ndef act(me, world):\n    me.luck = me.random() + random.random()\n    "
    calm, clashing = (with_vars(code + x, tier, x=1) for x in ("pass", "world.vars.x *= 2"))
    calm.step(), clashing.step()
    assert values(calm, "luck") == values(clashing, "luck")


HUNT = """
    def init(me, world):
        me.energy = 1
    def sense(me, world):
        me.prey = me.nearest("sheep")
    def act(me, world):
        if me.prey:
            {first}
            {second}
        me.left = world.count("sheep"), len(me.within(9, "sheep")), len(world.agents("sheep"))
"""
KILL, FEED = "me.prey.die()", "me.energy += me.prey.energy"


def hunt(tier, first, second, sheep="pass", wolves=3):
    write("sheep", f"def init(me, world):\n    me.energy = 10\ndef act(me, world):\n    {sheep}")
    code = HUNT.format(first=first, second=second).replace("left = ", "left = Vec(")
    code = "    from sandbox import Vec" + code.rstrip() + ")"
    world = world_with(code, count=wolves, tier=tier, kinds={"sheep": {"count": 1}})
    world.step()
    return world


@both_tiers
@pytest.mark.parametrize("lines", [(KILL, FEED), (FEED, KILL), (KILL, "me.energy += 10")])
def test_one_of_several_killers_gets_the_kill(tier, lines):
    world = hunt(tier, *lines)
    assert sorted(values(world, "energy")) == [1, 1, 11]
    assert values(world, "left") == [[0, 0, 0]] * 3


@both_tiers
@pytest.mark.parametrize("lines", [(KILL, FEED), (FEED, KILL)])
@pytest.mark.parametrize(
    ("sheep", "energy"),
    [("me.energy += 5", 16), ("me.die()", 11), ("world.vars.left += me.energy; me.die()", 1)],
)
def test_a_kill_takes_what_the_victim_has_after_its_own_call(tier, lines, sheep, energy):
    assert values(hunt(tier, *lines, sheep, wolves=1), "energy") == [energy]


@both_tiers
def test_a_death_changes_what_a_helper_has_read_under_any_name(tier):
    code = """
        def init(me, world):
            me.gold = 5
        def bequeath(world, who):
            late = who
            world.vars.pot += late.gold
            late.die()
        def act(me, world):
            if me.id == 0:
                bequeath(world, me)
            elif other := me.nearest():
                me.gold += other.gold
                other.gold = 0
    """
    world = with_vars(code, tier, count=2, pot=0)
    world.step()
    assert (world.vars.pot, values(world, "gold")) == (5, [5])


@both_tiers
def test_of_two_that_kill_each_other_one_lives(tier):
    code = """
        def init(me, world):
            me.mass = 1
        def act(me, world):
            if other := me.nearest():
                me.mass += other.mass
                other.die()
    """
    world = world_with(code, count=2, tier=tier)
    world.step()
    assert values(world, "mass") == [2]
    assert reruns(world) == {6: world.agents().id.tolist()}


@both_tiers
def test_what_a_call_has_won_stays_visible(tier):
    write("sheep", "def act(me, world):\n    me.die()")
    code = """
        def sense(me, world):
            me.prey = me.nearest("sheep")
            me.claim(me.prey)
        def act(me, world):
            world.vars.x *= 2
            me.fed, me.sees = me.won(me.prey), me.nearest("sheep") is not None
    """
    world = world_with(code, count=2, tier=tier, kinds={"sheep": {"count": 1}})
    world.vars.x = 1
    world.step()
    assert sorted(values(world, "fed")) == [False, True]
    assert values(world, "sees") == values(world, "fed")


@both_tiers
def test_init_follows_the_rule(tier):
    code = "def init(me, world):\n    me.ticket = world.vars.next\n    world.vars.next += 1"
    world = world_with(code, tier=tier)
    world.vars.next = 0
    assert sorted(world.add("bug", 30).ticket.tolist()) == list(range(30))
    assert world.add("bug", 2, ticket=-1).ticket.tolist() == [-1, -1]
    assert world.vars.next == 32


@both_tiers
def test_an_init_that_runs_again_keeps_what_others_have_given_it(tier):
    code = """
        def init(me, world):
            me.degree, me.partner = 1, None
            me.tries += 1
            other = me.choice(world.agents())
            if other.degree < 1000:
                other.degree += 1
                other.partner = me
    """
    world = world_with(code, tier=tier)
    world.agents("bug").tries = 0
    bugs = world.add("bug", 50)
    assert (bugs.degree.sum(), bugs.tries.tolist()) == (100, [1] * 50)
    assert [bug.partner is not None for bug in bugs] == (bugs.degree > 1).tolist()


def test_a_network_built_in_init_has_both_ends_of_each_link():
    code = """
        def init(me, world):
            me.links = []
            for other in me.sample(world.agents(), 2):
                if me not in other.links:
                    other.links.append(me)
                    me.links.append(other)
    """
    ends = [(bug.id, end.id) for bug in world_with(code, count=30).agents() for end in bug.links]
    assert len(set(ends)) == len(ends) > 100 and set(ends) == {(b, a) for a, b in ends}


@both_tiers
@pytest.mark.parametrize(("also", "noticed"), [("me.die()", 1), ("if me.id: me.die()", 0)])
def test_a_gift_to_one_that_hands_on_and_dies_gets_a_notice(tier, also, noticed):
    code = f"""
        def init(me, world):
            me.mass = 1
        def act(me, world):
            if me.id or {noticed}:
                me.nearest().mass += me.mass
            {also}
    """
    world = world_with(code, count=2, tier=tier)
    world.step()
    assert ["bug.mass" in text for text in notices(world)] == [True] * noticed


@both_tiers
def test_a_write_in_sense_counts_as_another_calls(tier):
    code = (
        "def sense(me, world):\n    world.vars.x += 1\ndef act(me, world):\n    world.vars.x *= 2"
    )
    world = with_vars(code, tier, count=1, x=1)
    world.step()
    assert world.vars.x == 4


@either_tier
def test_a_clash_in_sense_is_an_error_at_its_line(tier):
    code = "def sense(me, world):\n    best = world.vars.x\n    world.vars.x = best + 1"
    error = failure(with_vars(code, tier, x=1))
    assert error.line == 3 and "move it to act()" in error.message
    alone = with_vars(code, tier, count=1, x=1)
    alone.step()
    assert alone.vars.x == 2


@both_tiers
def test_a_wall_is_a_cell_like_any_other(tier):
    code = """
        def act(me, world):
            me.dug = world.wall[0, 0]
            if me.dug:
                world.wall[0, 0] = False
                me.open = not world.wall[0, 0]
    """
    world = world_with(code, TOGETHER, tier=tier, **SHARED_CELLS)
    world.wall[0, 0] = True
    world.step()
    assert sum(values(world, "dug")) == 1 and values(world, "dug") == values(world, "open")


def test_reading_a_whole_layer_reads_each_cell():
    code = "def act(me, world):\n    if world.food.sum() < 2:\n        world.food[me.pos] += 1"
    world = world_with(code, TOGETHER, **FOOD)
    world.step()
    assert world.food.sum() == 2


@either_tier
def test_a_call_that_reads_and_changes_many_things(tier):
    code = """
        def init(me, world):
            me.x = 1
        def act(me, world):
            if me.id < 2:
                for other in world.agents():
                    other.x *= 2
    """
    world = world_with(code, count=3000, tier=tier, size=[99, 99])
    world.step()
    assert values(world, "x") == [2, 2] + [4] * 2998


def test_values_at_the_top_of_the_file_are_taken_back_too():
    code = """
        calls = []
        def act(me, world):
            calls.append(me.id)
            if me.id < 2:
                world.vars.x *= 2
        def update(world):
            world.vars.calls = sorted(calls)
    """
    world = with_vars(code, "auto", x=1)
    world.step()
    assert (world.vars.calls, world.vars.x) == ([0, 1, 2, 3], 4)


@either_tier
def test_a_failure_after_reruns_undoes_them(tier):
    code = EAT + "            me.die()\n    def update(world):\n        1 / world.vars.x"
    world = world_with(code, TOGETHER, tier=tier, **FOOD)
    world.food[3, 3], world.vars.x = 2, 0
    failure(world)
    world.food[3, 3], world.vars.x = 0, 1
    world.behaviour("bug").act = lambda me, world: setattr(me, "pos", (5, 5))
    world.step()
    assert list(places(world).values()) == [(5, 5)] * 4  # none is still taken to be dying


@pytest.mark.parametrize(("read", "noted"), [("x", False), ("y", True)])
def test_only_a_function_that_can_clash_notes_anything(read, noted):
    code = f"def act(me, world):\n    me.x = world.vars.{read}\n    world.vars.y += 1"
    world = with_vars(code, "compiled", x=1, y=1)
    world.step()
    compiled = next(iter(engine_of(world).roles["bug"].version.programs.values()))
    assert any(isinstance(each, Notes) for each in compiled.program.needs.links) == noted


@pytest.mark.parametrize("tier", ["interpreted", "auto"])
@pytest.mark.parametrize("order", ["give take kill", "give kill take", "kill give take"])
@pytest.mark.parametrize(
    ("start", "give", "take"),
    [
        ("5", "o.x += 1", "o.x"),
        ("[5]", "o.x.append(1)", "sum(o.x)"),
        ("{0: 5}", "o.x[0] += 1", "o.x[0]"),
    ],
)
def test_a_killer_takes_back_what_it_has_just_given(tier, order, start, give, take):
    lines = {"give": give, "take": f"me.got = {take}", "kill": "o.die()"}
    code = f"""
        def init(me, world):
            me.x, me.got = {start}, 0
        def act(me, world):
            if me.id == 0:
                o = world.agent(1)
                {"; ".join(lines[word] for word in order.split())}
    """
    world = world_with(code, count=2, tier=tier)
    world.step()
    assert values(world, "got") == [6]


@both_tiers
def test_killing_oneself_as_another_changes_the_fields_read(tier):
    code = """
        def init(me, world):
            me.gold = 5
        def act(me, world):
            if victim := world.agent(0):
                world.vars.pot += victim.gold
                victim.die()
    """
    world = with_vars(code, tier, count=2, pot=0)
    world.step()
    assert world.vars.pot == 5
