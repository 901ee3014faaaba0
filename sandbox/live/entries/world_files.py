"""The file in which a running world's preset can be edited, made if there is none; and its kinds.

Only files are changed here. The world takes them up as it does any save, and so on the bar if held.
"""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sandbox import parsing
from sandbox.api.opening.origin import Origin
from sandbox.api.opening.resetting import preset_path
from sandbox.api.saving.recipe import save_recipe
from sandbox.api.saving.recipe_basis import note_first_walls, walls_of
from sandbox.behaviour.source import find_behaviour
from sandbox.engine import Cause, Engine, Role
from sandbox.errors import InputError, did_you_mean
from sandbox.files import numbered, replacing
from sandbox.formats import skeletons
from sandbox.formats.names import check_kind_name
from sandbox.formats.presets.merging import Keys, put
from sandbox.formats.presets.reading import (
    PresetFile,
    parse_preset,
    parse_toml,
    preset_text,
    read_preset,
)
from sandbox.formats.presets.writing import laid_out, with_kind, write_preset
from sandbox.formats.workspace import (
    BUNDLED,
    create,
    find_world,
    from_workspace,
    is_bundled_in,
    making,
)
from sandbox.live import source_files
from sandbox.live.server.kind_files import KindFile
from sandbox.live.server.player import Player
from sandbox.live.source_files import WORKSPACE, is_bundled
from sandbox.space.vec import Vec


