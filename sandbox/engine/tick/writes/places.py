"""Landing the places and pushes that agents have given to others."""

from __future__ import annotations

import numpy as np

from sandbox.engine.agent.context import AgentContext
from sandbox.engine.store import field_types as types
from sandbox.engine.store.effects import TARGET
from sandbox.engine.store.state import State
from sandbox.engine.tick import steps
from sandbox.engine.tick.writes import fields


def land(context: AgentContext) -> None:
    state, effects, roster = context.state, context.state.effects, context.state.roster
    if (channel := state.channels.find("place", None, "pos")) and effects.span(channel):
        steps.run([fields.dropping_losers(state, channel, fields.ANYONES_ID)])
    for _, positions in effects.named("place"):
        rows = effects.words[positions, TARGET]
        roster.next_array[rows] = effects.values(positions, state.place_type)
        _note(state, rows)
    for _, positions in effects.named("push"):
        rows, each = np.unique(effects.words[positions, TARGET], return_inverse=True)
        pushed = roster.next_array[rows].astype(float)
        np.add.at(pushed, each, effects.values(positions, types.VECTORS[state.space.dims, True]))
        context.mistakes.pushed(pushed - roster.next_array[rows])
        roster.next_array[rows] = state.space.places(pushed)
        _note(state, rows)


def _note(state: State, rows: np.ndarray) -> None:
    for number in np.unique(state.roster.kind_array[rows]).tolist():
        kind = state.roster.kinds[number]
        kind.moved = kind.pushed = True
