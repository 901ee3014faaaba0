"""Seeded linking, unlinking, births, deaths and rewinds, beside a networkx graph."""

import copy
import random

import networkx as nx
import numpy as np
import pytest
from making import both_tiers, world_with

import sandbox
from sandbox.engine.store.links import table

KINDS = {"link": nx.Graph, "follows": nx.DiGraph}
# Each agent is told what to do. `seen` is a hash of what it then finds.
OBEYING = """
from sandbox import one_at_a_time

def init(me, world):
    me.order, me.to, me.sort, me.faults = "rest", None, "link", False
    me.seen = 0

MARK
def act(me, world):
    seen = 0
    for incoming in (False, True):
        for other in me.linked(me.sort, incoming):
            link = other.link_to(me, me.sort) if incoming else me.link_to(other, me.sort)
            seen = (seen * 31 + other.id + 7 * link.weight) % 1000003
    me.seen = seen
    TURN
    if me.to is not None:
        if me.order == "link":
            me.link(me.to, me.sort, weight=me.id + world.tick)
        elif me.order == "unlink":
            me.unlink(me.to, me.sort)
    if me.order == "die":
        me.die()
    if me.faults:
        me.faults = (me.id + 2) * 2**62 < 0
"""
TOGETHER = OBEYING.replace("MARK", "").replace("TURN", "")
IN_TURN = OBEYING.replace("MARK", "@one_at_a_time").replace("TURN", "me.log('turn')")


def seen_by(graph, agent):
    seen = 0
    for edges in (graph.adj, graph.pred if graph.is_directed() else graph.adj):
        for other in sorted(edges[agent]):
            seen = (seen * 31 + other + 7 * edges[agent][other]["weight"]) % 1000003
    return seen


def assert_same(world, graphs):
    for kind, graph in graphs.items():
        assert nx.utils.graphs_equal(world.graph(kind), graph)
        links = world.links(kind)
        pairs = sorted(each if graph.is_directed() else tuple(sorted(each)) for each in graph.edges)
        assert list(zip(links.a.tolist(), links.b.tolist(), strict=True)) == pairs
        assert len(links) == len(pairs)
        for agent in world.agents():
            into = graph.pred if graph.is_directed() else graph.adj
            assert [each.id for each in agent.linked(kind)] == sorted(graph[agent.id])
            assert [each.id for each in agent.linked(kind, True)] == sorted(into[agent.id])


def edit(world, graphs, rng):
    for agent in world.add("bug", 30 - world.count()):
        for graph in graphs.values():
            graph.add_node(agent.id)
    agents = list(world.agents())
    for _ in range(12):
        (a, b), kind = rng.sample(agents, 2), rng.choice(list(KINDS))
        if rng.random() < 0.7:
            a.link(b, kind, weight=5)
            graphs[kind].add_edge(a.id, b.id, weight=5)
        else:
            a.unlink(b, kind)
            graphs[kind].remove_edges_from([(a.id, b.id)])
    world.remove(gone := rng.choice(agents))
    for graph in graphs.values():
        graph.remove_node(gone.id)


def give_orders(world, graphs, rng, in_turn):
    orders, ids = {}, world.agents().id.tolist()
    for agent in world.agents():
        kind, order = rng.choice(list(KINDS)), rng.choice(["link"] * 12 + ["unlink"] * 7 + ["die"])
        known = list(graphs[kind][agent.id]) if order == "unlink" else []
        to = rng.choice(known or [each for each in ids if each != agent.id])
        if not in_turn and orders.get(to, [None])[0] == agent.id:  # a lottery would settle it
            order = "rest"
        agent.order, agent.to, agent.sort = order, world.agent(to), kind
        agent.faults = rng.random() < 0.2
        orders[agent.id] = to, kind, order
    return orders


def check_tick(world, graphs, orders, in_turn):
    tick, before = world.tick, graphs if in_turn else copy.deepcopy(graphs)
    world.step()
    turns = [each["id"] for each in world.events if each["event"] == "turn"][-len(orders) :]
    for agent in turns if in_turn else sorted(orders, key=lambda each: orders[each][2] == "die"):
        to, kind, order = orders[agent]
        if order != "die":
            assert world.agent(agent).seen == seen_by(before[kind], agent)
        if order == "link" and to in graphs[kind]:
            graphs[kind].add_edge(agent, to, weight=agent + tick)
        elif order == "unlink":
            graphs[kind].remove_edges_from([(agent, to)])
        elif order == "die":
            for graph in graphs.values():
                graph.remove_node(agent)


@both_tiers
@pytest.mark.parametrize("code", [TOGETHER, IN_TURN], ids=["together", "in turn"])
def test_links_are_those_of_a_networkx_graph(tier, code, monkeypatch):
    monkeypatch.setattr(table, "_FEW_REMOVED", 8)
    rng, world = random.Random(15), world_with(code, tier=tier)
    world.add_link_kind("follows", directed=True)
    graphs, past = {kind: make() for kind, make in KINDS.items()}, {}
    for step in range(12):
        edit(world, graphs, rng)
        orders = give_orders(world, graphs, rng, code is IN_TURN)
        past[world.tick] = copy.deepcopy(graphs), world.digest()
        check_tick(world, graphs, orders, code is IN_TURN)
        if step % 5 == 4:
            world.rewind(rng.randint(1, 3))
            graphs, digest = copy.deepcopy(past[world.tick])
            assert world.digest() == digest
        assert_same(world, graphs)
    world.save("saved.npz")
    loaded = sandbox.load("saved.npz", tier="interpreted")
    assert_same(loaded, graphs)
    assert loaded.digest() == world.digest()


def test_many_links_and_a_hub():
    graph = nx.gnm_random_graph(3000, 12_000, seed=1)
    graph.add_edges_from((7, node) for node in range(8, 3000))
    world = world_with("", count=3000, size=[60, 60])
    world.link_from(graph, world.agents())
    gone = np.random.default_rng(1).choice(3000, 1500, replace=False)
    world.remove(world.agents()[gone])
    graph.remove_nodes_from(gone.tolist())
    world.step()
    assert_same(world, {"link": graph})
