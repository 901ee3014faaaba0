"""The virus and preferential attachment."""

from pathlib import Path

import networkx as nx
import numpy as np
from models.model_tools import load


def test_the_virus_passes_only_along_links_and_spares_the_resistant():
    world = load("virus")
    hosts, graph = world.agents("host"), world.graph()
    assert len(graph.edges) == 3 * len(hosts)
    for _ in range(150):
        before = hosts.state.copy()
        world.step()
        for host in np.flatnonzero((hosts.state == "infected") & (before != "infected")):
            assert before[host] == "susceptible" and "infected" in before[list(graph[host])]
        assert (hosts.state[before == "resistant"] == "resistant").all()
    assert world.measures["infected"] > 30 and world.measures["resistant"] > 5
    links, resistant = world.links(), hosts.state == "resistant"
    assert np.array_equal(links.colour != "", resistant[links.a] | resistant[links.b])
    world.step(5000)
    assert world.stopped == "nobody is infected"


def test_the_virus_takes_a_network_from_a_file():
    Path("ring.txt").write_text("1 2\n2 3\n3 1\n")
    world = load(
        "virus", {"links.link.file": "ring.txt", "kinds.host.count": 3}, tier="interpreted"
    )
    assert len(world.links()) == 3


def test_attachment_grows_a_tree_with_hubs_and_lays_it_out():
    world = load("attachment")
    world.step(520)
    graph, places = world.graph(), world.agents("node").pos
    degrees = np.array([degree for _, degree in graph.degree])
    assert len(graph) == 250 and nx.is_tree(graph)
    # Two in three are leaves under Barabási and Albert's rule, and one in two by even choice.
    assert 0.6 < (degrees == 1).mean() < 0.73
    assert world.measures["most links"] == degrees.max() > 15
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    assert apart[world.links().a, world.links().b].mean() < apart.mean() / 4
    assert np.sort(apart)[:, 1].mean() > 1
