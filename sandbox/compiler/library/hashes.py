"""The steps of Python's own `hash`, on a 64-bit machine."""

from __future__ import annotations

import math

from sandbox.compiler.runtime.markers import as_word, unchecked

_MODULUS = (1 << 61) - 1
_WORD, _SIGN = (1 << 64) - 1, 1 << 63
_PRIME_1, _PRIME_2 = 11400714785074694791, 14029467366897019727
OF_NO_ITEMS = 2870177450012600261


def _signed(size: int, negative: bool) -> int:
    """Python keeps -1 for errors."""
    return (-2 if size == 1 else -size) if negative else size


def of_int(number: int) -> int:
    return _signed(abs(number) % _MODULUS, number < 0)


def of_float(number: float) -> int:
    if number != number:  # its hash is its address
        raise ValueError
    bits = as_word(math.fabs(number))
    exponent, digits = bits >> 52, bits & (1 << 52) - 1
    if exponent == 0x7FF:
        return _signed(314159, number < 0)
    digits += (exponent > 0) << 52
    return _signed(_turned(digits, (max(exponent, 1) - 1075) % 61), number < 0)


@unchecked
def _turned(digits: int, places: int) -> int:
    """Times a power of two, by the modulus."""
    return (digits << places & _MODULUS) | digits >> (61 - places)


@unchecked
def _wrapped(number: int) -> int:
    """Constants are worked out in Python, where nothing wraps."""
    return ((number & _WORD) ^ _SIGN) - _SIGN


@unchecked
def with_item(so_far: int, of_item: int) -> int:
    mixed = (so_far + _wrapped(of_item * _PRIME_2)) & _WORD
    return _wrapped((mixed << 31 | mixed >> 33) * _PRIME_1)


@unchecked
def with_length(so_far: int, length: int) -> int:
    found = _wrapped(so_far + (length ^ OF_NO_ITEMS ^ 3527539))
    return 1546275796 if found == -1 else found
