"""Putting a captured world back into an engine."""

from __future__ import annotations

import copy
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sandbox import parsing
from sandbox.behaviour.parameters import Settings
from sandbox.behaviour.source import Source
from sandbox.behaviour.syntax import analysis
from sandbox.behaviour.top_level.values import EncodedValue, EncodedValues
from sandbox.behaviour.version import Version
from sandbox.engine.capture import Arrays, Capture, Meta
from sandbox.engine.code import swaps
from sandbox.engine.code.past_versions import CodeHistory
from sandbox.engine.code.roles import Role
from sandbox.engine.parts import Parts
from sandbox.engine.store import field_types as types
from sandbox.engine.store.calls.notes import NO_CALLS
from sandbox.engine.store.columns import Column, Table
from sandbox.engine.store.containers import thaw
from sandbox.engine.store.displaced import Displaced
from sandbox.engine.store.links.kinds import PLAIN
from sandbox.engine.store.links.table import LinkTable
from sandbox.engine.store.sound.settings import ByKind
from sandbox.engine.store.visuals.held import Visuals
from sandbox.engine.tick import population
from sandbox.errors import InputError, SandboxError
from sandbox.space.vec import Vec


def restore(parts: Parts, meta: Meta, arrays: Arrays, code: bool, prefix: str = "") -> None:
    """Without `code`, today's code and parameters stay, and get what they need at the next tick."""
    state, layers = parts.state, parts.state.layers
    state.undo_log.edited()
    parts.edits.borrowed.forget()
    parts.edits.new_tick()
    today = {
        name: [layers.initial.get(name, 0.0), *layers.spreading.get(name, (0, 0))]
        for name in layers.columns
    }
    today |= layers.owed
    _restore_kinds(parts, meta, arrays, code, prefix)
    _restore_table(layers, meta["layers"], arrays)
    _restore_table(state.vars, meta["vars"], arrays)
    _restore_links(parts, meta.get("links", []), arrays, code, prefix)
    state.seed, state.clock.tick, state.next_id = meta["seed"], meta["tick"], meta["next_id"]
    state.stopped, state.measures, state.sounds = meta["stopped"], dict(meta["measures"]), []
    visuals = Visuals.unpack(meta, state.strings, arrays, prefix)
    if not code:
        looks = visuals.measures | state.visuals.measures
        visuals = visuals._replace(layers=state.visuals.layers, measures=looks)
    state.visuals = visuals
    if code:
        layers.spreading = {name: (rates[0], rates[1]) for name, rates in meta["spreading"].items()}
        layers.initial, layers.owed = dict(meta["initial"]), dict(meta["owed_layers"])
        parts.runner.watchdog.timeout, state.max_agents = meta["timeout"], meta["max_agents"]
        state.origin, state.rates = meta["origin"], (meta["rate"], meta.get("users_rate"))
        parts.behaviours.reloader.folders = [Path(folder) for folder in meta["folders"]]
        state.semantics = meta.get("semantics", 1)
        state.sound_settings = msgspec.convert(meta.get("sound", {}), ByKind)
        if "draws" in meta:
            parts.edits.resume_draws(meta["draws"])
        _restore_code(parts, meta, arrays)
    else:
        _restore_models_settings(parts, meta, arrays)
        _owe_to_todays_code(parts, meta["code"], today)
    before, parts.inner = parts.inner, {}
    for i, nested in enumerate(meta["inner"]):
        at, inner = Vec(nested["at"]), nested["world"]
        child = before.get(at)
        known = child and (child.name, child.space.as_json()) == (inner["name"], inner["space"])
        child = child if child and known else parts.blank_like(inner, parts.tier, parts.threads)
        # Going back past its own reset, today's code was loaded under another seed or other rules.
        then = inner["seed"], inner.get("semantics", 1)
        anew = not known or (child.state.seed, child.state.semantics) != then
        restore(child, inner, arrays, code or anew, f"{prefix}in{i}.")
        parts.nest(child, at)
    for child in set(before.values()) - set(parts.inner.values()):
        child.parent = child.state.undo_log.outer = child.problems.outer = None
    state.claims.clear()
    state.reruns = NO_CALLS
    state.after_undo()
    parts.logs.forget_later()
    if meta.get("logs"):
        parts.logs.unpack(meta["logs"], arrays, prefix)


