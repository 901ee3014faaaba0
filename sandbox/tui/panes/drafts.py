"""The editor's unsaved text. It is kept beside its file as it is typed, so no way out loses it."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sandbox.files import replacing

_HEADING = "# Unsaved text from the sandbox's editor, begun from "


class Draft(NamedTuple):
    text: str
    begun_from: str  # the fingerprint of the text that was edited


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def from_here(file: str) -> Path:
    """Relative to the current folder if it lies within, so that it outlasts a rename of that."""
    with suppress(ValueError, OSError):
        return Path(file).relative_to(Path.cwd())
    return Path(file)


def draft_path(file: Path) -> Path:
    return file.with_name(f"{file.name}.unsaved")


class Drafts:
    """By the file that each is meant for."""

    def __init__(self) -> None:
        self.held: dict[Path, Draft] = {}  # those made or opened since the start
        self.unwritten: dict[Path, str] = {}  # why each of these is in memory alone

    def exists(self, file: Path) -> bool:
        return file in self.held or os.path.isfile(draft_path(file))

    def get(self, file: Path) -> Draft | None:
        if file not in self.held and self.exists(file):
            heading, _, text = (whole := draft_path(file).read_text("utf-8")).partition("\n")
            ours = heading.startswith(_HEADING)
            self.held[file] = Draft(text, heading[len(_HEADING) :]) if ours else Draft(whole, "")
        return self.held.get(file)

    def keep(self, file: Path, draft: Draft) -> None:
        if self.held.get(file) == draft and file not in self.unwritten:
            return
        self.held[file] = draft
        try:
            with replacing(draft_path(file), durable=False) as kept:
                kept.write(f"{_HEADING}{draft.begun_from}\n{draft.text}".encode())
            self.unwritten.pop(file, None)
        except (OSError, UnicodeError) as error:
            self.unwritten[file] = getattr(error, "strerror", None) or str(error)

    def forget(self, file: Path) -> None:
        self.unwritten.pop(file, None)
        if self.held.pop(file, None):
            with suppress(OSError):
                draft_path(file).unlink()

    def parting_words(self) -> list[str]:
        """For when the view has closed. Text that could not be kept is given in full."""
        words = []
        for file, draft in list(self.held.items()):
            self.keep(file, draft)
            if why := self.unwritten.get(file):
                words += [f"The unsaved text of {file} could not be kept ({why}):", draft.text]
            else:
                words += [f"Unsaved text is kept in {draft_path(file)}; e brings it back."]
        return words
