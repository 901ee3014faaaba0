"""A world fills its pane at any scale, and its cells stay where the pointer says they are."""

import itertools

import numpy as np
import pytest
from picture.test_cell_borders import control_of
from picture.test_cells import lines, pixels, things, watching

import sandbox
from sandbox.picture.cells.cells import BRAILLE_BITS, WALL
from sandbox.picture.palette import VOID

PATTERN = np.random.default_rng(2).random((20, 12)) < 0.5  # no two rows or columns alike


def dots(picture):
    bits = np.where(picture.chars >> 8 == 0x28, picture.chars, 0)
    return np.block([[bit & np.array(BRAILLE_BITS) > 0 for bit in row] for row in bits])


def without_repeats(samples):
    """What was enlarged to give these, less its empty margin."""
    for _ in range(2):
        used = np.flatnonzero(samples.any(axis=1))
        samples = samples[used[0] : used[-1] + 1]
        samples = samples[np.r_[True, (samples[1:] != samples[:-1]).any(axis=1)]].T
    return samples


@pytest.mark.parametrize("space", ["grid", "continuous"])
@pytest.mark.parametrize("size", [[64, 32], [31, 15], [49, 100], [2, 1], [700, 500]])
def test_the_world_spans_the_panes_width_or_height(size, space):
    draw = watching(things(size, [], space=space))
    for columns, rows in itertools.product((20, 52, 78, 131, 198), (7, 24, 51)):
        picture = draw(columns, rows)
        world = pixels(picture) != VOID
        assert world.any(axis=0).all() or world.any(axis=1).all()
        assert not any(axis.seam for axis in picture.axes)


def test_agents_that_stand_apart_are_blocks_of_one_size():
    world = things([64, 32], [[x, y] for x in range(0, 64, 7) for y in range(0, 32, 5)])
    world.agents().colour = "red"
    for columns, area in {40: 1, 52: 1, 72: 1, 110: 4, 150: 4, 210: 9}.items():
        inside = pixels(watching(world)(columns, 60))[:, 1:] == 0xFF0000
        assert 63 * area <= inside.sum() <= 70 * area


@pytest.mark.parametrize("columns", [10, 11, 13, 17, 19, 20, 21, 27, 30, 39, 47, 70])
def test_no_wall_and_no_cell_of_a_pattern_vanishes(columns):
    walled = things([20, 12], [])
    walled.wall[:] = PATTERN
    life = sandbox.World(size=[20, 12], kinds={"cell": {"behaviour": "", "fill": True}})
    cells = life.agents()
    cells.colour = "red"
    cells[~PATTERN[tuple(cells.pos.T)]].colour = None
    for world, colour in ((walled, WALL), (life, 0xFF0000)):
        picture = watching(world)(columns, 25)
        samples = dots(picture) if columns < 20 else pixels(picture) == colour
        assert without_repeats(samples).tolist() == PATTERN.T.tolist()


@pytest.mark.parametrize("columns", [41, 47, 50, 59, 63, 90, 113])
def test_a_glyph_hides_no_wall_and_a_click_on_it_finds_its_cell(columns):
    world = things([20, 12], np.argwhere(~PATTERN).tolist())
    world.wall[:], world.agents().glyph = PATTERN, "a"
    control = control_of(world, columns, 40)
    spots = np.argwhere(control.picture.chars == ord("a")).tolist()
    assert len(spots) == (~PATTERN).sum()
    for row, column in spots:
        cell = list(world.agent(control.agent_near(column, row)).pos)
        assert control.cell_at(column, row) == cell == control.cell_at(*control.spot_of(cell))
    assert without_repeats(pixels(control.picture) == WALL).tolist() == PATTERN.T.tolist()
    assert len(np.unique(control.picture.bg[control.picture.chars == ord("a")])) == 1


@pytest.mark.parametrize("columns", [23, 30, 37, 50, 71])
def test_the_cursor_shades_just_its_cell(columns):
    for cell in ([0, 0], [7, 5], [8, 6], [19, 11]):
        world = things([20, 12], [])
        bare, pointed = (watching(world)(columns, 30, cursor=at) for at in (None, cell))
        world.wall[tuple(cell)] = True
        walled = pixels(watching(world)(columns, 30)) == WALL
        beside = np.isin(pointed.chars, [*map(ord, "▸◂")]).repeat(2, axis=0)
        assert ((pixels(pointed) != pixels(bare)) == walled)[~beside].all()
        assert not (walled & beside).any()


def test_a_cell_half_out_of_sight_shows_its_half_across_the_seam():
    world = things([16, 16], [[15, 8]])
    row = lines(watching(world)(16, 2, scale=4, centre=[1, 8], colours="none"))[0]
    assert row.rstrip() == "██"


def test_zooming_goes_from_the_fit_to_whole_scales_and_back():
    world = things([64, 32], [])
    control, scales = control_of(world, 52, 24), []
    for closer in (True, True, False, False):
        control.zoom(closer)
        scales.append(control.camera.scale)
    assert (control.picture.scale, scales) == (52 / 64, [1, 2, 1, None])
