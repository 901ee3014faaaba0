"""An exception from users' code, told in their terms."""

from __future__ import annotations

import traceback
from collections.abc import Mapping

from sandbox.behaviour.remedies import remedy
from sandbox.errors import Problem, SandboxError

MOST_FRAMES = 12
MOST_CHARACTERS = 2000


def problem_from(
    error: BaseException, texts: Mapping[str, str], file: str, line: int = 1
) -> Problem:
    """Points at the innermost line that is in `texts`, or else at `file` and `line`."""
    walked = list(traceback.walk_tb(error.__traceback__))
    frames = [(frame, number) for frame, number in walked if frame.f_code.co_filename in texts]
    if frames:
        file, line = frames[-1][0].f_code.co_filename, frames[-1][1]
    message = describe(error)
    if isinstance(error, SyntaxError) and error.filename in texts:
        file, line = str(error.filename), error.lineno or 1
        message = f"{type(error).__name__}: {error.msg}"
    elif isinstance(error, SandboxError) and error.file and error.line:
        file, line = error.file, error.line
    elif frames:
        message += remedy(error, message, frames[-1][0], line_of(texts, file, line))
    steps = [
        f"{frame.f_code.co_filename}:{number} in {frame.f_code.co_name}\n"
        f"    {line_of(texts, frame.f_code.co_filename, number).strip()}\n"
        for frame, number in frames[-MOST_FRAMES:]
    ]
    return Problem(message, file, line, source=line_of(texts, file, line), traceback="".join(steps))


def line_of(texts: Mapping[str, str], file: str | None, line: int | None) -> str:
    lines = texts.get(file or "", "").split("\n")
    return lines[line - 1] if line and 0 < line <= len(lines) else ""


def describe(error: BaseException) -> str:
    if isinstance(error, SandboxError):
        return error.message
    if isinstance(error, SystemExit):
        return "SystemExit: a behaviour cannot exit the program; world.stop(reason) ends the run"
    try:
        message = f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:  # its own __str__ is users' code too
        message = type(error).__name__
    return message[:MOST_CHARACTERS]
