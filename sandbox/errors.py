"""The errors the package raises, and the record of one that the world survived."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from typing import NamedTuple


def located(message: str, file: str | None, line: int | None) -> str:
    place = ":".join(str(part) for part in (file, line) if part)
    return f"{place}: {message}" if place else message


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suggestion to append to a message, or nothing when no known word is close."""
    close = difflib.get_close_matches(word, list(known), n=1, cutoff=0.7)
    return f"; did you mean {close[0]!r}?" if close else ""


class SandboxError(Exception):
    """Any error of this package. It names the file and line where there is one."""

    def __init__(
        self, message: str, file: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        self.message = message
        self.file = None if file is None else str(file)
        self.line = line
        super().__init__(message, self.file, line)

    def __str__(self) -> str:
        return located(self.message, self.file, self.line)


class InputError(SandboxError):
    """A file, option or argument that cannot be used. The command exits 2."""


class BehaviourError(SandboxError):
    """A behaviour failed and no good version could carry on. The command exits 1."""


def missing_extra(what: str, package: str, extra: str) -> InputError:
    """It says to install the package, since `sandbox[extra]` on PyPI is another project."""
    return InputError(f"{what} needs {package}, from the '{extra}' extra: pip install {package}")


@contextmanager
def needing(what: str, package: str, extra: str) -> Iterator[None]:
    """Turn a failed import into advice."""
    try:
        yield
    except ImportError as error:
        raise missing_extra(what, package, extra) from error


class ProblemStep(NamedTuple):
    """A line that an agent ran on its way to a failure."""

    file: str
    line: int
    text: str  # as `d = 0.0, me.energy = 3`; it may be empty


@dataclass(frozen=True)
class Problem:
    """Why a piece of code was set aside."""

    message: str
    file: str | None = None
    line: int | None = None
    kind: str | None = None
    agent: int | None = None
    tick: int | None = None
    source: str = ""  # the text of the line
    traceback: str = ""  # the user's frames only
    # The last run of each of that agent's lines, in the order that they ran.
    steps: tuple[ProblemStep, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        """JSON gives the steps back as lists."""
        object.__setattr__(self, "steps", tuple(ProblemStep(*each) for each in self.steps))

    def __str__(self) -> str:
        return located(self.message, self.file, self.line)

    def __repr__(self) -> str:
        return f"<{self}>"


def problem_of(error: BehaviourError) -> Problem:
    return getattr(error, "problem", None) or Problem(error.message, error.file, error.line)


def how_to_allow_longer(timeout: float) -> str:
    longer = max(60, round(10 * timeout))
    return (
        f"If it only needs longer, put timeout = {longer} at the top of the preset, "
        f"or use --set timeout={longer}"
    )
