"""Loading and stepping a world inside a child process."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sandbox.api.opening.load import load_under
from sandbox.api.world import World, engine_of
from sandbox.behaviour.seeding import SEMANTICS
from sandbox.experiments.outputs.playthrough import Playthrough
from sandbox.experiments.outputs.readings import Observer
from sandbox.formats.presets.reading import read_preset
from sandbox.formats.workspace import find_world, sniff
from sandbox.process.calls import Caller


def load_watched(
    caller: Caller,
    world: str,
    seed: int | None,
    settings: dict[str, Any],
    tier: str,
    threads: Any,
    semantics: int = SEMANTICS,
) -> World:
    expect_timeout_of(caller, find_world(world), settings)
    loaded = load_under(semantics, world, seed, set=settings, tier=tier, threads=threads)
    caller.watch(engine_of(loaded))
    return loaded


def expect_timeout_of(caller: Caller, path: Path, settings: dict[str, Any]) -> None:
    """User code runs during loading, before there is an engine to ask."""
    if sniff(path) == "preset":
        caller.expect(read_preset(path, settings).preset.timeout)


def pass_on_notices(say: Callable[[str], None], world: World, errors: bool = True) -> None:
    notices = engine_of(world).notices
    unsaid = ("reload",) if errors else ("reload", "error")
    while notices:
        if (notice := notices.popleft()).level not in unsaid:
            say(notice.text)


def drive(caller: Caller, playing: Playthrough, observers: Sequence[Observer]) -> None:
    """Play until finished or asked to stop, keeping no history.

    Each observer is called before the first tick, after the last, and at least as often as it asks.
    """
    while True:
        if playing.engine.notices:
            pass_on_notices(caller.notice, playing.world)
        most = min((observe() for observe in observers), default=sys.maxsize)
        if playing.finished or caller.stopping:
            break
        caller.progress = min(playing.played, playing.length), playing.length
        try:
            playing.advance(most)
        except KeyboardInterrupt:
            if not caller.stopping:
                raise
