"""Editing a kind's file without leaving the view: in a pane of its own, or in $EDITOR."""

from __future__ import annotations

import asyncio
import os
import shlex
import subprocess
import tokenize
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult, SuspendNotSupported
from textual.binding import Binding
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import Static, TextArea

from sandbox.files import replacing
from sandbox.live.client.requester import Requester
from sandbox.live.messages import CommandName, News
from sandbox.live.source_files import keep_copy
from sandbox.repl.entry import next_indent
from sandbox.repl.showing import literal, python
from sandbox.tui.panes.drafts import Draft, Drafts, fingerprint, from_here

_TAKE_A_LINE = {"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx", "joe"}
_EDITING_KEYS = {each.key: each.action for each in Binding.make_bindings(TextArea.BINDINGS)}
_KEYS = "Ctrl-S saves, Escape closes"
_UNREADABLE = (OSError, SyntaxError, UnicodeError)

# The way to a nested world; None is wherever it is at fault.
Inside = Sequence[Sequence[int]] | None


async def _ask(link: Requester, command: CommandName, *args: Any) -> str | None:
    """A failure arrives as news."""
    # Shielded, since a link's futures are never cancelled.
    return (await asyncio.shield(asyncio.wrap_future(link.do(command, *args)))).value


async def edit_outside(
    app: App[Any], link: Requester, kind: str, line: int | None = None, inside: Inside = ()
) -> None:
    """Lend the terminal to $VISUAL or $EDITOR. The world goes on, and takes each save."""
    if (file := await _ask(link, "file_to_edit", kind, inside)) is None:
        return
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    trouble: Exception | None = None
    try:
        command = shlex.split(editor)
        if line and Path(command[0]).name in _TAKE_A_LINE:
            command.append(f"+{line}")
        with app.suspend():
            try:  # an exception that left this block would leave the view suspended
                subprocess.run([*command, file], check=False)
            except (OSError, KeyboardInterrupt) as error:
                trouble = error if isinstance(error, OSError) else None
    except (ValueError, IndexError, SuspendNotSupported) as error:
        trouble = error
    if trouble:
        link.tell(News("error", f"cannot start the editor {editor!r}: {trouble}; set $EDITOR"))


@dataclass
class _OnDisk:
    """A file as it was read, so that saving keeps its encoding and line ends."""

    text: str
    encoding: str
    newline: str

    @classmethod
    def read(cls, path: Path) -> _OnDisk:
        with tokenize.open(path) as file:
            text = file.read()
            return cls(text, file.encoding, "\r\n" if file.newlines == "\r\n" else "\n")


class _CodeArea(TextArea):
    """Python, coloured by Pygments, which is here already for the REPL."""

    _coloured: tuple[str, list[Text]] = ("", [])

    def get_line(self, line_index: int) -> Text:
        plain = super().get_line(line_index)
        if self._coloured[0] != self.text:
            self._coloured = self.text, list(python(self.text).split("\n", allow_blank=True))
        lines = self._coloured[1]
        if line_index < len(lines) and len(lines[line_index]) == len(plain):
            plain.spans = list(lines[line_index].spans)
        if not plain.plain.isprintable():  # one cell for one character, or the cursor strays
            plain.plain = "".join(c if c == "\t" or c == literal(c) else "�" for c in plain.plain)
        return plain

    async def on_key(self, event: events.Key) -> None:
        if event.key not in ("enter", "escape", *_EDITING_KEYS):
            return
        event.stop()
        event.prevent_default()
        if event.key == "enter":
            row, column = min(self.selection)
            indent = next_indent(self.document.get_line(row)[:column])
            self.replace("\n" + indent, *self.selection, maintain_selection_offset=False)
        elif event.key == "escape":
            self.post_message(EditorPane.Closed())
        else:
            # As a binding it would go by way of the app, and letters typed after it could overtake.
            await self.run_action(_EDITING_KEYS[event.key])


