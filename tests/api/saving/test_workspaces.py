"""Stored worlds follow the files where they are opened, and saving code loses nobody's text."""

import base64
import io
import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from making import save, values, world_with, write

import sandbox
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay
from sandbox.formats.workspace import BUNDLED

BUG = (
    "from aid import STEP\ndef init(me, world):\n    me.n = 0\n"
    "def act(me, world):\n    me.n += STEP\n"
)
HERE = "import os\nFOLDER = os.path.dirname(__file__)\n"


@pytest.fixture
def original(tmp_path, monkeypatch):
    """A workspace, now the current folder, with a snapshot and a recording in it."""
    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path / "cache"))
    (tmp_path / "original").mkdir()
    monkeypatch.chdir(tmp_path / "original")
    write("bug", BUG + HERE)
    write("aid", "STEP = 1")
    write("worlds/yard.toml", "size = [9, 9]\n[kinds.bug]\ncount = 2\n[kinds.runaway]\ncount = 2")
    world = sandbox.load("yard", seed=1, tier="interpreted")
    with Recorder(world, name="take") as recorder:
        world.step(2)
        for text in ("STEP = 10", "def STEP(): pass"):
            with recorder.edit("reload"):
                save(world, text, "aid")
            world.step(2)
    write("aid", "STEP = 10")
    world.reload()
    world.save("kept.npz")
    return world


def header_of(data):
    return zipfile.ZipFile(io.BytesIO(data)).read("sandbox.npy").decode("latin-1")


def everything_stored():
    found = [header_of(Path("kept.npz").read_bytes())]
    for reel in Path("sessions").glob("*/*.reel"):
        for line in map(json.loads, reel.read_text().splitlines()):
            packed = line.pop("state", "") or line.pop("change", "")
            found += [str(line), header_of(base64.b64decode(packed)) if packed else ""]
    return "".join(found)


def replayed(path):
    replay = Replay(Path(path), "interpreted")
    while not replay.finished:
        replay.step()
    return replay.take_over()


def test_they_hold_no_path_beyond_the_workspace(original, tmp_path):
    text = everything_stored()
    assert "<workspace>/behaviours/bug.py" in text and "<bundled>/behaviours/runaway.py" in text
    assert [each for each in (tmp_path.name, "original", str(BUNDLED)) if each in text] == []


@pytest.mark.parametrize("inside", [True, False])
@pytest.mark.parametrize(
    ("opened", "name"), [(sandbox.load, "kept.npz"), (replayed, "sessions/take")]
)
def test_a_copy_follows_its_own_files(original, tmp_path, opened, name, inside):
    copy = shutil.copytree(".", tmp_path / "copy")
    os.chdir(copy if inside else tmp_path)
    world = opened(name if inside else f"copy/{name}")
    assert world.digest() == original.digest()
    assert world.behaviour("bug").file == str(copy / "behaviours/bug.py")
    assert world.behaviour("bug").act.__globals__["FOLDER"] == str(copy / "behaviours")
    (copy / "behaviours/aid.py").write_text("STEP = 100")
    with (copy / "worlds/yard.toml").open("a") as preset:
        preset.write("\n[layers.heat]\n")
    world.reload()
    world.step()
    assert values(world, "n") == [142] * 2 and world.heat.sum() == 0


def test_where_there_are_no_files_it_offers_its_own(original, tmp_path):
    (tmp_path / "bare").mkdir()
    shutil.copy("kept.npz", tmp_path / "bare")
    os.chdir(tmp_path / "bare")
    world = sandbox.load("kept.npz")
    assert world.behaviour("bug").save() == tmp_path / "bare/behaviours/bug.py"
    assert Path("behaviours/aid.py").read_text() == "STEP = 10"
    save(world, "STEP = 100", "aid")
    world.step()
    assert values(world, "n") == [142] * 2
    assert (tmp_path / "original/behaviours/aid.py").read_text() == "STEP = 10"


def test_saved_from_above_the_workspace_it_is_found_again_from_there(original, tmp_path):
    os.chdir(tmp_path)
    sandbox.load("original/worlds/yard.toml").save("above.npz")
    file = sandbox.load("above.npz").behaviour("bug").file
    assert file == str(tmp_path / "original/behaviours/bug.py")


