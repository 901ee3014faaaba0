"""Values as short text, to stand beside a line of code."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from enum import Enum
from itertools import islice
from typing import Any

import numpy as np

from sandbox.behaviour.runtime import AnyAgent

MOST_IN_A_VALUE, MOST_IN_A_LINE = 60, 200  # characters
MOST_ITEMS, MOST_DEPTH = 6, 3


def values_text(values: Mapping[str, Any]) -> str:
    """As `d = 0.0, me.energy = 3`. It is one line, with no control characters."""
    pairs = (f"{name} = {value_text(value)}" for name, value in values.items())
    return shortened(", ".join(pairs))


def value_text(value: Any) -> str:
    return shortened(_text(value, MOST_DEPTH), MOST_IN_A_VALUE)


def shortened(text: str, most: int = MOST_IN_A_LINE) -> str:
    text = text if len(text) <= most else text[: most - 1] + "…"
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _text(value: Any, depth: int) -> str:
    if isinstance(value, (np.generic, np.ndarray)) and not value.ndim:
        value = value.item()
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, float):
        return repr(float(f"{value:.4g}") if abs(value) < 1000 else round(value, 1))
    if isinstance(value, str):
        return repr(value[:MOST_IN_A_VALUE])
    if isinstance(value, AnyAgent):
        return f"<{getattr(value, 'kind', 'agent')} {value.id}>"
    if isinstance(value, (list, tuple, deque, set, frozenset, dict, np.ndarray)):
        return _items_text(value, depth)
    if type(value).__repr__ is object.__repr__ or callable(value):  # whose own has an address
        return f"<{getattr(value, '__name__', type(value).__name__)}>"
    try:
        return repr(value).partition(" at 0x")[0]
    except Exception:  # it is users' code, or an int with thousands of digits
        return f"<{type(value).__name__}>"


def _items_text(items: Any, depth: int) -> str:
    """The count of a long one comes first, so that it outlasts shortening."""
    is_dict, is_set = isinstance(items, dict), isinstance(items, (set, frozenset))
    if is_set and not items:
        return "set()"
    parts = [
        ": ".join(_text(part, depth - 1) for part in (each if is_dict else [each]))
        for each in islice(items.items() if is_dict else items, MOST_ITEMS if depth else 0)
    ]
    left, right = "{}" if is_dict or is_set else "()" if isinstance(items, tuple) else "[]"
    text = left + ", ".join(parts + ["…"] * (len(parts) < len(items))) + right
    is_whole = len(parts) == len(items) and len(text) <= MOST_IN_A_VALUE
    return text if is_whole or depth < MOST_DEPTH else f"{len(items):,} items {text}"
