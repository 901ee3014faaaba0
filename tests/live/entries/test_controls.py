"""The commands that keys stand for, and the frames that show what they did."""

import math
import time

import numpy as np
import pytest
from live.living import ask, do, runs, see, until, walker

import sandbox
from sandbox.errors import InputError
from sandbox.formats.workspace import BUNDLED
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch
from sandbox.live.server.clock import Clock
from sandbox.live.source_files import write_constant
from sandbox.picture.camera import Camera


def digest_at(tick):
    world = sandbox.load("walk")
    world.step(tick)
    return world.digest()


@pytest.fixture
def still(session):
    do(session, "pause")
    do(session, "reset")
    return session


def test_stepping_by_ticks_and_by_phases(still):
    do(still, "step", 3)
    for phase in ("sense", "resolve", "act"):
        do(still, "phase")
        assert see(still, lambda frame, phase=phase: frame.phase == phase).tick == 3
    do(still, "phase")
    do(still, "phase")
    do(still, "step")
    assert ask(still, "world.digest()") == digest_at(5)
    do(still, "phase")
    assert ask(still, "world.digest()") == digest_at(5)  # an entry never sees half a tick


def test_scrubbing_back_and_forth(still):
    do(still, "step", 30)
    do(still, "set_parameter", "walker", "STRIDE", 2)
    do(still, "step", 10)
    last = ask(still, "world.digest()")
    for tick in (10, 25, 3):
        do(still, "seek", tick)
        assert ask(still, "world.digest()") == digest_at(tick)
    assert see(still, lambda frame: frame.tick == 3).span == (0, 40)
    do(still, "seek", 40)
    assert ask(still, "world.digest()") == last


def test_frames_come_only_when_taken_and_when_there_is_something_new(still):
    frames = []
    see(still, lambda frame: frame.paused and frame.tick == 0)
    still.on_frame.append(count := lambda: frames.append(still.frame.tick))
    do(still, "step", 1)
    see(still, lambda frame: frame.tick == 1)
    do(still, "set_rate", math.inf)
    do(still, "resume")
    until(lambda: ask(still, "world.tick") > 200)
    still.on_frame.remove(count)
    assert len(frames) < 6
    still.look(Camera(columns=40, rows=10))
    until(lambda: still.frame.camera)
    assert see(still, lambda frame: frame.picture and frame.tick > 200).picture.size == [40, 20]
    still.look(None)


def test_a_parameter_is_typed_faded_and_written_back(session, file):
    do(session, "fade", "walker", "STRIDE", 2.2)
    assert ask(session, "world.params('walker').STRIDE") == 2
    do(session, "type_parameter", "walker", "STRIDE", " 3 ")
    frame = see(session, lambda frame: frame.parameters[0].value == 3)
    assert frame.parameters[0].in_file == "1"
    do(session, "write_parameter", "walker", "STRIDE")
    assert file.read_text() == walker().replace("STRIDE = 1", "STRIDE = 3")
    see(session, lambda frame: frame.parameters[0].in_file == "3")


def test_writing_a_constant_keeps_every_other_byte(tmp_path):
    file = tmp_path / "odd.py"
    text = "\ufeff# né\r\nÉ, B = 'é', {}  # keep\r\nC: int = [\r\n 1]\r\n"
    file.write_bytes(text.format(2).encode())
    write_constant(file, "B", "-7.5")
    assert file.read_bytes() == text.format(-7.5).encode()
    with pytest.raises(InputError, match="no line `D = "):
        write_constant(file, "D", "1")


def test_a_field_is_edited_as_text_that_is_never_run(still):
    do(still, "set_field", 2, "name", "0.25")
    do(still, "set_field", 2, "pos", "Vec(3, 4)")
    do(still, "set_field", 2, "note", "world.reset()")
    assert ask(still, "a = world.agent(2); a.name, tuple(a.pos), a.note") == (
        0.25,
        (3, 4),
        "world.reset()",
    )


