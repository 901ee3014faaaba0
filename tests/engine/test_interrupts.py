"""A tick is whole wherever Ctrl-C lands. A trace function delivers it at one call after another."""

import itertools
import signal
import subprocess
import sys

import pytest
from making import both_tiers, world_with, write

BUSY = """
    from sandbox import one_at_a_time
    def init(me, world):
        me.age = 0
    def sense(me, world):
        me.intend(me.pos + me.random_direction())
    def act(me, world):
        me.age += 1
        world.heat[me.pos] += 1
        if me.id % 2:
            world.heat[0, 0] *= 0.5
        if me.granted:
            me.pos = me.intended
        if me.id == world.tick:
            me.spawn()
            me.die()
    @one_at_a_time
    def jostle(me, world):
        me.pos += me.random_direction()
        world.heat[me.pos] += 1
        if me.id == world.tick + 1:
            me.spawn()
            me.nearest().age += 1
    def update(world):
        world.vars.ticks = world.tick + 1
        world.add("bug")
"""


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def at_once():
    """As another thread ends a call, which no handler can put off."""
    raise KeyboardInterrupt


def interrupted(action, interrupt, calls, when=lambda: True):
    """Whether the action made that many calls, and so was interrupted."""
    count = itertools.count()

    def trace(frame, event, _):
        if when() and next(count) == calls:
            sys.settrace(None)
            interrupt()

    sys.settrace(trace)
    try:
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    assert next(count) <= calls, "the interrupt was swallowed"
    return False


def busy(tier="interpreted"):
    world = world_with(BUSY, count=3, tier=tier, layers={"heat": {"diffuse": 0.1}})
    world.step(3)
    return world


@both_tiers
@pytest.mark.parametrize("interrupt", [ctrl_c, at_once])
def test_a_tick(tier, interrupt):
    world = busy(tier)
    seen = {3: world.digest()}
    for tick in (4, 5):
        world.step()
        seen[tick] = world.digest()
    guard = world._engine.runner.watchdog
    when = (lambda: True) if interrupt is ctrl_c else (lambda: guard.call)
    for calls in itertools.count(0, 17):
        world.rewind(world.tick - 3)
        if not interrupted(world.step, interrupt, calls, when):
            break
        assert world.digest() == seen[world.tick], calls
        assert world.agent(5).age == world.agents().age[world.agents().id == 5][0]
        world.step(5 - world.tick)
        assert world.digest() == seen[5], calls
    assert calls > 50 and signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize(
    "action",
    [lambda world: world.rewind(2), lambda world: world.reset(), lambda world: world.add("bug", 2)],
    ids=["rewind", "reset", "add"],
)
def test_an_edit(action):
    world = busy()
    before = world.digest()
    action(world)
    outcomes = {before, world.digest()}
    for calls in itertools.count(0, 61):
        world = busy()
        if not interrupted(lambda world=world: action(world), ctrl_c, calls):
            break
        assert world.digest() in outcomes, calls
    assert calls > 50


def test_users_code_that_never_returns_gets_it_at_once():
    code = "import signal\ndef act(me, world):\n    signal.raise_signal(2)\n    while True: pass"
    world = world_with(code, count=1, timeout=600)
    with pytest.raises(KeyboardInterrupt):
        world.step()
    assert (world.tick, world.errors) == (0, [])


def test_from_another_process():
    write("bug", "def init(me, world): me.age = 0\ndef act(me, world): me.age += 1")
    script = """
import signal, sandbox
signal.signal(signal.SIGINT, signal.default_int_handler)
world = sandbox.World(size=[200, 200], kinds={"bug": {"count": 20_000}})
def update(world):
    if world.tick == start + 3:
        print("running", flush=True)
world.step()
for _ in range(25):
    start = world.tick
    world._engine.listeners[:] = [lambda report: update(world)]
    try:
        world.step(10**9)
    except KeyboardInterrupt:
        print(set(world.agents().age.tolist()) == {world.agent(0).age} == {world.tick}, flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        answers = []
        for line in process.stdout:
            if line == b"running\n":
                process.send_signal(signal.SIGINT)
            else:
                answers.append(line)
    assert answers == [b"True\n"] * 25


def test_a_debugger_can_follow_after_a_timeout():
    write("bug", "def act(me, world):\n    while True: pass")
    script = """
import sys, sandbox
world = sandbox.World(size=[3], timeout=0.1, tier="interpreted", kinds={"bug": {"count": 1}})
try:
    world.step()
except sandbox.BehaviourError:
    sys.settrace(lambda *_: None)
    print(world.count("bug"))
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"1\n"
