"""The strings that name a shape, and what to say of one that nearly does."""

from __future__ import annotations

from difflib import get_close_matches

SHAPES = ("dot", "square", "circle", "ring", "triangle", "arrow")
NO_SHAPE, DOT, SQUARE, CIRCLE, RING, TRIANGLE, ARROW = range(len(SHAPES) + 1)
NUMBERS = {name: number for number, name in enumerate(SHAPES, DOT)}
_OF_OTHER_TOOLKITS = """
    default turtle person sheep wolf bug ant fish bird butterfly car truck airplane house tree plant
    star target box line rect rectangle diamond hexagon cross point o s x v ^ . * +
"""


def complaint(text: str) -> str | None:
    """Only for a likely slip, since `shape` is an ordinary field and may hold anything."""
    if text.lower() in _OF_OTHER_TOOLKITS.split():
        return f"{text!r} is not drawn as a shape; the shapes are {', '.join(SHAPES)}"
    if text in NUMBERS or not (close := get_close_matches(text.lower(), SHAPES, 1, 0.75)):
        return None
    return f"{text!r} is not drawn as a shape; did you mean {close[0]!r}?"
