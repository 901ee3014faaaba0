"""Handing a key or a value to the kernels, in either tier.

Python goes by way of the frozen form. Machine code knows a value's types, and writes its words.
"""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict, deque
from typing import Any

import numpy as np

from sandbox.behaviour.lending import Lent
from sandbox.behaviour.own_classes import class_name
from sandbox.compiler.library import hashed
from sandbox.compiler.library.arrays.ndarray import NdArray
from sandbox.compiler.library.tuples import ListedTuple
from sandbox.compiler.runtime.markers import (
    as_word,
    compiling,
    constant,
    declare,
    declared,
    first_time,
    give_away,
    hand_over,
    interpreted,
    refuse,
    scalars_in,
    unchecked,
)
from sandbox.compiler.runtime.records import Compound
from sandbox.engine.store.containers import AgentSequence, AnyAgent, freeze
from sandbox.engine.store.heap import forms, streams
from sandbox.engine.store.heap.forms import Form, form_for
from sandbox.engine.store.heap.frozen import StreamReader, array_written, as_key, written
from sandbox.engine.store.heap.memory import (
    KEY,
    OWN,
    PATH_END,
    STREAMED,
    TWINNED,
    VALUE,
    Arena,
    Heap,
)
from sandbox.engine.store.heap.shapes import Shape
from sandbox.engine.store.named.factories import factory_name
from sandbox.engine.store.named.members import MEMBERS
from sandbox.engine.store.named.vocabulary import Vocabulary
from sandbox.space.vec import Vec

_MOST_WITHIN = 24  # leaves of a tuple of any length, inside another
_TAGS: dict[Any, int] = {}  # by the classes of a value and its parts
CHANGEABLE = (list, dict, set, deque, np.ndarray, AgentSequence)


class InHeap(Compound, Lent):
    """A container in the heap, as code has it."""

    __slots__ = ()
    _access: Any
    _form: Form
    _shape: Shape
    _at: int
    _owner: int

    @property
    def _base(self) -> int:
        raise NotImplementedError

    def _is_current(self) -> bool:
        raise NotImplementedError

    def _read_all(self) -> None:
        raise NotImplementedError


@unchecked
def is_stored_at(value: Any, heap: Heap, at: int, shared_by: int | None = None) -> bool:
    """Whether it is the very container that is there, as after `+=`. A shared one has a row."""
    if isinstance(value, np.ndarray):
        value = _whole_of(value)
    if not isinstance(value, InHeap) or value._access.heap is not heap:
        return False
    if value._owner != shared_by if value._access.shared else shared_by is not None:
        return False
    words, at = heap.words, value._base + at
    same = words[at] == value._form.tag and words[at + OWN] == value._at
    return same and (compiling() or value._is_current())


def _whole_of(array: Any) -> Any:
    """The stored cells that it has all of, in their order; or None."""
    if not compiling():
        return array._whole() if isinstance(array, Lent) else None  # type: ignore[attr-defined]
    if not isinstance(array.cells, InHeap):
        return None
    whole = array.cells._array()  # type: ignore[attr-defined]
    return array.cells if (array.shape, array.strides) == (whole.shape, whole.strides) else None


def stored(arena: Arena, value: Any, strings: Vocabulary) -> int:
    """The address of a copy of it."""
    if compiling():
        arena.status[STREAMED] = 0
        _emit(arena, value, strings, None)
    else:
        fill_stream(arena, _stream_of(value, strings))
    return arena.run(streams.read_in, 0, 0)


def put_value(
    arena: Arena, value: Any, strings: Vocabulary, depth: int, into: Shape | None
) -> None:
    """`into` is where Python would go on sharing a container with the code that gave it."""
    if not compiling():
        if _put_plain(arena.item, VALUE, value, strings):
            return
        words = _stream_of(value, strings)
        if forms.BY_TAG[words[0]].sort == forms.FLAT:
            _copy_in(arena.item, VALUE, words)
            return
        fill_stream(arena, words)
    elif isinstance(value, CHANGEABLE):
        arena.status[STREAMED] = 0
        _emit(arena, value, strings, into)
    else:
        _put_flat(arena.item, VALUE, value, strings)
        return
    arena.run(streams.read_in, depth, 0)


