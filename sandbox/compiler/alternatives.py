"""What to write in place of a function or class that does not compile."""

from __future__ import annotations

import sys
from typing import Any

from sandbox.compiler.runtime.markers import FOR_COMPLEX
from sandbox.compiler.values import Unsupported

_BY_NAME = {
    "print": "remove it when you have seen enough, or use me.log('seen', value=x)",
    "str": "choose among fixed strings",
    "repr": "choose among fixed strings",
    "bin": "take bits with n >> i & 1",
    "format": "choose among fixed strings, or take bits with n >> i & 1",
    "id": "use an agent's .id",
    "fsum": "use sum()",
    "complex": FOR_COMPLEX,
    "chr": 'index a fixed string, as in "0123456789"[n]',
    "ord": 'use a fixed dict, as in {"a": 97, "b": 98}[letter]',
    "frozenset": "use set()",
    "slice": "write the slice where it is used, as in items[a:b]",
    "reduce": "use a loop",
    "partial": "use a lambda",
    "cmp_to_key": "give key= a lambda that returns a number or a tuple",
    "namedtuple": "make the class at the top of the file",
    "open": "read and write files at the top of the file, in setup(world) or in update(world)",
}
_BY_MODULE = {
    "random": "draw with me.random(), me.choice(), me.sample() and the like",
    "numpy": "write it out with a loop or simpler functions, or move it to update(world)",
    "collections": "use a plain list or dict",
    "heapq": "keep a list and take its min(), or use world.path()",
    "statistics": "use sum(), len() and sorted()",
    "time": "use world.tick",
    "datetime": "use world.tick",
    "functools": "use a plain function, without the decorator",
    "copy": "use list() or .copy()",
    "itertools": "use a loop or a comprehension",
    "operator": "use the operator itself, in a lambda if need be",
    "fractions": "use floats",
    "decimal": "use floats",
    "cmath": FOR_COMPLEX,
}


def instead_of(thing: Any) -> str | None:
    maker = type(getattr(thing, "__self__", thing)).__module__
    homes = [part.lstrip("_") for part in f"{maker}.{getattr(thing, '__module__', '')}".split(".")]
    by_module = (words for name, words in _BY_MODULE.items() if name in homes)
    return _BY_NAME.get(_name_of(thing)) or next(by_module, None)


def refusal(function: Any) -> Unsupported:
    own_class = isinstance(function, type) and function.__module__ not in sys.stdlib_module_names
    general = "use a namedtuple" if own_class else "write it out with numbers, lists and functions"
    return Unsupported(
        f"{_name_of(function)}() does not compile; {instead_of(function) or general}"
    )


def _name_of(function: Any) -> str:
    return getattr(function, "__name__", type(function).__name__)
