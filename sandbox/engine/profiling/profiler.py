"""A profile of a run, which takes the same path as it would have without one."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sandbox.compiler.runtime import kernels
from sandbox.engine.agent import lookups
from sandbox.engine.behaviours import Behaviours
from sandbox.engine.code import tiers
from sandbox.engine.code.clashes.taking_back import TakingBack
from sandbox.engine.code.runner import Runner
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
from sandbox.engine.profiling.native_probes import NativeProbes
from sandbox.engine.store.events import EventLog
from sandbox.engine.store.sorted_effects import Effects
from sandbox.engine.tick import becoming, population, rounds, settling, steps
from sandbox.engine.tick.native.plan import TickPlan
from sandbox.engine.tick.native.running import NativeTicks
from sandbox.space.bins import Bins

Call = Callable[..., Any]

_IMPORTING = TimedPart(STARTING, "starting Python, and importing")
_COMPILING = TimedPart(STARTING, "compiling or loading your machine code")
_KERNELS = TimedPart(STARTING, "compiling or loading the engine's machine code")
_MEASURES, _EVENTS = "counts and measures", "events, lines and sounds"
_ENTERING = "entering and leaving machine code"
_STEPS: list[tuple[Any, str, str]] = [
    (lookups, "refresh_indexes", names.INDEXES),
    (Bins, "build", names.INDEXES),
    (Runner, "prepare", names.INDEXES),
    (TickPlan, "prepare", names.INDEXES),
    (population, "sort_by_place", "sorting agents by place"),
    (TakingBack, "judged", names.CLASHES),
    (Effects, "hold", names.EFFECTS),
    (NativeTicks, "keep", names.UNDO),
    (NativeTicks, "ready", _ENTERING),
    (NativeTicks, "run", _ENTERING),
    (Behaviours, "run_hooks", "before and after each update"),
    (rounds, "run", "ordering and settling rounds"),
    (becoming, "carry_out", "changes of kind"),
    (settling, "report", _EVENTS),
    (EventLog, "collect", _EVENTS),
    (Logs, "take_readings", _MEASURES),
]


class Profiler:
    """From its making until `close`, for every world on this thread."""

    def __init__(self, importing: float) -> None:
        """`importing` is the seconds that the process took to get this far."""
        self._ledger = ledger = WorldLedger()
        self._before = time.process_time()
        ledger.accounts[OWN_WORK].nanoseconds = 1e9 * (self._before - importing)
        ledger.accounts[_IMPORTING].nanoseconds = 1e9 * importing
        self._ticks = Counter[str]()  # of the outermost world, by how they passed
        self._depth = 0  # worlds that are ticking
        self._native = NativeProbes(ledger, self._ticks)
        CallProbes(ledger)
        for owner, function, name in _STEPS:
            self._time_step(owner, function, name)
        probes: list[tuple[Any, str, Call]] = [
            (tiers.Compiled, "__init__", self._as(_COMPILING)),
            (tiers.Compiled, "load", self._as(_COMPILING)),
            (tiers, "is_cached", self._as(_COMPILING)),
            (kernels, "native_for", self._as(_KERNELS)),
            (Engine, "advance", self._advance),
            (Engine, "_after_ticks", self._after_ticks),
            (steps, "run", self._steps),
        ]
        for owner, function, probe in probes:
            ledger.replace(owner, function, probe)

    def time_measuring(self, owner: Any, function: str) -> None:
        """That function of a class is how users' code takes a measure."""
        self._time_step(owner, function, _MEASURES)

    def output(self, name: str, function: Call) -> Call:
        """The function, with its time counted as that output's."""
        return self._ledger.around(function, self._as(TimedPart(OUTPUTS, name)))

    def loaded(self) -> None:
        self._native.settle()
        self._ledger.charge(self._ledger.stack[0])
        self._ledger.stack[0] = self._ledger.step(names.REST)

    def close(self) -> None:
        self._native.settle()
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

    def _time_step(self, owner: Any, function: str, name: str) -> None:
        within, step = self._ledger.within, self._ledger.step
        self._ledger.replace(owner, function, lambda *call: within(step(name), *call))

    def _as(self, part: TimedPart) -> Call:
        def probe(*call: Any) -> Any:
            stack = self._ledger.stack
            tracing = stack[-1] is self._ledger.accounts.get(TRACING)
            return self._ledger.within(stack[-1] if tracing else self._ledger.accounts[part], *call)

        return probe

    def _advance(self, advance: Call, engine: Engine, most: int) -> int:
        outer, self._ledger.inner = self._ledger.inner, engine.name if self._depth else ""
        self._depth += 1
        first = engine.tick
        try:
            return self._ledger.within(self._ledger.step(names.REST), advance, engine, most)
        finally:
            self._depth, self._ledger.inner = self._depth - 1, outer
            self._ticks["all"] += (engine.tick - first) * (not self._depth)
            if self._depth and not engine.parent:  # one that users' code has made, and may drop
                self._native.settle(engine._native)

    def _after_ticks(self, after: Call, engine: Engine, *report: Any) -> None:
        if not engine.listeners:
            return after(engine, *report)
        account = self._ledger.accounts[TimedPart(OUTPUTS, "taking in sounds and events")]
        return self._ledger.within(account, after, engine, *report)

    def _steps(self, run: Call, some: Iterable[Any], *threads: Any) -> None:
        ledger, stack = self._ledger, self._ledger.stack

        def followed() -> Iterator[Any]:
            for step in some:
                stack[-1] = account = self._ledger.step(names.name_of(step))
                yield step
                ledger.charge(account)

        ledger.within(stack[-1], run, followed(), *threads)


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
