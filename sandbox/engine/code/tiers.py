"""Getting machine code for an agent function, or the reason why there is none."""

from __future__ import annotations

import ast
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import ref

from sandbox.behaviour.tracebacks import line_of
from sandbox.behaviour.version import Version
from sandbox.compiler import program as programs
from sandbox.compiler.context import FaultSite
from sandbox.compiler.program import Linked, Program
from sandbox.compiler.runtime import native
from sandbox.compiler.runtime.records import Cell, Record
from sandbox.compiler.values import Unsupported
from sandbox.engine.agent.classes import AgentClasses, Mode
from sandbox.engine.agent.turns.outboxes import INIT_OF
from sandbox.engine.code.cache.programs import ProgramSlot, write_new
from sandbox.engine.code.loops import for_each_row, for_each_row_plainly, for_each_turn
from sandbox.engine.code.roles import Roles
from sandbox.engine.store.effects import Worker
from sandbox.engine.store.roster import Kind
from sandbox.errors import Problem

# Machine code has globals built in, so it is made again when one changes: but not for ever.
MOST_REBUILDS, SOON = 4, 100  # in a row, each within this many ticks of the last
OPTIMISE_AFTER = 0.15  # seconds, in which the view has the other core to show the change
HURRY_UP_TO = 200_000  # agents; more would lose more on unoptimised code than they gained
PROVISIONAL_SERVES = 2000  # agents; making better code would only hold up the next save
LITERALS_AS_DATA = ((int, float), (float,))  # in turn, since some ints must be constants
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
        settling: bool = False,
    ) -> None:
        """A `live` world gets `provisional` code, which is ready sooner, until it is `settling`."""
        state = classes.state
        self.stamp: tuple[Any, ...] = _stamp(classes, kind, version)
        self.learnt = state.heap.learnt
        self._roles, self._inits = roles, dict[str, Any]()  # other kinds' that are built in
        self.program: Program | None = None
        self.why: Problem | None = None
        self.seconds_each = 0.0  # for an agent on one thread, when it last ran
        self._state, self._of = state, (kind.name, ref(version))
        self._linked: dict[tuple[Worker, int], Linked] = {}
        self.provisional, self._bad_runs = False, 0
        code = getattr(version.functions[name], "__code__", None)
        file, line = (code.co_filename, code.co_firstlineno) if code else (version.source.file, 1)
        self._whole_function = version.source.texts, file, line, kind.name
        reason = "llvmlite is not installed, so nothing compiles"
        before, self.tick = version.programs.get((name, classes.mode)), state.clock.tick
        again = before and before.stamp == self.stamp and self.tick - before.tick < SOON
        again = again and before and not settling and before.has_current_inits()
        self.rebuilds: int = before.rebuilds + 1 if before and again else 0
        if self.rebuilds > MOST_REBUILDS:
            reason = "it reads a global that keeps changing; keep that in world.vars or a layer"
        elif native.available():
            if classes.mode is Mode.ROUND:  # until it is known which of them it uses
                self._inits = {each: _code_stamp(roles, each) for each in list(state.kinds)}
            try:
                checks, slot = kind.lattice_checks, ProgramSlot(classes, kind, version, name)
                program = slot.find()
                write = partial(_translate, classes, roles, kind, version, name)
                every_tick = name != "init" and classes.mode is not Mode.RERUN
                if program is None and live and every_tick and not settling:
                    program = _provisional(classes, kind, version, name, write)
                    self.provisional = True
                elif program is None:
                    program = slot.fill(partial(write, for_each_row))
                    if not live:  # there it waits for `settle`
                        write_new()
                if checks != kind.lattice_checks:  # a tick in another thread changed it midway
                    self.stamp = ()
                used = {each.name for each, fact in program.needs.facts if fact == INIT_OF}
                self.program, self._inits = program, {each: self._inits[each] for each in used}
                return
            except Unsupported as refusal:
                reason, file, line = refusal.reason, refusal.file or file, refusal.line or line
            except Exception as error:  # a fault of ours must not cost the user their world
                reason = f"the compiler could not follow {name}() ({type(error).__name__}: {error})"
        self.why = _problem(
            reason, {**roles.texts(), **version.source.texts}, file, line, kind.name
        )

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
            if hurry and program.rough:
                later = threading.Timer(OPTIMISE_AFTER, self._optimise)
                later.daemon = True
                later.start()
        return time.perf_counter() - began

    def _optimise(self) -> None:
        """Not if another save has taken its place, since the next would have to wait for LLVM."""
        role = self._roles.get(self._of[0])
        if role and role.version is self._of[1]():
            self.load()

    @property
    def is_worth_replacing(self) -> bool:
        kind = self._state.kinds.get(self._of[0])
        return self.provisional and kind is not None and kind.count > PROVISIONAL_SERVES

    @property
    def is_final(self) -> bool:
        return not (self.program and (self.is_worth_replacing or self.program.rough))

    def judge(self, handed_over: int, rows: int) -> None:
        """Give up on code that nearly always faults, since that is slower than interpreting."""
        mostly = rows >= 16 and 2 * handed_over > rows
        self._bad_runs = self._bad_runs + 1 if mostly else 0
        if self._bad_runs >= 3:
            reason = "most calls need Python; is an int passing 64 bits? Keep it small with %"
            self.program, self.why = None, _problem(reason, *self._whole_function)

    def find_fault_sites(
        self, classes: AgentClasses, kind: Kind, version: Version, name: str
    ) -> dict[int, FaultSite]:
        """Change to code whose faults each return one of these numbers."""
        codes: dict[FaultSite, int] = {}
        program = _translate(classes, self._roles, kind, version, name, for_each_row, {}, codes)
        program.load()
        self.program, self._linked = program, {}
        return {code: site for site, code in codes.items()}

    def entry(self, worker: Worker) -> Linked:
        assert self.program is not None
        key = worker, len(self.program.native)  # better code may be added at any moment
        return self._linked.get(key) or self._linked.setdefault(key, self._link(worker))

    def _link(self, worker: Worker) -> Linked:
        assert self.program is not None
        first = self._state.workers[0]
        own: dict[Record, Record] = {first: worker, first.scratch: worker.scratch}
        own |= {first.found: worker.found, first.search: worker.search, first.arena: worker.arena}
        own |= {first.notes: worker.notes, first.notes.guards: worker.notes.guards}
        own[first.claims] = worker.claims
        return self.program.linked(own)


