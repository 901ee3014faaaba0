"""Links from Python: one, many, graphs, and every way of keeping a world."""

import random
import sys

import networkx as nx
import numpy as np
import pytest
from making import world_with

import sandbox
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay
from sandbox.api.world import engine_of
from sandbox.engine import checksum
from sandbox.errors import InputError
from sandbox.formats.snapshot import read_snapshot, write_snapshot

REWIRING = """
def setup(world):
    world.add_link_kind("owes", directed=True)
    world.link_from([(0, 1), (2, 1)], world.agents(), "owes", debt=[1.5, 2.5])

def act(me, world):
    me.link(me.choice(world.agents()), since=world.tick)
    if me.linked():
        me.unlink(me.choice(me.linked()))
"""


@pytest.fixture
def world():
    world = world_with("", count=5)
    world.link_from([(3, 1), (0, 1), (0, 4)], world.agents(), weight=[3, 1, 2])
    return world


def test_one_link(world):
    a, b = world.agent(0), world.agent(1)
    link = b.link_to(a)
    link.weight += 0.5
    link.color, link.notes = "red", [1]
    link.notes.append(b)
    assert (link.a, link.b, link.kind, link) == (a, b, "link", world.links()[0])
    assert world.links().table() == {
        "a": [0, 0, 1],
        "b": [1, 4, 3],
        "weight": [1.5, 2, 3],
        "colour": ["red", "", ""],
        "notes": [[1, 1], [], []],
    }
    assert repr(world.links()[1]) == "<link of 0 and 4 weight=2.0 colour='' notes=[]>"
    a.unlink(b)
    with pytest.raises(InputError, match="0 and 1 are no longer linked"):
        link.weight = 1
    a.link(b)
    assert (link.weight, link.notes) == (0, [])


def test_many_links(world):
    links = world.links()
    heavy = links[links.weight > 1]
    heavy.weight *= 10
    links.weight[0] = 7
    links.way = sandbox.Vec(1, 2)
    links.way[2, 1] = 5
    assert [each.weight for each in links] == [7, 20, 30]
    assert links.table("pandas")["way.y"].tolist() == [2, 2, 5]
    world.remove(world.agent(3))
    assert (len(heavy), len(links), heavy.b.tolist()) == (1, 2, [4])
    del links.way
    world.remove(each for each in heavy)
    assert repr(links) == "<1 links of kind 'link'; fields: weight>"


def test_a_graph_goes_in_and_comes_out():
    graph, world = nx.les_miserables_graph(), world_with("", count=77)
    world.link_from(graph, list(world.agents()))
    world.add_link_kind("knows", directed=True)
    world.link_from(graph, world.agents(), "knows")
    numbered = nx.convert_node_labels_to_integers(graph)
    assert nx.utils.graphs_equal(world.graph(), numbered)
    assert nx.utils.graphs_equal(world.graph("knows"), numbered.to_directed())


def test_without_networkx_only_graph_is_missing(world, monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    world.link_from([(2, 3)], world.agents())
    with pytest.raises(InputError, match="pip install networkx$"):
        world.graph()


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("a.link(a)", "cannot link to itself"),
        ("a.link(None)", "takes an agent, not None"),
        ("a.link(dead)", "agent 2 is no longer alive"),
        ("dead.linked()", "agent 2 is no longer alive"),
        ("a.link(world.agent(3), weight='x')", "link.weight holds an int"),
        ("a.link(world.agent(3), 'foe')", "no kind of link 'foe'"),
        ("a.link(world_with('', count=4).agent(3))", "another world"),
        ("world.links().a = 1", "every link has its own 'a'"),
        ("world.links().weight = [1]", "3 links, and 1 values"),
        ("world.links().height", "did you mean 'weight'"),
        ("world.links()[3]", "of 3 links"),
        ("world.link_from([(0, 4)], world.agents())", "none at position 4"),
        ("world.link_from([(0, 2), (1, 1)], world.agents())", "agent 1 would be linked to itself"),
        ("world.link_from([(0, 2)], world.agents(), weight='x')", "holds an int"),
        ("world.link_from([('x', 'y')], world.agents())", "pairs of positions"),
        ("world.link_from(nx.path_graph(5), world.agents())", "5 nodes, for only 4 agents"),
        ("world.link_from([(0, 1)], 'bug')", "world.agents('bug')"),
        ("world.add_link_kind('link', directed=True)", "cannot change while there are any"),
    ],
)
def test_a_refusal_changes_nothing(world, entry, cause):
    world.remove(dead := world.agent(2))
    before = world.digest()
    with pytest.raises(InputError) as raised:
        exec(entry, globals(), {"world": world, "a": world.agent(0), "dead": dead})
    assert cause in str(raised.value) and world.digest() == before


