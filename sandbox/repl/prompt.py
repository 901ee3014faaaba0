"""The prompt itself, the same in the view's pane and alone. It takes keys while entries run."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory, Suggestion
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style
from pygments.lexers.python import PythonLexer
from rich.text import Text

from sandbox.live.beat import beat_in_words, has_beat
from sandbox.live.client.requester import Requester
from sandbox.live.messages import Frame, News, Reply
from sandbox.repl.completer import LiveCompleter
from sandbox.repl.entry import asks_to_leave
from sandbox.repl.history import KeptHistory
from sandbox.repl.keys import Typing
from sandbox.repl.showing import CONTINUATION, PROMPT, show_entry, show_news, show_reply

BANNER = "`world` is the running world. Tab completes, and help() says more."
ASK_EVERY, ASK_SELDOM = 0.1, 0.5  # seconds between asking for the beat: with one, and without

# The terminal's own colours, as in the transcript, so that any background suits.
STYLE = Style.from_dict(
    {
        "prompt": "bold ansigreen",
        "prompt-continuation": "bold ansigreen",
        "running": "ansibrightblack",
        "toolbar": "ansimagenta",
        "auto-suggestion": "ansibrightblack",
        "completion-menu": "bg:#303446 #d8dee9",
        "completion-menu.completion.current": "noreverse bg:#8caaee #11111b",
        "completion-menu.meta.completion": "bg:#303446 #949cbb",
        "completion-menu.meta.completion.current": "bg:#414559 #d8dee9",
        "scrollbar.background": "bg:#303446",
        "scrollbar.button": "bg:#737994",
        "pygments.comment": "ansibrightblack",
        "pygments.keyword": "ansibrightblue",
        "pygments.operator.word": "ansibrightmagenta",
        "pygments.name.builtin": "ansibrightcyan",
        "pygments.name.function": "ansibrightgreen",
        "pygments.literal.string": "ansiyellow",
        "pygments.literal.number": "ansibrightblue",
    }
)


class Prompt:
    """Entries run one after another, and each is shown when its turn comes.

    With hold on they are sent as they are typed, or each would wait for a bar of its own.

    Run `app` in an event loop. `show` is given lines for the transcript, and `leave` is called
    for `exit` or Ctrl-D once the entries before it have been answered; both from that loop.
    The `toolbar`, a line above the prompt, shows the beat and the hold, while there is either.
    """

    def __init__(
        self,
        link: Requester,
        show: Callable[[list[Text]], None],
        leave: Callable[[], None],
        toolbar: bool = False,
        **options: Any,
    ) -> None:
        self._link, self._show, self._leave = link, show, leave
        self._running: list[Future[Reply]] = []
        self._toolbar = toolbar
        self._beat = Frame()  # only its fields of the beat and the hold are filled
        self._waiting: deque[str | None] = deque()  # None is Ctrl-D
        self._faults: set[str] = set()
        completer = LiveCompleter(link, self.report)
        session: PromptSession[str] = PromptSession(
            self._message,
            prompt_continuation=CONTINUATION,
            multiline=True,
            lexer=_Lexer(self),
            style=STYLE,
            include_default_pygments_style=False,
            completer=completer,
            complete_while_typing=False,
            history=KeptHistory(self._say),
            auto_suggest=_Suggestions(self),
            **options,
        )
        self.app, self.buffer = session.app, session.default_buffer
        self.buffer.accept_handler = self._accept
        self.app.pre_run_callables.append(self._start_following)
        self._typing = Typing(self.buffer, completer, self._say)
        session.key_bindings = keys = self._typing.bindings()

        @keys.add("c-c", filter=has_focus(self.buffer))
        @keys.add(Keys.SIGINT)
        def cancel(event: KeyPressEvent) -> None:
            self._cancel()

        @keys.add("c-d", filter=has_focus(self.buffer) & Condition(lambda: not self.buffer.text))
        def end(event: KeyPressEvent) -> None:
            self._queue(None)

    @contextmanager
    def carrying_on(self, what: str) -> Iterator[None]:
        """A fault in what only helps with typing is said once, and costs nothing else."""
        try:
            yield
        except Exception as error:
            self.report(what, error)

    def report(self, what: str, error: BaseException) -> None:
        if what not in self._faults:
            self._faults.add(what)
            self._say(f"{what} failed, and the world carries on: {type(error).__name__}: {error}")

    def _say(self, text: str) -> None:
        self._show(show_news(News("notice", text)))

    def _start_following(self) -> None:
        self.app.create_background_task(self._follow_the_beat())

    async def _follow_the_beat(self) -> None:
        """It is asked for, since an attached prompt gets no frames."""
        while True:
            reply = await asyncio.wrap_future(self._link.ask_for_the_beat())
            before, self._beat = self._beat, Frame(**reply.value or {})
            if beat_in_words(self._beat) != beat_in_words(before):
                self._go_on()
            await asyncio.sleep(ASK_EVERY if has_beat(self._beat) else ASK_SELDOM)

    def _message(self) -> StyleAndTextTuples:
        words = beat_in_words(self._beat) if self._toolbar else ""
        above: StyleAndTextTuples = [("class:toolbar", f"{words}\n")] if words else []
        if self._running and not self.buffer.text:
            doing = "waiting for the bar" if self._beat.held else "running"
            return [*above, ("class:running", f"{doing}; Ctrl-C cancels ")]
        return [*above, ("class:prompt", PROMPT)]

    def _accept(self, buffer: Buffer) -> bool:
        self._queue(buffer.text)
        return False  # the buffer is cleared

    def _queue(self, code: str | None) -> None:
        self._waiting.append(code)
        self._go_on()

    def _go_on(self) -> None:
        while self._waiting:
            code = self._waiting[0]
            leaving = code is None or asks_to_leave(code)
            if self._running and (leaving or not self._beat.hold):
                break
            self._waiting.popleft()
            if code is not None:
                self._show(show_entry(code))
            if code is None or leaving:
                self._waiting.clear()
                self._leave()
            elif code.strip():
                self._running.append(entry := self._link.evaluate(code))
                asyncio.wrap_future(entry).add_done_callback(partial(self._answered, entry))
        self.app.invalidate()

    def _answered(self, entry: Future[Reply], reply: asyncio.Future[Reply]) -> None:
        self._running.remove(entry)
        self._show(show_reply(reply.result()))
        self._go_on()

    def _cancel(self) -> None:
        if not self._running:
            self._typing.clear()
            return
        if any(code and code.strip() for code in self._waiting):
            self._say("the entries that were waiting have not run; ↑ has them")
        self._waiting.clear()
        for entry in reversed(self._running):  # or a later one might run in an earlier one's place
            self._link.cancel(entry)


class _Lexer(PygmentsLexer):
    def __init__(self, prompt: Prompt) -> None:
        super().__init__(PythonLexer)
        self._prompt = prompt

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        coloured = super().lex_document(document)

        def line(row: int) -> StyleAndTextTuples:
            with self._prompt.carrying_on("highlighting"):
                return coloured(row)
            return [("", "".join(document.lines[row : row + 1]))]

        return line


class _Suggestions(AutoSuggestFromHistory):
    def __init__(self, prompt: Prompt) -> None:
        self._prompt = prompt

    def get_suggestion(self, buffer: Buffer, document: Document) -> Suggestion | None:
        with self._prompt.carrying_on("the suggestion"):
            return super().get_suggestion(buffer, document)
        return None
