"""The log of births, deaths and what behaviours report. It is kept as arrays until it is read."""

from __future__ import annotations

import json
import operator
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import accumulate, groupby
from typing import Any, NamedTuple, overload

import numpy as np

from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store import field_types as types
from sandbox.engine.store.containers import flatten, thaw
from sandbox.engine.store.effects import CHANNEL, LOG, TARGET, VALUE, WRITER, Channel
from sandbox.engine.store.named.vocabulary import Vocabulary
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.store.undo import UndoLog

Event = dict[str, Any]
Reader = Callable[[int, int], Iterator[Event]]  # of some in a row, from a start to a stop
MOST_BYTES = 16 << 20  # older events are forgotten
_OVERHEAD = 800  # bytes for a batch, however small


@dataclass(eq=False)
class Batch:
    tick: int
    length: int
    weight: int
    read: Reader

    @cached_property
    def line(self) -> bytes:
        """Three numbers, then the events as JSON."""
        events = json.dumps([flatten(event) for event in self.read(0, self.length)])
        return f"{self.tick} {self.length} {self.weight} {events}".encode()

    @classmethod
    def from_line(cls, line: bytes) -> Batch:
        tick, length, weight, events = line.split(b" ", 3)

        def read(start: int, stop: int) -> Iterator[Event]:
            return map(thaw, _parsed(events)[start:stop])

        batch = cls(int(tick), int(length), int(weight), read)
        batch.line = line
        return batch


_parsed = lru_cache(maxsize=2)(json.loads)


def _starts(batches: Sequence[Batch]) -> list[int]:
    """How many events come before each, and after the last."""
    return list(accumulate((batch.length for batch in batches), initial=0))


class Events:
    """Events in order, each a dict with `tick`, `event`, `id`, `kind` and its own values."""

    def __init__(
        self, batches: Sequence[Batch], starts: Sequence[int] = (), first: int = 0
    ) -> None:
        """Those from that batch to the last. The lists may grow later, but not otherwise change."""
        self._batches, self._starts = batches, starts or _starts(batches)
        self._numbers = range(self._starts[first], self._starts[-1])

    def __len__(self) -> int:
        return len(self._numbers)

    def _between(self, start: int, stop: int) -> Iterator[Event]:
        while start < stop:
            at = bisect_right(self._starts, start) - 1
            before, end = self._starts[at], min(stop, self._starts[at + 1])
            yield from self._batches[at].read(start - before, end - before)
            start = end

    def __iter__(self) -> Iterator[Event]:
        return self._between(self._numbers.start, self._numbers.stop)

    def __reversed__(self) -> Iterator[Event]:
        stop, count = len(self), 1
        while stop > 0:  # ever more at a time, since most loops stop early
            yield from reversed(self[max(stop - count, 0) : stop])
            stop, count = stop - count, 2 * count

    @overload
    def __getitem__(self, index: int) -> Event: ...
    @overload
    def __getitem__(self, index: slice) -> list[Event]: ...
    def __getitem__(self, index: int | slice) -> Event | list[Event]:
        if not isinstance(index, slice):
            if not -len(self) <= operator.index(index) < len(self):
                raise IndexError(f"there are {len(self):,} events, and so no event {index}")
            return next(self._between(self._numbers[index], self._numbers[index] + 1))
        if not (wanted := self._numbers[index]):
            return []
        low, high = sorted((wanted[0], wanted[-1]))
        return list(self._between(low, high + 1))[:: wanted.step]

    def __eq__(self, other: object) -> bool:
        same_length = isinstance(other, (Events, list)) and len(self) == len(other)
        return same_length and list(self) == list(other)  # type: ignore[call-overload]

    def __repr__(self) -> str:
        return f"<{len(self):,} events{f', the last {self[-1]}' if self else ''}>"


class Turnover(Record):
    """Births and deaths as kernels write them down.

    Each entry is a tick, a kind's number, a count, and whether they are births; then the ids; and
    for births, then the parents'.
    """

    HEAD = 4
    VARYING = ("used", "weight")
    used: int
    weight: int  # of the batches that these will make
    words: memoryview

    def __init__(self) -> None:
        super().__init__()
        self.used, self.weight, self.words = 0, 0, np.zeros(0, np.int64).data

    def make_room(self, more: int) -> None:
        if self.used + more > len(self.words):
            words = np.empty(max(2 * (self.used + more), 1 << 13), np.int64)
            words[: self.used] = self.words[: self.used]
            self.words = words.data

    @unchecked
    def add(self, tick: int, kind: int, count: int, births: bool) -> int:
        """Returns where the ids go."""
        words, at, length = self.words, self.used, count << births
        words[at], words[at + 1], words[at + 2], words[at + 3] = tick, kind, count, births
        self.used, self.weight = at + self.HEAD + length, self.weight + 8 * length + _OVERHEAD
        return at + self.HEAD

    def take(self, kinds: list[str]) -> _Taken:
        taken = _Taken(np.array(self.words[: self.used]), self.weight, kinds)
        self.used = self.weight = 0
        return taken


