"""Which files a sample's name means, in folders that are laid out as SuperDirt's are."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sandbox.errors import InputError, did_you_mean
from sandbox.formats.text import quoted
from sandbox.formats.workspace import BUNDLED, from_workspace

SUFFIXES = (".wav", ".aif", ".aiff", ".aifc", ".flac", ".ogg", ".oga", ".mp3")  # the first wins


class SampleFolders:
    """The `samples` folders in and beside the behaviours' folders. Each is listed only once.

    A name is compared with what is listed, and never made into a path, so it cannot lead elsewhere.
    """

    def __init__(self, behaviour_folders: Iterable[Path]) -> None:
        places = (place for folder in behaviour_folders for place in (folder, folder.parent))
        self._folders = list(dict.fromkeys(place / "samples" for place in places))
        self._listings: dict[Path, _Listing] = {}

    def files(self, name: str) -> list[Path]:
        """Those that `n` chooses from, which may be none."""
        for folder in self._folders:
            listing = self._listing(folder)
            if name in listing.by_stem:
                return [listing.by_stem[name]]
            if name in listing.folders and (files := self._listing(folder / name).files):
                return files
        return []

    def names(self) -> list[str]:
        """All that mean a file."""
        listings = map(self._listing, self._folders)
        names = {name for each in listings for name in (*each.folders, *each.by_stem)}
        return sorted(filter(self.files, names))

    def missing(self, name: str) -> InputError:
        own = [folder for folder in self._folders if not _is_bundled(folder)]
        looked_in = [folder for folder in own if os.path.isdir(folder)] or [Path("samples")]
        places = ", ".join(f"{from_workspace(folder)}{os.sep}" for folder in looked_in)
        return InputError(
            f"there is no sample {quoted(name)} in {places} or the bundled kit{self._hint(name)}"
        )

    def _hint(self, name: str) -> str:
        names: set[str] = set()
        for folder in self._folders:
            listing = self._listing(folder)
            if name in listing.folders:
                empty = from_workspace(folder / name)
                return f"; {empty}{os.sep} holds no WAV, AIFF, FLAC, Ogg or MP3 file"
            names.update(listing.folders, listing.by_stem)
        # Most names are two letters long, which is too few for a likeness to be measured.
        letters = sorted(os.path.splitext(name)[0].lower())
        alike = [each for each in sorted(names) if sorted(each.lower()) == letters]
        if hint := f"; did you mean {alike[0]!r}?" if alike else did_you_mean(name, sorted(names)):
            return hint
        return f"; there are {', '.join(sorted(names))}" if 0 < len(names) <= 20 else ""

    def _listing(self, folder: Path) -> _Listing:
        if folder not in self._listings:
            self._listings[folder] = _Listing(folder)
        return self._listings[folder]


class _Listing:
    def __init__(self, folder: Path) -> None:
        self.folders: set[str] = set()
        names = []
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in (entry for entry in entries if not entry.name.startswith(".")):
                with suppress(OSError):  # a link that goes round in a circle
                    if entry.is_dir():
                        self.folders.add(entry.name)
                    elif entry.name.lower().endswith(SUFFIXES) and entry.is_file():
                        names.append(entry.name)
        self.files = [folder / name for name in sorted(names)]  # as SuperDirt does: "B" before "a"
        ranked = sorted(self.files, key=lambda file: SUFFIXES.index(file.suffix.lower()))
        self.by_stem = {file.stem: file for file in reversed(ranked)}


def _is_bundled(folder: Path) -> bool:
    return folder.is_relative_to(BUNDLED / "behaviours")
