"""The strings that name a colour, and what to say of one that does not."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from sandbox.errors import did_you_mean

RGB = tuple[int, int, int]
INVISIBLE, UNSET_COLOUR = -1.0, -2.0  # as a column holds them


@lru_cache(maxsize=4096)
def named(name: str) -> RGB | None:
    """A CSS colour name or "#rrggbb", in any case; None if it is neither."""
    if len(name) == 7 and name[0] == "#" and set(name[1:]) <= set("0123456789abcdefABCDEF"):
        red, green, blue = bytes.fromhex(name[1:])
        return red, green, blue
    from PIL import ImageColor

    try:
        red, green, blue = ImageColor.getrgb(name.replace(" ", "").replace("_", ""))[:3]
    except ValueError:
        return None
    return min(red, 255), min(green, 255), min(blue, 255)


def is_unknown(text: str) -> bool:
    """The empty string is no mistake: it asks for the kind's colour."""
    return text != "" and named(text) is None


def written_in(tree: ast.AST, *fields: str) -> Iterator[tuple[int, str]]:
    """The strings that a file gives to these fields of agents, with their lines."""
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Attribute(ast.Name("me"), field)], value) if field in fields:
                yield from ((node.lineno, text) for text in _choices(value))
            case ast.Call(ast.Attribute(attr="spawn"), _, keywords):
                for each in keywords:
                    if each.arg in fields:
                        yield from ((node.lineno, text) for text in _choices(each.value))


def _choices(value: ast.expr) -> list[str]:
    match value:
        case ast.Constant(str(text)):
            return [text]
        case ast.IfExp(_, yes, no):
            return _choices(yes) + _choices(no)
    return []


def complaint(text: str) -> str:
    shown = text if len(text) <= 40 else text[:39] + "…"
    if re.fullmatch(r"\d*\.?\d+", shown) and not re.fullmatch(r"\d{6}", shown):
        hint = "; a number from 0 to 1 goes without quotes"
    elif shown.lower() in ("none", "invisible", "transparent", "hidden", "clear"):
        hint = "; None, without quotes, hides an agent"
    else:
        hint = way_forward(shown.lower())
    hint = hint or "; use a CSS name such as 'red', '#rrggbb', or a number from 0 to 1"
    return f"{shown!r} is not a colour, so the usual one shows{hint}"


def way_forward(text: str) -> str:
    """A hint to append to a message, or nothing."""
    from PIL import ImageColor

    if digits := re.fullmatch(r"(?:0x)?([0-9a-f]{6})", text):
        return f"; did you mean '#{digits[1]}'?"
    if text.startswith("#"):
        return "; after the # come six digits from 0 to f, as in '#ff8000'"
    names = sorted(ImageColor.colormap)
    swapped = [name for name in names if sorted(name) == sorted(text)]
    return f"; did you mean {swapped[0]!r}?" if swapped else did_you_mean(text, names)
