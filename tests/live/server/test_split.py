"""A split stage: the left side has the run that there would have been without the edits."""

from pathlib import Path

import pytest
from live.living import ask, do, enter, runs, see, until, walker

import sandbox
from sandbox.api.history.replay import Replay
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch


def unedited(ticks, seed=None):
    world = sandbox.load("walk", seed=seed, tier="interpreted")
    world.step(ticks)
    return world.digest()


def split_at(session, tick):
    ask(session, f"world.pause(); world.reset(); world.step({tick})")
    do(session, "split")


def sides(session):
    return ask(session, "live.left.digest(), world.digest()")


def left_of(session):
    return see(session, lambda frame: frame.left).left


def test_without_an_edit_the_sides_stay_the_same(session):
    split_at(session, 3)
    do(session, "resume")
    see(session, lambda frame: frame.tick > 10)
    do(session, "pause")
    assert sides(session) == (unedited(ask(session, "world.tick")),) * 2
    left = left_of(session)
    assert (left.since, left.first_difference, left.agents, left.edits) == (3, None, 0, [])


def test_only_the_right_side_takes_a_save_and_its_first_effect_is_found(session, file):
    split_at(session, 2)
    file.write_text(walker("int(world.tick >= 6 and me.id < 3)"))
    see(session, lambda frame: frame.left.edits)
    ask(session, "world.step(20)")
    left = left_of(session)
    assert (left.first_difference, left.agents, left.names) == (7, 3, ["mark"])
    assert [name for name, *_ in left.edits] == ["walker.py"]
    file.write_text(walker())
    assert sides(session)[0] == unedited(22)


def test_an_edit_of_state_differs_at_once_unless_its_entry_fails(session):
    split_at(session, 4)
    assert enter(session, "world.agent(1).age = 99; world.step(3); 1 / 0").error
    assert sides(session) == (unedited(4),) * 2
    do(session, "step")
    assert left_of(session).first_difference is None
    ask(session, "world.remove(world.agent(1))")
    assert (left_of(session).first_difference, left_of(session).agents) == (5, 1)


def test_both_sides_scrub_and_go_on_from_before_the_split(session):
    split_at(session, 6)
    do(session, "set_parameter", "walker", "STRIDE", 2)
    do(session, "step", 4)
    ahead = sides(session)
    do(session, "seek", 2)
    assert sides(session) == (unedited(2),) * 2
    assert left_of(session).first_difference == 7
    do(session, "seek", 10)
    assert sides(session) == ahead
    do(session, "seek", 2)
    do(session, "step", 3)
    left = left_of(session)
    assert (left.since, left.first_difference, left.edits) == (2, 3, [("STRIDE", "1", "2")])
    assert sides(session)[0] == unedited(5)


def test_a_split_at_a_rewound_moment_has_no_old_future(session):
    ask(session, "world.pause(); world.reset(); world.step(9)")
    do(session, "seek", 4)
    do(session, "split")
    assert see(session, lambda frame: frame.left).span == (0, 4)


def test_a_reset_starts_both_again_and_can_be_undone(session):
    split_at(session, 5)
    ask(session, "world.params('walker').STRIDE = 3; world.step(2)")
    before = sides(session)
    ask(session, "world.reset(seed=8); world.step(3)")
    assert sides(session)[0] == unedited(3, seed=8) != sides(session)[1]
    assert (left_of(session).since, left_of(session).first_difference) == (0, 1)
    do(session, "undo")
    assert sides(session) == before


def test_keeping_the_left_side_leaves_the_saved_file_and_can_be_undone(session, file):
    split_at(session, 2)
    file.write_text(walker(5))
    see(session, lambda frame: frame.left.edits)
    do(session, "step", 2)
    before = sides(session)
    do(session, "keep", "left")
    assert ask(session, "live.left, world.paused, world.digest()") == (None, True, before[0])
    ask(session, "world.step(3); world.rewind(6)")
    assert ask(session, "set(world.agents().mark.tolist()), world.tick") == ({0}, 1)
    assert file.read_text() == walker(5)
    do(session, "undo")
    assert sides(session) == before
    do(session, "keep", "right")
    assert ask(session, "live.left, world.digest()") == (None, before[1])
    do(session, "undo")
    assert sides(session) == before


