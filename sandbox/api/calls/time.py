"""A `World`'s ticks: running them, stopping them and going back."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sandbox.api.history.rewinding import History
from sandbox.api.opening import resetting
from sandbox.api.refusals import refusing
from sandbox.behaviour import seeding
from sandbox.engine import Engine, deferring, plain
from sandbox.errors import InputError

if TYPE_CHECKING:
    pass


class WorldTime:
    _engine: Engine

    paused = False
    """Whether a live world is waiting."""

    @refusing
    @deferring
    def step(self, ticks: int = 1) -> None:
        """Run that many ticks, or until the world stops."""
        engine = self._engine
        if not isinstance(ticks, (int, np.integer)) or ticks < 0:
            raise InputError(f"step takes a whole number of ticks, not {ticks!r}")
        left = int(ticks)
        with seeding.kept():
            while left and engine.stopped is None:
                each_noted = not engine.in_transaction and self._history.before_tick()
                left -= engine.advance(1 if each_noted else min(left, 1 << 62))

    @cached_property
    def _history(self) -> History:
        return History(self._engine)

    def rewind(self, ticks: int) -> None:
        """Go back to the state of that many ticks ago, under today's code."""
        self._history.rewind(ticks)

    @property
    def history_budget(self) -> int:
        """The bytes that may be spent on being able to rewind."""
        return self._history.budget

    @history_budget.setter
    def history_budget(self, budget: int) -> None:
        self._history.budget = budget

    @deferring
    def reset(self, seed: int | None = None) -> None:
        """Start again from the preset, under today's code and settings. `seed` gives a new run."""
        if not ((seed := plain(seed)) is None or (type(seed) is int and 0 <= seed < 2**63)):
            raise InputError(f"a seed is a whole number from 0 to 2**63 - 1, not {seed!r}")
        with self._engine.outermost.around_reset():
            resetting.reset(self._engine, seed)

    def stop(self, reason: str = "stopped") -> None:
        """End the run, after the tick under way."""
        if self.stopped is None:
            self.stopped = str(reason)

    def pause(self) -> None:
        """Make a live world wait."""
        self.paused = True

    def resume(self) -> None:
        """Let a paused or stopped world go on."""
        self.paused = False
        if self.stopped is not None:
            self.stopped = None

    @property
    def stopped(self) -> str | None:
        """Why the run has ended, or None."""
        return self._engine.stopped

    @stopped.setter
    def stopped(self, reason: str | None) -> None:
        self._engine.stopped = None if reason is None else str(reason)

    @property
    def tick(self) -> int:
        """How many ticks have been completed."""
        return self._engine.tick

    @property
    def rate(self) -> float:
        """Ticks a second, when live."""
        return self._engine.rate

    @rate.setter
    def rate(self, rate: float) -> None:
        if not isinstance(rate := plain(rate), (int, float)) or not rate > 0:
            raise InputError(f"a rate is a number of ticks a second, above 0, not {rate!r}")
        self._engine.rate = rate

    @property
    def seed(self) -> int:
        """The number that all its chance follows from."""
        return self._engine.seed

    @property
    def rng(self) -> np.random.Generator:
        """A numpy generator, seeded by the seed and the tick."""
        return self._engine.edits.rng
