"""The log of births, deaths and what behaviours report. It is kept as arrays until it is read."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, overload

import numpy as np

from sandbox.compiler.runtime.records import Strings
from sandbox.engine.store import field_types as types
from sandbox.engine.store.containers import freeze, thaw
from sandbox.engine.store.effects import CHANNEL, LOG, TARGET, VALUE, WRITER, Channels, Effects
from sandbox.engine.store.undo import UndoLog

Event = dict[str, Any]
MOST_BYTES = 16 << 20  # older events are forgotten
_OVERHEAD = 800  # bytes for a batch, however small


@dataclass(eq=False)
class Batch:
    tick: int
    length: int
    weight: int
    read: Callable[[], Iterator[Event]]

    @cached_property
    def line(self) -> bytes:
        """Three numbers, then the events as JSON."""
        events = json.dumps([freeze(event) for event in self.read()])
        return f"{self.tick} {self.length} {self.weight} {events}".encode()

    @classmethod
    def from_line(cls, line: bytes) -> Batch:
        tick, length, weight, events = line.split(b" ", 3)
        batch = cls(int(tick), int(length), int(weight), lambda: map(thaw, json.loads(events)))
        batch.line = line
        return batch


class Events:
    """Events in order, each a dict with `tick`, `event`, `id`, `kind` and its own values."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._batches = list(batches)

    def __len__(self) -> int:
        return sum(batch.length for batch in self._batches)

    def __iter__(self) -> Iterator[Event]:
        return chain.from_iterable(batch.read() for batch in self._batches)

    @cached_property
    def _listed(self) -> list[Event]:
        return list(self)

    @overload
    def __getitem__(self, index: int) -> Event: ...
    @overload
    def __getitem__(self, index: slice) -> list[Event]: ...
    def __getitem__(self, index: int | slice) -> Event | list[Event]:
        return self._listed[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (Events, list)) and list(self) == list(other)

    def __repr__(self) -> str:
        last = f", the last {list(self._batches[-1].read())[-1]}" if self._batches else ""
        return f"<{len(self):,} events{last}>"


class EventLog:
    def __init__(self, undo_log: UndoLog, tick: Callable[[], int]) -> None:
        self._undo_log, self._tick = undo_log, tick
        self.batches: deque[Batch] = deque()
        self.unreported: list[Batch] = []  # since the last tick ended
        self.weight = 0

    @property
    def tick(self) -> int:
        """An event has the number of the first tick whose state shows it."""
        return self._tick() + self._undo_log.ticking

    def _add(self, length: int, weight: int, read: Callable[[], Iterator[Event]]) -> None:
        batch = Batch(self.tick, length, weight + _OVERHEAD, read)
        self.unreported.append(batch)
        self._undo_log.tidy_on_undo(lambda: self._drop(batch))

    def _drop(self, batch: Batch) -> None:
        if self.unreported and self.unreported[-1] is batch:
            self.unreported.pop()
        elif self.batches and self.batches[-1] is batch:
            self.weight -= self.batches.pop().weight

    def report(self) -> Events:
        """What has happened since the last report."""
        batches, self.unreported = self.unreported, []
        self.batches += batches
        self.weight += sum(batch.weight for batch in batches)
        while self.weight > MOST_BYTES and len(self.batches) > len(batches):
            self.weight -= self.batches.popleft().weight
        return Events(batches)

    def recent(self) -> Events:
        return Events([*self.batches, *self.unreported])

    def forget_after(self, tick: int) -> None:
        self.replace(
            [batch for batch in self.batches if batch.tick <= tick],
            [batch for batch in self.unreported if batch.tick <= tick],
        )

    def replace(self, reported: Iterable[Batch], unreported: Iterable[Batch]) -> None:
        self.batches, self.unreported = deque(reported), list(unreported)
        self.weight = sum(batch.weight for batch in self.batches)

    def births(self, kind: str, ids: np.ndarray, parents: np.ndarray | None) -> None:
        head = {"tick": self.tick, "event": "birth"}

        def read() -> Iterator[Event]:
            by = [None] * len(ids) if parents is None else parents.tolist()
            pairs = zip(ids.tolist(), by, strict=True)
            return (head | {"id": id_, "kind": kind, "parent": parent} for id_, parent in pairs)

        self._add(len(ids), 2 * ids.nbytes, read)

    def deaths(self, kind: str, ids: np.ndarray) -> None:
        head = {"tick": self.tick, "event": "death"}
        self._add(
            len(ids),
            ids.nbytes,
            lambda: (head | {"id": i, "kind": kind} for i in np.sort(ids).tolist()),
        )

    def one(
        self, event: str, values: Event, agent: int | None = None, kind: str | None = None
    ) -> None:
        frozen = freeze(values)
        head = {"tick": self.tick, "event": event, "id": agent, "kind": kind}
        self._add(1, 100 * len(values), lambda: iter([_with_values(head, thaw(frozen))]))

    def from_agents(
        self, effects: Effects, channels: Channels, kinds: list[str], strings: Strings
    ) -> None:
        if (heads := effects.on(LOG)) is None:
            return
        named = [positions for _, positions in effects.named(channels, "log")]
        words, objects = effects.words[np.sort(np.concatenate([heads, *named]))], effects.objects
        tick, meanings = self.tick, types.Meanings(strings, lambda id_: id_ if id_ >= 0 else None)

        def read() -> Iterator[Event]:
            found: list[tuple[Event, Event]] = []
            data: dict[types.FieldType, Any] = {}  # every effect's value, as if of that type
            for i, row in enumerate(words.tolist()):
                if row[CHANNEL] == LOG:
                    head = {"tick": tick, "event": strings[row[VALUE]], "id": row[WRITER]}
                    found.append((head | {"kind": kinds[row[TARGET]]}, {}))
                    continue
                _, type_, name = channels.by_number[row[CHANNEL]]
                if type_ and type_ not in data:
                    data[type_] = type_.received(words[:, VALUE:], ..., objects).ravel().data
                value = type_.read(data[type_], i, meanings) if type_ else thaw(objects[row[VALUE]])
                found[-1][1][name] = value
            return (_with_values(*each) for each in found)

        self._add(len(heads), words.nbytes + 100 * len(objects), read)


def _with_values(head: Event, values: Event) -> Event:
    """A value called `kind`, say, is kept as `kind_`, so that the event still says whose it is."""
    return head | {
        f"{name}_" if head.get(name) is not None else name: x for name, x in values.items()
    }
