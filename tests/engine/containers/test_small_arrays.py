"""An array of up to three numbers gives numpy's answers, or is a Vec where one is meant."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from making import both_tiers, either_tier, failure, save, world_with, write

import sandbox
from sandbox import Vec

HEAD = """
import numpy as np
from collections import deque
from sandbox import Vec, one_at_a_time
TABLE = np.arange(9).reshape(3, 3)
def overlap(x, y): return np.sum(x == y)
def differing(p, q): return p.a != q.a
def bump(x): x += 1
def fill(me):
    me.a = np.array([[2, 0, 1], [2, 1, 0]][me.id])
    me.b = np.array([0.5, -2.0, 1.0]) * (me.id + 1)
    me.flags = np.array([True, me.id == 1, False])
"""
ARRAY_USES = """
got = np.sum(me.a == other.a)
got = np.count_nonzero(me.a != other.a), np.mean(me.b > other.b)
got = np.any(me.a == other.a)
got = np.all(me.a >= other.a)
got = np.sum(me.a == 1)
got = sum(me.a == other.a), any(me.b < other.b)
got = (me.a == other.a).sum()
got = np.where(me.a != other.a)[0]
got = np.where(me.a > other.a, me.b, 0)
got = np.flatnonzero(me.a == np.max(me.a))
same = me.a == other.a; got = same.mean()
mine, theirs = me.a, other.a; got = np.sum(mine == theirs)
alike = lambda x, y: np.mean(x == y); got = alike(me.a, other.a)
got = overlap(me.a, other.a)
got = (lambda each: np.sum(each.a == me.a))(other)
got = np.sum(differing(me, other))
rows = [each.a for each in (me, other)]; got = np.sum(rows[0] == rows[1])
got = [int(same) for same in me.a == other.a]
got = me.a > other.a
got = ~(me.a == other.a)
got = np.sum((me.a == other.a) | (me.b == other.b))
got = np.sum(np.logical_and(me.a == other.a, me.b != other.b))
got = me.b * (me.a == other.a)
winner = 2; me.b += me.a == winner; got = me.b
me.same = me.a == other.a; got = me.same.sum()
me.best = me.b; got = me.best.max()
got = me.b[me.a > other.a]
got = TABLE[me.a != other.a]
got = me.b[me.a]
got = me.b[[2, 0]], me.a[:, None]
got = TABLE[me.flags]
got = me.flags + other.flags
got = ~me.flags
got = me.flags & other.flags
got = me.a[1:] * 2
got = me.a[:2] + other.a[:2]
got = np.sum(me.a[1:] == other.a[1:])
got = me.b.max(), me.a.argmin(), me.flags.any()
got = me.b.shape, me.a.size, me.flags.dtype == bool
got = (me.b - other.b).sum()
got = me.a.astype(float), me.b.copy()
got = me.a @ other.a, me.b ** 2
got = 7 // me.b
got = np.sum(abs(me.b - other.b))
got = max(abs(me.b))
got = np.sum(abs(me.b - other.b) < 1.5)
got = me.a * me.b, len(me.a), me.a.dot(me.b), TABLE @ me.b, np.abs(me.b).max(), 2 in me.a
me.a[1] = 7; got = me.a
me.b[0] += 1; got = me.b
me.b[1:] = 0; got = me.b
me.b[me.b < 0] = 0; got = me.b
me.a.sort(); got = me.a
me.b.fill(3); got = me.b
np.add(me.b, 1, out=me.b); got = me.b
np.add.at(me.a, [0, 0], 1); got = me.a
bump(me.a); got = me.a
""".strip().split("\n")
STARTS = {
    "act": "def act(me, world):\n    if me.id: return\n    other = world.agent(1)",
    "update": "def update(world):\n    bugs = world.agents()\n    me, other = bugs[0], bugs[1]",
}


def numbers(value):
    parts = value if type(value) is tuple else [value]
    return [float(each) for part in parts for each in np.ravel(part)]


def numpys_answer(line):
    names = {}
    exec(HEAD, names)
    me, other = SimpleNamespace(id=0), SimpleNamespace(id=1)
    names["fill"](me), names["fill"](other)
    exec(line, names := names | {"me": me, "other": other})
    return numbers(names["got"])


def running(line, where="act", tier="interpreted", keep="me.got = [got]"):
    code = f"{HEAD}\ndef init(me, world): fill(me)\n{STARTS[where]}\n    {line}\n    {keep}\n"
    return world_with(code, count=2, tier=tier)


def notices(world):
    return "\n".join(map(str, world.notices))


@pytest.mark.parametrize(("where", "lines"), [("act", ARRAY_USES), ("update", ARRAY_USES[::4])])
def test_each_use_gives_what_numpy_gives(where, lines):
    found = {}
    for line in lines:
        world = running(line, where)
        world.step()
        found[line] = numbers(world.agent(0).got[0])
    assert found == {line: numpys_answer(line) for line in lines}


def test_machine_code_gives_the_same():
    line = (
        "me.b[0] += 1; me.a[me.a == 0] = 5; got = [overlap(me.a, other.a), me.b.max(), "
        "np.sum(abs(me.b - other.b)), me.a @ other.a, np.sum(~me.flags)]"
    )
    world = running(line, tier="compiled", keep="me.got = [float(each) for each in got]")
    world.step()
    assert world.agent(0).got == numpys_answer(line)


@pytest.mark.parametrize(
    "line",
    [
        "got = me.b.x + me.b.length",
        "me.pos += me.b[:2]; got = me.b * 2 - other.b",
        "got = 1 if me.b == other.b else 2",
        "got = np.all(me.b == other.b), np.any(me.b != other.b), np.array_equal(me.b, other.b)",
        "got = TABLE @ me.b, me.b @ TABLE, np.linalg.norm(me.b), (TABLE[0] - me.b).max()",
        "got = np.sum(me.b > TABLE[0:1]), np.sum(np.array(me.b) == other.b)",
        "b = me.b; b = np.array(b); b[0] = 1; got = b.sum()",
        "b = list(me.b); b[0] = 1; b.sort(); got = b",
        "b = me.b; b += (1, 1, 1); got = b",
        "b = me.b\n    for _ in (1, 2): got = b; b += (1, 1, 1)",
        "got = max(bugs, key=lambda each: each.b == me.b).id",
        "got = 1 if abs(me.b) > 1 else np.exp(-abs(me.b))",
        "got = world.agents().b.mean(axis=0), world.agents()[:1].b[:, 0]",
        "every = world.agents(); every.b[0] = 0; got = np.sum(every[every.id > 0].b > 0)",
        "world.vars.b = [1]; world.vars.b[0] = 2; got = 0",
    ],
)
def test_what_is_right_for_a_vec_leaves_it_one(line):
    world = running(line, "update")
    world.step()
    assert type(world.agent(1).b) is Vec


@both_tiers
def test_a_vec_made_of_an_array_gives_the_run_that_a_vec_does(tier):
    code = """
    import numpy as np
    from sandbox import Vec
    def init(me, world):
        me.velocity = MAKE([1.0, 0.0])
    def act(me, world):
        me.velocity = MAKE([me.velocity[1], me.velocity[0] + me.random()])
        me.pos += me.velocity
        me.speed = abs(me.velocity)
    """
    worlds = [
        world_with(code.replace("MAKE([", make).replace("])\n", end), count=3, tier=tier)
        for make, end in (("np.array([", "])\n"), ("Vec(", ")\n"))
    ]
    for world in worlds:
        world.step(3)
    assert worlds[0].digest() == worlds[1].digest()


def test_a_use_that_could_mean_either_gets_a_notice_at_its_line():
    world = running("me.same = me.a == other.a", keep="")
    world.step()
    assert world.agent(0).same is False
    assert "bug.py:17: bug.a holds a Vec" in notices(world)
    assert "bug.b holds a Vec" not in notices(running("got = me.b.x"))


@pytest.mark.parametrize(
    ("line", "remedy", "mended"),
    [
        ("got = me.b.x + me.b.max()", "take np.array() of it", "me.b.x + np.array(me.b).max()"),
        ("got = me.b.x + np.sum(me.b == other.b)", "write Vec(…).x", "Vec(me.b).x"),
        ("got = me.a.max() if me.a == other.a else 0", "(a == b).all()", "(me.a == other.a).all()"),
    ],
)
def test_using_it_both_ways_is_refused_with_a_remedy(line, remedy, mended):
    error = failure(running(line, tier="auto"))
    assert error.line == 17 and remedy in error.message
    running(f"got = {mended}, np.sum(np.array(me.b) == other.b)").step()


@either_tier
def test_variables_links_and_what_a_program_sets(tier):
    code = """
    import numpy as np
    def setup(world):
        world.vars.counts = np.zeros(2, int)
        world.agents().taste = np.array([[1, 2], [1, 3]])
        world.agent(0).link(world.agent(1), trust=np.zeros(2))
    def act(me, world):
        other = me.linked()[0]
        world.vars.counts[me.id] += np.sum(me.taste == other.taste) + me.id
        me.link_to(other).trust[me.id] += 0.5
    """
    world = world_with(code, count=2, tier=tier)
    world.step(2)
    assert world.vars.counts.tolist() == [2, 4]
    assert world.links().trust.tolist() == [[1, 1]]


def test_the_code_of_another_kind_counts():
    write("judge", "def act(me, world):\n    me.top = me.nearest('bug').scores.max()")
    code = "import numpy as np\ndef init(me, world):\n    me.scores = np.array([3, 4])"
    world = world_with(code, count=1, kinds={"judge": {"count": 1}})
    world.step()
    assert world.agents("judge")[0].top == 4


LIVE = """
import numpy as np
def setup(world):
    world.vars.total = np.array([0.5, 2])
