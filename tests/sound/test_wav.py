"""What the mixer sounds like, measured in the WAV files it renders."""

import math

import numpy as np
import pytest
from sound.listening import (
    NOISE,
    RATE,
    SAW,
    SINE,
    SQUARE,
    TRIANGLE,
    bleep,
    onsets,
    pitch,
    read_wav,
    rms,
    share,
    sharpest_corner,
    tick,
)

from sandbox.sound.outputs.wav import WavWriter


@pytest.fixture
def render(tmp_path):
    def render(*ticks, rate=30):
        with WavWriter(tmp_path / "out.wav", rate) as writer:
            for each in ticks:
                writer(each)
        return read_wav(tmp_path / "out.wav")

    return render


@pytest.mark.parametrize("wave", [SINE, TRIANGLE, SQUARE, SAW])
@pytest.mark.parametrize("freq", [55, 440, 1234, 15_000])
def test_a_bleep_has_its_pitch(render, freq, wave):
    samples = render(tick(bleep(freq, length=0.5, wave=wave)))
    assert pitch(samples[:, 0]) == pytest.approx(freq, abs=1)


def test_two_bleeps_keep_to_their_sides(render):
    left, right = render(tick(bleep(300, pan=-1), bleep(900, pan=1))).T
    assert share(left, 250, 350) > 0.9999
    assert share(right, 850, 950) > 0.9999


def test_panning_moves_the_sound_and_keeps_its_power(render):
    levels = np.array([rms(render(tick(bleep(pan=pan)))) for pan in (-1, -0.5, 0, 0.5, 1)])
    assert (np.diff(levels[:, 0]) < 0).all()
    assert levels[:, 1] == pytest.approx(levels[::-1, 0], abs=1e-4)
    assert np.hypot(*levels.T) == pytest.approx(levels[0, 0], rel=1e-3)


def test_loudness_follows_amp(render):
    full, quarter = (rms(render(tick(bleep(amp=amp, pan=-1))))[0] for amp in (1, 0.25))
    assert quarter / full == pytest.approx(0.25, rel=1e-3)


def test_a_bleep_lasts_its_length_past_the_end_of_the_run(render):
    samples = render(tick(bleep(length=0.75)))
    assert len(samples) == 0.75 * RATE
    assert np.abs(samples[round(0.7 * RATE) :]).max() > 0.005


@pytest.mark.parametrize(
    ("wave", "second", "third"),
    [(SINE, 0, 0), (TRIANGLE, 0, 1 / 9), (SQUARE, 0, 1 / 3), (SAW, 1 / 2, 1 / 3)],
)
def test_a_wave_has_the_harmonics_of_its_fourier_series(render, wave, second, third):
    channel = render(tick(bleep(500, length=0.5, wave=wave)))[:, 0]
    strengths = np.sqrt([share(channel, 500 * k - 50, 500 * k + 50) for k in (1, 2, 3)])
    assert strengths[1:] / strengths[0] == pytest.approx([second, third], abs=0.002)


def test_a_high_saw_has_no_aliases(render):
    channel = render(tick(bleep(3100, length=0.5, wave=SAW)))[:, 0]
    assert sum(share(channel, 3100 * k - 50, 3100 * k + 50) for k in range(1, 8)) > 0.99999


@pytest.mark.parametrize("freq", [200, 4000])
def test_noise_is_a_wide_band_about_its_pitch(render, freq):
    channel = render(tick(bleep(freq, length=1, wave=NOISE)))[:, 0]
    assert share(channel, freq / 4, freq * 4) > 0.9
    assert share(channel, freq * 0.95, freq * 1.05) < 0.2


def test_bleeps_start_on_their_ticks_through_a_change_of_rate(tmp_path):
    with WavWriter(tmp_path / "out.wav", 8) as writer:
        for rate, sounding in [
            (8, 1),
            (8, 0),
            (8, 1),
            (2, 1),
            (2, 1),
            (math.inf, 1),
            (2, 1),
            (2, 0),
        ]:
            writer.rate = rate
            writer(tick(*[bleep(2000, length=0.02)] * sounding))
    samples = read_wav(tmp_path / "out.wav")
    starts = np.array([0, 0.25, 0.375, 0.875, 1.375, 1.375 + 1 / 30])
    assert onsets(samples) == pytest.approx(starts * RATE, abs=8)
    assert len(samples) == round((starts[-1] + 1) * RATE)


@pytest.mark.parametrize("length", [0.01, 0.013, 0.1])
def test_a_bleep_starts_and_ends_without_a_click(render, length):
    samples = render(tick(), tick(bleep(137, amp=1, length=length)), tick())
    assert np.abs(samples).max() > 0.3
    assert sharpest_corner(samples) < 0.001


@pytest.mark.parametrize("rate", [30, 2000])
def test_a_thousand_bleeps_a_tick_neither_clip_nor_click(render, rate):
    random = np.random.default_rng(1)
    crowds = [random.uniform((60, -1), (200, 1), (1000, 2)).tolist() for _ in range(7)]
    crowds = [tick(*[bleep(freq, 1, 0.5, pan) for freq, pan in crowd]) for crowd in crowds]
    ticks = [crowds[i % 7] for i in range(rate // 2)]
    samples = render(tick(), *ticks, rate=rate)
    assert 0.5 < np.abs(samples).max() <= 0.9
    assert sharpest_corner(samples) < 0.02
    assert share(samples[:, 0], 1000, RATE) < 1e-5


def test_a_crowd_in_unison_is_turned_down_and_not_distorted(render):
    samples = render(tick(*[bleep(440, amp=1, length=1)] * 1000))
    assert 0.8 < np.abs(samples).max() <= 0.9
    assert share(samples[:, 0], 420, 460) > 0.9999


def test_the_level_comes_back_after_a_crowd(render):
    alone = render(tick(bleep()), rate=0.5)
    after = render(tick(*[bleep(amp=1)] * 1000), tick(bleep()), rate=0.5)
    assert np.array_equal(after[2 * RATE :], alone)


def test_the_loudest_of_a_crowd_is_heard(render):
    crowd = [bleep(200, amp=0.001)] * 5000
    crowd[3777] = bleep(1500, amp=1)
    assert pitch(render(tick(*crowd))[:, 0]) == pytest.approx(1500, abs=1)


def test_an_even_crowd_is_heard_from_both_sides(render):
    left, right = rms(render(tick(*[bleep(pan=pan) for pan in np.linspace(-1, 1, 1000)])))
    assert left / right == pytest.approx(1, abs=0.1)


def test_a_run_renders_to_the_same_samples_every_time(render):
    ticks = [tick(*[bleep(100 + 7 * i, wave=(SINE, SAW, NOISE)[i % 3]) for i in range(100)])] * 3
    assert np.array_equal(render(*ticks), render(*ticks))
