"""The versions that a role has run, as texts to step back and forth through.

They name no path of this machine, so they hold wherever the world is moved or opened.
"""

from __future__ import annotations

import json
import os
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sandbox.behaviour.source import Source
from sandbox.behaviour.version import Version
from sandbox.engine.store.containers import flatten, thaw

MOST_VERSIONS = 64
MOST_CHARACTERS = 500_000  # in them all; the last two are kept whatever their size


class PastVersion(NamedTuple):
    number: int
    text: str
    helpers: dict[str, str]  # by path within the folder that each was imported from
    made_from: str
    settings: str  # the parameters that the user had set, as JSON
    dropped: tuple[str, ...] = ()  # those of them that the next version did away with

    @classmethod
    def of(cls, version: Version) -> PastVersion:
        source, given = version.source, version.parameters.overrides
        helpers = {_within(file, version.folders): text for file, text in source.helpers.items()}
        settings = json.dumps({name: flatten(value) for name, value in given.items()})
        return cls(version.number, source.text, helpers, source.made_from, settings)

    def values(self) -> dict[str, Any]:
        return {name: thaw(value) for name, value in json.loads(self.settings).items()}

    def is_like(self, other: PastVersion) -> bool:
        return (self.text, self.helpers) == (other.text, other.helpers)

    def source(self, file: str, folders: Sequence[Path], known: Container[str]) -> Source:
        """Each module is put where it is `known` to be, or else where it would be found."""
        helpers = {}
        for name, text in self.helpers.items():
            places = [str(folder / name) for folder in folders] or [name]
            helpers[min(places, key=lambda at: (at not in known, not os.path.isfile(at)))] = text
        return Source(file, self.text, helpers, made_from=self.made_from)


@dataclass(frozen=True)
class CodeHistory:
    """Oldest first. The running version is among them only if it has been left before.

    A version that is set aside is not left but replaced, and so never joins them.
    """

    versions: tuple[PastVersion, ...] = ()
    left: int = 0  # the one that new code last took over from
    tried: int = 0  # the one last stepped to: if another is running, it has been set aside

    @classmethod
    def of(cls, line: Sequence[PastVersion], left: int = 0, tried: int = 0) -> CodeHistory:
        """The oldest go, to make room."""
        kept, room = [], MOST_CHARACTERS
        for count, each in enumerate(reversed(line), 1):
            room -= len(each.text) + len(each.settings) + sum(map(len, each.helpers.values()))
            if count <= 2 or (room >= 0 and count <= MOST_VERSIONS) or each.number in (left, tried):
                kept.append(each)
        return cls(tuple(reversed(kept)), left, tried)

    def lined_up(self, running: PastVersion | None) -> list[PastVersion]:
        """With the running version in its place. A new one comes after the one that it replaced."""
        number = running and running.number
        line = [
            each for each in self.versions if each.number != self.tried or each.number == number
        ]
        if running and (at := _place_of(running, line)) < len(line):
            line[at] = running._replace(dropped=line[at].dropped)
            return line
        at = next((at for at, each in enumerate(line) if each.number == self.left), len(line))
        moved = [*line[at + 1 :], *line[at : at + 1]]
        if running is None:
            return line[:at] + moved
        return [*line[:at], *(e for e in moved if e.dropped or not e.is_like(running)), running]

    def leaving(self, running: PastVersion, new: PastVersion | None) -> CodeHistory:
        """As it is once new code has taken over; itself, if that code is no different."""
        kept = json.loads(new.settings) if new else {}
        dropped = tuple(name for name in json.loads(running.settings) if name not in kept)
        if new and new.is_like(running) and not dropped:
            return self
        line = self.lined_up(running)
        line[_place_of(running, line)] = running._replace(dropped=dropped)
        return CodeHistory.of(line, left=running.number)

    def reached(self, running: PastVersion | None, by: int) -> list[PastVersion]:
        """The version that many steps away, or the last that way; then any that lie beyond it."""
        line = self.lined_up(running)
        at = _place_of(running, line)
        ahead = line[:at][::-1] if by < 0 else line[at + 1 :]
        return ahead[min(abs(by), len(ahead)) - 1 :]

    @cached_property
    def packed(self) -> np.ndarray:
        """One array, which captures can share."""
        return np.frombuffer(json.dumps([self.versions, self.left, self.tried]).encode(), np.uint8)

    @classmethod
    def unpacked(cls, array: np.ndarray) -> CodeHistory:
        rows, left, tried = json.loads(array.tobytes())
        versions = tuple(PastVersion(*row[:-1])._replace(dropped=tuple(row[-1])) for row in rows)
        history = cls(versions, left, tried)
        vars(history)["packed"] = array
        return history


def dropped_between(
    line: Sequence[PastVersion], running: PastVersion | None, target: PastVersion
) -> set[str]:
    first, last = sorted((_place_of(running, line), _place_of(target, line)))
    return {name for each in line[first:last] for name in each.dropped}


def _place_of(version: PastVersion | None, line: Sequence[PastVersion]) -> int:
    """Past the end, if it is not there."""
    found = (at for at, each in enumerate(line) if version and each.number == version.number)
    return next(found, len(line))


def _within(file: str, folders: Sequence[Path]) -> str:
    path = Path(file)
    ways = [path.relative_to(folder) for folder in folders if path.is_relative_to(folder)]
    return min(ways, key=lambda way: len(way.parts), default=Path(path.name)).as_posix()
