"""The usual calls of `random`, with its names and meanings, in the compiler's subset."""

from __future__ import annotations

import math
from collections.abc import MutableSequence
from typing import Any

from sandbox.behaviour.draws import distributions, picking
from sandbox.behaviour.draws.arguments import (
    positive,
    real,
    require,
    sequence,
    shuffled_in_place,
    whole,
)
from sandbox.behaviour.draws.distributions import Luck
from sandbox.behaviour.numerics.hooks import items_of
from sandbox.compiler.runtime.markers import refuse


def random(luck: Luck, /) -> float:
    return luck.random()


def uniform(luck: Luck, /, a: Any, b: Any) -> float:
    return real(a) + (real(b) - real(a)) * luck.random()


def getrandbits(luck: Luck, k: Any, /) -> int:
    require(0 <= whole(k) <= 1024)
    return distributions.bits(luck, whole(k))


def randint(luck: Luck, /, a: Any, b: Any) -> int:
    low, high = whole(a), whole(b)
    require(low <= high)
    return low + distributions.below(luck, high - low + 1)


def randrange(luck: Luck, /, start: Any, stop: Any = None, step: Any = 1) -> int:
    low, high = (0, whole(start)) if stop is None else (whole(start), whole(stop))
    stride = whole(step)
    require(stride == 1 if stop is None else stride != 0)
    count = -((low - high) // stride)
    require(count > 0)
    return low + stride * distributions.below(luck, count)


def choice(luck: Luck, /, seq: Any) -> Any:
    items = sequence(seq)
    require(len(items) > 0)
    return picking.one(luck, items)


def choices(
    luck: Luck, /, population: Any, weights: Any = None, *, cum_weights: Any = None, k: Any = 1
) -> list[Any]:
    count, population = whole(k), sequence(population)
    require(len(population) > 0 and (weights is None or cum_weights is None))
    if weights is None and cum_weights is None:
        return [picking.one(luck, population) for _ in range(count)]
    require(not isinstance(weights, int))
    totals, total = [], 0.0
    # The weights may be an iterator, so from here on the library cannot be given them.
    for weight in items_of(cum_weights if weights is None else weights):
        total = (0.0 if weights is None else total) + weight
        totals.append(total)
    if len(totals) != len(population):
        raise ValueError("The number of weights does not match the population")
    if total <= 0.0:
        raise ValueError("Total of weights must be greater than zero")
    if not math.isfinite(total):
        raise ValueError("Total of weights must be finite")
    return [population[picking.weighted(luck, totals)] for _ in range(count)]


def sample(luck: Luck, /, population: Any, k: Any, *, counts: Any = None) -> list[Any]:
    if counts is not None:
        refuse("counts= does not compile; repeat the items in the list")
    require(counts is None and 0 <= whole(k) <= len(sequence(population)))
    return picking.several(luck, sequence(population), whole(k))


def shuffle(luck: Luck, /, x: Any) -> None:
    picking.shuffle(luck, shuffled_in_place(x, MutableSequence))


def gauss(luck: Luck, /, mu: Any = 0.0, sigma: Any = 1.0) -> float:
    return distributions.normal(luck, real(mu), real(sigma))


def lognormvariate(luck: Luck, /, mu: Any, sigma: Any) -> float:
    return math.exp(gauss(luck, mu, sigma))


def expovariate(luck: Luck, /, lambd: Any = 1.0) -> float:
    require(real(lambd) != 0.0)
    return distributions.exponential(luck) / real(lambd)


def triangular(luck: Luck, /, low: Any = 0.0, high: Any = 1.0, mode: Any = None) -> Any:
    a, b = real(low), real(high)
    if a == b:
        return a if mode is None else low
    return distributions.triangular(luck, a, (a + b) / 2 if mode is None else real(mode), b)


def gammavariate(luck: Luck, /, alpha: Any, beta: Any) -> float:
    return positive(beta) * distributions.gamma(luck, positive(alpha))


def betavariate(luck: Luck, /, alpha: Any, beta: Any) -> float:
    return distributions.beta(luck, positive(alpha), positive(beta))


def paretovariate(luck: Luck, /, alpha: Any) -> float:
    return math.exp(distributions.exponential(luck) / positive(alpha))


def weibullvariate(luck: Luck, /, alpha: Any, beta: Any) -> float:
    return real(alpha) * math.pow(distributions.exponential(luck), 1.0 / positive(beta))


def vonmisesvariate(luck: Luck, /, mu: Any, kappa: Any) -> float:
    return (real(mu) + distributions.von_mises(luck, real(kappa))) % math.tau


def binomialvariate(luck: Luck, /, n: Any = 1, p: Any = 0.5) -> int:
    require(0 <= whole(n) <= 1 << 62 and 0.0 <= real(p) <= 1.0)
    return distributions.binomial(luck, whole(n), real(p))


normalvariate = gauss
