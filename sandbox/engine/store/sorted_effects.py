"""The effects that are being settled, in the order of their writers' ids and by channel."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import NEVER, bit_length
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Floats, Record, room_for
from sandbox.engine.store.effects import (
    CHANNEL,
    FIRST_NAMED,
    VALUE,
    WIDTH,
    WRITER,
    WRITTEN,
    Channel,
    Channels,
    Worker,
)

_MOST_DIGIT = 11  # bits


class Effects(Record):
    """Each writer's are in the order made. It is filled again for each settling."""

    VARYING = ("count", "channel_count")
    count: int
    channel_count: int  # one more than the highest that is present
    unsorted: memoryview
    ordered: memoryview
    ordered_reals: Floats  # the same memory
    positions: memoryview  # in `ordered`, channel after channel
    bounds: memoryview  # where each channel's begin and end there
    spare: memoryview  # four words for each effect
    counts: memoryview
    table: memoryview  # eight slots for each

    def __init__(self, channels: Channels) -> None:
        super().__init__()
        self._channels, self.count, self.channel_count = channels, 0, 0
        self.objects: list[Any] = []
        self._unsorted = np.zeros((0, WIDTH), np.int64)
        self.counts = np.empty(1 << _MOST_DIGIT, np.int32).data
        self.make_room(0)

    def make_room(self, wanted: int) -> None:
        """For that many, on any of the channels that there are."""
        self.bounds = np.empty(2 * (FIRST_NAMED + len(self._channels.by_number)), np.int64).data
        if wanted < len(self._unsorted) <= 8 * wanted + 16_384:
            return
        room, held = room_for(wanted), self._unsorted[: self.count]
        self._unsorted, self._ordered = (np.empty((room, WIDTH), np.int64) for _ in range(2))
        self._unsorted[: self.count] = held
        self.unsorted = self._unsorted.reshape(-1).data
        self.ordered = self._ordered.reshape(-1).data
        self.ordered_reals = self._ordered.reshape(-1).view(float).data
        self._positions = np.empty(room, np.int64)
        self.positions, self.spare = self._positions.data, np.empty(4 * room, np.int64).data
        self.table = np.empty(8 * room, np.int32).data

    def hold_unsorted(self, batches: list[np.ndarray]) -> Effects:
        self.count, count = 0, sum(map(len, batches))
        self.make_room(count)
        if batches:
            np.concatenate(batches, out=self._unsorted[:count])
        self.count = count
        return self

    def hold(self, batches: list[np.ndarray], objects: list[Any], by_id: bool = True) -> Effects:
        self.objects = objects
        sort(self.hold_unsorted(batches), by_id)
        return self

    @property
    def words(self) -> np.ndarray:
        return self._ordered[: self.count]

    @property
    def reals(self) -> np.ndarray:
        return self.words.view(float)

    @unchecked
    def span(self, channel: int) -> range:
        """Of a channel's part of `positions`."""
        if channel >= self.channel_count:
            return range(0, 0)
        return range(self.bounds[2 * channel], self.bounds[2 * channel + 1])

    @unchecked
    def each(self, channel: int) -> Iterator[int]:
        """Where each of a channel's effects begins in `ordered`."""
        for i in self.span(channel):
            yield self.positions[i] * WIDTH

    def on(self, channel: int) -> np.ndarray | None:
        """The positions of a channel's effects."""
        span = self.span(channel)
        return self._positions[span.start : span.stop] if span else None

    def present(self) -> dict[int, Channel]:
        """Those of the named channels."""
        by_number, bounds = self._channels.by_number, self.bounds
        numbers = range(FIRST_NAMED, self.channel_count)
        return {n: by_number[n] for n in numbers if bounds[2 * n] < bounds[2 * n + 1]}

    def named(self, verb: str) -> Iterator[tuple[Channel, Any]]:
        """With their positions."""
        return ((each, self.on(n)) for n, each in self.present().items() if each.verb == verb)

    def without(self, verbs: tuple[str, ...]) -> list[np.ndarray]:
        """The others, as batches."""
        named = self.present().items()
        left = np.ones(max(self.channel_count, 1), bool)
        left[[number for number, each in named if each.verb in verbs]] = False
        others = self.words.compress(left[self.words[:, CHANNEL]], axis=0)
        return [others] if len(others) else []

    def values(self, positions: np.ndarray, type_: Any) -> np.ndarray:
        """As a column of that type stores them."""
        return type_.received(self.words[:, VALUE:], positions, self.objects)


@unchecked
def copy_one(source: memoryview, old: int, target: memoryview, new: int) -> None:
    for word, value in enumerate(tuple(source[old * WIDTH + word] for word in range(WIDTH))):
        target[new * WIDTH + word] = value


@kernel
def take(effects: Effects, worker: Worker) -> int:
    """Add a thread's effects to the unsorted. Returns the room for that, if it is lacking."""
    first, more = effects.count * WIDTH, worker.counters[WRITTEN]
    if first + more * WIDTH > len(effects.unsorted):
        return effects.count + more
    for i in range(more * WIDTH):
        effects.unsorted[first + i] = worker.words[i]
    effects.count, worker.counters[WRITTEN] = effects.count + more, 0
    return 0


@kernel
def sort(effects: Effects, by_id: int) -> int:
    """Returns how many there are, if `bounds` is too short."""
    n, unsorted, spare, bounds = effects.count, effects.unsorted, effects.spare, effects.bounds
    low, high, highest_channel, in_order = NEVER, -1, -1, True
    for i in range(n):
        writer = unsorted[i * WIDTH + WRITER]
        spare[i] = writer
        in_order &= writer >= high
        low, high = min(low, writer), max(high, writer)
        highest_channel = max(highest_channel, unsorted[i * WIDTH + CHANNEL])
    if 2 * highest_channel >= len(bounds):
        return n
    below = bit_length(n)
    for i in range(n):
        spare[i] = spare[i] - low << below | i
    first = 0 if in_order or not by_id else _sort_keys(effects, below, bit_length(high - low))
    effects.channel_count = highest_channel + 1
    for i in range(2 * effects.channel_count):
        bounds[i] = 0
    for i in range(n):
        source = spare[first + i] & (1 << below) - 1
        copy_one(unsorted, source, effects.ordered, i)
        bounds[2 * unsorted[source * WIDTH + CHANNEL] + 1] += 1
    total = 0
    for at in range(0, 2 * effects.channel_count, 2):
        bounds[at], bounds[at + 1], total = total, total, total + bounds[at + 1]
    for i in range(n):
        at = 2 * effects.ordered[i * WIDTH + CHANNEL] + 1
        effects.positions[bounds[at]] = i
        bounds[at] += 1
    return 0


@unchecked
def _sort_keys(effects: Effects, below: int, bits: int) -> int:
    """A radix sort of `spare`, by those bits above the lowest. Returns where they then begin."""
    n, spare, counts = effects.count, effects.spare, effects.counts
    passes = (bits - 1) // min(bit_length(n) + 1, _MOST_DIGIT) + 1
    digit, source, target = (bits - 1) // passes + 1, 0, n
    mask = (1 << digit) - 1
    for done in range(passes):
        shift, total = below + done * digit, target
        for value in range(mask + 1):
            counts[value] = 0
        for i in range(n):
            counts[spare[source + i] >> shift & mask] += 1
        for value in range(mask + 1):
            counts[value], total = total, total + counts[value]
        for i in range(n):
            key = spare[source + i]
            at = counts[key >> shift & mask]
            spare[at], counts[key >> shift & mask] = key, at + 1
        source, target = target, source
    return source
