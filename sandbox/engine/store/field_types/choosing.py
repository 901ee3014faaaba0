"""Which type a value has, and what becomes of values when a field's type changes."""

from __future__ import annotations

from collections import deque
from enum import Enum
from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import constant
from sandbox.engine.store.containers import freeze, plain, refusal
from sandbox.engine.store.field_types.base import FieldType, Meanings, tidied
from sandbox.engine.store.field_types.coded import (
    AGENT,
    COLOUR,
    TEXT,
    UNSET_MEMBERS,
    Member,
    member_type,
)
from sandbox.engine.store.field_types.complex_numbers import COMPLEX
from sandbox.engine.store.field_types.container import CONTAINERS
from sandbox.engine.store.field_types.numeric import BOOL, FLOAT, INT, NUMBERS, VECTORS
from sandbox.engine.store.named.members import MEMBERS, names_of
from sandbox.engine.store.named.vocabulary import Vocabulary


class _Types(dict[str, FieldType]):
    def __missing__(self, name: str) -> FieldType:
        return member_type(name)


BY_NAME = _Types(  # every type but the enums'; a value takes the first that suits it
    (each.name, each)
    for each in (*NUMBERS, COMPLEX, TEXT, COLOUR, AGENT, *VECTORS.values(), *CONTAINERS)
)
FIXED = {"colour": COLOUR, "glyph": TEXT, "symbol": TEXT}  # every kind has these, unset at first


def prepared(value: Any, type_: FieldType | None, strings: Vocabulary) -> Any:
    """`value` as it goes into a field that has this type so far, if any."""
    tidy = type_.tidied if type_ else tidied
    if strings.semantics == 1:
        if isinstance(value := tidy(value), (Enum, deque, np.ndarray, complex)):
            raise refusal(value, plainly=True)
    elif isinstance(value, MEMBERS):
        if type_ and is_mixed(value) and (type_.fits(plain(value)) or type_ is BOOL):
            return plain(value)
        strings.note_member(value)
    elif isinstance(value, (int, float, str)):
        value = freeze(value, strings)  # which refuses a subclass
    elif not (isinstance(value, np.ndarray) and (not value.size or value.dtype.kind not in "biuf")):
        value = tidy(value)
    return value


def is_mixed(value: Any) -> bool:
    """Whether it is a member that is also a number or a string, as an IntEnum's is."""
    return isinstance(value, Enum) and isinstance(value, (int, float, str))


@constant
def unmixed(member: Any) -> Any:
    return plain(member)


def common(a: FieldType, b: FieldType) -> FieldType | None:
    """As `widened`, but a member may become its plain value, and None may be among members."""
    if a is AGENT and isinstance(b, Member) and b.unset is None:
        return b
    plains = (
        type_of(x.unset) if isinstance(x, Member) and x.unset is not None else x for x in (a, b)
    )
    return a.widened(b) or next(plains).widened(next(plains))


def converted(
    values: np.ndarray, old: FieldType, new: FieldType, strings: Vocabulary, home: str
) -> np.ndarray | None:
    """As the new type holds them, if it can hold them all."""
    meanings = Meanings(strings, int, home)
    if old.widened(new) is new:
        return values.astype(new.dtype, copy=False)
    if isinstance(old, Member) and common(old, new) is new:
        codes, each = np.unique(values, return_inverse=True)
        plains = [plain(old.member(strings[code], meanings)) for code in codes.tolist()]
        return new.encoded(plains, strings)[each] if all(map(new.fits, plains)) else None
    if not isinstance(new, Member):
        return None
    if old is AGENT:
        return None if values.any() or new.unset is not None else values
    if old is TEXT:
        return new.codes_for(np.array(strings, object)[values], meanings)
    return new.codes_for(values, meanings) if old in (INT, FLOAT) else None


def type_of(value: Any) -> FieldType:
    if isinstance(value, MEMBERS):
        sorts = (s for s, zero in UNSET_MEMBERS.items() if isinstance(value, type(zero)))
        return member_type(f"{next(sorts, 'Enum')} {names_of(value)[0]}")
    for each in BY_NAME.values():
        if each.suits(value):
            return each
    raise refusal(value)


def type_of_array(values: Any) -> FieldType | None:
    """The type whose column would hold these as they are."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        return None
    if values.ndim == 2:
        return VECTORS.get((values.shape[1], values.dtype.kind == "f"))
    return {"b": BOOL, "f": FLOAT}.get(values.dtype.kind, INT) if values.ndim == 1 else None
