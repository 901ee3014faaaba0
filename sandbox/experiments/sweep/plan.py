"""Which runs a sweep is made of, and in what order."""

from __future__ import annotations

import json
import math
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sandbox.engine import TIERS
from sandbox.errors import InputError
from sandbox.experiments.bundle import Bundle, pack
from sandbox.experiments.sweep.resume_log import VERSION
from sandbox.experiments.sweep.variations import MOST_RUNS
from sandbox.formats.presets.overrides import check_settings
from sandbox.formats.workspace import find_world


@dataclass(frozen=True)
class Plan:
    """Runs are numbered with the seed changing fastest, and the first varied key slowest."""

    bundle: Bundle
    ticks: int
    seeds: list[int]
    vary: dict[str, list[Any]]
    settings: dict[str, Any]
    tier: str
    threads: int
    semantics: int = VERSION  # the format whose rules the runs follow

    @property
    def combinations(self) -> int:
        return math.prod(map(len, self.vary.values()))

    def __len__(self) -> int:
        return self.combinations * len(self.seeds)

    def seed(self, index: int) -> int:
        return self.seeds[index % len(self.seeds)]

    def varied(self, index: int) -> dict[str, Any]:
        combination, chosen = index // len(self.seeds), {}
        for key, values in reversed(self.vary.items()):
            combination, place = divmod(combination, len(values))
            chosen[key] = values[place]
        return dict(reversed(chosen.items()))

    def arguments(self, index: int) -> dict[str, Any]:
        """What `trial.run` needs for one run."""
        return {
            "folder": self.bundle.folder,
            "world": self.bundle.world,
            "seed": self.seed(index),
            "settings": self.settings | self.varied(index),
            "tier": self.tier,
            "threads": self.threads,
            "ticks": self.ticks,
            "semantics": self.semantics,
        }


def make_plan(
    world: str | os.PathLike[str],
    ticks: int,
    seeds: int | Iterable[int],
    vary: Mapping[str, Iterable[Any]],
    settings: Mapping[str, Any],
    tier: str,
    threads: int,
    include: Sequence[str | os.PathLike[str]],
) -> Plan:
    if not isinstance(world, str | os.PathLike):
        raise InputError("a sweep takes a world's name or path; save this one as a .toml first")
    if tier not in TIERS:
        raise InputError(f"tier must be one of {', '.join(TIERS)}, not {tier!r}")
    if not isinstance(seeds, Iterable):
        seeds = range(1, whole("seeds", seeds, least=1) + 1)
    seeds = [whole("a seed", seed, least=0) for seed in _listed("seeds", seeds)]
    values = {key: _plain(key, _listed(key, given)) for key, given in vary.items()}
    for key in values:
        if key == "seed":
            raise InputError("--vary seed: use --seeds N, and --seed for the first")
        if key in settings:
            raise InputError(f"{key} is both set and varied")
    if "seed" in settings:
        raise InputError("--set seed: use --seeds N, and --seed for the first")
    runs = len(seeds) * math.prod(map(len, values.values()))
    if runs > MOST_RUNS:
        raise InputError(f"this sweep has {runs:,} runs, and the limit is {MOST_RUNS:,}")
    fixed = {key: _plain(key, value) for key, value in settings.items()}
    check_settings(find_world(world), fixed, vary=values)
    return Plan(
        pack(world, fixed, values, include),
        whole("ticks", ticks, least=0),
        seeds,
        values,
        fixed,
        tier,
        whole("threads", threads, least=1),
    )


def whole(name: str, value: Any, least: int) -> int:
    if not hasattr(value, "__index__") or value < least:
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}")
    return operator.index(value)


def _listed(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} needs a list of values, not {values!r}")
    listed = list(islice(values, MOST_RUNS + 1))
    if not listed:
        raise InputError(f"{name} has no values")
    if len(listed) > MOST_RUNS:
        raise InputError(f"too many values for {name}: a sweep has at most {MOST_RUNS:,} runs")
    return listed


def _plain(key: str, value: Any) -> Any:
    """Tuples, vectors, arrays and paths as the plain data that can travel to a run."""

    def simplify(thing: Any) -> Any:
        if isinstance(thing, os.PathLike):
            return os.fspath(thing)
        if hasattr(thing, "tolist"):
            return thing.tolist()
        if isinstance(thing, Iterable):
            return list(thing)
        raise InputError(f"{key} cannot be {thing!r}: use numbers, text, lists and tables")

    return json.loads(json.dumps(value, default=simplify))