def test_a_bundled_file_is_copied_before_it_is_edited(session, file):
    do(session, "load", "runaway")
    do(session, "set_parameter", "runaway", "TURN", 45)
    copy = file.parent / "runaway.py"
    assert do(session, "editable", "runaway") == str(copy)
    assert copy.read_bytes() == (BUNDLED / "behaviours/runaway.py").read_bytes()
    copy.write_text(copy.read_text() + "\nEXTRA = 5\n")
    frame = see(session, lambda frame: "EXTRA" in [each.name for each in frame.parameters])
    assert {each.name: each.value for each in frame.parameters}["TURN"] == 45


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("load", "wlak"), "did you mean 'walk'"),
        (("save", "nowhere/at/all.npz"), "nowhere"),
        (("set_rate", 0), "above 0"),
        (("set_rate", math.nan), "above 0"),
        (("set_tempo", 120, 0), "whole number"),
        (("set_volume", 7), "0 to 1"),
        (("set_parameter", "walker", "STRIED", 1), "STRIDE"),
        (("set_field", 999, "age", "1"), "999"),
        (("dance",), "dance"),
    ],
)
def test_a_bad_command_is_news_and_the_world_is_untouched(still, command, cause):
    assert cause in still.do(*command).result(30).error
    assert still.news[-1].level == "error" and cause in still.news[-1].text
    assert ask(still, "world.digest(), len(world.errors)") == (digest_at(0), 0)


def test_a_rate_that_makes_no_sense_is_not_obeyed(session):
    assert "above 0" in session.evaluate("world.rate = 'fast'").result(30).error
    assert ask(session, "world.rate") == 100


def test_a_new_tempo_begins_where_the_last_tick_of_the_old_one_ends():
    clock = Clock()
    for due in (10, 10.125):
        assert clock.strike(8, due + 0.01 * (due > 10)) == due
        clock.keep_length(8)
    assert clock.due(16, 10.2) == clock.strike(16, 10.26) == 10.25
    assert clock.due(16, 10.27) == 10.3125
    clock.keep_length(0.1)
    assert clock.strike(30, 11) == 11  # nobody waits ten seconds for a faster rate


def test_bleeps_are_stamped_on_the_beat_through_a_reload(session, file):
    heard = []
    do(session, "set_tempo", 300)
    session.on_sounds.append(heard.append)
    for pitch in (220, 330):
        file.write_text(walker() + f"    me.bleep({pitch})\n")
        until(lambda pitch=pitch: sum(s.freq == pitch for e in [*heard] for _, s in e.timed) > 3)
    do(session, "mute")
    until(lambda: heard[-1].volume == 0)
    do(session, "mute", False)
    session.on_sounds.remove(heard.append)
    beats = np.diff([each.due for each in heard if each.timed]) * 20
    assert np.allclose(beats, beats.round()) and beats.min() > 0.5
    assert abs(heard[-1].due - time.monotonic()) < 30


def test_the_clock_makes_up_a_little_lateness_and_skips_a_lot():
    clock = Clock()
    struck = [clock.strike(8, now) for now in (10, 10.13, 10.4, 10.41, 20.01)]
    assert struck == pytest.approx([10, 10.125, 10.25, 10.375, 20])


def test_a_replay_shows_the_span_of_the_world_that_is_playing(workspace):
    with Session(Launch("walk", record_as="gig", paused=True)) as session:
        do(session, "step", 30)
        ask(session, "world.rewind(10)")
        ask(session, "live.load('walk'); world.pause()")
        do(session, "step", 5)
    with Session(Launch("sessions/gig", record=False, replay_to=25)) as session:
        shown = see(session, lambda frame: frame.tick == 25).replay
        assert (shown.first, shown.last) == (0, 30)
    with Session(Launch("sessions/gig", record=False, replay_to=25, plays_on=True)) as session:
        shown = see(session, lambda frame: frame.paused and frame.tick == 5).replay
        assert (shown.first, shown.last) == (0, 5)


def test_a_session_is_recorded_replayed_and_taken_over(workspace):
    with Session(Launch("walk", record_as="gig")) as session:
        (workspace / "behaviours/walker.py").write_text(walker(1))
        runs(session, 1)
        ask(session, "world.add('walker', count=3); None")
        assert session.evaluate("import os; os._exit(1)").result(30).error
        do(session, "step", 5)
        last, digest = ask(session, "world.tick, world.digest()")
        recording = session.frame.recording
    with Session(Launch(recording, record=False)) as session:
        frame = see(session, lambda frame: frame.paused and frame.tick == last)
        assert "me.mark = 1" in frame.replay.source and "me.mark = 1" not in frame.replay.before
        assert ask(session, "world.digest()") == digest
        assert session.take_frame().replay
        ask(session, "world.params('walker').STRIDE = 2; world.resume()")
        see(session, lambda frame: frame.replay is None and frame.tick > last)
