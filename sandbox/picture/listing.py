"""A behaviour's text with its latest change marked, for the view, a video and the audience."""

from __future__ import annotations

import difflib
import os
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


@lru_cache(maxsize=8)
def line_places(before: str, after: str) -> list[tuple[int, bool]]:
    """For each old line, the index of the new one in its place, and whether they are the same.

    Lines are as an editor counts them, with one after the last line end.
    """
    old, new = before.split("\n"), after.split("\n")
    # Most edits are in one place, and the matcher is slow on a long text.
    head = len(os.path.commonprefix([old, new]))
    tail = len(os.path.commonprefix([old[head:][::-1], new[head:][::-1]]))
    matcher = difflib.SequenceMatcher(
        None, old[head : len(old) - tail], new[head : len(new) - tail]
    )
    places = [(at, True) for at in range(head)]
    for change, old_start, old_end, start, end in matcher.get_opcodes():
        rows = (min(start + at, max(end - 1, start)) for at in range(old_end - old_start))
        places += [(min(head + row, len(new) - 1), change == "equal") for row in rows]
    return places + [(at, True) for at in range(len(new) - tail, len(new))]
