"""How long a user waits for a first start. `speed.py` prints these."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import view

ROOT = Path(__file__).absolute().parents[1]


def start(cache, root=ROOT):
    """With the package that is in `root`, whose bytecode is kept."""
    variables = os.environ | {"SANDBOX_CACHE": cache, "PYTHONPATH": str(root)}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-m", "sandbox", "run", "runaway", "--ticks", "1"]
    began = time.perf_counter()
    subprocess.run(command, env=variables, cwd=cache, check=True, capture_output=True)
    return time.perf_counter() - began


def first_frame():
    """Until the status bar shows a running world, with nothing in the cache."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        terminal = view.Terminal(folder, ["runaway"], SANDBOX_CACHE=folder)
        with contextlib.closing(terminal):
            terminal.read(30, until="running")
            return time.perf_counter() - began


def waiting():
    with tempfile.TemporaryDirectory() as folder:
        yield "`sandbox run runaway --ticks 1`, cold cache", f"{start(folder):.2f} s"
        first = statistics.median(first_frame() for _ in range(5))
        yield "`sandbox runaway` to its first frame, cold cache", f"{first:.2f} s"
