"""Moving agents to another kind."""

from __future__ import annotations

import numpy as np

from sandbox.engine.code.attempts import Attempts
from sandbox.engine.code.runner import Runner
from sandbox.engine.store.effects import BECOME, TARGET, WRITER
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.store.state import State
from sandbox.engine.tick import deaths, placing, population
from sandbox.space.chance import Occasion


def note(state: State, effects: Effects) -> None:
    """An agent's last call stands."""
    if (positions := effects.on(BECOME)) is not None:
        pairs = effects.words[positions][:, [WRITER, TARGET]].tolist()
        more = {agent: state.roster.kinds[number] for agent, number in pairs}
        state.undo_log.set(state, "becoming", state.becoming | more)


def carry_out(runner: Runner) -> None:
    """One that would be solid where there is no room for it stays as it is."""
    state, roster = runner.state, runner.state.roster
    ids = np.array(sorted(state.becoming))
    wanted = np.array([state.becoming[agent].number for agent in ids.tolist()])
    state.undo_log.set(state, "becoming", {})
    rows = state.directory.rows_of(ids)
    ids, pairs = ids[rows >= 0], np.stack([roster.kind_array[rows], wanted], axis=1)[rows >= 0]
    for numbers in sorted({*map(tuple, pairs.tolist())}, key=lambda n: _fills(state, *n)):
        old, new = (roster.kinds[number] for number in numbers)
        own = state.directory.rows_of(ids[(pairs == numbers).all(axis=1)]) - old.base
        if _fills(state, *numbers)[0] > 0:
            own = own[placing.with_room(state, new, old.places[own])]
        if old is not new and len(own):
            with runner.blaming():
                change_kind(runner, old, own, new)


def _fills(state: State, old: int, new: int) -> tuple[int, int, int]:
    """Those that give up their cells go first."""
    kinds = state.roster.kinds
    return kinds[new].takes_room - kinds[old].takes_room, old, new


def change_kind(runner: Runner, old: Kind, rows: np.ndarray, new: Kind) -> None:
    """They keep their ids, places and fields, and get from `init` the fields they lack."""
    state = runner.state
    with state.undo_log:
        ids, places = old.ids[rows], old.places[rows]
        carried = {name: (each.type, each.array[rows]) for name, each in old.columns.items()}
        deaths.remove(state, old, rows)
        added = population.append(state, new, ids, placing.checked(state, new, places))
        for attempt in Attempts(state):
            with attempt:
                runner.phase(Occasion.INIT, [(runner.roles[new.name], added)], earlier=None)
        state.after_undo()  # of that `init`, only the fields take effect
        for name, (type_, values) in carried.items():
            column = new.admit_type(name, type_)
            column.put(added, column.adopted(values, type_))
