"""The world that is being played: which one it is, and whether it ticks."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

from sandbox.api.history.replay import Cue, Replay
from sandbox.api.opening.load import load
from sandbox.api.saving.snapshots import sources_of
from sandbox.api.world import World, engine_of, history_of
from sandbox.engine import Capture, Cause, Engine, TickReport
from sandbox.errors import BehaviourError, Problem, SandboxError
from sandbox.formats.workspace import find_world, sniff
from sandbox.live.messages import Launch, Level, Message, News, PageCode, Replaying
from sandbox.live.server.clock import Clock
from sandbox.live.server.frames.recent_reruns import RecentReruns
from sandbox.live.server.live_recording import LiveRecording
from sandbox.live.server.page.code_changes import CodeChanges
from sandbox.live.server.sound_sender import SoundSender
from sandbox.live.server.split import Split
from sandbox.live.source_files import text_of
from sandbox.picture.cells.renderer import CellRenderer
from sandbox.picture.scene import Scene
from sandbox.process.crash_log import CrashLog, Doing
from sandbox.process.printing import Printer, clipped

EMPTY_SIZE = [64, 32]
SIDES_SHARE = 0.2  # of the time between ticks, that each side of a split may take on its own


class Player:
    """Only the main thread may change it."""

    def __init__(
        self, launch: Launch, crash_log: CrashLog, send: Callable[[Message], None]
    ) -> None:
        self.launch, self.crash_log, self.send = launch, crash_log, send
        self.printer = Printer(lambda text: self.tell("print", text))
        self.clock, self.renderer = Clock(), CellRenderer()
        self.world = self.empty_world()
        self.engine = engine_of(self.world)
        self.reruns = RecentReruns(self.engine)
        self.epoch = 0
        self.recording, self.sounds = LiveRecording(self.world, launch.record_as), SoundSender(send)
        self.hold = self.has_sounded = False
        self.on_trial: list[str] = []  # roles whose new code is in no capture for now
        self.marks: deque[int] = deque(maxlen=500)
        self.phase: str | None = None  # the last one done, of a half-finished tick
        self.stepped_to_update = False  # a tick was finished by phases, and nothing has followed
        self.replay: Replay | None = None
        self.replaying: Replaying | None = None
        self.dismissed: Problem | None = None  # still in `world.errors`, but no longer shown
        self.unopened: list[Path] = []  # files to be mended before the launch's world can open
        self.files_as_they_are = False  # differences from the disk are not saves
        self.passed_over: dict[str, str | None] = {}  # those differences, as text by file
        self.suspect_tick = False  # a process died in the next tick, and left no stack
        self.split: Split | None = None
        self.pause_condition: Callable[[], None] | None = None  # called after each of its own ticks
        self.on_tick: Callable[[Any], None] = lambda report: None
        self.on_world: list[Callable[[World], None]] = []
        self.code_changes = CodeChanges()
        self._phases: Generator[str, None, None] | None = None
        self._halted_at: int | None = None  # `engine.revision` when a failure paused the world
        self._workspace = f"{Path.cwd()}/"

    def tell(self, level: Level, text: str, tick: int | None = None) -> None:
        if level != "print" and text.startswith(self._workspace):
            text = text.removeprefix(self._workspace)  # panes are narrow
        self.send(News(level, clipped(text), self.engine.tick if tick is None else tick))

    # Which world

    def empty_world(self, seed: int | None = None, /, **settings: Any) -> World:
        seed = seed if settings else self.launch.seed
        keys = {"size": EMPTY_SIZE} | ({} if seed is None else {"seed": seed}) | settings
        return World(tier=self.launch.tier, threads=self.launch.threads, **keys)

    def open(self, name: str | None, seed: int | None, settings: dict[str, Any]) -> None:
        """Play another world. If it cannot be opened, nothing changes."""
        tier, threads = self.launch.tier, self.launch.threads
        path = None if name is None else find_world(name)
        if path and sniff(path) == "recording":
            replay = Replay(path, tier, threads)
            self.stop_recording()
            self.play(replay.world, replay=replay)
            self.replaying = Replaying(str(path), *replay.span)
        elif path:
            self.play(load(path, seed, tier=tier, threads=threads, set=settings), str(name))
            if sniff(path) == "snapshot":
                self.take_files_as_they_are()
        else:
            self.play(self.empty_world(seed, **settings))

    def play(
        self,
        world: World,
        text: str = "",
        replay: Replay | None = None,
        start: Capture | None = None,
    ) -> None:
        """`start` is as for `Recorder.follow`."""
        self.abandon_phases()
        self.request_failed(None)
        if self._ticked in self.engine.listeners:
            self.engine.listeners.remove(self._ticked)
        world.volume = self.world.volume
        self.world, self.engine = world, engine_of(world)
        self.engine.background = self.engine.hearing = True
        self.renderer.watch(Scene(self.engine))
        self.reruns.close()
        self.reruns = RecentReruns(self.engine)
        self.engine.listeners.append(self._ticked)
        self.epoch += 1
        self.marks.clear()
        self.clock.rest()
        self.clock.has_tempo = self.has_sounded = False  # it has a rate of its own
        self.replay, self.replaying = replay, self.replaying if replay else None
        self.unopened, self.files_as_they_are, self._halted_at = [], False, None
        self.passed_over, self.split = {}, None
        self.recording.follow(world, text, start)
        for listener in self.on_world:
            listener(world)

    def engines(self) -> list[Engine]:
        """All that tick: on both sides of a split stage, and within those."""
        return [*self.engine.family(), *(self.split.engine.family() if self.split else ())]

    def take_files_as_they_are(self) -> None:
        """The world goes on with its own copy of any file that differs, until that is saved."""
        self.passed_over = {file: text_of(file) for file in self.engine.behaviours.changed_files()}
        self.files_as_they_are = True

    def passes_over(self, file: str) -> bool:
        """Whether this file has text that the world has not read, and is not about to."""
        changed = file in self.engine.behaviours.changed_files()
        return changed and (self.replay is not None or self.passed_over.get(file) == text_of(file))

    def keep_recording(self, resume: Path | None = None) -> None:
        if self.launch.record and not (self.replay or self.unopened):
            self.recording.start(resume)

    def stop_recording(self) -> None:
        if self.recording.recorder:
            self.abandon_phases()
            self.recording.stop()

    def take_over(self) -> None:
        if self.replay:
            self.replay.take_over()
            self.replay = self.replaying = None
            self.take_files_as_they_are()
            self.tell(
                "notice", f"you have taken over from the recording at tick {self.engine.tick}"
            )

    def editing(self, what: str, text: str = "") -> AbstractContextManager[None]:
        """Around whatever may change the world between ticks."""
        self.abandon_phases()
        return self.recording.edit(what, text)

    # Time

    @property
    def running(self) -> bool:
        return not self.world.paused and (self.engine.stopped is None or self.replay is not None)

    @property
    def keeps_a_beat(self) -> bool:
        """Whether a late tick would be noticed."""
        return self.running and (self.has_sounded or self.hold or self.clock.has_tempo)

    @property
    def is_holding(self) -> bool:
        """Whether a change must wait now."""
        return self.hold and self.running and not self.clock.on_the_bar(self.engine.tick)

    def tick(self, due: float) -> bool:
        """Finish one tick. Returns False, with the world paused, if that cannot be done."""
        before = self.engine, self.engine.tick
        self.recording.note_rate()
        self._share_cores()
        with self._ticking():
            if self._phases:
                while self._next_phase():
                    pass
            elif self.replay:
                self._play_a_tick(self.replay)
            else:
                self.world.step(1)
                self.recording.rates = self.engine.rates  # `update` will set it in a replay too
        if self.engine is not before[0] or self.engine.tick != before[1] + 1:
            return self.replay is not None and not self.replay.finished and self.running
        self.sounds.ticked(self.engine, due)
        self.has_sounded |= bool(self.engine.last_report.sounds)
        return not self._pauses()

    def _share_cores(self) -> None:
        """The view has one to itself, unless both sides of a split need it to keep their rate."""
        seconds = SIDES_SHARE / self.world.rate if self.split else 0
        for engine in (self.engine, *([self.split.engine] if self.split else [])):
            engine.spare_a_core_up_to(seconds or math.inf)

    def _pauses(self) -> bool:
        if condition := self.pause_condition:
            condition()
        return self.pause_condition is not condition

    def _ticked(self, report: TickReport) -> None:
        self.keep_sides_in_step(after_a_tick=True)
        self.on_tick(report)

    def keep_sides_in_step(self, after_a_tick: bool = False) -> None:
        if self.split and not self.engine.ticking:
            with self.ending_the_split_on_failure():
                self.split.follow(self.engine, after_a_tick)

    @contextmanager
    def ending_the_split_on_failure(self) -> Iterator[None]:
        try:
            yield
        except SandboxError as error:
            self.split = None
            self.tell("notice", f"the split has ended, since the left side cannot follow: {error}")

    def step_phase(self) -> None:
        self.take_over()
        if self.engine.stopped is not None:
            return
        before = self.engine.tick
        self.recording.note_rate()
        with self._ticking():
            if self._phases is None:
                history_of(self.world).before_tick()
                self._phases = self.engine.phases()
            self._next_phase()
        if self.engine.tick > before:
            self.stepped_to_update = True
            self.sounds.ticked(self.engine, time.monotonic())
            self._pauses()

    def _next_phase(self) -> bool:
        phases, self._phases, self.phase = self._phases, None, None
        assert phases
        if (phase := next(phases)) == "update":
            return False
        self._phases, self.phase = phases, phase
        return True

    def abandon_phases(self) -> None:
        self.stepped_to_update = False
        if self._phases:
            self._phases.close()
            self._phases = self.phase = None
            self.tell("notice", "the half-finished tick was undone")

    @contextmanager
    def _ticking(self) -> Iterator[None]:
        outer, suspect, self.suspect_tick = self.crash_log.doing, self.suspect_tick, False
        self.crash_log.doing, self.stepped_to_update = Doing.TICK, False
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
            self.play(self.replay.world, replay=self.replay)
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

    # What is wrong, and what is new

    def latest_code(self) -> PageCode:
        self.code_changes.follow(self.engine)
        shown = self.replaying
        if shown and shown.file:  # a seek passes over many changes
            return PageCode(Path(shown.file).name, shown.before, shown.source)
        return self.code_changes.latest()

    def request_failed(self, problem: Problem | None) -> None:
        """List a failure in `world.errors`, until the next such failure or good save."""
        self.engine.problems.hold(Cause.REQUEST, [problem] if problem else [])
        self.dismissed = None

    def catch_up(self) -> None:
        """Act on whatever a tick, a save or a request has just done."""
        notices = [each.notices.popleft() for each in self.engine.family() for _ in [*each.notices]]
        for notice in notices:
            self.tell(cast(Level, notice.level), notice.text, notice.tick)
            if notice.level == "reload" and not self.replay:
                self.request_failed(None)
                if notice.tick not in self.marks:
                    self.marks.append(notice.tick)
        if self._halted_at is not None and (
            self.engine.revision != self._halted_at or self.running
        ):
            self._halted_at, self.world.paused = None, False
        self.sounds.follow_levels(self.engine, self.world.volume)
