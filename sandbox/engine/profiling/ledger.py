"""Dividing the time among parts, so that each moment belongs to exactly one."""

from __future__ import annotations

import functools
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from time import perf_counter_ns
from typing import Any, NamedTuple

GROUPS = "code", "engine", "outputs", "starting", "profiling"
CODE, ENGINE, OUTPUTS, STARTING, PROFILING = GROUPS


class TimedPart(NamedTuple):
    group: str
    name: str
    file: str | None = None
    line: int | None = None
    extra: str | None = None  # of a function's calls: "handed over" or "run again"
    reason: str | None = None


@dataclass(slots=True)
class Account:
    nanoseconds: float = 0
    readings: int = 0  # of the clock, whose own cost is among those
    compiled: int = 0  # calls
    interpreted: int = 0
    why: str | None = None  # they were interpreted
    source: str = ""


OWN_WORK = TimedPart(PROFILING, "getting ready, and reading the clock")


class Ledger:
    """Time goes to the account on top of the stack. Only the thread that made it is followed."""

    def __init__(self, first: TimedPart) -> None:
        self.accounts: dict[TimedPart, Account] = defaultdict(Account)
        self.stack = [self.accounts[first]]
        self._thread, self._restoring = threading.get_ident(), ExitStack()
        self._began = self._since = perf_counter_ns()

    @property
    def elapsed(self) -> float:
        """The seconds that have been charged."""
        return (self._since - self._began) / 1e9

    def charge(self, account: Account) -> None:
        """With the time since the last charge."""
        now = perf_counter_ns()
        account.nanoseconds += now - self._since
        account.readings += 1
        self._since = now

    def within(self, account: Account, function: Callable[..., Any], *arguments: Any) -> Any:
        stack = self.stack
        self.charge(stack[-1])
        stack.append(account)
        try:
            return function(*arguments)
        finally:
            self.charge(stack.pop())

    def move(self, nanoseconds: float, source: Account, target: Account) -> None:
        nanoseconds = min(nanoseconds, source.nanoseconds)
        source.nanoseconds -= nanoseconds
        target.nanoseconds += nanoseconds

    def around(self, function: Callable[..., Any], probe: Callable[..., Any]) -> Callable[..., Any]:
        """`probe` is called in its place, with the function and then the positional arguments."""
        thread, current = self._thread, threading.get_ident

        @functools.wraps(function)
        def probed(*arguments: Any, **keywords: Any) -> Any:
            if current() != thread:
                return function(*arguments, **keywords)
            return probe(
                functools.partial(function, **keywords) if keywords else function, *arguments
            )

        return probed

    def replace(self, owner: Any, name: str, probe: Callable[..., Any]) -> None:
        """Until `close`. The engine has no hooks for this, which every run would pay for."""
        self._restoring.callback(setattr, owner, name, original := getattr(owner, name))
        setattr(owner, name, self.around(original, probe))

    def close(self) -> None:
        self._restoring.close()
        self.charge(self.stack[-1])
        cost, own = _cost_of_a_reading(), self.accounts[OWN_WORK]
        for account in self.accounts.values():
            self.move(cost * account.readings, account, own)


def _cost_of_a_reading() -> float:
    """In nanoseconds, with the probe's own calls. The quickest batch was the least disturbed."""
    ledger, calls = Ledger(OWN_WORK), 200
    probed = ledger.around(int, lambda *call: ledger.within(ledger.accounts[OWN_WORK], *call))
    batches = []
    for _ in range(5):
        began = perf_counter_ns()
        for _ in range(calls):
            probed()
        batches.append(perf_counter_ns() - began)
    return min(batches) / (2 * calls)
