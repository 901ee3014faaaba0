"""An unknown colour or a short step that comes from a preset, a program or `update`."""

import pytest
from making import world_with, write

import sandbox

EDITS = {
    "world.agent(0).colour = 'rde'": "did you mean 'red'?",
    "world.agents().color = 'rde'": "did you mean 'red'?",
    "world.agents().colour = ['red', 'rde']": "did you mean 'red'?",
    "world.add('bug', colour='rde')": "did you mean 'red'?",
    "world.agent(0).spawn(colour='rde')": "did you mean 'red'?",
    "world.agents().pos += (0.3, 0)": 'space = "continuous"',
    "everyone = world.agents(); everyone.pos = everyone.pos + 0.3": 'space = "continuous"',
}


@pytest.mark.parametrize("edit", EDITS)
def test_in_update(edit):
    world = world_with(f"def update(world):\n    {edit}", count=2)
    world.step(1 if "[" in edit else 3)
    [notice] = world.notices
    assert "bug.py:2: " in notice and EDITS[edit] in notice


def test_in_a_program():
    world = world_with("", count=2)
    world.agent(0).colour = "rde"
    [notice] = world.notices
    assert notice.startswith(f"{__file__}:") and "did you mean 'red'?" in notice


def test_in_init():
    [notice] = world_with("def init(me, world):\n    me.colour = 'rde'", count=2).notices
    assert "bug.py:2: 'rde' is not a colour" in notice


def test_in_a_preset():
    text = 'size = [9, 9]\n[kinds.rock]\nbehaviour = ""\ncount = 2\nfields = { colour = "rde" }'
    [notice] = sandbox.load(write("rocks.toml", text)).notices
    assert "rocks.toml:5: 'rde' is not a colour" in notice
