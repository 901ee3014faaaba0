"""The left side of a split stage: a fork that takes no edits, kept in step with the world."""

from __future__ import annotations

from collections.abc import Callable

from sandbox.api.world import World, engine_of, history_of, world_of
from sandbox.behaviour.tracing.silence import silenced
from sandbox.engine import Capture, Engine, are_alike
from sandbox.errors import SandboxError
from sandbox.live.messages import Level
from sandbox.picture.cells.renderer import CellRenderer
from sandbox.picture.scene import Scene
from sandbox.process.crash_log import CrashLog, Doing

Tell = Callable[[Level, str], None]


class Split:
    def __init__(self, world: World, crash_log: CrashLog, tell: Tell) -> None:
        self.world, self.engine = world, engine_of(world)
        self.engine.background = self.engine.hearing = True  # so that both sides flash alike
        self.renderer = CellRenderer()
        self.renderer.watch(Scene(self.engine))
        self.since = world.tick
        self.first_difference: int | None = None  # the tick
        self.failure: str | None = None  # why it has fallen behind
        self._crash_log, self._tell = crash_log, tell
        self._compared: tuple[int, ...] = ()
        self._start: Capture | None = None  # plain ticks lead from this to now
        self._revision = -1

    def after_a_reset(self, seed: int | None) -> Split:
        """Another, since undoing the reset comes back to this one."""
        world = self.world.fork()
        with silenced():
            world.reset(seed)
        return Split(world, self._crash_log, self._tell)

    def start(self) -> Capture:
        """A state from which plain ticks lead to its present one."""
        engine, start = self.engine, self._start
        if start is None or engine.revision != self._revision or engine.tick < start.meta["tick"]:
            start = self._start = engine.capture()
            self._revision = engine.revision
        return start

    def follow(self, right: Engine, after_a_tick: bool) -> None:
        """Come to that world's tick. Raises InputError if its history does not reach."""
        outer, self._crash_log.doing = self._crash_log.doing, Doing.LEFT_SIDE
        try:
            with silenced():
                self._seek(right.tick - after_a_tick)
                self._run_to(right.tick)
        finally:
            self._crash_log.doing = outer
        self._pass_on_errors()
        moment = right.tick, right.revision, self.engine.revision
        if moment != self._compared:
            self._compared = moment
            self._compare(right, after_a_tick)

    def _seek(self, tick: int) -> None:
        """As near as its history goes."""
        engine, history = self.engine, history_of(self.world)
        if tick != engine.tick and (tick := min(tick, history.span()[1])) != engine.tick:
            plain = engine.revision == self._revision
            history.seek(tick)
            self.failure, self._revision = None, engine.revision if plain else -1

    def _run_to(self, tick: int) -> None:
        engine = self.engine
        if engine.tick == tick or self.failure or engine.stopped is not None:
            return
        self.since = min(self.since, engine.tick)
        self.start()
        try:
            self.world.step(tick - engine.tick)
        except SandboxError as error:
            self.failure = str(error)
            self._tell("notice", f"the left side stays at tick {engine.tick:,}: {error}")

    def _pass_on_errors(self) -> None:
        for each in self.engine.family():
            while each.notices:
                notice = each.notices.popleft()
                if notice.level == "error" and not self.failure:
                    self._tell("notice", f"on the left side: {notice.text}")

    def _compare(self, right: Engine, after_a_tick: bool) -> None:
        """A first difference that lies ahead stands, until the ticks are run afresh."""
        first, tick = self.first_difference, right.tick
        if first is not None and first < tick:
            return
        if tick != self.engine.tick or not are_alike(self.engine, right):
            self.first_difference = min(tick, self.engine.tick + 1)
            self.since = min(self.since, tick)
        elif after_a_tick or first == tick:
            self.first_difference = None

    # For a crash

    def stored_with(self, capture: Capture) -> Capture:
        """The right side's capture, with this side inside it."""
        meta, arrays = self.engine.capture()
        own = {"meta": meta, "since": self.since, "first_difference": self.first_difference}
        named = {f"left/{name}": array for name, array in arrays.items()}
        return Capture(capture.meta | {"left": own}, capture.arrays | named)

    @classmethod
    def stored_in(
        cls, capture: Capture, like: Engine, crash_log: CrashLog, tell: Tell
    ) -> Split | None:
        if (own := capture.meta.get("left")) is None:
            return None
        arrays = {
            k.removeprefix("left/"): v for k, v in capture.arrays.items() if k.startswith("left/")
        }
        engine = Engine.from_capture(Capture(own["meta"], arrays), like.tier, like.threads)
        split = cls(world_of(engine), crash_log, tell)
        split.since, split.first_difference = own["since"], own["first_difference"]
        return split
