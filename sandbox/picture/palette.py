"""What colour things are, for every renderer: uint8 RGB, or packed as 0xRRGGBB."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sandbox.colours import RGB, UNSET_COLOUR, named

BACKGROUND: RGB = (16, 18, 27)
WALL: RGB = (92, 99, 122)
LINK: RGB = (96, 106, 140)
# Neighbouring cells of one colour are drawn as one run, so few levels make a quick terminal.
LEVELS = 32

_KINDS = ("#4fd6ff", "#ffb347", "#7ee787", "#ff6b9d", "#b79cff", "#ffe66d", "#ff7b63", "#5eead4")
# The first is no agent's, so that a curve on its own is not taken for theirs.
_CURVES = ("#b4c0e8", "#ffb347", "#5eead4", "#ff6b9d", "#9be05a", "#9a7cff", "#fff27a", "#3fa7ff")
# Bright from end to end: no value may vanish against the background.
_SPECTRUM = ("#7c6cff", "#3fa7ff", "#2fe0d0", "#6dec6a", "#f5e642", "#ff9a3c", "#ff4d6d")
# Dimmer than the agents that stand on them. Each layer takes the next.
_HEAT = (
    ("#2b1650", "#7a2468", "#c8483f", "#f0a030"),
    ("#0f3328", "#17603a", "#3d9444", "#a5cf5a"),
    ("#12284f", "#1a4f8f", "#2b86b8", "#7fd0dc"),
    ("#33290f", "#66511b", "#a08430", "#dcc874"),
)


def pack(rgb: np.ndarray | RGB) -> np.ndarray:
    wide = np.asarray(rgb).astype(np.uint32)
    return wide[..., 0] << 16 | wide[..., 1] << 8 | wide[..., 2]


PACKED_BACKGROUND = int(pack(BACKGROUND))
VOID = 0x08090E  # beyond the world's edge; packed, as the next two are
WHITE, NEST = 0xFFFFFF, 0xB79CFF
DIFFERENT = 0xFF9F43  # of what differs between the sides of a split stage


def unpack(colours: np.ndarray) -> np.ndarray:
    return colours.astype("<u4")[..., None].view(np.uint8)[..., 2::-1]


def mix(under: np.ndarray | int, over: np.ndarray | int, share: np.ndarray | float) -> np.ndarray:
    # Red and blue are blended in one multiplication: each has a spare byte above it.
    part = (np.asarray(share) * 256).astype(np.uint32)
    a, b = np.asarray(under, np.uint32), np.asarray(over, np.uint32)
    red_blue = ((a & 0xFF00FF) * (256 - part) + (b & 0xFF00FF) * part) >> 8 & 0xFF00FF
    return red_blue | ((a & 0xFF00) * (256 - part) + (b & 0xFF00) * part) >> 8 & 0xFF00


def _ramp(stops: Sequence[RGB | None], levels: int) -> np.ndarray:
    channels = np.array(stops, dtype=float).T
    along = np.linspace(0, len(stops) - 1, levels)
    ramp = [np.interp(along, np.arange(len(stops)), channel) for channel in channels]
    return np.stack(ramp, axis=1).round().astype(np.uint8)


@lru_cache(maxsize=64)
def packed_ramp(stops: tuple[RGB | None, ...], levels: int) -> np.ndarray:
    return pack(_ramp(stops, levels))


SPECTRUM = _ramp([named(stop) for stop in _SPECTRUM], LEVELS)


def kind_colour(index: int) -> RGB:
    """The colour of the world's `index`th kind, for agents that choose none."""
    return named(_KINDS[index % len(_KINDS)]) or WALL


def level(shares: np.ndarray, levels: int = LEVELS) -> np.ndarray:
    """Of shares from 0 to 1. A nan is lowest."""
    return (np.fmin(np.fmax(shares, 0), 1) * (levels - 1) + 0.5).astype(np.intp)


def given_colour(colour: str | float | None, otherwise: int | None) -> int | None:
    """Packed, for a colour as users write it."""
    if isinstance(colour, str):
        return int(pack(rgb)) if (rgb := named(colour)) else otherwise
    return otherwise if colour is None else int(pack(SPECTRUM[level(np.array(colour))]))


def curve_colour(taken: Sequence[int] = ()) -> int:
    """Packed, for a curve that has none: the first that is unlike those it is drawn with."""
    choices = np.array([named(each) for each in _CURVES])
    apart = abs(choices[:, None] - unpack(np.array(taken))).sum(axis=2).min(axis=1, initial=120)
    return int(pack(choices[apart.argmax()]))


def field_colours(codes: np.ndarray, strings: Sequence[str], own: RGB) -> np.ndarray:
    """Packed, for visible agents or links. Unset and unknown names give `own`."""
    if len(codes) > 1 and codes.min() == codes.max():
        return np.broadcast_to(field_colours(codes[:1], strings, own), codes.shape)
    colours = pack(SPECTRUM).take(level(codes))
    coded = np.flatnonzero(codes < 0)
    if len(coded):
        names = (UNSET_COLOUR - codes[coded]).clip(0, len(strings) - 1).astype(np.intp)
        used = np.flatnonzero(np.bincount(names))
        table = np.empty((used[-1] + 1, 3), np.uint8)
        table[used] = [(name and named(strings[name])) or own for name in used.tolist()]
        colours[coded] = pack(table).take(names)
    return colours


def heat_stops(index: int) -> tuple[RGB | None, ...]:
    """For the world's `index`th layer, if it has no colours of its own."""
    return BACKGROUND, *map(named, _HEAT[index % len(_HEAT)])
