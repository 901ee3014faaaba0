"""A behaviour's text with its latest change marked, for the view, a video and the audience."""

from __future__ import annotations

import difflib
from functools import lru_cache
from typing import Literal, NamedTuple


class ListedLine(NamedTuple):
    mark: Literal[" ", "+", "-"]
    number: int | None  # in the new text; None for a line that has gone
    text: str


@lru_cache(maxsize=4)
def listing(before: str, after: str, context: int | None = None) -> list[ListedLine]:
    """All of the new text, or only `context` lines around each change."""
    old, new = before.splitlines(), after.splitlines()
    matcher = difflib.SequenceMatcher(None, old, new)
    groups = [matcher.get_opcodes()] if context is None else matcher.get_grouped_opcodes(context)
    lines: list[ListedLine] = []
    for change, old_start, old_end, start, end in (each for group in groups for each in group):
        same = change == "equal"
        if not same:
            lines += [ListedLine("-", None, text) for text in old[old_start:old_end]]
        lines += [ListedLine(" " if same else "+", at + 1, new[at]) for at in range(start, end)]
    return lines
