"""Rats, the robot and the dungeon."""

import json
import random
from collections import deque
from pathlib import Path

import pytest
from formats.own_mazes import each_maze
from models.model_tools import (
    CHECKOUT,
    PUBLIC_DATA,
    beside,
    cells,
    flood,
    load,
    logged,
    on_map,
    places,
)

import sandbox


def test_rats_map_what_a_flood_fill_does_and_win_no_cell_twice():
    rows = (CHECKOUT / "worlds" / "rats.txt").read_text().splitlines()
    floor = {(x, y) for y, row in enumerate(rows) for x, mark in enumerate(row) if mark != "#"}
    world, trodden = load("rats"), []
    while not world.stopped:
        trodden += places(world.agents("rat"))
        world.step()
    assert sorted(trodden) == sorted(flood(floor, (1, 1)))
    rats = len(logged(world, "birth"))
    assert world.measures == {"mapped": len(trodden), "rats": rats, "unreached": 0}
    assert len(logged(world, "start")) == len(logged(world, "dead end")) == rats


def test_a_rat_prefers_south_then_north_west_and_east():
    world = on_map("rats", "### ###\n# # # #\n#     #\n# ### #\n#######\n##  ###\n#######\n")
    assert places(world.agents()) == [(3, 0)]
    world.step(3)
    assert places(world.agents()) == [(2, 2), (4, 2)]
    world.step(2)
    assert places(world.agents()) == [(1, 3), (5, 3), (1, 1), (5, 1)]
    world.step(9)
    assert (world.stopped, world.tick) == ("finished", 6)
    assert world.measures == {"mapped": 11, "rats": 4, "unreached": 2}


def test_a_maze_with_no_open_cell():
    assert on_map("rats", "###\n###\n").stopped == "the maze has no open cell"


@each_maze
def test_rats_map_mazes_in_the_forms_that_people_publish(maze):
    world = load("rats", {"map": str(maze.written())}, tier="interpreted")
    assert places(world.agents()) == [maze.first_open]
    world.step(1000)
    assert (world.stopped, world.measures["mapped"]) == ("finished", maze.reachable)


@pytest.mark.skipif(not PUBLIC_DATA.exists(), reason="the public mazes are not here")
def test_rats_map_public_mazes():
    for name, facts in json.loads((PUBLIC_DATA / "mazes" / "expected.json").read_text()).items():
        world = load("rats", {"map": str(PUBLIC_DATA / "mazes" / name)}, tier="interpreted")
        assert places(world.agents()) == [tuple(facts["first_open"])]
        world.step(1000)
        assert (world.stopped, world.measures["mapped"]) == ("finished", facts["reachable"])


@pytest.mark.parametrize(
    ("drawing", "moves", "place", "food", "coins", "stopped"),
    [
        ("R._$.\n", "e e\n\te", (3, 0), 1, 1, None),
        ("R#\n..\n", "enwse", (1, 1), 0, 0, None),
        ("R$_\n", "eewe", (2, 0), 0, 1, None),
        ("Ra#a.\n", "e", (3, 0), 1, 0, None),
        ("Ra#a.\n", "ewn", (3, 0), 1, 0, None),
        ("Ra#a.\n", "eew", (1, 0), 0, 0, None),
        ("R !.\n", "EEE", (2, 0), 1, 0, "finished"),
    ],
)
def test_the_robot_obeys(drawing, moves, place, food, coins, stopped):
    world = on_map("robot", drawing, {"robot.MOVES": moves})
    world.step(len("".join(moves.split())))
    assert places(world.agents("robot")) == [place]
    assert (world.measures, world.stopped) == ({"food": food, "coins": coins}, stopped)


def fewest_moves(rows):
    marks = {(x, y): mark for y, row in enumerate(rows) for x, mark in enumerate(row)}
    start = next(cell for cell in marks if marks[cell] == "R")
    moves, waiting = {start: 0}, deque([start])
    while waiting:
        here = waiting.popleft()
        if marks[here] == "!":
            return moves[here]
        for cell in beside(*here):
            mark = marks.get(cell, "#")
            if mark.islower():
                cell = next(twin for twin in marks if marks[twin] == mark and twin != cell)
            if mark != "#" and cell not in moves:
                moves[cell] = moves[here] + 1
                waiting.append(cell)
    return None


def test_the_robot_finds_a_shortest_way_or_says_there_is_none():
    chance, drawings = random.Random(1), [(CHECKOUT / "worlds" / "robot.txt").read_text()]
    for _ in range(25):
        marks = "".join(chance.sample("R!aabb" + "#" * 22 + "_" * 32, 60))
        drawings.append("\n".join(marks[i : i + 10] for i in range(0, 60, 10)))
    endings = set()
    for drawing in drawings:
        world, best = on_map("robot", drawing), fewest_moves(drawing.splitlines())
        world.step(300)
        expected = ("finished", best) if best else ("there is no way out", 1)
        assert (world.stopped, world.tick) == expected, drawing
        endings.add(world.stopped)
    assert len(endings) == 2


def test_the_robot_goes_round_a_new_wall():
    world = on_map("robot", "R___!\n_###_\n_____\n")
    world.wall[2, 0] = True
    world.step(20)
    assert (world.stopped, world.tick) == ("finished", 10)  # its first step was already chosen


def test_a_new_item_needs_no_change_to_the_robot():
    Path("trap.py").write_text(
        "def act(me, world):\n    if me.claimed_by:\n        world.stop('caught')\n"
    )
    preset = (CHECKOUT / "worlds" / "robot.toml").read_text()
    Path("traps.toml").write_text(preset + '[kinds.trap]\nsymbols = "^"\nsolid = false\n')
    world = on_map("traps.toml", "R_^_!\n")
    world.step(9)
    assert (world.stopped, world.tick) == ("caught", 2)


def test_mistakes_in_a_robots_maze():
    assert on_map("robot", "_.!\n").stopped == "there is no robot; put an R on the map"
    with pytest.raises(sandbox.SandboxError, match=r"'b'.*\(2, 1\)"):
        on_map("robot", "Ra_a\n__b!\n")
    with pytest.raises(sandbox.SandboxError, match="'x' is not a move"):
        on_map("robot", "R!\n", {"robot.MOVES": "ex"})


@pytest.mark.parametrize(("seed", "size"), [(1, [64, 56]), (2, [64, 56]), (3, [22, 22])])
def test_the_dungeon_is_ten_whole_rooms_all_joined(seed, size):
    world = load("dungeon", {"size": size}, seed)
    world.step()
    assert world.count("tile") == 20
    world.step(400)
    assert world.stopped == "finished"
    tiles, rock, colours = world.agents("tile"), cells(world.room == 0), set()
    for number in range(1, 11):
        room, its_tiles = cells(world.room == number), tiles[tiles.room == number]
        walled_in = not any(cell in rock for place in room for cell in beside(*place))
        assert sorted(room) == sorted(places(its_tiles))
        assert flood(room, min(room)) == room
        assert len(room) <= 90 and (len(room) >= 60 or walled_in)
        colours |= {(number, tile.colour) for tile in its_tiles}
    assert len(colours) == len({colour for _, colour in colours}) == 10
    floor = cells((world.room > 0) | world.corridor)
    assert world.corridor.dtype == bool
    assert flood(floor, min(floor)) == floor


def test_a_corridor_is_a_shortest_path():
    world = load("dungeon", {"kinds.tile.count": 2})
    (ax, ay), (bx, by) = places(world.agents("tile"))
    world.step(400)
    assert world.corridor.sum() == abs(ax - bx) + abs(ay - by) + 1
