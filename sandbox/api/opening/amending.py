"""What a newly saved preset changes in the world that is running from it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sandbox.api.code import use_file
from sandbox.api.opening import building
from sandbox.api.opening.building import blaming
from sandbox.engine.code.roles import Role
from sandbox.engine.engine import Engine
from sandbox.engine.tick import ticking
from sandbox.formats.presets.reading import KindSpec, PresetFile


def apply_changes(engine: Engine, old: PresetFile, new: PresetFile) -> dict[str, list[str]]:
    """What a saved preset adds or alters at once. Returns the other keys, by what they need."""
    was, now = old.preset, new.preset
    for name, layer in now.layers.items():
        with blaming(new, "layers", name):
            if name not in engine.state.layers.columns:
                building.add_layer(engine, name, layer)
            elif layer != was.layers.get(name):
                engine.state.layers.spread(name, layer.diffuse, layer.decay)
    added = []
    has_rules = any(role.kind is None for role in engine.roles.values())
    if now.rules and not has_rules:
        with blaming(new, "rules"):
            added.append(building.add_rules(engine, new))
    elif has_rules:
        role = engine.role("rules")
        if now.rules != was.rules:
            with blaming(new, "rules"):
                use_file(engine, role, now.rules or "", {})
        _change_parameters(engine, role, new, was.params, now.params, "params")
    for name, spec in now.kinds.items():
        if name not in engine.roles:
            added.append(building.add_kind(engine, new, name, spec))
            continue
        before = was.kinds.get(name, KindSpec())
        if spec.behaviour != before.behaviour:
            with blaming(new, "kinds", name, "behaviour"):
                use_file(
                    engine,
                    engine.roles[name],
                    name if spec.behaviour is None else spec.behaviour,
                    {},
                )
        _change_parameters(
            engine, engine.roles[name], new, before.params, spec.params, "kinds", name, "params"
        )
    kinds = {role.name: now.kinds[role.name] for role in added if role.kind}
    building.place_kinds(
        engine,
        new,
        kinds,
        building.map_of(new) if any(each.symbols for each in kinds.values()) else None,
    )
    running = {role.file for role in engine.roles.values() if role not in added}
    ticking.run_hooks(engine, "setup", [role for role in added if role.file not in running])
    for name in now.worlds:
        if name not in was.worlds:
            building.nest_world(engine, new, name, ())
    undo_log = engine.state.undo_log
    if now.rate != was.rate:
        engine.set_rate(now.rate)
    for owner, key in ((engine, "timeout"), (engine.state, "max_agents")):
        if getattr(now, key) != getattr(was, key):
            undo_log.set(owner, key, getattr(now, key))
    fixed = ("size", "space", "edges", "occupancy", "seed")
    reopen = [key for key in fixed if getattr(now, key) != getattr(was, key)]
    placing = _changed_in_kinds(old, new, "count", "fill", "at", "symbols", "fields")
    placing += [
        f"{name}.initial"
        for name, layer in now.layers.items()
        if layer.initial != was.layers.get(name, layer).initial
    ]
    gone = [name for name in was.kinds if name not in now.kinds]
    gone += [name for name in was.layers if name not in now.layers]
    return {
        "open it again to change": reopen + _changed_in_kinds(old, new, "solid"),
        "open it again to take out": gone,
        "reset to change": placing + (["map"] if now.map != was.map else []),
    }


def _changed_in_kinds(old: PresetFile, new: PresetFile, *keys: str) -> list[str]:
    was = old.preset.kinds
    return [
        f"{name}.{key}"
        for name, spec in new.preset.kinds.items()
        for key in keys
        if name in was and getattr(spec, key) != getattr(was[name], key)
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
