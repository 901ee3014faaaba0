"""How the states of two worlds differ. They differ here just when their digests do."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sandbox.engine.parts import Parts
from sandbox.engine.store.columns import Column, Table, bits
from sandbox.engine.store.heap.columns import as_json, fingerprints
from sandbox.engine.store.links.table import LinkTable
from sandbox.engine.store.roster import Kind

_NOBODY = np.empty(0, np.int64)


class Differences(NamedTuple):
    ids: np.ndarray  # in order: agents with another place, field or link, or in one world only
    names: list[str]  # of the fields, layers, variables and so on that differ


def differences(a: Parts, b: Parts) -> Differences:
    found = list(_found(a, b))
    ids = np.sort(np.concatenate([_NOBODY, *(ids for _, ids in found)]))
    ids = ids[np.diff(ids, prepend=-1) > 0]  # in a fraction of the time that np.unique takes
    return Differences(ids, list(dict.fromkeys(name for name, _ in found)))


def are_alike(a: Parts, b: Parts) -> bool:
    return next(_found(a, b), None) is None


def _found(a: Parts, b: Parts) -> Iterator[tuple[str, np.ndarray]]:
    for each in (a, b):
        each.edits.collect()
    for name in a.state.kinds | b.state.kinds:
        yield from _of_agents(a.state.kinds.get(name), b.state.kinds.get(name), name)
    for name in a.links.tables | b.links.tables:
        yield from _of_links(a.links.tables.get(name), b.links.tables.get(name), name)
    for mine, theirs in ((a.layers, b.layers), (a.vars, b.vars)):
        for name, rows in _of_columns(mine, theirs, slice(None), slice(None), mine.count):
            walls = (each.columns.get(name) for each in (mine, theirs))
            # Merely looking at `world.wall` makes one.
            if mine is a.vars or name != "wall" or any(w and w.values[rows].any() for w in walls):
                yield name, _NOBODY
    for at in a.inner | b.inner:
        if not (at in a.inner and at in b.inner and are_alike(a.inner[at], b.inner[at])):
            yield f"the world at {tuple(at)}", _NOBODY
    for name in ("seed", "next_id", "stopped"):
        if getattr(a.state, name) != getattr(b.state, name):
            yield name.replace("next_id", "births"), _NOBODY


def _of_agents(a: Kind | None, b: Kind | None, name: str) -> Iterator[tuple[str, np.ndarray]]:
    ids = [each.by_id(each.ids) if each else _NOBODY for each in (a, b)]
    shared, rows_a, rows_b, alone = _matched(*ids)
    if any(map(len, alone)):
        yield name, np.concatenate([each[rows] for each, rows in zip(ids, alone, strict=True)])
    if a and b and len(shared):
        if (moved := _unequal(a.by_id(a.places)[rows_a], b.by_id(b.places)[rows_b])).any():
            yield "pos", shared[moved]
        for field, rows in _of_columns(a, b, rows_a, rows_b, len(shared)):
            yield field, shared[rows]


def _of_links(
    a: LinkTable | None, b: LinkTable | None, name: str
) -> Iterator[tuple[str, np.ndarray]]:
    ends = [each.ends(each.order) if each else np.empty((0, 2), np.int64) for each in (a, b)]
    beyond = max(int(each.max(initial=0)) for each in ends) + 1
    shared, rows_a, rows_b, alone = _matched(*(each[:, 0] * beyond + each[:, 1] for each in ends))
    if any(map(len, alone)):
        yield name, np.concatenate([e[rows].ravel() for e, rows in zip(ends, alone, strict=True)])
    if a and b and len(shared):
        for field, rows in _of_columns(a, b, rows_a, rows_b, len(shared)):
            yield field, ends[0][rows_a][rows].ravel()


def _matched(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, Any, Any, list[np.ndarray]]:
    """The keys in both, their rows in each, and each one's other rows."""
    if np.array_equal(a, b):
        return a, slice(None), slice(None), [_NOBODY, _NOBODY]
    shared, *rows = np.intersect1d(a, b, assume_unique=True, return_indices=True)
    alone = [np.delete(np.arange(len(keys)), at) for keys, at in zip((a, b), rows, strict=True)]
    return shared, rows[0], rows[1], alone


def _of_columns(
    a: Table, b: Table, rows_a: Any, rows_b: Any, count: int
) -> Iterator[tuple[str, np.ndarray]]:
    """Each name that differs, and in which of those rows."""
    for name in a.columns | b.columns:
        mine, theirs = a.columns.get(name), b.columns.get(name)
        if mine is None or theirs is None or mine.type.name != theirs.type.name:
            yield name, np.ones(count, bool)
            continue
        one, other = _comparable(mine, theirs)
        if (rows := _unequal(one[rows_a], other[rows_b])).any():
            yield name, rows


def _comparable(a: Column, b: Column) -> list[np.ndarray]:
    """A value for each row in order, which is equal just where theirs are."""
    (about_a, packed_a), (about_b, packed_b) = a.packed(), b.packed()
    if about_a == about_b and not a.type.mutable:
        return [packed_a, packed_b]
    if about_a == about_b and np.array_equal(packed_a, packed_b):
        return [np.zeros(len(a.table.by_id(a.array)))] * 2
    strings = a.table.schema.strings, b.table.schema.strings
    if not a.type.mutable:
        return [a.type.unpack(*each.packed(), strings[0]) for each in (a, b)]
    texts = sorted({*about_a["strings"], *about_b["strings"]})
    if all(strings[0].code(text) == strings[1].code(text) for text in texts):
        return [fingerprints(c.table.schema.heap, c.table.by_id(c.array)) for c in (a, b)]
    spelt = (json.loads(as_json(*each.packed()).tobytes()) for each in (a, b))
    return [np.array([*map(json.dumps, each)], object) for each in spelt]


def _unequal(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    unequal = bits(a) != bits(b)
    if a.dtype.kind == "f" and unequal.any():
        unequal &= ~(np.isnan(a) & np.isnan(b))  # their sign bits differ by tier
    return unequal.any(axis=1) if unequal.ndim > 1 else unequal
