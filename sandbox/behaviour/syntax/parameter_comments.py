"""What the comment after a constant asks for: a slider's range, or a chooser's choices.

Comments are prose too, so each is read together with the constant's value in the file.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any

from sandbox import parsing
from sandbox.behaviour.coercion import shaped_like
from sandbox.errors import InputError

Number = int | float

LONGEST = 2000  # characters of a comment that are read

_NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d[\d_]*(?:\.\d[\d_]*|\.(?=\s+\.))?|\.\d+)(?:[eE][-+]?\d+)?"
_UNIT = r"(?:°|%|(?!(?:k|M|pi|tau|e)\b)[A-Za-z]+\b)?"
_RANGE = re.compile(
    rf"(?<![\w.+*/^-])(?<!\d,)(?<!\d, )({_NUMBER})[°%]?\s*(?:\.\.[.=]?|…)\s*((?>{_NUMBER})){_UNIT}"
    r"(?!\w|\.[\w.]|-\w|\s*[*/^]\s*(?:\d|pi|tau|[A-Z]))"
)
_OPENS = re.compile(r"(?:^|[,;:.=(\[#—–]|\s-|\b(?:in|from|range|between))\s*$", re.IGNORECASE)
_CLOSES = re.compile(r"\s*(?:$|[,;:.()\]#—–]|-\s)")

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_BREAK = r"[,;:()\[\]{}—–]|(?:--?|#|\.)(?=\s|$)(?!\s*\|)"
_WORD = r"(?:[^\s|,;:()\[\]{}—–.]|\.(?!\s|$))+"
_TOKEN = re.compile(rf"({_QUOTED}|\([-\d.\s]+,[-\d.,\s]*\))|({_BREAK})|(\||{_WORD})")
_TYPES = {"int", "float", "str", "bool", "list", "tuple", "dict", "set", "Vec"}


def range_in(comment: str, value: Any) -> tuple[Number, Number] | None:
    """`low..high`. In the middle of a sentence it is prose, and at one end it must hold `value`."""
    if type(value) not in (int, float):
        return None
    comment, apart = comment[:LONGEST].replace("−", "-"), None
    for found in _RANGE.finditer(comment):
        try:
            low, high = sorted(map(_number, found.groups()))
        except ValueError:
            continue
        whole = all(type(each) is int for each in (value, low, high))
        if not (low < high and max(-low, high) < (2**63 if whole else 1e300)):
            continue
        ends = (low, high) if whole else (float(low), float(high))
        opens, closes = (
            _OPENS.search(comment, 0, found.start()),
            _CLOSES.match(comment, found.end()),
        )
        if (opens or closes) and low <= value <= high:
            return ends
        if opens and closes:
            apart = apart or ends
    return apart


def _number(text: str) -> Number:
    text = text.replace(",", "")
    return float(text) if set(text) & set(".eE") else int(text)


def choices_in(comment: str, value: Any, strings: Container[Any]) -> list[Any]:
    """`a | b | c`. It must have `value`, unless it is the whole comment and all of one type.

    `strings` are those in the file, which tell a choice of several words from prose beside one.
    """
    if "|" not in comment or isinstance(value, bool):
        return []
    clauses = [*_clauses(comment[:LONGEST])]
    for parts in clauses:
        if len(parts) < 2 or not all(parts):
            continue
        words = [*map(" ".join, parts)]
        if all(len(part) == 1 for part in parts[1:-1]):
            words[0] = _at_an_end(parts[0], -1, value, strings)
            words[-1] = _at_an_end(parts[-1], 0, value, strings)
        with suppress(InputError, ValueError, TypeError):
            choices = [shaped_like(value, _choice(word, value), "") for word in words]
            choices = list({repr(each): each for each in choices}.values())
            alone = len(clauses) == 1 and all(len(part) == 1 for part in parts)
            if len(choices) > 1 and (value in choices or alone and _could_join(value, choices)):
                return choices
    return []


def _clauses(comment: str) -> Iterator[list[list[str]]]:
    """The words between the bars, for each stretch between punctuation."""
    parts: list[list[str]] = [[]]
    for literal, punctuation, word in _TOKEN.findall(f"{comment} ;"):
        if punctuation:
            yield from [parts] if parts != [[]] else ()
            parts = [[]]
        elif word == "|":
            parts.append([])
        else:
            parts[-1].append(literal or word)


def _at_an_end(words: list[str], nearest: int, value: Any, strings: Container[str]) -> str:
    """The first or last choice, without the prose that leads up to it or follows."""
    phrase, word = " ".join(words), words[nearest]
    if not isinstance(value, str) or word[0] in "\"'":
        return word
    prose = len(words) > 2 or word in strings or phrase.startswith("either ")
    return phrase if phrase in strings or not prose else word


def _choice(word: str, value: Any) -> Any:
    """A bare word is a string. So is a number, among strings."""
    if not isinstance(value, str) or word[0] in "\"'" or word == "None":
        with suppress(ValueError, SyntaxError):
            return parsing.literal(word)
    if isinstance(value, float) and word in ("inf", "-inf"):
        return float(word)
    if isinstance(value, str | None) and (word not in _TYPES or word == value):
        return word
    raise ValueError(word)


def _could_join(value: Any, choices: list[Any]) -> bool:
    """Whether it is of a sort with them, and not just the flags that they spell out."""
    if any(type(each) is not type(value) for each in choices):
        return False
    return not (type(value) is int and value == sum(choices))
