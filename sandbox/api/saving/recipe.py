"""A running world's recipe: the preset it came from, with what has been set and added since."""

from __future__ import annotations

import os
import tomllib
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from sandbox.api.opening.life_patterns import PLANE
from sandbox.api.opening.origin import Origin
from sandbox.api.saving.recipe_basis import edited_keys, first_walls, note_first_walls, walls_of
from sandbox.api.saving.recipe_merge import merge_recipe
from sandbox.api.saving.recipe_values import fields_of, identical, parameters_of
from sandbox.api.saving.recipe_walls import painting
from sandbox.behaviour.source import find_behaviour, is_on_disk
from sandbox.engine import Engine, LayerLook, Role, with_users_code
from sandbox.errors import InputError
from sandbox.files import write_beside
from sandbox.formats.presets.reading import parse_preset
from sandbox.formats.presets.schema import KindSpec, LayerSpec, LinkSpec, NestSpec, Preset
from sandbox.formats.presets.writing import preset_at, write_recipe
from sandbox.formats.workspace import BUNDLED, find_map, find_network, find_world

# Which world last saved each recipe, and what it wrote: its next save merges with edits to that.
_saved: dict[Path, tuple[weakref.ref[Engine], str]] = {}


def save_recipe(engine: Engine, path: Path) -> None:
    origin, path = Origin.of(engine), path.absolute()
    preset, source = origin.file.preset, origin.file.path
    there = preset_at(path)
    in_place = source is not None and source.resolve() == path.resolve() and not origin.pattern
    namer = _Namer(path, in_place)
    preset.rate, preset.timeout = float(engine.rates[1] or engine.rate), engine.timeout
    preset.max_agents = engine.max_agents
    # A file that asks for fresh seeds still does.
    if (
        preset.seed is not None
        or there is None
        or (not in_place and "seed" in tomllib.loads(there))
    ):
        preset.seed = engine.seed
    _update_roles(engine, preset, namer)
    walls = painting(engine, preset, source)
    if preset.map is not None:
        preset.map = namer.file(preset.map, find_map, source)
    for name, network in preset.link_files.items():
        preset.links[name].file = namer.file(network, find_network, source)
    for nest in preset.worlds.values():
        nest.preset = namer.file(nest.preset, find_world, source)
    _add_layers(engine, preset)
    _add_link_kinds(engine, preset)
    left_out = _code_left_out(engine) + walls.left_out + _add_worlds(engine, preset, namer)
    if origin.pattern:
        left_out.append("the pattern's cells, which .rle holds")
        preset.kinds.pop(PLANE, None)  # it would stop any other cells at once
        if preset.rules == PLANE:
            preset.rules, preset.params = None, {}
    left_out += _state_left_out(engine)
    if engine.semantics == 1:
        left_out.append("the rules of format 1")

    with ExitStack() as on_failure:
        if walls.map:
            file, new = write_beside(path, ".walls.map", walls.map.encode())
            if new:
                on_failure.callback(file.unlink)
            if preset.edges is None and preset.map is None:  # or a map would close them
                preset.edges = "wrap"
            preset.map, preset.walls = file.name, walls.wall
        own = _write(engine, path, preset, origin, in_place)
        on_failure.pop_all()

    if walls.map:
        engine.notices.say(f"the painted walls are kept in {preset.map}, beside {path.name}")
    if left_out:
        engine.notices.say(
            f"{path.name} starts from tick 0, without {'; '.join(left_out)}. "
            "A snapshot (.npz) holds it all"
        )
    if in_place:  # so that the watcher sees only the user's edits, and not this save
        saved = replace(origin, file=parse_preset(own, path, origin.overrides))
        engine.origin = engine.origin | saved.as_json()
        if walls.map:
            note_first_walls(engine)


def _write(engine: Engine, path: Path, preset: Preset, origin: Origin, in_place: bool) -> str:
    """Returns the recipe as it would be without the edits that it was merged with."""
    saver, last = _saved.pop(path.resolve(), (None, ""))
    try:
        if in_place:
            return merge_recipe(engine, path, preset, origin.file.text, edited_keys(engine))
        if saver and saver() is engine and path.exists():
            last = merge_recipe(engine, path, preset, last, [])
        else:
            if copy := write_recipe(path, preset, "" if origin.pattern else origin.file.text):
                engine.notices.say(f"{path.name} was another preset, now kept as {copy.name}")
            saver, last = weakref.ref(engine), preset_at(path) or ""
        return last
    finally:
        if saver and not in_place:
            _saved[path.resolve()] = saver, last


class _Namer:
    """How a recipe at `path` refers to files: as before if that finds them, else by a path."""

    def __init__(self, path: Path, in_place: bool) -> None:
        self._path, self._in_place = path, in_place

    def behaviour(self, name: str, file: str | None) -> str:
        if file is None:
            return ""
        folder = self._path.parent
        folders = [folder, folder.parent / "behaviours", BUNDLED / "behaviours"]
        if self._in_place or folder == Path.cwd():
            folders.insert(2, Path("behaviours"))
        for candidate in (name, Path(file).stem):
            with suppress(InputError, OSError):
                if find_behaviour(candidate, folders).samefile(file):
                    return candidate
        return self.relative(Path(file))

    def file(self, name: str, find: Callable[[str, Path | None], Path], source: Path | None) -> str:
        if self._in_place:
            return name
        try:
            found = find(name, source).absolute()
        except InputError:  # it has gone since, and the name is all there is
            return name
        with suppress(InputError):
            if found.is_relative_to(BUNDLED / "worlds") and find(name, self._path).samefile(found):
                return name
        return self.relative(found)

    def relative(self, file: Path) -> str:
        with suppress(ValueError):  # on another drive
            file = Path(os.path.relpath(file, self._path.parent.resolve()))
        return file.as_posix()


