"""Which code changed last, and how: by a save, at the prompt, in a replay or by a fall back."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from operator import length_hint
from pathlib import PurePath
from typing import NamedTuple

from sandbox.engine import Engine
from sandbox.live.messages import ChangedText, PageCode
from sandbox.live.source_files import with_constant

LONGEST_VALUE = 200  # characters of a parameter's, beyond which the file's own is shown
LONGEST_TEXT = 100_000  # characters; comparing more would hold up a view


class _Text(NamedTuple):
    name: str = ""
    source: str = ""
    values: tuple[tuple[str, str], ...] = ()  # that the user has set, as Python
    version: int = 0
    file: str = ""


class CodeChanges:
    def __init__(self) -> None:
        self._engine: Engine | None = None
        self._texts: dict[tuple[str, str], _Text] = {}
        self._latest = _Text(), _Text()
        self._taken: dict[tuple[str, str], _Text] = {}  # as a view knows them

    def follow(self, engine: Engine) -> None:
        """Changes between two calls count as one. Until there is any, the first kind's code."""
        earlier, self._texts = self._texts, _texts_of(engine)
        if engine is not self._engine:
            self._taken = self._texts | _preset_of(engine)
        if engine is not self._engine or not self._texts:
            first = next(iter(self._texts.values()), _Text())
            self._engine, self._latest = engine, (first, first)
            return
        pairs = ((earlier.get(key, _Text()), now) for key, now in self._texts.items())
        changes = ((a, b) for a, b in pairs if (a.source, a.values) != (b.source, b.values))
        self._latest = next(changes, self._latest)

    def take_changes(self, engine: Engine) -> list[ChangedText]:
        """To the texts of code and preset, since the last call. Another world is no change."""
        self.follow(engine)
        earlier, self._taken = self._taken, self._texts | _preset_of(engine)
        changes: dict[str, ChangedText] = {}
        for key, now in self._taken.items():
            before = earlier.get(key, _Text())
            longest = max(len(before.source), len(now.source))
            if before.source != now.source and longest <= LONGEST_TEXT and now.file not in changes:
                note = self._note(key[0], before, now) if now.version else ""
                changes[now.file] = ChangedText(now.file, before.source, now.source, note)
        return list(changes.values())

    def _note(self, role: str, before: _Text, now: _Text) -> str:
        """It names the kind if others that share the file run another text."""
        apart = any(e.file == now.file and e.source != now.source for e in self._taken.values())
        return f"{f'{role} ' * apart}{'back to ' * (now.version < before.version)}v{now.version}"

    def latest(self) -> PageCode:
        before, now = self._latest
        undone = ": the last change is undone" * (now.version < before.version)
        return PageCode(now.name + undone, _as_it_runs(before), _as_it_runs(now))


@lru_cache(maxsize=4)
def _as_it_runs(text: _Text) -> str:
    source = text.source
    for name, value in text.values:
        with suppress(SyntaxError):  # not every value's repr is Python
            source = with_constant(source, name, value) or source
    return source


def _texts_of(engine: Engine) -> dict[tuple[str, str], _Text]:
    """By role and module, since a path changes when a file is copied."""
    texts: dict[tuple[str, str], _Text] = {}
    for role in (role for each in engine.family() for role in each.roles.values()):
        if (version := role.version) and (role.name, "") not in texts:
            source, given = version.source, version.parameters.overrides.items()
            short = ((k, v) for k, v in given if length_hint(v) <= LONGEST_VALUE)
            values = tuple((k, text) for k, v in short if len(text := repr(v)) <= LONGEST_VALUE)
            file = role.file or source.name
            texts[role.name, ""] = _Text(
                PurePath(file).name, source.text, values, version.number, file
            )
            for file, text in source.helpers.items():
                name = PurePath(file).name
                texts[role.name, name] = _Text(name, text, (), version.number, file)
    return texts


def _preset_of(engine: Engine) -> dict[tuple[str, str], _Text]:
    """For the performer's view. The audience is shown only code."""
    file, text = engine.origin.get("path"), engine.origin.get("text", "")
    return {("", ""): _Text(source=text.replace("\r\n", "\n"), file=file)} if file else {}
