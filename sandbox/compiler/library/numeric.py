"""Built-ins on numbers and the `math` module, written in the subset as `prelude` is."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

_NO_DEFAULT = object()
_TENS = tuple(10.0**places for places in range(16))


# These have no Python meaning. `primitives` gives them their machine code.
def natural_log(x: float) -> Any: ...
def nearest_whole(x: float) -> Any:
    """Rounds half to even, as a float."""


def abs_(x: Any, /) -> Any:
    if isinstance(x, float):
        return math.fabs(x)
    return (-x if x < 0 else +x) if isinstance(x, int) else x.__abs__()


def divmod_(a: Any, b: Any, /) -> Any:
    if not (isinstance(a, (int, float)) and isinstance(b, (int, float))):
        raise TypeError
    return a // b, a % b


def power(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    if (exp | 0) < 0:
        raise ValueError
    result, square, left = 1 % (mod | 0), (base | 0) % mod, exp + 0
    while left:
        if left & 1:
            result = result * square % mod
        square, left = square * square % mod, left >> 1
    return result


def int_power(base: int, exponent: int) -> Any:
    if exponent < 0:
        return float(base) ** float(exponent)
    if exponent == 2:
        return base * base
    result, base, exponent = 1, base + 0, exponent + 0
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


def float_mod(a: float, b: float) -> float:
    if 0.0 < a < b:  # fmod is slow, and most values are within one turn
        return a
    if -b < a < 0.0:
        return a + b
    if 0.0 < b <= a < b + b:
        return a - b
    rest = math.fmod(a, b)
    if rest == 0.0:
        return math.copysign(0.0, b)
    return rest + b if (rest < 0.0) != (b < 0.0) else rest


def float_floordiv(a: float, b: float) -> float:
    rest = math.fmod(a, b)
    quotient = (a - rest) / b
    if rest != 0.0 and (rest < 0.0) != (b < 0.0):
        quotient -= 1.0
    if quotient == 0.0:
        return math.copysign(0.0, a / b)
    below = float(math.floor(quotient))
    return below + 1.0 if quotient - below > 0.5 else below


def round_(number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return int(nearest_whole(number) if isinstance(number, float) else number + 0)
    scale = _TENS[abs(ndigits)]
    if isinstance(number, int) and ndigits >= 0:
        return number + 0
    scaled = number * scale if ndigits >= 0 else number / scale
    if not (abs(scaled) < 1e15 and abs(number) < 1e15):
        raise OverflowError
    whole = nearest_whole(scaled)
    if abs(scaled - whole) == 0.5:  # Python rounds the exact value, which may lie to one side
        if ndigits >= 0:
            lost = _exact_product(float(number), scale)[1]
        else:
            back, error = _exact_product(scaled, scale)
            lost = (number - back) - error
        if lost != 0.0:
            whole = math.copysign(scaled + math.copysign(0.5, lost), scaled)
    rounded = whole / scale if ndigits >= 0 else whole * scale
    return int(rounded) if isinstance(number, int) else rounded


def _halves(x: float) -> tuple[float, float]:
    spread = x * 134217729.0
    high = spread - (spread - x)
    return high, x - high


def _exact_product(x: float, y: float) -> tuple[float, float]:
    """x * y as a float and the error of that float, by Dekker's splitting."""
    (a, b), (c, d), rounded = _halves(x), _halves(y), x * y
    return rounded, (((a * c - rounded) + a * d) + b * c) + b * d


def squared(x: float) -> float:
    """`x ** 2`. A pow that is good to 0.52 of the last place can differ only close to a tie."""
    square, lost = _exact_product(x, x)
    return square if 1e-200 < square < 1e200 and square + lost * 1.064 == square else math.pow(x, 2)


def rooted(x: float) -> float:
    """`x ** 0.5`, in the same way."""
    if 1e-200 < x < 1e200:
        root = math.sqrt(x)
        square, lost = _exact_product(root, root)
        if root + ((x - square) - lost) / root * 0.532 == root:
            return root
    return math.pow(x, 0.5)


