"""Samples and kinds' levels, measured in the WAV files that they are mixed into."""

import os
import struct
from pathlib import Path

import av
import numpy as np
import pytest
from cli.commanding import sandbox as command
from experiments.running import replay
from making import world_with, write
from sound.listening import (
    RATE,
    bleep,
    onsets,
    pitch,
    read_wav,
    rms,
    sample,
    share,
    sharpest_corner,
    sine,
    tick,
    write_sample,
)

from sandbox.api.history.recording import Recorder
from sandbox.api.world import engine_of
from sandbox.formats.workspace import behaviour_folders
from sandbox.sound.outputs.wav import WavWriter
from sandbox.sound.samples import library

CENTRE = 0.7 / 2**0.5  # the gain on each side, at amp 1


def render(*ticks, rate=30, preset=None):
    with WavWriter("out.wav", rate) as writer:
        writer.folders = behaviour_folders(preset)
        for each in ticks:
            writer(each)
    return read_wav(Path("out.wav"))


def heard(name, *args, **options):
    return render(tick(sample(name, *args, **options)), rate=1000)


def encode(path, codec, rate, sides, container=None):
    """By FFmpeg, which shares no code with miniaudio."""
    Path(path).parent.mkdir(exist_ok=True)
    with av.open(path, "w", container) as file:
        layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(sides)]
        stream = file.add_stream(codec, rate, {"strict": "experimental"}, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.array(sides, np.float32), "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        file.mux(stream.encode(frame) + stream.encode(None))


def test_a_run_has_each_sample_at_its_pitch_side_and_delay(tmp_path):
    write_sample("samples/tone/a.wav", sine(500, 0.1, 44_100), 44_100)
    write_sample("samples/tone/b.wav", sine(700, 0.3, 8000), 8000)
    code = """
        def act(me, world):
            if world.tick == 1:
                me.play("tone")
                me.play("tone", speed=1.5, pan=1, delay=1.25)
                me.play("tone:1", gain=0.5, pan=0, delay=3.5)
            me.play("toen")
    """
    write("bug", code)
    write("w.toml", "size = [1000]\nrate = 8\n[kinds.bug]\nat = [[0]]\n")
    options = ["--tier", "interpreted", "--pixels", "32x32", "--video", "a.mp4", "--wav", "a.wav"]
    done = command(tmp_path, "run", "w.toml", "--ticks", 3, *options)
    assert done.returncode == 0, done.stderr
    assert done.stderr.splitlines() == [
        f"there is no sample 'toen' in samples{os.sep} or the bundled kit; did you mean 'tone'?"
    ]

    mix = read_wav(Path("a.wav"))
    starts = np.array([1, 2.25, 4.5]) * RATE / 8
    assert onsets(mix) == pytest.approx(starts, abs=1)
    assert len(mix) == starts[-1] + 0.3 * RATE
    left, right, both = (mix[round(start) :][: RATE // 16] for start in starts)
    assert [pitch(each.sum(axis=1)) for each in (left, right, both)] == [500, 750, 700]
    assert rms(left) == pytest.approx([0.35 / 2**0.5, 0], abs=0.002)
    assert rms(right) == pytest.approx([0, 0.35 / 2**0.5], abs=0.002)
    assert rms(both) == pytest.approx([0.35 / 4] * 2, abs=0.002)
    with av.open("a.mp4") as file:
        track = np.concatenate([frame.to_ndarray() for frame in file.decode(audio=0)], axis=1).T
    assert (rms(track[: len(mix)] - mix) < 0.05 * rms(mix)).all()


@pytest.mark.parametrize(
    ("file", "codec", "rate"),
    [
        ("a.wav", "pcm_u8", 11_025),
        ("a.WAV", "pcm_s24le", 96_000),
        ("a.wav", "pcm_s32le", 192_000),
        ("a.Wav", "pcm_f32le", 44_100),
        ("a.wav", "pcm_f64le", 47_999),
        ("a.aif", "pcm_s16be", 22_050),
        ("a.flac", "flac", 88_200),
        ("a.MP3", "libmp3lame", 44_100),
        ("a.ogg", "vorbis", 44_100),
    ],
)
def test_every_format_keeps_its_pitch_level_length_and_sides(file, codec, rate):
    encode(f"samples/{file}", codec, rate, [sine(440, rate=rate), sine(1500, rate=rate, amp=0.25)])
    mix, lossy = heard("a"), codec == "vorbis"  # FFmpeg's own encoder is rough
    assert len(mix) == pytest.approx(RATE / 4, abs=1 + 64 * lossy)
    assert [pitch(side) for side in mix.T] == pytest.approx([440, 1500], abs=10 * lossy)
    assert rms(mix) == pytest.approx(CENTRE * np.array([0.5, 0.25]) / 2**0.5, rel=0.06)
    assert np.corrcoef(mix[:9600, 0], sine(440, 0.2))[0, 1] > 0.99


def test_surround_is_mixed_down_and_a_wrong_suffix_does_no_harm():
    encode("samples/ü ♪.wav", "flac", RATE, [sine(600) * (i == 2) for i in range(6)], "flac")
    mix = heard("ü ♪")
    assert [pitch(side) for side in mix.T] == [600, 600] and (rms(mix) > 0.01).all()


@pytest.mark.parametrize("speed", [1, 0.3, 1.1, 1.2, 2.5, -1, -1.7])
@pytest.mark.parametrize("rate", [22_050, 44_100, 96_000])
def test_a_sample_is_the_wave_that_it_was_taken_from_at_any_speed(rate, speed):
    def wave(t):
        return np.sin(np.pi * t / 0.1) ** 2 * (np.sin(2000 * t + 3e4 * t**2) + np.sin(4e4 * t)) / 3

    write_sample("samples/a.wav", wave(np.arange(rate // 10) / rate), rate)
    mix = heard("a", speed=speed, pan=-1)[:, 0]
    assert len(mix) == round(RATE / 10 / abs(speed))
    t = np.arange(len(mix)) / RATE * speed + (speed < 0) * (0.1 - 1 / rate)
    assert rms(mix - 0.7 * wave(t)) < 0.002 * rms(mix)


@pytest.mark.parametrize(
    ("rate", "freq", "speed"),
    [(96_000, 40_000, 1), (44_100, 15_000, 2), (RATE, 19_000, 1.6), (RATE, 5000, 8)],
)
def test_what_is_too_high_to_hear_does_not_fold_back(rate, freq, speed):
    tones = sine(200, 1, rate, 0.4) + sine(freq, 1, rate, 0.4)
    write_sample("samples/a.wav", tones, rate)
    assert share(heard("a", speed=speed)[:, 0], 2000, 20_000) < 1e-7


def test_an_attack_is_whole_and_an_abrupt_end_does_not_click():
    write_sample("samples/a.wav", np.cos(np.arange(4800) * 2 * np.pi / 480) * 0.9)
    mix = render(tick(), tick(sample("a", pan=-1)))
    assert not mix[:1600].any()
    assert mix[1601:1640, 0].min() > 0.5 and mix[1600, 0] > 0.55
    assert np.abs(np.diff(mix[-100:, 0], 2, append=0)).max() < 0.01


def test_a_sample_is_as_loud_as_a_bleep_and_pans_as_one():
    write_sample("samples/a.wav", sine(500, amp=1))
    for amp, pan in [(1, 0), (0.3, -0.5), (0.8, 1)]:
        expected = render(tick(bleep(500, amp, 0.5, pan)))[480:4800]
        assert heard("a", amp=amp, pan=pan)[480:4800] == pytest.approx(expected, abs=0.001)


def test_panning_a_stereo_sample_turns_down_its_far_side():
    write_sample("samples/a.wav", np.transpose([sine(400), sine(900)]))
    centre, leaning, left = (rms(heard("a", pan=pan)) for pan in (0, -0.5, -1))
    assert leaning[0] == left[0] == centre[0] == pytest.approx(centre[1], rel=0.001)
    assert 0 == left[1] < leaning[1] < 0.6 * centre[1]


def test_voices_that_are_cut_short_do_not_click_and_do_not_hold_the_file_open():
    write_sample("samples/long.wav", sine(90, 1.9, amp=0.01) * np.hanning(round(1.9 * RATE)) ** 0.2)
    quiet = [bleep(amp=1e-9, length=0.2)] * 32
    mix = render(tick(*[sample("long")] * 32), tick(*quiet), tick(*quiet), tick(*quiet), rate=100)
    assert np.abs(mix[1000:1440]).max() > 0.02 and not mix[1440 + 192 :].any()
    assert sharpest_corner(mix) < 0.001
    assert len(mix) == 0.23 * RATE


def test_n_goes_round_a_folder_in_superdirts_order():
    for freq, name in enumerate(["10.wav", "2.wav", "B.WAV", "_.wav", "a b.wav"], 1):
        write_sample(f"samples/kit/{name}", sine(100 * freq, 0.1))
    write_sample("samples/kit/0.wav/deeper.wav", sine(3000))
    for stray in ["._10.wav", ".DS_Store", "0.txt", "10.wav.asd"]:
        Path("samples/kit", stray).write_bytes(b"\0\5\x16\7")
    pitches = [pitch(heard("kit", n)[:, 0]) for n in (0, 1, 2, 3, 4, 5, -1, 2**40)]
    assert pitches == [100, 200, 300, 400, 500, 100, 500, 200]


def test_nearer_samples_hide_those_further_off():
    def kick():
        return pitch(render(tick(sample("bd", 1)), preset=Path("worlds/w.toml"))[:, 0])

    Path("samples/bd").mkdir(parents=True)
    assert kick() < 70  # the bundled one, as an empty folder hides nothing
    places = ["behaviours/samples/bd", "samples/bd/x", "samples/bd", "worlds/samples/bd"]
    for number, place in enumerate(places, 2):
        write_sample(f"{place}.wav", sine(100 * number))
        assert kick() == 100 * number


def test_a_name_leads_nowhere_else(capsys, tmp_path):
    write_sample("secret.wav", sine(440))
    write_sample("samples/kit/a.wav", sine(440))
    names = ["../secret", str(tmp_path / "secret"), "..", ".", "", "kit/a", "kit/..", "a\0\x1b"]
    assert not render(tick(*map(sample, names))).any()
    said = capsys.readouterr().err
    assert said.count("there is no sample") == len(names) and "\x1b" not in said


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("oh", "did you mean 'ho'?"),
        ("BD", "did you mean 'bd'?"),
        ("kick.wav", "did you mean 'kick'?"),
        ("kicks", "did you mean 'kick'?"),
        ("rim", "there are bd, cp, cr, hh, ho, ht, kick, lt, mt, notes, rs, sn"),
        ("notes", f"samples{os.sep}notes{os.sep} holds no WAV, AIFF, FLAC, Ogg or MP3 file"),
    ],
)
def test_a_missing_sample_is_said_once_with_a_hint(capsys, name, hint):
    write_sample("samples/kick.wav", sine(60))
    write("samples/notes/read me.txt", "")
    assert np.array_equal(render(*[tick(sample(name), bleep())] * 2), render(*[tick(bleep())] * 2))
    place = f"samples{os.sep} or the bundled kit"
    assert capsys.readouterr().err == f"there is no sample {name!r} in {place}; {hint}\n"


def test_names_made_up_without_end_are_not_all_reported(capsys):
    render(*[tick(sample(f"x{number}")) for number in range(200)])
    assert len(capsys.readouterr().err.splitlines()) == 50


def test_a_broken_sample_is_said_once_and_is_silent(capsys):
    whole = write_sample("samples/bare.wav", sine(440)).read_bytes()
    Path("samples/bare.wav").write_bytes(whole[:44])
    Path("samples/empty.flac").touch()
    Path("samples/text.mp3").write_text("version https://git-lfs.github.com/spec/v1\n")
    Path("samples/still.wav").write_bytes(whole[:24] + struct.pack("<I", 0) + whole[28:])
    encode("samples/nan.wav", "pcm_f32le", RATE, [[0, np.nan, 0]])
    write_sample("samples/long.wav", np.zeros(1000 * 121), 1000)
    damaged = "it is damaged, or is not WAV, AIFF, FLAC, Ogg Vorbis or MP3"
    reasons = {
        "bare.wav": "it holds no sound",
        "empty.flac": damaged,
        "text.mp3": damaged,
        "still.wav": damaged,
        "nan.wav": "some of its values are not numbers",
        "long.wav": "it is longer than the 120 s that a sample may be",
    }
    assert not render(*[tick(*(sample(Path(file).stem) for file in reasons))] * 2).any()
    assert capsys.readouterr().err.splitlines() == [
        f"{Path('samples', file)}: this sample cannot be played: {reason}"
        for file, reason in reasons.items()
    ]


@pytest.mark.parametrize("speed", [1 / 256, 1, -256])
@pytest.mark.parametrize("frames", [1, 3])
def test_the_shortest_samples_play_at_any_speed(frames, speed):
    write_sample("samples/a.wav", [0.5] * frames)
    assert 0 < np.abs(heard("a", speed=speed)).max() < 0.4


def test_memory_is_bounded_by_forgetting_samples_but_never_those_that_ring(monkeypatch, capsys):
    monkeypatch.setattr(library, "MOST_BYTES", 250_000)  # room for two
    for number in range(3):
        write_sample(f"samples/a/{number}.wav", sine(200 * (number + 1)))
    hits = [sample("a", n) for n in range(3)]
    mix = render(*map(tick, hits * 2), rate=3)
    assert [pitch(part) for part in np.split(mix[:, 0], 6)] == [200, 400, 600] * 2
    assert not capsys.readouterr().err

    mix = render(tick(*hits), tick(hits[2]), rate=2)
    assert share(mix[: RATE // 4, 0], 550, 650) < 1e-6 and pitch(mix[RATE // 2 :, 0]) == 600
    assert "2.wav: this sample cannot be played: those now sounding fill" in capsys.readouterr().err


@pytest.mark.parametrize("drone", [bleep(100, 1, 4, -1, kind="a"), sample("a", pan=-1, kind="a")])
def test_a_level_acts_smoothly_on_its_own_kinds_ringing_voices(drone):
    write_sample("samples/a.wav", sine(100, 4, amp=1))
    levels = [{"a": 0.5}, {"a": 0}, {}, {"a": 0, "b": 0}]
    first = tick(drone, bleep(150, 0.5, 4, 1, kind="b"))
    mix = render(first, *(tick(levels=each) for each in levels), rate=10)
    tenths = mix.reshape(-1, RATE // 10, 2)
    assert len(tenths) == 5  # and nothing is left to ring out
    settled = np.array([rms(each[960:]) for each in tenths]) / (0.7 / 2**0.5)
    assert np.allclose(settled.T, [[1, 0.5, 0, 1, 0], [0.5] * 4 + [0]], atol=0.002)
    assert tenths[0, 960:, 0] == pytest.approx(0.7 * sine(100, 0.1, amp=1)[960:], abs=0.001)
    assert sharpest_corner(mix[2:] * (np.arange(len(mix) - 2) / 500).clip(0, 1)[:, None]) < 0.001


def test_a_sound_that_starts_with_a_change_of_level_has_it_from_the_start():
    levels = [{"a": 0.25}, {"a": 0}, {}]
    mix = render(*(tick(sample("rs", kind="a"), levels=each) for each in levels), rate=10)
    quiet, muted, full = np.split(mix, 3)
    assert np.array_equal(full, render(tick(sample("rs")), rate=10)) and not muted.any()
    assert quiet == pytest.approx(full / 4, abs=1e-4)


def test_levels_that_change_faster_than_they_glide_do_not_click():
    changes = [tick(levels={"a": number // 3 % 2}) for number in range(100)]
    assert sharpest_corner(render(tick(bleep(90, 1, 0.3, kind="a")), *changes, rate=700)) < 0.001


def test_a_replay_has_the_samples_and_the_recorded_levels(capsys):
    write_sample("samples/hum.wav", sine(200, 2))
    code = "def act(me, world):\n    if world.tick == 1: me.play('hum', pan=-1); me.play('hmu')"
    world = world_with(code, count=1, rate=10)
    with Recorder(world) as recorder:
        world.step(3)
        with recorder.edit("sound"):
            engine_of(world).set_sound("bug", gain=0.5)
        world.step(2)
    replay(recorder.path, wav="a.wav")
    left = read_wav(Path("a.wav"))[:, 0]
    assert len(left) == 2.1 * RATE and not left[:4800].any()
    assert left[4800:14400] == pytest.approx(0.7 * sine(200, 0.2), abs=0.001)
    assert left[15360:-4800] == pytest.approx(0.35 * sine(200, 1.68), abs=0.001)
    assert "did you mean 'hum'?" in capsys.readouterr().err


def test_an_excerpt_sounds_as_that_part_of_the_whole_does():
    write_sample("samples/hum.wav", sine(213, 1.5))
    code = """
        def act(me, world):
            if world.tick == 1:
                me.play("hum", speed=-1.3, pan=-1)
                me.bleep(333, length=1, pan=1)
                me.play("rs", delay=5.5)
    """
    world = world_with(code, count=1, rate=10)
    with Recorder(world) as recorder:
        for gain in (0.5, 1):  # the second is at the excerpt's first tick
            world.step(2)
            with recorder.edit("sound"):
                engine_of(world).set_sound("bug", gain=gain)
        world.step(2)
    replay(recorder.path, wav="whole.wav")
    replay(recorder.path, start=4, wav="part.wav", video="part.mp4", size=[32, 32])
    whole, part = read_wav(Path("whole.wav"))[round(0.4 * RATE) :], read_wav(Path("part.wav"))
    assert part.shape == whole.shape and np.abs(part - whole)[192:].max() < 1e-4
    assert sharpest_corner(part[:300] * np.hanning(600)[300:, None]) < 0.001
    with av.open("part.mp4") as file:
        track = np.concatenate([frame.to_ndarray() for frame in file.decode(audio=0)], axis=1).T
    assert (rms(track[: len(part)] - part) < 0.05 * rms(part)).all()
