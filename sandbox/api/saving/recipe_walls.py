"""Painted walls for a recipe, as a map beside it."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sandbox import parsing
from sandbox.api.saving.recipe_basis import first_walls, walls_of
from sandbox.behaviour.syntax import analysis
from sandbox.engine import Engine
from sandbox.errors import InputError
from sandbox.formats.maps.reading import MOST_CELLS, read_map
from sandbox.formats.presets.schema import Preset
from sandbox.formats.workspace import find_map
from sandbox.space.geometry import Space

_WALL_MARKS = "@#X*%"  # the first that is no kind's symbol


@dataclass
class Painting:
    map: str = ""  # its text; nothing, if the preset's own walls will do or no map can
    wall: str = ""  # its wall character
    left_out: list[str] = field(default_factory=list)


def painting(engine: Engine, preset: Preset, source: Path | None) -> Painting:
    """The preset's map as it is now, with the cells changed since the world's tick 0."""
    now, first = walls_of(engine), first_walls(engine)
    if now is None and not (preset.map if first is None else first.any()):
        return Painting()
    now = np.zeros(engine.space.size, bool) if now is None else now
    if first is not None and (now == first).all():
        return Painting()
    built = _changes_walls(engine, ("setup", "init"))
    rounds = [name for each in engine.behaviours.versions() for name in each.rounds]
    changing = engine.tick and _changes_walls(engine, ("sense", "act", "update", *rounds))
    if changing or (first is None and built):
        return Painting(left_out=["the present walls, where its code's cannot be told from yours"])
    if engine.space.dims != 2 or len(preset.size or "xy") != 2 or now.size > MOST_CELLS // 2:
        return Painting(left_out=["the painted walls, which no map can hold"])
    try:
        wall, marks = _drawn(preset, source)
    except InputError:
        return Painting(left_out=["any painted walls, since its map cannot be read"])

    if first is None:
        first = np.zeros_like(now)
        both = tuple(map(slice, np.minimum(now.shape, wall.shape)))
        first[both] = wall[both]
    painted = np.argwhere(now != first)
    xs, ys = painted[(painted < wall.shape).all(axis=1)].T
    taken = _starting_cells(preset, marks)
    possible = np.where(now[xs, ys], ~taken[xs, ys], wall[xs, ys] | (not built))
    left_out = []
    if lost := len(painted) - int(possible.sum()):
        why = "where an agent starts, setup builds a wall, or the world now ends"
        left_out.append(f"the walls as painted in {lost:,} of its cells ({why})")
    before = wall.copy()
    wall[xs[possible], ys[possible]] = now[xs[possible], ys[possible]]
    if (wall == before).all():
        return Painting(left_out=left_out)

    symbols = "".join(kind.symbols for kind in preset.kinds.values())
    mark = next((each for each in _WALL_MARKS if each not in symbols), "")
    if not mark or any(map(str.isspace, symbols)):
        return Painting(left_out=["the painted walls, which no map with these symbols can hold"])
    if _room_needed(engine, preset, taken) > np.count_nonzero(~wall):
        return Painting(left_out=["the painted walls, which would leave its agents too few cells"])
    if built:
        left_out.append("any painted walls that its setup builds over")
    marks[np.isin(marks, ["", " ", "\t", mark])] = next(c for c in ".,_0" if c not in symbols)
    marks[wall] = mark
    rows = "".join("".join(row) + "\n" for row in marks.T.tolist())
    heading = f"type octile\nheight {wall.shape[1]}\nwidth {wall.shape[0]}\nmap\n"
    return Painting(heading + rows, mark, left_out)


def _drawn(preset: Preset, source: Path | None) -> tuple[np.ndarray, np.ndarray]:
    """The walls and characters of the preset's map, at the size of its world."""
    drawn = read_map(find_map(preset.map, source), preset.walls) if preset.map else None
    size = np.maximum(preset.size or 1, drawn.wall.shape if drawn else 1).tolist()
    layer = preset.layers.get("wall")
    wall, marks = np.full(size, bool(layer and layer.initial)), np.full(size, "", "U1")
    if drawn:
        wall[tuple(map(slice, drawn.wall.shape))] = drawn.wall
        for symbol, places in drawn.symbols.items():
            marks[tuple(places.T)] = symbol
    return wall, marks


def _starting_cells(preset: Preset, marks: np.ndarray) -> np.ndarray:
    taken = np.isin(marks, [symbol for kind in preset.kinds.values() for symbol in kind.symbols])
    space = Space(taken.shape, preset.space == "grid", preset.wrapping, False)  # the recipe's own
    for place in (place for kind in preset.kinds.values() for place in kind.at or ()):
        taken[space.cell_of(space.wrap(place))] = True
    return taken


def _room_needed(engine: Engine, preset: Preset, taken: np.ndarray) -> int:
    kinds = [kind for kind in preset.kinds.values() if kind.count]
    solid = sum(kind.count or 0 for kind in kinds if kind.solid and engine.space.single)
    return solid + int(taken.sum()) if solid else int(bool(kinds))


def _changes_walls(engine: Engine, functions: Iterable[str]) -> bool:
    """Whether these functions, or any in a module that they use, may store to `world.wall`."""
    for version in (role.version for role in engine.roles.values() if role.version):
        trees: list[ast.stmt] = [
            each for name in functions for each in analysis.statements_behind(version.tree, name)
        ]
        if any(isinstance(each, ast.Import | ast.ImportFrom) for each in trees):
            trees += [
                s for text in version.source.helpers.values() for s in parsing.parse(text).body
            ]
        if any(map(_stores_walls, trees)):
            return True
    return False


def _stores_walls(statement: ast.stmt) -> bool:
    for node in ast.walk(statement):
        match node:
            case (
                ast.Attribute(attr="wall", ctx=ast.Store(), value=ast.Name(id="world"))
                | ast.Subscript(ctx=ast.Store(), value=ast.Attribute(attr="wall"))
                | ast.Subscript(ctx=ast.Store(), value=ast.Subscript(ast.Attribute(attr="wall")))
                | ast.Attribute(attr="fill" | "flat" | "put", value=ast.Attribute(attr="wall"))
            ):
                return True
            case ast.Assign(targets=[ast.Name(id=alias)], value=ast.Attribute(attr="wall")):
                if alias in analysis.altered(statement):
                    return True
    return False
