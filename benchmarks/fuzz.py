"""Damaged files and options, for every parser here. Each must open or be refused, and quickly.

    python benchmarks/fuzz.py [--seconds 20] [--seed 1] [TARGET ...]

Prints each different finding once, keeps its input, and exits 1 if there were any.
"""

import argparse
import contextlib
import copy
import json
import random
import shutil
import signal
import sys
import tempfile
import time
import tomllib
import traceback
from pathlib import Path

import numpy as np
import tomlkit

import sandbox
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay
from sandbox.experiments.sweep.variations import parse_variations
from sandbox.formats.life_rules import parse_rule
from sandbox.formats.maps.reading import read_map
from sandbox.formats.patterns import read_pattern, write_rle
from sandbox.formats.presets.reading import parse_setting
from sandbox.formats.snapshot import read_snapshot, write_snapshot
from sandbox.formats.workspace import sniff

PACKAGE = Path(sandbox.__file__).parent
SLOW = 5  # seconds of processor time
PATTERNS = [
    "#N Glider\n#C a comment\nx = 3, y = 3, rule = B3/S23:T20,20\nbo$2bo$3o!\n",
    "#r 23/36\n2o$\n2o3b\n2$o!",
    "!Name: Glider\n!Rule: B3/S23\n.O.\n..O\n\nOOO\n",
    "#Life 1.05\n#R 23/3\n#P -1 -1\n.*\n..*\n#P 4 4\n***\n",
    "#Life 1.06\n0 -1\n1 0\n-1 1\n",
]
RULES = ["B36/S23", "23/3", "s23b3:T48,48", "HighLife", "345/2/4", "R2,C2,S6-9", "B2-a/S12:K4*,4"]
MAPS = [
    "type octile\nheight 2\nwidth 4\nmap\n.@T.\nGS.W\n",
    "#####\n#S E#\n#####\n",
    "# a maze\n*****\n*a *\n*****\n",
    "+-+-+\n| | |\n+-+-+\n",
]
PRESET = """\
about = "A little of everything."
version = 1
size = [5, 3]
space = "grid"
edges = "closed"
occupancy = "multi"
seed = 1
rate = 30
timeout = 5
max_agents = 500
map = "yard.txt"
walls = "#"
rules = "seasons"
params = { WARMTH = 1.5 }
kinds.stone = { behaviour = "", at = [[1, 1]], solid = false }
kinds.sign = { behaviour = "", symbols = "SE" }

[kinds.bug]  # a comment
count = 3
params = { TURN = 180 }
fields = { energy = 5.0 }

[layers.scent]
initial = 0.5
diffuse = 0.1
decay = 0.01

[worlds.burrow]
preset = "burrow"
at = [2, 1]
"""
FILES = {
    "yard.toml": PRESET,
    "yard.txt": MAPS[1],
    "burrow.toml": "size = [4]\nspace = 'continuous'\nkinds.bug.count = 2\n",
    "seasons.py": "WARMTH = 1.0\ndef update(world):\n    world.vars.warmth = WARMTH\n",
    "bug.py": """\
TURN = 90
def init(me, world):
    me.heading, me.energy, me.seen, me.colour = me.random_direction(), 1.0, [], "red"
def act(me, world):
    me.friend, me.mood, me.seen = me.nearest(), "calm", [me.pos, {1: me}]
    me.pos += me.heading
""",
}
SETTINGS = ["size=[5,3]", "kinds.bug.count=2", "bug.TURN=45", "seasons.WARMTH=.5", "seed=3"]
SETTINGS += ["map=yard.txt", "layers.scent.initial=true", "bug.fields={a=(1,2)}", "rate=1e3"]
VARIATIONS = ["a=1,2,3", "a=0..1:0.25", "a=[1,2],[3,4]", "a='x,y',z", "a=-1e2..5:2,{b=1}"]
PIECES = [*"\n\r\t \0\x0c\x1a\x1b\x85\xa0\u2028\ufeff²٣ſK#!$*.,:;=/\\-+~[]{}()'\"", "..", "'''"]
PIECES += ["0", "-1", "9" * 19, "9" * 5000, "1e999", "nan", "inf", "true", "1979-05-27", "[" * 2000]
VALUES = [0, 1, -1, 2, 7, 2**31, 2**63, -(2**63), 10**400, 0.5, 1e308, 5e-324, True, False]
VALUES += [float("nan"), float("inf"), "", " ", "a\0b", "x" * 5000, "~nobody-here", ".", "a.b"]
VALUES += ["bug", "yard", "wall", "pos", "id", "rules", "tick", "_x", "\x1b[2J", "continuous"]
VALUES += [[], {}, [[]], [1], [1, 1], [[1.5, 1]], [1, "a"], [1, 2, 3, 4], {"a": {"b": 1}}]


def damaged(dice, *texts):
    text = dice.choice(texts)
    for _ in range(dice.randint(1, 4)):
        start = dice.randint(0, len(text))
        end = start + dice.choice([0, 0, 1, 1, 2, 5, 40])
        other = dice.choice(texts)[dice.randrange(20) :][: dice.randint(1, 30)]
        piece = dice.choice([dice.choice(PIECES), dice.choice(PIECES), "", other])
        text = text[:start] + piece + text[end:]
    return text


