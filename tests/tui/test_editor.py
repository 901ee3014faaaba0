"""The built-in editor, by its keys, in the whole view of a real world."""

import re
from pathlib import Path

from textual.widgets import TextArea
from tui.driving import FIELD, WALKER, in_a_loop, viewing, write

FILE, PRESET = Path("behaviours/walker.py"), Path("worlds/field.toml")
MOVE = WALKER.split("\n").index("        me.pos = me.intended") + 1
_KEYS = {" ": "space", "\t": "tab", "\n": "enter"}


def keys(text):
    return [_KEYS.get(char, char) for char in text]


def area(view):
    return view.live.editor.query_one(TextArea)


def row_with(view, text):
    return next((row for row in view.text.split("\n") if text in row), "")


async def open_at(view, line, *then):
    view.live.edit_file(str(FILE), line)
    await view.keys(*then)


@in_a_loop
async def test_tab_completes_for_the_function_that_it_is_in_however_fast_it_is_typed():
    write({FILE: WALKER + "    report(world)\n\n\ndef report(world):\n    pass\n"})
    async with viewing() as view:
        await open_at(view, MOVE, "end", "enter")
        for typed, expected in {
            "me.ene\t = world.sce\t[me.po\t]": "me.energy = world.scent[me.poisson]",
            "me.po\t\t.leng\t": "me.pos.length",
            "me.fresh, me.b = 1, world.adja\t": "me.fresh, me.b = 1, world.adjacent",
            "me.fre\t + world.meas\t": "me.fresh + world.meas",
            'prey = me.nearest("ro\t")': 'prey = me.nearest("rock")',
            "prey.ene\t * STRI\t": "prey.energy * STRIDE",
            'me.play("\t", "ene\t")': 'me.play("bd", "energy")',
            'me.play("ene\t", wave="t\t")': 'me.play("ene", wave="triangle")',
            "me.": "me.",
        }.items():
            await view.keys(*keys(typed + "\n"))
            assert area(view).document[area(view).cursor_location[0] - 1] == " " * 8 + expected
        await view.keys("ctrl+end", *keys("\tworld.add_la\t"))
        assert area(view).text.endswith("\n    world.add_layer")

        # The list shows unasked, and takes no key but Tab and Escape.
        await open_at(view, MOVE, "end", *keys("\nme.ran"))
        await view.sees("randint", "(a, b)", "random_place")
        await view.keys("escape")
        assert "random_place" not in view.text and view.live.editor.is_open
        await view.keys("tab", "down", "down", "up", "enter", "(")
        assert area(view).document[MOVE] == "        me.random("

        busy = view.session.evaluate("import time\nwhile True: time.sleep(0.01)")
        await view.keys(*keys("world.ti\t, me.ene\t"))
        assert not busy.done() and area(view).document[MOVE].endswith("(world.tick, me.energy")
        view.session.cancel(busy)


@in_a_loop
async def test_comments_indents_and_finding():
    block = "    if me.granted:\n        me.pos = me.intended\n"
    async with viewing() as view:
        await open_at(view, MOVE - 1, "shift+down", "shift+down")
        for key, expected in (
            ("ctrl+underscore", "    # if me.granted:\n    #     me.pos = me.intended\n"),
            ("ctrl+slash", block),
            ("tab", "        if me.granted:\n            me.pos = me.intended\n"),
            ("shift+tab", block),
            ("shift+tab", "if me.granted:\n    me.pos = me.intended\n"),
            ("ctrl+z", block),
        ):
            await view.keys(key)
            assert area(view).text == WALKER.replace(block, expected), key
        await view.keys("ctrl+end", *keys("if a:  # why\nif b:\nc\n"), "backspace", "d")
        assert area(view).text == WALKER + "if a:  # why\n    if b:\n        c\n    d"

        area(view).insert("\n" * 60)
        await view.until(lambda: area(view).show_vertical_scrollbar)
        await view.keys("ctrl+z", "e")
        assert area(view).text.endswith("de")

        await view.keys("ctrl+r", "ctrl+home", "ctrl+f", *"stride")
        await view.sees("1 of 2")
        await view.keys("enter", "enter", "up")
        await view.sees("2 of 2")
        await view.keys("escape", "ctrl+g", *"PACE")
        assert area(view).text == WALKER.replace("STRIDE", "PACE", 1)
        await view.keys("ctrl+f", *"Me.")
        await view.sees("none found")


