"""Going back: from an entry that failed, and from a reset or a change of world."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from sandbox.api.world import World, engine_of, history_of, world_of
from sandbox.engine import Cause, Engine, PendingCapture
from sandbox.errors import InputError
from sandbox.live.messages import News
from sandbox.live.server.player import Player
from sandbox.process.printing import clipped

MOST_WORLDS = 16
MOST_BYTES = 512 * 2**20  # for them all, with their histories; one is kept whatever its size

Side = Literal["left", "right"]  # of a split stage, which has been kept
How = Literal["reset", "load", "assignment", Side]
_DONE = {"reset": "reset", "left": "kept the left side", "right": "kept the right side"}


class WayBack:
    """The world in play as it is now, with its code, history and marks."""

    def __init__(self, player: Player) -> None:
        world, engine, clock = player.world, player.engine, player.clock
        self._player, self._world = player, world
        self._capture, self._moment = PendingCapture(engine), _moment(world)
        self._restore_history = history_of(world).way_back()
        self._restore_logs, self._problems = engine.logs.way_back(), engine.problems.by_cause
        self._marks = list(player.marks)
        self._replay, self._replaying = player.replay, player.replaying
        self._unopened, self._split = player.unopened, player.split
        self._pace = world.paused, world.rate, clock.ticks_per_beat, clock.beats_per_bar
        self._beat = clock.has_tempo, player.has_sounded

    def bytes(self) -> int:
        """The capture, the world that it was taken of, and that world's history and events."""
        arrays = sum(array.nbytes for array in self._capture.finish().arrays.values())
        own = 2 * arrays + history_of(self._world).used + engine_of(self._world).logs.events.weight
        return own + (2 * arrays + history_of(self._split.world).used if self._split else 0)

    def take(self, text: str = "") -> None:
        """With a `text` to record it by, it is put in play afresh even if it never left."""
        player, world = self._player, self._world
        player.abandon_phases()
        if self._replay:
            player.stop_recording()
        if engine_of(world).parent:  # it has been nested in another since
            tier, threads = player.launch.tier, player.launch.threads
            world = world_of(Engine.from_capture(self._capture.finish(), tier, threads))
        else:
            self._restore()
        engine, clock = engine_of(world), player.clock
        world.paused, world.rate, clock.ticks_per_beat, clock.beats_per_bar = self._pace
        if text or player.world is not world:
            player.play(world, text, self._replay)
        clock.has_tempo, player.has_sounded = self._beat
        engine.problems.by_cause = self._problems
        engine.problems.hold(Cause.REQUEST, [])
        player.replaying, player.unopened = self._replaying, self._unopened
        player.split = self._split
        player.marks.clear()
        player.marks += self._marks

    def _restore(self) -> None:
        engine, history = engine_of(self._world), history_of(self._world)
        if _moment(self._world) != self._moment:
            engine.restore(self._capture.finish())
            self._restore_logs()
        self._restore_history()
        self._restore_history = history.way_back()  # each is good for one use


class _Beginning(NamedTuple):
    """How the world in play came to be there."""

    how: How
    moment: tuple[int, int]
    request: int


class _Kept(NamedTuple):
    way_back: WayBack
    beginning: _Beginning | None
    title: str
    edited: bool  # or else its seed and its ticks would make it again
    ticks: int
    own_code: bool  # it ran text that was in no file
    bytes: int
    number: int


