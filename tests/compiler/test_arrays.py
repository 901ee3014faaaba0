"""Arrays in agents' code: close to numpy's own answers, and the same in both tiers to the bit."""

import ast
import copy
import pickle
import re
import textwrap

import numpy as np
import pytest
from compiler.tiering import HANDED_OVER, RAISED, answers, python_answers, world_with, write

import sandbox
from sandbox.behaviour.draws import stand_ins
from sandbox.compiler.program import Program

SHARED = """
import random
import numpy as np
from numpy import tanh
SIZE = 3
TABLE = np.array([[0.5, -1.0, 2.0], [3.0, 0.25, -4.0]])
COLUMNS, COUNTS, FLAGS = TABLE.T, np.arange(5), np.array([True, False, True])
LAYERS, ROOT = [TABLE, np.ones((2, 3))], np.sqrt(2)

def sorted_out(value):
    if isinstance(value, np.ndarray):
        return value, []
    return None, list(value) if isinstance(value, (list, tuple)) else [value]

def told(array, other):
    return other if array is None else [*array.shape, *array.flatten().tolist()]
"""
START = "v, m, both = np.array([x, y, 0.5]), np.array([[x, 1, 2], [y, -3, 0.25]]), (None, [])"
ORDINARY = [(1, 2, 0.5, -2.25), (0, -1, 3.1, 0.7)]
EXTREME = [
    (2**62, 3, 1e308, float("inf")),
    (7, 0, 0.0, -0.0),
    (-1, -4, float("nan"), -1.0),
]


def lines(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" ; ")]


