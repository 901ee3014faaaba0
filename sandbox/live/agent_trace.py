"""What one agent does in a tick, as a frame carries it."""

from __future__ import annotations

from msgspec import Struct


class AgentTrace(Struct):
    agent: int
    tick: int  # the world's, when the traced tick begins
