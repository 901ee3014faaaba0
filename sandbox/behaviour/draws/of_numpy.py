"""The usual calls of `numpy.random`, with its names and meanings, in the compiler's subset."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sandbox.behaviour.draws import distributions, picking, shaped
from sandbox.behaviour.draws.arguments import (
    UnusualCall,
    not_negative,
    positive,
    real,
    require,
    sequence,
    shuffled_in_place,
    whole,
)
from sandbox.behaviour.draws.distributions import Luck, below
from sandbox.behaviour.draws.shaped import filled
from sandbox.compiler.runtime.markers import refuse

_TOLERANCE = 2.0**-26  # numpy's, for the sum of the probabilities


def random(luck: Luck, /, size: Any = None) -> Any:
    if size is None:
        return luck.random()
    return filled(luck, size, float, lambda: luck.random(), shaped.uniforms, 0.0, 1.0)


def rand(luck: Luck, /, *shape: Any) -> Any:
    return random(luck, shape or None)


def uniform(luck: Luck, /, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    first, width = real(low), real(real(high) - real(low))
    return filled(
        luck, size, float, lambda: first + width * luck.random(), shaped.uniforms, first, width
    )


def randint(luck: Luck, /, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
    if dtype is not int:
        refuse("dtype= does not compile; leave it out")
        raise UnusualCall
    first, end = (0, _truncated(low)) if high is None else (_truncated(low), _truncated(high))
    require(first < end and first >> 63 >= -1 and (end - 1) >> 63 <= 0)
    return _from(luck, first, end - first, size)


def _from(luck: Luck, first: int, bound: int, size: Any) -> Any:
    require(size is None or bound <= 1 << 32)
    return filled(luck, size, int, lambda: first + below(luck, bound), shaped.wholes, first, bound)


def _truncated(number: Any) -> int:
    return int(real(number)) if isinstance(number, float) else whole(number)


def _items(a: Any) -> Any:
    """A number stands for a range."""
    require(not isinstance(a, (str, bytes, bool)))
    return range(a) if isinstance(a, int) else sequence(a)


def choice(luck: Luck, /, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    """With no size the item itself, where numpy would make one of its own numbers or strings."""
    items = _items(a)
    require(len(items) > 0 and not isinstance(items[0], (list, tuple, np.ndarray)))
    if size is None:
        return items[_positions(luck, len(items), None, p)]
    numbers = None if isinstance(a, int) else shaped.numbers_of(items)
    if replace:
        positions = _positions(luck, len(items), size, p)
    else:
        if p is not None or isinstance(size, tuple):
            refuse("replace=False compiles with one number for size, and no p; draw in a loop")
        require(p is None and 0 < whole(size) <= len(items))
        positions = shaped.numbers_of(picking.several(luck, range(len(items)), whole(size)))
    return positions if numbers is None else numbers[positions]


def _positions(luck: Luck, count: int, size: Any, p: Any) -> Any:
    if p is None:
        return _from(luck, 0, count, size)
    totals, total = [], 0.0
    for share in sequence(p):
        total += not_negative(share)
        totals.append(total)
    require(len(totals) == count and abs(total - 1.0) <= _TOLERANCE)
    return filled(luck, size, int, lambda: picking.weighted(luck, totals))


def shuffle(luck: Luck, /, x: Any) -> None:
    picking.shuffle(luck, shuffled_in_place(x, list))


def permuted_list(luck: Luck, /, x: Any) -> list[Any]:
    """`permutation`, for code that only loops over it."""
    items = list(_items(x))
    picking.shuffle(luck, items)
    return items


def permutation(luck: Luck, /, x: Any) -> Any:
    if isinstance(x, np.ndarray) and x.ndim > 1:
        return x[permutation(luck, len(x))]
    require(len(_items(x)) > 0)
    numbers = shaped.numbers_of(_items(x))
    picking.shuffle(luck, numbers)
    return numbers


def normal(luck: Luck, /, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    if isinstance(loc, np.ndarray) and size is None:
        return loc + normal(luck, 0.0, scale, loc.shape)
    mu, sigma = real(loc), not_negative(scale)
    return filled(
        luck, size, float, lambda: distributions.normal(luck, mu, sigma), shaped.normals, mu, sigma
    )


def standard_normal(luck: Luck, /, size: Any = None) -> Any:
    return filled(
        luck, size, float, lambda: distributions.normal(luck, 0.0, 1.0), shaped.normals, 0.0, 1.0
    )


def randn(luck: Luck, /, *shape: Any) -> Any:
    return standard_normal(luck, shape or None)


def lognormal(luck: Luck, /, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
    mu, spread = real(mean), not_negative(sigma)
    return filled(luck, size, float, lambda: _exp(distributions.normal(luck, mu, spread)))


def _exp(power: float) -> float:
    return math.exp(power) if power < 709.78 else math.inf


def exponential(luck: Luck, /, scale: Any = 1.0, size: Any = None) -> Any:
    mean = not_negative(scale)
    return filled(luck, size, float, lambda: mean * distributions.exponential(luck))


def standard_exponential(luck: Luck, /, size: Any = None) -> Any:
    return exponential(luck, 1.0, size)


def poisson(luck: Luck, /, lam: Any = 1.0, size: Any = None) -> Any:
    mean = not_negative(lam)
    require(mean <= distributions.MOST_MEAN)
    return filled(luck, size, int, lambda: distributions.poisson(luck, mean))


def binomial(luck: Luck, /, n: Any, p: Any, size: Any = None) -> Any:
    tries, share = _truncated(n), not_negative(p)
    require(0 <= tries <= 1 << 62 and share <= 1.0)
    return filled(luck, size, int, lambda: distributions.binomial(luck, tries, share))


def geometric(luck: Luck, /, p: Any, size: Any = None) -> Any:
    share = real(p)
    require(1e-17 < share <= 1.0)

    def one() -> int:
        wait = distributions.exponential(luck)
        return 1 + int(wait / -math.log1p(-share)) if share < 1.0 else 1

    return filled(luck, size, int, one)


def gamma(luck: Luck, /, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
    factor, k = not_negative(scale), positive(shape)
    return filled(luck, size, float, lambda: factor * distributions.gamma(luck, k))


def standard_gamma(luck: Luck, /, shape: Any, size: Any = None) -> Any:
    return gamma(luck, shape, 1.0, size)


def chisquare(luck: Luck, /, df: Any, size: Any = None) -> Any:
    return gamma(luck, real(df) / 2, 2.0, size)


def beta(luck: Luck, /, a: Any, b: Any, size: Any = None) -> Any:
    first, second = positive(a), positive(b)
    return filled(luck, size, float, lambda: distributions.beta(luck, first, second))


def triangular(luck: Luck, /, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
    low, peak, high = real(left), real(mode), real(right)
    require(low <= peak <= high and low < high)
    return filled(luck, size, float, lambda: distributions.triangular(luck, low, peak, high))


def vonmises(luck: Luck, /, mu: Any, kappa: Any, size: Any = None) -> Any:
    middle, focus = real(mu), not_negative(kappa)

    def one() -> float:
        return (middle + distributions.von_mises(luck, focus) + math.pi) % math.tau - math.pi

    return filled(luck, size, float, one)


def laplace(luck: Luck, /, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    middle, mean = real(loc), not_negative(scale)

    def one() -> float:
        away = mean * distributions.exponential(luck)
        return middle + (away if luck.random() < 0.5 else -away)

    return filled(luck, size, float, one)


def rayleigh(luck: Luck, /, scale: Any = 1.0, size: Any = None) -> Any:
    factor = not_negative(scale)
    return filled(luck, size, float, lambda: math.sqrt(exponential(luck, 2.0)) * factor)


def pareto(luck: Luck, /, a: Any, size: Any = None) -> Any:
    k = positive(a)
    return filled(luck, size, float, lambda: _exp(exponential(luck) / k) - 1.0)


def weibull(luck: Luck, /, a: Any, size: Any = None) -> Any:
    k = real(a)
    require(k > 0.01)  # or the power could overflow, which numpy allows
    return filled(luck, size, float, lambda: math.pow(exponential(luck), 1.0 / k))


def standard_cauchy(luck: Luck, /, size: Any = None) -> Any:
    return filled(luck, size, float, lambda: math.tan(math.pi * (luck.random() - 0.5)))


def standard_t(luck: Luck, /, df: Any, size: Any = None) -> Any:
    k = real(df)
    require(k > 0.1)  # or the divisor could round to 0
    return filled(luck, size, float, lambda: randn(luck) / math.sqrt(chisquare(luck, k) / k))


def _inside(luck: Luck) -> float:
    """Between 0 and 1, and never either."""
    return luck.random() or 2.0**-54


def logistic(luck: Luck, /, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    middle, factor = real(loc), not_negative(scale)
    return filled(luck, size, float, lambda: middle + factor * _log_odds(_inside(luck)))


def _log_odds(share: float) -> float:
    return math.log(share / (1.0 - share))


def gumbel(luck: Luck, /, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    mode, factor = real(loc), not_negative(scale)
    return filled(luck, size, float, lambda: mode - factor * math.log(-math.log(_inside(luck))))


def power(luck: Luck, /, a: Any, size: Any = None) -> Any:
    k = positive(a)
    return filled(luck, size, float, lambda: math.pow(luck.random(), 1.0 / k))


def wald(luck: Luck, /, mean: Any, scale: Any, size: Any = None) -> Any:
    mu, shape = positive(mean), positive(scale)

    def one() -> float:
        """Michael, Schucany and Haas's method, with the root in which nothing cancels."""
        z = randn(luck)
        half = 0.5 * mu * z * z / shape
        ratio = 1.0 + half + math.sqrt(half) * math.sqrt(half + 2.0)
        return mu * ratio if luck.random() * (1.0 + ratio) < 1.0 else mu / ratio

    return filled(luck, size, float, one)


def negative_binomial(luck: Luck, /, n: Any, p: Any, size: Any = None) -> Any:
    k, share = positive(n), positive(p)
    require(share <= 1.0 and (k + 50.0) / share < 1e17)  # so that any count fits
    odds = (1.0 - share) / share
    return filled(luck, size, int, lambda: distributions.poisson(luck, gamma(luck, k, odds)))


def zipf(luck: Luck, /, a: Any, size: Any = None) -> Any:
    tail = real(a) - 1.0
    require(0.01 < tail < 1000.0)
    return filled(luck, size, int, lambda: distributions.zipf(luck, tail))


random_sample = random
