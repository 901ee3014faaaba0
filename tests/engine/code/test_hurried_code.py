"""A live world first runs unoptimised machine code, which must give the same bits."""

import threading
import time

import pytest
from compiler.watching import Watch, off_the_main_thread
from making import world_with

import sandbox
from sandbox.api.world import engine_of
from sandbox.compiler.runtime import native

PATIENCE = 60  # seconds, which only a failing test waits
COUNTING = "def act(me, world):\n    me.n = me.id + world.tick"
RECURSIVE = """
    def depth(n):
        return 0 if n <= 0 else 1 + depth(n - 1)
    def act(me, world):
        me.n = depth(me.id)
"""


@pytest.fixture
def may_optimise(tmp_path, monkeypatch):
    """No machine code has been made before, and other threads make none until this is set."""
    allowed, load, before = threading.Event(), native.load, set(threading.enumerate())

    def load_as_new(ir, *arguments, **options):
        if off_the_main_thread():
            allowed.wait(PATIENCE)
        return load(f"{ir}\n; {tmp_path}\n", *arguments, **options)

    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(native, "load", load_as_new)
    yield allowed
    allowed.set()
    for thread in set(threading.enumerate()) - before:  # or they would compile in a later test
        if isinstance(thread, threading.Timer):
            thread.join(PATIENCE)


@pytest.mark.parametrize("name", ["boids", "life", "runaway-3d", "predators", "ants", "chladni"])
def test_it_gives_the_same_digest(name, may_optimise, monkeypatch):
    expected = sandbox.load(name, seed=5, tier="interpreted")
    expected.step(4)
    watch, world = Watch(monkeypatch), sandbox.load(name, seed=5)
    engine_of(world).background = True
    watch.take()
    world.step(4)
    assert world.digest() == expected.digest()
    assert watch.programs and watch.unoptimised == watch.programs


def test_optimised_code_takes_over_unasked(may_optimise, monkeypatch):
    watch, world = Watch(monkeypatch), world_with(COUNTING, count=20, tier="compiled")
    engine_of(world).background = True
    world.step(2)
    hurried = watch.take().unoptimised
    assert hurried

    may_optimise.set()
    deadline = time.monotonic() + PATIENCE
    while not any(run.optimised for run in watch.runs) and time.monotonic() < deadline:
        time.sleep(0.05)
        world.step()
    watch.take()
    world.step()
    assert watch.programs == hurried and not watch.unoptimised
    expected = world_with(COUNTING, count=20)
    expected.step(world.tick)
    assert world.digest() == expected.digest()


@pytest.mark.parametrize(
    "code, count, live",
    [(COUNTING, 20, False), (COUNTING, 200, True), (RECURSIVE, 20, True)],
    ids=["nobody is waiting", "a crowd would lose by it", "recursion could fill the stack"],
)
def test_other_code_is_optimised_from_the_start(code, count, live, may_optimise, monkeypatch):
    monkeypatch.setattr("sandbox.engine.code.tiers.HURRY_UP_TO", 100)
    watch = Watch(monkeypatch)
    world = world_with(code, count=count, size=[200, 200], tier="compiled")
    engine_of(world).background = live
    world.step(2)
    assert watch.programs and not watch.unoptimised
