"""The files a sweep's runs need: gathered once, and laid out again on a machine without them."""

from __future__ import annotations

import ast
import hashlib
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sandbox import parsing
from sandbox.api.opening.life_patterns import LIFE, PLANE
from sandbox.behaviour.source import find_behaviour, read_python
from sandbox.errors import BehaviourError, InputError, SandboxError
from sandbox.experiments.outputs.destinations import Destinations, check_apart
from sandbox.formats.presets.reading import read_preset
from sandbox.formats.workspace import (
    BUNDLED,
    behaviour_folders,
    find_map,
    find_network,
    find_world,
    kept_from_format_1,
    sniff,
)

_QUOTED = re.compile(r"""(?<=["'])[^"'\n\0]{1,250}\.\w{1,8}(?=["'])""")  # like a file's name


@dataclass
class Bundle:
    """Paths are absolute, as they are on the machine that started the sweep."""

    folder: str  # the current one
    world: str
    files: dict[str, bytes] = field(default_factory=dict)
    bundled: dict[str, str] = field(default_factory=dict)  # file: its place in a workspace
    absolute: dict[str, str] = field(default_factory=dict)  # a name like "~/a.map": its path
    stamps: dict[str, tuple[int, int]] = field(default_factory=dict)

    def digest(self) -> str:
        """A hash of the contents, which survives moving the workspace."""
        hashes = [hashlib.sha256(content).hexdigest() for content in self.files.values()]
        return hashlib.sha256("".join(hashes).encode()).hexdigest()

    def of_format_1(self) -> Bundle:
        """With the bundled files as they were then. Today's are not read, so may change."""
        kept = {file: kept_from_format_1(Path(file)) for file in self.files}
        older = {file: path.read_bytes() for file, path in kept.items() if path}
        stamps = {file: stamp for file, stamp in self.stamps.items() if file not in older}
        return replace(self, files=self.files | older, stamps=stamps)

    def check_unchanged(self) -> None:
        """Local runs read the files in place, and one table must not mix two versions."""
        for file, before in self.stamps.items():
            if (stamp := _stamp(file)) != before:
                if Path(file).read_bytes() != self.files[file]:
                    raise SandboxError(
                        "this changed during the sweep, which has stopped rather than mix "
                        "two versions in one table",
                        file,
                    )
                self.stamps[file] = stamp

    def check_apart(self, outputs: Destinations, values: Iterable[Any]) -> None:
        """Refuse an output that is one of these files, or data that their text or `values` name.

        Behaviours name the snapshots that they save, too, so those are not taken for data.
        """
        check_apart(outputs, self.files)
        data = [*_texts_in(list(values))]
        for file, content in self.files.items():
            if file.endswith((".py", ".toml")):
                for name in _QUOTED.findall(content.decode(errors="replace")):
                    data += [name, os.path.join(os.path.dirname(file), name)]
        saves = ("--save", "--checkpoint")
        check_apart({key: path for key, path in outputs.items() if key not in saves}, data)

    def add(self, path: Path, named: str = "") -> bool:
        """Take in a file, and say whether it is new."""
        file = os.path.abspath(path)
        if os.path.isabs(os.path.expanduser(named)):
            self.absolute[named] = os.path.expanduser(named)
        if file in self.files:
            return False
        try:
            self.stamps[file], self.files[file] = _stamp(file), path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read this file: {error.strerror}", path) from None
        if any(Path(file).is_relative_to(BUNDLED / part) for part in ("worlds", "behaviours")):
            self.bundled[file] = Path(file).relative_to(BUNDLED).as_posix()
        return True


