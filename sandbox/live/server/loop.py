"""The engine process's main thread: requests, reloads, ticks and frames, each in its turn."""

from __future__ import annotations

import gc
import math
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from sandbox.engine import TickReport
from sandbox.errors import SandboxError
from sandbox.live.entries.holding import HeldRequests
from sandbox.live.entries.policy import Kept
from sandbox.live.entries.requests import Requests
from sandbox.live.messages import Cancel, Look, Message, PageLook, Ready, Reply, Request
from sandbox.live.own_faults import OwnFaults
from sandbox.live.server.frames.sender import FrameSender
from sandbox.live.server.launching import open_the_launch, wait_for_mending
from sandbox.live.server.player import Player
from sandbox.live.server.recovery import Checkpoints, recover
from sandbox.live.server.reloads import Reloads
from sandbox.live.server.request_monitor import RequestMonitor
from sandbox.live.server.trials.trials import Trials
from sandbox.live.server.undo import Undo
from sandbox.process.crash_log import Death, Doing
from sandbox.process.memory import collect_and_trim

IDLE_SECONDS = 0.5
CLEAR_OF_THE_BEAT = 0.03  # seconds that adopting may take, and a sounding world cannot spare
WAIT_FOR_A_SAVE = 0.08  # seconds at most, since one more tick of the old code would delay the new
FULL_COLLECTION_AFTER, COLLECTIONS_SHARE = 10, 0.05  # middling collections; and of the time


