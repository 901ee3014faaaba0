"""The view shows which calls ran again, and which functions are rounds."""

from pathlib import Path

import pytest
from tui.driving import in_a_loop, viewing, write

from sandbox.tui.text import rounded

# In even ticks before the tenth, agents 0 and 1 both want the one crumb.
EATER = """\
from sandbox import one_at_a_time
def init(me, world):
    me.fed = 0
def act(me, world):
    if me.id < 2 and world.tick % 2 == 0 and world.tick < 10 and world.vars.crumbs > 0:
        world.vars.crumbs -= 1
        me.fed += 1
def update(world):
    world.vars.crumbs = 1
setup = update
"""
MARKED = EATER.replace("def act", "@one_at_a_time\ndef act")
TABLE = "size = [16, 8]\nseed = 1\n[kinds.eater]\nat = [[2, 1], [8, 4], [4, 6]]\n"


def table(code=EATER, more="", **options):
    write({"behaviours/eater.py": code, "worlds/table.toml": TABLE + more})
    return viewing("table", **options)


def marks(view):
    return int((view.frame.picture.chars == ord("↶")).sum())


@in_a_loop
async def test_a_line_stays_in_the_panel_until_a_save():
    async with table() as view:
        assert "ran again" not in view.text
        await view.keys(".")
        await view.sees("ran again: line 6", " 2/tick")
        await view.keys(".")
        await view.sees("ran again: line 6", " 1/tick")
        await view.value("world.step(120)")
        await view.sees("ran again: line 6", "10 in all")
        Path("behaviours/eater.py").write_text(MARKED)
        await view.sees("one at a time: act")
        assert "ran again" not in view.text


@in_a_loop
async def test_many_lines_take_three_rows():
    bodies = (f"    if me.id == {n}: world.vars.n *= 2\n" for n in range(5))
    code = "def setup(world): world.vars.n = 0\ndef act(me, world):\n" + "".join(bodies)
    async with table(code) as view:
        await view.value("world.add('eater', count=2); world.step()")
        await view.sees("line 3", "line 4", "ran again: 3 more", "3/tick")


@pytest.mark.parametrize("size", [(140, 44), (80, 24)])
@in_a_loop
async def test_phases_mark_who_runs_again(size):
    async with table(size=size) as view:
        await view.pilot.click(offset=view.over(2, 1))
        await view.keys("4", "escape", "p", "p", "p", "4")
        await view.sees("2 calls will run again at eater.py:6", "↶ will run again: line 6")
        await view.settled()
        assert marks(view) == 2
        await view.keys("p")
        await view.sees("2 calls ran again at eater.py:6", "↶ ran again: line 6")
        await view.settled()
        assert marks(view) == 2
        await view.keys(".")
        await view.loses("↶")


@pytest.mark.parametrize(
    ("more", "words"),
    [("", "nobody has acted yet"), ("[kinds.walker]\ncount = 1", "all but eater have acted")],
)
@in_a_loop
async def test_the_act_stop_says_that_a_marked_act_is_yet_to_run(more, words):
    async with table(MARKED, more, size=(80, 24)) as view:
        await view.keys("p", "p", "p")
        await view.sees(f"{words}; rounds run at update")
        await view.keys("p")
        await view.sees("rounds have run")


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.01, "0.01"), (0.999, "1"), (9.96, "10"), (999.4, "999"), (999.6, "1k"), (1.25e5, "125k")],
)
def test_a_figure_takes_four_characters_at_most(value, text):
    assert rounded(value) == text
