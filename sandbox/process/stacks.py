"""Finding the user's line in a stack, whether live or dumped by `faulthandler`."""

from __future__ import annotations

import gc
import os
import re
import sys
from contextlib import suppress
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path
from threading import Thread
from types import FrameType

Stack = list[FrameType]  # outermost first

_PACKAGE = Path(sys.modules["sandbox"].__path__[0])
_STANDARD_LIBRARY = Path(os.__file__).parent
_DUMP_HEADING = re.compile(r"^(?:Timeout \(|Stack \(|Fatal Python error)", re.MULTILINE)
_DUMPED_FRAME = re.compile(r'^  File "(.*)", line (\d+) in ', re.MULTILINE)
_DUMPED_CHARACTER = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})")


@lru_cache(maxsize=1024)
def is_users(file: str) -> bool:
    """Whether code from this file is a behaviour or its helper, rather than ours or a library."""
    path = Path(file)
    if path.is_relative_to(_PACKAGE):
        return path.is_relative_to(_PACKAGE / "bundled")
    return not (
        file.startswith(("<frozen", "<string>"))
        or path.is_relative_to(_STANDARD_LIBRARY)
        or {"site-packages", "dist-packages"}.intersection(path.parts)
    )


def is_in(modules: str, frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(modules)


def users_frames(stack: Stack, beneath: str = "") -> Stack:
    """Only those called, at whatever remove, from a module whose name begins with `beneath`."""
    called = dropwhile(lambda frame: not is_in(beneath, frame), stack)
    return [frame for frame in called if is_users(frame.f_code.co_filename)]


def stack_of(frame: FrameType | None) -> Stack:
    stack = []
    while frame is not None:
        stack.append(frame)
        frame = frame.f_back
    return stack[::-1]


def stacks_of(threads: list[Thread]) -> list[Stack]:
    # Python 3.11 makes frame objects as they are asked for. A collection at that moment can let
    # another thread run on, which leaves a dangling frame or a deadlock.
    collecting = gc.isenabled()
    gc.disable()
    try:
        frames = sys._current_frames()
        return [stack_of(frames.get(thread.ident or 0)) for thread in threads]
    finally:
        if collecting:
            gc.enable()


def dump_of(stack: Stack) -> bytes:
    """As faulthandler writes one."""
    lines = [
        f'  File "{frame.f_code.co_filename}", line {frame.f_lineno} in {frame.f_code.co_name}\n'
        for frame in reversed(stack)
    ]
    return "".join(["Stack (most recent call first):\n", *lines]).encode(
        "ascii", "backslashreplace"
    )


def dumped(folder: Path, name: str) -> str:
    with suppress(OSError):
        return (folder / name).read_text("utf-8", errors="replace")
    return ""


def users_lines(dump: str) -> list[tuple[str, int]]:
    """The user's files and lines in the last of faulthandler's dumps, innermost first.

    Of several threads, it is the newest that was in the user's code.
    """
    for thread in _DUMP_HEADING.split(dump)[-1].split("\n\n"):
        frames = [(_unescaped(file), int(line)) for file, line in _DUMPED_FRAME.findall(thread)]
        if theirs := [(file, line) for file, line in frames if is_users(file)]:
            return theirs
    return []


def _unescaped(file: str) -> str:
    return _DUMPED_CHARACTER.sub(lambda code: chr(int(code[0][2:], 16)), file)
