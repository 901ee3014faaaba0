"""The world that a Life pattern runs in, and the part of it that the pattern takes up."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.engine import Engine
from sandbox.errors import InputError
from sandbox.formats.patterns import MARGIN, Pattern
from sandbox.formats.presets.reading import PresetFile, read_preset
from sandbox.formats.presets.schema import MOST_AGENTS
from sandbox.formats.workspace import find_world

# Life patterns open as this preset, and set this field of this kind.
LIFE, LIFE_KIND, LIFE_FIELD = "life", "cell", "alive"
# The behaviour that stops a pattern before the seam, and its parameter that says along which axes.
PLANE, PLANE_AXES = "endless_plane", "ENDLESS"
GENERATIONS = 1000  # that a margin has room for

Box = tuple[np.ndarray, np.ndarray]  # the first cell in it, and the first beyond it


def preset_for(
    pattern: Pattern, path: Path, overrides: Mapping[str, Any]
) -> tuple[PresetFile, dict[str, Any]]:
    """The Life preset, fitted to a pattern, and the overrides that fit it."""
    life = find_world(LIFE).absolute()
    own: dict[str, Any] = {
        "size": pattern.size(),
        f"{LIFE_KIND}.BORN": pattern.born,
        f"{LIFE_KIND}.SURVIVE": pattern.survive,
        "about": f"{path.name}, as a Life pattern.",
    }
    # Whoever gives a size or edges has chosen a world with an end.
    chosen = "size" in overrides or "edges" in overrides
    endless = [] if chosen else [axis for axis, side in enumerate(pattern.grid) if not side]
    if endless or any(pattern.grid):
        own["edges"] = "closed" if pattern.plane else "wrap"
    own |= overrides
    file = read_preset(life, own)
    if endless:
        own["size"] = pattern.size(_margin(pattern, file))
        if file.preset.rules in (None, PLANE):
            own = {"rules": PLANE, f"params.{PLANE_AXES}": endless} | own
        else:  # the user's rules keep their place, and a kind with no agents does the work
            own[f"kinds.{PLANE}"] = {"params": {PLANE_AXES: endless}}
        file = read_preset(life, own)

    size = file.preset.size or []
    if len(size) != 2 or not fits(pattern, size):
        raise InputError(
            f"this pattern is {list(pattern.extent)}, and does not fit in {size}", path
        )
    if (cells := size[0] * size[1]) > file.preset.max_agents:
        way = f"allow them with --set max_agents={cells}"
        way = way if cells <= MOST_AGENTS else "no world holds that many agents"
        raise InputError(f"this pattern needs {cells:,} cells; {way}", path)
    return file, own


def _margin(pattern: Pattern, file: PresetFile) -> int:
    kinds = file.preset.kinds
    born = kinds[LIFE_KIND].params["BORN"]
    # Where a birth takes three neighbours, nothing keeps up more than half a cell a generation.
    fast = isinstance(born, list | tuple | set) and any(count in born for count in range(3))
    wanted = MARGIN + (GENERATIONS if fast else GENERATIONS // 2)
    others = sum(kind.count or len(kind.at or ()) for kind in kinds.values())
    room = file.preset.max_agents - others
    margins = range(wanted, MARGIN, -1)
    return next((each for each in margins if np.prod(pattern.size(each)) <= room), MARGIN)


def fits(pattern: Pattern, size: Any) -> bool:
    return bool(np.less_equal(pattern.extent, size).all())


def corner_in(pattern: Pattern, size: Any) -> np.ndarray:
    """Where a pattern's top left goes: its place on its own plane, or else so as to centre it."""
    centred: np.ndarray = np.subtract(size, pattern.extent) // 2
    if pattern.corner is None:
        return centred
    return np.where(np.equal(pattern.grid, size), pattern.corner, centred)


def endless_axes(engine: Engine) -> list[int]:
    """Those along which a world only stands in for the endless plane. Most worlds have none."""
    role = engine.roles.get(PLANE)
    if role is None or role.version is None or engine.space.dims != 2:
        return []
    axes = role.version.parameters.values().get(PLANE_AXES)
    return [axis for axis in (0, 1) if isinstance(axes, list | tuple) and axis in axes]


def stop_if_at_seam(engine: Engine) -> None:
    """For cells drawn between ticks, which the very next one might take across."""
    if endless_axes(engine) and not engine.behaviours.in_a_call:
        engine.behaviours.run_hooks("update", [engine.roles[PLANE]])


def occupied(engine: Engine) -> Box | None:
    """The box around the pattern on an endless plane. None for a world to be shown whole."""
    axes, kind = endless_axes(engine), engine.kinds.get(LIFE_KIND)
    if not axes or kind is None or LIFE_FIELD not in kind.columns:
        return None
    alive = kind.columns[LIFE_FIELD].values.astype(bool, copy=False)
    if 2 * np.count_nonzero(alive) > len(alive):  # under B0, it is dead cells on a live ground
        alive = ~alive
    size = np.array(engine.space.size)
    places = kind.places[np.flatnonzero(alive)].astype(np.int64)
    places = places if len(places) else size[None] // 2
    low, high = np.zeros_like(size), size.copy()
    for axis in axes:
        low[axis], high[axis] = places[:, axis].min(), places[:, axis].max() + 1
    return low, high


def with_border(box: Box, size: Any, share: float) -> Box:
    """A box with space around it: a few cells, and a share of its longer side."""
    low, high = box
    border = 4 + int(share * (high - low).max())
    return np.maximum(low - border, 0), np.minimum(high + border, size)
