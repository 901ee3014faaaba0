"""A take is replayed and rendered at the rate at which it was played."""

import math
import wave
from pathlib import Path

import pytest
from live.living import ask, command, do, see, walker

from sandbox.api.history.replay import Replay
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch


def rates(path):
    """Of each tick, as it is run again."""
    replay, found = Replay(Path(path), "interpreted"), []
    while not replay.finished:
        if not replay.step():
            found.append(replay.world.rate)
    return found


def test_every_way_of_setting_the_rate_is_recorded_at_its_tick(workspace):
    (workspace / "behaviours/walker.py").write_text(walker() + "    me.bleep(440, length=0.01)\n")
    with Session(Launch("walk", record_as="take", paused=True, tier="interpreted")) as session:
        do(session, "set_tempo", 120)
        do(session, "step", 8)
        do(session, "phase")
        do(session, "set_rate", 4)
        assert see(session, lambda frame: frame.rate == 4).phase == "sense"
        do(session, "step", 3)
        ask(session, "live.set_rate(10); world.step(2); live.set_tempo(300); world.step(2)")
        ask(session, "world.rate = 5; live.step(2); world.rate = 2")
        do(session, "step")
        do(session, "set_rate", math.inf)
        do(session, "step")
        ask(session, "live.load('walk'); world.pause()")
        do(session, "step", 2)
    played = [8] * 9 + [4, 4, 10, 10, 20, 20, 5, 5, 2, math.inf, 100, 100]
    assert rates("sessions/take") == played

    assert command("replay", "take", "--wav", "take.wav", "--to", "18").returncode == 0
    with wave.open("take.wav") as sound:
        seconds = sound.getnframes() / sound.getframerate()
    assert seconds == pytest.approx(sum(1 / rate for rate in played[:18]), abs=0.05)

    with Session(Launch("sessions/take", replay_to=3, tier="interpreted")) as session:
        assert session.frame.rate == 8
        do(session, "set_rate", 500)
        ask(session, "live.set_tempo(6000)")
        do(session, "step", 2)
        assert see(session, lambda frame: frame.tick == 5 and frame.rate == 400).replay
        do(session, "step", 7)
        assert see(session, lambda frame: frame.tick == 12).rate == 10
        do(session, "step", 8)  # as far as the load
        do(session, "step")
        assert see(session, lambda frame: frame.tick == 1 and frame.replay).rate == 100


def test_a_rate_set_between_phases_outlasts_their_tick(workspace):
    with Session(Launch("walk", paused=True, tier="interpreted")) as session:
        do(session, "phase")
        do(session, "set_rate", 4)
        assert ask(session, "world.rate") == 4  # an entry undoes the half-finished tick
