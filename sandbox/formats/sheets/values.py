"""A column of cells as numbers, truths or text."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from sandbox.formats.text import quoted

_NUMBER = re.compile(r"[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf)", re.I)
_WHOLE = re.compile(r"[-+]?[0-9]+")
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
TRUTHS = {"true": True, "false": False}
_WITH_POINT = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_WITH_COMMA = re.compile(r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([eE][-+]?\d+)?")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ \xa0\u202f'’](?=\d{3}(\D|$))")

Remark = Callable[[int, str], None]  # about the value at this index


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_value(text: str) -> bool:
    """Whether it is a number in any spelling, or true or false: and so is no heading."""
    return text.lower() in TRUTHS or is_number(re.sub(r"[,.](?=\d)", "", _plain(text)))


def typed(cells: list[str], separator: str, remark: Remark, refuse: Remark) -> list[Any]:
    """None stands for an empty cell, and among numbers for the likes of NA."""
    given = [cell for cell in dict.fromkeys(cells) if cell.lower() not in _MISSING]
    meanings: dict[str, Any]
    if given and all(cell.lower() in TRUTHS for cell in given):
        meanings = {cell: TRUTHS[cell.lower()] for cell in given}
        return list(map(meanings.get, cells))
    spelt = given
    if not all(map(is_number, given)):
        spelt = list(map(_plain, given))
        commas = [each for each in spelt if "," in each]
        as_thousands = all(map(_WITH_POINT.fullmatch, commas))
        as_decimals = all(_WITH_COMMA.fullmatch(each) for each in spelt if is_value(each))
        if commas and as_thousands and as_decimals and separator != ";":
            way = "write it with a decimal point, or with no comma"
            cell = given[spelt.index(commas[0])]
            refuse(cells.index(cell), f"{quoted(cell)} may be thousands or a fraction; {way}")
        if commas and as_decimals:
            spelt = [each.replace(".", "").replace(",", ".") for each in spelt]
        elif as_thousands:
            spelt = [each.replace(",", "") for each in spelt]
        elif separator != ",":  # both marks, each as the decimal one
            spelt = [each.replace(",", ".") for each in spelt]
    pointed = [cell for cell in spelt if "." in cell]
    if separator == ";" and spelt is given and pointed and all(map(_WITH_COMMA.fullmatch, pointed)):
        remark(cells.index(pointed[0]), f"{quoted(pointed[0])} is read as a fraction")
    words = [cell for cell, each in zip(given, spelt, strict=True) if not is_number(each)]
    whole = all(map(_WHOLE.fullmatch, spelt))
    if words or not given or (whole and max(map(len, spelt)) > 18):  # or they are long ids
        if words and 2 * len(words) <= len(given):
            remark(cells.index(words[0]), f"{quoted(words[0])} is no number, so its column is text")
        return [cell or None for cell in cells]
    meanings = dict(zip(given, map(int if whole else float, spelt), strict=True))
    return list(map(meanings.get, cells))


def _plain(text: str) -> str:
    return _SPACED_THOUSANDS.sub("", text.replace("−", "-"))
