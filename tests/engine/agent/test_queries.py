"""Every query, against brute force."""

import itertools
import math
import random
from unittest.mock import Mock

import numpy as np
import pytest
from compiler.watching import Watch
from making import (
    both_tiers,
    either_tier,
    every_edges,
    failure,
    places,
    with_every_edges,
    world_with,
    wrapping,
)

import sandbox

LOOK = """
    RADIUS, AREA, SPOT = 1.0, 1, 0.0
    def code(found):
        total = 0
        for other in found:
            total = (total * 1009 + other.id + 1) % 1000000007
        return total
    def init(me, world):
        me.ball = me.cube = me.rocks = me.there = me.close = me.closest = 0
        me.gap = 0.0
    def act(me, world):
        me.ball, me.cube = code(me.within(RADIUS)), code(me.neighbours(area=AREA))
        me.rocks = code(me.within(RADIUS, "rock"))
        me.there = code(world.all_at(me.pos + SPOT))
        close, closest = me.nearest(radius=RADIUS), me.nearest("rock")
        me.close, me.closest = close.id if close else -1, closest.id if closest else -1
        me.gap = me.distance(closest) if closest else -1.0
"""
SIZES = [[1], [2], [5], [60], [2**40], [1, 1], [2, 3], [17, 9], [2**20] * 2]
SIZES += [[1, 2, 1], [3, 3, 2], [7, 6, 8], [10_000] * 3]
SPACES = [("grid", "single"), ("grid", "multi"), ("continuous", "multi"), ("continuous", "single")]
SHAPES = list(itertools.product(SIZES, SPACES, ["wrap", "closed"]))
MIXED = [
    ([17, 9], SPACES[2], ["wrap", "closed"]),
    ([17, 9], SPACES[0], ["closed", "wrap"]),
    ([7, 6, 8], SPACES[3], ["closed", "wrap", "closed"]),
    ([10_000] * 3, SPACES[1], ["wrap", "wrap", "closed"]),
]


class Plain:
    """Geometry from the definitions."""

    def __init__(self, size, edges):
        self.axes = list(zip(size, wrapping(edges, len(size)), strict=True))

    def gaps(self, a, b):
        direct = [abs(x - y) for x, y in zip(a, b, strict=True)]
        return [
            min(d, n - d) if wraps else d for d, (n, wraps) in zip(direct, self.axes, strict=True)
        ]

    def distance(self, a, b):
        return math.sqrt(sum(gap * gap for gap in self.gaps(a, b)))

    def cell(self, place):
        pairs = zip(place, self.axes, strict=True)
        return tuple(math.floor(x + 0.5) % n if wraps else math.floor(x) for x, (n, wraps) in pairs)

    def inside(self, place):
        return all(wraps or 0 <= x < n for x, (n, wraps) in zip(place, self.axes, strict=True))


def code(ids):
    total = 0
    for id in ids:
        total = (total * 1009 + id + 1) % 1000000007
    return total


def check_agents_queries(tier, size, space, occupancy, edges):
    rng, plain = random.Random(f"{size}{space}{edges}"), Plain(size, edges)
    keys = {"size": size, "space": space, "occupancy": occupancy, "edges": edges}
    world = world_with(LOOK, tier=tier, kinds={"rock": {"behaviour": ""}}, **keys)
    # Quarters make ties and exact radii common; in a vast world they gather round the seam.
    shifts = [0] if space == "grid" else [0, 0.25, 0.5, 0.75]
    spots = [[rng.randint(-12, 12) % n + rng.choice(shifts) for n in size] for _ in range(48)]
    spots.append([n // 2 for n in size])
    if occupancy == "single":
        spots = list({plain.cell(spot): spot for spot in spots}.values())
    for kind, start in (("bug", 0), ("rock", 1), ("bug", 2), ("rock", 3)):
        world.add(kind, at=spots[start::4])
    world.remove(world.agents()[1::9])  # which leaves the rows out of id order
    at, rocks = places(world), places(world, "rock")
    for radius, area, spot in ((0, 0, 0), (1.5, 1, 1), (5, 3, -2), (1e13, 2**41, 0.5)):
        params = world.params("bug")
        params.RADIUS, params.AREA, params.SPOT = radius, area, spot
        world.step()
        for me in world.agents("bug"):
            here = at[me.id]
            away = {id: plain.distance(here, at[id]) for id in at if id != me.id}
            ball = [id for id in away if away[id] <= radius]
            cells = {id: plain.cell(at[id]) for id in away}
            cube = [id for id in away if max(plain.gaps(plain.cell(here), cells[id])) <= area]
            target = [math.floor(x + spot + 0.5) if space == "grid" else x + spot for x in here]
            there = [id for id in away if plain.inside(target) and cells[id] == plain.cell(target)]
            closest = min(rocks, key=away.get, default=-1)
            assert (me.ball, me.cube, me.there) == (code(ball), code(cube), code(there))
            assert me.rocks == code(id for id in ball if id in rocks)
            assert (me.close, me.closest) == (min(ball, key=away.get, default=-1), closest)
            assert me.gap == pytest.approx(away.get(closest, -1))
        assert [other.id for other in me.within(radius)] == ball
        assert [other.id for other in me.neighbors(area=area)] == cube


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_interpreted_agents_find_what_brute_force_finds(size):
    every = every_edges(size)
    for space, edges in itertools.product(
        SPACES, every if len(size) < 3 else [*every[::3], every[-1]]
    ):
        check_agents_queries("interpreted", size, *space, edges)


def test_a_processor_that_cannot_pack_lanes_finds_the_same(monkeypatch, tmp_path):
    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path / "cache"))  # it is another processor's
    packs_lanes = Mock(return_value=False)
    monkeypatch.setattr("sandbox.compiler.lane_code._packs_lanes", packs_lanes)
    monkeypatch.setattr("sandbox.compiler.runtime.kernels._compiled", {})
    check_agents_queries("interpreted", [17, 9], "continuous", "multi", "wrap")
    assert packs_lanes.called


