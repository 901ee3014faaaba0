"""Using machine code again: after a save, in a sweep, among nested worlds, or in a later process.

Writing the IR takes longer than a short run does. It holds no addresses, so two worlds with the
same code, constants and columns can share it, each linking its own records.
"""

from __future__ import annotations

import ast
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from sandbox.behaviour.version import Version
from sandbox.compiler.context import Needs
from sandbox.compiler.program import Program
from sandbox.compiler.runtime import package
from sandbox.compiler.runtime.native import Native
from sandbox.compiler.runtime.records import Cell, Visits
from sandbox.engine.agent.classes import AgentClasses
from sandbox.engine.agent.turns.outboxes import INIT_OF
from sandbox.engine.code.cache import entries
from sandbox.engine.code.cache.entries import ProgramEntry
from sandbox.engine.code.cache.footprint import Changeable, Footprint, Varying
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Table
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State

MOST_KEPT = 64
MOST_ALIKE = 4  # that differ only in their lines, or in their codes for strings and channels
MOST_STRINGS = 1000

Translate = Callable[[Mapping[ast.Constant, Cell]], Program]

_entries: OrderedDict[Hashable, list[ProgramEntry]] = OrderedDict()
_unwritten: dict[Hashable, bytes] = {}
_lock = threading.Lock()


class ProgramSlot:
    """The place in the cache for one function, against its world as that is now."""

    def __init__(
        self,
        classes: AgentClasses,
        kind: Kind,
        version: Version,
        name: str,
        varying: Varying | None = None,
    ) -> None:
        """With `varying`, even if it is empty, this is the place for provisional code."""
        self._lasts = varying is None
        self._of, self._state = (classes, kind, version, name, varying), classes.state
        self._key: Hashable = None  # if nothing can be kept
        self.numbers: list[Cell] = []  # for the literals of the `varying` types
        # A live world may be ticking in another thread, and resize a dict while it is looked at.
        with suppress(Changeable, RuntimeError):
            state, self._footprint = classes.state, Footprint(version, name, varying or ())
            self._number = state.schema.number, state.heap.learnt, version.parameters.stamp
            world, numbers = _world(state, version), [*map(Cell, self._footprint.numbers)]
            self._records = [classes.context.mistakes, *_records(state), *self._footprint.cells]
            self._records += numbers
            self.numbers = numbers
            self._key = self._lasts, name, classes.mode.name, kind.name, self._footprint.text, world

    def is_loaded(self) -> bool:
        return bool((entry := self._in_memory()) and entry.native)

    def find(self) -> Program | None:
        entry = self._in_memory()
        if entry is None and self._is_for_disk():
            entry = entries.read(self._key, self._records)
            if not (entry and self._fits(entry)):
                return None
            self._remember(entry)
        return entry and self._program(entry)

    def fill(self, translate: Translate) -> Program:
        literals = self._footprint.literals() if self.numbers else []
        made = translate(dict(zip(literals, self.numbers, strict=True)))
        if self._key and self._is_unchanged() and (entry := self._entry(made)):
            self._remember(entry)
            # The heap's forms have other tags in each process.
            heap = self._state.heap, self._state.workers[0].arena
            lasts = self._is_for_disk() and not any(each in heap for each in made.needs.links)
            if lasts and (data := entries.as_bytes(entry, self._records)):
                with _lock:
                    _unwritten[self._key] = data
        return made

    def _is_for_disk(self) -> bool:
        return bool(self._key) and self._lasts and not self._state.container_columns()

    def _is_unchanged(self) -> bool:
        now = ProgramSlot(*self._of)
        return now._key == self._key and now._number == self._number

    def _in_memory(self) -> ProgramEntry | None:
        with _lock:
            if alike := _entries.get(self._key, []):
                _entries.move_to_end(self._key)
        return next(filter(self._fits, alike), None)

    def _remember(self, entry: ProgramEntry) -> None:
        with _lock:
            _entries[self._key] = [entry, *_entries.pop(self._key, [])][:MOST_ALIKE]
            if len(_entries) > MOST_KEPT:
                _unwritten.pop(_entries.popitem(last=False)[0], None)

    def _fits(self, entry: ProgramEntry) -> bool:
        """Whether each of its strings and channels has the same code here, or can be given it."""
        strings, channels = self._state.strings, self._channels()
        return (
            (not entry.lines or entry.lines == self._footprint.lines)
            and strings[: len(entry.strings)] == entry.strings[: len(strings)]
            and channels[: len(entry.channels)] == entry.channels[: len(channels)]
        )

    def _channels(self) -> list[tuple[Any, ...]]:
        """A table is given by its place, which is -1 if it has gone, and a type by its name."""
        named, tables = list(self._state.channels.by_number.values()), self._state.tables()
        places = {id(table): i for i, table in enumerate(tables)} if named else {}
        return [
            (verb, places.get(id(to), -1) if isinstance(to, Table) else to and to.name, name)
            for verb, to, name in named
        ]

    def _entry(self, made: Program) -> ProgramEntry | None:
        """None if the program is built on anything that its key does not describe."""
        footprint, needs, strings = self._footprint, made.needs, list(self._state.strings)
        places = {id(record): i for i, record in enumerate(self._records)}
        named = {(id(space), name): i for i, (space, name, _) in enumerate(footprint.globals)}
        tables = {id(table): i for i, table in enumerate(footprint.tables)}
        links = [places.get(id(each), each) for each in needs.links]
        steps = [(p.func, [places.get(id(each), -1) for each in p.args]) for p in made.preparations]
        channels, files = self._channels(), tuple(f"{file}:" for file in footprint.files)
        if not (
            all(isinstance(each, (int, Native, Visits)) for each in links)
            and all(-1 not in arguments for _, arguments in steps)
            and all(table != -1 for _, table, _ in channels)
            and all(fact != INIT_OF for _, fact in needs.facts)
            and needs.globals.keys() <= named.keys()
            and needs.tables.keys() <= tables.keys()
        ):
            return None
        facts = [(places.get(id(subject), -1), fact) for subject, fact in needs.facts]
        return ProgramEntry(
            made.ir,
            links,
            steps,
            [(place, fact) for place, fact in facts if place >= 0 and type(fact) in (int, str)],
            [i for key, i in named.items() if key in needs.globals],
            [tables[key] for key in needs.tables],
            footprint.lines if any(text.startswith(files) for text in strings) else [],
            strings,
            channels,
            made.native,
        )

    def _program(self, entry: ProgramEntry) -> Program | None:
        state, records, footprint = self._state, self._records, self._footprint
        with state.strings.pinning():
            if any(state.strings.code(text) != code for code, text in enumerate(entry.strings)):
                return None  # another thread has just taken that code
        for verb, to, name in entry.channels[len(state.channels.by_number) :]:
            to = state.tables()[to] if isinstance(to, int) else to and types.BY_NAME[to]
            state.channels.number(verb, to, name)
        if entry.channels and self._channels()[: len(entry.channels)] != entry.channels:
            return None
        needs = Needs([records[each] if isinstance(each, int) else each for each in entry.links])
        for i, (function, places) in enumerate(entry.preparations):
            needs.preparations[i] = partial(function, *[records[place] for place in places])
        needs.facts = {(records[place], fact) for place, fact in entry.facts}
        needs.globals = {i: footprint.globals[i] for i in entry.globals}
        needs.tables = {i: footprint.tables[i] for i in entry.tables}
        program = Program(entry.ir, needs, entry.native)  # from here on it watches those tables
        return program if not entry.tables or self._is_unchanged() else None


