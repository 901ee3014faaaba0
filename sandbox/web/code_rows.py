"""Code as the page shows it: rows of coloured pieces, with the latest change marked."""

from __future__ import annotations

import msgspec

from sandbox.highlighting import Pieces, highlighted
from sandbox.live.messages import PageCode
from sandbox.picture.listing import ListedLine, listing

LONGEST_CODE = 100_000  # characters
ROWS_IN_SIGHT = 30  # as page.css sizes them


def code_message(code: PageCode) -> str:
    """JSON: a title, and a row of sort, line number and pieces for each line."""
    if max(len(code.before), len(code.source)) > LONGEST_CODE:
        return msgspec.json.encode(
            {"title": f"{code.name} is too long to show", "rows": []}
        ).decode()
    coloured, last = list(highlighted(code.source.splitlines())), 0  # a sort is a class in page.css
    rows: list[tuple[str, int | None, Pieces]] = []
    for mark, number, text in _with_changes_in_sight(code):
        if number is None:
            rows.append(("removed", None, [("", text)]))
            continue
        if number > last + 1:
            rows.append(("gap", None, []))
        rows.append(("added" if mark == "+" else "same", number, coloured[number - 1]))
        last = number
    return msgspec.json.encode({"title": code.name, "rows": rows}).decode()


def _with_changes_in_sight(code: PageCode) -> list[ListedLine]:
    """Every line; but where changes lie far apart, only the lines near each."""
    for context in (None, 8, 3, 1):
        lines = listing(code.before, code.source, context)
        changed = [at for at, line in enumerate(lines) if line.mark != " "]
        if not changed or changed[-1] - changed[0] < ROWS_IN_SIGHT - 4:
            break
    return lines