def altered(dice, tree):
    """A copy of JSON or TOML with one thing removed, renamed or given another value."""
    holder = tree = copy.deepcopy(tree)
    while True:
        key = dice.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and dice.random() < 0.85):
            break
        holder = holder[key]
    old, new, how = holder[key], dice.choice(VALUES), dice.random()
    if how < 0.3:
        del holder[key]
    if how < 0.2 and isinstance(holder, dict):
        holder[dice.choice([value for value in VALUES if isinstance(value, str)])] = old
    elif how >= 0.3:
        holder[key] = copy.deepcopy(new)
    return tree


def written(name, text):
    Path("case", name).write_text(text, "utf-8", newline="")
    return Path("case", name)


def use(world):
    world.step(2)
    world.save("again.npz")
    assert sandbox.load("again.npz", tier="interpreted").digest() == world.digest()


def pattern(dice):
    first = read_pattern(written("a.rle", damaged(dice, *PATTERNS)))
    write_rle("again.rle", first)
    again = read_pattern("again.rle")
    assert np.array_equal(first.cells, again.cells) and first.born == again.born


def rule(dice):
    first = parse_rule(written("rule", damaged(dice, *RULES)).read_text("utf-8"))
    assert parse_rule(str(first)) == first


def maze(dice):
    sniff(path := written("a.txt", damaged(dice, *MAPS)))
    found = read_map(path, dice.choice([None, None, "+-|", ""]))
    assert found.wall.sum() + sum(map(len, found.symbols.values())) == found.wall.size


def preset(dice):
    text = damaged(dice, PRESET)
    if dice.random() < 0.7:
        text = tomlkit.dumps(altered(dice, tomllib.loads(PRESET)))
    use(world := sandbox.load(written("a.toml", text), tier="interpreted"))
    world.save("again.toml")


def setting(dice):
    written("set", text := damaged(dice, *SETTINGS))
    world = dice.choice(["yard.toml", "yard.npz"])
    use(sandbox.load(world, tier="interpreted", set=dict([parse_setting(text)])))


def variation(dice):
    written("vary", text := damaged(dice, *VARIATIONS))
    assert all(parse_variations([text]).values())


def snapshot(dice):
    path, (meta, arrays), how = Path("case/a.npz"), read_snapshot(Path("yard.npz")), dice.random()
    if how < 0.3:
        data = bytearray(Path("yard.npz").read_bytes())
        data[dice.randrange(len(data))] = dice.randrange(256)
        path.write_bytes(data)
    elif how < 0.7:
        write_snapshot(path, altered(dice, meta), arrays)
    else:
        array = arrays[name := dice.choice(list(arrays))]
        other = [array[1:], array[::-1], array[None], array + 100, array * 0, array - 0.5]
        write_snapshot(path, meta, arrays | {name: dice.choice(other)})
    use(sandbox.load(path, tier="interpreted"))


def recording(dice):
    lines = Path("sessions/yard/000001.reel").read_text().splitlines()
    index, how = dice.randrange(len(lines)), dice.random()
    if how < 0.3:
        lines[index] = damaged(dice, lines[index])
    elif how < 0.5:
        lines.insert(dice.randrange(len(lines)), lines.pop(index))
    else:
        lines[index] = json.dumps(altered(dice, json.loads(lines[index])))
    replay = Replay(written("a.reel", "\n".join(lines) + "\n"), tier="interpreted")
    for _ in range(50):  # a damaged tick may lie any distance off
        replay.step()


TARGETS = [pattern, rule, maze, preset, setting, variation, snapshot, recording]


def furnish():
    Path("case").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("behaviours").mkdir()
    for file in Path().glob("*.py"):
        file.rename("behaviours" / file)
    world = sandbox.load("yard", tier="interpreted")
    with Recorder(world, name="yard") as recorder:
        for change in (lambda: world.add("bug"), lambda: world.rewind(1), world.reset):
            world.step(2)
            with recorder.edit("repl", "an entry"):
                change()
        world.step(2)
    world.save("yard.npz")


class Slow(BaseException):
    pass


def give_up(*_):
    raise Slow


def fuzz(target, dice, seconds, kept):
    findings, tried, opened, deadline = set(), 0, 0, time.process_time() + seconds
    while time.process_time() < deadline:
        tried += 1
        signal.setitimer(signal.ITIMER_PROF, SLOW)
        try:
            target(dice)
            opened += 1
        except sandbox.SandboxError:
            pass
        except (Exception, Slow) as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [each for each in frames if Path(each.filename).is_relative_to(PACKAGE)]
            frame = (ours or frames)[-1]
            finding = f"{Path(frame.filename).name}:{frame.lineno} {type(error).__name__}"
            if finding not in findings:
                findings.add(finding)
                folder = shutil.copytree("case", kept / f"{target.__name__}-{len(findings)}")
                print(f"{folder}: {finding}: {str(error)[:100]!r}", flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{target.__name__}: {tried:,} tried, {opened:,} opened, {len(findings)} findings")
    return len(findings)


def main():
    targets = {target.__name__: target for target in TARGETS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", help=", ".join(targets))
    parser.add_argument("--seconds", type=float, default=20, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    signal.signal(signal.SIGPROF, give_up)
    kept, findings = Path(tempfile.mkdtemp(prefix="fuzz-")), 0
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        furnish()
        for name in options.targets or targets:
            findings += fuzz(targets[name], random.Random(options.seed), options.seconds, kept)
    if not findings:
        kept.rmdir()
    return findings > 0


if __name__ == "__main__":
    sys.exit(main())
