"""Answering the front: each command or REPL entry runs between ticks, whole or not at all."""

from __future__ import annotations

import math
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sandbox import parsing
from sandbox.api.world import World, engine_of
from sandbox.behaviour.marks.rounds import one_at_a_time
from sandbox.behaviour.tracebacks import line_of
from sandbox.engine import Cause
from sandbox.errors import BehaviourError, Problem, SandboxError, located, problem_of
from sandbox.live.entries.controls import Commands, Controls, button_owner
from sandbox.live.entries.policy import Kept, Policy, command, policy_of
from sandbox.live.entries.prompt.completion import complete_in
from sandbox.live.entries.prompt.evaluator import Evaluator, brief
from sandbox.live.entries.prompt.help import Help
from sandbox.live.entries.prompt.hints import without_effect
from sandbox.live.messages import Reply, Request
from sandbox.live.server.player import Player
from sandbox.live.server.request_monitor import CANCELLED, RequestMonitor
from sandbox.live.server.trials.process import WorldCopy
from sandbox.live.server.trials.trials import Trial, Trials
from sandbox.live.server.undo import Undo, WayBack
from sandbox.process.crash_log import Doing
from sandbox.process.printing import clipped
from sandbox.space.vec import Vec


class _Postponed(Exception):
    """The request has been undone, since the code that it swaps in is slow."""

    def __init__(self, copy: WorldCopy) -> None:
        self.copy = copy  # of the world as that code found it


