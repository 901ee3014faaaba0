"""Reading and writing attributes, by Python's own rules for properties and methods."""

from __future__ import annotations

from enum import Enum
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

from sandbox.compiler import (
    alternatives,
    array_code,
    calls,
    flow,
    memory,
    operators,
    scopes,
    sequences,
    sources,
)
from sandbox.compiler.context import Context
from sandbox.compiler.library import hashed, numeric, prelude
from sandbox.compiler.runtime.records import InSlot, Record
from sandbox.compiler.values import (
    NONE,
    Deferred,
    Union,
    Unsupported,
    Value,
    class_of,
    const,
    is_compound,
    is_handle,
    is_hashed,
    is_tuple,
    pack,
    unpack,
)

_MISSING = object()
_BOUNDS = ("start", "stop", "step")
_METHODS = prelude.METHODS | numeric.METHODS
_CHANGING = {"add", "append", "clear", "discard", "extend", "insert", "pop", "popitem", "remove"}
_CHANGING |= {"reverse", "setdefault", "sort", "update"}


def _on_class(cls: type, name: str) -> Any:
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), _MISSING)


def method(function: Any, owner: Value) -> Value:
    return pack(Deferred("method", function), [owner])


def get(cx: Context, owner: Value, name: str) -> Value:
    if isinstance(owner.type, Union):
        return flow.split(cx, owner, lambda one: get(cx, one, name))
    cls = class_of(owner)
    if name == "_row" and is_handle(owner):
        return unpack(owner)[0]
    if cx.frame.user and array_code.is_array(owner) and name in array_code.FOR_THE_LIBRARY:
        return calls.call(cx, const(owner.tag.__getattr__), [owner, const(name)])
    if is_compound(owner) and name in owner.tag.PARTS:
        return unpack(owner)[owner.tag.PARTS.index(name)]
    if owner.tag is slice and name in _BOUNDS:
        return unpack(owner)[_BOUNDS.index(name)]
    if owner.plays("keywords") and name == "items":
        pairs = zip(owner.tag.what, unpack(owner), strict=True)
        items = pack(tuple, [pack(tuple, [const(key), value]) for key, value in pairs])
        return method(prelude.itself, items)
    if issubclass(cls, ModuleType):
        namespace = vars(owner.constant)
        if name in namespace:
            return scopes.read_global(cx, namespace, name)
        return operators.fold(cx, getattr, owner, const(name))
    if owner.known and isinstance(owner.constant, (Enum, type)):
        return _of_class(cx, owner, name)
    if is_tuple(owner) and name in getattr(cls, "_fields", ()):
        return unpack(owner)[cls._fields.index(name)]  # type: ignore[attr-defined]
    if (sources.is_library(cls) and not issubclass(cls, set)) or (
        is_tuple(owner) and cls is not tuple
    ):
        found = _of_instance(cx, owner, cls, name)
        if found:
            return found
    if owner.known and (setting := _setting(cx, owner.constant, name)):
        return setting
    return _of_builtin(cx, owner, cls, name)


def _setting(cx: Context, holder: Any, name: str) -> Value | None:
    """Plain data on a class or object outside the function, such as a dataclass of settings."""
    classes = holder.__mro__ if isinstance(holder, type) else type(holder).__mro__
    if any(hasattr(vars(cls).get(name), "__get__") for cls in classes):
        return None  # a method or property
    for each in (holder, *classes):
        namespace = getattr(each, "__dict__", {})
        if name in namespace:
            if namespace[name] is not getattr(holder, name):
                return None
            cx.needs.globals[id(each), name] = namespace, name, namespace[name]
            return scopes.from_outside(cx, namespace[name])
        if hasattr(each, "__dict__") and getattr(each, "__module__", "") != "builtins":
            cx.needs.globals[id(each), name] = namespace, name, None  # it may yet be given one
    return None


