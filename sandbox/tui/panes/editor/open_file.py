"""A file that is being edited: what is on disk, what runs, and what the edit was begun from."""

from __future__ import annotations

import re
import tokenize
from pathlib import Path

from sandbox.files import replacing
from sandbox.live.source_files import keep_copy
from sandbox.tui.panes.drafts import Draft, Drafts, fingerprint

UNREADABLE = (OSError, SyntaxError, UnicodeError)
_TAKEN_FOR_A_LINE_END = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")  # by Textual


class OpenFile:
    """Making one, and whatever reads or writes, may raise any of `UNREADABLE`."""

    def __init__(self, path: Path, typed: str | None, drafts: Drafts) -> None:
        self.path, self._drafts = path, drafts
        self._read()
        self.typed = typed  # what runs, where that has taken the place of the file's text
        self.text, self._begun_from = drafts.get(path) or (self.latest, fingerprint(self.latest))
        self._warned_of = ""  # the fingerprint of other code, which the next save may overwrite

    def _read(self) -> None:
        with tokenize.open(self.path) as file:
            text = file.read()
            if odd := _TAKEN_FOR_A_LINE_END.search(text):
                line = text.count("\n", 0, odd.start()) + 1
                raise UnicodeError(f"line {line} has {odd[0]!r}, which would become a line end")
            self.on_disk, self._encoding = text, file.encoding
            self._newline = "\r\n" if file.newlines == "\r\n" else "\n"

    @property
    def latest(self) -> str:
        return self.typed or self.on_disk

    @property
    def unsaved(self) -> bool:
        return self.text != self.on_disk

    @property
    def edited(self) -> bool:
        return self.unsaved and fingerprint(self.text) != self._begun_from

    @property
    def outdated(self) -> bool:
        """Whether the code has changed since the edit was begun."""
        return self._begun_from != fingerprint(self.latest)

    def read_again(self) -> None:
        if self.path.exists():
            known = self.on_disk
            self._read()
            if self.on_disk != known:  # a save takes the place of typed code
                self.typed = None

    def begin_again(self) -> None:
        self.text, self._begun_from = self.latest, fingerprint(self.latest)

    def follow(self, typed: str | None) -> None:
        """Take up the code as it is now, unless that would lose an edit."""
        edited = self.edited
        self.read_again()
        self.typed = typed
        if not edited:
            self.begin_again()

    def keep_draft(self) -> str | None:
        """Why the text could not be kept, if it could not."""
        if self.edited:
            self._drafts.keep(self.path, Draft(self.text, self._begun_from))
        else:
            self._drafts.forget(self.path)
        return self._drafts.unwritten.get(self.path)

    def warns_before_saving(self) -> bool:
        """True once for each change that a save would overwrite unseen."""
        self.read_again()
        latest = fingerprint(self.latest)
        if latest in (self._begun_from, fingerprint(self.text), self._warned_of):
            return False
        self._warned_of = latest
        return True

    def save(self) -> Path | None:
        """With the file's encoding and line ends. Gives the copy, if its text had to be kept."""
        data = self.text.replace("\n", self._newline).encode(self._encoding)
        unseen = self.unsaved and fingerprint(self.on_disk) != self._begun_from
        kept = keep_copy(self.path) if unseen and self.path.exists() else None
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path) as file:
            file.write(data)
        self.on_disk, self.typed, self._begun_from = self.text, None, fingerprint(self.text)
        return kept
