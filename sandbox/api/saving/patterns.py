"""Life patterns into a running world, and out of one."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from sandbox.api.agents import Agents
from sandbox.api.opening.life_patterns import (
    LIFE_FIELD,
    corner_in,
    endless_axes,
    fits,
    stop_if_at_seam,
)
from sandbox.engine import Engine
from sandbox.errors import InputError
from sandbox.files import Name
from sandbox.formats.life_rules import Rule
from sandbox.formats.patterns import Pattern, read_pattern, write_rle
from sandbox.formats.workspace import find_world

_RULE_PARAMETERS = ("BORN", "SURVIVE")


def stamp(engine: Engine, path: Name, at: Any = None) -> None:
    """Bring the cells under the pattern's live ones to life. `at` is its top left corner."""
    kind = _life_kind(engine)
    pattern, size = read_pattern(find_world(path)), np.array(engine.space.size)
    if not fits(pattern, size):
        message = f"this pattern is {list(pattern.extent)}, and does not fit in {size.tolist()}"
        raise InputError(message, path)
    corner = corner_in(pattern, size) if at is None else _cell(engine, at)
    places = pattern.cells + corner
    ending = [
        axis for axis in (0, 1) if axis in endless_axes(engine) or not engine.space.wrapping[axis]
    ]
    if (places >= size)[:, ending].any():
        raise InputError(f"at {tuple(corner.tolist())} this pattern would cross the edge", path)

    cells = Agents(engine, kind)
    numbers = np.ravel_multi_index(tuple(np.asarray(cells.pos, int).T), tuple(size))
    under = cells[np.isin(numbers, np.ravel_multi_index(tuple((places % size).T), tuple(size)))]
    living = cells[np.asarray(getattr(cells, LIFE_FIELD), bool)]
    with engine.transaction:
        if "colour" in engine.kinds[kind].columns:  # so that it shows before the next tick
            like = living[0].colour if len(living) else None
            under.colour = "" if like is None else like
        setattr(under, LIFE_FIELD, True)
        stop_if_at_seam(engine)
    rule, own = _rule(engine, kind), Rule(pattern.born, pattern.survive)
    if rule is not None and rule != own:
        engine.notices.say(f"{Path(path).name} is a pattern of {own}, and this world runs {rule}")


def save_pattern(engine: Engine, path: Path) -> None:
    kind = _life_kind(engine)
    rule = _rule(engine, kind)
    if rule is None:
        raise InputError(f"RLE needs a rule: give {kind} BORN and SURVIVE, each counts from 0 to 8")
    cells = Agents(engine, kind)
    places = np.asarray(cells.pos, np.int64)[np.asarray(getattr(cells, LIFE_FIELD), bool)]
    extent, grid = list(engine.space.size), list(engine.space.size)
    for axis in endless_axes(engine):  # the margin is no part of the pattern
        along = places[:, axis]
        if 0 in rule.born and (along == 0).any():
            raise InputError(
                f"under {rule} all of empty space is alive at this tick, which RLE cannot hold; "
                "save a snapshot (.npz)"
            )
        places[:, axis] = along - along.min(initial=grid[axis])
        extent[axis], grid[axis] = int(places[:, axis].max(initial=-1)) + 1, 0
    sides = (grid[0], grid[1]) if any(grid) else None
    bounded = {wraps for wraps, side in zip(engine.space.wrapping, grid, strict=True) if side}
    if len(bounded) > 1:
        raise InputError(
            "RLE has a torus and a plane, but no world that wraps one way and is closed the other; "
            "save a snapshot (.npz)",
            path,
        )
    torus, plane = (sides, None) if True in bounded else (None, sides)
    write_rle(path, Pattern(places, (extent[0], extent[1]), rule.born, rule.survive, torus, plane))


def _life_kind(engine: Engine) -> str:
    kinds = [name for name, kind in engine.kinds.items() if LIFE_FIELD in kind.columns]
    if not kinds or engine.space.dims != 2 or not engine.space.grid:
        raise InputError(
            f"patterns are for Life worlds: 2D grids whose agents have the field {LIFE_FIELD!r}"
        )
    return max(kinds, key=lambda name: engine.kinds[name].count)


def _cell(engine: Engine, at: Any) -> np.ndarray:
    try:
        return np.array(engine.space.cell_of(engine.world.wrap(engine.world.location(at))))
    except (TypeError, ValueError):
        raise InputError(f"`at` is a place, such as (4, 5), not {at!r:.60}") from None


def _rule(engine: Engine, kind: str) -> Rule | None:
    values = engine.roles.parameters().get(kind, {})
    try:
        born, survive = (tuple(n for n in range(9) if n in values[key]) for key in _RULE_PARAMETERS)
    except (KeyError, TypeError):
        return None
    return Rule(born, survive)
