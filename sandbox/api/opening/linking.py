"""Putting the networks of a preset's files among a world's agents."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sandbox.api.agents import Agents
from sandbox.api.links.graphs import link_from
from sandbox.api.links.many import set_field
from sandbox.api.opening.locating import located_at
from sandbox.engine import BUILT_IN, Engine, Me
from sandbox.errors import InputError
from sandbox.formats.networks.network import Network, field_names
from sandbox.formats.presets.reading import PresetFile
from sandbox.formats.presets.schema import KindSpec
from sandbox.formats.workspace import find_network

_OF_EVERY_LINK = ("a", "b", "kind", "table")


def declare_kinds(engine: Engine, file: PresetFile, names: Iterable[str]) -> None:
    for name in names:
        with located_at(file, "links", name):
            engine.links.declare(name, file.preset.links[name].directed)


class PresetNetworks:
    """The files of a preset's kinds of link. A name in two of them is one agent."""

    def __init__(self, file: PresetFile) -> None:
        self._file, self._preset = file, file.preset
        self._read: dict[str, tuple[Path, Network]] = {}
        self._nodes: dict[str, dict[str, int]] = {}  # by kind and name, their places in id order
        for name, named in self._preset.link_files.items():
            from sandbox.formats.networks.reading import read_network

            with located_at(file, "links", name, "file"):
                path = find_network(named, file.path)
            network = read_network(path, self._preset.links[name].header)
            self._read[name] = path, network
            nodes = self._nodes.setdefault(self._preset.nodes_of(name), {})
            for node in map(str, network.nodes):
                nodes.setdefault(node, len(nodes))

    def counted(self, engine: Engine, kinds: Mapping[str, KindSpec]) -> dict[str, KindSpec]:
        """Those that do not say how many agents they have get one for each node."""
        counted = dict(kinds)
        for name, spec in kinds.items():
            unplaced = spec.count is None and spec.at is None and not (spec.fill or spec.symbols)
            if unplaced and (lacking := self._lacking(engine, name)):
                counted[name] = msgspec.structs.replace(spec, count=lacking)
        return counted

    def fit(self, engine: Engine) -> bool:
        return not any(self._lacking(engine, kind) for kind in self._nodes)

    def _lacking(self, engine: Engine, kind: str) -> int:
        return max(len(self._nodes.get(kind, ())) - engine.kinds[kind].count, 0)

    def link(self, engine: Engine, names: Iterable[str]) -> None:
        for name in filter(self._read.__contains__, names):
            (path, network), kind = self._read[name], self._preset.nodes_of(name)
            nodes = self._nodes[kind]
            places = np.array([nodes[str(node)] for node in network.nodes], np.int64)
            if (needed := places.max(initial=-1) + 1) > (count := engine.kinds[kind].count):
                shared = ", with those of the files before it" * bool(needed > len(places))
                raise self._file.refuse(
                    f"{path.name} has {needed:,} nodes{shared}, and {kind} has only {count:,} "
                    "agents; give it more, or no count at all",
                    *("links", name, "file"),
                )
            for remark in network.remarks:
                engine.notices.say(remark)
            agents = Agents(engine, kind)[places]
            with located_at(self._file, "links", name, "file"):
                _describe(engine, agents, network, path, kind, self._preset.kinds[kind].fields)
                _join(engine, agents, network, path, name)


def _describe(
    engine: Engine, agents: Agents, network: Network, path: Path, kind: str, given: Iterable[str]
) -> None:
    """The nodes' names and attributes, as fields. Those that the preset gives stay as they are."""
    taken = {*BUILT_IN, *dir(Me)} - {"colour", "glyph", *engine.kinds[kind].columns}
    names = field_names(network.node_fields, taken)
    fields = dict(zip(names, network.node_fields.values(), strict=True))
    only_numbers = not network.nodes or not isinstance(network.nodes[0], str)
    if not (only_numbers and "name" in engine.kinds[kind].columns):
        fields.setdefault("name", network.nodes)
    for name in (each for each in fields if each not in given):
        present, values = _present(fields[name])
        try:
            setattr(agents[present], name, values)
        except (InputError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the nodes' {name} cannot be a field: {error}", path) from None


def _join(engine: Engine, agents: Agents, network: Network, path: Path, kind: str) -> None:
    def say(message: str) -> None:
        engine.notices.say(f"{path.name}: {message}")

    table, kept = engine.links.named(kind), np.not_equal(*network.pairs.T)
    if loops := np.count_nonzero(~kept):
        say(f"links from a node to itself are left out ({loops:,})")
    if network.directed and not table.directed:
        say(f"its links have a direction, which directed = true under [links.{kind}] would keep")
    pairs, before = network.pairs[kept], table.living
    ways = [pairs, pairs[:, ::-1]] if table.directed and network.directed is False else [pairs]
    for way in ways:
        link_from(engine, way, agents, kind, {})
    repeats = len(pairs) - (table.living - before) // len(ways)
    if repeats and network.link_fields and not before:
        say(f"some links are given more than once ({repeats:,}), and have the last one's values")
    ids, names = np.asarray(agents.id), field_names(network.link_fields, _OF_EVERY_LINK)
    rows = [table.rows_of(*ids[way].T) for way in ways] if names else []
    for name, column in zip(names, network.link_fields.values(), strict=True):
        present, values = _present([column[at] for at in np.flatnonzero(kept).tolist()])
        if len(values) < len(pairs) and isinstance(values, np.ndarray):
            say(f"some links have no {name} ({len(pairs) - len(values):,}), and so have 0")
        try:
            for each in rows:
                set_field(engine, table, each[present], name, values)
        except (InputError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the links' {name} cannot be a field: {error}", path) from None


def _present(column: list[Any]) -> tuple[np.ndarray, Any]:
    """Where it has values, and those: as an array if they are numbers."""
    values = [value for value in column if value is not None]
    types = set(map(type, values))
    numbers = np.array(values) if types == {bool} or types <= {int, float} else None
    present = np.array([value is not None for value in column], bool)
    return present, values if numbers is None or numbers.dtype.kind not in "bif" else numbers
