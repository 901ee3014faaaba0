"""Interrupting new code as soon as one call of it keeps the beat waiting."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sandbox.behaviour.source import Source
from sandbox.engine import Engine, SlowCall, on_slow_call
from sandbox.live.server.player import Player

WAKING = signal.SIGURG  # ends a `time.sleep`, and nothing else has a use for it


class Overdue(NamedTuple):
    engine: Engine  # the world that has the role, which may be a nested one
    call: SlowCall


class Patience:
    """What it interrupts gets a KeyboardInterrupt, and so is undone as by Ctrl-C."""

    def __init__(self, player: Player) -> None:
        self.overdue: Overdue | None = None  # what the latest watch has interrupted
        self._player = player
        self._wanted: Callable[[SlowCall], bool] | None = None
        self._finishing: set[tuple[int, str]] = set()  # functions known to be only slow
        self._family: list[Engine] = []  # as the watch began: a request may bring in other worlds
        self._lock = threading.Lock()

    def start(self) -> None:
        signal.signal(WAKING, lambda *_: None)
        on_slow_call.append(self._look)

    def allow(self, source: Source, functions: Iterable[str]) -> None:
        """From now on they have the whole of the timeout."""
        self._finishing |= {_key(source, function) for function in functions}

    @contextmanager
    def in_a_tick(self) -> Iterator[None]:
        """For code that has a version to fall back on. The model's own swaps are left alone."""

        def wanted(call: SlowCall) -> bool:
            return not (call.incoming or call.role.users_code) and call.role.previous is not None

        with self._watching(wanted):
            yield

    @contextmanager
    def in_a_swap(self, sparing: Collection[str] = ()) -> Iterator[None]:
        """For the top of a file and the rehearsal of `init`, unless the role is one of those."""
        with self._watching(lambda call: call.incoming and call.role.name not in sparing):
            yield

    @contextmanager
    def _watching(self, wanted: Callable[[SlowCall], bool]) -> Iterator[None]:
        self.overdue = None
        if self._player.keeps_a_beat:
            self._family, self._wanted = list(self._player.engine.family()), wanted
        try:
            yield
        finally:
            with self._lock:
                self._family, self._wanted = [], None
            if self.overdue:
                self.overdue.engine.forget_interrupt()

    @property
    def has_interrupted(self) -> bool:
        """In the watch that is under way."""
        return bool(self._wanted and self.overdue)

    def _look(self) -> None:
        """From the watchdog's thread."""
        thread = threading.main_thread().ident or 0
        with self._lock:
            if not self._wanted or self.overdue or self._family[0] is not self._player.engine:
                return
            for engine in self._family:
                for call in engine.slow_calls(thread):
                    known = _key(call.source, call.function) in self._finishing
                    if self._wanted(call) and not known:
                        self.overdue = Overdue(engine, call)
                        engine.interrupt()
                        engine.interrupt_import(thread)
                        signal.pthread_kill(thread, WAKING)
                        return


def _key(source: Source, function: str) -> tuple[int, str]:
    return hash(tuple(source.texts.values())), function
