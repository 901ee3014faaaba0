"""Going on from a checkpoint, provided that it is of the run that was asked for."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import msgspec

from sandbox.api.opening.origin import Origin
from sandbox.api.world import World, engine_of
from sandbox.engine import Engine
from sandbox.errors import InputError
from sandbox.experiments.outputs.recorders import WRITTEN, checksum_until
from sandbox.experiments.run.driving import load_watched
from sandbox.files import numbered
from sandbox.formats.presets.merging import differences
from sandbox.formats.presets.overrides import check_settings
from sandbox.formats.presets.schema import Preset
from sandbox.formats.workspace import find_map, find_network, find_world, sniff
from sandbox.process.calls import Caller

_BEGAN = "run began as"
_LIMITS = ("timeout", "max_agents")  # they change no tick, and a failed run may need them raised


def note_beginning(world: World, source: dict[str, Any]) -> None:
    """For its checkpoints to carry: what the run began from, beyond its preset."""
    engine, start = engine_of(world), find_world(source["world"])
    began = _of_snapshot(engine) if sniff(start) == "snapshot" else _of_drawing(Origin.of(engine))
    engine.origin = engine.origin | {_BEGAN: began}


def resume(
    caller: Caller, source: dict[str, Any], checkpoint: str, ticks: int
) -> tuple[World, int]:
    """The checkpoint's world, and the ticks left until the unbroken run would have ended."""
    start, settings = find_world(source["world"]), source["settings"]
    world = load_watched(caller, checkpoint, None, {}, source["tier"], source["threads"])
    engine = engine_of(world)
    if sniff(start) == "snapshot":
        beginning = engine_of(load_watched(caller, **source))
        caller.watch(engine)
        asked, began, first_tick = Origin.of(beginning), _of_snapshot(beginning), beginning.tick
        seed: int | None = beginning.seed
        limits = beginning.timeout, beginning.max_agents
    else:
        check_settings(start, settings, source["seed"])
        asked = Origin.read(start, settings)
        preset, began, first_tick = asked.file.preset, _of_drawing(asked), 0
        seed = preset.seed if source["seed"] is None else source["seed"]
        limits = preset.timeout, preset.max_agents

    if engine.name != asked.name or seed not in (None, engine.seed):
        difference = f"{engine.name} with seed {engine.seed}"
    elif keys := _other_settings(engine, asked, settings):
        difference = f"it began with another value of {', '.join(keys)}"
        if asked.pattern and "size" in keys and "size" not in settings:
            difference += ", since max_agents sets a pattern's margin"
    elif engine.origin.get(_BEGAN, began) != began or engine.tick < first_tick:
        difference = "it began from another map, pattern or snapshot, or with other settings"
    else:
        engine.timeout, engine.max_agents = limits
        caller.notice(f"resuming at tick {engine.tick:,}")
        return world, max(first_tick + ticks - engine.tick, 0)
    raise InputError(
        f"this checkpoint is of another run: {difference}. To go on with it, give the command "
        "that made it, or run the checkpoint itself as the world; to start this run, give "
        "--checkpoint another name",
        checkpoint,
    )


def files_for_the_rest(
    caller: Caller, files: dict[str, str], world: World, ticks: int
) -> dict[str, str]:
    """Tables and events are carried on. The others get a name that says where they begin."""
    files, tick = dict(files), world.tick
    written = engine_of(world).origin.get(WRITTEN)  # format 1 has no note of them
    for name, path in [(name, Path(path)) for name, path in files.items() if tick]:
        if name in ("csv", "fields", "events"):
            if not path.exists():
                caller.notice(
                    f"--{name} begins at tick {tick:,}: there is no earlier file to carry on"
                )
            elif written is not None and written.get(name) != checksum_until(name, path, tick):
                raise InputError(
                    f"--{name} cannot be carried on: this is not what the checkpoint's run wrote "
                    f"up to tick {tick:,}. Move it away, or give another name, to begin one there",
                    path,
                )
        elif name in ("video", "gif", "wav", "midi", "plot"):
            if not ticks and path.exists():
                del files[name]
                continue
            stems = numbered(f"{path.stem}.from-{tick}", "-")
            files[name] = next(str(p) for p in map(path.with_stem, stems) if not os.path.lexists(p))
            kept = f"{path.name} is kept as it is, and " if path.exists() else ""
            caller.notice(f"{kept}the rest goes to {files[name]}")
    return files


def _other_settings(engine: Engine, now: Origin, settings: dict[str, Any]) -> list[str]:
    then = Origin.of(engine)
    ignored = {"version", "about", "seed", *_LIMITS}
    if now.pattern and "size" not in settings and _BEGAN not in engine.origin:
        ignored |= {"size", "edges", "rules", "params"}  # older checkpoints gave it less room

    def table(preset: Preset) -> dict[str, Any]:
        keys = json.loads(msgspec.json.encode(preset), parse_float=_whole_if_it_is)
        for key in ("map", "rules"):  # the folder may have moved
            keys[key] = keys[key] and Path(keys[key]).name
        for links in keys["links"].values():
            links["file"] = links["file"] and Path(links["file"]).name
        return {key: value for key, value in keys.items() if key not in ignored}

    return [".".join(keys) for keys in differences(table(then.file.preset), table(now.file.preset))]


def _whole_if_it_is(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def _of_snapshot(engine: Engine) -> str:
    return _hash(repr([engine.digest(), engine.roles.parameters(), float(engine.rate)]).encode())


def _of_drawing(origin: Origin) -> str:
    """The map or pattern, and networks. The code is not counted: a checkpoint runs its own."""
    drawn = origin.file.preset.map
    file = origin.pattern or (drawn and find_map(drawn, origin.file.path))
    names = origin.file.preset.link_files.values()
    files = [file, *(find_network(name, origin.file.path) for name in names)]
    return "".join(_hash(each.read_bytes()) for each in files if each)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
