"""A `World`'s calls for links."""

from __future__ import annotations

from typing import Any

from sandbox.api.links import graphs
from sandbox.api.links.many import Links
from sandbox.api.refusals import refusing
from sandbox.engine import Engine, deferring


class WorldLinks:
    _engine: Engine

    def add_link_kind(self, name: str, directed: bool = False) -> None:
        """A kind of link, unless the world has it already. The kind "link" needs no declaring."""
        self._engine.links.declare(name, bool(directed))

    def links(self, kind: str = "link") -> Links:
        """All links of a kind, with the ids of their ends as `.a` and `.b`."""
        return Links(self._engine, self._engine.links.named(kind).name)

    @refusing
    @deferring
    def link_from(self, graph: Any, agents: Any, kind: str = "link", **fields: Any) -> None:
        """Link agents as a networkx graph's nodes are, in order; or by pairs of their positions."""
        graphs.link_from(self._engine, graph, agents, kind, fields)

    def graph(self, kind: str = "link") -> Any:
        """A networkx graph, with every agent's id as a node, and the links' fields on its edges."""
        return graphs.as_graph(self._engine, kind)
