"""An edge list: a row for each link, with its two ends and then its fields."""

from __future__ import annotations

import unicodedata
from array import array
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.errors import InputError, located
from sandbox.formats.networks.headers import EdgeColumns, columns_of
from sandbox.formats.networks.network import MOST_FIELDS, Network, numbered
from sandbox.formats.networks.rows import SAMPLE, EdgeRow, EdgeRows
from sandbox.formats.sheets.values import is_number, typed
from sandbox.formats.text import quoted


def read_edge_list(text: str, path: Path, header: bool | None) -> Network:
    rows, remarks = EdgeRows(unicodedata.normalize("NFC", text), path), []

    def remark(line: int, message: str) -> None:
        remarks.append(located(message, path.name, line))

    def refuse(line: int, message: str) -> None:
        raise InputError(message, path, line)

    top = list(islice(rows, SAMPLE))
    if _is_matrix(top):
        refuse(top[0].line, "this is a matrix; an edge list has a row for each link")
    for row in top:
        if len(row.cells) > MOST_FIELDS:
            refuse(row.line, f"an edge list may have {MOST_FIELDS} columns at most")
    if (columns := columns_of(rows, header, remark)) is None:
        raise InputError("there are no links in this file", path)
    if _begins_with_counts(text, top, rows):
        remark(top[0].line, "this line is taken for the numbers of nodes and links")
        columns = columns._replace(first_line=top[0].line + 1)
    first_line, headings, source, target, headed = columns

    positions: dict[str, int] = {}
    ends, lines, width = array("q"), array("q"), len(headings)
    others: dict[int, list[str]] = {at: [] for at in range(width) if at not in (source, target)}
    attributes: dict[str, dict[int, Any]] = {}
    for row in rows:
        line, cells, given = row
        if line < first_line or cells == headings:  # files joined end to end repeat their header
            continue
        if len(cells) != width or not (cells[source] and cells[target]) or given is not None:
            cells = _fitted(row, columns, rows.separator, refuse)
        ends.append(positions.setdefault(cells[source], len(positions)))
        ends.append(positions.setdefault(cells[target], len(positions)))
        for at, column in others.items():
            column.append(cells[at])
        if given:
            for key, value in given.items():
                attributes.setdefault(key, {})[len(lines)] = value
            if len(attributes) > MOST_FIELDS:
                refuse(line, f"links may have {MOST_FIELDS} attributes at most")
        lines.append(line)

    if not lines:
        remark(first_line - 1, "there are no links below this header")
    if slip := _likely_slip(list(positions)):
        remark(lines[ends.index(slip[0]) // 2], slip[1])
    network = _joined(list(positions), np.array(ends, np.int64).reshape(-1, 2))
    for at, column in others.items():
        if not any(column) or (headed and not headings[at] and at < source):  # rows' numbers
            continue
        if {*map(str.lower, set(column))} in ({"directed"}, {"undirected"}):  # Gephi's Type
            network.directed = column[0].lower() == "directed"
            continue
        values = typed(
            column,
            rows.separator,
            lambda index, message: remark(lines[index], message),
            lambda index, message: refuse(lines[index], message),
        )
        weighs = not headed and at == target + 1 and not any(type(v) is str for v in values)
        heading = headings[at] or ("weight" if weighs else f"column {at + 1}")
        network.link_fields[heading + f" {at + 1}" * (heading in network.link_fields)] = values
    for key, held in attributes.items():
        network.link_fields[key] = list(map(held.get, range(len(lines))))
    network.remarks = remarks
    return network


def _fitted(
    row: EdgeRow, columns: EdgeColumns, separator: str, refuse: Callable[[int, str], None]
) -> list[str]:
    """With a cell for each column."""
    width = 2 if row.attributes is not None else len(columns.headings)
    cells = row.cells + [""] * (len(columns.headings) - len(row.cells))
    shown = quoted(separator.join(row.cells))
    if not (cells[columns.source] and cells[columns.target]):
        refuse(row.line, f"a link needs two ends, and this row is {shown}")
    # Between spaces, nothing shows which cell has been left out.
    if any(cells[width:]) or (separator == " " and len(row.cells) < width):
        mark = {" ": "a space", ",": "a comma"}.get(separator, repr(separator))
        way = f"; a value that holds {mark} needs quotes" * (len(row.cells) > width)
        refuse(row.line, f"this row has {len(row.cells)} cells, and not {width}: {shown}{way}")
    return cells


def _likely_slip(names: list[str]) -> tuple[int, str] | None:
    """The position of a name that was probably not meant as a node of its own, and why."""
    words = [at for at, name in enumerate(names) if not is_number(name)]
    if words and 4 * len(words) < len(names):
        return words[0], f"{quoted(names[words[0]])} is taken for a node, though most are numbers"
    first: dict[str, int] = {}
    for at in words:
        alike = unicodedata.normalize("NFKC", names[at]).casefold().strip(".")
        if (other := first.setdefault(alike, at)) != at:
            return at, f"{quoted(names[other])} and {quoted(names[at])} are taken for two nodes"
    return None


def _joined(names: list[str], pairs: np.ndarray) -> Network:
    """numpy and pandas write node 1 as 1.0, and sometimes in only one of the columns."""
    if all(map(is_number, names)) and any("." in name for name in names):
        numbers = np.array(names, float)
        if (np.abs(numbers) < 2**53).all() and (numbers % 1 == 0).all():
            positions: dict[int, int] = {}
            moved = [positions.setdefault(int(each), len(positions)) for each in numbers]
            return Network(list(positions), np.array(moved)[pairs])
    return Network(numbered(names), pairs)


def _is_matrix(top: list[EdgeRow]) -> bool:
    """Of adjacency: its columns are headed as its rows begin, or it is a square of 0 and 1."""
    rows = [row.cells for row in top]
    if len(rows) < 3 or len(rows[-1]) < 3:
        return False
    begin = [cells[0] for cells in rows[1:]]
    if begin == rows[0][1 - len(rows[1]) :][: SAMPLE - 1] and (len(rows) > 3 or not rows[0][0]):
        return True
    square = all(min(len(cells), SAMPLE) == len(rows) for cells in rows)
    if not square or not all(is_number(cell) for cells in rows for cell in cells):
        return False
    values = np.array([cells[: len(rows)] for cells in rows], float)
    return bool(np.isin(values, (0, 1)).all() or not values.diagonal().any())


def _begins_with_counts(text: str, top: list[EdgeRow], rows: EdgeRows) -> bool:
    """As Matrix Market does, and the graphs of programming contests."""
    if text.startswith("%%MatrixMarket"):
        return True
    first = top[0].cells
    if len(first) != 2 or not all(cell.isdecimal() and len(cell) < 10 for cell in first):
        return False
    nodes, links = map(int, first)
    if not nodes <= 2 * links or not 2 < links <= text.count("\n") <= links + SAMPLE:
        return False
    ends = [cell for row in islice(rows, 1, None) for cell in row.cells[:2]]
    names = set(ends)
    return len(ends) == 2 * links and len(names) == nodes and not names.issuperset(first)
