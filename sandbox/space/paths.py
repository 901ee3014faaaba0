"""Cheapest paths between cells, by A*."""

from __future__ import annotations

import itertools
import math
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import compiling, interpreted, unchecked
from sandbox.compiler.runtime.records import Floats, Record
from sandbox.space.geometry import Space
from sandbox.space.vec import Vec

MOST_CELLS = 1 << 27
_NO_WAY, _BAD_COST, _DONE = 0, -1, -1
_ROOT_2, _ROOT_3 = math.sqrt(2), math.sqrt(3)


class Costs(Record):
    """What entering each cell adds. Any record with such a `data` will do; empty means nothing."""

    data: memoryview

    def __init__(self, values: np.ndarray) -> None:
        super().__init__()
        self.data = values.data


class Search(Record):
    """One thread's working memory. Cells are stamped with the search that reached them."""

    space: Space
    steps: memoryview  # (x, y, z) for each move; straight ones first
    lengths: Floats
    needs: memoryview  # for each move, a bit for each shorter one whose corner it would cut
    serial: memoryview
    stamps: memoryview
    spent: Floats
    parents: memoryview
    places: memoryview  # where in the heap
    heap: memoryview
    estimates: Floats  # beside the heap

    def __init__(self, space: Space) -> None:
        super().__init__()
        self.space = space
        self.steps, self.lengths, self.needs = (each.data for each in _moves(space.dims))
        self.serial = np.zeros(1, np.int64).data
        self.no_costs = Costs(np.zeros(0))
        self._joined: list[Search] = []
        self._allocate(0)

    @cached_property
    def _remembered(self) -> list[Any]:
        """One for each value of `floors`."""
        return [lru_cache(1 << 16)(self._place_numbered) for _ in range(2)]

    def _allocate(self, cells: int) -> None:
        self.stamps = np.zeros(cells, np.int64).data
        self.spent, self.estimates = (np.empty(cells).data for _ in range(2))
        self.parents, self.places, self.heap = (np.empty(cells, np.int32).data for _ in range(3))

    @interpreted
    def make_room(self) -> None:
        if self.space.cells > MOST_CELLS:
            raise ValueError(f"path() works in worlds of up to {MOST_CELLS:,} cells")
        for search in (self, *self._joined):
            search._allocate(self.space.cells)

    def join(self, other: Search) -> None:
        """Another thread's memory is made with this one's, since only Python can make it."""
        self._joined.append(other)
        other._allocate(len(self.stamps))

    def _place_numbered(self, number: int) -> Vec:
        return self.space.as_place(self.space.cell_numbered(number))

    def path(self, a: Any, b: Any, diagonal: Any, costs: Any) -> list[Vec] | None:
        space = self.space
        start, goal = space.place(a), space.place(b)
        if space.refuses(start) or space.refuses(goal):
            return None
        if len(self.stamps) == 0:
            self.make_room()
        moves = len(self.lengths) if diagonal else 2 * space.dims
        n = _search(costs, self, space.number_of(start), space.number_of(goal), moves)
        if n == _BAD_COST:
            raise ValueError("the cost of a cell must be 0 or more")
        if n and not compiling():  # making each Vec anew would take Python longer than the search
            return list(map(self._remembered[space.floors], self.heap[n - 1 :: -1].tolist()))
        return [self._place_numbered(self.heap[n - 1 - i]) for i in range(n)] if n else None


