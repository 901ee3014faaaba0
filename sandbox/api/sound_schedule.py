"""When each of a tick's sounds starts, and which of a crowd's are left out."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Protocol

from sandbox.sounds import GOLDEN_RATIO, MOST_TOGETHER, Bleep, Levels, Sample, Timed

MOMENT = 0.01  # seconds within which sounds count as starting together
MOST_WAITING = 65_536  # for a later tick
_FLAT_OUT_RATE = 30.0  # stands in for the rate of a world that runs as fast as it can


def ticks_a_second(rate: float | None) -> float:
    """The rate by which sounds are timed."""
    return rate if rate and 0 < rate < math.inf else _FLAT_OUT_RATE


class Heard(Protocol):
    """A tick's report."""

    @property
    def tick(self) -> int: ...
    @property
    def sounds(self) -> list[Bleep | Sample]: ...
    @property
    def levels(self) -> Levels: ...


class SoundSchedule:
    """A delayed sound waits for its tick, and so follows a pause or a change of tempo."""

    def __init__(self) -> None:
        self._tick = -1
        self._waiting: defaultdict[int, list[Bleep | Sample]] = defaultdict(list)
        self._moment_began, self._room = -math.inf, 0

    def of_tick(self, report: Heard, at: float, rate: float | None) -> list[Timed]:
        """What starts during a tick that began at that second, in order."""
        self._take(report)
        return self._starting(report.tick, report.levels, at, rate)

    def _take(self, report: Heard) -> None:
        if report.tick != self._tick + 1:  # a rewind, a reset or another world
            self._waiting.clear()
        self._tick = report.tick
        room = MOST_WAITING - sum(map(len, self._waiting.values())) if report.sounds else 0
        for sound in report.sounds:
            if sound.delay < 1 or (room := room - 1) >= 0:
                self._waiting[self._tick + int(sound.delay)].append(sound)

    def after_the_end(self, levels: Levels, at: float, rate: float | None) -> Iterator[list[Timed]]:
        """Those still waiting, as if the ticks went on."""
        for tick in sorted(self._waiting):
            began = at + (tick - self._tick - 1) / ticks_a_second(rate)
            yield self._starting(tick, levels, began, rate)

    def _starting(self, tick: int, levels: Levels, at: float, rate: float | None) -> list[Timed]:
        if not (due := self._waiting.pop(tick, None)):
            return []
        seconds = 1 / ticks_a_second(rate)
        timed = [(at + each.delay % 1 * seconds, each) for each in due if levels.get(each.kind, 1)]
        moments: list[tuple[int, list[Timed]]] = []
        for each in sorted(timed, key=lambda each: each[0]):
            # Ticks may be a MOMENT apart, but for rounding.
            if abs(each[0] - self._moment_began) > MOMENT * 0.999:
                self._moment_began, self._room = each[0], MOST_TOGETHER
                moments.append((self._room, []))
            elif not moments:
                moments.append((self._room, []))
            moments[-1][1].append(each)
            self._room = max(self._room - 1, 0)
        return [each for room, together in moments for each in _chosen(together, room)]


def _chosen(together: list[Timed], room: int) -> Iterable[Timed]:
    """The loudest of each kind and sample in turn, so that a crowd of hats leaves the kick in."""
    if len(together) <= room or not room:
        return together[:room]
    order = sorted(range(len(together)), key=lambda i: (-together[i][1].amp, i * GOLDEN_RATIO % 1))
    seen: Counter[tuple[str, str]] = Counter()
    turn = {}
    for i in order:
        sound = together[i][1]
        seen[group := (sound.kind, sound.name if isinstance(sound, Sample) else "")] += 1
        turn[i] = seen[group]
    return [together[i] for i in sorted(sorted(order, key=turn.__getitem__)[:room])]
