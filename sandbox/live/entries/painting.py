"""Painting agents, walls and layer values into a world, through its public interface."""

from __future__ import annotations

from typing import Any

import numpy as np

from sandbox.api.world import World, engine_of
from sandbox.picture.camera import under_brush
from sandbox.space.geometry import Space
from sandbox.space.vec import Vec

MOST_STEPS = 500  # along one stroke, however far out the view is


def _cells(stroke: dict[str, Any], space: Space) -> list[Vec]:
    start, end = np.array(stroke["from"]), np.array(stroke["to"])
    along = np.linspace(start, end, min(np.abs(end - start).max() + 1, MOST_STEPS))
    centres = along.round().astype(int).tolist()
    brushed = (under_brush(at, stroke["reach"], space.size, space.wrapping) for at in centres)
    return [space.as_place(Vec(cell)) for cell in sorted(set().union(*brushed))]


def paint(world: World, stroke: dict[str, Any]) -> None:
    """Apply a stroke: its `target` is "agents", "field" or "layer", and `erase` undoes that."""
    for place in stroke["inside"]:
        if (inner := world.inner(tuple(place))) is None:
            return  # it went between the frame and the stroke
        world = inner
    cells = _cells(stroke, engine_of(world).space)
    name, erase = stroke["name"], stroke["erase"]
    if stroke["target"] == "field":
        _set_flag(world, cells, name, stroke["field"], not erase)
    elif stroke["target"] == "layer":
        if name == "wall" and not erase:
            cells = [cell for cell in cells if world.free(cell)]
        layer = getattr(world, name)
        for cell in cells:
            layer[cell] = 0 if erase else stroke["value"]
    elif erase:
        for agent in [agent for cell in cells for agent in world.all_at(cell, name)]:
            world.remove(agent)
    else:
        bare = [cell for cell in cells if world.at(cell, name) is None and world.free(cell)]
        if bare:
            world.add(name, at=bare)


def _set_flag(world: World, cells: list[Vec], kind: str, field: str, value: bool) -> None:
    """Set a true-or-false field, in a kind that has an agent on every cell.

    Only its behaviour knows how such an agent should look, and that does not run while the world
    is paused; so it borrows the colour of one that has the value already.
    """
    agents = world.agents(kind)
    alike = agents.id[getattr(agents, field) == value]
    colour = world.agent(int(alike[0])).colour if len(alike) else "white" if value else None
    for cell in cells:
        for agent in world.all_at(cell, kind):
            setattr(agent, field, value)
            agent.colour = colour
