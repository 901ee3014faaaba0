"""An entry is undone if it fails, recorded, and kept for a crash. One copy serves all three."""

import pytest
from live.living import ask, do

from sandbox.live.client.session import Session
from sandbox.live.messages import Launch

# Copies of arrays are counted inside the world's process. No checkpoint falls due by the clock.
COUNTING = """
from sandbox.api.history import rewinding
from sandbox.engine.store.undo import UndoLog
from sandbox.live.server import recovery
recovery.EVERY, rewinding.SHARE = 1e6, 1e-12
world.history_budget = world.history_budget  # so the next step takes the last that is due
copied, copy_of = [], UndoLog.copy_of
def counted(log, owner, make):
    return copy_of(log, owner, lambda: copied.append(owner.name) or make())
UndoLog.copy_of = counted
"""


@pytest.fixture
def session(workspace):
    with Session(Launch("walk", record=True)) as session:
        do(session, "pause")
        ask(session, COUNTING)
        do(session, "step")
        ask(session, "copied.clear()")
        yield session


def test_an_entry_that_only_reads_copies_nothing(session):
    assert ask(session, "1+1") == 2
    assert ask(session, "len(world.agents('walker').age.tolist())") == 20
    do(session, "step")
    assert ask(session, "copied") == []


def test_an_assignment_copies_the_world_once_and_then_what_it_changed(session):
    ask(session, "world.agents('walker').mark = 3")
    assert ask(session, "copied") == ["walker", "age", "mark", "name", "mark"]
    ask(session, "copied.clear(); world.agent(1).age = 7")
    assert ask(session, "copied") == ["age"]
