"""Shapes, headings, lone agents, drawn lines and phase marks in the terminal."""

import contextlib
import math
import tracemalloc

import numpy as np
import pytest
from picture.test_cell_scales import dots
from picture.test_cells import drawn, lines, pixels, things, watching
from tui.driving import write

import sandbox
from sandbox import Vec
from sandbox.api.world import engine_of
from sandbox.picture.cells.overlay import ASKED, GRANTED, REFUSED
from sandbox.shapes import SHAPES

RED = 0xFF0000


def shaped(extent, at, shape, space="continuous", **fields):
    world = things(extent, at, space=space)
    for name, value in {"shape": shape, "colour": "red", **fields}.items():
        setattr(world.agents(), name, value)
    return world


def text(picture):
    return "".join(lines(picture))


def dotted_in(picture, colour):
    return {(x, y) for y, x in np.argwhere((picture.chars >> 8 == 0x28) & (picture.fg == colour))}


@pytest.mark.parametrize("shape", ["arrow", "triangle"])
def test_a_heading_is_the_nearest_of_eight_arrows(shape):
    world = shaped([24, 2], [[3 * x, 1] for x in range(8)], shape)
    for x, agent in enumerate(world.agents()):
        agent.heading = Vec(3.0, 0.0).turned(45 * x + 20)
    assert drawn(world, 24, 1)[0][::3] == "→↘↓↙←↖↑↗"


def test_small_shapes_are_characters_and_a_glyph_wins():
    world = shaped([7, 2], [[x + 0.5, 1] for x in range(7)], "ring")
    for agent, shape in zip(world.agents(), SHAPES, strict=False):
        agent.shape = shape
    world.agent(6).glyph = "g"
    assert "".join(drawn(world, 21, 3)).replace(" ", "") == "•■●○▲↑g"
    assert "g" in "".join(drawn(world, 70, 10))


def test_in_a_crowd_shapes_give_way_and_come_back_with_zoom():
    places = (np.random.default_rng(1).random((3000, 2)) * 100).tolist()
    draw = watching(shaped([100, 100], places, "arrow", heading=Vec(1.0, 0.0)))
    assert "→" not in text(draw(60, 30)) and "→" in text(draw(60, 30, scale=2))


@pytest.mark.parametrize(
    ("shape", "share"), [("square", 1), ("circle", math.pi / 4), ("ring", math.pi / 4 * 0.51)]
)
def test_a_large_shape_has_its_area_by_size_or_by_zoom(shape, share):
    by_size = watching(shaped([40, 40], [[20, 20]], shape, size=24))(40, 20)
    by_zoom = watching(shaped([40, 40], [[20, 20]], shape))(40, 20, scale=24)
    assert (pixels(by_size) == RED).sum() == pytest.approx(24**2 * share, rel=0.06)
    assert (pixels(by_size) == pixels(by_zoom)).all() and by_size.ids[10, 9] == 0


@pytest.mark.parametrize("size", [6, 20])
@pytest.mark.parametrize("heading", [(1.0, 0.0), (0.0, -2.0), (-1.0, 1.0)])
def test_a_large_arrow_tapers_the_way_it_heads(size, heading):
    world = shaped([40, 40], [[20, 20]], "arrow", size=size, heading=Vec(*heading))
    picture = watching(world)(40, 20)
    samples = dots(picture) if size == 6 else pixels(picture) == RED
    places = (np.argwhere(samples)[:, ::-1] + 0.5) / len(samples) * 40 - 20
    ahead, aside = places @ heading, np.abs(places @ [-heading[1], heading[0]])
    assert aside[ahead > 0].max() < aside[ahead < 0].max() and ahead.max() > size * 0.3


@pytest.mark.parametrize("size", [0, -3, 1e300, math.inf, math.nan])
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_odd_sizes_cost_no_memory(size, dims):
    places = (np.random.default_rng(1).random((150, dims)) * 50).tolist()
    draw = watching(shaped([50] * dims, places, "circle", size=float(size)))
    tracemalloc.start()
    picture = draw(80, 24)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6 and (picture.ids >= 0).any()


def test_headings_show_in_one_and_three_dimensions():
    line = shaped([10], [[2], [7]], "arrow", "grid", heading=Vec(1))
    line.at((7,)).heading = Vec(-1)
    assert drawn(line, 10, 1) == ["  →    ←  "]
    draw = watching(shaped([40] * 3, [[20] * 3], "arrow", heading=Vec(1.0, 0.0, 0.0)))
    assert "→" in text(draw(60, 20, yaw=0)) and "←" in text(draw(60, 20, yaw=math.pi))
    assert "→" in text(draw(60, 20, slice=20))


