"""A world's life under its preset: loading, `setup` and `update`, saves of the preset, resets."""

import pytest
from making import failure, places, save, values, world_with, write

import sandbox

WALKER = """
    STEP = 1
    def init(me, world):
        me.n = me.randint(0, 99)
    def act(me, world):
        me.n += STEP
        me.pos += me.random_direction()
"""
PRESET = "size = [10, 10]\nseed = 1\n[kinds.bug]\ncount = 3\n"


def opened(preset=PRESET, code=WALKER):
    write("bug", code)
    return sandbox.load(write("worlds/w.toml", preset), tier="interpreted")


def test_each_way_of_placing_and_fields_after_init():
    write("worlds/plan.txt", "#####\n#bB.#\n#...#\n#####\n")
    world = opened("""
        map = "plan.txt"
        kinds.moss = { behaviour = "", fill = true }
        kinds.ant = { behaviour = "bug", count = 1 }
        kinds.bug = { symbols = "bB", fields = { n = 500 } }
        kinds.rock = { behaviour = "", at = [[3, 2]] }
    """)
    assert world.size == (5, 4) and not world.free((-1, 1))
    assert [(bug.symbol, bug.pos, bug.n) for bug in world.agents("bug")] == [
        ("b", (1, 1), 500),
        ("B", (2, 1), 500),
    ]
    assert sorted(places(world).values()) == [(x, y) for x in (1, 2, 3) for y in (1, 2)]
    assert (world.count("ant"), world.count("moss"), world.at((3, 2)).kind) == (1, 2, "rock")


def test_a_behaviour_is_looked_for_from_the_preset_outwards():
    preset = write("far/worlds/w.toml", "size = [9, 9]\nkinds.runaway.count = 1")
    assert sandbox.load(preset).params("runaway").TURN == 90
    for turn, folder in enumerate(["behaviours", "far/behaviours", "far/worlds"]):
        write(f"{folder}/runaway.py", f"TURN = {turn}")
        assert turn == sandbox.load(preset).params("runaway").TURN


def test_setup_and_update_run_once_for_each_file_in_order():
    hooks = """
        def setup(world):
            world.log("{0} setup", agents=world.count())
        def update(world):
            world.log("{0} update", agents=world.tick)
    """
    write("seasons", hooks.format("rules"))
    kinds = {"ant": {"behaviour": "bug", "count": 1}}
    world = world_with(hooks.format("bug"), count=2, rules="seasons", kinds=kinds)
    world.step()
    save(world, hooks.format("new"))
    world.add_kind("bee", "bug")
    world.step()
    assert [(each["event"], each["agents"]) for each in world.events if "agents" in each] == [
        ("rules setup", 0),
        ("bug setup", 3),
        ("bug update", 0),
        ("rules update", 0),
        ("new update", 1),
        ("rules update", 1),
    ]


@pytest.mark.parametrize("arrive", ["add", "add_kind"])
def test_a_kind_that_comes_later_is_set_up_once(arrive):
    write("bug", "def setup(world):\n    world.log('set up')")
    world = sandbox.World(size=[9])
    getattr(world, arrive)("bug")
    world.add("bug")
    assert sum(each["event"] == "set up" for each in world.events) == 1


def test_a_measure_stands_until_it_is_measured_again():
    code = "def update(world):\n    if world.tick < 2:\n        world.measure('t', world.tick)"
    world = world_with(code)
    world.measure("by hand", 4.2)
    world.step(4)
    assert world.measures == {"by hand": 4.2, "t": 1}


def test_a_stopped_world_waits_until_it_is_resumed():
    world = opened()
    world.stop("enough")
    world.step(3)
    assert (world.tick, world.stopped) == (0, "enough")
    world.resume()
    world.pause()
    world.rate, world.volume = 8, 0.5
    world.step(3)
    assert (world.tick, world.stopped, world.paused, world.rate) == (3, None, True, 8)


@pytest.mark.parametrize("call", ["step()", "reset()", "rewind(1)", "reload()"])
def test_update_cannot_move_time_or_swap_code(call):
    error = failure(world_with(f"def update(world):\n    world.{call}"))
    assert error.line == 2 and "inside" in error.message


def test_saving_the_preset_adds_and_applies_but_never_resets():
    world = opened()
    world.step(2)
    before, counted = places(world), values(world, "n")
    more = 'params.STEP = 100\n[kinds.rock]\nbehaviour = ""\ncount = 2\n[layers.heat]\ninitial = 3'
    save(world, PRESET.replace("10, 10", "20, 20").replace("= 3", "= 9") + more, "worlds/w.toml")
    assert (world.tick, world.size, places(world, "bug")) == (2, (10, 10), before)
    assert (world.count("rock"), world.heat.sum(), world.errors) == (2, 300, [])
    assert "open it again to change size; reset to change bug.count" in world.notices[-1]
    world.step()
    save(world, PRESET, "worlds/w.toml")
    assert "open it again to take out rock, heat" in world.notices[-1]
    world.step()
    assert values(world, "n") == [n + 101 for n in counted] and world.count("rock") == 2


