"""What new worlds and kinds begin as, what they may be called, and how a preset takes a kind."""

import errno
import os
import tomllib
from pathlib import Path

import pytest

import sandbox
from sandbox.cli.app import app
from sandbox.errors import InputError
from sandbox.formats import names, skeletons
from sandbox.formats.presets.writing import with_kind


def test_a_world_is_made_in_an_empty_folder_and_never_made_again():
    path = skeletons.make_world("low-tide_2")
    assert sandbox.load("low-tide_2").size == (32, 16)
    path.write_text("mine")
    with pytest.raises(InputError, match="already a world called low-tide_2: worlds/low-tide_2"):
        skeletons.make_world("low-tide_2")
    assert path.read_text() == "mine" and os.listdir("worlds") == [path.name]


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("", "give the world a name"),
        ("low tide", "try low_tide"),
        ("Tide", "try tide"),
        ("tide.toml", "try tide"),
        ("-tide", "try tide"),
        ("..", "use lower-case"),
        ("../tide", "no folder"),
        ("a\\b", "no folder"),
        ("a\0b", "try a_b"),
        ("t" * 41, "40 characters"),
        ("boids", "a bundled one"),
        ("run", "is a command"),
    ],
)
def test_a_bad_name_makes_no_world(name, refusal):
    with pytest.raises(InputError, match=refusal):
        skeletons.make_world(name)
    assert os.listdir() == []


def test_no_world_may_take_a_commands_name():
    commands = {each.name or each.callback.__name__ for each in app.registered_commands}
    assert set(names.COMMANDS) == commands


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("hi-hat", "try hi_hat"),
        ("Drum.py", "try drum"),
        ("808", "begins with a letter"),
        ("__init__", "try init"),
        ("class", "keyword"),
        ("random", "module"),
        ("numpy", "module"),
        ("rules", "rules file"),
    ],
)
def test_names_that_a_kind_cannot_have(name, refusal):
    with pytest.raises(InputError, match=refusal):
        names.check_kind_name(name)


def test_what_is_in_the_way_of_a_world_is_named(monkeypatch):
    Path("worlds").write_text("notes")
    with pytest.raises(InputError, match="worlds/tide.toml: a file is where its folder should be"):
        skeletons.make_world("tide")
    Path("worlds").unlink()
    Path("worlds").mkdir()
    Path("worlds/tide.toml").symlink_to("elsewhere.toml")
    with pytest.raises(InputError, match="is there already"):
        skeletons.make_world("tide")

    def refuse(*_, **__):  # permissions do not bind root
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(Path, "mkdir", refuse)
    with pytest.raises(InputError, match="worlds/ebb.toml: the folder is read-only"):
        skeletons.make_world("ebb")


@pytest.mark.parametrize(
    "keys",
    [
        {"size": [40]},
        {"size": [9, 9], "edges": "closed"},
        {"size": [9, 9, 9], "space": "continuous"},
    ],
)
def test_the_skeleton_moves_its_agents_in_silence(keys):
    Path("wisp.py").write_text(skeletons.behaviour())
    Path("laws.py").write_text(skeletons.behaviour(has_agents=False))
    kinds = {"wisp": {"behaviour": "wisp.py", "count": 8}}
    world = sandbox.World(seed=1, tier="interpreted", rules="laws.py", kinds=kinds, **keys)
    world.step(40)
    before = world.agents("wisp").pos.copy()
    world.step(5)
    assert (world.agents("wisp").pos != before).any(axis=1).sum() >= 4
    assert (world.errors, list(world.notices), world.measures) == ([], [], {"agents": 8})


WRITTEN = "# mine\nsize = [9,9]  # small\n\n[kinds.a]\ncount=1\n\n# about scent\n[layers.scent]"


@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_preset_keeps_every_byte_as_it_takes_a_kind(mark, end):
    (path := Path("w.toml")).write_bytes(old := (mark + WRITTEN.replace("\n", end)).encode())
    added = "\n\n[kinds.b]\ncount = 8\n".replace("\n", end)
    assert with_kind(path, "b", {"count": 8}) == old + added.encode()


@pytest.mark.parametrize("kinds", ["kinds = { a = { count = 1 } }", "kinds.a.count = 1"])
def test_kinds_written_another_way_take_one_more(kinds):
    (path := Path("w.toml")).write_text(f"size = [9, 9]  # small\n{kinds}  # one\n")
    text = with_kind(path, "marée", {"count": 8}).decode()
    assert tomllib.loads(text)["kinds"] == {"a": {"count": 1}, "marée": {"count": 8}}
    assert "size = [9, 9]  # small\n" in text and "# one" in text


def test_a_recipe_keeps_a_byte_order_mark():
    (path := Path("w.toml")).write_bytes(b"\xef\xbb\xbfsize = [9, 9]\r\n")
    world = sandbox.load("w")
    world.rate = 5
    world.save(path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbfsize = [9, 9]\r\n")
    assert b"rate = 5\r\n" in path.read_bytes()
