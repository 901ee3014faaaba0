"""Library loops that are compiled once, and called from Python and machine code alike."""

from __future__ import annotations

import functools
import sys
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any, cast

import numpy as np

from sandbox.compiler.runtime import native, package
from sandbox.compiler.runtime.markers import F
from sandbox.compiler.runtime.records import Record

_compiled: dict[Hashable, native.Native] = {}
_this_thread = threading.local()
busy: set[int] = set()  # threads that are compiling one, whose time is not their caller's


def kernel(function: F) -> F:
    """Run `function` as `unchecked` machine code, or as it stands where LLVM is missing.

    It takes records, ints and floats, and returns an int. Its first argument is a record, and
    every call with that record must bring others of the same shapes. Its code is kept for other
    processes, so a constant that it reads from a module must be the same in all of them.
    """
    function.__dict__["compiled_as"] = "kernel"

    @functools.wraps(function)
    def run(*arguments: Any) -> int:
        try:
            code = arguments[0]._kernels[run]
        except KeyError:
            code = code_for(run, arguments)
        return code.call(*arguments) if code else function(*arguments)

    return cast(F, run)


def code_for(function: Any, arguments: Sequence[Any]) -> native.Native | None:
    """A kernel's, for these arguments. None without LLVM."""
    known = arguments[0]._kernels
    if function not in known:
        records = [each for each in arguments if isinstance(each, Record)]
        known[function] = native_for(function, records) if native.available() else None
    return known[function]


def seconds() -> float:
    """The time that this thread has spent compiling kernels."""
    return getattr(_this_thread, "seconds", 0.0)


def parameter_types(function: Callable[..., Any]) -> list[str]:
    annotated = [hint for name, hint in function.__annotations__.items() if name != "return"]
    return [{"int": "i64", "float": "double"}.get(hint, "ptr") for hint in annotated]


def native_for(function: Any, records: Sequence[Record]) -> native.Native:
    key = (function, *[record.shape_number for record in records])
    if key not in _compiled:
        busy.add(thread := threading.get_ident())
        began = time.perf_counter()
        try:
            name = _lasting_name((function, *(record.shape() for record in records)))
            _compiled[key] = _load(function, records, name)
        finally:
            busy.discard(thread)
            _this_thread.seconds = seconds() + time.perf_counter() - began
    return _compiled[key]


def _load(function: Any, records: Sequence[Record], name: str | None) -> native.Native:
    """Writing the IR takes far longer than loading its code, so that is first sought by name."""
    parameters = parameter_types(function)
    name = name and f"{package.digest()} {sys.version} {np.__version__} {name}"
    if name and (found := native.find(name, parameters)):
        return found
    from sandbox.compiler.program import translate_kernel

    ir = translate_kernel(function, parameters, records)
    return native.load(ir, parameters, name=None if package.changed() else name)


def _lasting_name(thing: Any) -> str | None:
    """What stands for a kernel or a shape in every process. None if our sources do not fix it."""
    if type(thing) is tuple:
        parts = [name for name in map(_lasting_name, thing) if name]
        return f"({', '.join(parts)})" if len(parts) == len(thing) else None
    if type(thing) in (bool, int, float, str, type(None)):
        return repr(thing)
    module, name = getattr(thing, "__module__", ""), getattr(thing, "__qualname__", "")
    if module.partition(".")[0] not in (package.NAME, "builtins", "numpy"):
        return None
    found = functools.reduce(
        lambda holder, part: getattr(holder, part, None), name.split("."), sys.modules.get(module)
    )
    return f"{module}:{name}" if found is thing else None