def _restore_kinds(parts: Parts, meta: Meta, arrays: Arrays, code: bool, prefix: str) -> None:
    state = parts.state
    for kind in state.kinds.values():
        kind.displaced = []
        state.roster.id_array[kind.rows] = -1
        state.recount(kind, 0)
    names = [each["name"] for each in meta["kinds"]]
    if code and list(state.kinds) != names[: len(state.kinds)]:
        kept = list(
            takewhile(lambda pair: pair[0] == pair[1], zip(state.kinds, names, strict=False))
        )
        state.set_kinds({name: state.kinds[name] for name, _ in kept})
        for name in [
            name for name, role in parts.roles.items() if role.kind and name not in state.kinds
        ]:
            parts.problems.hold(parts.roles.pop(name).name, [])
    state.forget_indexes()
    for number, about in enumerate(meta["kinds"]):
        if about["name"] not in state.kinds:
            parts.behaviours.add_role(about["name"], solid=about["solid"])
        kind, at = state.kinds[about["name"]], f"{prefix}kind{number}"
        ids, places = arrays[f"{at}.id"], arrays[f"{at}.pos"]
        _check_agents(parts, ids, places, meta["next_id"])
        population.append(state, kind, ids, places)
        _restore_table(kind, about["fields"], arrays)
        kind.resettable = set(about["resettable"])
        kind.displaced = [_displaced(each, arrays) for each in about.get("displaced", ())]


def _restore_links(
    parts: Parts, kinds: list[Meta], arrays: Arrays, code: bool, prefix: str
) -> None:
    """Without `code`, kinds declared since stay, as agents' kinds do."""
    links, names = parts.links, [each["name"] for each in kinds]
    for table in links.tables.values():
        table.refill(np.zeros((0, 2), np.int64))
        if table.name not in names:
            _restore_table(table, [], arrays)
    if code and PLAIN not in names:
        links.declare(PLAIN, directed=False)
    for number, about in enumerate(kinds):
        table = links.declare(about["name"], bool(about["directed"]))
        ends = arrays[f"{prefix}link{number}.ends"]
        _check_links(parts, ends, table)
        table.refill(ends)
        _restore_table(table, about["fields"], arrays)
    if code:
        links.keep_only(names)


def _check_links(parts: Parts, ends: np.ndarray, table: LinkTable) -> None:
    if ends.dtype != np.int64 or ends.shape[1:] != (2,) or len(ends) > table.adjacency.most:
        raise ValueError("its links have the wrong shape")
    a, b = ends.T
    in_order = (a[1:] > a[:-1]) | ((a[1:] == a[:-1]) & (b[1:] > b[:-1]))
    alive = not len(ends) or (parts.state.directory.rows_of(ends.ravel()) >= 0).all()
    if not (alive and in_order.all() and (a != b if table.directed else a < b).all()):
        raise ValueError("its links' ends are out of range")


def _displaced(field: Meta, arrays: Arrays) -> Displaced:
    about: Meta = {key: field[key] for key in ("type", "strings", "forms", "count") if key in field}
    return Displaced(field["name"], about, arrays[f"{field['array']}.id"], arrays[field["array"]])


def _check_agents(parts: Parts, ids: np.ndarray, places: np.ndarray, next_id: int) -> None:
    """Kernels trust these, so a damaged file must not get past here."""
    in_order = len(ids) == 0 or (ids[0] >= 0 and ids[-1] < next_id and (ids[1:] > ids[:-1]).all())
    shaped = places.shape == (len(ids), parts.space.dims)
    if not (in_order and shaped and ((places >= 0) & (places < np.array(parts.space.size))).all()):
        raise ValueError("its agents' ids or places are out of range")


