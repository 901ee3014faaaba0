"""The bleeps and samples among a tick's effects."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec import structs

from sandbox import sounds
from sandbox.engine.store import field_types as types
from sandbox.engine.store.effects import SOUND, TARGET, VALUE
from sandbox.engine.store.sound.settings import USUAL, has_solo, levels_of
from sandbox.sounds import WAVES, Bleep, Levels, Sample

if TYPE_CHECKING:
    from sandbox.engine.store.sorted_effects import Effects
    from sandbox.engine.store.state import State

# Of one kind's sounds in a tick, if they start together and if not. Outputs take fewer still.
MOST_AT_ONCE, MOST_SPREAD_OUT = 128, 1024
_NUMBERED = re.compile(r"(.*):([0-9]{1,18})", re.S)  # "bd:3", as Tidal has it


class PlacedSounds(NamedTuple):
    sounds: list[Bleep | Sample]
    places: np.ndarray  # of all that sounded, however they were thinned


def sounds_in(effects: Effects, state: State) -> PlacedSounds | None:
    """The first effect of each holds pitch or speed, loudness, and length or number. The second
    holds pan and delay; its target is a sample's name, or below 0 a wave."""
    if (starts := effects.on(SOUND)) is None:
        return None
    words, reals, roster = effects.words, effects.reals, state.roster
    rows, kinds = words[starts, TARGET], list(state.kinds)
    if levels := levels_of(state.sound_settings, kinds):
        heard = np.array([levels.get(name, 1) > 0 for name in kinds])[roster.kind_array[rows]]
        starts, rows = starts[heard], rows[heard]
    places, numbers = roster.pos_array[rows], roster.kind_array[rows]
    first, amp, third = reals[starts, VALUE:].T
    is_bleep = words[starts + 1, TARGET] < 0
    in_range = (first >= sounds.LOWEST) & (first <= sounds.HIGHEST) & (third > 0)
    audible = (amp > 0) & np.where(is_bleep, in_range, np.abs(first) >= sounds.SLOWEST)
    amp = np.minimum(amp, np.where(is_bleep, 1, sounds.MOST_GAIN))
    kept = _thinned(np.flatnonzero(audible), numbers, amp, reals[starts + 1, VALUE + 1])

    at = starts[kept]
    pan, delay = reals[at + 1, VALUE : VALUE + 2].T
    by_x = (places[kept, 0] + 0.5 * state.space.grid) * (2 / state.space.size[0]) - 1
    pan = np.where(np.isnan(pan), by_x, pan).clip(-1, 1)
    columns = numbers[kept], amp[kept], pan, delay, words[at + 1, TARGET], reals[at, VALUE:]
    more, found = _more(effects, state, at), []
    channels = [state.sound_settings.get(name, USUAL).channel for name in kinds]
    for i, row in enumerate(zip(*(each.tolist() for each in columns), strict=True)):
        kind, loudness, side, wait, what, values = row
        common = {"kind": kinds[kind], "channel": channels[kind], "amp": loudness}
        common |= {"pan": side, "delay": wait}
        found.append(
            _bleep(WAVES[-1 - what], values, common)
            if what < 0
            else _sample(state.strings[what], values, more.get(i, {}), common)
        )
    return PlacedSounds(found, places)


def _bleep(wave: sounds.Wave, values: list[float], common: dict[str, Any]) -> Bleep | Sample:
    freq, _, length = values
    return Bleep(freq, min(max(length, sounds.SHORTEST), sounds.LONGEST), wave, **common)


def _sample(name: str, values: list[float], more: dict[str, Any], common: dict[str, Any]) -> Sample:
    speed, gain, number = values
    n = int(min(max(number // 1, -(2**31)), 2**31 - 1))
    if numbered := _NUMBERED.fullmatch(name):
        name, n = numbered[1], n + int(numbered[2])
    return Sample(name, n, min(max(speed, -sounds.FASTEST), sounds.FASTEST), gain, more, **common)


def _thinned(some: np.ndarray, kinds: np.ndarray, amp: np.ndarray, delay: np.ndarray) -> np.ndarray:
    """The loudest of each kind, in their order."""
    if len(some) <= MOST_AT_ONCE:
        return some
    kinds, kept = kinds[some], []
    for kind in np.flatnonzero(np.bincount(kinds)):
        own = some[kinds == kind]
        if len(own) > (most := MOST_SPREAD_OUT if np.ptp(delay[own]) else MOST_AT_ONCE):
            spread = np.arange(len(own)) * sounds.GOLDEN_RATIO
            own = own[np.argpartition(-amp[own] - (spread - np.floor(spread)) * 1e-9, most)[:most]]
        kept.append(own)
    return np.sort(np.concatenate(kept))


def _more(effects: Effects, state: State, starts: np.ndarray) -> dict[int, dict[str, Any]]:
    """The further values of those samples, by their index. Each follows its sample's effects."""
    found: dict[int, dict[str, Any]] = {}
    meanings, every = types.Meanings(state.strings, lambda _: None), effects.on(SOUND)
    for (_, type_, name), positions in sorted(effects.named("play"), key=lambda each: each[0].name):
        owners = every[np.searchsorted(every, positions) - 1]  # type: ignore[index, arg-type]
        wanted = np.isin(owners, starts)
        values = effects.values(positions[wanted], type_).ravel().data
        for i, index in enumerate(np.searchsorted(starts, owners[wanted]).tolist()):
            found.setdefault(index, {})[name] = type_.read(values, i, meanings)
    return found


def from_within(
    outer: State, world: str, at: Any, heard: list[Bleep | Sample], levels: Levels
) -> PlacedSounds | None:
    """A nested world's sounds, as those of the world around it."""
    if not heard or has_solo(outer.sound_settings, outer.kinds):
        return None
    timed = sounds.scaled([(0, each) for each in heard], levels)
    named = [structs.replace(each, kind=f"{world}/{each.kind}") for _, each in timed]
    return PlacedSounds(named, np.array([outer.space.as_place(at)]))
