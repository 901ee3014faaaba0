"""The places and agents that a call's steps ask for, and what came of each."""

from __future__ import annotations

from typing import Any

from sandbox.behaviour.tracing.steps import TraceStep
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.agent.turns.contexts import RoundContext
from sandbox.engine.code.tracing.copies import Copier
from sandbox.engine.store.claims import NOTHING, THING
from sandbox.engine.store.roster import ASKED, GRANTED


class PlaceRequests:
    """It is made as the call begins."""

    def __init__(self, context: AgentContext, copy: Copier) -> None:
        self._context, self._copy, self._roster = context, copy, context.state.roster
        self._row = context.worker.running[0]
        self._agent, self._claims_seen = self._roster.ids[self._row], context.worker.claims.used[0]
        self._wish = self._wish_now()
        self._claims: list[tuple[TraceStep, list[int]]] = []
        self._intent: TraceStep | None = None  # a later one takes the place of an earlier
        self._move: TraceStep | None = None

    def _wish_now(self) -> Any:
        asked = self._roster.standing[self._row] & ASKED
        return self._context.space.read(self._roster.wish, self._row) if asked else None

    def note(self, step: TraceStep) -> None:
        """Whatever has been asked for since the last look."""
        log = self._context.worker.claims
        if log.used[0] > self._claims_seen:
            things = log.entries[self._claims_seen :, THING].tolist()
            step.asked, self._claims_seen = [*map(self._claimed, things)], log.used[0]
            self._claims.append((step, things))
        if (wish := self._wish_now()) != self._wish:
            step.asked, self._wish, self._intent = wish, wish, step

    def _claimed(self, thing: int) -> Any:
        if thing == NOTHING:
            return None
        if thing & 1:
            return self._copy(self._context.agent(thing >> 1))
        return self._context.space.cell_numbered(thing >> 1)

    def moved(self, step: TraceStep, me: Any, place: Any) -> None:
        step.asked = place
        if isinstance(self._context, RoundContext):
            step.granted = me.pos == place
        else:
            self._move = step

    def resolved(self) -> None:
        if self._intent:
            self._intent.granted = bool(self._roster.standing[self._row] & GRANTED)
        for step, things in self._claims:
            step.granted = all(self._context.claims.winner(each) == self._agent for each in things)

    def settled(self, place: Any) -> bool:
        """That is where the agent has ended up. Returns whether this call had a move."""
        if self._move:
            self._move.granted = self._move.asked == place
        return self._move is not None
