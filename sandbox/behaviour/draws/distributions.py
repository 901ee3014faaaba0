"""Numbers from the usual distributions, in the compiler's subset. Callers check the arguments.

Stored runs depend on each algorithm, and on how many numbers it takes.
"""

from __future__ import annotations

import math
from typing import Protocol

MOST_MEAN = 9.2e18  # of a Poisson draw, which has to fit 64 bits
_LOG_OF_MOST = math.log(MOST_MEAN)
_FEW = 10.0  # below this mean, walking the probabilities is quickest; the other methods need it
_HALF_LOG_TAU = 0.5 * math.log(math.tau)
_STIRLING_ERRORS = tuple(
    math.log(math.factorial(k)) - ((k + 0.5) * math.log(k) - k + _HALF_LOG_TAU) if k else 0.0
    for k in range(20)
)


class Luck(Protocol):
    def random(self) -> float: ...


def bits(luck: Luck, count: int) -> int:
    found = 0
    for done in range(0, count, 32):
        more = min(32, count - done)
        found = found << more | int(luck.random() * (1 << more))
    return found


def below(luck: Luck, bound: int) -> int:
    if bound <= 1 << 32:
        return int(luck.random() * bound)
    while True:  # one float would favour some of so many numbers, or never reach them
        found = bits(luck, (bound - 1).bit_length())
        if found < bound:
            return found


def normal(luck: Luck, mu: float, sigma: float) -> float:
    radius = math.sqrt(-2.0 * math.log(1.0 - luck.random()))
    return mu + sigma * radius * math.cos(math.tau * luck.random())


def exponential(luck: Luck) -> float:
    """With a mean of 1."""
    return 0.0 - math.log(1.0 - luck.random())


def triangular(luck: Luck, low: float, mode: float, high: float) -> float:
    u, rising = luck.random(), (mode - low) / (high - low)
    if u > rising:
        return high + (low - high) * math.sqrt((1.0 - u) * (1.0 - rising))
    return low + (high - low) * math.sqrt(u * rising)


def _log_of_gamma(luck: Luck, shape: float) -> float:
    """Marsaglia and Tsang's method. With a small shape, the draw itself would round to 0."""
    d = shape + (2.0 if shape < 1.0 else -1.0) / 3.0
    while True:
        x = normal(luck, 0.0, 1.0)
        root = 1.0 + x / math.sqrt(9.0 * d)
        if root > 0.0:
            v = root * root * root
            if -exponential(luck) < 0.5 * x * x + d * (1.0 - v + math.log(v)):
                return math.log(d * v) - (exponential(luck) / shape if shape < 1.0 else 0.0)


def gamma(luck: Luck, shape: float) -> float:
    return math.exp(_log_of_gamma(luck, shape))


def beta(luck: Luck, a: float, b: float) -> float:
    gap = _log_of_gamma(luck, a) - _log_of_gamma(luck, b)
    odds = math.exp(-abs(gap))
    return (1.0 if gap > 0.0 else odds) / (1.0 + odds)


def von_mises(luck: Luck, kappa: float) -> float:
    """An angle about 0, by Best and Fisher's method."""
    if kappa <= 1e-6:
        return math.tau * (luck.random() - 0.5)
    if kappa > 1e6:
        return normal(luck, 0.0, 1.0 / math.sqrt(kappa))
    s = 0.5 / kappa
    r = s + math.sqrt(1.0 + s * s)
    while True:
        z = math.cos(math.pi * luck.random())
        d = z / (r + z)
        if luck.random() <= (1.0 - d) * math.exp(d):
            angle = math.acos(max(-1.0, min(1.0, (1.0 + r * z) / (r + z))))
            return angle if luck.random() < 0.5 else -angle


def zipf(luck: Luck, tail: float) -> int:
    """With an exponent of `tail + 1`, by Devroye's rejection. As numpy's does, it fits 64 bits."""
    while True:
        log = exponential(luck) / tail
        if log < _LOG_OF_MOST:
            k = math.floor(math.exp(log))
            share = -k * math.expm1(-tail * math.log1p(1.0 / k))
            if luck.random() * share <= 1.0 - math.pow(2.0, -tail):
                return k


def _log_poisson(k: int, mean: float) -> float:
    """The chance of `k`, by Stirling's series, arranged so that no large terms cancel."""
    if k == 0:
        return -mean
    x = float(k)
    if k < len(_STIRLING_ERRORS):
        error = _STIRLING_ERRORS[k]
    else:
        error = (1 / 12 - (1 / 360 - 1 / 1260 / (x * x)) / (x * x)) / x
    gap = x - mean
    log_ratio = math.log1p(gap / mean) if x > 0.5 * mean else math.log(x / mean)
    return gap - x * log_ratio - 0.5 * math.log(x) - _HALF_LOG_TAU - error


def poisson(luck: Luck, mean: float) -> int:
    """For a large mean, Hörmann's transformed rejection (PTRS)."""
    if mean < _FEW:
        left, share, k = luck.random(), math.exp(-mean), 0
        while left >= share > 1e-18:
            left, k = left - share, k + 1
            share *= mean / k
        return k
    b = 0.931 + 2.53 * math.sqrt(mean)
    a = -0.059 + 0.02483 * b
    while True:
        u, v = luck.random() - 0.5, 1.0 - luck.random()
        edge = 0.5 - abs(u)
        if edge >= 0.013 or v <= edge:
            k = math.floor((2.0 * a / edge + b) * u + mean + 0.43)
            if edge >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2.0):
                return k
            height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)
            if k >= 0 and math.log(height) <= _log_poisson(k, mean):
                return k


def binomial(luck: Luck, n: int, p: float) -> int:
    rarer = _binomial_to_half(luck, n, min(p, 1.0 - p))
    return n - rarer if p > 0.5 else rarer


def _binomial_to_half(luck: Luck, n: int, p: float) -> int:
    """For a large mean, Hörmann's transformed rejection (BTRS)."""
    mean, q = n * p, 1.0 - p
    if mean < _FEW:
        left, share, k = luck.random(), math.exp(n * math.log1p(-p)), 0
        while left >= share > 1e-18 and k < n:
            left, k = left - share, k + 1
            share *= (n - k + 1) * p / (k * q)
        return k
    spread = math.sqrt(mean * q)
    b = 1.15 + 2.53 * spread
    a, mode = -0.0873 + 0.0248 * b + 0.01 * p, math.floor(mean + p)
    while True:
        u, v = luck.random() - 0.5, 1.0 - luck.random()
        edge = 0.5 - abs(u)
        k = math.floor((2.0 * a / edge + b) * u + mean + 0.5) if edge > 0.0 else -1
        if edge >= 0.07 and v <= 0.92 - 4.2 / b:
            return k
        if 0 <= k <= n:
            height = v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)
            if math.log(height) <= _log_binomial(k, n, p) - _log_binomial(mode, n, p):
                return k


def _log_binomial(k: int, n: int, p: float) -> float:
    """But for a term that is the same for every `k`."""
    return _log_poisson(k, n * p) + _log_poisson(n - k, n * (1.0 - p))
