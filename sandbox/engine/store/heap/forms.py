"""What the words of an item stand for.

An item is a *tag*, which numbers its form, and then a word for each of its leaves. A container's
one leaf is the address of its header. Captures hold patterns, so they are a stored format:

| Pattern | For |
|---|---|
| `"b"`, `"i"`, `"f"`, `"s"`, `"a"` | A bool, int, float, string or agent |
| `"n"` | None, which has no leaf |
| `"x"` | Any other value that cannot change, as the JSON of its frozen form |
| `("E", class)` | A member of an enum, as its name |
| `("V", ...)`, `("T", ...)`, `("N", class, fields, ...)` | A Vec, tuple or namedtuple of those |
| `("*", letter, ...)` | A container, with the letter that it has when frozen |
"""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import constant
from sandbox.compiler.runtime.records import untouched

MOST_LEAVES = 62
MOST_FLAT_FORMS, _MOST_FORMS = 1 << 16, 1 << 17

FLAT, SEQUENCE, TABLE, RAW = range(4)  # the sorts
# For each tag. Keys of one skeleton are equal if their numbers are, as 1 and 1.0 are.
WIDTH, SORT, REALS, TEXTS, SKELETON, TRAITS, FACTS = 0, 1, 2, 3, 4, 5, 8
LOOSE, UNORDERED, DEFAULTS, COUNTS = 1, 2, 4, 8  # a loose key may equal one of another skeleton

facts = untouched(_MOST_FORMS * FACTS, np.int64)
BY_TAG: list[Any] = [None]  # 0 marks a table's entry as gone
_by_pattern: dict[Any, Form] = {}
_skeletons: dict[Any, int] = {}
_lock = threading.RLock()  # the compiler may run beside a tick
HEADS = {"V": 1, "T": 1, "N": 3}  # how much of the pattern comes before the parts
_SORTS = dict.fromkeys("LQTN", SEQUENCE) | dict.fromkeys("DCOGS", TABLE) | {"R": RAW}
_FAMILIES = dict.fromkeys("bif", "number") | dict.fromkeys("VTN", "tuple")
_FAMILIES |= {"s": "string", "a": "agent", "L": "list", "Q": "deque", "S": "set", "R": "array"}
_FAMILIES |= dict.fromkeys("DCOG", "dict")


class Form:
    skeleton_number: int

    def __init__(self, pattern: Any) -> None:
        self.pattern, self.sort = pattern, FLAT
        self.head: Any = (
            (pattern,) if isinstance(pattern, str) else pattern[: HEADS.get(pattern[0], 2)]
        )
        if self.head[0] == "*":
            self.head, self.sort = pattern[1:], _SORTS[pattern[1]]
        self.letter = letter = self.head[0]
        self.family = _FAMILIES.get(letter, self.head[-1] if letter == "E" else "other value")
        self.parts: tuple[tuple[Form, int], ...] = ()  # each with its first leaf
        self.leaves, self.reals, self.texts = int(letter != "n"), int(letter == "f"), 0
        self.skeleton: Any = "number" if letter in "bif" else self.head
        self.traits = {"E": LOOSE, "n": LOOSE, "S": UNORDERED, "C": COUNTS}.get(letter, 0)
        if letter in "sxE":
            self.texts = 1
        elif letter == "G" and self.head[1] != "None":
            self.traits = DEFAULTS
        elif letter == "R":
            self.dtype, self.axes = np.dtype(self.head[1]), int(self.head[2])
            self.reals = int(self.dtype.kind == "f")
        elif letter in HEADS and self.sort == FLAT:
            self._take_parts([*map(form_for, pattern[len(self.head) :])])
        self.width, self.tag = 1 + self.leaves, len(BY_TAG)

    def _take_parts(self, parts: list[Form]) -> None:
        self.leaves, self.skeleton = 0, ("T", *(part.skeleton for part in parts))
        for part in parts:
            self.parts += ((part, self.leaves),)
            self.reals |= part.reals << self.leaves
            self.texts |= part.texts << self.leaves
            self.traits |= part.traits
            self.leaves += part.leaves
        if self.leaves > MOST_LEAVES or any(part.sort != FLAT for part in parts):
            raise ValueError("a tuple's pattern is too long, or holds a container")


def is_known(pattern: Any) -> bool:
    return pattern in _by_pattern


@constant
def form_for(pattern: Any) -> Form:
    found = _by_pattern.get(pattern)
    if found is None:
        with _lock:
            found = _by_pattern.get(pattern) or _entered(Form(pattern))
    return found


def _entered(form: Form) -> Form:
    if form.tag == _MOST_FORMS:
        raise ValueError(f"containers hold over {_MOST_FORMS:,} different sorts of value")
    form.skeleton_number = _skeletons.setdefault(form.skeleton, len(_skeletons) + 1)
    about = form.width, form.sort, form.reals, form.texts, form.skeleton_number, form.traits
    facts[form.tag * FACTS : form.tag * FACTS + len(about)] = about
    BY_TAG.append(form)
    _by_pattern[form.pattern] = form
    return form


# The usual ones have the same tags in every process, so that cached machine code is found again.
NONE, BOOL, INT, FLOAT, TEXT, AGENT, SPELT = map(form_for, "nbifsax")
LIST, DEQUE, DICT, COUNTER, SET = (form_for(("*", letter)) for letter in "LQDCS")
for _axes in (1, 2, 3):
    for _leaf, _dtype in (("i", "int64"), ("f", "float64")):
        for _pattern in (("V", *_leaf * _axes), ("T", *_leaf * _axes), ("*", "R", _dtype, _axes)):
            form_for(_pattern)
