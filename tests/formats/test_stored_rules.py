"""A pond that meets each rule that format 2 corrected, as formats 1 and 2 stored it.

The digests are those that the writer of each file gave. Never write the files again.
"""

import shutil
from pathlib import Path

import pytest
from live.living import command
from making import either_tier

import sandbox
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay

STORED = Path(__file__).parent / "stored"
DIGESTS = {  # at ticks 10 and 14
    "rules-1": ("70c94bac702635d4c77ae28731d13e01", "33555fefdd9a6c2a4f1e130947c006ca"),
    "2": ("81def4b8719d3db00a14af609815d6b1", "7b4267da561de1f74d5131ebb9be2eb6"),
}
SORTED = 2_09_16_33_64_08_17_40  # a frog's `order`, if it walks its two sets in order
each_format = pytest.mark.parametrize("folder", DIGESTS)


def replayed(path):
    replay = Replay(path, "interpreted")
    while not replay.finished:
        replay.step()
    return replay.take_over()


def old_pond():
    return sandbox.load(shutil.copy(STORED / "rules-1/snapshot.npz", "pond.npz"))


def said(world):
    return sum("format 1" in notice for notice in world.notices)


@each_format
@either_tier
def test_the_snapshot_goes_on_as_it_would_have(folder, tier):
    world = sandbox.load(STORED / folder / "snapshot.npz", tier=tier)
    first = world.digest()
    world.step(4)
    assert (first, world.digest()) == DIGESTS[folder]
    assert said(world) == (folder == "rules-1")
    assert (world.agents("frog").order[0] == SORTED) == (folder == "2")


@each_format
def test_the_recording_replays_and_goes_on(folder):
    world = replayed(STORED / folder / "recording")
    first = world.digest()
    world.step(4)
    assert (first, world.digest()) == DIGESTS[folder]
    assert said(world) == (folder == "rules-1")


def test_a_save_a_rewind_and_a_new_recording_keep_the_old_rules():
    world = old_pond()
    with Recorder(world) as recorder:
        world.step(3)
        world.rewind(2)
        world.step()
    world.save("again.npz")
    for later in (world, sandbox.load("again.npz"), replayed(recorder.path)):
        later.step(2)
        assert (later.digest(), said(later)) == (DIGESTS["rules-1"][1], 1)


def test_a_reset_moves_it_to_the_new_rules():
    world = old_pond()
    world.reset()
    world.step()
    world.save("new.npz")
    assert world.agents("frog").order[0] == SORTED and not said(sandbox.load("new.npz"))


def test_it_follows_the_files_of_the_workspace_where_it_is_opened():
    world = old_pond()
    file = world.behaviour("frog").save()
    assert file == Path.cwd() / "behaviours/frog.py"
    file.write_text(
        file.read_text().replace("    if me.chance", "    me.order = 7\n    if me.chance")
    )
    world.reload()
    world.step()
    assert world.agents("frog").order[0] == 7


@pytest.mark.parametrize("arguments", ["run snapshot.npz --ticks 4", "replay recording --json"])
def test_the_commands_say_so_once(arguments):
    shutil.copytree(STORED / "rules-1", ".", dirs_exist_ok=True)
    done = command(*arguments.split())
    assert done.returncode == 0 and done.stderr.count("format 1") == 1
    assert DIGESTS["rules-1"][arguments.startswith("run")] in done.stdout
