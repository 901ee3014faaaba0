"""Life patterns against Life on a set of cells, which has no edge."""

import gzip
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from cli.commanding import result_of
from PIL import Image

import sandbox
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay
from sandbox.errors import InputError

GLIDER = "bo$2bo$3o!"
SHIP = "bo2bo$o$o3bo$4o!"  # at half a cell a generation, the fastest that Life has
GUN = (
    "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$"
    "11bo3bo$12b2o!"
)
LEAST = {"max_agents": 2_100}  # leaves a small pattern the least margin, or next to it


def write(cells, rule="B3/S23", name="p.rle"):
    Path(name).write_text(f"x = 0, y = 0, rule = {rule}\n{cells}\n")
    return name


def living(world):
    cells = world.agents("cell")
    return set(map(tuple, cells[cells.alive].pos.astype(int).tolist()))


def next_of(cells, born=(3,), survive=(2, 3), fold=lambda x, y: (x, y)):
    """`fold` gives the cell that a place stands for, or None beyond a closed edge."""
    around = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
    counts = Counter(fold(x + dx, y + dy) for x, y in cells for dx, dy in around)
    near = (counts.keys() | cells) - {None}
    return {cell for cell in near if counts[cell] in (survive if cell in cells else born)}


def run_to_the_stop(world, **how):
    """Holds each tick to the set's. Returns the set's next generation."""
    cells = living(world)
    while world.stopped is None:
        assert world.tick < 400
        world.step()
        cells = next_of(cells, **how)
        assert living(world) == cells
    assert "endless plane" in world.stopped
    return next_of(cells, **how)


def test_the_gun_is_not_shot_down():
    world = sandbox.load(write(GUN), set={"max_agents": 120_000})
    cells = living(world)
    for _ in range(600):
        cells = next_of(cells)
    world.step(600)
    assert (world.tick, world.measures["population"]) == (600, 136)
    assert living(world) == cells


def test_there_is_room_for_a_thousand_generations_and_the_documented_stamp():
    world = sandbox.load(write(SHIP))
    assert min(min(x, world.size.x - x, y, world.size.y - y) for x, y in living(world)) > 500
    world.stamp(write(GLIDER), at=(2, 2))
    world.step(4)
    assert (world.measures["population"], world.stopped) == (14, None)


@pytest.mark.parametrize(
    "rule, settings, size",
    [
        ("B3/S23:T0,6", {}, (1043, 6)),
        ("B2/S:T0,6", {}, (2043, 6)),
        ("B3/S23:T0,6", {"cell.BORN": [1]}, (2043, 6)),
        ("B3/S23", {"max_agents": 103 * 103}, (103, 103)),
        ("B3/S23", {"max_agents": 103 * 103 - 1}, (101, 101)),
        ("B3/S23", {"max_agents": 43 * 43}, (43, 43)),
    ],
)
def test_the_margin_suits_the_rule_and_max_agents(rule, settings, size):
    assert sandbox.load(write(GLIDER, rule), set=settings).size == size


def test_the_margin_is_never_below_twenty():
    with pytest.raises(InputError, match="max_agents=1849"):
        sandbox.load(write(GLIDER), set={"max_agents": 1848})


@pytest.mark.parametrize(
    "cells, tier",
    [(GLIDER, "compiled"), ("3o$o$bo!", "compiled"), (SHIP, "compiled"), (SHIP, "interpreted")],
)
def test_it_stops_at_the_last_tick_before_a_cell_would_cross(cells, tier):
    world = sandbox.load(write(cells), tier=tier, set=LEAST)
    beyond = run_to_the_stop(world)
    assert any(not (0 <= x < world.size.x and 0 <= y < world.size.y) for x, y in beyond)


@pytest.mark.parametrize(
    "born, survive", [("1357", "1357"), ("2", ""), ("34", "34"), ("3", "0123458")]
)
def test_a_soup_that_grows_every_way_is_exact_until_it_stops(born, survive):
    dice = random.Random(1)
    soup = "$".join("".join(dice.choices("bo", k=30)) for _ in range(30)) + "!"
    world = sandbox.load(write(soup, f"B{born}/S{survive}"), set={"max_agents": 70 * 70})
    run_to_the_stop(world, born=[*map(int, born)], survive=[*map(int, survive)])


@pytest.mark.parametrize("grid, wraps", [("T0,12", True), ("P0,12", False)])
def test_a_side_of_0_is_endless_and_the_other_is_not(grid, wraps):
    def fold(x, y):
        return (x, y % 12) if wraps or 0 <= y < 12 else None

    cells = GLIDER if wraps else f"4${SHIP}"
    world = sandbox.load(write(cells, f"B3/S23:{grid}"), set={"max_agents": 600})
    world.save("again.rle")
    assert f"B3/S23:{grid}\n" in Path("again.rle").read_text()
    assert living(sandbox.load("again.rle", set={"max_agents": 600})) == living(world)
    run_to_the_stop(world, fold=fold)
    assert world.tick > 40


