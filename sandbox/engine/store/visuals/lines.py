"""The lines that agents draw, which show for one tick."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sandbox.engine.store.effects import LINE, LINE_END, TARGET, VALUE, WRITER
from sandbox.engine.store.roster import Roster
from sandbox.engine.store.sorted_effects import Effects

# A line's columns: two ids, the second -1 for a place; its colour as a field holds it; and the
# number of its agent's kind. Then come both ends' places, which stand in for agents that die.
FROM, TO, LINE_COLOUR, KIND, PLACES = range(5)


class DrawnLines(NamedTuple):
    tick: int  # at which they show
    latest: np.ndarray
    earlier: DrawnLines | None = None  # of the same tick, so that adding some copies none

    def rows(self) -> np.ndarray:
        parts, each = [self.latest], self
        while each.earlier:
            parts.append((each := each.earlier).latest)
        return np.concatenate(parts[::-1])


def lines_in(effects: Effects, roster: Roster) -> np.ndarray | None:
    starts, ends = effects.on(LINE), effects.on(LINE_END)
    if starts is None:
        return None
    words, reals, rows = effects.words, effects.reals, effects.words[starts, TARGET]
    about = words[starts, WRITER], words[ends, TARGET], reals[starts, VALUE]
    places = roster.pos_array[rows], reals[ends, VALUE : VALUE + roster.space.dims]
    return np.column_stack([*about, roster.kind_array[rows], *places])
