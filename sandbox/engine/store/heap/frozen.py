"""From a frozen value to a stream, and back."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from sandbox.behaviour.runtime import rank
from sandbox.compiler.runtime.markers import as_real, as_word
from sandbox.engine.store.containers import GoneAgent, thaw
from sandbox.engine.store.heap import forms
from sandbox.engine.store.heap.forms import DEFAULTS, FLAT, HEADS, RAW, SEQUENCE, Form, form_for

Code = Callable[[str], int]
_CHANGEABLE = frozenset("LQDCOGSR")
_MANY = 32
_ONE_LEAF = {float: forms.FLOAT.tag, bool: forms.BOOL.tag, int: forms.INT.tag}


def _pattern(frozen: Any, leaves: list[int], code: Code) -> Any:
    """Adds its leaves. Returns None if it is not flat."""
    cls = type(frozen)
    if cls is float:
        leaves.append(as_word(frozen))
        return "f"
    if cls is int or cls is bool:
        leaves.append(+frozen)
        return "b" if cls is bool else "i" if -(1 << 63) <= frozen < 1 << 63 else None
    if cls is str:
        leaves.append(code(frozen))
        return "s"
    if frozen is None:
        return "n"
    letter = frozen[0]
    if letter == "A":
        leaves.append(frozen[1])
        return "a"
    if letter == "E":
        leaves.append(code(f".{frozen[2]}"))  # as a field of members has it
        return "E", frozen[1]
    if letter not in HEADS or len(frozen) > forms.MOST_LEAVES + HEADS[letter]:
        return None
    parts = [_pattern(each, leaves, code) for each in frozen[HEADS[letter] :]]
    return None if None in parts else (*frozen[: HEADS[letter]], *parts)


def can_change(frozen: Any) -> bool:
    if not isinstance(frozen, (tuple, list)):
        return False
    return frozen[0] in _CHANGEABLE or any(map(can_change, frozen[1:]))


def as_key(frozen: Any) -> Any:
    """Keys are compared by their spelling, and equal complex numbers have several."""
    if isinstance(frozen, (tuple, list)):
        if frozen[0] == "Z":
            raise TypeError("a stored dict or set cannot have a complex number as a key; use a Vec")
        for part in frozen:
            as_key(part)
    return frozen


def written(frozen: Any, code: Code, out: list[int] | None = None) -> list[int]:
    """Its stream, added to `out`."""
    out = [] if out is None else out
    if (tag := _ONE_LEAF.get(type(frozen))) and (tag != forms.INT.tag or abs(frozen) < 1 << 62):
        out += tag, as_word(frozen) if tag == forms.FLOAT.tag else +frozen
        return out
    leaves: list[int] = []
    pattern = _pattern(frozen, leaves, code)
    roomy = len(forms.BY_TAG) < forms.MOST_FLAT_FORMS or forms.is_known(pattern)
    if pattern and len(leaves) <= forms.MOST_LEAVES and roomy:
        out += form_for(pattern).tag, *leaves
    elif not can_change(frozen):
        out += forms.SPELT.tag, code(json.dumps(frozen))
    elif frozen[0] == "R":
        shape = [int(size) for size in frozen[2].split(",") if size]
        out += array_written(np.array(frozen[3:], frozen[1]).reshape(shape)).tolist()
    else:
        _write_container(frozen, code, out)
    return out


def _write_container(frozen: Any, code: Code, out: list[int]) -> None:
    letter = frozen[0]
    head = {"G": 2, "N": 3}.get(letter, 1)
    form, items = form_for(("*", *frozen[:head])), frozen[head + (letter in "GQ") :]
    maxlen = frozen[1] if letter == "Q" and frozen[1] is not None else -1
    out += form.tag, len(items) // (2 if letter in "DCOG" else 1), maxlen
    if form.traits & DEFAULTS:
        written(frozen[2], code, out)
    if form.sort == SEQUENCE and len(items) > _MANY and _write_numbers(items, out):
        return
    for i, item in enumerate(items):
        is_key = letter == "S" or (letter in "DCOG" and i % 2 == 0)
        written(as_key(item) if is_key else item, code, out)
        if letter == "S":
            out.append(forms.NONE.tag)


def _write_numbers(items: Sequence[Any], out: list[int]) -> bool:
    """All at once, if they are all ints or all floats."""
    classes = set(map(type, items))
    if classes != {float} and not (classes == {int} and max(map(abs, items)) < 1 << 63):
        return False
    words = [_ONE_LEAF[classes.pop()]] * (2 * len(items))
    words[1::2] = as_words(np.array(items)).tolist()
    out += words
    return True


def array_written(array: np.ndarray) -> np.ndarray:
    return np.concatenate((_opening(array.dtype, array.shape), as_words(array.ravel())))


@lru_cache(maxsize=64)
def _opening(dtype: np.dtype[Any], shape: tuple[int, ...]) -> np.ndarray:
    tag = form_for(("*", "R", dtype.name, len(shape))).tag
    return np.array([tag, len(shape) + math.prod(shape), -1, *shape], np.int64)


def as_words(numbers: np.ndarray) -> np.ndarray:
    wide = numbers.astype(np.float64 if numbers.dtype.kind == "f" else np.int64)
    return wide.view(np.int64)


def as_numbers(words: np.ndarray, dtype: np.dtype[Any]) -> np.ndarray:
    return (words.view(np.float64) if dtype.kind == "f" else words).astype(dtype)


class StreamReader:
    """Gives the frozen value of each item in turn."""

    def __init__(self, words: list[int], by_tag: Sequence[Form], strings: Sequence[str]) -> None:
        self._words, self._at, self._forms, self._strings = words, 0, by_tag, strings

    def __iter__(self) -> Iterator[Any]:
        while self._at < len(self._words):
            yield self._item()

    def _take(self, count: int) -> list[int]:
        self._at += count
        return self._words[self._at - count : self._at]

    def _item(self) -> Any:
        form = self._forms[self._words[self._at]]
        self._at += 1
        if form.sort == FLAT:
            return self._flat(form)
        (count, maxlen), letter, head = self._take(2), form.letter, form.head
        if form.sort == RAW:
            raw = np.array(self._take(count), np.int64)
            shape = ",".join(map(str, raw[: form.axes].tolist()))
            return "R", head[1], shape, *as_numbers(raw[form.axes :], form.dtype).tolist()
        if letter == "G":
            head += (self._item() if form.traits & DEFAULTS else None,)
        elif letter == "Q":
            head += (maxlen if maxlen >= 0 else None,)
        count *= 1 if form.sort == SEQUENCE else 2
        items = self._numbers(count) or [self._item() for _ in range(count)]
        if letter == "S":
            items = sorted(items[::2], key=lambda each: rank(thaw(each, GoneAgent)))
        return *head, *items

    def _numbers(self, count: int) -> list[Any]:
        """The next items all at once, if they are all ints or all floats."""
        at, words = self._at, self._words
        form = self._forms[words[at]] if count else forms.NONE
        if form.letter not in "if" or len(set(words[at : at + 2 * count : 2])) > 1:
            return []
        leaves = self._take(2 * count)[1::2]
        return leaves if form is forms.INT else np.array(leaves, np.int64).view(float).tolist()

    def _flat(self, form: Form) -> Any:
        letter = form.letter
        if letter in HEADS:
            return *form.head, *[self._flat(part) for part, _ in form.parts]
        if letter == "n":
            return None
        word = self._words[self._at]
        self._at += 1
        if letter in "ifb":
            return word if letter == "i" else as_real(word) if letter == "f" else bool(word)
        if letter == "a":
            return "A", word
        text = self._strings[word]
        return text if letter == "s" else (*form.head, text[1:]) if letter == "E" else unspelt(text)


def unspelt(text: str) -> Any:
    def tuples(value: Any) -> Any:
        return tuple(map(tuples, value)) if isinstance(value, list) else value

    return tuples(json.loads(text))
