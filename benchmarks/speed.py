"""The speed tables: plain per-agent Python against C, Mesa, a peer and an earlier commit.

    python benchmarks/speed.py [--only PARTS] [--models boids,virus] [--peer COMMAND] [--commit ID]

It needs a C compiler, git and the `bench` extra.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import against
import live
import paths
import published
import scaling
import waiting
from workloads import measure

YARDSTICKS = Path(__file__).parent / "yardsticks"
N = 100_000
# The model, its agents, ticks, tier, the yardstick, and whether it is also run on two threads.
ROWS = [
    ("boids", N, 100, "compiled", "C", True),
    ("chladni", N, 100, "compiled", "C", True),
    ("runaway", N, 300, "compiled", "C", True),
    ("life", 1_000_000, 1000, "compiled", "C", True),
    ("life", N, 100, "compiled", "Mesa", True),
    ("schelling", N, 10, "compiled", "Mesa", False),
    ("wolf-sheep", N, 10, "compiled", "Mesa", True),
    ("ising", N, 30, "compiled", "Mesa", False),
    ("exchange", N, 30, "compiled", "Mesa", True),
    ("axelrod", N, 30, "compiled", "Mesa", True),
    ("qlearn", 10_000, 200, "compiled", "Mesa", True),
    ("neuro", 10_000, 100, "compiled", "Mesa", True),
    ("virus", N, 100, "compiled", "Mesa", True),
    ("runaway", 10_000, 20, "interpreted", "Mesa", False),
    ("boids", 10_000, 10, "interpreted", "Mesa", False),
]
REPEATS = 3
PARTS = "ratios,published,ticks,live,paths,scaling,memory,waiting"


def yardstick(command):
    """Its rate, in agent-steps a second, and its check value."""
    run = json.loads(subprocess.check_output(list(map(str, command))))
    return run["steps_per_second"], run["check"]


def ratios(baseline, models):
    print("| Work | Yardstick, M steps/s | One thread | Two threads | Checks |")
    print("|---|---|---|---|---|")
    for name, n, ticks, tier, rival, two in ROWS:
        if models and name not in models.split(","):
            continue
        mesa = [sys.executable, YARDSTICKS / "mesa_models.py"]
        command = [*([baseline] if rival == "C" else mesa), name, n, ticks]
        runs = [partial(yardstick, command), partial(measure, name, n, ticks, 1, tier, 1)]
        if two:
            runs.append(partial(measure, name, n, ticks, 2, tier, 1))
        # In turn, so that a slow spell on the machine falls on all of them.
        rounds = [[run() for run in runs] for _ in range(REPEATS)]
        (theirs, their_check), (ours, check), *threaded = map(max, zip(*rounds, strict=True))
        both = f"{threaded[0][0] / theirs:.3g}×" if two else ""
        work = f"{name}, {n:,}" + (", interpreted" if tier == "interpreted" else "")
        cells = work, f"{rival} {theirs / 1e6:.3g}", f"{ours / theirs:.3g}×", both
        print(f"| {' | '.join(cells)} | {check:.5f}, {their_check:.5f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=PARTS, help=f"some of {PARTS}")
    parser.add_argument("--models", help="only these rows of `ratios` and `ticks`")
    parser.add_argument("--peer", help="for `published`, a command that times another framework")
    parser.add_argument("--commit", default="431c80d", help="for `ticks` and `live`")
    options = parser.parse_args()
    wanted = options.only.split(",")
    with tempfile.TemporaryDirectory() as scratch:
        baseline = Path(scratch, "baseline")
        if {"ratios", "paths"} & set(wanted):
            build = ["cc", "-O3", "-march=native", YARDSTICKS / "baseline.c", "-lm", "-o", baseline]
            subprocess.run(build, check=True)
        if "ratios" in wanted:
            ratios(baseline, options.models)
        if "published" in wanted:
            print()
            published.table(options.peer)
        if {"ticks", "live"} & set(wanted):
            with against.files_at(options.commit) as earlier:
                if "ticks" in wanted:
                    print()
                    against.table(options.commit, earlier, options.models)
                if "live" in wanted:
                    print(f"\n| Wait | At {options.commit} | Now | Ratio |\n|---|---|---|---|")
                    for row in live.against(earlier):
                        print(f"| {' | '.join(row)} |", flush=True)
        parts = {
            "paths": lambda: paths.paths(baseline),
            "scaling": scaling.scaling,
            "memory": scaling.memory,
            "waiting": waiting.waiting,
        }
        if set(wanted) & set(parts):
            print("\n| Measure | Result |\n|---|---|")
        for name in filter(wanted.__contains__, parts):
            for row in parts[name]():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