class Loop:
    def __init__(self, player: Player) -> None:
        self.player = player
        self.monitor = RequestMonitor(
            lambda: player.engine, player.crash_log, player.printer, player.send
        )
        self.closing = False
        self._inbox: SimpleQueue[Request | None] = SimpleQueue()
        self._undo = Undo(player)
        self._trials = Trials(player, self.wake)
        self._requests = Requests(player, self.monitor, self._undo, self._trials, self._inbox.put)
        self._held_requests = HeldRequests(self._requests.is_waiting)
        self._put_off: list[int] = []  # requests that are held or on trial, as the crash log has it
        self._reloads = Reloads(player, self._trials, self.wake)
        self._checkpoints = Checkpoints(player)
        self._faults = OwnFaults(lambda text: player.tell("error", text))
        self._frames = FrameSender(player, self._undo, self._faults, self.wake)
        self._next_chores = self._next_collection = 0.0
        self._unproven = False  # code has been adopted, and has not had a tick
        self._ticked = False  # a tick was the last thing to happen
        player.on_tick = self._after_any_tick

    def wake(self) -> None:
        self._inbox.put(None)

    def receive(self, message: Message) -> None:
        """From the thread that reads."""
        match message:
            case Request(name="beat"):  # here, so that a long tick does not delay it
                self.player.send(Reply(message.number, self._beat()))
            case Request():
                self._requests.expect(message)
                self._inbox.put(message)
            case Look() | PageLook():
                self._frames.receive(message)
            case Cancel():
                self._requests.cancel(message.number)
                self.wake()

    def _beat(self) -> dict[str, Any]:
        player, clock = self.player, self.player.clock
        return {
            "tick": player.engine.tick,
            "rate": float(player.engine.rate),
            "ticks_per_beat": clock.ticks_per_beat,
            "beats_per_bar": clock.beats_per_bar,
            "has_tempo": clock.has_tempo,
            "hold": player.hold,
            "held": self._frames.held,
        }

    # Beginning

    def begin(self, death: Death | None) -> None:
        """Get a world, or raise SandboxError."""
        player = self.player
        problem = death and recover(player, death, self._requests.commands.named)
        if death and death.lines and not problem:
            wait_for_mending(player, problem := death.problem(player.engine.timeout, {}))
        elif not problem:
            open_the_launch(player, self._undo)
            if death:
                player.tell("error", "the engine ended and left no checkpoint; the world is new")
        with self._faults.survived():
            player.keep_recording()
        player.catch_up()
        player.code_changes.follow(player.engine)
        self._checkpoints.write()
        self._checkpoints.keep_up()
        player.crash_log.note("importing", None)
        self.monitor.threads.append(self._reloads.thread)
        self._reloads.follow_the_world()
        self._reloads.start()
        self._trials.patience.start()
        gc.freeze()  # a full collection that walked every imported module would make a tick late
        cause = "\n    ".join([str(problem), problem.source.strip()]).rstrip() if problem else ""
        self._say_ready(cause)

    def _say_ready(self, cause: str) -> None:
        """The front asks again for what comes after `started`: here, all that was put off."""
        player, last = self.player, self.player.crash_log.request
        self._put_off = player.crash_log.noted("put off") or []
        started = min(last, min(self._put_off, default=last + 1) - 1)
        for number in set(range(started + 1, last + 1)) - set(self._put_off):
            player.send(Reply(number, error=cause))
        player.send(Ready(started, cause))

    # Going round

    def run(self) -> None:
        while not self.closing:
            try:
                self._turn()
            except KeyboardInterrupt:
                self.player.stay_paused()
                self.player.tell("notice", "the tick was interrupted, and undone")
                self._frames.world_changed()
            except Exception as error:  # a fault of ours, which must not cost the user their world
                self._faults.report(error)
                self.player.halt()
                self.player.crash_log.doing = Doing.WAITING
                self._frames.world_changed()
                time.sleep(0.05)
        self.player.stop_recording()

    def _turn(self) -> None:
        player = self.player
        for request in self._collect():
            self._serve_or_hold(request)
        if self._trials.follow():
            self._frames.world_changed()
            self._after_a_change()
            self._checkpoints.write()  # the outcome is no edit, yet a crash must not lose it
        adopting = self._make_waiting_changes()
        self._count_what_waits()
        if math.isinf(player.world.rate):  # no beat to keep, so a new camera need not wait a tick
            self._frames.show(only_at_once=True)
        now, rate = time.monotonic(), player.world.rate
        # New code has the next tick early. Those after it keep their times.
        early = 1 / rate if adopting and not self._keeps_time() else 0
        self._ticked = player.running and now + early >= self._tick_due(now)
        if self._ticked:
            self._frames.world_changed()
            self._trials.tick(player.clock.strike(rate, now))
            if player.keeps_a_beat:
                player.clock.keep_length(player.world.rate)
            self._unproven = False
            player.catch_up()
        elif not player.running:
            player.clock.rest()
        self._checkpoints.keep_up()
        if self._reloads.waiting and player.running and not (adopting or self._keeps_time()):
            return  # a frame of the old code would only delay the new
        with self._faults.survived():  # the world can do without these, so it does not pause
            self._frames.show()
        with self._faults.survived():
            # No moment is further from the next tick than the end of the last.
            due = None if self._ticked else self._next_tick(time.monotonic())
            self._frames.show_the_audience(due)
        with self._faults.survived():
            self._do_chores()

    def _keeps_time(self) -> bool:
        return self.player.hold or self.player.sounds.sounding

    def _tick_due(self, now: float) -> float:
        due, heard = self.player.clock.due(self.player.world.rate, now), self._reloads.heard
        return due if heard is None or self._keeps_time() else max(due, heard + WAIT_FOR_A_SAVE)

    def _next_tick(self, now: float) -> float | None:
        return self._tick_due(now) if self.player.running else None

    def _collect(self) -> list[Request]:
        """Sleep until something is due, and return the requests that have come."""
        now = time.monotonic()
        times = [now + IDLE_SECONDS, self._checkpoint_due(), self._next_tick(now)]
        times += self._frames.due(self._next_tick(now))
        times += [now] if self._reloads.waiting and self._may_adopt() else []
        times += [now] if self._held_requests and not self.player.is_holding else []
        arrived = []
        with suppress(Empty):
            wait = min(each for each in times if each is not None) - now
            arrived.append(self._inbox.get(timeout=max(0, wait)))
        arrived += [self._inbox.get() for _ in range(self._inbox.qsize())]
        return [request for request in arrived if request]

    def _serve_or_hold(self, request: Request) -> None:
        player, held = self.player, self._held_requests
        may_wait = self._requests.policy(request).held and (held or player.hold and player.running)
        if may_wait and held.add(request, bool(self._reloads.waiting or self._reloads.heard)):
            return
        epoch = player.epoch
        self._serve(request)
        for other in held.take() if player.epoch != epoch else ():
            self._requests.refuse(other, "this has not run: the world that it waited for has gone")
        if held:  # that may have been a pause, or the end of the hold
            self._make_waiting_changes()

    def _make_waiting_changes(self) -> bool:
        """Saves and held requests, in the order that they came. Returns whether any was a save."""
        if self.player.is_holding:
            return False
        for request in self._held_requests.take(before_saves=True):
            self._serve(request)
        if adopting := self._reloads.waiting and self._may_adopt():
            self._adopt()
        for request in self._held_requests.take():
            self._serve(request)
        return adopting

    def _count_what_waits(self) -> None:
        numbers = self._held_requests.numbers()
        saves = self._reloads.count() if self.player.hold else 0
        self._frames.count_held(len(numbers) + saves)
        if self._put_off != (put_off := numbers + self._requests.on_trial()):
            self._put_off = put_off
            self.player.crash_log.note("put off", put_off or None)

    def _serve(self, request: Request) -> None:
        player, policy = self.player, self._requests.policy(request)
        if request.number in self._put_off:  # if it ends this process, it is not to be asked again
            self._count_what_waits()
        if policy.kept is not Kept.LATER:
            player.abandon_phases()
            self._checkpoints.keep_edits()
        epoch, revision, split = player.epoch, player.engine.revision, player.split
        reply = self._requests.answer(request)
        if reply is None:
            self._count_what_waits()
            return
        try:
            self._after_a_change()
            if policy.redraws:
                self._frames.world_changed()
            if player.split is not split:  # ahead of a fork's first tick, which is slower
                self._frames.world_changed(urgently=True)
                with self._faults.survived():
                    self._frames.show()
            # What has been answered for is never lost.
            if policy.kept is Kept.REPEATED and not reply.error:
                self._checkpoints.keep_command(request)
            elif policy.kept is Kept.AT_ONCE or player.epoch != epoch:
                self._checkpoints.keep_edits()
            self._checkpoints.keep_up()
        finally:
            player.send(reply)
        if policy.held and player.keeps_a_beat and player.engine.revision != revision:
            player.engine.load_ahead()

    def _after_a_change(self) -> None:
        player = self.player
        if player.replay and player.replay.disturbed:
            player.take_over()
        player.keep_sides_in_step()
        with self._faults.survived():
            player.keep_recording()
        self._undo.announce()
        player.catch_up()
        # So that a page which opens later shows the last change, not all of them.
        player.code_changes.follow(player.engine)
        with self._faults.survived():
            self._reloads.follow_the_world()

    def _may_adopt(self) -> bool:
        player, now = self.player, time.monotonic()
        if player.hold or not player.running:
            return not player.is_holding
        beat_is_near = player.clock.due(player.world.rate, now) - now < CLEAR_OF_THE_BEAT
        return self._ticked or not (beat_is_near and player.sounds.sounding)

    def _adopt(self) -> None:
        player = self.player
        self._checkpoints.keep_edits()
        others = self._reloads.adopt()
        if others.keys() & player.unopened:
            try:
                open_the_launch(player, self._undo)
            except SandboxError as error:
                player.tell("error", str(error))
        else:
            self._unproven = True
        self._frames.world_changed(urgently=True)
        self._after_a_change()
        player.engine.load_ahead()  # rather than on the beat

    def _after_any_tick(self, report: TickReport) -> None:
        self._frames.after_a_tick(len(report.places) > 0, in_a_request=self.monitor.serving)

    def _checkpoint_due(self) -> float | None:
        # Until new code has had a tick, the world from before it is the better one to go back to.
        return None if self._unproven else self._checkpoints.due()

    def _collect_garbage(self) -> None:
        """It may take a tenth of a second, so not while a beat is kept or a save is awaited."""
        if not (self.player.sounds.sounding or self._reloads.heard):
            began = time.monotonic()
            collect_and_trim()
            self._next_collection = began + (time.monotonic() - began) / COLLECTIONS_SHARE

    def _do_chores(self) -> None:
        player, now = self.player, time.monotonic()
        if (due := self._checkpoint_due()) is not None and now >= due:
            self._checkpoints.write()
        if gc.get_count()[2] >= FULL_COLLECTION_AFTER and now >= self._next_collection:
            self._collect_garbage()
        if now >= self._next_chores and not player.phase:
            self._next_chores = now + IDLE_SECONDS
            self._checkpoints.mend()
            self._reloads.follow_the_clock()
            if player.recording.recorder:
                player.recording.recorder.flush()
            if player.engine.notices:  # a paused world has no tick to bring them
                player.catch_up()
            self._reloads.follow_the_world()  # a function may have imported a module since
