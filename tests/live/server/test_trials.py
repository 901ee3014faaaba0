"""Slow code in a world that sounds. Its timeout is far off, so only a trial can keep it playing."""

import os
import signal
from pathlib import Path

import pytest
from live.living import alive, ask, do, enter, furnish, runs, see, until, walker

from sandbox.api.history.replay import Replay
from sandbox.api.world import engine_of
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch

HEAD = "import itertools, os, time\nfrom sandbox import one_at_a_time\n"
SPIN = "    while True: x = 1\n"
# It lasts until the test makes a file, and leaves the id of each process that runs it.
GATED = """\
    open(f"ran in {os.getpid()}", "w").close()
    while not os.path.exists("gate"): time.sleep(0.01)
"""
ACT = "def act(me, world):\n    me.age += 1\n    me.mark = 1\n"
LATER = f"{ACT}    if me.id != 7 or me.name < 2: me.name += 0.25; return\n{SPIN}"
LOOPS = {
    "act, asleep": f"{ACT}    while True: time.sleep(900)\n",
    "sense": f"{ACT}def sense(me, world):\n{SPIN}",
    "turn": f"{ACT}@one_at_a_time\ndef turn(me, world):\n{SPIN}",
    "init": f"{ACT}def init(me, world):\n    me.new = 0\n{SPIN}",
    "update": f"{ACT}def update(world):\n{SPIN}",
}


def sounding(mark=0):
    return f"{HEAD}{walker(mark)}    me.bleep(220 + me.mark)\n"


def furnished(folder, timeout=900):
    file = furnish(folder, timeout=timeout)
    file.write_text(sounding())
    for each in [*folder.glob("ran in *"), *folder.glob("gate")]:
        each.unlink()
    return file


def play(session, file, timeout=900):
    furnished(file.parent.parent, timeout)
    do(session, "load", "walk")
    see(session, lambda frame: frame.tick > 1)
    session.news.clear()


def said(session, words):
    return until(lambda: [news for news in list(session.news) if words in news.text])


def plays_on(session):
    """Under the first version, and with every tick whole."""
    tick = said(session, "plays on while the new code is tried")[-1].tick
    see(session, lambda frame: frame.tick > tick + 2)
    runs(session, 0)
    assert ask(session, "set(world.agents('walker').age.tolist()) == {world.tick}")


def trial_process(session):
    def others():
        return {int(path.name.split()[-1]) for path in Path().glob("ran in *")} - {session.pid}

    (pid,) = until(others)
    return pid


@pytest.mark.parametrize("place", LOOPS)
def test_the_old_version_plays_on_through_a_saved_loop(session, file, place):
    play(session, file)
    file.write_text(sounding() + LOOPS[place])
    plays_on(session)
    assert not session.frame.errors
    assert "new" not in ask(session, "dir(world.agent(0))")


def test_the_old_version_plays_on_through_typed_loops(session, file):
    play(session, file)
    ask(session, f"def sense(me, world):\n{SPIN}world.behaviour('walker').sense = sense")
    plays_on(session)

    session.news.clear()
    typed = f"def init(me, world):\n    me.new = 0\n{SPIN}world.behaviour('walker').init = init"
    entry = session.evaluate(f"world.add('walker', count=1)\n{typed}")
    plays_on(session)
    assert ask(session, "world.count()") == 20
    session.cancel(entry)
    assert "cancelled" in entry.result(60).error


def test_the_old_version_plays_on_through_a_sent_loop_at_the_top(session, file):
    play(session, file)
    sent = session.do("evaluate_for", "walker", "STRIDE = sum(0 for _ in itertools.count())")
    plays_on(session)
    file.write_text(sounding(2))
    assert "other code took its place" in sent.result(60).error


def test_it_goes_back_past_a_version_with_the_same_loop(session, file):
    play(session, file)
    for mark in (1, 2):
        file.write_text(f"{sounding(mark)}    while me.name > 1: x = 1\n")
        runs(session, mark)
    ask(session, "world.agent(3).name = 2")
    plays_on(session)
    assert said(session, "slow too; version 1 plays on")


