"""Lists, tuples, sets, dicts, deques and arrays, which lie in the heap."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import compiling, interpreted, refuse
from sandbox.engine.store.containers import AgentSequence, thaw
from sandbox.engine.store.field_types.base import FieldType, KeptArray, Meanings, tidied
from sandbox.engine.store.field_types.numeric import INT
from sandbox.engine.store.heap import columns as heap_columns
from sandbox.engine.store.heap import storing
from sandbox.engine.store.heap.columns import About
from sandbox.engine.store.heap.forms import BY_TAG, RAW
from sandbox.engine.store.heap.memory import EMPTY
from sandbox.engine.store.named.vocabulary import Vocabulary

IN_FORMAT_1 = "a world of format 1 keeps containers interpreted; reset it for them to compile"


class Container(FieldType):
    """Stored as an address in the heap. Its name only settles what an empty one is."""

    mutable = True

    def __init__(self, *classes: type, name: str = "") -> None:
        self.classes, self.name = classes, name or classes[0].__name__
        self.zero = EMPTY[self.name]

    def fits(self, value: Any) -> bool:
        if isinstance(value, np.ndarray):  # a small one is first made a Vec
            is_small = value.ndim <= 1 and 1 <= value.size <= 3
            is_vec = is_small and (
                compiling() or (value.dtype.kind in "biuf" and type(value) is not KeptArray)
            )
            return self.name == "array" or not is_vec
        return isinstance(
            value, (list, tuple, set, frozenset, dict, deque, AgentSequence, storing.InHeap)
        )

    def suits(self, value: Any) -> bool:
        return isinstance(value, self.classes)

    def tidied(self, value: Any) -> Any:
        return value if self.name == "array" and isinstance(value, np.ndarray) else tidied(value)

    def widened(self, other: FieldType) -> FieldType | None:
        return self if isinstance(other, Container) else None

    def alike(self, other: FieldType) -> bool:
        return other is self

    def differ_in_sort(self, old: np.ndarray, new: np.ndarray, strings: Vocabulary) -> bool:
        def sorts(roots: Any) -> set[str]:
            found = (BY_TAG[tag] for tag in np.unique(strings.heap.array[roots]).tolist())
            return {{"V": "Vec", "x": "tuple"}.get(form.letter, form.family) for form in found}

        return not sorts(new) & sorts(np.append(old, self.zero))

    @interpreted
    def read(self, data: Any, i: int, meanings: Meanings) -> Any:
        """A copy."""
        if BY_TAG[meanings.strings.heap.words[data[i]]].sort == RAW:
            return heap_columns.array_at(meanings.strings.heap, data[i])
        frozen = storing.frozen_at(meanings.strings.arena, 0, data[i], meanings.strings)
        return thaw(frozen, meanings.agent, meanings)

    def write(self, data: Any, at: int, value: Any, strings: Vocabulary) -> None:
        if strings.semantics == 1:
            refuse(IN_FORMAT_1)
        data[at] = storing.stored(strings.arena, value, strings)

    def send(self, worker: Any, channel: int, target: int, value: Any, strings: Vocabulary) -> None:
        if strings.semantics == 1:
            refuse(IN_FORMAT_1)
        address = storing.stored(strings.arena, value, strings)
        INT.send(worker, channel, target, address, strings)

    def separate(self, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        return heap_columns.copies(strings.heap, values)

    def string_codes(self, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        return heap_columns.string_codes(values, strings)

    def pack(self, values: np.ndarray, strings: Vocabulary) -> tuple[About, np.ndarray]:
        about, stream = heap_columns.pack(values, strings)
        return {"type": self.name} | about, stream

    def unpack(self, about: About, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
        return heap_columns.unpack(about, values, strings)


ARRAY = Container(np.ndarray, name="array")
CONTAINERS = (
    *(Container(list), Container(tuple), Container(set, frozenset), Container(dict)),
    *(Container(deque), ARRAY),
)
