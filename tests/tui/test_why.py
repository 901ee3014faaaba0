"""Seeing why an agent acts: its values beside its code, in the whole view of a real world."""

from pathlib import Path

from tui.driving import in_a_loop, viewing, write

FILE = Path("behaviours/saver.py")
SAVER = """\
from prices import price

WAGE = 3


def init(me, world):
    me.money = 10


def act(me, world):
    me.money += WAGE
    for item in range(4):
        if item % 4 == 1: me.money -= price(item)
    if me.money > 100:
        me.rich = True
    me.note = "[red]\\x1b[2J"
    if world.tick == 3:
        me.die()
"""
PRICES = "def price(item):\n    cost = item * 2\n    return cost\n"
PRESET = 'size = [16, 8]\nseed = 1\noccupancy = "multi"\n[kinds.saver]\nat = [[2, 1], [8, 4]]\n'


def furnish(code=SAVER, preset=PRESET):
    write({FILE: code, "behaviours/prices.py": PRICES, "worlds/bank.toml": preset})


async def inspect(view, agent):
    view.live.camera.selected = agent
    view.live.world_view.aim()
    await view.settled()


async def beside(view, code, values):
    def is_there():
        return any(values in row.partition(code)[2] for row in view.text.split("\n"))

    await view.until(is_there)


@in_a_loop
async def test_values_follow_steps_rewinds_edits_and_saves_and_only_stand_by_their_own_text():
    furnish()
    async with viewing("bank", size=(160, 48)) as view:
        await inspect(view, 1)
        await view.sees("e shows why")
        assert view.frame.trace is None
        await view.keys("e")
        await beside(view, "me.money += WAGE", "me.money = 13")
        await beside(view, "range(4):", "×4 item = 0 → 3")
        await beside(view, "price(item)", "×1 True, ×3 False")
        await beside(view, "> 100:", "False (me.money = 11)")
        await beside(view, '2J"', r"me.note = '[red]\x1b[2J'")
        await view.sees("saver #1 · next tick, 0 → 1 · also runs prices.py")
        assert "11 │    me.money +=" in view.text and "15          me.rich" in view.text

        await view.keys("down", "down", "f2")
        await view.sees("line 13 runs 4 times", "2  True (item = 1); me.money = 11")
        await view.keys("escape", "f5")
        await beside(view, "+= WAGE", "me.money = 14")
        await view.keys("f4")
        await beside(view, "+= WAGE", "me.money = 13")
        await view.value("world.agent(1).money = 200")
        await beside(view, "> 100:", "True (me.money = 201)")

        await view.keys("ctrl+home", "down", "down", "end", "0")
        await view.sees("no values: this text is not saved")
        assert "me.money = 203" not in view.text
        await view.keys("ctrl+s")
        await beside(view, "+= WAGE", "me.money = 230")
        await view.keys("+", "ctrl+s")
        await view.sees("no values: this text is not what runs")
        assert "me.money = 230" not in view.text
        await view.keys("backspace", "ctrl+s", "ctrl+n")
        await beside(view, "cost = item * 2", "cost = 2")
        await view.keys("ctrl+pageup", "ctrl+t", "p")
        await view.sees("this tick, 0 → 1")
        await inspect(view, 0)
        await beside(view, "+= WAGE", "me.money = 40")

        await view.keys(".", ".", ".")
        await view.sees("next tick, 3 → 4", "it dies in this tick")
        await view.keys(".")
        await view.sees("saver #0 is no longer alive · tick 3 → 4")
        await view.keys("e", "escape")
        await view.until(lambda: not view.frame.camera.traced)


SHARING = """\
from sandbox import one_at_a_time


def setup(world):
    world.vars.pot = 8


def act(me, world):
    half = world.vars.pot // 2
    world.vars.pot = half
    me.got = half


@one_at_a_time
def boast(me, world):
    me.said = me.got * 10
"""


@in_a_loop
async def test_a_clash_shows_the_run_that_counts_and_a_narrow_pane_has_the_values_under_the_text():
    furnish(SHARING)
    async with viewing("bank", size=(80, 24)) as view:
        await view.value("later = world.fork(); later.step()")
        last = await view.value("next(a.id for a in later.agents('saver') if a.got == 2)")
        await inspect(view, int(last))
        await view.keys("e")
        await view.sees("line 9: half = 2", "act runs again", "boast is its turn")
        assert "half = 4" not in view.text
        await view.keys("ctrl+t", "space")
        await view.until(lambda: (view.frame.trace.tick or 0) > 0)
        await beside(view, "me.got = half", "me.got = 0")
        await view.sees(" · tick ")


RECKLESS = """\
import os


def act(me, world):
    with open("log.txt", "w") as log:
        me.written = log.write("traced")
    if me.id:
        os._exit(3)
"""


@in_a_loop
async def test_tracing_code_that_writes_a_file_and_ends_its_process_changes_nothing():
    furnish(RECKLESS)
    Path("log.txt").write_text("kept")
    async with viewing("bank") as view:
        digest = await view.value("world.digest()")
        await inspect(view, 1)
        await view.keys("e")
        await view.sees("cannot be traced: saver.py:8")
        assert await view.value("world.digest()") == digest
        await view.value("world.agent(1).die()")
        await inspect(view, 0)
        await beside(view, '"traced")', "me.written = 6")
        assert Path("log.txt").read_text() == "kept"


@in_a_loop
async def test_a_failing_agents_values_show_in_the_panel_and_beside_the_code_that_was_set_aside():
    furnish()
    failing = SAVER.replace(
        "    me.note", "    gap = me.money - 12\n    me.a = 1\n    me.b = WAGE / gap\n    me.note"
    )
    async with viewing("bank", size=(80, 24)) as view:
        await view.keys(".")
        await view.becomes("world.tick", 1)
        FILE.write_text(failing)
        await view.sees("version 2")
        await view.keys(".")
        await view.sees("ZeroDivisionError")
        await beside(view, "gap = me.money - 12", "gap = 0")
        await beside(view, "me.b = WAGE / gap", "gap = 0")
        await view.keys("!")
        await beside(view, "prices.py:2 │ cost = item * 2", "cost = 2")
        await view.keys("enter")
        await view.sees("failed at tick 1", "line 18: WAGE = 3, gap = 0")
        await beside(view, "gap = me.money - 12", "gap = 0")
        await view.keys("enter")
        await view.loses("gap = 0")
        await view.keys("ctrl+z")
        await view.sees("gap = 0")
        await view.keys("f7", "backspace")
        await view.loses("gap = 0")