def test_an_edit_that_cannot_show_at_once_is_named():
    world = opened()
    world.add_kind("rock")
    save(world, PRESET + '[kinds.rock]\nbehaviour = ""\ncount = 2\nsolid = false', "worlds/w.toml")
    assert world.notices[-1].endswith("to change rock.solid; reset to change rock.count")
    world = sandbox.load("w", set={"rate": 5})
    save(world, "rate = 9\n" + PRESET, "worlds/w.toml")
    assert world.rate == 5 and world.notices[-1].endswith("given on opening overrides rate")


def test_a_layers_new_first_value_waits_for_a_reset_and_says_so():
    world = opened()
    for initial in (1, 2):
        save(world, f"{PRESET}[layers.heat]\ninitial = {initial}", "worlds/w.toml")
    assert world.heat.max() == 1 and "reset to change heat.initial" in world.notices[-1]
    world.reset()
    assert world.heat.max() == 2


@pytest.mark.parametrize(
    "mistake",
    ["count = ", "cuont = 1", "params.SETP = 2", "[layers.heat]\n[kinds.unwritten]\ncount = 1"],
)
def test_a_broken_preset_changes_nothing_until_it_is_mended(mistake):
    world = opened()
    before = world.digest()
    save(world, PRESET + mistake, "worlds/w.toml")
    (error,) = world.errors
    assert error.file.endswith("w.toml") and error.line >= 5 and world.digest() == before
    world.step()
    save(world, PRESET, "worlds/w.toml")
    assert world.errors == []


def test_rules_come_and_go_with_the_preset():
    write("seasons", "K = 1\ndef update(world):\n    world.log('season', k=K)")
    world = opened()
    for head in ('rules = "seasons"\nparams.K = 2\n', "", 'rules = "seasons"\n'):
        save(world, head + PRESET, "worlds/w.toml")
        world.step()
    assert [(each["tick"], each["k"]) for each in world.events if "k" in each] == [(1, 2), (3, 1)]


@pytest.mark.parametrize(
    "preset", ['map = "wide.txt"', "size = [50]\nkinds.bug.at = [[20], [1]]"], ids=["map", "size"]
)
def test_a_reset_to_a_preset_that_no_longer_fits_is_refused(preset):
    write("worlds/wide.txt", "#" * 12 + "\n#" + "." * 10 + "#\n" + "#" * 12)
    world = opened()
    save(world, preset, "worlds/w.toml")
    before = world.digest()
    with pytest.raises(sandbox.InputError, match=r"w\.toml:"):
        world.reset()
    assert world.digest() == before


def test_code_that_lacked_a_layer_runs_once_the_preset_has_it():
    world = opened()
    world.step()
    save(world, WALKER + "        world.heat[me.pos] += 1\n")
    world.step()
    assert "[layers.heat]" in world.errors[0].message
    save(world, PRESET + "[layers.heat]", "worlds/w.toml")
    world.step()
    assert (world.heat.sum(), world.errors) == (3, [])


def test_a_reset_gives_the_same_run_again():
    making = """
    def setup(world):
        world.add_layer("heat", decay=0.5)
        world.add_kind("ghost", solid=False)
        world.add("ghost", count=2)
        world.heat += world.rng.random(world.size)
        world.vars.luck = world.rng.random()
    """
    world = opened(PRESET.replace("seed = 1\n", ""), WALKER + making)
    start = world.digest(), list(world.events)
    world.step(5)
    end = world.digest()
    world.add("rock", weight=1)
    world.agents("bug").n = 0.5
    world.vars.extra, world.wall[0, 0] = 1, True
    world.measure("x", 1)
    world.stop()
    world.reset()
    assert (world.digest(), list(world.events)) == start and world.measures == {}
    world.step(5)
    assert world.digest() == end


def test_a_reset_is_under_todays_code_and_keeps_layers_added_by_hand():
    world = opened()
    world.add_layer("heat", 2.0)[0, 0] = 9
    save(world, WALKER.replace("me.randint(0, 99)", "STEP"))
    world.params("bug").STEP = 7
    world.reset()
    assert values(world, "n") == [7] * 3 and world.heat.max() == 2


def test_a_reset_that_fails_leaves_the_world_as_it_was():
    world = opened(code=WALKER.replace("me.randint(0, 99)", "1 // STEP"))
    world.params("bug").STEP = 0
    world.step(2)
    before = world.digest(), list(world.events)
    with pytest.raises(sandbox.BehaviourError, match=r"bug\.py:3"):
        world.reset()
    assert (world.digest(), list(world.events)) == before
