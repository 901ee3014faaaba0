"""The events, and the past counts and measures. They are state if the model's code reads them.

Other models are spared the cost of capturing them: a log may hold a million events.
"""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

import numpy as np

from sandbox.behaviour.version import Version
from sandbox.engine.store.events import Batch
from sandbox.engine.store.state import State

READINGS_KEPT = 10_000  # ticks
# By the text, since a model may first read them long after a snapshot.
_READING = re.compile(r"""\.events\b|["'](?:events|measures)["']""")


class Logs:
    def __init__(self, state: State, versions: Callable[[], list[Version]]) -> None:
        self._state, self._versions, self.events = state, versions, state.events
        self.readings: deque[tuple[int, dict[str, int], dict[str, Any]]]  # tick, counts, measures
        self.readings = deque(maxlen=READINGS_KEPT)

    def are_read(self) -> bool:
        texts = {text for version in self._versions() for text in version.source.texts.values()}
        return any(map(_READING.search, texts))

    def add_event(self, event: str, values: dict[str, Any]) -> None:
        if not self._state.undo_log.ticking and self.are_read():
            self._state.undo_log.edited(arrays=False)
        self.events.one(event, values, lenient=self._state.semantics > 1)

    def take_readings(self, ticks: int = 1, counts: list[list[int]] | None = None) -> None:
        """Of that many ticks up to now, with each kind's count after each if those have changed."""
        state, first = self._state, self._state.clock.tick - ticks + 1
        while self.readings and self.readings[-1][0] >= first:
            self.readings.pop()
        named: Iterable[dict[str, int]]
        if counts:
            named = (dict(zip(state.kinds, each, strict=False)) for each in counts[-READINGS_KEPT:])
        else:
            named = repeat({name: kind.count for name, kind in state.kinds.items()})
        numbers = range(first, first + ticks)[-READINGS_KEPT:]
        self.readings.extend(zip(numbers, named, repeat(state.measures), strict=False))

    def forget_later(self) -> None:
        """Once the world has gone back."""
        self.events.forget_after(self._state.clock.tick)
        self.take_readings()

    def way_back(self) -> Callable[[], None]:
        """What to call to have these again, as far as the tick that the world is then at."""
        batches, readings = (
            (self.events.batches.copy(), [*self.events.unreported]),
            [*self.readings],
        )

        def go_back() -> None:
            self.events.replace(*batches)
            self.readings = deque(readings, READINGS_KEPT)
            self.forget_later()

        return go_back

    def copy_from(self, other: Logs, same_codes: bool) -> None:
        """`same_codes` says whether each string has one code in both worlds."""
        self.events.copy_from(other.events, self._state.strings if same_codes else None)
        self.readings = other.readings.copy()

    def pack(self, arrays: dict[str, np.ndarray], prefix: str) -> dict[str, Any]:
        lines = b"\n".join(batch.line for batch in (*self.events.batches, *self.events.unreported))
        readings = json.dumps(list(self.readings)).encode()
        arrays[f"{prefix}events"] = np.frombuffer(lines, np.uint8)
        arrays[f"{prefix}readings"] = np.frombuffer(readings, np.uint8)
        return {"reported": len(self.events.batches)}

    def unpack(self, about: dict[str, Any], arrays: dict[str, np.ndarray], prefix: str) -> None:
        batches = [*map(Batch.from_line, arrays[f"{prefix}events"].tobytes().splitlines())]
        self.events.replace(batches[: about["reported"]], batches[about["reported"] :])
        readings = json.loads(arrays[f"{prefix}readings"].tobytes())
        self.readings = deque(map(tuple, readings), READINGS_KEPT)
