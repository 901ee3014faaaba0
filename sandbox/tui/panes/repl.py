"""The REPL as a pane: prompt_toolkit edits and draws off screen, and this widget shows it."""

from __future__ import annotations

import asyncio
import signal
import threading
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from prompt_toolkit.application import create_app_session
from prompt_toolkit.data_structures import Size
from prompt_toolkit.input import DummyInput
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import DummyOutput
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.strip import Strip
from textual.widget import Widget

from sandbox.live.client.requester import Requester
from sandbox.live.messages import News
from sandbox.repl.prompt import BANNER, STYLE, Prompt
from sandbox.repl.showing import show_news

SCROLLBACK = 3000  # lines
_LEFT_TO_THE_APP = {"escape", "ctrl+q", "ctrl+p", "ctrl+z", "ctrl+backslash"}
_NAMED_KEYS = {"enter": "c-m", "tab": "c-i", "backspace": "c-h"}
_PROMPT_KEYS = {key.value: key for key in Keys if not key.value.startswith("f")}
_ANSI_NAMES = {"gray": "white", "white": "bright_white"}


class _Line(NamedTuple):
    text: Text
    is_news: bool


class _NoInput(DummyInput):
    """Keys are fed straight to the key processor, so this only has to stay open."""

    @property
    def closed(self) -> bool:
        return False


class _OffScreen(DummyOutput):
    def __init__(self, pane: Widget) -> None:
        self._pane = pane

    def get_size(self) -> Size:
        return Size(rows=max(1, self._pane.size.height), columns=max(8, self._pane.size.width))

    def get_rows_below_cursor_position(self) -> int:
        return self.get_size().rows


def _colour(name: str | None) -> str | None:
    if not name or name.endswith("default"):
        return None
    if not name.startswith("ansi"):
        return f"#{name}"
    name = name.removeprefix("ansi")
    return _ANSI_NAMES.get(name, name.replace("bright", "bright_"))


@lru_cache(maxsize=512)
def _style(classes: str) -> Style:
    look = STYLE.get_attrs_for_style_str(classes)
    marked = look.reverse or "class:selected" in classes or "completion.current" in classes
    return Style(color=_colour(look.color), bgcolor=_colour(look.bgcolor), bold=look.bold or marked)