@pytest.mark.parametrize("colours", ["true", "256", "none"])
def test_flatlands_hero_and_goal_can_be_found_in_a_small_terminal(colours):
    world = sandbox.load("flatland", seed=1, tier="interpreted")
    picture = watching(world)(78, 18, colours=colours)
    assert [text(picture).count(char) for char in "@!"] == [1, 1] and "x" in text(picture)
    assert picture.ids[picture.chars == ord("@")] == world.agents("hero").id[0]


@pytest.mark.parametrize("size", [[400], [90, 60], [900, 600], [20, 20, 20]])
@pytest.mark.parametrize("many", [300, 20_000])
def test_a_kind_of_one_has_a_mark_in_any_crowd_and_a_kind_of_ten_has_none(size, many):
    counts = {"herd": many, "few": 10, "one": 1}
    kinds = {name: {"behaviour": "", "count": count} for name, count in counts.items()}
    world = sandbox.World(size=size, space="continuous", seed=1, kinds=kinds)
    picture = watching(world)(60, 20)
    assert picture.ids[picture.chars == ord("●")].tolist() == world.agents("one").id.tolist()


def drawing(size, at, to, **kinds):
    write({"behaviours/pen.py": f"def act(me, world):\n    me.draw({to}, 'red')\n"})
    kinds["pen"] = {"at": [at]}
    world = sandbox.World(size=size, occupancy="multi", tier="interpreted", kinds=kinds)
    world.step()
    return world


def test_a_drawn_line_shows_with_links_hidden_and_over_a_kind_that_fills_the_world():
    for kinds in ({}, {"grass": {"behaviour": "", "fill": True}}):
        picture = watching(drawing([20, 10], [2, 4], (17, 4), **kinds))(20, 5, links=False)
        assert dotted_in(picture, RED) == {(x, 2) for x in (17, 18, 19, 0, 1)}


def test_a_drawn_line_in_one_dimension_in_a_slice_and_in_perspective():
    assert dotted_in(watching(drawing([20], [2], (6,)))(20, 2), RED) == {
        (x, 0) for x in (3, 4, 5, 6)
    }
    draw = watching(drawing([20, 10, 10], [2, 4, 3], (8, 4, 3)))
    assert dotted_in(draw(20, 5, slice=3), RED) == {(x, 2) for x in range(3, 9)}
    assert not dotted_in(draw(20, 5, slice=5), RED)
    picture = draw(80, 30, links=False)
    assert ((picture.fg >> 16 > 100) & (picture.fg & 255 < 30)).sum() > 5


@contextlib.contextmanager
def asking(size, at, step, phase):
    code = f"def sense(me, world):\n    if any(step := {step}):\n        me.intend(me.pos + step)\n"
    write({"behaviours/asker.py": code})
    world = sandbox.World(size=size, seed=1, tier="interpreted", kinds={"asker": {"at": at}})
    draw = watching(world)
    with contextlib.closing(engine_of(world).phases()) as phases:
        while next(phases) != phase:
            pass
        yield lambda *pane, **camera: draw(*pane, phase=phase, **camera)


def test_an_arrow_joins_an_asker_to_the_next_cell():
    with asking([6, 2], [[1, 0], [4, 1]], "(1 if me.pos.y else -1, 0)", "sense") as draw:
        assert lines(draw(12, 2, colours="none")) == ["?←██        ", "        █→?."]
        small = draw(6, 1)
        assert lines(small)[0][::5] == "←→" and small.fg[0, ::5].tolist() == [ASKED] * 2


def test_a_line_joins_a_far_cell_the_short_way_in_the_outcomes_colour():
    at = [[17, 1], [17, 3], [3, 3]]
    with asking([20, 5], at, "(6 * (me.pos.x > 9), 0)", "resolve") as draw:
        picture = draw(40, 5)
    for row, colour, mark in ((1, GRANTED, "+"), (3, REFUSED, "x")):
        assert dotted_in(picture, colour) == {(x, row) for x in (*range(36, 40), *range(5))}
        assert lines(picture)[row][5:7] == f"→{mark}" and picture.fg[row, 5] == colour


def test_the_few_askers_of_a_large_crowd_are_marked():
    at = [[x, y] for x in range(50) for y in range(20)]
    with asking([60, 20], at, "(-1 * (me.id == 0), 0)", "sense") as draw:
        assert text(draw(120, 20)).count("?") == 1
