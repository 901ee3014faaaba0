"""A world as plain data: what saving, digests, rewinding and recovery all stand on.

Rows are in id order and strings are spelt out, so equal worlds give equal captures whatever their
history. Stored files hold these, so a change of layout here is a change of format.
"""

from __future__ import annotations

import hashlib
import json
from typing import Any, NamedTuple

import msgspec
import numpy as np

from sandbox.behaviour.top_level.values import EncodedValue
from sandbox.behaviour.version import Version
from sandbox.engine.code.swaps import of_role
from sandbox.engine.parts import Parts
from sandbox.engine.store.columns import Table
from sandbox.engine.store.heap.columns import as_json, holds_sets
from sandbox.engine.store.layers import Layers
from sandbox.engine.store.links.kinds import PLAIN
from sandbox.engine.store.links.table import LinkTable
from sandbox.engine.store.roster import Kind

Meta = dict[str, Any]
Arrays = dict[str, np.ndarray]
_OTHER_NAN = -1 << 51  # the bits of one with its sign set
_MOST_INLINE = 200  # bytes of a value from the top of a file; a longer one gets an array


class Capture(NamedTuple):
    meta: Meta  # JSON can hold it
    arrays: Arrays  # each may be another capture's too, so none is ever written to


class PendingCapture:
    """The world as it is now. Its tables are copied when they are wanted, or about to change.

    Without `code` it is good only for a digest.
    """

    def __init__(self, parts: Parts, code: bool = True) -> None:
        for each in parts.family():
            each.edits.collect()
        self._parts, self._code, self._logged = parts, code, code and parts.logs.are_read()
        self._arrays: Arrays = {}
        self._waiting: list[tuple[Parts, Meta, str]] = []
        self._meta = self._header(parts, "")
        parts.state.undo_log.waiting.add(self)

    def finish(self) -> Capture:
        while self._waiting:
            self._add_tables(*self._waiting[-1])  # which may run twice, should Ctrl-C land here
            self._waiting.pop()
        return Capture(self._meta, self._arrays)

    def is_current(self) -> bool:
        """Whether the world is still as it was, if that can be told without copying a table."""
        now = PendingCapture(self._parts, self._code)
        if not self._waiting or json.dumps(self._meta) != json.dumps(now._meta):
            return False
        return all(np.array_equal(array, now._arrays[at]) for at, array in self._arrays.items())

    def _header(self, parts: Parts, prefix: str) -> Meta:
        roles = list(parts.roles.values()) if self._code else []
        state, space, layers = parts.state, parts.space, parts.layers
        meta: Meta = {
            "name": parts.name,
            "origin": state.origin,
            "space": space.as_json(),
            "semantics": state.semantics,
            "seed": state.seed,
            "draws": parts.edits.draws(),
            "tick": state.clock.tick,
            "next_id": state.next_id,
            "stopped": state.stopped,
            "timeout": parts.runner.watchdog.timeout,
            "max_agents": state.max_agents,
            "rate": state.rates[0],
            "users_rate": state.rates[1],
            "measures": dict(state.measures),
            "logs": None,
            "kinds": [],
            "layers": [],
            "spreading": {name: list(rates) for name, rates in layers.spreading.items()},
            "initial": dict(layers.initial),
            "owed_layers": dict(layers.owed),
            "vars": [],
            "links": [],
            "folders": [str(folder) for folder in parts.behaviours.folders],
            "code": {role.name: of_role(role) for role in roles},
            "top_level": {
                role.name: _top_level(role.version, self._arrays, f"{prefix}top{i}")
                for i, role in enumerate(roles)
                if role.version
            },
            "inner": [
                {"at": list(at), "world": self._header(child, f"{prefix}in{i}.")}
                for i, (at, child) in enumerate(parts.inner.items())
            ],
        }
        if self._code and (
            visuals := state.visuals.pack(state.clock.tick, state.strings, self._arrays, prefix)
        ):
            meta["visuals"] = visuals
        for i, role in enumerate(roles):
            if role.history.versions:
                self._arrays[at := f"{prefix}history{i}"] = role.history.packed
                meta.setdefault("histories", {})[role.name] = at
        if self._code and state.sound_settings:
            meta["sound"] = msgspec.to_builtins(state.sound_settings)
        self._waiting.append((parts, meta, prefix))
        return meta

    def _add_tables(self, parts: Parts, meta: Meta, prefix: str) -> None:
        arrays, kinds = self._arrays, enumerate(parts.state.kinds.values())
        meta["kinds"] = [_kind(kind, arrays, f"{prefix}kind{i}") for i, kind in kinds]
        meta["layers"] = _table(parts.layers, arrays, f"{prefix}layer")
        meta["vars"] = _table(parts.vars, arrays, f"{prefix}var")
        links = [each for each in parts.links.tables.values() if not _is_unused(each)]
        meta["links"] = [_links(each, arrays, f"{prefix}link{i}") for i, each in enumerate(links)]
        meta["logs"] = parts.logs.pack(arrays, prefix) if self._logged else None


def _kind(kind: Kind, arrays: Arrays, at: str) -> Meta:
    arrays[f"{at}.id"], arrays[f"{at}.pos"] = kind.schema.undo_log.copy_of(
        kind, lambda: (kind.by_id(kind.ids), kind.by_id(kind.places))
    )
    about = {"name": kind.name, "solid": kind.solid, "resettable": sorted(kind.resettable)}
    return about | {"displaced": _displaced(kind, arrays, at), "fields": _table(kind, arrays, at)}


