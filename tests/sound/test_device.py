"""The player's timing, through a sound card and a clock that the test turns by hand."""

from types import SimpleNamespace

import miniaudio
import numpy as np
import pytest
from sound.listening import RATE, at, bleep, onsets, pitch, rms, sharpest_corner

from sandbox.sound.outputs.device import DeviceFeeder

PERIOD = 960


class Card:
    """A device and a clock. `run` asks for sound as a driver does, each time a little late."""

    def __init__(self):
        self.now = self.due = 1000.0
        self.running = False
        self.periods = []
        self.random = np.random.default_rng(3)

    def start(self, stream):
        self.stream, self.running = stream, True

    def close(self):
        self.running = False

    def run(self, seconds, jitter=0.0, speed=1.0):
        for _ in range(round(seconds * RATE / PERIOD)):
            self.now = self.due + jitter * self.random.random() ** 3
            self.periods.append(np.frombuffer(self.stream.send(PERIOD), np.float32).reshape(-1, 2))
            self.due += PERIOD / RATE / speed

    @property
    def heard(self):
        return np.concatenate(self.periods)


@pytest.fixture
def card(monkeypatch):
    card = Card()
    monkeypatch.setattr(miniaudio, "PlaybackDevice", lambda *_, **__: card)
    clock = SimpleNamespace(monotonic=lambda: card.now, sleep=card.run)
    monkeypatch.setattr("sandbox.sound.outputs.device.time", clock)
    return card


@pytest.fixture
def player(card):
    player = DeviceFeeder(pytest.fail)
    assert player.play(at(card.due))
    card.run(0.2)
    return player


def test_a_bleep_sounds_at_its_pitch_and_side_a_fixed_time_after_its_beat(card, player):
    player.play(at(1000.1873, bleep(880, pan=1)))
    card.run(0.3)
    assert onsets(card.heard) == pytest.approx([(0.1873 + 0.06) * RATE], abs=8)
    assert pitch(card.heard[:, 1]) == pytest.approx(880, abs=1)
    assert rms(card.heard)[0] < 1e-6


def test_the_beat_is_steady_though_ticks_and_the_device_are_not(card, player):
    card.run(2, jitter=0.015)
    for beat in card.due + np.arange(24) / 8:
        while card.due < beat + card.random.uniform(0, 0.03):
            card.run(0.02, jitter=0.015)
        player.play(at(beat, bleep(2000, length=0.05)))
    card.run(0.2)
    assert np.diff(onsets(card.heard)) == pytest.approx([RATE / 8] * 23, abs=RATE / 2000)


@pytest.mark.parametrize("speed", [0.999, 1.001])
def test_the_delay_holds_when_the_device_clock_drifts(card, player, speed):
    card.run(60, speed=speed)
    card.periods.clear()
    player.play(at(card.due, bleep(2000)))
    card.run(0.2, speed=speed)
    assert onsets(card.heard) == pytest.approx([0.06 * RATE], abs=0.003 * RATE)


def test_after_a_stall_old_bleeps_are_dropped_and_new_ones_are_on_time(card, player):
    player.play(at(card.due, bleep(300)))
    card.due += 10
    player.play(at(card.due, bleep(2000)))
    card.periods.clear()
    card.run(0.3)
    assert onsets(card.heard) == pytest.approx([0.06 * RATE], abs=8)
    assert pitch(card.heard[:, 0]) == pytest.approx(2000, abs=1)


def test_a_late_bleep_is_played_whole(card, player):
    player.play(at(card.due - 0.15, bleep(137, amp=1)))
    card.run(0.3)
    assert np.count_nonzero(card.heard[:, 0]) == pytest.approx(0.1 * RATE, abs=8)
    assert sharpest_corner(card.heard) < 0.001


def test_volume_mute_and_closing_act_at_once_and_without_a_click(card, player):
    def level():
        card.run(0.2)
        return rms(card.heard[-RATE // 10 :])[0]

    player.play(at(card.due, bleep(130, amp=1, length=10)))
    full = level()
    player.set_volume(0.5)
    assert level() == pytest.approx(full / 2, rel=0.001)
    player.set_volume(0)
    assert level() == 0
    player.set_volume(0.5)
    assert level() == pytest.approx(full / 2, rel=0.001)
    player.close()
    assert sharpest_corner(card.heard) < 0.001
    assert not card.running


def test_the_device_is_given_back_in_a_long_silence_and_taken_again(card, player):
    player.play(at(card.due, bleep(length=10)))
    for seconds, held in [(9, True), (5, True), (2, False)]:
        card.run(seconds)
        player.rest_if_idle()
        assert card.running == held
    card.due += 0.1
    card.periods.clear()
    player.play(at(card.due, bleep(2000)))
    assert card.running
    card.run(0.2)
    assert onsets(card.heard) == pytest.approx([0.06 * RATE], abs=8)


def test_an_unplugged_device_is_replaced(card, player):
    card.running = False
    assert player.play(at(card.due, bleep(700)))
    assert card.running
    card.run(0.2)
    assert pitch(card.heard[:, 0]) == pytest.approx(700, abs=1)
