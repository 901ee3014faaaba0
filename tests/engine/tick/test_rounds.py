"""`@one_at_a_time`: agents take turns, and all that they do lands at once."""

import pytest
from making import both_tiers, either_tier, failure, places, save, values, world_with, write

import sandbox
from sandbox import one_at_a_time
from sandbox.api.world import engine_of

MARK = "from sandbox import one_at_a_time\n"
QUEUE = """
@one_at_a_time
def act(me, world):
    world.vars.next += 1
    me.turn = world.vars.next
def update(world):
    world.vars.next = 0
"""


def marked(body, name="act"):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return f"{MARK}@one_at_a_time\ndef {name}(me, world):\n{lines}"


def orders(world, ticks):
    found = []
    for _ in range(ticks):
        world.step()
        found.append(tuple(sorted(world.agents().id, key=lambda id_: world.agent(id_).turn)))
    return found


@both_tiers
def test_each_tick_has_a_fresh_and_fair_order(tier):
    found = orders(world_with(MARK + QUEUE, count=3, tier=tier), 300)
    assert len(set(found)) == 6 and min(map(found.count, set(found))) > 30


def test_another_agent_does_not_change_the_order_of_the_rest():
    few, more = (orders(world_with(MARK + QUEUE, count=n), 5) for n in (20, 60))
    assert few == [tuple(id_ for id_ in each if id_ < 20) for each in more]


def test_rounds_come_after_births_and_before_diffusion_in_the_order_written():
    steps = "world.vars.log.append(({!r}, world.count(), world.scent[0, 0]))".format
    write("late", marked(steps("late")))
    code = marked(steps("z"), "z") + marked(steps("a") + "\nworld.scent[0, 0] = 8", "a")
    code += "def act(me, world):\n    me.spawn()\n    world.scent[0, 0] += 4"
    keys = {"kinds": {"late": {"count": 1}}, "layers": {"scent": {"decay": 0.5}}}
    world = world_with(code, count=1, **keys)
    world.vars.log = []
    world.step()
    assert world.vars.log == [("z", 3, 4), ("a", 3, 4), ("late", 3, 8)]
    assert world.scent[0, 0] == 4 and not engine_of(world).notices


@both_tiers
def test_each_round_has_its_own_draws(tier):
    one = marked("me.a = me.random()", "first")
    alone, with_more = (
        world_with(code, count=5, tier=tier) for code in (one, marked("me.b = me.random()") + one)
    )
    alone.step(), with_more.step()
    assert values(alone, "a") == values(with_more, "a") != values(with_more, "b")


@both_tiers
def test_a_move_lands_at_once_or_not_at_all(tier):
    body = "me.pos += me.step\nme.there = me.pos\nme.left = world.free(me.pos - me.step)"
    world = world_with(marked(body), [[0, 0], [2, 0], [5, 5], [9, 9]], tier=tier, edges="closed")
    world.wall[5, 6] = True
    for agent, step in zip(world.agents(), [(1, 0), (-1, 0), (0, 1), (1, 0)], strict=True):
        agent.step = sandbox.Vec(step)
    world.step()
    at = list(places(world).values())
    assert at[:2] in ([(1, 0), (2, 0)], [(0, 0), (1, 0)]) and at[2:] == [(5, 5), (9, 9)]
    assert list(map(tuple, values(world, "there"))) == at


@both_tiers
@pytest.mark.parametrize("change", ["pass", "there.die()", "there.die(); me.pos += (1, 0)"])
def test_on_a_full_grid_each_cell_gives_who_is_there_now(tier, change):
    body = f"""there, crowd = world.at(me.pos + (1, 0)), world.all_at(me.pos + (1, 0))
me.right = there == (crowd[0] if crowd else None) and not world.at(me.pos)
if there and me.id % 3 == 0: {change}"""
    world = world_with(marked(body), tier=tier, edges="closed", kinds={"bug": {"fill": True}})
    for _ in range(2):
        world.step()
        assert all(values(world, "right"))


@both_tiers
def test_one_killed_before_its_turn_has_none(tier):
    body = "me.log('turn')\nfor other in world.agents():\n    other.die()\nme.left = world.count()"
    world = world_with(marked(body), count=9, tier=tier)
    world.step()
    assert [each["event"] for each in world.events][9:] == ["turn"] + ["death"] * 8
    assert values(world, "left") == [1]


@both_tiers
def test_a_newborn_is_there_at_once_and_first_acts_in_the_next_tick(tier):
    write("egg", "def init(me, world):\n    me.size, me.shell = 3, 1\n" + marked("me.size += 1"))
    body = 'me.spawn("egg", shell=7)\negg = me.nearest("egg")\nme.saw = egg.size * egg.shell'
    world = world_with(marked(body), count=1, tier=tier, kinds={"egg": {}})
    world.step()
    assert (values(world, "saw"), values(world, "size", "egg")) == ([21], [3])
    assert world.events[-1] == {"tick": 1, "event": "birth", "id": 1, "kind": "egg", "parent": 0}
    save(world, "def init(me, world):\n    me.size, me.shell = 5, 1\n", "egg")
    world.remove(world.agents("egg"))
    world.step()
    assert values(world, "saw") == [35]


