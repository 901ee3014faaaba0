"""Cells that go several at once, against a stencil in numpy and against the interpreter."""

import numpy as np
import pytest
from making import world_with

import sandbox

COUNTS = [
    "n = sum(o.alive for o in me.neighbours())",
    "n = len([o for o in me.neighbours() if o.alive])",
    "n = [o.alive for o in me.neighbours()].count(True)",
    "s = [o for o in me.neighbours() if o.alive]; n = sum(o.one for o in s) + 0 * len(s[:1])",
    "n = 0\n    for o in me.neighbours():\n        if o.alive: n += 1",
]


def lattice(body, size, **keys):
    code = "def init(me, world):\n    me.alive, me.one = me.chance(0.4), 1\n"
    code += f"def act(me, world):\n    {body}"
    return world_with(code, kinds={"bug": {"fill": True}}, size=size, **{"tier": "auto"} | keys)


@pytest.mark.parametrize("edges", ["wrap", "closed"])
@pytest.mark.parametrize("count", COUNTS)
def test_life(count, edges):
    body = f"{count}\n    me.alive = n == 3 or (n == 2 and me.alive)"
    for size, threads in (([75, 7], 3), ([3, 3], 1), ([4, 30], 2)):
        world = lattice(body, size, edges=edges, threads=threads)
        alive = world.agents().alive.reshape(size[::-1])
        for _ in range(4):
            padded = np.pad(alive, 1, "wrap" if edges == "wrap" else "constant")
            n = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).sum(axis=(2, 3)) - alive
            alive = (n == 3) | (n == 2) & alive
        world.step(4)
        assert world.agents().alive.tolist() == alive.ravel().tolist()


def test_a_fault_in_one_cell_gives_that_cells_traceback():
    body = "me.one += 1\n    me.alive = 1.0 / (abs(me.id - 301) + abs(world.tick - 3)) > 0.1"
    world = lattice(body, [80, 6])
    with pytest.raises(sandbox.BehaviourError, match=r"bug.py:5: ZeroDivisionError.*agent 301"):
        world.step(9)
    assert world.tick == 3 and set(world.agents().one.tolist()) == {4}


@pytest.mark.parametrize("size", [[90, 5], [200]])
@pytest.mark.parametrize(
    "body",
    [
        "me.one = (me.one + sum(o.one for o in me.neighbours())) % 7 + me.chance(0.5)",
        "me.one = 2**62 * (me.id % 61 == 40) + 2**62 + me.one - 2**62 - 2**62 * (me.id % 61 == 40)",
        "me.one += 1\n    me.neighbours()[0].alive = 2**62 * (me.id % 50) + 2**62 > 2**63",
    ],
)
def test_cells_that_python_must_finish_are_run_once(body, size):
    world, plain = (lattice(body, size, tier=tier) for tier in ("auto", "interpreted"))
    for each in (world, plain):
        each.step(3)
    assert world.digest() == plain.digest()
