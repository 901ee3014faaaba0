"""Entries, answers and news as coloured text. Nothing in them is ever taken as markup."""

from __future__ import annotations

from contextlib import suppress

from rich.highlighter import ReprHighlighter
from rich.syntax import Syntax
from rich.text import Text

from sandbox.live.messages import News, Reply

PROMPT, CONTINUATION = ">>> ", "... "
NEWS_STYLES = {"reload": "green", "notice": "yellow", "error": "red", "print": "none"}
HIGHLIGHT_UP_TO = 5000  # characters; the highlighter's patterns are slow on more

_CONTROLS = {
    code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"
}


def literal(text: str) -> str:
    """With control characters spelt out, so that the terminal obeys none of them."""
    return text.translate(_CONTROLS)


def python(code: str) -> Text:
    with suppress(Exception):  # colours are not worth a world
        return Syntax("", "python", theme="ansi_dark", tab_size=1).highlight(code)
    return Text(code)


def show_entry(code: str) -> list[Text]:
    lines = python(literal(code.rstrip()).expandtabs(4)).split("\n") or [Text()]
    return [
        Text.assemble((CONTINUATION if row else PROMPT, "bold green"), line)
        for row, line in enumerate(lines)
    ]


def show_reply(reply: Reply) -> list[Text]:
    parts = []
    if reply.output:
        parts.append(Text(literal(reply.output.removesuffix("\n"))))
    if reply.value is not None:
        value = Text(literal(reply.value))
        if len(value) < HIGHLIGHT_UP_TO:
            with suppress(Exception):
                value = ReprHighlighter()(value)
        parts.append(value)
    if reply.error:
        parts.append(Text(literal(reply.error), "red"))
    return parts


def show_news(news: News) -> list[Text]:
    return [] if news.level == "world" else [Text(literal(news.text), NEWS_STYLES[news.level])]
