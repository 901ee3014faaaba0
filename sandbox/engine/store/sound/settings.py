"""Each kind's gain, channel, mute and solo."""

from __future__ import annotations

from collections.abc import Collection
from typing import Annotated

from msgspec import Meta, Struct

from sandbox.sounds import CHANNELS, MOST_GAIN, Levels


class SoundSettings(Struct, frozen=True, omit_defaults=True):
    gain: Annotated[float, Meta(ge=0, le=MOST_GAIN)] = 1.0
    channel: Annotated[int, Meta(ge=1, le=CHANNELS)] | None = None
    muted: bool = False
    solo: bool = False


USUAL = SoundSettings()
ByKind = dict[str, SoundSettings]  # of those that differ from the usual; never changed once made


def has_solo(settings: ByKind, kinds: Collection[str]) -> bool:
    return any(each.solo and name in kinds for name, each in settings.items())


def levels_of(settings: ByKind, kinds: Collection[str]) -> Levels:
    solo, levels = has_solo(settings, kinds), {}
    for name in kinds if settings else ():
        own = settings.get(name, USUAL)
        if (level := 0.0 if own.muted or (solo and not own.solo) else own.gain) != 1:
            levels[name] = level
    return levels