@both_tiers
def test_a_population_doubles_past_its_room_and_stops_at_max_agents(tier):
    world = world_with(marked("me.spawn()"), count=1, tier=tier, occupancy="multi", max_agents=5000)
    world.step(12)
    assert world.agents().id.tolist() == list(range(4096))
    assert "max_agents" in failure(world).message


@either_tier
def test_a_mistake_in_a_childs_init_is_that_kinds(tier):
    write("egg", "def init(me, world):\n    me.size = 1")
    world = world_with(marked('me.spawn("egg")'), count=1, tier=tier, kinds={"egg": {}})
    world.step()
    save(world, "def init(me, world):\n    me.size = 1 // (world.count() < 3)", "egg")
    world.step()
    assert [(each.kind, each.line) for each in world.errors] == [("egg", 2)]
    assert values(world, "size", "egg") == [1, 1]


@either_tier
def test_a_failure_undoes_the_whole_round(tier):
    body = """me.x += 1
world.food[me.pos] += 1
me.pos = me.random_place()
me.spawn()
me.nearest().die()
world.vars.turns += 1
me.y = 1 // (world.vars.turns < 5)"""
    code = marked(body) + "def init(me, world):\n    me.x = me.y = 0"
    world = world_with(code, count=30, tier=tier, layers={"food": {}})
    world.vars.turns = 0
    assert failure(world).line == 10
    assert all(world.at(agent.pos) == agent for agent in world.agents())


@either_tier
def test_an_endless_round_times_out_at_its_line(tier):
    world = world_with(marked("while True:\n    me.x = 1"), count=3, tier=tier, timeout=0.2)
    error = failure(world)
    assert error.line in (4, 5) and "timeout" in error.message


@both_tiers
def test_the_mark_comes_and_goes_while_the_world_runs(tier):
    plain = "def act(me, world):\n    world.vars.n += 1\n    me.saw = world.vars.n"
    world = world_with(plain, count=3, tier=tier)
    world.vars.n, seen = 0, []
    for code in (plain, f"{MARK}@one_at_a_time\n{plain}", plain):
        save(world, code)
        world.step()
        seen.append(sorted(values(world, "saw")))
    assert seen == [[0, 0, 0], [4, 5, 6], [6, 6, 6]]


def test_a_round_can_be_typed_in_and_taken_away():
    @one_at_a_time
    def queue(me, world):
        world.vars.n += 1
        me.saw = world.vars.n

    world = world_with("", count=3, tier="compiled")
    world.behaviour("bug").queue = queue
    world.step()
    assert sorted(values(world, "saw")) == [1, 2, 3]
    assert "@one_at_a_time\ndef queue" in world.behaviour("bug").source
    world.behaviour("bug").queue = None
    world.step()
    assert world.vars.n == 3


@pytest.mark.parametrize(
    "head",
    [
        "import sandbox\n@sandbox.one_at_a_time",
        "from sandbox import one_at_a_time as turns\n@turns",
        MARK + "def same(f):\n    return lambda me, world: f(me, world)\n@same\n@one_at_a_time",
    ],
)
def test_the_mark_however_it_is_written(head):
    code = f"{head}\ndef go(me, world):\n    world.vars.n += 1\n    me.saw = world.vars.n"
    world = world_with(code, count=2)
    world.step()
    assert sorted(values(world, "saw")) == [1, 2] and not engine_of(world).notices


@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        (marked("pass", "init"), 3, "init() cannot be marked"),
        (marked("pass", "sense"), 3, "move what it does to act"),
        (MARK + "@one_at_a_time\ndef update(world):\n    pass", 3, "it runs once"),
        (MARK + "@one_at_a_time\ndef trade(me):\n    pass", 2, "def trade(me, world)"),
        (MARK + "@one_at_a_time()\ndef act(me, world):\n    pass", 2, "without brackets"),
        ("@one_at_a_time\ndef act(me, world):\n    pass", 1, "from sandbox import one_at_a_time"),
        (MARK + "def act(me, w):\n    @one_at_a_time\n    def go(me, w): pass", 4, "inside act"),
        (marked("pass") + "def sense(me, world):\n    me.intend(me.pos)", 6, "no need to intend"),
        (marked("me.claim(me.pos)"), 4, "no need to claim"),
    ],
)
def test_a_mark_that_cannot_be_is_refused_at_its_line(code, line, words):
    with pytest.raises(sandbox.BehaviourError) as raised:
        world_with(code, count=1)
    assert raised.value.line == line and words in raised.value.message


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def trade(me, world):\n    pass\n", "nothing calls trade()"),
        (marked("pass", "trade") + "def act(me, w):\n    trade(me, w)", "runs without this call"),
    ],
)
def test_a_mark_that_is_missing_or_needless_gets_a_notice(code, words):
    (notice,) = engine_of(world_with(code, count=1)).notices
    assert words in notice.text


def test_asking_in_a_module_beside_it_is_refused_only_if_it_is_called():
    write("aid", "def ask(me):\n    me.claim(me.pos)\ndef rest(me):\n    pass")
    world_with("import aid\n" + marked("aid.rest(me)"), count=1).step()
    with pytest.raises(sandbox.BehaviourError, match="aid.py:2"):
        world_with("import aid\n" + marked("pass") + "def sense(me, w):\n    aid.ask(me)", count=1)