def test_b0_is_exact_until_it_stops():
    world = sandbox.load(write(GLIDER, "B0246/S0246"), set=LEAST)
    wide = sandbox.load("p.rle", set={"size": [side + 200 for side in world.size]})
    world.step()
    with pytest.raises(InputError, match="empty space is alive"):
        world.save("again.rle")
    world.step(99)
    wide.step(world.tick)
    assert world.stopped and world.tick > 15
    ours, theirs = (each.agents("cell").alive.reshape(each.size[::-1]) for each in (world, wide))
    assert np.array_equal(np.pad(ours, 100, "edge"), theirs)


def test_it_stops_again_after_a_rewind_a_reset_and_a_snapshot():
    world = sandbox.load(write(GLIDER), set=LEAST)
    world.step(10)
    world.save("early.npz")
    world.step(500)
    end = world.tick, world.stopped, world.digest()
    assert world.tick < 100

    def ends_alike(world):
        assert world.stopped is None
        world.step(500)
        return (world.tick, world.stopped, world.digest()) == end

    world.rewind(7)
    assert ends_alike(world)
    world.reset()
    assert ends_alike(world)
    saved = sandbox.load("early.npz")
    assert ends_alike(saved)
    saved.reset()
    assert ends_alike(saved)


def test_a_replay_ends_at_the_same_stop():
    world = sandbox.load(write(SHIP), set=LEAST)
    with Recorder(world) as recorder:
        world.step(500)
    replay = Replay(recorder.path)
    while not replay.finished:
        replay.step()
    assert replay.world.stopped == world.stopped is not None
    assert replay.world.digest() == world.digest()


def test_rules_of_the_user_run_beside_it():
    Path("mine.py").write_text("def update(world):\n    world.measure('mine', 1)\n")
    world = sandbox.load(write(SHIP), set=LEAST | {"rules": "mine.py"})
    run_to_the_stop(world)
    assert world.measures["mine"] == 1


@pytest.mark.parametrize(
    "rule, settings",
    [("B3/S23:T9,9", {}), ("B3/S23", {"size": [9, 9]}), ("B3/S23", {"edges": "wrap"})],
)
def test_a_torus_that_was_asked_for_never_stops(rule, settings):
    world = sandbox.load(write(GLIDER, rule), set=settings)
    start = living(world)
    world.step(4 * world.size.x)
    assert (world.stopped, living(world)) == (None, start)


def test_a_stamp_at_the_edge_runs_until_it_would_cross():
    world = sandbox.load(write("2o$2o!"), set=LEAST)
    with pytest.raises(InputError, match="cross the edge"):
        world.stamp(write(GLIDER), at=(world.size.x - 1, 5))
    world.stamp(write(GLIDER), at=(0, 0))
    world.step(8)
    assert (world.stopped, world.measures["population"]) == (None, 9)
    world.stamp(write("3o!"), at=(30, 0))
    assert world.stopped


def test_it_is_saved_without_its_margin_and_opens_as_itself():
    world = sandbox.load(write(GLIDER), set=LEAST)
    world.step(40)
    world.save("again.rle")
    assert Path("again.rle").read_text() == f"x = 3, y = 3, rule = B3/S23\n{GLIDER}\n"
    world.agents("cell").alive = False
    world.save("none.rle")
    assert living(sandbox.load("none.rle", set=LEAST)) == set()


def test_a_closed_world_is_saved_with_its_plane_and_goes_on_alike():
    world = sandbox.load("life", seed=1, set={"size": [21, 14], "edges": "closed"})
    world.save("closed.rle")
    assert "rule = B3/S23:P21,14\n" in Path("closed.rle").read_text()
    back, cells = sandbox.load("closed.rle"), living(world)
    for _ in range(100):
        cells = next_of(cells, fold=lambda x, y: (x, y) if 0 <= x < 21 and 0 <= y < 14 else None)
    back.step(100)
    assert (back.size, back.tick, living(back)) == ((21, 14), 100, cells)


@pytest.mark.parametrize("now", [None, "nonsense?", "x = 90, y = 1\n90o!"])
def test_a_reset_needs_no_file(now):
    world = sandbox.load(write(GLIDER), set=LEAST)
    start = world.digest()
    world.step(3)
    world.save("kept.npz")
    Path("p.rle").write_text(now) if now else Path("p.rle").unlink()
    world = sandbox.load("kept.npz")
    world.reset()
    assert world.digest() == start
    assert "as it was when opened" in world.notices[-1]


def test_the_command_shows_the_pattern_and_says_why_it_stopped(tmp_path):
    Path("p.rle.gz").write_bytes(gzip.compress(Path(write(GLIDER)).read_bytes()))
    options = "--ticks 900 --set max_agents=20000 --every 50 --png p.png --gif p.gif"
    result = result_of(tmp_path, "p.rle.gz", *options.split())
    assert "endless plane" in result["stopped"] and result["measures"] == {"population": 5}

    def share_lit(image):
        return 1 - max(image.convert("RGB").getcolors())[0] / (image.width * image.height)

    with Image.open("p.png") as still, Image.open("p.gif") as film:
        assert share_lit(still) > 0.04  # of the whole world, it would be 0.0003
        for frame in range(film.n_frames):
            film.seek(frame)
            assert share_lit(film) == pytest.approx(5 / 11**2, rel=0.2)  # cells have gaps