class Copy:
    """A bundle laid out alike under another root, so every relative name finds the same file."""

    def __init__(self, bundle: Bundle, root: Path) -> None:
        self._bundle, self._root = bundle, root
        self._folder = self._place(bundle.folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._originals: dict[Path, str] = {}
        for file in bundle.files:
            self._write(self._place(file), file)
        # The worker's own bundled files would be found next, and they might not be the same.
        for file, place in bundle.bundled.items():
            if not (self._folder / place).exists():
                self._write(self._folder / place, file)

    def redirect(self, arguments: dict[str, Any]) -> dict[str, Any]:
        world = self._bundle.world
        return arguments | {
            "folder": str(self._folder),
            "world": str(self._place(world)) if os.path.isabs(world) else world,
            "settings": self._redirected(arguments["settings"]),
        }

    def with_original_paths(self, text: str) -> str:
        """A message with the paths that the user knows."""
        for copy, original in self._originals.items():
            text = text.replace(str(copy), original)
        return text.replace(str(self._root), "")

    def _place(self, file: str) -> Path:
        return self._root.joinpath(*Path(file).parts[1:])

    def _write(self, copy: Path, file: str) -> None:
        content = self._bundle.files[file]
        if self._bundle.absolute and copy.suffix == ".toml":
            import tomlkit

            with suppress(ValueError):  # the run will report it
                document = tomlkit.parse(content.decode("utf-8-sig"))
                content = tomlkit.dumps(self._redirected(document)).encode()
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
        self._originals[copy] = file

    def _redirected(self, table: Any) -> Any:
        for key, value in list(table.items()):
            if isinstance(value, dict):
                self._redirected(value)
            elif isinstance(value, str) and value in self._bundle.absolute:
                table[key] = str(self._place(self._bundle.absolute[value]))
        return table


def pack(
    world: str | os.PathLike[str],
    settings: Mapping[str, Any],
    vary: Mapping[str, list[Any]],
    include: Iterable[str | os.PathLike[str]],
) -> Bundle:
    path = find_world(world)
    bundle = Bundle(os.getcwd(), str(path))
    bundle.add(path)
    variants = [
        {key: value}
        for key, values in vary.items()
        for value in values
        if isinstance(value, str | dict)  # nothing else can name a file
    ]
    first = {key: values[0] for key, values in vary.items()}
    for variant in [first, *variants]:
        _add_references(bundle, path, {**settings, **variant})
    _add_references(bundle, path, settings)  # in case the first values are refused
    for given in include:
        inside = sorted(file for file in Path(given).rglob("*") if file.is_file())
        for file in inside or [Path(given)]:
            bundle.add(file, os.fspath(given))
    return bundle


def _add_references(bundle: Bundle, path: Path, overrides: Mapping[str, Any]) -> None:
    """What is missing or wrong is left for the run to report, in the usual words."""
    try:
        if sniff(path) == "pattern":
            bundle.add(path := find_world(LIFE))
            plane = find_behaviour(PLANE, folders := behaviour_folders(path))
            if plane.parent != folders[-1]:  # the bundled one is in no hash of format 1
                _add_code(bundle, plane, PLANE, path)
        if sniff(path) != "preset":
            return
        preset = read_preset(path, overrides).preset
    except InputError:
        return
    if preset.map:
        with suppress(InputError):
            bundle.add(find_map(preset.map, path), preset.map)
    for name in preset.link_files.values():
        with suppress(InputError):
            bundle.add(find_network(name, path), name)
    kinds = preset.kinds.items()
    names = [name if kind.behaviour is None else kind.behaviour for name, kind in kinds]
    for name in filter(None, [preset.rules, *names]):
        with suppress(InputError):
            _add_code(bundle, find_behaviour(name, behaviour_folders(path)), name, path)
    for nest in preset.worlds.values():
        with suppress(InputError):
            inner = find_world(nest.preset, near=path)
            if bundle.add(inner, nest.preset):
                _add_references(bundle, inner, {})


def _add_code(bundle: Bundle, behaviour: Path, named: str, preset: Path) -> None:
    """A behaviour, and the user's modules that it may import, found without running it."""
    folders = behaviour_folders(preset)
    if behaviour.parent != folders[-1]:  # the bundled ones stay last
        folders.insert(0, behaviour.parent)
    unread = [behaviour] if bundle.add(behaviour, named) else []
    while unread:
        for module in _imported_by(unread.pop()):
            stems = [folder.joinpath(*module) for folder in folders]
            stems += [
                each.joinpath(*module[1:]) for each in folders if module[:-1][:1] == [each.name]
            ]
            files = (file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py"))
            if (helper := next(filter(Path.is_file, files), None)) and bundle.add(helper):
                unread.append(helper)


def _imported_by(file: Path) -> Iterator[list[str]]:
    """Each dotted name that might be a module, in parts, after the packages that hold it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = parsing.parse(read_python(file))
    except (BehaviourError, SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                parts = f"{getattr(node, 'module', '') or ''}.{alias.name}".strip(".").split(".")
                yield from (parts[: end + 1] for end in range(len(parts)))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _stamp(file: str) -> tuple[int, int]:
    status = os.stat(file)
    return status.st_mtime_ns, status.st_size
