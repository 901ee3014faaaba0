"""The commands with which a view finds the files that it is to edit."""

from __future__ import annotations

from typing import Any

from sandbox.errors import InputError
from sandbox.live.entries.policy import Kept, command
from sandbox.live.server.kind_files import KindFile
from sandbox.live.server.player import Player
from sandbox.space.vec import Vec


class FileCommands:
    __slots__ = ()
    _player: Player

    def _file_of(self, kind: str, inside: Any) -> KindFile:
        """`inside` is the way to a nested world; None finds the kind of that name at fault."""
        engine = self._player.engine
        if inside is None:
            found = [each for each in engine.family() if kind in each.roles]
            engine = max(found, key=lambda each: bool(each.problems.of(kind)), default=engine)
        for place in inside or ():
            if Vec(*place) not in engine.inner:
                raise InputError(f"there is no world at {tuple(place)}")
            engine = engine.inner[Vec(*place)]
        return KindFile(self._player, engine, engine.roles.named(kind))

    @command(Kept.AT_ONCE)
    def file_to_edit(self, kind: str, inside: Any = ()) -> str:
        return self._file_of(kind, inside).path()

    @command(Kept.AT_ONCE)
    def file_to_show(self, kind: str, inside: Any = ()) -> str:
        """As `file_to_edit`, but typed code stays out of the kind's own file until it is saved."""
        file = self._file_of(kind, inside)
        return file.role.file if file.role.file and file.typed_text() else file.path()

    def typed_over(self, path: str) -> str | None:
        """The running text, if it is this file's with functions typed over it."""
        for engine in self._player.engine.family():
            for role in engine.roles.values():
                if role.file == path and (
                    text := KindFile(self._player, engine, role).typed_text()
                ):
                    return text
        return None
