"""Python and TOML in the view's colours, and a change's lines as they flash."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise

from textual.color import Color

from sandbox.highlighting import highlighted
from sandbox.live.logical_lines import logical_lines
from sandbox.tui.text import Row
from sandbox.tui.theme import ACCENT, COMMENT, DARK, GOOD, TEXT, VIOLET, WARNING

FLASH_STEP = 0.15  # seconds
FLASH = (0.42, 0.42, 0.42, 0.36, 0.3, 0.24, 0.18, 0.12)  # its strength at each step

_COLOURS = {
    "comment": COMMENT,
    "string": WARNING,
    "number": ACCENT,
    "keyword": VIOLET,
    "defined": GOOD,
    "builtin": ACCENT,
}


def is_toml(file: object) -> bool:
    return str(file).lower().endswith(".toml")


def tint(colour: str, strength: float) -> str:
    """A background on which code can be read."""
    return Color.parse(DARK).blend(Color.parse(colour), strength).hex


def coloured(text: str, toml: bool) -> list[Row]:
    """A row for each line. Python goes by top-level statement, so a key has only one lexed."""
    starts = [] if toml else [line.start for line in logical_lines(text) if not line.indent]
    parts = pairwise(sorted({0, *starts, len(text) + 1}))
    return [row for a, b in parts for row in _rows(text[a : b - 1], "toml" if toml else "python")]


@lru_cache(maxsize=4096)
def _rows(text: str, language: str) -> list[Row]:
    lines = highlighted(text.split("\n"), language)
    return [[(piece, _COLOURS.get(sort, TEXT)) for sort, piece in line] for line in lines]
