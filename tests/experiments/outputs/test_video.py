"""A video is decoded again, to see that it shows and sounds what happened, when it happened."""

import os
import shutil
import signal
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from cli.commanding import sandbox as command
from cli.commanding import start, wait_for, write_world
from experiments.running import Listener, replay, run
from live.living import do
from making import save, world_with, write
from PIL import Image, ImageSequence
from sound.listening import RATE, read_wav

import sandbox
from sandbox.api.history.recording import Recorder
from sandbox.cli import main
from sandbox.errors import BehaviourError, InputError
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch

FRAME = 1 / 30
SMALL = [96, 64]
# It lights up in the ticks in which it bleeps.
BEACON = """
    EVERY = 4

    def init(me, world):
        me.colour = "#303030"

    def act(me, world):
        now = world.tick % EVERY == 1
        me.colour = "#ffffff" if now else "#303030"
        if now:
            me.bleep(880, length=0.03)
"""
ONE_CELL = "size = [1, 1]\nrate = {}\n[kinds.bug]\ncount = 1\n"


def frames_of(path):
    """Their times, and the pictures as a player would turn them into RGB."""
    with av.open(str(path)) as file:
        frames = list(file.decode(video=0))
    pictures = [f.to_ndarray(format="rgb24", src_colorspace=f.colorspace) for f in frames]
    return np.array([frame.time for frame in frames]), np.array(pictures).astype(int)


def sound_of(path):
    with av.open(str(path)) as file:
        frames = list(file.decode(audio=0))
    assert frames[0].time == 0
    return np.concatenate([frame.to_ndarray() for frame in frames], axis=1).T


