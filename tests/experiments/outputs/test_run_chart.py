"""A run's chart has the view's groups and colours."""

import numpy as np
import pytest
from experiments.running import run
from making import write
from matplotlib.colors import rgb_to_hsv, to_rgb
from matplotlib.figure import Figure

MODEL = """
    def init(me, world):
        me.colour = "#c02020"

    def act(me, world):
        if world.tick == 2:
            me.die()

    def update(world):
        world.measure("bugs", world.count("bug"))
        world.measure("well", 10 - world.tick, plot="health", colour="white")
        world.measure("ill", world.tick, plot="health", colour="#ffffb0")
        world.measure("dead", 1, plot="health", colour="#909090")
        world.measure("alone", 2 * world.tick)
        world.histogram("ages", [0.5, 1.5, 1.5, world.tick], bins=4)
        world.histogram("states", ["$a$", "b", "b"])
        world.histogram("nobody", [])
        world.scatter("places", [1, 2], [world.tick, 5])
"""


@pytest.fixture
def panels(monkeypatch):
    figures, savefig = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda f, *a, **k: figures.append(f) or savefig(f, *a, **k)
    )
    write("bug", MODEL)
    write("w.toml", "size = [4, 4]\n[kinds.bug]\ncount = 3\n")
    run("w.toml", 5, plot="a.svg")
    return {axes.get_title("left") or axes.get_ylabel(): axes for axes in figures[0].axes}


def test_series_are_grouped_and_coloured_once_each_and_the_last_plots_follow(panels):
    lines = {name: [line.get_ydata()[-1] for line in axes.lines] for name, axes in panels.items()}
    assert {name: ys for name, ys in lines.items() if ys} == {
        "agents": [0],
        "health": [6, 4, 1],
        "alone": [8],
    }
    assert [text.get_text() for text in panels["health"].get_legend().texts] == [
        "well",
        "ill",
        "dead",
    ]
    last = {name.partition(", at tick")[0]: axes for name, axes in panels.items()}
    counts, edges, _ = last["ages"].patches[0].get_data()
    assert counts.tolist() == np.histogram([0.5, 1.5, 1.5, 4], edges)[0].tolist()
    names, bars = last["states"].get_xticklabels(), last["states"].patches
    heights = {name.get_text(): bar.get_height() for name, bar in zip(names, bars, strict=True)}
    assert heights == {"$a$": 1, "b": 2}
    assert last["places"].collections[0].get_offsets().tolist() == [[1, 4], [2, 5]]

    # Colours are kept, or darkened to show on white.
    assert panels["agents"].lines[0].get_color() == pytest.approx(to_rgb("#c02020"))
    white, yellow, grey = (np.array(line.get_color()) for line in panels["health"].lines)
    assert max(white.mean(), yellow.mean(), grey.mean()) < 0.6 and grey[0] - white[0] > 0.2
    assert rgb_to_hsv(yellow)[0] == pytest.approx(1 / 6)
