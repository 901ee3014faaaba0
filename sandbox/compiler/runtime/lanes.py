"""What a processor does in a few instructions, for library loops. Lanes are values taken at once.

These say in Python what each means; `lane_code.py` has their IR. Every array needs room for all
the lanes, wanted or not. A set of lanes is an int, with a bit for each.
"""

from __future__ import annotations

from typing import Any

LANES = 4  # rows that run at once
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
    count: int = 8,
) -> int:
    """Which of the `count` points from `at` are within `limit`. An axis with a size wraps.

    Each axis begins `stride` after the last. The limit is on the square of the distance, or for a
    cube on the longest offset.
    """
    lanes = 0
    for lane in range(count):
        total = 0.0
        for axis, middle in enumerate(centre):
            d = abs(coordinates[axis * stride + at + lane] - middle)
            d = d if (size := sizes[axis]) is None else min(d, size - d)
            total = max(total, d) if cube else total + d * d
        lanes |= (total <= limit) << lane
    return lanes


def equal(array: Any, at: int, value: int, count: int = 8) -> int:
    """Which of the `count` from `at` are `value`."""
    return sum((array[at + lane] == value) << lane for lane in range(count))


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


# Several rows at once. Only machine code gets to these; `vectoriser/in_lanes.py` has their IR.


def in_lanes(function: Any, rows: tuple[int, ...], others: tuple[Any, ...]) -> bool:
    """`function(row, *others)` for each of the LANES rows, all at once.

    It is False, with nothing done, if any of them would fault or do what lanes cannot.
    """
    return False


def is_in_lanes() -> bool:
    return False


def lane() -> int:
    """Which one this is."""
    return 0


def lanes_where(condition: bool) -> int:
    """The set of those that have come this way, and for which it holds."""
    return 0


def each_lane(number: float) -> tuple[float, ...]:
    """What it is in each; nan in those that have not come this way."""
    return ()


def for_all_lanes(function: Any, arguments: tuple[Any, ...]) -> Any:
    """One call that serves them all, and so may write to what they share."""


def lane_list(handles: Any, words: Any, at: int) -> Any:
    """One of `library.lane_lists`. Lanes can only measure it, filter it and loop over it."""
