"""Which runs a sweep is made of, and in what order."""

from __future__ import annotations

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
from sandbox.experiments.sweep.points import GivenPoints, SweepPoints, points_for
from sandbox.experiments.sweep.resume_log import VERSION
from sandbox.experiments.sweep.variations import MOST_RUNS, plain
from sandbox.formats.presets.overrides import check_settings
from sandbox.formats.sheets.points import NUMBER
from sandbox.formats.workspace import find_world


@dataclass(frozen=True)
class Plan:
    """Runs are numbered with the seed changing fastest, then the last varied key, and the point
    slowest."""

    bundle: Bundle
    ticks: int
    seeds: list[int]
    vary: dict[str, list[Any]]
    settings: dict[str, Any]
    tier: str
    threads: int
    points: SweepPoints | None = None
    semantics: int = VERSION  # the format whose rules the runs follow

    @property
    def keys(self) -> list[str]:
        """The columns that tell one combination from another."""
        return [*([NUMBER, *self.points.columns] if self.points else []), *self.vary]

    @property
    def at_each_point(self) -> int:
        return math.prod(map(len, self.vary.values()))

    @property
    def combinations(self) -> int:
        return self.at_each_point * (len(self.points) if self.points else 1)

    def __len__(self) -> int:
        return self.combinations * len(self.seeds)

    def point(self, index: int) -> int:
        return index // len(self.seeds) // self.at_each_point

    def seed(self, index: int) -> int:
        if self.points and self.points.seeds:
            return self.points.seeds[self.point(index)]
        return self.seeds[index % len(self.seeds)]

    def varied(self, index: int) -> dict[str, Any]:
        """A run's value for each of the `keys`."""
        at = self.point(index)
        return ({NUMBER: at} | self.points[at] if self.points else {}) | self._chosen(index)

    def _chosen(self, index: int) -> dict[str, Any]:
        combination, chosen = index // len(self.seeds), {}
        for key, values in reversed(self.vary.items()):
            combination, place = divmod(combination, len(values))
            chosen[key] = values[place]
        return dict(reversed(chosen.items()))

    def arguments(self, index: int) -> dict[str, Any]:
        """What `trial.run` needs for one run."""
        point = self.points.given(self.point(index)) if self.points else {}
        return {
            "folder": self.bundle.folder,
            "world": self.bundle.world,
            "seed": self.seed(index),
            "settings": self.settings | point | self._chosen(index),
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
    points: GivenPoints | None = None,
) -> Plan:
    if not isinstance(world, str | os.PathLike):
        raise InputError("a sweep takes a world's name or path; save this one as a .toml first")
    if tier not in TIERS:
        raise InputError(f"tier must be one of {', '.join(TIERS)}, not {tier!r}")
    if not isinstance(seeds, Iterable):
        seeds = range(1, whole("seeds", seeds, least=1) + 1)
    seeds = [whole("a seed", seed, least=0) for seed in _listed("seeds", seeds)]
    values = {key: plain(key, _listed(key, given)) for key, given in vary.items()}
    for key in values:
        if key == "seed":
            raise InputError("--vary seed: use --seeds N, and --seed for the first")
        if key in settings:
            raise InputError(f"{key} is both set and varied")
    if "seed" in settings:
        raise InputError("--set seed: use --seeds N, and --seed for the first")
    runs = len(seeds) * math.prod(map(len, values.values()))
    _check_number_of(runs)
    fixed = {key: plain(key, value) for key, value in settings.items()}
    check_settings(path := find_world(world), fixed, vary=values)
    listed, named = None, dict(values)
    if points is not None:
        listed = points_for(path, points, fixed, values)
        _check_number_of(runs * len(listed))
        if listed.seeds and seeds != [1]:
            raise listed.refusal(
                None, "each point has a seed already; leave out --seeds and --seed"
            )
        named |= {key: _distinct(column) for key, column in listed.columns.items()}
    return Plan(
        pack(world, fixed, {key: each for key, each in named.items() if each}, include),
        whole("ticks", ticks, least=0),
        seeds,
        values,
        fixed,
        tier,
        whole("threads", threads, least=1),
        listed,
    )


def _check_number_of(runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(f"this sweep has {runs:,} runs, and the limit is {MOST_RUNS:,}")


def _distinct(values: list[Any]) -> list[Any]:
    return list({repr(value): value for value in values if value is not None}.values())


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
