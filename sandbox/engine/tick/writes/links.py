"""Landing first runs' `link` and `unlink`. Of two calls for one pair, a lottery picks one."""

from __future__ import annotations

import numpy as np

from sandbox.engine.store.calls.notes import file_and_line
from sandbox.engine.store.effects import LINK_LINE, MADE, TARGET, WRITER, Overcrowded
from sandbox.engine.store.links.table import LinkTable, pair_numbers
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.store.state import State
from sandbox.space.chance import Occasion, draws


def land(state: State, effects: Effects) -> None:
    for (_, table, _), positions in effects.named("link"):
        _land_kind(state, effects, table, positions)


def _land_kind(state: State, effects: Effects, table: LinkTable, positions: np.ndarray) -> None:
    words = effects.words
    writers, made = words[positions, WRITER], words[positions, MADE] != 0
    a, b = writers, state.roster.id_array[words[positions, TARGET]]
    if not table.directed:
        a, b = np.minimum(a, b), np.maximum(a, b)
    # A pair has two writers at most. The loser's effects come first, so the winner's last stands.
    key, numbers = state.key(Occasion.WRITES), pair_numbers(a, b)
    wins = draws(key, writers, numbers) > draws(key, a + b - writers, numbers)

    def standing(some: np.ndarray) -> np.ndarray:
        """Where the one for each pair comes among these."""
        order = np.lexsort((wins[some], b[some], a[some]))
        return order[np.diff(a[some[order]], append=-1) | np.diff(b[some[order]], append=-1) != 0]

    last = standing(np.arange(len(positions)))
    new, gone = last[made[last]], last[~made[last]]
    table.keep()
    if len(gone):
        table.remove(table.rows_of(a[gone], b[gone]))
    try:
        table.add(np.stack([a[new], b[new]], axis=1))
    except Overcrowded as error:
        line = state.strings[int(np.bincount(words[positions[new], LINK_LINE]).argmax())]
        raise Overcrowded(error.message, *file_and_line(line)) from None
    for (_, owner, name), given in effects.named("attach"):
        if owner is table:
            calls = np.searchsorted(positions, given) - 1
            chosen = standing(calls)
            rows, column = table.rows_of(a[calls[chosen]], b[calls[chosen]]), table.columns[name]
            column.put(rows[rows >= 0], effects.values(given[chosen][rows >= 0], column.type))
