"""How a run ended: the object that `--json` prints."""

from __future__ import annotations

from typing import Any

from sandbox.api.world import World, engine_of


def counts_of(world: World) -> dict[str, int]:
    return {name: kind.count for name, kind in engine_of(world).kinds.items()}


def summary(world: World, seconds: float) -> dict[str, Any]:
    engine = engine_of(world)
    return {
        "tick": engine.tick,
        "seed": engine.seed,
        "digest": engine.digest(),
        "stopped": engine.stopped,
        "counts": counts_of(world),
        "tiers": {kind.name: kind.tier for kind in engine.inspection.status()},
        "measures": dict(engine.measures),
        "seconds": seconds,
    }
