"""The forms that have been seen at each depth of a field, for which machine code is made.

This is no part of a world's state. Machine code faults at any other form, and Python notes it.
"""

from __future__ import annotations

from typing import Any

from sandbox.compiler.runtime.markers import constant
from sandbox.engine.store.heap import forms
from sandbox.engine.store.heap.forms import DEFAULTS, SEQUENCE, TABLE, Form
from sandbox.engine.store.heap.memory import (
    ELEMENTS,
    FIRST_FREE,
    KEY_WIDTH,
    LENGTH,
    OWN,
    SETTING,
    STRIDE,
    USED,
    Heap,
)

MOST_FORMS = 16
_SAMPLES, _SAMPLED = 4, 16  # times that a field is looked into; and items, at its top


class Shape:
    def __init__(self, column: Any, heap: Heap, above: tuple[Shape, ...] = ()) -> None:
        self.column, self._heap = column, heap
        self.depth, self.lineage = len(above), (*above, self)
        self.forms: tuple[Form, ...] = ()
        self.refusal = ""
        self._inner: dict[bool, Shape] = {}
        self._samples = 0

    @constant
    def inner(self, of_keys: bool) -> Shape:
        return self._inner.get(of_keys) or self._inner.setdefault(
            of_keys, Shape(self.column, self._heap, self.lineage)
        )

    def learn(self, form: Form) -> None:
        if form not in self.forms and not self.refusal:
            self.forms = tuple(sorted((*self.forms, form), key=lambda each: each.tag))
            self.refusal = self._why_not(form)
            self._heap.learnt += 1

    def _why_not(self, new: Form) -> str:
        title = self.column.table.title(self.column.name)
        families = sorted({each.family for each in self.forms if each is not forms.NONE})
        if new is forms.SPELT:
            what = "a frozenset, a long tuple, a complex number or an int beyond 64 bits"
            way = "use a set, a list or a Vec"
        elif new.sort == SEQUENCE and new.letter in forms.HEADS:
            what, way = "a tuple with a container in it", "give each part a field of its own"
        elif new.letter == "R" and new.head[1] not in ("float64", "int64", "bool"):
            what, way = f"an array of {new.head[1]}", "leave out dtype="
        elif len(families) > 1:
            what = f"a mix of {' and '.join(f'{each}s' for each in families)}"
            way = "keep one sort of value in each container"
        elif len(self.forms) > MOST_FORMS:
            what, way = f"over {MOST_FORMS} sorts of {families[0]}", "give them one length and type"
        else:
            return ""
        return f"{title} holds {what}, which does not compile; {way}"

    @property
    def wants_a_sample(self) -> bool:
        return self._samples < _SAMPLES

    def sample(self, roots: Any) -> None:
        """Learn what some of these hold, to save compiling twice."""
        if len(roots := roots[roots >= FIRST_FREE]):
            self._samples += 1
            for root in roots[:: 1 + len(roots) // 4].tolist():
                self._sample(root, _SAMPLED)

    def _sample(self, at: int, most: int) -> None:
        words = self._heap.words
        self.learn(form := forms.BY_TAG[words[at]])
        if form.sort not in (SEQUENCE, TABLE):
            return
        header, most = words[at + OWN], max(most, 1)
        if form.traits & DEFAULTS:
            self.inner(False)._sample(words[header + SETTING], most // 4)
        for index in range(min(most, words[header + (USED if form.sort == TABLE else LENGTH)])):
            at = words[header + ELEMENTS] + index * words[header + STRIDE]
            if form.sort == SEQUENCE:
                self.inner(False)._sample(at, most // 4)
            elif words[at]:
                self.inner(True)._sample(at, 0)
                self.inner(False)._sample(at + words[header + KEY_WIDTH], most // 4)

    def copy_from(self, other: Shape) -> None:
        self._samples = other._samples
        for form in other.forms:
            self.learn(form)
        for of_keys, each in list(other._inner.items()):
            self.inner(of_keys).copy_from(each)

    def refuses(self) -> bool:
        return bool(self.refusal) or any(each.refuses() for each in list(self._inner.values()))

    def forget(self) -> None:
        """For new code, which may keep other things there."""
        self.forms, self.refusal, self._samples = (), "", 0
        self._heap.learnt += 1
        for each in list(self._inner.values()):
            each.forget()

    def described(self) -> Any:
        """All that machine code assumes of it."""
        inner = sorted(item for item in list(self._inner.items()) if item[1].forms)
        return self.forms, self.refusal, tuple((key, each.described()) for key, each in inner)