def test_files_outside_the_workspace_are_carried(original, tmp_path):
    far = tmp_path / "far"
    far.mkdir()
    (far / "bug.py").write_text(BUG)
    (far / "aid.py").write_text("STEP = 7")
    (far / "maze.txt").write_text("#####\n#   #\n#####\n")
    kinds = {"bug": {"count": 1}, "ant": {"count": 1, "behaviour": str(far / "bug.py")}}
    world = sandbox.World(map=str(far / "maze.txt"), kinds=kinds, seed=1)
    start = world.digest()
    world.save("kept.npz")
    assert str(far) not in everything_stored()
    shutil.rmtree(far)
    back = sandbox.load("kept.npz")
    back.step()
    assert (values(back, "n"), values(back, "n", "ant")) == ([10], [7])
    back.reset()
    assert back.digest() == start


def test_renaming_the_workspace_keeps_reloading_and_recording(original, tmp_path):
    with Recorder(original, name="moved"):
        original.step()
        os.rename(tmp_path / "original", tmp_path / "renamed")
        original.step()
        save(original, "STEP = 100", "aid")
        original.step()
    assert values(original, "n") == [162] * 2
    assert replayed("sessions/moved").digest() == original.digest()
    assert "renamed" not in everything_stored()
    original.rewind(2)
    assert values(original, "n") == [52] * 2


def test_changing_folder_is_no_rename(original, tmp_path):
    os.chdir(tmp_path)
    original.reload()
    assert original.behaviour("bug").file == str(tmp_path / "original/behaviours/bug.py")


COUNT = "def act(me, world):\n    me.n = {}\n"


def typed(world):
    def sense(me, world):
        me.seen = True

    world.behaviour("bug").sense = sense
    return world


def reopened(world):
    world.save("kept.npz")
    return sandbox.load("kept.npz")


def set_aside(world):
    save(world, COUNT.format("(mine"))
    return world


def failed(world):
    save(world, COUNT.format("mine"))
    world.step()
    return world


def newer_than_a_snapshot(world):
    world.save("kept.npz")
    write("bug", COUNT.format("'mine'"))
    return sandbox.load("kept.npz")


def not_yet_read(world):
    write("bug", COUNT.format("'mine'"))
    return world


@pytest.mark.parametrize("then", [lambda world: world, typed, lambda world: reopened(typed(world))])
@pytest.mark.parametrize("edit", [set_aside, failed, newer_than_a_snapshot, not_yet_read])
def test_saving_code_does_not_replace_text_that_it_did_not_come_from(edit, then):
    world = world_with(COUNT.format(1), count=1)
    world.step()
    code, file = then(edit(world)).behaviour("bug"), Path("behaviours/bug.py")
    with pytest.raises(sandbox.InputError, match=r"bug\.py: not saved.*overwrite=True"):
        code.save()
    assert "mine" in file.read_text()
    code.save(overwrite=True)
    assert file.read_text() == code.source and "mine" not in code.source


def test_nor_another_file_of_that_name():
    world = sandbox.load("runaway")
    world.add_kind("wisp")
    world.behaviour("wisp").act = lambda me, world: None
    for kind, path in (("runaway", None), ("wisp", None), ("runaway", "behaviours/other.py")):
        mine = write(path or kind, "# mine")
        with pytest.raises(sandbox.InputError, match="not saved"):
            world.behaviour(kind).save(path)
        assert mine.read_text() == "# mine"


def test_typed_code_is_saved_over_the_text_that_it_began_as():
    world = reopened(typed(typed(world_with(COUNT.format(1), count=1))))
    for _ in range(2):
        assert "me.seen" in world.behaviour("bug").save().read_text()


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("from behaviours.aid import STEP", "STEP"),
        ("from behaviours import aid", "aid.STEP"),
        ("import behaviours.aid", "behaviours.aid.STEP"),
        ("import behaviours.aid as help", "help.STEP"),
        ("from behaviours.kit.deep import STEP", "STEP"),
    ],
)
def test_a_module_may_be_named_with_its_folder(line, name):
    write("aid", "STEP = 1")
    write("behaviours/kit/deep.py", "from behaviours.aid import STEP")
    world = world_with(f"{line}\n{COUNT.format(name)}", count=1, tier="compiled")
    world.step()
    save(world, "STEP = 2", "aid")
    world = reopened(world)
    world.step()
    assert values(world, "n") == [2]
