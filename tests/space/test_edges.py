"""An edge for each axis, and the cells along a closed axis of a continuous world."""

import math
from pathlib import Path

import numpy as np
import pytest
from live.living import command
from making import both_tiers, places, with_every_edges, world_with, wrapping, write

import sandbox
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay

TUBE = ["wrap", "closed"]
BOX = {"space": "continuous", "edges": "closed"}
WANDER = "def act(me, world):\n    me.pos += me.random_direction()"


def tube(edges='["wrap", "closed"]', more=""):
    write("bug", WANDER)
    return write(
        "worlds/tube.toml", f"size = [6, 4]\nedges = {edges}\n{more}\nkinds.bug.count = 5\n"
    )


def middles(size, edges):
    return np.where(wrapping(edges, len(size)), 0.0, 0.5)


@both_tiers
@pytest.mark.parametrize("space", ["grid", "continuous"])
def test_a_step_crosses_the_seam_and_stops_at_the_edge(tier, space):
    code = "def act(me, world):\n    me.pos += me.step"
    at = [[0, 5], [5, 0], [9, 3], [3, 9], [9, 9]]
    world = world_with(code, at, tier=tier, edges=TUBE, space=space)
    world.agents().step = np.array([[-1, 0], [0, -1], [1, 1], [0, 1], [1, 1]])
    world.step()
    assert list(places(world).values()) == [(9, 5), (5, 0), (0, 4), (3, 9), (9, 9)]
    assert world.add("bug", at=(-3, 2))[0].pos == world.location(17, 2) == (7, 2)
    with pytest.raises(sandbox.SandboxError, match="beyond the edge"):
        world.add("bug", at=(2, -3))


@both_tiers
@pytest.mark.parametrize("space", ["grid", "continuous"])
def test_children_fill_the_cells_that_touch_their_parents(tier, space):
    code = "def act(me, world):\n    if me.id == 0:\n        me.spawn()"
    world = world_with(code, [[0, 0]], tier=tier, edges=TUBE, space=space, occupancy="single")
    world.step(9)
    born = sorted((x, y - 0.5 * (space != "grid")) for x, y in list(places(world).values())[1:])
    assert born == [(0, 1), (1, 0), (1, 1), (9, 0), (9, 1)]


@with_every_edges([4], [4, 3], [2, 3, 2])
def test_every_cell_holds_as_many_of_an_even_scatter(size, edges):
    world = sandbox.World(size=size, edges=edges, space="continuous", layers={"number": {}})
    spots = (np.array(list(np.ndindex(*np.multiply(size, 4)))) + 0.5) / 4
    dust = world.add("dust", at=spots)
    assert {len(world.all_at(cell)) for cell in np.ndindex(*size)} == {4 ** len(size)}
    world.number = np.arange(math.prod(size)).reshape(size)
    cells = np.floor(spots + 0.5 - middles(size, edges)).astype(int) % size
    expected = np.ravel_multi_index(tuple(cells.T), size).tolist()
    assert world.number[dust.pos].tolist() == [world.number[me.pos] for me in dust] == expected


@pytest.mark.parametrize("edges", ["closed", TUBE], ids=str)
@pytest.mark.parametrize("walled", [False, True])
def test_random_placing_is_even_and_keeps_out_of_walls(edges, walled):
    world = sandbox.World(size=[4, 4], edges=edges, space="continuous", seed=1)
    if walled:
        world.wall[0, 0] = True
    at = world.add("dust", 32_000).pos
    halves = (np.asarray(at) + 0.5 - middles([4, 4], edges)) % 4
    counts = np.histogram2d(*halves.T, bins=8, range=[[0, 4]] * 2)[0]
    assert (counts[:2, :2].sum() == 0) == walled
    assert np.abs(counts[counts > 0] / counts[counts > 0].mean() - 1).max() < 0.2


@both_tiers
def test_layers_walls_and_claims_go_by_the_floor(tier):
    code = """
        def sense(me, world):
            me.claim(me.pos)
        def act(me, world):
            me.first, me.blocked = me.won(me.pos), world.wall[me.pos + (1, 0)]
            world.visits[me.pos] += 1
            world.visits[me.pos + (0, 50)] += 10
    """
    at = [[0.1, 0.1], [0.9, 0.9], [1.0, 0.0], [8.6, 0.6]]
    world = world_with(code, at, tier=tier, layers={"visits": {}}, **BOX)
    world.wall[1.99, 0.99] = True
    world.step()
    bugs = world.agents()
    assert bugs.first[:2].sum() == 1 and bugs.first[2:].tolist() == [False, True]
    assert bugs.blocked.tolist() == [True, True, False, False]
    assert world.visits[:, 0].tolist() == [2, 1, 0, 0, 0, 0, 0, 0, 1, 0]
    assert world.visits[:, 9].tolist() == [20, 10, 0, 0, 0, 0, 0, 0, 10, 0]
    assert world.visits[np.array([[1e300, -1e300], [0.7, 1e300]])].tolist() == [0, 20]


@both_tiers
def test_the_last_free_cell_is_given_by_its_middle(tier):
    code = "def act(me, world):\n    me.spot = me.random_place()"
    world = world_with(code, [[0.5, 0.5]], tier=tier, size=[90, 90], occupancy="single", **BOX)
    world.wall = True
    world.wall[7, 3] = False
    world.step()
    assert world.agent(0).spot == (7.5, 3.5)


