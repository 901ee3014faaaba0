"""A world as tables."""

import subprocess
import sys

import pytest
from cli.commanding import write_world

import sandbox


@pytest.fixture
def mixed():
    world = sandbox.World(size=[9, 9])
    [first] = world.add("stone", at=(1, 2), weight=2.5, x=7, facing=sandbox.Vec(0, 1))
    world.add("shell", at=(3, 4), note="=hi", friend=first, bag=[first, {"a": (1, 2)}])
    world.add("stone", at=(5, 6), weight=1.0)
    return world


def test_agents_of_several_kinds_make_one_table_with_gaps(mixed):
    first = int(mixed.agents().id[0])
    assert mixed.table() == {
        "id": [first, first + 1, first + 2],
        "kind": ["stone", "shell", "stone"],
        "x": [1, 3, 5],
        "y": [2, 4, 6],
        "weight": [2.5, None, 1.0],
        "x (field)": [7, None, 0],
        "facing.x": [0, None, 0],
        "facing.y": [1, None, 0],
        "note": [None, "=hi", None],
        "friend": [None, first, None],
        "bag": [None, [first, {"a": [1, 2]}], None],
    }
    stones = mixed.agents("stone")
    assert stones[stones.weight > 2].table()["x"] == [1]
    assert stones[stones.weight > 9].table()["id"] == []


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames(mixed, tmp_path, library):
    frames = pytest.importorskip(library)
    agents = mixed.table("agents", library)
    assert isinstance(agents, frames.DataFrame) and agents["weight"].sum() == 3.5
    world = sandbox.load(write_world(tmp_path))
    world.step(3)
    assert list(world.table("measures", library)["total"]) == [0, 3, 6, 9]
    for value in (1, "one", 2.5):
        world.log("odd", value=value)
    events = world.table("events", library)
    assert list(events["event"]) == ["birth"] * 3 + ["odd"] * 3
    assert list(events["value"])[3:] == [1, "one", 2.5]


def test_neither_library_is_needed(mixed, monkeypatch):
    code = "import sandbox, sys; sandbox.load('runaway').table(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert {"pandas", "polars", "numpy"} & set(loaded.split()) == {"numpy"}
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(sandbox.InputError, match="pip install polars"):
        mixed.table("agents", "polars")
