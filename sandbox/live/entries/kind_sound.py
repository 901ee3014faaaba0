"""Muting a kind, hearing it alone, and setting its gain: each an edit, and so recorded."""

from __future__ import annotations

from typing import Any

from sandbox.errors import InputError
from sandbox.live.server.player import Player
from sandbox.sounds import MOST_GAIN


def mute(player: Player, kind: str, on: bool) -> None:
    _change(player, f"{'mute' if on else 'unmute'} {kind}", [kind], muted=on)


def solo(player: Player, kind: str | None, on: bool) -> None:
    """A kind that is to be heard alone cannot stay muted."""
    if kind is None:
        _change(player, "no solo", list(player.engine.kinds), solo=False)
    elif on:
        _change(player, f"solo {kind}", [kind], solo=True, muted=False)
    else:
        _change(player, f"no solo for {kind}", [kind], solo=False)


def set_gain(player: Player, kind: str, gain: float) -> None:
    if not (isinstance(gain, int | float) and 0 <= gain <= MOST_GAIN):
        raise InputError(f"a gain is a number from 0 to {MOST_GAIN:g}, not {gain!r}")
    _change(player, f"{kind}.gain = {gain:g}", [kind], gain=float(gain))


def _change(player: Player, text: str, kinds: list[str], **settings: Any) -> None:
    for kind in kinds:
        if player.engine.roles.named(kind).kind is None:
            raise InputError(f"{kind} is a rules file, and only kinds make sounds")
    with player.editing("sound", text):
        for kind in kinds:
            player.engine.set_sound(kind, **settings)
