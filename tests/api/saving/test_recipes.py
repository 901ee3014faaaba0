"""Saving a world as a recipe or a pattern, and stamping one into it."""

import tomllib
from pathlib import Path

import pytest
from api.garden import PRESET, digests, garden

import sandbox
from sandbox.api.world import engine_of
from sandbox.errors import InputError

GLIDER = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"


def test_saving_over_a_preset_keeps_its_comments():
    world = garden()
    world.params("bug").STEP = 3
    world.rate = 8
    world.save("garden.toml")
    lines = Path("garden.toml").read_text().splitlines()
    assert set(PRESET.splitlines()) <= set(lines)
    back = sandbox.load("garden.toml")
    assert (back.params("bug").STEP, back.rate) == (3.0, 8)


def test_a_recipe_saved_elsewhere_makes_the_same_world(tmp_path, monkeypatch):
    world = garden(seed=None)
    world.params("bug").MOODS = ("odd",)
    Path("far/away").mkdir(parents=True)
    world.save("far/away/copy.toml")
    monkeypatch.chdir("far")
    assert digests(sandbox.load("away/copy.toml", tier="interpreted"), 5) == digests(world, 5)


def test_a_preset_without_a_seed_is_not_given_one():
    garden(seed=None).save("garden.toml")
    assert "seed" not in tomllib.loads(Path("garden.toml").read_text())


def test_what_was_added_by_hand_is_in_the_recipe():
    world = sandbox.World(size=[9, 9], occupancy="multi")
    world.add("runaway", count=7)
    world.add("stone", count=2)
    world.add_layer("heat", initial=2.0, decay=0.5)
    world.nest(sandbox.load("runaway"), at=(2, 3))
    world.params("runaway").TURN = 180
    world.save("mine.toml")
    back = sandbox.load("mine.toml", tier="interpreted")
    back.step()
    assert (back.count("runaway"), back.count("stone"), back.heat[0, 0]) == (7, 2, 1.0)
    assert back.params("runaway").TURN == 180
    assert back.inner((2, 3)).count() == world.inner((2, 3)).count()


def test_a_maze_is_found_from_its_recipe():
    Path("maze.txt").write_text("###\n# #\n###")
    Path("worlds").mkdir()
    sandbox.load("maze.txt").save("worlds/maze.toml")
    assert tomllib.loads(Path("worlds/maze.toml").read_text())["map"] == "../maze.txt"
    assert sandbox.load("maze").wall.sum() == 8


def test_what_a_recipe_cannot_hold_is_said():
    world = garden()
    world.behaviour("bug").sense = None
    world.save("copy.toml")
    assert "without the code typed for bug" in engine_of(world).notices[-1].text
    world.params("bug").MOODS = (None,)
    with pytest.raises(InputError, match="bug.MOODS holds None"):
        world.save("copy.toml")


def living(world):
    cells = world.agents("cell")
    return set(map(tuple, cells.pos[cells.alive].tolist()))


def empty_life(**keys):
    world = sandbox.load("life", set={"size": [8, 6], **keys}, tier="interpreted")
    world.agents("cell").alive = False
    Path("glider.rle").write_text(GLIDER)
    return world


def test_a_stamped_glider_crosses_the_seam_and_flies():
    world = empty_life()
    world.step(3)
    world.stamp("glider.rle", at=(7, 4))
    stamped = {(0, 4), (1, 5), (7, 0), (0, 0), (1, 0)}
    assert living(world) == stamped
    assert world.at((0, 4)).colour is not None
    world.step(4)
    assert living(world) == {((x + 1) % 8, (y + 1) % 6) for x, y in stamped}


def test_what_cannot_be_stamped_changes_nothing():
    world = empty_life(edges="closed")
    Path("long.rle").write_text("x = 9, y = 1\n9o!")
    for name, at, cause in [
        ("glider.rle", (7, 4), "cross the edge"),
        ("glider.rle", "here", "place"),
        ("long.rle", None, "does not fit"),
    ]:
        with pytest.raises(InputError, match=cause):
            world.stamp(name, at)
    assert not living(world)
    with pytest.raises(InputError, match="Life worlds"):
        sandbox.World(size=[9, 9]).stamp("glider.rle")


def test_a_life_world_saved_as_rle_opens_as_itself():
    world = sandbox.load("life", seed=2, set={"size": [9, 7], "cell.BORN": [3, 6]})
    world.step(2)
    world.save("soup.rle")
    assert "x = 9, y = 7, rule = B36/S23:T9,7\n" in Path("soup.rle").read_text()
    back = sandbox.load("soup.rle")
    for each in (world, back):
        each.step(3)
    assert living(back) == living(world) != set()
