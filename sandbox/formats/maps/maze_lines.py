"""The lines of a maze's file: which are words or figures, and the others at a character a cell."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from sandbox.errors import InputError
from sandbox.formats.maps.maze_margins import out_of_quotes, without_numbering
from sandbox.formats.maps.maze_walls import STROKES, WALLS
from sandbox.formats.text import quoted

_WORD = re.compile(r"[^\W\d_]{3,}")
_SPACED_WORD = re.compile(r"(?<![^\s\"'(])[^\W\d_]{3,}+(?=[:,.!?\"')]*(?!\S))")
# A size or a place: "5 8", "10x10", "S (1, 2)", "# w=3 h=4".
_FIGURES = re.compile(r"#?(?:[\s,;:=(\[>-]*+[A-Za-z×*]?[\s:=(]*+\d{1,4}+(?!\d)[)\]]?){1,6}[\s,;]*")
_IN_BRACKETS = re.compile(r"(?:[\w\s]++=[\w\s.]*+)?[\[{(\s]++([^\[\]{}()]*+)[\]})]++[\s,;]*")
_DECIMAL = re.compile(r"(\d)(?:\.0*(?:[eE]\+0+)?|[eE]\+0+)")
_WIDE_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")


class MazeLine(NamedTuple):
    number: int
    text: str
    note: bool = False  # words or figures, and so no row


def read_lines(texts: list[str], path: Path) -> list[MazeLine]:
    texts = without_numbering(list(map(out_of_quotes, texts)))
    lines = [
        MazeLine(number, _out_of_brackets(row))
        for number, text in enumerate(texts, 1)
        for row in re.split(r"(?<=[\d'\"][\]}]),\s*(?=[\[{])", text.translate(_WIDE_DIGITS))
    ]
    lines = _with_notes_marked(lines)
    return _without_commas(lines, path) or _without_spaces(lines) or lines


def usual_width(lines: list[MazeLine]) -> int:
    """Of the lines most like a drawing, since a list of moves may be longer than the maze."""
    texts = [line.text.rstrip() for line in lines if not line.note]
    marks = WALLS + STROKES
    walled = [text for text in texts if any(mark in text for mark in marks)]
    votes: Counter[int] = Counter()
    for text in walled if len(walled) > 1 else texts:
        votes[len(text)] += min(len(text), 8)
    return max(votes, key=lambda width: (votes[width], width), default=0)


def count_words(text: str, commonest: str) -> int:
    """Letters such as XXOOSX, which are mostly the drawing's own, are no word."""
    return sum(_is_word(each, commonest) for each in _SPACED_WORD.findall(text))


def _is_word(letters: str, commonest: str) -> bool:
    return len(set(letters)) > 1 and 2 * sum(map(letters.count, commonest)) < len(letters)


def commonest_in(lines: list[MazeLine]) -> str:
    """Characters that are commoner than any letter is in prose."""
    marks = _marks(lines)
    return "".join(mark for mark, count in marks.items() if 5 * count > marks.total() > 8)


def _marks(lines: list[MazeLine]) -> Counter[str]:
    return Counter("".join("".join(line.text for line in lines if not line.note).split()))


def _out_of_brackets(text: str) -> str:
    found = _IN_BRACKETS.fullmatch(text) if re.search(r"[\[{(]\s*(\w[\s,]|[\d'\"])", text) else None
    return found[1].strip() if found else text


def _with_notes_marked(lines: list[MazeLine]) -> list[MazeLine]:
    commonest = commonest_in(lines)

    def is_wordy(text: str) -> bool:
        letters = sum(len(each) for each in _WORD.findall(text) if _is_word(each, commonest))
        return bool(letters) and (2 * letters > len(text) or count_words(text, commonest) > 0)

    lines = [MazeLine(line.number, line.text, is_wordy(line.text.strip())) for line in lines]
    width = usual_width(lines)
    usual = [line for line in lines if not line.note and len(line.text.rstrip()) == width]
    marks = _marks(usual)
    of_digits = 5 * sum(marks[digit] for digit in "0123456789") > marks.total()
    separated = 2 * sum(not line.text.strip().isalnum() for line in usual) > len(usual)

    def is_note(line: MazeLine) -> bool:
        text = line.text.rstrip()
        if line.note:  # unless it is a row with a label in it, or with many markers
            walled = text[0] in WALLS + STROKES and text[-1] in WALLS + STROKES
            return len(text) != width or not (walled or set(text) <= marks.keys())
        if not _FIGURES.fullmatch(text):
            return False
        if not of_digits:
            return len(text) != width or not (
                text[0] == "#" or any(marks[x] > 2 for x in set(text) & set("Xx*"))
            )
        if separated:
            return len(text) != width and not re.match(r"\s*0\d|([01]\W+){4}", text)
        bare = text.strip().isalnum() and ("x" not in text.lower() or marks["x"] + marks["X"] > 2)
        return not (bare and len(text) >= max(width - 1, min(width, 3)))

    return [MazeLine(line.number, line.text, is_note(line)) for line in lines]