def _update_roles(engine: Engine, preset: Preset, namer: _Namer) -> None:
    edited = edited_keys(engine)

    def parameters(role: Role, written: dict[str, object], *keys: str) -> dict[str, object]:
        found = parameters_of(role, written)
        for key in found.keys() - written.keys():
            assert role.version
            held = role.version.parameters
            # To take a parameter out of the preset is to set it back to the behaviour's value.
            if (*keys, key) in edited and identical(held.overrides[key], held.in_file[key]):
                del found[key]
        return found

    for name in engine.roles:
        role = with_users_code(engine, engine.roles[name])
        if role.kind is None:
            preset.rules = namer.behaviour(preset.rules or name, role.file) or None
            preset.params = parameters(role, preset.params, "params") if preset.rules else {}
            continue
        if name not in preset.kinds:
            if role.made_by_update:
                continue
            count = None if _placed_by_code(engine, role) else role.kind.count or None
            preset.kinds[name] = KindSpec(count=count, solid=role.kind.solid)
        kind = preset.kinds[name]
        behaviour = namer.behaviour(kind.behaviour or name, role.file)
        if behaviour != name or kind.behaviour is not None:
            kind.behaviour = behaviour
        kind.params = parameters(role, kind.params, "kinds", name, "params") if role.file else {}
        kind.fields = fields_of(role, kind.fields)
        sound = engine.sound_of(name)
        kind.channel = sound.channel
        if sound.gain != kind.gain:  # so that a whole number keeps its spelling
            kind.gain = sound.gain


def _placed_by_code(engine: Engine, role: Role) -> bool:
    """A kind that another file's `setup` may have made: that would add its agents once more."""
    others = (each for each in engine.roles.values() if each is not role and each.function("setup"))
    texts = [text for each in others if each.version for text in each.version.source.texts.values()]
    return any(f"{quote}{role.name}{quote}" in text for text in texts for quote in "\"'")


def _add_layers(engine: Engine, preset: Preset) -> None:
    layers = engine.layers
    for name in engine.origin.get("layers by hand", ()):
        if name in layers.initial and name not in preset.layers:
            diffuse, decay = layers.spreading.get(name, (0.0, 0.0))
            colours, ends, show = engine.visuals.layers.get(name, LayerLook())
            colour = colours[0] if len(colours) == 1 else colours or None
            preset.layers[name] = LayerSpec(
                layers.initial[name], diffuse, decay, colour, ends, show
            )


def _add_link_kinds(engine: Engine, preset: Preset) -> None:
    for name, table in engine.links.tables.items():
        if name not in preset.links and (name != "link" or table.directed):
            preset.links[name] = LinkSpec(table.directed)


def _add_worlds(engine: Engine, preset: Preset, namer: _Namer) -> list[str]:
    """Returns what no preset file describes."""
    known = {tuple(nest.at) for nest in preset.worlds.values()}
    nests_by_code = any(
        role.version and role.function("setup") and ".nest(" in role.version.source.text
        for role in engine.roles.values()
    )
    left_out = []
    for at, child in engine.inner.items():
        origin = Origin.of(child)
        if tuple(at) not in known and not nests_by_code:
            if not (file := origin.pattern or origin.file.path):
                left_out.append(f"the world nested at {tuple(at)}")
                continue
            name = "-".join([child.name, *map(str, at)])
            preset.worlds[name] = NestSpec(namer.relative(Path(file)), list(at))
        if any(map(_has_changes, child.family())):
            left_out.append(f"the settings, code or walls given to the world at {tuple(at)}")
    return left_out


def _has_changes(engine: Engine) -> bool:
    """Whether a nested world differs from its preset in more than its state."""
    origin, first, walls = Origin.of(engine), first_walls(engine), walls_of(engine)
    if origin.overrides and not origin.pattern or _code_left_out(engine):
        return True
    if first is not None and (first.any() if walls is None else (walls != first).any()):
        return True
    preset = origin.file.preset
    for name, role in engine.roles.items():
        written = (preset.kinds.get(name, KindSpec()) if role.kind else preset).params
        try:
            if parameters_of(role, written) != written and not origin.pattern:
                return True
        except InputError:
            return True
    return False


def _code_left_out(engine: Engine) -> list[str]:
    return [
        f"the code typed for {role.name} (world.behaviour({role.name!r}).save() keeps it)"
        if not is_on_disk(role.version.source.file)
        else f"the code of {role.name}, whose file is gone (world.behaviour({role.name!r}).save())"
        for role in (with_users_code(engine, each) for each in engine.roles.values())
        if role.version
        and not (is_on_disk(role.version.source.file) and os.path.isfile(role.file or ""))
    ]


def _state_left_out(engine: Engine) -> list[str]:
    """Whether by hand or by the model: which of them made a change is not recorded."""
    layers = engine.layers
    names = [
        f"world.{name}"
        for name, column in layers.columns.items()
        if name != "wall" and (column.values != layers.initial.get(name, 0)).any()
    ]
    names += [f"world.vars.{name}" for name in engine.vars.columns]
    left_out = (
        ["the agents' present number, places and fields"] if engine.inspection.next_id else []
    )
    if any(table.living for table in engine.links.tables.values()):
        left_out.append("the present links")
    return left_out + ([f"the present values of {', '.join(names)}"] if names else [])
