"""Adding and reordering agents' rows."""

from __future__ import annotations

import math

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.records import Record, room_for
from sandbox.engine.store.effects import Overcrowded
from sandbox.engine.store.indexes.chains import side_holding
from sandbox.engine.store.roster import Kind, Roster, Slice
from sandbox.engine.store.state import State
from sandbox.space.sorting import stable_order


def check_room(state: State, more: int) -> None:
    if state.roster.total + more > state.max_agents:
        raise Overcrowded(
            f"there would be {state.roster.total + more:,} agents, and max_agents is "
            f"{state.max_agents:,}; raise it in the preset, or have fewer born"
        )


def take_ids(state: State, count: int) -> np.ndarray:
    check_room(state, count)
    state.undo_log.set(state, "next_id", state.next_id + count)
    return np.arange(state.next_id - count, state.next_id)


def reserve(state: State, more: dict[Kind, int]) -> None:
    """Make room for that many more of each kind. It moves every row, so is best done at once."""
    wanted = {
        kind: room_for(after) if kind.count else max(after, 16)
        for kind, count in more.items()
        if (after := kind.count + count) > kind.capacity
    }
    if wanted:
        state.lay_out([wanted.get(kind, kind.capacity) for kind in state.kinds.values()])


def append(state: State, kind: Kind, ids: np.ndarray, places: np.ndarray) -> slice:
    """New rows with every field at zero. Their cells must be free."""
    before, after = kind.count, kind.count + len(ids)
    reserve(state, {kind: len(ids)})
    own, rows = Slice(kind), slice(before, after)
    state.undo_log.on_undo(lambda: state.shorten(kind, before))
    own.id_array[rows], own.standing_array[rows] = ids, 0
    own.pos_array[rows] = own.next_array[rows] = places
    for column in kind.columns.values():
        column.array[rows] = column.type.blank(1)
    state.recount(kind, after)
    state.directory.note_all(kind.base + np.arange(before, after))
    state.cells.note(kind, np.arange(before, after), present=True)
    return rows


def sort_by_place(state: State, kind: Kind) -> None:
    """Put neighbours near each other in memory. No result depends on it. Only as a tick begins."""
    space, own, count = state.space, Slice(kind), kind.count
    least = 1.0 if space.grid else min(1.0, (space.cells / count) ** (1 / space.dims))
    side = max(least, side_holding(8, own.pos_array[:count], least=least))
    if count == space.cells:  # it fills the world, so the cells' own order is the best
        side = 1.0
    counts = [int(size / side) + 1 for size in space.size]
    if math.prod(counts) <= 4 * count:
        order = _Sorting(count, counts, side)
        _sort_rows(order, state.roster, kind.base)
        rows = np.asarray(order.rows)
    else:
        key = np.zeros(count, np.int64)
        for axis in reversed(range(space.dims)):
            key = key * counts[axis] + (own.pos_array[:count, axis] * (1 / side)).astype(np.int64)
        rows = stable_order(key)
    own.id_array[:count] = own.id_array.take(rows, mode="clip")
    own.pos_array.take(rows, axis=0, mode="clip", out=own.next_array[:count])
    own.pos_array[:count], own.standing_array[:count] = own.next_array[:count], 0
    for column in kind.columns.values():
        array = np.empty_like(column.array)
        column.array.take(rows, axis=0, mode="clip", out=array[:count])
        array[count:] = column.array[count:]
        column.hold(array)
    kind.rows_changed()
    kind.sorted_by_place, state.directory.fresh = True, False
    state.cells.note(kind, np.arange(count), present=True)


class _Sorting(Record):
    counts: tuple[int, int, int]  # of bins, along each axis
    scale: float
    rows: memoryview
    keys: memoryview
    firsts: memoryview

    def __init__(self, count: int, counts: list[int], side: float) -> None:
        super().__init__()
        self.counts, self.scale = (*counts, 1, 1)[:3], 1 / side  # type: ignore[assignment]
        self.rows, self.keys = np.empty(count, np.int64).data, np.empty(count, np.int32).data
        self.firsts = np.zeros(math.prod(counts) + 1, np.int32).data


@kernel
def _sort_rows(sorting: _Sorting, roster: Roster, base: int) -> int:
    space, firsts, total = roster.space, sorting.firsts, 0
    for own in range(len(sorting.rows)):
        place, key = space.read(roster.pos, base + own), 0
        for back in range(space.dims):
            count = sorting.counts[axis := space.dims - 1 - back]
            key = key * count + min(int(place[axis] * sorting.scale), count - 1)
        sorting.keys[own] = key
        firsts[key] += 1
    for key in range(len(firsts)):
        firsts[key], total = total, total + firsts[key]
    for own in range(len(sorting.rows)):
        sorting.rows[firsts[key := sorting.keys[own]]] = own
        firsts[key] += 1
    return 0
