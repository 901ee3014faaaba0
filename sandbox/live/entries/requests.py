"""Answering the front: each command or REPL entry runs between ticks, whole or not at all."""

from __future__ import annotations

import math
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from sandbox import parsing
from sandbox.api.world import World, engine_of
from sandbox.behaviour.rounds import one_at_a_time
from sandbox.engine import Cause, Me
from sandbox.errors import BehaviourError, SandboxError, located, problem_of
from sandbox.live.entries.completion import complete
from sandbox.live.entries.controls import Commands, Controls
from sandbox.live.entries.evaluator import Evaluator
from sandbox.live.entries.help import Help
from sandbox.live.entries.hints import without_effect
from sandbox.live.entries.policy import Kept, Policy, command, policy_of
from sandbox.live.messages import Reply, Request
from sandbox.live.server.player import Player
from sandbox.live.server.request_monitor import CANCELLED, RequestMonitor
from sandbox.live.server.undo import Undo, WayBack
from sandbox.process.crash_log import Doing
from sandbox.process.printing import clipped
from sandbox.space.vec import Vec


class Requests:
    def __init__(self, player: Player, monitor: RequestMonitor, undo: Undo) -> None:
        self._player, self._monitor, self._undo = player, monitor, undo
        self.commands = Commands(player, monitor, undo)
        names: dict[str, Any] = {"Vec": Vec, "np": np, "math": math, "help": Help()}
        names["one_at_a_time"] = one_at_a_time
        names["sandbox"] = sys.modules["sandbox"]  # only the user reaches up through it
        names |= {"world": player.world, "live": Controls(player, monitor, undo)}
        self._evaluator = Evaluator(names, monitor.check, player.crash_log.entries)
        player.on_world.append(lambda world: self._evaluator.names.update(world=world))
        self._lock = threading.Lock()
        self._waiting: set[int] = set()
        self._running: int | None = None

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

    def policy(self, request: Request) -> Policy:
        own = {"evaluate": self._entry, "complete": self._complete}
        return policy_of(own.get(request.name) or getattr(Commands, request.name, None))

    def answer(self, request: Request) -> Reply | None:
        """None for one that was cancelled while it waited."""
        crash_log = self._player.crash_log
        with self._lock:
            if request.number not in self._waiting:
                return None
            self._waiting.remove(request.number)
            self._running, self._monitor.cause, self._monitor.serving = request.number, None, True
        crash_log.request, crash_log.doing = request.number, Doing.REQUEST
        self._monitor.timed = self.policy(request).timed
        try:
            entry = request.name == "evaluate"
            reply = self._entry(*request.args) if entry else self._command(request)
        except Exception as error:  # whatever happens, whoever asked is waiting
            reply = Reply(error=clipped(f"{request.name} failed: {type(error).__name__}: {error}"))
        finally:
            with self._lock:
                self._running = self._monitor.cause = None
                self._monitor.serving = self._monitor.timed = False
            crash_log.doing = Doing.WAITING
        reply.number = request.number
        return reply

    def _command(self, request: Request) -> Reply:
        player = self._player
        try:
            name = request.name
            run = self._complete if name == "complete" else self.commands.named(name)
            return Reply(
                value=self._monitor.exposed(lambda: run(*request.args, **request.keywords))
            )
        except KeyboardInterrupt:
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

    @command(quiet=True, timed=True, redraws=False)
    def _complete(self, line: str) -> Any:
        engine = self._player.engine
        kinds = engine.kinds.values()
        fields = {name: "field" for kind in kinds for name in kind.columns}
        words = fields | dict.fromkeys(engine.inspection.layer_names(), "layer")
        words |= dict.fromkeys(engine.roles, "kind")
        agent = type(
            "me", (), {name: getattr(Me, name) for name in dir(Me) if name[0] != "_"} | fields
        )
        return complete(line, {"me": agent, "other": agent} | self._evaluator.names, words)

    @command(Kept.AT_ONCE, timed=True)
    def _entry(self, code: str) -> Reply:
        player, evaluator = self._player, self._evaluator
        text = evaluator.admit(code)
        player.crash_log.entries = evaluator.entries
        player.crash_log.note("entry", text)
        with player.editing("repl", text.rstrip()), player.printer.collecting() as printed:
            undo = self._way_back()
            try:
                reply = Reply(value=self._monitor.exposed(lambda: evaluator.run(text)))
            except BaseException as error:  # the user's code, so SystemExit and the like too
                cause = self._monitor.cause
                problem = evaluator.explain(error, player.engine, cause)
                self._monitor.timed, self._monitor.cause = False, None
                undo()
                if cause != CANCELLED:
                    player.request_failed(problem)
                reply = Reply(error=problem.traceback)
            else:
                for problem in player.engine.problems.of(Cause.REQUEST):
                    player.dismissed = problem if (problem.file or "").startswith("<repl") else None
                self._follow_the_name()
                for notice in without_effect(parsing.parse(text, evaluator.file), player.engine):
                    player.tell("notice", notice)
        reply.output = clipped(printed.getvalue(), 2 * printed.tell())
        evaluator.names["world"] = player.world
        return reply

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
        settings = player.hold, player.bleeps.muted, player.world.volume

        def undo() -> None:
            left = player.engine is not engine
            way_back.take()
            restore_undo()
            while len(engine.notices) > heard:
                engine.notices.pop()
            engine.problems.by_cause, player.passed_over = problems, passed_over
            player.hold, player.bleeps.muted, player.world.volume = settings
            player.files_as_they_are |= left and bool(passed_over)

        return undo