class EditorPane(Vertical):
    """Saving writes the file, and the watcher takes it from there, as with any editor."""

    DEFAULT_CSS = """
    EditorPane > Static { height: auto; max-height: 3; padding: 0 1; background: $panel; }
    EditorPane > #editor-outcome.reload { color: $success; }
    EditorPane > #editor-outcome.notice { color: $warning; }
    EditorPane > #editor-outcome.error { color: $error; }
    EditorPane > #editor-outcome.hint { color: $text-muted; }
    EditorPane > TextArea { height: 1fr; scrollbar-size: 0 1; }
    """
    BINDINGS = [Binding("ctrl+s", "save", "Save"), Binding("ctrl+r", "revert", "Revert")]

    class Closed(Message):
        """The user is done here. Unsaved text is kept for their return."""

    def __init__(self, link: Requester, drafts: Drafts | None = None) -> None:
        super().__init__()
        self.path: Path | None = None
        self._link, self._drafts = link, drafts or Drafts()
        self._disk = _OnDisk("", "utf-8", "\n")
        self._typed: str | None = None  # what runs, where functions were typed over the file's
        self._begun_from = ""  # the fingerprint of the code that is being edited
        self._warned_of = ""  # and of other code, which the next save may overwrite
        self._just_saved = False
        self._heading = Static()
        self._source = _CodeArea.code_editor(theme="css", soft_wrap=True, compact=True)
        self._source.cursor_blink = False
        self._outcome = Static(id="editor-outcome")

    def compose(self) -> ComposeResult:
        yield self._heading
        yield self._source
        yield self._outcome

    def on_mount(self) -> None:
        self._link.on_news.append(self._hear)

    def on_unmount(self) -> None:
        self._link.on_news.remove(self._hear)

    @property
    def unsaved(self) -> bool:
        return self._source.text != self._disk.text

    @property
    def _edited(self) -> bool:
        return self.unsaved and fingerprint(self._source.text) != self._begun_from

    @property
    def _latest(self) -> str:
        return self._typed or self._disk.text

    async def open(self, kind: str, line: int | None = None, inside: Inside = ()) -> None:
        if (file := await _ask(self._link, "file_to_show", kind, inside)) is None:
            self.post_message(self.Closed())
        else:
            await self.open_file(file, line)

    async def open_file(self, file: str, line: int | None = None) -> None:
        file = os.path.abspath(file)
        path, typed = from_here(file), await _ask(self._link, "typed_over", file)
        self._keep_draft()
        try:
            disk, draft = _OnDisk.read(path), self._drafts.get(path)
        except _UNREADABLE as error:
            self._link.tell(News("error", f"{path}: cannot be edited here: {error}"))
            self.post_message(self.Closed())
            return
        self._disk, self._typed = disk, typed
        text, self._begun_from = draft or (self._latest, fingerprint(self._latest))
        if (path, text) != (self.path, self._source.text):
            self._source.load_text(text)
        self.path = path
        if line:
            self._source.move_cursor((line - 1, 0), center=True)
        if self._edited and self._begun_from != fingerprint(self._latest):
            self._say("Your unsaved text. The code has changed since; Ctrl-R shows it.", "notice")
        elif self._edited:
            self._say("Your unsaved text. Ctrl-S saves it, Ctrl-R drops it.", "notice")
        elif typed:
            self._say("With the code that was typed. Ctrl-S puts it in the file.", "notice")
        else:
            self._say(_KEYS, "hint")
        self._show_heading()
        self.screen.set_focus(self._source)

    def _keep_draft(self) -> None:
        if self.path and self._edited:
            self._drafts.keep(self.path, Draft(self._source.text, self._begun_from))
            if why := self._drafts.unwritten.get(self.path):
                self._say(f"This text cannot be kept on disk: {why}", "error")
        elif self.path:
            self._drafts.forget(self.path)

    def action_save(self) -> None:
        if self.path is None:
            return
        text = self._source.text
        try:
            self._read_again()
            latest = fingerprint(self._latest)
            if latest not in (self._begun_from, fingerprint(text), self._warned_of):
                self._warned_of = latest
                what = (
                    "Code has been typed since" if self._typed else "The file has changed on disk"
                )
                self._say(f"{what}. Ctrl-S again overwrites it; Ctrl-R shows it.", "notice")
                return
            data = text.replace("\n", self._disk.newline).encode(self._disk.encoding)
            unseen = self._disk.text != text and fingerprint(self._disk.text) != self._begun_from
            kept = keep_copy(self.path) if unseen and self.path.exists() else None
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self.path) as file:
                file.write(data)
        except _UNREADABLE as error:
            self._say(f"not saved: {error}", "error")
            return
        self._just_saved = text != self._disk.text  # or no news of it will come
        self._disk.text, self._typed, self._begun_from = text, None, fingerprint(text)
        self._keep_draft()
        self._say("saved", "hint")
        self._show_heading()
        if kept:
            self._link.tell(News("notice", f"what {self.path.name} had is kept as {kept.name}"))

    def action_revert(self) -> None:
        with suppress(*_UNREADABLE):
            self._read_again()
        cursor, self._begun_from = self._source.cursor_location, fingerprint(self._latest)
        self._source.history.checkpoint()
        self._source.replace(self._latest, (0, 0), self._source.document.end)
        self._source.move_cursor(cursor)
        self._say("The code as it is now. Ctrl-Z brings your text back.", "hint")

    def _read_again(self) -> None:
        if self.path and self.path.exists():
            known, self._disk = self._disk.text, _OnDisk.read(self.path)
            if self._disk.text != known:  # a save takes the place of typed code
                self._typed = None

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        event.stop()
        self._keep_draft()
        self._show_heading()

    def _hear(self, news: News) -> None:
        if news.level in ("reload", "error"):
            self.call_later(self._show_news, news)  # from the link's thread

    def _show_news(self, news: News) -> None:
        if self.path is None:
            return
        if self._just_saved:  # the news itself is on the screen already
            self._just_saved, good = False, news.level == "reload"
            self._say("saved, and running" if good else "saved, but not running", news.level)
        elif self._outcome.has_class("error" if news.level == "reload" else "reload"):
            self._say(_KEYS, "hint")
        if news.level == "reload":
            self.run_worker(self._follow_the_code(self.path), exclusive=True)

    async def _follow_the_code(self, path: Path) -> None:
        begun_from = self._begun_from
        typed = await _ask(self._link, "typed_over", os.path.abspath(path))
        if (path, begun_from) != (self.path, self._begun_from):
            return  # another file has been opened meanwhile, or this one saved
        edited = self._edited
        try:
            self._read_again()
        except _UNREADABLE:
            return  # saving will say what is wrong
        self._typed = typed
        if not edited and self._latest != self._source.text:
            cursor, self._begun_from = self._source.cursor_location, fingerprint(self._latest)
            self._source.load_text(self._latest)
            self._source.move_cursor(cursor)
        self._show_heading()

    def _say(self, text: str, level: str) -> None:
        self._outcome.set_classes(level).update(Text(literal(text)))

    def _show_heading(self) -> None:
        if self.path:
            name = literal(str(Path(*self.path.parts[-2:])))
            mark = ("  ● unsaved", "yellow") if self.unsaved else ""
            self._heading.update(Text.assemble((name, "bold"), mark))
