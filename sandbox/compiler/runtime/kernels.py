"""Library loops that are compiled once, and called from Python and machine code alike."""

from __future__ import annotations

import functools
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any, cast

from sandbox.compiler.runtime import native
from sandbox.compiler.runtime.markers import F
from sandbox.compiler.runtime.records import Record

_compiled: dict[Hashable, native.Native] = {}
_this_thread = threading.local()
busy: set[int] = set()  # threads that are compiling one, whose time is not their caller's


def kernel(function: F) -> F:
    """Run `function` as `unchecked` machine code, or as it stands where LLVM is missing.

    It takes records, ints and floats, and returns an int. Its first argument is a record, and
    every call with that record must bring others of the same shapes.
    """
    function.__dict__["compiled_as"] = "kernel"

    @functools.wraps(function)
    def run(*arguments: Any) -> int:
        try:
            bound = arguments[0]._kernels[function]
        except KeyError:
            records = [each for each in arguments if isinstance(each, Record)]
            bound = native_for(run, records).call if native.available() else function
            arguments[0]._kernels[function] = bound
        return bound(*arguments)

    return cast(F, run)


def seconds() -> float:
    """The time that this thread has spent compiling kernels."""
    return getattr(_this_thread, "seconds", 0.0)


def parameter_types(function: Callable[..., Any]) -> list[str]:
    annotated = [hint for name, hint in function.__annotations__.items() if name != "return"]
    return [{"int": "i64", "float": "double"}.get(hint, "ptr") for hint in annotated]


def native_for(function: Any, records: Sequence[Record]) -> native.Native:
    from sandbox.compiler.program import compile_kernel

    key = (function, *(record.shape() for record in records))
    if key not in _compiled:
        busy.add(thread := threading.get_ident())
        began = time.perf_counter()
        try:
            _compiled[key] = compile_kernel(function, parameter_types(function), records)
        finally:
            busy.discard(thread)
            _this_thread.seconds = seconds() + time.perf_counter() - began
    return _compiled[key]
