"""Taking back first runs: the one that machine code gave up on, or all those that have clashed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from sandbox.behaviour.tracebacks import line_of
from sandbox.engine.agent.mistakes import Mistakes
from sandbox.engine.code.clashes.judge import FirstRuns, Judge
from sandbox.engine.code.roles import Failure, Roles
from sandbox.engine.store.calls.notes import FOLLOWS, Calls, file_and_line
from sandbox.engine.store.effects import CHANNEL, WRITER, WRITES, Worker
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.errors import Problem
from sandbox.space.sorting import among

_IN_SENSE = (
    "this changes what it has read, and so does another call or a later line; in sense() that "
    "would lose a change, so move it to act()"
)


class TakingBack:
    """For one phase."""

    def __init__(self, state: State, roles: Roles, name: str) -> None:
        self._state, self._roles, self._name = state, roles, name
        self._places: dict[Kind, np.ndarray] = {}  # where each had put itself before the phase
        self._top_levels: list[tuple[np.ndarray, Callable[[], None], Callable[..., None]]] = []
        self.to_repeat: list[Callable[[], None]] = []

    def before(self, kind: Kind) -> None:
        roster = self._state.roster
        self._places[kind] = roster.next_array[kind.rows].copy() if kind.moved else kind.places

    def changes_top_level(
        self, rows: np.ndarray, undo: Callable[[], None], run: Callable[[np.ndarray], None]
    ) -> None:
        """Values at the top of a file go back only as a whole, so then the other calls repeat."""
        self._top_levels.append((rows, undo, run))

    def one_call(self, worker: Worker, kind: Kind) -> None:
        row = worker.running[0]
        worker.forget_last_agent()
        self.restore(kind, row - kind.base)

    def restore(self, kind: Kind, own: int | slice | np.ndarray) -> None:
        for column in self._state.schema.opened:
            if column.table is kind and column.draft is not None:
                column.draft[own] = column.array[own]
        if kind.moved:
            self._state.roster.next_array[kind.rows][own] = self._places[kind][own]
        if self._name == "sense":
            self._state.roster.standing_array[kind.rows][own] = 0

    def judged(self, runs: FirstRuns, earlier: FirstRuns, mistakes: Mistakes) -> FirstRuns:
        clashing = Judge(self._state, runs, earlier, self._roles.own_reads).clashing()
        if len(clashing.rows) and self._name == "sense":
            raise self._refusal(clashing)
        things, callers, lines = runs.guards
        if (late := things == FOLLOWS).any():
            for line in sorted(set(lines[late & ~among(callers, clashing.rows)].tolist())):
                file, number = file_and_line(self._state.strings[line])
                mistakes.read_after_change(file, number, self._roles.texts().get(file or "", ""))
        if not len(clashing.rows):
            return runs
        rows = clashing.rows
        for ran, undo, run in self._top_levels:
            if len(others := ran[~among(ran, clashing.rows)]) < len(ran):
                undo()
                self.to_repeat.append(partial(run, others))
                rows = np.concatenate([rows, others])
        return runs._replace(
            batches=self._without(rows, runs.batches),
            taken_back=clashing,
            wrote_fields=self._name == "init" and self._any_to_fields(runs.batches),
        )

    def _any_to_fields(self, batches: list[np.ndarray]) -> bool:
        used = {int(n) for each in batches for n in np.flatnonzero(np.bincount(each[:, CHANNEL]))}
        channels = filter(None, map(self._state.channels.by_number.get, used))
        return any(verb in WRITES and isinstance(table, Kind) for verb, table, _ in channels)

    def _without(self, rows: np.ndarray, batches: list[np.ndarray]) -> list[np.ndarray]:
        self._state.heap.take_back(rows)
        if len(rows) == sum(kind.running.stop - kind.running.start for kind in self._places):
            for kind in self._places:
                self.restore(kind, kind.running)
            return []
        for kind in self._places:
            self.restore(kind, rows[(rows >= kind.base) & (rows < kind.rows.stop)] - kind.base)
        ids = self._state.roster.id_array.take(rows)
        kept = (batch.compress(~among(batch[:, WRITER], ids), axis=0) for batch in batches)
        return [batch for batch in kept if len(batch)]

    def _refusal(self, clashing: Calls) -> Failure:
        state, first = self._state, int(clashing.ids.argmin())
        kind = state.roster.kinds[clashing.kinds[first]]
        role, agent = self._roles[kind.name], int(clashing.ids[first])
        file, line = file_and_line(state.strings[clashing.lines[first]])
        message = f"{_IN_SENSE} (agent {agent}, {kind.name})"
        about = kind.name, agent, state.clock.tick, line_of(self._roles.texts(), file, line)
        return Failure(Problem(message, file or role.file, line, *about), role)
