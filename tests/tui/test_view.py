"""The view, by keys and the mouse, on a real engine process."""

from pathlib import Path

from tui.driving import FIELD, WALKER, drag, in_a_loop, viewing, write

from sandbox.tui.commands import COMMANDS


@in_a_loop
async def test_a_small_screen_shows_the_essentials_and_the_clock_obeys():
    async with viewing(size=(80, 24)) as view:
        await view.sees("field", "paused", "tick 0", "30/s", "walker 3 v1 interpreted", "rock 1")
        await view.sees("Three walkers and a rock.", ">>>", "? help")
        await view.keys(".", ".", ".")
        await view.sees("tick 3")
        await view.keys(",")
        await view.sees("tick 2")
        await view.keys("+", "+", "-", ")", "(", "H")
        await view.sees("60/s", "♪ 90%", "900 bpm")
        await view.becomes("world.rate, world.volume", (60, 0.9))
        await view.keys("m", "B")
        await view.enter("120")
        await view.sees("muted", "120 bpm", "8/s")
        await view.keys("space")
        await view.sees("running")
        await view.becomes("world.tick > 3", True)


@in_a_loop
async def test_phases_show_who_asked_for_what_and_who_won():
    async with viewing() as view:
        await view.pilot.click(offset=view.over(4, 6))
        await view.sees("inspector", "(4, 6)")
        await view.keys("p")
        await view.sees("has asked for a place", "(5, 6)", "? asked")
        await view.keys("p")
        await view.sees("went to one asker", "refused")
        await view.settled()
        marks = "".join(map(chr, view.frame.picture.chars.flat))
        assert (marks.count("+"), marks.count("x")) == (2, 1)
        await view.keys("p", "p")
        await view.sees("tick 1")


@in_a_loop
async def test_the_inspector_changes_a_field_and_keeps_a_refused_value_for_mending():
    async with viewing() as view:
        await view.keys("i")
        await view.sees("(8, 4)", "energy")
        await view.keys("4")
        await view.pilot.click(offset=view.spot("energy"), times=2)
        await view.sees("energy of agent")
        await view.enter("[1, 2]")
        await view.until(lambda: "A number, True" not in view.text)
        await view.sees("energy of agent", "[1, 2]")
        await view.keys("ctrl+u")
        await view.enter("7.5")
        await view.becomes("world.at((8, 4)).energy", 7.5)
        await view.loses("energy of agent")
        await view.value("world.remove(world.at((8, 4)))")
        await view.sees("is no longer alive")


@in_a_loop
async def test_parameters_slide_switch_take_text_and_go_back_to_the_file():
    async with viewing() as view:
        await view.keys("3", "right", "right", "down", "left", "down", "enter", "down", "enter")
        await view.sees("walker.WORD")
        await view.enter("bye")
        everything = (
            "[getattr(world.params('walker'), n) for n in 'STRIDE SHARE LOUD WORD'.split()]"
        )
        await view.becomes(everything, [3, 0.19, True, "bye"])
        await view.loses("walker.WORD")
        await view.keys("r", "up", "up", "up", "w")
        await view.becomes(everything, [3, 0.19, True, "hello"])
        file = Path("behaviours/walker.py")
        await view.until(lambda: file.read_text() == WALKER.replace("STRIDE = 1", "STRIDE = 3"))
        x, y = view.spot("SHARE")
        await drag(view, (x + 12, y), (view.app.size.width - 1, y))
        await view.becomes("world.params('walker').SHARE", 0.8)


