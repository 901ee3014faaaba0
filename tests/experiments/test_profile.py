"""`sandbox run --profile`: what it counts, and that it changes nothing."""

import csv
import io
import json

import pytest
from cli.commanding import sandbox as command
from cli.commanding import write_world
from experiments.running import Listener

import sandbox
from sandbox.engine.profiling.call_probes import UNTRACED
from sandbox.experiments.run import headless

CLASHING = """
    def act(me, world):
        if world.food[0, 0] > 0:
            world.food[0, 0] -= 1
"""
OVERFLOWING = """
    import sandbox

    def mixed(x):
        return (x + 2**40) * 2**40 % 7

    def init(me, world):
        me.x = 0

    def act(me, world):
        if me.id % 32 == 0:
            me.x = mixed(me.x)
"""
WITH_FOOD = "size = [12, 8]\n[layers.food]\ninitial = 1e9\ndiffuse = 0.1"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def profile_of(world, ticks, tier="compiled", threads=1, **files):
    source = {"world": world, "seed": 1, "tier": tier, "threads": threads}
    arguments = source, [], ticks, files, 1, 1000, False, None
    summary = headless.run(Listener(), *arguments, profile=True)["summary"]
    plain = sandbox.load(world, 1, tier="interpreted")
    plain.step(ticks)
    assert summary["digest"] == plain.digest()
    profile = summary["profile"]
    assert sum(part["seconds"] for part in profile["parts"]) == pytest.approx(profile["seconds"])
    assert min(part["seconds"] for part in profile["parts"]) >= 0
    return profile


def calls_in(profile):
    return {
        (part["name"], part["extra"], part["line"]): part["calls"]
        for part in profile["parts"]
        if part["group"] == "code"
    }


def named(profile, name):
    return next(part for part in profile["parts"] if part["name"] == name)


@pytest.mark.parametrize("tier", ["compiled", "interpreted"])
def test_calls_and_reruns_are_counted_in_machine_code_as_in_python(tmp_path, tier):
    write_world(tmp_path, CLASHING, WITH_FOOD)
    profile = profile_of("w.toml", 40, tier)
    assert calls_in(profile) == {("walker.act", None, 1): 120, ("walker.act", "run again", 3): 120}
    assert named(profile, "walker.act")["tier"] == tier
    assert named(profile, "diffusion and decay of food")["group"] == "engine"
    assert (profile["ticks"]["whole"] > 30) == (tier == "compiled")


@pytest.mark.parametrize("name, mark", [("act", ""), ("turn", "@sandbox.one_at_a_time\n    ")])
def test_calls_handed_to_python_have_their_line_and_reason(tmp_path, name, mark):
    write_world(tmp_path, OVERFLOWING.replace("def act", f"{mark}def {name}"), kind="count = 64")
    profile = profile_of("w.toml", 20, threads=2)
    calls = {key[1:]: n for key, n in calls_in(profile).items() if key[0] == f"walker.{name}"}
    assert calls == {
        (None, 9): 64 * 20,
        ("handed over", None): UNTRACED,
        ("handed over", 4): 40 - UNTRACED,
    }
    part = next(part for part in profile["parts"] if part["line"] == 4)
    assert (part["why"], part["source"][:6]) == ("an int passed 64 bits", "return")


@pytest.mark.parametrize(
    "line, why",
    [
        ("me.y = deep(250 * (me.id == 0))", "the recursion is too deep"),
        ("me.y = (2**60 * (me.id == 0) + 1) / 3", "an int in a division passed 2**53"),
        ("me.pos = (2**62 * (me.id == 0), 0)", "a coordinate passed 2**61"),
    ],
)
def test_each_cause_of_a_hand_over_has_its_reason(tmp_path, line, why):
    deep = "def deep(n):\n    return n and deep(n - 1) + 1\n"
    write_world(
        tmp_path, f"{deep}def act(me, world):\n    {line}\n", 'size = [12, 8]\nedges = "closed"'
    )
    parts = profile_of("w.toml", 2 * UNTRACED)["parts"]
    assert [part["why"] for part in parts if part["extra"] and part["line"]] == [why]


def test_python_says_why_and_nested_worlds_and_outputs_have_their_parts(tmp_path):
    code = "def act(me, world):\n    import os\n\ndef update(world):\n    world.measure('m', 1)\n"
    code += "\ndef init(me, world):\n    pass\n\ndef setup(world):\n    pass\n"
    inner = write_world(tmp_path, code).rename("inner.toml")
    (tmp_path / "w.toml").write_text(
        f"size = [4, 4]\nworlds.a = {{ preset = '{inner}', at = [1, 1] }}"
    )
    profile = profile_of("w.toml", 5, "auto", csv="c.csv")
    assert calls_in(profile) == {
        ("inner/walker.act", None, 1): 15,
        ("inner/walker.update", None, 4): 5,
        ("inner/walker.init", None, 7): 3,
        ("inner/walker.setup", None, 10): 1,
    }
    assert "walker.py:2: " in named(profile, "inner/walker.act")["why"]
    assert named(profile, "nested world inner")["group"] == "engine"
    assert named(profile, "--csv")["group"] == "outputs"
    assert profile["ticks"]["from_python"] + profile["ticks"]["partly"] == 5


def test_the_command_keeps_standard_output_for_a_table_or_json(tmp_path):
    write_world(tmp_path, CLASHING, WITH_FOOD)
    run = "run", "w.toml", "--ticks", 2, "--tier", "interpreted", "--profile"
    done = command(tmp_path, *run, "--csv", "-")
    assert [row["tick"] for row in csv.DictReader(io.StringIO(done.stdout))] == ["0", "1", "2"]
    assert "run again after a clash at walker.py:3" in done.stderr and "100.0%" in done.stderr
    done = command(tmp_path, *run, "--json")
    assert named(json.loads(done.stdout)["profile"], "walker.act")["calls"] == 6
