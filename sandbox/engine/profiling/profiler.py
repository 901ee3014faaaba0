"""A profile of a run, which takes the same path as it would have without one."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial, reduce, wraps
from typing import Any

from sandbox.compiler.runtime import kernels
from sandbox.engine.agent import lookups
from sandbox.engine.behaviours import Behaviours
from sandbox.engine.code import tiers
from sandbox.engine.code.clashes.taking_back import TakingBack
from sandbox.engine.code.runner import Runner
from sandbox.engine.code.threads import Threads
from sandbox.engine.engine import Engine
from sandbox.engine.logs import Logs
from sandbox.engine.profiling import step_names as names
from sandbox.engine.profiling.accounts import WorldLedger
from sandbox.engine.profiling.call_probes import TRACING, CallProbes
from sandbox.engine.profiling.ledger import (
    GROUPS,
    OUTPUTS,
    OWN_WORK,
    STARTING,
    Account,
    TimedPart,
)
from sandbox.engine.profiling.native_probes import NativeProbes, TickProbes
from sandbox.engine.store.events import EventLog
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.tick import becoming, population, reruns, rounds, settling, steps
from sandbox.engine.tick.native.plan import TickPlan
from sandbox.engine.tick.native.running import NativeTicks
from sandbox.space.bins import Bins

Call = Callable[..., Any]

_IMPORTING = TimedPart(STARTING, "starting Python, and importing")
_COMPILING = TimedPart(STARTING, "compiling or loading your machine code")
_KERNELS = TimedPart(STARTING, "compiling or loading the engine's machine code")
_MEASURES = "counts and measures"
_LISTENING = TimedPart(OUTPUTS, "taking in sounds and events")

# Each of these is replaced while a profile is taken, so that other runs pay nothing for it. It must
# be called through its class or module. What needs more than a time is told to the worlds' timers.
_STEPS: dict[str, list[Call]] = {
    names.INDEXES: [lookups.refresh_indexes, Bins.build, Runner.prepare, TickPlan.prepare],
    names.CLASHES: [TakingBack.judged, reruns.run_again],
    names.EFFECTS: [Effects.hold],
    names.UNDO: [NativeTicks.keep],
    _MEASURES: [Logs.take_readings],
    "sorting agents by place": [population.sort_by_place],
    "entering and leaving machine code": [NativeTicks.ready, NativeTicks.run],
    "before and after each update": [Behaviours.run_hooks],
    "ordering and settling rounds": [rounds.run],
    "changes of kind": [becoming.carry_out],
    "events, lines and sounds": [settling.report, EventLog.collect],
}
_PARTS: dict[TimedPart, list[Call]] = {
    _COMPILING: [tiers.Compiled.__init__, tiers.Compiled.load, tiers.is_cached],
    _KERNELS: [kernels.native_for],
    _LISTENING: [Engine.tell_listeners],
}


class Profiler:
    """From its making until `close`, for every world on this thread. The first is the run's own."""

    def __init__(self, importing: float) -> None:
        """`importing` is the seconds that the process took to get this far."""
        self._ledger = ledger = WorldLedger()
        self._before = time.process_time()
        ledger.accounts[OWN_WORK].nanoseconds = 1e9 * (self._before - importing)
        ledger.accounts[_IMPORTING].nanoseconds = 1e9 * importing
        self._ticks = Counter[str]()  # of the outermost world, by how they passed
        self._handed_over = Counter[TimedPart]()
        self._native, self._restoring = NativeProbes(ledger), ExitStack()
        for name, functions in _STEPS.items():
            for function in functions:
                self._time(function, partial(ledger.step, name))
        for part, functions in _PARTS.items():
            for function in functions:
                self._time(function, partial(self._account, part))
        self._replace(Engine.__init__, partial(self._new_world, Engine.__init__))
        self._replace(Engine.advance, partial(self._advance, Engine.advance))
        self._replace(steps.run, partial(self._steps, steps.run))

    def time_measuring(self, function: Call) -> None:
        """That function of a class is how users' code takes a measure."""
        self._time(function, partial(self._ledger.step, _MEASURES))

    def output(self, name: str, function: Call) -> Call:
        """The function, with its time counted as that output's."""
        return self._ledger.timed(function, partial(self._account, TimedPart(OUTPUTS, name)))

    def loaded(self) -> None:
        self._native.settle()
        self._ledger.charge(self._ledger.stack[0])
        self._ledger.stack[0] = self._ledger.step(names.REST)

    def close(self) -> None:
        self._native.settle()
        self._restoring.close()
        self._ledger.close()

    def result(self) -> dict[str, Any]:
        """As plain data, once it is closed. Each function is followed by its extra calls."""
        used = [
            (part, account)
            for part, account in self._ledger.accounts.items()
            if account.nanoseconds or account.compiled or account.interpreted
        ]
        together = Counter[tuple[str, str]]()
        for part, account in used:
            together[part.group, part.name] += round(account.nanoseconds)

        def order(each: tuple[TimedPart, Account]) -> tuple[Any, ...]:
            part, account = each
            group, total = GROUPS.index(part.group), together[part.group, part.name]
            return group, -total, part.name, part.extra is not None, -account.nanoseconds

        ticks = {way: self._ticks[way] for way in ("whole", "partly", "given_up")}
        ticks["from_python"] = max(self._ticks["all"] - ticks["whole"] - ticks["partly"], 0)
        parts = [_as_data(*each) for each in sorted(used, key=order)]
        return {"seconds": self._ledger.elapsed + self._before, "ticks": ticks, "parts": parts}

    def _replace(self, function: Call, probe: Call) -> None:
        """In its class or module, until `close`."""
        *classes, name = function.__qualname__.split(".")
        owner = reduce(getattr, classes, sys.modules[function.__module__])
        is_following = self._ledger.is_following

        @wraps(function)
        def probed(*arguments: Any, **keywords: Any) -> Any:
            return (probe if is_following() else function)(*arguments, **keywords)

        setattr(owner, name, probed)
        self._restoring.callback(setattr, owner, name, function)

    def _time(self, function: Call, account: Callable[[], Account]) -> None:
        self._replace(function, self._ledger.timed(function, account))

    def _account(self, part: TimedPart) -> Account:
        top, accounts = self._ledger.stack[-1], self._ledger.accounts
        return top if top is accounts.get(TRACING) else accounts[part]

    def _new_world(self, make: Call, engine: Engine, *arguments: Any) -> None:
        make(engine, *arguments)
        ledger, ticks = self._ledger, Counter[str]()
        if ledger.outermost is None:
            ledger.outermost, ticks = engine, self._ticks
        calls = CallProbes(ledger, engine, self._handed_over)
        engine.time_with(calls, TickProbes(ledger, engine, self._native, ticks))

    def _advance(self, advance: Callable[[Engine, int], int], engine: Engine, most: int) -> int:
        ledger, first = self._ledger, engine.tick
        outer, ledger.inner = ledger.inner, ledger.name_of(engine)
        try:
            with ledger.within(ledger.step(names.REST)):
                return advance(engine, most)
        finally:
            ledger.inner = outer
            if engine is ledger.outermost:
                self._ticks["all"] += engine.tick - first
            elif not engine.parent:  # one that users' code has made, and may drop
                self._native.settle(engine)

    def _steps(
        self,
        run: Callable[[Iterable[Any], Threads | None], None],
        steps: Iterable[Any],
        threads: Threads | None = None,
    ) -> None:
        ledger, stack = self._ledger, self._ledger.stack

        def followed() -> Iterator[Any]:
            for step in steps:
                stack[-1] = account = ledger.step(names.name_of(step))
                yield step
                ledger.charge(account)

        with ledger.within(stack[-1]):
            run(followed(), threads)


def _as_data(part: TimedPart, account: Account) -> dict[str, Any]:
    tiers = [each for each in ("compiled", "interpreted") if getattr(account, each)]
    return {
        "group": part.group,
        "name": part.name,
        "extra": part.extra,
        "file": part.file,
        "line": part.line,
        "source": account.source or None,
        "tier": "both" if len(tiers) > 1 else next(iter(tiers), None),
        "why": part.reason or account.why,
        "calls": account.compiled + account.interpreted,
        "seconds": account.nanoseconds / 1e9,
    }
