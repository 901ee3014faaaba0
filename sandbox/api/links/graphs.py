"""Links from and to networkx's graphs, and from plain pairs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from sandbox.api.agent import Agent, native
from sandbox.api.agents import Agents
from sandbox.api.links.many import Links, set_field
from sandbox.engine import Engine
from sandbox.errors import InputError, needing

Attributes = dict[str, dict[int, Any]]  # by name, and then by the edge's position


def link_from(engine: Engine, graph: Any, agents: Any, kind: str, fields: dict[str, Any]) -> None:
    table, ids = engine.links.named(kind), _ids(engine, agents)
    attributes: Attributes = {}
    if is_graph := hasattr(graph, "is_directed"):
        if len(graph) > len(ids):
            raise InputError(f"the graph has {len(graph):,} nodes, for only {len(ids):,} agents")
        pairs, attributes = _edges(graph)
    else:
        pairs = _positions(graph, len(ids))
    ends = ids[pairs]
    if (loops := ends[:, 0] == ends[:, 1]).any():
        how = "; graph.remove_edges_from(networkx.selfloop_edges(graph)) drops those" * is_graph
        raise InputError(f"agent {ends[loops][0, 0]} would be linked to itself{how}")
    both_ways = is_graph and table.directed and not graph.is_directed()
    with engine.transaction:
        table.keep()
        for way in (ends, ends[:, ::-1].copy()) if both_ways else (ends,):
            table.add(way)
            rows = table.rows_of(*way.T) if attributes or fields else ids[:0]
            for name, values in attributes.items():
                set_field(engine, table, rows[list(values)], name, list(values.values()))
            for name, value in fields.items():
                set_field(engine, table, rows, name, value)


def _ids(engine: Engine, agents: Any) -> np.ndarray:
    if isinstance(agents, Agents) and agents._engine is engine:
        return np.asarray(agents.id)
    if isinstance(agents, str):
        raise TypeError(f"link_from takes agents, such as world.agents({agents!r})")
    listed = list(agents) if isinstance(agents, Iterable) else [agents]
    for each in listed:
        if not isinstance(native(engine, each), Agent):
            raise TypeError(f"link_from takes agents, such as world.agents(), not {each!r}")
        each._locate()
    return np.array([each.id for each in listed], np.int64)


def _edges(graph: Any) -> tuple[np.ndarray, Attributes]:
    position = {node: i for i, node in enumerate(graph)}
    ends: list[int] = []
    attributes: Attributes = defaultdict(dict)
    for i, (a, b, data) in enumerate(graph.edges(data=True)):
        ends += position[a], position[b]
        for name, value in data.items():
            attributes[str(name)][i] = value
    return np.array(ends, np.int64).reshape(-1, 2), attributes


def _positions(given: Any, count: int) -> np.ndarray:
    try:
        pairs = np.asarray(given if isinstance(given, np.ndarray) else list(given))
    except (TypeError, ValueError):
        pairs = np.asarray(None)
    if pairs.size == 0:
        return np.zeros((0, 2), np.int64)
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu":
        raise TypeError(
            "link_from takes a networkx graph, or pairs of positions among the agents, "
            "such as [(0, 1), (1, 2)]"
        )
    if len(outside := pairs[(pairs < 0) | (pairs >= count)]):
        raise IndexError(f"there are {count:,} agents, and so none at position {outside[0]}")
    return pairs


def as_graph(engine: Engine, kind: str) -> Any:
    table, links = engine.links.named(kind), Links(engine, kind)
    with needing("world.graph()", "networkx", "networks"):
        import networkx
    graph = networkx.DiGraph() if table.directed else networkx.Graph()
    graph.add_nodes_from(Agents(engine, None).id.tolist())
    columns = {name: links._read(name, table.order).tolist() for name in table.columns}
    graph.add_edges_from(
        (a, b, {name: values[i] for name, values in columns.items()})
        for i, (a, b) in enumerate(table.ends(table.order).tolist())
    )
    return graph
