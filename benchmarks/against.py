"""What a tick costs now, over what it cost at an earlier commit, in one run.

It needs git and tar. Both sides run today's workloads, each in a process of its own.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
# The model, its agents, ticks and tier.
ROWS = [
    ("diffusion", 1_000_000, 50, "compiled"),
    ("termites", 100_000, 100, "compiled"),
    ("boids", 100_000, 30, "compiled"),
    ("chladni", 100_000, 100, "compiled"),
    ("runaway", 100_000, 200, "compiled"),
    ("life", 100_000, 200, "compiled"),
    ("schelling", 100_000, 10, "compiled"),
    ("wolf-sheep", 100_000, 10, "compiled"),
    ("termites", 400, 2000, "auto"),
    ("runaway", 100, 3000, "auto"),
    ("wolf-sheep", 100, 50, "auto"),
    ("runaway", 10_000, 10, "interpreted"),
    ("boids", 10_000, 5, "interpreted"),
]
REPEATS = 3


def rate(root, name, n, ticks, tier):
    code = f"import workloads; print(workloads.measure({name!r}, {n}, {ticks}, 1, {tier!r}, 2)[0])"
    where = os.environ | {"PYTHONPATH": str(root)}
    return float(subprocess.check_output([sys.executable, "-c", code], cwd=HERE, env=where))


@contextmanager
def files_at(commit):
    with tempfile.TemporaryDirectory() as folder:
        files = subprocess.check_output(["git", "archive", commit], cwd=HERE.parent)
        subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
        yield folder


def table(commit, earlier, only):
    print(f"| Work | Cost, over that at {commit} |\n|---|---|")
    for name, n, ticks, tier in ROWS:
        if name in (only or name).split(","):
            # In turn, so that a slow spell on the machine falls on both.
            roots = earlier, HERE.parent
            pairs = [[rate(each, name, n, ticks, tier) for each in roots] for _ in range(REPEATS)]
            then, now = map(max, zip(*pairs, strict=True))
            work = f"{name}, {n:,}" + (", interpreted" if tier == "interpreted" else "")
            print(f"| {work} | {then / now:.2g}× |", flush=True)
