"""Worlds in pixels, against areas and places worked out by geometry."""

import io
import itertools
import math
import threading

import numpy as np
import pytest
from making import world_with
from PIL import Image

import sandbox
from sandbox import Vec
from sandbox.api.world import engine_of
from sandbox.compiler.runtime import native
from sandbox.picture import palette
from sandbox.picture.camera import Camera
from sandbox.picture.pixels.renderer import PixelRenderer
from sandbox.picture.scene import Scene
from sandbox.shapes import SHAPES

RED, BLUE = (255, 0, 0), (0, 0, 255)


def renderer(world, *arguments, **keywords):
    return PixelRenderer(Scene(engine_of(world)), *arguments, **keywords)


def picture(world, size=None, **camera):
    if size:
        return np.array(renderer(world, size).drawing(0, Camera(**camera)).image())
    return np.array(Image.open(io.BytesIO(world._repr_png_())))


def where(pixels, colour):
    return np.argwhere((np.asarray(pixels) == colour).all(axis=2))[:, ::-1].tolist()


def redness(pixels):
    """How much of each pixel is covered in red, from 0 to 1."""
    return ((np.asarray(pixels)[..., 0] - 16.0) / 239).clip(0)


def middle(cover):
    down, across = np.indices(cover.shape) + 0.5
    return (cover * across).sum() / cover.sum(), (cover * down).sum() / cover.sum()


def one(at=(5, 5), size=(10, 10), edges="wrap", **fields):
    world = sandbox.World(size=size, space="continuous", edges=edges)
    world.add("stone", at=at, colour="red", **fields)
    return world


def shaped(shape, across, **more):
    world = one(shape=shape, **more)
    world.agent(0).size = across
    return world


def test_a_grid_shows_agents_walls_and_layers_in_their_cells():
    world = sandbox.World(size=[5, 3])
    world.add("stone", at=(4, 0), colour="red")
    world.add("stone", at=(0, 0), colour=None)
    world.wall[1, 2] = True
    world.add_layer("heat", colour="blue")[2, 1] = 3.0
    cells = picture(world)[12::24, 12::24]
    assert (where(cells, RED), where(cells, palette.WALL)) == ([[4, 0]], [[1, 2]])
    assert where(cells, BLUE) == [[2, 1]] and len(where(cells, palette.BACKGROUND)) == 12


@pytest.mark.parametrize("size", [(640, 320), (77, 200), (3840, 2160)])
def test_a_picture_has_the_size_asked_for_and_a_dot_is_centred_on_its_place(size):
    pixels, scale = picture(one((10.3, 20.0), (64, 32)), size), size[0] / 64
    assert pixels.shape == (*size[::-1], 3)
    place = 10.3 * scale, size[1] / 2 + 4 * scale
    assert middle(redness(pixels)) == pytest.approx(place, abs=0.5)


@pytest.mark.parametrize(
    ("shape", "area"),
    [("dot", math.pi / 4), ("circle", math.pi / 4), ("square", 1), ("ring", math.pi / 4 * 0.482)],
)
def test_a_shape_is_its_size_across_and_smooth_even_over_a_seam(shape, area):
    for at in [(5.013, 5.02), (0.31, 9.82)]:
        cover = redness(picture(shaped(shape, 4, at=at), (200, 200)))
        assert cover.sum() == pytest.approx(area * 80**2, rel=0.02)
        assert ((cover > 0.1) & (cover < 0.9)).sum() > 100
    assert redness(picture(shaped(shape, 4, at=(0, 0), edges="closed"), (200, 200))).sum() < 1700


@pytest.mark.parametrize("shape", ["arrow", "triangle"])
@pytest.mark.parametrize("degrees", [0, 37, 90, 200])
def test_a_pointed_shape_has_its_tip_along_its_heading(shape, degrees):
    heading = Vec.from_angle(degrees, 0.01)
    cover = redness(picture(shaped(shape, 6, heading=heading), (200, 200)))
    offsets = np.argwhere(cover > 0.5)[:, ::-1] + 0.5 - 100
    ahead, aside = offsets @ heading * 100, offsets @ heading.turned(90) * 100
    assert ahead.max() == pytest.approx(60, abs=3) and abs(aside[ahead > 50]).max() < 6
    assert abs(aside[ahead < -40]).max() > 35


@pytest.mark.parametrize("size", [(600, 600), (257, 257), (130, 130), (41, 41)])
def test_shares_of_colour_are_true_at_any_scale(size):
    world = sandbox.World(size=[300, 300], seed=1, kinds={"a": {"behaviour": "", "fill": True}})
    agents = world.agents()
    draws = np.random.default_rng(1).random(len(agents))
    agents.colour = np.where(draws < 0.1, "red", "blue")
    agents[draws > 0.6].colour = None
    wanted = np.dot([0.1, 0.5, 0.4], [RED, BLUE, palette.BACKGROUND])
    assert picture(world, size).mean(axis=(0, 1)) == pytest.approx(wanted, abs=3)


def test_a_vast_world_makes_a_small_picture_that_still_shows_its_agent():
    world = sandbox.World(size=[10**6, 10**6])
    world.add("stone", at=(500_000, 10_000), colour="red")
    assert middle(redness(picture(world))) == pytest.approx((320, 6.4), abs=0.6)


def test_in_3d_the_nearer_is_larger_and_hides_the_other_and_a_slice_shows_its_own():
    world = sandbox.World(size=[5, 5, 9])
    world.add("stone", at=(2, 2, 8), colour="blue")
    world.add("stone", at=(2, 2, 0), colour="red")
    front, back = (picture(world, (300, 300), yaw=yaw, pitch=0) for yaw in (0, math.pi))
    assert (front[150, 150].argmax(), back[150, 150].argmax()) == (0, 2)
    assert not (front[140:160, 140:160, 2] > 80).any()
    sliced = picture(world, (50, 50), slice=8)
    assert len(where(sliced, BLUE)) == 100 and not where(sliced, RED)


