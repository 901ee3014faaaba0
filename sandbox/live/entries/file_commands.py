"""The commands with which a view finds the files that it is to edit, and makes new ones."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sandbox.engine import Cause, Engine, Role
from sandbox.errors import InputError
from sandbox.live.entries.policy import Kept, command
from sandbox.live.server.kind_files import KindFile
from sandbox.live.server.player import Player
from sandbox.space.vec import Vec

if TYPE_CHECKING:
    from sandbox.live.entries.world_files import WorldFiles


def files_of(player: Player, engine: Engine) -> WorldFiles:
    from sandbox.live.entries.world_files import WorldFiles  # writing TOML is slow to import

    return WorldFiles(player, engine)


class FileCommands:
    __slots__ = ()
    _player: Player

    def _engine_at(self, inside: Any) -> Engine:
        """`inside` is the way to a nested world."""
        engine = self._player.engine
        for place in inside:
            if Vec(*place) not in engine.inner:
                raise InputError(f"there is no world at {tuple(place)}")
            engine = engine.inner[Vec(*place)]
        return engine

    def _role_at(self, kind: str, inside: Any) -> tuple[Engine, Role]:
        """With `inside` as None, it finds the kind of that name at fault."""
        engine = self._engine_at(inside or ())
        if inside is None:
            found = [each for each in engine.family() if kind in each.roles]
            engine = max(found, key=lambda each: bool(each.problems.of(kind)), default=engine)
        return engine, engine.roles.named(kind)

    def _file_in_the_way(self, kind: str) -> str | None:
        """For an error that keeps a world from opening, or a saved preset from applying."""
        player = self._player
        for problem in player.engine.problems.of(Cause.REQUEST) if player.unopened else ():
            if problem.kind == kind and kind not in player.engine.roles:
                return problem.file
        for engine in player.engine.family():
            if any(each.kind == kind for each in engine.problems.of(Cause.PRESET)):
                return str(files_of(self._player, engine).at_fault())
        return None

    @command(Kept.AT_ONCE)
    def file_to_edit(self, kind: str, inside: Any = ()) -> str:
        if path := self._file_in_the_way(kind):
            return path
        engine, role = self._role_at(kind, inside)
        return files_of(self._player, engine).kind_file(role)

    @command(Kept.AT_ONCE)
    def file_to_show(self, kind: str, inside: Any = ()) -> str:
        """As `file_to_edit`, but typed code stays out of the kind's own file until it is saved."""
        if path := self._file_in_the_way(kind):
            return path
        engine, role = self._role_at(kind, inside)
        if role.file and KindFile(self._player, engine, role).typed_text():
            return role.file
        return files_of(self._player, engine).kind_file(role)

    @command(Kept.AT_ONCE)
    def preset_to_edit(self, inside: Any = ()) -> str:
        return str(files_of(self._player, self._engine_at(inside)).preset())

    @command(Kept.AT_ONCE, quiet=True)
    def new_kind(self, name: str, inside: Any = ()) -> str:
        """Add it to the preset, and give the path of its behaviour."""
        return str(files_of(self._player, self._engine_at(inside)).add_kind(name))

    def typed_over(self, path: str) -> str | None:
        """The running text, if it is this file's with functions typed over it."""
        for engine in self._player.engine.family():
            for role in engine.roles.values():
                if role.file == path and (
                    text := KindFile(self._player, engine, role).typed_text()
                ):
                    return text
        return None