def _of_class(cx: Context, owner: Value, name: str) -> Value:
    known = owner.constant
    if known is dict and name == "fromkeys":
        return const(hashed.from_keys)
    plain, found = operators.demoted(owner), _on_class(type(known), name)
    if plain != owner and callable(found) and found is _on_class(class_of(plain), name):
        return get(cx, plain, name)
    if isinstance(known, Enum) or issubclass(known, Enum) or sources.is_library(known):
        return operators.fold(cx, getattr, owner, const(name))
    if setting := _setting(cx, known, name):
        return setting
    raise Unsupported("a class's methods do not compile; use plain functions")


def _of_instance(cx: Context, owner: Value, cls: type, name: str) -> Value | None:
    found = _on_class(cls, name)
    if isinstance(found, property) and not isinstance(found, InSlot):
        return calls.call(cx, const(found.fget), [owner])
    if isinstance(found, FunctionType):
        return method(found, owner)
    if issubclass(cls, Record):
        return memory.read_attribute(cx, owner, name)
    if owner.known and name in getattr(owner.constant, "__dict__", ()):
        return const(getattr(owner.constant, name))
    if found is not _MISSING:
        return None if hasattr(tuple, name) else const(getattr(cls, name))
    if fallback := operators.special_method(owner, "getattr"):
        return calls.call(cx, fallback, [owner, const(name)])
    cx.fault()


def _of_builtin(cx: Context, owner: Value, cls: type, name: str) -> Value:
    family = next((base for base in (tuple, set) if issubclass(cls, base)), cls)
    if family not in (bool, int, float, str, list, tuple, dict, set, range, type(None)):
        way = alternatives.instead_of(cls) or "use plain functions, tuples and Vecs"
        raise Unsupported(f"{cls.__name__}.{name} does not compile; {way}")
    if not hasattr(family, name):
        cx.fault()
    if owner.known and family in (list, dict, set) and name in _CHANGING:
        sequences.refuse_change(cx, owner)
    if written := (hashed.METHODS if is_hashed(owner) else _METHODS).get((family, name)):
        return method(written, owner)
    if owner.known and family in (dict, set) and name == "copy":
        return method(hashed.copy, owner)
    if owner.known and (family is str or (family is dict and name in ("keys", "values", "items"))):
        return pack(Deferred("folded", name), [owner])
    if family is str:
        raise Unsupported(
            f".{name}() compiles only on fixed strings; compare with ==, or `in` a tuple"
        )
    raise Unsupported(
        f"{family.__name__}.{name} does not compile; write it out with a loop or `if`"
    )


def has(cx: Context, owner: Value, name: str) -> Value:
    """A library class with a `__getattr__` says what that would find with `_has`."""
    cls = class_of(owner)
    if is_compound(owner):
        return const(hasattr(owner.tag.stands_for, name))
    if isinstance(asked := _on_class(cls, "_has"), FunctionType) and sources.is_library(cls):
        return calls.call(cx, const(asked), [owner, const(name)])
    if cls is not object and not hasattr(cls, "__getattr__"):
        return const(hasattr(owner.constant if owner.known else cls, name))
    raise Unsupported(
        "hasattr() and a default for getattr() compile on agents; "
        "give this a first value in setup(world), and just read it"
    )


def _store(cx: Context, store: Value, owner: Value, name: str, value: Value) -> Value:
    calls.call(cx, store, [owner, const(name), value])
    return NONE


def put(cx: Context, owner: Value, name: str, value: Value) -> Value:
    if isinstance(owner.type, Union):
        return flow.split(cx, owner, partial(put, cx, name=name, value=value))
    if cx.in_kernel and issubclass(class_of(owner), Record):
        return flow.split(cx, value, partial(memory.write_attribute, cx, owner, name))
    store = operators.special_method(owner, "setattr")
    if store and sources.is_library(class_of(owner)):
        flow.split(cx, value, lambda one: _store(cx, store, owner, name, one))
        return NONE
    if owner.known and not operators.is_plain(owner):
        raise Unsupported(
            "setting this does not compile; keep it in an agent's field or world.vars"
        )
    cx.fault()
