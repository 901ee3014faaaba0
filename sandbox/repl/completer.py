"""Tab's choices, asked of the running world."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from sandbox.live.client.requester import Requester
from sandbox.repl.showing import literal

COMPLETE_WITHIN = 3.0  # seconds


class LiveCompleter(Completer):
    def __init__(self, link: Requester, report: Callable[[str, Exception], None]) -> None:
        self.wanted = False  # from Tab until it is answered, or turns out to be pasted text
        self._link, self._report = link, report

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        return ()  # prompt_toolkit calls the asynchronous form

    async def get_completions_async(
        self, document: Document, event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        if not self.wanted:
            return
        try:
            asked = self._link.do("complete", document.current_line_before_cursor)
            reply = await asyncio.wait_for(asyncio.wrap_future(asked), COMPLETE_WITHIN)
            typed, choices = reply.value or (0, [])
            for word, note in choices:
                yield Completion(word, -typed, display_meta=literal(note))
        except TimeoutError:
            pass  # the world is busy
        except Exception as error:
            self._report("completion", error)
        finally:
            self.wanted = False
