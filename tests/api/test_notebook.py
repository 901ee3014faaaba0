"""A world as a picture, and as tables."""

import io
import subprocess
import sys

import numpy as np
import pytest
from cli.commanding import write_world
from PIL import Image

import sandbox
from sandbox.api.world import engine_of
from sandbox.picture import palette
from sandbox.picture.pixels.renderer import PixelRenderer
from sandbox.picture.scene import Scene

RED, BLUE = (255, 0, 0), (0, 0, 255)


def picture(world):
    return np.array(Image.open(io.BytesIO(world._repr_png_())))


def where(pixels, colour):
    return np.argwhere((pixels == colour).all(axis=2))[:, ::-1].tolist()


def test_a_grid_shows_agents_walls_and_layers_in_their_cells():
    world = sandbox.World(size=[5, 3])
    world.add("stone", at=(4, 0), colour="red")
    world.add("stone", at=(0, 0), colour=None)
    world.wall[1, 2] = True
    world.add_layer("heat")[2, 1] = 3.0
    pixels = picture(world)
    cells = pixels[:: len(pixels) // 3, :: len(pixels) // 3]
    assert (where(cells, RED), where(cells, palette.WALL)) == ([[4, 0]], [[1, 2]])
    assert len(where(cells, palette.BACKGROUND)) == 12
    assert tuple(cells[1, 2]) != palette.BACKGROUND


def test_a_dot_in_continuous_space_is_centred_on_its_place():
    world = sandbox.World(size=[64, 32], space="continuous")
    world.add("stone", at=(10.3, 20.0), colour="red")
    assert np.mean(where(picture(world), RED), axis=0) == pytest.approx((108, 205), abs=1)


def test_in_3d_the_nearest_agent_hides_the_others():
    world = sandbox.World(size=[2, 2, 4])
    world.add("stone", at=(1, 1, 0), colour="red")
    world.add("stone", at=(1, 1, 3), colour="blue")
    assert tuple(picture(world)[-1, -1]) == RED


def test_1d_is_drawn_as_space_against_time():
    world = sandbox.World(size=[4])
    [stone] = world.add("stone", at=(0,), colour="blue")
    renderer = PixelRenderer(Scene(engine_of(world)), ticks=2)
    for x in (1, 2, 3):
        stone.pos = (x,)
        renderer.record_tick()
    assert where(renderer.pixels(), BLUE) == [[1, 0], [2, 1], [3, 2]]


def test_a_vast_world_makes_a_small_picture_that_still_shows_its_agent():
    world = sandbox.World(size=[10**6, 10**6])
    world.add("stone", at=(500_000, 10), colour="red")
    assert where(picture(world), RED) == [[320, 0]]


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
