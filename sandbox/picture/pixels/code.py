"""A performance's code laid over a picture: the file that last changed, and what was typed."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from sandbox.highlighting import highlighted
from sandbox.picture.listing import ListedLine, listing

FRESH_FOR = 5.0  # seconds that a change or a note stands out
_READ_IN = 1.0  # seconds; a change that is followed sooner stays marked with the next
_MOST_FILES = 3  # that have just changed
_NOTE_ROWS = 4
_WRAPPED_ROWS = 3  # of one changed line
_WIDEST = 106  # characters, with the line's number
_ROWS_HIGH = 34  # in a picture that is wider than high

_TEXT, _FAINT, _ADDED, _REMOVED = "#e6edf3", "#b4bdc9", "#7ee787", "#ffa198"
_COLOURS = {  # as on the audience's page
    "comment": _FAINT, "string": "#b5e890", "number": "#ffc87a", "keyword": "#cba6ff",
    "defined": "#5fd7ff", "builtin": "#7fe0d0", "": _TEXT,
}  # fmt: skip
# Behind each row, nearly opaque, so that it can be read over a white world.
_PLAIN_BACK, _HEADING_BACK = (8, 9, 14, 215), (44, 50, 82, 240)
_ADDED_BACK, _REMOVED_BACK = (10, 62, 30, 240), (78, 16, 24, 240)

Letters = Sequence[tuple[str, str]]  # each character, and its colour
Backing = tuple[int, int, int, int]  # RGBA


class CodeRow(NamedTuple):
    letters: Letters
    back: Backing = _PLAIN_BACK


@dataclass(frozen=True)
class CodeChange:
    file: str
    before: str
    after: str
    seconds: float


class CodeOverlay:
    """It is told what happens in order, and painted for any time since the latest of that."""

    def __init__(self) -> None:
        self._sources: dict[str, str] = {}
        self._changes: list[CodeChange] = []  # one for each file, the latest last
        self._notes: dict[str, tuple[str, float]] = {}  # text and time, by what they set

    def open(self, sources: dict[str, str], file: str | None) -> None:
        """Begin with a world's texts, showing this one."""
        self._sources = sources
        shown = [file] if file in sources else list(sources)[-1:]
        self._changes = [CodeChange(f, sources[f], sources[f], -math.inf) for f in shown if f]

    def change(self, sources: dict[str, str], seconds: float) -> None:
        """Go on with these texts, marking where they differ."""
        changes = {each.file: each for each in self._changes if each.file in sources}
        for file, text in sources.items():
            if text != (before := self._sources.get(file, "")):
                if (last := changes.pop(file, None)) and seconds - last.seconds < _READ_IN:
                    before = before if text == last.before else last.before
                changes[file] = CodeChange(file, before, text, seconds)
        self._sources, self._changes = sources, list(changes.values())
        if not changes:
            self.open(sources, None)

    def note(self, text: str, seconds: float) -> None:
        """A line of its own, for a while. As a slider moves, each value replaces the last."""
        subject = text if text.startswith((">>>", "#")) else text.partition(" = ")[0]
        self._notes.pop(subject, None)
        self._notes = dict([*self._notes.items(), (subject, (text, seconds))][-_NOTE_ROWS:])

    def paint_over(self, image: Image.Image, seconds: float) -> None:
        fresh = [each for each in self._changes if seconds - each.seconds < FRESH_FOR]
        changes = tuple(fresh[-_MOST_FILES:] or self._changes[-1:])
        notes = tuple(text for text, at in self._notes.values() if seconds - at < FRESH_FOR)
        for place, strip in _strips(changes, bool(fresh), notes, image.size):
            image.paste(strip, place, strip)


