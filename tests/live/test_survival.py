"""Nothing typed or saved kills a running world, or loses an agent."""

import os
import signal

import pytest
from live.living import ask, do, enter, furnish, runs, see, until, walker
from process.faults import FAULTS, HABITS, IN_TURN, furnish_habit

import sandbox
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch


def indented(code):
    return "".join(f"    {line}\n" for line in code.splitlines())


def assert_whole(session, names):
    """Every walker is there, and has acted exactly once in each tick."""
    assert ask(session, "world.agents('walker').name.tolist()") == names
    assert ask(session, "set(world.agents('walker').age.tolist()) == {world.tick}")


def hasty(session, file, count=20):
    furnish(file.parent.parent, count=count, timeout=0.3)
    do(session, "load", "walk")
    see(session, lambda frame: frame.kinds[0].count == count and frame.tick > 1)
    return ask(session, "world.agents('walker').name.tolist()")


@pytest.mark.parametrize(
    ("fault", "place"), [(fault, place) for fault in FAULTS for place in FAULTS[fault].live.split()]
)
def test_the_last_good_version_carries_on(session, file, fault, place):
    names = hasty(session, file)
    code, cause, *_ = FAULTS[fault]
    text = {
        "act": walker(1) + indented(code),
        **{name: walker(1) + opening + indented(code) for name, opening in IN_TURN.items()},
        "update": walker(1) + "def update(world):\n" + indented(code),
        "setup": walker(0) + "def setup(world):\n" + indented(code),
        "import": walker(1) + code,
        "repl": "world.remove(world.agent(3))\n" + code,
    }[place]
    if place == "repl":
        assert cause in enter(session, text).error
    else:
        file.write_text(text)
    if place == "setup" and fault != "syntax":
        see(session, lambda frame: frame.kinds[0].version > 1)
        session.do("reset")

    frame = see(session, lambda frame: frame.errors)
    problem = frame.errors[-1]
    assert cause in problem.message
    assert problem.file.startswith("<repl") if place == "repl" else problem.file == str(file)
    assert text.splitlines()[problem.line - 1].endswith("#!")
    assert ask(session, "[(e.file, e.line) for e in world.errors]") == [
        (problem.file, problem.line)
    ]
    see(session, lambda later: later.tick > frame.tick + 2)
    runs(session, 0)
    assert_whole(session, names)

    file.write_text(walker(2))
    runs(session, 2)
    assert_whole(session, names)
    assert ask(session, "len(world.errors)") == 0


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_of_scripts_is_no_fault(tmp_path, habit):
    furnish_habit(tmp_path, habit)
    with Session(Launch("w.toml", record=False, tier="interpreted")) as session:
        assert not session.frame.errors
        until(lambda: "café" in [news.text for news in list(session.news)])


def test_an_entry_gets_what_it_prints_through_a_stream_of_the_users_own(workspace):
    with Session(Launch(record=False)) as session:
        ask(session, "import io, sys; sys.stdout = io.TextIOWrapper(sys.stdout.detach(), 'utf-8')")
        assert session.evaluate("print('café')").result(60).output == "café\n"


def test_a_fault_of_our_own_is_said_once_and_the_world_goes_on(workspace):
    with Session(Launch("walk", record=False)) as session:
        ask(session, "from sandbox.live.server.recovery import Checkpoints")
        ask(session, "tries = []; Checkpoints.mend = lambda self: tries.append(1) or 1 / 0")
        until(lambda: ask(session, "len(tries)") > 1)
        tick = ask(session, "world.tick")
        until(lambda: ask(session, "world.tick") > tick)
        said = [news.text.splitlines()[0] for news in list(session.news) if news.level == "error"]
        assert said == ["a fault in sandbox itself: ZeroDivisionError('division by zero')"]


def test_one_agent_of_100_000_fails(session, file):
    do(session, "load", None)
    furnish(file.parent.parent, count=100_000)
    do(session, "load", "walk")
    see(session, lambda frame: frame.kinds and frame.tick > 0)
    file.write_text(walker("1 // (me.id - 77_777)"))
    problem = see(session, lambda frame: frame.errors).errors[0]
    assert (problem.line, problem.agent) == (12, 77_777)
    runs(session, 0)
    ages = "world.agents('walker').age"
    assert ask(session, f"int(({ages} == world.tick).sum())") == 100_000


def test_a_killed_engine_goes_on_exactly_with_every_edit(session):
    ask(session, "world.pause(); world.reset(); world.step(5); world.rate = 50")
    ask(session, "world.params('walker').STRIDE = 3; world.add('walker', count=2); None")
    do(session, "step", 7)
    pid = session.pid
    os.kill(pid, signal.SIGKILL)
    until(lambda: session.pid != pid)

    unbroken = sandbox.load("walk")
    unbroken.step(5)
    unbroken.params("walker").STRIDE = 3
    unbroken.add("walker", count=2)
    unbroken.step(7)
    assert ask(session, "world.digest(), world.paused, world.rate") == (unbroken.digest(), True, 50)
    assert any("SIGKILL" in news.text for news in session.news)


