"""What colour things are, for every renderer: uint8 RGB, or packed as 0xRRGGBB."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sandbox.colours import RGB, UNSET_COLOUR, named

BACKGROUND: RGB = (16, 18, 27)
WALL: RGB = (92, 99, 122)
LINK: RGB = (96, 106, 140)
# Neighbouring cells of one colour are drawn as one run, so few levels make a quick terminal.
LEVELS = 32

_KINDS = ("#4fd6ff", "#ffb347", "#7ee787", "#ff6b9d", "#b79cff", "#ffe66d", "#ff7b63", "#5eead4")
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


def unpack(colours: np.ndarray) -> np.ndarray:
    return colours.astype("<u4")[..., None].view(np.uint8)[..., 2::-1]


def _ramp(stops: Sequence[RGB | None]) -> np.ndarray:
    channels = np.array(stops, dtype=float).T
    along = np.linspace(0, len(stops) - 1, LEVELS)
    ramp = [np.interp(along, np.arange(len(stops)), channel) for channel in channels]
    return np.stack(ramp, axis=1).round().astype(np.uint8)


SPECTRUM = _ramp([named(stop) for stop in _SPECTRUM])
_HEAT_RAMPS = [_ramp([BACKGROUND, *map(named, stops)]) for stops in _HEAT]


def kind_colour(index: int) -> RGB:
    """The colour of the world's `index`th kind, for agents that choose none."""
    return named(_KINDS[index % len(_KINDS)]) or WALL


def _level(shares: np.ndarray) -> np.ndarray:
    return (np.nan_to_num(shares).clip(0, 1) * (LEVELS - 1) + 0.5).astype(np.intp)


def field_colours(codes: np.ndarray, strings: Sequence[str], own: RGB) -> np.ndarray:
    """Packed, for visible agents or links. Unset and unknown names give `own`."""
    if len(codes) > 1 and codes.min() == codes.max():
        return np.broadcast_to(field_colours(codes[:1], strings, own), codes.shape)
    colours = pack(SPECTRUM).take(_level(codes))
    coded = np.flatnonzero(codes < 0)
    if len(coded):
        names = (UNSET_COLOUR - codes[coded]).clip(0, len(strings) - 1).astype(np.intp)
        used = np.flatnonzero(np.bincount(names))
        table = np.empty((used[-1] + 1, 3), np.uint8)
        table[used] = [(name and named(strings[name])) or own for name in used.tolist()]
        colours[coded] = pack(table).take(names)
    return colours


def heat_ramp(index: int) -> np.ndarray:
    """(LEVELS, 3) colours for the world's `index`th layer, rising from the background."""
    return _HEAT_RAMPS[index % len(_HEAT_RAMPS)]


def layer_range(values: np.ndarray) -> tuple[float, float]:
    """The values at the two ends of a layer's heat map. It spans 0, and ignores inf and nan."""
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    if not np.isfinite(high - low):
        finite = values[np.isfinite(values)]
        low, high = float(finite.min(initial=0)), float(finite.max(initial=0))
    return low, high if high > low else low + 1.0


def heat_colours(values: np.ndarray, index: int, low: float, high: float) -> np.ndarray:
    """A heat map of the `index`th layer: `values.shape + (3,)`. Blend several by np.maximum."""
    with np.errstate(all="ignore"):
        return heat_ramp(index).take(_level((values.astype(float) - low) / (high - low)), axis=0)
