"""The cost of sound, and whether bleeps keep to the beat while samples ring.

    python benchmarks/sound.py [cost] [first-hit] [beat] [--speakers]

With no part named, it runs them all. `beat` plays a live world through the real player process, on
a device that asks for sound as a card does and plays none, or with --speakers on the default one.
"""

import contextlib
import os
import sys
import tempfile
import time
import wave
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil

from sandbox.formats.workspace import behaviour_folders
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch
from sandbox.sound.live import LiveSound
from sandbox.sound.outputs.device import DELAY
from sandbox.sound.outputs.wav import WavWriter
from sandbox.sound.samples.library import SampleLibrary
from sandbox.sound.waves import SAMPLE_RATE
from sandbox.sounds import WAVES, Bleep, Sample

RATE, SECONDS = 30, 10
LOWS, HIGHS = (100, 0.1, 0.2, -1, 0), (2000, 1, 1, 1, 5)  # freq, amp, length, pan, wave
BUFFERED = 0.04  # seconds that the device still holds when it asks for more

# Each of 8 ticks a second starts an eighth of the samples, which last a second or a little more.
BAND = """
def act(me, world):
    if me.id == 0:
        me.bleep(2000, length=0.03, pan=1)
    elif me.id % 8 == world.tick % 8:
        me.play("stereo", gain=0.05, speed=1 - me.id / 2000, pan=-1)
"""
# The player imports this. It keeps what the device is given, and when each request began and ended.
LISTENING_DEVICE = """
import time, miniaudio, numpy

class Device(miniaudio.PlaybackDevice):
    times, blocks = [], []

    def __init__(self, *args, **options):
        null = {{}} if {speakers} else {{"backends": [miniaudio.Backend.NULL]}}
        super().__init__(*args, **options | null)

    def _data_callback(self, device, output, source, frames):
        began = time.monotonic()
        super()._data_callback(device, output, source, frames)
        self.times.append((began, time.monotonic(), frames))
        self.blocks.append(bytes(miniaudio.ffi.buffer(output, frames * 8)))

    def close(self):
        super().close()
        if self.times:
            sound = numpy.frombuffer(b"".join(self.blocks), "f4").reshape(-1, 2)
            numpy.savez("heard.npz", times=self.times, sound=sound)

miniaudio.PlaybackDevice = Device
"""


def write_noise(name, seconds, channels):
    Path("samples").mkdir(exist_ok=True)
    noise = np.random.default_rng(1).integers(-9000, 9000, (seconds * 44_100, channels), np.int16)
    with wave.open(f"samples/{name}.wav", "wb") as file:
        file.setparams((channels, 2, 44_100, 0, "NONE", ""))
        file.writeframes(noise.tobytes())


def share_of_a_core(sounds_of_tick):
    """Of the time that they last, rendered to a WAV file by the mixer that plays live."""
    with WavWriter("a.wav", RATE) as writer:
        writer.folders = behaviour_folders(None)
        began = time.process_time()
        for tick in range(RATE * SECONDS):
            writer(SimpleNamespace(tick=tick, levels={}, sounds=sounds_of_tick(tick)))
    return (time.process_time() - began) / (os.path.getsize("a.wav") / 4 / SAMPLE_RATE)


def cost():
    for count in (1, 128):
        rows = np.random.default_rng(1).uniform(LOWS, HIGHS, (count, 5)).tolist()
        bleeps = [Bleep(f, s, WAVES[int(w)], amp=a, pan=p) for f, a, s, p, w in rows]
        share = share_of_a_core(lambda _, bleeps=bleeps: bleeps)
        print(f"{count:>3} bleeps a tick: {share:5.1%} of a core")
    for name, channels in (("mono", 1), ("stereo", 2)):
        write_noise(name, SECONDS, channels)
        for count in (64, 96):
            hits = [Sample(name, speed=1 + i / 10_000) for i in range(count)]
            share = share_of_a_core(lambda tick, hits=hits: hits[32 * tick :][:32])
            print(f"{count:>3} {name} samples ringing: {share:5.1%} of a core")


def first_hit():
    library = SampleLibrary(print)
    library.playable([(0, Sample("rs"))], behaviour_folders(None))
    for seconds in (1, 10, 120):
        write_noise(f"s{seconds}", seconds, 2)
        began = time.perf_counter()
        library.look_in(behaviour_folders(None))
        assert library.load(library.find(Sample(f"s{seconds}")))
        print(f"{seconds:>3} s of stereo is ready in {(time.perf_counter() - began) * 1000:.0f} ms")


def beat(count=64, seconds=30):
    """The samples are on the left, so the right has only the bleeps."""
    write_noise("stereo", 1, 2)
    Path("band.py").write_text(BAND)
    Path("band.toml").write_text(f"size = [200]\nrate = 8\n[kinds.band]\ncount = {count + 1}\n")
    Path("sitecustomize.py").write_text(LISTENING_DEVICE.format(speakers="--speakers" in sys.argv))
    beats = []
    with LiveSound(print) as sound, Session(Launch("band.toml", record=False)) as session:
        os.environ["PYTHONPATH"] = os.pathsep.join([os.getcwd(), *sys.path[1:]])
        session.on_sounds.append(sound.follow)
        time.sleep(4)
        [player] = [p for p in psutil.Process().children() if "device" in p.cmdline()[-1]]
        player.cpu_percent()
        session.on_sounds.append(lambda sounds: beats.append(sounds.due))
        time.sleep(seconds)
        share, measured = player.cpu_percent(), np.array(beats)
        time.sleep(0.3)

    with np.load("heard.npz") as heard:
        (began, ended, frames), right = heard["times"].T, heard["sound"][:, 1]
    played = (np.cumsum(frames) - frames) / SAMPLE_RATE
    steady = began > measured[0]
    # The device asks late by a varying amount, and never early.
    origin = (began - played)[steady].min()
    loud = np.flatnonzero(np.abs(right) > 1e-4)
    onsets = origin + loud[np.diff(loud, prepend=-SAMPLE_RATE) > 480] / SAMPLE_RATE - DELAY
    on_the_grid = measured[0] + np.arange(len(measured)) / 8
    errors = np.abs(onsets - on_the_grid[:, None]).min(axis=1) * 1000
    late = (ended - played - origin)[steady]
    print(
        f"With {count} stereo samples ringing, {len(errors)} bleeps were a median of "
        f"{np.median(errors):.2f} ms from the beat, and at most {errors.max():.2f}.\n"
        f"The player took {share:.0f}% of a core. Its latest sound was ready "
        f"{late.max() * 1000:.0f} ms after it was due to be asked for, of the "
        f"{BUFFERED * 1000:.0f} allowed; {np.sum(late > BUFFERED)} of {len(late)} were later."
    )


def main():
    parts = {"cost": cost, "first-hit": first_hit, "beat": beat}
    for part in [word for word in sys.argv[1:] if word != "--speakers"] or parts:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            parts[part]()


if __name__ == "__main__":
    main()