def write_new() -> None:
    """Leave what has been translated for other processes."""
    with _lock:
        new = dict(_unwritten)
        _unwritten.clear()
    if new and not package.changed():
        for key, data in new.items():
            entries.write(key, data)


def _records(state: State) -> list[Any]:
    worker = state.workers[0]
    return [
        *(worker, worker.scratch, worker.found, worker.search, worker.search.no_costs),
        *(state.space, state.roster, state.clock, state.cells, state.claims, state.directory),
        *(worker.notes, worker.notes.guards, worker.claims, state.roster.listing, state.cells.free),
        *(state.heap, worker.arena),
        *(state.turns, state.turns.log, state.turns.cell_log),
        *state.tables(),
        *(table.adjacency for table in state.links.tables.values()),
        *(each for k in state.kinds.values() for each in (k.bins, k.chains, k.listing, k.tree)),
        *(kind.by_cell for kind in state.kinds.values()),
        *(column for table in state.tables() for column in table.columns.values()),
    ]


def _world(state: State, version: Version) -> Hashable:
    if len(state.strings) > MOST_STRINGS or state.strings.reused < len(state.strings.freed):
        raise Changeable
    tables = [table.columns.items() for table in state.tables()]
    holding = [c for each in tables for _, c in each if c.type.mutable or _holds_members(c)]
    if holding and any(version.classes.values()):  # which code can read without naming them
        raise Changeable
    return (
        state.space.shape(),
        state.semantics,
        tuple([(kind.name, kind.solid, kind.lattice) for kind in state.kinds.values()]),
        tuple([(name, t.directed, t.pairs.key) for name, t in state.links.tables.items()]),
        tuple([tuple([(name, c.type.name, c.key) for name, c in each]) for each in tables]),
        tuple([column.contents.described() for column in holding if column.type.mutable]),
    )


def _holds_members(column: Any) -> bool:
    return isinstance(column.type, types.Member)
