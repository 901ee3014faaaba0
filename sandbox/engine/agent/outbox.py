"""Writing down what an agent does to others, for `settling` to carry out. Both tiers run this."""

from __future__ import annotations

import math
import operator
from enum import Enum
from typing import Any

import numpy as np

from sandbox.colours import UNSET_COLOUR
from sandbox.compiler.runtime.markers import (
    compiling,
    constant,
    declared,
    hand_over,
    interpreted_because,
    refuse,
)
from sandbox.engine.agent.mistakes import Mistakes
from sandbox.engine.agent.views.shared import SharedAccess
from sandbox.engine.store import field_types as types
from sandbox.engine.store.calls.notes import READ
from sandbox.engine.store.columns import Column, Table
from sandbox.engine.store.containers import AnyAgent, flatten, freeze
from sandbox.engine.store.effects import DIE, KIND_BITS, LINE, LINE_END, SOUND, SOUND_END, SPAWN
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.sounds import MOST_DELAY
from sandbox.space.vec import Vec

_LOGGED = (*types.NUMBERS, types.AGENT)
_SUMMED = (*types.NUMBERS, types.COMPLEX)
_PLAYED = (*types.NUMBERS, types.TEXT)


class Outbox:
    def __init__(self, state: State, mistakes: Mistakes, meanings: types.Meanings) -> None:
        self.meanings = meanings
        self.state, self.space, self.worker = state, state.space, state.workers[0]
        self.strings, self.channels, self.mistakes = state.strings, state.channels, mistakes
        self.notes, self.shared = self.worker.notes, SharedAccess(state, meanings)

    def _send(self, verb: str, table: Table, name: str, target: int, value: Any) -> None:
        column = table.columns.get(name)
        if column is None or not column.type.fits(value):
            if compiling():
                if types.is_mixed(value):
                    self._send(verb, table, name, target, types.unmixed(value))
                elif is_for_a_vec(table, name, value):
                    self._send(verb, table, name, target, Vec(value))
                else:
                    hand_over("the field is new, or needs a wider type")
                return
            column, value = table.admit(name, value)
        if column.type is types.COLOUR and verb != "inherit":
            self.mistakes.colour(value)
        self._deliver(verb, column, target, value)

    def _deliver(self, verb: str, column: Column, target: int, value: Any) -> None:
        if verb == "set" and column.type.mutable and self.state.semantics > 1:
            self.shared.set_field(column, target, value)
            return
        channel = self.channels.number(verb, column.table, column.name)
        column.type.send(self.worker, channel, target, value, self.strings)
        if verb in ("set", "add"):
            self._note_change(column, target)

    def _note_change(self, column: Column, target: int) -> None:
        if self.state.semantics > 1:
            self.notes.change(column.key + target, column)

    def put(self, table: Table, name: str, target: int, value: Any) -> None:
        self._send("set", table, name, target, value)

    def attach(self, table: Table, name: str, value: Any) -> None:
        """A field for the link that it has just asked for."""
        self._send("attach", table, name, 0, value)

    def add(self, table: Table, name: str, target: int, value: Any, negated: bool) -> None:
        column = table.columns.get(name)
        if column is None and table is not self.state.vars:
            raise table.missing(name)
        type_ = types.INT if column is None else column.type
        if column is not None and type_.mutable and self.state.semantics > 1:
            self.shared.add_to_field(column, target, value, negated)
        elif type_.adds(value):
            amount = type_.amount(
                None if column is None else column.seen, target, value, self.meanings
            )
            self._send("add", table, name, target, -amount if negated else amount)
        else:
            self._add_in_python(table, name, target, value, negated)

    @interpreted_because("the sum needs a wider type")
    def _add_in_python(
        self, table: Table, name: str, target: int, value: Any, negated: bool
    ) -> None:
        column, given, value = table.columns.get(name), value, types.tidied(value)
        if column and isinstance(column.type, types.Member):  # a sum is a plain value
            old = column.type.read(column.seen, target, self.meanings)
            column = table.admit(name, old - value if negated else old + value)[0]
        if type(value) is complex and not (column and column.type.mutable):
            column = table.admit(name, value)[0]
        if (column.type if column else types.FLOAT) in _SUMMED and types.COMPLEX.fits(value):
            self.add(table, name, target, value, negated)
            return
        column = column or table.admit(name, given)[0]
        if column.type.mutable and self.state.semantics > 1:
            self.shared.add_to_field(column, target, given, negated)
            return
        old = column.type.read(column.seen, target, self.meanings)
        value = list(value) if isinstance(old, list) and not negated else value
        (operator.isub if negated else operator.iadd)(old, value)  # a mistake shows at its line
        channel = self.channels.number("combine", table, name)
        self.worker.note_object(channel, target, (negated, freeze(value, self.strings)))
        self._note_change(column, target)

    def kill(self, agent: Any) -> None:
        agent._kind.may_die()
        self.worker.note(DIE, agent._row)
        if not agent._is_me and self.state.semantics > 1:
            self.notes.kill(agent._kind, agent._row)
            for column in agent._kind.columns.values():
                if column.type.mutable and declared(column, READ):
                    self.shared.kill(column, agent._row - agent._kind.base)

    def move_self(self, me: Any, place: Vec) -> None:
        me._kind.may_move()
        self.space.write(self.state.roster.next, me._row, place)

    def move(self, other: Any, place: Any) -> None:
        channel, type_ = self.channels.number("place", None, "pos"), self.state.place_type
        cell = self.space.place(place)
        type_.send(self.worker, channel, other._row, cell, self.strings)
        if self.space.grid:
            self.mistakes.move(other.pos, place, cell)

    def push(self, other: Any, by: Vec) -> None:
        self.space.place(by)  # refuses what no place could be
        if self.space.grid and self.mistakes.may_have_fractions(by):
            self.mistakes.push(by)
        channel = self.channels.number("push", None, "pos")
        types.VECTORS[self.space.dims, True].send(
            self.worker, channel, other._row, by, self.strings
        )

    def spawn(self, parent: Any, kind: Kind, at: Any, /, **fields: Any) -> None:
        kind.may_be_born()
        place = self.space.zero if at is None else self.space.place(at)
        target = (parent._row << KIND_BITS | kind.number) << 1 | (at is not None)
        self.state.place_type.send(self.worker, SPAWN, target, place, self.strings)
        self._endow(parent, kind, 0, **fields)

    def _endow(self, parent: Any, kind: Kind, target: int, /, **fields: Any) -> None:
        if kind is parent._kind:
            for column in kind.columns.values():
                needless = column.type.mutable and self.state.semantics > 1
                if not (needless and any(column.name == name for name, _ in fields.items())):
                    value = getattr(parent, column.name)
                    if compiling() and isinstance(value, np.ndarray):  # it is copied whole
                        value = value.cells  # type: ignore[attr-defined]
                    self._send("inherit", kind, column.name, target, value)
        for name, value in fields.items():
            self._send("give", kind, "colour" if name == "color" else name, target, value)

    def line(self, me: Any, to: Any, colour: Any) -> None:
        if to is None:  # as from a query that found nobody
            return
        if not types.COLOUR.fits(colour):
            if compiling():
                hand_over()
                return
            if not types.COLOUR.fits(colour := types.tidied(colour)):
                raise TypeError(
                    f"a colour is {types.COLOUR.forms}, not {colour!r}; "
                    "a line goes from the agent itself, as in me.draw(other, 'red')"
                )
        self.mistakes.colour(colour)
        if isinstance(to, AnyAgent):
            self._line(me, to.id, to.pos, colour)
        else:
            self._line(me, -1, self.space.place(to), colour)

    def _line(self, me: Any, other: int, end: Vec, colour: Any) -> None:
        if colour is None:
            types.FLOAT.send(self.worker, LINE, me._row, UNSET_COLOUR, self.strings)
        else:
            types.COLOUR.send(self.worker, LINE, me._row, colour, self.strings)
        reals = types.VECTORS[self.space.dims, True]
        reals.send(self.worker, LINE_END, other, end * 1.0, self.strings)

    def sound(
        self, me: Any, what: int, first: float, amp: float, third: float, pan: Any, delay: float
    ) -> None:
        """As `sounds_in` reads it."""
        worker = self.worker
        at = worker.note(SOUND, me._row)
        worker.reals[at], worker.reals[at + 1], worker.reals[at + 2] = first, amp, third
        at = worker.note(SOUND_END, what)
        worker.reals[at], worker.reals[at + 1] = math.nan if pan is None else pan, delay

    def sample_value(self, name: str, value: Any, hearing: bool) -> None:
        """It is checked whether or not anything listens, so that a run is the same either way."""
        if not compiling():
            value = types.tidied(value)
        for type_ in _PLAYED:
            if type_.fits(value):
                if hearing:
                    channel = self.channels.number("play", type_, name)
                    type_.send(self.worker, channel, 0, value, self.strings)
                return
        raise TypeError(f"a sample's {name} is a number or a string, not {value!r}")

    def log_value(self, name: str, value: Any) -> None:
        if compiling() and isinstance(value, Enum):
            value = _logged(value, self.state.semantics > 1)
        for type_ in _LOGGED:
            if type_.fits(value):
                self._log_as(type_, name, value)
                return
        if not compiling():
            frozen = flatten(value, self.state.semantics > 1)
            self.worker.note_object(self.channels.number("log", None, name), 0, frozen)
        elif isinstance(value, str):
            self._log_as(types.TEXT, name, value)
        elif isinstance(value, Vec) and types.VECTORS[len(value), False].fits(value):
            self._log_as(types.VECTORS[len(value), False], name, value)
        elif isinstance(value, Vec):
            self._log_as(types.VECTORS[len(value), True], name, value)
        else:
            refuse("logging a list or tuple does not compile; log numbers, strings, Vecs or agents")

    def _log_as(self, type_: types.FieldType, name: str, value: Any) -> None:
        type_.send(self.worker, self.channels.number("log", type_, name), 0, value, self.strings)


def check_pan_and_delay(pan: Any, delay: float) -> None:
    if pan is not None and not math.isfinite(pan):
        raise ValueError("a pan is a number from -1 (left) to 1")
    if not 0 <= delay <= MOST_DELAY:
        raise ValueError(f"a delay is from 0 to {MOST_DELAY:,} ticks, not {delay!r}")


def is_for_a_vec(table: Table, name: str, value: Any) -> bool:
    """Whether it is an array for a field that holds Vecs, which a small one becomes."""
    column = table.columns.get(name)
    holds_vecs = column is not None and isinstance(column.type, types.Vector)
    return holds_vecs and isinstance(value, np.ndarray) and value.ndim == 1


@constant
def _logged(member: Enum, lenient: bool) -> Any:
    return flatten(member, lenient)
