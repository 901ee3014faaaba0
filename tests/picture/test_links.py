"""Links in the terminal and in pictures, against lines worked out by hand."""

import numpy as np
import pytest

import sandbox
from sandbox.api.world import engine_of
from sandbox.picture import palette, scene
from sandbox.picture.camera import STYLES, Camera
from sandbox.picture.cells.renderer import CellRenderer
from sandbox.picture.pixels.renderer import PixelRenderer
from sandbox.picture.scene import Scene

RED = 0xFF0000


def pair(a, b, size=(20, 10), colour="red", **keys):
    kinds = {"thing": {"behaviour": "", "at": [a, b], "fields": {"colour": "blue"}}}
    world = sandbox.World(size=size, seed=1, kinds=kinds, **keys)
    world.link_from([(0, 1)], world.agents(), colour=colour)
    return world


def picture(world, columns=20, rows=5, **camera):
    return CellRenderer().draw(Scene(engine_of(world)), Camera(columns, rows, **camera))


def red_characters(world, **camera):
    drawn = picture(world, **camera)
    return {(x, y) for y, x in np.argwhere((drawn.fg == RED) & (drawn.chars > 0x2800)).tolist()}


def image(world):
    return np.array(PixelRenderer(Scene(engine_of(world)), (200, 100)).image())


def red_cells(world):
    down, across = np.nonzero((image(world) - np.array([100, 60, 60]) > 0).dot([1, 2, 2]) == 1)
    return set(zip((across // 10).tolist(), (down // 10).tolist(), strict=True))


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("edges", "between"), [("closed", range(3, 17)), ("wrap", [0, 1, 18, 19])])
def test_a_link_takes_the_short_way_under_its_agents(style, edges, between):
    world = pair([2, 4], [17, 4], edges=edges)
    assert red_characters(world, style=style) == {(x, 2) for x in between}
    assert red_cells(world) == {(x, 4) for x in between}
    assert (image(world)[40:50, 20:30] == (0, 0, 255)).all()


def test_a_link_across_a_corner_has_three_parts():
    cells = red_cells(pair([2, 0], [16, 7]))
    assert {(1, 0), (0, 9), (19, 8)} <= cells
    assert not [(x, y) for x, y in cells if 2 < x < 16 or 0 < y < 7]


@pytest.mark.parametrize("centre", [19.5, -20.5])
def test_a_view_across_the_seam_shows_one_line(centre):
    seen = red_characters(pair([2, 4], [17, 4]), scale=2, centre=[centre, 4])
    assert sorted(x for x, _ in seen) == list(range(6, 14))


def test_a_link_shows_between_ends_that_are_out_of_sight():
    world = pair([0, 4], [19, 4], edges="closed")
    assert len(red_characters(world, scale=8, centre=[10, 4])) == 20


def test_links_can_be_hidden_and_have_a_colour_of_their_own():
    world = pair([2, 4], [8, 4])
    assert not red_characters(world, links=False)
    world.links().colour = ""
    assert (image(world)[44:46, 50] > np.add(palette.BACKGROUND, 40)).all()
    world.links().colour = None
    assert (image(world)[45, 50] == palette.BACKGROUND).all()


def test_three_dimensions():
    world = pair([2, 4, 0], [8, 4, 2], size=(20, 10, 10))
    assert len(red_cells(world)) > 1
    assert {x for x, _ in red_characters(world, slice=1)} in ({4, 5, 6}, {4, 5, 6, 7})
    assert not red_characters(world, slice=5)
    shown, hidden = (picture(world, 80, 30, links=links) for links in (True, False))
    ends = np.array([np.argwhere(shown.ids == each).mean(axis=0) for each in (0, 1)])
    line = np.argwhere(shown.chars != hidden.chars)
    assert len(line) > 4 and (line >= ends.min(0) - 1).all() and (line <= ends.max(0) + 1).all()


def test_of_very_many_links_some_are_drawn_and_all_of_those_zoomed_in_on(monkeypatch):
    monkeypatch.setattr(scene, "MOST_LINKS", 100)
    world = sandbox.World(size=[60, 40], kinds={"thing": {"behaviour": "", "fill": True}})
    world.link_from(np.arange(2400).reshape(-1, 2), world.agents())
    seen = Scene(engine_of(world))
    assert 70 < len(seen.links([-0.5, -0.5], [59.5, 39.5]).start) < 130
    assert len(seen.links([9.5, 9.5], [19.5, 19.5]).start) == 50
