"""Finding the user's line in a stack, whether live or dumped by `faulthandler`."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from pathlib import Path
from types import FrameType

_PACKAGE = Path(__file__).parents[1]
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


def users_frames(frame: FrameType | None) -> list[FrameType]:
    """The user's frames on a stack, innermost first."""
    frames = []
    while frame is not None:
        if is_users(frame.f_code.co_filename):
            frames.append(frame)
        frame = frame.f_back
    return frames


def users_lines(dump: str) -> list[tuple[str, int]]:
    """The user's files and lines in the last of faulthandler's dumps, innermost first.

    Of several threads, it is the newest that was in the user's code.
    """
    for thread in _DUMP_HEADING.split(dump)[-1].split("\n\n"):
        frames = [(_unescaped(file), int(line)) for file, line in _DUMPED_FRAME.findall(thread)]
        if theirs := [(file, line) for file, line in frames if is_users(file)]:
            return theirs
    return []


def users_line(dump: str) -> tuple[str, int] | None:
    return next(iter(users_lines(dump)), None)


def _unescaped(file: str) -> str:
    return _DUMPED_CHARACTER.sub(lambda code: chr(int(code[0][2:], 16)), file)