@in_a_loop
async def test_every_file_is_one_step_away_and_keeps_its_text_and_its_errors():
    write({FILE: "import aid\n" + WALKER, "behaviours/aid.py": "A = 1\n"})
    write({"behaviours/laws.py": "B = 2\n", PRESET: 'rules = "laws"\n' + FIELD})
    async with viewing() as view:
        await view.keys("e", *"#w", "ctrl+o")
        await view.sees("kind walker", "the rules", "imported by walker", "the preset")
        await view.keys(*"aid", "enter", "ctrl+end", *"1/0", "ctrl+s")
        await view.sees("walker.py ●", "2✗ 1/0", "ZeroDivisionError")
        await view.keys("ctrl+o", "enter", "x")
        assert area(view).text.startswith("#wximport") and FILE.read_text().startswith("import")
        await view.keys("ctrl+z", "ctrl+z", "ctrl+n")
        await view.sees("B = 2")
        assert not Path(f"{FILE}.unsaved").exists()
        await view.keys("escape", "e", "ctrl+underscore", "ctrl+s")  # to the line at fault
        await view.becomes("len(world.errors)", 0)
        assert Path("behaviours/aid.py").read_text() == "A = 1\n# 1/0"

        await view.keys("ctrl+o", "4", "down", *keys("rate = fast\n"), "ctrl+s")
        await view.until(lambda: "2✗ rate = fast" in view.text)
        await view.sees("saved, but not applied")
        await view.keys("escape", "e", "end", "ctrl+w", "7", "ctrl+s")
        await view.sees("saved, and applied", "2▎ rate = 7")
        await view.becomes("world.rate", 7.0)

        write({"odd.py": "A = 1\nB = '\u2028'\n"})
        view.live.edit_file("odd.py")
        await view.sees("odd.py: cannot be edited here: line 2 has", "▸field.toml")


@in_a_loop
async def test_a_bundled_module_is_edited_in_a_copy_that_the_kind_then_imports():
    write({FILE: "import herds\n" + WALKER})
    async with viewing() as view:
        await view.keys("e", "ctrl+n", *keys("MINE = 1\n"), "ctrl+s")
        await view.sees("behaviours/herds.py", "1▎ MINE = 1")
        assert Path("behaviours/herds.py").read_text().startswith("MINE = 1\n")


@in_a_loop
async def test_an_error_stays_at_its_line_until_it_is_mended():
    async with viewing() as view:
        await view.keys(".")
        await open_at(view, MOVE, "end", *keys(" + nope"), "ctrl+s")
        await view.sees("saved, and running")
        await view.keys("ctrl+t", ".")
        await view.until(lambda: "← NameError" in row_with(view, f"{MOVE}✗"))
        await view.until(lambda: not view.live.problems.display)
        await view.keys("e", "ctrl+home", "enter", "enter")
        await view.until(lambda: "+ nope  ← NameError" in row_with(view, f"{MOVE + 2}✗"))
        await view.keys("f8", "end", "ctrl+w")
        await view.loses("← NameError")
        await view.keys("ctrl+s")
        await view.until(lambda: "← " in row_with(view, f"{MOVE + 2}✗"))
        await view.keys(*["enter"] * 50, "f7", "x")  # the line at fault goes, and the text scrolls
        await view.sees("1✗ x")
        await view.keys("ctrl+r")
        FILE.write_text("def (\n" + WALKER)
        await view.sees("1✗ def (")
        FILE.write_text(WALKER)
        await view.loses("✗")


@in_a_loop
async def test_a_save_that_is_on_trial_is_not_said_to_be_running():
    async with viewing(settings={"timeout": 60}) as view:
        await view.value("live.set_tempo(120); live.step(2); live.resume()")
        await open_at(view, MOVE, "end", *keys("; sum(1 for _ in iter(int, 1))"), "ctrl+s")
        await view.sees("saved, and being tried")


