"""Choosing and checking places for agents that are put into the world."""

from __future__ import annotations

from typing import Any

import numpy as np

from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.engine.tick import population
from sandbox.errors import InputError
from sandbox.space.chance import Occasion, draw, draws

_ROUNDS = 6  # of guessing, before listing every free cell


def _have_room(state: State, kind: Kind, cells: np.ndarray) -> np.ndarray:
    if kind.takes_room:
        return state.cells.are_free(cells)
    return ~np.asarray(state.space.wall)[cells] if state.space.walled else np.ones(len(cells), bool)


def _all_with_room(state: State, kind: Kind) -> np.ndarray:
    if kind.takes_room:
        return state.cells.all_free()
    return np.flatnonzero(_have_room(state, kind, np.arange(state.space.cells)))


def _firsts(cells: np.ndarray) -> np.ndarray:
    """A mask of each cell's first appearance."""
    mask = np.zeros(len(cells), bool)
    mask[np.unique(cells, return_index=True)[1]] = True
    return mask


def with_room(state: State, kind: Kind, places: np.ndarray) -> np.ndarray:
    """A mask of the places that solid agents could take, one after another."""
    cells = state.space.numbers_of(places)
    return _have_room(state, kind, cells) & _firsts(cells)


def checked(state: State, kind: Kind, given: Any) -> np.ndarray:
    space = state.space
    try:
        places = space.places(given)
    except ValueError as error:
        raise InputError(str(error)) from None

    def require(fine: Any, otherwise: str) -> None:
        if not fine.all():
            raise InputError(f"{tuple(places[np.argmin(fine)].tolist())} {otherwise}")

    require(((places >= 0) & (places < np.array(space.size))).all(axis=1), "is beyond the edge")
    cells = space.numbers_of(places)
    if space.walled:
        require(~np.asarray(space.wall)[cells], "is in a wall")
    if kind.takes_room:
        require(
            state.cells.are_free(cells) & _firsts(cells), "is taken; a cell holds one solid agent"
        )
    return places


def everywhere(state: State, kind: Kind) -> np.ndarray:
    """Every cell with room, in reading order."""
    space = state.space
    if not (space.walled or state.roster.total) or space.cells > 4 * state.max_agents + (1 << 28):
        population.check_room(state, space.cells)
    return space.cells_numbered(_all_with_room(state, kind)).astype(space.dtype)


def at_random(state: State, kind: Kind, count: int) -> np.ndarray:
    """Our own random numbers and not numpy's, whose streams may change between its versions."""
    population.check_room(state, count)
    space, key = state.space, draw(state.key(Occasion.PLACING), state.next_id, 0)
    cells = _random_cells(state, kind, count, key)
    places = space.cells_numbered(cells).astype(space.dtype)
    if space.grid:
        return places
    shares = draws(key, np.arange(places.size), _ROUNDS + 1).reshape(places.shape) * 2.0**-63
    size = np.array(space.size)
    if not any(space.wrapping) and not space.walled and not kind.takes_room:
        return np.minimum(places + shares, np.nextafter(size, 0))
    inside_its_cell = places + space.to_middle + (shares - 0.5) * (1 - 2.0**-10)
    return np.abs(space.places(inside_its_cell))  # in format 1, a closed edge halves cell 0


def _random_cells(state: State, kind: Kind, count: int, key: int) -> np.ndarray:
    space, cells = state.space, np.zeros(0, np.int64)
    crowded = kind.takes_room and 2 * (count + state.roster.total) > space.cells
    for round_ in range(0 if crowded else _ROUNDS):
        wanted = 2 * (count - len(cells)) + 8 if kind.takes_room or space.walled else count
        guesses = draws(key, np.arange(wanted), round_) % space.cells
        cells = np.concatenate([cells, guesses[_have_room(state, kind, guesses)]])
        cells = cells[_firsts(cells)] if kind.takes_room else cells
        if len(cells) >= count:
            return cells[:count]
    free = _all_with_room(state, kind)
    if len(free) < (count if kind.takes_room else min(count, 1)):
        raise InputError(
            f"{count:,} agents of kind {kind.name!r} do not fit in the {len(free):,} free cells"
        )
    if kind.takes_room:
        luck = draws(key, free, _ROUNDS)
        best = luck <= np.partition(luck, count - 1)[count - 1] if count else slice(0)
        return free[best][np.argsort(luck[best], kind="stable")[:count]]
    return free[draws(key, np.arange(count), _ROUNDS) % max(1, len(free))]
