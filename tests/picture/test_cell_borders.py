"""Agents, layers, the cursor and the brush agree on where a cell is, whatever the edges."""

import itertools

import numpy as np
import pytest
from making import with_every_edges, wrapping
from picture.test_cells import drawn, pixels, stroke, things, watching

from sandbox.api.world import engine_of
from sandbox.live.entries.painting import paint
from sandbox.picture import palette
from sandbox.picture.cells.cells import WALL
from sandbox.picture.pixels.renderer import PixelRenderer
from sandbox.picture.scene import Scene
from sandbox.tui.world.control import CameraControl

TUBE = ["wrap", "closed"]
SPOTS = [0.2, 0.7, 1.3, 3.3, 3.8]


def control_of(world, columns, rows, **camera):
    control = CameraControl("true")
    control.camera.columns, control.camera.rows = columns, rows
    control.camera.scale, control.camera.centre = camera.get("scale"), camera.get("centre")
    control.picture = watching(world)(columns, rows, **camera)
    return control


@with_every_edges([4, 4])
def test_an_agent_is_drawn_in_its_wall_and_a_click_there_hits_that_cell(size, edges):
    for place in itertools.product(SPOTS, repeat=2):
        world = things(size, [place], edges=edges, space="continuous")
        world.agent(0).colour = "red"
        renderer = PixelRenderer(Scene(engine_of(world)), (400, 400))
        dot = np.argwhere((np.array(renderer.image()) == (255, 0, 0)).all(axis=2))
        world.agent(0).glyph = "a"
        control = control_of(world, 40, 20)
        ((row, column),) = np.argwhere(control.picture.chars == ord("a")).tolist()
        world.wall[place], world.agent(0).colour = True, None
        assert (np.array(renderer.image())[tuple(dot.T)] == palette.WALL).all()
        assert pixels(watching(world)(40, 20))[2 * row, column] == WALL
        assert [control.cell_at(column, row)] == np.argwhere(world.wall).tolist()


@with_every_edges([4, 4])
def test_the_cursor_shades_the_cell_that_it_paints(size, edges):
    world = things(size, [], edges=edges, space="continuous")
    bare = pixels(watching(world)(40, 20))
    shaded = pixels(watching(world)(40, 20, cursor=[2, 1])) != bare
    paint(world, stroke("agents", "thing", [2, 1], [2, 1]))
    assert world.agent(0).pos == tuple(np.where(wrapping(edges, 2), (2, 1), (2.5, 1.5)))
    world.clear()
    paint(world, stroke("layer", "wall", [2, 1], [2, 1]))
    walled = pixels(watching(world)(40, 20)) == WALL
    assert (walled.sum(), (shaded & walled).sum()) == (100, 81)  # a square leaves a gap
    control = control_of(world, 40, 20)
    assert control.cell_at(*control.spot_of([2, 1])) == [2, 1]


@pytest.mark.parametrize("edges", ["wrap", "closed"])
def test_a_line_of_cells_and_a_slice_follow_the_same_rule(edges):
    world = things([4], [[3.8]], edges=edges, space="continuous")
    world.wall[3.8], world.agent(0).colour = True, None
    walled = np.flatnonzero(pixels(watching(world)(40, 4, style="blocks"))[0] == WALL).tolist()
    assert walled == (list(range(30, 40)) if edges == "closed" else [*range(5), *range(35, 40)])
    world = things([2, 2, 4], [[1, 1, 3.8]], edges=["wrap", "wrap", edges], space="continuous")
    seen = [(watching(world)(8, 4, slice=z).ids == 0).any() for z in range(4)]
    assert seen.index(True) == (3 if edges == "closed" else 0) and sum(seen) == 1


def test_the_camera_cursor_and_brush_cross_only_the_seam():
    world = things([8, 8], [[7, 0], [7, 7], [0, 7]], edges=TUBE)
    assert drawn(world, 4, 2, scale=1, centre=[0.5, 0]) == ["▀   ", "    "]
    control = control_of(world, 4, 2, scale=1, centre=[0.5, 0])
    control.camera.cursor = [0, 0]
    control.move_cursor(-1, -1)
    assert control.camera.cursor == [7, 0]
    control.pan(-20, -20)
    assert control.camera.centre[0] < -10 and control.camera.centre[1] == 1.5
    world.clear()
    paint(world, stroke("layer", "wall", [0, 0], [0, 0], reach=1))
    assert np.argwhere(world.wall).tolist() == [[0, 0], [0, 1], [1, 0], [7, 0]]
