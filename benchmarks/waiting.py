"""How long a user waits for a start or a recompile. `speed.py` prints these."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import view
from workloads import BEHAVIOURS

import sandbox


def start(cache):
    began = time.perf_counter()
    command = [sys.executable, "-m", "sandbox", "run", "runaway", "--ticks", "1"]
    subprocess.run(
        command, env=os.environ | {"SANDBOX_CACHE": cache}, check=True, capture_output=True
    )
    return time.perf_counter() - began


def first_frame():
    """Until the status bar shows a running world, with nothing in the cache."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        terminal = view.Terminal(folder, ["runaway"], SANDBOX_CACHE=folder)
        with contextlib.closing(terminal):
            terminal.read(30, until="running")
            return time.perf_counter() - began


def recompiles(folder):
    """From a changed file to the end of a compiled tick. Each edit is new to the cache."""
    file, text = Path(folder, "boid.py"), (BEHAVIOURS / "boid.py").read_text()
    file.write_text(text)
    kinds = {"boid": {"behaviour": str(file), "count": 100}}
    world = sandbox.World(size=[70, 70], space="continuous", kinds=kinds, tier="compiled")
    world.step(2)
    for _ in range(9):
        file.write_text(text.replace("0.05", repr(0.05 + time.time() % 1 / 1000)))
        began = time.perf_counter()
        world.reload()
        world.step()
        yield time.perf_counter() - began


def waiting():
    with tempfile.TemporaryDirectory() as folder:
        cold, warm = start(folder), statistics.median(start(folder) for _ in range(5))
        yield "`sandbox run runaway --ticks 1`, warm cache", f"{warm:.2f} s"
        yield "the same, cold cache", f"{cold:.2f} s"
        first = statistics.median(first_frame() for _ in range(5))
        yield "`sandbox runaway` to its first frame, cold cache", f"{first:.2f} s"
        yield "recompiling boids", f"{statistics.median(recompiles(folder)) * 1e3:.0f} ms"
