"""From an empty folder to a world with a kind of one's own, by keys alone."""

import shutil
from pathlib import Path

from tui.driving import FIELD, in_a_loop, viewing, write


@in_a_loop
async def test_a_world_and_its_kinds_are_begun_in_an_empty_folder():
    shutil.rmtree("worlds")
    shutil.rmtree("behaviours")
    async with viewing(None, size=(80, 24), picker=True) as view:
        await view.sees("New world", "New kind")
        await view.enter("ebb")
        await view.sees("new world")
        await view.keys("enter")
        await view.sees("made worlds/ebb.toml; K adds a kind")
        await view.keys("K")
        await view.enter("Wisp")
        await view.sees("try wisp")
        await view.keys("ctrl+u")
        await view.enter("wisp")
        await view.sees("wisp.py", "RESTLESS")
        await view.becomes("world.count()", 8)

        await view.keys("escape", "o")
        await view.enter("new k")
        await view.enter("runaway")
        await view.sees("runaway is a bundled behaviour")
        assert not Path("behaviours/runaway.py").exists()
        await view.keys("enter")
        await view.sees("runaway.py")
        await view.until(lambda: view.live.sidebar.kinds.kind == "runaway")

        await view.keys("escape", "P")
        await view.sees("ebb.toml", "[kinds.runaway]")
        await view.enter("timeout = 9")
        await view.keys("ctrl+s")
        await view.sees("applied ebb.toml")


@in_a_loop
async def test_e_starts_the_file_of_a_kind_that_was_only_written_into_the_preset():
    async with viewing() as view:
        write({"worlds/field.toml": FIELD + "[kinds.wisp]\ncount = 2\n"})
        await view.sees("there is no behaviour 'wisp.py'")
        await view.keys("e")
        await view.sees("def init(me, world)")
        await view.becomes("world.count()", 6)


@in_a_loop
async def test_a_world_that_cannot_open_can_be_mended_in_the_view():
    write({"worlds/bad.toml": "size = [4, 4]\nrtae = 1\n", "behaviours/walker.py": "X = = 1\n"})
    async with viewing() as view:
        await view.sees("will open when that is mended")
        await view.keys("e")
        await view.until(lambda: view.live.editor.has_focus_within)
        await view.keys("#", "ctrl+s")
        await view.becomes("world.count()", 4)
        await view.keys("escape", "o")
        await view.enter("bad")
        await view.sees("rtae = 1", "did you mean 'rate'")
