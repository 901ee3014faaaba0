"""What every field type says: which values it is for, and how it holds them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import constant, refuse
from sandbox.engine.store.containers import AgentSequence, plain
from sandbox.engine.store.heap.columns import About
from sandbox.engine.store.named.vocabulary import Vocabulary
from sandbox.space.vec import Vec


class Meanings:
    """What stored codes and ids stand for, to whoever is reading."""

    def __init__(
        self, strings: Vocabulary, agent: Callable[[int], Any], home: str | None = None
    ) -> None:
        """`home` is the kind that is read. A reader with no class of its own gets that one's."""
        self.strings, self.agent, self.home = strings, agent, home

    @constant
    def member(self, class_name: str, name: str) -> Any:
        """A `LostMember` if no class has it."""
        return self.strings.member(class_name, name, self.home)

    @constant
    def namedtuple(self, class_name: str, fields: str) -> Any:
        """One is made if no class of that name has just those fields."""
        return self.strings.namedtuple(class_name, fields, self.home)


class FieldType:
    name = ""
    dtype: Any = np.int64
    width = 1  # array elements for each agent
    zero: Any = 0  # as stored
    reals = False  # whether the elements are floats
    numeric = False  # whether the column's array is the values themselves
    mutable = False  # whether a value can change in place
    forms = ""  # what it takes, for a message, if its name does not say
    no_adding = "+= on a shared string does not compile; count with a number"

    def __str__(self) -> str:
        return f"{'an' if self.name[0] in 'aeiou' else 'a'} {self.name}"

    # Which values it is for

    def fits(self, value: Any) -> bool:
        raise NotImplementedError

    def suits(self, value: Any) -> bool:
        """Whether a new field takes this type from that first value."""
        return self.fits(value)

    def tidied(self, value: Any) -> Any:
        """A value from TOML or numpy that is bound for such a field, in the form that fits."""
        return tidied(value)

    def widened(self, other: FieldType) -> FieldType | None:
        """The type that keeps the values of both, if there is one."""
        return self if other is self else None

    def alike(self, other: FieldType) -> bool:
        """Whether code written for the one can work with the other's values."""
        return self.widened(other) is not None

    def differ_in_sort(self, old: np.ndarray, new: np.ndarray, strings: Vocabulary) -> bool:
        """Whether two sets of values that both fit are still for different code."""
        return False

    # In a column

    def blank(self, length: int) -> np.ndarray:
        array = np.zeros(length, self.dtype)
        if self.zero != 0:
            array.fill(self.zero)
        return array

    def read(self, data: Any, i: int, meanings: Meanings) -> Any:
        return data[i]

    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        """`at` counts elements, not agents."""
        data[at] = value

    def encoded(self, values: list[Any], strings: Vocabulary) -> np.ndarray:
        array = self.blank(len(values))
        flat = array.reshape(-1).data
        for i, value in enumerate(values):
            self.write(flat, i * self.width, value, strings)
        return array

    def separate(self, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        """Equal values that nothing else shares, and that an undo leaves as they are."""
        return values.copy()

    def string_codes(self, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        """Those that these values hold. A string that nothing holds is freed."""
        return np.zeros(0, np.int64)

    # In an effect, which has three words for it

    def send(self, worker: Any, channel: int, target: int, value: Any, strings: Vocabulary) -> None:
        at = worker.note(channel, target)
        self.write(worker.reals if self.reals else worker.words, at, value, strings)

    def received(self, words: np.ndarray, positions: Any, objects: list[Any]) -> np.ndarray:
        """Those effects' values, as a column holds them."""
        return (words.view(float) if self.reals else words)[positions, 0]

    def adds(self, value: Any) -> bool:
        """Whether `+= value` lands as a sum of elements, or else is left to Python."""
        refuse(self.no_adding)
        return False

    def amount(self, data: Any, i: int, value: Any, meanings: Meanings) -> Any:
        """What that sum adds to an element."""
        return +value

    # In a capture, which needs no world to be read

    def pack(self, values: np.ndarray, strings: Vocabulary) -> tuple[About, np.ndarray]:
        return {"type": self.name}, values

    def unpack(self, about: About, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        return values


class KeptArray(np.ndarray):
    """On its way into a field, where it is to stay an array however small it is."""


def is_small_array(value: Any) -> bool:
    """Whether it could be a Vec."""
    is_row = isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "biuf"
    return is_row and 1 <= value.size <= 3


def tidied(value: Any) -> Any:
    """`value` in the form that `fits` expects, should it come from numpy."""
    if type(value) is KeptArray:
        return value
    if isinstance(value, np.ndarray) and value.ndim <= 1 and value.size <= 3:
        return Vec(value) if value.ndim else value.item()
    if isinstance(value, AgentSequence):
        return list(value)
    return Vec(*value) if isinstance(value, Vec) else plain(value)
