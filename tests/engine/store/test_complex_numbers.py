"""Fields and variables hold complex numbers, for interpreted code."""

import json

import numpy as np
import pytest
from making import either_tier, failure, save, values, world_with

import sandbox
from sandbox.api.world import engine_of
from sandbox.picture.scene import Scene

TOP = "import cmath\nimport numpy as np\nfrom sandbox import Vec, one_at_a_time\n"
INIT = TOP + "def init(me, world): me.z = complex(me.id, -1)\n"
KURAMOTO = f"""{TOP}
def setup(world): update(world)
def init(me, world):
    me.omega, me.theta = np.random.standard_cauchy(), np.random.uniform(0, 6)
def act(me, world):
    z = world.vars.z
    me.theta += 0.05 * (me.omega + 3 * abs(z) * np.sin(np.angle(z) - me.theta))
def update(world):
    world.vars.z = np.exp(1j * world.agents().theta).mean()
"""
WITH_A_VEC = KURAMOTO.replace("abs(z)", "z.length").replace("np.angle(z)", "np.radians(z.angle)")
WITH_A_VEC += "    world.vars.z = Vec(z.real, z.imag)"
WITH_A_VEC = WITH_A_VEC.replace("world.vars.z = np", "z = np")


@pytest.mark.parametrize("tier", ["auto", "compiled"])
def test_oscillators_follow_their_equation_also_as_the_refusal_would_have_them(tier):
    world = world_with(WITH_A_VEC if tier == "compiled" else KURAMOTO, count=30, tier=tier)
    omega, theta = np.array(world.agents().omega), np.array(world.agents().theta)
    world.step(20)
    for _ in range(20):
        theta += 0.05 * (omega + 3 * np.sin(theta - theta[:, None]).mean(axis=1))
    assert values(world, "theta") == pytest.approx(theta, abs=1e-12)


@pytest.mark.parametrize(
    "text",
    ["1.5 - 2j", "-1j", "complex('inf-0j')", "np.complex128(1j)", "np.complex64(0.5 + 1j)"],
)
def test_one_comes_back_as_it_was_also_in_containers_and_snapshots(text):
    z = complex(eval(text))
    world = world_with(
        f"""{TOP}
def init(me, world): me.z = world.vars.z = {text}
def act(me, world): me.all = [me.z, ({text}, 1), {{"z": {text}}}]
""",
        count=1,
    )
    world.step()
    world.save("z.npz")
    for each in (world, opened := sandbox.load("z.npz")):
        bug = each.agent(0)
        assert repr([bug.z, each.vars.z, bug.all]) == repr([z, z, [z, (z, 1), {"z": z}]])
    assert opened.digest() == world.digest()
    opened.agent(0).z = z.conjugate()
    assert opened.digest() != world.digest()


@either_tier
def test_they_are_summed_changed_in_turn_inherited_and_rewound(tier):
    code = f"""{INIT}
def setup(world): world.vars.product = 1j
def act(me, world):
    world.vars.total += np.complex128(me.z)
    world.vars.total -= 1
    if me.id == 0:
        world.agent(1).z += 2j
        me.spawn()
@one_at_a_time
def turn(me, world):
    me.z *= 2
    world.vars.product *= 1j
"""
    world = world_with(code, count=3, tier=tier)
    before = world.digest()
    world.step()
    assert (world.vars.total, world.vars.product) == (-3j, 1)
    assert values(world, "z") == [-2j, 2 + 2j, 4 - 2j, -1j]
    world.rewind(1)
    assert world.digest() == before and values(world, "z") == [-1j, 1 - 1j, 2 - 1j]


def test_many_are_an_array_and_two_columns_of_a_table():
    code = INIT + "def act(me, world):\n    me.past = [me.z]\n    me.log('at', z=me.z)"
    world = world_with(code, count=2)
    bugs = world.agents()
    bugs.z *= 1j
    bugs.z[0] = 5
    world.link_from([(0, 1)], bugs, z=2 + 3j)
    world.step()
    assert bugs.z.dtype == complex and bugs.z.tolist() == [5, 1 + 1j]
    table = json.loads(json.dumps(bugs.table()))
    assert (table["z.real"], table["z.imag"], table["past"][1]) == ([5, 1], [0, 1], [[1, 1]])
    assert world.links().table() == {"a": [0], "b": [1], "z.real": [2], "z.imag": [3]}
    assert world.table("events")["z"][-2:] == [[5, 0], [1, 1]]
    assert engine_of(world).inspection.agent(1)["fields"]["z"] == 1 + 1j
    with pytest.raises(TypeError, match=r"take abs\(\)"):
        world.measure("z", bugs.z.mean())


def test_a_stored_list_finds_equal_numbers_however_they_are_spelt():
    code = """
        def init(me, world): me.ways = [1 + 0j, -1j, 2]
        def act(me, world):
            assert 1 in me.ways and me.ways.index(0 - 1j) == 1 and me.ways.count(2 + 0j) == 1
            me.ways.remove(0 - 1j)
            me.ways[0] += 1j
    """
    world = world_with(code, count=1)
    world.step()
    assert world.agent(0).ways == [1 + 1j, 2]


@either_tier
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("me.x = (me.x - 2) ** 0.5", "a root of a negative number, start with 0j"),
        ("world.agent(0).x += 1j", "start with 0j"),
        ("me.seen[1j] = 1", "as a key; use a Vec"),
        ("me.seen = {(1, 1j)}", "as a key; use a Vec"),
    ],
)
def test_where_one_cannot_go_it_is_refused_at_its_line(tier, line, words):
    code = f"def init(me, world): me.x, me.seen = 1.0, {{}}\ndef act(me, world):\n    {line}"
    error = failure(world_with(code, count=2, tier=tier))
    assert words in error.message and error.line == 3


def test_code_that_uses_one_is_told_why_it_is_interpreted():
    world = world_with(INIT, count=1, tier="auto")
    for use in ("abs(1j * me.id)", "cmath.phase(me.id)", "complex(me.id).real", "me.z.real"):
        save(world, f"{TOP}def act(me, world):\n    me.x = {use}")
        world.step()
        (status,) = engine_of(world).inspection.status()
        assert "keep the two parts as floats" in status.why.message and status.why.line == 5


def test_the_inspector_shows_four_figures_of_each_part():
    world = sandbox.World(size=[3, 3])
    [agent] = world.add("rock")
    agent.z = complex(1 / 3, -20 / 3)
    fields = Scene(engine_of(world)).inspect(agent.id).fields
    assert ("z", "0.3333-6.667j") in [row[:2] for row in fields]
