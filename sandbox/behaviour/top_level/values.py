"""The values at the top of a version's files, as part of the world's state.

Each is kept under a label: its name, led by its module's if that is a helper.
"""

from __future__ import annotations

import copy
import datetime
import decimal
import hashlib
import io
import logging
import os
import random
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import EnumType
from functools import partial
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from sandbox.behaviour.syntax.mutations import Reach
from sandbox.behaviour.top_level import contents
from sandbox.behaviour.top_level.encoding import Decoder, Encoder, Unstorable
from sandbox.behaviour.top_level.iterators import STORABLE, Undoable, needs_undoing

_CONSTANT = (ModuleType, range, slice, re.Pattern, PurePath, decimal.Decimal, np.dtype, type(...))
_CONSTANT += (datetime.date, datetime.time, datetime.timedelta, logging.Logger)  # type: ignore[assignment]
_EMPTY = contents.SCALARS | {FunctionType, ModuleType}  # they hold nothing that can be refilled
_HIDDEN = (*contents.GENERATORS, *STORABLE, defaultdict)  # merely using one changes it
_OF_GLOBAL_GENERATORS = (random.random, np.random.rand)


class EncodedValue(NamedTuple):
    first: str  # a hash of what the file gave it
    data: bytes  # as `encoding` writes it

    @property
    def changed(self) -> bool:
        return _hash(self.data) != self.first


class EncodedValues(NamedTuple):
    current: dict[str, EncodedValue]
    displaced: dict[str, EncodedValue]  # by a save that gave the name another first value, or none


@dataclass(slots=True)
class _Slot:
    holder: Any  # a module, a class, a closure's cell, or a stand-in for what cannot be rebound
    name: str
    words: tuple[str, ...]  # the names by which code would reach it
    first: bytes | None = None  # None if it cannot be stored
    first_hash: str = ""
    always_changing: bool = False  # merely using it does that
    last: tuple[Any, contents.Copies, bytes] | None = None
    named: dict[str, Any] = field(default_factory=dict)  # what is inside it, and has no encoding
    iterators: list[Undoable] = field(default_factory=list)  # in it, if it cannot be stored

    @property
    def value(self) -> Any:
        return getattr(self.holder, self.name, None)

    def bind(self, value: Any) -> None:
        setattr(self.holder, self.name, value)


