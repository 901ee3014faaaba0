"""Pictures of real worlds, against drawings worked out by hand."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import asdict
from rich.cells import cell_len
from tui.driving import write

import sandbox
from sandbox.api.world import engine_of
from sandbox.live.entries.painting import paint
from sandbox.picture import palette
from sandbox.picture.camera import Camera
from sandbox.picture.cells.renderer import CellRenderer
from sandbox.picture.scene import Scene
from sandbox.tui.world.control import CameraControl


def things(size, at, **keys):
    return sandbox.World(size=size, seed=1, kinds={"thing": {"behaviour": "", "at": at}}, **keys)


def watching(world):
    renderer, scene = CellRenderer(), Scene(engine_of(world))
    renderer.watch(scene)
    return lambda columns, rows, **camera: renderer.draw(scene, Camera(columns, rows, **camera))


def lines(picture):
    return ["".join(chr(char) for char in row if char) for row in picture.chars.tolist()]


def drawn(world, columns, rows, **camera):
    return lines(watching(world)(columns, rows, colours="none", **camera))


def pixels(picture):
    """[y, x] colours of a picture made of half blocks."""
    top = np.where(picture.chars == ord("▀"), picture.fg, picture.bg)
    return np.stack([top, picture.bg], axis=1).reshape(-1, top.shape[1])


def rgb(packed):
    return tuple(int(packed).to_bytes(3))


def test_a_cell_is_a_half_block_then_a_braille_dot_and_grows_with_the_room():
    world = things([4, 4], [[0, 0], [1, 1], [3, 2], [3, 3]])
    assert drawn(world, 4, 2) == ["▀▄  ", "   █"]
    assert drawn(world, 2, 1) == ["⠑⢠"]
    assert drawn(world, 8, 4) == ["██      ", "  ██    ", "      ██", "      ██"]


def test_colours_by_name_hex_and_number_and_none_hides():
    world = things([6, 2], [[x, 0] for x in range(6)])
    colours = ["Orange", "#102030", 0.0, 1.0, None, "no such colour"]
    for x, colour in enumerate(colours):
        world.at((x, 0)).colour = colour
    assert [rgb(pixel) for pixel in pixels(watching(world)(6, 1))[0]] == [
        (255, 165, 0),
        (16, 32, 48),
        tuple(palette.SPECTRUM[0]),
        tuple(palette.SPECTRUM[-1]),
        palette.BACKGROUND,
        palette.kind_colour(0),
    ]


def test_glyphs_keep_their_width_and_never_carry_a_control_code():
    world = things([4, 1], [[x, 0] for x in range(4)])
    for x, glyph in enumerate(["@", "🐜", "\x1b[2J", "\u0301"]):
        world.at((x, 0)).glyph = glyph
    assert drawn(world, 8, 1) == ["@ 🐜? ? "]


def test_wide_glyphs_in_a_heap_leave_every_row_its_width():
    world = sandbox.World(
        size=[20, 10], space="continuous", seed=2, kinds={"ant": {"behaviour": "", "count": 60}}
    )
    for ant in world.agents("ant"):
        ant.glyph = "🐜"
    rows = lines(watching(world)(41, 11, style="blocks", selected=int(world.agents().id[0])))
    assert "🐜" in "".join(rows) and {cell_len(row) for row in rows} == {41}


def test_a_layer_is_a_heat_map_with_its_range_and_walls_lie_over_it():
    world = things([4, 2], [[3, 1]], layers={"scent": {}})
    world.scent[1, 0], world.scent[2, 0], world.wall[0, 1] = 8.0, np.inf, True
    picture = watching(world)(4, 1)
    hottest = palette.heat_stops(0)[-1]
    assert [rgb(pixel) for pixel in pixels(picture)[0, :3]] == [
        palette.BACKGROUND,
        hottest,
        hottest,
    ]
    assert rgb(pixels(picture)[1, 0]) == palette.WALL
    assert [(each.name, each.low, each.high) for each in picture.heat] == [("scent", 0, 8)]
    assert rgb(pixels(watching(world)(4, 1, layer=""))[0, 1]) == palette.BACKGROUND


def test_zooming_shows_across_the_seam_and_stops_at_a_closed_edge():
    at = [[0, 0], [15, 15]]
    camera = {"scale": 2, "centre": [-0.5, -0.5]}
    assert drawn(things([16, 16], at), 4, 2, **camera) == ["██  ", "  ██"]
    assert drawn(things([16, 16], at, edges="closed"), 4, 2, **camera) == ["██  ", "    "]


def test_following_keeps_an_agent_in_the_middle():
    world = sandbox.load("field", tier="interpreted")
    draw, walker = watching(world), world.at((8, 4)).id
    for _ in range(12):
        world.step()
        assert draw(10, 5, scale=2, selected=walker, follow=True).ids[2, 4] == walker


def test_a_crowd_is_brighter_where_it_is_denser():
    spots = np.random.default_rng(1).random((20_000, 2)) ** [2, 1] * 99
    world = things([100, 100], spots.tolist(), space="continuous")
    picture = watching(world)(20, 10)
    blue = pixels(picture) & 255
    assert picture.style == "density"
    assert blue[:, 0].mean() > blue[:, 5].mean() > blue[:, 18].mean() > palette.BACKGROUND[2]


def test_one_dimension_has_a_row_for_every_tick_however_seldom_it_is_drawn():
    write({"behaviours/east.py": "def act(me, world):\n    me.pos = me.pos + (1,)\n"})
    world = sandbox.World(size=[6], kinds={"east": {"at": [[0]]}})
    draw = watching(world)
    world.step(3)
    assert lines(draw(6, 2, colours="none")) == ["▀▄    ", "  ▀▄  "]
    world.step(4)
    assert lines(draw(6, 2, colours="none")) == ["    ▀▄", "▀▄    "]


def test_no_agent_of_a_long_line_falls_between_the_dots():
    assert sum(char != " " for char in drawn(things([5000], [[7], [2501], [4999]]), 40, 1)[0]) == 3


def test_in_3d_the_nearer_is_larger_and_brighter_and_a_slice_shows_its_own():
    world = things([8, 8, 8], [[2, 2, 0], [5, 5, 7]])
    near, far = world.at((2, 2, 0)).id, world.at((5, 5, 7)).id
    for yaw, (front, back) in {0: (near, far), np.pi: (far, near)}.items():
        picture = watching(world)(120, 60, yaw=yaw, pitch=0)
        blue = np.maximum(picture.fg & 255, picture.bg & 255)
        assert (picture.ids == front).sum() > (picture.ids == back).sum() > 0
        assert blue[picture.ids == front].max() > blue[picture.ids == back].max()
    assert set(watching(world)(8, 4, slice=7).ids.flat) == {-1, far}


def test_trails_lie_behind_and_a_bleep_flashes():
    east = """
        def act(me, world):
            if me.pos.x < 3:
                me.pos = me.pos + (1, 0)
            else:
                me.bleep(440)
    """
    write({"behaviours/east.py": east})
    world = sandbox.World(size=[8, 1], kinds={"east": {"at": [[0, 0]]}})
    engine_of(world).hearing = True
    draw = watching(world)
    for _ in range(2):
        draw(16, 1, trails=True)
        world.step()
    assert lines(draw(16, 1, trails=True, colours="none")) == [" ⠄ ⠄██          "]
    world.step(3)
    lit, unlit = (pixels(draw(16, 1, flashes=flashes)) >> 16 for flashes in (True, False))
    assert lit.max() > 200 > unlit.max()


def test_plots_follow_ticks_and_forget_a_future_that_was_undone():
    world = sandbox.load("field", tier="interpreted")
    draw, engine = watching(world), engine_of(world)
    for tick in range(6):
        if tick == 3:
            earlier = engine.capture()
        world.step()
        picture = draw(8, 4, plot_points=50)
    (twice,) = (plot.series[0] for plot in picture.plots if plot.title == "twice")
    assert np.diff(twice.values[1:]).tolist() == [2] * 5
    engine.restore(earlier)
    assert {(plot.first, plot.last) for plot in draw(8, 4, plot_points=50).plots} == {(0, 3)}


def test_256_colours_are_the_terminals_own():
    from rich.color import Color

    world = things([8, 4], [[1, 1]], layers={"scent": {}})
    world.scent[:] = np.arange(32).reshape(8, 4)
    xterm = {tuple(Color.from_ansi(n).get_truecolor()) for n in range(16, 256)}
    assert {rgb(pixel) for pixel in pixels(watching(world)(8, 2, colours="256")).flat} <= xterm


@pytest.mark.parametrize(
    "size", [[1], [9], [10**6], [1, 1], [7, 300], [10**6, 10**6], [1, 1, 1], [5, 9, 3]]
)
@pytest.mark.parametrize("space", ["grid", "continuous"])
def test_any_camera_on_any_world_gives_a_full_picture(size, space):
    small = np.prod(size) < 10**4
    kinds = {"thing": {"behaviour": "", "count": 1}, "none": {"behaviour": "", "count": 0}}
    world = sandbox.World(
        size=size, space=space, seed=1, kinds=kinds, layers={"a": {}} if small else {}
    )
    draw, random = watching(world), np.random.default_rng(0)
    choices = itertools.product(
        [(1, 1), (3, 40), (61, 9)], ["auto", "blocks", "braille", "density"]
    )
    for (columns, rows), style in choices:
        picture = draw(
            columns,
            rows,
            style=style,
            colours=str(random.choice(["true", "256", "none"])),
            scale=[None, 0.25, 1, 6, 32][random.integers(5)],
            centre=random.uniform(-20, 20, random.integers(1, 4)).tolist(),
            cursor=[0] * random.integers(1, 4),
            slice=[None, 0, 99][random.integers(3)],
            selected=int(random.integers(3)),
            follow=bool(random.integers(2)),
            trails=True,
            inside=[[4, 4]],
        )
        assert [cell_len(row) for row in lines(picture)] == [columns] * rows


def stroke(target, name, start, end, **more):
    usual = {"erase": False, "reach": 0, "inside": [], "value": True, "field": ""}
    return {"target": target, "name": name, "from": start, "to": end, **usual, **more}


def test_a_stroke_joins_its_ends_and_goes_round_what_is_in_the_way():
    world = things([6, 2], [[2, 0]])
    paint(world, stroke("layer", "wall", [1, 0], [3, 0]))
    assert np.argwhere(np.asarray(world.wall)).tolist() == [[1, 0], [3, 0]]
    paint(world, stroke("agents", "thing", [0, 0], [5, 0]))
    assert sorted(world.agents().pos[:, 0]) == [0, 2, 4, 5]
    paint(world, stroke("agents", "thing", [0, 0], [0, 0], erase=True, reach=1))
    assert sorted(world.agents().pos[:, 0]) == [2, 4]


def test_painting_life_draws_a_blinker_that_shows_at_once_and_then_blinks():
    world = sandbox.load("life", seed=1, tier="interpreted", set={"size": [6, 6]})
    assert watching(world)(6, 3).flags == [["cell", "alive"]]
    paint(world, stroke("field", "cell", [2, 2], [2, 2], field="alive", erase=True, reach=6))
    paint(world, stroke("field", "cell", [1, 2], [3, 2], field="alive"))
    assert drawn(world, 6, 3) == ["      ", " ▀▀▀  ", "      "]
    world.step()
    assert drawn(world, 6, 3) == ["  ▄   ", "  █   ", "      "]


def gliding():
    Path("glider.rle").write_text("x = 3, y = 3\nbo$2bo$3o!\n")
    return sandbox.load("glider.rle", set={"max_agents": 40_000})


def test_a_pattern_on_the_endless_plane_is_kept_in_sight():
    world = gliding()
    look, corners = watching(world), set()
    for _ in range(30):
        picture = look(24, 8, colours="none")
        halves = "".join(lines(picture))
        assert sum(" ▀▄█".index(each).bit_count() for each in halves) == 5
        corners.add(picture.axes[1].origin)
        world.step(4)
    assert 1 < len(corners) < 8  # the picture moves, but only now and then


def test_from_a_pattern_one_can_pan_zoom_out_to_the_whole_and_come_back():
    steering, look = CameraControl("none"), watching(gliding())

    def seen():
        steering.picture = look(**asdict(steering.camera))
        return steering.picture.axes[0].origin, steering.picture.scale

    left, scale = seen()
    steering.pan(6 * scale, 0)
    assert seen() == (left + 6, scale)
    for _ in range(12):
        steering.zoom(False)
        seen()
    assert steering.picture.scale == 48 / 199
    steering.fit()
    assert seen() == (left, scale)
