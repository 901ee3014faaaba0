"""What can be asked of a running world. Keys in the view and `live` in the REPL both call these."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sandbox import parsing
from sandbox.api.world import World, history_of
from sandbox.engine import Engine, Role
from sandbox.errors import InputError, did_you_mean
from sandbox.live.entries import kind_sound, painting, sending, splitting
from sandbox.live.entries.file_commands import FileCommands, files_of
from sandbox.live.entries.pause_condition import PauseCondition
from sandbox.live.entries.policy import Kept, command
from sandbox.live.server.player import Player
from sandbox.live.server.request_monitor import RequestMonitor
from sandbox.live.server.undo import Side, Undo
from sandbox.space.vec import Vec


class Controls:
    """What plays the world: its clock, its sound, and which world it is."""

    __slots__ = ("_player", "_monitor", "_undo")

    def __init__(self, player: Player, monitor: RequestMonitor, undo: Undo) -> None:
        self._player, self._monitor, self._undo = player, monitor, undo

    def __repr__(self) -> str:
        player = self._player
        pace = f"{player.world.rate:g} ticks a second" if player.running else "paused"
        return f"<live: {player.engine.name}, {pace}; see help(live)>"

    @property
    def timeout(self) -> float:
        """Seconds that an entry may keep the world waiting. None goes back to the world's own."""
        return self._monitor.patience or self._player.engine.timeout

    @timeout.setter
    def timeout(self, seconds: float | None) -> None:
        self._monitor.patience = None if seconds is None else _positive("a timeout", seconds)
        self._monitor.put_off_the_alarm()

    # Time

    def pause(self) -> None:
        """Wait, even through saves and edits."""
        self._player.stay_paused()

    def pause_when(self, condition: Callable[..., Any] | None) -> None:
        """Pause at the first tick where this function gives something true. None cancels that."""
        player = self._player
        if condition is None:
            player.pause_condition = None
            return
        waiting = PauseCondition(player, self._monitor, condition)
        holds, player.pause_condition = waiting.holds(), waiting.after_a_tick
        if holds and player.running:
            waiting.pause()
        elif holds:
            player.tell("notice", "the condition holds already, and is next asked after a tick")

    def resume(self) -> None:
        """Go on, from a pause or a stop."""
        if self._player.replay and self._player.replay.finished:
            self.take_over()
        self._player.world.resume()

    def step(self, ticks: int = 1) -> None:
        """Pause, and run that many ticks aloud."""
        self.pause()
        for _ in range(_whole("ticks", ticks)):
            if not self._player.tick(time.monotonic()):
                break

    def phase(self) -> None:
        """Pause, and run one phase: sense, resolve, act or update."""
        self.pause()
        self._player.step_phase()

    def seek(self, tick: int) -> None:
        """Pause at a tick of the history or recording. What came after is kept until a change."""
        self.pause()
        player = self._player
        with player.editing("rewind", f"to tick {tick}"):
            if replay := player.replay:
                player.follow_replay(lambda: replay.seek(tick))
            else:
                first, last = history_of(player.world).span()
                history_of(player.world).seek(max(first, min(int(tick), last)))

    def set_rate(self, rate: float) -> None:
        """Ticks a second; math.inf is as fast as can be."""
        self._player.world.rate = rate
        self._player.recording.note_rate()

    def set_tempo(
        self, bpm: float, ticks_per_beat: int | None = None, beats_per_bar: int | None = None
    ) -> None:
        """The rate in beats a minute. At first there are 4 ticks to a beat and 4 beats to a bar."""
        clock = self._player.clock
        ticks = clock.ticks_per_beat if ticks_per_beat is None else ticks_per_beat
        beats = clock.beats_per_bar if beats_per_bar is None else beats_per_bar
        metre = _whole("ticks_per_beat", ticks), _whole("beats_per_bar", beats)
        self.set_rate(_positive("a tempo", bpm) * ticks / 60)
        clock.ticks_per_beat, clock.beats_per_bar = metre
        clock.has_tempo = True

    def hold(self, on: bool = True) -> None:
        """Make saves and entries wait for the first tick of the next bar."""
        self._player.hold = bool(on)

    def press(self, name: str, kind: str | None = None) -> Any:
        """Run a @button function. Give its kind, or "rules", if several files have that name."""
        engine = self._player.engine
        return engine.behaviours.press(button_owner(engine, name, kind), name)

    # Sound

    def set_volume(self, volume: float) -> None:
        """From 0 to 1."""
        if not (isinstance(volume, int | float) and 0 <= volume <= 1):
            raise InputError(f"a volume is a number from 0 to 1, not {volume!r}")
        self._player.world.volume = volume

    @command(Kept.REPEATED)
    def mute(self, kind: str | bool | None = None, on: bool = True) -> None:
        """Silence a kind, or everything. mute(kind, False) and mute(False) undo that."""
        if isinstance(kind, str):
            kind_sound.mute(self._player, kind, bool(on))
        else:
            self._player.sounds.muted = bool(on if kind is None else kind)

    @command(Kept.REPEATED)
    def solo(self, kind: str | bool | None = None, on: bool = True) -> None:
        """Hear only the kinds given to this. solo(kind, False) takes one out, and solo() all."""
        if kind and not isinstance(kind, str):
            raise InputError(f"solo takes a kind's name in quotes, not {kind!r}")
        kind_sound.solo(self._player, kind or None, bool(on))

    @command(Kept.REPEATED)
    def set_gain(self, kind: str, gain: float) -> None:
        """A factor on a kind's amplitude, from 0 to 10."""
        kind_sound.set_gain(self._player, kind, gain)

    # Two futures

    @command(Kept.AT_ONCE)
    def split(self) -> None:
        """Go on side by side: on the left as things are, and on the right with your edits."""
        splitting.split(self._player)

    @command(Kept.AT_ONCE)
    def keep(self, side: Side) -> None:
        """End the split, and go on with the "left" or the "right" side."""
        splitting.keep(self._player, self._undo, side)

    @property
    def left(self) -> World | None:
        """The left side of a split stage. The right side is `world`."""
        return self._player.split.world if self._player.split else None

    # Which world

    @command(Kept.AT_ONCE)
    def load(
        self, world: str | None = None, seed: int | None = None, set: dict[str, Any] | None = None
    ) -> None:
        """Switch to a preset, snapshot, pattern, map or recording; or to an empty world."""
        with self._undo.keeping("load"):
            self._player.open(None if world is None else os.fspath(world), seed, set or {})

    @command(Kept.AT_ONCE)
    def undo(self) -> None:
        """Go back to the world as it was before the last reset or change of world."""
        self._undo.undo()

    @command(Kept.AT_ONCE)
    def redo(self) -> None:
        """Return to the world that `undo` left."""
        self._undo.redo()

    def take_over(self) -> None:
        """Leave the recording that is playing, and go on live from this tick."""
        self._player.take_over()

    @command(Kept.AT_ONCE)
    def write_parameter(self, kind: str, name: str) -> None:
        """Put a parameter's present value into its file, or the preset if that is its place."""
        value = getattr(self._player.world.params(kind), name)
        engine = self._player.engine
        file = files_of(self._player, engine).write_parameter(engine.roles.named(kind), name, value)
        self._player.tell("notice", f"wrote {name} = {repr(value)[:60]} to {file.name}")

    @command(Kept.AT_ONCE)
    def editable(self, kind: str) -> str:
        """The path of a file with a kind's running code. One is written if there is none."""
        engine = self._player.engine
        return files_of(self._player, engine).kind_file(engine.roles.named(kind))


