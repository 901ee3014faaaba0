"""What agents sound, as plain data: bleeps and samples."""

from __future__ import annotations

from msgspec import Struct

WAVES = ("sine", "triangle", "square", "saw", "noise")
LOWEST, HIGHEST = 8.0, 20_000.0  # Hz
SHORTEST, LONGEST = 0.01, 30.0  # seconds of a bleep
MOST_TOGETHER = 32  # sounds that may start together


class Sound(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: str = ""  # of the agent
    channel: int | None = None  # the kind's, if it has one
    amp: float = 0.5  # linear, above 0, and without the kind's level
    pan: float = 0.0  # -1 (left) to 1
    delay: float = 0.0  # ticks


class Bleep(Sound, frozen=True, tag="bleep"):
    freq: float
    length: float = 0.1
    wave: str = "sine"


class Sample(Sound, frozen=True, tag="sample"):
    name: str
    n: int = 0
    speed: float = 1.0  # below 0 plays it backwards
    more: dict[str, bool | int | float | str] = {}  # for SuperDirt


Timed = tuple[float, Bleep | Sample]  # the second at which it starts, with its delay counted in
Levels = dict[str, float]  # a factor for each kind, from gain, mute and solo; 1 for those left out
