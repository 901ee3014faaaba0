"""Which code changed last, and how: by a save, at the prompt, in a replay or by a fall back."""

from __future__ import annotations

from pathlib import PurePath

from sandbox.engine import Engine
from sandbox.live.messages import PageCode


class CodeChanges:
    def __init__(self) -> None:
        self._engine: Engine | None = None
        self._texts: dict[tuple[str, str], tuple[str, str]] = {}
        self._latest = PageCode()

    def latest(self, engine: Engine) -> PageCode:
        """Changes between two calls count as one. Until there is any, the first kind's code."""
        earlier, self._texts = self._texts, _texts_of(engine)
        if engine is not self._engine or not self._texts:
            name, text = next(iter(self._texts.values()), ("", ""))
            self._engine, self._latest = engine, PageCode(name, text, text)
            return self._latest
        changes = [
            PageCode(name, before, text)
            for key, (name, text) in self._texts.items()
            if (before := earlier.get(key, ("", ""))[1]) != text
        ]
        self._latest = changes[0] if changes else self._latest
        return self._latest


def _texts_of(engine: Engine) -> dict[tuple[str, str], tuple[str, str]]:
    """Each file's name and text, by role and module: a path changes when a file is copied."""
    texts: dict[tuple[str, str], tuple[str, str]] = {}
    for role in (role for each in engine.family() for role in each.roles.values()):
        if role.version and (role.name, "") not in texts:
            source = role.version.source
            texts[role.name, ""] = PurePath(role.file or source.name).name, source.text
            for file, text in source.helpers.items():
                name = PurePath(file).name
                texts[role.name, name] = name, text
    return texts