def test_lanes_run_as_python_find_the_same(monkeypatch):
    monkeypatch.setattr("sandbox.compiler.runtime.native.available", lambda: False)
    check_agents_queries("interpreted", [17, 9], "continuous", "multi", ["closed", "wrap"])


@pytest.mark.parametrize("radius", [1, 2, 3, 9])
def test_a_crowd_of_any_size_comes_in_id_order(radius):
    keys = {"size": [30, 30], "space": "continuous", "occupancy": "multi"}
    world, plain = world_with(LOOK, count=700, **keys), Plain([30, 30], "wrap")
    world.remove(world.agents()[::5])
    at = places(world)
    for me in world.agents()[::7]:
        ball = [id for id in at if id != me.id and plain.distance(at[me.id], at[id]) <= radius]
        assert [other.id for other in me.within(radius)] == ball


@pytest.mark.parametrize(("size", "space", "edges"), SHAPES[4::11] + MIXED, ids=str)
def test_compiled_agents_find_what_brute_force_finds(size, space, edges):
    check_agents_queries("compiled", size, *space, edges)


@both_tiers
@pytest.mark.parametrize("size", [[2], [9], [2, 2], [3, 3], [6, 5]], ids=str)
def test_neighbours_in_a_filled_world(tier, size, monkeypatch):
    watch, programs = Watch(monkeypatch), []
    counting = "def act(me, world):\n    me.n = sum(o.id + 100 for o in me.neighbours())"
    world = world_with(counting, tier=tier, size=size, kinds={"bug": {"fill": True}})
    plain = Plain(size, "wrap")
    for _ in range(2):
        world.step()
        programs.append(watch.take().programs)
        at = places(world)
        for me in world.agents():
            around = [id for id in at if max(plain.gaps(at[id], me.pos)) == 1]
            assert me.n == sum(id + 100 for id in around)
        world.agents().pos = np.roll(world.agents().pos, 1, axis=0)
    if tier == "compiled":
        # Agents in the cells' order get code for a lattice, if a side has room for two neighbours.
        in_order, shifted = programs
        assert in_order and shifted and (in_order != shifted) == (min(size) >= 3)


@both_tiers
@with_every_edges([6, 5])
def test_neighbours_in_a_lattice_with_any_edges(tier, size, edges):
    listing = """
        def act(me, world):
            me.n = 0
            for other in me.neighbours():
                me.n = me.n * 31 + other.id + 1
    """
    world = world_with(listing, tier=tier, size=size, edges=edges, kinds={"bug": {"fill": True}})
    world.step()
    at, plain = places(world), Plain(size, edges)
    for me in world.agents():
        around = [id for id in at if max(plain.gaps(at[id], me.pos)) == 1]
        assert me.n == sum((id + 1) * 31**i for i, id in enumerate(reversed(around)))


@with_every_edges([1], [2], [7], [1, 4], [2, 2], [5, 3], [3, 2, 6])
def test_the_worlds_geometry(size, edges):
    world, plain = sandbox.World(size=size, edges=edges), Plain(size, edges)
    cells = list(np.ndindex(*size))
    assert (world.size, world.dims, world.zero) == (tuple(size), len(size), (0,) * len(size))
    for p in cells:
        steps = {q: plain.gaps(p, q) for q in cells}
        assert sorted(world.adjacent(p)) == [q for q in cells if sum(steps[q]) == 1]
        for area in (0, 1, 2, 9):
            cube = [q for q in cells if max(steps[q]) <= area]
            assert sorted(world.surrounding(p, area, exclude=False)) == cube
            assert sorted(world.surrounding(p, area)) == [q for q in cube if q != p]
        for q in cells:
            offset = world.offset(p, q)
            assert [abs(x) for x in offset] == steps[q] and world.wrap(offset + p) == q
            assert world.distance(p, q) == plain.distance(p, q)


