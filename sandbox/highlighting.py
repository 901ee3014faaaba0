"""Code cut into pieces, each with its sort, for whatever gives those their colours."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String

# The first that fits gives a piece its sort.
_SORTS = (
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

Pieces = list[tuple[str, str]]  # sort, or "" for none, and text


def highlighted(lines: Iterable[str], language: str = "python") -> Iterator[Pieces]:
    """Each of these lines, which have no endings, lexed only as far as is asked for."""
    line: Pieces = []
    text = "".join(f"{each}\n" for each in lines)
    for _, token, piece in get_lexer_by_name(language).get_tokens_unprocessed(text):
        sort = next((sort for wider, sort in _SORTS if token in wider), "")
        *ended, rest = piece.split("\n")
        for part in ended:
            yield [*line, (sort, part)]
            line = []
        line.append((sort, rest))
