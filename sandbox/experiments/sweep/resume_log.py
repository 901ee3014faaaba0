"""A sweep's finished runs, kept on disk as they come in, so that the sweep can be resumed.

JSON Lines: a heading that identifies the sweep, then `[index, outcome]` for each run. A log
keeps the format that it was begun in, which is also that of the rules its runs follow.
"""

from __future__ import annotations

import io
import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from sandbox.errors import InputError
from sandbox.files import append
from sandbox.formats.text import too_new

VERSION = 2
_FORMAT = "sandbox sweep"


def version_of(path: Path, fingerprint: str) -> int:
    """The format of this sweep's unfinished log, or today's if it has none."""
    for file in (path, _aside(path, fingerprint)):
        version, sweep = _heading(file)
        if version > VERSION:
            refusal = too_new("unfinished sweep", version, VERSION)
            raise InputError(f"{refusal}, or give another --csv", file)
        if sweep == fingerprint:
            return version
    return VERSION


class ResumeLog:
    def __init__(self, path: Path, fingerprint: str) -> None:
        """Another sweep's log at `path` is moved aside, and found again by that sweep."""
        self._path = path
        self._offsets: dict[int, int] = {}
        self.moved_another: Path | None = None
        if (other := _heading(path)[1]) != fingerprint:
            if path.exists() and path.stat().st_size:
                names = (_aside(path, other, number) for number in count())
                self.moved_another = path.rename(next(n for n in names if not n.exists()))
            if _heading(own := _aside(path, fingerprint))[1] == fingerprint:
                own.replace(path)
        self._file = path.open("a+b", buffering=0)
        if not self._file.seek(0, io.SEEK_END):
            heading = {"format": _FORMAT, "version": VERSION, "sweep": fingerprint}
            append(self._file, [_line(heading)])
        self._index_entries()
        self._reader = path.open("rb")

    def __len__(self) -> int:
        return len(self._offsets)

    def __contains__(self, index: int) -> bool:
        return index in self._offsets

    def __getitem__(self, index: int) -> dict[str, Any]:
        self._reader.seek(self._offsets[index])
        return json.loads(self._reader.readline())[1]

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._offsets))

    def add(self, index: int, outcome: dict[str, Any]) -> None:
        offset = self._file.seek(0, io.SEEK_END)
        append(self._file, [_line([index, outcome])])
        self._offsets[index] = offset

    def close(self, keep: bool) -> None:
        self._file.close()
        self._reader.close()
        if not keep:
            self._path.unlink(missing_ok=True)

    def _index_entries(self) -> None:
        """Read up to the end, or to the entry that a kill cut short."""
        with self._path.open("rb") as lines:
            offset = len(lines.readline())
            for line in lines:
                try:
                    index, _ = json.loads(line if line.endswith(b"\n") else b"")
                except (ValueError, TypeError):
                    break
                self._offsets[index] = offset
                offset += len(line)
        self._file.truncate(offset)


def _heading(path: Path) -> tuple[int, str]:
    """The version and the sweep's fingerprint; 0 and nothing, if this is no log."""
    try:
        with path.open("rb") as file:
            line = file.readline(4096)
        heading = json.loads(line if line.endswith(b"\n") else b"")
    except (FileNotFoundError, ValueError):
        return 0, ""
    match heading:
        case {"format": name, "version": int(version), "sweep": str(sweep)} if name == _FORMAT:
            return version, sweep if sweep.isalnum() else ""
    return 0, ""


def _aside(path: Path, fingerprint: str, number: int = 0) -> Path:
    return path.with_name(f"{path.name}.{fingerprint[:8] or 'old'}{f'-{number}' if number else ''}")


def _line(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"
