"""What other agents' calls do to the fields of one that is traced."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from sandbox.behaviour.tracing.steps import TraceStep
from sandbox.behaviour.tracing.text import value_text
from sandbox.engine.parts import Parts
from sandbox.engine.store.effects import CHANNEL, TARGET, WIDTH, WRITER, WRITES

MOST_NAMED = 5


class OthersChanges:
    """Make it after `act`, when the agent's own writes have landed and nobody else's."""

    def __init__(self, parts: Parts, agent: int, effects: list[np.ndarray]) -> None:
        self._parts, self._agent = parts, agent
        self._before, self._writers = self._fields(), dict[str, set[int]]()
        if (found := parts.inspection.locate(agent)) is None:
            return
        (kind, row), words = found, np.concatenate([np.empty((0, WIDTH), np.int64), *effects])
        for channel, writer in words[words[:, TARGET] == row][:, [CHANNEL, WRITER]].tolist():
            verb, table, name = parts.state.channels.by_number.get(channel, ("", None, ""))
            if verb in WRITES and table is kind and writer != agent:
                self._writers.setdefault(name, set()).add(writer)

    def _fields(self) -> dict[str, Any]:
        return (self._parts.inspection.agent(self._agent) or {}).get("fields", {})

    def notes(self, own_later: list[TraceStep]) -> Iterator[str]:
        """Once the tick is over. `own_later` are the steps of its rerun and its turns."""
        for name, value in self._fields().items():
            if value is None or name not in self._before:  # it has only lost an agent that died
                continue
            own = [v for step in own_later for k, v in step.values.items() if f".{name}" in k]
            if own and not isinstance(value, (int, float, str, tuple)):
                continue
            if repr(value) != repr(self._before[name]) and repr(value) not in map(repr, own):
                yield f"its {name} ends as {value_text(value)}, changed by {self._who(name)}"

    def _who(self, name: str) -> str:
        ids = sorted(self._writers.get(name, ()))
        if not ids:
            return "another's rerun or turn"
        named = ", ".join(map(str, ids[:MOST_NAMED]))
        more = f" and {len(ids) - MOST_NAMED:,} more" * (len(ids) > MOST_NAMED)
        return f"agent{'s' * (len(ids) > 1)} {named}{more}"
