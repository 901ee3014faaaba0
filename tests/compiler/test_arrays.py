"""Arrays in agents' code: close to numpy's own answers, and the same in both tiers to the bit."""

import ast

import pytest
from compiler.tiering import HANDED_OVER, RAISED, answers, python_answers

from sandbox.compiler.program import Program

SHARED = """
import random
import numpy as np
from numpy import tanh
SIZE = 3
TABLE = np.array([[0.5, -1.0, 2.0], [3.0, 0.25, -4.0]])
COLUMNS, COUNTS, FLAGS = TABLE.T, np.arange(5), np.array([True, False, True])
LAYERS, ROOT = [TABLE, np.ones((2, 3))], np.sqrt(2)

def told(value):
    if isinstance(value, np.ndarray):
        return [*value.shape, *value.flatten().tolist()]
    return value.item() if isinstance(value, np.generic) else value

def v(x, y):
    return np.array([x, y, 0.5])

def m(x, y):
    return np.array([[x, 1, 2], [y, -3, 0.25]])
"""
ORDINARY = [(1, 2, 0.5, -2.25, "a"), (0, -1, 3.1, 0.7, "b")]
EXTREME = [
    (2**62, 3, 1e308, float("inf"), "a"),
    (7, 0, 0.0, -0.0, "a"),
    (-1, -4, float("nan"), -1.0, "a"),
]


def lines(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" ; ")]


