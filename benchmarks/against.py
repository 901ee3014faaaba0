"""What a tick costs now, over what it cost at an earlier commit, in one run.

    python benchmarks/against.py COMMIT [--only termites,life]

It needs git and tar. Both sides run today's workloads, each in a process of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
# The model, its agents, ticks and tier.
ROWS = [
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--only", default="")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as earlier:
        files = subprocess.check_output(["git", "archive", given.commit], cwd=HERE.parent)
        subprocess.run(["tar", "-x", "-C", earlier], input=files, check=True)
        print(f"| Work | Cost, over that at {given.commit} |\n|---|---|")
        for name, n, ticks, tier in ROWS:
            if name in (given.only or name).split(","):
                # In turn, so that a slow spell on the machine falls on both.
                roots = earlier, HERE.parent
                pairs = [
                    [rate(each, name, n, ticks, tier) for each in roots] for _ in range(REPEATS)
                ]
                then, now = map(max, zip(*pairs, strict=True))
                work = f"{name}, {n:,}" + (", interpreted" if tier == "interpreted" else "")
                print(f"| {work} | {then / now:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
