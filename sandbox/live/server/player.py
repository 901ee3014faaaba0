"""The world that is being played, with all that goes with it: clock, recording and marks."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

import numpy as np

from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Cue, Replay
from sandbox.api.opening.load import load
from sandbox.api.saving.snapshots import sources_of
from sandbox.api.world import World, engine_of, history_of
from sandbox.errors import BehaviourError, Problem, SandboxError
from sandbox.formats.workspace import find_world, sniff
from sandbox.live.messages import Bleeps, Launch, Level, Message, News, Replaying
from sandbox.live.server.clock import Clock
from sandbox.live.server.undo import Undo
from sandbox.live.source_files import text_of
from sandbox.picture.cells.renderer import CellRenderer
from sandbox.process.crash_log import CrashLog, Doing
from sandbox.process.printing import Printer, clipped

EMPTY_SIZE = [64, 32]
MOST_BLEEPS = 1024  # of one tick that are sent; the mixer has room for far fewer


class Player:
    """Only the main thread may change it."""

    def __init__(
        self, launch: Launch, crash_log: CrashLog, send: Callable[[Message], None]
    ) -> None:
        self.launch, self.crash_log, self.send = launch, crash_log, send
        self.printer = Printer(lambda text: self.tell("print", text))
        self.clock, self.raster = Clock(), CellRenderer()
        self.world = self.empty_world()
        self.engine = engine_of(self.world)
        self.epoch = 0
        self.hold = self.muted = False
        self.marks: deque[int] = deque(maxlen=500)
        self.phase: str | None = None
        self.recorder: Recorder | None = None
        self.replay: Replay | None = None
        self.replaying: Replaying | None = None
        self.loose: Problem | None = None  # in `world.errors`, but of no kind's running version
        self.loose_is_old = False
        self.unopened: list[Path] = []  # files to be mended before the launch's world can open
        self.files_as_they_are = False  # differences from the disk are not saves
        self.passed_over: dict[str, str | None] = {}  # those differences, as text by file
        self.undo = Undo(self)
        self.suspect_tick = False  # a process died in the next tick, and left no stack
        self._last_bleep = -np.inf
        self.on_tick: Callable[[Any], None] = lambda report: None
        self.on_world: Callable[[World], None] = lambda world: None
        self._phases: Generator[str, None, None] | None = None
        self._halted_at: int | None = None  # `engine.revision` when a failure paused the world
        self._level = 1.0
        self._rates = self.engine.rates  # as a replay of the recording will have it
        self._edit = ExitStack()  # the recorder's, while one is under way
        self._editing: str | None = None
        self._workspace = f"{Path.cwd()}/"

    def tell(self, level: Level, text: str, tick: int | None = None) -> None:
        if level != "print" and text.startswith(self._workspace):
            text = text.removeprefix(self._workspace)  # panes are narrow
        self.send(News(level, clipped(text), self.engine.tick if tick is None else tick))

    # Which world

    def empty_world(self) -> World:
        keys = {"size": EMPTY_SIZE} | (
            {} if self.launch.seed is None else {"seed": self.launch.seed}
        )
        return World(tier=self.launch.tier, threads=self.launch.threads, **keys)

    def open(self, name: str | None, seed: int | None, settings: dict[str, Any]) -> None:
        """Play another world. If it cannot be opened, nothing changes."""
        tier, threads = self.launch.tier, self.launch.threads
        path = None if name is None else find_world(name)
        if path and sniff(path) == "recording":
            replay = Replay(path, tier, threads)
            self.stop_recording()
            self.put_on(replay.world, replay=replay)
            self.replaying = Replaying(str(path), *replay.span)
        elif path:
            self.put_on(load(path, seed, tier=tier, threads=threads, set=settings), str(name))
            if sniff(path) == "snapshot":
                self.take_files_as_they_are()
        elif settings:
            empty = {"size": EMPTY_SIZE} | ({} if seed is None else {"seed": seed}) | settings
            self.put_on(World(tier=tier, threads=threads, **empty))
        else:
            self.put_on(self.empty_world())

    def put_on(self, world: World, text: str = "", replay: Replay | None = None) -> None:
        self.abandon_phases()
        self.blame(None)
        if self.on_tick in self.engine.listeners:
            self.engine.listeners.remove(self.on_tick)
        self.engine.around_reset = nullcontext
        world.volume = self.world.volume
        self.world, self.engine = world, engine_of(world)
        self.engine.background = self.engine.hearing = True
        self.engine.around_reset = self._resetting
        self.raster.watch(self.engine)
        self.engine.listeners.append(self.on_tick)
        self.epoch += 1
        self.marks.clear()
        self.clock.rest()
        self.replay, self.replaying = replay, self.replaying if replay else None
        self.unopened, self.files_as_they_are, self._halted_at = [], False, None
        self.passed_over, self._rates = {}, self.engine.rates
        if self.recorder:
            self.recorder.follow(world, text)
        self.on_world(world)

    def _resetting(self) -> AbstractContextManager[object]:
        refused = self.engine.state.undo_log.recording  # from inside a tick
        return nullcontext() if refused else self.undo.keeping("reset")

    def take_files_as_they_are(self) -> None:
        """The world goes on with its own copy of any file that differs, until that is saved."""
        changed = (file for each in self.engine.family() for file in each.reloader.changed_files())
        self.files_as_they_are, self.passed_over = True, {file: text_of(file) for file in changed}

    def passes_over(self, file: str) -> bool:
        """Whether this file has text that the world has not read, and is not about to."""
        changed = any(file in each.reloader.changed_files() for each in self.engine.family())
        return changed and (self.replay is not None or self.passed_over.get(file) == text_of(file))

    def keep_recording(self, resume: Path | None = None) -> None:
        if self.launch.record and not (self.recorder or self.replay or self.unopened):
            self.recorder = Recorder(self.world, name=self.launch.record_as, resume=resume)
            self.launch.record_as = None  # a name is good for one recording

    def stop_recording(self) -> None:
        if self.recorder:
            self.abandon_phases()
            self.recorder.close()
        self.recorder = None

    def take_over(self) -> None:
        if self.replay:
            self.replay.take_over()
            self.replay = self.replaying = None
            self.take_files_as_they_are()
            self.tell(
                "notice", f"you have taken over from the recording at tick {self.engine.tick}"
            )

    @contextmanager
    def editing(self, what: str, text: str = "") -> Iterator[None]:
        """Around whatever may change the world between ticks."""
        self.abandon_phases()
        if self._editing is not None or not self.recorder:
            yield
            return
        self.record_rate()
        with self._edit:
            self._edit.enter_context(self.recorder.edit(what, text))
            self._editing = what
            try:
                yield
            finally:
                self._editing = None
                self.record_rate()

    def record_rate(self) -> None:
        """The engine does not count a new rate as an edit, so the recorder must be shown it."""
        engine, rates = self.engine, self.engine.rates
        if self._phases:  # there is no state to record until the tick is over
            return
        was, self._rates = self._rates, rates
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

    # Time

    @property
    def running(self) -> bool:
        return not self.world.paused and (self.engine.stopped is None or self.replay is not None)

    @property
    def sounding(self) -> bool:
        return time.monotonic() - self._last_bleep < 2

    def tick(self, due: float) -> bool:
        """Finish one tick. Returns False, with the world paused, if that cannot be done."""
        before = self.engine, self.engine.tick
        self.record_rate()
        with self._ticking():
            if self._phases:
                while self._next_phase():
                    pass
            elif self.replay:
                self._play_a_tick(self.replay)
            else:
                self.world.step(1)
                self._rates = self.engine.rates  # `update` will set it in a replay too
        if self.engine is not before[0] or self.engine.tick != before[1] + 1:
            return self.replay is not None and not self.replay.finished and self.running
        self._sound(due)
        return True

    def step_phase(self) -> None:
        self.take_over()
        if self.engine.stopped is not None:
            return
        before = self.engine.tick
        self.record_rate()
        with self._ticking():
            if self._phases is None:
                history_of(self.world).before_tick()
                self._phases = self.engine.phases()
            self._next_phase()
        if self.engine.tick > before:
            self._sound(time.monotonic())

    def _next_phase(self) -> bool:
        phases, self._phases, self.phase = self._phases, None, None
        assert phases
        if (phase := next(phases)) == "update":
            return False
        self._phases, self.phase = phases, phase
        return True

    def abandon_phases(self) -> None:
        if self._phases:
            self._phases.close()
            self._phases = self.phase = None
            self.tell("notice", "the half-finished tick was undone")

    @contextmanager
    def _ticking(self) -> Iterator[None]:
        outer, suspect, self.suspect_tick = self.crash_log.doing, self.suspect_tick, False
        self.crash_log.doing = Doing.TICK
        try:
            with self.crash_log.tracing() if suspect else nullcontext():
                yield
        except BehaviourError:  # the engine has reported it
            self.halt()
        except SandboxError as error:
            self.world.paused = True
            self.tell("error", str(error))
        finally:
            self.crash_log.doing = outer

    def halt(self) -> None:
        """Pause until the next save or edit."""
        if not self.world.paused:
            self._halted_at = self.engine.revision
            self.world.paused = True
            self.tell("notice", "paused until the next save or edit")

    def stay_paused(self) -> None:
        self.world.paused, self._halted_at = True, None

    def _play_a_tick(self, replay: Replay) -> None:
        start = self.engine.tick
        while not replay.finished and self.engine.tick == start:
            self.follow_replay(replay.step)
        if replay.finished:
            self.stay_paused()
            self.tell("notice", "the recording ends here; change anything to take over")

    def follow_replay(self, advance: Callable[[], list[Cue]]) -> None:
        assert self.replay and self.replaying
        code = sources_of(self.engine)
        cues = advance()
        if self.replay.world is not self.world:
            self.replay.world.paused = self.world.paused
            self.put_on(self.replay.world, replay=self.replay)
            self.replaying.first, self.replaying.last = self.replay.span
        for cue in cues:
            if cue.code:
                self.marks.append(cue.tick)
            for file in cue.code:
                shown = self.replaying
                shown.file, shown.before, shown.source = file, code.get(file, ""), cue.sources[file]
            code |= cue.sources
        for cue in cues[-20:]:
            self.tell("reload" if cue.code else "notice", str(cue))

    def _sound(self, due: float) -> None:
        rows = self.engine.last_report.bleeps
        if len(rows) > MOST_BLEEPS:
            same = rows[:, 1].min() == rows[:, 1].max()
            loudest = np.sort(np.argpartition(-rows[:, 1], MOST_BLEEPS)[:MOST_BLEEPS])
            rows = rows[:: len(rows) // MOST_BLEEPS + 1] if same else rows[loudest]
        if len(rows):
            self._last_bleep = due
            self.send(Bleeps(due, self.engine.tick, rows, self._level))

    # What is wrong, and what is new

    def blame(self, problem: Problem | None) -> None:
        """List a failure in `world.errors`, until the next such failure or good save."""
        errors = self.engine.errors
        errors[:] = [each for each in errors if each is not self.loose]
        errors += [problem] if problem else []
        self.loose, self.loose_is_old = problem, False

    def catch_up(self) -> None:
        """Act on whatever a tick, a save or a request has just done."""
        if news := self.undo.news:
            self.undo.news = None
            self.send(news)
        notices = [each.notices.popleft() for each in self.engine.family() for _ in [*each.notices]]
        for notice in notices:
            self.tell(cast(Level, notice.level), notice.text, notice.tick)
            if notice.level == "reload" and not self.replay:
                self.blame(None)
                if notice.tick not in self.marks:
                    self.marks.append(notice.tick)
        if self._halted_at is not None and (
            self.engine.revision != self._halted_at or self.running
        ):
            self._halted_at, self.world.paused = None, False
        level = 0.0 if self.muted else min(self.world.volume, 1.0)
        if level != self._level:  # what is sounding now must follow
            self._level = level
            self.send(Bleeps(time.monotonic(), self.engine.tick, np.empty((0, 5)), level))
