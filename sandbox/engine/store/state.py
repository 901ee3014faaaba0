"""Everything that a world is at one moment, apart from its code."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from sandbox.behaviour.seeding import SEMANTICS
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store.births import Births
from sandbox.engine.store.calls.notes import NO_CALLS
from sandbox.engine.store.calls.turns import Turns
from sandbox.engine.store.claims import Claims
from sandbox.engine.store.columns import Column, Schema, Table
from sandbox.engine.store.effects import Channels, Worker
from sandbox.engine.store.events import EventLog
from sandbox.engine.store.field_types import VECTORS
from sandbox.engine.store.indexes.directory import Directory
from sandbox.engine.store.indexes.occupancy import Occupancy
from sandbox.engine.store.layers import Layers
from sandbox.engine.store.links.kinds import LinkKinds
from sandbox.engine.store.notices import Notices
from sandbox.engine.store.roster import ASKED, GRANTED, MOST_KINDS, Kind, Roster, Slice
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.store.sound.settings import ByKind
from sandbox.engine.store.undo import UndoLog
from sandbox.engine.store.visuals.held import Visuals
from sandbox.errors import InputError, did_you_mean
from sandbox.space.chance import Occasion, draw
from sandbox.space.geometry import Space
from sandbox.space.shuffling import Shuffler


class Moment(Record):
    """What agents' code may ask about the moment."""

    VARYING = ("tick", "phase", "key")
    tick: int
    phase: int
    key: int  # for this phase's random numbers
    of_seed: int  # what every key follows from
    hearing: bool  # without a listener, sounds are not even written down

    def __init__(self) -> None:
        super().__init__()
        self.tick, self.phase, self.key, self.hearing = 0, Occasion.BETWEEN, 0, False

    @unchecked
    def key_for(self, occasion: int) -> int:
        return draw(draw(self.of_seed, 0, self.tick), occasion, 0)


