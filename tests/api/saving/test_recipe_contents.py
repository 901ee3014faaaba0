"""Walls and parameters come back from a recipe as they were, and the rest is named."""

from pathlib import Path

import numpy as np
import pytest
from making import world_with, write

import sandbox
from sandbox import Vec
from sandbox.errors import InputError

MAZE = "#######\n#S#   #\n#   #E#\n#######\n"


def again(world, name="r.toml"):
    world.save(name)
    return sandbox.load(name, tier="interpreted")


def said(world):
    return "\n".join(world.notices)


def maze():
    write("maze.txt", MAZE)
    write("w.toml", 'map = "maze.txt"\n[kinds.mark]\nbehaviour = ""\nsymbols = "SE"\n')
    return sandbox.load("w.toml")


@pytest.mark.parametrize("space", ["grid", "continuous"])
def test_painted_walls_come_back_and_the_world_still_wraps(space):
    world = world_with("", at=[[0, 0]], size=[7, 4], space=space)
    world.step(2)
    world.wall[2:5, 1] = world.wall[6, 3] = True
    write("r.walls.map", "mine")
    back = again(world)
    assert np.array_equal(back.wall, world.wall) and back.wrap((7, 0)) == (0, 0)
    assert Path("r.walls.map").read_text() == "mine"
    again(world)
    assert len(list(Path().glob("*.map"))) == 2


def test_a_maze_keeps_its_marks_and_takes_walls_painted_and_rubbed_out():
    world = maze()
    for value in (True, False):
        world.wall[3, 1], world.wall[4, 2] = value, not value
        back = again(world, "w.toml")
        assert np.array_equal(back.wall, world.wall)
        assert back.agents().pos.tolist() == [[1, 1], [5, 2]]
    assert Path("maze.txt").read_text() == MAZE


def test_an_edit_to_the_map_is_kept_too():
    world = maze()
    write("maze.txt", MAZE.replace("#   #E", "# # #E"))
    assert again(world, "w.toml").wall[2, 2] and not list(Path().glob("*.map"))
    world.wall[3, 1] = True
    back = again(world, "w.toml")
    assert back.wall[2, 2] and back.wall[3, 1]


def test_walls_that_setup_builds_are_left_to_it():
    code = "def setup(world):\n    world.wall[world.seed, :] = True\n"
    world = world_with(code)
    again(world)
    assert "wall" not in said(world) and not list(Path().glob("*.map"))
    world.wall[5, 5] = True
    assert np.array_equal(again(world).wall, world.wall)
    assert sandbox.load("r.toml", seed=2).wall.sum() == 11


@pytest.mark.parametrize(
    "code, keys, cell, words",
    [
        ("def update(world):\n    world.wall[9, 9] = True\n", {}, (3, 3), "the present walls"),
        ("", {"size": [5, 5, 5]}, (3, 3, 3), "no map can hold"),
        ("", {"at": [[3, 3]]}, (3, 3), "where an agent starts"),
        ("", {"count": 100}, (3, 3), "too few cells"),
    ],
)
def test_walls_that_cannot_be_kept_are_named(code, keys, cell, words):
    world = world_with(code, **keys)
    world.step()
    world.clear()
    world.wall[cell] = True
    assert not again(world).wall.any()
    assert words in said(world)


def test_the_rest_of_what_is_left_out_is_named():
    world = world_with("", count=2, layers={"heat": {}, "damp": {}})
    world.heat[1, 1], world.vars.score = 3, 1
    world.nest(sandbox.load("runaway", tier="interpreted"), at=(1, 1))
    world.nest(sandbox.load("runaway", tier="interpreted"), at=(2, 2))
    world.inner((2, 2)).params("runaway").TURN = 45
    world.save("r.toml")
    for words in ("world.heat", "world.vars.score", "places and fields", "world at (2, 2)"):
        assert words in said(world)
    assert "damp" not in said(world) and "(1, 1)" not in said(world)


def with_parameter(default):
    return world_with(f"from sandbox import Vec\nP = {default}\n")


@pytest.mark.parametrize(
    "default, value",
    [
        ("{'a': Vec(1, 0)}", {"a": Vec(0, 1), "b": Vec(0.5, 2)}),
        ("{'a': [(0, 0)], 'b': {1}}", {"b": {2, 3}, "a": [(1, 2), (3, 4)]}),
        ("{1: Vec(0, 0)}", {2: Vec(0, 1), -1: Vec(1, 1)}),
        ("{(0, 0): 'a'}", {(1, 2): "b"}),
        ("{True: 0.5, 'x': 1}", {True: 1, "x": 2}),
        ("[{'to': (Vec(0, 0), 'n')}]", [{"to": (Vec(1, 1), "s")}, {"to": (Vec(2, 2), "w")}]),
        ("{Vec(0, 0)}", {Vec(1, 2)}),
        ("(None, 1)", (None, 1)),
        ("None", None),
    ],
)
def test_a_parameter_comes_back_as_it_was(default, value):
    world = with_parameter(default)
    world.params("bug").P = value
    assert repr(again(world).params("bug").P) == repr(value)


@pytest.mark.parametrize(
    "default, value",
    [
        ("None", Vec(0, 1)),
        ("{}", {"a": Vec(0, 1)}),
        ("{}", {1: 2}),
        ("{'a': 1}", {"a": None}),
        ("[]", [{1, 2}]),
        ("{'a': [0, 0]}", {"a": Vec(0, 1)}),
        ("1", None),
    ],
)
def test_one_that_would_not_is_refused(default, value):
    world = with_parameter(default)
    world.params("bug").P = value
    with pytest.raises(InputError, match=r"bug\.P holds .*\.npz"):
        world.save("r.toml")
    assert not Path("r.toml").exists()


def test_a_dict_keeps_its_order_in_a_preset_that_had_another():
    world = with_parameter("{'a': 1, 'b': 2}")
    for value in ({"a": 3, "b": 4}, {"b": 4, "a": 3}):
        world.params("bug").P = value
        assert repr(again(world).params("bug").P) == repr(value)


def test_a_field_given_as_a_vec_comes_back_or_is_refused():
    kinds = {"bug": {"count": 1, "fields": {"way": Vec(0, 1)}}}
    world = world_with("def init(me, world):\n    me.way = me.pos\n", kinds=kinds)
    assert repr(again(world).agent(0).way) == "Vec(0, 1)"
    with pytest.raises(InputError, match="bug.way holds"):
        world_with("", kinds=kinds).save("s.toml")


def test_a_patterns_recipe_keeps_its_rule_and_runs():
    write("block.rle", "x = 2, y = 2, rule = B36/S23\n2o$2o!\n")
    world = sandbox.load("block.rle", set={"max_agents": 1800}, tier="interpreted")
    back = again(world)
    back.step()
    assert (back.params("cell").BORN, back.stopped) == ((3, 6), None)
    assert "the pattern's cells" in said(world)
