"""Keys and clicks, one at a time and in the order they came.

Textual gives each widget a queue of its own, and a key climbs through several before it acts. In a
burst, a later key could overtake it, or go to a widget that the earlier key was about to leave.
"""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.errors import NoWidget
from textual.scroll_view import ScrollView

from sandbox.tui.panes.repl import ReplPane

PATIENCE = 1.0  # seconds after which a key that cancels waits no longer
_CANCELS = ("escape", "ctrl+c", "ctrl+q")
_ARROWS = ("left", "right", "up", "down")


class OrderedApp(App[None]):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._input: deque[events.Event] = deque()
        self.input_waits = False
        self._typed_into: DOMNode | None = None  # it has keys that nobody has waited for
        self._awaited: list[asyncio.Task[None]] = []

    def before_more_input(self, work: Coroutine[Any, Any, None]) -> None:
        """Start something that decides where the next key goes, and keep that key waiting."""
        task = asyncio.create_task(work)
        self._awaited = [*(each for each in self._awaited if not each.done()), task]
        self.run_worker(task)

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.InputEvent | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        self._input.append(event)
        if not self.input_waits:
            self.input_waits = True
            self.run_worker(self._deliver())

    async def _deliver(self) -> None:
        while self._input:
            await self._wait_for_work()
            event = self._input.popleft()
            # On a busy machine, waiting for a widget and all above it takes many frames.
            typing = self._only_edits_text(event)
            if self._typed_into and not typing:
                await _handled(self._typed_into)
            self._typed_into = self.focused if typing else None
            await super().on_event(event)
            if self._typed_into and not self._input:
                await _handled_by(self._typed_into)
            elif not typing and self._may_redirect(event):
                target = self._target(event)
                await _handled(target)  # the event, up to its binding
                await _handled(target)  # whatever that posted
                await _handled(self.screen)  # a dialog that it opened
        self.input_waits = False

    def _only_edits_text(self, event: events.Event) -> bool:
        """A field, or the editor, keeps those keys in order itself."""
        return (
            isinstance(event, events.Key)
            and isinstance(self.focused, ScrollView)
            and self.focused.check_consume_key(event.key, event.character)
        )

    def _may_redirect(self, event: events.Event) -> bool:
        """Whether it can change what later input means."""
        if not isinstance(event, events.Key):
            return isinstance(event, events.MouseDown | events.MouseUp)
        if isinstance(self.focused, ReplPane):  # it keeps its own keys in order
            return event.key == "escape"
        # Waiting lets the screen be painted, which a held arrow must not wait for.
        if not (self._input and isinstance(following := self._input[0], events.Key)):
            return True
        return not (event.key == following.key and event.key.endswith(_ARROWS))

    def _target(self, event: events.Event) -> DOMNode:
        if isinstance(event, events.MouseEvent):
            with suppress(NoWidget):
                return self.mouse_captured or self.get_widget_at(event.x, event.y)[0]
        return self.focused or self.screen

    async def _wait_for_work(self) -> None:
        while self._awaited:
            work = self._awaited.pop()
            while not (await asyncio.wait([work], timeout=PATIENCE))[0]:
                if any(map(_cancels, self._input)):
                    while not _cancels(self._input[0]):  # these were meant for what never came
                        self._input.popleft()
                    break
            await _handled(self.focused or self.screen)


async def _handled(target: DOMNode) -> None:
    """Wait until all that was posted to a widget has been handled, there and above it."""
    for node in target.ancestors_with_self:
        await _handled_by(node)


async def _handled_by(node: DOMNode) -> None:
    reached = asyncio.Event()
    if node.call_later(reached.set):
        with suppress(TimeoutError):  # it may be removed first
            async with asyncio.timeout(PATIENCE):
                await reached.wait()


def _cancels(event: events.Event) -> bool:
    return isinstance(event, events.Key) and event.key in _CANCELS
