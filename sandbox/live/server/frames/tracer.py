"""When the selected agent is traced. The world's own process only makes a copy to trace in."""

from __future__ import annotations

import math
import time
from typing import NamedTuple

from msgspec.structs import replace

from sandbox.engine import Engine
from sandbox.live.agent_trace import AgentTrace
from sandbox.live.server.frames.trace_process import TraceProcess, nested, untraced
from sandbox.live.server.player import Player
from sandbox.live.server.trials.process import WorldCopy
from sandbox.picture.camera import Camera

READABLE = 0.3  # seconds between two traces of a running world, at least
COPYING_SHARE, PAUSED_COPYING_SHARE = 0.02, 0.25  # of the main thread's time, at most
TRACING_SHARE = 0.25  # of a core, at most, while the world runs
WAIT_FOR_A_GAP = 1.0  # seconds, before a world that has no beat and no time to spare is copied
GIVE_UP_AFTER = 2.0  # seconds, on a trace that is no longer the one wanted
COPYING_GUESS = 1e-7  # seconds for each agent and each cell of a layer, until a copy has been timed


class _Subject(NamedTuple):
    world: tuple[int, int]  # the epoch, and the engine's id
    inside: list[list[int]]
    agent: int


class _TracedMoment(NamedTuple):
    subject: _Subject
    tick: int
    revision: int


class Tracer:
    """Only the main thread may call it, and it never waits."""

    def __init__(self, player: Player) -> None:
        self._player, self._process = player, TraceProcess(player.crash_log.folder)
        self._latest: tuple[_TracedMoment, AgentTrace] | None = None
        self._under_way: _TracedMoment | None = None
        self._copy: tuple[tuple[object, ...], WorldCopy | Exception] | None = None
        self._copying_cost: tuple[tuple[int, int], float] | None = None  # by world
        self._began = self._copied_at = self._tracing_cost = 0.0

    def trace(self, camera: Camera | None) -> AgentTrace | None:
        """The latest, which may be of an earlier tick. Calling this is what begins the next."""
        player, outer = self._player, self._player.engine
        if player.running or not (camera and camera.traced):
            self._copy = None
        elif not player.phase and self._may_copy():
            self._copied()  # now, since a tick that is half done cannot be copied
        engine = nested(outer, camera.inside) if camera and camera.traced else None
        if not (camera and engine) or camera.selected is None:
            self._collect(None)
            self._latest = None
            return None
        subject = _Subject(self._world, camera.inside, camera.selected)
        now = _TracedMoment(subject, outer.tick, outer.revision)
        self._collect(now)
        if self._latest and self._latest[0] == now:
            return self._latest[1]
        trace = self._earlier(now) or AgentTrace(subject.agent)
        if engine.inspection.locate(subject.agent) is None and not player.phase:
            return replace(trace, obstacle="is no longer alive")
        if self._under_way is None and (obstacle := self._begin(now)):
            return replace(trace, obstacle=obstacle)
        return replace(trace, awaited=not player.running or self._spare_time() > READABLE)

    @property
    def _world(self) -> tuple[int, int]:
        return self._player.epoch, id(self._player.engine)

    def _collect(self, now: _TracedMoment | None) -> None:
        if (asked := self._under_way) is None:
            return
        if outcome := self._process.outcome:
            self._latest, self._under_way = (asked, outcome[0]), None
            self._tracing_cost = outcome[1]
        elif now is None or (
            time.monotonic() > self._began + GIVE_UP_AFTER and not self._leads_to(asked, now)
        ):
            self._process.abandon()
            self._under_way, self._process = None, TraceProcess(self._player.crash_log.folder)

    def _leads_to(self, then: _TracedMoment, now: _TracedMoment) -> bool:
        """Whether a trace of then is still worth showing. Before a rewind or an edit, it is not."""
        ticked = then.tick < now.tick and (self._player.running or then.revision == now.revision)
        return then == now or (then.subject == now.subject and ticked)

    def _earlier(self, now: _TracedMoment) -> AgentTrace | None:
        if self._latest and not self._leads_to(self._latest[0], now):
            self._latest = None
        return self._latest[1] if self._latest else None

    def _begin(self, now: _TracedMoment) -> str:
        """Now or later. Gives what is in the way, if waiting will not do."""
        player = self._player
        if not self._has_copy:
            if player.phase:
                return "can be traced once this tick is finished"
            if not self._may_copy():
                has_nothing = player.keeps_a_beat and self._latest is None
                return "is traced only when that delays no beat; pause to see why" * has_nothing
        _, inside, agent = now.subject
        if isinstance(copy := self._copied(), Exception):
            return untraced(agent, copy).obstacle
        self._under_way, self._began = now, time.monotonic()
        self._process.begin(copy, inside, agent, player.launch.tier)
        return ""

    # The copy

    @property
    def _state(self) -> tuple[object, ...]:
        return self._world, self._player.engine.tick, self._player.engine.revision

    @property
    def _has_copy(self) -> bool:
        return self._copy is not None and self._copy[0] == self._state

    def _copied(self) -> WorldCopy | Exception:
        if self._copy is None or not self._has_copy:
            used = time.thread_time()
            try:
                self._copy = self._state, WorldCopy.of(self._player.engine)
            except Exception as error:  # whatever it is, the frame must not go without its picture
                self._copy = self._state, error
            self._copying_cost = self._world, time.thread_time() - used
            self._copied_at = time.monotonic()
        return self._copy[1]

    @property
    def _cost(self) -> float:
        if self._copying_cost and self._copying_cost[0] == self._world:
            return self._copying_cost[1]
        return COPYING_GUESS * sum(map(_size, self._player.engine.family()))

    def _spare_time(self) -> float:
        now = time.monotonic()
        return self._player.clock.due(self._player.world.rate, now) - now

    def _may_copy(self) -> bool:
        player, cost, since = self._player, self._cost, time.monotonic() - self._copied_at
        if not player.running:
            return since >= cost / PAUSED_COPYING_SHARE
        overdue = since - max(READABLE, cost / COPYING_SHARE, self._tracing_cost / TRACING_SHARE)
        if self._spare_time() > 2 * cost or math.isinf(player.world.rate):
            return overdue >= 0
        return overdue >= WAIT_FOR_A_GAP and not player.keeps_a_beat


def _size(engine: Engine) -> int:
    cells = math.prod(engine.space.size) * len(engine.inspection.layer_names())
    return sum(kind.count for kind in engine.kinds.values()) + cells