def test_digests_and_checksums_follow_the_links_and_not_their_history():
    def marks(*pairs, **fields):
        world = world_with("", count=5)
        world.link_from([(2, 3)], world.agents(), **fields)
        world.remove(world.links())
        world.link_from(pairs, world.agents(), **fields)
        return world.digest(), checksum(engine_of(world))

    bare = world_with("", count=5)
    assert marks(weight=1) == (bare.digest(), checksum(engine_of(bare)))
    assert marks((0, 1), (3, 2)) == marks((2, 3), (1, 0))
    different = [marks(), marks((0, 1)), marks((0, 2)), marks((0, 1), w=1), marks((0, 1), w=2)]
    assert [len(set(each)) for each in zip(*different, strict=True)] == [5, 5]


def test_a_failed_update_puts_back_the_links_that_it_cleared():
    code = """
        def update(world):
            world.agent(0).link(world.agent(1), weight=0.5)
            world.remove(world.links()[:2000])
            world.agent(5).die()
            world.link_from([(7, 8)], world.agents())
            raise ValueError
    """
    world, graph = world_with(code, count=100), nx.gnm_random_graph(100, 3000, seed=1)
    nx.set_edge_attributes(graph, {each: sum(each) for each in graph.edges}, "weight")
    world.link_from(graph, world.agents())
    with pytest.raises(sandbox.BehaviourError):
        world.step()
    assert nx.utils.graphs_equal(world.graph(), graph)
    assert all([b.id for b in a.linked()] == sorted(graph[a.id]) for a in world.agents())


def test_a_reset_starts_the_links_again():
    world = world_with(REWIRING, count=20)
    first = world.digest()
    world.step(3)
    world.reset()
    assert (world.digest(), len(world.links())) == (first, 0)
    assert world.links("owes").debt.tolist() == [1.5, 2.5]


def test_a_recording_has_the_links_that_were_made_by_hand():
    world = world_with(REWIRING, count=20)
    with Recorder(world) as recorder:
        for entry in range(3):
            world.step(2)
            with recorder.edit("repl", "by hand"):
                world.add_link_kind(f"kind{entry}")
                world.agent(3).link(world.agent(4), f"kind{entry}", luck=random.random())
                world.links("owes").debt += random.random()
        world.step()
    replay = Replay(recorder.path, "interpreted")
    while not replay.finished:
        replay.step()
    assert replay.world.digest() == world.digest()


@pytest.mark.parametrize("ends", [[[0, 1], [0, 4], [1, 9]], [[0, 1], [0, 1], [1, 3]], [[0, 1]]])
def test_a_snapshot_with_damaged_links_is_refused(world, ends, tmp_path):
    world.save(path := tmp_path / "saved.npz")
    meta, arrays = read_snapshot(path)
    write_snapshot(path, meta, arrays | {"link0.ends": np.array(ends)})
    with pytest.raises(InputError, match="damaged"):
        sandbox.load(path)


def test_what_the_view_is_told(world):
    world.add_link_kind("owes", directed=True)
    world.agent(4).link(world.agent(0), "owes", colour=0.5)
    inspection = engine_of(world).inspection
    assert inspection.agent(0)["links"] == [("link", False, [1, 4]), ("owes", True, [4])]
    plain, owes = inspection.link_looks()
    assert (plain.a.tolist(), plain.b.tolist(), owes.colour.tolist()) == (
        [0, 0, 1],
        [1, 4, 3],
        [0.5],
    )
    assert tuple(owes.a_pos[0]) == world.agent(4).pos and tuple(owes.b_pos[0]) == world.agent(0).pos