@in_a_loop
async def test_changed_lines_are_marked_wherever_they_come_from():
    def marked(view):
        return [row.split("▎")[1].strip(" │") for row in view.text.split("\n") if "▎ " in row]

    async with viewing() as view:
        FILE.write_text(text := WALKER.replace("0.2", "0.3"))
        await view.sees("walker.py v2", "- SHARE = 0.2", "4 + SHARE = 0.3")
        await view.keys(".")
        await view.until(lambda: view.frame.tick == 1)
        assert view.frame.changes == []

        await view.keys("e")
        await view.loses("4 + SHARE")
        FILE.write_text(text := text.replace("False", "True"))
        await view.until(lambda: marked(view) == ["LOUD = True"])
        await view.value("def init(me, world):\n    me.energy = 6.0")
        await view.value("world.behaviour('walker').init = init")
        await view.until(lambda: marked(view) == ["me.energy = 6.0"])

        await view.keys("ctrl+s")
        await view.sees("saved, and running")
        await view.value("live.set_tempo(60, 1, 1000); live.hold(); live.resume()")
        await view.keys("ctrl+home", *keys("#late\n"), "ctrl+s")
        await view.sees("saved, and waiting for the bar")
        assert "#late" not in marked(view)
        await view.value("live.hold(False)")
        await view.until(lambda: marked(view) == ["#late"])

        await view.keys(*"#mine")
        FILE.write_text(text.replace("hello", "other"))
        await view.sees('+ WORD = "other"', "#mine")


@in_a_loop
async def test_the_editor_takes_the_room_that_it_needs_and_lies_over_a_full_screen():
    write({FILE: "A = 1\n"})
    async with viewing(size=(160, 45)) as view:
        box, canvas = view.live.editor, view.live.world_view.canvas
        await view.keys("e")
        await view.until(lambda: box.outer_size == (50, 14) and "parameters" in view.text)
        await view.keys(*"#" * 70, *["enter"] * 30)
        await view.until(lambda: 76 <= box.outer_size.width <= 84 and box.outer_size.height > 36)
        assert area(view).wrapped_document.height == 32

        await view.value("world.wall[:] = True")
        await view.keys("ctrl+l")
        await view.until(lambda: canvas.size == (160, 45) and box.region.offset == (0, 0))
        await view.settled()
        x, y = view.spot("= 1")
        picture, style_at = view.frame.picture, view.live.get_style_at
        wall = int(picture.bg[y, 100]).to_bytes(3)
        assert bytes(style_at(100, y).bgcolor.triplet) == wall
        behind = style_at(x, y).bgcolor.triplet
        assert all(abs(4 * a - b) < 16 for a, b in zip(behind, wall, strict=True)) and any(behind)


@in_a_loop
async def test_wrapped_lines_show_each_word_once_whatever_the_width_has_been():
    words = [f"w{number:03}" for number in range(90)]
    lines = (" ".join(words[at : at + 30]) for at in range(0, 90, 30))
    write({FILE: "\n" + "".join(f"# {line}\n" for line in lines) + WALKER})

    async def shows_all():
        await view.settled()
        await view.until(lambda: re.findall(r"\bw\d+", view.text) == words)

    async with viewing() as view:
        await view.keys("e")
        await shows_all()
        for size in ((80, 24), (84, 24), (140, 44)):
            await view.pilot.resize_terminal(*size)
            await shows_all()
            await view.keys("ctrl+l")
            await shows_all()
        await view.keys("ctrl+n")
        await view.sees("▸field.toml")
        await view.keys("ctrl+n")
        await shows_all()


@in_a_loop
async def test_files_of_one_name_can_be_told_apart():
    kinds = {"a": "north/imitator.py", "b": "south/imitator.py", "c": "imitator"}
    preset = "".join(f'[kinds.{kind}]\nbehaviour = "{file}"\n' for kind, file in kinds.items())
    write({PRESET: f"size = [8, 8]\n{preset}"} | {f"worlds/{kinds[k]}": WALKER for k in "ab"})
    async with viewing() as view:
        await view.keys("e")
        await view.sees(f"▸{Path(kinds['a'])}")
        await view.keys("ctrl+o")
        await view.sees(f"2  {Path(kinds['b'])}", "3  imitator.py (bundled)")
