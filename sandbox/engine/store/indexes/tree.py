"""The nearest agent, where bins are too crowded or too far off: a tree of bounding boxes.

It is a crit-bit tree. A branch divides its agents by the highest bit in which their coordinates
differ, or their tags if they are on one spot. So it fits any density and needs no balancing.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import NEVER, bit_length
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Floats
from sandbox.engine.store.indexes.following import Follower
from sandbox.space.answers import Found, Points
from sandbox.space.bins import square_within

_LEFT, _RIGHT, _PARENT, _BIT = range(4)
_WORDS = (
    9  # for a node, side by side for the processor's cache: its least tag, `nodes`, and its box
)
_HALVES = 2 * _WORDS
_TAG_BITS = 64  # bits above these are 4 * (a coordinate's bit, from 1) + its axis


class Tree(Follower):
    """Of one kind. Node 1 is its first row, and branches come after the rows.

    Node 0 has the root as its left child, and the first spare branch as its right.
    """

    points: Points
    base: int
    rows: int
    scale: float  # turns a coordinate into a whole number
    nodes: memoryview  # four numbers for each. A row has no bit, and if absent a parent of -1.
    boxes: Floats  # the lowest coordinates, then the highest
    least: memoryview  # tag

    def __init__(self, points: Points) -> None:
        super().__init__()
        self.points, self.base = points, 0
        self.scale = 2.0 ** (62 - max(points.space.size).bit_length())
        self._make_room(0)

    def _make_room(self, rows: int) -> None:
        self.rows, words = rows, np.zeros(_WORDS * (2 * rows + 1), np.int64)
        self.least, self.nodes = words.data, words[1:].view(np.int32).data
        self.boxes = words[3:].view(float).data

    def build(self, base: int, count: int, room: int) -> None:
        """For `count` rows from `base`, of which there may come to be `room`."""
        if self.rows != room:
            self._make_room(room)
        self.base = base
        self.begin(room)
        catch_up(self, count)

    @unchecked
    def clear(self) -> None:
        nodes, rows = self.nodes, self.rows
        for node in range(2 * rows + 1):
            nodes[_HALVES * node + _RIGHT], nodes[_HALVES * node + _PARENT] = node + 1, -1
        nodes[_LEFT], nodes[_RIGHT] = 0, rows + 1

    @unchecked
    def enter(self, own: int) -> None:
        points, nodes, dims = self.points, self.nodes, self.points.space.dims
        leaf, row = own + 1, self.base + own
        if nodes[_HALVES * leaf + _PARENT] >= 0:
            return
        self.least[_WORDS * leaf] = points.ids[row] << points.row_bits | row
        for axis in range(dims):
            at = _WORDS * leaf + axis
            self.boxes[at] = self.boxes[at + dims] = float(points.pos[row * dims + axis])
        parent, side, node, bit = 0, _LEFT, nodes[_LEFT], 0
        while node and (bit := self._first_difference(leaf, node)) <= nodes[_HALVES * node + _BIT]:
            self._cover(node, node, leaf)
            parent, side = node, self._side(leaf, nodes[_HALVES * node + _BIT])
            node = nodes[_HALVES * node + side]
        if node:
            branch, own_side = nodes[_RIGHT], self._side(leaf, bit)
            nodes[_RIGHT], nodes[_HALVES * branch + _BIT] = nodes[_HALVES * branch + _RIGHT], bit
            self._join(parent, side, branch)
            self._join(branch, 1 - own_side, node)
            self._cover(branch, node, leaf)
            parent, side = branch, own_side
        self._join(parent, side, leaf)

    @unchecked
    def leave(self, own: int) -> None:
        nodes, leaf = self.nodes, own + 1
        branch, nodes[_HALVES * leaf + _PARENT] = nodes[_HALVES * leaf + _PARENT], -1
        if branch == 0:
            nodes[_LEFT] = 0
        if branch <= 0:
            return
        above, sibling = (
            nodes[_HALVES * branch + _PARENT],
            nodes[_HALVES * branch] ^ nodes[_HALVES * branch + 1] ^ leaf,
        )
        self._join(above, int(nodes[_HALVES * above + _LEFT] != branch), sibling)
        nodes[_HALVES * branch + _RIGHT], nodes[_RIGHT] = nodes[_RIGHT], branch
        while above:
            self._cover(above, nodes[_HALVES * above + _LEFT], nodes[_HALVES * above + _RIGHT])
            above = nodes[_HALVES * above + _PARENT]

    @unchecked
    def _join(self, parent: int, side: int, child: int) -> None:
        self.nodes[_HALVES * parent + side], self.nodes[_HALVES * child + _PARENT] = child, parent

    @unchecked
    def _cover(self, node: int, a: int, b: int) -> None:
        boxes, dims = self.boxes, self.points.space.dims
        self.least[_WORDS * node] = min(self.least[_WORDS * a], self.least[_WORDS * b])
        for low in range(dims):
            high = low + dims
            boxes[_WORDS * node + low] = min(boxes[_WORDS * a + low], boxes[_WORDS * b + low])
            boxes[_WORDS * node + high] = max(boxes[_WORDS * a + high], boxes[_WORDS * b + high])

    @unchecked
    def _whole(self, node: int, axis: int) -> int:
        return int(self.boxes[_WORDS * node + axis] * self.scale)

    @unchecked
    def _first_difference(self, leaf: int, node: int) -> int:
        bit = bit_length(self.least[_WORDS * leaf] ^ self.least[_WORDS * node])
        for axis in range(self.points.space.dims):
            length = bit_length(self._whole(leaf, axis) ^ self._whole(node, axis))
            bit = max(bit, (_TAG_BITS + 4 * length + axis) * (length > 0))
        return bit

    @unchecked
    def _side(self, leaf: int, bit: int) -> int:
        if bit < _TAG_BITS:
            return self.least[_WORDS * leaf] >> bit - 1 & 1
        return self._whole(leaf, bit & 3) >> (bit - _TAG_BITS >> 2) - 1 & 1

    @unchecked
    def _square_to(self, node: int, centre: Any) -> float:
        """For a row, what `bins` would find, to the bit. For a box, no more than for any in it."""
        space, total = self.points.space, 0.0
        for axis in range(space.dims):
            at = _WORDS * node + axis
            below, above = self.boxes[at] - centre[axis], centre[axis] - self.boxes[at + space.dims]
            d = max(max(below, above), 0.0)
            if space.wrapping[axis]:
                d = min(d, space.extent[axis] + min(below, above))
            total = total + d * d if axis else d * d
        return total

    @unchecked
    def search(self, found: Found, centre: Any, limit: float, wanted: Callable[[int], bool]) -> int:
        """The tag of the nearest whose squared distance is within the limit, or NEVER."""
        nodes, waiting, count = self.nodes, found.spare, int(self.nodes[_LEFT] > 0)
        best, best_square, waiting[0] = NEVER, math.inf, nodes[_LEFT]
        while count:
            count -= 1
            node = waiting[count]
            square = self._square_to(node, centre)
            # Squares that differ may have one root, and the limit is the largest of those.
            while square <= limit and (square < best_square or self.least[_WORDS * node] < best):
                if not nodes[_HALVES * node + _BIT]:
                    tag, distance = self.least[_WORDS * node], math.sqrt(square)
                    if (distance < math.sqrt(best_square) or tag < best) and wanted(tag):
                        best, best_square, limit = tag, square, max(square, square_within(distance))
                    break
                left, right = nodes[_HALVES * node + _LEFT], nodes[_HALVES * node + _RIGHT]
                to_left, to_right = self._square_to(left, centre), self._square_to(right, centre)
                node = right if to_right < to_left else left
                square, waiting[count] = min(to_left, to_right), left ^ right ^ node
                count += max(to_left, to_right) <= limit
        return best


@kernel
def catch_up(tree: Tree, count: int) -> int:
    """With the moves and births that have been noted, of which the last may have been undone."""
    changes, afresh = tree.changes, tree.lost_track()
    if afresh:
        tree.clear()
    for i in range(0 if afresh else changes[0]):
        tree.leave(changes[i + 1] - tree.base)
    for i in range(count if afresh else changes[0]):
        if (own := i if afresh else changes[i + 1] - tree.base) < count:
            tree.enter(own)
    changes[0] = 0
    return 0


@kernel
def gather_nearest(
    found: Found, tree: Tree, n: int, skip: int, x: float, y: float, z: float, square: float
) -> int:
    """As `bins.gather_ball`, but it adds only the nearest."""
    found.tags[n] = best = tree.search(found, (x, y, z), square, lambda tag: tag != skip)
    return n + (best != NEVER)