class _Taken(NamedTuple):
    words: np.ndarray
    weight: int
    kinds: list[str]

    def entries(self) -> Iterator[tuple[int, str, np.ndarray, np.ndarray | None]]:
        """The tick, the kind, the ids, and for births the parents'."""
        words, at = self.words, 0
        while at < len(words):
            tick, kind, count, births = words[at : (at := at + Turnover.HEAD)].tolist()
            ids = words[at : (at := at + count)]
            yield tick, self.kinds[kind], ids, words[at : (at := at + count)] if births else None


class EventLog:
    """Its lists are shared with the `Events` that it has given out, so only their ends change."""

    def __init__(self, undo_log: UndoLog, tick: Callable[[], int]) -> None:
        self._undo_log, self._tick, self.turnover = undo_log, tick, Turnover()
        self.replace((), ())

    def replace(self, reported: Iterable[Batch], unreported: Iterable[Batch]) -> None:
        self._all = list(reported)
        self._deferred, self._deferred_weight = deque[_Taken](), 0
        self._weight = sum(batch.weight for batch in self._all)
        self._first, self._reported = 0, len(self._all)  # those before the first are forgotten
        self._all += unreported
        self._starts, self._shared, self._forgotten_weight = _starts(self._all), 0, 0

    @property
    def weight(self) -> int:
        return self._weight + self._deferred_weight

    @property
    def is_settled(self) -> bool:
        """Whether a tick with no events would leave it as it is."""
        return self._reported == len(self._all) and self._weight <= MOST_BYTES

    @property
    def batches(self) -> list[Batch]:
        self._catch_up()
        return self._all[self._first : self._reported]

    @property
    def unreported(self) -> list[Batch]:
        """Since the last tick ended."""
        self._catch_up()
        return self._all[self._reported :]

    @property
    def tick(self) -> int:
        """An event has the number of the first tick whose state shows it."""
        return self._tick() + self._undo_log.ticking

    def _add(self, length: int, weight: int, read: Reader) -> None:
        self._add_batch(Batch(self.tick, length, weight + _OVERHEAD, read))

    def _add_batch(self, batch: Batch) -> None:
        self._catch_up()
        self._undo_log.tidy_on_undo(lambda: self._drop(batch))
        self._append(batch)

    def _append(self, batch: Batch) -> None:
        self._starts[len(self._all) + 1 :] = [self._starts[len(self._all)] + batch.length]
        self._all.append(batch)

    def _drop(self, batch: Batch) -> None:
        if len(self._all) > self._first and self._all[-1] is batch:
            if self._shared == len(self._all):
                self._all, self._starts, self._shared = self._all[:], self._starts[:], 0
            self._all.pop()
            if self._reported > len(self._all):
                self._reported, self._weight = len(self._all), self._weight - batch.weight
        del self._starts[len(self._all) + 1 :]

    def report(self) -> Events:
        """What has happened since the last report."""
        batches, older = self.unreported, self._reported
        self._reported = len(self._all)
        self._weight += sum(batch.weight for batch in batches)
        while self._weight > MOST_BYTES and self._first < older:
            self._weight -= self._all[self._first].weight
            self._forgotten_weight += self._all[self._first].weight
            self._first += 1
        if self._forgotten_weight > MOST_BYTES // 8:
            self.replace(self.batches, ())
        return Events(batches)

    def recent(self) -> Events:
        self._catch_up()
        self._shared = len(self._all)
        return Events(self._all, self._starts, self._first)

    def forget_after(self, tick: int) -> None:
        self.replace(
            [batch for batch in self.batches if batch.tick <= tick],
            [batch for batch in self.unreported if batch.tick <= tick],
        )

    def births(self, kind: str, ids: np.ndarray, parents: np.ndarray | None) -> None:
        self._add_batch(_of_births(self.tick, kind, ids, parents))

    def deaths(self, kind: str, ids: np.ndarray) -> None:
        self._add_batch(_of_deaths(self.tick, kind, ids))

    def collect(self, kinds: list[str]) -> None:
        """The turnover, as of now."""
        for _, kind, ids, parents in self.turnover.take(kinds).entries():
            self.deaths(kind, ids) if parents is None else self.births(kind, ids, parents)

    def defer(self, kinds: list[str]) -> None:
        """The turnover of ticks that have ended, with no report. Batches cost more than small ticks
        do, so they are made only if they are wanted."""
        if self.turnover.used:
            self._deferred.append(taken := self.turnover.take(kinds))
            self._deferred_weight += taken.weight
            while self._deferred_weight - self._deferred[0].weight > MOST_BYTES:
                later, weight = self._deferred, self._deferred_weight
                self.replace((), ())
                self._deferred, self._deferred_weight = later, weight - later.popleft().weight

    def _catch_up(self) -> None:
        if not self._deferred:
            return
        deferred, self._deferred, self._deferred_weight = self._deferred, deque(), 0
        entries = (entry for taken in deferred for entry in taken.entries())
        for tick, of_tick in groupby(entries, key=operator.itemgetter(0)):
            for _, kind, ids, parents in of_tick:
                births = parents is not None
                self._append(
                    _of_births(tick, kind, ids, parents) if births else _of_deaths(tick, kind, ids)
                )
            self.report()
        if tick < self._tick():
            self.report()

    def one(
        self,
        event: str,
        values: Event,
        lenient: bool,
        agent: int | None = None,
        kind: str | None = None,
    ) -> None:
        frozen = flatten(values, lenient)
        head = {"tick": self.tick, "event": event, "id": agent, "kind": kind}
        self._add(1, 100 * len(values), lambda *_: iter([_with_values(head, thaw(frozen))]))

    def from_agents(self, effects: Effects, kinds: list[str], strings: Vocabulary) -> None:
        if (heads := effects.on(LOG)) is None:
            return
        named = [positions for _, positions in effects.named("log")]
        words, objects = effects.words[np.sort(np.concatenate([heads, *named]))], effects.objects
        used = {n: each for n, each in effects.present().items() if each.verb == "log"}
        read = _Logged(self.tick, words, objects, used, kinds, strings)
        self._add(len(heads), words.nbytes + 100 * len(objects), read)

    def copy_from(self, other: EventLog, strings: Vocabulary | None) -> None:
        """With `strings` that have the same codes, nothing here keeps the other's world alive."""

        def own(batch: Batch) -> Batch:
            if strings is None or not isinstance(read := batch.read, _Logged):
                return batch
            made = Batch(batch.tick, batch.length, batch.weight, read.among(strings))
            if "line" in vars(batch):
                made.line = batch.line
            return made

        self.replace(map(own, other.batches), map(own, other.unreported))


