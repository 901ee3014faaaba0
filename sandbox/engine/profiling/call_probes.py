"""Timing and counting the calls of users' functions that are made from Python.

Machine code is that of any run, but for a function that keeps handing calls over: that is compiled
again, to say at which line.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from sandbox.compiler.fault_sites import FaultSite, noting_faults
from sandbox.compiler.program import Linked
from sandbox.compiler.runtime import kernels
from sandbox.compiler.runtime.records import OUT_OF_SCRATCH, STOPPED
from sandbox.compiler.values import Unsupported
from sandbox.engine.agent.classes import AgentClasses, Mode
from sandbox.engine.behaviours import Behaviours
from sandbox.engine.code import tiers
from sandbox.engine.code.loops import for_each_row
from sandbox.engine.code.roles import Role
from sandbox.engine.code.runner import NAMES, Runner
from sandbox.engine.code.turn_runner import TurnRunner
from sandbox.engine.profiling import step_names as names
from sandbox.engine.profiling.accounts import HANDED_OVER, WorldLedger
from sandbox.engine.profiling.ledger import (
    OWN_WORK,
    PROFILING,
    Account,
    TimedPart,
)
from sandbox.engine.store.calls.turns import TURN
from sandbox.engine.tick import reruns

Call = Callable[..., Any]

UNTRACED = 8  # calls handed over; a function's first few mostly make a field or an index
TRACING = TimedPart(PROFILING, "compiling again, to find the lines that hand over")
_FIRST = FaultSite(None, None, f"no line is sought for the first {UNTRACED}")
_UNKNOWN = FaultSite(None, None, "a value is of a type that machine code was not made for")
_FEW_CALLS = "too few calls to be worth compiling"


class CallProbes:
    def __init__(self, ledger: WorldLedger) -> None:
        self._ledger = ledger
        self._machine_code: tuple[AgentClasses, Role, str, tiers.Compiled] | None = None
        self._in_turn: dict[Role, tiers.Compiled | None] = {}
        self._turns: tuple[AgentClasses, str] | None = None
        self._reruns = Account()  # the time of those under way, before it is shared among lines
        self._replaced = False
        self._handed_over = Counter[TimedPart]()
        self._sites: WeakKeyDictionary[tiers.Compiled, dict[int, FaultSite]] = WeakKeyDictionary()
        probes: list[tuple[Any, str, Call]] = [
            (Behaviours, "_run_hook", self._hook),
            (Runner, "_run", self._together),
            (Runner, "_natively", self._natively),
            (Runner, "_run_shares", self._to_the_fault),
            (Linked, "__call__", self._to_the_fault),
            (Runner, "recover", self._recover),
            (TurnRunner, "run", self._one_at_a_time),
            (TurnRunner, "_machine_code", self._code_for_turns),
            (reruns, "run_again", self._run_again),
        ]
        for owner, function, probe in probes:
            ledger.replace(owner, function, probe)

    def _count(
        self, runner: Runner, role: Role, name: str, mode: Mode, calls: int, compiled: bool
    ) -> None:
        account = self._ledger.accounts[self._ledger.function(role, name)]
        if compiled:
            account.compiled += calls
            return
        account.interpreted += calls
        code = role.version and role.version.programs.get((name, mode))
        if runner.tier == "interpreted":
            account.why = "--tier interpreted"
        else:
            account.why = str(code.why) if code and code.why else account.why or _FEW_CALLS

    def _hook(self, run: Call, behaviours: Behaviours, role: Role, name: str) -> None:
        account = self._ledger.accounts[self._ledger.function(role, name)]
        account.interpreted += 1
        self._ledger.within(account, run, behaviours, role, name)

    def _together(
        self, run: Call, runner: Runner, role: Role, name: str, rows: slice, back: Any
    ) -> None:
        self._machine_code = self._turns = None
        account = self._ledger.accounts[self._ledger.function(role, name)]
        self._ledger.within(account, run, runner, role, name, rows, back)
        calls, compiled = rows.stop - rows.start, self._machine_code is not None
        self._count(runner, role, name, Mode.TOGETHER, calls, compiled)
        self._ledger.charge(self._ledger.accounts[OWN_WORK])

    def _natively(
        self, run: Call, runner: Runner, role: Role, name: str, code: tiers.Compiled, back: Any
    ) -> None:
        self._machine_code = runner.classes, role, name, code
        run(runner, role, name, code, back)

    def _one_at_a_time(self, run: Call, turns: TurnRunner, calls: dict[Role, int]) -> Any:
        classes, name = self._turns = turns._classes, turns._name
        self._in_turn = {}
        if classes.mode is Mode.RERUN:
            return self._ledger.within(self._reruns, run, turns, calls)
        [role] = calls
        done = self._ledger.within(
            self._ledger.accounts[self._ledger.function(role, name)], run, turns, calls
        )
        had_turns = int(np.count_nonzero(np.asarray(turns._turns.order) >= 0))
        self._count(turns._runner, role, name, Mode.ROUND, had_turns, bool(self._in_turn[role]))
        return done

    def _code_for_turns(self, find: Call, turns: TurnRunner, role: Role, count: int) -> Any:
        self._in_turn[role] = code = find(turns, role, count)
        return code

    def _run_again(self, run: Call, runner: Runner, occasion: Any, *arguments: Any) -> Any:
        _, calls = done = self._ledger.within(
            self._ledger.step(names.CLASHES), run, runner, occasion, *arguments
        )
        state, lines = runner.state, []
        for (line, kind), count in Counter(
            zip(calls.lines.tolist(), calls.kinds.tolist(), strict=True)
        ).items():
            role = runner.roles[state.roster.kinds[kind].name]
            function, compiled = (
                self._ledger.function(role, NAMES[occasion]),
                bool(self._in_turn.get(role)),
            )
            lines.append((function, role, state.strings[line], count, compiled))
        self._ledger.share_among(self._reruns, lines)
        self._ledger.charge(self._ledger.accounts[OWN_WORK])
        return done

    # Calls that are handed over

    def _to_the_fault(self, run: Call, *arguments: Any) -> Any:
        """From here to `_recover` is taking back the call, which is part of handing it over."""
        self._replaced = False
        outcome = run(*arguments)
        self._ledger.charge(self._ledger.stack[-1])
        return outcome

    def _recover(
        self, recover: Call, runner: Runner, worker: Any, fault: int, made_room: bool, call: Any
    ) -> bool:
        if made_room or fault in (OUT_OF_SCRATCH, STOPPED):
            return recover(runner, worker, fault, made_room, call)
        if self._replaced:  # another thread's fault, in the code that has just gone
            return False
        self._ledger.charge(taking_back := Account())
        if self._turns:
            roster, turns = runner.state.roster, runner.state.turns
            role = runner.roles[
                roster.kinds[roster.kind_of[turns.order[turns.counters[TURN]]]].name
            ]
            (classes, name), code = self._turns, self._in_turn[role]
        else:
            assert self._machine_code
            classes, role, name, code = self._machine_code
        assert code
        function = self._ledger.function(role, name)
        own = self._ledger.accounts[OWN_WORK]
        if code not in self._sites and self._handed_over[function] >= UNTRACED:
            self._ledger.within(
                self._ledger.accounts[TRACING], self._trace, runner, classes, role, name, code
            )
            own.nanoseconds += taking_back.nanoseconds
            self._replaced = True
            return False  # the new code makes the call again
        self._handed_over[function] += 1
        site = self._sites[code].get(fault, _UNKNOWN) if code in self._sites else _FIRST
        account = self._ledger.extra(function, role, HANDED_OVER, site)
        account.interpreted += 1
        account.nanoseconds += taking_back.nanoseconds
        self._ledger.charge(own)
        return self._ledger.within(account, recover, runner, worker, fault, made_room, call)

    def _trace(
        self, runner: Runner, classes: AgentClasses, role: Role, name: str, code: tiers.Compiled
    ) -> None:
        assert role.kind and role.version
        began, self._sites[code] = time.perf_counter() - kernels.seconds(), {}
        of = classes, runner.roles, role.kind, role.version, name
        with runner.watchdog.compiling(), suppress(Unsupported):  # as when it has grown too long
            with noting_faults() as sites:
                program = tiers._translate(*of, for_each_row, {})
            program.load()
            code.program, code._linked, self._sites[code] = program, {}, sites
        runner.compile_seconds += time.perf_counter() - kernels.seconds() - began
