"""What every view has, and one that has become a front for an ordinary container."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from sandbox.behaviour.lending import Finish, Lent
from sandbox.compiler.runtime.markers import compiling, interpreted, refuse, unchecked
from sandbox.engine.store.containers import thaw
from sandbox.engine.store.heap.changes import ITSELF
from sandbox.engine.store.heap.forms import Form
from sandbox.engine.store.heap.memory import LENGTH
from sandbox.engine.store.heap.storing import InHeap, frozen_at
from sandbox.space.vec import Vec

_set_class = object.__dict__["__class__"].__set__


class View(InHeap):
    """`_owner` is the row of its field, and `_path` the keys that lead to it from there."""

    PARTS = ("_access", "_form", "_shape", "_side", "_at", "_owner", "_path")
    __slots__ = (*PARTS, "_copy")
    _access: Any
    _form: Form
    _side: int  # 1 if it is in the heap's second copy
    _path: Any
    _copy: Any

    def __init__(self, *parts: Any) -> None:
        self._access, self._form, self._shape, self._side, self._at, self._owner, self._path = parts

    @property
    @unchecked
    def _base(self) -> int:
        return self._side * self._access.heap.seen

    @unchecked
    def _word(self, which: int) -> int:
        heap = self._access.heap
        return heap.words[self._side * heap.seen + self._at + which]

    def _note(self, part: int) -> None:
        self._access.note(self._shape, self._owner, self._path, part)

    def _read_all(self) -> None:
        self._note(ITSELF)

    def _beneath(self, key: Any) -> Any:
        return (*self._path, key) if self._access.shared else ()

    def _note_item(self, key: Any) -> None:
        self._access.note(self._shape, self._owner, self._beneath(key), ITSELF)

    def _item(self, at: int, key: Any, noting: bool) -> Any:
        access, shape = self._access, self._shape.inner(False)
        path = (*self._path, key) if access.shared else ()
        return access.item(shape, self._side, at, self._owner, path, noting)

    def __len__(self) -> int:
        self._read_all()
        return self._word(LENGTH)

    # Only Python comes below here.

    __hash__ = None  # type: ignore[assignment]

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self.stands_for

    def _is_current(self) -> bool:
        return self._access.views.get(self._access.key(self._at, self._owner, self._shape)) is self

    def _frozen(self) -> Any:
        access = self._access
        access.before_copying(self)
        return frozen_at(access.arena, self._base, self._at, access.strings)

    def _thawed(self) -> Any:
        meanings = self._access.meanings
        return thaw(self._frozen(), meanings.agent, meanings)

    def _plain(self) -> Any:
        """A shallow copy."""
        raise NotImplementedError

    def _children(self) -> Any:
        """The key and the address of each container in it."""
        return ()

    def _lend(self, finishes: list[Finish]) -> Any:
        return self._access.lend(self, finishes)

    def _detach(self, real: Any) -> None:
        self._copy = real
        _set_class(self, Detached)

    def __copy__(self) -> Any:
        return self._plain()

    def __deepcopy__(self, memo: Any) -> Any:
        return self._thawed()

    def __reduce_ex__(self, protocol: Any) -> Any:
        return copy.copy, (self._thawed(),)

    def __repr__(self) -> str:
        return repr(self._plain())

    @interpreted
    def _through_copy(self, name: str, changes: bool, /, *arguments: Any, **keywords: Any) -> Any:
        plain = self._plain()
        if name in ("__add__", "__mul__", "__imul__") and works_item_by_item(arguments[0]):
            result = getattr(operator, name)(plain, plain_of(arguments[0]))
            changes = changes and result is plain
        else:
            result = getattr(plain, name)(*map(plain_of, arguments), **keywords)
        if changes and result is not NotImplemented:
            self._access.overwrite(self, plain)
        return self if changes and result is plain else result


def works_item_by_item(operand: Any) -> bool:
    """Python asks such an operand before a list, so even `+=` gives a sum, and does not extend."""
    if isinstance(operand, (np.ndarray, Vec)):
        return True
    return not compiling() and isinstance(operand, (np.number, np.bool_))


def plain_of(value: Any) -> Any:
    return value._plain() if isinstance(value, Lent) else value  # type: ignore[attr-defined]


def by_copy(reading: str, changing: str) -> Callable[[Any], Any]:
    """Give a class these methods, which work on a copy of the whole and do not compile."""

    def method_for(name: str, changes: bool, sort: str) -> Any:
        what = "this operator" if name.startswith("_") else f".{name}()"
        what = "ordering, as sorting does," if name[2:4] in ("lt", "le", "gt", "ge") else what
        refusal = f"{what} does not compile on a {sort} in a field; write it out with a loop"

        def method(self: View, *arguments: Any, **keywords: Any) -> Any:
            refuse(refusal)
            return self._through_copy(name, changes, *arguments, **keywords)

        return method

    def decorate(cls: Any) -> Any:
        for names, changes in ((reading, False), (changing, True)):
            for name in names.split():
                setattr(cls, name, method_for(name, changes, cls.stands_for.__name__))
        return cls

    return decorate


class Detached(View):
    """Its `_copy` is what code changes, and is stored again if the view's call is still running."""

    __slots__ = ()

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._copy.__class__

    def _frozen(self) -> Any:
        return self._access.frozen(self._copy)

    def _plain(self) -> Any:
        return copy.copy(self._copy)

    def _lend(self, finishes: list[Finish]) -> Any:
        return self._copy

    def _cells(self, indices: Any) -> Any:
        return self._copy.take(indices)

    def _put_cells(self, indices: Any, values: Any) -> None:
        self._copy.put(indices, values)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._copy, name)


def _forwarding(function: Callable[..., Any], reflected: bool = False) -> Any:
    def forward(self: Detached, *arguments: Any) -> Any:
        given = [self._copy, *arguments]
        result = function(*given[::-1] if reflected else given)
        return self if result is self._copy else result

    return forward


for _function in (len, iter, reversed, repr):
    setattr(Detached, f"__{_function.__name__}__", _forwarding(_function))
for _name in ("getitem", "setitem", "delitem", "contains", "eq", "ne", "lt", "le", "gt", "ge"):
    setattr(Detached, f"__{_name}__", _forwarding(getattr(operator, _name)))
for _name in ("add", "sub", "mul", "and", "or", "xor"):
    setattr(Detached, f"__{_name}__", _forwarding(getattr(operator, f"__{_name}__")))
    setattr(Detached, f"__r{_name}__", _forwarding(getattr(operator, f"__{_name}__"), True))
    setattr(Detached, f"__i{_name}__", _forwarding(getattr(operator, f"__i{_name}__")))
