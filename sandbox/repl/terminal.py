"""The REPL with a terminal to itself, or fed from a pipe."""

from __future__ import annotations

import asyncio
import io
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from prompt_toolkit.output import DummyOutput, create_output
from rich.text import Text

from sandbox.live.client.requester import Requester
from sandbox.live.messages import News
from sandbox.repl.entry import asks_to_leave, entries_in
from sandbox.repl.output import Output
from sandbox.repl.prompt import BANNER, Prompt
from sandbox.repl.showing import show_news, show_reply


def run(link: Requester) -> None:
    """Read and answer entries until Ctrl-D, `exit`, or the end of the sandbox."""
    output = Output()
    if sys.stdin.isatty():
        asyncio.run(_Typed(link, output).run())
    else:
        _piped(link, output)
    if link.ended:
        output.show([Text(link.ended, "yellow")])


@contextmanager
def _hearing(link: Requester, show: Callable[[list[Text]], None]) -> Iterator[None]:
    def pass_on(news: News) -> None:
        show(show_news(news))

    for news in list(link.news):
        pass_on(news)
    link.on_news.append(pass_on)
    try:
        yield
    finally:
        link.on_news.remove(pass_on)


def _piped(link: Requester, output: Output) -> None:
    stream = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "surrogateescape")  # any line ends
    with _hearing(link, output.show):
        for code in entries_in(stream):
            if asks_to_leave(code):
                break
            if code.strip():
                output.show(show_reply(link.wait_for(link.evaluate(code))))


class _Typed:
    """The terminal stays raw throughout: in between, it would echo and alter a paste."""

    def __init__(self, link: Requester, output: Output) -> None:
        self._link, self._output = link, output
        self._unshown: list[Text] = []

    async def run(self) -> None:
        link, self._loop = self._link, asyncio.get_running_loop()
        has_screen = sys.stdout.isatty() or sys.stderr.isatty()
        self._prompt = Prompt(
            link,
            self._show,
            self._leave,
            toolbar=True,
            output=create_output(always_prefer_tty=True) if has_screen else DummyOutput(),
            enable_suspend=True,
            erase_when_done=True,
        )
        self._loop.set_exception_handler(self._on_fault)
        self._loop.add_signal_handler(signal.SIGCONT, self._take_the_terminal_back)
        link.on_end.append(lambda: self._soon(self._leave))
        with _hearing(link, lambda lines: self._soon(self._show, lines)), suppress(EOFError):
            self._soon(self._show, [Text(f"{BANNER} Ctrl-D leaves.", "dim")])
            if not link.ended:
                await self._prompt.app.run_async(set_exception_handler=False)
        self._flush()

    def _soon(self, action: Callable[..., None], *arguments: Any) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(action, *arguments)

    def _show(self, lines: list[Text]) -> None:
        self._unshown += lines
        self._soon(self._flush)

    def _flush(self) -> None:
        lines, self._unshown = self._unshown, []
        if not lines:
            return
        app = self._prompt.app
        if app.is_running:
            app.renderer.erase()
            app.output.enable_bracketed_paste()  # erasing turned it off
            app.output.flush()
        self._output.show(lines)
        app.invalidate()

    def _leave(self) -> None:
        app = self._prompt.app
        if app.is_running and not app.is_done:
            app.exit()

    def _take_the_terminal_back(self) -> None:
        """A shell resets the terminal when a job stops, whatever stopped it."""
        app = self._prompt.app
        if app.is_running and not app.is_done:
            app.input.raw_mode().__enter__()  # the app's own `raw_mode` will put it back
            app.renderer.erase()
            app.invalidate()

    def _on_fault(self, _loop: object, context: dict[str, Any]) -> None:
        if error := context.get("exception"):
            self._prompt.report("the prompt", error)
