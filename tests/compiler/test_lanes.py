"""Agents that look around go several at once. The interpreter, which never does, has the answer."""

import math
import random
import textwrap

import numpy as np
import pytest
from making import failure, world_with

from sandbox.api.world import engine_of

START = """
import math
def init(me, world):
    me.vel, me.x, me.n = me.random_direction() * 0.7, me.random(), 0
    me.sight, me.sick, me.state = 3 + me.id % 2, me.chance(0.3), "a"
"""
FLOCK = """
flock = me.within(4)
steer = world.zero
for other in flock:
    towards = me.offset(other)
    steer += towards * 0.03 + other.vel * 0.05
    if towards.length < 1.5:
        steer -= towards * 0.2
me.vel = (me.vel + steer / max(len(flock), 1)).unit()
me.pos += me.vel
"""
IN_LANES = [
    FLOCK,
    """
    flock = me.within(4.0, "bug")
    close = [o for o in flock if me.distance(o) <= 2]
    if flock:
        me.vel += sum((o.vel for o in flock), world.zero) / len(flock) * 0.1
    for o in close:
        me.vel -= me.offset(o) / (1 + len([p for p in close if p.x < o.x]))
    me.pos += me.vel.unit()
    """,
    """
    sines = cosines = 0.0
    for other in me.within(3):
        sines, cosines = sines + math.sin(other.x), cosines + math.cos(other.x)
    me.x = math.atan2(sines, cosines) + me.uniform(-0.1, 0.1)
    me.pos += (math.cos(me.x), math.sin(me.x))
    """,
    """
    me.pos += me.vel
    if me.sick:
        me.sick, me.state = not me.chance(0.2), "b"
        return
    for other in me.within(2.5):
        if other.state == "a" or other.id % 7 == me.id // 5 % 3:
            continue
        me.n += 1
        me.sick = me.sick or me.chance(0.3)
    me.n += len(me.within(5))
    """,
    """
    me.sick = any(other.sick and other.x > me.x for other in me.within(3))
    for other in me.within(4):
        me.n += 1
        if other.x > 0.8:
            me.x = other.x / 2 + me.x
            break
        if other.id % 9 == 0:
            return
    else:
        me.n -= 100
    me.pos += me.vel
    """,
]
PARTLY_IN_LANES = [
    FLOCK + "if me.chance(0.01): me.spawn()\nif me.chance(0.01): me.die()",
    FLOCK + "if me.id % 97 == 5: me.x = 2**62 * (me.id + 4) / 2**64",
    FLOCK + "if flock and me.id % 83 == 1: flock[0].n += 1",
]
NOT_IN_LANES = [
    "me.n = len(me.within(me.sight))",
    "flock = me.within(4)\nflock.append(me)\nme.x = sum(o.x for o in flock) / len(flock)",
    "me.n = (me.within(2) == []) + isinstance(me.within(2), list)",
    "me.x = sorted(o.x for o in me.within(4) + [me])[0]",
]


def run(body, tier, ticks=4, phase="act", **keys):
    code = START + f"def {phase}(me, world):\n" + textwrap.indent(textwrap.dedent(body), "    ")
    keys = {"size": [40, 30], "space": "continuous", "count": 300} | keys
    world = world_with(code, tier=tier, **keys)
    world.step(ticks)
    return world


def share_in_lanes(world):
    """Left to choose, a world shares out rows by how long a tick took, and old marks remain."""
    engine = engine_of(world)
    assert engine.runner.threads.wanted, "give `threads`"
    return sum(np.count_nonzero(each.found.done) for each in engine.state.workers) / world.count()


def agreed(body, **keys):
    world = run(body, "compiled", **keys)
    assert world.digest() == run(body, "interpreted", **keys).digest(), body
    return world


@pytest.mark.parametrize("body", IN_LANES)
def test_plain_wordings_go_in_lanes(body):
    assert share_in_lanes(agreed(body, threads=1)) == 1
    agreed(body, edges="closed", threads=3)


@pytest.mark.parametrize("body", PARTLY_IN_LANES)
def test_an_agent_that_lanes_cannot_serve_runs_alone_and_once(body):
    assert share_in_lanes(agreed(body, threads=1)) > 0.5
    agreed(body, threads=2)


@pytest.mark.parametrize("body", NOT_IN_LANES)
def test_other_uses_of_the_answer_are_right(body):
    agreed(body)