class Undo:
    """The worlds that resets and loads have replaced, and those that undoing has replaced."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self.earlier: list[_Kept] = []  # the nearest last, in both
        self.later: list[_Kept] = []
        self.news: News | None = None  # held until the request has succeeded
        self._beginning: _Beginning | None = None
        self._numbers = count()
        player.on_world.append(self._follow)

    def _follow(self, world: World) -> None:
        engine_of(world).around_reset = partial(self._resetting, engine_of(world))

    def _resetting(self, engine: Engine) -> AbstractContextManager[object]:
        undoable = engine is self._player.engine and not engine.in_transaction  # as in a tick
        return self.keeping("reset") if undoable else nullcontext()

    def announce(self) -> None:
        if news := self.news:
            self.news = None
            self._player.send(news)

    @property
    def follows_a_reset(self) -> bool:
        return bool(self.earlier and self._beginning and self._beginning.how == "reset")

    def way_back(self) -> Callable[[], None]:
        """What to call to have the same worlds to go to as now."""
        kept = list(self.earlier), list(self.later), self.news, self._beginning

        def go_back() -> None:
            self.earlier, self.later, self.news, self._beginning = kept

        return go_back

    def begin(self, how: How) -> None:
        player = self._player
        self._beginning = _Beginning(how, _moment(player.world), player.crash_log.request)

    @contextmanager
    def keeping(self, how: How) -> Iterator[None]:
        """Around what replaces the world. If that fails, nothing is kept."""
        player, began = self._player, self._beginning
        kept = self._keep()
        repeated = began is not None and (began.how, began.moment) == (how, _moment(player.world))
        seed = player.engine.seed
        yield
        if how == "reset" and player.engine.tick:  # it was a nested world's
            self._beginning = None
        else:
            player.marks.clear()
            self.begin(how)
            if split := player.split:  # only a reset leaves it there
                with player.ending_the_split_on_failure():
                    now = player.engine.seed
                    player.split = split.after_a_reset(None if now == seed else now)
        if not (repeated and how == "reset" and player.engine.seed == seed):
            last = self.earlier[-1].beginning if self.earlier else None
            if last and began and last.request == began.request == player.crash_log.request:
                self.earlier.pop()  # or one loop at the prompt would crowd out all the rest
            self.earlier.append(kept)
        lost = self._make_room()
        if self.earlier:
            done = _DONE.get(how, f"opened {player.engine.name}")
            text = f"{done}; u or live.undo() goes back to {self.earlier[-1].title}{lost}"
            self._tell(text, passing=how not in _DONE)

    def undo(self) -> None:
        if not self.earlier:
            raise InputError("there is no reset or change of world to undo")
        title = self._swap(self.earlier, self.later, "undo")
        lost = self._make_room()
        further = ", u goes further back" if self.earlier else ""
        self._tell(f"back at {title}; U or live.redo() returns{further}{lost}")

    def redo(self) -> None:
        if not self.later:
            raise InputError("no reset or change of world has been undone")
        title = self._swap(self.later, self.earlier, "redo")
        self._tell(f"at {title} again; u or live.undo() goes back{self._make_room()}")

    def _swap(self, source: list[_Kept], target: list[_Kept], text: str) -> str:
        player, leaving, wanted = self._player, self._keep(), source[-1]
        try:
            wanted.way_back.take(text)
        except BaseException:  # its code may no longer load
            leaving.way_back.take()
            raise
        source.pop()
        target.append(leaving)
        self._beginning = wanted.beginning
        if wanted.own_code:  # otherwise it takes up what was saved while it was away
            player.take_files_as_they_are()
            for name in (Path(file).name for file in player.passed_over):
                advice = "this world runs its own copy until the next save or world.reload()"
                player.engine.notices.say(f"{name} has changed; {advice}")
        return wanted.title

    def _keep(self) -> _Kept:
        player, began = self._player, self._beginning
        player.abandon_phases()
        engine, way_back = player.engine, WayBack(player)
        tick, revision = _moment(player.world)
        edited = began is None or began.how not in ("reset", "load") or began.moment[1] != revision
        roles = [role for each in engine.family() for role in each.roles.values()]
        typed = any(role.version and role.version.source.file != role.file for role in roles)
        return _Kept(
            way_back,
            began,
            title=f"tick {tick:,} of {engine.name}",
            edited=edited,
            ticks=tick - began.moment[0] if began else tick,
            own_code=typed or any(map(player.passes_over, player.passed_over)),
            bytes=way_back.bytes(),
            number=next(self._numbers),
        )

    def _make_room(self) -> str:
        """Unedited worlds go first, by the shortest run; then the oldest, which the text names."""
        lost = ""
        while len(kept := self.earlier + self.later) > 1:
            if sum(each.bytes for each in kept) <= MOST_BYTES:
                if len(kept) <= MOST_WORLDS:
                    break
                kept.remove(max(kept, key=lambda each: each.number))
            gone = min(kept, key=lambda e: (e.edited, 0 if e.edited else e.ticks, e.number))
            (self.earlier if gone in self.earlier else self.later).remove(gone)
            if gone.edited:
                lost += f"; {gone.title} is dropped, to make room"
        return lost

    def _tell(self, text: str, passing: bool = False) -> None:
        self.news = News("notice", clipped(text), self._player.engine.tick, passing)


def _moment(world: World) -> tuple[int, int]:
    """Differs after any change to the world."""
    return world.tick, engine_of(world).revision
