"""The recording of a live session, which goes on from one world to the next."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sandbox.api.history.recording import Recorder
from sandbox.api.world import World, engine_of
from sandbox.engine import Capture


class LiveRecording:
    def __init__(self, world: World, name: str | None) -> None:
        self.recorder: Recorder | None = None
        self._name = name
        self._edit = ExitStack()  # the recorder's, while one is under way
        self._editing: str | None = None
        self.follow(world)

    def follow(self, world: World, text: str = "", start: Capture | None = None) -> None:
        self._world, self._engine = world, engine_of(world)
        self.rates = self._engine.rates  # as a replay will have them
        if self.recorder:
            self.recorder.follow(world, text, start)

    def start(self, resume: Path | None) -> None:
        if not self.recorder:
            self.recorder = Recorder(self._world, name=self._name, resume=resume)
            self._name = None  # a name is good for one recording

    def stop(self) -> None:
        if self.recorder:
            self.recorder.close()
        self.recorder = None

    @contextmanager
    def edit(self, what: str, text: str) -> Iterator[None]:
        if self._editing is not None or not self.recorder:
            yield
            return
        self.note_rate()
        with self._edit:
            self._edit.enter_context(self.recorder.edit(what, text))
            self._editing = what
            try:
                yield
            finally:
                self._editing = None
                self.note_rate()

    def note_rate(self) -> None:
        """The engine does not count a new rate as an edit, so the recorder must be shown it."""
        engine, rates = self._engine, self._engine.rates
        if engine.ticking:  # there is no state to record until the tick is over
            return
        was, self.rates = self.rates, rates
        if not self.recorder or rates == was:
            return
        try:
            engine.rates = was
            self._edit.close()  # an entry may go on to run ticks, which must come after this
            with self.recorder.edit("rate", f"{rates[0]:g} ticks a second"):
                engine.rates = rates
        finally:
            engine.rates = rates
        if self._editing is not None:
            self._edit.enter_context(self.recorder.edit(self._editing, "continued"))