def test_the_kept_left_side_is_edited_in_its_own_file_and_takes_the_next_save(session, file):
    expected = unedited(5)
    split_at(session, 2)
    file.write_text(walker(5))
    see(session, lambda frame: frame.left.edits)
    do(session, "keep", "left")
    assert do(session, "file_to_show", "walker") == str(file)
    assert do(session, "typed_over", str(file)) == walker()
    assert ask(session, "world.step(3); world.digest()") == expected
    assert not [*file.parent.glob("walker_*")]
    file.write_text(walker(6))
    do(session, "resume")
    runs(session, 6)


def test_a_log_has_each_tick_once_whichever_side_is_kept(session, file):
    logging = "log = open('log.txt', 'w', 1)\ndef update(world): print(world.tick, file=log)"
    do(session, "pause")
    file.write_text(walker() + logging)
    do(session, "load", "walk")
    do(session, "pause")
    start = ask(session, "world.tick")
    for command in [("split",), ("keep", "left"), ("split",), ("keep", "right"), ("pause",)]:
        do(session, "step", 2)
        do(session, *command)
    assert Path("log.txt").read_text().split() == [*map(str, range(start + 10))]


def test_the_right_side_goes_on_when_the_left_one_fails(session, file):
    file.write_text(walker("1 // (9 - world.tick)"))
    do(session, "pause")
    do(session, "load", "walk")
    split_at(session, 2)
    file.write_text(walker(4))
    see(session, lambda frame: frame.left.edits)
    do(session, "step", 12)
    runs(session, 4)
    left = left_of(session)
    assert (left.tick, ask(session, "world.tick")) == (9, 14)
    assert "ZeroDivisionError" in left.ended
    do(session, "seek", 5)
    assert (left_of(session).tick, left_of(session).ended) == (5, "")


def test_what_cannot_be_done_is_said(session):
    assert "not split" in session.do("keep", "left").result(30).error
    do(session, "split")
    assert "already" in session.do("split").result(30).error
    assert '"left" or "right"' in enter(session, "live.keep('both')").error
    do(session, "load", "walk")
    assert ask(session, "live.left is None")


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_split_outlives_a_crash_and_the_recording_follows_the_kept_side(workspace, side):
    with Session(Launch("walk", paused=True, tier="interpreted", record_as="take")) as session:
        do(session, "step", 3)
        do(session, "split")
        do(session, "set_parameter", "walker", "STRIDE", 2)
        ask(session, "world.behaviour('walker').sense = lambda me, world: None")
        do(session, "step", 4)
        before = sides(session)
        assert enter(session, "import os; os._exit(1)").error
        assert sides(session) == before
        assert left_of(session).first_difference == 4
        do(session, "step", 2)
        do(session, "keep", side)
        do(session, "step", 2)
        last = ask(session, "world.digest()")
    replay, seen = Replay(Path("sessions/take"), "interpreted"), set()
    while not replay.finished:
        replay.step()
        seen.add(replay.world.digest())
    assert replay.world.digest() == last
    assert (last == unedited(11)) == (unedited(8) in seen) == (side == "left")


# live.pause_when


def test_the_world_pauses_at_the_first_tick_where_the_condition_holds(session):
    ask(session, "world.pause(); world.reset(); world.rate = math.inf")
    ask(session, "live.pause_when(lambda: world.agent(3).age % 37 == 36); live.resume()")
    assert see(session, lambda frame: frame.paused and not frame.will_pause).tick == 36
    ask(session, "live.pause_when(lambda w: w.tick >= 40); live.step(100)")
    assert ask(session, "world.tick") == 40
    ask(session, "live.pause_when(lambda: True); live.pause_when(None); live.step(5)")
    assert ask(session, "world.tick") == 45


def test_a_condition_that_reads_a_layer_makes_no_edit(session):
    ask(session, "world.pause(); world.add_layer('heat', 1.0); None")
    ask(session, "live.pause_when(lambda: world.heat.sum() < 0)")
    before = ask(session, "world._engine.revision")
    do(session, "step", 3)
    assert ask(session, "live.pause_when(None); world._engine.revision") == before


@pytest.mark.parametrize(
    ("body", "said"),
    [("return 1 / 0", "ZeroDivisionError"), ("while True: pass", "longer than live.timeout")],
)
def test_a_condition_that_fails_pauses_and_says_so(session, body, said):
    ask(session, "world.pause(); world.reset()")
    ask(session, f"def late():\n    if world.tick > 2:\n        {body}")
    ask(session, "live.pause_when(late); live.resume(); live.timeout = 0.5")
    until(lambda: any(said in each.text for each in session.news))
    assert ask(session, "live.timeout = None; world.paused, world.tick") == (True, 3)


def test_a_condition_must_be_a_function(session):
    assert "lambda" in enter(session, "live.pause_when(world.tick > 3)").error
