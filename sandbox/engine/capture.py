"""A world as plain data: what saving, digests, rewinding and recovery all stand on.

Rows are in id order and strings are spelt out, so equal worlds give equal captures whatever their
history. Stored files hold these, so a change of layout here is a change of format.
"""

from __future__ import annotations

import hashlib
import json
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sandbox.behaviour.top_level.values import EncodedValue
from sandbox.behaviour.version import Version
from sandbox.engine import logs
from sandbox.engine.code.roles import Role
from sandbox.engine.store import packing
from sandbox.engine.store.columns import Table
from sandbox.engine.store.containers import freeze
from sandbox.engine.store.roster import Kind, Slice

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine

Meta = dict[str, Any]
Arrays = dict[str, np.ndarray]
_MOST_INLINE = 200  # bytes of a value from the top of a file; a longer one gets an array


class Capture(NamedTuple):
    meta: Meta  # JSON can hold it
    arrays: Arrays


def capture(engine: Engine, code: bool = True) -> Capture:
    """Without `code` it is good only for a digest."""
    arrays: Arrays = {}
    return Capture(_world(engine, arrays, "", code, code and logs.are_read(engine)), arrays)


def _world(engine: Engine, arrays: Arrays, prefix: str, code: bool, logged: bool) -> Meta:
    engine.edits.borrowed.collect()
    roles = list(engine.roles.values()) if code else []
    state, space = engine.state, engine.space
    kinds = []
    for number, kind in enumerate(state.kinds.values()):
        own, at = Slice(state.roster, kind), f"{prefix}kind{number}"
        arrays[f"{at}.id"], arrays[f"{at}.pos"] = (
            kind.by_id(own.id_array),
            kind.by_id(own.pos_array),
        )
        about = {"name": kind.name, "solid": kind.solid, "resettable": sorted(kind.resettable)}
        about["displaced"] = _displaced(kind, arrays, at)
        kinds.append(about | {"fields": _table(kind, arrays, at)})
    inner = enumerate(engine.inner.items())
    return {
        "name": engine.name,
        "origin": engine.origin,
        "space": {
            "size": list(space.size),
            "grid": space.grid,
            "wraps": space.wraps,
            "single": space.single,
        },
        "semantics": state.semantics,
        "seed": state.seed,
        "draws": engine.edits.draws(),
        "tick": engine.tick,
        "next_id": state.next_id,
        "stopped": state.stopped,
        "timeout": engine.timeout,
        "max_agents": state.max_agents,
        "rate": engine.rate,
        "users_rate": engine.users_rate,
        "measures": dict(state.measures),
        "logs": logs.pack(engine, arrays, prefix) if logged else None,
        "kinds": kinds,
        "layers": _table(state.layers, arrays, f"{prefix}layer"),
        "spreading": {name: list(rates) for name, rates in state.layers.spreading.items()},
        "initial": dict(state.layers.initial),
        "owed_layers": dict(engine.owed_layers),
        "vars": _table(state.vars, arrays, f"{prefix}var"),
        "folders": [str(folder) for folder in engine.reloader.folders],
        "code": {role.name: of_role(role) for role in roles},
        "top_level": {
            role.name: _top_level(role.version, arrays, f"{prefix}top{i}")
            for i, role in enumerate(roles)
            if role.version
        },
        "inner": [
            {"at": list(at), "world": _world(child, arrays, f"{prefix}in{i}.", code, logged)}
            for i, (at, child) in inner
        ],
    }


def _table(table: Table, arrays: Arrays, prefix: str) -> list[Meta]:
    fields: list[Meta] = []
    for column in table.columns.values():
        values = table.by_id(column.array) if isinstance(table, Kind) else column.values.copy()
        if table is table.state.layers and column.name == "wall" and not values.any():
            continue  # merely looking at `world.wall` makes one
        about, values = packing.pack(column.type, values, table.state.strings)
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


def of_role(role: Role) -> Meta:
    return code_of(role) | {
        "kind": role.kind is not None,
        "owes_migration": role.owes_migration,
        "previous_types": dict(role.previous_types),
        "previous": _version(role.previous),
        "users_code": role.users_code,
        "made_by_update": role.made_by_update,
        "awaited": role.awaited,
    }


def code_of(role: Role) -> Meta:
    return {"file": role.file, "seen": dict(role.seen), "version": _version(role.version)}


def _version(version: Version | None) -> Meta | None:
    if version is None:
        return None
    source, settings = version.source, version.parameters.settings
    return {
        "file": source.file,
        "text": source.text,
        "helpers": dict(source.helpers),
        "folders": [str(folder) for folder in version.folders],
        "number": version.number,
        "proven": version.proven,
        "made_from": source.made_from,
        "parameters": {name: freeze(value) for name, value in settings.in_force().items()},
        "by_user": {name: freeze(value) for name, value in settings.by_user.items()},
        "times_set": dict(settings.times_set),
    }


def digest(taken: Capture) -> str:
    """A hash of the state: not of the code, nor of kinds that have no agents."""
    hasher = hashlib.sha256()

    def add(*facts: Any, array: np.ndarray | None = None) -> None:
        hasher.update(json.dumps(facts).encode())
        if array is not None:
            if array.dtype.kind == "f" and np.isnan(array).any():  # their sign bits differ by tier
                array = np.where(np.isnan(array), np.nan, array)
            hasher.update(np.ascontiguousarray(array).data)

    def add_table(fields: list[Meta]) -> None:
        for field in sorted(fields, key=lambda each: each["name"]):
            add(
                field["name"],
                field["type"],
                field.get("strings"),
                array=taken.arrays[field["array"]],
            )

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
        for i, nested in enumerate(meta["inner"]):
            add(nested["at"])
            add_world(nested["world"], f"{prefix}in{i}.")

    add_world(taken.meta, "")
    return hasher.hexdigest()[:32]
