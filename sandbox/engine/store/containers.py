"""Containers in their *frozen* form, which nothing can share and JSON can hold.

| Frozen | For |
|---|---|
| `"A", id` and `"V", *numbers` | An agent and a Vec |
| `"Z", real, imaginary` | A complex number |
| `"L"`, `"T"`, `"S"` or `"F"`, `*items` | A list, tuple, set or frozenset |
| `"D"`, `"C"` or `"O"`, `key, value...` | A dict, Counter or OrderedDict |
| `"G", factory's name, default, key, value...` | A defaultdict |
| `"Q", maxlen, *items` | A deque |
| `"E", class, member` | A member of an enum |
| `"N", class, "field field", *items` | A namedtuple |
| `"R", dtype, "rows,columns", *numbers` | An array |
"""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, MappingView, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from sandbox.behaviour.own_classes import class_name, is_named
from sandbox.behaviour.runtime import AnyAgent, SortedFrozenset, SortedSet, SortedView, rank
from sandbox.behaviour.seeding import semantics_in_force
from sandbox.engine.store.heap.memory import MOST_DEPTH
from sandbox.engine.store.named.factories import FACTORIES, StoredFactory, factory_name
from sandbox.engine.store.named.members import MEMBERS, lost_member, names_of
from sandbox.engine.store.named.vocabulary import Vocabulary, stored_namedtuple
from sandbox.space.vec import Vec

_SCALARS = (int, float, str, bool)
_LETTERS: dict[type, str] = {list: "L", tuple: "T", set: "S", frozenset: "F", dict: "D"}
_LETTERS |= {Counter: "C", OrderedDict: "O", defaultdict: "G", deque: "Q", np.ndarray: "R"}
_PLAINLY = "a bool, int, float, Vec, string or agent, or a list, tuple, set or dict of those"
_ALLOWED = (
    "a bool, int, float, complex, Vec, string, agent, Enum member or array, or a list, tuple, "
    "set, dict, namedtuple or deque of those"
)


class AgentSequence(Sequence[Any]):
    """Agents as a query gives them, but found only when they are used. It is stored as a list."""


class GoneAgent(AnyAgent):
    """In a copy of a dict, a dead agent that would otherwise be the second None."""

    __slots__ = ("id",)

    def __init__(self, id_: int) -> None:
        self.id = id_

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GoneAgent) and other.id == self.id

    def __hash__(self) -> int:
        return self.id

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"<agent {self.id}, dead>"


def plain(value: Any) -> Any:
    """numpy's scalars, and subclasses of the basic types, as the basic types."""
    if isinstance(value, np.generic):
        return value.item()
    for cls in (bool, int, float):
        if isinstance(value, cls):
            return cls(value)
    return str.__str__(value) if isinstance(value, str) else value


def refusal(value: Any, plainly: bool = False) -> TypeError:
    cls = value.__class__
    what = f"{'an' if cls.__name__[0] in 'aeiouAEIOU' else 'a'} {cls.__name__} cannot be stored"
    base = next((each for each in cls.__mro__[1:] if each in (*_LETTERS, *_SCALARS)), None)
    if plainly:
        return TypeError(f"{what}; a field holds {_PLAINLY}")
    if isinstance(value, np.ndarray) and _sort_of(cls) is np.ndarray:
        held = {"O": "objects", "U": "strings", "S": "bytes"}.get(value.dtype.kind, value.dtype)
        return TypeError(
            f"an array of {held} cannot be stored; use a list, or an array of bools, ints or floats"
        )
    if isinstance(value, (SortedView, MappingView, Iterator, range)):
        return TypeError(
            "a dict's view, a range or an iterator cannot be stored; store list() of it"
        )
    if is_named(cls):
        return TypeError(f"{what} with attributes of its own; make them fields of the namedtuple")
    if base:
        make = "np.array" if base is np.ndarray else base.__name__
        return TypeError(
            f"a value of class {cls.__name__} cannot be stored, since it would come back as a "
            f"plain {base.__name__}; store {make}() of it"
        )
    if hasattr(cls, "__dataclass_fields__"):
        return TypeError(
            f"the dataclass {cls.__name__} cannot be stored; make it a NamedTuple, or keep its "
            "parts in a dict or in fields of their own"
        )
    what = "a class cannot be stored" if isinstance(value, type) else what
    return TypeError(f"{what}; a field holds {_ALLOWED}")


def _check_depth(depth: int) -> None:
    if depth >= MOST_DEPTH:
        raise ValueError(f"a value may be nested {MOST_DEPTH} deep; does this one contain itself?")


def flatten(value: Any, lenient: bool = False, depth: int = 0) -> Any:
    """Frozen as the basic types, as events and parameters are, and the fields of format 1.

    If `lenient`, a member is its name, and a deque, an array or a complex number is a list.
    """
    if value is None or type(value) in _SCALARS:
        return value
    if isinstance(value, AnyAgent):
        return "A", value.id
    if isinstance(value, Vec):
        return "V", *map(plain, value)
    _check_depth(depth)
    items: Any
    if isinstance(value, dict):
        letter, items = "D", (part for pair in value.items() for part in pair)
    elif isinstance(value, (set, frozenset)):
        letter, items = "S" if isinstance(value, set) else "F", sorted(value, key=rank)
    elif isinstance(value, (list, tuple, AgentSequence)) or (lenient and isinstance(value, deque)):
        letter, items = "T" if isinstance(value, tuple) else "L", value
    elif type(value := plain(value)) in _SCALARS:
        return value
    elif lenient and isinstance(value, MEMBERS):
        return names_of(value)[1]
    elif lenient and isinstance(value, complex):
        return "L", value.real, value.imag
    elif lenient and isinstance(value, np.ndarray):
        return flatten(value.tolist(), lenient, depth + 1)
    else:
        raise refusal(value, plainly=True)
    return letter, *[flatten(item, lenient, depth + 1) for item in items]


