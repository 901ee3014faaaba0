"""Random programs on arrays. R is a row of three floats, Z one of ints, F of bools, W a table."""

import textwrap

from compiler.inventing import HELPERS as PLAIN_HELPERS
from compiler.inventing import PROLOGUE, Inventor, _options, _valid

EXPRESSIONS = {
    "R": """
        (R + R) ; (R - Z) ; (N * R) ; (R / (1 + R**2)) ; (R * F) ; (W @ R) ; (R @ W) ; W[I % 3]
        W[:, I % 3] ; R[::-1] ; np.tanh(R) ; np.exp(np.clip(R, -3, 3)) ; np.maximum(R, N) ; -R
        np.where(F, R, Z) ; W.sum(axis=0) ; W.mean(1) ; np.array([N, I, 0.5]) ; (R if B else R)
        np.concatenate([R[:1], R[1:]]) ; R[Z % 3] ; np.array((L + [0.5] * 3)[:3], float) ; R.copy()
        (abs(R) ** 1.5) ; np.random.normal(0, 2, 3) ; np.cumsum(R) ; np.round(R, 1) ; (R % 2)
    """,
    "Z": "(Z + Z) ; (Z * I) ; (Z // 2) ; W.argmax(axis=1) ; np.full(3, I) ; (F + Z) ; np.sign(Z)",
    "F": "(R > R) ; (Z == I) ; (F & F) ; ~F ; (F | (R <= N)) ; (W > 0).any(axis=0) ; (F + F)",
    "W": "(W + R) ; (W * N) ; W.transpose() ; np.sin(W @ W) ; np.outer(R, R) ; np.array([R, R, Z])",
    "N": """
        R[I % 3] ; W[I % 3, -1] ; R.sum() ; (R @ R) ; np.linalg.norm(W) ; max(R) ; R.std() ; W.min()
        sum(c for c in R if B) ; np.sin(N) ; R[F].sum() ; np.minimum(N, N) ; (F[0] + F[1])
    """,
    "I": "R.argmax() ; Z[I % 3] ; F.sum() ; len(R[F]) ; (Z @ Z)",
    "B": "F.any() ; F[I % 3] ; np.all(F) ; (I in Z)",
    "L": "R.tolist() ; list(Z) ; [c * 2 for c in R]",
    "V": "Vec(R[:2]) ; (V + R[1:])",
}
LEAVES = {"R": "r ; u ; r ; ROW", "Z": "z ; np.arange(3)", "F": "(r > 0) ; (z != 1)", "W": "w"}
STATEMENTS = """
    r = R + 0 ; u = r ; u = w[I % 3] ; r += R ; u *= N ; r[I % 3] = N ; w[I % 3] = R ; w[:, 0] -= R
    w[I % 3, 1] += N ; r[F] = N ; r[1:] = R[:2] ; z = Z % 5 ; z[0] = N ; w = W * 0.5 ; a, b, c = R
"""
HELPERS = f"import numpy as np\nROW = np.array([0.25, -1.5, 3.0])\n{PLAIN_HELPERS}"
_START = "r, z = np.array([x, y, 1.5]), np.array([i, j, 1])\nu, w = r / 2, np.outer(r, z)"


class ArrayInventor(Inventor):
    def __init__(self, seed):
        super().__init__(seed)
        self.leaves |= LEAVES

    def expression(self, sort, depth):
        own = sort in LEAVES or (sort in EXPRESSIONS and self.rng.random() < 0.5)
        if own and depth and self.rng.random() > 0.15:
            return self.filled(self.rng.choice(_options(EXPRESSIONS[sort])), depth - 1)
        return super().expression(sort, 0 if sort in LEAVES else depth)


def function_body(seed):
    inventor = ArrayInventor(seed)
    result = "return sum([a, b, n, v.x, *p, r @ ROW, u @ ROW, z @ ROW, ROW @ w @ ROW])"
    return _valid(
        lambda: f"{PROLOGUE}\n{_START}\n{inventor.block(4, 1, more=STATEMENTS)}\n{result}"
    )


STORING = """
    me.w = W ; me.w += R ; me.w[I % 3] = R ; w = me.w ; u = me.w[:, I % 3] ; other.w[I % 3, 0] += N
    other.w[I % 3] -= R ; other.w[0, I % 3] = N ; w = other.w * 1 ; world.vars.w[I % 3] += R
    r = world.vars.w @ R ; if me.chance(0.1): me.spawn(w=W * 0.5)
"""


def behaviour(seed):
    """The same, with tables in a field and in `world.vars`."""
    inventor = ArrayInventor(seed)
    inventor.leaves["W"] = "w ; me.w ; other.w"
    start = "i, j, x, y, s, other = me.id % 4, 2, me.random(), me.w[0, 0], 'a', me.nearest()"
    body = _valid(lambda: inventor.block(4, 1, more=f"{STATEMENTS.rstrip()}{STORING}"))
    text = "\n".join([start, PROLOGUE, _START, body, "me.w = np.sin(me.w + w + r + u)"])
    return f"""
import math
from sandbox import Vec
{HELPERS}
def setup(world):
    world.vars.w = np.eye(3)

def init(me, world):
    me.w = np.random.randn(3, 3)

def act(me, world):
{textwrap.indent(text, "    ")}
"""
