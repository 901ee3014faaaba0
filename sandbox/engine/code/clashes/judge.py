"""Judging which of a phase's first runs have clashed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sandbox.engine.code.clashes import verdicts
from sandbox.engine.code.clashes.verdicts import OwnReads, Verdicts
from sandbox.engine.store.calls.notes import NO_CALLS, THING, Calls
from sandbox.engine.store.columns import ROW_BITS, ROW_MASK, Column
from sandbox.engine.store.effects import (
    CHANNEL,
    DIE,
    NEAR_ROW,
    TARGET,
    VALUE,
    WIDTH,
    are_own,
)
from sandbox.engine.store.heap.changes import CALLER, FLAGS, GUARDED, LENGTH_GUARDED, LINE
from sandbox.engine.store.heap.judging import ItemJudge
from sandbox.engine.store.links.table import LinkTable
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.space.sorting import among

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
        own_reads: OwnReads,
    ) -> None:
        self._state, self._runs, self._earlier, self._own_reads = state, runs, earlier, own_reads
        self._ids = state.roster.id_array

    def clashing(self) -> Calls:
        things, rows, lines = self._runs.guards
        clashes = self._contested()
        for table in self._state.links.tables.values():
            if (these := things & ~ROW_MASK == table.pairs.key).any():
                clashes[these] = self._contested_links(table, things[these] & ROW_MASK, rows[these])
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

    def _contested(self) -> np.ndarray:
        state, earlier = self._state, self._earlier
        found = Verdicts(state, self._own_reads, self._runs.guards)
        for column in state.schema.opened:
            if column.draft is not None:
                rows = column.table.running
                verdicts.by_owners(column, found, column.key, rows.start, rows.stop)
        if not (clashes := np.asarray(found.clashes)).all():
            found.earlier_effects = sum(map(len, earlier.batches))
            found.earlier_things = earlier.guards[THING].data
            effects = state.effects.hold_unsorted(earlier.batches + self._runs.batches)
            verdicts.by_others(found, effects, state.roster)
        return clashes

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
