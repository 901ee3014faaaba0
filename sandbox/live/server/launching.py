"""Putting a session's first world in play, or an empty one until its files are mended."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path

from sandbox.errors import BehaviourError, Problem, problem_of
from sandbox.formats.workspace import find_world
from sandbox.live.server.player import Player
from sandbox.live.server.undo import Undo
from sandbox.process.crash_log import Doing


def open_the_launch(player: Player, undo: Undo) -> None:
    launch, player.crash_log.doing = player.launch, Doing.REQUEST
    try:
        # Something may have been built in the empty world that stood in.
        with undo.keeping("load") if player.engine.roles else nullcontext():
            player.open(launch.world, launch.seed, launch.settings)
        undo.begin("load")
        waits = launch.replay_to is not None and not launch.plays_on
        player.world.paused = launch.paused or waits
        if (replay := player.replay) and (tick := launch.replay_to) is not None:
            player.follow_replay(lambda: replay.seek(tick))
    except BehaviourError as error:
        wait_for_mending(player, problem_of(error))
    finally:
        player.crash_log.doing = Doing.WAITING


def wait_for_mending(player: Player, problem: Problem) -> None:
    """An empty world stands in, so that the mistake can be mended with the view open."""
    if not (problem.file and Path(problem.file).is_file() and player.launch.world):
        raise BehaviourError(problem.message, problem.file, problem.line)
    player.play(player.empty_world())
    player.world.paused = True
    player.unopened = [
        *Path(problem.file).parent.glob("*.py"),
        find_world(player.launch.world).absolute(),
    ]
    player.files_as_they_are = True
    player.request_failed(problem)
    player.tell("error", str(problem))
    player.tell("notice", f"{player.launch.world} will open when that is mended")