@pytest.mark.parametrize("space", ["grid", "continuous"])
def test_1d_is_drawn_as_space_against_time_and_the_oldest_ticks_scroll_away(space):
    code = 'def act(me, world):\n    me.pos += (1,)\n    me.colour = "red"'
    world = world_with(code, at=[[0]], size=[40], space=space)
    drawn = renderer(world, (400, 60))
    for _ in range(35):
        world.step()
        assert drawn.record_tick() == 1
    cover = redness(drawn.image())
    first, last = (middle(cover[row : row + 1])[0] / 10 for row in (5, 38))
    assert (first, last) == pytest.approx((30.5, 33.5) if space == "grid" else (13.75, 30.25), 0.01)


def test_a_trail_fades_behind_its_agent_across_a_seam_and_a_leap_leaves_none():
    code = """
        def act(me, world):
            me.colour = "red"
            me.pos += (0, 20) if world.tick == 1 else (1, 0)
    """
    world = world_with(code, at=[[35, 10]], size=[40, 40], space="continuous")
    drawn = renderer(world, (400, 400), trails=True)
    for _ in range(12):
        drawn.record_tick()
        world.step()
    cover = redness(drawn.image())
    assert cover[300, 45] > cover[300, 15] > cover[300, 375] > 0.1
    assert not cover[110:290].any() and not cover[300, 70:350].any()


def test_a_bleep_flashes_where_it_was_and_fades():
    world = world_with("def act(me, world):\n    me.bleep(440)", at=[[2, 7]])
    engine_of(world).hearing, drawn = True, renderer(world, (100, 100))
    world.step()
    drawn.record_tick(3.0)
    bare = np.array(drawn.image(), float)
    glows = [(np.array(drawn.image(3.0 + age)) - bare)[..., 0] for age in (0, 0.15, 0.3)]
    assert glows[0].max() > 150 > glows[1].max() > 0 == glows[2].max()
    assert middle(glows[0]) == pytest.approx((25, 75), abs=0.5)


def test_an_invisible_agents_line_shows_and_a_glyph_is_written():
    code = 'def act(me, world):\n    me.colour = None\n    me.draw((5, 2), "red")'
    world = world_with(code, at=[[1, 2]])
    world.step()
    assert middle(redness(picture(world, (100, 100), links=False))) == pytest.approx((35, 25), 0.01)
    world.clear()
    world.add("letter", at=(7, 7), glyph="o", colour="red")
    world.step()
    cover = redness(picture(world, (500, 500)))
    assert middle(cover) == pytest.approx((375, 375), abs=2) and cover[375, 375] == 0


def test_it_shows_what_a_zoomed_view_does_even_across_the_seam():
    world = one((99, 1), (100, 100))
    pixels = picture(world, (400, 200), columns=40, rows=10, scale=4, centre=[0, 0])
    assert middle(redness(pixels)) == pytest.approx((160, 140), abs=0.5)


def test_a_drawing_is_of_its_own_moment_whichever_thread_paints_it():
    world = sandbox.load("ants", seed=1)
    world.step(60)
    wanted, drawing, painted = renderer(world).image(), renderer(world).drawing(None), []
    painter = threading.Thread(target=lambda: painted.append(drawing.image()))
    world.step(30)
    painter.start()
    painter.join()
    assert painted[0].tobytes() == wanted.tobytes() != renderer(world).image().tobytes()


def test_without_llvm_the_pixels_are_the_same(monkeypatch):
    world = shaped("arrow", 5, heading=Vec(1, 2))
    world.agent(0).draw((1, 1))
    compiled = picture(world, (40, 40))
    monkeypatch.setattr(native, "available", lambda: False)
    assert (picture(world, (40, 40)) == compiled).all()


@pytest.mark.parametrize(
    "size", [[1], [9], [10**6], [1, 1], [7, 300], [2000, 3], [10**6, 10**6], [1, 1, 1], [5, 9, 3]]
)
@pytest.mark.parametrize("space", ["grid", "continuous"])
def test_any_camera_on_any_world_gives_a_full_picture(size, space):
    random, small = np.random.default_rng(0), np.prod(size) < 10**4
    world = sandbox.World(size=size, space=space, occupancy="multi", seed=1)
    for shape, across in itertools.product([*SHAPES, "other"], [1, -1, math.nan, math.inf]):
        heading = Vec(random.choice([0, 1, math.nan, -math.inf], len(size)))
        (agent,) = world.add("a", shape=shape, size=float(across), heading=heading)
        agent.draw(world.agent(0))
    world.add("b", glyph="é")
    if small:
        world.add_layer("heat", math.inf)
        world.wall[(0,) * len(size)] = True
    assert min(renderer(world, ticks=3, trails=True).image().size) > 0
    for pixels in [(1, 1), (3, 40), (161, 90)] * 4:
        camera = Camera(
            scale=[None, 0.25, 1, 6, 32][random.integers(5)],
            centre=random.uniform(-20, 20, random.integers(1, 4)).tolist(),
            slice=[None, 0, 99][random.integers(3)],
            selected=int(random.integers(3)),
            follow=bool(random.integers(2)),
            trails=True,
            inside=[[4, 4]],
        )
        assert renderer(world, pixels).drawing(0, camera).image().size == pixels


def test_one_tick_of_a_long_1d_world_is_no_sliver():
    world = sandbox.World(size=[300])
    world.add("stone", at=(7,), colour="red")
    assert where(picture(world), RED) == [[x, y] for y in range(24) for x in (14, 15)]