@both_tiers
@pytest.mark.parametrize("edges", every_edges([6, 4]), ids=str)
def test_agents_see_the_geometry_that_the_world_reports(tier, edges):
    looking = """
        def act(me, world):
            me.around = sum(world.surrounding(me.pos, 2), world.zero)
            me.beside = sum(world.adjacent(me.pos), world.zero)
            me.way, me.far = world.offset(me.pos, (4, 0)), world.distance(me, (4, 0))
            ahead = me.pos + (1, -1)
            me.wrapped, me.open, me.who = world.wrap(ahead), world.free(ahead), world.at(ahead)
            me.walled, me.many = world.wall[ahead], world.count("bug")
    """
    world = world_with(looking, count=14, tier=tier, size=[6, 4], edges=edges)
    world.wall[3, 1] = True
    world.step()
    for me in world.agents():
        ahead = me.pos + (1, -1)
        assert me.around == sum(world.surrounding(me.pos, 2), world.zero)
        assert me.beside == sum(world.adjacent(me.pos), world.zero)
        assert (me.way, me.far) == (me.offset((4, 0)), me.distance((4, 0)))
        assert (me.wrapped, me.who, me.many) == (world.wrap(ahead), world.at(ahead), 14)
        beyond = not Plain([6, 4], edges).inside(ahead)
        assert me.walled == world.wall[ahead] == (beyond or me.wrapped == (3, 1))
        assert me.open == world.free(ahead) == (not me.walled and me.who is None)


@both_tiers
def test_coordinates_stay_below_the_size(tier):
    moving = "def act(me, world):\n    me.pos = me.pos - 1e-20"
    world = world_with(moving, [[0.0, 0.0]], tier=tier, space="continuous")
    world.step()
    assert all(0 <= x < 10 for x in world.agent(0).pos)


def test_a_places_cell_is_the_nearest_wrapped_or_clamped():
    assert sandbox.World(size=[10]).wrap((-0.5,)) == (0,)
    assert sandbox.World(size=[10]).wrap((-0.51,)) == (9,)
    assert sandbox.World(size=[10]).wrap((2.5,)) == (3,)
    for edges, cell in (("wrap", 0), ("closed", 9)):
        world = sandbox.World(size=[10], space="continuous", edges=edges)
        (rock,) = world.add("rock", at=[9.7])
        assert world.at((cell,)) == rock and rock.pos == (9.7,)


@either_tier
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("me.pos = (float('nan'), 0)", "finite"),
        ("world.at((1e308 * 10, 0))", "finite"),
        ("me.pos = (1, 2, 3)", "2 dimensions"),
        ("me.within(-1)", "0 or more"),
        ("me.nearest('bugs')", "did you mean 'bug'"),
        ("me.nearest().pos", "finds nobody"),
        ("world.clear()", "setup, update"),
        ("world.scent[me.pos]", "[layers.scent]"),
    ],
)
def test_a_bad_query_names_its_line_and_cause(tier, line, words):
    error = failure(world_with(f"def act(me, world):\n    {line}", count=1, tier=tier))
    assert error.line == 2 and words in error.message and "agent 0" in error.message


MOVED = """
    AREA = 1
    def init(me, world):
        me.listed = me.counted = me.near = 0
    def act(me, world):
        me.pos += (1, 0)
        me.listed = sum(10 + other.id for other in list(me.neighbours(area=AREA)))
        me.counted, me.near = len(me.neighbours(area=AREA)), len(me.within(AREA))
"""


@pytest.mark.parametrize("tier", ["interpreted", "compiled"])
@pytest.mark.parametrize("count", [12, 81], ids=["sparse", "full"])
def test_one_that_has_moved_looks_from_there_and_does_not_find_itself(tier, count):
    for area in (1, 2):
        world = world_with(MOVED, count=count, tier=tier, size=[9, 9])
        world.params("bug").AREA = area
        before = {each.id: tuple(each.pos) for each in world.agents()}
        world.step()
        for id_, (x, y) in before.items():
            gaps = {
                other: (abs((a - x - 1 + 4) % 9 - 4), abs((b - y + 4) % 9 - 4))
                for other, (a, b) in before.items()
                if other != id_
            }
            found, me = [other for other in gaps if max(gaps[other]) <= area], world.agent(id_)
            assert (me.listed, me.counted) == (sum(found) + 10 * len(found), len(found))
            assert me.near == sum(math.hypot(*gap) <= area for gap in gaps.values())