class State:
    def __init__(self, space: Space, seed: int, max_agents: int) -> None:
        self.clock = Moment()
        self.space, self.seed, self.max_agents = space, seed, max_agents
        self.stopped: Any = None
        self.measures: dict[str, Any] = {}
        self.visuals = Visuals()
        self.origin: dict[str, Any] = {}  # how it was made, as JSON; the engine only carries it
        self.rates: tuple[float, float | None] = 30.0, None  # and the user's, if the model set that
        self.undo_log = undo_log = UndoLog(self.after_undo)
        self.notices = Notices(undo_log, lambda: self.clock.tick)
        self.events = EventLog(undo_log, lambda: self.clock.tick)
        self.schema = schema = Schema(undo_log, self.notices)
        self.strings, self.place_type = schema.strings, VECTORS[space.dims, not space.grid]
        self.semantics = SEMANTICS
        self.heap = schema.heap
        self.sounds: list[Any] = []  # of the tick under way
        self.sound_settings: ByKind = {}
        self.kinds: dict[str, Kind] = {}
        self.roster = Roster(space)
        self.vars = Table(schema, "world.vars", count=1)
        self.layers = Layers(schema, space, self.vars)
        self.links = LinkKinds(schema, lambda: self.on_kinds())
        self.cells, self.directory = Occupancy(self.roster), Directory(self.roster)
        self.claims, self.channels = Claims(), Channels()
        self.effects, self.births = Effects(self.channels), Births(np.array(space.zero))
        self.workers = [Worker(self.roster, self.strings, self.strings.arena)]
        self.turns = Turns(self.workers[0], self.cells, self.directory, undo_log)
        self.shuffler = Shuffler()
        self.becoming: dict[int, Kind] = {}  # by id, once the tick's rounds are over
        self.reruns = NO_CALLS  # of `act`, in the tick under way or the last
        self.tracer: Any = None  # an `AgentTracer`, while one agent's calls are being traced
        self.on_kinds: Callable[[], None] = lambda: None
        self.on_layout: Callable[[], None] = lambda: None

    @property
    def seed(self) -> int:
        return self._seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self._seed, self.clock.of_seed = seed, draw(0, seed, seed >> 64)

    @property
    def next_id(self) -> int:
        return self.roster.next_id

    @next_id.setter
    def next_id(self, next_id: int) -> None:
        self.roster.next_id = next_id

    @property
    def semantics(self) -> int:
        return self._semantics

    @semantics.setter
    def semantics(self, semantics: int) -> None:
        self._semantics = self.strings.semantics = semantics
        self.space.follow_rules(of_format_1=semantics == 1)

    def container_columns(self) -> list[Column]:
        return [c for table in self.tables() for c in table.columns.values() if c.type.mutable]

    def key(self, occasion: Occasion) -> int:
        return self.clock.key_for(occasion)

    def tables(self) -> list[Table]:
        return [self.layers, self.vars, *self.kinds.values(), *self.links.tables.values()]

    def free_strings(self) -> None:
        columns = [column for table in self.tables() for column in table.columns.values()]
        others = np.concatenate([self.reruns.lines, self.visuals.string_codes(self.strings)])
        self.strings.free_unused(columns, others)

    def kind(self, name: Any) -> Kind:
        if not isinstance(name, str):
            example = next(iter(self.kinds), "bug")
            raise InputError(
                f"there is no kind {name!r}; this argument is a kind's name, such as {example!r}, "
                "so give the one you meant by keyword, and a place as one tuple"
            )
        if name not in self.kinds:
            hint = (
                did_you_mean(name, self.kinds)
                or f"; the kinds are {', '.join(self.kinds) or 'none yet'}, and a new one goes in "
                "the preset's [kinds] or world.add_kind"
            )
            raise InputError(f"there is no kind {name!r}{hint}")
        return self.kinds[name]

    def locate(self, agent: int) -> tuple[Kind, int] | None:
        """An agent's kind, and its row there."""
        self.directory.refresh()
        row = self.directory.find(agent)
        if row < 0:
            return None
        kind = self._numbered[self.roster.kind_of[row]]
        return kind, row - kind.base

    def add_kind(self, name: str, solid: bool) -> Kind:
        if len(self.kinds) >= MOST_KINDS:
            raise InputError(f"a world may have {MOST_KINDS} kinds")
        kind = Kind(self.schema, self.roster, name, len(self.kinds), solid)
        before = dict(self.kinds)
        self.undo_log.on_undo(lambda: self.set_kinds(before))
        kind.base = len(self.roster.ids)  # it has no rows yet, so no other's need move
        self.roster.recount(kind)
        self._hold_kinds(before | {name: kind})
        return kind

    def set_kinds(self, kinds: dict[str, Kind]) -> None:
        self.kinds = kinds
        self.lay_out([kind.capacity for kind in kinds.values()])
        self._hold_kinds(kinds)

    def _hold_kinds(self, kinds: dict[str, Kind]) -> None:
        self.kinds, self._numbered = kinds, list(kinds.values())
        self.on_kinds()
        self.schema.number += 1

    def lay_out(self, capacities: list[int]) -> None:
        self.roster.lay_out(list(self.kinds.values()), capacities)
        for worker in self.workers:
            worker.found.make_room(sum(capacities))
        self.on_layout()
        self.forget_indexes()

    def recount(self, kind: Kind, count: int) -> None:
        kind.count = count
        kind.rows_changed()
        self.roster.recount(kind)

    def shorten(self, kind: Kind, count: int) -> None:
        """To undo births, and deaths too if their rows are put back."""
        Slice(kind).id_array[count:] = -1
        self.recount(kind, count)

    def forget_asked_moves(self) -> None:
        self.roster.next_array[:] = self.roster.pos_array
        self.cells.fresh = False

    def after_undo(self) -> None:
        self.forget_asked_moves()
        self.roster.standing_array &= ASKED | GRANTED
        for kind in self.kinds.values():
            kind.moved = kind.pushed = False
        self.turns.clear()
        self.events.turnover.used = self.events.turnover.weight = 0
        self.forget_indexes()

    def follow_changes(self) -> None:
        for kind in self.kinds.values():
            kind.follow_changes()

    def forget_indexes(self) -> None:
        self.cells.fresh = self.directory.fresh = False
        for kind in self.kinds.values():
            kind.rows_changed()
