"""What the bundled worlds show of themselves: their plots, lines and buttons."""

import re
import runpy
from itertools import combinations

import numpy as np
import pytest
from models.model_tools import CHECKOUT, load

from sandbox.api.world import engine_of
from sandbox.behaviour.syntax.parameter_comments import range_in
from sandbox.picture.plots import plot_groups
from sandbox.picture.scene import Scene

BEHAVIOURS = CHECKOUT / "behaviours"


def after(name, ticks):
    world = load(name)
    world.step(ticks)
    return world, Scene(engine_of(world))


@pytest.mark.parametrize("name", ["dungeon", "ecosystem", "flatland", "predators", "rats", "robot"])
def test_a_count_that_is_also_a_measure_is_plotted_once(name):
    _, scene = after(name, 100)
    curves = {
        each: [reading[1 if each.source == "count" else 2][each.name] for reading in scene.readings]
        for group in plot_groups(scene)
        for each in group.series
    }
    moving = [each for each in curves if len(set(curves[each])) > 1]
    assert len(moving) > 1
    assert [(a, b) for a, b in combinations(moving, 2) if curves[a] == curves[b]] == []


@pytest.mark.parametrize("name", ["epidemic", "virus"])
def test_states_share_a_plot_in_their_agents_colours(name):
    world, scene = after(name, 150)
    colours = scene.agents(by_id=True).colour.tolist()
    drawn = set(zip(world.agents().state, colours, strict=True))
    _, states = plot_groups(scene)
    assert {(each.name, each.colour) for each in states.series} == drawn and len(drawn) == 3


@pytest.mark.parametrize("name", ["attachment", "gas", "sugarscape"])
def test_a_histogram_counts_everyone(name):
    world, scene = after(name, 20)
    [histogram] = scene.distributions()
    assert histogram.counts.sum() == len(world.agents()) and histogram.tick == 20


def test_hunters_draw_lines_while_they_chase():
    world, scene = after("predators", 1)
    chasing = [each for each in world.agents("hunter") if each.prey and not each.resting]
    assert len(scene.drawn_lines((0, 0), world.size).colour) >= len(chasing) > 0
    world.params("hunter").SIGHT = 0
    world.step()
    assert scene.drawn_lines((0, 0), world.size) is None


@pytest.mark.parametrize(
    ("name", "file", "button", "reading"),
    [
        ("chladni", "grain", "scatter", lambda world: world.agents().amp.mean()),
        ("ising", "spin", "scramble", lambda world: np.sum(np.diff(world.agents().spin) != 0)),
        ("epidemic", "person", "outbreak", lambda world: world.measures["infected"]),
    ],
)
def test_a_button_stirs_a_settled_world(name, file, button, reading):
    world = load(name, {"person.CATCH": 0, "person.RECOVER": 0.1} if name == "epidemic" else None)
    world.step(150)
    settled = reading(world)
    runpy.run_path(str(BEHAVIOURS / f"{file}.py"))[button](world)
    world.step()
    assert reading(world) > 1.5 * settled and world.errors == []


def test_every_range_in_a_comment_is_taken_for_one():
    text = "".join(path.read_text(encoding="utf-8") for path in BEHAVIOURS.glob("*.py"))
    ranged = re.findall(r"(?m)^[A-Z_]+ = (\S+)  #(.*\d\.\..*)", text)
    assert ranged and [each for each in ranged if not range_in(each[1], float(each[0]))] == []
