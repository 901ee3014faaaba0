"""Small worlds from a few lines of behaviour, for the engine's and the API's tests."""

import itertools
import textwrap
from pathlib import Path

import pytest

import sandbox

both_tiers = pytest.mark.parametrize("tier", ["interpreted", "compiled"])
# For code that cannot compile, or is meant to fail: "auto" uses machine code wherever it can.
either_tier = pytest.mark.parametrize("tier", ["interpreted", "auto"])


def wrapping(edges, dims):
    return [edge == "wrap" for edge in ([edges] * dims if isinstance(edges, str) else edges)]


def every_edges(size):
    """Each way for its axes to end, as a preset would say it."""
    ways = itertools.product(["wrap", "closed"], repeat=len(size))
    return [list(way) if len(set(way)) > 1 else way[0] for way in ways]


def with_every_edges(*sizes):
    pairs = [(size, edges) for size in sizes for edges in every_edges(size)]
    return pytest.mark.parametrize(("size", "edges"), pairs, ids=str)


def write(name, text):
    """A name with no suffix is a behaviour. The text starts at line 1."""
    path = Path(name if "." in name else f"behaviours/{name}.py")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def world_with(code, at=None, count=None, tier="interpreted", **keys):
    """A world whose kind `bug` runs this code."""
    write("bug", code)
    placing = {"count": count} if count else {"at": at} if at else {}
    keys["kinds"] = {"bug": placing} | keys.get("kinds", {})
    return sandbox.World(tier=tier, **{"size": [10, 10], "seed": 1} | keys)


def save(world, code, name="bug"):
    write(name, code)
    world.reload()


def places(world, kind=None):
    return {agent.id: tuple(agent.pos) for agent in world.agents(kind)}


def values(world, field, kind="bug"):
    return getattr(world.agents(kind), field).tolist()


def failure(world):
    """The error with which the next tick pauses the world, which it must leave whole."""
    before = world.digest()
    with pytest.raises(sandbox.BehaviourError) as raised:
        world.step()
    assert world.digest() == before
    return raised.value