class Commands(Controls, FileCommands):
    """Also what only a view needs: the REPL does these through `world`."""

    __slots__ = ()

    @command(Kept.AT_ONCE)
    def reset(self) -> None:
        with self._player.editing("edit", "reset"):
            self._player.world.reset()

    def step_back(self, ticks: int) -> None:
        """What came before tick 0 is the world that was reset."""
        player = self._player
        if player.engine.tick == 0 and not player.phase and self._undo.follows_a_reset:
            self.undo()
            self.pause()
        else:
            first = player.replay.span[0] if player.replay else 0
            self.seek(max(player.engine.tick - ticks, first))

    @command(Kept.AT_ONCE, held=True)
    def step_version(self, kind: str | None, by: int, inside: Any = ()) -> None:
        """With no kind, or one that has never had code, it is for the rules."""
        engine = self._player.engine
        role = self._role_at(kind, inside)[1] if kind else None
        if not (role and (role.version or role.history.versions)):
            role = next((each for each in engine.roles.values() if each.kind is None), role)
        if role is None:
            raise InputError("there is no code yet")
        if not (type(by) is int and by):
            raise InputError(f"a step is a whole number other than 0, not {by!r}")
        with self._player.editing("reload", f"{role.name}, {'back' if by < 0 else 'forward'}"):
            engine.behaviours.step(role, by)
        engine.load_ahead()  # rather than on the beat

    @command(Kept.AT_ONCE, held=True)
    def evaluate_for(self, kind: str, text: str) -> str:
        """`kind` may also be a behaviour's file."""
        engine = self._player.engine
        roles = sending.roles_meant(engine, kind)
        with self._player.editing("send", ", ".join(dict.fromkeys(each.name for each in roles))):
            return sending.send_to(engine, roles, text)

    def save(self, path: str) -> None:
        self._player.abandon_phases()
        self._player.world.save(os.path.expanduser(path))
        self._player.tell("notice", f"saved {path}")

    @command(Kept.REPEATED)
    def set_parameter(self, kind: str, name: str, value: Any) -> None:
        with self._player.editing("parameter", f"{kind}.{name} = {value!r}"):
            setattr(self._player.world.params(kind), name, value)

    @command(Kept.REPEATED)
    def type_parameter(self, kind: str, name: str, text: str) -> None:
        self.set_parameter(kind, name, _value(text, getattr(self._player.world.params(kind), name)))

    @command(Kept.REPEATED, quiet=True)
    def fade(self, kind: str, name: str, value: Any) -> None:
        """Faders send floats, whatever the parameter is."""
        now = getattr(self._player.world.params(kind), name)
        if type(now) in (bool, int) and isinstance(value, int | float):
            value = type(now)(round(value))
        self.set_parameter(kind, name, value)

    @command(Kept.REPEATED)
    def set_field(self, id: int, name: str, text: str, inside: Any = ()) -> None:
        world: Any = self._player.world
        with self._player.editing("mouse", f"agent {id}: {name} = {text}"):
            for place in inside:
                world = world and world.inner(tuple(place))
            if (agent := world and world.agent(id)) is None:
                raise InputError(f"there is no agent {id}")
            setattr(agent, name, _value(text, getattr(agent, name, None)))

    @command(Kept.REPEATED)
    def paint(self, stroke: dict[str, Any]) -> None:
        with self._player.editing("mouse", "paint"), self._player.engine.transaction:
            painting.paint(self._player.world, stroke)

    def named(self, name: str) -> Any:
        known = [each for each in dir(self) if not each.startswith("_")]
        if name not in known:
            raise InputError(f"there is no command {name!r}{did_you_mean(name, known)}")
        return getattr(self, name)