@in_a_loop
async def test_painting_by_mouse_and_by_keys():
    async with viewing() as view:
        await view.keys("b", "b")
        await view.sees("painting rock")
        await drag(view, view.over(1, 3), view.over(4, 3))
        rocks = "sorted(world.agents('rock').pos.astype(int).tolist())"
        await view.becomes(rocks, [[1, 3], [2, 3], [3, 3], [4, 3], [5, 6]])
        await drag(view, view.over(2, 3), view.over(3, 3), button=3)
        await view.becomes(rocks, [[1, 3], [4, 3], [5, 6]])
        await view.keys("b", "enter", "up", "enter", "delete", "b", "V")
        await view.enter("2.5")
        await view.sees("painting scent = 2.5")
        await view.keys("}", "enter")
        await view.becomes(
            "float(world.scent.sum()), int(world.wall.sum()), bool(world.wall[3, 3])",
            (12.5, 1, True),
        )
        await view.keys("escape")
        await view.loses("painting")


@in_a_loop
async def test_zoom_pan_and_follow():
    async with viewing() as view:
        steering = view.live.world_view.control
        await view.keys("z", "z")
        await view.settled()
        await view.sees("zoom 1.9×")
        before = steering.cell_at(3, 3)
        await view.keys("right", "right")
        await view.settled()
        assert steering.cell_at(3, 3) == [before[0] + 1, before[1]]
        await view.keys("f")
        await view.sees("following #")
        await view.keys("0")
        await view.loses("zoom 1.9×")
        await view.keys("t", "v", "l")
        await view.sees("blocks · trails · layers hidden")


@in_a_loop
async def test_an_error_shows_its_line_until_it_is_mended_and_the_timeline_scrubs():
    async with viewing() as view:
        await view.value("world.step(40)")
        write({"behaviours/walker.py": WALKER.replace("if me.granted:", "if me.granted[b]")})
        await view.sees("walker.py:18", "18 │ if me.granted[b]")
        await view.keys("e")
        await view.sees("editor", "def act(me, world):")
        await view.keys("escape")
        write({"behaviours/walker.py": WALKER + "\nMORE = 1\n"})
        await view.sees("MORE")
        await view.loses("18 │")
        await view.value("world.step(40)")
        await view.sees("tick 80", "━◆━")
        row = view.live.timeline.region.y
        await drag(view, (100, row), (0, row))
        await view.becomes("world.tick", 0)
        await view.keys("]")
        await view.becomes("world.tick", 4)
        await view.keys("end")
        await view.until(lambda: view.frame.picture.plots[-1].last == 80)
        assert view.frame.picture.plots[-1].series[0].values[1:].tolist() == list(range(0, 160, 2))


@in_a_loop
async def test_a_kind_says_which_line_keeps_it_interpreted():
    slow = WALKER.replace("    if me.granted:", "    eval('1')\n    if me.granted:")
    write({"behaviours/walker.py": slow})
    async with viewing(tier="auto") as view:
        await view.keys(".")
        await view.sees("interpreted", "walker.py:18 eval('1')")


@in_a_loop
async def test_save_reset_and_the_picker():
    async with viewing(size=(80, 24), picker=True) as view:
        await view.sees("open a world", "Three walkers and a rock.")
        await view.keys("escape", ".", ".")
        await view.sees("tick 2")
        await view.keys("s")
        await view.enter("kept")
        await view.until(Path("kept.npz").exists)
        await view.loses("save as")
        await view.sees("saved kept.npz")
        await view.keys("R")
        await view.sees("tick 0")
        await view.keys("s")
        await view.enter("kept")
        await view.sees("kept.npz exists")
        await view.keys("escape", "o")
        await view.enter("kept")
        await view.sees("tick 2")
        await view.keys("o")
        await view.enter("nowhere.toml")
        await view.sees("no such file", "tick 2")


@in_a_loop
async def test_a_snapshot_is_named_for_its_tick_only_while_the_tick_stands_still():
    async with viewing() as view:
        await view.keys("s")
        await view.sees("field-0.npz")
        await view.keys("escape", "space")
        await view.sees("running")
        await view.keys("s")
        await view.sees("field.npz")