GROUPS = {
    "making": """
        np.array([x, i]) ; np.array([i, j]) ; np.array((i > 0, True)) ; np.array(Vec(x, y))
        np.array([Vec(i, j), Vec(1, 2)]) ; np.array([v(x, y), v(y, x)]) ; np.array([x, y], int)
        np.array([x * k for k in (-1, 0, 2)] + [1]) ; np.array([[[i, j]], [[3, 4]]]) ; np.array([])
        np.zeros(SIZE) ; np.ones((2, abs(j)), bool) ; np.full((i, 2), j) ; np.zeros_like(COUNTS)
        np.full_like(m(x, y), 7) ; np.ones_like([i, j]) ; np.eye(2) ; np.arange(j, 6, 2)
        np.concatenate((v(x, y), [1], Vec(i, j))) ; np.concatenate([TABLE, TABLE], axis=1)
        np.append(COUNTS, x) ; v(x, y).astype(np.int64) ; np.arange(6).reshape(-1, 2).T.copy()
        np.asarray(range(i + 1)) ; [len(TABLE), TABLE.size, TABLE.ndim, COUNTS.dtype == int]
    """,
    "indexing": """
        m(x, y)[i, j] ; TABLE[i][j] ; TABLE[Vec(i, j)] ; COLUMNS[j] ; TABLE[:, j] ; COUNTS[1:-1]
        COUNTS[::-2] ; COUNTS[i:j] ; v(x, y)[:, None] ; LAYERS[i][0] ; COUNTS[COUNTS > j]
        TABLE[np.array([i, 0])] ; COUNTS[[i, j]] ; j in COUNTS ; Vec(v(x, y)) ; tuple(v(x, y))
        [a * b for a, b in COLUMNS] ; [row[j] for row in TABLE] ; [*COUNTS[:2], max(COUNTS), ROOT]
        [a + b for a, b in zip(COUNTS, v(x, y))] ; sorted(v(x, y)) ; sum(w[0, 0] for w in LAYERS)
    """,
    "operators": """
        m(x, y) + v(x, y) ; 2 - COUNTS * j ; COUNTS / 4 ; v(x, y)[:, None] * [i, j] ; -FLAGS.sum()
        FLAGS + FLAGS ; ~FLAGS | (v(x, y) < y) ; COUNTS // j ; v(x, y) % 2 ; 1 / v(x, y) ; -COUNTS
        abs(m(x, y)) ** 1.5 ; COUNTS**2 ; 2**COUNTS ; x >= TABLE ; COUNTS != j ; Vec(x, y) + COLUMNS
        Vec(x, y, 1) * v(y, x) ; v(x, y) - Vec(i, j, 1) ; np.ones(abs(j)) + np.ones((2, 1))
        m(x, y) @ v(y, x) ; v(x, y) @ COLUMNS ; TABLE @ m(x, y).T ; COUNTS @ COUNTS
        np.dot(Vec(x, y), [i, j]) ; TABLE.T.dot(Vec(x, y)) ; np.outer(v(x, y), COUNTS)
    """,
    "reductions": """
        m(x, y).sum() ; np.sum(m(x, y), axis=0) ; np.mean([i, j]) ; m(x, y).mean(1) ; COUNTS.prod()
        m(x, y).max(axis=-1, keepdims=True) ; np.min(COUNTS) ; v(x, y).argmax() ; v(x, y).std()
        np.argmin(m(x, y), axis=0) ; (COUNTS > j).any() ; np.all(m(x, y) > 0, 1) ; np.var(TABLE, 0)
        np.linalg.norm(v(x, y)) ; np.linalg.norm(m(x, y), axis=1) ; np.count_nonzero(COUNTS - j)
        np.cumsum(v(x, y)) ; np.argsort(v(x, y)) ; np.flatnonzero(FLAGS) ; np.argmax(FLAGS).item()
    """,
    "ufuncs": """
        tanh(v(x, y)) ; np.exp(x) ; np.log(COUNTS + 1) ; np.sqrt(np.abs(m(x, y))) ; np.sin([x, y])
        np.arctan2(v(x, y), x) ; np.hypot(x, i) ; np.floor(v(x, y)) ; np.sign(v(x, y)) ; np.sign(j)
        np.maximum(0, v(x, y)) ; np.minimum(i, j) ; np.clip(m(x, y), -1, 1) ; np.clip(x, 0, None)
        COUNTS.clip(max=j) ; np.where(FLAGS, x, j) ; np.round(v(x, y), 1) ; np.isnan(v(x, y))
        np.logical_and(COUNTS, x) ; np.radians(v(x, y)) ; np.power(x, 3) ; np.ceil(y)
    """,
}
STORES = [
    "a = m(x, y)\na[i, j] = 7\na[1 - i][0] += 2\nreturn told(a)",
    "a = m(x, y)\nrow = a[i]\nrow *= 2\nrow[0] = j\na[:, 1] = Vec(x, y)\nreturn told(a)",
    "a = np.arange(5)\na[1:] = a[:-1]\na[0] = x\na += a[::-1]\nreturn told(a)",
    "a = b = v(x, y)\na /= 2\nb **= 2\na.fill(a[0])\nreturn told(b)",
    "a = m(x, y)\na[a < 1] = 0\na[[i]] = [1, 2, 3]\na[a > 2] += x\nreturn told(a)",
    "a = np.zeros(4)\nfor k, each in enumerate(a[:-1]):\n    a[k + 1] = each + x\nreturn told(a)",
    "a, b, c = v(x, y)\n(d, e, f), (g, *h) = TABLE\nreturn [a, b, c, d, g, *h]",
    "a = v(x, y)\nfor _ in range(i % 2 + 1):\n    a = tanh(COLUMNS @ (TABLE @ a))\nreturn told(a)",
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
MISTAKES = """
    COUNTS[5] ; COUNTS[x] ; TABLE[0, 0, 0] ; COUNTS + v(x, y) ; TABLE @ TABLE ; np.zeros(-1)
    np.array([[1, 2], [3]]) ; bool(COUNTS) ; -FLAGS ; COUNTS ** -1 ; np.zeros(0).max() ; np.zeros(x)
    TABLE.sum(axis=2) ; COUNTS[1] / COUNTS[0] ; np.concatenate((TABLE, COLUMNS)) ; COUNTS[FLAGS]
"""
MISTAKEN_STORES = [
    "a = np.arange(3)\na += x\nreturn 0",
    "a = v(x, y)\na += TABLE\nreturn 0",
    "a = v(x, y)\na[:2] = a\nreturn 0",
    "a = FLAGS.copy()\na[0] -= True\nreturn 0",
    "a, b = v(x, y)\nreturn 0",
]


@pytest.fixture(autouse=True)
def unoptimised(monkeypatch):
    """Optimising so many cases takes too long. The generated programs are optimised."""
    load = Program.load
    monkeypatch.setattr(Program, "load", lambda self, hurry=False: self.loaded or load(self, True))


def told(cases):
    return [case if "return " in case else f"told({case})" for case in cases]


def numbers(answer):
    return [value for _, value in ast.literal_eval(answer) if value is not None]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("group", [*GROUPS, "stores"])
def test_answers_are_numpys_and_the_same_in_both_tiers(group):
    cases = told(lines(GROUPS[group]) if group in GROUPS else STORES)
    compiled = answers(cases, ORDINARY + EXTREME, "compiled", SHARED)
    interpreted = answers(cases, ORDINARY + EXTREME, "interpreted", SHARED)
    for pair, answer in compiled.items():
        excused = answer == HANDED_OVER and pair[1] in EXTREME
        assert excused or answer == interpreted[pair], pair
    plain = SHARED.replace("value.item() if", "value.tolist() if")
    for pair, right in python_answers(cases, ORDINARY, plain).items():
        right = numbers(right.replace("np.float64", "").replace("np.int64", ""))
        found = numbers(compiled[pair])
        assert found == pytest.approx(right, rel=1e-13), pair
        assert list(map(type, found)) == list(map(type, right)), pair


def test_items_are_pythons_numbers_and_sums_go_from_left_to_right():
    for tier in ("compiled", "interpreted"):
        found = answers(list(AS_PYTHONS_NUMBERS), ORDINARY[:1], tier, SHARED)
        assert {case: numbers(x)[0] for (case, _), x in found.items()} == AS_PYTHONS_NUMBERS


def test_a_mistake_is_left_to_python():
    cases = told(lines(MISTAKES)) + MISTAKEN_STORES
    for tier, ending in (("compiled", HANDED_OVER), ("interpreted", RAISED)):
        found = answers(cases, ORDINARY[:1], tier, SHARED)
        assert [case for (case, _), answer in found.items() if answer != ending] == []
