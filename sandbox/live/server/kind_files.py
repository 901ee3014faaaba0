"""The file in which a kind's running code can be edited, made if there is none.

Neither the running text nor any file of the user's is lost on the way.
"""

from __future__ import annotations

from pathlib import Path

from sandbox.api.opening.origin import Origin
from sandbox.api.world import world_of
from sandbox.behaviour.source import is_on_disk
from sandbox.engine import Engine, Role
from sandbox.errors import BehaviourError
from sandbox.files import numbered, write_text
from sandbox.formats import skeletons
from sandbox.formats.workspace import making
from sandbox.live import source_files
from sandbox.live.server.player import Player
from sandbox.live.source_files import WORKSPACE, is_bundled, text_of


class KindFile:
    def __init__(self, player: Player, engine: Engine, role: Role) -> None:
        self._player, self._engine, self.role = player, engine, role
        source = role.version.source if role.version else None
        self._text = (
            source.text if source else skeletons.behaviour(has_agents=role.kind is not None)
        )
        self._helpers = source.helpers if source else {}
        self._typed = _is_typed(role)
        self._sharing = [
            each
            for each in engine.roles.values()
            if role.file and each.file == role.file and each is not role
        ]
        # A snapshot or a recording runs its own copy of a file that has changed since.
        self._own_copy = any(map(player.passes_over, filter(None, [role.file, *self._helpers])))

    def typed_text(self) -> str | None:
        """The running text, if it is the kind's own file with functions typed over it."""
        role = self.role
        if not (self._typed and role.file) or self._own_copy or self._is_being_mended():
            return None
        texts = (each.version and each.version.source.text for each in self._sharing)
        if is_bundled(Path(role.file)) or any(text != self._text for text in texts):
            return None
        return self._text if text_of(role.file) not in (None, self._text) else None

    def path(self) -> str:
        """Of a file that has the running text, or a save of the user's that is to replace it."""
        role, old = self.role, self.role.file
        there = old is not None and text_of(old) is not None
        current = there and not self._own_copy and (not self._typed or self._is_being_mended())
        if old and current and not is_bundled(Path(old)) and all(map(text_of, self._helpers)):
            return old
        copied: set[str] = set()
        with self._player.editing("reload", f"{role.name} follows a file in the workspace"):
            if old and self.typed_text():
                kept = source_files.keep_copy(Path(old))
                write_text(path := Path(old), self._text)
                note = f"{path.name} now has the code that was typed; it was as {kept.name} is"
            elif old and current and is_bundled(Path(old)):
                bundled = filter(is_bundled, map(Path, self._helpers))
                path, note = source_files.workspace_copy(Path(old), list(bundled)), ""
                copied = {each for each in (old, *self._helpers) if is_bundled(Path(each))}
            else:
                path = self._write(wanted := self._usual_path())
                note = f"{role.name} now follows {path}, which has its running code; "
                note = f"{note}{wanted.name} differs, and is as it was" if path != wanted else ""
            self._follow(path)
            if self._preset_has_none():
                way = f"the preset gives {role.name} no behaviour; to run {path.name} next time too"
                self._engine.notices.say(f"{way}, save the world as a recipe (.toml)")
            if note:
                self._engine.notices.say(note.replace(f"{Path.cwd()}/", ""))
        self._share(copied)
        return str(path)

    def _share(self, copied: set[str]) -> None:
        """Whatever else runs or imports one of these bundled files turns to its copy too."""
        for engine in self._player.engine.family():
            for role in list(engine.roles.values()):
                other = KindFile(self._player, engine, role)
                if not role.file or role is self.role or other._typed or other._own_copy:
                    continue
                if is_bundled(Path(role.file)) and copied & {role.file, *other._helpers}:
                    other.path()
                elif copied & {*other._helpers} and not other._is_being_mended():
                    with self._player.editing("reload", f"{role.name} imports from the workspace"):
                        other._follow(Path(role.file))

    def _preset_has_none(self) -> bool:
        kind = Origin.of(self._engine).file.preset.kinds.get(self.role.name)
        return kind is not None and kind.behaviour == ""

    def _is_being_mended(self) -> bool:
        """The file has a save that is newer than the running code: set aside, or on its way."""
        role = self.role
        assert role.file
        failed = any(each.file == role.file for each in self._engine.problems.of(role.name))
        return failed or text_of(role.file) != role.seen.get(role.file)

    def _usual_path(self) -> Path:
        role = self.role
        if role.file is None or (self._typed and self._sharing):
            return (WORKSPACE / f"{Path(role.name).name}.py").absolute()
        own = Path(role.file)
        here = own.exists() or own.resolve().is_relative_to(Path.cwd())
        return own if here and not is_bundled(own) else (WORKSPACE / own.name).absolute()

    def _write(self, wanted: Path) -> Path:
        """There, or else under the first name at which nothing is in the way."""
        followers = self._followers()
        roles = self._engine.roles.values()
        taken = {each.file for each in roles if each not in followers}
        if self.role.version is None and str(wanted) not in taken and text_of(wanted):
            return wanted  # the user has written this kind a behaviour already
        helpers = self._helpers_beside(wanted.parent)
        # A module is imported by its name, so one that differs needs a folder of its own.
        apart = not _fit(helpers) or any(map(self._player.passes_over, self._helpers))
        for stem in numbered(wanted.stem, "_", first=2 if apart else 1):
            path = wanted.parent / stem / wanted.name if apart else wanted.with_stem(stem)
            texts = self._helpers_beside(path.parent) | {path: self._text}
            if str(path) not in taken and _fit(texts):
                break
        for file, text in texts.items():
            if text_of(file) is None and not (file.exists() and not text.strip()):
                with making(file):
                    write_text(file, text)
        return path

    def _helpers_beside(self, folder: Path) -> dict[Path, str]:
        """Where each imported module is to be, unless it can be imported from where it is."""
        homes = self.role.version.folders if self.role.version else []
        texts = {}
        for file, text in self._helpers.items():
            path = Path(file)
            home = next((each for each in homes if path.is_relative_to(each)), path.parent)
            found = home in self._engine.behaviours.folders and text_of(path) == text
            if is_bundled(path) or not found:
                texts[folder / path.relative_to(home)] = text
        return texts

    def _followers(self) -> list[Role]:
        return [self.role, *(e for e in self._sharing if not (self._typed or _is_typed(e)))]

    def _follow(self, path: Path) -> None:
        role, notices = self.role, self._engine.notices
        if role.version and (objects := role.version.source.objects):
            notices.say(f"{path.name} has no text for {', '.join(objects)}, made at the prompt")
        if self._typed and self._sharing and role.function("update"):
            notices.say(f"update now runs once for {path.name} and once for the file it was in")
        for each in self._followers():
            try:
                world_of(self._engine).set_behaviour(each.name, path)
            except BehaviourError as error:  # the user's own file, and all the more in need
                each.file = str(path)
                self._player.tell("error", str(error))


def _is_typed(role: Role) -> bool:
    return role.version is not None and not is_on_disk(role.version.source.file)


def _fit(texts: dict[Path, str]) -> bool:
    return all(text_of(path) in (None, text) for path, text in texts.items())