class TopLevel:
    def __init__(self, file: str, reaches: Callable[[], Mapping[str, Reach]]) -> None:
        self.rebound: Callable[[Any, str], None] = lambda holder, name: None
        self.agent: Callable[[int], Any] = lambda id_: None
        self._reaches = reaches
        self._slots: dict[str, _Slot] = {}
        self._named: dict[str, Any] = {}
        self._labels: dict[int, str] = {}
        self._displaced: dict[str, EncodedValue] = {}
        folders = [os.path.dirname(os.path.dirname(file))]
        with suppress(OSError):
            folders.append(os.getcwd())
        self._folders = [os.fsencode(each) for each in folders if len(each) > 3]

    def survey(
        self, prefix: str, module: ModuleType, anew: Collection[str], objects: Collection[str] = ()
    ) -> None:
        """Take these of a module's names as just given their first values."""
        found = {
            prefix + label: slot
            for name in anew
            if not name.startswith("__") and name in vars(module)
            for label, slot in _slots_of(module, name)
        }
        stale = {prefix + name for name in anew}
        # In the order of the file, since the first name for an object is the one that stores it.
        slots = self._slots.items()
        self._slots = {k: slot for k, slot in slots if k in found or _root(k) not in stale} | found
        self._named, self._labels = {}, {}
        for label, slot in self._slots.items():
            self._name(label, slot.value)
            for name, value in slot.named.items():
                self._name(name, value)
        wrapped: dict[Any, Undoable] = {}
        for label, slot in found.items():
            if slot.words[0] in objects:
                continue  # the program's own object, which is not the world's to put back
            try:
                slot.first = self._encoded(label, slot, partial(self._learn, label, slot))
            except Unstorable:
                slot.iterators = _made_undoable(slot, wrapped)
                continue
            slot.first_hash, value = _hash(slot.first), slot.value
            if copies := [] if type(value) in _EMPTY else contents.copies_of(value):
                slot.always_changing |= any(isinstance(each, _HIDDEN) for each, _ in copies)
            slot.last = value, copies, slot.first

    def _name(self, label: str, value: Any) -> None:
        self._named[label] = value
        if type(value) in contents.SCALARS:
            return
        if _is_constant(value) or label in self._slots and _can_be_refilled(value):
            self._labels.setdefault(id(value), label)

    def _learn(self, label: str, slot: _Slot, value: Any) -> str:
        """Loading the file again makes the same constants, in the same order."""
        if not _is_constant(value):
            raise Unstorable
        name = f"{label}#{len(slot.named)}"
        slot.named[name] = value
        self._name(name, value)
        return name

    def _encoded(self, label: str, slot: _Slot, other: Callable[[Any], str]) -> bytes:
        def label_of(value: Any) -> str | None:
            found = self._labels.get(id(value))
            return None if found == label and not _is_constant(value) else found

        return Encoder(label_of, other).encode(slot.value)

    def _now(self, label: str, slot: _Slot) -> bytes | None:
        if slot.first is None:
            return None
        # Equal is not the same, as 1 and 1.0 show, so what code changes is written afresh.
        value, copies, data = slot.last or (None, [], None)
        known = data and value is slot.value and not (copies and self._reach(slot))
        if known and contents.unchanged(copies):
            return data
        try:
            return self._encoded(label, slot, _unstorable)
        except Unstorable:
            return None

    def _reach(self, slot: _Slot) -> Reach:
        if slot.always_changing:
            return Reach.INSIDE
        if type(slot.value) in contents.SCALARS and slot.words[-1] not in self._reaches():
            return Reach.NONE
        found = [self._reaches().get(word, Reach.NONE) for word in slot.words]
        return Reach.INSIDE if any(found) and found[1:] else found[0]

    @property
    def may_change(self) -> bool:
        slots = (slot for slot in self._slots.values() if not _is_constant(slot.value))
        return any(slot.first is None or self._reach(slot) for slot in slots)

    # With the world

    def _chosen(self, names: Collection[str] | None) -> Iterable[tuple[str, _Slot]]:
        slots = self._slots.items()
        return slots if names is None else [each for each in slots if _root(each[0]) in names]

    def values(self, names: Collection[str] | None = None) -> EncodedValues:
        current = {}
        for label, slot in self._chosen(names):
            if _is_constant(slot.value) or (data := self._now(label, slot)) is None:
                continue
            # A path is worked out again wherever the world is opened.
            if data != slot.first or not any(each in data[:65536] for each in self._folders):
                current[label] = EncodedValue(slot.first_hash, data)
        return EncodedValues(current, dict(self._displaced))

    def restore(self, values: EncodedValues) -> None:
        """Exactly as they were under this same code."""
        for label, slot in self._slots.items():
            self._put(label, slot, values.current.get(label))
        self._displaced = dict(values.displaced)

    def inherit(
        self,
        values: EncodedValues,
        afresh: Collection[str] = (),
        names: Collection[str] | None = None,
    ) -> None:
        """From other code or parameters. Each is kept if the file gives it the same first value."""
        displaced = dict(values.displaced)
        for label, slot in self._chosen(names):
            value, earlier = values.current.get(label), displaced.get(label)
            if not (value and value.first == slot.first_hash):
                value = (
                    displaced.pop(label) if earlier and earlier.first == slot.first_hash else None
                )
            self._put(label, slot, None if slot.words[-1] in afresh else value)
        for label, value in values.current.items():
            gone = label not in self._slots or self._slots[label].first_hash != value.first
            if gone and value.changed:
                displaced[label] = value
        self._displaced = displaced

    def _put(self, label: str, slot: _Slot, value: EncodedValue | None) -> None:
        data = value.data if value else slot.first
        # What is left out stays as it is, since it could not be had back.
        if slot.first is None or data is None or self._now(label, slot) in (None, data):
            return
        owned = self._labels.get(id(slot.value), label) == label
        into = slot.value if owned else None
        try:
            made = self.decoded(data, into)
        except KeyError:  # it held a function or class that this code lacks
            made = self.decoded(slot.first, into)
        if made is not slot.value:
            slot.bind(made)
            self.rebound(slot.holder, slot.name)
        slot.last = made, contents.copies_of(made), self._encoded(label, slot, _unstorable)

    def decoded(self, data: bytes, into: Any = None) -> Any:
        return Decoder(self._named.__getitem__, self.agent).decode(data, into)

    def way_back(self, words: Collection[str], importing: bool) -> Callable[[], None] | None:
        """What would undo a call that reaches these of the main file's names, and may import."""
        copies: contents.Copies = []
        lengths, bound, surveyed = [], [], self._slots
        iterators: list[Callable[[], None]] = []
        for label, slot in self._slots.items():
            if not (":" in label or slot.words[0] in words):
                continue
            if slot.first is None:
                iterators += [each.way_back() for each in slot.iterators]
                continue
            if not (reach := self._reach(slot)) or _is_constant(value := slot.value):
                continue
            bound.append((slot, value))
            if reach is Reach.END and isinstance(value, list):
                lengths.append((value, len(value)))
            else:
                copies += contents.copies_of(value, deep=reach is Reach.INSIDE)

        def undo() -> None:
            for undo_iterator in iterators:
                undo_iterator()
            for value, length in lengths:
                del value[length:]
            for value, held in copies:
                contents.refill(value, held)
            for slot, value in bound:
                slot.bind(value)
            for label in self._slots.keys() - surveyed.keys():
                self._put(label, self._slots[label], None)

        return undo if bound or iterators or importing else None

    def surveyed(self) -> Callable[[], None]:
        """What would undo the surveys made from now on."""
        kept = self._slots, self._named, self._labels, self._displaced

        def undo() -> None:
            self._slots, self._named, self._labels, self._displaced = kept

        return undo

    # What cannot go with the world

    def first_values(self) -> dict[str, EncodedValue]:
        slots = self._slots.items()
        return {
            label: EncodedValue(slot.first_hash, slot.first) for label, slot in slots if slot.first
        }

    @property
    def all_stored_at_first(self) -> bool:
        return all(slot.first is not None for slot in self._slots.values())

    def left_out(self) -> dict[str, Any]:
        slots = self._slots.items()
        return {label: slot.value for label, slot in slots if self._now(label, slot) is None}

    def copy_left_out(self, other: TopLevel, but: Collection[str]) -> list[str]:
        """From another loading of the same code. Returns the labels that cannot be copied."""
        values, lost = {k: v for k, v in other.left_out().items() if k not in but}, []
        # A copy refers to this loading's classes, functions and values, not to the other's.
        ours = {
            id(value): self._named[label]
            for label, value in other._named.items()
            if label in self._named and label not in values and type(value) not in contents.SCALARS
        }
        wrapped: dict[Any, Undoable] = {}
        for label, value in values.items():
            try:
                if (made := copy.deepcopy(value, ours)) is value:
                    raise Unstorable
                slot = self._slots[label]
                slot.bind(made)
                slot.iterators = _made_undoable(slot, wrapped)
                self.rebound(slot.holder, slot.name)
            except Exception:  # a file, a lock, a generator, a cache
                lost.append(label)
        return lost

    def take_open_files(self, other: TopLevel) -> None:
        """Those that it has under the same labels, and the CSV writers on them."""
        own = self.left_out()
        for label, value in other.left_out().items():
            is_file = isinstance(value, io.IOBase) or hasattr(value, "writerow")
            if is_file and type(own.get(label)) is type(value):
                self._slots[label].bind(value)

    @contextmanager
    def on_copies(self) -> Iterator[list[str]]:
        """Keep what is left out from ticks that are run again. Gives what cannot be so kept."""
        originals, used_up = self.left_out(), []
        ways_back: list[Callable[[], None]] = []
        wrapped: dict[Any, Undoable] = {}
        try:
            for label, value in originals.items():
                try:
                    self._slots[label].bind(copy.deepcopy(value))
                except Exception:  # a file, a lock, a generator
                    if isinstance(value, Iterator) and not isinstance(value, io.IOBase):
                        used_up.append(label)
                    else:
                        held = _made_undoable(self._slots[label], wrapped)
                        ways_back += [each.way_back() for each in held]
            yield used_up
        finally:
            for undo in ways_back:
                undo()
            for label, value in originals.items():
                self._slots[label].bind(value)


