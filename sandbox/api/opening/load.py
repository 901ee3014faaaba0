"""`sandbox.load`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from sandbox.api.opening.building import build
from sandbox.api.opening.origin import Origin
from sandbox.api.refusals import BadType
from sandbox.api.world import World, world_of
from sandbox.behaviour.seeding import SEMANTICS
from sandbox.errors import InputError
from sandbox.files import Name
from sandbox.formats.presets.overrides import check_settings
from sandbox.formats.workspace import find_world, sniff


def load(
    world: str | os.PathLike[str],
    seed: int | None = None,
    *,
    tier: str = "auto",
    threads: int | None = None,
    set: Mapping[str, Any] | None = None,
) -> World:
    """Open a preset, snapshot, Life pattern or map, by name or path.

    `tier` is "auto", "interpreted" or "compiled". `set` overrides keys, as `--set` does.
    """
    return load_under(SEMANTICS, world, seed, tier, threads, set)


def load_under(
    semantics: int,
    world: Name,
    seed: int | None,
    tier: str,
    threads: int | None,
    set: Mapping[str, Any] | None,
) -> World:
    """As `load`, under the rules of that format. A snapshot has its own."""
    if not isinstance(world, (str, os.PathLike)):
        raise BadType(f"load takes a name or a path, such as 'runaway', not {world!r}")
    if not (set is None or isinstance(set, Mapping) and all(isinstance(key, str) for key in set)):
        raise BadType(f"set is a dict, such as {{'size': [64, 64]}}, not {set!r}")
    path, overrides = find_world(world), dict(set or {})
    check_settings(path, overrides, seed)
    if seed is not None:
        overrides["seed"] = seed
    if sniff(path) == "snapshot":
        return _resume(path, tier, threads, overrides)
    return world_of(build(Origin.read(path, overrides), tier, threads, semantics=semantics))


def _resume(path: Any, tier: str, threads: int | None, overrides: dict[str, Any]) -> World:
    from sandbox.api.saving.snapshots import load_snapshot

    engine = load_snapshot(path, tier, threads)
    world = world_of(engine)
    for key, value in overrides.items():
        *owner, name = (part for part in key.split(".") if part not in ("kinds", "params"))
        if key == "seed" and isinstance(value, int) and 0 <= value < 1 << 63:
            if value != engine.seed:
                engine.seed = value
                engine.edits.new_tick()  # or `world.rng` would go on from the old one
        elif (
            key in ("rate", "timeout", "max_agents")
            and isinstance(value, (int, float))
            and value > 0
        ):
            setattr(engine, key, value)
        elif name.isupper() and "." in key:
            setattr(world.params(owner[0] if owner else "rules"), name, value)
        else:
            allowed = "parameters, seed, rate, timeout and max_agents"
            raise InputError(
                f"--set {key}: of a snapshot, only {allowed} can be set, to fitting values", path
            )
    for each in engine.family():
        each.behaviours.insist_on_tier()
    return world
