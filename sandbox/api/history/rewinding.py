"""Rewinding. History is checkpoints: one after every edit, and others as time goes by.

A tick between two checkpoints is had again by running on from the earlier, with the code of then.
"""

from __future__ import annotations

import numbers
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from sandbox.api.history.checkpoints import Checkpoint, CheckpointStore
from sandbox.api.history.checksums import Checksums, on_copies
from sandbox.behaviour.tracing.silence import silenced
from sandbox.engine import Engine, deferring
from sandbox.errors import InputError

BUDGET = 128 * 2**20  # bytes
SHARE = 0.03  # of the time, for the checkpoints that no edit calls for
LEAST_COST = 0.001  # seconds that one is taken to cost, so that a tiny world takes few
MOST_CHECKSUMS = 2**16  # that go uncounted in the budget
# What a restore may keep as it is today.
_RULES = ("code", "semantics", "spreading", "owed_layers", "timeout", "max_agents")


class History:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._budget = BUDGET
        self._store = CheckpointStore()
        self._tick = engine.tick  # as the last tick or rewind left it
        self._revision = -1  # as of the last checkpoint
        self._due = 0.0
        self._costs: deque[float] = deque(maxlen=3)
        self._future: tuple[int, int, int] | None = None  # after a seek: tick, revision, last tick
        self._too_large = False
        engine.tick_counters.append(self._ticked)

    @property
    def budget(self) -> int:
        return self._budget

    @budget.setter
    def budget(self, budget: Any) -> None:
        if not (isinstance(budget, numbers.Real) and 0 <= float(budget) < 2**63):
            raise InputError(f"a history budget is a number of bytes, not {budget!r}")
        self._budget, self._due, self._too_large = int(float(budget)), 0.0, False
        self._store.fit(self._budget)

    @property
    def used(self) -> int:
        return self._store.bytes

    def span(self) -> tuple[int, int]:
        """The first and last ticks that can be gone to."""
        kept, now = self._store.checkpoints, self._engine.tick
        if not kept or now > self._tick:
            return now, now
        last = self._future[2] if self._future and self._has_future() else now
        return min(kept[0].tick, now), last

    def way_back(self) -> Callable[[], None]:
        """What to call once the world has been restored to this moment, to have its history too."""
        engine, future = self._engine, self._future if self._has_future() else None
        kept = self._store.copy(), self._budget, self._tick, self._revision

        def go_back() -> None:
            self._store, self._budget, self._tick, self._revision = kept
            self._future = future and (engine.tick, engine.revision, future[2])

        return go_back

    def copy_from(self, other: History) -> None:
        """For a fork, which can go back as far as the world that it came from."""
        self._budget = other._budget
        if other._tick == self._tick:
            self._store = other._store.copy()
            self._store.drop_from(self._tick + 1)

    def before_tick(self) -> bool:
        """Returns whether it must see the world after each tick."""
        engine = self._engine
        edited = engine.revision != self._revision or engine.tick != self._tick
        if self._budget and ((edited and not self._too_large) or perf_counter() >= self._due):
            self._checkpoint(spare=not edited)
        kept = self._store.checkpoints
        return bool(kept) and kept[-1].checksums.wanted

    def _ticked(self, ticks: int) -> None:
        self._tick += ticks
        if kept := self._store.checkpoints:
            kept[-1].checksums.note(self._engine)

    def _checkpoint(self, spare: bool) -> None:
        engine, store, began = self._engine, self._store, perf_counter()
        # A replay may leap forwards, over ticks that were never run here.
        dropped = store.drop_from(engine.tick if engine.tick <= self._tick else 0)
        last = store.checkpoints[-1].checksums if store.checkpoints else None
        spare = spare and not dropped and len(last or ()) < MOST_CHECKSUMS
        checksums = last if spare and last is not None else Checksums(engine)
        weight = 0 if spare else 4 * len(last or ())  # of those that have now stopped growing
        store.add(Checkpoint(engine.tick, engine.capture(), spare, began, checksums, weight))
        store.fit(self._budget)
        self._tick, self._revision = engine.tick, engine.revision
        self._too_large = not store.checkpoints
        # The median of a few: one that the system held up must not leave a long gap to run again.
        self._costs.append(max(perf_counter() - began, LEAST_COST))
        self._due = began + sorted(self._costs)[len(self._costs) // 2] / SHARE

    @deferring
    def rewind(self, ticks: int) -> None:
        if not isinstance(ticks, numbers.Integral) or int(ticks) < 0:
            raise InputError(f"rewind takes a whole number of ticks from 0, not {ticks!r}")
        if ticks:
            self._go_to(self._engine.tick - int(ticks))
            self.forget_future()

    def forget_future(self) -> None:
        self._store.drop_from(self._engine.tick + 1)
        self._future = None

    @deferring
    def seek(self, tick: int) -> None:
        """As `rewind`, but what came later can be gone to again, until the next tick or edit."""
        engine = self._engine
        if tick == engine.tick:
            return
        first, last = self.span()
        if last == engine.tick and self._budget and not self._has_future():
            self._checkpoint(spare=False)
            tick = max(tick, self.span()[0]) if tick >= first else tick  # that took some room
        self._go_to(tick)
        self._future = engine.tick, engine.revision, last

    def _has_future(self) -> bool:
        engine = self._engine
        return self._future is not None and self._future[:2] == (engine.tick, engine.revision)

    def _go_to(self, tick: int) -> None:
        engine = self._engine
        if engine.in_transaction:
            raise InputError("the world cannot go back in time from inside setup or update")
        if engine.parent:
            raise InputError("a nested world rewinds with the outermost one")
        engine.edits.borrowed.collect()
        first, last = self.span()
        if not first <= tick <= last:
            raise InputError(
                f"cannot go from tick {engine.tick:,} to {tick:,}: history reaches back to tick "
                f"{first:,} (world.history_budget is {self._budget:,} bytes)"
            )
        if tick == engine.tick:
            return
        checkpoint = self._store.at_or_before(tick)
        if checkpoint.tick == tick:
            engine.restore(checkpoint.capture, code=False)
        else:
            with _unobserved(engine):
                self._run_again(checkpoint, tick)
        self._tick = tick
        if left_out := engine.behaviours.left_out():
            engine.notices.say(f"not taken back with the world: {', '.join(left_out)}")

    def _run_again(self, checkpoint: Checkpoint, tick: int) -> None:
        engine = self._engine
        today = engine.capture()
        other_code = _rules(today.meta) != _rules(checkpoint.capture.meta)
        left_out = engine.behaviours.left_out()
        try:
            engine.restore(checkpoint.capture, code=other_code)
            with on_copies(engine, tick):
                while engine.tick < tick:
                    engine.advance(tick - engine.tick)
            checkpoint.checksums.check(
                engine, engine.behaviours.left_out() or left_out * (not other_code)
            )
            if other_code:
                then = engine.capture()
                engine.restore(today, code=True)
                engine.restore(then, code=False)
        except BaseException:
            engine.restore(today, code=True)
            raise


def _rules(meta: dict[str, Any]) -> str:
    """As text, which tells 1 from 1.0."""
    inner = [(each["at"], _rules(each["world"])) for each in meta["inner"]]
    return repr([*(meta[key] for key in _RULES), list(meta["initial"]), inner])


@contextmanager
def _unobserved(engine: Engine) -> Iterator[None]:
    """Ticks that are run again are not heard, printed, written or recorded again."""
    held = [(e, e.listeners[:], e.tick_counters[:], list(e.notices)) for e in engine.family()]
    seconds, restore_logs = engine.seconds, engine.logs.way_back()
    for each, *_ in held:
        each.listeners.clear()
        each.tick_counters.clear()
    try:
        with silenced():
            yield
    finally:
        for each, listeners, counters, notices in held:
            each.listeners[:], each.tick_counters[:] = listeners, counters
            each.notices.clear()
            each.notices.extend(notices)
        engine.seconds = seconds
        if not engine.logs.are_read():  # or else they were restored with the rest
            restore_logs()
