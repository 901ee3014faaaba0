"""The usual calls of `numpy.random`, with its names and meanings, in the compiler's subset."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sandbox.behaviour.draws import distributions, picking
from sandbox.behaviour.draws.arguments import (
    UnusualCall,
    not_negative,
    positive,
    real,
    require,
    sequence,
    whole,
)
from sandbox.behaviour.draws.distributions import Luck
from sandbox.compiler.runtime.markers import refuse

_TOLERANCE = 2.0**-26  # numpy's, for the sum of the probabilities


def _single(size: Any) -> None:
    if size is not None:
        refuse("a draw that may give an array does not compile; draw one at a time, with no size")
        raise UnusualCall


def random(luck: Luck, /, size: Any = None) -> float:
    _single(size)
    return luck.random()


def rand(luck: Luck, /, *shape: Any) -> float:
    return random(luck, shape or None)


def uniform(luck: Luck, /, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> float:
    _single(size)
    return real(low) + real(real(high) - real(low)) * luck.random()


def randint(luck: Luck, /, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> int:
    _single(size)
    if dtype is not int:
        refuse("dtype= does not compile; leave it out")
        raise UnusualCall
    first, end = (0, _truncated(low)) if high is None else (_truncated(low), _truncated(high))
    require(first < end and first >> 63 >= -1 and (end - 1) >> 63 <= 0)
    return first + distributions.below(luck, end - first)


def _truncated(number: Any) -> int:
    return int(real(number)) if isinstance(number, float) else whole(number)


def _items(a: Any) -> Any:
    """A number stands for a range."""
    require(not isinstance(a, (str, bytes, bool)))
    return range(a) if isinstance(a, int) else sequence(a)


def choice(luck: Luck, /, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    """The item itself, where numpy would make one of its own numbers or strings of it."""
    _single(size)
    items = _items(a)
    require(len(items) > 0 and not isinstance(items[0], (list, tuple, np.ndarray)))
    if p is None:
        return items[distributions.below(luck, len(items))]
    totals, total = [], 0.0
    for share in sequence(p):
        total += not_negative(share)
        totals.append(total)
    require(len(totals) == len(items) and abs(total - 1.0) <= _TOLERANCE)
    return items[picking.weighted(luck, totals)]


def shuffle(luck: Luck, /, x: Any) -> None:
    picking.shuffle(luck, sequence(x, list))


def permuted_list(luck: Luck, /, x: Any) -> list[Any]:
    """`permutation`, for code that only loops over it."""
    items = list(_items(x))
    picking.shuffle(luck, items)
    return items


def permutation(luck: Luck, /, x: Any) -> Any:
    refuse("permutation() gives an array, so it compiles only in a `for` or in list(); use those")
    items = permuted_list(luck, x)
    return np.array(items, int if isinstance(x, int) else None)


def normal(luck: Luck, /, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> float:
    _single(size)
    return distributions.normal(luck, real(loc), not_negative(scale))


def standard_normal(luck: Luck, /, size: Any = None) -> float:
    return normal(luck, 0.0, 1.0, size)


def randn(luck: Luck, /, *shape: Any) -> float:
    return standard_normal(luck, shape or None)


def lognormal(luck: Luck, /, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> float:
    return _exp(normal(luck, mean, sigma, size))


def _exp(power: float) -> float:
    return math.exp(power) if power < 709.78 else math.inf


def exponential(luck: Luck, /, scale: Any = 1.0, size: Any = None) -> float:
    _single(size)
    return not_negative(scale) * distributions.exponential(luck)


def standard_exponential(luck: Luck, /, size: Any = None) -> float:
    return exponential(luck, 1.0, size)


def poisson(luck: Luck, /, lam: Any = 1.0, size: Any = None) -> int:
    _single(size)
    require(not_negative(lam) <= distributions.MOST_MEAN)
    return distributions.poisson(luck, real(lam))


def binomial(luck: Luck, /, n: Any, p: Any, size: Any = None) -> int:
    _single(size)
    require(0 <= _truncated(n) <= 1 << 62 and not_negative(p) <= 1.0)
    return distributions.binomial(luck, _truncated(n), real(p))


def geometric(luck: Luck, /, p: Any, size: Any = None) -> int:
    _single(size)
    require(1e-17 < real(p) <= 1.0)
    wait = distributions.exponential(luck)
    return 1 + int(wait / -math.log1p(-real(p))) if p < 1.0 else 1


def gamma(luck: Luck, /, shape: Any, scale: Any = 1.0, size: Any = None) -> float:
    _single(size)
    return not_negative(scale) * distributions.gamma(luck, positive(shape))


def standard_gamma(luck: Luck, /, shape: Any, size: Any = None) -> float:
    return gamma(luck, shape, 1.0, size)


def chisquare(luck: Luck, /, df: Any, size: Any = None) -> float:
    return gamma(luck, real(df) / 2, 2.0, size)


def beta(luck: Luck, /, a: Any, b: Any, size: Any = None) -> float:
    _single(size)
    return distributions.beta(luck, positive(a), positive(b))


def triangular(luck: Luck, /, left: Any, mode: Any, right: Any, size: Any = None) -> float:
    _single(size)
    low, peak, high = real(left), real(mode), real(right)
    require(low <= peak <= high and low < high)
    return distributions.triangular(luck, low, peak, high)


def vonmises(luck: Luck, /, mu: Any, kappa: Any, size: Any = None) -> float:
    _single(size)
    angle = real(mu) + distributions.von_mises(luck, not_negative(kappa))
    return (angle + math.pi) % math.tau - math.pi


def laplace(luck: Luck, /, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> float:
    away = exponential(luck, scale, size)
    return real(loc) + (away if luck.random() < 0.5 else -away)


def rayleigh(luck: Luck, /, scale: Any = 1.0, size: Any = None) -> float:
    return math.sqrt(exponential(luck, 2.0, size)) * not_negative(scale)


def pareto(luck: Luck, /, a: Any, size: Any = None) -> float:
    return _exp(exponential(luck, 1.0, size) / positive(a)) - 1.0


def weibull(luck: Luck, /, a: Any, size: Any = None) -> float:
    require(real(a) > 0.01)  # or the power could overflow, which numpy allows
    return math.pow(exponential(luck, 1.0, size), 1.0 / real(a))


random_sample = random
