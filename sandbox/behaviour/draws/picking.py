"""Picking among items, in the compiler's subset. Callers check the arguments."""

from __future__ import annotations

from collections.abc import MutableSequence, Sequence
from typing import Any

from sandbox.behaviour.draws.distributions import Luck, below


def one(luck: Luck, items: Sequence[Any]) -> Any:
    return items[int(luck.random() * len(items))]


def several(luck: Luck, items: Sequence[Any], count: int) -> list[Any]:
    """The start of a shuffle of their positions, which holds only those that it touches."""
    length, picked = len(items), list(range(count))
    # A hash table for the positions beyond those. A dict takes five times as long to compile.
    slots = 2 * count
    far, held = [-1] * slots, [0] * slots
    for i in range(count):
        j = i + below(luck, length - i)
        if j < count:
            picked[i], picked[j] = picked[j], picked[i]
            continue
        at = j % slots
        while far[at] != j and far[at] != -1:
            at = (at + 1) % slots
        picked[i], held[at], far[at] = held[at] if far[at] == j else j, picked[i], j
    return [items[position] for position in picked]


def shuffle(luck: Luck, items: MutableSequence[Any]) -> None:
    length = len(items)
    for i in range(length):
        j = i + int(luck.random() * (length - i))
        items[i], items[j] = items[j], items[i]


def weighted(luck: Luck, totals: Sequence[float]) -> int:
    """A position, given the running totals of the weights. One with no weight is never found."""
    low, high, total = 0, len(totals) - 1, totals[-1]
    point = luck.random() * total
    while low < high:
        middle = (low + high) // 2
        if point < totals[middle] or totals[middle] == total:  # a tiny total may round up
            high = middle
        else:
            low = middle + 1
    return low
