"""Following the current folder when it is renamed under a running world."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sandbox.api.saving.stored_paths import renamed
from sandbox.engine import Capture, Engine


class Move(NamedTuple):
    old: Path
    new: Path

    def path(self, path: str | Path) -> str:
        inside = Path(path).is_relative_to(self.old)
        return str(self.new / Path(path).relative_to(self.old) if inside else path)


class CurrentFolder:
    """A process stays in a folder that is renamed, though the paths that it holds do not."""

    def __init__(self) -> None:
        self._path, self._identity = _look()

    def moved(self) -> Move | None:
        """Since this was last asked. Changing to another folder is no move."""
        path, identity = _look()
        if not (path and self._path and identity == self._identity and path != self._path):
            return None
        old, self._path = self._path, path
        return Move(old, path)


def _look() -> tuple[Path | None, tuple[int, int] | None]:
    with suppress(OSError):
        status = os.stat(os.curdir)
        return Path.cwd(), (status.st_dev, status.st_ino)
    return None, None


def follow(engine: Engine, move: Move) -> None:
    meta, arrays = engine.capture()
    engine.restore(Capture(renamed(meta, move.path), arrays))
    engine.notices.say(f"the workspace is now {move.new}, and saves there are followed")
