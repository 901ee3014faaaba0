"""Timing and counting the calls of users' functions that are made from Python.

Machine code is that of any run, but for a function that keeps handing calls over: that is compiled
again, to say at which line.
"""

from __future__ import annotations

import time
from collections import Counter
from contextlib import AbstractContextManager, suppress
from weakref import WeakKeyDictionary

import numpy as np

from sandbox.compiler.context import FaultSite
from sandbox.compiler.runtime import kernels
from sandbox.compiler.runtime.records import OUT_OF_SCRATCH, STOPPED
from sandbox.compiler.values import Unsupported
from sandbox.engine.agent.classes import Mode
from sandbox.engine.code.roles import Role
from sandbox.engine.code.runner import CallTimer, FaultedCall
from sandbox.engine.code.tiers import Compiled
from sandbox.engine.engine import Engine
from sandbox.engine.profiling.accounts import HANDED_OVER, WorldLedger
from sandbox.engine.profiling.ledger import OWN_WORK, PROFILING, Account, TimedPart
from sandbox.engine.store.calls.notes import Calls

UNTRACED = 8  # calls handed over; a function's first few mostly make a field or an index
TRACING = TimedPart(PROFILING, "compiling again, to find the lines that hand over")
_FIRST = FaultSite(None, None, f"no line is sought for the first {UNTRACED}")
_UNKNOWN = FaultSite(None, None, "a value is of a type that machine code was not made for")
_FEW_CALLS = "too few calls to be worth compiling"


class CallProbes(CallTimer):
    """Of one world. All worlds share `handed_over`, as those with one name share their rows."""

    def __init__(
        self, ledger: WorldLedger, engine: Engine, handed_over: Counter[TimedPart]
    ) -> None:
        self._ledger, self._engine, self._handed_over = ledger, engine, handed_over
        self._own = ledger.accounts[OWN_WORK]
        self._reruns = Account()  # the time of those under way, before it is shared among lines
        self._rerun_codes: dict[Role, Compiled | None] = {}
        self._replaced = False
        self._sites: WeakKeyDictionary[Compiled, dict[int, FaultSite]] = WeakKeyDictionary()

    def _function(self, role: Role, name: str) -> TimedPart:
        return self._ledger.function(self._engine, role, name)

    def _account(self, role: Role, name: str) -> Account:
        """Calls that users' code makes on another thread are neither timed nor counted."""
        ledger = self._ledger
        return ledger.accounts[self._function(role, name)] if ledger.is_following() else Account()

    def hook(self, role: Role, name: str) -> AbstractContextManager[object]:
        account = self._account(role, name)
        account.interpreted += 1
        return self._ledger.within(account)

    def calls(self, role: Role, name: str, mode: Mode) -> AbstractContextManager[object]:
        return self._ledger.within(
            self._reruns if mode is Mode.RERUN else self._account(role, name)
        )

    def ran(self, role: Role, name: str, count: int, code: Compiled | None) -> None:
        self._count(role, name, Mode.TOGETHER, count, code)
        self._ledger.charge(self._own)

    def had_turns(self, name: str, mode: Mode, codes: dict[Role, Compiled | None]) -> None:
        if mode is Mode.RERUN:
            self._rerun_codes = codes
            return
        [(role, code)] = codes.items()
        count = np.count_nonzero(np.asarray(self._engine.state.turns.order) >= 0)
        self._count(role, name, mode, int(count), code)

    def _count(self, role: Role, name: str, mode: Mode, calls: int, code: Compiled | None) -> None:
        account = self._account(role, name)
        if code:
            account.compiled += calls
            return
        account.interpreted += calls
        refused = role.version and role.version.programs.get((name, mode))
        if self._engine.tier == "interpreted":
            account.why = "--tier interpreted"
        else:
            account.why = str(refused.why) if refused and refused.why else account.why or _FEW_CALLS

    def ran_again(self, name: str, calls: Calls) -> None:
        if not self._ledger.is_following():
            return
        with self._ledger.within(self._own):
            state, lines = self._engine.state, []
            places = zip(calls.lines.tolist(), calls.kinds.tolist(), strict=True)
            for (line, kind), count in Counter(places).items():
                role = self._engine.roles[state.roster.kinds[kind].name]
                function, compiled = self._function(role, name), bool(self._rerun_codes.get(role))
                lines.append((function, role, state.strings[line], count, compiled))
            self._ledger.share_among(self._reruns, lines)

    # Calls that are handed over

    def faulted(self) -> None:
        """From here to `hand_over` is taking back the call, which is part of handing it over."""
        self._replaced = False
        self._ledger.charge(self._ledger.stack[-1])

    def hand_over(self, call: FaultedCall) -> bool:
        if call.fault in (OUT_OF_SCRATCH, STOPPED) or not self._ledger.is_following():
            return super().hand_over(call)
        if self._replaced:  # another thread's fault, in the code that has just gone
            return False
        ledger, function = self._ledger, self._function(call.role, call.name)
        ledger.charge(taking_back := Account())
        sites = self._sites.get(call.code)
        if sites is None and self._handed_over[function] >= UNTRACED:
            with ledger.within(ledger.accounts[TRACING]):
                self._trace(call)
            self._own.nanoseconds += taking_back.nanoseconds
            self._replaced = True
            return False  # the new code makes the call again
        self._handed_over[function] += 1
        site = _FIRST if sites is None else sites.get(call.fault, _UNKNOWN)
        account = ledger.extra(function, call.role, HANDED_OVER, site)
        account.interpreted += 1
        account.nanoseconds += taking_back.nanoseconds
        ledger.charge(self._own)
        with ledger.within(account):
            return super().hand_over(call)

    def _trace(self, call: FaultedCall) -> None:
        runner, code, kind, version = (
            self._engine.runner,
            call.code,
            call.role.kind,
            call.role.version,
        )
        assert kind and version
        began, self._sites[code] = time.perf_counter() - kernels.seconds(), {}
        with runner.watchdog.compiling(), suppress(Unsupported):  # as when it has grown too long
            self._sites[code] = code.find_fault_sites(call.classes, kind, version, call.name)
        runner.compile_seconds += time.perf_counter() - kernels.seconds() - began