def _is_unused(table: LinkTable) -> bool:
    return table.name == PLAIN and not (table.living or table.columns or table.directed)


def _links(table: LinkTable, arrays: Arrays, at: str) -> Meta:
    arrays[f"{at}.ends"] = table.schema.undo_log.copy_of(table, lambda: table.ends(table.order))
    return {"name": table.name, "directed": table.directed, "fields": _table(table, arrays, at)}


def _table(table: Table, arrays: Arrays, prefix: str) -> list[Meta]:
    fields: list[Meta] = []
    for column in table.columns.values():
        about, values = column.packed()
        if isinstance(table, Layers) and column.name == "wall" and not values.any():
            continue  # merely looking at `world.wall` makes one
        arrays[at := f"{prefix}.{len(fields)}"] = values
        fields.append({"name": column.name, "array": at} | about)
    return fields


def _displaced(kind: Kind, arrays: Arrays, prefix: str) -> list[Meta]:
    fields = []
    for number, each in enumerate(kind.displaced):
        at = f"{prefix}.displaced{number}"
        arrays[at], arrays[f"{at}.id"] = each.values, each.ids
        fields.append({"name": each.name, "array": at} | each.about)
    return fields


def _top_level(version: Version, arrays: Arrays, prefix: str) -> Meta:
    def stored(value: EncodedValue, at: str) -> Meta:
        if len(value.data) <= _MOST_INLINE and value.data.find(b"\n") == len(value.data) - 1:
            return {"first": value.first, "json": value.data.decode().rstrip()}
        arrays[at] = np.frombuffer(value.data, np.uint8)
        return {"first": value.first, "array": at}

    return {
        group: {
            label: stored(value, f"{prefix}.{group}.{label}") for label, value in values.items()
        }
        for group, values in version.top_level.values()._asdict().items()
    }


def without_past_versions(taken: Capture) -> Capture:
    """For a file that may be given to others, who should not find deleted code in it."""
    arrays = dict(taken.arrays)

    def world(meta: Meta) -> Meta:
        for at in meta.get("histories", {}).values():
            del arrays[at]
        inner = [each | {"world": world(each["world"])} for each in meta["inner"]]
        return {key: value for key, value in meta.items() if key != "histories"} | {"inner": inner}

    return Capture(world(taken.meta), arrays)


def with_containers_as_json(taken: Capture, only_sets: bool = False) -> Capture:
    """As format 1 has them, in the one spelling that equal values have."""
    arrays = dict(taken.arrays)

    def spelt(field: Meta) -> Meta:
        if "forms" not in field or (only_sets and not holds_sets(field)):
            return field
        arrays[field["array"]] = as_json(field, arrays[field["array"]])
        return {key: field[key] for key in ("name", "array", "type")}

    def with_fields(meta: Meta, *keys: str) -> Meta:
        return meta | {key: [*map(spelt, meta[key])] for key in keys if key in meta}

    def world(meta: Meta) -> Meta:
        tables = {
            key: [with_fields(each, "fields", "displaced") for each in meta[key]]
            for key in ("kinds", "links")
            if key in meta
        }
        inner = [each | {"world": world(each["world"])} for each in meta["inner"]]
        return with_fields(meta, "vars") | tables | {"inner": inner}

    return Capture(world(taken.meta), arrays)


def digest(taken: Capture, quick: bool = False) -> str:
    """A hash of the state: not of the code, nor of kinds that have no agents or links.

    A `quick` one takes containers as they are captured, and so is another for a world that has any.
    """
    hasher, taken = hashlib.sha256(), with_containers_as_json(taken, only_sets=quick)

    def add(*facts: Any, array: np.ndarray | None = None) -> None:
        hasher.update(json.dumps(facts).encode())
        if array is not None:
            if array.dtype.kind == "f" and np.isnan(array).any():  # their sign bits differ by tier
                array = np.where(np.isnan(array), np.nan, array)
            hasher.update(np.ascontiguousarray(array).data)

    def add_table(fields: list[Meta]) -> None:
        for field in sorted(fields, key=lambda each: each["name"]):
            array = taken.arrays[field["array"]]
            if "forms" in field:
                add(field["forms"])
                odd = array == _OTHER_NAN
                array = np.where(odd, _OTHER_NAN + (1 << 63), array) if odd.any() else array
            add(field["name"], field["type"], field.get("strings"), array=array)

    def add_world(meta: Meta, prefix: str) -> None:
        add(meta["space"], meta["seed"], meta["tick"], meta["next_id"], meta["stopped"])
        for number, kind in sorted(enumerate(meta["kinds"]), key=lambda each: each[1]["name"]):
            if len(ids := taken.arrays[f"{prefix}kind{number}.id"]):
                add(kind["name"], array=ids)
                add(array=taken.arrays[f"{prefix}kind{number}.pos"])
                add_table(kind["fields"])
        for table in ("layers", "vars"):
            add(table)
            add_table(meta[table])
        links = enumerate(meta.get("links", ()))
        for number, kind in sorted(links, key=lambda each: each[1]["name"]):
            if len(ends := taken.arrays[f"{prefix}link{number}.ends"]):
                add("links", kind["name"], kind["directed"], array=ends)
                add_table(kind["fields"])
        for i, nested in enumerate(meta["inner"]):
            add(nested["at"])
            add_world(nested["world"], f"{prefix}in{i}.")

    add_world(taken.meta, "")
    return hasher.hexdigest()[:32]