@lru_cache(maxsize=4)
def _strips(
    changes: tuple[CodeChange, ...], fresh: bool, notes: tuple[str, ...], size: tuple[int, int]
) -> list[tuple[tuple[int, int], Image.Image]]:
    """A picture of each row, and its place: files from the top, and notes at the foot."""
    width, height = size
    pitch = max(round(min(height, width * 0.75) / (_ROWS_HIGH + 1)), 11)
    font, margin = _font(round(pitch * 0.76)), pitch // 2
    cell = round(font.getlength("0"))
    columns = max(min((width - 2 * margin) // cell - 2, _WIDEST), 8)
    rows = (height - 2 * margin) // pitch
    foot = min(_NOTE_ROWS, max(rows // 4, 1))
    note_rows = _note_rows(notes, columns, foot)
    room = rows - foot  # so that a note does not move the code
    changes = changes[-max(room // 4, 1) :]
    share = room // max(len(changes), 1)
    listed = [row for each in changes for row in _file_rows(each, fresh, columns, share)]
    numbered = [*enumerate(listed), *enumerate(note_rows, rows - len(note_rows))]
    return [
        ((margin, margin + at * pitch), _strip(tuple(letters), back, font, cell, pitch))
        for at, (letters, back) in numbered
    ]


@lru_cache(maxsize=2 * _ROWS_HIGH)  # while a slider moves, one row changes in each frame
def _strip(
    letters: Letters, back: Backing, font: ImageFont.FreeTypeFont, cell: int, pitch: int
) -> Image.Image:
    strip = Image.new("RGBA", ((len(letters) + 2) * cell, pitch), back)
    pen = ImageDraw.Draw(strip)
    for column, (letter, colour) in enumerate(letters, 1):
        pen.text((column * cell, round(pitch * 0.76)), letter, colour, font, anchor="ls")
    return strip


@lru_cache(maxsize=4)
def _font(pixels: int) -> ImageFont.FreeTypeFont:
    import matplotlib

    file = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSansMono.ttf")
    return ImageFont.truetype(file, pixels, layout_engine=ImageFont.Layout.BASIC)


def _note_rows(notes: Sequence[str], columns: int, room: int) -> list[CodeRow]:
    """The latest that fit, and always the start of the very latest."""
    rows: list[CodeRow] = []
    for note in reversed(notes):
        lines = islice(_highlighted(note), room + 1)
        own = [part for line in lines for part in _wrapped(line, columns, room)]
        if len(own) > room:
            own[room - 1 :] = [[*own[room - 1][: columns - 2], *_in(_FAINT, " …")]]
        if len(rows) + len(own) > room:
            break
        rows[:0] = [CodeRow(letters, _HEADING_BACK) for letters in own]
    return rows


@lru_cache(maxsize=_MOST_FILES)
def _file_rows(change: CodeChange, fresh: bool, columns: int, room: int) -> list[CodeRow]:
    name = _in(_TEXT, PureWindowsPath(change.file).name)  # which knows both kinds of slash
    heading = CodeRow(_wrapped(name, columns, 1)[0], _HEADING_BACK)
    digits = len(str(len(change.after.splitlines())))
    columns = max(columns - digits - 3, 2)
    lines, left_out = _in_sight(change, fresh, columns, max(room - 1, 2))
    last = max((line.number or 0 for line in lines), default=0)
    wanted = {line.number for line in lines}
    numbered = enumerate(islice(_highlighted(change.after), last), 1)
    coloured = {number: letters for number, letters in numbered if number in wanted}
    rows, previous = [heading], None
    for mark, number, text in lines:
        ink = {"+": _ADDED, "-": _REMOVED}.get(mark, _FAINT)
        back = {"+": _ADDED_BACK, "-": _REMOVED_BACK}.get(mark if fresh else "", _PLAIN_BACK)
        letters = coloured.get(number, []) if number else _in(_REMOVED, text)
        skips = number and previous and number > previous + 1
        gutter = f"{number or '':>{digits}} {'…' if skips and mark == ' ' else mark} "
        for part in _wrapped(letters, columns, _WRAPPED_ROWS if mark == "+" else 1):
            rows.append(CodeRow([*_in(ink, gutter), *part], back))
            gutter = " " * len(gutter)
        previous = number or previous
    if left_out:
        rows.append(CodeRow(_in(_ADDED, f"… and {left_out:,} more changed")))
    return rows


def _in_sight(
    change: CodeChange, fresh: bool, columns: int, room: int
) -> tuple[list[ListedLine], int]:
    """The lines to show in so many rows, and how many changed ones that leaves out."""

    def height(lines: Sequence[ListedLine]) -> int:
        added = (_in(_TEXT, line.text) for line in lines[: room + 1] if line.mark == "+")
        return len(lines) + sum(len(_wrapped(each, columns, _WRAPPED_ROWS)) - 1 for each in added)

    lines = listing(change.before, change.after)
    marked = [at for at, line in enumerate(lines) if line.mark != " "]
    if not marked:  # the functions say more than the docstring
        first = next((at for at, line in enumerate(lines) if line.text.startswith("def ")), 0)
        return lines[max(min(first, len(lines) - room), 0) :][:room], 0

    # Each line's distance from a change. The furthest go first.
    distances = [0 if line.mark != " " else len(lines) for line in lines]
    for order in (range(1, len(lines)), range(len(lines) - 2, -1, -1)):
        for at in order:
            distances[at] = min(distances[at], distances[at - order.step] + 1)
    chosen = [at for at in marked if fresh or lines[at].mark == "+"]
    if height([lines[at] for at in chosen]) > room:
        changed = [lines[at] for at in marked]
        shown = [line for line in changed if line.mark == "+"][:room] or changed[:room]
        while len(shown) > 1 and height(shown) >= room:
            shown.pop()
        return shown, len(changed) - len(shown)
    others = sorted((at for at, far in enumerate(distances) if far), key=distances.__getitem__)
    chosen += others[: room - height([lines[at] for at in chosen])]
    return [lines[at] for at in sorted(chosen)], 0


def _highlighted(text: str) -> Iterator[Letters]:
    for pieces in highlighted(text.splitlines()):
        line: list[tuple[str, str]] = []
        for sort, piece in pieces:
            line += _in(_COLOURS[sort], piece, len(line))
        yield line


def _in(colour: str, text: str, column: int = 0) -> list[tuple[str, str]]:
    """With tabs as spaces and what cannot be printed spelt out, for as far as could be shown."""
    text = unicodedata.normalize("NFC", text[: max(_WIDEST * _NOTE_ROWS + 1 - column, 0)])
    text = (" " * column + text).expandtabs(4)[column:]
    spelt = (letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    return [(letter, colour) for letter in "".join(spelt)]


def _wrapped(letters: Letters, columns: int, most: int) -> list[Letters]:
    if len(letters) > columns * most:
        letters = [*letters[: columns * most - 1], ("…", _FAINT)]
    return [letters[at : at + columns] for at in range(0, len(letters) or 1, columns)]
