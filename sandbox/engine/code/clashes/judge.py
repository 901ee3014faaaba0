"""Judging which of a phase's first runs have clashed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sandbox.engine.store.calls.notes import AGAIN, NO_CALLS, THING, Calls
from sandbox.engine.store.columns import ROW_BITS, ROW_MASK, Column, bits
from sandbox.engine.store.effects import (
    CHANNEL,
    DIE,
    NEAR_ROW,
    TARGET,
    VALUE,
    WIDTH,
    WRITER,
    WRITES,
    are_own,
)
from sandbox.engine.store.heap.changes import CALLER, FLAGS, GUARDED, LENGTH_GUARDED, LINE
from sandbox.engine.store.heap.judging import ItemJudge
from sandbox.engine.store.links.table import LinkTable
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.space.sorting import among, stable_order

_EARLIER, _SEVERAL = -1, -2  # in place of a caller
NO_GUARDS = np.zeros((3, 0), np.int64)


class FirstRuns(NamedTuple):
    """What the calls of one phase have done."""

    batches: list[np.ndarray]  # of effects
    guards: np.ndarray = NO_GUARDS  # the things, the callers' rows and the lines
    items: bool = False  # whether any has changed a shared container
    taken_back: Calls = NO_CALLS
    wrote_fields: bool = False  # of other agents; known only for an `init` that has clashed


NO_RUNS = FirstRuns([])


def joined_guards(logs: list[np.ndarray]) -> np.ndarray:
    joined = np.empty((3, sum(each.shape[1] for each in logs)), np.int64)
    return np.concatenate(logs, axis=1, out=joined)


class Judge:
    """It needs the phase's drafts, which tell what each agent has left in its own fields."""

    def __init__(
        self,
        state: State,
        runs: FirstRuns,
        earlier: FirstRuns,
        own_reads: Callable[[Kind], set[str]],
    ) -> None:
        """`own_reads` are the fields that an agent's own death changes."""
        self._state, self._runs, self._earlier, self._own_reads = state, runs, earlier, own_reads
        self._ids = state.roster.id_array

    def clashing(self) -> Calls:
        things, rows, lines = self._runs.guards
        clashes, numbers = things == AGAIN, things >> ROW_BITS
        tables = self._state.tables()
        links = {each.pairs.key: each for each in self._state.links.tables.values()}
        columns = {each.key: each for table in tables for each in table.columns.values()}
        alike = len(things) and numbers[0] >= 0 and (numbers == numbers[0]).all()
        for number in numbers[:1] if alike else np.flatnonzero(np.bincount(numbers + 1)[1:]):
            these: Any = ... if alike else numbers == number
            key, targets = int(number) << ROW_BITS, things[these] & ROW_MASK
            if key in links:
                clashes[these] = self._contested_links(links[key], targets, rows[these])
            else:
                clashes[these] = self._contested(columns.get(key), targets, rows[these])
        if not clashes.all():
            rows, lines = rows[clashes], lines[clashes]
        if self._runs.items and len(more := np.concatenate([rows[:0], *self._clashing_items()])):
            words = self._state.heap.array
            rows, firsts = np.unique(
                np.concatenate([rows, words[more + CALLER]]), return_index=True
            )
            lines = np.concatenate([lines, words[more + LINE]])[firsts]
        elif (repeats := rows[1:] == rows[:-1]).any():  # a call's guards are together
            firsts = np.concatenate([[True], ~repeats])
            rows, lines = rows[firsts], lines[firsts]
        if not len(rows):
            return NO_CALLS
        return Calls(rows, self._ids.take(rows), self._state.roster.kind_array[rows], lines)

    # Fields, cells, variables and lives

    def _contested(
        self, column: Column | None, targets: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        """Without a column, they are agents' lives."""
        clashes = self._changed_by_owner(column, targets) if column else np.zeros(len(rows), bool)
        if clashes.all():
            return clashes
        callers, key = self._ids.take(rows), column.key if column else 0
        changes = [(targets, callers), *self._stores(column)]
        if len(things := self._earlier.guards[THING]):
            before = things[things & ~ROW_MASK == key] & ROW_MASK
            changes.append((before, np.full(len(before), _EARLIER)))
        changed, by = map(np.concatenate, zip(*changes, strict=True))
        length = column.table.count if column else len(self._ids)
        if length > max(64 * len(changed), 1 << 16):  # a table of every cell would cost more
            order = stable_order(changed)
            changed[order] = np.cumsum(np.diff(changed[order], prepend=-1) != 0) - 1
            length = len(changed)
        only = np.empty(length, np.int64)
        only[changed] = by
        only[changed[only[changed] != by]] = _SEVERAL
        return clashes | (only[changed[: len(callers)]] != callers)

    def _stores(self, column: Column | None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows that effects change, and the ids of their writers."""
        known = self._state.channels
        channels = [
            number
            for verb in WRITES
            if column and (number := known.find(verb, column.table, column.name))
        ]
        for runs in (self._runs, self._earlier):
            for batch in runs.batches:
                for channel in channels:
                    these = np.flatnonzero(batch[:, CHANNEL] == channel)
                    by = batch[these, WRITER]
                    yield batch[these, TARGET], by if runs is self._runs else by * 0 + _EARLIER

    def _changed_by_owner(self, column: Column, targets: np.ndarray) -> np.ndarray:
        table, changed = column.table, np.zeros(len(targets), bool)
        if column.draft is not None:
            most = 4 * len(targets) > table.count  # comparing every row is then the quicker
            both = column.draft, column.array
            new, old = (bits(each if most else each.take(targets, axis=0)) for each in both)
            changed = (new != old).any(axis=1) if old.ndim > 1 else new != old
            changed = changed.take(targets) if most else changed
            if table.running != slice(0, table.count):
                changed &= (targets >= table.running.start) & (targets < table.running.stop)
        if self._goes_with_owner(column):
            changed |= among(targets + table.base, self._died)
        return changed

    def _goes_with_owner(self, column: Column) -> bool:
        table = column.table
        dying = isinstance(table, Kind) and len(self._died)
        return bool(dying and isinstance(table, Kind) and column.name in self._own_reads(table))

    @cached_property
    def _died(self) -> np.ndarray:
        """The rows of those that have called their own `die`."""
        batches = (*self._runs.batches, *self._earlier.batches)
        deaths = [batch[batch[:, CHANNEL] == DIE] for batch in batches]
        own = [each[are_own(each, self._state.roster), TARGET] for each in deaths]
        return np.concatenate([NO_CALLS.rows, *own])

    # Links

    def _contested_links(self, table: LinkTable, far: np.ndarray, near: np.ndarray) -> np.ndarray:
        """Besides the caller, only the other end can change a link, or either one in `sense`."""
        channel, changed = self._state.channels.find("link", table, ""), [NO_CALLS.rows]
        for runs in (self._runs, self._earlier):
            for batch in runs.batches:
                these = batch[batch[:, CHANNEL] == channel]
                if not table.directed:
                    changed.append(these[:, TARGET] << ROW_BITS | these[:, NEAR_ROW])
                if runs is self._earlier:
                    changed.append(these[:, NEAR_ROW] << ROW_BITS | these[:, TARGET])
        return np.isin(near << ROW_BITS | far, np.concatenate(changed))

    # Items of containers

    def _clashing_items(self) -> Iterator[np.ndarray]:
        """The addresses of the changes that clash."""
        state, heap = self._state, self._state.heap
        changers = heap.changers()
        for column in state.container_columns():
            channel = state.channels.find("change", column.table, column.name)
            now, earlier = (_on(channel, runs) for runs in (self._runs, self._earlier))
            if not len(now):
                continue
            table, rows, changes = column.table, now[:, TARGET], now[:, VALUE].copy()
            old = new = column.array[rows]
            if column.draft is not None:
                running = (rows >= table.running.start) & (rows < table.running.stop)
                new = np.where(running, column.draft[rows], old)
            in_place = isinstance(table, Kind) and among(rows + table.base, changers)
            new = np.where((new != old) | in_place, new, 0)
            clashing = ItemJudge(heap.arenas[0], changes, earlier[:, VALUE], old, new).clashing
            if self._goes_with_owner(column):
                guarded = heap.array[changes + FLAGS] & (GUARDED | LENGTH_GUARDED) != 0
                clashing |= guarded & among(rows + table.base, self._died)
            yield changes[clashing]


def _on(channel: int | None, runs: FirstRuns) -> np.ndarray:
    found = [batch[batch[:, CHANNEL] == channel] for batch in runs.batches if channel]
    return np.concatenate([np.zeros((0, WIDTH), np.int64), *found])
