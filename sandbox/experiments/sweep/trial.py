"""One run of a sweep, as a child process does it."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

from sandbox.api.world import engine_of
from sandbox.errors import BehaviourError
from sandbox.experiments.outputs.playthrough import Playthrough
from sandbox.experiments.outputs.readings import CHART_POINTS, Readings
from sandbox.experiments.outputs.summary import counts_of
from sandbox.experiments.run.driving import drive, load_watched
from sandbox.formats.patterns import read_pattern
from sandbox.formats.workspace import as_in_format_1, find_world, sniff
from sandbox.process.calls import Caller


def run(
    caller: Caller, folder: str, ticks: int, sampling: dict[str, Any] | None = None, **source: Any
) -> dict[str, Any]:
    os.chdir(folder)
    as_in_format_1.set(source["semantics"] == 1)
    if source["semantics"] == 1:
        source["settings"] = _on_its_old_torus(find_world(source["world"])) | source["settings"]
    world = load_watched(caller, **source)
    engine = engine_of(world)
    sampling = sampling or {}
    readings = Readings(sampling.get("every", 1), CHART_POINTS if sampling.get("thinned") else None)
    error = None
    try:
        observers = [partial(readings.take, world)] if sampling else []
        drive(caller, Playthrough(world, ticks), observers)
    except BehaviourError as failure:
        error = str(failure)
    outcome: dict[str, Any] = {"tick": engine.tick, "error": error}
    if error is None:  # a failed run's last measures would pass for final ones
        outcome |= {"stopped": engine.stopped, "digest": engine.digest()}
        outcome |= {"counts": counts_of(world), "measures": dict(engine.measures)}
    if sampling:
        readings.take(world, last=True)
        outcome["series"] = {key: getattr(readings, key) for key in ("ticks", "counts", "measures")}
    return outcome


def _on_its_old_torus(world: Path) -> dict[str, Any]:
    """In format 1 a Life pattern with no grid of its own wrapped round, and never stopped."""
    return {"size": read_pattern(world).size()} if sniff(world) == "pattern" else {}
