"""What text, Enter and Tab do at the prompt, whether a person types them or a paste brings them.

Without bracketed paste the two are the same keys. What tells them apart is the line after
`def f():`. A person takes the indent that is offered, and a paste brings its own. From there the
entry is taken *as written*: nothing is indented for it, and a block ends at the next statement.

Time matters only where the keys cannot: a blank line and then nothing more also ends a block.
Should more of that block come after all, it is joined to the block and never runs alone.
"""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_focus, has_selection
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from sandbox.live.logical_lines import LogicalLine, logical_lines
from sandbox.repl import entry
from sandbox.repl.completer import LiveCompleter
from sandbox.repl.entry import INDENT

# Seconds between two keys.
AT_ONCE = 0.02  # quicker than fingers
APART = 0.1  # no longer one piece of a paste
QUIET = 0.3  # after a blank line, before a block runs
LONG_QUIET = 2.0  # the same, for one that is unfinished, or may be and cannot run twice
LATE = 3.0  # more likely another paste than the rest of this one

ALREADY_RUN = "not run: the start of this block ran before the rest came. ↑ has all of it."


class _Sent(NamedTuple):
    """The last entry, while lines that belong to it may still come."""

    text: str
    first: LogicalLine
    ended_by_hand: bool
    repeatable: bool


@dataclass
class _Unsent:
    """What is known of the entry in the buffer."""

    way: Literal["unknown", "by hand", "as written"] = "unknown"
    offered: Document | None = None  # the buffer just after an indent was offered
    offered_body: bool = False  # that indent was for a block's first line
    other_lines: tuple[str, str] | None = None  # as these keys left them; else it was edited
    began_after: float = 0.0  # seconds without a key
    in_pieces: bool = False
    after_block: bool = False
    partly_run: bool = False  # its start has run already


