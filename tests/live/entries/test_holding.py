"""With hold on, changes wait for the next bar; and the tempo that bars are counted by."""

import os
import signal

import pytest
from live.living import ask, do, enter, see, until, walker

BAR = 15
ENDLESS_BAR = 10**9
STAMP = "from sandbox import button\n@button\ndef stamp(world):\n    return world.tick\n"


@pytest.fixture
def held(session):
    """Its bar never ends, until it is given another."""
    see(session, lambda frame: frame.tick > 0)
    do(session, "set_tempo", 1200, 5, ENDLESS_BAR)
    do(session, "hold", True)
    yield session
    do(session, "hold", False)


def waiting(session, count):
    assert see(session, lambda frame: frame.held == count).hold


def test_changes_wait_in_order_for_the_first_tick_of_a_bar(held, file):
    first = held.evaluate("world.vars.at = world.tick; seen = [world.behaviour('walker').source]")
    waiting(held, 1)
    file.write_text(text := walker("me.mark or world.tick") + STAMP)
    waiting(held, 2)
    pressed = held.do("press", "stamp")
    last = held.evaluate("len(seen[0]), len(world.behaviour('walker').source), world.tick")
    waiting(held, 4)
    assert not first.done()

    do(held, "set_tempo", 1200, 5, 3)
    tick = int(pressed.result(60).value)
    assert tick % BAR == 0
    assert last.result(60).value == str((len(walker()), len(text), tick))
    assert (
        until(lambda: ask(held, "int(world.agent(0).mark)")) == tick == ask(held, "world.vars.at")
    )
    waiting(held, 0)


def test_what_only_reads_does_not_wait(held):
    change = held.evaluate("world.add('walker', count=1)")
    for code in ["world.tick", "help(world)", "print(world.agents('walker').age.mean())"]:
        assert enter(held, code).error is None
    assert "SyntaxError" in enter(held, "world.add(").error
    assert do(held, "complete", "world.ti")[1][0][0] == "tick"
    assert ask(held, "world.count()") == 20
    assert held.ask_for_the_beat().result(60).value["held"] == 1
    assert not change.done()


@pytest.mark.parametrize(
    "code",
    [
        "world.agents('walker').age += 1",
        "world.params('walker').STRIDE = 2",
        "[each.die() for each in world.agents()]",
        "live.set_tempo(90)",
        "del world.vars.absent",
        "world = sandbox.World(size=[3])",
    ],
)
def test_one_that_waits_can_be_cancelled(held, code):
    entry = held.evaluate(code)
    waiting(held, 1)
    held.cancel(entry)
    assert "cancelled" in entry.result(60).error
    waiting(held, 0)
    ask(held, "live.hold(False)")
    assert ask(held, "world.count(), world.rate, world.params('walker').STRIDE") == (20, 100, 1)


@pytest.mark.parametrize("code", ["live.hold(False)", "live.pause()"])
def test_nothing_waits_once_the_hold_or_the_ticks_have_ended(held, code):
    change = held.evaluate("world.add('walker', count=1); None")
    waiting(held, 1)
    assert held.evaluate(code) and ask(held, "world.count()") == 21
    assert change.result(60).error is None


def test_an_entry_does_not_run_in_another_world(held):
    change = held.evaluate("world.add('walker', count=1)")
    do(held, "load", "walk")
    assert "has not run" in change.result(60).error
    assert ask(held, "world.count()") == 20


def test_the_tempo_and_what_waits_outlast_a_crash(held):
    change = held.evaluate("world.add('walker', count=1); world.count()")
    waiting(held, 1)
    ask(held, "world.tick")
    os.kill(pid := held.pid, signal.SIGKILL)
    until(lambda: held.pid != pid and held.ask_for_the_beat().result(60).value)
    assert see(held, lambda frame: frame.held == 1).has_tempo
    do(held, "hold", False)
    assert change.result(60).value == "21"


def test_a_tempo_belongs_to_its_world(session):
    def has_tempo():
        return see(session, lambda frame: True).has_tempo

    assert enter(session, "live.set_tempo(90); 1 / 0").error
    assert not has_tempo()
    do(session, "set_tempo", 1200)
    do(session, "set_rate", 50)
    do(session, "reset")
    assert has_tempo()
    do(session, "load", "walk")
    assert not has_tempo()
    do(session, "undo")
    assert has_tempo()
    do(session, "redo")
    assert not has_tempo()
