"""The player's timing, through a sound card and a clock that the test turns by hand."""

import threading
from types import SimpleNamespace

import miniaudio
import numpy as np
import pytest
from sound.listening import (
    RATE,
    at,
    bleep,
    onsets,
    pitch,
    rms,
    sample,
    sharpest_corner,
    sine,
    wait_for,
    write_sample,
)

from sandbox.formats.workspace import behaviour_folders
from sandbox.sound.outputs.device import DeviceFeeder
from sandbox.sound.samples import decoding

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
    monkeypatch.setattr("sandbox.sound.samples.loader.time", clock)
    return card


@pytest.fixture
def said():
    return []


@pytest.fixture
def player(card, said):
    player = DeviceFeeder(said.append)
    player.folders = behaviour_folders(None)
    assert player.play(at(card.due))
    card.run(0.2)
    yield player
    player.close()


def wait_for_samples(player):
    """The card's clock stands still meanwhile."""
    wait_for(lambda: any(table for each in list(player._waiting) for _, _, table in each))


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


def test_a_backlog_comes_in_where_it_would_have_got_to(card, player):
    player.play(at(card.due - 1, bleep(137, amp=1, length=1.5)))
    player.play(at(card.due, bleep(amp=1e-9)))
    card.periods.clear()
    card.run(1)
    assert np.flatnonzero(card.heard[:, 0])[-1] == pytest.approx(0.56 * RATE, abs=8)
    assert sharpest_corner(card.heard) < 0.001


def test_a_kind_is_muted_from_the_given_time_and_can_come_back(card, player):
    card.periods.clear()
    player.play(at(card.due, bleep(130, length=10, kind="drone")))
    player.set_levels({"drone": 0}, card.due + 0.1)
    card.run(6)
    player.rest_if_idle()
    assert np.flatnonzero(card.heard[:, 0])[-1] == pytest.approx(0.18 * RATE, abs=8)
    player.set_levels({}, card.due)
    card.run(0.2)
    assert onsets(card.heard)[1:] == pytest.approx([6.06 * RATE], abs=32)


def test_a_slow_sample_holds_up_no_other_sound_and_joins_in_time(card, player, monkeypatch):
    def decode(path, real=decoding.decode):
        assert path.stem != "loop" or read.wait(20)
        return real(path)

    read = threading.Event()
    monkeypatch.setattr(decoding, "decode", decode)
    write_sample("samples/loop.wav", sine(137, 3))
    card.periods.clear()
    player.play(at(card.due, sample("loop"), sample("rs", pan=1), bleep(2000, pan=-1)))
    wait_for_samples(player)
    card.run(0.2)
    for side in card.heard.T:
        assert onsets(side[:, None]) == pytest.approx([0.06 * RATE], abs=8)
    read.set()
    wait_for_samples(player)
    card.periods.clear()
    card.run(0.2)
    expected = 0.7 / 2**0.5 * sine(137, 3)[round(0.14 * RATE) :]
    assert card.heard[960:, 0] == pytest.approx(expected[960:9600], abs=0.001)
    assert np.abs(np.diff(card.heard[:, 0], 2)).max() < 0.001


def test_samples_are_added_changed_broken_mended_and_removed_while_playing(card, player, said):
    def heard():
        card.periods.clear()
        player.play(at(card.due, sample("cp")))
        wait_for_samples(player)
        card.run(0.4)
        return pitch(card.heard[:, 0])

    def notices(name):
        before = len(said)
        for _ in range(3):
            player.play(at(card.due, sample(name), sample("rs")))
            wait_for(lambda: len(said) > before)
            wait_for_samples(player)
            card.run(0.4)
        return said[before:]

    bundled = heard()
    for freq in (300, 500):
        file = write_sample("samples/cp.wav", sine(freq, freq / 2000))
        assert heard() == freq
    for _ in range(2):
        file.write_text("not a sound")
        [notice] = notices("cp")
        assert notice.startswith(f"{file}: this sample cannot be played")
        write_sample(file, sine(700))
        assert heard() == 700
    file.unlink()
    assert heard() == bundled