def button_owner(engine: Engine, name: str, kind: str | None) -> Role:
    roles = engine.roles.values() if kind is None else [engine.roles.named(kind)]
    buttons = [(role, each) for role in roles if role.version for each in role.version.buttons]
    owners = [role for role, each in buttons if each == name]
    if not owners:
        known = list(dict.fromkeys(each for _, each in buttons))
        hint = did_you_mean(str(name), known) or f"; there are: {', '.join(known) or 'none'}"
        raise InputError(f"there is no button {name!r}{hint}")
    if len({role.file for role in owners}) > 1:
        kinds = " and ".join(role.name for role in owners)
        raise InputError(f"{kinds} each have one; say which: live.press({name!r}, KIND)")
    return owners[0]


def _value(text: str, now: Any) -> Any:
    """What was typed into a field: a literal, never code. A bare word is a string."""
    text = text.strip()
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        value = parsing.literal(text.removeprefix("Vec") if text.startswith("Vec(") else text)
        if text.startswith("Vec(") or isinstance(now, Vec):
            return Vec(*value) if isinstance(value, tuple | list) else Vec(value)
        return value
    return float(text) if isinstance(now, float) and text in ("inf", "-inf") else text


def _positive(what: str, value: Any) -> float:
    if not (isinstance(value, int | float) and value > 0):
        raise InputError(f"{what} is a number above 0, not {value!r}")
    return value


def _whole(what: str, value: Any) -> int:
    if not (isinstance(value, int) and 0 < value < 2**62):
        raise InputError(f"{what} is a whole number above 0, not {value!r}")
    return value
