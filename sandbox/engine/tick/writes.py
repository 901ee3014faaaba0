"""Landing agents' writes to others: of several `=` one seeded winner, then every `+=`."""

from __future__ import annotations

import operator
import zlib
from collections import defaultdict
from typing import Any

import numpy as np

from sandbox.engine.agent.context import AgentContext
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column
from sandbox.engine.store.containers import freeze, thaw
from sandbox.engine.store.effects import DIE, TARGET, VALUE, WRITER, Effects
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.engine.tick import linking
from sandbox.space.chance import Occasion, draw, draws

_OPERATORS = {"+=": operator.iadd, "-=": operator.isub, "|=": operator.ior}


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
    for (_, table, name), positions in effects.named(channels, "item"):
        _land_items(context, table.columns[name], words[positions], effects.objects)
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


def _land_items(
    context: AgentContext, column: Column, words: np.ndarray, objects: list[Any]
) -> None:
    """Changes to strings and inside containers, by the same rule for each item."""
    state, table, meanings = context.state, column.table, context.meanings
    by_row = defaultdict(list)
    for writer, row, number in words[:, [WRITER, TARGET, VALUE]].tolist():
        by_row[row].append((writer, *objects[number]))
    for row, changes in by_row.items():
        lasting = int(table.ids[row]) if hasattr(table, "ids") else row
        stores = [each for each in changes if each[1] not in _OPERATORS]
        rivals = defaultdict(set)
        for writer, _, keys, _ in stores:
            rivals[keys].add(writer)
        winners = {keys: _winner(state, each, lasting, keys) for keys, each in rivals.items()}
        stores = sorted((e for e in stores if e[0] == winners[e[2]]), key=lambda each: len(each[2]))
        value = column.type.read(column.seen, row, meanings)
        for _, verb, keys, frozen in stores + [each for each in changes if each[1] in _OPERATORS]:
            try:
                keys = thaw(freeze(keys), meanings.agent, meanings)  # each kind has its own classes
                value = _changed(value, keys, verb, thaw(frozen, meanings.agent, meanings))
            except LookupError:
                path = table.title(column.name) + "".join(f"[{key!r}]" for key in keys)
                raise ValueError(
                    f"sense() changed {path}, which act() then removed; move that line to act()"
                ) from None
            if column.type is types.COLOUR:  # which is clamped at each store
                column.store(slice(row, row + 1), value)
                value = column.type.read(column.seen, row, meanings)
        column.store(slice(row, row + 1), value)


def _winner(state: State, writers: set[int], lasting: int, keys: tuple[Any, ...]) -> int:
    if len(writers) == 1:
        return min(writers)
    key, item = state.key(Occasion.WRITES), zlib.crc32(ascii(freeze(keys)).encode())
    return max(sorted(writers), key=lambda writer: draw(key, writer, lasting << 32 | item))


def _changed(value: Any, keys: tuple[Any, ...], verb: str, operand: Any) -> Any:
    if not keys:
        return _OPERATORS[verb](value, operand) if verb in _OPERATORS else operand
    if keys[1:] or verb in _OPERATORS:
        item = _changed(value[keys[0]], keys[1:], verb, operand)
        if item is not value[keys[0]]:  # or a tuple's list could not change
            value[keys[0]] = item
    elif verb == "del":
        del value[keys[0]]
    else:
        value[keys[0]] = operand
    return value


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
