"""`live.pause_when`: a function of the user's that is asked after each tick."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from sandbox.behaviour.tracebacks import problem_from
from sandbox.errors import InputError
from sandbox.live.server.player import Player
from sandbox.live.server.request_monitor import RequestMonitor
from sandbox.process.crash_log import Doing

EXAMPLE = 'live.pause_when(lambda: world.count("wolf") < 10)'


class PauseCondition:
    def __init__(self, player: Player, monitor: RequestMonitor, function: Any) -> None:
        if not callable(function):
            what = type(function).__name__
            raise InputError(f"a condition is a function, not a {what}; write {EXAMPLE}")
        self._player, self._monitor = player, monitor
        self._function: Callable[..., Any] = function
        self._takes_the_world = _needs_an_argument(function)

    def holds(self) -> bool:
        player = self._player
        with player.engine.edits.only_reading():
            return bool(self._function(*[player.world] * self._takes_the_world))

    def pause(self, failure: str = "") -> None:
        player = self._player
        player.pause_condition = None
        player.stay_paused()
        if failure:
            player.tell("error", f"paused, since the condition failed: {failure}")
        else:
            player.tell(
                "notice", f"paused, since the condition holds at tick {player.engine.tick:,}"
            )

    def after_a_tick(self) -> None:
        """As an entry may be, it is interrupted if it is cancelled or runs out of time."""
        crash_log, monitor = self._player.crash_log, self._monitor
        outer = crash_log.doing, monitor.timed
        crash_log.doing, monitor.timed = Doing.REQUEST, True
        try:
            if monitor.exposed(self.holds):
                self.pause()
        except KeyboardInterrupt:
            if monitor.serving:
                raise
            self.pause("it ran for longer than live.timeout")
        except BaseException as error:  # the user's code, so SystemExit and the like too
            self.pause(problem_from(error, {}, "").message)
        finally:
            crash_log.doing, monitor.timed = outer
            monitor.cause = monitor.cause if monitor.serving else None


def _needs_an_argument(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    except ValueError:  # a built-in with no signature
        pass
    return False
