"""What a frame says of a split stage."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sandbox.engine import Differences, Engine
from sandbox.live.messages import LeftSide
from sandbox.live.server.player import Player
from sandbox.live.server.split import Split
from sandbox.picture.camera import Camera, halved
from sandbox.picture.records import Picture
from sandbox.picture.scene import Scene
from sandbox.process.printing import clipped

SHARE = 0.1  # of the time, for finding what differs while the world runs
MOST_NAMED = 12


class _Found(NamedTuple):
    differences: Differences
    of: object  # the moment and the place
    good_until: float


_found: WeakKeyDictionary[Split, _Found] = WeakKeyDictionary()


def both_sides(
    player: Player, split: Split, camera: Camera | None
) -> tuple[LeftSide, Picture | None]:
    """And the picture of the right side."""
    left, right = Scene(split.engine), Scene(player.engine)
    found = _differences(player, split, camera.inside if camera else [])
    side = LeftSide(
        since=split.since,
        tick=split.engine.tick,
        ended=clipped(split.failure or split.engine.stopped or "", 500),
        first_difference=split.first_difference,
        agents=len(found.ids),
        names=[clipped(name, 80) for name in found.names[:MOST_NAMED]],
        edits=[*_edits(split.engine, player.engine)][:MOST_NAMED],
    )
    if camera is None:
        return side, None
    camera = halved(camera)
    picked = found.ids if camera.differences else None
    side.picture = split.renderer.draw(left, camera, picked, ahead=max(right.tick - left.tick, 0))
    return side, player.renderer.draw(right, camera, picked)


def _differences(player: Player, split: Split, inside: list[list[int]]) -> Differences:
    """Those of a recent tick, if a half-finished one or the cost is in the way."""
    moment = player.engine.tick, player.engine.revision, split.engine.revision, inside
    last, began = _found.get(split), time.monotonic()
    if last and (last.of == moment or player.phase or player.running and began < last.good_until):
        return last.differences
    found = (
        Scene(split.engine).nested(inside)[0].differences(Scene(player.engine).nested(inside)[0])
    )
    _found[split] = _Found(found, moment, began + (time.monotonic() - began) / SHARE)
    return found


def _edits(left: Engine, right: Engine) -> Iterator[tuple[str, str, str]]:
    """What differs in their code: a name, and what each side has for it."""
    theirs, files = right.roles.versions(), set[str]()
    for name, mine in left.roles.versions().items():
        if (other := theirs.get(name)) is None:
            continue
        was, now = mine.parameters.values(), other.parameters.values()
        for key in (key for key in was if key in now):
            simple = all(isinstance(each[key], int | float | str) for each in (was, now))
            if simple and repr(was[key]) != repr(now[key]):
                yield key, clipped(repr(was[key]), 20), clipped(repr(now[key]), 20)
        file = Path(right.roles[name].file or name).name
        if [*mine.source.texts.values()] != [*other.source.texts.values()] and file not in files:
            files.add(file)
            yield file, f"v{mine.number}", f"v{other.number}"
