"""A program apart from its world, and as a file."""

from __future__ import annotations

import json
import os
import sys
import zlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from sandbox.compiler.runtime import native, package
from sandbox.compiler.runtime.native import Native
from sandbox.compiler.runtime.records import Visits


class ProgramEntry(NamedTuple):
    """Each record is given by its place in a list, as are a `Footprint`'s globals and tables."""

    ir: str
    links: list[int | Native | Visits]
    preparations: list[tuple[Callable[..., None], list[int]]]
    facts: list[tuple[int, Any]]
    globals: list[int]
    tables: list[int]
    lines: list[str]  # empty if the code may move
    strings: list[str]  # as they stood afterwards, since their codes are in the IR
    channels: list[tuple[Any, ...]]  # likewise
    native: list[Native]  # once some world has loaded it


def as_bytes(entry: ProgramEntry, records: list[Any]) -> bytes | None:
    """None if another process could not make sense of it."""
    links: list[Any] = []
    for each in entry.links:
        if isinstance(each, Native) and not each.name:
            return None
        kernel = [each.name, each.parameters] if isinstance(each, Native) else each
        links.append({"visits": each.places} if isinstance(each, Visits) else kernel)
    steps = [(function.__name__, places) for function, places in entry.preparations]
    for function, places in entry.preparations:
        if not places or _method(records[places[0]], function.__name__) is not function:
            return None
    plain = entry._asdict() | {"links": links, "preparations": steps, "native": []}
    return json.dumps(plain).encode()


def write(key: Hashable, data: bytes) -> None:
    native.write_cached(_name(key), zlib.compress(data, 1))


def read(key: Hashable, records: list[Any]) -> ProgramEntry | None:
    if (data := native.read_cached(_name(key))) is None:
        return None
    with suppress(LookupError):  # a kernel's code has gone
        plain = json.loads(zlib.decompress(data))
        plain["links"] = [*map(_link, plain["links"])]
        plain["channels"] = [*map(tuple, plain["channels"])]
        plain["preparations"] = [
            (_method(records[places[0]], name), places) for name, places in plain["preparations"]
        ]
        return ProgramEntry(**plain)
    return None


def _method(record: Any, name: str) -> Any:
    return getattr(type(record), name, None)


def _link(plain: Any) -> int | Native | Visits:
    if isinstance(plain, list):
        return _kernel(plain[0], *plain[1])
    return Visits(plain["visits"]) if isinstance(plain, dict) else plain


@cache
def _kernel(name: str, *parameters: str) -> Native:
    if (found := native.find(name, list(parameters))) is None:
        raise LookupError(name)
    return found


def _name(key: Hashable) -> str:
    return f"program {package.digest()} {sys.version} {np.__version__} {_c_library()} {key!a}"


def _c_library() -> str | None:
    """It works out such constants as `math.sin(1)`."""
    with suppress(AttributeError, OSError, ValueError):
        return os.confstr("CS_GNU_LIBC_VERSION")
    return None
