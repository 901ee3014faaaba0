"""Ticks that pass in machine code give all that ticks run from Python do."""

import os
import signal
import threading
import time

import numpy as np
import pytest
from making import world_with

import sandbox
from sandbox.api.world import engine_of
from sandbox.engine.code.runner import Runner

BUSY = """
    def setup(world):
        world.vars.total, world.vars.last = 0.0, 0
    def init(me, world):
        me.energy, me.mood, me.gift, me.hits = me.uniform(1, 9), "calm", 0.0, 0
        me.heading, me.friend = me.random_direction(), None
    def sense(me, world):
        me.friend, me.energy = me.nearest(radius=2), me.energy + 0.25
        me.intend(me.pos + me.heading, me.randint(0, 1))
        me.claim(me.friend, priority=me.id % 2)
        me.claim(me.pos)
    def act(me, world):
        me.energy += me.won(me.pos) + world.heat[me.pos] / 50 - 0.9
        if me.granted:
            me.pos = me.intended
        elif me.chance(0.5):
            me.pos += me.random_direction()
        for other in me.within(1.5):
            other.gift += me.energy / 37
            other.hits += 1
        if world.at(me.pos + me.heading):
            me.heading = me.random_direction()
        world.mark[me.pos + me.heading] = me.id
        world.vars.total += me.energy / 7
        world.vars.last = me.id
        if me.claimed_by and me.chance(0.2):
            me.die()
        elif world.count() < 120 and me.chance(0.2):
            me.spawn(mood="new", at=me.intended if me.chance(0.3) else None)
"""
LAYERS = {"heat": {"initial": 1.0, "diffuse": 0.3, "decay": 0.01}, "mark": {"initial": 0}}
SHAPES = {
    "grid": {"size": [14, 11]},
    "closed and shared": {"size": [9, 8], "edges": "closed", "occupancy": "multi"},
    "continuous": {"size": [12, 12], "space": "continuous"},
}


@pytest.fixture
def from_python(monkeypatch):
    """The ticks whose `act` was not part of a tick in machine code."""
    ticks, phase = [], Runner.phase

    def noted(runner, occasion, *arguments, **keywords):
        if occasion.name == "ACT" and runner.tier != "interpreted":
            ticks.append(runner.state.clock.tick)
        return phase(runner, occasion, *arguments, **keywords)

    monkeypatch.setattr(Runner, "phase", noted)
    return ticks


def seen(world):
    return world.digest(), list(world.events), repr(world.table("measures"))


def both(code, **keys):
    return (world_with(code, tier=tier, **keys) for tier in ("compiled", "interpreted"))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shape", SHAPES)
def test_state_events_and_counts_however_the_ticks_are_grouped(shape, threads, from_python):
    world, plain = both(BUSY, count=100, layers=LAYERS, threads=threads, **SHAPES[shape])
    for ticks in (1, 17, 1, 2, 19):
        world.step(ticks)
        for _ in range(ticks):
            plain.step()
        assert world.digest() == plain.digest()
    assert seen(world) == seen(plain) and len(world.events) > 300
    assert len(from_python) < 8
    for each in (world, plain):
        each.rewind(9)
    assert seen(world) == seen(plain)


def test_a_failing_update_undoes_the_part_that_passed_in_machine_code(from_python):
    code = BUSY + "    def update(world):\n        assert world.tick < 12 or world.vars.total < 0\n"
    world, plain = both(code, count=100, layers=LAYERS, size=[14, 11])
    for each in (world, plain):
        each.step(12)
        before = seen(each)
        with pytest.raises(sandbox.BehaviourError, match="AssertionError"):
            each.step()
        assert seen(each) == before
        each.vars.total = -1e9
        each.step(5)
    assert seen(world) == seen(plain) and len(from_python) < 8


def test_a_fault_in_a_late_tick_is_that_agents_and_undoes_only_that_tick():
    code = """
        def init(me, world):
            me.n = 0
        def sense(me, world):
            me.n += 1
        def act(me, world):
            me.pos += (1, 0)
            me.n += 1 + 0 // (abs(world.tick - 30) + abs(me.id - 7))
    """
    world, plain = both(code, count=20, size=[9, 9], occupancy="multi")
    with pytest.raises(sandbox.BehaviourError, match=r"bug.py:7: ZeroDivisionError.*agent 7"):
        world.step(100)
    plain.step(30)
    assert world.tick == 30 and seen(world) == seen(plain)


