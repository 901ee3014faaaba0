"""Machine code that says where it has faulted, and why. Only a profile asks for it.

Ordinary code has one way out for all its faults and holds no lines, so that an edit which only
moves it finds it in the cache. Here each place returns a number of its own.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NamedTuple

from sandbox.compiler.builder import Block, Builder
from sandbox.compiler.context import Context
from sandbox.compiler.runtime import markers
from sandbox.compiler.runtime.records import FAULT

FIRST_CODE = -16  # and downwards, clear of the faults that have a meaning

_INDEX = "a neighbour index had to be made"
_STORED = "a list was used after it had been stored"
# By the compiler's function that writes the test, or the library's that only Python can run.
_REASONS = {
    "_on_ints": "an int passed 64 bits",
    "whole": "an int passed 64 bits",
    "_exact_float": "an int in a division passed 2**53",
    "compare": "an int beyond 2**53 was compared with a float",
    "from_libm": "the result is inf or nan",
    "call_recursive": "the recursion is too deep",
    "same_item": "a nan was compared",
    "compare_options": "a nan was compared",
    "_give_away": _STORED,
    "build_index": _INDEX,
    "_first_needed": _INDEX,
    "_nearest_by_trees": _INDEX,
    "unknown_colour": "the colour is not a known one",
    "_add_in_python": "the sum needs a wider type",
    "_search_in_python": "machine code cannot look up such a key",
}
_OTHERWISE = "machine code does not cover these values"


class FaultSite(NamedTuple):
    file: str | None
    line: int | None
    reason: str


@contextmanager
def noting_faults() -> Iterator[dict[int, FaultSite]]:
    """What is translated meanwhile returns one of these numbers, in place of `FAULT`."""
    codes: dict[FaultSite, int] = {}
    sites: dict[int, FaultSite] = {}
    blocks: dict[Block, int] = {}
    require, fault, finish = Builder.require, Context.fault, Builder.finish

    def note(writer: FrameType) -> None:
        cx = markers.walk.context
        if not cx.in_kernel:
            site = FaultSite(*_place(cx), _reason(writer))
            blocks[cx.code.block] = code = codes.setdefault(site, FIRST_CODE - len(codes))
            sites[code] = site

    def noted_require(code: Builder, condition: str, otherwise: int = FAULT) -> None:
        if otherwise == FAULT:
            note(sys._getframe(1))
        require(code, condition, otherwise)

    def noted_fault(cx: Context) -> None:
        note(sys._getframe(1))
        fault(cx)

    def noted_finish(code: Builder, signature: str) -> None:
        exits: dict[int, Block] = {}
        for block in [each for each in code.blocks if each in blocks and each.lines]:
            if "label %fault" in block.lines[-1]:
                if (number := blocks[block]) not in exits:
                    exits[number] = code.new_block()
                    exits[number].lines.append(f"ret i64 {number}")
                block.lines[-1] = block.lines[-1].replace("%fault", exits[number].label)
        finish(code, signature)

    try:
        Builder.require, Builder.finish = noted_require, noted_finish  # type: ignore[method-assign, assignment]
        Context.fault = noted_fault  # type: ignore[method-assign, assignment]
        yield sites
    finally:
        Builder.require, Context.fault, Builder.finish = require, fault, finish  # type: ignore[method-assign]


def _place(cx: Context) -> tuple[str | None, int | None]:
    frame, node = cx.frame, cx.node
    while not frame.user and frame.caller:
        frame, node = frame.caller, frame.called_at
    if not frame.user:
        return None, None
    line = getattr(node, "lineno", None) or getattr(frame.node, "lineno", None)
    return frame.function.__code__.co_filename, line


def _reason(writer: FrameType) -> str:
    name = writer.f_code.co_name
    if name == "call_function":
        name = writer.f_locals["function"].__name__
    return _REASONS.get(name, _OTHERWISE)
