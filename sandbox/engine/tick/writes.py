"""Landing agents' writes to others: of several `=` one seeded winner, then every `+=`."""

from __future__ import annotations

import operator
from collections import defaultdict
from typing import Any

import numpy as np

from sandbox.engine.agent.context import AgentContext
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column
from sandbox.engine.store.containers import thaw
from sandbox.engine.store.effects import DIE, TARGET, VALUE, WRITER, Effects
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.engine.tick import item_writes, linking
from sandbox.space.chance import Occasion, draws


def land(context: AgentContext, effects: Effects) -> None:
    """Those to fields, cells, variables and links."""
    state, channels, words = context.state, context.state.channels, effects.words
    for (_, table, name), positions in effects.named(channels, "set"):
        column = table.columns[name]
        ids = table.ids if hasattr(table, "ids") else None
        winners = _winners(state, effects, positions, ids)
        column.put(words[winners, TARGET], effects.values(winners, column.type))
    for (_, table, name), positions in effects.named(channels, "add"):
        column = table.columns[name]
        _add(column, words[positions, TARGET], effects.values(positions, column.type))
        if isinstance(table, Kind) and (deaths := effects.on(DIE)) is not None:
            context.mistakes.gifts(column, words[positions], words[deaths])
    for (_, table, name), positions in effects.named(channels, "combine"):
        _combine(context, table.columns[name], words[positions], effects.objects)
    for (_, table, name), positions in effects.named(channels, "change"):
        item_writes.land(context, table.columns[name], words[positions])
    linking.land(state, effects)


def _winners(
    state: State, effects: Effects, positions: np.ndarray, ids: np.ndarray | None
) -> np.ndarray:
    """One write for each target: the last of the writer with the best draw."""
    targets = effects.words[positions, TARGET]
    if len(targets) == 1 or np.diff(np.sort(targets)).all():
        return positions
    lasting = targets if ids is None else ids[targets]  # a row is no ground for a lottery
    lots = draws(state.key(Occasion.WRITES), effects.words[positions, WRITER], lasting)
    order = np.lexsort((lots, targets))
    return positions[order[np.diff(targets[order], append=-1) != 0]]


def _add(column: Column, targets: np.ndarray, amounts: np.ndarray) -> None:
    if not column.type.reals:
        bound = (
            np.abs(column.array[targets].astype(float)).max() + np.abs(amounts.astype(float)).sum()
        )
        if bound >= 2.0**62:  # rare enough to check the slow way
            exact = column.array.astype(object)
            np.add.at(exact, targets, amounts.astype(object))
            if not all(map(types.INT.fits, exact[targets].ravel())):
                raise OverflowError(f"the += on {column.table.title(column.name)} pass 64 bits")
    column.table.schema.undo_log.keep(column, "array", targets)
    with np.errstate(all="ignore"):
        np.add.at(column.array, targets, amounts)  # one at a time, in the order given


def _combine(context: AgentContext, column: Column, words: np.ndarray, objects: list[Any]) -> None:
    """`+=` and `-=` that are no sums, as on strings."""
    meanings, by_row = context.meanings, defaultdict(list)
    for row, number in words[:, [TARGET, VALUE]].tolist():
        by_row[row].append(objects[number])
    for row, changes in by_row.items():
        value = column.type.read(column.seen, row, meanings)
        for negated, frozen in changes:
            change = operator.isub if negated else operator.iadd
            value = change(value, thaw(frozen, meanings.agent, meanings))
            if column.type is types.COLOUR:  # which is clamped at each store
                column.store(slice(row, row + 1), value)
                value = column.type.read(column.seen, row, meanings)
        column.store(slice(row, row + 1), value)


def land_places(context: AgentContext, effects: Effects) -> None:
    state = context.state
    roster, kinds = state.roster, list(state.kinds.values())
    for verb in ("place", "push"):
        for _, positions in effects.named(state.channels, verb):
            if verb == "place":
                positions = _winners(state, effects, positions, roster.id_array)
                rows = effects.words[positions, TARGET]
                roster.next_array[rows] = effects.values(positions, state.place_type)
            else:
                rows, each = np.unique(effects.words[positions, TARGET], return_inverse=True)
                pushed = roster.next_array[rows].astype(float)
                np.add.at(
                    pushed, each, effects.values(positions, types.VECTORS[state.space.dims, True])
                )
                context.mistakes.pushed(pushed - roster.next_array[rows])
                roster.next_array[rows] = state.space.places(pushed)
            for number in np.unique(roster.kind_array[rows]).tolist():
                kinds[number].moved = kinds[number].pushed = True
