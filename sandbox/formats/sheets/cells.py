"""Lines of text as rows of cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sandbox.errors import InputError

MOST_TITLE_ROWS = 20

_SEPARATOR = re.compile(r'\A"?sep=(.)"?$', re.M)  # Excel's first line


def stated_separator(text: str) -> tuple[str | None, str]:
    """The one that the first line names, if any, and the text with that line blank."""
    stated = _SEPARATOR.match(text)
    return (stated[1], text[stated.end() :]) if stated else (None, text)


def rows_in(lines: Iterable[str], separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, after the number of the line that it begins on."""
    padding = re.compile(f'" +(?={re.escape(separator)}|$)')
    if separator == " ":
        lines = (line.strip().replace("\t", " ").replace("\xa0", " ") for line in lines)
    else:
        lines = (padding.sub('"', line) if '" ' in line else line for line in lines)
    reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 0
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield number + 1, cells
            number = reader.line_num
    except csv.Error:
        message = "a quote here is not closed at the end of its cell, or the cell is too long"
        raise InputError(message, path, number + 1) from None


def split(line: str, separator: str) -> list[str]:
    """The first cells of one line, however it is quoted: for telling a file's layout."""
    line = line.strip()[:10_000]
    line = line.replace("\t", " ") if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]
