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
from sandbox.engine.agent.me import Me
from sandbox.errors import BehaviourError, Problem, SandboxError, located
from sandbox.live.completion import complete
from sandbox.live.controls import Commands, Controls
from sandbox.live.evaluator import Evaluator
from sandbox.live.guide import Help
from sandbox.live.lifeline import CANCELLED, Lifeline
from sandbox.live.messages import Reply, Request
from sandbox.live.printing import clipped
from sandbox.live.prompting import without_effect
from sandbox.live.stage import Stage
from sandbox.live.trail import Doing
from sandbox.live.undo import WayBack
from sandbox.space.vec import Vec

QUIET = {"complete", "fade"}  # whoever asked will report a failure, or not care


class Requests:
    def __init__(self, stage: Stage, lifeline: Lifeline) -> None:
        self._stage, self._lifeline = stage, lifeline
        self.commands = Commands(stage, lifeline)
        names: dict[str, Any] = {"Vec": Vec, "np": np, "math": math, "help": Help()}
        names["sandbox"] = sys.modules[
            "sandbox"
        ]  # for the user; nothing here reaches up through it
        names |= {"world": stage.world, "live": Controls(stage, lifeline)}
        self._evaluator = Evaluator(names, lifeline.check, stage.trail.entries)
        stage.on_world = lambda world: self._evaluator.names.update(world=world)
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
                self._stage.send(Reply(number or 0, error=CANCELLED))
            elif self._running is not None and number in (None, self._running):
                self._lifeline.interrupt(CANCELLED)
            elif number is None:
                self._stage.engine.interrupt()

    def answer(self, request: Request) -> Reply | None:
        """None for one that was cancelled while it waited."""
        trail = self._stage.trail
        with self._lock:
            if request.number not in self._waiting:
                return None
            self._waiting.remove(request.number)
            self._running, self._lifeline.cause, self._lifeline.serving = request.number, None, True
        trail.request, trail.doing = request.number, Doing.REQUEST
        self._lifeline.timed = request.name in ("evaluate", "complete")
        try:
            entry = request.name == "evaluate"
            reply = self._entry(*request.args) if entry else self._command(request)
        except Exception as error:  # whatever happens, whoever asked is waiting
            reply = Reply(error=clipped(f"{request.name} failed: {type(error).__name__}: {error}"))
        finally:
            with self._lock:
                self._running = self._lifeline.cause = None
                self._lifeline.serving = self._lifeline.timed = False
            trail.doing = Doing.WAITING
        reply.number = request.number
        return reply

    def _command(self, request: Request) -> Reply:
        stage = self._stage
        try:
            command = (
                self._complete if request.name == "complete" else self.commands.named(request.name)
            )
            return Reply(
                value=self._lifeline.exposed(lambda: command(*request.args, **request.keywords))
            )
        except KeyboardInterrupt:
            return Reply(error="cancelled")
        except BehaviourError as error:
            stage.blame(getattr(error, "problem", Problem(error.message, error.file, error.line)))
            message = str(error)
        except OSError as error:
            message = located(error.strerror or str(error), error.filename, None)
        except (SandboxError, AttributeError, TypeError, ValueError) as error:
            message = str(error)
        except Exception as error:
            message = f"{request.name} failed: {type(error).__name__}: {error}"
        if request.name not in QUIET:
            stage.tell("error", message)
        return Reply(error=clipped(message))

    def _complete(self, line: str) -> Any:
        engine = self._stage.engine
        kinds = engine.state.kinds.values()
        fields = {name: "field" for kind in kinds for name in kind.columns}
        words = fields | dict.fromkeys(engine.layer_names(), "layer")
        words |= dict.fromkeys(engine.roles, "kind")
        agent = type(
            "me", (), {name: getattr(Me, name) for name in dir(Me) if name[0] != "_"} | fields
        )
        return complete(line, {"me": agent, "other": agent} | self._evaluator.names, words)

    def _entry(self, code: str) -> Reply:
        stage, evaluator = self._stage, self._evaluator
        text = evaluator.admit(code)
        stage.trail.entries = evaluator.entries
        stage.trail.note("entry", text)
        with stage.editing("repl", text.rstrip()), stage.printer.collecting() as printed:
            undo = self._way_back()
            try:
                reply = Reply(value=self._lifeline.exposed(lambda: evaluator.run(text)))
            except BaseException as error:  # the user's code, so SystemExit and the like too
                cause = self._lifeline.cause
                problem = evaluator.explain(error, stage.engine, cause)
                self._lifeline.timed, self._lifeline.cause = False, None
                undo()
                if cause != CANCELLED:
                    stage.blame(problem)
                reply = Reply(error=problem.traceback)
            else:
                stage.loose_is_old = bool(
                    stage.loose and (stage.loose.file or "").startswith("<repl")
                )
                self._follow_the_name()
                for notice in without_effect(parsing.parse(text, evaluator.file), stage.engine):
                    stage.tell("notice", notice)
            reply.output = clipped(printed.getvalue(), 2 * printed.tell())
        evaluator.names["world"] = stage.world
        return reply

    def _follow_the_name(self) -> None:
        """`world = sandbox.load(...)` switches worlds."""
        stage, named = self._stage, self._evaluator.names.get("world")
        if named is stage.world:
            return
        if isinstance(named, World) and engine_of(named).parent is None:
            with stage.undo.keeping("assignment"):
                stage.put_on(named)
            stage.take_files_as_they_are()
        else:
            stage.tell("notice", "`world` goes on being the running world; use another name")

    def _way_back(self) -> Callable[[], None]:
        stage, engine = self._stage, self._stage.engine
        way_back, restore_undo = WayBack(stage), stage.undo.way_back()
        errors, heard, volume = list(engine.errors), len(engine.notices), stage.world.volume
        settings = {
            name: getattr(stage, name) for name in ("hold", "muted", "loose", "passed_over")
        }

        def undo() -> None:
            left = stage.engine is not engine
            way_back.take()
            restore_undo()
            while len(engine.notices) > heard:
                engine.notices.pop()
            engine.errors[:], stage.world.volume = errors, volume
            stage.files_as_they_are |= left and bool(settings["passed_over"])
            for name, value in settings.items():
                setattr(stage, name, value)

        return undo
