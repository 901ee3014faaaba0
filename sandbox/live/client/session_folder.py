"""Where a running sandbox keeps its socket, key and checkpoint, and how others find them."""

from __future__ import annotations

import errno
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

# Not TMPDIR: an editor may have been started with another, and a socket's path must be short.
ROOTS = Path("/tmp")


def _private_root() -> Path:
    root = ROOTS / f"sandbox-{os.getuid()}"
    root.mkdir(mode=0o700, exist_ok=True)
    found = root.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise OSError(errno.EPERM, "must be a folder that only you can open; remove it", str(root))
    return root


def _label(workspace: Path) -> str:
    """The same after the folder is renamed or moved, and another for a copy."""
    found = workspace.stat()
    return f"{found.st_dev:x}.{found.st_ino:x}"


def _abandoned(folder: Path) -> bool:
    try:
        os.kill(int(folder.name.split("-")[1]), 0)
    except (ProcessLookupError, PermissionError, ValueError):
        return True
    return False


def make_folder() -> Path:
    """A private folder for a sandbox that starts in the current folder, or an OSError."""
    root = _private_root()
    for folder in root.glob("*-[0-9]*-*"):
        if _abandoned(folder):
            shutil.rmtree(folder, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=f"{_label(Path())}-{os.getpid()}-", dir=root))


def find_folders(workspace: Path) -> list[Path]:
    """Those of sandboxes started in `workspace`, then in its parents; the newest first."""
    root = _private_root()
    found = []
    for place in (workspace.resolve(), *workspace.resolve().parents):
        keys = root.glob(f"{_label(place)}-*/key")
        found += [key.parent for key in sorted(keys, key=_written, reverse=True)]
    return found


def _written(key: Path) -> float:
    with suppress(FileNotFoundError):  # its sandbox has just closed
        return key.stat().st_mtime
    return 0.0
