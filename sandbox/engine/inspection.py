"""Reading a world from outside. Nothing here changes the world."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sandbox.colours import INVISIBLE, UNSET_COLOUR
from sandbox.engine.agent.views.abridging import abridged
from sandbox.engine.agent.views.direct import EditAccess
from sandbox.engine.code.runner import Runner
from sandbox.engine.problems import Problems
from sandbox.engine.store import field_types as types
from sandbox.engine.store.calls.notes import file_and_line
from sandbox.engine.store.claims import CLAIMANT, THING
from sandbox.engine.store.columns import Column
from sandbox.engine.store.heap.columns import stacked
from sandbox.engine.store.links.table import MOST_LINKS
from sandbox.engine.store.roster import ASKED, GRANTED, Kind
from sandbox.engine.store.visuals.lines import FROM, KIND, LINE_COLOUR, PLACES, TO
from sandbox.errors import Problem


class KindStatus(NamedTuple):
    name: str
    count: int  # type: ignore[assignment]
    file: str | None
    version: int
    tier: str  # "compiled", "compiled except init" or "interpreted"
    why: Problem | None  # the line that keeps it interpreted
    seconds: float  # in the last tick
    set_aside: bool
    rounds: list[str]
    acts_at_once: bool


class Reruns(NamedTuple):
    """The calls of a kind's `act` that clashed at one line, in the last tick.

    Between act and update they have been taken back, and are yet to run again.
    """

    kind: str
    file: str | None
    line: int | None
    ids: np.ndarray


class Looks(NamedTuple):
    """Views that hold until the next change to the world. See `field_types.Colour` for colours."""

    kind: str
    ids: np.ndarray
    pos: np.ndarray
    colour: np.ndarray
    glyph: np.ndarray
    shape: np.ndarray | None  # these three, if the kind has such a field of a type that is drawn
    size: np.ndarray | None
    heading: np.ndarray | None


class LineLooks(NamedTuple):
    """What agents have drawn in this tick. Colours are as in `Looks`."""

    a_pos: np.ndarray
    b_pos: np.ndarray
    colour: np.ndarray
    kind: np.ndarray  # the number of each one's agent's


class LinkLooks(NamedTuple):
    """The links of one kind. Colours are as in `Looks`."""

    kind: str
    directed: bool
    a: np.ndarray  # ids
    b: np.ndarray
    a_pos: np.ndarray
    b_pos: np.ndarray
    colour: np.ndarray


class _Named(int):
    def __repr__(self) -> str:
        return f"<agent {int(self)}>"


class Inspection:
    def __init__(self, runner: Runner, problems: Problems) -> None:
        self._problems = problems
        self._runner, self._state, self.strings = runner, runner.state, runner.state.strings
        self.locate, self.tier_of = runner.state.locate, runner.tier_of

    @property
    def next_id(self) -> int:
        return self._state.next_id

    @property
    def row_changes(self) -> int:
        """Rises with every birth, death and rewind."""
        return self._state.roster.row_changes

    def status(self) -> list[KindStatus]:
        found = []
        for name, role in self._runner.roles.items():
            if role.kind:
                tier, why = self.tier_of(role)
                about = role.file, role.version.number if role.version else 0, tier, why
                health = role.seconds, bool(self._problems.of(name))
                turns = role.version.rounds if role.version else [], role.joins("act")
                found.append(KindStatus(name, role.kind.count, *about, *health, *turns))
        return found

    def reruns(self) -> list[Reruns]:
        """The most first."""
        calls, kinds, found = self._state.reruns, self._state.roster.kinds, []
        if not len(calls.ids):
            return []
        groups = calls.lines * len(kinds) + calls.kinds
        for group in np.flatnonzero(np.bincount(groups)).tolist():
            line, kind = divmod(group, len(kinds))
            place = file_and_line(self.strings[line])
            found.append(Reruns(kinds[kind].name, *place, calls.ids[groups == group]))
        return sorted(found, key=lambda each: (-len(each.ids), each.kind, each.line or 0))

    def intentions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        roster, none = self._state.roster, np.zeros(0, np.intp)
        kinds = self._state.kinds.values()
        asked = (k.base + np.flatnonzero(roster.standing_array[k.rows] & ASKED) for k in kinds)
        rows = np.concatenate([none, *asked])
        granted = roster.standing_array[rows] & GRANTED != 0
        return roster.id_array[rows], roster.wish_array[rows], granted

    def looks(self) -> list[Looks]:
        def values(kind: Kind, name: str, unset: Any) -> np.ndarray:
            column = kind.columns.get(name)
            return column.values if column else np.broadcast_to(unset, kind.count)

        def typed(kind: Kind, name: str, *wanted: types.FieldType) -> np.ndarray | None:
            column = kind.columns.get(name)
            return column.values if column and column.type in wanted else None

        headings = [types.VECTORS[self._state.space.dims, reals] for reals in (False, True)]
        return [
            Looks(
                name,
                k.ids,
                k.places,
                values(k, "colour", UNSET_COLOUR),
                values(k, "glyph", 0),
                typed(k, "shape", types.TEXT),
                typed(k, "size", types.INT, types.FLOAT),
                typed(k, "heading", *headings),
            )
            for name, k in self._state.kinds.items()
        ]

    def line_looks(self, most: int, wanted: Callable[[np.ndarray], np.ndarray]) -> LineLooks | None:
        """An end that is a living agent is where that agent is now. Of over `most`, an even sample
        of those that begin at places which `wanted` marks."""
        state = self._state
        if not (drawn := state.visuals.lines_at(state.clock.tick)):
            return None
        if len(table := drawn.rows()) > most:
            chosen = np.flatnonzero(wanted(table[:, PLACES : PLACES + state.space.dims]))
            table = table[chosen[:: len(chosen) // most + 1]]
        ends, colour = np.hsplit(table[:, PLACES:], 2), table[:, LINE_COLOUR]
        rows = [state.directory.rows_of(table[:, end].astype(np.int64)) for end in (FROM, TO)]
        for places, found in zip(ends, rows, strict=True):
            places[found >= 0] = state.roster.pos_array[found[found >= 0]]
        for kind in state.kinds.values():
            if column := kind.columns.get("colour"):
                own = rows[0] - kind.base
                unset = (colour == UNSET_COLOUR) & (own >= 0) & (own < kind.count)
                colour[unset] = column.values[own[unset]]
        colour[colour == INVISIBLE] = UNSET_COLOUR
        return LineLooks(ends[0], ends[1], colour, table[:, KIND].astype(np.intp))

    def versions(self) -> list[int]:
        return [role.version.number for role in self._runner.roles.values() if role.version]

    def link_looks(
        self, most: int = MOST_LINKS, wanted: Callable[[], np.ndarray | None] = lambda: None
    ) -> list[LinkLooks]:
        """Of the kinds that have any. Of one with over `most`, an even sample of those that have an
        end among the ids that `wanted` gives, or of them all if it gives None."""
        state, found = self._state, []
        for name, table in state.links.tables.items():
            if not table.living:
                continue
            if table.living <= most:
                rows = table.order
            else:
                # By row, so that a link which comes or goes does not change the whole sample.
                alive, ends = table.adjacency.alive_array, table.adjacency.end_array[: table.count]
                if (ids := wanted()) is None:
                    rows = np.arange(0, table.count, -(-table.living // most))
                else:
                    at_end = np.isin(ends, ids)
                    rows = np.flatnonzero(at_end[:, 0] | at_end[:, 1])
                    rows = rows[:: len(rows) // most + 1]
                rows = rows[alive[rows]]
            (a, b), places = table.ends(rows).T, state.roster.pos_array
            a_pos, b_pos = (places.take(state.directory.rows_of(ids), axis=0) for ids in (a, b))
            column = table.columns.get("colour")
            colour = column.array[rows] if column else np.broadcast_to(UNSET_COLOUR, len(a))
            found.append(LinkLooks(name, table.directed, a, b, a_pos, b_pos, colour))
        return found

    def layer_names(self) -> list[str]:
        columns = self._state.layers.columns
        return [name for name in columns if name != "wall" or columns[name].array.any()]

    def layer_values(self, name: str) -> np.ndarray:
        values = self._state.layers.grid(name)
        values.flags.writeable = False
        return values

    def rows(self, ids: np.ndarray | None, kinds: list[Kind]) -> list[tuple[Kind, np.ndarray, Any]]:
        """For each kind of these agents: its own rows, and where they come among them.

        Without `ids` they are all the agents of `kinds`, in id order. The dead are passed over.
        """
        roster = self._state.roster
        if ids is None and len(kinds) == 1:
            return [(kinds[0], kinds[0].order, slice(None))]
        if ids is None:
            rows = np.concatenate([np.zeros(0, int), *(kind.base + kind.order for kind in kinds)])
            rows = rows[np.argsort(roster.id_array[rows], kind="stable")]
        else:
            rows = self._state.directory.rows_of(ids)
            rows = rows[rows >= 0]
        numbers = roster.kind_array[rows]
        found = [(k, np.flatnonzero(numbers == k.number)) for k in self._state.kinds.values()]
        return [(kind, rows[at] - kind.base, at) for kind, at in found if len(at) or kind in kinds]

    def values(self, column: Column, rows: np.ndarray, agent: Callable[[int], Any]) -> np.ndarray:
        """As objects, or complex numbers. `agent` makes an agent from an id."""
        if column.type is types.COMPLEX:
            return column.array[rows].view(complex)[:, 0]
        each: Any = slice(None)
        if not column.type.mutable:  # so equal values may be one object
            _, firsts, each = np.unique(column.array[rows], return_index=True, return_inverse=True)
            rows = rows[firsts]
        read, meanings = column.type.read, types.Meanings(self.strings, agent, column.table.name)
        return np.fromiter((read(column.data, row, meanings) for row in rows.tolist()), object)[
            each
        ]

    def arrays(self, column: Column, rows: np.ndarray) -> np.ndarray | None:
        """One on top of another, if these hold arrays of one shape."""
        return stacked(self._state.heap, column.array[rows])

    def agent(self, agent: int) -> dict[str, Any] | None:
        if (found := self.locate(agent)) is None:
            return None
        state, (kind, row) = self._state, found
        meanings = types.Meanings(
            self.strings, lambda id_: self.locate(id_) and _Named(id_), kind.name
        )

        def shown(column: Column) -> Any:
            if not column.type.mutable:
                return column.type.read(column.data, row, meanings)
            access = EditAccess(meanings)
            return abridged(access.item(column.contents, 0, column.data[row], row, (), False))

        def claim(thing: int) -> tuple[Any, bool]:
            named = _Named if thing % 2 else state.space.cell_numbered
            return None if thing < 0 else named(thing // 2), state.claims.winner(thing) == agent

        roster, asked = state.roster, state.claims.asked
        standing = roster.standing[kind.base + row]
        return {
            "id": agent,
            "kind": kind.name,
            "pos": state.space.read(roster.pos, kind.base + row),
            "fields": {name: shown(column) for name, column in kind.columns.items()},
            "intended": state.space.read(roster.wish, kind.base + row)
            if standing & ASKED
            else None,
            "granted": bool(standing & GRANTED),
            "claims": [*map(claim, asked[asked[:, CLAIMANT] == agent, THING].tolist())],
            "links": [  # the kind, whether they lead in, and the other ends' ids
                (name, incoming, ids)
                for name, table in state.links.tables.items()
                for incoming in (False, True)[: 1 + table.directed]
                if (ids := table.adjacency.others(agent, incoming))
            ],
        }

    # As agents' code has them

    @property
    def agents_are_running(self) -> bool:
        return self._state.workers[0].running[0] >= 0

    @property
    def world(self) -> Any:
        return self._runner.classes.world

    def me(self, kind: Kind, row: int) -> Any:
        return self._runner.classes.me_classes[kind](kind.base + row)

    def other(self, kind: Kind, row: int) -> Any:
        running = self._runner.interpreter.classes if self.agents_are_running else None
        return (running or self._runner.classes).context.everyone.agents[kind.base + row]