@in_a_loop
async def test_into_a_nested_3d_world_through_its_slices_and_out():
    cube = 'size = [4, 4, 4]\n[kinds.mote]\nbehaviour = ""\nat = [[1, 1, 3]]\n'
    write(
        {
            "worlds/cube.toml": cube,
            "worlds/field.toml": FIELD + '[worlds.w]\npreset = "cube"\nat = [12, 2]\n',
        }
    )
    async with viewing() as view:
        await view.sees("▣")
        await view.pilot.click(offset=view.spot("▣"), times=2)
        await view.sees("4×4×4", "in (12, 2)", "mote")
        await view.keys("d", ">")
        await view.sees("slice z = 3")
        await view.keys("b", "enter")
        await view.becomes("world.inner((12, 2)).count('mote')", 2)
        await view.keys("N")
        await view.sees("16×8")


@in_a_loop
async def test_a_replay_shows_the_code_changing_and_can_be_taken_over():
    async with viewing(record=True) as view:
        await view.value("world.step(3)")
        write({"behaviours/walker.py": WALKER.replace("STRIDE = 1", "STRIDE = 2")})
        await view.sees("v2")  # an entry would be recorded, and cover the news of the reload
        await view.keys(".", ".", ".")
        await view.sees("tick 6")
        recording = view.frame.recording
    async with viewing(recording, replay_to=0) as view:
        await view.sees("REPLAY", "of 6")
        await view.keys(".", ".", ".", ".")
        await view.sees("- STRIDE = 1", "+ STRIDE = 2", "↻ tick 3: reload: walker.py")
        assert "walker.py ---" not in view.text
        await view.keys("T")
        await view.loses("REPLAY")


@in_a_loop
async def test_users_text_is_shown_as_written():
    write({"worlds/field.toml": FIELD.replace("Three walkers", "[bold]Three[/] \\u001b[2J")})
    async with viewing() as view:
        await view.sees("[bold]Three[/] \\x1b[2J")
        await view.value("world.measure('[red]m[/nope]', 1); world.at((8, 4)).note = '[/b]\\x07'")
        await view.keys("i", "o")
        await view.sees("open a world", "[bold]Three[/]")
        await view.keys("escape")
        await view.sees("[red]m[/nope]", "'[/b]\\x07'")
        await view.value("world.stop('[/x]\\x1b]0;t'); world.step()")
        await view.sees("stopped: [/x]\\x1b]0;t")
        assert "\x1b" not in view.text


@in_a_loop
async def test_letters_typed_straight_after_the_colon_go_to_the_repl():
    async with viewing(size=(80, 24)) as view:
        for key in [*":q=6*7;q", "enter"]:
            view.send(key)
        await view.sees("42")
        await view.keys("escape")
        await view.sees("? help")
        await view.pilot.click(offset=view.spot("? help"))
        await view.sees("pause or resume")
        await view.keys("escape")
        await view.loses("pause or resume")
        await view.keys("ctrl+p")
        await view.until(lambda: "Search for commands" in view.text)
        await view.keys(*"mute")
        await view.until(lambda: "Mute" in view.text and "Faster" not in view.text)
        await view.keys("enter")
        await view.sees("♪ muted")


@in_a_loop
async def test_every_key_at_every_size_without_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with viewing(size=(200, 60)) as view:
        await view.sees("kinds", "plots", "parameters", "██")
        for strip in view.app.screen._compositor.render_strips():
            for _, style, _ in strip:
                assert not style or all(not c or c.is_default for c in (style.color, style.bgcolor))
        for size in ((20, 6), (80, 24)):
            await view.pilot.resize_terminal(*size)
            for command in COMMANDS:
                if command.keys not in ("q", "E", "e"):
                    await view.keys(command.keys.split(",")[0])
                    if view.app.focused is not view.live.world_view:
                        await view.keys("escape")
        await view.keys(*["escape"] * 5, "F")
        await view.until(lambda: view.live.world_view.canvas.size == (80, 24))
        await view.settled()