def put_key(arena: Arena, key: Any, strings: Vocabulary) -> Form | None:
    """Returns its form, where machine code knows that."""
    if not compiling():
        if not _put_plain(arena.item, KEY, key, strings):
            hash(key)
            _copy_in(arena.item, KEY, written(as_key(freeze(key, strings)), strings.code))
    elif isinstance(key, CHANGEABLE):
        raise TypeError
    elif isinstance(key, ListedTuple):
        _put_flat(arena.item, KEY, key, strings)
    else:
        form, _ = _put_leaves(arena.item, KEY + 1, key, strings)
        arena.item[KEY] = form.tag
        return form
    return None


@unchecked
def put_path(arena: Arena, keys: Any, strings: Vocabulary) -> None:
    at = 0
    if compiling():
        for key in keys:
            at += _put_flat(arena.path, at, key, strings)
    else:
        for key in keys:
            _copy_in(arena.path, at, words := written(freeze(key, strings), strings.code))
            at += len(words)
    arena.status[PATH_END] = at


# In Python


def _stream_of(value: Any, strings: Vocabulary) -> Any:
    if is_plain_array(value) and strings.semantics > 1:
        return array_written(np.asarray(value))
    return written(freeze(value, strings), strings.code)


def is_plain_array(value: Any) -> bool:
    """Whether it need not be frozen, which takes long for a large one."""
    return value.__class__ is np.ndarray and value.dtype.kind in "biuf" and value.itemsize <= 8


def _put_plain(words: memoryview, at: int, value: Any, strings: Vocabulary) -> bool:
    """A quicker way for numbers, strings and small tuples of them. Returns whether it is one."""
    try:
        types, _ = _plain_leaves(words, at + 1, value, strings)
    except (TypeError, ValueError):  # the second, for an int beyond 64 bits
        return False
    words[at] = _TAGS.get(types) or _TAGS.setdefault(types, _form_of_types(types).tag)
    return True


def _plain_leaves(
    words: memoryview, at: int, value: Any, strings: Vocabulary, depth: int = 0
) -> tuple[Any, int]:
    cls = type(value)
    if cls is int or cls is float or cls is str:
        words[at] = value if cls is int else as_word(value) if cls is float else strings.code(value)
        return cls, at + 1
    if (cls is not tuple and cls is not Vec) or len(value) > 4 or depth > 1:
        raise TypeError
    types = [cls]
    for part in value:
        if type(part) is int:
            words[at], at, own = part, at + 1, int
        else:
            own, at = _plain_leaves(words, at, part, strings, depth + 1)
        types.append(own)
    return tuple(types), at


@constant
def _form_of_types(types: Any) -> Form:
    if not isinstance(types, tuple):
        return {bool: forms.BOOL, int: forms.INT, float: forms.FLOAT, str: forms.TEXT}[types]
    parts = [_form_of_types(each).pattern for each in types[1:]]
    return form_for((*_empty_tuple_form(types[0]).pattern, *parts))


def _copy_in(target: memoryview, at: int, words: list[int]) -> None:
    for at, word in enumerate(words, at):  # noqa: B020
        target[at] = word


def fill_stream(arena: Arena, words: Any) -> None:
    if len(words) > len(arena.stream):
        arena.stream = np.array(words, np.int64).data
    elif type(words) is np.ndarray:
        arena.stream[: len(words)] = words.data
    elif len(words) > 24:
        np.asarray(arena.stream)[: len(words)] = words
    else:
        _copy_in(arena.stream, 0, [*map(int, words)])
    arena.status[STREAMED] = len(words)


@interpreted
def frozen_at(arena: Arena, base: int, at: int, strings: Vocabulary) -> Any:
    arena.status[STREAMED] = 0
    arena.run(streams.write_out, base, at)
    words = arena.stream[: arena.status[STREAMED]].tolist()
    return next(iter(StreamReader(words, forms.BY_TAG, strings)))


