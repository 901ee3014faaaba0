"""The package's own sources, as they were when this process imported it."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from functools import cache

NAME = __name__.partition(".")[0]
_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))


def _read(folder: str = _ROOT) -> dict[str, bytes]:
    files = {}
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py"):
                with suppress(OSError), open(entry.path, "rb", buffering=0) as file:
                    files[entry.path] = file.read()
            elif entry.name != "__pycache__" and entry.is_dir(follow_symlinks=False):
                files |= _read(entry.path)
    return files


FILES = _read()  # at once, so that upgrading the package cannot change a running world's code


@cache
def digest() -> str:
    """The same wherever the package is installed."""
    whole = hashlib.sha256()
    for path, text in sorted(FILES.items()):
        whole.update(os.fsencode(f"{path.removeprefix(_ROOT)} {len(text)}\n") + text)
    return whole.hexdigest()


def changed() -> bool:
    """If so, a module that was imported late may not be the one in `FILES`."""
    return _read() != FILES
