"""Edits that land at once: those of `setup`, `update`, the REPL and programs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from sandbox.behaviour.draws.picking_generator import PickingGenerator
from sandbox.engine.borrowed import Borrowed, BorrowedLayers, Owner
from sandbox.engine.code.attempts import Attempts, Retyped
from sandbox.engine.code.runner import Runner
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column, Table
from sandbox.engine.store.effects import DRAWS
from sandbox.engine.store.roster import Kind, Slice
from sandbox.engine.tick import becoming, deaths, moves, placing, population, settling
from sandbox.errors import InputError
from sandbox.space.chance import Occasion


class Edits:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._state = runner, runner.state
        self._occasion, self._only_reading = Occasion.BETWEEN, False
        self.borrowed, self.layers = Borrowed(runner.state), BorrowedLayers(runner.state)
        self.new_tick()

    def new_tick(self) -> None:
        self._rng: np.random.Generator | None = None
        self._draws: dict[int, int] = {}
        self._kept: set[Column] = set()

    def collect(self) -> None:
        """Take in whatever has been changed in place."""
        self.layers.collect()
        self.borrowed.collect()

    def return_borrowed(self) -> None:
        self.layers.collect()
        self.borrowed.end()

    @contextmanager
    def in_hook(self, occasion: Occasion) -> Iterator[None]:
        """`setup` and `update` draw their own random numbers, whatever the REPL has drawn."""
        self.borrowed.collect()
        before = self._occasion, self._rng, self._draws, self._kept, self.borrowed
        self._occasion, self.borrowed = occasion, Borrowed(self._state)
        self.new_tick()
        outermost = self._state.undo_log.outermost
        outermost.hooks += 1
        try:
            yield
        finally:
            outermost.hooks -= 1
            self.borrowed.forget()
            self._occasion, self._rng, self._draws, self._kept, self.borrowed = before

    @property
    def rng(self) -> np.random.Generator:
        if self._rng is None:
            self._rng = PickingGenerator(
                np.random.PCG64([self._state.key(self._occasion), self._state.next_id])
            )
        return self._rng

    @property
    def by_model(self) -> bool:
        """Whether a change comes from `setup` or `update`, and so is state and not a setting."""
        return bool(self._state.undo_log.outermost.hooks)

    def draws(self) -> dict[str, Any]:
        """How far a program has drawn since the last tick, from `rng` and as each agent."""
        drawn = [[agent, count] for agent, count in sorted(self._draws.items()) if count]
        return {"rng": self._rng and self._rng.bit_generator.state, "agents": drawn}

    def resume_draws(self, draws: dict[str, Any]) -> None:
        self._draws = {int(agent): int(count) for agent, count in draws["agents"]}
        if draws["rng"]:
            self.rng.bit_generator.state = draws["rng"]

    @contextmanager
    def only_reading(self) -> Iterator[None]:
        """Layers are handed out read-only meanwhile, which is no edit."""
        self._only_reading = True
        try:
            yield
        finally:
            self._only_reading = False

    def layer(self, name: str) -> np.ndarray:
        """A layer for writing to."""
        layers = self._state.layers
        column = layers.wall() if name == "wall" else layers.columns[name]
        if self._only_reading:
            grid = column.array.reshape(layers.space.size[::-1]).T
            grid.flags.writeable = False
            return grid
        if column not in self._kept or self._occasion is Occasion.BETWEEN:
            self._kept.add(column)
            self._state.undo_log.keep(column, "array", slice(None))
        return self.layers.grid(column)

    # Fields

    def borrow(self, column: Column, row: int, owner: Owner, agent: Callable[[int], Any]) -> Any:
        """A value, whose changes in place will count. `agent` makes an agent from an id."""
        meanings = types.Meanings(self._state.strings, agent, column.table.name)
        if column.type.mutable:
            return self.borrowed.field(column, row, owner, meanings)
        return column.type.read(column.data, row, meanings)

    def write_each(self, table: Table, rows: np.ndarray, name: str, values: Any) -> None:
        with self._state.undo_log:
            type_, column = types.type_of_array(values), table.columns.get(name)
            is_plain = isinstance(values, np.ndarray) and values.dtype.kind in "iuU"
            if column and is_plain and isinstance(column.type, types.Member):  # as from `np.where`
                meanings = types.Meanings(self._state.strings, int, table.name)
                if (codes := column.type.codes_for(values, meanings)) is not None:
                    column.put(rows, codes)
                    return
            if isinstance(type_, types.Vector) and table.keeps_array(name, values.dtype):
                type_ = None
            if type_ and table.fixed_type(name) is None:
                table.admit_type(name, type_).put(rows, values)
                return
            if type_ in types.NUMBERS and table.fixed_type(name) is types.COLOUR:
                shades = np.where(values > 0, np.minimum(values, 1.0), 0.0)
                table.admit_type(name, types.COLOUR).put(rows, shades)
                return
            whole = (
                isinstance(values, np.ndarray) and values.ndim > 1 and values.dtype.kind in "biuf"
            )
            as_lists = isinstance(values, np.ndarray) and not (whole and self._state.semantics > 1)
            listed = values.tolist() if as_lists else list(values)
            # A long list is mostly the same few objects, such as names of states, over and over.
            identities = np.fromiter(map(id, listed), np.uint64, len(listed))
            _, firsts, each = np.unique(identities, return_index=True, return_inverse=True)
            admitted = {i: table.admit(name, listed[i])[1] for i in np.sort(firsts).tolist()}
            if admitted:
                column, values = table.columns[name], [admitted[i] for i in firsts.tolist()]
                strings = self._state.strings
                column.put(
                    rows, column.type.separate(column.type.encoded(values, strings)[each], strings)
                )

    def drop(self, table: Table, name: str) -> None:
        if name not in table.columns:
            raise table.missing(name)
        table.replace(name, None)
        if isinstance(table, Kind):
            kept = [each for each in table.displaced if each.name != name]
            self._state.undo_log.set(table, "displaced", kept)

    # Agents

    def places_for(self, kind: Kind, count: int | None, given: Any = None) -> np.ndarray:
        """Those given, if they have room; or else that many at random, or all that are free."""
        if given is not None:
            return placing.checked(self._state, kind, given)
        if count is None:
            return placing.everywhere(self._state, kind)
        return placing.at_random(self._state, kind, count)

    def check_room(self, more: int) -> None:
        population.check_room(self._state, more)

    def reserve(self, counts: dict[Kind, int]) -> None:
        """Room for them all at once, if they may be added."""
        if self._state.roster.total + sum(counts.values()) <= self._state.max_agents:
            population.reserve(self._state, counts)

    def add(self, kind: Kind, places: np.ndarray, symbols: list[str] | None = None) -> slice:
        """Rows at these places, which have room. Their `init` is yet to run."""
        state = self._state
        ids = population.take_ids(state, len(places))
        rows = population.append(state, kind, ids, places)
        if len(ids):
            state.events.births(kind.name, ids, None)
        if symbols:
            self.write_each(kind, np.arange(rows.start, rows.stop), "symbol", symbols)
        return rows

    def initialise(
        self, runs: list[tuple[Kind, slice]], fields: Callable[[Kind, slice], None]
    ) -> None:
        """Run `init` for new rows, then let `fields` set theirs, then settle what `init` did."""
        self.borrowed.collect()
        batches = settling.initialise(self._runner, runs)
        for kind, rows in runs:
            fields(kind, rows)
        self._settle(batches, runs, newborn=True)

    def remove(self, kind: Kind, rows: np.ndarray) -> None:
        if len(rows):
            deaths.kill(self._state, kind, rows)

    def move(self, groups: Mapping[Kind, tuple[np.ndarray, Any]]) -> None:
        """Put rows at places, all at once, so agents may trade cells."""
        state = self._state
        with state.undo_log:
            for kind, (rows, _) in groups.items():
                if kind.takes_room:
                    state.cells.refresh()
                    state.cells.note(kind, rows, present=False)
            for kind, (rows, given) in groups.items():
                places, own = placing.checked(state, kind, given), Slice(kind)
                self._runner.context.mistakes.moves(own.pos_array, rows, given)
                state.undo_log.keep(own, "pos_array", rows)
                own.pos_array[rows] = own.next_array[rows] = places
                kind.places_changed()
                state.cells.note(kind, rows, present=True)

    def change_kind(self, old: Kind, rows: np.ndarray, new: Kind) -> None:
        """They keep their ids, places and fields, and get from `init` the fields they lack."""
        self.borrowed.collect()
        try:
            becoming.change_kind(self._runner, old, rows, new)
        except TypeError as error:
            raise InputError(str(error)) from None

    def _settle(self, batches: list[np.ndarray], runs: moves.Runs, newborn: bool) -> None:
        settling.settle(self._runner, batches, runs, newborn)
        self.borrowed.forget_outdated()
        if self._state.becoming:
            becoming.carry_out(self._runner)

    def as_agent(self, kind: Kind, row: int, use: Callable[[Any], Any]) -> Any:
        """Call `use(me)` as that agent's own code would, and settle whatever it does at once."""
        state, runner = self._state, self._runner
        worker, agent = state.workers[0], int(kind.ids[row])
        self.borrowed.collect(agent)
        result = None
        for attempt in Attempts(state):
            with attempt:
                schema, state.clock.key = state.schema.number, state.key(self._occasion)
                state.clock.phase = int(self._occasion)
                kind.running = slice(row, row + 1)
                worker.begin(kind.base + row)
                worker.counters[DRAWS] = self._draws.get(agent, 0)
                try:
                    result = use(runner.classes.me_classes[kind](kind.base + row))
                finally:
                    batches = runner.tidy(keep=False)
                if state.schema.number != schema:
                    raise Retyped
                self._draws[agent] = worker.counters[DRAWS]
                if batches:
                    state.undo_log.edited()
                    self._settle(batches, [], newborn=False)
        return result