# In machine code


@unchecked
def _put_flat(words: memoryview, at: int, value: Any, strings: Vocabulary) -> int:
    """Returns its width."""
    if isinstance(value, ListedTuple):
        item, end = _put_alike(words, at + 1, value, strings, forms.MOST_LEAVES)
        words[at] = _tag_of_tuple(item, len(value))
    else:
        form, end = _put_leaves(words, at + 1, value, strings)
        words[at] = form.tag
    return end - at


@unchecked
def _put_leaves(words: memoryview, at: int, value: Any, strings: Vocabulary) -> tuple[Form, int]:
    classes, leaves = scalars_in(value)
    if classes is not None and len(leaves) <= forms.MOST_LEAVES - _MOST_WITHIN:
        for leaf in leaves:
            words[at], at = leaf, at + 1
        return _form_of_types(classes), at
    if value is None:
        return forms.NONE, at
    if isinstance(value, ListedTuple):
        item, at = _put_alike(words, at, value, strings, _MOST_WITHIN)
        return _form_of_tuple(item, len(value)), at
    if isinstance(value, (tuple, *MEMBERS)) and _is_constant(value):
        form, leaves = _flat_constant(value, strings)
        if form is None:
            refuse("this tuple does not compile in a field; use a list")
        for leaf in leaves:
            words[at], at = leaf, at + 1
        return form, at
    if isinstance(value, tuple):
        form = _empty_tuple_form(type(value))
        for part in value:
            own, at = _put_leaves(words, at, part, strings)
            form = _followed_by(form, own)
        return form, at
    if isinstance(value, AnyAgent):
        words[at] = value.id
        return forms.AGENT, at + 1
    if isinstance(value, (*CHANGEABLE, frozenset)):
        refuse("a stored tuple compiles only with no container in it; use separate fields")
    raise TypeError


@constant
def _is_constant(value: Any) -> bool:
    return not compiling()


@constant
def _flat_constant(value: Any, strings: Vocabulary) -> tuple[Any, tuple[int, ...]]:
    tag, *leaves = written(freeze(value, strings), strings.code)
    return forms.BY_TAG[tag] if forms.BY_TAG[tag].sort == forms.FLAT else None, tuple(leaves)


@unchecked
def _put_alike(
    words: memoryview, at: int, items: Any, strings: Vocabulary, most: int
) -> tuple[Form, int]:
    """Returns the one form that they have. Any other tuple is left to Python."""
    form, _ = _put_leaves(words, at, items[0], strings)
    if len(items) * form.leaves > most:
        raise OverflowError
    for item in items:
        own, at = _put_leaves(words, at, item, strings)
        if own.tag != form.tag:
            raise TypeError
    return form, at


def _tag_of_tuple(item: Form, length: int) -> int:
    return _tuple_tags(item)[length]


@constant
def _tuple_tags(item: Form) -> tuple[int, ...]:
    most = forms.MOST_LEAVES // max(item.leaves, 1)
    return tuple(_repeated(item, length).tag for length in range(most + 1))


def _form_of_tuple(item: Form, length: int) -> Form:
    """Within another tuple, each length needs code of its own."""
    for form in _short_tuples(item):
        if len(form.parts) == length:
            return form
    raise OverflowError


