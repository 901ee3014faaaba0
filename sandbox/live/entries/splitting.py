"""Splitting the stage, and keeping one side of it."""

from __future__ import annotations

from pathlib import Path

from sandbox.api.world import engine_of, history_of
from sandbox.behaviour.tracing.silence import silenced
from sandbox.engine import Engine
from sandbox.errors import InputError
from sandbox.live.server.player import Player
from sandbox.live.server.split import Split
from sandbox.live.server.undo import Side, Undo

SIDES = "j keeps the unchanged side, k the edited one"


def split(player: Player) -> None:
    if player.split:
        raise InputError(f"the stage is split already; {SIDES}")
    replayed = "the recording is left here; " * bool(player.replay)
    player.take_over()
    history_of(player.world).forget_future()
    player.split = made = Split(player.world.fork(), player.crash_log, player.tell)
    made.renderer.copy_from(player.renderer)
    player.tell("notice", f"split: {replayed}one side takes your edits; {SIDES}")


def keep(player: Player, undo: Undo, side: Side) -> None:
    if side not in ("left", "right"):
        raise InputError(f'a side is "left" or "right", not {side!r}')
    if (left := player.split) is None:
        raise InputError("the stage is not split; | or live.split() does that")
    right, has_tempo = player.world, player.clock.has_tempo
    marks = [tick for tick in player.marks if side == "right" or tick < left.since]
    with undo.keeping(side):  # which comes back to the split, so its left side is left as it is
        player.split = None
        if side == "left":
            player.play(left.world.fork(), "the left side", start=left.start())
    player.marks += marks
    if side == "left":
        player.renderer.copy_from(left.renderer)
        player.world.paused, player.world.rate = right.paused, right.rate
        player.clock.has_tempo = has_tempo
        _follow_files(player, engine_of(right))


def _follow_files(player: Player, right: Engine) -> None:
    """The edits are still in the files, and the next save takes over."""
    differing: dict[str, None] = {}
    with player.editing("reload", "the left side's code"), silenced():
        for engine, other in zip(player.engine.family(), right.family(), strict=False):
            for name in [n for n in engine.roles if n in other.roles and engine.name == other.name]:
                role, twin = engine.roles[name], other.roles[name]
                engine.behaviours.follow_files(role, twin)
                differing |= dict.fromkeys(Path(file).name for file in role.files_that_differ())
                if role.version and twin.version:  # or a log, opened for a fork, would go nowhere
                    role.version.top_level.take_open_files(twin.version.top_level)
    player.take_files_as_they_are()
    if differing:
        way = "e shows the code that runs, and ctrl+s then puts it back"
        player.engine.notices.say(f"your edit is still in {', '.join(sorted(differing))}; {way}")
