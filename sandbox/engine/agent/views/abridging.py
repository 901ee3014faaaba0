"""A stored container for someone to look at, at a cost that does not grow with it."""

from __future__ import annotations

import reprlib
from itertools import islice
from typing import Any

import numpy as np

from sandbox.behaviour.lending import Lent

MOST_SHOWN = 1000  # items


class Abridged:
    """Shows as no Python does, so that it cannot be stored back by mistake."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return f"<{self._text}>"


def abridged(value: Any, most: int = MOST_SHOWN) -> Any:
    """A copy of a view, unless that would have over `most` items."""
    if type(value) is tuple:
        return tuple(abridged(item, most // len(value)) for item in value)
    if not isinstance(value, Lent):
        return value
    view: Any = value
    if isinstance(view, np.ndarray):
        whole = np.asarray(view) if view.size <= most else None
        return Abridged(f"array of {'×'.join(map(str, view.shape))}") if whole is None else whole
    is_dict, each = isinstance(view, dict), most // max(len(view), 1)
    items = view.items() if is_dict else getattr(view, "_keys", view.__iter__)()  # a set unsorted
    firsts = [
        abridged(item, 2 * each if is_dict else each)
        for item in islice(items, most + 1 if each else 4)
    ]
    parts = (pair[1] for pair in firsts) if is_dict else firsts
    if len(view) <= most and not any(isinstance(part, Abridged) for part in parts):
        return view._thawed()
    shown = [": ".join(map(reprlib.repr, item if is_dict else [item])) for item in firsts[:4]]
    return Abridged(f"{view.__class__.__name__} of {len(view):,}: {', '.join([*shown, '…'])}")
