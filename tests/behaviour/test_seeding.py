"""One seed gives one run, in every process, whatever draws the random numbers or orders a set."""

import json
import os
import random
import subprocess
import sys
import threading

import numpy as np
import pytest
from api.garden import digests
from making import values, world_with, write

import sandbox

ACT = "def act(me, world):\n    "
WORDS = "{'ant': 1, 'bee': 2, 'cow': 3, 'doe': 4, 'eel': 5, 'fox': 6}"
CHANCE = {
    "module_top": "from noisy import NOISE\n" + ACT + "me.x = NOISE",
    "other_alias": "import numpy as npy\n" + ACT + "me.x = npy.random.rand()",
    "from_numpy": "from numpy.random import rand\n" + ACT + "me.x = rand()",
    "by_name": ACT + "me.x = __import__('ran' + 'dom').random()",
    "imported_in_act": ACT + "import noisy\n    me.x = noisy.roll() + noisy.NOISE",
    "data_frame": "def update(world):\n"
    "    world.vars.x = world.table('agents', 'pandas').sample(frac=1).id.tolist()",
    "own_generator": "import numpy as np\n" + ACT + "me.x = np.random.default_rng().random()",
    "seed_of_none": "import random\nrng = random.Random(None)\n" + ACT + "me.x = rng.random()",
}
ORDER = {
    "frozen": ACT + f"me.x = ' '.join(frozenset({WORDS}))",
    "frozen_at_top": f"ALL = frozenset({WORDS})\n" + ACT + "for each in ALL: me.x = each",
    "frozen_combined": ACT + f"me.x = ' '.join(frozenset({WORDS}) | {{'gnu'}})",
    "frozen_field": f"def init(me, world): me.f = frozenset({WORDS})\n" + ACT + "me.x = list(me.f)",
    "keys": ACT + f"me.x = ' '.join({WORDS}.keys() - {{'bee'}})",
    "keys_kept": ACT + f"a = {WORDS}.keys()\n    me.x = list(a & {WORDS}.keys())",
    "keys_on_the_right": ACT + f"me.x = list(['gnu'] | {WORDS}.keys())",
    "items": ACT + f"me.x = list({WORDS}.items() ^ {{('gnu', 7)}})",
    "parameter": "ALL = {'a'}\n"
    "def setup(world): world.params('parameter').ALL = set(world.vars.__class__.__name__)\n"
    + ACT
    + "me.x = list(ALL)",
    "hash": ACT + "me.x = hash(me.kind) % 1000 + hash((me.kind, None)) % 1000",
}
RUN = """
import json, sys, sandbox
def run(name, seed):
    world = sandbox.World(size=[99], seed=seed, kinds={name: {"count": 9}})
    world.step(2)
    return repr(world.agents().x.tolist() if hasattr(world.agent(0), "x") else world.vars.x)
print(json.dumps({name: [run(name, 1), run(name, 2)] for name in sys.argv[1:]}))
"""
NOISY = "import random\nimport numpy as np\nNOISE = np.random.rand()\nroll = random.random"


def test_two_processes_agree():
    write("noisy", NOISY)
    for name, code in (CHANCE | ORDER).items():
        write(name, code)
    command = [sys.executable, "-c", RUN, *CHANCE, *ORDER]
    processes = [
        subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"PYTHONHASHSEED": salt})
        for salt in "12"
    ]
    one, other = (json.loads(each.communicate()[0]) for each in processes)
    assert one == other
    assert [name for name in CHANCE if one[name][0] == one[name][1]] == []
    assert "ant cow doe eel fox" in one["keys"][0] and "ant bee cow doe eel fox" in one["frozen"][0]


@pytest.mark.parametrize("tier", ["interpreted", "auto"])
def test_views_and_frozensets_are_otherwise_as_in_python(tier):
    body = """
        keys, pairs, frozen = d.keys(), d.items(), frozenset(d)
        d["z"] = 0
        found = [list(keys), len(pairs), "b" in keys, ("a", 2) in pairs, keys == {"a", "b", "z"}]
        found += [list(reversed(keys)), keys >= frozen, keys.isdisjoint("q")]
        found += [dict(pairs), str(keys)]
        found += [isinstance(frozen, frozenset), isinstance(frozen, set), {frozen: 1}[frozen]]
        found += [keys == d.keys(), bool({}.keys()), hash(7), hash((1, 2.5))]
    """.replace("\n        ", "\n    ")
    code = f"def act(me, world):\n    d = dict(b=1, a=2){body}me.found = found\n"
    world, plain = world_with(code, count=1, tier=tier), {}
    world.step()
    exec(code, plain)
    plain["act"](me := type("Me", (), {})(), None)
    assert world.agent(0).found == me.found