GROUPS = {
    "making": """
        np.array([x, i]) ; np.array([i, j]) ; np.array((i > 0, True)) ; np.array(Vec(x, y))
        np.array([Vec(i, j), Vec(1, 2)]) ; np.array([v, v[::-1]]) ; np.array([x, y], int)
        np.array([x * k for k in (-1, 0, 2)] + [1]) ; np.array([[[i, j]], [[3, 4]]]) ; np.array([])
        np.array([v if i else COUNTS[:3], v]) ; np.concatenate([v if i else TABLE[0], v])
        np.zeros(SIZE) ; np.ones((2, abs(j)), bool) ; np.full((i, 2), j) ; np.zeros_like(COUNTS)
        np.full_like(m, 7) ; np.ones_like([i, j]) ; np.eye(2) ; np.arange(j, 6, 2)
        np.concatenate((v, [1], Vec(i, j))) ; np.concatenate([TABLE, TABLE], axis=1)
        np.append(COUNTS, x) ; v.astype(np.int64) ; np.arange(6).reshape(-1, 2).T.copy()
        np.asarray(range(i + 1)) ; [len(TABLE), TABLE.size, TABLE.ndim, COUNTS.dtype == int]
    """,
    "indexing": """
        m[i, j] ; TABLE[i][j] ; TABLE[Vec(i, j)] ; COLUMNS[j] ; TABLE[:, j] ; COUNTS[1:-1]
        COUNTS[::-2] ; COUNTS[i:j] ; v[:, None] ; LAYERS[i][0] ; COUNTS[COUNTS > j]
        TABLE[np.array([i, 0])] ; COUNTS[[i, j]] ; j in COUNTS ; Vec(v) ; tuple(v)
        [a * b for a, b in COLUMNS] ; [row[j] for row in TABLE] ; [*COUNTS[:2], max(COUNTS), ROOT]
        [a + b for a, b in zip(COUNTS, v)] ; sorted(v) ; sum(w[0, 0] for w in LAYERS)
    """,
    "operators": """
        m + v ; 2 - COUNTS * j ; COUNTS / 4 ; v[:, None] * [i, j] ; -FLAGS.sum()
        FLAGS + FLAGS ; ~FLAGS | (v < y) ; COUNTS // j ; v % 2 ; 1 / v ; -COUNTS
        abs(m) ** 1.5 ; COUNTS**2 ; 2**COUNTS ; x >= TABLE ; COUNTS != j ; Vec(x, y) + COLUMNS
        Vec(x, y, 1) * v[::-1] ; v - Vec(i, j, 1) ; np.ones(abs(j)) + np.ones((2, 1))
        m @ v[::-1] ; v @ COLUMNS ; TABLE @ m.T ; COUNTS @ COUNTS
        np.dot(Vec(x, y), [i, j]) ; TABLE.T.dot(Vec(x, y)) ; np.outer(v, COUNTS)
    """,
    "reductions": """
        m.sum() ; np.sum(m, axis=0) ; np.mean([i, j]) ; m.mean(1) ; COUNTS.prod()
        m.max(axis=-1, keepdims=True) ; np.min(COUNTS) ; v.argmax() ; v.std()
        np.argmin(m, axis=0) ; (COUNTS > j).any() ; np.all(m > 0, 1) ; np.var(TABLE, 0)
        np.linalg.norm(v) ; np.linalg.norm(m, axis=1) ; np.count_nonzero(COUNTS - j)
        np.cumsum(v) ; np.argsort(v) ; np.flatnonzero(FLAGS) ; np.argmax(FLAGS).item()
    """,
    "ufuncs": """
        tanh(v) ; np.exp(x) ; np.log(COUNTS + 1) ; np.sqrt(np.abs(m)) ; np.sin([x, y])
        np.arctan2(v, x) ; np.hypot(x, i) ; np.floor(v) ; np.sign(v) ; np.sign(j)
        np.maximum(0, v) ; np.minimum(i, j) ; np.clip(m, -1, 1) ; np.clip(x, 0, None)
        COUNTS.clip(max=j) ; np.where(FLAGS, x, j) ; np.round(v, 1) ; np.isnan(v)
        np.logical_and(COUNTS, x) ; np.radians(v) ; np.power(x, 3) ; np.ceil(y)
        np.where(v == v.max())[0]
    """,
}
STORES = [
    "a = m\na[i, j] = 7\na[1 - i][0] += 2\nr = a",
    "a = m\nrow = a[i]\nrow *= 2\nrow[0] = j\na[:, 1] = Vec(x, y)\nr = a",
    "a = np.arange(5)\na[1:] = a[:-1]\na[0] = x\na += a[::-1]\nr = a",
    "a = b = v\na /= 2\nb **= 2\na.fill(a[0])\nr = b",
    "a = m\na[a < 1] = 0\na[[i]] = [1, 2, 3]\na[a > 2] += x\nr = a",
    "a = np.zeros(4)\nfor k, each in enumerate(a[:-1]):\n    a[k + 1] = each + x\nr = a",
    "a, b, c = v\n(d, e, f), (g, *h) = TABLE\nr = [a, b, c, d, g, *h]",
    "a = v\nfor _ in range(i % 2 + 1):\n    a = tanh(COLUMNS @ (TABLE @ a))\nr = a",
]
# numpy's own numbers would give other answers, or none.
AS_PYTHONS_NUMBERS = {
    "FLAGS[0] + FLAGS[2]": 2,
    "(COUNTS[1] > 0) - (COUNTS[0] > 0)": 1,
    "isinstance(COUNTS.argmax(), int)": True,
    "[~flag for flag in FLAGS][0]": -2,
    "round(np.array([2.675])[0], 2)": 2.67,
    "(ROOT > 1) + (np.exp(1) > 1)": 2,
    "np.array([1e16, 1, -1e16] + [1.0] * 13).sum()": 13.0,
    "np.array([1e16, 1, -1e16] + [1.0] * 13) @ np.ones(16)": 13.0,
}
DRAWS = """
    np.random.randn(2, 3) ; np.random.rand(40) ; np.random.uniform(x, 9, (5, 4))
    np.random.normal(x, 2, 30) ; np.random.randint(j, 9, size=(2, 9)) ; np.random.exponential(2, 3)
    np.random.choice(v, 20) ; np.random.choice(3, p=np.ones(3) / 3) ; np.random.permutation(v)
    np.random.choice(COUNTS, 3, replace=False) ; random.choice(COUNTS) ; np.random.rand(0)
    random.choices(COUNTS, weights=COUNTS)[0] ; np.random.permutation(m) ; np.random.normal(v)
"""
MISTAKES = """
    COUNTS[5] ; COUNTS[x] ; TABLE[0, 0, 0] ; COUNTS + v ; TABLE @ TABLE ; np.zeros(-1)
    np.array([[1, 2], [3]]) ; bool(COUNTS) ; -FLAGS ; COUNTS ** -1 ; np.zeros(0).max() ; np.zeros(x)
    TABLE.sum(axis=2) ; COUNTS[1] / COUNTS[0] ; np.concatenate((TABLE, COLUMNS)) ; COUNTS[FLAGS]
"""
MISTAKEN_STORES = [
    "a = np.arange(3)\na += x\nr = 0",
    "a = v\na += TABLE\nr = 0",
    "a = v\na[:2] = a\nr = 0",
    "a = FLAGS.copy()\na[0] -= True\nr = 0",
    "a, b = v\nr = 0",
]


