"""Many containers at once, given by their addresses: copied, captured, or moved to a new heap."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from sandbox.engine.store.heap import forms, streams
from sandbox.engine.store.heap.frozen import (
    StreamReader,
    array_written,
    as_numbers,
    unspelt,
    written,
)
from sandbox.engine.store.heap.memory import (
    CELLS,
    FIRST_FREE,
    LENGTH,
    MOST_WORDS,
    STREAMED,
    Arena,
    Heap,
)
from sandbox.engine.store.named.vocabulary import Vocabulary

About = dict[str, Any]
_SMALL = 1 << 16  # words that are not worth collecting


@contextmanager
def _working_on(arena: Arena, roots: np.ndarray, stream: np.ndarray | None) -> Iterator[None]:
    before = arena.roots, arena.stream
    arena.roots, arena.status[STREAMED] = roots.data, 0
    if stream is not None:
        arena.stream, arena.status[STREAMED] = stream.data, len(stream)
    try:
        yield
    finally:
        arena.roots, arena.stream = before


def _written_out(heap: Heap, roots: np.ndarray) -> np.ndarray:
    arena = heap.arenas[0]
    with _working_on(arena, np.array(roots, np.int64), None):
        arena.stream = np.empty(heap.used + 4 * len(roots), np.int64).data  # mostly never touched
        arena.run(streams.write_out, 0, 0)
        stream = np.asarray(arena.stream)[: arena.status[STREAMED]]
        return stream.copy() if len(stream) < _SMALL else stream


def _read_in(heap: Heap, stream: np.ndarray, count: int) -> np.ndarray:
    arena, roots = heap.arenas[0], np.zeros(count, np.int64)
    if len(stream) > 4096:
        arena.reserve(min(2 * len(stream) + 8 * count, MOST_WORDS - heap.top))
    with _working_on(arena, roots, stream):
        arena.run(streams.read_in, 0, 1)
    heap.show_new()
    return roots


def copies(heap: Heap, roots: np.ndarray) -> np.ndarray:
    return _read_in(heap, _written_out(heap, roots), len(roots))


def fingerprints(heap: Heap, roots: np.ndarray) -> np.ndarray:
    with _working_on(heap.arenas[0], prints := np.array(roots, np.int64), None):
        streams.fingerprint(heap.arenas[0], 0, 0)
    return prints


def array_at(heap: Heap, header: int) -> np.ndarray:
    form, start = forms.BY_TAG[heap.words[header]], header + CELLS
    words = heap.array[start : start + heap.words[header + LENGTH]]
    return as_numbers(words[form.axes :], form.dtype).reshape(words[: form.axes])


def of_arrays(heap: Heap, arrays: list[np.ndarray]) -> np.ndarray:
    """The addresses of their copies."""
    return _read_in(heap, np.concatenate([*map(array_written, arrays)]), len(arrays))


def stacked(heap: Heap, roots: np.ndarray) -> np.ndarray | None:
    form = forms.BY_TAG[heap.array[roots[0]]] if len(roots) else None
    if form is None or form.sort != forms.RAW or (heap.array[roots] != form.tag).any():
        return None
    shapes = heap.array[roots[:, None] + CELLS + np.arange(form.axes)]
    if (shapes != shapes[0]).any():
        return None
    cells = heap.array[roots[:, None] + CELLS + form.axes + np.arange(shapes[0].prod())]
    return as_numbers(cells, form.dtype).reshape(len(roots), *shapes[0])


def _numbering(stream: np.ndarray) -> streams.Numbering:
    return streams.Numbering(stream, forms.facts[: len(forms.BY_TAG) * forms.FACTS])


def string_codes(roots: np.ndarray, strings: Vocabulary) -> np.ndarray:
    return _numbering(_written_out(strings.heap, roots)).used(len(strings))[1]


# In a capture, a tag is a place among its "forms", and a code is one among its "strings"


def pack(roots: np.ndarray, strings: Vocabulary) -> tuple[About, np.ndarray]:
    numbering = _numbering(stream := _written_out(strings.heap, roots))
    tags, codes = numbering.used(len(strings))
    patterns, tags = _in_order(tags, lambda tag: json.dumps(forms.BY_TAG[tag].pattern))
    texts, codes = _in_order(codes, strings.__getitem__)
    numbering.change(tags, codes)
    return {"count": len(roots), "forms": patterns, "strings": texts}, stream


def _in_order(numbers: np.ndarray, spell: Callable[[int], str]) -> tuple[list[str], np.ndarray]:
    """Their spellings, sorted; and by number, the place of each among those."""
    used = sorted(numbers.tolist(), key=spell)
    places = np.zeros(max(used, default=0) + 1, np.int64)
    places[used] = np.arange(len(used))
    return [*map(spell, used)], places


def _forms_in(about: About) -> list[forms.Form]:
    return [forms.form_for(unspelt(pattern)) for pattern in about["forms"]]


def unpack(about: About, values: np.ndarray, strings: Vocabulary) -> np.ndarray:
    if "forms" not in about:  # format 1 has the frozen values, as JSON
        words: list[int] = []
        for frozen in (listed := json.loads(values.tobytes())):
            written(frozen, strings.code, words)
        return _read_in(strings.heap, np.array(words, np.int64), len(listed))
    stream, tags = values.astype(np.int64), np.array([f.tag for f in _forms_in(about)], np.int64)
    codes = np.array([*map(strings.code, about["strings"])], np.int64)
    streams.Numbering(stream, forms.facts.reshape(-1, forms.FACTS)[tags]).change(tags, codes)
    return _read_in(strings.heap, stream, about["count"])


def holds_sets(about: About) -> bool:
    """Only their items can be packed in another order, as they may be in the other tier."""
    return json.dumps(forms.SET.pattern) in about.get("forms", ())


def as_json(about: About, values: np.ndarray) -> np.ndarray:
    """Packed values in one spelling, whatever their history."""
    frozen = list(StreamReader(values.tolist(), _forms_in(about), about["strings"]))
    return np.frombuffer(json.dumps(frozen).encode(), np.uint8)


# Between ticks


def collect(heap: Heap, columns: list[Any]) -> None:
    """Move what these hold to a new heap, if most of this one is garbage.

    Nothing else may have an address, nor a way back.
    """
    roots = np.concatenate([np.zeros(0, np.int64), *(column.values for column in columns)])
    with _working_on(heap.arenas[0], roots, None):
        live = streams.measure(heap.arenas[0])
    if heap.used > min(3 * live, (live + MOST_WORDS) // 2):
        _move(heap, columns, roots)
    heap.due = min(2 * max(heap.used, 2 * live), (heap.used + MOST_WORDS) // 2)
    for arena in heap.arenas:
        arena.helping = max(256, live // 8)


def is_due(heap: Heap) -> bool:
    return heap.top > _SMALL and heap.used > heap.due


def _move(heap: Heap, columns: list[Any], roots: np.ndarray) -> None:
    made = roots >= FIRST_FREE
    stream = _written_out(heap, roots[made])
    heap.clear()
    roots[made] = _read_in(heap, stream, int(made.sum()))
    for column in columns:
        count = column.table.count
        column.array[:count], column.array[count:] = roots[:count], column.type.zero
        roots = roots[count:]
