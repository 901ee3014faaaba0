"""The cost of sound, as a share of the time it lasts.

    python benchmarks/sound.py

Ten seconds at 30 ticks a second are rendered to a WAV file, by the gate and mixer that play live.
"""

import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from sandbox.sound.outputs.wav import WavWriter
from sandbox.sounds import WAVES, Bleep

RATE, SECONDS = 30, 10
LOWS, HIGHS = (100, 0.1, 0.2, -1, 0), (2000, 1, 1, 1, 5)  # freq, amp, length, pan, wave


def share_of_a_core(bleeps_a_tick):
    random = np.random.default_rng(1)
    report = SimpleNamespace(
        tick=0,
        levels={},
        sounds=[
            Bleep(f, s, WAVES[int(w)], amp=a, pan=p)
            for f, a, s, p, w in random.uniform(LOWS, HIGHS, (bleeps_a_tick, 5)).tolist()
        ],
    )
    with tempfile.TemporaryDirectory() as folder, WavWriter(Path(folder, "a.wav"), RATE) as writer:
        began = time.process_time()
        for _ in range(RATE * SECONDS):
            writer(report)
        return (time.process_time() - began) / SECONDS


if __name__ == "__main__":
    shares = {count: share_of_a_core(count) for count in (1, 128)}
    for count, share in shares.items():
        print(f"{count:>7,} bleeps a tick: {share:5.1%} of a core")
