"""Edits that land at once: those of `setup`, `update`, the REPL and programs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from sandbox.engine.borrowed import Borrowed
from sandbox.engine.code.attempts import Attempts, Retyped
from sandbox.engine.store import field_types as types
from sandbox.engine.store import population
from sandbox.engine.store.columns import Column, Table
from sandbox.engine.store.containers import thaw
from sandbox.engine.store.effects import DRAWS
from sandbox.engine.store.roster import Kind, Slice
from sandbox.engine.tick import placing, ticking
from sandbox.errors import InputError
from sandbox.space.chance import Occasion

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine


class Edits:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.state = engine, engine.state
        self._occasion = Occasion.BETWEEN
        self.borrowed = Borrowed(self)
        self.new_tick()

    def new_tick(self) -> None:
        self._rng: np.random.Generator | None = None
        self._draws: dict[int, int] = {}
        self._kept: set[Column] = set()

    def forget(self) -> None:
        self.borrowed.forget()
        self.new_tick()

    @contextmanager
    def at_work(self, occasion: Occasion) -> Iterator[None]:
        """`setup` and `update` draw their own random numbers, whatever the REPL has drawn."""
        self.borrowed.collect()
        before = self._occasion, self._rng, self._draws, self._kept, self.borrowed
        self._occasion, self.borrowed = occasion, Borrowed(self)
        self.new_tick()
        try:
            yield
        finally:
            self._occasion, self._rng, self._draws, self._kept, self.borrowed = before

    @property
    def rng(self) -> np.random.Generator:
        if self._rng is None:
            self._rng = np.random.default_rng([self.state.key(self._occasion), self.state.next_id])
        return self._rng

    @property
    def in_a_hook(self) -> bool:
        return self._occasion is not Occasion.BETWEEN

    def draws(self) -> dict[str, Any]:
        """How far a program has drawn since the last tick, from `rng` and as each agent."""
        drawn = [[agent, count] for agent, count in sorted(self._draws.items()) if count]
        return {"rng": self._rng and self._rng.bit_generator.state, "agents": drawn}

    def resume_draws(self, draws: dict[str, Any]) -> None:
        self._draws = {int(agent): int(count) for agent, count in draws["agents"]}
        if draws["rng"]:
            self.rng.bit_generator.state = draws["rng"]

    def locate(self, agent: int) -> tuple[Kind, int] | None:
        """An agent's kind, and its row there."""
        state = self.state
        state.directory.refresh()
        row = state.directory.find(agent)
        if row < 0:
            return None
        kind = state.classes.everyone.kinds[state.roster.kind_of[row]]
        return kind, row - kind.base

    def layer(self, name: str) -> np.ndarray:
        """A layer for writing to."""
        layers = self.state.layers
        column = layers.wall() if name == "wall" else layers.columns[name]
        self.engine.edited()
        if column not in self._kept or self._occasion is Occasion.BETWEEN:
            self._kept.add(column)
            self.state.undo_log.keep(column, "array", slice(None))
        return layers.grid(name)

    # Fields

    def read(
        self, column: Column, row: int, agent: Callable[[int], Any], lend_to: Any = ...
    ) -> Any:
        """`agent` makes an agent from an id. A container that is lent may be changed in place."""
        if column.type is types.AGENT:
            return agent(column.data[row] - 1)
        if not isinstance(column.type, types.Container):
            return column.type.read(column.data, row, self.state)
        if lend_to is ...:
            return thaw(column.data[row], agent)
        return self.borrowed.lend(column, row, lend_to, agent)

    def write(self, table: Table, rows: Any, name: str, value: Any) -> None:
        """One value for all these rows."""
        self.engine.edited()
        with self.state.undo_log:
            column, value = table.admit(name, value)
            column.store(rows, value)

    def write_each(self, table: Table, rows: np.ndarray, name: str, values: Any) -> None:
        self.engine.edited()
        with self.state.undo_log:
            type_ = _type_of_array(values)
            if type_ and table.fixed_type(name) is None:
                table.admit_type(name, type_).put(rows, values)
                return
            if type_ in types.NUMBERS and table.fixed_type(name) is types.COLOUR:
                shades = np.where(values > 0, np.minimum(values, 1.0), 0.0)
                table.admit_type(name, types.COLOUR).put(rows, shades)
                return
            listed = values.tolist() if isinstance(values, np.ndarray) else list(values)
            # A long list is mostly the same few objects, such as names of states, over and over.
            identities = np.fromiter(map(id, listed), np.uint64, len(listed))
            _, firsts, each = np.unique(identities, return_index=True, return_inverse=True)
            admitted = {i: table.admit(name, listed[i])[1] for i in np.sort(firsts).tolist()}
            if admitted:
                column = table.columns[name]
                column.put(rows, column.encoded([admitted[i] for i in firsts.tolist()])[each])

    def drop(self, table: Table, name: str) -> None:
        if name not in table.columns:
            raise table.missing(name)
        self.engine.edited()
        table.replace(name, None)
        if isinstance(table, Kind):
            kept = [each for each in table.displaced if each.name != name]
            self.state.undo_log.set(table, "displaced", kept)

    def return_borrowed(self) -> None:
        self.borrowed.end()

    # Agents

    def add(self, kind: Kind, places: np.ndarray, symbols: list[str] | None = None) -> slice:
        """Rows at these places, which have room. Their `init` is yet to run."""
        state = self.state
        ids = population.take_ids(state, len(places))
        rows = population.append(state, kind, ids, places)
        if len(ids):
            state.events.births(kind.name, ids, None)
        if symbols:
            self.write_each(kind, np.arange(rows.start, rows.stop), "symbol", symbols)
        self.engine.edited()
        return rows

    def initialise(
        self, runs: list[tuple[Kind, slice]], fields: Callable[[Kind, slice], None]
    ) -> None:
        """Run `init` for new rows, then let `fields` set theirs, then settle what `init` did."""
        self.borrowed.collect()
        batches = ticking.initialise(self.engine, runs)
        for kind, rows in runs:
            fields(kind, rows)
        ticking.settle(self.engine, batches, runs, newborn=True)

    def remove(self, kind: Kind, rows: np.ndarray) -> None:
        if len(rows):
            self.engine.edited()
            self.state.events.deaths(kind.name, kind.ids[rows])
            population.remove(self.state, kind, np.sort(rows))

    def move(self, groups: Mapping[Kind, tuple[np.ndarray, Any]]) -> None:
        """Put rows at places, all at once, so agents may trade cells."""
        state = self.state
        self.engine.edited()
        with state.undo_log:
            for kind, (rows, _) in groups.items():
                if kind.takes_room:
                    state.cells.refresh()
                    state.cells.note(kind.base + rows, present=False)
            for kind, (rows, given) in groups.items():
                places, own = placing.checked(state, kind, given), Slice(state.roster, kind)
                state.classes.mistakes.moves(own.pos_array, rows, given)
                state.undo_log.keep(own, "pos_array", rows)
                own.pos_array[rows] = own.next_array[rows] = places
                kind.places_changed()
                if kind.takes_room:
                    state.cells.note(kind.base + rows, present=True)

    def change_kind(self, old: Kind, rows: np.ndarray, new: Kind) -> None:
        """They keep their ids, places and fields, and get from `init` the fields they lack."""
        state = self.state
        self.borrowed.collect()
        self.engine.edited()
        with state.undo_log:
            ids, places = old.ids[rows], state.roster.pos_array[old.rows][rows]
            carried = {name: (each.type, each.array[rows]) for name, each in old.columns.items()}
            population.remove(state, old, np.sort(rows))
            added = population.append(state, new, ids, placing.checked(state, new, places))
            ticking.initialise(self.engine, [(new, added)])
            state.after_undo()  # of that `init`, only the fields take effect
            for name, (type_, values) in carried.items():
                try:
                    new.admit_type(name, type_).put(added, values)
                except TypeError as error:
                    raise InputError(str(error)) from None

    def as_agent(self, kind: Kind, row: int, use: Callable[[Any], Any]) -> Any:
        """Call `use(me)` as that agent's own code would, and settle whatever it does at once."""
        state, runner = self.state, self.engine.runner
        worker, agent = state.workers[0], int(kind.ids[row])
        self.borrowed.collect(agent)
        result = None
        for attempt in Attempts(state):
            with attempt:
                schema, state.clock.key = state.schema, state.key(self._occasion)
                state.clock.phase = int(self._occasion)
                kind.running = slice(row, row + 1)
                worker.begin(kind.base + row)
                worker.counters[DRAWS] = self._draws.get(agent, 0)
                try:
                    result = use(state.classes.me_classes[kind](kind.base + row))
                finally:
                    batches = runner.tidy(keep=False)
                if state.schema != schema:
                    raise Retyped
                self._draws[agent] = worker.counters[DRAWS]
                if batches:
                    self.engine.edited()
                    ticking.settle(self.engine, batches, [])
        return result


def _type_of_array(values: Any) -> types.FieldType | None:
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        return None
    if values.ndim == 2:
        return types.VECTORS.get((values.shape[1], values.dtype.kind == "f"))
    return (
        {"b": types.BOOL, "f": types.FLOAT}.get(values.dtype.kind, types.INT)
        if values.ndim == 1
        else None
    )
