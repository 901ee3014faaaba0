"""Where worlds, behaviours and maps are looked for, and what sort of file a path holds."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Literal

from sandbox.errors import InputError, did_you_mean
from sandbox.files import replacing
from sandbox.formats.text import quoted, read_start, unpacked_name

Sort = Literal["preset", "snapshot", "pattern", "map", "recording"]

_PACKAGE = Path(__file__).resolve().parent.parent
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
_BEHAVIOURS = BUNDLED / "behaviours"
_path = lru_cache(maxsize=16)(Path)  # one is slow to make, and to hash or spell the first time
# An unfinished sweep holds only a hash of its files, so bundled ones that have changed since
# format 1 are kept as they were, for its remaining runs: in a folder of this name, in each of
# `behaviours` and `worlds`.
FORMAT_1 = "format-1"
as_in_format_1 = ContextVar("as_in_format_1", default=False)

SUFFIXES: dict[str, Sort] = {
    ".toml": "preset",
    ".npz": "snapshot",
    ".rle": "pattern",
    ".cells": "pattern",
    ".lif": "pattern",
    ".life": "pattern",
    ".mc": "pattern",
    ".mcl": "pattern",
    ".map": "map",
    ".maze": "map",
    ".lay": "map",
    ".reel": "recording",
}
_MAY_BE_PACKED = ("pattern", "map")

_PATTERN_SIGNS = re.compile(
    r"^[ \t]*(#Life\b|#CXRLE|!Name:|x\s*=\s*\d+\s*,?\s*y\s*=|[\dbo]*\$[\dbo$]*!)", re.I | re.M
)
_PRESET_SIGNS = re.compile(r"^[ \t]*(size\s*=\s*\[|map\s*=\s*[\"']|\[kinds\.)", re.M)


def find_world(name_or_path: str | os.PathLike[str], near: Path | None = None) -> Path:
    """The file that a name or path means. `near` is the preset that names it, if one does."""
    given = Path(os.path.expanduser(name_or_path))
    folders = _world_folders(near if near is None or near.is_dir() else near.parent)
    for folder in folders:
        for path in (folder / given, folder / f"{given}.toml"):
            if os.path.isfile(path) or _is_recording(path):
                return (as_in_format_1.get() and kept_from_format_1(path)) or path
    if os.path.isdir(given):
        raise InputError("this is a folder; name a preset, snapshot, pattern or map", given)
    if given.suffix or len(given.parts) > 1:
        siblings = os.listdir(given.parent) if os.path.isdir(given.parent) else []
        raise InputError(f"there is no such file{did_you_mean(given.name, siblings)}", given)
    hint = near_miss(given.name, folders) or "; `sandbox list` shows the presets"
    raise InputError(f"there is no world called {quoted(str(given))}{hint}")


def near_miss(name: str, folders: list[Path] | None = None) -> str:
    """What may have been meant by a name that no world has, to append to a message."""
    if os.path.isfile(behaviour := Path("behaviours", f"{name}.py")):
        return f"; {behaviour} is a behaviour, which a preset names as [kinds.{name}]"
    presets = (path for folder in folders or _world_folders(None) for path in folder.glob("*.toml"))
    return did_you_mean(name.lower(), (path.stem for path in presets))


def is_bundled_in(part: str, file: Path) -> bool:
    """In a checkout the bundled folders are the workspace's too, and their files are the user's."""
    folder = (BUNDLED / part).resolve()
    return file.resolve().is_relative_to(folder) and folder != Path(part).resolve()


def from_workspace(path: Path) -> Path:
    """Short enough for a message."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


