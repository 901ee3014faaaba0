"""Sound and animation last as long as the run would live."""

import itertools
import wave

import mido
import numpy as np
import pytest
from experiments.running import replay, run
from making import save, world_with, write
from PIL import Image, ImageSequence

from sandbox.api.history.recording import Recorder

TUNE = """
    def act(me, world):
        me.colour = world.tick % 97 / 97
        me.bleep(220 * 2 ** (world.tick % 5), length=0.02)

    def setup(world):
        world.rate = FIRST

    def update(world):
        if world.tick >= 8:
            world.rate = LATER

    FIRST = LATER = 8
"""


def play(ticks, first, later, **options):
    write("bug", TUNE)
    write("w.toml", "size = [640, 1]\n[kinds.bug]\nat = [[0, 0]]\n")
    run("w.toml", ticks, f"bug.FIRST={first}", f"bug.LATER={later}", **options)


def delays():
    with Image.open("a.gif") as gif:
        return [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]


def test_sound_and_picture_follow_a_rate_that_the_model_sets():
    play(14, 8, 3, wav="a.wav", midi="a.mid", gif="a.gif")
    times = [tick / 8 if tick <= 8 else 1 + (tick - 8) / 3 for tick in range(16)]
    with wave.open("a.wav") as sound:
        assert sound.getnframes() / sound.getframerate() == pytest.approx(3, abs=0.001)
    messages = list(mido.MidiFile("a.mid"))
    timed = zip(itertools.accumulate(each.time for each in messages), messages, strict=True)
    assert [at for at, each in timed if each.type == "note_on"] == pytest.approx(times[:14], 1e-4)
    tempos = [mido.tempo2bpm(each.tempo) for each in messages if each.type == "set_tempo"]
    assert tempos == pytest.approx([120, 90], abs=0.001)
    assert np.cumsum(delays()) / 1000 == pytest.approx(times[1:], abs=0.0051)


def test_a_slow_start_is_not_taken_for_a_run_too_long():
    play(1000, 0.01, 1000, midi="a.mid")
    assert mido.MidiFile("a.mid").length == pytest.approx(801, abs=0.1)


@pytest.mark.parametrize(
    "rate, every, frames",
    [(8, 1, 61), (30, 1, 61), (45, 1, 61), (0.05, 1, 61), (8, 7, 10), (60, 1, 41), (500, 1, 7)],
)
def test_a_gif_keeps_true_time(rate, every, frames):
    play(60, rate, rate, gif="a.gif", every=every)
    assert sum(delays()) / 1000 == pytest.approx(61 / rate, abs=0.02 if rate > 50 else 0.0051)
    assert min(delays()) >= 20 and len(delays()) == frames


def test_a_fast_gif_ends_on_the_last_tick():
    play(13, 500, 500, gif="a.gif", png="a.png")
    with Image.open("a.gif") as gif, Image.open("a.png") as png:
        gif.seek(gif.n_frames - 1)
        assert np.array_equal(gif.convert("RGB"), png)


def test_a_replay_follows_every_rate_and_gives_a_fallback_its_time():
    world = world_with(TUNE, count=1)
    with Recorder(world) as recorder:
        with recorder.edit("repl"):
            world.rate = 2
        world.step(2)
        with recorder.edit("reload"):
            save(world, TUNE.replace("world.tick % 97 / 97", "1 / (world.tick - 3) ** 2"))
        world.step(8)
    assert world.errors
    replay(recorder.path, midi="a.mid")
    assert mido.MidiFile("a.mid").length == pytest.approx(8 / 2 + 2 / 8, abs=0.001)
