"""Worlds that differ in anything machine code is built on never get one another's."""

from pathlib import Path

import pytest

import sandbox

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
def test_each_world_runs_its_own_way(code):
    Path("thing.py").write_text(code)

    def digest(tier, seed=1, size=(4, 4), params=None, fields=None, **keys):
        kind = {"behaviour": "thing.py", "count": 9, "params": params or {}, "fields": fields or {}}
        world = sandbox.World(size=size, seed=seed, tier=tier, kinds={"thing": kind}, **keys)
        world.step(3)
        return world.digest()

    for variant in VARIANTS * 2:
        assert digest("compiled", **variant) == digest("interpreted", **variant), variant
