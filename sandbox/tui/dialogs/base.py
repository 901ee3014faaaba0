"""Asking for one line of text."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, Static

from sandbox.tui.input_order import OrderedApp
from sandbox.tui.text import as_text, cut, literal
from sandbox.tui.theme import BAD, MUTED

Result = TypeVar("Result")


class Dialog(ModalScreen[Result | None]):
    """A box over the world, which runs on. Escape, or a click outside it, closes it."""

    BINDINGS = [Binding("escape,ctrl+c", "dismiss")]

    def __init__(self, title: str, keys: str, *widgets: Widget) -> None:
        super().__init__()
        self._box = Vertical(*widgets, classes="box")
        self._box.border_title, self._box.border_subtitle = as_text(cut([(title, "")], 70)), keys

    def compose(self) -> ComposeResult:
        yield self._box

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss()


def text_field(value: str = "", placeholder: str = "") -> Input:
    field = Input(literal(value), placeholder, compact=True, max_length=20_000)
    field.cursor_blink = False  # a paused view stays idle
    return field


class TextDialog(Dialog[None]):
    """`submit` acts on the text, or returns an objection: then the text stays, to be mended."""

    app: OrderedApp

    def __init__(
        self, title: str, value: str, advice: str, submit: Callable[[str], Awaitable[str | None]]
    ) -> None:
        self._field, self._submit = text_field(value), submit
        self.objection = ""
        self.objected: Callable[[], None] = lambda: None
        self._advice = Static(as_text([(advice, MUTED)]))
        super().__init__(title, "enter accepts · esc cancels", self._field, self._advice)

    def on_mount(self) -> None:
        self.set_focus(self._field)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.app.before_more_input(self._try(event.value.strip()))

    async def _try(self, text: str) -> None:
        if objection := await self._submit(text):
            self._advice.update(as_text(cut([(" ".join(objection.split()), BAD)], 400)))
            self.objection = objection
            self.objected()
        elif self.is_current:
            self.dismiss()