def _without_commas(lines: list[MazeLine], path: Path) -> list[MazeLine] | None:
    """Cells between commas, semicolons or tabs. An empty one is open floor."""
    texts = [line.text for line in lines if not line.note]
    separator = max(",;\t", key=lambda each: sum(text.count(each) for text in texts))
    rows = [text.split(separator) for text in texts if separator in text]
    filled = [row for row in rows if "".join(row).strip()]
    used = {field.strip() for row in filled for field in row[:-1]}
    if len(used) > 1 and "" not in used:  # floor has a mark, so a row of none is a blank line
        rows = filled
        lines = [
            line if line.text.replace(separator, "").strip() else MazeLine(line.number, "")
            for line in lines
        ]
    fields = Counter(field for row in rows for field in row)
    cells = {field: _cell(field) for field in fields}
    single = sum(count for field, count in fields.items() if len(cells[field]) == 1)
    # Most of the text must be such cells: a comma may also be a mark in a maze, or in a note.
    unseparated = sum(len(text) for text in texts if separator not in text and _has_walls(text))
    if len(rows) < 2 or 3 * single <= 2 * fields.total() or single < unseparated:
        return None
    width = Counter(map(len, rows)).most_common(1)[0][0]
    # A separator after each row; but in a grid with other empty cells, it may be a column of them.
    trailing = all(not row[-1].strip() for row in rows[:-1]) and (
        2 * sum(not row[-2].strip() for row in rows) < len(rows)
    )
    if trailing and width < 3:  # a drawing with a stray comma or tab after each row
        return None
    joined: list[MazeLine] = []
    begun = False
    for line in lines:
        row = line.text.split(separator)
        unique = sum(fields[field] <= 1 for field in row if field.strip())
        if not begun and len(row) == width > 2 and 3 * unique > 2 * width:
            raise InputError("this is a table with a heading, and no maze", path, line.number)
        # A row with a wrong cell in it looks like words or figures, and must not be passed over.
        usual = sum(len(cells.get(field, "")) == 1 for field in row if field.strip())
        is_row = len(row) == width and 3 * usual > 2 * width and not line.text.startswith("# ")
        if (line.note and not is_row) or len(row) == 1:
            joined.append(line._replace(note=bool(line.text.strip())))
            continue
        marks = [
            cells.get(field) or _cell(field)
            for field in (row[:-1] if trailing and not row[-1].strip() else row)
        ]
        if long := next((mark for mark in marks if len(mark) > 1), None):
            message = f"a maze's cell is one character, and {quoted(long)} is not"
            raise InputError(message, path, line.number)
        joined.append(MazeLine(line.number, "".join(marks)))
        begun = True
    return joined


def _has_walls(text: str) -> bool:
    return not text.startswith("# ") and len(set(text)) > 1 and any(mark in text for mark in WALLS)


def _cell(field: str) -> str:
    cell = field.strip().strip("'\"").strip()
    return found[1] if (found := _DECIMAL.fullmatch(cell)) else cell or "_"


def _without_spaces(lines: list[MazeLine]) -> list[MazeLine] | None:
    """Cells in every second or third column, with only spaces between."""
    lines = [
        line._replace(text=" ".join(map(_cell, line.text.split())))
        if not line.note and all(map(_DECIMAL.fullmatch, line.text.split(None, 2)[:2] or [""]))
        else line
        for line in lines
    ]
    marks = _marks(lines)
    wall = max(marks, key=lambda mark: (mark in WALLS + "01", marks[mark]), default=" ")
    rows = [line.text.rstrip() for line in lines if not line.note and wall in line.text]
    indent = min((len(row) - len(row.lstrip()) for row in rows), default=0)

    def is_spaced(text: str, step: int) -> bool:
        return len("".join(text.split())) == len("".join(text[indent::step].split()))

    for step in (2, 3, 4):
        in_a_line = 1 if len(set(rows)) > 2 else 2  # gaps, or it may be just a corridor
        wide = any(re.search(r"\S" + (" " * (step - 1) + r"\S") * in_a_line, row) for row in rows)
        if len(rows) > 1 and wide and all(is_spaced(row, step) for row in rows):
            return [
                line._replace(text=line.text[indent % step :: step])
                if not line.note and is_spaced(line.text, step)
                else line._replace(note=True)
                for line in lines
            ]
    return None
