"""GraphML, as networkx reads it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.parsers import expat

import numpy as np

from sandbox.errors import InputError, missing_extra
from sandbox.formats.networks.network import MOST_FIELDS, Network, numbered
from sandbox.formats.text import quoted

_NEEDED = {"node": ("id",), "edge": ("source", "target")}


def read_graphml(text: str, path: Path) -> Network:
    try:
        import networkx
    except ImportError:
        raise InputError(missing_extra("GraphML", "networkx", "networks").message, path) from None
    blank_lines = text.count("\n", 0, len(text) - len(text := text.lstrip()))
    _check_xml(text, path, blank_lines)
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = networkx.parse_graphml(text, force_multigraph=True)
    except networkx.NetworkXError as error:
        raise InputError(f"networkx cannot read this GraphML: {error}", path) from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        value = str(error).rpartition(": ")[2].strip("'")
        at = max(text.find(f">{value}<"), text.find(f'attr.type="{value}"'))
        line = blank_lines + text.count("\n", 0, at) + 1 if at >= 0 else None
        message = f"a type is unknown, or a value is not of its key's type: {quoted(value)}"
        raise InputError(message, path, line) from None
    position = {node: index for index, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    return Network(
        numbered(list(graph)),
        np.array([(position[a], position[b]) for a, b, _ in edges], np.int64).reshape(-1, 2),
        _columns([data for _, _, data in edges], graph.graph["edge_default"], path),
        _columns(list(graph.nodes.values()), graph.graph["node_default"], path),
        graph.is_directed(),
    )


def _check_xml(text: str, path: Path, lines_above: int) -> None:
    """Refuses entities before any is expanded, and gives the lines that networkx would not."""
    parser = expat.ParserCreate(namespace_separator="}")

    def refuse(message: str) -> InputError:
        return InputError(message, path, lines_above + parser.CurrentLineNumber)

    def declared(*_: object) -> None:
        raise refuse("GraphML may not declare entities or attributes, which can grow without end")

    def element(name: str, attributes: dict[str, str]) -> None:
        name = name.removeprefix("http://graphml.graphdrawing.org/xmlns}")
        for key in _NEEDED.get(name, ()):
            if key not in attributes:
                raise refuse(f"this <{name}> has no {key}")

    parser.EntityDeclHandler = parser.AttlistDeclHandler = declared
    parser.StartElementHandler = element
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise refuse(f"not valid XML: {expat.ErrorString(error.code)}") from None


def _columns(
    items: Sequence[Mapping[str, Any]], defaults: Mapping[str, Any], path: Path
) -> dict[str, list[Any]]:
    keys = dict.fromkeys([*(key for item in items for key in item), *defaults])
    if len(keys) > MOST_FIELDS:
        raise InputError(f"nodes and links may have {MOST_FIELDS} attributes at most", path)
    return {key: [item.get(key, defaults.get(key)) for item in items] for key in keys}
