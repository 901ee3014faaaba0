"""Adding, removing and reordering agents' rows."""

from __future__ import annotations

import numpy as np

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

    def undo() -> None:
        own.id_array[rows] = -1
        state.recount(kind, before)

    state.undo_log.on_undo(undo)
    own.id_array[rows], own.standing_array[rows] = ids, 0
    own.pos_array[rows] = own.next_array[rows] = places
    for column in kind.columns.values():
        column.array[rows] = column.type.blank(1)
    state.recount(kind, after)
    _note_arrivals(state, kind, np.arange(before, after))
    return rows


def remove(state: State, kind: Kind, rows: np.ndarray) -> None:
    """The last rows fill the gaps. `rows` are the kind's own numbers, sorted, each once."""
    before, after = kind.count, kind.count - len(rows)
    gaps, leaving = rows[rows < after], np.ones(len(rows), bool)
    leaving[rows[len(gaps) :] - after] = False
    fillers = np.flatnonzero(leaving) + after
    state.cells.note(kind, rows, present=False)
    touched, own = np.concatenate([gaps, np.arange(after, before)]), Slice(kind)
    state.undo_log.on_undo(lambda: state.recount(kind, before))
    for owner, name in _arrays(own, kind):
        state.undo_log.keep(owner, name, touched)
        array = _by_row(getattr(owner, name))
        array[gaps] = array.take(fillers)
    own.id_array[after:before] = -1
    state.recount(kind, after)
    _note_arrivals(state, kind, gaps)


def kill(state: State, kind: Kind, rows: np.ndarray) -> None:
    """`remove`, for those that do not go on as another kind."""
    ids = kind.ids[rows]
    state.links.remove_agents(ids)
    remove(state, kind, np.sort(rows))
    state.events.deaths(kind.name, ids)


def _by_row(array: np.ndarray) -> np.ndarray:
    """A view with one element for each row, which numpy scatters several times faster."""
    return array if array.ndim == 1 else array.view(f"V{array.strides[0]}")[:, 0]


def _arrays(own: Slice, kind: Kind) -> list[tuple[object, str]]:
    shared = [name for name in Roster.ARRAYS if kind.asked or name != "wish_array"]
    return [*((own, name) for name in shared), *((c, "array") for c in kind.columns.values())]


def _note_arrivals(state: State, kind: Kind, rows: np.ndarray) -> None:
    state.directory.note(kind.base + rows)
    state.cells.note(kind, rows, present=True)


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
    for owner, name in _arrays(own, kind):
        array = getattr(owner, name)
        array[: kind.count] = array.take(order, axis=0, mode="clip")
    kind.rows_changed()
    kind.sorted_by_place = True
    state.cells.fresh = state.directory.fresh = False
