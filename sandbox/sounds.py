"""What agents sound, as plain data: bleeps and samples."""

from __future__ import annotations

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct, structs

Wave = Literal["sine", "triangle", "square", "saw", "noise"]
WAVES: tuple[Wave, ...] = get_args(Wave)
LOWEST, HIGHEST = 8.0, 20_000.0  # Hz
SHORTEST, LONGEST = 0.01, 30.0  # seconds of a bleep
SLOWEST, FASTEST = 1 / 256, 256.0  # speeds of a sample
MOST_GAIN = 10.0  # of a sample, or a kind
MOST_DELAY = 1024  # ticks
PORT_DELAY = 0.1  # seconds from a beat until OSC and MIDI are due, for a receiver to schedule them
MOST_TOGETHER = 32  # sounds that may start together
CHANNELS = 16
# Steps of it spread ties over a crowd: the lowest ids alone may all stand on one side.
GOLDEN_RATIO = (5**0.5 - 1) / 2


class Sound(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: str = ""  # of the agent
    channel: Annotated[int, Meta(ge=1, le=CHANNELS)] | None = None  # the kind's, if it has one
    amp: Annotated[float, Meta(gt=0, le=MOST_GAIN)] = 0.5  # linear, without the kind's level
    pan: Annotated[float, Meta(ge=-1, le=1)] = 0.0  # left to right
    delay: Annotated[float, Meta(ge=0, le=MOST_DELAY)] = 0.0  # ticks


class Bleep(Sound, frozen=True, tag="bleep"):
    freq: Annotated[float, Meta(ge=LOWEST, le=HIGHEST)]
    length: Annotated[float, Meta(ge=SHORTEST, le=LONGEST)] = 0.1
    wave: Wave = "sine"


class Sample(Sound, frozen=True, tag="sample"):
    name: str
    n: int = 0
    speed: Annotated[float, Meta(ge=-FASTEST, le=FASTEST)] = 1.0  # below 0 plays it backwards
    gain: float = 1.0  # as `me.play` was given it, which stays when `amp` is scaled
    more: dict[str, bool | int | float | str] = {}  # for SuperDirt


Timed = tuple[float, Bleep | Sample]  # the second at which it starts, with its delay counted in
Levels = dict[str, float]  # a factor for each kind, from gain, mute and solo; 1 for those left out


def scaled(sounds: list[Timed], levels: Levels, volume: float = 1.0) -> list[Timed]:
    """With their kinds' levels in their `amp`, for an output that cannot change a ringing note."""

    def amp(sound: Sound) -> float:
        most = 1.0 if isinstance(sound, Bleep) else MOST_GAIN
        return min(sound.amp * levels.get(sound.kind, 1.0), most) * volume

    return [(at, structs.replace(sound, amp=amp(sound))) for at, sound in sounds]
