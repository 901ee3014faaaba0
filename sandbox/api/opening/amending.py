"""What a newly saved preset changes in the world that is running from it."""

from __future__ import annotations

import tomllib
from collections.abc import Container, Mapping
from typing import Any

from sandbox.api.opening import building
from sandbox.api.opening.linking import PresetNetworks, declare_kinds
from sandbox.api.opening.locating import located_at
from sandbox.engine import Engine, Role
from sandbox.formats.presets.merging import differences
from sandbox.formats.presets.reading import PresetFile
from sandbox.formats.presets.schema import PLACEMENTS, KindSpec


def apply_changes(engine: Engine, old: PresetFile, new: PresetFile) -> dict[str, list[str]]:
    """What a saved preset adds or alters at once. Returns the other keys, by what they need."""
    was, now = old.preset, new.preset
    for name, layer in now.layers.items():
        with located_at(new, "layers", name):
            if name not in engine.layers.columns:
                building.add_layer(engine, name, layer)
            elif layer != was.layers.get(name):
                engine.layers.spread(name, layer.diffuse, layer.decay)
                building.set_look(engine, name, layer)
    relinked = [name for name, spec in now.links.items() if spec != was.links.get(name)]
    tables = engine.links.tables
    unused = [name for name in relinked if name not in tables or not tables[name].living]
    declare_kinds(engine, new, unused)
    added = []
    has_rules = any(role.kind is None for role in engine.roles.values())
    if now.rules and not has_rules:
        with located_at(new, "rules"):
            added.append(building.add_rules(engine, new))
    elif has_rules:
        role = engine.roles.named("rules")
        if now.rules != was.rules:
            with located_at(new, "rules"):
                engine.behaviours.use_file(role, now.rules or "")
        _change_parameters(engine, role, new, was.params, now.params, "params")
    for name, spec in now.kinds.items():
        if name not in engine.roles:
            added.append(building.add_kind(engine, new, name, spec))
            continue
        role, before = engine.roles[name], was.kinds.get(name, KindSpec())
        if spec.behaviour != before.behaviour:
            with located_at(new, "kinds", name, "behaviour"):
                engine.behaviours.use_file(role, name if spec.behaviour is None else spec.behaviour)
        _change_parameters(engine, role, new, before.params, spec.params, "kinds", name, "params")
        if spec.gain != before.gain:
            engine.set_sound(name, gain=float(spec.gain))
        engine.set_sound(name, channel=spec.channel)
    kinds = {role.name: now.kinds[role.name] for role in added if role.kind}
    drawn = building.map_of(new) if any(each.symbols for each in kinds.values()) else None
    networks = PresetNetworks(new) if now.link_files.keys() & relinked else None
    building.place_kinds(engine, new, networks.counted(engine, kinds) if networks else kinds, drawn)
    if networks and networks.fit(engine):
        networks.link(engine, unused)
    else:
        unused = [name for name in unused if name not in now.link_files]
    running = {role.file for role in engine.roles.values() if role not in added}
    engine.behaviours.run_hooks("setup", [role for role in added if role.file not in running])
    for name in now.worlds:
        if name not in was.worlds:
            building.nest_world(engine, new, name, ())
    for key in ("rate", "timeout", "max_agents"):
        if getattr(now, key) != getattr(was, key):
            setattr(engine, key, getattr(now, key))
    return _waiting(engine, old, new, kinds, [name for name in relinked if name not in unused])


def _waiting(
    engine: Engine, old: PresetFile, new: PresetFile, added: Container[str], links: list[str]
) -> dict[str, list[str]]:
    """`added` are the kinds that have just been placed, and `links` those that could not change."""
    was, now = old.preset, new.preset
    fixed = ("size", "space", "edges", "occupancy", "seed")
    reopen = [key for key in fixed if getattr(now, key) != getattr(was, key)]
    if "edges" in reopen and now.wrapping == was.wrapping:  # only spelt another way
        reopen.remove("edges")
    # A kind that was made by hand is in the world already, so its new table places nobody.
    earlier = {name: was.kinds.get(name, KindSpec()) for name in now.kinds if name not in added}
    reopen += [
        f"{name}.solid"
        for name in earlier
        if (kind := engine.roles[name].kind) and kind.solid != now.kinds[name].solid
    ]
    reopen += [
        f"worlds.{name}" for name, at in now.worlds.items() if at != was.worlds.get(name, at)
    ]
    placing = [
        f"{name}.{key}"
        for name, before in earlier.items()
        for key in (*PLACEMENTS, "fields")
        if getattr(now.kinds[name], key) != getattr(before, key)
    ]
    placing += [
        f"{name}.initial"
        for name, layer in now.layers.items()
        if layer.initial != was.layers.get(name, layer).initial
    ]
    placing += [f"links.{name}" for name in links]
    gone = [name for name in was.kinds if name not in now.kinds]
    gone += [name for name in was.layers if name not in now.layers]
    gone += [f"links.{name}" for name in was.links if name not in now.links]
    gone += [f"worlds.{name}" for name in was.worlds if name not in now.worlds]
    placing += [key for key in ("map", "walls") if getattr(now, key) != getattr(was, key)]
    return {
        "open it again to change": reopen,
        "open it again to take out": gone,
        "reset to change": placing,
        "a setting given on opening overrides": _overridden(old, new),
    }


def _overridden(old: PresetFile, new: PresetFile) -> list[str]:
    """The settings, as from `--set`, that stand in the place of keys that were edited."""
    edited = list(differences(tomllib.loads(old.text), tomllib.loads(new.text)))
    return [
        setting
        for keys, setting in new.overridden.items()
        if any(each[: len(keys)] == keys for each in edited)
    ]


def _change_parameters(
    engine: Engine,
    role: Role,
    file: PresetFile,
    was: Mapping[str, Any],
    now: Mapping[str, Any],
    *keys: str,
) -> None:
    in_file = role.version.parameters.in_file if role.version else {}
    changed = {name: in_file[name] for name in was if name not in now and name in in_file}
    changed |= {
        name: value for name, value in now.items() if repr(value) != repr(was.get(name, ...))
    }
    building.set_parameters(engine, role, file, changed, *keys)
