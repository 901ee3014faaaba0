"""Code as the page shows it: rows of coloured pieces, with the latest change marked."""

from __future__ import annotations

import msgspec
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from sandbox.live.messages import PageCode
from sandbox.picture.listing import ListedLine, listing

LONGEST_CODE = 100_000  # characters
ROWS_IN_SIGHT = 30  # as page.css sizes them
# The first that fits names a piece's class in page.css.
_CLASSES = (
    (Comment, "comment"),
    (String.Doc, "comment"),
    (String, "string"),
    (Number, "number"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Name.Function, "defined"),
    (Name.Class, "defined"),
    (Name.Decorator, "defined"),
    (Name.Builtin, "builtin"),
)

Pieces = list[tuple[str, str]]  # class and text


def code_message(code: PageCode) -> str:
    """JSON: a title, and a row of sort, line number and pieces for each line."""
    if max(len(code.before), len(code.source)) > LONGEST_CODE:
        return msgspec.json.encode(
            {"title": f"{code.name} is too long to show", "rows": []}
        ).decode()
    coloured, last = _coloured(code.source), 0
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


def _coloured(source: str) -> list[Pieces]:
    lines: list[Pieces] = [[]]
    text = "".join(f"{line}\n" for line in source.splitlines())  # the lines that `listing` counts
    for _, sort, piece in PythonLexer().get_tokens_unprocessed(text):
        name = next((name for wider, name in _CLASSES if sort in wider), "")
        first, *others = piece.split("\n")
        lines[-1].append((name, first))
        lines += [[(name, other)] for other in others]
    return lines