@pytest.mark.parametrize(
    "keys",
    [
        {"size": [300]},
        {"size": [14, 12, 17]},
        {"size": [9, 7], "count": 150},
        {"size": [30, 30], "space": "grid"},
        {"size": [4000, 3000]},
    ],
)
def test_every_shape_of_world(keys):
    body = "me.x = sum(o.x * me.offset(o).length for o in me.within(4)) % 1"
    agreed(f"{body}\nme.pos += me.random_direction()", **keys)


def test_a_fault_in_one_lane_gives_that_agents_traceback():
    body = FLOCK + "me.x = 1 / (abs(me.id - 123) + abs(world.tick - 4))"
    error = failure(run(body, "auto"))
    assert "bug.py:16: ZeroDivisionError" in str(error) and "agent 123" in str(error)


@pytest.mark.parametrize(("order", "threads"), [(1, 1), (-1, 2)])
def test_a_loop_that_no_lane_leaves_is_stopped(order, threads):
    lines = ["while world.tick == 4: me.x += 1", "me.n = len(me.within(3))"]
    world = run("\n".join(lines[::order]), "auto", timeout=0.2, threads=threads)
    assert share_in_lanes(world) == 1
    assert "0.2 s" in str(failure(world))


def test_a_sense_that_python_finishes_has_not_yet_asked():
    body = """
    me.n = len(me.within(3)) + (100 if me.intended is None else 0)
    me.intend(me.pos + me.random_direction())
    if me.id == 7: me.x = 2**62 * me.id / 2**64
    """
    agreed(body, phase="sense", space="grid")


@pytest.mark.parametrize("limit", [0.1, 2.0, 3.0**0.5, 1e-3 / 3])
def test_a_root_is_tested_to_its_last_bit(limit):
    tests = " + ".join(
        f"{1 << i} * (math.sqrt(me.x) {each} {limit!r})"
        for i, each in enumerate(["<", "<=", ">", ">="])
    )
    world = run(f"me.sight = len(me.within(4))\nme.n = {tests}", "auto", ticks=2, threads=1)
    squares = limit * limit * (1 + np.arange(-150, 150) * 2.0**-53)
    world.agents().x = squares
    world.step()
    roots = map(math.sqrt, squares)
    assert world.agents().n.tolist() == [3 if x < limit else 12 if x > limit else 10 for x in roots]
    assert share_in_lanes(world) == 1


def statements(rng, depth, other=None):
    def number(depth=2):
        leaves = ["a", "b", "me.x", "k", "me.n", "0.5", "world.tick", "me.random()", "len(near)"]
        leaves += [f"{other}.x", f"me.distance({other})", f"{other}.id % 5"] * 2 * bool(other)
        if not depth or rng.random() < 0.3:
            return rng.choice(leaves)
        forms = ["({} + {})", "({} - {})", "{} * {} % 3", "min({}, {})", "abs({}) / (1 + abs({}))"]
        forms += ["math.tanh({}) * {}", f"({{}} if {test(0)} else {{}})", "(int({}) // 3 + {})"]
        return rng.choice(forms).format(number(depth - 1), number(depth - 1))

    def test(depth=1):
        forms = ["{} < {}", "({} > 1 or {} < 0.3)", "(me.sick and {} != {})", "world.tick % 2"]
        return rng.choice(forms).format(number(depth), number(depth))

    def block(inner=other):
        return textwrap.indent(statements(rng, depth - 1, inner), "    ")

    def one():
        choice, each = rng.randrange(11 if depth else 5), f"o{depth}"
        if choice < 3:
            return f"{rng.choice(['a', 'b', 'me.x'])} = float({number()}) % 5"
        if choice == 3:
            return rng.choice(["k += 1", "me.n = (me.n + k) % 11", f"me.pos += ({number(1)}, 0.5)"])
        if choice == 4:
            leave = rng.choice(["continue", "break", "return"] if other else ["return"])
            return f"if {test()}: {leave}"
        if choice < 8:
            return f"if {test()}:\n{block()}" + f"\nelse:\n{block()}" * (choice == 7)
        source = ["near", "me.within(2)", f"[p for p in near if p.x < {number(0)}]"][choice - 8]
        return f"for {each} in {source}:\n{block(each)}"

    return "\n".join(one() for _ in range(rng.randint(1, 3)))


def generated(seed):
    rng = random.Random(seed)
    middle = f"{statements(rng, 2)}\n{statements(rng, 3)}"
    return f"near, a, b, k = me.within(3), me.x, 1.0, 0\n{middle}\nme.vel += (a, b + k)"


@pytest.mark.parametrize("seed", range(8))
def test_generated_branches_and_loops(seed):
    agreed(generated(seed), count=120, size=[24, 20], ticks=3)