@contextmanager
def making(path: Path) -> Iterator[None]:
    """Around writing a file for the user. It makes the folder, and says why either fails."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = error.strerror
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            cause = "the folder is read-only; start sandbox in one that you can write to"
        elif error.errno in (errno.EEXIST, errno.ENOTDIR):
            cause = "a file is where its folder should be"
        raise InputError(f"cannot write {from_workspace(path)}: {cause}") from None


def create(path: Path, content: bytes, durable: bool = True) -> None:
    """A whole file, or none. It replaces nothing."""
    if os.path.lexists(path):
        raise InputError(f"{from_workspace(path)} is there already")
    with making(path), replacing(path, durable) as file:
        file.write(content)


def kept_from_format_1(path: Path) -> Path | None:
    """A bundled file as it was then, if it has changed."""
    path = Path(os.path.abspath(path))
    for folder in (_BEHAVIOURS, BUNDLED / "worlds"):
        if path.is_relative_to(folder):
            kept = folder / FORMAT_1 / path.relative_to(folder)
            return kept if os.path.isfile(kept) else None
    return None


def behaviour_folders(preset_path: Path | None) -> list[Path]:
    """Where a preset's behaviours are looked for, in order."""
    folders: list[Path | str] = ["behaviours", _BEHAVIOURS]
    if preset_path is not None:
        beside = preset_path.parent
        # Above a bundled preset lie the bundled behaviours, which must not hide the user's copies.
        above = [] if _place_among_bundled(beside) else [beside / ".." / "behaviours"]
        folders[:0] = [beside, *above]
    found = list(dict.fromkeys(_path(os.path.abspath(folder)) for folder in folders))
    if as_in_format_1.get():
        found.insert(found.index(_BEHAVIOURS), _BEHAVIOURS / FORMAT_1)
    return found


def find_map(name: str, preset_path: Path | None) -> Path:
    return _find_data("map", name, preset_path)


def find_network(name: str, preset_path: Path | None) -> Path:
    return _find_data("file", name, preset_path)


def _find_data(what: str, name: str, preset_path: Path | None) -> Path:
    for folder in _world_folders(preset_path.parent if preset_path else None):
        if os.path.isfile(path := folder / os.path.expanduser(name)):
            return path
    hint = did_you_mean(name, os.listdir(preset_path.parent if preset_path else "."))
    raise InputError(f"there is no {what} {quoted(name, 200)}{hint}")


def _world_folders(beside: Path | None) -> list[Path]:
    """Where worlds and maps are looked for, in order. A preset in `beside` names them, if any."""
    if beside and beside.is_relative_to(kept := BUNDLED / "worlds" / FORMAT_1):
        beside = kept.parent / beside.relative_to(kept)  # it finds what it found from there
    first = [_place_among_bundled(beside), beside] if beside else []
    return [*filter(None, first), Path(), Path("worlds"), BUNDLED / "worlds"]


def _place_among_bundled(folder: Path) -> Path | None:
    """For a folder of bundled presets, the same folder in the workspace."""
    folder = folder.resolve()
    return folder.relative_to(BUNDLED) if folder.is_relative_to(BUNDLED / "worlds") else None


def list_presets() -> list[tuple[str, str, Path]]:
    """Name, description and file of each preset. The workspace's hide the bundled ones."""
    from sandbox.formats.presets.reading import read_preset

    folders = (BUNDLED / "worlds", Path("worlds"))
    paths = {path.stem: path for folder in folders for path in folder.glob("[!.]*.toml")}
    presets = []
    for name, path in sorted(paths.items()):
        try:
            about = read_preset(path).preset.about
        except InputError as error:
            about = f"(cannot be read: {error})"
        presets.append((name, about, path))
    return presets


def sort_by_name(path: Path) -> Sort | None:
    """What a file's suffix says it holds. Patterns and maps may have `.gz` after theirs."""
    sort = SUFFIXES.get(unpacked_name(path).suffix.lower())
    return sort if unpacked_name(path) == path or sort in _MAY_BE_PACKED else None


def sniff(path: Path) -> Sort:
    """What a file holds: by its suffix where that is known, else by how it begins."""
    if _is_recording(path):
        return "recording"
    suffix = unpacked_name(path).suffix.lower()
    if suffix == ".py":
        raise InputError("this is a behaviour, not a world; name it in a preset's kinds", path)
    sort = SUFFIXES.get(suffix) or _sort_by_contents(path)
    if unpacked_name(path) != path and sort not in _MAY_BE_PACKED:
        raise InputError(f"unpack this {sort} first; only patterns and maps open as .gz", path)
    return sort


def _sort_by_contents(path: Path) -> Sort:
    start = read_start(path, "file", 65536)
    if start.startswith("PK\x03\x04"):
        return "snapshot"
    if "\0" in start:
        raise InputError("this is not a snapshot, or a preset, pattern or map in UTF-8", path)
    if _PRESET_SIGNS.search(start):
        return "preset"
    drawn = set(re.sub(r"(?m)^!.*|\s", "", start))
    if _PATTERN_SIGNS.search(start) or drawn in ({".", "O"}, {".", "o"}, {"O"}):
        return "pattern"
    return "map"


def _is_recording(path: Path) -> bool:
    return os.path.isdir(path) and any(path.glob("*.reel"))
