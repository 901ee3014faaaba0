"""Mute, solo and gain in the kinds panel, as they are heard and as they are recorded."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sound.listening import RATE, read_wav, rms
from tui.driving import drag, in_a_loop, viewing, write

NOTE = "def act(me, world):\n    me.bleep({}, amp=0.4, length=0.2, pan={})\n"
DUO = "size = [16, 8]\nrate = 4\n[kinds.left]\ncount = 1\n[kinds.right]\ncount = 1\ngain = 0.5\n"


def duo(**options):
    files = {"behaviours/left.py": NOTE.format(440, -1), "behaviours/right.py": NOTE.format(660, 1)}
    write(files | {"worlds/duo.toml": DUO})
    return viewing("duo", **options)


def settings(view):
    return [(row.gain, row.muted, row.solo) for row in view.frame.kinds]


@in_a_loop
async def test_keys_and_entries_mix_the_kinds_and_a_replay_sounds_the_same():
    async with duo(record=True, record_as="take") as view:
        heard = []
        view.session.on_sounds.append(heard.append)
        await view.keys("1", ".", "M", ".", "S", ".", "S", "down", *["right"] * 10, ".")
        await view.until(lambda: view.frame.tick == 4)
        assert settings(view) == [(1, False, False), (1, False, False)]
        for entry in ("live.solo('right')", "live.solo(); live.mute('right')", "live.mute()"):
            await view.value(f"{entry}; live.step()")
        await view.until(lambda: view.frame.muted)
        assert settings(view) == [(1, False, False), (1, True, False)]
    kinds = ["".join(sound.kind[0] for _, sound in each.timed) for each in heard if each.timed]
    assert kinds == ["lr", "r", "l", "lr", "r", "l", "l"]

    command = [sys.executable, "-m", "sandbox", "replay", "take", "--wav", "take.wav"]
    subprocess.run(command, check=True, capture_output=True)
    ticks = read_wav(Path("take.wav")).reshape(7, RATE // 4, 2)[:, RATE // 20 :]
    levels = np.array([rms(each) for each in ticks])
    expected = [[1, 0.5], [0, 0.5], [1, 0], [1, 1], [0, 1], [1, 0], [1, 0]]
    assert levels / levels[0, 0] == pytest.approx(np.array(expected), abs=0.01)


@in_a_loop
async def test_the_mouse_mixes_too_and_a_mute_shows_without_the_panel():
    async with duo() as view:
        await view.until(lambda: view.text.count(" ms │") == view.text.count("m s ━") == 2)
        x, y = view.spot("m s ━")
        await drag(view, (x + 5, y), (x + 28, y))
        await view.until(lambda: settings(view)[0][0] == 2)
        await drag(view, (x, y), (x, y))
        await view.until(lambda: settings(view)[0] == (2, True, False))
        await view.sees("M s ━")
        await view.keys("1")
        await view.sees("left 1 muted")


@in_a_loop
async def test_a_saved_gain_applies_and_a_failed_entry_changes_nothing():
    async with duo() as view:
        await view.value("live.set_gain('left', 3)")
        Path("worlds/duo.toml").write_text(DUO.replace("0.5", "0.25"))
        await view.until(lambda: [gain for gain, *_ in settings(view)] == [3, 0.25])
        for wrong in ("live.mute('lefy')", "live.set_gain('left', -1)", "live.solo(3)"):
            assert view.session.evaluate(f"live.mute('left'); {wrong}").result().error
        await view.keys(".")
        await view.until(lambda: view.frame.tick == 1)
        assert settings(view) == [(3, False, False), (0.25, False, False)]
