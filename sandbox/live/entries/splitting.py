"""Splitting the stage, and keeping one side of it."""

from __future__ import annotations

from sandbox.api.world import engine_of, history_of
from sandbox.errors import InputError
from sandbox.live.server.player import Player
from sandbox.live.server.split import Split
from sandbox.live.server.undo import Undo

SIDES = "j keeps the left side, k the right"


def split(player: Player) -> None:
    if player.split:
        raise InputError(f"the stage is split already; {SIDES}")
    player.take_over()
    history_of(player.world).forget_future()
    player.split = made = Split(player.world.fork(), player.crash_log, player.tell)
    made.renderer.copy_from(player.renderer)
    player.tell("notice", f"split: the right side takes your edits; {SIDES}")


def keep(player: Player, undo: Undo, side: str) -> None:
    if side not in ("left", "right"):
        raise InputError(f'a side is "left" or "right", not {side!r}')
    if (left := player.split) is None:
        raise InputError("the stage is not split; | or live.split() does that")
    if side == "right":
        player.split = None
        player.tell("notice", "kept the right side")
        return
    right, world, has_tempo = player.world, left.world.fork(), player.clock.has_tempo
    marks = [tick for tick in player.marks if tick < left.since]
    with undo.keeping("keep"):  # which comes back to the split, so its side is left as it is
        player.play(world, "the left side", start=left.start())
    player.renderer.copy_from(left.renderer)
    player.marks += marks
    world.paused, world.rate, player.clock.has_tempo = right.paused, right.rate, has_tempo
    player.recording.note_rate()
    theirs = engine_of(right).roles.versions()
    for name, version in player.engine.roles.versions().items():
        if name in theirs:  # or its log, which was opened for a fork, would go nowhere
            version.top_level.take_open_files(theirs[name].top_level)
    player.run_own_copies()