class Typing:
    def __init__(
        self, buffer: Buffer, completer: LiveCompleter, say: Callable[[str], None]
    ) -> None:
        self._buffer, self._completer, self._say = buffer, completer, say
        self._unsent = _Unsent()
        self._sent: _Sent | None = None
        self._cut_body: LogicalLine | None = None  # a statement that has just ended a block
        self._key_at = self._text_at = 0.0
        self._gap = 0.0  # before the latest key
        self._tabs: tuple[Document, int] | None = None  # pressed there, and taken to complete
        self._quiet: asyncio.TimerHandle | None = None

    def bindings(self) -> KeyBindings:
        keys = KeyBindings()
        typing = has_focus(self._buffer)
        inserting = typing & ~has_selection

        @Condition
        def in_indent() -> bool:
            document = self._buffer.document
            return document.cursor_position > 0 and not document.current_line_before_cursor.strip()

        @keys.add(Keys.Any, filter=inserting, save_before=lambda event: not event.is_repeat)
        def characters(event: KeyPressEvent) -> None:
            text, waiting = event.data * event.arg, event.key_processor.input_queue
            while waiting and len(waiting[0].key) == 1:  # each key by itself makes a paste slow
                text += waiting.popleft().data
            self._press(self._text, text)

        @keys.add(Keys.BracketedPaste, filter=inserting)
        def paste(event: KeyPressEvent) -> None:
            self._press(self._text, event.data.replace("\r\n", "\n").replace("\r", "\n"))

        @keys.add("enter", filter=typing)
        @keys.add("c-j", filter=typing)
        def enter(event: KeyPressEvent) -> None:
            pressed = [press.key for press in event.previous_key_sequence + event.key_sequence]
            if pressed != [Keys.ControlM, Keys.ControlJ]:  # one line end
                self._press(self._enter)

        @keys.add("c-d", filter=typing & Condition(self._only_awaits_quiet))
        def end(event: KeyPressEvent) -> None:
            self._send()
            event.key_processor.feed(event.key_sequence[0], first=True)

        @keys.add("c-o", filter=typing)
        def open_line(event: KeyPressEvent) -> None:
            self._press(self._open_line_by_hand)

        @keys.add("tab", filter=inserting)
        def tab(event: KeyPressEvent) -> None:
            self._press(self._tab)

        @keys.add("backspace", filter=inserting & in_indent)
        def dedent(event: KeyPressEvent) -> None:
            before = self._buffer.document.current_line_before_cursor
            self._buffer.delete_before_cursor(
                (len(before) - 1) % len(INDENT) + 1 if before.endswith(" ") else 1
            )

        return keys

    def clear(self) -> None:
        self._buffer.reset()
        self._unsent, self._sent, self._tabs = _Unsent(), None, None

    def _press(self, action: Callable[..., None], *text: str) -> None:
        buffer, now = self._buffer, asyncio.get_running_loop().time()
        self._gap, self._key_at = now - self._key_at, now
        if self._quiet:
            self._quiet.cancel()
        if not buffer.text:
            self._unsent, self._text_at = _Unsent(began_after=self._gap), now
        elif self._other_lines() != self._unsent.other_lines:
            self._unsent = _Unsent("by hand")
        if self._tabs and not self._tab_was_text():
            self._tabs = None
        elif self._tabs and action != self._tab:
            (buffer.document, count), self._tabs = self._tabs, None
            self._completer.wanted, buffer.complete_state = False, None
            buffer.insert_text("\t" * count)
        action(*text)
        self._unsent.other_lines = self._other_lines() if buffer.text else None
        if self._unsent.way != "by hand" and "\n" in buffer.text:
            self._wait(QUIET)

    def _other_lines(self) -> tuple[str, str]:
        """The lines above the cursor's, and all that follows the cursor."""
        document = self._buffer.document
        return document.text_before_cursor.rpartition("\n")[0], document.text_after_cursor

    # Text

    def _text(self, text: str) -> None:
        buffer, unsent = self._buffer, self._unsent
        unsent.in_pieces |= self._key_at - self._text_at > APART
        self._text_at = self._key_at
        if text[:1].isspace() and self._brings_its_indent():
            buffer.delete_before_cursor(buffer.document.cursor_position_col)
            unsent.way = "as written"
        elif self._at_the_offer() and unsent.offered_body and not text.startswith("#"):
            unsent.way = "by hand"
        if "\n" in text:  # a bracketed paste, which waits for Enter and is one entry
            unsent.way = "by hand"
        unsent.offered = None
        buffer.insert_text(text)

    def _at_the_offer(self) -> bool:
        return self._unsent.offered is not None and self._unsent.offered == self._buffer.document

    def _brings_its_indent(self) -> bool:
        unsent = self._unsent
        if not self._at_the_offer():
            return not self._buffer.text
        return unsent.way != "by hand" or unsent.offered_body or self._gap < AT_ONCE

    # Tab

    def _tab(self) -> None:
        buffer = self._buffer
        if self._tabs:
            self._tabs = self._tabs[0], self._tabs[1] + 1
            return
        self._send_what_has_ended(line_is_whole=False)
        before, as_written = buffer.document.current_line_before_cursor, self._as_written
        if not before.strip():
            self._text("\t" if as_written or self._brings_its_indent() else INDENT)
        elif as_written and (self._gap < APART or not re.search(r"\.\w*$", before)):
            self._text("\t")
        elif buffer.complete_state:
            buffer.complete_next()
        else:
            self._tabs, self._completer.wanted = (buffer.document, 1), True
            buffer.start_completion(insert_common_part=True)

    def _tab_was_text(self) -> bool:
        """It was, if the next key did not wait to see the completion."""
        assert self._tabs
        unanswered = self._completer.wanted and self._buffer.document == self._tabs[0]
        return unanswered or self._gap < AT_ONCE and bool(self._buffer.text)

    # Enter

    @property
    def _as_written(self) -> bool:
        return self._unsent.way == "as written"

    def _enter(self) -> None:
        buffer = self._buffer
        after = buffer.document.text_after_cursor.rstrip()
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif self._unsent.way != "by hand" and not after:
            self._end_the_line()
        elif not self._as_written and "\n" not in after and entry.is_whole(buffer.text):
            self._send()
        else:
            self._open_line()

    def _end_the_line(self) -> None:
        buffer = self._buffer
        self._join_what_was_sent()
        self._send_what_has_ended(line_is_whole=True)
        lines = logical_lines(buffer.text)
        if not lines:
            buffer.validate_and_handle()  # a blank line or a comment may be inside what was sent
        elif len(lines) > 1 or lines[0].open or entry.is_block(lines[0]):
            if len(lines) == 1 and "\n" not in buffer.text and entry.is_whole(buffer.text):
                self._send(may_go_on=True)  # a mistake, to be shown at once
            else:
                self._open_line()
        else:
            cut_body = lines[0] if self._unsent.after_block else None
            self._send(may_go_on=entry.syntax_of(buffer.text) != "good")
            self._cut_body = cut_body

    def _open_line_by_hand(self) -> None:
        self._unsent.way = "by hand"
        self._open_line()

    def _open_line(self) -> None:
        buffer, unsent = self._buffer, self._unsent
        line = buffer.document.current_line_before_cursor
        last = (logical_lines(buffer.document.text_before_cursor) or [LogicalLine(0, "", "")])[-1]
        unsent.offered_body = not last.open and last.code.endswith(":")
        if unsent.offered_body:
            indent = last.indent + INDENT
        elif self._as_written or last.open == "string" and unsent.way != "by hand":
            indent = ""
        elif last.open or line.lstrip()[:1] in ("", "#"):
            indent = entry.next_indent(line)
        else:
            indent = entry.next_indent(last.indent + last.code)
        if self._at_the_offer() and unsent.way != "by hand":  # a blank line stays blank
            buffer.delete_before_cursor(len(line))
        buffer.insert_text("\n" + indent)
        unsent.offered = buffer.document

    # Where an entry that may be a paste ends

    def _send_what_has_ended(self, *, line_is_whole: bool) -> None:
        if self._unsent.way == "by hand" or not self._buffer.document.is_cursor_at_the_end:
            return
        lines = logical_lines(self._buffer.text)
        start = entry.second_statement(lines)
        if start and (line_is_whole or not entry.may_become_a_clause(lines[-1])):
            self._send(start)
            self._unsent.after_block = True

    def _wait(self, seconds: float) -> None:
        document = self._buffer.document

        def go_on() -> None:
            if self._buffer.document == document:
                self._when_quiet(seconds)

        self._quiet = asyncio.get_running_loop().call_later(seconds, go_on)

    def _only_awaits_quiet(self) -> bool:
        entered, _, begun = self._buffer.text.rpartition("\n")
        blank = not (entered.rpartition("\n")[2] + begun).strip()
        at_the_end = self._unsent.way != "by hand" and self._buffer.document.is_cursor_at_the_end
        return at_the_end and blank and bool(logical_lines(entered)) and entry.is_whole(entered)

    def _when_quiet(self, waited: float) -> None:
        self._send_what_has_ended(line_is_whole=False)
        if not self._only_awaits_quiet():
            return
        entered = self._buffer.text.rpartition("\n")[0]
        safe = not self._as_written or self._ended_by_hand() or self._is_repeatable(entered)
        if waited >= LONG_QUIET or safe and entry.syntax_of(entered) != "unfinished":
            self._send(may_go_on=True)
        else:
            self._wait(LONG_QUIET)

    def _ended_by_hand(self) -> bool:
        """The text came in one piece, and the last Enter by itself."""
        return not self._unsent.in_pieces and self._key_at - self._text_at > APART

    def _is_repeatable(self, text: str) -> bool:
        """Whether running its start, and later all of it, is as good as running it once."""
        return entry.is_definition(logical_lines(text)[0]) or entry.syntax_of(text) != "good"

    def _send(self, end: int | None = None, *, may_go_on: bool = False) -> None:
        """Run the buffer, or its text up to `end`. The rest begins the next entry."""
        buffer, partly_run = self._buffer, self._unsent.partly_run
        text = buffer.text[:end]
        rest = buffer.text[len(text) :]
        self._sent = self._cut_body = None
        if may_go_on:
            repeatable = self._is_repeatable(text) and not partly_run
            above, _, last = text.rpartition("\n")
            earlier = text if last.strip() else above
            self._sent = _Sent(earlier, logical_lines(text)[0], self._ended_by_hand(), repeatable)
        buffer.text = text.rstrip()
        if partly_run:
            buffer.reset(append_to_history=True)
            self._say(ALREADY_RUN)
        else:
            buffer.validate_and_handle()
        buffer.insert_text(rest)
        self._unsent = _Unsent("as written" if rest[:1].isspace() else "unknown")
        self._unsent.other_lines = self._other_lines() if rest else None

    def _join_what_was_sent(self) -> None:
        """Put the start of a block back, if the buffer turns out to hold more of it."""
        buffer, unsent = self._buffer, self._unsent
        if not (self._sent or self._cut_body) or not (lines := logical_lines(buffer.text)):
            return
        sent, cut_body, self._sent, self._cut_body = self._sent, self._cut_body, None, None
        if cut_body and unsent.began_after < APART and entry.is_stray(cut_body, lines[0]):
            earlier = f"{cut_body.indent}..."  # an IndentationError, as in a file
        elif sent and entry.belongs_to(sent.first, lines[0]):
            # A new paste may be indented as a whole. One sign of that is not enough.
            signs = sent.ended_by_hand, entry.is_definition(lines[0]), unsent.began_after > LATE
            if sum(signs) > 1:
                return
            earlier, unsent.partly_run = sent.text, not sent.repeatable
        else:
            return
        buffer.document = Document(f"{earlier}\n{buffer.text}")
        unsent.way, unsent.in_pieces = "as written", True
