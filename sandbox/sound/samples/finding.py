"""Which files a sample's name means, in folders that are laid out as SuperDirt's are."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from sandbox.errors import InputError, did_you_mean
from sandbox.formats.text import quoted
from sandbox.formats.workspace import BUNDLED

SUFFIXES = (".wav", ".aif", ".aiff", ".aifc", ".flac", ".ogg", ".oga", ".mp3")  # the first wins


class SampleFolders:
    """The `samples` folders in and beside the behaviours' folders. Each is listed only once.

    A name is compared with what is listed, and never made into a path, so it cannot lead elsewhere.
    """

    def __init__(self, behaviour_folders: Iterable[Path]) -> None:
        places = (place for folder in behaviour_folders for place in (folder, folder.parent))
        self._folders = list(dict.fromkeys(place / "samples" for place in places))
        self._listings: dict[Path, tuple[list[Path], dict[str, Path]]] = {}
        self._found: dict[str, list[Path]] = {}

    def files(self, name: str) -> list[Path]:
        """Those that `n` chooses from, which may be none."""
        if name not in self._found:
            self._found[name] = next(filter(None, (self._in(at, name) for at in self._folders)), [])
        return self._found[name]

    def missing(self, name: str) -> InputError:
        own = [folder for folder in self._folders if not _is_bundled(folder)]
        looked_in = [folder for folder in own if os.path.isdir(folder)] or [Path("samples")]
        places = ", ".join(f"{shown(folder)}{os.sep}" for folder in looked_in)
        return InputError(
            f"there is no sample {quoted(name)} in {places} or the bundled kit{self._hint(name)}"
        )

    def _hint(self, name: str) -> str:
        names: set[str] = set()
        for files, folders in map(self._listing, self._folders):
            if name in folders:
                return f"; {shown(folders[name])}{os.sep} holds no WAV, AIFF, FLAC, Ogg or MP3 file"
            names.update(folders, (file.stem for file in files))
        # Most names are two letters long, which is too few for a likeness to be measured.
        letters = sorted(os.path.splitext(name)[0].lower())
        alike = [each for each in sorted(names) if sorted(each.lower()) == letters]
        if hint := f"; did you mean {alike[0]!r}?" if alike else did_you_mean(name, sorted(names)):
            return hint
        return f"; there are {', '.join(sorted(names))}" if 0 < len(names) <= 20 else ""

    def _in(self, folder: Path, name: str) -> list[Path]:
        files, folders = self._listing(folder)
        if alone := [file for file in files if file.stem == name]:
            return [min(alone, key=lambda file: SUFFIXES.index(file.suffix.lower()))]
        return self._listing(folders[name])[0] if name in folders else []

    def _listing(self, folder: Path) -> tuple[list[Path], dict[str, Path]]:
        """Its sound files in SuperDirt's order, which is that of ASCII, and its folders."""
        if folder not in self._listings:
            try:
                names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
            except OSError:
                names = []
            paths = [folder / name for name in names]
            self._listings[folder] = (
                [
                    path
                    for path in paths
                    if path.suffix.lower() in SUFFIXES and os.path.isfile(path)
                ],
                {path.name: path for path in paths if os.path.isdir(path)},
            )
        return self._listings[folder]


def shown(path: Path) -> Path:
    """As a message spells it: short, if it is in the workspace."""
    return path.relative_to(here) if path.is_relative_to(here := Path.cwd()) else path


def _is_bundled(folder: Path) -> bool:
    return folder.is_relative_to(BUNDLED / "behaviours")