def init(me, world):
    me.a, me.flags = np.array([1, 2]), np.array([True, False])
def act(me, world):
    me.a += (1, 2)
"""
USES = "    me.got = np.sum(me.a == 4) + np.sum(~me.flags) + world.vars.total.max()\n"


@either_tier
def test_a_save_that_adds_such_a_use_keeps_the_numbers(tier):
    world = world_with(LIVE, count=2, tier=tier)
    world.step()
    save(world, LIVE + USES.replace("4", "6"))
    world.step()
    assert (world.agent(0).a.tolist(), world.agent(0).got) == ([3, 6], 1 + 1 + 2)
    world.rewind(2)
    world.step()
    assert (world.agent(0).a.tolist(), world.agent(0).got) == ([2, 4], 0 + 1 + 2)
    save(world, LIVE + "    me.got = me.a.y\n")
    world.step()
    assert (world.agent(0).a, world.agent(0).got) == (Vec(3, 6), 6)


def test_a_save_that_is_set_aside_leaves_no_arrays():
    world, untouched = world_with(LIVE, count=2), world_with(LIVE, count=2)
    world.step()
    save(world, LIVE + USES + "    1 / 0\n")
    world.step()
    untouched.step(2)
    assert world.digest() == untouched.digest()


def test_a_snapshot_goes_on_with_its_arrays():
    world = world_with(LIVE + USES, count=2)
    world.step()
    world.save("kept.npz")
    copy = sandbox.load("kept.npz")
    for each in (world, copy):
        each.step()
    assert copy.digest() == world.digest() and type(copy.agent(0).a) is np.ndarray


# In-place operators on a stored sequence

PLACES = {
    "own": "def act(me, world):\n    it = me",
    "other": "def act(me, world):\n    it = world.agent(1 - me.id)",
    "round": "@one_at_a_time\ndef act(me, world):\n    it = world.agent(1 - me.id)",
    "update": "def update(world):\n    it = world.agent(0)",
}


def compare_with_python(changes, where, tier):
    """Each change is a first value, an operator and an operand."""
    firsts = "".join(f"\n    it.x{i} = {first}" for i, (first, _, _) in enumerate(changes))
    firsts += f"\n    it.d = [{changes[0][0]}]"
    lines = "".join(f"\n    it.x{i} {sign}= {by}" for i, (_, sign, by) in enumerate(changes))
    lines += f"\n    it.d[0] {changes[0][1]}= {changes[0][2]}" * (tier == "interpreted")
    code = f"{HEAD}def init(it, world):{firsts}\n{PLACES[where]}{lines}"
    world, plain = world_with(code, count=2, tier=tier), SimpleNamespace()
    world.step()
    exec(f"{HEAD}if True:{firsts}{lines}", {"it": plain})
    for name, wanted in vars(plain).items():
        assert np.ravel(getattr(world.agent(0), name)).tolist() == np.ravel(wanted).tolist(), name


@pytest.mark.parametrize("where", PLACES)
def test_an_array_or_a_vec_works_item_by_item_as_on_a_plain_list(where):
    firsts, signs = ("[5, 7]", "deque([5, 7])", "(5, 7)"), ("+", "-", "*", "/", "//", "%")
    changes = [
        *product(firsts, signs, ["np.array([1, 2])"]),
        *product(firsts, "+-*/", ["Vec(1, 2)"]),
    ]
    compare_with_python(changes, where, "interpreted")


@pytest.mark.parametrize(("where", "operand"), [("own", "Vec(1, 2)"), ("other", "np.ones(2)")])
def test_it_does_in_machine_code_too(where, operand):
    compare_with_python([("[5, 7]", "+", operand)], where, "auto")


@pytest.mark.parametrize("first", ["{5: 1, 7: 2}", "{5, 7}", "np.eye(2)"])
def test_what_python_refuses_is_refused(first):
    line = "it.x @= np.ones(2)" if "np" in first else "it.x *= np.ones(2)"
    with pytest.raises((TypeError, ValueError)):
        exec(f"{HEAD}it.x = {first}\n{line}", {"it": SimpleNamespace()})
    code = f"{HEAD}def init(it, world): it.x = {first}\ndef act(it, world): {line}"
    assert failure(world_with(code, count=1)).line == 13


@pytest.mark.parametrize(("use", "cls"), [("me.x.max()", np.ndarray), ("max(me.x)", Vec)])
def test_the_sum_of_a_list_and_an_array_is_stored_as_any_small_array_is(use, cls):
    code = "def init(me, world):\n    me.x = [0, 0]\ndef act(me, world):\n    me.x += np.arange(2)"
    world = world_with(f"{HEAD}{code}\n    me.top = {use}", count=1)
    world.step(2)
    assert (type(world.agent(0).x), world.agent(0).top) == (cls, 2)
    assert notices(world).count("bug.x holds a Vec") == (cls is Vec)


def test_every_sum_lands_on_a_shared_list():
    code = """
    import numpy as np
    def setup(world):
        world.vars.votes = [0, 0]
    def act(me, world):
        if me.id % 2:
            world.vars.votes += np.array([1, 2])
        else:
            world.vars.votes[0] += 10
    """
    world = world_with(code, count=6)
    world.step(2)
    assert list(world.vars.votes) == [66, 12]
