"""What a processor does in a few instructions, for library loops. Lanes are eight values at once.

These say in Python what each means; `lane_code.py` has their IR. Every array needs room for all
the lanes, wanted or not. A set of lanes is an int, with a bit for each.
"""

from __future__ import annotations

from typing import Any

NEVER = (1 << 63) - 1  # above every other value
LAST = {32: (1 << 31) - 1, 64: (1 << 62) - 1}  # the highest that `sort_few` takes


def near(
    coordinates: Any,
    at: int,
    stride: int,
    centre: tuple[float, ...],
    sizes: tuple[float | None, ...],
    limit: float,
    cube: bool,
) -> int:
    """Which of the eight points from `at` are within `limit`. An axis with a size wraps.

    Each axis begins `stride` after the last. The limit is on the square of the distance, or for a
    cube on the longest offset.
    """
    lanes = 0
    for lane in range(8):
        total = 0.0
        for axis, middle in enumerate(centre):
            d = abs(coordinates[axis * stride + at + lane] - middle)
            d = d if (size := sizes[axis]) is None else min(d, size - d)
            total = max(total, d) if cube else total + d * d
        lanes |= (total <= limit) << lane
    return lanes


def equal(array: Any, at: int, value: int) -> int:
    """Which of the eight from `at` are `value`."""
    return sum((array[at + lane] == value) << lane for lane in range(8))


def keep(source: Any, at: int, lanes: int, target: Any, n: int) -> int:
    """Add those lanes to the `n` in `target`. Returns the new n."""
    for lane in range(8):
        target[n] = source[at + lane]
        n += lanes >> lane & 1
    return n


def sort_few(source: Any, at: int, n: int, most: int, bits: int, mask: int, target: Any) -> None:
    """The `n` from `at` in order, each `& mask`. `most` is a constant power of two, `n` or more.

    `bits` is 32 if they are all from 0 to LAST[32], which is quicker; or else 64.
    """
    for i, value in enumerate(sorted(source[at : at + n]), at):
        target[i] = value & mask


def order_matters() -> bool:
    """False if the program would do the same with the next `handles_at` in any order."""
    return True


def handles_at(handles: Any, rows: Any, n: int) -> list[Any]:
    """A list of the handles for the first `n` rows. There must be sixteen more to read."""
    return [handles[row] for row in rows[:n].tolist()]


def bit_length(number: int) -> int:
    """Of a number that is not negative."""
    return number.bit_length()


def prefetch(array: Any, at: int, to_write: bool = True) -> None:
    """Start bringing an element into the processor's cache. Any index is harmless."""
