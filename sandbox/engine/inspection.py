"""What a view is told of the engine. Nothing here changes the world."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sandbox.engine.code.roles import Role
from sandbox.engine.store import field_types as types
from sandbox.engine.store.effects import TARGET, WRITER
from sandbox.engine.store.roster import ASKED, GRANTED
from sandbox.errors import Problem

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine


class KindStatus(NamedTuple):
    name: str
    count: int  # type: ignore[assignment]
    file: str | None
    version: int
    tier: str
    why: Problem | None  # the line that keeps it interpreted
    seconds: float  # in the last tick
    set_aside: bool


class Looks(NamedTuple):
    """Views that hold until the next change to the world. See `field_types.Colour` for colours."""

    kind: str
    ids: np.ndarray
    pos: np.ndarray
    colour: np.ndarray
    glyph: np.ndarray


def status(engine: Engine, role: Role) -> KindStatus:
    assert role.kind
    why = engine.why_interpreted(role)
    tier = "interpreted" if why or engine.runner.tier == "interpreted" else "compiled"
    number = role.version.number if role.version else 0
    return KindStatus(
        role.name, role.kind.count, role.file, number, tier, why, role.seconds, bool(role.problems)
    )


def looks(engine: Engine) -> list[Looks]:
    found = []
    for kind in engine.state.kinds.values():
        colour, glyph = (
            kind.columns[name].values
            if name in kind.columns
            else np.broadcast_to(unset, kind.count)
            for name, unset in (("colour", types.UNSET_COLOUR), ("glyph", 0))
        )
        found.append(
            Looks(kind.name, kind.ids, engine.state.roster.pos_array[kind.rows], colour, glyph)
        )
    return found


class _Named(int):
    def __repr__(self) -> str:
        return f"<agent {int(self)}>"


def inspect(engine: Engine, agent: int) -> dict[str, Any] | None:
    state, edits = engine.state, engine.edits
    found = edits.locate(agent)
    if found is None:
        return None
    kind, row = found

    def named(id_: int) -> _Named | None:
        return _Named(id_) if edits.locate(id_) else None

    def claim(thing: int) -> tuple[Any, bool]:
        what = (
            None
            if thing < 0
            else _Named(thing // 2)
            if thing % 2
            else state.space.cell_numbered(thing // 2)
        )
        return what, state.claims.winner(thing) == agent

    roster, asked = state.roster, state.claims.asked
    standing = roster.standing[kind.base + row]
    return {
        "id": agent,
        "kind": kind.name,
        "pos": state.space.read(roster.pos, kind.base + row),
        "fields": {name: edits.read(column, row, named) for name, column in kind.columns.items()},
        "intended": state.space.read(roster.wish, kind.base + row) if standing & ASKED else None,
        "granted": bool(standing & GRANTED),
        "claims": [claim(thing) for thing in asked[asked[:, WRITER] == agent, TARGET].tolist()],
    }