def _slots_of(module: ModuleType, name: str) -> Iterator[tuple[str, _Slot]]:
    """The name itself, and wherever else its class or function can keep a value."""
    value = vars(module)[name]
    yield name, _Slot(module, name, (name,))
    if type(value) in contents.SCALARS:
        return

    def fixed(label: str, held: Any, *words: str) -> tuple[str, _Slot]:
        return f"{name}.{label}", _Slot(SimpleNamespace(held=held), "held", (name, *words))

    if isinstance(value, type) and value.__module__ == module.__name__:
        for key, held in () if isinstance(value, EnumType) else vars(value).items():
            if not (key.startswith(("__", "_abc", "_field")) or hasattr(held, "__get__")):
                yield f"{name}.{key}", _Slot(value, key, (name, key))
    elif isinstance(value, FunctionType) and value.__globals__ is vars(module):
        code = value.__code__
        if vars(value) or name in code.co_names:
            yield fixed("attributes", vars(value))
        taken = code.co_varnames[: code.co_argcount][::-1]
        defaults = dict(zip(taken, (value.__defaults__ or ())[::-1], strict=False))
        for key, held in (defaults | (value.__kwdefaults__ or {})).items():
            if type(held) not in contents.SCALARS:
                yield fixed(key, held, key)
        for key, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):  # an empty cell
                if not _is_constant(cell.cell_contents):
                    slot = _Slot(cell, "cell_contents", (name, key), always_changing=True)
                    yield f"{name}.{key}", slot
    elif isinstance(value, (MethodType, BuiltinFunctionType)):
        owner = getattr(value, "__self__", None)
        shared = any(owner is getattr(each, "__self__", ...) for each in _OF_GLOBAL_GENERATORS)
        if not (owner is None or shared or _is_constant(owner)):
            label, slot = fixed("owner", owner)
            slot.always_changing = True
            yield label, slot


