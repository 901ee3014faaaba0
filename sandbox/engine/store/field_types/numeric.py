"""Bools, ints, floats and Vecs, whose columns are the values themselves."""

from __future__ import annotations

from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import unchecked
from sandbox.engine.store.containers import plain
from sandbox.engine.store.field_types.base import FieldType, Meanings, tidied
from sandbox.engine.store.named.vocabulary import Vocabulary
from sandbox.space.vec import Vec, new


class Number(FieldType):
    numeric = True

    def widened(self, other: FieldType) -> FieldType | None:
        return max(self, other, key=NUMBERS.index) if other in NUMBERS else None

    def adds(self, value: Any) -> bool:
        return isinstance(value, (int, float))


class Bool(Number):
    name, dtype = "bool", np.bool_

    def fits(self, value: Any) -> bool:
        return type(value) is bool

    def received(self, words: np.ndarray, positions: Any, objects: list[Any]) -> np.ndarray:
        return words[positions, 0] != 0


class Int(Number):
    name = "int"

    def fits(self, value: Any) -> bool:
        return type(value) is bool or (type(value) is int and -(2**63) <= value <= 2**63 - 1)

    def suits(self, value: Any) -> bool:
        if type(value) is int and not self.fits(value):
            raise OverflowError(
                "an int in a field must fit in 64 bits; use a float, or keep it small with %"
            )
        return self.fits(value)


class Float(Number):
    name, dtype, reals = "float", np.float64, True

    def fits(self, value: Any) -> bool:
        return type(value) is float or type(value) is int or type(value) is bool

    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        data[at] = value * 1.0


class Vector(FieldType):
    numeric = True

    def __init__(self, width: int, reals: bool) -> None:
        self.width, self.reals = width, reals
        self.dtype = np.float64 if reals else np.int64
        self.name = f"Vec of {width} {'float' if reals else 'int'}{'s' * (width > 1)}"
        self.element = FLOAT if reals else INT

    def fits(self, value: Any) -> bool:
        if not isinstance(value, tuple) or len(value) != self.width:
            return False
        fits = self.element.fits
        return fits(value[0]) and fits(value[-1]) and (self.width < 3 or fits(value[1]))

    def suits(self, value: Any) -> bool:
        if not isinstance(value, Vec) or len(value) != self.width:
            return False
        return self.reals == (False in [INT.suits(each) for each in value])

    def tidied(self, value: Any) -> Any:
        if isinstance(value, (list, tuple)) and all(FLOAT.fits(plain(each)) for each in value):
            return Vec(*value) if 1 <= len(value) <= 3 else value
        return tidied(value)

    def widened(self, other: FieldType) -> FieldType | None:
        same = isinstance(other, Vector) and other.width == self.width
        return VECTORS[self.width, self.reals or other.reals] if same else None

    def blank(self, length: int) -> np.ndarray:
        return np.zeros((length, self.width), self.dtype)

    @unchecked
    def read(self, data: Any, i: int, meanings: Meanings) -> Any:
        if self.width == 2:
            return new(Vec, (data[i + i], data[i + i + 1]))
        return new(Vec, (data[i * self.width + axis] for axis in range(self.width)))

    @unchecked
    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        if self.width == 2:
            data[at], data[at + 1] = value
        else:
            for axis in range(self.width):
                data[at + axis] = value[axis]

    def received(self, words: np.ndarray, positions: Any, objects: list[Any]) -> np.ndarray:
        return (words.view(float) if self.reals else words)[positions, : self.width]

    def adds(self, value: Any) -> bool:
        return True

    def amount(self, data: Any, i: int, value: Any, meanings: Meanings) -> Any:
        return self.read(data, i, meanings) * 0 + value


BOOL, INT, FLOAT = Bool(), Int(), Float()
NUMBERS: tuple[FieldType, ...] = (BOOL, INT, FLOAT)
VECTORS = {(width, reals): Vector(width, reals) for width in (1, 2, 3) for reals in (False, True)}
