"""No argument, however wild, takes machine code out of bounds or away from Python's answer."""

import math

import pytest
from compiler.tiering import world_with

WHOLE = [0, -1, 5, 10**6, 2**31, -(2**40), 2**53 + 1, 2**62, 2**63 - 1, -(2**63)]
REAL = [-0.0, -1e-300, 4.5, 4.999999999999999, -0.5, 1e15, 9.3e18, -1e300, math.inf, math.nan]
# `n` is one of the numbers above, and `p` a place with it along the first axis.
CALLS = [
    "len(me.neighbours(area=n))",
    "len(me.within(n))",
    "me.nearest(radius=n)",
    "me.offset(p)",
    "world.distance(p, -p)",
    "world.wrap(p)",
    "world.at(p)",
    "world.free(p)",
    "world.wall[p]",
    "world.heat[p]",
    "world.adjacent(p)[0]",
    "len(world.surrounding(p, area=n))",
    "len(world.path(me.pos, p) or world.path(p, me.pos) or [])",
    "world.agent(n)",
    "me.randint(-1, n)",
    "me.won(p)",
    "p.turned(n)",
    "from_there(me, world, p)",
]
SOURCE = """
from sandbox import Vec
from sandbox.compiler.runtime.markers import compiling

def from_there(me, world, p):
    home, me.pos = me.pos, p
    found = len(me.neighbours()) + len(me.within(2)) + me.distance(home)
    me.pos = home
    return found

def call(me, world):
    n = me.n
    p = Vec(n, 1)
{calls}

def act(me, world):
    if compiling():
        call(me, world)
        return
    try:
        call(me, world)
    except Exception:
        me.log("raised")
    me.log("in Python")
"""


def results(tier, numbers, **keys):
    calls = [f"    if me.call == {i}: me.log('gave', it={each})" for i, each in enumerate(CALLS)]
    source = SOURCE.format(calls="\n".join(calls))
    keys |= {"size": [5, 4], "occupancy": "multi", "layers": {"heat": {"initial": 1.5}}}
    pairs = [(i, n) for i in range(len(CALLS)) for n in numbers]
    world = world_with(source, tier, count=len(pairs), **keys)
    bugs = world.agents("bug")
    bugs.call, bugs.n = map(list, zip(*pairs, strict=True))
    world.step()
    return [event for event in world.events if event["event"] != "birth"], pairs


def outcomes(events, pairs):
    return [
        f"{CALLS[pairs[event['id']][0]]} for {pairs[event['id']][1]}: {event.get('it', 'raised')}"
        for event in events
        if event["event"] != "in Python"
    ]


@pytest.mark.parametrize(
    ("space", "edges", "numbers"),
    [
        ("grid", "closed", WHOLE),
        ("grid", "wrap", REAL),
        ("continuous", "closed", REAL),
        ("continuous", "wrap", REAL),
    ],
)
def test_machine_code_agrees_or_hands_over(space, edges, numbers):
    compiled, pairs = results("compiled", numbers, space=space, edges=edges)
    interpreted, _ = results("interpreted", numbers, space=space, edges=edges)
    assert outcomes(compiled, pairs) == outcomes(interpreted, pairs)
    assert sum(event["event"] == "in Python" for event in compiled) < 0.6 * len(pairs)
