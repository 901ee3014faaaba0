"""A value from outside in the form of the behaviour's own: TOML has fewer types than Python."""

from __future__ import annotations

import json
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np

from sandbox.behaviour.runtime import SortedSet
from sandbox.errors import InputError
from sandbox.space.vec import Vec

_SCALARS = (bool, int, float, str, type(None), np.number, np.bool_)
_COLLECTIONS = (tuple, list, set, frozenset)


def shaped_like(default: Any, value: Any, name: str) -> Any:
    """`value` for the parameter `name`, with the types that `default` has at every depth.

    Raises TypeError or ValueError for a collection that cannot take the default's form.
    """
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
    if not _is_plain(value):
        raise InputError(f"{name} can be a number, a string or a collection of them, not {value!r}")
    if isinstance(default, (int, float)) and isinstance(value, str):
        raise InputError(f"{name} is a number ({default!r}), so it cannot be {value!r}")
    if type(default) is float and type(value) is int:
        if abs(value) > sys.float_info.max:
            raise InputError(f"{name} is a float, and this number is too large for one")
        return float(value)
    return _shaped(default, value)


def key_as_text(key: Any) -> str:
    """A dict's key as a TOML table holds it: 1 is "1", and (1, 2) is "[1, 2]"."""
    return key if isinstance(key, str) else json.dumps(key, default=repr)


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_plain, value.items()))
    if isinstance(value, _COLLECTIONS):
        return all(map(_is_plain, value))
    return isinstance(value, _SCALARS)


def _shaped(default: Any, value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, dict):
        return _shaped_dict(default if isinstance(default, dict) else {}, value)
    if not isinstance(value, _COLLECTIONS):
        return value
    is_set = isinstance(value, (set, frozenset))
    if not isinstance(default, (set, frozenset) if is_set else _COLLECTIONS):
        default = value
    examples = list(default)
    if is_set or len(examples) != len(value) or isinstance(default, (set, frozenset)):
        examples = [_typical(examples)] * len(value)
    items = [_item(example, item) for example, item in zip(examples, value, strict=True)]
    if isinstance(default, (set, frozenset)):
        return (SortedSet if isinstance(default, set) else type(default))(map(_hashable, items))
    return Vec(items) if type(default) is Vec else items if type(default) is list else tuple(items)


def _item(example: Any, value: Any) -> Any:
    """Within a collection the default is only an example, and what does not fit it stays."""
    if type(value) is not Vec:
        with suppress(TypeError, ValueError):
            return _shaped(example, value)
    return _shaped(None, value)


def _shaped_dict(default: dict[Any, Any], value: dict[Any, Any]) -> dict[Any, Any]:
    known = {key_as_text(key): key for key in default}
    typical_key, typical = _typical(default.keys()), _typical(default.values())
    texts = not default or any(isinstance(key, str) for key in default)
    shaped = {}
    for key, item in value.items():
        if isinstance(key, str) and key not in default:
            if key in known:
                key = known[key]
            elif not texts:
                with suppress(ValueError, TypeError):
                    key = _hashable(_item(typical_key, json.loads(key)))
        shaped[key] = _item(default.get(key, typical), item)
    return shaped if len(shaped) == len(value) else dict(value)  # it had both 1 and "1"


def _typical(items: Collection[Any]) -> Any:
    """The example for an item that the default lacks: None, unless its own are of one type."""
    present = [item for item in items if item is not None]
    if len(set(map(type, present))) != 1:
        return None
    return next((item for item in present if item), present[0])


def _hashable(item: Any) -> Any:
    if isinstance(item, list):
        return tuple(map(_hashable, item))
    hash(item)
    return item
