"""Refusing two overrides that mean one thing, of which the later would win in silence."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

from sandbox.errors import InputError
from sandbox.formats.presets.merging import Keys, overlap, same
from sandbox.formats.presets.reading import key_paths, parse_toml, preset_text
from sandbox.formats.presets.schema import PLACEMENTS, SPELLINGS
from sandbox.formats.workspace import find_world, sniff


def check_settings(
    world: Path,
    settings: Mapping[str, Any],
    seed: int | None = None,
    vary: Mapping[str, list[Any]] | None = None,
) -> None:
    """`world` is the file that they are for. A key that is wrong by itself is left to loading."""
    vary = vary or {}
    if seed is not None and settings.get("seed", seed) != seed:
        raise InputError(f"--seed {seed} and --set seed={settings['seed']} differ; give one")
    # `fill = false` goes with any other way of placing, so a varied key counts by another value.
    values = dict(settings) | {
        key: next((value for value in listed if value is not False), False)
        for key, listed in vary.items()
    }
    if len(values) < 2:
        return
    paths = {key: _one_spelling(keys) for key, keys in _paths(world, values).items()}
    for (one, a), (other, b) in combinations(paths.items(), 2):
        if a == b:
            if one not in vary and other not in vary and same(values[one], values[other]):
                continue
            cause = f"both set {'.'.join(a)}"
        elif overlap(a, b):
            cause = f"both set {'.'.join(max(a, b))}, one as part of a whole table"
        elif _both_place(a, b) and values[one] is not False and values[other] is not False:
            cause = f"both say how to place {a[1]}"
        else:
            continue
        first, second = (f"--{'vary' if key in vary else 'set'} {key}" for key in (one, other))
        raise InputError(f"{first} and {second} {cause}; give one of them")


def table_for(world: Path) -> dict[str, Any]:
    """The keys of a preset, or of the one that a pattern or a map stands for."""
    sort = sniff(world)
    if sort == "pattern":
        world = find_world("life")
    elif sort != "preset":
        return {"map": str(world.absolute())}
    return parse_toml(preset_text(world), world)


def _paths(world: Path, values: Mapping[str, Any]) -> dict[str, Keys]:
    if sniff(world) == "snapshot":
        return _in_snapshot(world, values)
    return key_paths(table_for(world), values)


def _in_snapshot(world: Path, values: Mapping[str, Any]) -> dict[str, Keys]:
    from sandbox.formats.snapshot import read_snapshot

    parts = {key: [p for p in key.split(".") if p not in ("kinds", "params")] for key in values}
    parameters = {key: each for key, each in parts.items() if each and each[-1].isupper()}
    if len({each[-1] for each in parameters.values()}) == len(parameters):
        return {}  # and the file need not be read twice
    roles = read_snapshot(world)[0].get("code", {})
    rules = next((name for name, role in roles.items() if not role["kind"]), "rules")
    owners = {key: each[0] if each[1:] else "rules" for key, each in parameters.items()}
    return {
        key: (rules if owner == "rules" and owner not in roles else owner, parameters[key][-1])
        for key, owner in owners.items()
    }


def _one_spelling(keys: Keys) -> Keys:
    if keys[0] in ("kinds", "layers") and len(keys) == 3 or keys[2:] == ("fields", "color"):
        return (*keys[:-1], SPELLINGS.get(keys[-1], keys[-1]))
    return keys


def _both_place(a: Keys, b: Keys) -> bool:
    of_one_kind = a[0] == "kinds" and len(a) == len(b) == 3 and a[:2] == b[:2]
    return of_one_kind and a[2] in PLACEMENTS and b[2] in PLACEMENTS
