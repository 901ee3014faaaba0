"""A mistake at the prompt raises a `SandboxError` that says what to do, and changes nothing."""

import numpy as np
import pytest
from making import world_with

import sandbox

BUG = """
    TURN, HALF = 90, 1
    SHARE = 1 / HALF
    WAY = (1, 0)
    def init(me, world):
        me.energy = 1
"""
MISTAKES = {
    "world.step(-1)": "whole number",
    "world.step(2.5)": "whole number",
    "world.tick = 5": "cannot be set",
    "world.step = 5": "cannot be set",
    "world.energy = 5": "world.vars.energy",
    "world.sent": "did you mean 'scent'",
    "world.TURN = 5": "world.params('bug').TURN",
    "world.size = (3, 3)": "--set size",
    "world.food = np.zeros(world.size)": "add_layer",
    "world.load('life')": "live.load",
    "world.run(5)": "world.step",
    "world.remove('bug')": "world.agents('bug')",
    "world.measure('e', world.agents().energy)": "sum or mean",
    "world.rate = 0": "above 0",
    "world.volume = 'loud'": "from 0 to 1",
    "world.agents('bugs')": "did you mean 'bug'",
    "world.agent('0')": "whole number",
    "world.add('bugs')": "add_kind",
    "world.add(7)": "no kind",
    "world.add('bug', count=-1)": "whole number",
    "world.add('bug', count=99)": "do not fit",
    "world.add('bug', at=(0, 0))": "is taken",
    "world.add('rock', at=[(5, 5), (5, 5)])": "is taken",
    "world.add('bug', at=(10, 0))": "beyond the edge",
    "world.add('bug', at=(9, 9))": "wall",
    "world.add('bug', at=(1, 2, 3))": "2 numbers",
    "world.add('bug', at=[(1, 2), (3,)])": "2 numbers",
    "world.add('bug', at='here')": "2 numbers",
    "world.add('bug', at=(np.nan, 0))": "finite",
    "world.add('bug', count=3, at=[(5, 5), (6, 6)])": "count is 3",
    "world.add('bug', energy='high')": "holds an int",
    "world.add_kind('bug')": "already",
    "world.add_kind('ant', 'nowhere')": "no behaviour",
    "world.remove(0)": "world.agent(7)",
    "world.remove(world.at((5, 5)))": "not None",
    "world.remove(stranger)": "another world",
    "world.clear('here')": "not a place",
    "bug.enrgy": "did you mean 'energy'",
    "bug.energy = 'high'": "holds an int",
    "bug.energy = 2**70": "64 bits",
    "bug.id = 3": "cannot be set",
    "bug.friend = stranger": "another world",
    "bug.thing = print": "cannot be stored",
    "bug.pos = (1, 0)": "is taken",
    "bug.pos = 3": "2 dimensions",
    "bug.within(-1)": "0 or more",
    "bug.distance(stranger)": "another world",
    "bug.intend((1, 1))": "sense",
    "dead.energy": "no longer alive",
    "world.distance(bug, dead)": "no longer alive",
    "bugs[2]": "of 2 agents",
    "bugs[np.ones(3, bool)]": "of 2 agents",
    "bugs.energy = [1, 2, 3]": "3 values",
    "bugs.energy = [2, 'high']": "holds an int",
    "bugs.pos = (5, 5)": "is taken",
    "bugs.pos = np.zeros((2, 3))": "2 numbers",
    "bugs.nothing": "no field",
    "bugs.die()": "world.remove",
    "world.at((1, 2, 3))": "2 dimensions",
    "world.surrounding((1, 1), -1)": "0 or more",
    "world.location(1)": "2 dimensions",
    "world.location(10, 0)": "beyond the edge",
    "world.add_layer('scent')": "already",
    "world.add_layer('step')": "cannot be called",
    "world.add_layer('heat', diffuse=2)": "from 0 to 1",
    "world.scent = np.ones((3, 3))": "(10,10)",
    "world.scent = np.full(world.size, 1 + 2j)": "world.scent holds real numbers",
    "world.scent[1, 1] = np.complex128(1 + 2j)": "world.scent holds real numbers",
    "world.scent += 1 + 2j": "world.scent holds real numbers",
    "world.vars.nothing": "setup",
    "world.vars.thing = object()": "cannot be stored",
    "world.params('bug').TRUN": "did you mean 'TURN'",
    "world.params('bug').turn = 1": "did you mean 'TURN'",
    "world.params('bug').TURN = 'left'": "is a number",
    "world.params('bug').WAY = [print]": "collection",
    "world.params('bug').HALF = 0": "bug.py:2",
    "world.params('ant')": "there are: bug",
    "world.behaviour('bug').step = print": "init, sense, act",
    "world.behaviour('bug').act = 3": "give a function",
    "world.reinit('bug', 'enrgy')": "did you mean 'energy'",
    "world.reinit('bug', ['energy'])": "one by one",
    "world.measure('mood', 'good')": "a number",
    "world.log('saw', thing=print)": "cannot be stored",
    "world.nest('life', (1, 1))": "sandbox.load",
    "world.nest(world, (1, 1))": "itself",
    "sandbox.load('runway')": "did you mean 'runaway'",
    "sandbox.load(7)": "name or a path",
    "sandbox.load('runaway', tier='fast')": "interpreted",
    "sandbox.load('runaway', threads=0)": "whole number",
    "sandbox.load('runaway', seed='one')": "seed",
    "sandbox.load('runaway', set='size=[4,4]')": "dict",
    "sandbox.load('runaway', set={'runaway.TRUN': 1})": "did you mean 'TURN'",
    "sandbox.World()": "size",
    "sandbox.World(size=[4], egdes='closed')": "did you mean 'edges'",
}


@pytest.mark.parametrize(("mistake", "words"), MISTAKES.items(), ids=MISTAKES)
def test_a_mistake_is_refused_whole(mistake, words):
    world = world_with(BUG, [[0, 0], [1, 0], [2, 0]], edges="closed", layers={"scent": {}})
    world.wall[9, 9] = True
    names = {"world": world, "bugs": world.agents("bug"), "np": np, "sandbox": sandbox}
    names |= {"bug": world.agent(0), "dead": world.agent(2)}
    names["stranger"] = sandbox.World(size=[3, 3]).add("rock")[0]
    world.remove(names["dead"])
    before = world.digest(), list(world.events), repr(world), repr(world.params("bug"))
    with pytest.raises(sandbox.SandboxError) as raised:
        exec(mistake, names)
    assert words in str(raised.value)
    assert (world.digest(), list(world.events), repr(world), repr(world.params("bug"))) == before
    world.step()