class ReplPane(Widget, can_focus=True):
    """A transcript with the prompt at its foot."""

    DEFAULT_CSS = "ReplPane { height: 10; }"

    def __init__(self, link: Requester) -> None:
        super().__init__()
        self._link = link
        self._transcript = deque([_Line(Text(BANNER, "dim"), False)], maxlen=SCROLLBACK)
        self._scrolled = 0  # lines of transcript below the pane
        self._rows: list[Strip] | None = None  # what is showing, until something changes
        self._early: list[KeyPress] = []  # pressed before the prompt was running
        self._prompt = Prompt(
            link, self._add, self._say_how_to_leave, input=_NoInput(), output=_OffScreen(self)
        )
        self._prompt.app.terminal_size_polling_interval = None
        self._prompt.app.after_render += lambda _: self._redraw()

    @property
    def text(self) -> str:
        """What the pane shows."""
        return "\n".join(self.render_line(y).text.rstrip() for y in range(self.size.height))

    def on_mount(self) -> None:
        for news in list(self._link.news):
            self._hear(news)
        self._link.on_news.append(self._hear)
        self.run_worker(self._run_prompt(), name="prompt")

    def on_unmount(self) -> None:
        self._link.on_news.remove(self._hear)

    async def _run_prompt(self) -> None:
        app = self._prompt.app
        on_resize = signal.getsignal(signal.SIGWINCH)

        def started() -> None:
            # prompt_toolkit has taken the terminal's resize signal, which is Textual's.
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGWINCH, on_resize)
            self._feed(*self._early)

        asyncio.get_running_loop().call_soon(started)  # once `run_async` first waits
        with create_app_session(app.input, app.output):
            await app.run_async(handle_sigint=False, set_exception_handler=False)

    def _in_prompt(self, action: Callable[[], object]) -> None:
        app = self._prompt.app
        if app.is_running and app.context:
            with self._prompt.carrying_on("a key"):
                app.context.copy().run(action)
            app.invalidate()

    def _feed(self, *presses: KeyPress) -> None:
        app = self._prompt.app
        if not app.is_running:
            self._early += presses
            return
        app.key_processor.feed_multiple(list(presses))
        self._in_prompt(app.key_processor.process_keys)

    def on_key(self, event: events.Key) -> None:
        buffer = self._prompt.buffer
        name = event.key.replace("ctrl+", "c-").replace("shift+", "s-")
        key = _PROMPT_KEYS.get(_NAMED_KEYS.get(name, name))
        if event.key in ("pageup", "pagedown"):
            self._scroll((self.size.height - 1) * (1 if event.key == "pageup" else -1))
        elif event.key == "escape" and buffer.complete_state:
            self._in_prompt(buffer.cancel_completion)
        elif event.key == "ctrl+l":
            self._transcript.clear()
            self._redraw()
        elif event.key.startswith("alt+") and (len(event.key) == 5 or event.key == "alt+enter"):
            second = Keys.ControlM if event.key == "alt+enter" else event.key[-1]
            self._feed(KeyPress(Keys.Escape), KeyPress(second))
        elif event.character and (event.is_printable or event.character >= "\xa0"):
            self._scrolled = 0
            self._feed(KeyPress(event.character))
        elif key and event.key not in _LEFT_TO_THE_APP:
            self._scrolled = 0
            self._feed(KeyPress(key, ""))
        else:
            return
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self._feed(KeyPress(Keys.BracketedPaste, event.text))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self._scroll(2)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self._scroll(-2)

    def on_resize(self) -> None:
        self._prompt.app.invalidate()
        self._redraw()

    def on_focus(self) -> None:
        self._redraw()

    def on_blur(self) -> None:
        self._redraw()

    def _say_how_to_leave(self) -> None:
        self._add([Text("Escape leaves the prompt, and Ctrl-Q the sandbox.", "dim")])

    def _hear(self, news: News) -> None:
        """From the link's thread. Errors have a panel, or the news line."""
        if news.level == "world":
            self.call_later(self._drop_news)
        elif news.level != "error":
            self.call_later(self._add, show_news(news), True)

    def _drop_news(self) -> None:
        kept = (line for line in self._transcript if not line.is_news)
        self._transcript, self._scrolled = deque(kept, maxlen=SCROLLBACK), 0
        self._redraw()

    def _add(self, texts: list[Text], is_news: bool = False) -> None:
        lines = [line for text in texts for line in text.split("\n", allow_blank=True)]
        self._transcript.extend(_Line(line, is_news) for line in lines)
        if self._scrolled:  # what is being read stays where it is
            self._scroll(len(lines))
        self._redraw()

    def _scroll(self, lines: int) -> None:
        furthest = max(0, len(self._transcript) - self.size.height + 1)
        self._scrolled = max(0, min(self._scrolled + lines, furthest))
        self._redraw()

    def _redraw(self) -> None:
        self._rows = None
        self.refresh()

    def render_line(self, y: int) -> Strip:
        if self._rows is None:
            prompt = self._prompt_rows()
            self._rows = self._transcript_rows(self.size.height - len(prompt)) + prompt
        row = self._rows[y] if y < len(self._rows) else Strip.blank(0)
        return row.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def _transcript_rows(self, height: int) -> list[Strip]:
        console = self.app.console
        rows: list[Strip] = []
        for line, _ in list(self._transcript)[::-1][self._scrolled :]:
            if len(rows) >= height:
                break
            wrapped = line.wrap(console, max(1, self.size.width), overflow="fold")
            rows[:0] = [Strip(Text.assemble(part).render(console)) for part in wrapped]
        return rows[max(0, len(rows) - height) :] if height > 0 else []

    def _prompt_rows(self) -> list[Strip]:
        app = self._prompt.app
        screen = app.renderer.last_rendered_screen
        if screen is None:
            return []
        cursor = screen.get_cursor_position(app.layout.current_window)
        rows = []
        for y in range(self.size.height):
            cells = [screen.data_buffer[y][x] for x in range(self.size.width)]
            segments = [Segment(cell.char, _style(cell.style)) for cell in cells]
            if y == cursor.y and self.has_focus and cursor.x < len(cells):
                segments[cursor.x] = Segment(cells[cursor.x].char, Style(reverse=True))
            rows.append(Strip(Segment.simplify(segments)))
        while len(rows) > cursor.y + 1 and not rows[-1].text.strip():
            rows.pop()
        return rows


class ReplBox(Widget):
    BORDER_TITLE = "⁵REPL"

    def __init__(self, link: Requester) -> None:
        super().__init__()
        self.pane = ReplPane(link)

    def compose(self) -> ComposeResult:
        yield self.pane