def _problem(reason: str, texts: Mapping[str, str], file: str, line: int, kind: str) -> Problem:
    return Problem(reason, file, line, kind, source=line_of(texts, file, line))


def _translate(
    classes: AgentClasses,
    roles: Roles,
    kind: Kind,
    version: Version,
    name: str,
    over_rows: Callable[..., int],
    literals: Mapping[ast.Constant, Cell],
    fault_codes: dict[FaultSite, int] | None = None,
) -> Program:
    state, worker = classes.state, classes.state.workers[0]
    in_turn = classes.context.in_turn
    loop, over = (for_each_turn, state.turns) if in_turn else (over_rows, worker)
    constants = over, version.functions[name], classes.me_classes[kind], classes.world
    served = classes.context.stream.serving(programs.translate)
    facts = _facts_now(roles, kind, name, classes.mode)
    with state.strings.pinning():
        return served(loop, constants, state.strings, worker.scratch, facts, literals, fault_codes)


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


def is_cached(classes: AgentClasses, kind: Kind, version: Version, name: str) -> bool:
    """Whether this process has loaded machine code for it, which needs only to be linked."""
    return ProgramSlot(classes, kind, version, name).is_loaded()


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


# Provisional code has one copy of the function, and reads the numbers in it as data.


def _provisional(
    classes: AgentClasses, kind: Kind, version: Version, name: str, write: Callable[..., Program]
) -> Program:
    slots = []
    for varying in (*LITERALS_AS_DATA, ()):
        slots.append(slot := ProgramSlot(classes, kind, version, name, varying))
        if program := slot.find():
            return program
    if slots[0].numbers:
        with suppress(Unsupported):
            return slots[0].fill(partial(write, for_each_row_plainly))
    return slots[-1].fill(partial(write, for_each_row_plainly))


def foresee(classes: AgentClasses, roles: Roles, kind: Kind, version: Version, name: str) -> None:
    """Have provisional code ready for an edit that changes only the function's numbers."""
    running = current(classes, kind, version, name)
    write = partial(_translate, classes, roles, kind, version, name, for_each_row_plainly)
    for varying in LITERALS_AS_DATA if running and running.program else ():
        slot = ProgramSlot(classes, kind, version, name, varying)
        if not slot.numbers:
            return
        with suppress(Unsupported):
            (slot.find() or slot.fill(write)).load()
            return


def settle(
    classes: AgentClasses, roles: Roles, kind: Kind, version: Version, name: str
) -> Iterator[None]:
    """Put final code in place of what was made in a hurry. It yields before each long step."""
    running = current(classes, kind, version, name)
    if running and not running.is_final:
        own = running
        if running.is_worth_replacing:
            yield
            own = Compiled(classes, roles, kind, version, name, live=True, settling=True)
            own.seconds_each, own.rebuilds = running.seconds_each, running.rebuilds
        yield
        own.load()
        if current(classes, kind, version, name) is running:
            version.programs[name, classes.mode] = own