def _restore_table(table: Table, fields: list[Meta], arrays: Arrays) -> None:
    wanted = {field["name"]: types.BY_NAME[field["type"]] for field in fields}
    if list(wanted.items()) != [(name, column.type) for name, column in table.columns.items()]:
        for name in list(table.columns):
            table.replace(name, None)
        for name, type_ in wanted.items():
            table.replace(name, Column(table, name, type_))
    for field in fields:
        column = table.columns[field["name"]]
        values = column.type.unpack(field, arrays[field["array"]], table.schema.strings)
        if values.shape != column.values.shape:
            raise ValueError(f"{table.title(column.name)} has the wrong number of values")
        column.values[...] = values
        column.sample(slice(0, table.count))


def _restore_code(parts: Parts, meta: Meta, arrays: Arrays) -> None:
    code = meta["code"]
    for name in set(parts.roles) - set(code):
        parts.problems.hold(parts.roles.pop(name).name, [])
    for name, about in code.items():
        role = parts.roles.get(name) or parts.behaviours.add_role(name, solid=None)
        role.file, role.seen = about["file"], dict(about["seen"])
        role.owes_migration, role.users_code = about["owes_migration"], about.get("users_code")
        role.previous_types = dict(about.get("previous_types", {}))
        role.made_by_update, role.awaited = map(bool, map(about.get, ("made_by_update", "awaited")))
        values = _top_level(meta, name, arrays)
        try:
            previous = _recalled(parts, role, about["previous"], values)
        except SandboxError as error:
            previous = None
            lost = f"{name} has no earlier version to fall back on, since that no longer loads"
            parts.notices.say(f"{lost}: {error}")
        role.previous, role.version = previous, _recalled(parts, role, about["version"], values)
        if role.version and "top_level" in meta:
            role.version.restore_values(values)
        _restore_history(role, arrays.get(meta.get("histories", {}).get(name)))
        if not role.written:
            role.written_again()
        parts.roles[name] = parts.roles.pop(name)  # into the order that they had


def _restore_history(role: Role, packed: np.ndarray | None) -> None:
    if packed is None:
        role.history = CodeHistory()
    elif packed is not role.history.packed:
        role.history = CodeHistory.unpacked(packed)
        role.versions = max(role.versions, *(each.number for each in role.history.versions))


def _top_level(meta: Meta, role: str, arrays: Arrays) -> EncodedValues:
    def value(stored: Meta) -> EncodedValue:
        data = arrays[stored["array"]].tobytes() if "array" in stored else None
        return EncodedValue(stored["first"], data or f"{stored['json']}\n".encode())

    groups = meta.get("top_level", {}).get(role, {})
    return EncodedValues(
        *(
            {k: value(v) for k, v in groups.get(group, {}).items()}
            for group in EncodedValues._fields
        )
    )


def _recalled(
    parts: Parts, role: Role, about: Meta | None, values: EncodedValues
) -> Version | None:
    if about is None:
        return None
    source = Source(about["file"], about["text"], dict(about["helpers"]))
    source.made_from = about.get("made_from", "")
    folders = [Path(folder) for folder in about["folders"]]
    version = parts.behaviours.reloader.recall(role, source, folders, values.current)
    version.number, version.proven = about["number"], about["proven"]
    with version.standing_in(values.current):
        version.parameters.apply(_settings(about))
    role.versions = max(role.versions, version.number)
    return version


def _settings(about: Meta) -> Settings:
    in_force = {name: thaw(value) for name, value in about["parameters"].items()}
    frozen: Meta = about["by_user" if "by_user" in about else "parameters"]
    by_user = {name: thaw(value) for name, value in frozen.items()}
    by_model = {k: v for k, v in in_force.items() if repr(v) != repr(by_user.get(k, ...))}
    return Settings(by_user, by_model, dict(about.get("times_set", {})))