def freeze(value: Any, strings: Vocabulary | None = None) -> Any:
    """Scalars stay; the rest become tuples led by a letter. JSON can hold the result.

    For a value that is to be stored, give the `strings` of its world.
    """
    if (strings.semantics if strings else semantics_in_force()) > 1:
        return _freeze(value, strings, 0)
    return value._frozen() if hasattr(type(value), "_frozen") else flatten(value)


def _freeze(value: Any, strings: Vocabulary | None, depth: int) -> Any:
    if value is None or type(value) in _SCALARS:
        return value
    if hasattr(type(value), "_frozen"):
        return value._frozen()
    if isinstance(value, AnyAgent):
        return "A", value.id
    if isinstance(value, MEMBERS):
        if strings:
            strings.note_member(value)
        return "E", *names_of(value)
    if isinstance(value, Vec):
        return "V", *map(plain, value)
    if isinstance(value, np.generic) and type(value.item()) in _SCALARS:
        return value.item()
    if type(value) in (complex, np.complex64, np.complex128):
        return "Z", float(value.real), float(value.imag)
    _check_depth(depth)
    cls, items = value.__class__, value
    head: tuple[Any, ...] = (letter := _LETTERS.get(_sort_of(cls)),)
    if letter == "R" and value.dtype.kind in "biuf" and value.dtype.itemsize <= 8:
        return "R", value.dtype.name, ",".join(map(str, value.shape)), *value.ravel().tolist()
    if letter in ("S", "F"):
        items = sorted(value, key=rank)
    elif letter in ("D", "C", "O", "G"):
        items = (part for pair in value.items() for part in pair)
        head += _factory(value.default_factory, strings, depth) if letter == "G" else ()
    elif letter == "Q":
        head += (value.maxlen,)
    elif is_named(cls) and not getattr(value, "__dict__", None):
        head = "N", class_name(cls), " ".join(cls._fields)
        if strings:
            strings.note_class(cls)
    elif letter not in ("L", "T"):
        raise refusal(value)
    if letter in ("L", "Q") and _are_scalars(items):
        return *head, *items
    return *head, *[_freeze(item, strings, depth + 1) for item in items]


@lru_cache(maxsize=256)
def _sort_of(cls: type) -> type:
    """The class that one of our own stands for. Any other is itself."""
    if issubclass(cls, AgentSequence):
        return list
    ours = cls is SortedFrozenset or cls.__module__.startswith("sandbox.")
    return next((base for base in cls.__mro__ if base in _LETTERS), cls) if ours else cls


def _factory(factory: Any, strings: Vocabulary | None, depth: int) -> tuple[str, Any]:
    name = factory_name(factory)
    if isinstance(factory, StoredFactory):
        return name, factory.frozen
    if depth == MOST_DEPTH - 1:
        raise ValueError(
            "a defaultdict whose defaults have defaults without end cannot be stored; write out "
            "each level, as in defaultdict(lambda: defaultdict(int))"
        )
    return name, factory and _freeze(factory(), strings, depth + 1)


def _are_scalars(items: Any) -> bool:
    return set(map(type, items)).issubset(_SCALARS)


def _thawed(letter: str, frozen: Any, agent: Callable[[int], Any], meanings: Any) -> list[Any]:
    """A container's items. Keys that differ only by who has died stay apart, with their values."""
    if _are_scalars(frozen):
        return list(frozen)
    items = [thaw(item, agent, meanings) for item in frozen]
    if letter in "DCOG" and meanings and meanings.strings.semantics > 1:
        keys = set()
        for i in range(0, len(items), 2):
            if items[i] in keys:
                items[i] = thaw(frozen[i], lambda id_: agent(id_) or GoneAgent(id_), meanings)
            keys.add(items[i])
    return items


def _pairs(items: list[Any]) -> dict[Any, Any]:
    return dict(zip(items[::2], items[1::2], strict=True))


_BUILDERS: dict[str, Callable[[list[Any]], Any]] = {
    "L": list,
    "T": tuple,
    "S": SortedSet,
    "F": lambda items: (SortedFrozenset if semantics_in_force() > 1 else frozenset)(items),
    "V": Vec,
    "Z": lambda parts: complex(*parts),
    "D": _pairs,
    "C": lambda items: Counter(_pairs(items)),
    "O": lambda items: OrderedDict(_pairs(items)),
    "Q": lambda items: deque(items[1:], items[0]),
}


def thaw(frozen: Any, agent: Callable[[int], Any] = int, meanings: Any = None) -> Any:
    """Without `meanings`, members and namedtuples are stand-ins, which freeze as they were."""
    if not isinstance(frozen, (tuple, list)):
        return frozen
    letter = frozen[0]
    if letter in _BUILDERS:
        return _BUILDERS[letter](_thawed(letter, frozen[1:], agent, meanings))
    if letter == "A":
        return agent(frozen[1])
    name, more = frozen[1:3]
    if letter == "E":
        return (meanings.member if meanings else lost_member)(name, more)
    if letter == "R":
        return np.array(frozen[3:], name).reshape([int(n) for n in more.split(",") if n])
    inner = partial(thaw, agent=agent, meanings=meanings)
    items = _thawed(letter, frozen[3:], agent, meanings)
    if letter == "N":
        cls = (meanings.namedtuple if meanings else stored_namedtuple)(name, more)
        return tuple.__new__(cls, items)
    return defaultdict(FACTORIES[name] if name else StoredFactory(more, inner), _pairs(items))
