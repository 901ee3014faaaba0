"""Earlier entries: always in memory, and in a file for as long as that works."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from prompt_toolkit.history import FileHistory, InMemoryHistory


class KeptHistory(InMemoryHistory):
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._said = False
        earlier: list[str] = []
        with self._carrying_on():
            if (path := _path()).is_file():  # a device may never end
                earlier += FileHistory(path).load_history_strings()
        super().__init__(earlier[::-1])

    def store_string(self, string: str) -> None:
        super().store_string(string)
        with self._carrying_on():
            FileHistory(_path()).store_string(string)

    @contextmanager
    def _carrying_on(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError) as error:  # the latter when there is no home folder
            if not self._said:
                self._said = True
                self._say(f"the REPL's history is kept only until you quit: {error}")


def _path() -> Path:
    """Made again if it has been removed."""
    path = platformdirs.user_state_path("sandbox", ensure_exists=True) / "history"
    if not path.exists():
        path.touch(mode=0o600)
    elif path.is_dir() or path.is_fifo():  # a pipe would keep the prompt waiting
        raise OSError(f"{path} is not a file")
    return path
