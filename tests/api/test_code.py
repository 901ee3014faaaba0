"""Parameters, and functions given from Python."""

import math

import pytest
from making import both_tiers, save, values, world_with, write

import sandbox
from sandbox import Vec

BUG = """
    A, B, C, D = 1, 1, 1, 1
    def act(me, world):
        me.sum = A + B + C + D
"""
PRESET = "size = [9]\n[kinds.bug]\ncount = 1\nparams = { B = 20, C = 20, D = 20 }\n"
COUNTING = """
    STEP = 1
    def setup(world):
        world.vars.updates = 0
    def init(me, world):
        me.n = 0
    def act(me, world):
        me.n += STEP
    def update(world):
        world.vars.updates += 1
"""


def ranked(tier="interpreted"):
    write("bug", BUG)
    path = write("worlds/w.toml", PRESET)
    world = sandbox.load(path, tier=tier, set={"bug.C": 300, "kinds.bug.params.D": 300})
    world.params("bug").D = 4000
    return world


def total(world):
    world.step()
    return world.agent(0).sum


@both_tiers
def test_ranks_rise_from_file_to_preset_to_set_to_live(tier):
    world = ranked(tier)
    assert total(world) == 4321
    world.params("bug").A = 0.5
    assert total(world) == 4320.5


def test_ranks_outlast_saves_that_leave_the_value_alone():
    world = ranked()
    write("worlds/w.toml", "rate = 5\n" + PRESET.replace("C = 20", "C = 70"))
    save(world, BUG.replace("me.sum =", "me.sum = 50000 +"))
    assert total(world) == 54321


def test_an_edit_in_the_file_overrides_them_all_for_good():
    world = ranked()
    save(world, BUG.replace("1, 1, 1, 1", "1, 2, 2, 2"))
    assert total(world) == 7
    write("worlds/w.toml", "rate = 5\n" + PRESET)
    save(world, BUG)
    assert total(world) == 4
    world.reset()
    assert total(world) == 4


def test_a_live_value_outlasts_a_fallback():
    world = world_with(COUNTING, count=1)
    world.step()
    save(world, COUNTING.replace("+= STEP", "+= STEP // 0"))
    world.params("bug").STEP = 10
    world.step()
    save(world, COUNTING)
    world.step()
    assert values(world, "n") == [21]


@both_tiers
def test_what_is_worked_out_from_a_parameter_follows_it(tier):
    code = """
        from sandbox import Vec
        SPEED, WIND, MOOD, RULE = 1.0, Vec(1, 0), "calm", (2, 3)
        DOUBLE = SPEED * 2
        def push(by=DOUBLE):
            return WIND * by
        def act(me, world):
            me.v, me.mood, me.hit = push(), MOOD, 5 in RULE
    """
    world = world_with(code, count=1, tier=tier)
    world.step()
    params = world.params("bug")
    params.SPEED, params.WIND, params.MOOD, params.RULE = 3, [0, 1], "cross", [5]
    world.step()
    assert repr((params.DOUBLE, params.WIND, params.RULE)) == repr((6.0, Vec(0, 1), (5,)))
    assert (world.agent(0).v, world.agent(0).mood, world.agent(0).hit) == ((0, 6), "cross", True)


@pytest.mark.parametrize(
    "making",
    [
        "def make():\n    return list(range(N))\ntable = make()",
        "table = []\nfor i in range(N):\n    table.append(i)",
        "table = [0] * N\nfor i in range(len(table)):\n    table[i] = i",
        "import functools\n@functools.cache\ndef make():\n    return [*range(N)]\ntable = make()",
    ],
)
def test_a_table_is_built_again_however_the_file_builds_it(making):
    world = world_with(f"N = 2\n{making}\ndef act(me, world):\n    me.seen = table", count=1)
    for n in (4, 3):
        world.params("bug").N = n
        world.step()
        assert world.agent(0).seen == list(range(n))


def test_a_random_table_that_follows_a_parameter_replays():
    code = "import random\nN = 1\nTABLE = [random.random() for _ in range(N)]"
    one, other = (world_with(code).params("bug") for _ in range(2))
    one.N = other.N = 3
    assert one.TABLE == other.TABLE and len(set(one.TABLE)) == 3


