"""`Vec`: a place or a direction in one, two or three dimensions."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import interpreted

new: Any = tuple.__new__  # new(Vec, components) skips the checks


class Vec(tuple[Any, ...]):
    """One to three numbers, with arithmetic. A tuple works wherever a Vec does."""

    __slots__ = ()
    __array_priority__ = -1.0  # above numpy's numbers, which would make an array of it

    def __new__(cls, *components: Any) -> Vec:
        if len(components) == 1 and not isinstance(components[0], (int, float)):
            components = _spread(components[0])
        if not 1 <= len(components) <= 3:
            raise ValueError(f"a Vec holds one to three numbers, not {len(components)}")
        return new(Vec, (number(each) for each in components))

    def __repr__(self) -> str:
        return f"Vec({', '.join(map(repr, self))})"

    @staticmethod
    def from_angle(degrees: float, length: float = 1) -> Vec:
        """Two floats: that length along x, turned by that many degrees."""
        return new(Vec, (number(length) + 0.0, 0.0)).turned(number(degrees))

    @property
    def x(self) -> Any:
        """The column."""
        return self[0]

    @property
    def y(self) -> Any:
        """The row, growing downwards; 0 in one dimension."""
        return self[1] if len(self) > 1 else 0

    @property
    def z(self) -> Any:
        """The depth; 0 in fewer than three dimensions."""
        return self[2] if len(self) > 2 else 0

    # The first branch of the busiest operators only saves the interpreter time.
    def __add__(self, other: Any) -> Vec:
        if type(other) is Vec and len(self) == 2 == len(other):
            return new(Vec, (self[0] + other[0], self[1] + other[1]))
        if not isinstance(other, (tuple, list, int, float)) and _has_rows(other):
            return NotImplemented
        return new(Vec, (a + b for a, b in _pairs(self, other)))

    def __sub__(self, other: Any) -> Vec:
        if type(other) is Vec and len(self) == 2 == len(other):
            return new(Vec, (self[0] - other[0], self[1] - other[1]))
        if not isinstance(other, (tuple, list, int, float)) and _has_rows(other):
            return NotImplemented
        return new(Vec, (a - b for a, b in _pairs(self, other)))

    def __mul__(self, other: Any) -> Vec:
        if (type(other) is float or type(other) is int) and len(self) == 2:
            return new(Vec, (self[0] * other, self[1] * other))
        if not isinstance(other, (tuple, list, int, float)) and _has_rows(other):
            return NotImplemented
        return new(Vec, (a * b for a, b in _pairs(self, other)))

    def __truediv__(self, other: Any) -> Vec:
        if (type(other) is float or type(other) is int) and len(self) == 2:
            return new(Vec, (self[0] / other, self[1] / other))
        if not isinstance(other, (tuple, list, int, float)) and _has_rows(other):
            return NotImplemented
        return new(Vec, (a / b for a, b in _pairs(self, other)))

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: Any) -> Vec:
        return new(Vec, (b - a for a, b in _pairs(self, other)))

    def __rtruediv__(self, other: Any) -> Vec:
        return new(Vec, (b / a for a, b in _pairs(self, other)))

    def __floordiv__(self, other: Any) -> Vec:
        return new(Vec, (a // b for a, b in _pairs(self, other)))

    def __mod__(self, other: Any) -> Vec:
        return new(Vec, (a % b for a, b in _pairs(self, other)))

    def __neg__(self) -> Vec:
        return new(Vec, (-a for a in self))

    def __pos__(self) -> Vec:
        return self

    def __abs__(self) -> float:
        return self.length

    @property
    def length(self) -> float:
        """The straight-line length."""
        if len(self) == 2:
            x, y = self
            return math.sqrt(x * x + y * y)
        return math.sqrt(self.dot(self))

    @property
    def manhattan(self) -> Any:
        """The length along the axes."""
        return abs(self.x) + abs(self.y) + abs(self.z)

    @property
    def angle(self) -> float:
        """Degrees clockwise from x, from -180 to 180; 0 for zero. It leaves out z."""
        return math.degrees(math.atan2(self.y + 0.0, self.x + 0.0))  # -0.0 counts as 0.0

    def dot(self, other: Any) -> Any:
        """The dot product."""
        that = _like(self, other)
        total = self[0] * that[0]
        for axis in range(1, len(self)):
            total += self[axis] * that[axis]
        return total

    def unit(self) -> Vec:
        """The same direction with length 1. Zero stays zero."""
        return self / (self.length or 1.0)

    def limit(self, n: float) -> Vec:
        """The same direction, at most `n` long."""
        length = self.length
        return self * (n / length) if length > n else self

    def turned(self, degrees: float) -> Vec:
        """Turned clockwise on the screen; a Vec of ints goes in steps of 45°. In 1D, reversed."""
        if len(self) == 1:
            return self if degrees % 360 == 0 else -self
        if type(self.x) is int and type(self.y) is int and type(self.z) is int:
            steps = _eighths(degrees)
            if len(self) == 2:
                return _stepped(int(self[0]), int(self[1]), steps)
            return _stepped_3d(new(Vec, (int(each) for each in self)), steps)
        cos, sin = _cos_sin(degrees)
        if len(self) == 2:
            x, y = self
            return new(Vec, (x * cos - y * sin, x * sin + y * cos))
        side = _sideways(self * 1.0)
        return self * cos + side.unit() * (self.length * sin)


def number(value: Any) -> Any:
    """A plain int or float."""
    if type(value) is float or type(value) is int:
        return value
    return int(value) if isinstance(value, int) else _plain_number(value)


@interpreted
def _plain_number(value: Any) -> int | float:
    if not isinstance(value, (numbers.Real, np.bool_)):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    return int(value) if isinstance(value, (numbers.Integral, np.bool_)) else float(value)


def _spread(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else _as_tuple(value)


@interpreted
def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) else (value,)


def _like(vec: Vec, other: Any) -> Any:
    """`other` with as many components as `vec`; one number stands for them all."""
    if isinstance(other, (int, float)):
        each = number(other)
        return tuple(each for _ in vec)
    if not isinstance(other, tuple) and is_flat(other) and len(other) == len(vec):
        return tuple(number(other[axis]) for axis in range(len(vec)))
    components = other if isinstance(other, tuple) else _listed(vec, other)
    if len(components) != len(vec):
        raise ValueError(f"{vec} and {other} have different numbers of dimensions")
    return components


@interpreted
def _listed(vec: Vec, other: Any) -> Any:
    return Vec(other) if isinstance(other, Iterable) else (number(other),) * len(vec)


def is_flat(other: Any) -> bool:
    return isinstance(other, list) or (isinstance(other, np.ndarray) and other.ndim == 1)


def _has_rows(other: Any) -> bool:
    """An array of places does the arithmetic itself, row by row."""
    return (other.ndim if isinstance(other, np.ndarray) else _axes(other)) > 1


@interpreted
def _axes(other: Any) -> int:
    return getattr(other, "ndim", 0)


def _pairs(vec: Vec, other: Any) -> Any:
    return zip(vec, _like(vec, other), strict=False)


def _eighths(degrees: float) -> int:
    """The nearest number of 45° steps, from 0 to 7."""
    if type(degrees) is int:
        return ((degrees + 22) // 45) & 7
    return round(degrees / 45) & 7


def _stepped(x: int, y: int, steps: int) -> Vec:
    """Walks round the square that (x, y) lies on, so a grid step stays one."""
    if steps & 1:
        if x * y >= 0:
            x, y = x - y, (x if abs(x) >= abs(y) else y)
        else:
            x, y = (x if abs(x) >= abs(y) else -y), x + y
    if steps & 2:
        x, y = -y, x
    return new(Vec, (-x, -y) if steps & 4 else (x, y))


def _sideways(vec: Vec) -> Vec:
    """At right angles to `vec`, in the plane of its two largest components."""
    x, y, z = vec
    if abs(z) <= abs(x) and abs(z) <= abs(y) and (z != y or y != 0 or x > 0):
        return new(Vec, (-y, x, z - z))
    if abs(x) <= abs(y):
        return new(Vec, (x - x, -z, y))
    return new(Vec, (z, y - y, -x))


def _stepped_3d(vec: Vec, steps: int) -> Vec:
    ahead, side = vec, _sideways(vec)
    if steps & 2:
        ahead, side = side, -ahead
    if steps & 1:
        reach = max(abs(vec[0]), abs(vec[1]), abs(vec[2]))
        ahead = new(Vec, (max(-reach, min(reach, each)) for each in ahead + side))
    return -ahead if steps & 4 else ahead


def _cos_sin(degrees: float) -> tuple[float, float]:
    """Exact at right angles, so that a heading along an axis stays on one."""
    quarters = degrees / 90
    if quarters == math.floor(quarters):
        return ((1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0))[math.floor(quarters) & 3]
    angle = math.radians(degrees)
    return math.cos(angle), math.sin(angle)