def _restore_models_settings(parts: Parts, meta: Meta, arrays: Arrays) -> None:
    """What the model had changed by then is state. What the user has set or edited since stays."""
    users_rate = parts.state.rates[1] or parts.state.rates[0]
    then = meta["users_rate"] if meta["users_rate"] == users_rate else None
    parts.state.rates = meta["rate"] if then else users_rate, then
    for name, role in parts.roles.items():
        earlier = meta["code"].get(name, {"awaited": True})
        role.awaited = role.made_by_update and earlier["awaited"]
        if code := swaps.code_as_of(role, meta["code"].get(name, {})):
            _swap_back(parts, role, code, _top_level(meta, name, arrays))
        about = meta["code"].get(name, {}).get("version")
        settings = _settings(about) if about else Settings()
        for version in filter(None, (role.previous, role.version)):
            edited = _edited_since(about, version) if settings.by_model else ()
            unedited = settings.only(settings.by_model.keys() - edited)
            with suppress(InputError):  # today's code cannot work with them
                version.parameters.apply(version.parameters.as_of(unedited))
        if role.version:
            same = bool(about) and about["text"] == role.version.source.text
            role.version.inherit_values(_top_level(meta, name, arrays), same)


def _swap_back(parts: Parts, role: Role, code: Meta, values: EncodedValues) -> None:
    old, new = role.version, _recalled(parts, role, code["version"], values)
    if old and new:  # what the user has set meanwhile stays
        own, since = new.parameters.settings, old.parameters.inherited_by(new.parameters)
        user, times = own.by_user | since.by_user, own.times_set | since.times_set
        with suppress(InputError):
            new.parameters.apply(Settings(user, own.by_model, times))
    role.file, role.seen, role.users_code = code["file"], dict(code["seen"]), code["users_code"]
    role.version, role.previous, role.previous_types = new, None, {}


def with_users_code(parts: Parts, role: Role) -> Role:
    """The role as it would be without the model's swaps: itself, or a copy."""
    if code := swaps.code_as_of(role, {}):
        _swap_back(parts, role := copy.copy(role), code, EncodedValues({}, {}))
    return role


def emptied(parts: Parts, now: Capture) -> Capture:
    """Tick 0 with no agents, layers or variables, under the user's code and parameters."""

    def users(role: Role) -> Meta:
        meta = swaps.of_role(with_users_code(parts, role))
        for version in filter(None, (meta["version"], meta["previous"])):
            version["parameters"] = version["by_user"]
        return meta | {"owes_migration": False, "awaited": role.made_by_update}

    meta: Meta = now.meta | {"tick": 0, "next_id": 0, "stopped": None, "measures": {}, "logs": None}
    meta |= {"layers": [], "spreading": {}, "initial": {}, "owed_layers": {}, "vars": []}
    meta |= {"rate": meta["users_rate"] or meta["rate"], "users_rate": None, "top_level": {}}
    meta |= {"draws": {"rng": None, "agents": []}, "inner": []}
    meta["visuals"] = {"layers": meta.get("visuals", {}).get("layers", {})}
    empty: Meta = {"fields": [], "resettable": [], "displaced": []}
    meta["kinds"] = [kind | empty for kind in meta["kinds"]]
    meta["links"] = [kind | {"fields": []} for kind in meta["links"]]
    meta["code"] = {name: users(role) for name, role in parts.roles.items()}
    kept = meta.get("histories", {}).values()
    return Capture(meta, {k: array if k in kept else array[:0] for k, array in now.arrays.items()})


def _edited_since(about: Meta, version: Version) -> set[str]:
    """The names whose statements are not as they were."""
    if about["text"] == version.source.text:
        return set()
    return analysis.names_edited(parsing.parse(about["text"]), version.tree)


def _owe_to_todays_code(parts: Parts, then: Meta, layers_today: dict[str, list[Any]]) -> None:
    layers = parts.state.layers
    layers.owed = {
        name: each
        for name, each in layers_today.items()
        if name not in (*layers.columns, "wall", *parts.state.origin.get("layers by update", ()))
    }
    layers.spreading = {
        name: rates for name, rates in layers.spreading.items() if name in layers.columns
    }
    for name, role in parts.roles.items():
        old = then.get(name, {}).get("version")
        same = (
            old
            and role.version
            and (old["text"], old["helpers"])
            == (role.version.source.text, role.version.source.helpers)
        )
        role.owes_migration = bool(role.version and (not same or then[name]["owes_migration"]))
