"""A list of handles for each lane, as one list of all their members in which each marks its lanes.

They lie in an array of words, the first of which says how many are used. A list is where it ends,
each lane's length, and then its members.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sandbox.compiler.runtime.lanes import (
    LANES,
    for_all_lanes,
    lane,
    lane_list,
    lanes_where,
)
from sandbox.compiler.runtime.markers import hand_over, unchecked

END, LENGTHS, HEADER = range(3)
LENGTH_BITS = 64 // LANES


@unchecked
def members(handles: Any, words: Any, at: int) -> Iterator[Any]:
    for i in range(words[at + END] - at - HEADER):
        member = words[at + HEADER + i]
        if member & 1 << lane():
            yield handles[member >> LANES]


@unchecked
def length(handles: Any, words: Any, at: int) -> int:
    return words[at + LENGTHS] >> LENGTH_BITS * lane() & (1 << LENGTH_BITS) - 1


@unchecked
def filtered(verdicts: Any, handles: Any, words: Any, at: int) -> Any:
    """`verdicts` gives each of its members, and whether that is wanted."""
    new = for_all_lanes(_begin, (words, words[at + END] - at))
    for member, wanted in verdicts:
        for_all_lanes(_add, (words, new, member._row, lanes_where(wanted)))
    return lane_list(handles, words, new)


@unchecked
def _begin(words: Any, room: int) -> int:
    at = words[0]
    if at + room >= len(words):
        hand_over()
    words[0], words[at + END], words[at + LENGTHS] = at + room, at + HEADER, 0
    return at


@unchecked
def _add(words: Any, at: int, row: int, lanes: int) -> None:
    end = words[at + END]
    words[end], words[at + END] = row << LANES | lanes, end + (lanes != 0)
    words[at + LENGTHS] += one_for_each(lanes)


@unchecked
def one_for_each(lanes: int) -> int:
    """To add to the lengths: the product has a copy of `lanes` that puts each bit in its place."""
    return lanes * 0x200040008001 & 0x1000100010001
