"""Ranges, choosers and buttons; errors and news; and words kept whole."""

import re
from pathlib import Path

from rich.cells import cell_len
from tui.driving import FIELD, WALKER, drag, in_a_loop, viewing, write

from sandbox.tui.commands import GROUPS, MOUSE
from sandbox.tui.dialogs.help import KeyList
from sandbox.tui.text import cut, folded

CONTROLS = """\
from sandbox import button

ROOT = 57  # 36..84
RATE = 0.5  # 1e-3..1e-1
MODE = "a"  # a | bee | c
EDGES = "wrap"  # wrap | bounce off the walls | stop dead at them


@button
def stir(world):
    world.add("walker", 1)
    print("now", world.count("walker"))
"""
VALUES = "[getattr(world.params('walker'), n) for n in 'ROOT RATE MODE EDGES'.split()]"


@in_a_loop
async def test_ranges_choosers_and_buttons_by_keys_and_by_mouse():
    write({"behaviours/walker.py": CONTROLS})
    async with viewing() as view:
        await view.sees("━▶", "● a  ○ bee  ○ c", "‹ wrap ›", "[ stir ]")
        await view.keys("3", *["shift+right"] * 4, "down", "right", "left", "left")
        await view.keys("down", "right", "down", "left", "down", "enter")
        await view.becomes(VALUES, [84, 0.099, "bee", "stop dead at them"])
        await view.sees("stir: now 4", "enter press")
        await view.pilot.click(offset=view.spot("○ c"))
        await view.sees("● c")
        await view.keys("w")
        file = Path("behaviours/walker.py")
        await view.until(lambda: 'MODE = "c"  # a | bee | c' in file.read_text())
        await view.pilot.click(offset=view.spot("[ stir ]"), times=2)
        await view.sees("stir: now 6")
        x, y = view.spot("RATE")
        await drag(view, (x + 10, y), (0, y))
        await view.keys("down", "down", "r", "up", "up", "up", "enter")
        await view.enter("200")
        await view.becomes(VALUES, [200, 0.001, "c", "wrap"])
        await view.becomes("world.count('walker')", 6)


@in_a_loop
async def test_an_error_shows_once_whatever_is_open():
    async with viewing(size=(200, 55)) as view:

        async def once(words):
            await view.settled()
            await view.until(lambda: view.text.count(words) == 1)

        await view.keys("e")
        await view.sees("def init")
        await view.keys("(", "ctrl+s")
        await view.sees("saved, but not running", "1✗")
        await once("never closed")
        for size in ((120, 36), (80, 24)):
            await view.pilot.resize_terminal(*size)
            await once("never closed")
        for key in ("escape", "F", "F", "!", "!", ":", "escape", "F", "escape"):
            await view.keys(key)
            await once("SyntaxError")
        write({"behaviours/walker.py": WALKER + "\nMORE = 1\n"})
        await view.loses("SyntaxError")
        await view.pilot.resize_terminal(120, 36)
        await view.keys("3", "enter")
        await view.enter("far")
        await view.until(lambda: "A number, True" not in view.text)
        await once("is a number (1)")
        await view.keys("escape", "escape", "U")
        await once("has been undone")
        await view.keys(":")
        await view.enter("world.behaviour('walker').init(None, world)")
        await view.sees("AttributeError")
        await view.value("1")
        await once("AttributeError")


@in_a_loop
async def test_news_of_an_earlier_world_goes_and_that_of_the_new_one_stays():
    talker = "def setup(world):\n    print('made anew')\ndef step(me, world): pass\n"
    write({"behaviours/talker.py": talker, "worlds/talk.toml": "size = [9, 9]\n[kinds.talker]\n"})
    async with viewing() as view:
        await view.keys(":")
        await view.enter("6 * 7")
        write({"behaviours/walker.py": WALKER + "\nprint('from the walker')\n"})
        await view.sees("42", "from the walker", "↻")
        view.session.do("load", "talk")
        await view.sees("made anew", "nothing calls step()", "opened talk", "42", " talk   ")
        assert "walker.py" not in view.text and "from the walker" not in view.text
        await view.keys("escape", "u")
        await view.sees("back at tick 0 of field")
        assert "made anew" not in view.text


@in_a_loop
async def test_long_names_and_texts_are_kept_whole():
    kind, name, field = (
        "grasshopper_mouse_of_plains",
        "STRIDE_OF_THE_HIND_LEGS",
        "store_of_seeds_for_winter",
    )
    code = WALKER.replace("STRIDE", name).replace("energy", field)
    about = "Supercalifragilistic " * 9
    world = FIELD.replace("[kinds.walker]", f"[kinds.{kind}]\nbehaviour = 'walker'")
    write({"behaviours/walker.py": code, "worlds/field.toml": world.replace("Three ", about)})
    async with viewing(size=(80, 24)) as view:
        for key, word in (("1", kind), ("3", name), ("i", field), ("o", "open a world")):
            await view.keys(key)
            await view.sees(word)
            assert set(re.findall(r"Super\w*", view.text)) == {"Supercalifragilistic"}
            assert not re.search(r"\w…", view.text)
        await view.keys("escape", "?")
        await view.sees("pause or resume")  # until it is laid out, there is nothing to scroll
        await view.keys(*["pagedown"] * 8)
        await view.sees("? help", "double go into")
        await view.loses("pause or resume")
        assert "esc back to the world" in view.text


def test_rows_break_between_words_at_any_width():
    row = [("the 世界 of ", "bold"), ("thirty", ""), ("/s agents", "red")]
    words = ["the", "世界", "of", "thirty/s", "agents"]
    for width in range(1, 40):
        text = "".join(piece for piece, _ in cut(row, width))
        kept = text.removesuffix("…").split()
        assert cell_len(text) <= width and kept == words[: len(kept)]
        lines = ["".join(piece for piece, _ in each) for each in folded(row, max(width, 2))]
        assert max(map(cell_len, lines)) <= max(width, 2)
        assert "".join("".join(lines).split()) == "".join(words)
        assert width < 10 or " ".join(lines).split() == words


def test_the_columns_of_the_help_stay_apart():
    sections = {
        title: [(c.label, c.does) for c in each if c.does] for title, each in GROUPS.items()
    }
    sections["Mouse"] = MOUSE
    said = {word for keys in sections.values() for pair in keys for word in " ".join(pair).split()}
    for width in range(76, 169):
        lines = ["".join(piece for piece, _ in row) for row in KeyList(sections).rows(width)]
        assert max(map(cell_len, lines)) <= width
        assert said <= set(" ".join(lines).split())
        for _, does in (pair for keys in sections.values() for pair in keys):
            assert not re.search(rf" {re.escape(does)} ?[^\sa-z,]", "\n".join(lines))
