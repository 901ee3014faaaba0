"""Landing writes to fields, cells and variables: of several `=` one winner, then each `+=`."""

from __future__ import annotations

import operator
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import bit_length
from sandbox.compiler.runtime.markers import compiling, unchecked
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column
from sandbox.engine.store.containers import thaw
from sandbox.engine.store.effects import DIE, TARGET, VALUE, WIDTH, WRITER
from sandbox.engine.store.links.table import LinkTable
from sandbox.engine.store.roster import BASE, RUN_WORDS, Kind, Roster
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.store.state import Moment, State
from sandbox.engine.tick.steps import KernelStep, Steps, Work
from sandbox.engine.tick.writes import items, links
from sandbox.space.chance import Occasion, draw, next_slot

# A row is no ground for a lottery, so one is drawn by the target's id, or by one of these.
ITSELF, IN_SPARE, ANYONES_ID = -1, -2, -3
_WRITES = int(Occasion.WRITES)


def landing(context: AgentContext, work: Work) -> Steps:
    state, effects = context.state, context.state.effects
    for channel, column in work.named("set"):
        table = column.table
        if isinstance(table, LinkTable):
            yield partial(_list_pairs, effects, table, channel)
        by = (
            table.number
            if isinstance(table, Kind)
            else IN_SPARE
            if hasattr(table, "ids")
            else ITSELF
        )
        yield dropping_losers(state, channel, by)
        yield partial(_keep, effects, column, channel)
        yield KernelStep(_put, (column, effects, channel))
        if column.type.mutable:
            yield partial(_sample, effects, column, channel)
    for channel, column in work.named("add"):
        if not column.type.reals:
            exactly = partial(_check_exactly, effects, column, channel)
            yield KernelStep(may_overflow, (column, effects, channel, -1), exactly, again=False)
        yield partial(_keep, effects, column, channel)
        yield KernelStep(_add, (column, effects, channel))
        if work.deaths and isinstance(column.table, Kind) and context.mistakes.seeks_gifts(column):
            notice = partial(_notice_gifts, context, column, channel)
            yield KernelStep(_any_gives_and_dies, (effects, channel), notice, again=False)
    yield partial(_land_the_rest, context)


def dropping_losers(state: State, channel: int, by: int) -> KernelStep:
    """`by` is the number of the targets' kind, or one of the above."""
    return KernelStep(_drop_losers, (state.effects, state.roster, state.clock, channel, by))


def _land_the_rest(context: AgentContext) -> None:
    effects = context.state.effects
    for (_, table, name), positions in effects.named("combine"):
        _combine(context, table.columns[name], effects.words[positions], effects.objects)
    for (_, table, name), positions in effects.named("change"):
        items.land(context, table.columns[name], effects.words[positions])
    links.land(context.state, effects)


def _targets(effects: Effects, channel: int) -> np.ndarray:
    return effects.words[effects.on(channel), TARGET]


def _list_pairs(effects: Effects, table: LinkTable, channel: int) -> None:
    np.asarray(effects.spare)[effects.on(channel)] = table.ids[_targets(effects, channel)]


def _keep(effects: Effects, column: Column, channel: int) -> None:
    column.table.schema.undo_log.keep(column, "array", _targets(effects, channel))


def _sample(effects: Effects, column: Column, channel: int) -> None:
    column.sample(_targets(effects, channel))


def _check_exactly(effects: Effects, column: Column, channel: int, _: int) -> None:
    targets, exact = _targets(effects, channel), column.array.astype(object)
    np.add.at(exact, targets, effects.values(effects.on(channel), column.type).astype(object))  # type: ignore[arg-type]
    if not all(map(types.INT.fits, exact[targets].ravel())):
        raise OverflowError(f"the += on {column.table.title(column.name)} pass 64 bits")


def _notice_gifts(context: AgentContext, column: Column, channel: int, _: int) -> None:
    effects = context.state.effects
    context.mistakes.gifts(column, *(effects.words[effects.on(each)] for each in (channel, DIE)))


@kernel
def _drop_losers(effects: Effects, roster: Roster, clock: Moment, channel: int, by: int) -> int:
    """Leave one write for each target: the last of the writer with the best draw."""
    span, words, positions = effects.span(channel), effects.ordered, effects.positions
    if len(span) < 2:
        return 0
    key, table, mask = clock.key_for(_WRITES), effects.table, (1 << bit_length(4 * len(span))) - 1
    base, kept = roster.runs[RUN_WORDS * by + BASE] if by >= 0 else 0, span[0]
    for slot in range(mask + 1):
        table[slot] = -1
    for i in span:
        position = positions[i]
        target = words[position * WIDTH + TARGET]
        slot = target & mask
        while table[slot] >= 0 and words[positions[table[slot]] * WIDTH + TARGET] != target:
            slot = next_slot(slot, target, mask)
        if table[slot] < 0:
            table[slot], positions[kept], kept = kept, position, kept + 1
            continue
        if by == IN_SPARE:
            target = effects.spare[position]
        elif by != ITSELF:
            target = roster.ids[base + target]
        ours, theirs = (
            words[position * WIDTH + WRITER],
            words[positions[table[slot]] * WIDTH + WRITER],
        )
        if draw(key, ours, target) >= draw(key, theirs, target):
            positions[table[slot]] = position
    effects.bounds[2 * channel + 1] = kept
    return 0


@unchecked
def _value(column: Column, effects: Effects, at: int) -> Any:
    return (effects.ordered_reals if column.type.reals else effects.ordered)[at + VALUE]


@unchecked
def receive(column: Column, row: int, effects: Effects, at: int) -> None:
    """The value of the effect that begins there."""
    for axis in range(column.width):
        column.data[row * column.width + axis] = _value(column, effects, at + axis)


@kernel
def _put(column: Column, effects: Effects, channel: int) -> int:
    for at in effects.each(channel):
        receive(column, effects.ordered[at + TARGET], effects, at)
    return 0


@kernel
def _add(column: Column, effects: Effects, channel: int) -> int:
    for at in effects.each(channel):
        first = effects.ordered[at + TARGET] * column.width
        for axis in range(column.width):
            total = column.data[first + axis] + _value(column, effects, at + axis)
            exact = compiling() or column.type.reals
            column.data[first + axis] = total if exact else _wrapped(total)
    return 0


def _wrapped(total: int) -> int:
    """A sum may pass 64 bits on its way to one that fits."""
    return (total + 2**63) % 2**64 - 2**63


@kernel
def may_overflow(column: Column, effects: Effects, channel: int, set_first: int) -> int:
    """Whether these additions to ints come near 64 bits, after that channel's stores if any."""
    largest = total = 0.0
    for at in effects.each(channel):
        first = effects.ordered[at + TARGET] * column.width
        for axis in range(column.width):
            largest = max(largest, abs(float(column.data[first + axis])))
            total += abs(float(effects.ordered[at + VALUE + axis]))
    if set_first >= 0:
        for at in effects.each(set_first):
            for axis in range(column.width):
                largest = max(largest, abs(float(effects.ordered[at + VALUE + axis])))
    return total > 0 and largest + total >= 2.0**62


@kernel
def _any_gives_and_dies(effects: Effects, channel: int) -> int:
    words, deaths, i = effects.ordered, effects.span(DIE), 0
    for at in effects.each(channel):
        while i < len(deaths):
            killer = words[effects.positions[deaths[i]] * WIDTH + WRITER]
            if killer == words[at + WRITER]:
                return 1
            if killer > words[at + WRITER]:
                break
            i += 1
    return 0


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