def test_new_code_is_waited_for_if_the_old_can_no_longer_run(session, file):
    play(session, file)
    file.write_text(
        f"{HEAD}def act(me, world):\n    me.mark = 1\n    time.sleep(me.name // 1 / 3)\n"
    )
    runs(session, 1)
    tick = ask(session, "del world.agents('walker').age; world.agent(3).name = 1; world.tick")
    assert not see(session, lambda frame: frame.tick > tick).errors
    assert ask(session, "world.agent(3).name = 0; world.agent(3).mark") == 1


def test_kinds_that_share_a_file_go_back_together(session, file):
    play(session, file)
    ask(session, "world.add_kind('twin', 'walker'); world.add('twin', count=2); world.step()")
    file.write_text(sounding() + LATER)
    plays_on(session)
    assert len(said(session, "plays on")) == 1
    assert ask(session, "world.behaviour('twin').source") == sounding()


def test_a_loop_is_reported_at_its_line(session, file):
    play(session, file, timeout=0.5)
    file.write_text(text := sounding() + LATER)
    (problem,) = see(session, lambda frame: frame.errors).errors
    assert (problem.file, problem.line) == (str(file), len(text.splitlines()))
    assert "timeout of 0.5 s" in problem.message
    runs(session, 0)


def test_a_slow_entry_is_tried_with_the_arrays_that_it_uses_and_then_run_whole(session, file):
    play(session, file)
    ask(session, "import os, time\nSCALE = np.arange(3)")
    typed = f"def init(me, world):\n    me.new = int(SCALE[2])\n{GATED}"
    entry = session.evaluate(f"{typed}world.behaviour('walker').init = init\nworld.agent(0).new")
    plays_on(session)
    trial_process(session)
    Path("gate").touch()
    assert entry.result(60).value == "2"


def test_the_save_that_mends_a_loop_does_not_wait_for_it(session, file):
    play(session, file)
    file.write_text(f"{sounding(1)}if True:\n{GATED}")
    until(lambda: list(Path().glob("ran in *")))
    file.write_text(sounding(2) + GATED)
    pid = trial_process(session)
    file.write_text(sounding(3))
    runs(session, 3)
    until(lambda: not alive(pid))


def test_a_silent_world_waits_for_slow_code(session, file):
    file.write_text(
        f"{HEAD}{walker(1)}    time.sleep(0.3 * (me.id == 0 and me.name < 1))\n    me.name = 1\n"
    )
    runs(session, 1)
    assert not [news for news in list(session.news) if "plays on" in news.text]


def test_a_trial_begins_again_after_a_crash(session, file):
    play(session, file)
    file.write_text(sounding(1) + GATED)
    trial = trial_process(session)
    see(session, lambda frame: frame.tick > said(session, "plays on")[0].tick)
    os.kill(session.pid, signal.SIGKILL)
    until(lambda: not alive(trial))
    until(lambda: len(said(session, "plays on")) == 2)


def test_slow_code_is_taken_up_and_replays_as_it_was_heard(tmp_path):
    file, heard = furnished(tmp_path), {}
    with Session(Launch("walk")) as session:
        session.on_sounds.append(
            lambda each: each.timed and heard.update({each.tick: each.timed[0][1].freq})
        )
        see(session, lambda frame: frame.tick > 1)
        file.write_text(sounding(1) + GATED)
        plays_on(session)
        Path("gate").touch()
        runs(session, 1)
        assert enter(session, "live.pause(); world.errors").value == "[]"
        frame = see(session, lambda frame: frame.paused)
        digest = ask(session, "world.digest()")
    assert not any(alive(path.name.split()[-1]) for path in Path().glob("ran in *"))

    replay, replayed = Replay(frame.recording, tier="interpreted"), {}
    while not replay.finished:
        engine_of(replay.world).hearing = True
        replay.step()
        if (report := engine_of(replay.world).last_report).sounds:
            replayed[report.tick] = report.sounds[0].freq
    assert replay.world.digest() == digest
    assert set(heard.values()) == {220, 221}
    assert heard == {tick: freq for tick, freq in replayed.items() if tick >= min(heard)}