def test_it_restarts_though_the_previous_version_read_a_file_that_is_gone(session, file):
    names = ask(session, "world.agents('walker').name.tolist()")
    (data := file.parent.parent / "mark.txt").write_text("3")
    file.write_text("MARK = int(open('mark.txt').read())\n" + walker("MARK"))
    runs(session, 3)
    file.write_text(walker(4))
    runs(session, 4)
    data.unlink()
    os.kill(pid := session.pid, signal.SIGKILL)
    until(lambda: session.pid != pid)
    tick = ask(session, "world.tick")
    see(session, lambda frame: frame.tick > tick + 2)
    runs(session, 4)
    assert_whole(session, names)
    assert ["SIGKILL" in each for each in ask(session, "list(map(str, world.errors))")] == [True]


@pytest.mark.parametrize(
    "death", ["os._exit(1)", "os.kill(os.getpid(), 9)", "os.killpg(os.getpid(), 9)"]
)
def test_a_version_that_had_been_good_kills_the_process_later(session, file, death):
    names = ask(session, "world.agents('walker').name.tolist()")
    see(session, lambda frame: frame.tick > 1)
    file.write_text("import os\n" + walker("me.mark + 1") + f"    if me.mark == 9: {death}\n")
    # A death that leaves no stack has no line until its tick has been run again, and traced.
    problem = see(session, lambda frame: frame.errors and frame.errors[0].file).errors[0]
    assert (problem.file, problem.line) == (str(file), 15)
    runs(session, 0)
    assert_whole(session, names)


@pytest.mark.parametrize("fault", ["exception", "os._exit"])
def test_with_no_good_version_the_world_waits_for_a_save(session, file, fault):
    do(session, "load", None)
    file.write_text(walker(1) + indented(FAULTS[fault][0]))
    do(session, "load", "walk")
    frame = see(session, lambda frame: frame.errors and frame.paused)
    assert (frame.tick, frame.kinds[0].count, frame.errors[0].line) == (0, 20, 14)
    file.write_text(walker(2))
    runs(session, 2)


@pytest.mark.parametrize("fault", ["syntax", "crash"])
def test_a_world_that_is_broken_from_the_start_opens_when_it_is_mended(workspace, fault):
    file = workspace / "behaviours/walker.py"
    file.write_text(walker() + FAULTS[fault][0])
    with Session(Launch("walk", record=False)) as session:
        assert (session.frame.errors[0].file, session.frame.errors[0].line) == (str(file), 14)
        file.write_text(walker(4))
        see(session, lambda frame: frame.kinds and frame.kinds[0].count == 20 and not frame.errors)
        runs(session, 4)


def test_a_save_that_crashes_a_single_step_is_set_aside(session, file):
    do(session, "step")
    file.write_text(walker(1) + indented(FAULTS["crash"][0]))
    tick = see(session, lambda frame: frame.kinds[0].version == 2).tick
    assert "walker.py:14" in session.do("step").result(60).error
    do(session, "step")
    assert ask(session, "world.tick, world.paused, len(world.errors)") == (tick + 1, True, 1)


def test_a_mend_that_is_saved_while_the_engine_is_stuck_is_not_blamed(session, file):
    names = hasty(session, file)
    file.write_text(walker(1) + "    open('stuck', 'w').close(); import time; time.sleep(999)\n")
    until((file.parent.parent / "stuck").exists)
    file.write_text(walker(2))
    runs(session, 2)
    assert_whole(session, names)


def test_a_world_that_is_being_opened_has_its_own_timeout(session, file):
    hasty(session, file)
    (file.parent / "slow.py").write_text("import time\ndef setup(world): time.sleep(1.7)\n")
    (file.parent / "slow.toml").write_text('size = [3]\nrules = "slow"\n')
    do(session, "load", "behaviours/slow.toml")
    assert ask(session, "len(world.errors), tuple(world.size)") == (0, (3,))


def test_runaway_spawning_pauses_the_world_whole(session, file):
    preset = file.parent.parent / "worlds/walk.toml"
    preset.write_text("max_agents = 1000\n" + preset.read_text())
    do(session, "load", "walk")
    file.write_text(walker(1) + "    me.spawn()\n")
    frame = see(session, lambda frame: frame.paused)
    assert frame.kinds[0].count == 640
    assert any("max_agents" in news.text for news in session.news)
    file.write_text(walker(2))
    runs(session, 2)


def test_a_flood_of_print_is_throttled(session, file):
    file.write_text(walker(1) + "    for _ in range(100): print('noise', me.id)\n")
    until(lambda: any("more lines" in news.text for news in list(session.news)))
    runs(session, 1)
    assert 0 < sum(news.text.startswith("noise") for news in list(session.news)) < 200
    assert ask(session, "len(world.errors)") == 0