def test_a_value_that_makes_the_file_endless_is_refused():
    params = world_with("N = 1\nT = 0\nwhile T != N:\n    T += 1", timeout=0.3).params("bug")
    with pytest.raises(sandbox.InputError, match="timeout"):
        params.N = -1
    assert (params.N, params.T) == (1, 1)


def test_kinds_that_share_a_file_have_their_own_parameters():
    ant = {"behaviour": "bug", "count": 1, "params": {"STEP": 5}}
    world = world_with(COUNTING, count=1, kinds={"ant": ant})
    world.params("bug").STEP = 2
    world.step()
    assert (values(world, "n"), values(world, "n", "ant"), world.vars.updates) == ([2], [5], 1)


def twice(x):
    return math.floor(2 * x)


@both_tiers
def test_an_assigned_function_swaps_in_with_all_that_it_uses(tier):
    extra = 100

    def act(me, world):
        me.n += twice(STEP) + extra  # noqa: F821 (it is the behaviour's)

    world = world_with(COUNTING, count=1, tier=tier)
    world.behaviour("bug").act = act
    world.params("bug").STEP = 3
    world.reload()
    world.step()
    assert (values(world, "n"), world.errors) == ([106], [])
    save(world, COUNTING + "    # saved again\n")
    world.step()
    assert values(world, "n") == [109]


def test_an_assigned_init_gives_new_fields_and_a_broken_function_is_set_aside():
    def init(me, world):
        me.n, me.luck = 50, 7

    world = world_with(COUNTING, count=1)
    world.behaviour("bug").init = init
    world.step()
    world.behaviour("bug").act = lambda me, world: 1 / 0
    world.step()
    assert (values(world, "n"), values(world, "luck")) == ([2], [7])
    assert "ZeroDivisionError" in world.errors[0].message
    world.behaviour("bug").act = None
    world.step()
    assert (values(world, "n"), world.errors) == ([2], [])


def test_a_function_with_no_source_still_runs():
    typed = {}
    exec("def act(me, world):\n    me.n += 5\n    me.nearest().n += 1", typed)
    world = world_with(COUNTING, count=2)
    world.behaviour("bug").act = typed["act"]
    world.step()
    assert world.errors == [] and all(n in (1, 6) for n in values(world, "n"))


def test_assigning_to_one_of_two_kinds_does_not_double_their_files_update():
    world = world_with(COUNTING, count=1, kinds={"ant": {"behaviour": "bug", "count": 1}})
    world.behaviour("ant").act = lambda me, world: None
    world.step()
    assert world.vars.updates == 1


def test_a_kind_with_no_file_takes_functions_and_can_be_saved_as_one():
    def act(me, world):
        me.pos += (1,)

    world = sandbox.World(size=[9])
    (rock,) = world.add("rock", at=0)
    world.behaviour("rock").act = act
    world.step()
    path = world.behaviour("rock").save()
    save(world, path.read_text().replace("(1,)", "(3,)"), "rock")
    world.step()
    assert rock.pos == (4,)


@pytest.mark.parametrize("fields", [(), ("n",)])
def test_reinit_uses_todays_parameters(fields):
    world = world_with("N = 1\ndef init(me, world):\n    me.n, me.m = N, N", count=1)
    world.params("bug").N = 2
    world.reinit("bug", *fields)
    assert (world.agent(0).n, world.agent(0).m) == (2, 1 if fields else 2)


def test_parameters_are_listed_as_they_are_written():
    world = world_with("EMPTY, TREE, FIRE = 0, 1, 2\nASH = 3", count=1)
    assert repr(world.params("bug")) == "<bug: EMPTY=0, TREE=1, FIRE=2, ASH=3>"


@pytest.mark.parametrize("hook", ["setup", "update"])
def test_code_that_passes_the_timeout_is_told_how_to_allow_it_longer(hook):
    write("slow", f"import time\ndef {hook}(world):\n    for _ in range(40): time.sleep(0.01)")
    write("slow.toml", "size = [4]\ntimeout = 0.1\n[kinds.slow]")
    with pytest.raises(sandbox.BehaviourError, match="timeout = 60 .* --set timeout=60"):
        sandbox.load("slow.toml").step()
    sandbox.load("slow.toml", set={"timeout": 60}).step()
