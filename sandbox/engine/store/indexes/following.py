"""An index that is made only once queries have proved costly, and then follows a round lazily."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record


class Follower(Record):
    """A change is only noted, so that a move needs little code. The next query takes it in."""

    fresh: bool
    changes: memoryview  # how many there have been, then those that fit

    def __init__(self) -> None:
        super().__init__()
        self.fresh, self.changes = False, np.zeros(2, np.int64).data

    def begin(self, room: int) -> None:
        """More changes than that cost as much as starting again, which the next query will do."""
        self.fresh, self.changes = True, np.zeros(room + 2, np.int64).data
        self.changes[0] = len(self.changes)

    def forget(self) -> None:
        if self.fresh:
            self.fresh = False

    @unchecked
    def note(self, changed: int) -> None:
        if self.fresh:
            changes, count = self.changes, self.changes[0]
            changes[0] = count = count + (count < len(changes) - 1)
            changes[count] = changed

    @unchecked
    def lost_track(self) -> bool:
        return self.changes[0] >= len(self.changes) - 1
