"""One trial's process, which gives the code a tick on a copy of the world. Both halves are here."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sandbox.api.world import world_of
from sandbox.behaviour.source import Source
from sandbox.behaviour.top_level.encoding import Decoder, Encoder, Unstorable
from sandbox.engine import Capture, Engine, Role, on_slow_call
from sandbox.errors import BehaviourError, Problem, SandboxError, problem_of
from sandbox.process.child import HeadlessChild
from sandbox.process.crash_log import CrashLog

if TYPE_CHECKING:
    from sandbox.process.calls import Caller


class WorldCopy(NamedTuple):
    capture: Capture
    objects: list[dict[str, dict[str, str]]]  # that typed code uses: by world, role and name
    whole: bool  # or else an exception may be the copy's fault, and not the code's

    @classmethod
    def of(cls, engine: Engine) -> WorldCopy:
        objects = [
            {name: _encoded(version.source) for name, version in each.roles.versions().items()}
            for each in engine.family()
        ]
        typed = any(each.source.objects for each in engine.behaviours.versions())
        return cls(engine.capture(), objects, not (typed or engine.behaviours.left_out()))


class Tried(NamedTuple):
    world: int  # its place in the family
    role: str
    file: str | None  # where the role's saves come from
    source: list[Any] | None  # to swap in; None if the copy has it

    @classmethod
    def of(cls, world: int, role: Role, source: Source | None) -> Tried:
        fields = [source.file, source.text, source.helpers, _encoded(source)] if source else None
        return cls(world, role.name, role.file, fields)


class TrialOutcome(NamedTuple):
    """With no problems, the code has either finished or could not be tried."""

    problems: list[Problem] = []
    slow: list[str] = []  # the functions that were


class TrialProcess:
    def __init__(self, folder: Path, done: Callable[[], None]) -> None:
        """Its own folder goes inside that one, and so cannot outlast the sandbox."""
        self.outcome: TrialOutcome | None = None
        self._folder, self._done = folder, done
        self._child: HeadlessChild | None = None
        self._ended = False

    def start(self, copy: WorldCopy, code: list[Tried], tier: str) -> None:
        arguments = {"code": code, "tier": tier, "objects": copy.objects, "whole": copy.whole}
        threading.Thread(target=self._run, args=(copy.capture, arguments), daemon=True).start()

    def end(self) -> None:
        self._ended = True
        if child := self._child:
            child.process.kill()

    def _run(self, capture: Capture, arguments: dict[str, Any]) -> None:
        outcome = TrialOutcome()
        try:
            self._child = child = HeadlessChild(str(self._folder))
            CrashLog(child.folder).write_checkpoint(capture, {})
            if not self._ended:
                arguments["folder"] = str(child.folder)
                problems, slow = child.call(f"{__name__}:try_code", arguments, _drop, _drop)
                outcome = TrialOutcome([Problem(**each) for each in problems], slow)
        except BehaviourError as error:  # it died; with no line to show, that may be no one's fault
            outcome = TrialOutcome([problem_of(error)] if error.line else [])
        except (OSError, SandboxError):
            pass
        finally:
            if self._child:
                self._child.close()
            self.outcome = outcome
            self._done()


def _drop(_text: str) -> None:
    """What the code prints is shown when it runs in the world itself."""


def _encoded(source: Source) -> dict[str, str]:
    """Those of its objects that are data."""

    def refuse(_value: Any) -> str:
        raise Unstorable

    found = {}
    for name, value in source.objects.items():
        with suppress(Unstorable):
            found[name] = Encoder(lambda _: None, refuse).encode(value).hex()
    return found


def _decoded(engine: Engine, objects: dict[str, str]) -> dict[str, Any]:
    agent = world_of(engine).agent
    return {k: Decoder(str, agent).decode(bytes.fromhex(data)) for k, data in objects.items()}


def give_objects(copy: Engine, objects: list[Any]) -> None:
    """Those of a `WorldCopy`, to the world that has been made from it."""
    for each, by_role in zip(copy.family(), objects, strict=True):
        for name, version in each.roles.versions().items():
            vars(version.module).update(_decoded(each, by_role[name]))


def try_code(
    caller: Caller, folder: str, code: list[list[Any]], tier: str, objects: list[Any], whole: bool
) -> Any:
    """In the trial's process. Gives a `TrialOutcome` as JSON."""
    found = CrashLog(Path(folder)).read_checkpoint()
    assert found
    caller.expect(found[0].meta["timeout"])
    try:
        engine = Engine.from_capture(found[0], tier, threads=1)
    except BehaviourError:
        return TrialOutcome()
    caller.watch(engine)
    engine.background = engine.hearing = True
    family, thread, slow = list(engine.family()), threading.get_ident(), set[str]()
    on_slow_call.append(
        lambda: slow.update(call.function for each in family for call in each.slow_calls(thread))
    )
    give_objects(engine, objects)
    began, tried = time.monotonic(), [Tried(*each) for each in code]
    for each in tried:
        if each.source:
            _swap_in(family[each.world], each, *each.source)
    with suppress(BehaviourError):
        if not any(family[each.world].problems for each in tried):
            world_of(engine).step()
    problems = [
        asdict(problem)
        for each in tried
        for problem in [p for p in family[each.world].problems if p.kind == each.role][:1]
    ]
    timed_out = time.monotonic() - began >= min(family[each.world].timeout for each in tried)
    return problems if whole or timed_out else [], sorted(slow)


def _swap_in(
    engine: Engine, tried: Tried, file: str, text: str, helpers: Any, objects: Any
) -> None:
    role = engine.roles.get(tried.role) or engine.behaviours.add_role(tried.role, solid=False)
    role.file = tried.file
    engine.behaviours.use_source(role, Source(file, text, helpers, _decoded(engine, objects)))
