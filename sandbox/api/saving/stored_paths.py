"""Paths as snapshots and recordings hold them: within the workspace, or among the bundled files.

So a stored world follows the files where it is opened, and tells nothing of where it was made.
"""

from __future__ import annotations

import base64
import hashlib
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sandbox.behaviour.source import is_on_disk
from sandbox.engine import flatten, thaw
from sandbox.files import cache_folder, replacing
from sandbox.formats.workspace import BUNDLED

Meta = dict[str, Any]

_WORKSPACE, _BUNDLED = "<workspace>", "<bundled>"
_NAMING_FILES = ("behaviour", "behavior", "file", "map", "preset", "rules")  # keys of a preset
_MOST_MAP_BYTES = 64 * 2**20

Rename = Callable[[str], str | None]  # None drops a folder that is only searched


def renamed(meta: Meta, rename: Rename) -> Meta:
    """A copy of a capture's header, with every path in it renamed."""

    def file(path: str | None) -> str | None:
        return path and (rename(path) or path)

    def folders(paths: list[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(rename, paths))))

    def texts(by_file: Meta) -> Meta:
        return {file(path) or path: text for path, text in by_file.items()}

    def version(about: Meta | None) -> Meta | None:
        return about and about | {
            "file": file(about["file"]),
            "helpers": texts(about["helpers"]),
            "folders": folders(about["folders"]),
        }

    def role(about: Meta) -> Meta:
        parts: Meta = {key: version(about[key]) for key in ("version", "previous") if key in about}
        if about.get("users_code"):
            parts["users_code"] = role(about["users_code"])
        return about | {"file": file(about["file"]), "seen": texts(about["seen"])} | parts

    def keys(value: Any, key: str = "") -> Any:
        if isinstance(value, dict) and key not in ("params", "fields"):
            return {name: keys(each, name.rpartition(".")[2]) for name, each in value.items()}
        return file(value) if isinstance(value, str) and key in _NAMING_FILES else value

    origin = dict(meta["origin"])
    origin |= {key: file(origin[key]) for key in ("path", "pattern")}
    origin |= {key: flatten(keys(thaw(origin[key]))) for key in ("preset", "overrides")}
    return meta | {
        "origin": origin,
        "code": {name: role(about) for name, about in meta["code"].items()},
        "folders": folders(meta["folders"]),
        "inner": [each | {"world": renamed(each["world"], rename)} for each in meta["inner"]],
    }


def _worlds(meta: Meta) -> Iterator[Meta]:
    yield meta
    for nested in meta["inner"]:
        yield from _worlds(nested["world"])


def _files(meta: Meta) -> list[str]:
    """The presets and behaviours, outermost first."""
    files = []
    for world in _worlds(meta):
        files += [world["origin"]["path"], *(role["file"] for role in world["code"].values())]
    return list(filter(None, files))


class Storing:
    """From this machine's paths to stored ones, the same for as long as it is kept."""

    def __init__(self, meta: Meta, here: Path | None = None, bundled: Path = BUNDLED) -> None:
        here, self._bundled = here or _current_folder(), bundled
        self._own_bundle = here == bundled  # in a checkout, the bundled files are the user's
        own = [Path(file) for file in _files(meta) if not self._among_bundled(Path(file))]
        self.workspaces = [_workspace_of(own, here)]  # more, if it is renamed
        inside = self.workspaces[0].is_relative_to(here)
        self._below = self.workspaces[0].relative_to(here).as_posix() if inside else "."
        self._outside: dict[Path, str] = {}
        self._maps: dict[str, str] = {}

    def header(self, meta: Meta) -> Meta:
        for world in _worlds(meta):
            self._note_outside_files(world)
        stored = renamed(meta, self.path)
        return stored | {"workspace": self._below, "maps": dict(self._maps)}

    def path(self, path: str) -> str | None:
        if not os.path.isabs(path):
            return path
        places = (Path(os.path.normpath(path)), Path(os.path.realpath(path)))
        roots = [(each, _WORKSPACE) for each in self.workspaces] + [*self._outside.items()]
        for place in places:
            for root, name in [(self._bundled, _BUNDLED)] if self._among_bundled(place) else roots:
                if place.is_relative_to(root):
                    return Path(name, place.relative_to(root)).as_posix()
        return None

    def text(self, text: str) -> str:
        """A message, without the folders that lead to the files it names."""
        for root in (*self.workspaces, self._bundled, *self._outside):
            text = text.replace(f"{root}{os.sep}", "") if root.parent != root else text
        return text

    def _among_bundled(self, path: Path) -> bool:
        folders = (self._bundled / each for each in ("behaviours", "worlds"))
        return not self._own_bundle and any(map(path.is_relative_to, folders))

    def _note_outside_files(self, world: Meta) -> None:
        """Each folder of them gets a place in the workspace, where their text can be written."""
        origin, files = world["origin"], []
        roles = world["code"].values()
        for role in (*roles, *filter(None, (each.get("users_code") for each in roles))):
            files += [role["file"], *role["seen"]]
            for version in filter(None, (role["version"], role.get("previous"))):
                files += [version["file"], *version["helpers"]]
        preset = thaw(origin["preset"])
        read = [preset.get("map"), *(each.get("file") for each in preset.get("links", {}).values())]
        named = [*read, *(each["preset"] for each in preset["worlds"].values())]
        for file in filter(None, (*files, origin["path"], origin["pattern"], *named)):
            if is_on_disk(file) and self.path(file) is None:
                folder = f"{_WORKSPACE}/behaviours/outside-{len(self._outside) + 1}"
                self._outside[Path(os.path.normpath(file)).parent] = folder
        # A reset reads maps and networks again, and nothing else would lead back to these.
        for file in filter(None, read):
            stored = self.path(file) or ""
            if stored.startswith(tuple(self._outside.values())) and stored not in self._maps:
                with suppress(OSError):
                    packed = zlib.compress(Path(file).read_bytes())
                    self._maps[stored] = base64.b64encode(packed).decode()


