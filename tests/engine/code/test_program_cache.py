"""Worlds that are alike share machine code, and those that differ in what it is built on never."""

from pathlib import Path

import pytest
from compiler.watching import Watch
from making import values, world_with

import sandbox
from sandbox.api.world import engine_of

CODE = """
import random

STEP = 1
WORDS = ("a", "b")
LUCK = random.random()
luck = random.random()

def init(me, world):
    me.n, me.word = 0, ""

def act(me, world):
    me.n += STEP + LUCK + luck + len(me.neighbours())
    me.word = me.choice(WORDS)
    for other in me.neighbours():
        other.n += 1
"""
VARIANTS = [
    {},
    {"seed": 2},
    {"size": [3, 3]},
    {"edges": "closed"},
    {"occupancy": "multi"},
    {"params": {"STEP": 2.5}},
    {"params": {"WORDS": ["b", "c", "d"]}},
    {"fields": {"extra": "z"}},
]


@pytest.mark.parametrize(
    "code", [CODE, CODE.replace("random.random()", "0.5")], ids=["luck", "plain"]
)
def test_each_world_runs_its_own_way(code, tmp_path, monkeypatch):
    Path("thing.py").write_text(f"{code}# new to this process: {tmp_path}\n")
    watch, translated = Watch(monkeypatch), []

    def digest(tier, seed=1, size=(4, 4), params=None, fields=None, **keys):
        kind = {"behaviour": "thing.py", "count": 9, "params": params or {}, "fields": fields or {}}
        world = sandbox.World(size=size, seed=seed, tier=tier, kinds={"thing": kind}, **keys)
        world.step(3)
        return world.digest()

    for variant in VARIANTS * 2:
        assert digest("compiled", **variant) == digest("interpreted", **variant), variant
        seen = watch.take()
        assert seen.runs
        translated.append(seen.translations > 0)

    first, again = translated[: len(VARIANTS)], translated[len(VARIANTS) :]
    # Size and seed are not built into machine code, but a number drawn at the top of the file is.
    shared = [variant for variant, anew in zip(VARIANTS, first, strict=True) if not anew]
    assert shared == ([] if code == CODE else [{"seed": 2}]) + [{"size": [3, 3]}]
    assert not any(again)


def test_a_live_world_takes_no_code_from_another(monkeypatch):
    watch = Watch(monkeypatch)

    def translates(live):
        world = world_with("def act(me, world):\n    me.n = me.id", count=3, tier="compiled")
        engine_of(world).background = live
        world.step()
        return watch.take().translations > 0

    translates(live=False)
    assert not translates(live=False)
    assert translates(live=True)


def test_code_with_a_table_that_could_differ_is_not_shared(monkeypatch):
    looking_up = """
        from pathlib import Path
        table = [int(Path("number.txt").read_text())]
        del Path
        def act(me, world):
            me.n = table[0]
    """
    watch = Watch(monkeypatch)
    for number in (3, 4):
        Path("number.txt").write_text(str(number))
        world = world_with(looking_up, count=2, tier="compiled")
        world.step()
        assert values(world, "n") == [number, number]
        assert watch.take().translations
