"""Which account a step, a function, or some of its calls have."""

from __future__ import annotations

from sandbox.behaviour.tracebacks import line_of
from sandbox.compiler.context import FaultSite
from sandbox.engine.code.roles import Role
from sandbox.engine.engine import Engine
from sandbox.engine.profiling import step_names as names
from sandbox.engine.profiling.ledger import (
    CODE,
    ENGINE,
    STARTING,
    Account,
    Ledger,
    TimedPart,
)
from sandbox.engine.store.calls.notes import file_and_line

HANDED_OVER, RUN_AGAIN = "handed over", "run again"
_LOADING = TimedPart(STARTING, "loading the world")

RerunsAt = tuple[TimedPart, Role, str, int, bool]  # and the line, how many, and whether compiled


class WorldLedger(Ledger):
    def __init__(self) -> None:
        super().__init__(_LOADING)
        self.inner = ""  # the name of the nested world that is ticking
        self.outermost: Engine | None = None
        self._of_steps: dict[tuple[str, str], Account] = {}

    def step(self, name: str) -> Account:
        """Before the first tick they are all part of loading, and a nested world's go together."""
        if (account := self._of_steps.get((self.inner, name))) is None:
            if self.stack[0] is self.accounts[_LOADING] and name != names.REST:
                return self.accounts[_LOADING]
            shown = f"nested world {self.inner}" if self.inner else name
            account = self._of_steps[self.inner, name] = self.accounts[TimedPart(ENGINE, shown)]
        return account

    def name_of(self, engine: Engine) -> str:
        return "" if engine is self.outermost else engine.name

    def function(self, engine: Engine, role: Role, name: str) -> TimedPart:
        code = getattr(role.function(name), "__code__", None)
        place = (code.co_filename, code.co_firstlineno) if code else (role.file, None)
        world = self.name_of(engine)
        return TimedPart(CODE, f"{world and f'{world}/'}{role.name}.{name}", *place)

    def extra(self, function: TimedPart, role: Role, extra: str, site: FaultSite) -> Account:
        """For some of a function's calls, at a line."""
        account = self.accounts[
            TimedPart(CODE, function.name, site.file, site.line, extra, site.why)
        ]
        if site.file and site.line and role.version and not account.source:
            account.source = line_of(role.version.source.texts, site.file, site.line).strip()
        return account

    def share_among(self, spent: Account, lines: list[RerunsAt]) -> None:
        """Calls that run again are mixed, so their time is shared by their number."""
        each = spent.nanoseconds / max(sum(line[3] for line in lines), 1)
        for function, role, place, count, compiled in lines:
            site = FaultSite(*file_and_line(place), "")
            account = self.extra(function, role, RUN_AGAIN, site)
            self.move(each * count, spent, account)
            account.compiled += count * compiled
            account.interpreted += count * (not compiled)
