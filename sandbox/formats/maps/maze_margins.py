"""What a program prints beside a maze's rows: quotes, and the numbers of rows and columns."""

from __future__ import annotations

import re
from itertools import groupby

_QUOTED = re.compile(r"""(?:[\w\s]++=)?[\s\[({]*+(?:"([^"]*+)"|'([^']*+)')[\s\])},;]*+""")
_TRIPLE_QUOTES = re.compile(r"""^(?:[\w\s]++=\s*+)?r?(?:\"{3}|'{3})\\?|(?:\"{3}|'{3})\s*+$""")
_NUMBER_BEFORE = re.compile(r"\s*+\[?(\d{1,6}+)(?:,\])?(?:[,;\t]|:?(?= ))")
_NUMBER_AFTER = re.compile(r"\s(\d{1,6})$")
_FEWEST_NUMBERED = 4  # fewer might be the markers of a grid of digits


def out_of_quotes(text: str) -> str:
    if found := _QUOTED.fullmatch(text):
        return found[1] or found[2] or ""
    return _TRIPLE_QUOTES.sub("", text) if '"""' in text or "'''" in text else text


def without_numbering(texts: list[str]) -> list[str]:
    texts = ["" if _is_ruler(text) else text for text in texts]
    before = [_NUMBER_BEFORE.match(text) for text in texts]
    if rows := _counted(before):
        # Spaces stand in for a number, since the cells may be lined up beyond it.
        blanked = {
            at: " " * (0 if found[0][-1] in ",;\t" else found.end()) + texts[at][found.end() :]
            for at, found in rows.items()
        }
        indent = min(len(text) - len(text.lstrip(" ")) for text in blanked.values())
        texts = [blanked[at][indent:] if at in rows else text for at, text in enumerate(texts)]
    rows = _counted([_NUMBER_AFTER.search(text, max(len(text) - 7, 0)) for text in texts])
    return [text[: rows[at].start()] if at in rows else text for at, text in enumerate(texts)]


def _counted(numbers: list[re.Match[str] | None]) -> dict[int, re.Match[str]]:
    """The longest run of lines whose numbers rise by one, from 0 or 1."""
    lines = enumerate(numbers)
    runs = groupby(lines, lambda line: int(line[1][1]) - line[0] if line[1] else None)
    found = ({at: number for at, number in run if number} for _, run in runs)
    longest = max(found, key=len, default={})
    return longest if len(longest) >= _FEWEST_NUMBERED and int(longest[min(longest)][1]) < 2 else {}


def _is_ruler(text: str) -> bool:
    """The columns' numbers: `0,1,2,3`, or their last digits, as in `123456789012`."""
    if not re.fullmatch(r"[\s,;\[\]]*+[01][\d\s,;\[\]]*+", text, re.ASCII):
        return False
    numbers = re.findall(r"\d+", text)
    numbers = list(numbers[0]) if len(numbers) == 1 else numbers
    counted = (str(int(numbers[0][0]) + at) for at in range(len(numbers)))
    pairs = zip(numbers, counted, strict=True)
    return len(numbers) >= _FEWEST_NUMBERED and all(one in (due, due[-1]) for one, due in pairs)