class Requests:
    def __init__(
        self,
        player: Player,
        monitor: RequestMonitor,
        undo: Undo,
        trials: Trials,
        again: Callable[[Request], None],
    ) -> None:
        """`again` is given a request whose code has passed its trial."""
        self._player, self._monitor, self._undo = player, monitor, undo
        self._trials, self._again = trials, again
        self._on_trial: dict[int, Trial] = {}
        self._slow_roles: dict[int, set[str]] = {}  # that a request has had tried
        self.commands = Commands(player, monitor, undo)
        names: dict[str, Any] = {"Vec": Vec, "np": np, "math": math, "help": Help()}
        names["one_at_a_time"] = one_at_a_time
        names["sandbox"] = sys.modules["sandbox"]  # only the user reaches up through it
        names |= {"world": player.world, "live": Controls(player, monitor, undo)}
        self._evaluator = Evaluator(names, monitor.check, player.crash_log.entries)
        self._world = player.world
        player.on_world.append(self._follow_the_world)
        self._lock = threading.Lock()
        self._waiting: set[int] = set()
        self._running: int | None = None

    def _follow_the_world(self, world: World) -> None:
        player, before = self._player, self._world
        self._evaluator.names["world"] = self._world = world
        first = player.epoch == 1 or player.crash_log.doing == Doing.CATCHING_UP  # in this process
        if world is not before and not first:
            player.tell("world", "")

    def expect(self, request: Request) -> None:
        """From the thread that reads, as is `cancel`."""
        with self._lock:
            self._waiting.add(request.number)

    def cancel(self, number: int | None) -> None:
        with self._lock:
            if number in self._waiting:
                self._waiting.remove(number)
                self._player.send(Reply(number or 0, error=CANCELLED))
            elif self._running is not None and number in (None, self._running):
                self._monitor.interrupt(CANCELLED)
            elif number is None:
                self._player.engine.interrupt()

    def is_waiting(self, number: int) -> bool:
        return number in self._waiting

    def refuse(self, request: Request, why: str) -> None:
        """One that is waiting."""
        with self._lock:
            if request.number in self._waiting:
                self._waiting.remove(request.number)
                self._player.send(Reply(request.number, error=why))

    def on_trial(self) -> list[int]:
        """Their numbers. A trial ends here if its request has been cancelled."""
        for number in self._on_trial.keys() - self._waiting:
            self._trials.end(self._on_trial.pop(number))
        return list(self._on_trial)

    def _postpone(self, request: Request, copy: WorldCopy, spared: set[str]) -> None:
        answer = partial(self._after_trial, request, spared)
        self._on_trial[request.number] = trial = self._trials.begin_for_a_request(copy, answer)
        spared.add(trial.code[0].role.name)
        self.expect(request)

    def _after_trial(self, request: Request, spared: set[str], refusal: str | None) -> None:
        del self._on_trial[request.number]
        if refusal:
            self._player.catch_up()
            self.refuse(request, refusal)
        else:
            self._slow_roles[request.number] = spared
            self._again(request)

    def _is_overdue(self) -> bool:
        return self._trials.patience.has_interrupted and not self._monitor.cause

    def policy(self, request: Request) -> Policy:
        own = {"evaluate": self._entry, "complete": self._complete, "press": self._press}
        return policy_of(own.get(request.name) or getattr(Commands, request.name, None))

    def answer(self, request: Request) -> Reply | None:
        """None for one that was cancelled while it waited, or must now wait for a trial."""
        crash_log = self._player.crash_log
        with self._lock:
            if request.number not in self._waiting:
                return None
            self._waiting.remove(request.number)
            self._running, self._monitor.cause, self._monitor.serving = request.number, None, True
        crash_log.request, crash_log.doing = request.number, Doing.REQUEST
        policy, spared = self.policy(request), self._slow_roles.pop(request.number, set())
        self._monitor.timed = policy.timed
        try:
            with self._trials.patience.in_a_swap(spared) if policy.held else nullcontext():
                reply = self._reply_to(request)
        except _Postponed as postponed:
            self._postpone(request, postponed.copy, spared)
            return None
        except Exception as error:  # whatever happens, whoever asked is waiting
            reply = Reply(error=clipped(f"{request.name} failed: {type(error).__name__}: {error}"))
        finally:
            with self._lock:
                self._running = self._monitor.cause = None
                self._monitor.serving = self._monitor.timed = False
            crash_log.doing = Doing.WAITING
        reply.number = request.number
        return reply

    def _reply_to(self, request: Request) -> Reply:
        match request.name:
            case "evaluate":
                return self._entry(*request.args)
            case "press":
                return self._press(*request.args, **request.keywords)
            case "load":
                return self._load(request)
        return self._command(request)

    def _command(self, request: Request) -> Reply:
        player = self._player
        try:
            name = request.name
            run = self._complete if name == "complete" else self.commands.named(name)
            return Reply(
                value=self._monitor.exposed(lambda: run(*request.args, **request.keywords))
            )
        except KeyboardInterrupt:
            if self._is_overdue():
                raise _Postponed(WorldCopy.of(player.engine)) from None
            return Reply(error="cancelled")
        except BehaviourError as error:
            player.request_failed(problem_of(error))
            message = str(error)
        except OSError as error:
            message = located(error.strerror or str(error), error.filename, None)
        except (SandboxError, AttributeError, TypeError, ValueError) as error:
            message = str(error)
        except Exception as error:
            message = f"{request.name} failed: {type(error).__name__}: {error}"
        if not self.policy(request).quiet:
            player.tell("error", message)
        return Reply(error=clipped(message))

    def _load(self, request: Request) -> Reply:
        """What a world prints as it is made is news of that world, so it waits until it plays."""
        with self._player.printer.collecting() as printed:
            reply = self._command(request)
        self._player.printer.write(printed.getvalue().encode())
        return reply

    @command(quiet=True, timed=True, redraws=False)
    def _complete(self, line: str, *more: Any) -> Any:
        return complete_in(self._player.engine, self._evaluator.names, line, *more)

    @command(Kept.AT_ONCE, timed=True, held=True)
    def _entry(self, code: str) -> Reply:
        player, evaluator = self._player, self._evaluator
        text = evaluator.admit(code)
        player.crash_log.entries = evaluator.entries
        player.crash_log.note("entry", text)
        with player.editing("repl", text.rstrip()), player.printer.collecting() as printed:
            reply, problem = self._whole(lambda: evaluator.run(text))
            if problem:
                player.request_failed(problem)
            elif not reply.error:
                for problem in player.engine.problems.of(Cause.REQUEST):
                    player.dismissed = problem if (problem.file or "").startswith("<repl") else None
                self._follow_the_name()
                for notice in without_effect(parsing.parse(text, evaluator.file), player.engine):
                    player.tell("notice", notice)
        reply.output = clipped(printed.getvalue(), 2 * printed.tell())
        evaluator.names["world"] = player.world
        return reply

    @command(Kept.AT_ONCE, timed=True, held=True)
    def _press(self, name: str, kind: str | None = None) -> Reply:
        """As an entry, but with no prompt to answer at: what comes of it is news."""
        player = self._player
        try:
            role = button_owner(player.engine, name, kind)
        except SandboxError as error:  # a save has just taken it away
            player.tell("error", str(error))
            return Reply(error=str(error))
        texts = role.version.source.texts if role.version else {}
        with player.editing("button", name), player.printer.collecting() as printed:
            reply, problem = self._whole(lambda: brief(self.commands.press(name, role.name)))
        reply.output = clipped(printed.getvalue(), 2 * printed.tell())
        said = "\n".join(filter(None, [reply.output.rstrip(), reply.value, reply.error]))
        if problem:
            message = f"{problem.message} (the button {name} changed nothing)"
            source = line_of(texts, problem.file or "", problem.line) or problem.source
            problem = replace(problem, message=message, kind=role.name, source=source)
            if reply.output:
                player.tell("notice", f"{name}: {reply.output.rstrip()}")
            player.request_failed(problem)
            player.tell("error", str(problem))
        else:
            player.request_failed(None)
            player.tell("notice", f"{name}: {said}" if said else f"pressed {name}")
        return reply

    def _whole(self, run: Callable[[], str | None]) -> tuple[Reply, Problem | None]:
        """Enter users' code, and undo it all if it fails. Being cancelled is no problem."""
        undo = self._way_back()
        try:
            return Reply(value=self._monitor.exposed(run)), None
        except BaseException as error:  # the user's code, so SystemExit and the like too
            cause = self._monitor.cause
            problem = self._evaluator.explain(error, self._player.engine, cause)
            copy = WorldCopy.of(self._player.engine) if self._is_overdue() else None
            self._monitor.timed, self._monitor.cause = False, None
            undo()
            if copy:
                raise _Postponed(copy) from None
            return Reply(error=problem.traceback), None if cause == CANCELLED else problem

    def _follow_the_name(self) -> None:
        """`world = sandbox.load(...)` switches worlds."""
        player, named = self._player, self._evaluator.names.get("world")
        if named is player.world:
            return
        if isinstance(named, World) and engine_of(named).parent is None:
            with self._undo.keeping("assignment"):
                player.play(named)
            player.take_files_as_they_are()
        else:
            player.tell("notice", "`world` goes on being the running world; use another name")

    def _way_back(self) -> Callable[[], None]:
        player, engine = self._player, self._player.engine
        way_back, restore_undo = WayBack(player), self._undo.way_back()
        problems, heard, passed_over = (
            engine.problems.by_cause,
            len(engine.notices),
            player.passed_over,
        )
        settings = player.hold, player.sounds.muted, player.world.volume
        condition = player.pause_condition

        def undo() -> None:
            left = player.engine is not engine
            way_back.take()
            restore_undo()
            while len(engine.notices) > heard:
                engine.notices.pop()
            engine.problems.by_cause, player.passed_over = problems, passed_over
            player.hold, player.sounds.muted, player.world.volume = settings
            player.pause_condition = condition
            player.files_as_they_are |= left and bool(passed_over)

        return undo