@cache
def _moves(dims: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    axes = [(0, 1, -1) if axis < dims else (0,) for axis in range(3)]
    moves = sorted(itertools.product(*axes), key=lambda move: move.count(0), reverse=True)[1:]
    needs = [
        sum(1 << i for i, part in enumerate(moves) if part != move and _is_part(part, move))
        for move in moves
    ]
    lengths = np.linalg.norm(moves, axis=1)
    return np.array(moves, np.int64).reshape(-1), lengths, np.array(needs, np.int64)


def _is_part(part: tuple[int, ...], move: tuple[int, ...]) -> bool:
    return all(p in (0, m) for p, m in zip(part, move, strict=True))


@unchecked
def _at_least(space: Space, a: Any, b: Any, diagonal: bool) -> float:
    """The cost with nothing in the way; a shade high, so ties go to the cell nearer the goal."""
    x, y, z = (_apart(space, a[axis], b[axis], axis) for axis in range(3))
    if not diagonal:
        return (x + y + z) * (1 + 1e-12)
    most, least = max(x, y, z), min(x, y, z)
    middle = x + y + z - most - least
    return (most + (_ROOT_2 - 1) * middle + (_ROOT_3 - _ROOT_2) * least) * (1 + 1e-12)


@unchecked
def _apart(space: Space, a: int, b: int, axis: int) -> int:
    if axis >= space.dims:
        return 0
    d = abs(a - b)
    return min(d, space.extent[axis] - d) if space.wrapping[axis] else d


@unchecked
def _moved(search: Search, at: int, move: int, axis: int) -> int:
    """A coordinate after a move, or -1 beyond a closed edge."""
    space = search.space
    if axis >= space.dims:
        return 0
    to, size = at + search.steps[3 * move + axis], space.extent[axis]
    if space.wrapping[axis]:
        return size - 1 if to < 0 else 0 if to == size else to
    return to if to < size else -1


@unchecked
def _rise(search: Search, place: int, cell: int, estimate: float) -> None:
    while place > 0 and estimate < search.estimates[(place - 1) >> 1]:
        above = (place - 1) >> 1
        _put(search, place, search.heap[above], search.estimates[above])
        place = above
    _put(search, place, cell, estimate)


@unchecked
def _put(search: Search, place: int, cell: int, estimate: float) -> None:
    search.heap[place], search.estimates[place], search.places[cell] = cell, estimate, place


@unchecked
def _sink_last(search: Search, queued: int) -> None:
    """Fill the top of the heap, which now has `queued` cells, with the one just past its end."""
    estimates = search.estimates
    cell, estimate, place = search.heap[queued], estimates[queued], 0
    while 2 * place + 1 < queued:
        child = 2 * place + 1
        child += estimates[child + 1] < estimates[child]
        if estimate <= estimates[child]:
            break
        _put(search, place, search.heap[child], estimates[child])
        place = child
    _put(search, place, cell, estimate)


@kernel
def _search(costs: Costs, search: Search, start: int, goal: int, moves: int) -> int:
    """Leave the path in `search.heap`, from the goal back, and return its length."""
    space, diagonal = search.space, moves > 2 * search.space.dims
    width, height, _ = space.extent
    end = space.cell_numbered(goal)
    search.serial[0] = serial = search.serial[0] + 1
    search.stamps[start], search.spent[start], search.parents[start] = serial, 0.0, -1
    _put(search, 0, start, 0.0)
    queued = 1
    while queued > 0:
        cell = search.heap[0]
        if cell == goal:
            return _trace(search, goal)
        queued -= 1
        _sink_last(search, queued)
        search.places[cell] = _DONE
        here, passable = space.cell_numbered(cell), 0
        for move in range(moves):
            x, y = _moved(search, here.x, move, 0), _moved(search, here.y, move, 1)
            z = _moved(search, here.z, move, 2)
            to = (z * height + y) * width + x
            if (x | y | z) < 0 or (space.walled and space.wall[to]):
                continue
            cost = float(costs.data[to]) if len(costs.data) else 0.0
            if not cost >= 0.0:
                return _BAD_COST
            if cost == math.inf or search.needs[move] & ~passable:
                continue
            passable |= 1 << move
            spent = search.spent[cell] + search.lengths[move] + cost
            if search.stamps[to] != serial:
                search.stamps[to], search.places[to] = serial, queued
                queued += 1
            elif search.places[to] == _DONE or spent >= search.spent[to]:
                continue
            search.spent[to], search.parents[to] = spent, cell
            ahead = _at_least(space, (x, y, z), (end.x, end.y, end.z), diagonal)
            _rise(search, search.places[to], to, spent + ahead)
    return _NO_WAY


@unchecked
def _trace(search: Search, cell: int) -> int:
    n = 0
    while cell >= 0:
        search.heap[n] = cell
        cell, n = search.parents[cell], n + 1
    return n
