"""Adding and reordering agents' rows."""

from __future__ import annotations

import numpy as np

from sandbox.engine.store.effects import Overcrowded
from sandbox.engine.store.indexes.chains import side_holding
from sandbox.engine.store.roster import Kind, Slice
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
        kind: max(after + after // 2 * (kind.count > 0), 16)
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
    """Put neighbours near each other in memory. No result depends on it. Not within a tick."""
    space, own = state.space, Slice(kind)
    places = own.pos_array[: kind.count]
    side = max(1.0, side_holding(8, places, least=1))
    key = np.zeros(kind.count, np.int64)
    for axis in reversed(range(space.dims)):
        key *= int(space.size[axis] / side) + 1
        key += (places[:, axis] * (1 / side)).astype(np.int64)
    if kind.count == space.cells:  # it fills the world, so the cells' own order is the best
        key = space.numbers_of(places)
    order = stable_order(key)
    for owner, name in own.arrays():
        array = getattr(owner, name)
        array[: kind.count] = array.take(order, axis=0, mode="clip")
    kind.rows_changed()
    kind.sorted_by_place = True
    state.cells.fresh = state.directory.fresh = False
