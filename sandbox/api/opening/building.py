"""From a preset to a running engine."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.api.agent import spelt
from sandbox.api.code import hooks_run_as, reads, set_parameter, whose_value
from sandbox.api.opening.linking import PresetNetworks, declare_kinds
from sandbox.api.opening.locating import located_at
from sandbox.api.opening.origin import Origin
from sandbox.api.saving.recipe_basis import note_first_walls
from sandbox.behaviour import seeding
from sandbox.behaviour.name_hints import CALLS_OR_LAYERS
from sandbox.behaviour.seeding import SEMANTICS
from sandbox.engine import MOST_DEPTH, AgentWorld, Engine, Kind, LayerLook, Role
from sandbox.errors import InputError
from sandbox.formats.presets.reading import PresetFile
from sandbox.formats.presets.schema import KindSpec, LayerSpec
from sandbox.formats.workspace import behaviour_folders, find_map, find_world
from sandbox.space.chance import Occasion, draw
from sandbox.space.geometry import Space
from sandbox.space.vec import Vec

MOST_WORLDS = 1024  # nested, at all depths together


def build(
    origin: Origin,
    tier: str,
    threads: int | None,
    above: tuple[Engine, ...] = (),
    seed: int | None = None,
    semantics: int = SEMANTICS,
    attach: Callable[[Engine], object] | None = None,
) -> Engine:
    """`seed` is for a preset that has none. `above` are the worlds this one is being nested in."""
    file, preset = origin.file, origin.file.preset
    drawn = map_of(file)
    size = preset.size or list(drawn.wall.shape)
    grid = preset.space == "grid"
    single = preset.occupancy == "single" or (preset.occupancy is None and grid)
    seed = seed if preset.seed is None else preset.seed
    seed = secrets.randbelow(1 << 31) if seed is None else seed
    folders = behaviour_folders(file.path)
    space = Space(size, grid, preset.wrapping, single)
    engine = Engine(space, seed, folders, tier, threads, preset.timeout, preset.max_agents)
    engine.name, engine.rates = origin.name, (preset.rate, None)
    engine.origin, engine.semantics = origin.as_json(), semantics
    (attach or Engine.make_world)(engine)
    with seeding.kept():
        if preset.rules:
            with located_at(file, "rules"):
                add_rules(engine, file)
        for name, spec in preset.kinds.items():
            add_kind(engine, file, name, spec)
        _refuse_unread_settings(engine, origin)
        populate(engine, origin, drawn, above)
    return engine


def _refuse_unread_settings(engine: Engine, origin: Origin) -> None:
    """A `--set` or `--vary` that would label a run with a value that it never used."""
    preset = origin.file.preset
    for role in engine.roles.values() if origin.overrides else ():
        given = preset.kinds[role.name].params if role.kind else preset.params
        owners = [f"{role.name}.", f"kinds.{role.name}.params."] if role.kind else ["params."]
        for name in given:
            overridden = any(owner + name in origin.overrides for owner in owners)
            other = overridden and hooks_run_as(engine, role, name)
            if other and not (
                role.kind and role.version and reads(role, role.version.agent_functions, name)
            ):
                advice = f"set {other.name}.{name} instead"
                raise InputError(f"{whose_value(role, other, name)}; {advice}", role.file)


def map_of(file: PresetFile) -> Any:
    if file.preset.map is None:
        return None
    from sandbox.formats.maps.reading import read_map

    with located_at(file, "map"):
        drawn = read_map(find_map(file.preset.map, file.path), file.preset.walls)
    size = file.preset.size
    if size and (len(size) != 2 or size[0] < drawn.wall.shape[0] or size[1] < drawn.wall.shape[1]):
        raise file.refuse(
            f"the map is {list(drawn.wall.shape)}, which does not fit in {size}", "size"
        )
    return drawn


def add_rules(engine: Engine, file: PresetFile) -> Role:
    assert file.preset.rules
    name = Path(file.preset.rules).stem
    role = engine.behaviours.add_role("rules" if name in file.preset.kinds else name, solid=None)
    engine.behaviours.use_file(role, file.preset.rules)
    set_parameters(engine, role, file, file.preset.params, "params")
    return role


def add_kind(engine: Engine, file: PresetFile, name: str, spec: KindSpec) -> Role:
    with located_at(file, "kinds", name, "behaviour"):
        role = engine.behaviours.add_role(name, spec.solid)
        engine.behaviours.use_file(role, name if spec.behaviour is None else spec.behaviour)
    set_parameters(engine, role, file, spec.params, "kinds", name, "params")
    engine.set_sound(name, gain=float(spec.gain), channel=spec.channel)
    return role


def set_parameters(
    engine: Engine, role: Role, file: PresetFile, values: Mapping[str, Any], *keys: str
) -> None:
    for name, value in values.items():
        with located_at(file, *keys, name):
            set_parameter(engine, role, name, value)


def add_layer(engine: Engine, name: str, spec: LayerSpec) -> None:
    classes = (*AgentWorld.__mro__, *type(Engine.make_world(engine)).__mro__)
    taken = name == "vars" or any(name in vars(each) for each in classes)
    free = name == "wall" or name in CALLS_OR_LAYERS
    if (taken and not free) or name.startswith("_") or not name.isidentifier():
        raise InputError(f"a layer is read as world.NAME, so it cannot be called {name!r}")
    if name in engine.layers.columns:
        raise InputError(f"there is already a layer called {name!r}")
    engine.layers.add(name, spec.initial, spec.diffuse, spec.decay)
    set_look(engine, name, spec)


def set_look(engine: Engine, name: str, spec: LayerSpec) -> None:
    colours = [spec.colour] if isinstance(spec.colour, str) else spec.colour or []
    look, looks = LayerLook(colours, spec.range, spec.show), engine.visuals.layers
    if look != looks.get(name, LayerLook()):
        engine.visuals = engine.visuals._replace(layers=looks | {name: look})


def populate(
    engine: Engine, origin: Origin, drawn: Any = None, above: tuple[Engine, ...] = ()
) -> None:
    """Fill an engine that has its code, and no agents, layers or variables."""
    file, preset = origin.file, origin.file.preset
    drawn, networks = drawn or map_of(file), PresetNetworks(file)
    declare_kinds(engine, file, preset.links)
    for name, layer in preset.layers.items():
        with located_at(file, "layers", name):
            add_layer(engine, name, layer)
    if drawn:
        width, height = drawn.wall.shape
        with located_at(file, "map"):
            size = engine.space.size
            if len(size) != 2 or width > size[0] or height > size[1]:
                raise InputError("the map has outgrown this world; open the preset again")
            engine.edits.layer("wall")[:width, :height] = drawn.wall
    kept = set(engine.inner)  # by a reset
    for name, nested in preset.worlds.items():
        if tuple(nested.at) not in kept:
            nest_world(engine, file, name, above)
    roles = list(engine.roles.values())
    rules = [role for role in roles if role.kind is None]
    engine.behaviours.run_hooks("setup", rules)
    place_kinds(engine, file, networks.counted(engine, preset.kinds), drawn)
    networks.link(engine, preset.links)
    origin.draw_pattern(engine)
    done = {role.file for role in rules if role.file}
    others = [role for role in roles if role.kind and role.file not in done]
    engine.behaviours.run_hooks("setup", others)
    engine.behaviours.insist_on_tier()
    note_first_walls(engine)
    engine.logs.take_readings()


def place_kinds(
    engine: Engine, file: PresetFile, kinds: Mapping[str, KindSpec], drawn: Any
) -> None:
    """Kinds with their own places go first, then those placed at random, then those that fill."""
    runs = []
    counts = {engine.kinds[name]: spec.count or len(spec.at or ()) for name, spec in kinds.items()}
    engine.edits.reserve(counts)
    for name, spec in sorted(
        kinds.items(), key=lambda each: 2 * each[1].fill + bool(each[1].count)
    ):
        kind, symbols = engine.kinds[name], None
        key = (
            "fill" if spec.fill else "count" if spec.count else "symbols" if spec.symbols else "at"
        )
        with located_at(file, "kinds", name, key):
            given: Any = None
            if not (spec.fill or spec.count):
                given, symbols = (
                    _marked(engine.space, drawn, spec.symbols) if spec.symbols else (spec.at, None)
                )
                given = given or np.zeros((0, engine.space.dims))
            places = engine.edits.places_for(kind, None if spec.fill else spec.count, given)
            runs.append((kind, engine.edits.add(kind, places, symbols)))

    def set_fields(kind: Kind, rows: slice) -> None:
        for name, value in kinds[kind.name].fields.items():
            engine.mistakes.preset_field(kind.name, name, value, file.refuse)
            try:
                kind.write(rows, spelt(name), value)
            except (AttributeError, TypeError, ValueError, OverflowError) as error:
                raise file.refuse(str(error), "kinds", kind.name, "fields", name) from None

    engine.edits.initialise(runs, set_fields)


def _marked(space: Space, drawn: Any, symbols: str) -> tuple[list[Vec], list[str]]:
    found = [
        (y, x, each)
        for each in set(symbols) & set(drawn.symbols)
        for x, y in drawn.symbols[each].tolist()
    ]
    found.sort()
    return [space.as_place(Vec(x, y)) for y, x, _ in found], [symbol for _, _, symbol in found]


def seed_for_nested(engine: Engine, at: Vec) -> int:
    """For a preset that has none of its own."""
    return draw(engine.seed, Occasion.NESTING, engine.space.number_of(at))


def nest_world(engine: Engine, file: PresetFile, name: str, above: tuple[Engine, ...]) -> None:
    spec, above = file.preset.worlds[name], (*above, engine)
    with located_at(file, "worlds", name, "preset"):
        origin = Origin.read(find_world(spec.preset, near=file.path), {})
        if any(
            each.origin["path"] == origin.as_json()["path"] for each in above if not origin.pattern
        ):
            raise InputError(f"{spec.preset!r} would be nested within itself")
        if len(above) > MOST_DEPTH:
            raise InputError(f"worlds may be nested {MOST_DEPTH} deep")
        if sum(1 for each in above for _ in each.family()) > MOST_WORLDS:
            raise InputError(f"there may be {MOST_WORLDS:,} nested worlds in all")
    with located_at(file, "worlds", name, "at"):
        at = Vec(spec.at)
        if len(at) != engine.space.dims or not all(
            0 <= x < n for x, n in zip(at, engine.space.size, strict=True)
        ):
            raise InputError(f"{spec.at} lies outside the world")
        seed = seed_for_nested(engine, at)
        engine.nest(build(origin, engine.tier, engine.threads, above, seed, engine.semantics), at)
