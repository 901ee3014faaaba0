"""Curves, histograms and scatters in the terminal, and the height that each panel gets."""

import numpy as np
import pytest
from rich.cells import cell_len
from tui.driving import WALKER, in_a_loop, viewing, write

from sandbox.tui.panels.charts import bars, curves, named_bars, points

PLOTTER = """
def update(world):
    world.measure("up", world.tick, plot="pair", colour="red")
    world.measure("down", 9 - world.tick, plot="pair", colour="lime")
    world.histogram("dice", [1, 1, 2, 3])
    if world.tick == 2:
        world.scatter("once", [0, 5], [1, 7])
"""


def lines(rows):
    return ["".join(text for text, _ in row) for row in rows]


def plotted(*values):
    rows = curves([("red", np.array(values, float))], 8, 1, from_zero=False)
    return "".join(text for text, _ in rows[0][2:])


def test_a_plot_rises_leaves_gaps_and_ignores_rounding_noise():
    assert plotted(0, 1, 2, 3) == "⡠⠊"
    assert plotted(3, np.nan, np.inf, 0) == "⠁⢀"
    assert plotted(4.2, 4.2 + 1e-15, 4.2, 4.2 - 1e-15) == "⠉⠉"


def test_curves_share_a_scale_that_can_be_read_and_keep_their_own_colours():
    low, high = ("red", np.zeros(4)), ("blue", np.full(4, 10.0))
    assert lines(curves([low, high], 10, 2, True)) == ["   10┤⠉⠉⠉⠉", "    0┤⣀⣀⣀⣀"]
    assert lines(curves([low, high], 10, 2, True, lettered=True)) == ["   10┤⠉⠉⠉b", "    0┤⣀⣀⣀a"]
    assert curves([low, high], 8, 1, True)[0][2:] == [("⣀", "red"), ("⠉", "blue")]
    drift = curves([("red", np.array([1000.1, 1000.2]))], 12, 2, False)
    assert [line[:7] for line in lines(drift)] == ["1000.2┤", "1000.1┤"]


def test_bars_and_points_stand_where_their_numbers_say():
    dice = bars(np.array([0.5, 1.5, 2.5, 3.5]), np.array([4.0, 0, 1]), "", 15, 2)
    assert lines(dice) == ["    4┤██       ", "    0┤██    ▄▄ ", "      1  2  3  "]
    spike = bars(np.linspace(0, 1, 1001), np.eye(1000)[500], "", 16, 1)
    assert lines(spike) == ["    1┤     █    ", "      0        1"]
    assert lines(named_bars(["ab", "c"], np.array([4.0, 1]), "", 9)) == ["ab ████ 4", "c  █ 1"]
    corners = points([("", np.array([-1.0, 3]), np.array([2.0, 8]))], 11, 2)
    assert lines(corners) == ["    8┤    ⠈", "    2┤⡀    ", "      -1  3"]


@pytest.mark.filterwarnings("error")
def test_any_numbers_fit_the_width():
    random = np.random.default_rng(1)
    for _ in range(150):
        width, height, count = random.integers([32, 2, 1], [43, 14, 60]).tolist()
        size, offset = 10.0 ** random.integers(-30, 30), random.choice([0, 1, -1e6])
        x, y = (random.normal(size=(2, count)) + offset) * size
        edges = (np.arange(count + 1) + offset) * size
        drawn = points([("", x, y)], width, height) + bars(
            edges, np.arange(count), "", width, height
        )
        y[random.random(count) < 0.3] = random.choice([np.nan, np.inf])
        drawn += curves([("", x), ("", y)], width, height, False, lettered=True)
        assert max(map(cell_len, lines(drawn))) <= width


@in_a_loop
async def test_the_panel_shares_axes_dates_old_plots_and_leaves_room_for_the_sliders():
    constants = "".join(f"EXTRA_{at} = {at}\n" for at in range(9))
    write({"behaviours/walker.py": constants + WALKER + PLOTTER})
    async with viewing(size=(120, 36)) as view:
        await view.value("world.step(10)")
        await view.sees("walker 3  rock 1", "pair  up 9  down 0", "EXTRA_0", "'hello'", "↓ more")
        assert view.text.count("9┤") == 1
        await view.keys("2")
        await view.sees("dice", "once", "at tick 3")
        assert view.text.count("at tick") == 1
