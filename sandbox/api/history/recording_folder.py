"""The `sessions/` folder: naming recordings, and deleting the old ones that nobody named."""

from __future__ import annotations

import re
import time
from contextlib import suppress
from pathlib import Path

from sandbox.errors import InputError
from sandbox.files import numbered
from sandbox.formats.reels import read_header, reels_in
from sandbox.formats.text import MEGABYTE, quoted

MOST_BYTES = 1024 * MEGABYTE  # of all unnamed recordings together
MOST_RECORDINGS = 100


def named_folder(sessions: Path, name: str) -> Path:
    path = sessions / name
    if Path(name).name != name or name.strip(". ") == "" or not name.isprintable():
        raise InputError(f"{quoted(name)} cannot name a recording; use a plain name, with no /")
    if path.exists():
        raise InputError("this recording exists already; choose another name", path)
    return path


def automatic_folder(sessions: Path, world: str) -> Path:
    """Makes the folder, so that two runs started in one second cannot share it."""
    stem = time.strftime("%Y-%m-%d-%H%M%S-") + re.sub(r"[^\w-]+", "-", world)[:40].strip("-")
    sessions.mkdir(parents=True, exist_ok=True)
    for name in numbered(stem, "-"):
        path = sessions / name
        with suppress(FileExistsError):
            path.mkdir()
            break
    return path


def is_disposable(folder: Path) -> bool:
    """Only while it has the name that the program gave it, and holds nothing else."""
    reels = reels_in(folder)
    if folder.is_symlink() or not reels or len(reels) != len(list(folder.iterdir())):
        return False
    try:
        return read_header(reels[0]).get("automatic") == folder.name
    except InputError:
        return False


def prune(sessions: Path, keep: Path, room: int) -> None:
    """Delete the longest unused, until `keep` could grow to `room` bytes within the limits."""
    found = []
    for folder in sessions.iterdir():
        with suppress(OSError):  # another sandbox may be pruning too
            if folder != keep and folder.is_dir() and is_disposable(folder):
                stats = [reel.stat() for reel in reels_in(folder)]
                size = sum(stat.st_size for stat in stats)
                found.append((max((stat.st_mtime_ns for stat in stats), default=0), folder, size))
    for count, (_, folder, size) in enumerate(sorted(found, reverse=True), 2):
        room += size
        if count > MOST_RECORDINGS or room > MOST_BYTES:
            with suppress(OSError):
                for reel in reels_in(folder):
                    reel.unlink()
                folder.rmdir()