def _workspace_of(own: list[Path], here: Path) -> Path:
    """The nearest folder that holds the user's files, and would if it were copied."""
    if not own:
        return here
    folder = Path(os.path.normpath(own[0])).parent
    near = [folder.parent if folder.name in ("worlds", "behaviours") else folder]
    if any(file.parent.resolve() == (folder.parent / "behaviours").resolve() for file in own):
        near.append(folder.parent)
    # The current folder may be the workspace, or merely somewhere above it.
    apart = near[-1] != here and (near[-1] / "behaviours").is_dir() or near[0] != folder
    used = not apart and any((here / each).is_dir() for each in ("behaviours", "worlds"))
    for root in [here, *near] if used else [*near, here]:
        if all(Path(os.path.realpath(file)).is_relative_to(root.resolve()) for file in own):
            return root
    return here if own[-1].is_relative_to(here) and used else near[-1]


class Opening:
    """From stored paths to those of the workspace in which `file` is being opened, and back."""

    def __init__(self, meta: Meta, file: Path) -> None:
        self._old = None if "workspace" in meta else _as_in_format_1(meta)
        stored = self._old.header(meta) if self._old else meta
        here, own = _current_folder(), [f for f in _files(stored) if f.startswith(_WORKSPACE)]
        for root in (here / stored["workspace"], here, *Path(os.path.abspath(file)).parents):
            if any(os.path.isfile(each.replace(_WORKSPACE, str(root), 1)) for each in own):
                here = root
                break
        self._roots = {_WORKSPACE: here, _BUNDLED: BUNDLED}
        self._stored: dict[str, str] = {}
        self._maps: dict[str, str] = {}

    def header(self, meta: Meta) -> Meta:
        self._maps |= (self._old.header(meta) if self._old else meta).get("maps", {})
        local = renamed(meta, self._path)
        last = [str(root / "behaviours") for root in self._roots.values()]
        for world in _worlds(local):
            searched = [each for each in world["folders"] if each != last[-1]]
            world["folders"] = list(dict.fromkeys([*searched, *last]))
        return local

    def as_stored(self, meta: Meta) -> Meta:
        """As the file had it, which is what a recorded change applies to."""
        return renamed(meta, lambda path: self._stored.get(path, path)) | {"maps": {}}

    def _path(self, given: str) -> str | None:
        stored = (self._old.path(given) or "") if self._old else given
        root, _, rest = stored.partition("/")
        if root not in self._roots:
            return stored or None
        path = stored in self._maps and _unpacked_map(rest, self._maps[stored])
        path = path or os.path.normpath(self._roots[root] / rest)
        self._stored[path] = given
        return path


def _as_in_format_1(meta: Meta) -> Storing:
    """Its paths were absolute. The folders that it searched show where it was made."""
    roots = [Path(each).parent for each in meta["folders"] if Path(each).name == "behaviours"]
    bundles = [
        root
        for root in roots
        if root.name == "bundled" or os.path.isfile(root / "sandbox" / "py.typed")
    ]
    here = [root for root in roots if root not in bundles] or roots or [_current_folder()]
    return Storing(meta, here[-1], next(iter(bundles), BUNDLED))


def _unpacked_map(stored: str, packed: str) -> str:
    data = zlib.decompressobj().decompress(base64.b64decode(packed), _MOST_MAP_BYTES)
    path = cache_folder() / "maps" / hashlib.sha256(data).hexdigest()[:16] / Path(stored).name
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path, durable=False) as file:
                file.write(data)
    except OSError:  # only a reset needs it, and that will say so
        return ""
    return str(path)


def _current_folder() -> Path:
    try:
        return Path.cwd()
    except OSError:  # it has been removed
        return Path.home()
