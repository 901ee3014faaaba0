"""Using one world's machine code in another just like it, as in a sweep or among nested worlds.

Writing the IR takes longer than a short run does. It holds no addresses, so two worlds with the
same code, constants and columns can share it, each linking its own records.
"""

from __future__ import annotations

import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import partial
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

from sandbox.behaviour.draws import stand_ins
from sandbox.behaviour.version import Version
from sandbox.compiler import sources
from sandbox.compiler.context import Needs
from sandbox.compiler.program import Program
from sandbox.compiler.runtime.native import Native
from sandbox.compiler.runtime.records import Visits
from sandbox.engine.agent.classes import AgentClasses
from sandbox.engine.agent.turns.outboxes import INIT_OF
from sandbox.engine.store.columns import Table
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.space.vec import Vec

MOST_KEPT = 32
MOST_STRINGS = 1000


class _Entry(NamedTuple):
    """A program with each of its world's records given by its place in `_records`."""

    ir: str
    links: list[int | Native | Visits]
    preparations: list[tuple[Callable[..., None], list[int]]]
    strings: list[str]  # as they stood afterwards, since their codes are in the IR
    channels: list[tuple[Any, ...]]  # likewise
    native: list[Native]  # once some world has loaded it


class _Changeable(Exception):
    """A global whose text says nothing of what the compiler would find in it."""


class ProgramCache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()

    def program_for(
        self,
        classes: AgentClasses,
        kind: Kind,
        version: Version,
        name: str,
        translate: Callable[[], Program],
    ) -> Program:
        state = classes.state
        records = [classes.context.mistakes, *_records(state, version)]
        places = {id(record): i for i, record in enumerate(records)}
        try:
            key = name, classes.mode, kind.name, _code(version), _world(state, places)
        except _Changeable:
            return translate()
        if entry := self._entries.get(key):
            return _from_entry(entry, state, version, records)
        made = translate()
        links = [places.get(id(each), each) for each in made.needs.links]
        steps = [(p.func, [places.get(id(each), -1) for each in p.args]) for p in made.preparations]
        linkable = all(isinstance(each, (int, Native, Visits)) for each in links)
        self_contained = all(fact != INIT_OF for _, fact in made.needs.facts)
        self_contained &= all(isinstance(each[0], dict) for each in made.needs.globals.values())
        if linkable and self_contained and all(-1 not in arguments for _, arguments in steps):
            strings, channels = list(state.strings), _channels(state, places)
            self._entries[key] = _Entry(made.ir, links, steps, strings, channels, made.native)
            if len(self._entries) > MOST_KEPT:
                self._entries.popitem(last=False)
        return made


cache = ProgramCache()


def _from_entry(entry: _Entry, state: State, version: Version, records: list[Any]) -> Program:
    for text in entry.strings:
        state.strings.code(text)
    for verb, table, name in entry.channels:
        state.channels.number(verb, records[table] if isinstance(table, int) else table, name)
    needs = Needs([records[each] if isinstance(each, int) else each for each in entry.links])
    for i, (function, places) in enumerate(entry.preparations):
        needs.preparations[i] = partial(function, *(records[place] for place in places))
    for namespace in version.namespaces:
        for name in namespace.keys() - namespace.get(sources.CELLS, {}).keys():
            needs.globals[id(namespace), name] = namespace, name, namespace[name]
    return Program(entry.ir, needs, entry.native)


def _records(state: State, version: Version) -> list[Any]:
    worker = state.workers[0]
    return [
        *(worker, worker.scratch, worker.found, worker.search, worker.search.no_costs),
        *(state.space, state.roster, state.clock, state.cells, state.claims, state.directory),
        *(
            worker.notes,
            worker.notes.guards,
            worker.claims,
            state.roster.listing,
            state.cells.free,
        ),
        *(state.heap, worker.arena),
        *(state.turns, state.turns.log, state.turns.cell_log),
        *state.tables(),
        *(table.adjacency for table in state.links.tables.values()),
        *(
            each
            for k in state.kinds.values()
            for each in (k.bins, k.chains, k.listing, k.tree, k.by_cell)
        ),
        *(column for table in state.tables() for column in table.columns.values()),
        *(cell for each in version.namespaces for cell in each.get(sources.CELLS, {}).values()),
    ]


def _channels(state: State, places: dict[int, int]) -> list[tuple[Any, ...]]:
    named = list(state.channels.by_number.values())
    if any(isinstance(table, Table) and id(table) not in places for _, table, _ in named):
        raise _Changeable  # of a kind that has since gone
    return [(verb, places.get(id(table), table), name) for verb, table, name in named]


def _world(state: State, places: dict[int, int]) -> Any:
    if len(state.strings) > MOST_STRINGS or state.strings.reused < len(state.strings.freed):
        raise _Changeable
    kinds = tuple((kind.name, kind.solid, kind.lattice) for kind in state.kinds.values())
    columns = tuple(tuple((n, c.type, c.key) for n, c in t.columns.items()) for t in state.tables())
    return (
        state.space.shape(),
        state.semantics,
        kinds,
        tuple((name, t.directed, t.pairs.key) for name, t in state.links.tables.items()),
        columns,
        tuple(column.contents.described() for column in state.container_columns()),
        tuple(state.strings),
        tuple(_channels(state, places)),
    )


def _code(version: Version) -> Any:
    if version.source.objects:
        raise _Changeable
    found: list[Any] = []
    for namespace in version.namespaces:
        cells = namespace.get(sources.CELLS, {})
        found.append(tuple((name, type(cell.value)) for name, cell in cells.items()))
        own = (name for name in namespace if name not in cells and not name.startswith("__"))
        found.append(tuple((name, _described(namespace[name])) for name in own))
    return tuple(version.source.texts.items()), tuple(found)


def _described(value: Any) -> Any:
    if value is None or type(value) in (bool, int, float, str, range):
        return repr(value)
    if stand_ins.home_of(value):
        return value
    if type(value) in (tuple, Vec):
        return type(value), tuple(map(_described, value))
    if isinstance(value, ModuleType):
        if sources.FUNCTIONS in vars(value):
            return value.__file__  # a helper, which is described in its turn
        if value.__name__.partition(".")[0] in (*sys.stdlib_module_names, "sandbox", "numpy"):
            return value
    elif isinstance(value, FunctionType) and sources.FUNCTIONS in value.__globals__:
        if not (value.__closure__ or vars(value)):
            defaults = (*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values())
            return value.__code__, value.__code__.co_filename, _described(defaults)
    elif (
        isinstance(value, BuiltinFunctionType)
        and isinstance(value.__self__, ModuleType)
        or isinstance(value, (FunctionType, type))
        and sources.is_library(value)
    ):
        return value
    raise _Changeable
