"""A number that tells two states of one engine apart, quickly enough to take at every tick."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from sandbox.engine.parts import Parts
from sandbox.engine.store.columns import Column, Table
from sandbox.engine.store.heap.columns import fingerprints


def checksum(parts: Parts) -> int:
    """Never 0. It covers what a digest does, and no more depends on the order of rows."""
    facts: list[Any] = []
    for each in parts.family():
        state = each.state
        facts += [state.next_id, state.stopped]
        for kind in (kind for kind in state.kinds.values() if kind.count):
            weights = (2 * kind.ids + 1).view(np.uint64)
            facts.append(_summed(kind.places, weights))
            facts += _fields(kind, slice(None), weights)
        for name, table in sorted(state.links.tables.items()):
            if table.living:
                rows = np.flatnonzero(table.adjacency.alive_array[: table.count])
                weights = (table.ids[rows] | 1).view(np.uint64)
                facts += [name, _summed(table.ends(rows), weights)]
                facts += _fields(table, rows, weights)
        for name, column in sorted(state.layers.columns.items()):
            if name != "wall" or column.array.any():  # merely looking at `world.wall` makes one
                facts.append(zlib.crc32(column.array.data))
        facts += [_values(column).tolist() for _, column in sorted(state.vars.columns.items())]
    return zlib.crc32(repr(facts).encode(errors="surrogatepass")) or 1


def _fields(table: Table, rows: Any, weights: np.ndarray) -> Iterator[Any]:
    for _, column in sorted(table.columns.items()):
        yield _summed(_values(column)[rows], weights)


def _values(column: Column) -> np.ndarray:
    heap = column.table.schema.heap
    return fingerprints(heap, column.values) if column.type.mutable else column.values


def _summed(values: np.ndarray, weights: np.ndarray) -> list[int]:
    words = values.view(np.uint64) if values.itemsize == 8 else values.astype(np.uint64)
    # The weighted sums wrap, and so can miss a change of sign; the sum of halves cannot.
    return [*np.atleast_1d(weights @ words).tolist(), int(words.view(np.uint32).sum())]
