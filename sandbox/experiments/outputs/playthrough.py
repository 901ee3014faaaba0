"""What recorders follow: the world that is being played, and how far it has come."""

from __future__ import annotations

from sandbox.api.sound_schedule import ticks_a_second
from sandbox.api.world import World, engine_of
from sandbox.engine import Engine


class Playthrough:
    """So many ticks of one world. A replay's may go back, or on to another world."""

    def __init__(self, world: World, length: int) -> None:
        self.world = world
        self.length, self.played = length, 0  # in ticks
        self.jumps = 0  # loads, resets and rewinds, after which a picture starts afresh
        self.rate = ticks_a_second(world.rate)  # of the latest tick
        self._rate_began = 0.0, 0  # in seconds, and in ticks played

    @property
    def engine(self) -> Engine:
        return engine_of(self.world)

    @property
    def seconds(self) -> float:
        """What the ticks played would have taken live, however many were run at a time."""
        seconds, played = self._rate_began
        return seconds + (self.played - played) / self.rate

    @property
    def keeps_its_rate(self) -> bool:
        """If not, how long it will last cannot be told beforehand."""
        versions = (role.version for role in self.engine.roles.values() if role.version)
        return not any(".rate" in text for each in versions for text in each.source.texts.values())

    @property
    def finished(self) -> bool:
        return self.played == self.length or self.engine.stopped is not None

    def advance(self, most: int) -> None:
        engine = self.engine
        before = engine.tick
        try:
            engine.advance(min(most, self.length - self.played))
        finally:
            self._count(engine.tick - before)

    def _count(self, ticks: int) -> None:
        if ticks and (rate := ticks_a_second(self.engine.rate)) != self.rate:
            self._rate_began, self.rate = (self.seconds, self.played), rate
        self.played += ticks