def test_a_map_puts_agents_in_the_middles_of_cells_which_are_named_by_whole_numbers():
    write("plan.txt", "####\n#a.#\n####\n")
    kinds = {"ant": {"behaviour": "", "symbols": "a"}, "moss": {"behaviour": "", "fill": True}}
    for edges, x in (("closed", 0.5), (TUBE, 0)):
        world = sandbox.World(map="plan.txt", space="continuous", edges=edges, kinds=kinds)
        assert list(places(world).values()) == [(1 + x, 1.5), (1, 1), (2, 1)]
        assert world.adjacent((0, 0))[-1] == (0, 1)
        assert world.surrounding((2.2, 0.9), 0, exclude=False) == [(2, 0)]


@both_tiers
@pytest.mark.parametrize("edges", ["closed", TUBE], ids=str)
def test_walkers_who_overshoot_still_get_through_a_maze(tier, edges):
    write("plan.txt", "#######\n#...#.#\n#.#.#.#\n#a#...#\n#######\n")
    code = """
        def act(me, world):
            way = world.path(me.pos, (5, 1))
            me.there = len(way) == 1
            if not me.there:
                me.pos += me.offset(way[1]).unit() * (0.1 + me.id / 50)
    """
    keys = {"size": [7, 5], "map": "plan.txt", "space": "continuous", "edges": edges}
    world = world_with(code, count=30, tier=tier, **keys)
    world.step(150)
    assert world.agents().there.all()


def test_edges_are_kept_by_every_way_of_saving():
    world = sandbox.load(tube('["Wrap", "closed"]'), seed=2)
    start = world.digest()
    with Recorder(world) as recorder:
        world.step(9)
    world.wall[next(cell for cell in np.ndindex(6, 4) if world.free(cell))] = True
    for name in ("now.npz", "copy.toml", "worlds/tube.toml"):
        world.save(name)
        assert sandbox.load(name).wrap((-1, -1)) == (5, 0)
    assert '["Wrap", "closed"]' in Path("worlds/tube.toml").read_text()
    replay = Replay(recorder.path)
    replay.seek(0)
    assert replay.world.digest() == start
    replay.seek(9)
    assert places(replay.world) == places(world)
    assert sandbox.load("now.npz").digest() == world.digest()


def test_a_list_of_like_edges_is_the_one_word():
    digests = [
        sandbox.World(size=[3, 3], edges=edges, seed=1).digest()
        for edges in ("wrap", ("wrap", "wrap"), "closed", ["closed"] * 2, TUBE, TUBE[::-1])
    ]
    assert digests[0] == digests[1] and digests[2] == digests[3] and len(set(digests)) == 4


def test_a_recipe_keeps_no_wall_in_the_cell_where_an_agent_starts():
    world = world_with(WANDER, [[2.7, 2.7]], **BOX)
    world.wall[2, 2] = world.wall[3, 3] = True
    world.save("box.toml")
    assert np.argwhere(sandbox.load("box.toml").wall).tolist() == [[3, 3]]


def test_saving_other_edges_asks_for_the_world_to_be_opened_again():
    world = sandbox.load(tube('"closed"'))
    for edges, asks in (('["closed", "closed"]', False), ('["wrap", "closed"]', True)):
        tube(edges)
        world.reload()
        assert ("open it again to change edges" in world.notices[-1]) == asks
    world.reset()
    assert world.wrap((-1, -1)) == (0, 0)
    tube('["wrap"]')
    world.reload()
    assert [error.line for error in world.errors] == [2]


@pytest.mark.parametrize("value", ['["closed","wrap"]', "[closed,wrap]", "(closed, wrap)"])
def test_the_command_sets_them_with_or_without_quotes(value):
    done = command("run", str(tube()), "--ticks=1", f"--set=edges={value}", "--save=end.npz")
    assert done.returncode == 0 and sandbox.load("end.npz").wrap((-1, -1)) == (0, 3)


@pytest.mark.parametrize(
    ("edges", "words"),
    [
        ('["wrap"]', "edges has 1 in its list, and this world is 2D"),
        ("[]", "edges has 0 in"),
        ('["wrap", "wrap", "wrap"]', "edges has 3 in"),
        ('["wrap", "closd"]', "did you mean 'closed'"),
        ("[true, false]", 'each of the edges must be "wrap" or "closed"'),
        ('[["wrap"], "closed"]', "each of the edges"),
        ('"wrap, closed"', "write a list"),
        ('{ x = "wrap" }', "write a list"),
    ],
)
def test_wrong_edges_are_refused_at_their_line(edges, words):
    with pytest.raises(sandbox.SandboxError) as raised:
        sandbox.load(tube(edges))
    assert raised.value.line == 2 and words in raised.value.message


def test_life_runs_on_a_tube_which_rle_cannot_hold():
    write("blinker.rle", "x = 3, y = 1\n3o!\n")
    world = sandbox.load("blinker.rle", set={"size": [8, 8], "edges": TUBE})
    world.agents().alive = False
    world.stamp("blinker.rle", at=(7, 0))
    world.step()
    cells = world.agents()
    assert cells.pos[cells.alive].tolist() == [[0, 0], [0, 1]]
    with pytest.raises(sandbox.SandboxError, match="wraps one way.*snapshot"):
        world.save("tube.rle")
    with pytest.raises(sandbox.SandboxError, match="cross the edge"):
        world.stamp(write("post.rle", "x = 1, y = 3\no$o$o!\n"), at=(0, 7))
