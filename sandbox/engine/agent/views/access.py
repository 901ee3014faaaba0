"""Turning an item's words into a value or a view. Both tiers run this."""

from __future__ import annotations

import sys
from typing import Any, ClassVar

from sandbox.compiler.runtime.markers import as_real, compiling, constant, refuse, unchecked
from sandbox.engine.agent.views import lists, tables
from sandbox.engine.agent.views.arrays import CellsView
from sandbox.engine.agent.views.base import Detached, View
from sandbox.engine.store import field_types as types
from sandbox.engine.store.containers import freeze, thaw
from sandbox.engine.store.heap import forms
from sandbox.engine.store.heap.changes import ITSELF
from sandbox.engine.store.heap.forms import FLAT, RAW, Form
from sandbox.engine.store.heap.frozen import unspelt
from sandbox.engine.store.heap.memory import ELEMENTS, LENGTH, OWN, STRIDE
from sandbox.engine.store.heap.shapes import Shape
from sandbox.engine.store.heap.storing import frozen_at
from sandbox.space.vec import Vec, new

_CLASSES: dict[str, tuple[Any, Any]] = {  # one's own, and a shared one
    "L": (lists.ListView, lists.SharedListView),
    "Q": (lists.DequeView, lists.SharedDequeView),
    "D": (tables.DictView, tables.SharedDictView),
    "G": (tables.DefaultDictView, tables.SharedDefaultDictView),
    "O": (tables.OrderedDictView, tables.SharedOrderedDictView),
    "C": (tables.CounterView, tables.SharedCounterView),
    "S": (tables.SetView, tables.SetView),
    "R": (CellsView, CellsView),
}
for _cls in (each for letter in "LQDGOCS" for each in _CLASSES[letter]):
    _cls.__name__ = _cls.stands_for.__name__  # for Python's own messages


class Access:
    """How some code reaches containers. Its subclasses say what a change does."""

    shared: ClassVar[bool]

    def __init__(self, meanings: types.Meanings) -> None:
        self.meanings, self.strings = meanings, meanings.strings
        self.heap, self.arena = meanings.strings.heap, meanings.strings.arena
        self.views: dict[Any, View] = {}  # that Python has made for this call
        self._unspelt: dict[str, Any] = {}

    def note(self, shape: Shape, owner: int, path: Any, part: int) -> None:
        """A read."""

    def note_cells(self, cells: View, indices: Any) -> None: ...

    @unchecked
    def item(self, shape: Shape, side: int, at: int, owner: int, path: Any, noting: bool) -> Any:
        """Going through a container to reach its items is not yet a read."""
        tag = self.heap.words[side * self.heap.seen + at]
        if not compiling():
            form = forms.BY_TAG[tag]
            if form not in shape.forms:
                shape.learn(form)
            if form.sort == FLAT and not (noting and self.shared):
                return self._flat(form, side * self.heap.seen + at + 1)
            return self._as(form, shape, side, at, owner, path, noting)
        if shape.refusal:
            refuse(shape.refusal)
        for form in shape.forms:
            if tag == form.tag:
                return self._as(form, shape, side, at, owner, path, noting)
        raise LookupError

    @unchecked
    def _as(
        self, form: Form, shape: Shape, side: int, at: int, owner: int, path: Any, noting: bool
    ) -> Any:
        base = side * self.heap.seen
        if form.sort == FLAT:
            if noting and self.shared:
                self.note(shape, owner, path, ITSELF)
            return self._flat(form, base + at + 1)
        header = self.heap.words[base + at + OWN]
        if compiling():
            view = _class_for(form, self.shared)(self, form, shape, side, header, owner, path)
        elif form.letter in forms.HEADS:
            return self._holding_containers(form, shape, side, header, owner, path)
        else:
            view = self._view(form, shape, side, header, owner, path)
            if type(view) is Detached:
                return view._copy if form.sort == RAW else view
        return view._array() if form.sort == RAW else view

    @unchecked
    def _flat(self, form: Form, at: int) -> Any:
        letter, words = form.letter, self.heap.words
        if letter == "i":
            return words[at]
        if letter == "f":
            return as_real(words[at])
        if letter == "s":
            return self.strings[words[at]]
        if letter == "a":
            return self.meanings.agent(words[at])
        if letter == "b":
            return words[at] != 0
        if letter == "n":
            return None
        if letter == "E":
            return _type_of_members(form).read(words, at, self.meanings)
        if letter == "x":
            return self._spelt_out(self.strings[words[at]])
        cls = self._tuple_class(form)
        return new(cls, (self._flat(part, at + first) for part, first in form.parts))

    @constant
    def _tuple_class(self, form: Form) -> Any:
        if form.letter == "N":
            return self.meanings.namedtuple(*form.head[1:])
        return Vec if form.letter == "V" else tuple

    # Only Python comes below here.

    def key(self, header: int, owner: int, shape: Shape) -> Any:
        """Fields that have never been given a value share one, until they are changed."""
        return (header, owner, shape) if self.shared else header

    def _view(self, form: Form, shape: Shape, side: int, header: int, owner: int, path: Any) -> Any:
        key = self.key(header, owner, shape)
        if (view := self.views.get(key)) is None:
            cls = _CLASSES[form.letter][self.shared]
            view = self.views[key] = cls(self, form, shape, side, header, owner, path)
        return view

    def _holding_containers(
        self, form: Form, shape: Shape, side: int, header: int, owner: int, path: Any
    ) -> Any:
        words, inner, base = self.heap.words, shape.inner(False), side * self.heap.seen
        start, stride = words[base + header + ELEMENTS], words[base + header + STRIDE]
        items = (
            self.item(inner, side, start + i * stride, owner, (*path, i) * self.shared, True)
            for i in range(words[base + header + LENGTH])
        )
        return new(self._tuple_class(form), items)

    def _spelt_out(self, text: str) -> Any:
        """A long tuple is made once, unless it has something that may die or be reloaded."""
        if (value := self._unspelt.get(text)) is None:
            value = thaw(unspelt(text), self.meanings.agent, self.meanings)
            if not any(f'["{letter}",' in text for letter in "AEN"):
                self._unspelt = dict([*self._unspelt.items(), (text, value)][-16:])
        return value

    def frozen(self, value: Any) -> Any:
        return freeze(value, self.strings)

    def end(self, keep: bool) -> None:
        """A view that code has kept becomes a copy."""
        views = self.views
        alone = max(map(sys.getrefcount, {0: object()}.values()))
        counts = zip(views, map(sys.getrefcount, views.values()), strict=True)
        try:
            for view in [views[key] for key, count in counts if count > alone]:
                if type(view) is not Detached:
                    view._detach(self._copy_of(view))
        finally:
            views.clear()

    def _copy_of(self, view: View) -> Any:
        frozen = frozen_at(self.arena, view._base, view._at, self.strings)
        return thaw(frozen, self.meanings.agent, self.meanings)


@constant
def _class_for(form: Form, shared: bool) -> Any:
    return _CLASSES[form.letter][shared]


@constant
def _type_of_members(form: Form) -> types.FieldType:
    return types.BY_NAME[f"Enum {form.head[1]}"]
