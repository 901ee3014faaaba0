"""Code that compiles, but that Python must finish on nearly every call."""

from pathlib import Path

from compiler.watching import Watch

import sandbox
from sandbox.api.world import engine_of

MULTIPLIER = 6364136223846793005
WIDE = f"""
def init(me, world):
    me.n = me.id + 2

def act(me, world):
    me.n = (me.n * {MULTIPLIER} + 1) % 2**62
"""


def test_it_falls_to_the_interpreter_and_says_why():
    Path("wide.py").write_text(WIDE)
    world = sandbox.World(size=[8, 8], kinds={"wide": {"behaviour": "wide.py", "count": 20}})
    world.step(5)
    expected = list(range(2, 22))
    for _ in range(5):
        expected = [(n * MULTIPLIER + 1) % 2**62 for n in expected]
    assert world.agents().n.tolist() == expected
    (status,) = engine_of(world).inspection.status()
    assert (status.tier, status.why.line) == ("interpreted", 5)
    assert "64 bits" in status.why.message


def test_it_stays_compiled_if_python_finishes_only_a_few(monkeypatch):
    Path("wide.py").write_text(WIDE.replace("me.n = (", "if me.id < 3: me.n = ("))
    watch = Watch(monkeypatch)
    world = sandbox.World(size=[8, 8], kinds={"wide": {"behaviour": "wide.py", "count": 20}})
    world.step(5)
    watch.take()
    world.step()
    expected = [2, 3, 4]
    for _ in range(6):
        expected = [(n * MULTIPLIER + 1) % 2**62 for n in expected]
    assert world.agents().n.tolist() == [*expected, *range(5, 22)]
    assert [run.rows for run in watch.runs] == [20, 19, 18, 17]  # it goes on after each of them
    assert [status.tier for status in engine_of(world).inspection.status()] == ["compiled"]