@pytest.fixture(autouse=True)
def unoptimised(monkeypatch):
    """Optimising so many cases takes too long. The generated programs are optimised."""
    load = Program.load
    monkeypatch.setattr(Program, "load", lambda self, hurry=False: self.loaded or load(self, True))


def by_case(run, cases, inputs, *tier):
    """They share the code that tells the answer, which is most of what there is to compile."""
    bodies = [case if "r = " in case else f"r = {case}" for case in cases]
    bodies = [f"{body}\nboth = sorted_out(r)" for body in bodies]
    tests = [f"elif s == '{n}':\n{textwrap.indent(body, '    ')}" for n, body in enumerate(bodies)]
    function = "\n".join(
        [START, "\n".join(tests).removeprefix("el"), "return told(both[0], both[1])"]
    )
    rows = [(*values, str(n)) for n in range(len(cases)) for values in inputs]
    found = run([function], rows, *tier, SHARED)
    return {(cases[int(row[-1])], row[:-1]): answer for (_, row), answer in found.items()}


def in_both_tiers(cases, extreme=()):
    compiled = by_case(answers, cases, [*ORDINARY, *extreme], "compiled")
    for pair, answer in by_case(answers, cases, [*ORDINARY, *extreme], "interpreted").items():
        assert compiled[pair] in (answer, HANDED_OVER if pair[1] in extreme else answer), pair
    return compiled


def numbers(answer):
    plain = re.sub(r"np\.(float64|int64|(True|False)_)", r"\2", answer)
    return [value for _, value in ast.literal_eval(plain) if value is not None]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("group", [*GROUPS, "stores"])
def test_answers_are_numpys_and_the_same_in_both_tiers(group):
    cases = lines(GROUPS[group]) if group in GROUPS else STORES
    compiled = in_both_tiers(cases, EXTREME)
    for pair, answer in by_case(python_answers, cases, ORDINARY).items():
        found, right = numbers(compiled[pair]), numbers(answer)
        assert found == pytest.approx(right, rel=1e-13), pair
        assert list(map(type, found)) == list(map(type, right)), pair


def test_items_are_pythons_numbers_and_sums_go_from_left_to_right():
    found = in_both_tiers(list(AS_PYTHONS_NUMBERS))
    assert {case: numbers(x)[0] for (case, _), x in found.items()} == AS_PYTHONS_NUMBERS


def test_draws_with_a_shape_are_the_same_in_both_tiers():
    assert RAISED not in in_both_tiers(lines(DRAWS)).values()


def test_a_mistake_is_left_to_python():
    cases = lines(MISTAKES) + MISTAKEN_STORES
    for tier, ending in (("compiled", HANDED_OVER), ("interpreted", RAISED)):
        found = by_case(answers, cases, ORDINARY[:1], tier)
        assert [case for (case, _), answer in found.items() if answer != ending] == []


def test_a_draw_with_a_shape_is_that_many_draws_in_turn():
    source = """
        import numpy as np
        WHOLE = True
        def act(me, world):
            if WHOLE:
                drawn = [*np.random.randn(5, 8).ravel(), *np.random.randint(3, 9, 40)]
            else:
                drawn = [np.random.randn() for _ in range(40)]
                drawn += [np.random.randint(3, 9) for _ in range(40)]
            me.log("drawn", numbers=[*drawn, me.random()])
    """
    worlds = [world_with(source, "interpreted", count=2) for _ in range(2)]
    worlds[1].params("bug").WHOLE = False
    for world in worlds:
        world.step()
    assert repr(list(worlds[0].events)) == repr(list(worlds[1].events))


