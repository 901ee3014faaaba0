"""Worlds that are alike share machine code, and those that differ in what it is built on never."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from compiler.watching import Watch
from making import values, world_with

import sandbox
from sandbox.api.world import engine_of
from sandbox.engine.code import tiers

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
def test_each_world_runs_its_own_way(code, monkeypatch):
    Path("thing.py").write_text(code)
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


# Saves

SAVED = """
import math
import aid
STEP = 1
words = ["a", "b"]

def init(me, world):
    me.n, me.word = 0.0, ""

def twice(x, by=2):
    return x * by

def act(me, world):
    me.n += twice(STEP) + aid.more() + math.pi * 0.25 + (me.id > 1)
    me.word = words[me.id % len(words)]

def update(world):
    world.measure("one", 1)
"""
AID = "EXTRA = 3\ndef more():\n    return EXTRA\n"


class Saving:
    """A live world, and an interpreted one that it must agree with after each save."""

    def __init__(self, monkeypatch, code=SAVED):
        Path("thing.py").write_text(code)
        Path("aid.py").write_text(AID)
        self.watch, kinds = Watch(monkeypatch), {"thing": {"behaviour": "thing.py", "count": 4}}
        self.worlds = [
            sandbox.World(size=[3, 3], seed=1, tier=tier, kinds=kinds)
            for tier in ("compiled", "interpreted")
        ]
        self.engine = engine_of(self.worlds[0])
        self.engine.background = True
        monkeypatch.setattr(tiers, "HURRY_UP_TO", 0)  # or a timer would outlast the test
        self.step()

    def step(self):
        for world in self.worlds:
            world.step(2)
            assert not world.errors
        assert self.worlds[0].digest() == self.worlds[1].digest()
        return self.watch.take()

    def save(self, old, new, file="thing.py"):
        assert old in (text := Path(file).read_text())
        Path(file).write_text(text.replace(old, new))
        for world in self.worlds:
            world.reload()
        return self.step()


def test_a_save_translates_only_what_it_changes(monkeypatch):
    saving = Saving(monkeypatch)
    for *edit, translations in [
        ("STEP = 1", "STEP = 5", 0),
        ("STEP = 5", "OTHER = 2\n\nSTEP = 5  # moved", 0),
        ('"one", 1', '"one", 2', 0),
        ("STEP = 5", "STEP = 0.5", 1),
        ('"b"]', '"c"]', 1),
        ("x * by", "x - by", 1),
        ("by=2", "by=7", 1),
        ("= 3", "= 4", "aid.py", 1),
        ("import aid", "import aid\ndef len(items): return 1", 1),
        ("import math", "import cmath as math", 1),
        ('0.0, ""', '1.0, ""', 1),
    ]:
        assert saving.save(*edit).translations == translations, edit


def test_what_a_behaviour_puts_in_a_library_is_not_taken_to_be_fixed(monkeypatch):
    monkeypatch.setattr("math.own", 0, raising=False)
    code = "import math\nmath.own = 1\ndef act(me, world):\n    me.n = math.own"
    Saving(monkeypatch, code).save("= 1", "= 2")


def test_code_from_the_cache_follows_a_change_to_its_table(monkeypatch):
    saving = Saving(monkeypatch)
    saving.save('world.measure("one", 1)', "words.reverse()")


def test_code_that_has_moved_blames_its_new_line(monkeypatch):
    taking = "def init(me, world): me.n = 1\ndef act(me, world):\n    other = world.agent(0)\n"
    saving = Saving(monkeypatch, taking + "    other.n = other.n * 2 % 7\n")
    assert [each.line for each in saving.engine.inspection.reruns()] == [4]
    saving.save("def act", "\n\ndef act")
    assert [each.line for each in saving.engine.inspection.reruns()] == [6]


@pytest.mark.parametrize("many", [False, True])
def test_an_edited_number_needs_no_translation_until_it_has_been_seen(many, monkeypatch):
    if many:
        monkeypatch.setattr(tiers, "PROVISIONAL_SERVES", 0)
    saving = Saving(monkeypatch)
    reloader = saving.engine.behaviours.reloader
    for edit in [("0.25", "0.75"), ("> 1", "> 2")]:
        list(reloader.settling())
        saving.step()
        provisional = saving.save(*edit)
        assert provisional.programs and not provisional.translations
        list(reloader.settling())
        assert reloader.is_settled
        assert saving.step().programs.isdisjoint(provisional.programs) == many
    assert saving.save("0.75", "3").translations


def test_is_cached_says_whether_machine_code_is_at_hand(monkeypatch):
    watch, answers = Watch(monkeypatch), []
    for tier in ("interpreted", "compiled", "interpreted"):
        runner = engine_of(world_with("def init(me, world): me.n = 1", count=2, tier=tier)).runner
        (role,) = runner.roles.values()
        watch.take()
        answers.append(tiers.is_cached(runner.classes, role.kind, role.version, "init"))
        assert not watch.take().translations
    assert answers == [False, True, True]


# Other processes

PROGRAM = """
import sys, sandbox
kinds = {"thing": {"behaviour": "thing.py", "count": 4}}
tiers = "auto", "interpreted"
one, other = (sandbox.World(size=[3, 3], seed=1, tier=tier, kinds=kinds) for tier in tiers)
one.step(2), other.step(2)
assert one.digest() == other.digest()
print("translated" if "sandbox.compiler.walking" in sys.modules else "found")
"""


def test_another_process_finds_a_program_without_the_compiler(tmp_path):
    def run():
        variables = os.environ | {"SANDBOX_CACHE": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-c", PROGRAM], env=variables, text=True)

    Path("thing.py").write_text(SAVED.replace("(me.id > 1)", "len(me.neighbours())"))
    Path("aid.py").write_text(AID)
    assert [run(), run()] == ["translated\n", "found\n"]
    Path("aid.py").write_text(AID.replace("3", "4"))
    assert run() == "translated\n"
