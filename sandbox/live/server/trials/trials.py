"""Code that was interrupted for being slow: the old version plays on until its trial has ended."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial

from sandbox.behaviour.source import Source
from sandbox.behaviour.tracebacks import line_of
from sandbox.behaviour.version import Version
from sandbox.engine import Change, Engine, Role
from sandbox.errors import Problem
from sandbox.live.server.player import Player
from sandbox.live.server.trials.patience import Overdue, Patience
from sandbox.live.server.trials.process import TrialOutcome, TrialProcess, Tried, WorldCopy

SUPERSEDED = "other code took its place while it was being tried"


@dataclass(eq=False)
class _NewCode:
    engine: Engine
    role: Role
    source: Source
    version: Version | None  # None if a request brought it, and so will bring it again

    def leave_waiting(self) -> None:
        """Note what the role has meanwhile, since any other code is newer than this."""
        role = self.engine.roles.get(self.role.name)
        self._meanwhile = _texts(role.version if role else None), dict(role.seen if role else {})

    @property
    def is_superseded(self) -> bool:
        role, (texts, seen) = self.engine.roles.get(self.role.name), self._meanwhile
        if role is not self.role:
            return self.version is not None
        return _texts(role.version) != texts or any(role.seen.get(f) != seen[f] for f in seen)


@dataclass(eq=False)
class Trial:
    code: list[_NewCode]
    function: str  # that was interrupted
    process: TrialProcess
    # For a request's code. It is told why that is refused, or else None.
    answer: Callable[[str | None], None] | None = None


class Trials:
    """Only the main thread may call it."""

    def __init__(self, player: Player, wake: Callable[[], None]) -> None:
        self.patience = Patience(player)
        self._player, self._wake = player, wake
        self._under_way: list[Trial] = []
        self._passed: list[_NewCode] = []  # to be adopted as a save is
        self._patient = False  # for one tick

    # Beginning one

    def tick(self, due: float) -> None:
        """As `Player.tick`. If new code is slow, the tick is the previous version's."""
        player, engine = self._player, self._player.engine
        patient, self._patient = self._patient or player.replay, False
        if patient:
            player.tick(due)
            return
        tick, begun, before = engine.tick, [], None
        while overdue := self._interrupting(self.patience.in_a_tick(), lambda: player.tick(due)):
            if engine.tick != tick:  # it had ended after all
                player.sounds.ticked(engine, due)
                return
            copy = WorldCopy.of(engine)
            before = before or copy.capture
            if code := self._fall_back(overdue):
                begun.append(self._begin(overdue, code, copy, swap=False))
        if before and engine.tick == tick:  # the old code cannot play on, so the new is waited for
            for trial in begun:
                self.end(trial)
            with player.editing("reload"):
                engine.restore(before)
            self._patient = True

    def _interrupting(
        self, watch: AbstractContextManager[None], action: Callable[[], object]
    ) -> Overdue | None:
        try:
            with watch:
                action()
        except KeyboardInterrupt:
            if not self.patience.overdue:
                raise
            return self.patience.overdue
        return None

    def _fall_back(self, overdue: Overdue) -> list[_NewCode]:
        """With those that came by the same save, which would each cost the beat as much again.

        Returns the code to try. A version that only stands in for code on trial is not tried.
        """
        role, news = overdue.call.role, _new_texts(overdue.call.role)
        code = [
            _NewCode(engine, each, each.version.source, each.version)
            for engine in self._player.engine.family()
            for each in engine.roles.values()
            if each.version and (each is role or _new_texts(each) & news)
        ]
        with self._player.editing("fallback", f"{role.name} is slow"):
            for each in code:
                each.engine.fall_back(each.role, each.version)
        roles = [each.role for each in code]
        newer = [each for each in self._waiting() if each.role in roles]
        for each in newer:
            each.leave_waiting()
            if each.role is role and role.version:
                text = f"the older code is slow too; version {role.version.number} plays on"
                self._player.tell("notice", f"{role.name}: {text}")
        return [each for each in code if all(each.role is not other.role for other in newer)]

    def adopt(self, changes: list[Change]) -> None:
        """As `Behaviours.adopt`. From the first whose `init` is slow, they go on trial."""
        engine, overdue, code = self._player.engine, None, []
        for change in changes:
            if not (overdue and change.version):
                adopt = partial(engine.behaviours.adopt, [change])
                overdue = self._interrupting(self.patience.in_a_swap(), adopt) or overdue
            if overdue and (version := change.version) and change.role.version is not version:
                change.role.seen = change.texts
                owners = (each for each in engine.family() if each.roles.holds(change.role))
                code += [_NewCode(each, change.role, version.source, version) for each in owners]
        if overdue and code:
            self._begin(overdue, code, WorldCopy.of(engine), swap=True)

    def begin_for_a_request(self, copy: WorldCopy, answer: Callable[[str | None], None]) -> Trial:
        """Once the request has been undone. `copy` is the world as its code found it."""
        overdue = self.patience.overdue
        assert overdue
        code = _NewCode(overdue.engine, overdue.call.role, overdue.call.source, None)
        trial = self._begin(overdue, [code], copy, swap=True)
        trial.answer = answer
        return trial

    def _begin(self, overdue: Overdue, code: list[_NewCode], copy: WorldCopy, swap: bool) -> Trial:
        player, role, function = self._player, overdue.call.role, overdue.call.function
        family = list(player.engine.family())
        tried = [
            Tried.of(family.index(each.engine), each.role, each.source if swap else None)
            for each in code
        ]
        for each in code:
            each.leave_waiting()
        if any(each.source.objects for each in code):
            copy = copy._replace(whole=False)
        trial = Trial(code, function, TrialProcess(player.crash_log.folder, self._wake))
        trial.process.start(copy, tried, player.launch.tier)
        self._under_way.append(trial)
        self._list_roles()
        what = "the top of the file" if function == "import" else function
        old = f"version {role.version.number}" if role.version else "the world"
        text = f"{role.name}: {what} is slow; {old} plays on while the new code is tried"
        player.tell("notice", text)
        return trial

    # Ending one

    def end(self, trial: Trial) -> None:
        trial.process.end()
        if trial in self._under_way:
            self._under_way.remove(trial)
            self._list_roles()

    def follow(self) -> bool:
        """Act on those that have ended, or no longer matter. Returns whether there were any."""
        if not (self._under_way or self._passed):
            return False
        self._passed = self._still_wanted(self._passed)
        ended = False
        for trial in list(self._under_way):
            trial.code = self._still_wanted(trial.code)
            outcome = trial.process.outcome
            if outcome or not trial.code:
                self.end(trial)
                self._conclude(trial, outcome or TrialOutcome())
                ended = True
        self._list_roles()
        return ended

    def _still_wanted(self, code: list[_NewCode]) -> list[_NewCode]:
        wanted = []
        for each in code:
            if each.engine not in self._player.engine.family():
                each.engine.read_again(each.role.name)  # should an undo bring its world back
            elif not each.is_superseded:
                wanted.append(each)
            elif each.version and not each.source.file == each.role.file == _file(each.role):
                self._player.tell(
                    "notice", f"{each.role.name}: the slow code is gone; {SUPERSEDED}"
                )
        return wanted

    def _conclude(self, trial: Trial, outcome: TrialOutcome) -> None:
        refusal = None if trial.code else f"this has not run: {SUPERSEDED}"
        failed = []
        for each in trial.code:
            own = (p for p in outcome.problems if p.kind in (each.role.name, None))
            if problem := next(own, None):
                refusal = self._report(each, problem)
                failed.append(each.source.texts)
        for each in trial.code:
            if each.source.texts not in failed:
                self.patience.allow(each.source, [trial.function, *outcome.slow])
                self._passed += [each] if each.version else []
        if trial.answer:
            trial.answer(refusal)

    def _report(self, code: _NewCode, problem: Problem) -> str:
        line = line_of(code.source.texts, problem.file, problem.line) or problem.source
        problem = replace(problem, kind=code.role.name, source=line)
        if code.engine.roles.holds(code.role):
            code.engine.problems.report(code.role.name, [problem])
        else:
            self._player.request_failed(problem)
        return f"{problem}\n    {line.strip()}".rstrip()

    @property
    def passed(self) -> int:
        """How many files wait to be adopted."""
        return len({each.source.file for each in self._passed})

    def take_passed(self) -> list[Change]:
        passed, self._passed = self._still_wanted(self._passed), []
        self._list_roles()
        return [Change(each.role, each.role.seen, each.version) for each in passed]

    def _waiting(self) -> list[_NewCode]:
        code = [*self._passed, *(each for trial in self._under_way for each in trial.code)]
        return [each for each in code if each.version]

    def _list_roles(self) -> None:
        self._player.on_trial = [each.role.name for each in self._waiting()]


def _texts(version: Version | None) -> dict[str, str]:
    return version.source.texts if version else {}


def _file(role: Role) -> str | None:
    return role.version.source.file if role.version else None


def _new_texts(role: Role) -> set[str]:
    """Those that the previous version did not have."""
    if role.previous is None or role.users_code:
        return set()
    return {*_texts(role.version).values()} - {*_texts(role.previous).values()}
