"""Getting machine code for an agent function, or the reason why there is none."""

from __future__ import annotations

import threading
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import ref

from sandbox.behaviour.tracebacks import line_of
from sandbox.behaviour.version import Version
from sandbox.compiler.runtime import native
from sandbox.compiler.runtime.records import Record
from sandbox.engine.agent.classes import AgentClasses, Mode
from sandbox.engine.agent.turns.outboxes import INIT_OF
from sandbox.engine.code.loops import for_each_row, for_each_turn
from sandbox.engine.code.roles import Roles
from sandbox.engine.store.effects import Worker
from sandbox.engine.store.roster import Kind
from sandbox.errors import Problem

if TYPE_CHECKING:
    from sandbox.compiler.program import Linked, Program

# Machine code has globals built in, so it is made again when one changes: but not for ever.
MOST_REBUILDS, SOON = 4, 100  # in a row, each within this many ticks of the last
OPTIMISE_AFTER = 0.15  # seconds, in which the view has the other core to show the change
HURRY_UP_TO = 20_000  # agents; more would lose more on unoptimised code than they gained
TIERS = ("auto", "interpreted", "compiled")


class Compiled:
    """One function of a version, against the columns as they are now."""

    def __init__(
        self,
        classes: AgentClasses,
        roles: Roles,
        kind: Kind,
        version: Version,
        name: str,
        live: bool,
    ) -> None:
        state = classes.state
        self.stamp: tuple[Any, ...] = _stamp(classes, kind, version)
        self.learnt = state.heap.learnt
        self._roles, self._inits = roles, dict[str, Any]()  # other kinds' that are built in
        self.program: Program | None = None
        self.why: Problem | None = None
        self.seconds_each = 0.0  # for an agent on one thread, when it last ran
        self._state = state
        self._linked: dict[Worker, Linked] = {}
        function = version.functions[name]
        code = getattr(function, "__code__", None)
        file, line = (code.co_filename, code.co_firstlineno) if code else (version.source.file, 1)
        source, self._bad_runs = line_of(version.source.texts, file, line), 0
        self._whole_function = Problem("", file, line, kind.name, source=source)
        reason = "llvmlite is not installed, so nothing compiles"
        before, self.tick = version.programs.get((name, classes.mode)), state.clock.tick
        again = before and before.stamp == self.stamp and self.tick - before.tick < SOON
        again = again and before and before.has_current_inits()
        self.rebuilds: int = before.rebuilds + 1 if before and again else 0
        if self.rebuilds > MOST_REBUILDS:
            reason = "it reads a global that keeps changing; keep that in world.vars or a layer"
        elif native.available():
            from sandbox.compiler.program import translate
            from sandbox.compiler.values import Unsupported
            from sandbox.engine.code.program_cache import cache

            worker, in_turn = state.workers[0], classes.context.in_turn
            loop, over = (for_each_turn, state.turns) if in_turn else (for_each_row, worker)
            constants = over, function, classes.me_classes[kind], classes.world
            if classes.mode is Mode.ROUND:  # until it is known which of them it uses
                self._inits = {each: _code_stamp(roles, each) for each in list(state.kinds)}
            try:
                checks = kind.lattice_checks
                served = classes.context.stream.serving(translate)
                facts = _facts_now(roles, kind, name, classes.mode)
                afresh = partial(served, loop, constants, state.strings, worker.scratch, facts)
                # A live world may be ticking in another thread, and changing as the cache looks.
                cached = partial(cache.program_for, classes, kind, version, name, afresh)
                with state.strings.pinning():
                    self.program = afresh() if live else cached()
                if checks != kind.lattice_checks:  # a tick in another thread changed it midway
                    self.stamp = ()
                used = {each.name for each, fact in self.program.needs.facts if fact == INIT_OF}
                self._inits = {each: self._inits[each] for each in used}
                return
            except Unsupported as refusal:
                reason, file, line = refusal.reason, refusal.file or file, refusal.line or line
            except Exception as error:  # a fault of ours must not cost the user their world
                reason = f"the compiler could not follow {name}() ({type(error).__name__}: {error})"
        source = line_of({**roles.texts(), **version.source.texts}, file, line)
        self.why = Problem(reason, file, line, kind.name, source=source)

    def has_current_inits(self) -> bool:
        return all(_code_stamp(self._roles, name) == was for name, was in self._inits.items())

    def load(self, hurry: bool = False) -> float:
        """Returns the seconds that it took. Code loaded in a hurry is soon replaced by better."""
        began = time.perf_counter()
        if program := self.program:
            try:
                program.load(hurry)
            except RuntimeError as error:
                self.program, self.why = None, Problem(f"LLVM refused the code: {error}")
            self._linked = {}
            if hurry and program.rough:
                later = threading.Timer(OPTIMISE_AFTER, self.load)
                later.daemon = True
                later.start()
        return time.perf_counter() - began

    def judge(self, handed_over: int, rows: int) -> None:
        """Give up on code that nearly always faults, since that is slower than interpreting."""
        mostly = rows >= 16 and 2 * handed_over > rows
        self._bad_runs = self._bad_runs + 1 if mostly else 0
        if self._bad_runs >= 3:
            reason = "most calls need Python; is an int passing 64 bits? Keep it small with %"
            self.program, self.why = None, replace(self._whole_function, message=reason)

    def entry(self, worker: Worker) -> Linked:
        return self._linked.get(worker) or self._link(worker)

    def _link(self, worker: Worker) -> Linked:
        assert self.program is not None
        first = self._state.workers[0]
        own: dict[Record, Record] = {first: worker, first.scratch: worker.scratch}
        own |= {first.found: worker.found, first.search: worker.search, first.arena: worker.arena}
        own |= {first.notes: worker.notes, first.notes.guards: worker.notes.guards}
        own[first.claims] = worker.claims
        linked = self._linked  # `load` may replace it meanwhile
        return linked.setdefault(worker, self.program.linked(own))


def _facts_now(roles: Roles, kind: Kind, name: str, mode: Mode) -> Any:
    """What the code that the kind is running has declared."""
    version = roles[kind.name].version if kind.name in roles else None
    running = version.programs.get((name, mode)) if version else None
    return running.program.needs.facts if running and running.program else ()


def _stamp(classes: AgentClasses, kind: Kind, version: Version) -> tuple[Any, ...]:
    """All that the machine code assumes."""
    state, lattice = classes.state, kind.lattice and not classes.context.in_turn
    number = state.schema.number, state.heap.learnt
    return number, state.semantics, version.parameters.stamp, kind, lattice


def _code_stamp(roles: Roles, name: str) -> Any:
    version = roles[name].version if name in roles else None
    return version and (ref(version), version.parameters.stamp)


def current(classes: AgentClasses, kind: Kind, version: Version, name: str) -> Compiled | None:
    found: Compiled | None = version.programs.get((name, classes.mode))
    if found is None or found.stamp != _stamp(classes, kind, version):
        return None
    outdated = not found.has_current_inits() or (found.program and found.program.outdated())
    return None if outdated else found


def compiled(
    classes: AgentClasses, roles: Roles, kind: Kind, version: Version, name: str, live: bool
) -> Compiled:
    found = current(classes, kind, version, name)
    if found is None:
        found = Compiled(classes, roles, kind, version, name, live)
        version.programs[name, classes.mode] = found
        if kind.lattice and found.program and found.program.prepares(Kind.may_move):
            kind.lattice, kind.mobile = False, True
            return compiled(classes, roles, kind, version, name, live)
    return found
