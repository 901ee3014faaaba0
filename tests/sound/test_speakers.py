"""From the desk to miniaudio, through a real player process whose device the test replaces."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
from sound.listening import RATE, bleep, message, pitch, rms, sample, sine, wait_for, write_sample

from sandbox.sound.live import LiveSound

# miniaudio's null backend asks for sound as a card does. This keeps what it is given.
RECORDING_DEVICE = """
class Device(miniaudio.PlaybackDevice):
    def __init__(self, *args, **options):
        super().__init__(*args, **options | {"backends": [miniaudio.Backend.NULL]})
        (folder / "pulse").write_text(os.environ["PULSE_LATENCY_MSEC"])

    def _data_callback(self, device, output, source, frames):
        super()._data_callback(device, output, source, frames)
        with (folder / "heard").open("ab") as file:
            file.write(miniaudio.ffi.buffer(output, frames * 8))

    def close(self):
        super().close()
        (folder / "closed").touch()
"""
NO_DEVICE = """
def Device(*args, **options):
    os.write(2, b"ALSA lib: cannot find card '0'")
    raise miniaudio.MiniaudioError("failed to init device", -401)
"""
CRASHING_DEVICE = "def Device(*args, **options): os._exit(9)"
STUCK_PLAYER = "time.sleep(60)"


@pytest.fixture
def fit(tmp_path, monkeypatch):
    def fit(device):
        (tmp_path / "sitecustomize.py").write_text(
            "import miniaudio, os, pathlib, time\n"
            "folder = pathlib.Path(__file__).parent\n"
            f"{device}\n"
            "miniaudio.PlaybackDevice = Device\n"
        )
        (tmp_path / "heard").touch()
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    return fit


def latest(folder):
    """The last fifth of a second that the device was given."""
    data = (folder / "heard").read_bytes()
    samples = np.frombuffer(data[: len(data) // 8 * 8], np.float32).reshape(-1, 2)
    return np.pad(samples, ((RATE // 5, 0), (0, 0)))[-RATE // 5 :]


def test_a_bleep_reaches_the_device_and_obeys_volume_and_mute(fit, tmp_path):
    def settles_at(peak):
        wait_for(lambda: abs(rms(latest(tmp_path))[1] - peak / 2**0.5) < 0.002)

    fit(RECORDING_DEVICE)
    with LiveSound(pytest.fail) as desk:
        desk.follow(message(time.monotonic(), bleep(660, amp=1, length=30, pan=1)))
        settles_at(0.7)
        left, right = latest(tmp_path).T
        assert pitch(right) == pytest.approx(660, abs=1)
        assert rms(left) < 1e-6
        desk.follow(message(time.monotonic(), volume=0))
        settles_at(0)
        desk.follow(message(time.monotonic(), volume=0.5))
        settles_at(0.35)
        assert desk.audible
    assert (tmp_path / "closed").exists()
    assert (tmp_path / "pulse").read_text() == os.environ.get("PULSE_LATENCY_MSEC", "80")


@pytest.mark.parametrize(
    ("device", "reason"),
    [
        (NO_DEVICE, "No sound device was found"),
        (CRASHING_DEVICE, "The sound player stopped with status 9"),
    ],
)
def test_a_failure_is_said_once_and_drivers_stay_quiet(fit, capfd, device, reason):
    fit(device)
    said = []
    with LiveSound(said.append) as desk:
        for beat in range(3):
            desk.follow(message(beat, bleep()))
            wait_for(lambda: said)
        assert not desk.audible
    assert said == [f"{reason}; the world runs on without the speakers."]
    assert capfd.readouterr() == ("", "")


def test_a_stuck_player_holds_up_neither_the_world_nor_quitting(fit):
    fit(STUCK_PLAYER)
    said = []
    with LiveSound(said.append) as desk:
        for beat in range(500):  # more than a pipe holds
            desk.follow(message(beat, *[bleep(1000 / 3)] * 32))
        assert desk.audible
    assert not said


def test_a_silent_or_muted_world_starts_no_player(monkeypatch):
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **_: started.append(args))
    with LiveSound(pytest.fail) as desk:
        desk.follow(
            message(
                0,
            )
        )
        desk.follow(message(2, bleep(), volume=0))
    assert not started


def test_the_player_ends_when_its_parent_dies(fit, tmp_path):
    fit(RECORDING_DEVICE)
    script = """
import os, time
from sandbox.sound.live import LiveSound
from sandbox.live.messages import Sounds
from sandbox.sounds import Bleep
LiveSound(print).follow(Sounds(0, 0, [(time.monotonic(), Bleep(440.0, 30.0))], 1.0))
input()
os._exit(1)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as parent:
        wait_for(lambda: latest(tmp_path).any())
        assert not (tmp_path / "closed").exists()
        parent.communicate(b"\n")
    wait_for((tmp_path / "closed").exists)


def test_samples_levels_and_notices_pass_between_the_desk_and_the_player(fit, tmp_path):
    def play(**more):
        desk.follow(message(time.monotonic(), sample("hum", kind="a"), folders=folders, **more))

    fit(RECORDING_DEVICE)
    said, folders = [], [str(tmp_path / "behaviours")]
    with LiveSound(said.append) as desk:
        play()
        wait_for(lambda: said)
        assert said[0].startswith("there is no sample 'hum' in samples")
        file = write_sample("samples/hum.wav", sine(330, 30, 2000), 2000)
        wait_for(lambda: latest(tmp_path).any() or play())
        wait_for(lambda: latest(tmp_path)[:100].any())
        assert pitch(latest(tmp_path)[:, 0]) == pytest.approx(330, abs=10)
        desk.follow(message(time.monotonic(), levels={"a": 0}))
        wait_for(lambda: not latest(tmp_path).any())
        file.unlink()
        wait_for(lambda: play() or len(said) == 2)
    assert said[0] == said[1]
