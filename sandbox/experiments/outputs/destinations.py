"""Checks on where output will go and on the extras it needs, made before anything runs."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path

from sandbox.errors import InputError, missing_extra

Destinations = Mapping[str, str | os.PathLike[str] | None]  # by option

# Here the suffix chooses the format, or is how the file is known again.
SUFFIXES = {
    "--plot": (".png", ".svg", ".pdf"),
    "--png": (".png",),
    "--video": (".mp4",),
    "--save": (".npz", ".toml", ".rle"),
    "--checkpoint": (".npz",),
}
# These have one format, and take any name that does not promise another.
_TABLE = ("CSV", ".csv", ".txt", ".log")
_FORMATS = {
    "--csv": _TABLE,
    "--fields": _TABLE,
    "--series": _TABLE,
    "--events": ("JSON Lines", ".jsonl", ".ndjson", ".txt", ".log"),
    "--gif": ("a GIF", ".gif"),
    "--wav": ("a WAV file", ".wav", ".wave"),
    "--midi": ("a MIDI file", ".mid", ".midi", ".smf"),
}
_OF_SOME_FORMAT = """
    .csv .tsv .tab .txt .log .json .jsonl .ndjson .xml .yaml .yml .md .tex .html .htm .ipynb
    .xls .xlsx .ods .doc .docx .parquet .pq .feather .arrow .orc .avro .h5 .hdf .hdf5 .nc .mat
    .npy .npz .pkl .pickle .rds .rdata .dta .sav .db .sqlite .sqlite3 .sql
    .gif .png .apng .jpg .jpeg .webp .avif .heic .bmp .tif .tiff .ico .svg .pdf .eps .ps
    .mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .ogv .wmv .flv
    .wav .wave .mp3 .m4a .aac .ogg .oga .opus .flac .aif .aiff .au .caf .wma .mid .midi .smf
    .musicxml .mxl .mscz .abc .ly
    .zip .gz .tgz .bz2 .xz .zst .lz4 .tar .7z
    .py .toml .rle .cells .lif .life .mc .mcl .map .maze .reel
"""
_LEAST_ROOM = 100_000  # bytes: a second or so of video
_EXTRAS = {
    "--plot": ("matplotlib", "plot"),
    "--video": ("av", "video"),
    "--code": ("matplotlib", "video"),
    "--scheduler": ("distributed", "cluster"),
}


def require_extra(option: str) -> None:
    package, extra = _EXTRAS[option]
    if find_spec(package) is None:
        raise missing_extra(option, package, extra)


def check_destinations(paths: Destinations) -> None:
    """Refuse any of these files that could not be written, or not as its name says."""
    claimed: dict[object, str] = {}
    for option, given in paths.items():
        if given is None:
            continue
        path = Path(given)
        if option in _EXTRAS:
            require_extra(option)
        if cause := _obstacle(path) or _misnomer(option, path):
            raise InputError(f"{option} {cause}", given)
        if option == "--video" and _is_full(path.resolve().parent):
            raise InputError("--video cannot write here: the disk is full", given)
        if (other := claimed.setdefault(_identity(path), option)) != option:
            raise InputError(f"{other} and {option} would both write this file", given)


def check_apart(paths: Destinations, inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse to write over any of the files that are about to be read."""
    existing = {
        _identity(Path(p)): option for option, p in paths.items() if p and os.path.isfile(p)
    }
    for file in inputs if existing else ():
        if os.path.isfile(file) and (option := existing.get(_identity(Path(file)))):
            message = f"{option} would overwrite a file that is read as input; give another name"
            raise InputError(message, paths[option])


def _identity(path: Path) -> object:
    """The same for every name of one file."""
    if path.exists() and (status := path.stat()).st_ino:
        return status.st_dev, status.st_ino
    return os.path.normcase(path.resolve())


def _obstacle(path: Path) -> str | None:
    folder = path.resolve().parent
    if not folder.is_dir():
        return f"cannot write here: there is no folder {path.parent}"
    if path.is_dir():
        return "needs a file, and this is a folder"
    if path.exists() and not path.is_file():
        return "needs an ordinary file"
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        return "cannot write here: permission denied"
    return None


def _is_full(folder: Path) -> bool:
    disk = shutil.disk_usage(folder)
    return disk.free < _LEAST_ROOM <= disk.total  # some network drives give no figures


def _misnomer(option: str, path: Path) -> str | None:
    suffix = path.suffix.lower()
    if option in _FORMATS and suffix in (".py", ".toml") and path.exists():
        return "would overwrite a behaviour or a preset"
    if option in SUFFIXES and suffix not in SUFFIXES[option]:
        return f"needs a name that ends in {' or '.join(SUFFIXES[option])}"
    if option in _FORMATS and suffix in _OF_SOME_FORMAT.split():
        written, *fitting = _FORMATS[option]
        if suffix not in fitting:
            return f"writes {written}, not {suffix}; end the name in {fitting[0]}"
    return None
