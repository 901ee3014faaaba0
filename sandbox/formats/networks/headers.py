"""Where an edge list's links begin, and what its columns are."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from sandbox.formats.networks.rows import SAMPLE, EdgeRow, EdgeRows
from sandbox.formats.sheets.cells import MOST_TITLE_ROWS
from sandbox.formats.sheets.values import is_value
from sandbox.formats.text import quoted

_OF_A_NODE = r"(?:node|vertex|id|name|label)*"
_ENDS = [
    [re.compile(f"{_OF_A_NODE}(?:{words}){_OF_A_NODE}") for words in pair]
    for pair in (
        ("source|src", "target|dst|dest|destination|tgt|trg"),
        ("from", "to"),
        ("origin", "dest|destination"),
        ("sender", "receiver|recipient"),
    )
]
# These head the first two columns, unless they turn out to be nodes.
_LIKELY = re.compile(
    r"(node|vertex|id|name|person|user|agent|actor|character|friend|follower|followee|following"
    r"|followed|ego|alter|parent|child|start|end|head|tail|first|second)+[12ab]?"
)


class EdgeColumns(NamedTuple):
    first_line: int  # of the links
    headings: list[str]  # one for each column; empty where it has none
    source: int
    target: int
    headed: bool


def columns_of(
    rows: EdgeRows, header: bool | None, remark: Callable[[int, str], None]
) -> EdgeColumns | None:
    """None if there is nothing but titles."""
    sample = list(islice(rows, SAMPLE))
    for row in sample[: 0 if header is False else MOST_TITLE_ROWS]:
        if (ends := _named_ends(row.cells)) and not _is_prose(row, sample, rows):
            return EdgeColumns(row.line + 1, row.cells, *ends, True)
    if not sample:
        return None
    # On a tie the later rows win, since the first may be a title.
    width = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
    filled = [at for at in range(width) if any(any(row.cells[at : at + 1]) for row in sample)]
    left = filled[0] if len(filled) > 1 else 0  # a sheet's table need not begin in column A

    def recurs(row: EdgeRow) -> bool:
        names = set(row.cells[left : left + 2]) - {""}
        later = (each.cells for each in rows if each.line > row.line and each.cells != row.cells)
        return any(not names.isdisjoint(cells[left : left + 2]) for cells in later)

    for _ in range(min(MOST_TITLE_ROWS, len(sample) - 1)):
        given = list(filter(None, sample[0].cells))
        odd = len(sample[0].cells) != width and not all(map(is_value, given[:2]))
        if not (len(given) < 2 or odd) or (recurs(sample[0]) and not _is_count(sample[0])):
            break
        if is_value(given[0]) or (len(given) > 1 and rows.separator != " "):
            remark(sample[0].line, "this line is taken for a title")
        del sample[0]
    first, *rest = sample
    if header is None:
        header = _heads_values(first, rest)
        if not header and not any(map(is_value, first.cells)) and not recurs(first):
            names = first.cells[left : left + 2]
            header = all(_LIKELY.fullmatch(_letters(name)) for name in names)
            if not header and rest:
                said = " and ".join(map(quoted, names))
                way = "header = true or false under [links.NAME] settles it"
                remark(first.line, f"{said} are taken for nodes, and not for a header; {way}")
    if header:
        left += not first.cells[left] and len(first.cells) > left + 2  # pandas and R number rows
        return EdgeColumns(first.line + 1, first.cells, left, left + 1, True)
    commented = rows.comment_above(first.line)
    if len(commented) == width and (ends := _named_ends(commented)):
        return EdgeColumns(first.line, commented, *ends, True)
    return EdgeColumns(first.line, [""] * max(width, 2), left, left + 1, False)


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading[:100].lower())


def _named_ends(cells: list[str]) -> tuple[int, int] | None:
    headings = list(map(_letters, cells))
    for patterns in _ENDS:
        sources, targets = (
            sorted((len(each), at) for at, each in enumerate(headings) if pattern.fullmatch(each))
            for pattern in patterns
        )
        if sources and targets:
            return sources[0][1], targets[0][1]
    return None


def _is_count(row: EdgeRow) -> bool:
    return len(row.cells) == 1 and row.cells[0].isdecimal()


def _is_prose(row: EdgeRow, sample: list[EdgeRow], rows: EdgeRows) -> bool:
    """Such as "Flights from Oslo to Rome", whose words are more than the columns."""
    below = [len(each.cells) for each in sample if each.line > row.line]
    return rows.separator == " " and bool(below) and len(row.cells) > below[-1]


def _heads_values(first: EdgeRow, rest: list[EdgeRow]) -> bool:
    """Whether it has only words, and one of them stands over a column of numbers."""
    nodes = {cell for row in rest if row.cells != first.cells for cell in row.cells[:2]}
    if any(map(is_value, first.cells)) or not nodes.isdisjoint(first.cells[:2]):
        return False
    for at, heading in enumerate(first.cells):
        below = [row.cells[at] for row in rest if any(row.cells[at : at + 1])]
        if heading.lower() not in ("", "na", "nan") and below and all(map(is_value, below)):
            return True
    return False
