"""A copy in the workspace is what runs, also under a bundled preset."""

from pathlib import Path

from cli.commanding import result_of

import sandbox
from sandbox.formats.workspace import BUNDLED

MARK = '\n\ndef update(world):\n    world.measure("mark", {})\n'


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def bundled(name):
    return (BUNDLED / name).read_text(encoding="utf-8")


def mark_of(name):
    world = sandbox.load(name, tier="interpreted")
    world.step()
    return world.measures["mark"]


def test_a_copy_of_a_behaviour_runs_under_a_bundled_preset(tmp_path):
    write("behaviours/runaway.py", bundled("behaviours/runaway.py") + MARK.format(7))
    assert mark_of("runaway") == mark_of(BUNDLED / "worlds/runaway.toml") == 7
    assert result_of(tmp_path, "runaway", "--ticks", 1)["measures"] == {"mark": 7}


def test_a_copy_of_life_runs_a_pattern():
    write("behaviours/life.py", bundled("behaviours/life.py") + MARK.format(7))
    write("dot.rle", "x = 1, y = 1, rule = B3/S23:T5,5\no!")
    assert mark_of("dot.rle") == 7


def test_a_preset_of_the_user_finds_the_nearest_behaviour():
    write("theirs/worlds/w.toml", "size = [4, 4]\n[kinds.runaway]\ncount = 1\n")
    for mark, folder in enumerate(["behaviours", "theirs/behaviours", "theirs/worlds"]):
        write(f"{folder}/runaway.py", MARK.format(mark))
        assert mark_of("theirs/worlds/w.toml") == mark


def test_a_copy_of_a_map_is_the_map_of_a_bundled_preset():
    write("rats.txt", "###\n# #\n###\n")  # a namesake outside worlds/ is no copy
    assert tuple(sandbox.load("rats").size) == (75, 31)
    write("worlds/rats.txt", "#####\n#   #\n#####\n")
    assert tuple(sandbox.load("rats").size) == (5, 3)


def test_a_copy_of_a_nested_preset_is_nested_in_a_bundled_one():
    write("worlds/inner/pond.toml", 'about = "Mine"\nsize = [3, 2]\n')
    assert tuple(sandbox.load("nested").inner((7, 5)).size) == (3, 2)
