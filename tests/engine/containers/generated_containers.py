"""Random behaviours that work on containers and arrays, and plain Python to run them."""

import copy
import random
import textwrap
from types import SimpleNamespace

HEAD = """
from collections import Counter, defaultdict, deque

import numpy as np

from sandbox import Vec, one_at_a_time

WORDS = ("a", "b", "c", "dd")
"""
# For each first value, lines that work on it as `X`. `n` and `m` are ints that vary.
SORTS = {
    "[1, 2, 3]": [
        "X.append(n)",
        "X.append(n / 4)",
        "X.extend([n, m])",
        "X += [m]",
        "X.insert(n - 4, m)",
        "if X: X[n % len(X)] += m",
        "if X: X[-1] = m * 0.5",
        "if X: got += X.pop()",
        "if X: got += X.pop(0)",
        "if len(X) > 2: del X[1]",
        "del X[:-3]",
        "if n in X: X.remove(n)",
        "X.sort(reverse=n > 4)",
        "X.reverse()",
        "if n == 1: X.clear()",
        "X = X[1:] + [n]",
        "got += sum(X) + X.count(m) + len(X[::2])",
        "got += X == [1, 2, 3]",
    ],
    "[]": [
        "X.append((Vec(n, m), WORDS[n % 4]))",
        "if X: X[0] = (X[-1][0] + Vec(0.5, 1), 'z')",
        "if len(X) > 3: X.pop(n % 3)",
        "got += sum(at.x for at, word in X if word != 'a')",
    ],
    "[[0], [1, 2]]": [
        "X[n % 2].append(m)",
        "X[n % 2] += [m]",
        "X[n % 2][0] += m",
        "X[0], X[1] = X[1], X[0]",
        "X.append([n, m])",
        "row = [n]; X.append(row); row.append(m)",
        "row = X[0]; X.reverse(); row.append(m)",
        "row = X.pop(0); X.append(row); row.append(m)",
        "X.append(X[0]); X[0][0] += 1",
        "X.sort(key=len)",
        "if len(X) > 2: got += X.pop()[0]",
        "got += sum(len(row) * row[-1] for row in X)",
    ],
    "deque([1], maxlen=3)": [
        "X.append(n)",
        "X.appendleft(m)",
        "X.rotate(n)",
        "if X: got += X.popleft()",
        "if X: X[-1] -= n",
        "got += sum(X) + X.maxlen",
    ],
    "{0: 1}": [
        "X[n] = m",
        "X[n * 1.0] = m / 2",
        "X[n] = X.get(n, 0) + m",
        "if m in X: X[m] += 1",
        "if m in X: del X[m]",
        "got += X.pop(n, -1)",
        "if X: got += X.popitem()[1]",
        "got += X.setdefault(m, n)",
        "X.update({n: 1, m + 9: 2})",
        "if n == 1: X.clear()",
        "got += sum(i * key * value for i, (key, value) in enumerate(X.items()))",
        "got += max(X, key=X.get, default=0) + len(X)",
    ],
    "{'a': [1]}": [
        "X.setdefault(WORDS[n % 4], []).append(m)",
        "X[WORDS[m % 4]] = [n]",
        "if WORDS[n % 4] in X: X[WORDS[n % 4]].append(m)",
        "got += len(X.pop(WORDS[m % 4], []))",
        "got += sum(sum(each) for each in X.values())",
    ],
    "defaultdict(float)": ["X[Vec(n, 1), m % 2] += 0.5", "X[(m, 1), 0] = n * 1.0", "got += len(X)"],
    "defaultdict(lambda: [0, 0])": ["X[n][m % 2] += m", "X[m].append(n)", "got += len(X)"],
    "Counter()": ["X[WORDS[n % 4]] += m", "X.update(WORDS[:2])", "got += X['a'] + X.total()"],
    "{2}": [
        "X.add(n)",
        "X.discard(m)",
        "X |= {n, m}",
        "X -= {n}",
        "got += (m in X) + sum(X) + len(X)",
    ],
    "(0, 'a')": ["X = (n, WORDS[m % 4])", "got += X[0] + (X[1] == 'b')"],
    "np.zeros((2, 3))": [
        "X[n % 2, m % 3] += n",
        "X[n % 2][m % 3] = m",
        "X[n % 2] -= np.array([1, n, m])",
        "row = X[m % 2]; row[0] = n",
        "X += 1",
        "X = X * 0.5",
        "X[:, 1] = m",
        "got += X.sum() + (X @ np.ones(3))[n % 2]",
    ],
}


def program(seed, owners, fields=3, lines=9, mark=""):
    """Each line works on a field of one of the `owners`: `me`, `other` or `world.vars`."""
    rng = random.Random(seed)
    firsts = list(SORTS)
    chosen = [firsts[(seed * fields + i) % len(firsts)] for i in range(fields)]
    body = ["other, got = world.agent((me.id * 3 + world.tick) % world.count()), 0"]
    for _ in range(lines):
        field, factor = rng.randrange(fields), rng.randrange(1, 50)
        line = rng.choice(SORTS[chosen[field]]).replace("X", f"{rng.choice(owners)}.f{field}")
        body += [f"n, m = (me.id * {factor} + world.tick) % 9, (me.id + world.tick * {factor}) % 7"]
        body += [f"if (n + m) % {rng.randrange(2, 5)} == 0:", f"    {line}"]
    starts = [
        f"{{0}}.f{i} = {first.replace('{', '{{').replace('}', '}}')}"
        for i, first in enumerate(chosen)
    ]

    def block(lines):
        return textwrap.indent("\n".join(lines), "    ")

    return f"""{HEAD}
def setup(world):
    world.vars.order = []
{block(each.format("world.vars") for each in starts)}
def init(me, world):
    me.got = 0.0
{block(each.format("me") for each in starts)}
{mark}
def act(me, world):
{block(body)}
    me.got = got * 1.0
    world.vars.order.append(me.id)
"""


def separate(value):
    """What was one list in two places is two once it has been stored."""
    return [*map(separate, value)] if type(value) is list else copy.deepcopy(value)


class Fields(SimpleNamespace):
    def __setattr__(self, name, value):
        same = vars(self).get(name) is value
        vars(self)[name] = value if same else separate(value)

    def separate(self):
        vars(self).update({name: separate(value) for name, value in vars(self).items()})


class PlainWorld:
    """The same code on ordinary objects, one agent after another."""

    def __init__(self, code, count):
        self.code, self.tick, self.vars = {}, 0, Fields()
        exec(code.replace("@one_at_a_time", ""), self.code)
        self.agents = [Fields(id=i) for i in range(count)]
        self.agent, self.count = self.agents.__getitem__, self.agents.__len__
        self.code["setup"](self)
        for agent in self.agents:
            self.code["init"](agent, self)

    def step(self, order):
        for i in order:
            self.code["act"](self.agents[i], self)
            for owner in (self.vars, *self.agents):
                owner.separate()
        self.tick += 1


def spelt(owner, fields=3):
    """With the type of every value, and a dict's order."""

    def spell(value):
        if isinstance(value, set):
            return sorted(value)
        return repr(list(value.items()) if isinstance(value, dict) else value)

    return [spell(getattr(owner, f"f{i}")) for i in range(fields)]
