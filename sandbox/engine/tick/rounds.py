"""The rounds of a tick, in which a kind's agents take turns and all that they do lands at once."""

from __future__ import annotations

import zlib

import numpy as np

from sandbox.engine.agent.classes import Mode
from sandbox.engine.agent.turns.lookups import build_chains
from sandbox.engine.code.attempts import Retyped
from sandbox.engine.code.roles import Role
from sandbox.engine.code.runner import Runner
from sandbox.engine.code.turn_runner import TurnRunner
from sandbox.engine.store.calls.turns import BIRTHS, NoRoomForBirth
from sandbox.engine.store.roster import BORN, DEAD, DRIFTED, DYING, Kind
from sandbox.engine.store.state import State
from sandbox.engine.tick import becoming, deaths, population, settling
from sandbox.space.chance import Occasion, draw


def run(runner: Runner, role: Role, name: str, first_newborn: int) -> None:
    """Those with ids from `first_newborn` on were born in this tick, and have no turn."""
    state, kind = runner.state, role.kind
    if not (kind and kind.count):
        return
    key = draw(state.key(Occasion.ROUNDS), zlib.crc32(name.encode()), 0)
    own = state.shuffler.positions(key, kind.ids)
    if first_newborn < state.next_id:
        own = own[kind.ids[own] < first_newborn]
    if not len(own):
        return
    _make_ready(state)
    state.clock.phase, state.clock.key = int(Occasion.ROUNDS), key
    own += kind.base
    state.turns.start(own, state.next_id, state.max_agents)
    try:
        batches = TurnRunner(runner, Mode.ROUND, name).run({role: len(own)})
    except NoRoomForBirth as no_room:
        if (short := no_room.kind) is None:
            population.check_room(state, state.turns.room + 1)
        assert short
        short.spare_rows = min(max(4 * (short.capacity - short.count), 64), state.max_agents)
        raise Retyped from None
    if batches:
        worker = state.workers[0]
        effects, worker.objects = state.effects.hold(batches, worker.objects, by_id=False), []
        settling.report(state, effects)
        becoming.note(state, effects)
    _take_in(state)


def _make_ready(state: State) -> None:
    """Machine code can keep an index up, but cannot make one."""
    kinds = state.roster.kinds
    population.reserve(state, {kind: kind.spare_rows for kind in kinds if kind.spare_rows})
    if state.space.single:
        state.cells.refresh()
    for kind in kinds:
        if state.clock.tick < kind.chains.wanted_until:
            build_chains(kind)


def _take_in(state: State) -> None:
    """Make the tallies part of the roster."""
    turns, roster = state.turns, state.roster
    tallies = {kind: list(kind.tally) for kind in roster.kinds if any(kind.tally)}
    if born := turns.counters[BIRTHS]:
        state.undo_log.set(state, "next_id", state.next_id + born)
        state.directory.entries += born
    turns.clear()
    for kind, tally in tallies.items():
        if tally[BORN]:
            _count_newborn(state, kind, tally[BORN])
        elif tally[DRIFTED]:
            kind.mobile = True
            kind.places_changed()
    for kind, tally in tallies.items():
        if tally[DEAD]:
            rows = np.flatnonzero(roster.standing_array[kind.rows] & DYING)
            deaths.kill(state, kind, rows)


def _count_newborn(state: State, kind: Kind, born: int) -> None:
    before = kind.count
    state.undo_log.on_undo(lambda: state.recount(kind, before))
    state.recount(kind, before + born)
    parents = np.asarray(state.turns.parents)[kind.rows][before:]
    state.events.births(kind.name, kind.ids[before:].copy(), parents.copy())
    kind.spare_rows = max(2 * born, kind.spare_rows * 7 // 8)
