"""Keeping a trace of the selected agent for the frames."""

from __future__ import annotations

from sandbox.live.agent_trace import AgentTrace
from sandbox.live.server.player import Player
from sandbox.picture.camera import Camera


def trace_for(player: Player, camera: Camera | None) -> AgentTrace | None:
    if camera is None or not camera.traced or camera.selected is None:
        return None
    return AgentTrace(camera.selected)
