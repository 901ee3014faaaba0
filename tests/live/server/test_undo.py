"""A reset and a change of world can be undone, however they came about."""

from pathlib import Path

import pytest
from live.living import ask, do, enter, runs, see, walker

from sandbox.api.history.replay import Replay
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch
from sandbox.live.server import undo
from sandbox.live.server.player import Player
from sandbox.process.crash_log import CrashLog

TYPE = "def act(me, world):\n    me.mark += 7\nworld.behaviour('walker').act = act"
ALL = (
    "world.tick, world.digest(), world.behaviour('walker').source, world.params('walker').STRIDE,"
    "world.rate, list(world.events), world.table('measures')['tick']"
)


def build(session):
    """Returns the digest at tick 5."""
    ask(session, "world.pause(); world.reset(); world.step(5)")
    early = ask(session, "world.digest()")
    ask(session, "world.step(2); world.add('walker', count=3); world.add_kind('wisp')")
    ask(session, TYPE)
    ask(session, "world.params('walker').STRIDE = 3; world.measure('m', 1); world.step(4)")
    return early


def nothing_to_go_back_to(session):
    return "no reset" in session.do("undo").result(30).error


@pytest.mark.parametrize(
    "change",
    [
        ("reset",),
        ("load", "walk"),
        ("evaluate", "world.reset()"),
        ("evaluate", "again = world.reset; again(); world.step(20)"),
        ("evaluate", "live.load()"),
        ("evaluate", "world = sandbox.load('walk')"),
    ],
    ids=lambda change: change[-1],
)
def test_the_piece_comes_back_whole_and_so_does_the_newer_world(session, change):
    early = build(session)
    piece = ask(session, ALL)
    do(session, *change)
    assert "live.undo() goes back to tick 11 of walk" in session.news[-1].text
    assert see(session, lambda frame: frame.can_undo).marks == []
    newer = ask(session, "world.pause(); world.add_layer('new'); world.step(2); world.digest()")
    ask(session, "live.undo()")
    assert ask(session, ALL) == piece
    assert see(session, lambda frame: frame.tick == 11).marks == [7]
    ask(session, "live.redo()")
    assert ask(session, "world.digest()") == newer
    assert ask(session, "live.undo(); world.step(); int(world.agent(0).mark)") == 35
    assert ask(session, "world.rewind(7); world.digest()") == early


def test_many_resets_in_a_row_do_not_lose_the_piece(session):
    build(session)
    piece = ask(session, ALL)
    do(session, "reset")
    do(session, "reset")
    do(session, "undo")
    assert ask(session, ALL) == piece
    ask(session, "for n in range(40):\n    world.reset(); world.params('walker').STRIDE = n")
    do(session, "undo")
    do(session, "undo")
    assert ask(session, ALL) == piece


def test_a_failed_entry_leaves_the_same_worlds_to_go_to(session):
    early = build(session)
    piece = ask(session, ALL)
    do(session, "reset")
    session.news.clear()
    for code in ("live.undo(); world.rewind(9); world.step(3)", "world.step(); world.reset()"):
        assert enter(session, f"{code}; 1 / 0").error
    assert ask(session, "world.tick") == 0 and not session.news
    do(session, "undo")
    assert ask(session, ALL) == piece
    assert ask(session, "world.rewind(6); world.digest()") == early


def test_stepping_back_from_tick_0_undoes_a_reset_but_not_a_load(session):
    build(session)
    piece = ask(session, ALL)
    do(session, "reset")
    do(session, "step")
    do(session, "step_back", 5)
    assert ask(session, "world.tick") == 0
    do(session, "step_back", 1)
    assert ask(session, ALL) == piece
    ask(session, "live.load('walk'); world.pause()")
    do(session, "step_back", 1)
    assert ask(session, "world.tick") == 0


def test_a_nested_worlds_reset_and_a_world_nested_since(session):
    ask(session, "world.pause(); world.nest(sandbox.load('walk'), (1, 1)); world.step(3)")
    before = ask(session, "world.digest()")
    ask(session, "world.inner((1, 1)).reset()")
    assert ask(session, "live.undo(); world.digest()") == before
    ask(session, "old = world; live.load(); world.nest(old, (0, 0)); world.step()")
    assert ask(session, "live.undo(); world.digest()") == before


def test_a_save_made_meanwhile_is_taken_up_unless_typed_code_would_go(session, file):
    do(session, "load", None)
    file.write_text(walker(4))
    do(session, "undo")
    runs(session, 4)
    build(session)
    source = ask(session, "world.behaviour('walker').source")
    do(session, "load", "walk")
    file.write_text(walker(5))
    runs(session, 5)
    do(session, "undo")
    assert "walker.py has changed" in session.news[-1].text
    assert ask(session, "world.behaviour('walker').source") == source


@pytest.mark.parametrize("limit", [("MOST_WORLDS", 3), ("MOST_BYTES", 150_000)])
def test_memory_is_bounded_and_unedited_worlds_go_first(workspace, monkeypatch, limit):
    monkeypatch.setattr(undo, *limit)
    crash_log = CrashLog(workspace)
    stage = Player(Launch(record=False, tier="interpreted"), crash_log, lambda message: None)
    stage.undo = undo.Undo(stage)
    stage.open("walk", None, {})
    stage.world.add("walker", count=7)
    for crash_log.request in range(1, 40):  # noqa: B020
        stage.world.reset()
        stage.world.step(2)
    assert 1 < len(stage.undo.earlier) < 16
    while stage.undo.earlier:
        stage.undo.undo()
    assert stage.world.count() == 27


def test_the_recording_follows_and_a_replay_can_be_left_and_returned_to(workspace):
    with Session(Launch("walk", record_as="gig", paused=True, tier="interpreted")) as session:
        assert nothing_to_go_back_to(session)
        build(session)
        for command in ("reset", "step", "undo", "step", "redo", "step", "undo"):
            do(session, command)
        ask(session, "live.load(); world.step(2); live.undo(); world.step(3)")
        digest = ask(session, "world.digest()")
        ask(session, "live.load('sessions/gig'); live.seek(3)")
        do(session, "undo")
        assert ask(session, "world.digest()") == digest
        assert see(session, lambda frame: frame.recording and not frame.replay)
        do(session, "redo")
        do(session, "step")
        assert see(session, lambda frame: frame.tick == 4).replay
    replay = Replay(Path("sessions/gig"), "interpreted")
    while not replay.finished:
        replay.step()
    assert replay.world.digest() == digest


def test_each_new_seed_can_be_undone(session):
    build(session)
    piece = ask(session, ALL)
    first = ask(session, "world.reset(seed=8); world.digest()")
    second = ask(session, "world.reset(seed=9); world.digest()")
    assert ask(session, "live.undo(); world.seed, world.digest()") == (8, first)
    assert ask(session, "live.undo(); world.seed") == 1 and ask(session, ALL) == piece
    assert ask(session, "live.redo(); live.redo(); world.reset(); world.digest()") == second