def middle(pictures):
    return pictures[:, pictures.shape[1] // 2, pictures.shape[2] // 2]


def flashes_in(path):
    times, pictures = frames_of(path)
    return times[1:][np.diff(middle(pictures).min(axis=1)) > 80]


def bleeps_in(path):
    loud = np.flatnonzero(np.abs(sound_of(path)).max(axis=1) > 0.02)
    return loud[np.diff(loud, prepend=-RATE) > RATE // 50] / RATE


def beacon(rate, code=BEACON):
    write("bug", code)
    write("w.toml", ONE_CELL.format(rate))


def test_a_bleep_and_its_flash_keep_together_through_a_change_of_tempo(tmp_path):
    beacon(7, BEACON.replace("#ffffff", "#303030"))  # so that only the flash can light it
    with Session(Launch("w.toml", record_as="take", paused=True, tier="interpreted")) as session:
        do(session, "step", 20)
        do(session, "set_tempo", 255)
        do(session, "step", 20)
    options = ["--from", 6, "--pixels", "96×64", "--tier", "interpreted"]
    done = command(tmp_path, "replay", "last", *options, "--video", "a.mp4", "--wav", "a.wav")
    assert done.returncode == 0, done.stderr

    lengths = [1 / 7] * 14 + [1 / 17] * 20
    expected = [sum(lengths[: tick - 6]) for tick in range(9, 40, 4)]
    assert bleeps_in("a.mp4") == pytest.approx(expected, abs=0.004)
    assert flashes_in("a.mp4") == pytest.approx(expected, abs=FRAME / 2 + 1e-6)
    assert len(frames_of("a.mp4")[0]) * FRAME == pytest.approx(sum(lengths), abs=FRAME)
    wav = read_wav(Path("a.wav"))[: 3 * RATE, 0]
    assert np.corrcoef(wav, sound_of("a.mp4")[: 3 * RATE, 0])[0, 1] > 0.99


@pytest.mark.filterwarnings("error::DeprecationWarning")
def test_it_is_a_file_that_ordinary_players_open():
    beacon(10, "def init(me, world):\n    me.colour = '#e03c28'\n")
    assert run("w.toml", 2, video="a.mp4")["notices"] == ""
    with av.open("a.mp4") as file:
        picture, sound = (stream.codec_context for stream in file.streams)
        assert (picture.name, picture.pix_fmt, sound.name) == ("h264", "yuv420p", "aac")
        assert (picture.colorspace, picture.color_primaries, picture.color_range) == (1, 1, 1)
    times, pictures = frames_of("a.mp4")
    assert times == pytest.approx(np.arange(6) * FRAME) and pictures.shape[1:] == (720, 1280, 3)
    assert middle(pictures)[-1] == pytest.approx((0xE0, 0x3C, 0x28), abs=4)
    assert len(sound_of("a.mp4")) >= RATE // 5 and not sound_of("a.mp4").any()
    content = Path("a.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")


@pytest.mark.parametrize(
    "rate, ticks, every, seconds",
    [(0.8, 3, 2, 3.75), (30, 30, 4, 1), ("inf", 30, 4, 1), (400, 400, 200, 1), (30, 0, 4, 0)],
)
def test_it_keeps_true_time_at_any_rate(rate, ticks, every, seconds):
    beacon(rate, BEACON.replace("== 1", "== EVERY // 2"))
    run("w.toml", ticks, f"bug.EVERY={every}", video="a.mp4", size=SMALL)
    assert len(frames_of("a.mp4")[0]) * FRAME == pytest.approx(seconds, abs=FRAME + 1e-6)
    expected = [tick * seconds / ticks for tick in range(every // 2, ticks, every)]
    assert bleeps_in("a.mp4") == pytest.approx(expected, abs=0.004)
    assert flashes_in("a.mp4") == pytest.approx(expected, abs=FRAME)


def test_the_last_bleep_rings_out_and_odd_sides_are_made_even():
    beacon(30, "def act(me, world):\n    me.bleep(440, length=1)\n")
    notices = run("w.toml", 1, video="a.mp4", png="a.png", size=[97, 63])["notices"]
    assert frames_of("a.mp4")[1].shape == (30, 64, 98, 3) and "98x64" in notices
    assert np.abs(sound_of("a.mp4")[RATE // 2 :]).max() > 0.05
    with Image.open("a.png") as png:
        assert png.size == (97, 63)


def recording_of_two_worlds():
    """Red for 10 ticks, back 4 and on 6, a reset and 3 more; then blue, and another size, for 5."""
    world = world_with("def init(me, world): me.colour = '#ff0000'", count=1, size=[1, 1], rate=10)
    with Recorder(world) as recorder:
        world.step(10)
        for edit, ticks in ((lambda: world.rewind(4), 6), (world.reset, 3)):
            with recorder.edit("repl"):
                edit()
            world.step(ticks)
        write("blue", "def init(me, world): me.colour = '#0000ff'")
        other = sandbox.World(size=[3, 9], rate=5, kinds={"blue": {"count": 27}})
        recorder.follow(other, "other")
        other.step(5)
    return recorder.path


def test_a_rewind_a_reset_and_another_world_carry_on_in_one_file():
    path, caller = recording_of_two_worlds(), Listener()
    replay(path, caller=caller, video="a.mp4", size=SMALL)
    assert middle(frames_of("a.mp4")[1]).argmax(axis=1).tolist() == [0] * 57 + [2] * 30
    assert caller.progress == (23, 24)
    replay(path, gif="a.gif")
    with Image.open("a.gif") as gif:
        frames = [
            (np.array(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(gif)
        ]
    assert middle(np.array([each for each, _ in frames])).argmax(1).tolist() == [0] * 20 + [2] * 5
    assert sum(duration for _, duration in frames) == 3100


def test_an_excerpt_ends_where_its_last_tick_next_comes():
    path = recording_of_two_worlds()
    assert replay(path, start=11, end=2, wav="a.wav")["tick"] == 2
    assert len(read_wav(Path("a.wav"))) == RATE * 3 // 10
    with pytest.raises(InputError, match="does not come to tick 8 after tick 11"):
        replay(path, start=11, end=8, wav="b.wav")
    with pytest.raises(InputError, match="never at tick 13"):
        replay(path, start=13, wav="b.wav")
    assert not Path("b.wav").exists()


def test_trails_show_where_an_agent_has_been():
    write("bug", "def act(me, world):\n    me.pos = me.pos + (1, 0)\n")
    write("w.toml", "size = [12, 8]\n[kinds.bug]\nat = [[1, 4]]\n")
    for name, trails in (("plain", False), ("trails", True)):
        run("w.toml", 6, png=f"{name}.png", size=SMALL, trails=trails)
    with Image.open("plain.png") as plain, Image.open("trails.png") as trailed:
        down, across = np.nonzero((np.array(plain) != np.array(trailed)).any(axis=2))
    assert set(down // 8) == {4} and set(range(2, 7)) <= set(across // 8) <= set(range(1, 8))


def green_rows(picture):
    """Of pixels, that lie behind a line which has just been added."""
    red, green, blue = picture[:, 8:14].mean(axis=1).T
    return int(((green > red + 25) & (green > blue + 15)).sum())


def test_a_change_of_code_shows_from_its_tick_in_every_kind_of_picture():
    world = world_with(BEACON, count=1, rate=10)
    with Recorder(world) as recorder:
        world.step(5)
        with recorder.edit("reload", "bug.py"):
            save(world, BEACON.replace("880", "440"))
        world.step(5)
    options = {"code": True, "size": [480, 320]}
    replay(recorder.path, start=2, video="a.mp4", gif="a.gif", png="a.png", **options)
    marked = [green_rows(picture) > 5 for picture in frames_of("a.mp4")[1]]
    assert marked[:24] == [False] * 9 + [True] * 15
    with Image.open("a.gif") as gif, Image.open("a.png") as png:
        frames = [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
        assert [green_rows(frame) > 5 for frame in frames] == [False] * 4 + [True] * 5
        replay(recorder.path, start=8, png="b.png", **options)
        with Image.open("b.png") as later:
            assert green_rows(np.array(png)) > 5 and np.array_equal(png, later)


@pytest.mark.parametrize(
    "what, text", [("parameter", "bug.EVERY = 9"), ("repl", "print(1)"), ("button", "stir")]
)
def test_what_was_typed_shows_at_the_foot(what, text):
    world = world_with("def act(me, world): pass", count=1)
    with Recorder(world) as recorder:
        world.step(2)
        with recorder.edit(what, text):
            pass
    for name, end in (("before.png", 1), ("after.png", None)):
        replay(recorder.path, end=end, png=name, code=True)
    with Image.open("before.png") as before, Image.open("after.png") as after:
        rows = np.flatnonzero((np.array(before) != np.array(after)).any(axis=(1, 2)))
    assert 15 < len(rows) < 30 and rows.min() > 650


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    "number, rate, ticks", [(signal.SIGINT, 10, 100_000), (signal.SIGTERM, 0.0001, 1)]
)
def test_ctrl_c_leaves_a_file_that_plays(tmp_path, number, rate, ticks):
    """A very slow tick is cut short."""
    beacon(rate, BEACON + f"        if world.tick == {min(ticks - 1, 6)}: open('far', 'w')\n")
    arguments = ["w.toml", "--ticks", ticks, "--tier", "interpreted", "--pixels", "96x64"]
    with start(tmp_path, "run", *arguments, "--video", "a.mp4") as process:
        wait_for(Path("far").exists)
        os.killpg(process.pid, number)
        message = process.communicate(timeout=60)[1]
    tick = int(message.removeprefix("interrupted at tick "))
    assert process.returncode == 130 and not list(tmp_path.glob(".*.part"))
    seconds = len(frames_of("a.mp4")[0]) * FRAME
    assert len(sound_of("a.mp4")) / RATE == pytest.approx(seconds, abs=FRAME)
    assert (tick - 1) / rate < seconds < min(tick / rate + 2 * FRAME, 5000)


def test_a_behaviours_error_leaves_the_ticks_before_it():
    beacon(10, BEACON + "        1 / (7 - world.tick)\n")
    with pytest.raises(BehaviourError, match="bug.py:11"):
        run("w.toml", 20, video="a.mp4", size=SMALL)
    assert len(frames_of("a.mp4")[0]) == 21
    assert flashes_in("a.mp4") == pytest.approx([0.1, 0.5])


def test_resuming_keeps_the_video_of_the_ticks_before():
    beacon(10)
    for ticks in (4, 6):
        run("w.toml", ticks, checkpoint="c.npz", resume=True, video="a.mp4", size=SMALL)
    assert [len(frames_of(name)[0]) for name in ("a.mp4", "a.from-4.mp4")] == [12, 6]


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as leaving:
        main(list(arguments))
    assert leaving.value.code == 2 and not Path("ran").exists()
    (line,) = capsys.readouterr().err.splitlines()
    return line


@pytest.mark.parametrize(
    "options, words",
    [
        ("--video a.mov", "ends in .mp4"),
        ("--pixels 640x480", "--pixels needs a picture"),
        ("--trails --wav a.wav", "--trails needs a picture"),
        ("--png a.png --pixels 640", "as in 1920x1080"),
        ("--png a.png --pixels -64x64", "as in 1920x1080"),
        ("--png a.png --pixels 0x64", "from 16x16"),
        ("--png a.png --pixels 7680x4320", "to 4096x2160"),
        ("--png a.png --pixels 3000X3000", "to 4096x2160"),
    ],
)
@pytest.mark.parametrize("start", ["run w.toml --ticks 1", "replay last"])
def test_bad_options_are_refused_first(capsys, tmp_path, start, options, words):
    Recorder(world_with("")).close()
    write_world(tmp_path, "open('ran', 'w')")
    assert words in refusal(capsys, *start.split(), *options.split())


@pytest.mark.parametrize(
    "options, missing, words",
    [
        ("--video a.mp4", "av", "'video' extra"),
        ("--png a.png --code", "matplotlib", "'video' extra"),
        ("--code", "", "--code needs a picture"),
        ("--from 1 --to 2", "", "not both"),
        ("--json --web 0", "", "headless"),
    ],
)
def test_a_replay_says_what_it_lacks(capsys, monkeypatch, options, missing, words):
    Recorder(world_with("")).close()
    monkeypatch.setitem(sys.modules, missing, None)
    assert words in refusal(capsys, "replay", "last", *options.split())


def test_a_full_disk_is_refused_before_the_run(capsys, monkeypatch, tmp_path):
    write_world(tmp_path, "open('ran', 'w')")
    full = shutil.disk_usage(".")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: full)
    assert "disk is full" in refusal(capsys, "run", "w.toml", "--ticks", "1", "--video", "a.mp4")


def test_a_load_is_noted_without_its_folders():
    world = world_with("def act(me, world): pass", count=1)
    for number, name in enumerate(["/home/my name/w.toml", "w.toml"]):
        with Recorder(world) as recorder:
            recorder.follow(world, name)
        replay(recorder.path, png=f"{number}.png", code=True)
    assert Path("0.png").read_bytes() == Path("1.png").read_bytes()
