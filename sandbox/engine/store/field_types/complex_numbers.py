"""Complex numbers, which only Python reads and writes."""

from __future__ import annotations

from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import FOR_COMPLEX, refuse
from sandbox.engine.store.field_types.base import FieldType, Meanings
from sandbox.engine.store.field_types.numeric import FLOAT
from sandbox.engine.store.named.vocabulary import Vocabulary

_REFUSAL = f"a field that holds complex numbers does not compile; {FOR_COMPLEX}"


class Complex(FieldType):
    """Stored as two floats. A field of floats never widens to this, or a root of a negative
    number would pass unseen."""

    name, dtype, reals, width = "complex number", np.float64, True, 2

    def fits(self, value: Any) -> bool:
        return type(value) is complex or FLOAT.fits(value)

    def blank(self, length: int) -> np.ndarray:
        return np.zeros((length, 2))

    def read(self, data: Any, i: int, meanings: Meanings) -> Any:
        refuse(_REFUSAL)
        return complex(data[2 * i], data[2 * i + 1])

    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        refuse(_REFUSAL)
        data[at], data[at + 1] = float(value.real), float(value.imag)

    def received(self, words: np.ndarray, positions: Any, objects: list[Any]) -> np.ndarray:
        return words.view(float)[positions, :2]

    def adds(self, value: Any) -> bool:
        return self.fits(value)


COMPLEX = Complex()
