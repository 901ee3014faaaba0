"""Dividing the time among parts, so that each moment belongs to exactly one."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter_ns
from typing import NamedTuple, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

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
        self._thread = threading.get_ident()
        self._began = self._since = perf_counter_ns()

    @property
    def elapsed(self) -> float:
        """The seconds that have been charged."""
        return (self._since - self._began) / 1e9

    def is_following(self) -> bool:
        return threading.get_ident() == self._thread

    def charge(self, account: Account) -> None:
        """With the time since the last charge."""
        if self.is_following():
            now = perf_counter_ns()
            account.nanoseconds += now - self._since
            account.readings += 1
            self._since = now

    def within(self, account: Account) -> Ledger:
        """For a `with`, which a generator would make several times as slow."""
        if self.is_following():
            self.charge(self.stack[-1])
            self.stack.append(account)
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        if self.is_following():
            self.charge(self.stack.pop())

    def move(self, nanoseconds: float, source: Account, target: Account) -> None:
        nanoseconds = min(nanoseconds, source.nanoseconds)
        source.nanoseconds -= nanoseconds
        target.nanoseconds += nanoseconds

    def timed(self, function: Callable[P, T], account: Callable[[], Account]) -> Callable[P, T]:
        def in_account(*arguments: P.args, **keywords: P.kwargs) -> T:
            with self.within(account()):
                return function(*arguments, **keywords)

        return in_account

    def close(self) -> None:
        self.charge(self.stack[-1])
        cost, own = _cost_of_a_reading(), self.accounts[OWN_WORK]
        for account in self.accounts.values():
            self.move(cost * account.readings, account, own)


def _cost_of_a_reading() -> float:
    """In nanoseconds, with the probe's own calls. The quickest batch was the least disturbed."""
    ledger, calls = Ledger(OWN_WORK), 200
    probed = ledger.timed(int, lambda: ledger.accounts[OWN_WORK])
    batches = []
    for _ in range(5):
        began = perf_counter_ns()
        for _ in range(calls):
            probed()
        batches.append(perf_counter_ns() - began)
    return min(batches) / (2 * calls)