def test_they_compile_as_before():
    code = """
        TABLE = {1: 2.0, 3: 4.0}
        ODD = frozenset([9, 1, 3])
        def seed(n):
            return n + 1
        def total(pairs):
            return sum(k * v for k, v in pairs)
        def act(me, world):
            own = {me.id: 1.0}
            me.x = total(TABLE.items()) + total(own.items()) + (me.id in ODD) + seed(me.id)
            for each in ODD:
                me.last = each
    """
    world = world_with(code, count=2, tier="compiled")
    world.step()
    assert (values(world, "x"), values(world, "last")) == ([15, 18], [9, 9])


def test_a_module_that_a_function_imports_later_goes_into_a_snapshot():
    module = write("noisy", NOISY)
    code = (
        ACT + "if world.tick > 1:\n        import noisy\n        me.x = noisy.roll() + noisy.NOISE"
    )
    world = world_with(code, count=2)
    for name in ("before.npz", "after.npz"):
        world.save(name)
        world.step(3)
    module.unlink()
    for name, ticks in (("before.npz", 6), ("after.npz", 3)):
        back = sandbox.load(name)
        back.step(ticks)
        assert back.digest() == world.digest()


DRAWN = {
    "one": "bias = random.gauss(0, SPREAD)",
    "after others": "other = random.random()\nbias = np.random.normal(0, SPREAD) + random.random()",
    "before others": "some = [random.random() for _ in range(SPREAD)]\nbias = random.random()",
    "own generator": "rng = np.random.default_rng()\nbias = rng.normal(0, SPREAD)",
    "in a function": "def draw(): return random.gauss(0, SPREAD)\nbias = draw()",
}


def biased(top, spread, seed, **params):
    code = f"import random\nimport numpy as np\nSPREAD = {spread}\n{top}\n{ACT}me.x = bias"
    world = world_with(code, seed=seed, kinds={"bug": {"count": 1, "params": params}})
    world.step()
    return world.agent(0).x


@pytest.mark.parametrize("top", DRAWN.values(), ids=DRAWN)
def test_setting_a_parameter_draws_as_editing_it_would(top):
    found = [biased(top, 1, seed, SPREAD=3) for seed in (1, 2, 3)]
    assert found == [biased(top, 3, seed) for seed in (1, 2, 3)] and len(set(found)) == 3


def test_a_file_that_seeds_itself_is_the_same_for_every_seed():
    top = "random.seed(5)\nbias = random.gauss(0, SPREAD)"
    assert {biased(top, 1, seed, SPREAD=3) for seed in (1, 2)} == {random.Random(5).gauss(0, 3)}


def test_no_two_occasions_repeat_each_others_draws():
    code = """
        import random
        from noisy import NOISE
        top = random.random()
        def init(me, world):
            me.x = random.random()
        def setup(world):
            world.log("drew", x=[top, random.random()], shared=NOISE)
        def update(world):
            world.log("drew", x=[random.random()], shared=NOISE)
    """
    write("noisy", NOISY)
    write("plan", code)
    world = world_with(code, count=1, rules="plan")
    world.add("bug")
    world.step()
    logged = [event for event in world.events if event["event"] == "drew"]
    drawn = [x for event in logged for x in event["x"]] + values(world, "x")
    assert len(set(drawn)) == len(drawn) == 8
    assert len({event["shared"] for event in logged}) == 1


def test_the_programs_generators_are_left_as_found():
    def draws(between):
        np.random.seed(1)
        random.seed(1)
        first = np.random.normal(), random.gauss(0, 1)  # each keeps a second one for later
        between()
        return first, np.random.normal(), random.gauss(0, 1)

    assert draws(lambda: world_with(CHANCE["other_alias"], count=2).step(2)) == draws(int)


def test_worlds_in_two_threads_do_not_draw_each_others_numbers():
    code = "import random, time\n" + ACT + "time.sleep(0.0001)\n    me.x = random.random()"
    worlds, found = [world_with(code, count=20) for _ in range(3)], {}
    threads = [
        threading.Thread(target=lambda i=i: found.update({i: digests(worlds[i], 5)}))
        for i in (0, 1)
    ]
    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    assert found[0] == found[1] == digests(worlds[2], 5)