def hypot(*coordinates: Any) -> float:
    """The correctly rounded result, as Python's is everywhere but extremely near to a tie."""
    largest = 0.0
    for coordinate in coordinates:
        largest = max(largest, math.fabs(coordinate))
    if largest != 0.0 and not 1e-290 < largest < 1e100:
        raise OverflowError
    scale = 2.0**600 if largest < 1e-100 else 1.0  # so that squares do not vanish
    total = error = 0.0
    for coordinate in coordinates:
        square, lost = _exact_product(coordinate * scale, coordinate * scale)
        error += lost + (min(total, square) - ((total + square) - max(total, square)))
        total += square
    if total == 0.0:
        return 0.0
    root = math.sqrt(total)
    square, lost = _exact_product(root, root)
    correction = ((total - square) + (error - lost)) / (2.0 * root)
    if root + correction * 0.999999 != root + correction * 1.000001:
        raise ArithmeticError
    return (root + correction) / scale


def _real(x: Any) -> float:
    if not isinstance(x, (int, float)):
        raise TypeError
    return float(x)


def dist(p: Any, q: Any, /) -> float:
    return math.hypot(*(_real(a) - _real(b) for a, b in zip(p, q, strict=True)))


def log(x: Any, base: Any = _NO_DEFAULT, /) -> Any:
    return natural_log(x) if base is _NO_DEFAULT else natural_log(x) / natural_log(base)


def radians(x: float, /) -> float:
    return _real(x) * (math.pi / 180.0)


def degrees(x: float, /) -> float:
    return _real(x) * (180.0 / math.pi)


def isnan(x: float, /) -> bool:
    return not math.fabs(x) <= math.inf


def isinf(x: float, /) -> bool:
    return math.fabs(x) == math.inf


def isfinite(x: float, /) -> bool:
    return math.fabs(x) < math.inf


def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    if rel_tol < 0 or abs_tol < 0 or not (math.isfinite(a) and math.isfinite(b)):
        raise ValueError
    gap = math.fabs(float(b) - float(a))
    return gap <= rel_tol * math.fabs(b) or gap <= rel_tol * math.fabs(a) or gap <= abs_tol


def gcd(*numbers: int) -> int:
    result = 0
    for number in numbers:
        other = abs(number | 0)
        while other:
            result, other = other, result % other
    return result


def isqrt(n: int, /) -> int:
    if (n | 0) >= 1 << 52:
        raise OverflowError
    return int(math.sqrt(n))


def factorial(n: int, /) -> int:
    if n < 0:
        raise ValueError
    return math.prod(range(1, n + 1))


def is_integer(x: float, /) -> bool:
    return x == math.floor(x)


def product(items: Any, /, *, start: Any = 1) -> Any:
    total = start
    for item in items:
        total = total * item
    return total


def lcm(*numbers: int) -> int:
    result = 1
    for number in numbers:
        result = abs(result // (math.gcd(result, number) or 1) * number)
    return result


def comb(n: int, k: int, /) -> int:
    if (n | k) < 0:
        raise ValueError
    result = int(k <= n)
    for i in range(min(k, n - k)):
        result = result * (n - i) // (i + 1)
    return result


def bit_length(n: int, /) -> int:
    left, length = abs(n), 0
    while left:
        left, length = left >> 1, length + 1
    return length


def bit_count(n: int, /) -> int:
    left, ones = abs(n), 0
    while left:
        left, ones = left & (left - 1), ones + 1
    return ones


def modf(x: float, /) -> tuple[float, float]:
    fraction = math.fmod(x, 1.0)
    return fraction, math.copysign(x - fraction, x)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    abs: abs_,
    divmod: divmod_,
    pow: power,
    round: round_,
    math.comb: comb,
    math.lcm: lcm,
    math.modf: modf,
    math.degrees: degrees,
    math.dist: dist,
    math.factorial: factorial,
    math.gcd: gcd,
    math.hypot: hypot,
    math.isclose: isclose,
    math.isfinite: isfinite,
    math.isinf: isinf,
    math.isnan: isnan,
    math.isqrt: isqrt,
    math.log: log,
    math.prod: product,
    math.radians: radians,
}
METHODS: dict[tuple[type, str], Callable[..., Any]] = {
    (float, "is_integer"): is_integer,
    (int, "bit_count"): bit_count,
    (int, "bit_length"): bit_length,
}