class WorldFiles:
    def __init__(self, player: Player, engine: Engine) -> None:
        self._player, self._engine = player, engine

    def preset(self) -> Path:
        """A file of the user's whose saves the world follows."""
        player, engine = self._player, self._engine
        if player.unopened:
            return player.unopened[-1]
        if player.replay:
            raise InputError("a recording is playing; T takes over, and then it can be changed")
        origin, path = Origin.of(engine), preset_path(engine)
        if path is None:
            return self._write_recipe()
        if is_bundled_in("worlds", path):
            path = self._copy(Path("worlds") / path.relative_to(BUNDLED / "worlds"), origin)
        elif not os.path.lexists(path):
            here = path.is_relative_to(Path.cwd())
            path = self._copy(path if here else Path("worlds", path.name), origin)
        elif _text_at(path) != origin.file.text and not (player.hold or engine.problems):
            self._say(f"{path.name} has changed since this world was made; a save applies it all")
        if origin.pattern:
            self._say(f"every Life pattern runs in {path.name}, with its own size and rule")
        return path

    def _copy(self, wanted: Path, origin: Origin) -> Path:
        """There, or else under the first name at which nothing is in the way."""
        text = origin.file.text
        path = next(e for e in _numbered(wanted) if not os.path.lexists(e) or _text_at(e) == text)
        if not path.exists():
            create(path, text.encode())
        old = preset_path(self._engine)
        with self._player.editing("reload", f"{self._engine.name} follows {path.name}"):
            for each in self._player.engine.family():
                if preset_path(each) == old:
                    each.origin = each.origin | {"path": str(path.resolve())}
        self._say(f"{self._engine.name} now follows {from_workspace(path)}, a copy of its preset")
        return path.resolve()

    def _write_recipe(self) -> Path:
        """For an empty world, a map, or a world that a program made."""
        engine = self._engine
        path = next(filter(_names_no_world, _numbered(Path("worlds", f"{engine.name}.toml"))))
        with self._player.editing("reload", f"{engine.name} follows {path.name}"):
            with making(path):
                save_recipe(engine, path)
            saved = replace(Origin.of(engine), file=read_preset(path), overrides={})
            engine.origin = engine.origin | saved.as_json()
            note_first_walls(engine)
        self._say(f"this world had no preset, and now follows {path}")
        return path.resolve()

    def add_kind(self, name: str) -> Path:
        """Returns its behaviour: the user's of that name, or else a new one."""
        check_kind_name(name)
        if name in self._engine.roles:
            raise InputError(f"there is already a kind or rules file called {name}")
        if self._player.unopened:
            raise InputError(f"{self._player.launch.world} has not opened; mend its error first")
        if self._engine.origin["pattern"]:  # the kind would be in every pattern's world
            raise InputError("a Life pattern has only its cells; O begins a world of your own")
        path = self.preset()
        if not os.access(path, os.W_OK):
            raise InputError(
                "this preset is read-only, so no kind can be added", from_workspace(path)
            )
        file = read_preset(from_workspace(path), Origin.of(self._engine).overrides)
        if name in file.preset.kinds:  # it is on its way, or waits for its behaviour
            return self._behaviour(file.preset.kinds[name].behaviour or name)[0]
        if problems := self._engine.problems.of(Cause.PRESET):
            raise InputError(f"mend {path.name} first: {problems[0].message}")
        data = self._with_kind(file, name)
        with ExitStack() as on_failure:
            behaviour, is_new = self._behaviour(name)
            if is_new:
                on_failure.callback(behaviour.unlink)
            with making(path), replacing(path) as written:
                written.write(data)
            on_failure.pop_all()
        return behaviour

    def _with_kind(self, file: PresetFile, name: str) -> bytes:
        """Where there is no room for its agents, they share cells with the others."""
        assert file.path
        engine, keys = self._engine, dict[str, Any](count=skeletons.FIRST_COUNT)
        walls = walls_of(engine)
        solid = sum(kind.count for kind in engine.kinds.values() if kind.solid)
        placed = sum(e.count or len(e.at or ()) for e in file.preset.kinds.values() if e.solid)
        room = engine.space.cells - max(solid, placed) - (0 if walls is None else walls.sum())
        if engine.space.single and room < 2 * skeletons.FIRST_COUNT:
            keys["solid"] = False
        data = with_kind(file.path, name, keys)
        text = io.StringIO(data.decode("utf-8-sig"), newline=None).read()  # as a file is read
        try:
            parse_preset(text, file.path, Origin.of(engine).overrides)
        except InputError as error:
            raise InputError(
                f"{file.path.name} cannot take another kind: {error.message}"
            ) from None
        return data

    def _has_kind(self, name: str) -> bool:
        """Whether the preset makes it, and is this world's alone."""
        origin = Origin.of(self._engine)
        return (
            bool(preset_path(self._engine))
            and not origin.pattern
            and name in origin.file.preset.kinds
        )

    def _write(self, keys: Keys, value: Any) -> Path:
        """Set one key of the preset, keeping its comments and layout."""
        path = self.preset()
        text = preset_text(path)
        table = parse_toml(text, path)
        put(table, keys, value)
        with making(path):
            write_preset(path, laid_out(text, table, path))
        return path

    def write_parameter(self, role: Role, name: str, value: Any) -> Path:
        """Where it holds for this kind next time, and changes no other."""
        text = repr(value)
        try:
            parsing.literal(text.replace("Vec(", "("))
        except (ValueError, SyntaxError):
            raise InputError(f"{name} = {text[:60]} cannot be written as a constant") from None
        if self._has_kind(role.name) and not self._player.replay:
            given = Origin.of(self._engine).file.preset.kinds[role.name].params
            shared = sum(each.file == role.file for each in self._engine.roles.values()) > 1
            if name in given or (role.file and shared):
                return self._write(("kinds", role.name, "params", name), _for_toml(name, value))
        source_files.write_constant(file := Path(self.kind_file(role)), name, text)
        return file

    def kind_file(self, role: Role) -> str:
        """As `KindFile.path`. A kind that leaves a shared file is to have its own next time too."""
        roles, old = self._engine.roles.values(), role.file
        path = Path(KindFile(self._player, self._engine, role).path())
        left = role.file != old and old and any(each.file == old for each in roles)
        if left and self._has_kind(role.name) and self._find(path.stem) == path:
            spec = parse_toml(preset_text(preset := self.preset()), preset).get("kinds", {})
            if (keys := spec.get(role.name)) is not None:
                key = "behavior" if "behavior" in keys else "behaviour"
                if keys.get(key, role.name) != path.stem:
                    self._write(("kinds", role.name, key), path.stem)
                    self._say(f"{role.name} now has {path.name} to itself, in {preset.name} too")
        return str(path)

    def at_fault(self) -> Path:
        """Where to mend what keeps a saved preset from applying: perhaps a new behaviour."""
        (problem,), path = self._engine.problems.of(Cause.PRESET), preset_path(self._engine)
        assert path
        if problem.file and problem.file.endswith(".py"):
            return self._behaviour(problem.file)[0]
        try:
            preset = read_preset(path).preset
        except InputError:
            return self.preset()
        kinds = {name: spec.behaviour for name, spec in preset.kinds.items()}
        for name, given in ({"": preset.rules} | kinds).items():
            wanted = name if given is None else given
            if wanted and not self._find(wanted):
                if given and did_you_mean(given, self._known()):  # more likely a slip
                    break
                return self._behaviour(wanted, has_agents=bool(name))[0]
        return self.preset()

    def _known(self) -> set[str]:
        return {path.stem for each in self._engine.behaviours.folders for path in each.glob("*.py")}

    def _find(self, name: str) -> Path | None:
        with suppress(InputError):
            return find_behaviour(name, self._engine.behaviours.folders)
        return None

    def _behaviour(self, name: str, has_agents: bool = True) -> tuple[Path, bool]:
        """A file of the user's for that name, and whether it is new."""
        found = self._find(name)
        if found and not is_bundled(found):
            return found, False
        path = self._folder() / (found.name if found else f"{name.removesuffix('.py')}.py")
        if found and path.exists():
            return path, False
        create(path, found.read_bytes() if found else skeletons.behaviour(has_agents).encode())
        return path, True

    def _folder(self) -> Path:
        """For a preset from another workspace, one in which it finds them from anywhere."""
        path, here = preset_path(self._engine), Path.cwd()
        if path and path.parent != here:
            own = (
                path.parent.with_name("behaviours") if path.parent.name == "worlds" else path.parent
            )
            if own in self._engine.behaviours.folders and not is_bundled_in("worlds", path):
                return own
        return here / WORKSPACE

    def _say(self, text: str) -> None:
        self._player.engine.notices.say(text)


def _for_toml(name: str, value: Any) -> Any:
    """A parameter takes a list from a preset in the form that its file gives it."""
    if isinstance(value, list | tuple | Vec):
        return [_for_toml(name, each) for each in value]
    if not isinstance(value, int | float | str):
        raise InputError(f"{name} belongs in the preset, which cannot hold {value!r:.60}")
    return value


def _numbered(path: Path) -> Iterator[Path]:
    return map(path.with_stem, numbered(path.stem, "_"))


def _names_no_world(path: Path) -> bool:
    with suppress(InputError):
        find_world(path.stem)
        return False
    return not os.path.lexists(path)


def _text_at(path: Path) -> str | None:
    with suppress(InputError):
        return preset_text(path)
    return None
