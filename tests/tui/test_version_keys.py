"""The keys that step code back and forth."""

from pathlib import Path

from tui.driving import FIELD, WALKER, in_a_loop, viewing, write

FAST = WALKER.replace("STRIDE = 1", "STRIDE = 3")


@in_a_loop
async def test_y_steps_the_chosen_kind_and_the_editor_shows_what_runs():
    async with viewing() as view:
        write({"behaviours/walker.py": FAST})
        await view.becomes("world.params('walker').STRIDE", 3)
        await view.keys("y")
        await view.sees("walker: back to version 1; walker.py differs")
        await view.keys("e")
        await view.sees("STRIDE = 1", "unsaved")
        await view.keys("escape", "Y")
        await view.becomes("world.params('walker').STRIDE", 3)
        assert Path("behaviours/walker.py").read_text() == FAST


@in_a_loop
async def test_y_steps_the_rules_while_they_are_at_fault():
    write({"worlds/field.toml": 'rules = "law"\n' + FIELD, "behaviours/law.py": "N = 1"})
    async with viewing() as view:
        write({"behaviours/law.py": "N = 2"})
        await view.becomes("world.params('law').N", 2)
        write({"behaviours/law.py": "N = = 3"})
        await view.sees("SyntaxError")
        await view.keys("y")
        await view.becomes("world.params('law').N", 1)
        await view.loses("SyntaxError")
        await view.keys("Y")
        await view.becomes("world.params('law').N", 2)