@dataclass(eq=False)
class _Logged:
    """Reads the events that agents logged in one phase, from their effects."""

    tick: int
    words: np.ndarray
    objects: list[Any]
    channels: dict[int, Channel]
    kinds: list[str]
    strings: Vocabulary

    def __post_init__(self) -> None:
        codes = partial(_codes_in, self.words, self.objects, self.channels, self.strings)
        self.strings.holders[self] = codes

    def among(self, strings: Vocabulary) -> _Logged:
        return _Logged(self.tick, self.words, self.objects, self.channels, self.kinds, strings)

    @cached_property
    def _firsts(self) -> np.ndarray:
        return np.append(np.flatnonzero(self.words[:, CHANNEL] == LOG), len(self.words))

    def __call__(self, start: int, stop: int) -> Iterator[Event]:
        some, objects = self.words[self._firsts[start] : self._firsts[stop]], self.objects
        meanings = types.Meanings(self.strings, lambda id_: id_ if id_ >= 0 else None)
        found: list[tuple[Event, Event]] = []
        data: dict[types.FieldType, Any] = {}  # every effect's value, as if of that type
        for i, row in enumerate(some.tolist()):
            if row[CHANNEL] == LOG:
                head = {"tick": self.tick, "event": self.strings[row[VALUE]], "id": row[WRITER]}
                found.append((head | {"kind": self.kinds[row[TARGET]]}, {}))
                continue
            _, type_, name = self.channels[row[CHANNEL]]
            if type_ and type_ not in data:
                data[type_] = type_.received(some[:, VALUE:], ..., objects).ravel().data
            value = type_.read(data[type_], i, meanings) if type_ else thaw(objects[row[VALUE]])
            found[-1][1][name] = value
        return (_with_values(*each) for each in found)


def _codes_in(
    words: np.ndarray, objects: list[Any], channels: dict[int, Channel], strings: Vocabulary
) -> np.ndarray:
    found = [words[words[:, CHANNEL] == LOG, VALUE]]
    for number, (_, type_, _) in channels.items():
        if type_:
            values = type_.received(words[:, VALUE:], words[:, CHANNEL] == number, objects)
            found.append(type_.string_codes(values, strings))
    return np.unique(np.concatenate(found))


def _of_births(tick: int, kind: str, ids: np.ndarray, parents: np.ndarray | None) -> Batch:
    def read(start: int, stop: int) -> Iterator[Event]:
        head = {"tick": tick, "event": "birth"}
        by = [None] * (stop - start) if parents is None else parents[start:stop].tolist()
        pairs = zip(ids[start:stop].tolist(), by, strict=True)
        return (head | {"id": id_, "kind": kind, "parent": parent} for id_, parent in pairs)

    return Batch(tick, len(ids), 2 * ids.nbytes + _OVERHEAD, read)


def _of_deaths(tick: int, kind: str, ids: np.ndarray) -> Batch:
    in_order = None

    def read(start: int, stop: int) -> Iterator[Event]:
        nonlocal in_order
        head = {"tick": tick, "event": "death"}
        in_order = np.sort(ids) if in_order is None else in_order
        return (head | {"id": id_, "kind": kind} for id_ in in_order[start:stop].tolist())

    return Batch(tick, len(ids), ids.nbytes + _OVERHEAD, read)


def _with_values(head: Event, values: Event) -> Event:
    """A value called `kind`, say, is kept as `kind_`, so that the event still says whose it is."""
    return head | {
        f"{name}_" if head.get(name) is not None else name: x for name, x in values.items()
    }