@pytest.mark.parametrize(
    "line",
    [
        "me.n = me.n * 2**61 // 2**61",
        "me.log('seen', n=me.n)",
        "me.become('bug')",
        "me.nearest().pos += (1, 1)",
        "me.nearest().n += 1; me.nearest().n = me.nearest().n * 2",
        "me.link(me.nearest()); me.nearest().die()",
        "me.extra = 1.5",
        "world.stop('enough')",
    ],
)
def test_what_only_python_can_do_now_and_then(line, from_python):
    code = f"""
        def init(me, world):
            me.n = 5
        def act(me, world):
            me.n += 1
            me.pos += me.random_direction()
            if me.chance(0.05):
                me.spawn()
                me.die()
            if world.tick % 20 == 15 and me.id % 3 == 0:
                {line}
    """
    world, plain = both(code, count=30, size=[9, 9])
    for each in (world, plain):
        each.step(50)
    assert seen(world) == seen(plain) and world.stopped == plain.stopped
    assert len(from_python) < 12


def test_sums_past_64_bits_and_too_many_births_are_refused_in_the_tick_that_has_them():
    for line, keys, words, tick in (
        ("world.vars.n += 2**58", {"count": 4}, "pass 64 bits", 7),
        ("me.spawn()", {"count": 1, "max_agents": 1000}, "max_agents", 9),
    ):
        code = f"def setup(world):\n    world.vars.n = 0\ndef act(me, world):\n    {line}\n"
        world = world_with(code, tier="compiled", occupancy="multi", **keys)
        with pytest.raises(sandbox.BehaviourError, match=words):
            world.step(50)
        assert world.tick == tick


def test_the_same_events_are_forgotten(monkeypatch):
    monkeypatch.setattr("sandbox.engine.store.events.MOST_BYTES", 20_000)
    code = "def act(me, world):\n    if me.chance(0.1):\n        me.spawn()\n        me.die()\n"
    world, plain = both(code, count=12, occupancy="multi")
    for ticks in (1, 90, 3, 3, 40, 40, 7):
        for each in (world, plain):
            each.step(ticks)
        if ticks in (90, 7):
            assert seen(world) == seen(plain) and world.events[0]["tick"] > 50


def test_a_listener_hears_each_tick_with_its_own_events_and_bleeps(from_python):
    code = """
        def act(me, world):
            me.pos += me.random_direction()
            if me.chance(0.2):
                me.bleep(100 + me.id)
                me.spawn()
                me.die()
    """
    heard = []
    for world in both(code, count=10, occupancy="multi"):
        engine, reports = engine_of(world), []
        engine.hearing = True
        engine.listeners.append(reports.append)
        world.step(30)
        heard.append([(r.tick, list(r.events), r.sounds, r.places.tolist()) for r in reports])
    assert heard[0] == heard[1] and len(heard[0]) == 30 and len(from_python) < 4


ENDLESS = """
    def init(me, world):
        me.n = 0
    def act(me, world):
        me.n += 1
        while world.tick == 25 and me.id == 3:
            pass
"""


def test_an_endless_loop_in_a_late_tick_times_out_at_its_line():
    world = world_with(ENDLESS, tier="compiled", count=5, timeout=0.2)
    with pytest.raises(sandbox.BehaviourError, match=r"bug.py:[56]: .*timeout.*agent 3"):
        world.step(100)
    assert world.tick == 25 and world.agents().n.tolist() == [25] * 5


def test_a_lone_agent_that_ticks_for_longer_than_the_timeout_is_not_stopped():
    code = "def act(me, world):\n    me.n = sum(i % 7 for i in range(20_000 + world.tick % 2))\n"
    world = world_with(code, tier="compiled", count=1, timeout=0.3)
    world.step(2)
    deadline = time.monotonic() + 0.7
    while time.monotonic() < deadline:
        world.step(3000)
    assert world.errors == []


@pytest.mark.parametrize("how", ["signal", "engine"])
def test_an_interrupt_ends_a_run_that_would_take_years_between_two_ticks(how):
    world = world_with(ENDLESS.replace("25", "-1"), tier="compiled", count=5)
    world.step(2)
    over = threading.Event()

    def interrupt():
        while world.tick < 1000:
            time.sleep(0.005)
        if how == "signal":
            os.kill(os.getpid(), signal.SIGINT)
        while how == "engine" and not over.wait(0.01):
            engine_of(world).interrupt()

    thread = threading.Thread(target=interrupt)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        world.step(10**15)
    over.set()
    thread.join()
    assert world.agents().n.tolist() == [world.tick] * 5


@pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="reads threads' states there")
def test_other_threads_sleep_between_ticks():
    before = set(threading.enumerate())
    world = world_with(ENDLESS, tier="compiled", count=200, size=[20, 20], threads=2)
    world.step(10)
    (helper,) = (each for each in set(threading.enumerate()) - before if each.name == "agents")

    def is_running():
        try:
            with open(f"/proc/self/task/{helper.native_id}/stat") as file:
                return file.read().rpartition(")")[2].split()[0] == "R"
        except OSError:  # it has ended
            return False

    deadline = time.monotonic() + 20
    while is_running():
        assert time.monotonic() < deadline
        time.sleep(0.001)
    world.step(10)
    assert np.all(world.agents().n == 20)


CLASHING = """
    def setup(world):
        world.vars.pot = 50
    def init(me, world):
        me.energy, me.prey, me.luck = me.uniform(1, 9), None, 0
    def sense(me, world):
        if me.chance(0.1):
            world.mark[me.pos] = 1
        me.claim(me.nearest(radius=1))
    def act(me, world):
        if world.mark[me.pos] < 3:
            world.mark[me.pos] += 1
            me.energy += 2
        else:
            world.heat[me.pos] += 0.1
            world.mark[me.pos + (1, 0)] = 0
        me.prey = world.at(me.pos) if me.chance(0.5) else me.nearest(radius=1)
        if me.prey and me.prey.energy < me.energy and me.chance(0.4):
            me.energy += me.prey.energy
            me.prey.die()
        elif me.prey and me.prey.energy > 4:
            me.prey.energy -= 1
        if me.chance(0.05) and world.vars.pot > 0:
            world.vars.pot -= 1
            me.luck += world.count() + len(me.within(2))
            me.log("lucky", pot=world.vars.pot)
        me.energy -= 0.5
        me.pos += me.random_direction()
        if me.energy < 0:
            me.die()
        elif world.count() < 120 and me.chance(0.3):
            me.energy /= 2
            me.spawn()
"""


def reruns(world):
    return engine_of(world).inspection.reruns()


@pytest.mark.parametrize("update", ["", "    def update(world):\n        world.vars.pot += 1\n"])
@pytest.mark.parametrize("shape, threads", [*zip(SHAPES, (1, 3, 2), strict=True)])
def test_calls_that_clash_run_again_within_such_ticks(shape, threads, update, from_python):
    keys = {"count": 100, "layers": LAYERS, "threads": threads} | SHAPES[shape]
    world, plain = both(CLASHING + update, **keys)
    for ticks in (1, 9, 1, 2, 27):
        for each in (world, plain):
            each.step(ticks)
        assert world.digest() == plain.digest()
        assert repr(reruns(world)) == repr(reruns(plain)) != "[]"
    assert seen(world) == seen(plain) and len(from_python) < 12


@pytest.mark.parametrize("share", [1.0, 0.3])
@pytest.mark.parametrize("risk", [0.0, 0.02])
def test_reruns_that_choose_among_all_the_living(share, risk, from_python):
    code = f"""
    def init(me, world):
        me.money = 10
    def act(me, world):
        if me.chance({risk}):
            me.spawn()
            me.choice(world.agents("bug")).die()
        if me.chance({share}):
            other = me.choice(world.agents())
            pool = me.money + other.money
            me.money = me.randint(0, pool)
            other.money = pool - me.money
    """
    world, plain = both(code, count=60, occupancy="multi")
    for each in (world, plain):
        each.step(40)
    assert seen(world) == seen(plain) and len(from_python) < 8
    assert risk or world.agents().money.sum() == 600


@pytest.mark.parametrize("update", ["", "    def update(world):\n        pass\n"])
def test_a_rerun_that_fails_undoes_the_writes_that_had_landed(update, from_python):
    code = """
    def init(me, world):
        me.n = me.gift = 0
    def act(me, world):
        me.n += 1
        if me.id > 5:
            world.heat[me.pos] += 1
            me.nearest().gift += 1
            if me.id == 10 + world.tick % 30 and world.tick > 28:
                me.die()
        else:
            before = world.mark[0, 0]
            world.mark[0, 0] = before + 1
            me.n += 0 // (before - 30 * 6 - 4)
    """.rstrip(" ")
    world, plain = both(code + update, count=50, layers=LAYERS, size=[9, 9])
    with pytest.raises(sandbox.BehaviourError, match="ZeroDivisionError"):
        world.step(100)
    plain.step(30)
    assert world.tick == 30 and seen(world) == seen(plain) and len(from_python) < 8
