"""What a new world and a new behaviour begin as."""

from __future__ import annotations

from pathlib import Path

from sandbox.formats.names import check_world_name
from sandbox.formats.workspace import create

_PRESET = """\
size = [32, 16]
rate = 8  # ticks a second
"""

# It moves in every sort of world. It is silent, since it may arrive in the middle of a set.
_KIND = """\
RESTLESS = 0.2  # 0..1


def init(me, world):
    me.heading = me.random_direction()
    me.shape = "arrow"


def act(me, world):
    me.pos = me.pos + me.heading
    if me.chance(RESTLESS):
        me.heading = me.random_direction()
        # me.bleep(440)
"""
_RULES = """\
def update(world):
    world.measure("agents", world.count())
"""
FIRST_COUNT = 8  # of a new kind's agents


def behaviour(has_agents: bool = True) -> str:
    return _KIND if has_agents else _RULES


def new_preset_path(name: str) -> Path:
    """Refuses a name that a new world cannot have."""
    check_world_name(name)
    return Path("worlds", f"{name}.toml")


def make_world(name: str) -> Path:
    """An empty one, in the workspace."""
    create(path := new_preset_path(name), _PRESET.encode())
    return path