@constant
def _short_tuples(item: Form) -> tuple[Form, ...]:
    return tuple(
        _repeated(item, n) for n in range(1, min(12, _MOST_WITHIN // max(item.leaves, 1)) + 1)
    )


def _repeated(item: Form, length: int) -> Form:
    return form_for(("T", *[item.pattern] * length))


@constant
def _empty_tuple_form(cls: Any) -> Form:
    if hasattr(cls, "_fields"):
        return form_for(("N", class_name(cls), " ".join(cls._fields)))
    return form_for(("V" if issubclass(cls, Vec) else "T",))


def _followed_by(form: Form, part: Form) -> Form:
    """Compiled once for each form that they may have."""
    if form.leaves + part.leaves > forms.MOST_LEAVES - _MOST_WITHIN:
        raise OverflowError
    return _longer(form, part)


@constant
def _longer(form: Form, part: Form) -> Form:
    return form_for((*form.pattern, part.pattern))


@unchecked
def _opening(arena: Arena, form: Form, count: int, setting: int) -> None:
    at, stream = arena.extend_stream(streams.OPENING), arena.stream
    stream[at], stream[at + 1], stream[at + 2] = form.tag, count, setting


@unchecked
def _emit(arena: Arena, value: Any, strings: Vocabulary, into: Shape | None) -> None:
    if isinstance(value, InHeap):
        value._read_all()
        arena.run(streams.write_out, value._base, value._at)
        _note_twins(arena, value, into)
        return
    if isinstance(value, np.ndarray):
        _emit_array(arena, value)
    elif isinstance(value, dict):
        _opening(arena, _dict_form(value), len(value), -1)
        if isinstance(value, defaultdict) and value.default_factory is not None:
            if not isinstance(value.default_factory, type) and first_time():
                hand_over()  # for Python to refuse one that may vary
            _emit(arena, value.default_factory(), strings, None)
        for key, item in value.items():
            _emit(arena, key, strings, None)
            _emit(arena, item, strings, into)
    elif isinstance(value, set):
        _opening(arena, forms.SET, len(value), -1)
        for key in hashed.keys(value) if hashed.is_local(value) else value:
            _emit(arena, key, strings, None)
            arena.stream[arena.extend_stream(1)] = forms.NONE.tag
    elif isinstance(value, CHANGEABLE):
        if isinstance(value, deque):
            _opening(arena, forms.DEQUE, len(value), -1 if value.maxlen is None else value.maxlen)
        else:
            _opening(arena, forms.LIST, len(value), -1)
        for item in value:
            _emit(arena, item, strings, into)
    else:
        at = arena.extend_stream(1 + forms.MOST_LEAVES)
        arena.status[STREAMED] = at + _put_flat(arena.stream, at, value, strings)
    if isinstance(value, np.ndarray) and isinstance(cells := value.cells, InHeap):  # type: ignore[attr-defined]
        _note_twins(arena, cells, into)
    elif into is not None and (not isinstance(value, np.ndarray) or declared(NdArray)):
        give_away(value)


@unchecked
def _note_twins(arena: Arena, source: InHeap, into: Shape | None) -> None:
    """To Python, a stored container and its copy in another are one until the call ends."""
    if into is not None and not source._access.shared:
        declare(source._shape, TWINNED)
        declare(into, TWINNED)
        arena.status[TWINNED] = arena.running[0] + 1


@unchecked
def check_not_twinned(arena: Arena, shape: Shape) -> None:
    """Before machine code changes a container there."""
    for each in shape.lineage:
        if declared(each, TWINNED) and arena.status[TWINNED] == arena.running[0] + 1:
            hand_over()


@unchecked
def _emit_array(arena: Arena, array: Any) -> None:
    form = _array_form(array.dtype, len(array.shape))
    count, stream = form.axes + array.size, arena.stream
    at = arena.extend_stream(streams.OPENING + count)
    for word in (form.tag, count, -1, *array.shape):
        stream[at], at = word, at + 1
    for number in array.elements():
        stream[at], at = as_word(number) if form.reals else number, at + 1


@constant
def _array_form(dtype: Any, axes: int) -> Form:
    return form_for(("*", "R", dtype.name, axes))


def _dict_form(table: Any) -> Form:
    if isinstance(table, OrderedDict):
        refuse("a new OrderedDict does not compile; a dict keeps its order too")
    if not isinstance(table, defaultdict):
        return forms.COUNTER if isinstance(table, Counter) else forms.DICT
    factory = table.default_factory
    return _defaults_form(factory if factory is None or isinstance(factory, type) else ...)


@constant
def _defaults_form(factory: Any) -> Form:
    return form_for(("*", "G", "" if factory is ... else factory_name(factory)))