def _made_undoable(slot: _Slot, wrapped: dict[Any, Undoable]) -> list[Undoable]:
    """Put an `Undoable` in the place of each iterator, in the slot or in its lists and dicts."""
    found = []

    def undoable(value: Any) -> Any:
        if needs_undoing(value) and not contents.is_record(value):
            value = wrapped.setdefault(id(value), Undoable(value))
        if isinstance(value, Undoable):
            found.append(value)
        return value

    if (made := undoable(slot.value)) is not slot.value:
        slot.bind(made)
    for holder, held in contents.copies_of(slot.value):
        places = vars(holder) if contents.is_record(holder) else holder
        if isinstance(places, (dict, list)):
            for key, item in held.items() if isinstance(held, dict) else enumerate(held):
                if (made := undoable(item)) is not item:
                    places[key] = made
    return found


def _remembers_the_world(value: Any) -> bool:
    """A function under `functools.cache` that would not give the same answers if asked again."""
    function = getattr(value, "__wrapped__", None) if hasattr(value, "cache_info") else None
    if not isinstance(function, FunctionType):
        return False
    names = {*function.__code__.co_names, *function.__code__.co_varnames}
    read = (function.__globals__.get(name) for name in names)
    drawn = any(isinstance(getattr(each, "__self__", each), contents.GENERATORS) for each in read)
    return drawn or bool(names & {"me", "world", "random", "time"})


def _is_constant(value: Any) -> bool:
    cls = type(value)
    if cls in contents.SCALARS:
        return False
    if cls is FunctionType and not hasattr(value, "cache_info"):
        return True
    if contents.is_own_class(cls) or (callable(value) and _remembers_the_world(value)):
        return False
    library = cls.__module__ in ("typing", "__future__")
    return callable(value) or library or isinstance(value, _CONSTANT) or cls is object


def _can_be_refilled(value: Any) -> bool:
    sorts = (dict, set, np.ndarray, *contents.GENERATORS, *contents.SEQUENCES)
    return isinstance(value, sorts) or contents.is_record(value)


def _root(label: str) -> str:
    """Without the part that leads into a class or a function."""
    if "." not in label:
        return label
    module, colon, name = label.rpartition(":")
    return module + colon + name.partition(".")[0]


def _unstorable(value: Any) -> str:
    raise Unstorable


def _hash(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()[:16]
