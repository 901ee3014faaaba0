"""An edge list's text as rows of cells: what parts them, and what is only a comment."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from sandbox import parsing
from sandbox.errors import InputError
from sandbox.formats.sheets.cells import rows_in, split, stated_separator
from sandbox.formats.sheets.values import is_number
from sandbox.formats.text import quoted

SAMPLE = 200  # rows from which the layout is told

_HASHTAG_AS_TARGET = re.compile(r"^[^,;\t\n]+[,;\t]#\w", re.M)
_ATTRIBUTES = re.compile(r"""[\s,;](\{(?:['"].*)?\})\s*$""")  # as networkx writes them
_NUMPY_NUMBER = re.compile(r"\bnp\.\w+\(([^()]*)\)")
_TUPLES = re.compile(r"^(\([^()]*\))\s+(\([^()]*\))")  # nodes of a networkx lattice
_BRACKETED = re.compile(r"^[(\[]([^()\[\]]*,[^()\[\]]*)[)\]],?$")
_ARROW = re.compile(r"^([^,;\t]+?)\s+(?:<?-{1,2}>|--?|→)\s+(?=[^,;\t]+$)")
_UNUSUAL = re.compile(r"[#%/{(\[>→]|\s-+\s")
_DECIMAL_COMMA_AFTER_SPACES = re.compile(r"[^\s,]+ +[^\s,]+( +[^\s,]+)*( +-?\d+,\d+)+")


class EdgeRow(NamedTuple):
    line: int
    cells: list[str]
    attributes: dict[str, Any] | None


class EdgeRows:
    """Can be gone through more than once, so that a long file's rows need never all be held."""

    def __init__(self, text: str, path: Path) -> None:
        self._path, (stated, self._text) = path, stated_separator(text)
        hashtags = "#" in text and _HASHTAG_AS_TARGET.search(text)
        self._comment = re.compile(r"\s*(%|//|#(?!\w))" if hashtags else r"\s*(%|//|#)")
        lines = (line for line, _ in self._lines())
        sample = list(islice((line for line in lines if line.strip(" \t,;\n")), SAMPLE))
        self.separator = stated or _separator_of(sample)

    def comment_above(self, line: int) -> list[str]:
        """The cells of a comment just above this line, where SNAP has its header."""
        above = next(islice(io.StringIO(self._text), max(line - 2, 0), None))
        marked = self._comment.match(above)
        return split(above[marked.end() :], self.separator) if marked else []

    def __iter__(self) -> Iterator[EdgeRow]:
        attributes = None

        def lines() -> Iterator[str]:
            nonlocal attributes
            for line, attributes in self._lines():  # noqa: B007
                yield line

        for number, cells in rows_in(lines(), self.separator, self._path):
            yield EdgeRow(number, cells, self._literal(attributes, number) if attributes else None)

    def _lines(self) -> Iterator[tuple[str, str | None]]:
        """Every line, with comments blank, and apart from it the attributes at its end."""
        for line in io.StringIO(self._text):
            if not _UNUSUAL.search(line):
                yield line, None
            elif self._comment.match(line):
                yield "", None
            else:
                if found := _ATTRIBUTES.search(line[:10_000]):
                    line = line[: found.start()]
                if '"' not in line and len(line) < 1000:
                    line = re.split(r"\s#\s", line)[0].strip(" \n")
                    line = _BRACKETED.sub(lambda pair: pair[1].replace("'", '"'), line)
                    line = _ARROW.sub(r'"\1" ', _TUPLES.sub(r'"\1" "\2"', line))
                yield line, found[1] if found else None

    def _literal(self, text: str, line: int) -> dict[str, Any]:
        if text == "{}":
            return {}
        try:
            found = parsing.literal(_NUMPY_NUMBER.sub(r"\1", text))
            return {str(key): value for key, value in found.items()}
        except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
            message = f"attributes are plain values, as in {{'weight': 2}}, not {quoted(text)}"
            raise InputError(message, self._path, line) from None


def _separator_of(lines: list[str]) -> str:
    """Names hold spaces more often than commas, and commas more often than tabs."""

    def most(answers: list[bool]) -> bool:
        return 2 * sum(answers) > len(answers) or answers == [False, True]

    lines = [re.sub(r'"[^"]*"', "word", line) for line in lines]
    spaced = [split(line, " ") for line in lines]
    if most([len(cells) > 1 and all(map(is_number, cells)) for cells in spaced]):
        return " "
    for separator in "\t;,|":
        rows = [split(line, separator) for line in lines]
        if not most([len(cells) > 1 for cells in rows]):
            continue
        lined_up = len({*map(len, spaced)}) == 1 < len({*map(len, rows)})
        decimals = most([bool(_DECIMAL_COMMA_AFTER_SPACES.fullmatch(x.strip())) for x in lines])
        return " " if {"\t": lined_up, ",": decimals}.get(separator) else separator
    return " "