def test_large_arrays_and_an_agents_own_calls_agree():
    source = """
        import numpy as np
        from sandbox.compiler.runtime.markers import compiling
        WIDTH = 300
        def init(me, world):
            me.total, me.pick, me.native = 0.0, 0, False
        def act(me, world):
            w = np.random.uniform(-1, 1, (WIDTH, WIDTH))
            out = np.tanh(w[:4] @ w) @ w[:, 0]
            me.total, me.native = (np.exp(w) ** 1.5).mean() + out.sum(), compiling()
            me.pick = me.choice(np.arange(4), weights=abs(out)) + sum(me.sample(out > 0, 2))
            me.pos += out[:2] / 10
            me.pos = me.pos + me.offset(np.array([1, 2])) * world.heat[np.array(me.pos)]
    """
    keys = {"space": "continuous", "layers": {"heat": {"initial": 0.5}}}
    worlds = [world_with(source, tier, count=2, **keys) for tier in ("compiled", "interpreted")]
    for world in worlds:
        world.step()
        world.params("bug").WIDTH = 7
        world.step()
    assert worlds[0].agents().native.all()
    for name in ("total", "pick", "pos"):
        assert np.array_equal(*(getattr(world.agents(), name) for world in worlds))


def test_an_array_at_the_top_is_read_as_update_leaves_it(tmp_path):
    source = """
        import numpy as np
        PRICES, TABLES, SQUASH = np.zeros(2), [np.zeros(2)], np.abs
        def act(me, world):
            me.seen = SQUASH(PRICES[1] + TABLES[0][1])
        def update(world):
            PRICES[1] -= 1
            if world.tick == 10:
                TABLES[0] = np.full(2, -100.0)
    """
    world = world_with(source, "compiled")
    world.step(20)
    world.save(tmp_path / "world.npz")
    again = sandbox.load(tmp_path / "world.npz")
    again.step()
    assert (world.agent(0).seen, again.agent(0).seen) == (119, 120)


def test_outside_agents_code_numpy_is_its_own():
    source = """
        import numpy as np
        def describe(a):
            tally = np.zeros(2)
            np.add.at(tally, [0, 0], 1)
            return [a.sum(), np.sum(a), a @ a, a[0], *a[:1], np.exp(0), np.add.reduce(tally)]
        def setup(world):
            world.vars.found = repr(describe(np.arange(100) / 7))
    """
    names = {}
    exec(textwrap.dedent(source), names)
    assert world_with(source, "auto").vars.found == repr(names["describe"](np.arange(100) / 7))


def test_format_1_keeps_numpys_own_results_and_stays_interpreted():
    source = """
        import numpy as np
        TERMS = np.array([1e16, 1, -1e16] + [1.0] * 13)
        def act(me, world):
            me.total = TERMS.sum()
    """
    world = sandbox.World(size=[4])
    world._engine.semantics = 1
    world.add(write("bug", source))
    world.step(3)
    assert world.agents().total[0] == np.array([1e16, 1, -1e16] + [1.0] * 13).sum() != 13


def test_numpys_functions_can_be_copied_and_pickled():
    ours = stand_ins.for_module(np).tanh
    assert pickle.loads(pickle.dumps(ours)) is copy.deepcopy(ours) is ours


def test_what_does_not_compile_still_works_in_agents_code():
    source = """
        import numpy as np
        def act(me, world):
            a, out = np.arange(4, dtype=np.float32), np.zeros(2)
            np.exp([0, -np.inf], out=out)
            masked = np.ma.masked_array([1.0, 5.0], [False, True])
            found = [a.sum(), a @ a, np.median(a), np.sum(masked), out.sum(dtype=int)]
            found += [out[0].round(1), np.log(out)[1], np.ones((1, 1, 2)).dot(out).item()]
            me.log("found", numbers=list(map(float, found)))
    """
    world = world_with(source, "auto")
    with np.errstate(divide="ignore"):
        world.step()
    assert list(world.events[-1]["numbers"]) == [6, 14, 1.5, 1, 1, 1, -np.inf, 1]
