"""Making sure that ticks which are run again give what they gave the first time.

They need not, if code reads a clock or a file, or keeps state where the world cannot reach it.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sandbox.engine import Engine, checksum
from sandbox.errors import InputError


class Checksums:
    """Of the ticks since an edit. Code that can read only the world needs none."""

    def __init__(self, engine: Engine) -> None:
        self._first = engine.tick + 1
        self.wanted = any(version.may_read_outside for version in engine.behaviours.versions())
        self._sums = array("I")

    def __len__(self) -> int:
        return len(self._sums)

    def note(self, engine: Engine) -> None:
        if self.wanted and engine.tick == self._first + len(self._sums):
            self._sums.append(checksum(engine))

    def check(self, engine: Engine, left_out: list[str]) -> None:
        """That the world is as it first was at this tick."""
        index = engine.tick - self._first
        if index < len(self._sums):
            if self._sums[index] != checksum(engine):
                raise _refusal(engine.tick, left_out)
        elif left_out:
            raise _refusal(engine.tick, left_out)


@contextmanager
def on_copies(engine: Engine, tick: int) -> Iterator[None]:
    """So that running ticks again does not change what a restore cannot put back."""
    with ExitStack() as stack:
        if any(
            stack.enter_context(each.top_level.on_copies()) for each in engine.behaviours.versions()
        ):
            raise _refusal(tick, engine.behaviours.left_out())
        yield


def _refusal(tick: int, left_out: list[str]) -> InputError:
    cause = "a behaviour reads something outside the world, such as the time or a file"
    if left_out:
        cause = f"{', '.join(left_out)} cannot be taken back; keep that state in world.vars"
    return InputError(f"cannot go back to tick {tick:,}, which would not be as it was: {cause}")
