"""Each construct of the subset gives plain Python's answer, in both tiers."""

import math
import random

import pytest
from compiler.tiering import RAISED, answers, disagreements, python_answers

# i, j, x, y, s
ORDINARY = [
    (7, 2, 2.5, 0.75, "a"),
    (-7, 3, -2.5, 1.5, "b"),
    (3, -2, 0.35, -4.0, ""),
    (0, 0, 0.0, -0.0, "red"),
    (1, 1, 1.0, 1.0, "a"),
    (4, 5, 0.125, 100.3, "c"),
]
EXTREME = [
    (2**63 - 1, 2, 1e308, 1e-308, "a"),
    (-(2**63), -1, math.inf, -math.inf, "a"),
    (2**53 + 1, 3, 2.0**53, math.nan, "a"),
    (-1, 64, -1e-20, 5e-324, "a"),
    (2**32, 1, 2.0**63, 0.5, "a"),
]
SHARED = """
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from enum import Enum, IntEnum

LIMIT = 3
RATE = 0.25
DEBUG = False
STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, -1))
WEIGHTS = [0.5, 1, 2.5, 4, 8]
GRID = [[1, 2, 3], [4, 5, 6]]
WIDE = [[row * column for column in range(3)] for row in range(70)]
NEXT = {"a": "b", "b": "c", "c": "a"}
RULE = {(0, 0): 0, (1, 1): 1, (3, -2): 2.5}
SQUARES = {n: n * n for n in range(20)}
MAZE = ["#.#", "..#"]
TRAITS = {"a": {"speed": 1, "sight": 2.5}, "b": {"speed": 3, "sight": 0.5}}
ODD = {1, 3, 5, 7}
EMPTY, TREE, FIRE = range(3)
Point = namedtuple("Point", "x y")
twice, halved = (lambda n: 2 * n), (lambda n: n / 2)

class Side(Enum):
    LEFT = 1
    RIGHT = 2

class Level(IntEnum):
    LOW = 1
    HIGH = 7

def clamp(value, low=0, high=1.0):
    return max(low, min(high, value))

def scaled(value, *, by=2):
    return value * by

def total(*values, **named):
    return sum(values)

def mean(values):
    values = list(values)
    return sum(values) / len(values) if values else 0

def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

def is_even(n):
    return True if n == 0 else is_odd(n - 1)

def is_odd(n):
    return False if n == 0 else is_even(n - 1)

def explore(n, step, seen):
    if n not in seen:
        seen[n] = len(seen)
        explore((n + step) % 9, step, seen)
    return seen

def countdown(n):
    while n > 0:
        yield n
        n -= 1

def adder(amount):
    return lambda n: n + amount

def push(items, item):
    items.append(item)

add_three = adder(3)
ACTIONS = {"a": clamp, "b": scaled}
"""


def lines(text):
    return text.strip().splitlines()


def paragraphs(text):
    return text.strip().split("\n\n")


ARITHMETIC = lines("""
i + j, i - j, i * j, -i, +i, ~i, abs(i)
x + y, x - y, x * y, -x, abs(x), i + x, i * y
i / j
i // j, i % j, divmod(i, j)
x / y
x // y, x % y
i // y, x % j, divmod(x, j)
i % 3, i % -3, i // 3, i // -3, x % 1, x % -1
i ** 2, i ** 3, i ** 0, x ** 2, x ** 3
i ** (j % 7 - 3)
abs(x) ** y, abs(x) ** 0.5, 2 ** x, pow(2.0, j)
pow(i, 5, 7)
i & j, i | j, i ^ j, i >> 1, i << 3
i << (j % 50), i >> (j % 70)
i >> j
(i > 0) + (j > 0), (i > 0) & (j > 0), (i > 0) * x, -(i > 0), (i > 0) | 2
i < j, i <= x, x > y, x >= j, i == x, i != y, x != x
0 <= i < 5, i < j < x, 0 < x <= y != i
x < 10 ** 18, x > -10 ** 30, i < 10 ** 30, i < math.inf
int(x), float(i), bool(x), bool(i), int(i > 0)
round(x), round(i), round(y)
round(x, 1), round(x, 2), round(y, 3), round(i, 1), round(x, 0)
round(i * 0.05, 1), round(2.675 * j, 2), round(i * 0.005, 2)
round(i * 5, -1), round(y, -1)
min(i, x), max(i, x), min(i, j, x, y), max(x, y), min(x, y)
i * RATE + LIMIT, LIMIT // 2
i.bit_length(), j.bit_count(), int("01101110"[i % 8])
float("inf") > x, float("-inf") < y
""")
MATH = lines("""
math.sqrt(x)
math.sin(x), math.cos(i), math.tan(y), math.atan(x), math.tanh(y)
math.asin(x), math.acos(x)
math.atan2(y, x), math.atan2(i, j)
math.exp(x), math.exp(-1000 * abs(y)), math.expm1(x)
math.log(x), math.log2(x), math.log10(x), math.log1p(x)
math.log(y, 2), math.log(i, 10)
math.floor(x), math.ceil(x), math.trunc(y), math.floor(i)
math.hypot(x, y), math.hypot(i, j, x), math.hypot(x)
math.hypot(x * 1e-120, y * 1e-120)
math.dist((i, j), (x, y))
math.pow(x, 2), math.pow(2, y)
math.fmod(x, y)
math.copysign(1, y), math.fabs(i), math.radians(i), math.degrees(x)
math.isnan(y), math.isinf(x), math.isfinite(y), math.isclose(x, y), x.is_integer()
math.isclose(x, y, abs_tol=2), math.pi * x, math.tau, math.e
math.gcd(i, j), math.lcm(i, j), math.prod([i, j, x])
math.isqrt(i), math.factorial(i % 10), math.comb(i % 20, j % 5)
math.erf(x), math.erfc(x), math.cbrt(y), math.sinh(x), math.cosh(x)
math.modf(x)
""")
CHOICES = lines("""
i if i > j else x
i and x, i or x, not i, not x, not s
s or "none", s and i
(None if i > 0 else x) or j
(None if i > 0 else x) is None, (None if i > 0 else x) is not None
(i > 0) is True, (i > 0) is (j > 0)
s == "a", s != "b", s == i, s in ("a", "b"), s not in ["a"], s in "abc", s in {"a", "red"}
i in (1, 3, 7), x in (1, 2.5), i in ODD, i in range(2, 8), j in range(i % 9), s in NEXT
i in range(9, -9, -4), i in range(10**12), (i, j) in STEPS, (i, j) in RULE, Vec(i, j) in STEPS
NEXT[s]
NEXT.get(s), NEXT.get(s, s), RULE.get((i, j), -1)
SQUARES[i], SQUARES.get(j * 5)
MAZE[i % 2][j] == "#"
TRAITS[s]["speed"] * TRAITS[s]["sight"]
{"a": 1, "b": 2.5}.get(s, 0)
{"a": i, "b": x}[s]
{"a": i, "b": x}.get(s, j)
{0: "red", 1: "green"}[i % 2]
["red", "green", "blue"][i % 3], "abc"[j], ("no", "yes")[i > 0]
WEIGHTS[i], WEIGHTS[-1], len(WEIGHTS)
GRID[i % 2][j], len(GRID[0])
WIDE[i][j]
STEPS[i % len(STEPS)]
STEPS.index((i, j))
(EMPTY, TREE, FIRE)[i % 3] == FIRE
(Side.LEFT if i > 0 else Side.RIGHT) is Side.LEFT, Side.RIGHT.value + i
i == Level.HIGH, i + Level.LOW, i < Level.HIGH, int(Level.LOW), -Level.LOW, Vec(Level.LOW, i)
isinstance(i if j > 0 else x, float), type(i) is int
f"{'a'}{0.5:.0f}{1!r}" == s, "A".lower() == s, "a" + "b" == s
(n := i + 1) * n
""")
TUPLES = lines("""
(i, x) + (j,), (i,) * 2, (i, j, x)[1:], (i, j, x)[::-1]
(i, j, x)[j], len((i, j))
(i, j) < (j, i), (i, x) == (i, y), (i, j) >= (i,), (s, i) != ("a", 7)
Point(i, x).x + Point(y=j, x=1).y
Vec(i, j) + Vec(x, y), Vec(i, j) - (1, 2), (1, 2) - Vec(i, j), -Vec(i)
Vec(i, j) * 2, x * Vec(i, j, 1), Vec(i, j) * Vec(j, i), Vec(i, j) / 2
Vec(i, j) // j, Vec(x, y) % 3
Vec(i, j) + [1, 2]
Vec(x, y).length, Vec(i, j, 2).length, abs(Vec(i)), Vec(i, j).manhattan
Vec(x, y).unit(), Vec(i, j).limit(2), Vec(x, y, 1).limit(RATE)
Vec(i, j).dot((x, y)), Vec(i).y, Vec(i, j, x).z
Vec(i, j).turned(45 * j), Vec(x, y).turned(30 * i), Vec(i).turned(90)
Vec(i, j, 1).turned(45 * j), Vec(x, y, 1.0).turned(y)
Vec(i, j) == (7, 2), Vec(i, j) != Vec(x, y), bool(Vec(i, j))
Vec(*(i, j)), Vec((i, x)), Vec(round(c) for c in (x, y))
Vec([i, j]), Vec(*[c * 2 for c in (x, y)]), Vec([i for _ in range(3)])
Vec(*[i] * 2) + Vec(1, 1)
Vec(*(i + n for n in range(2)))
Vec(*map(abs, (i, j))), tuple(map(int, Vec(x, y)))
tuple([c + 1 for c in Vec(i, j)]), tuple(reversed((i, j)))
tuple(a * b for a, b in zip((i, j), (x, y)))
sum([Vec(i, j), Vec(x, y)], Vec(0, 0)), sum(Vec(i, n) for n in range(3))
max(Vec(i, j)), sum(Vec(x, y)), any(Vec(i, j)), sorted(Vec(i, j))
""")
SEQUENCES = lines("""
[n * n for n in range(i % 9)]
[n for n in range(i % 9, j, -2) if n if n != 3]
[n for n in (i, j, x) if n > 1], [w for w in WEIGHTS if w < x], [n for n in [i] if 0]
[(a, b) for a in range(3) for b in range(a) if a + b != i]
[[a * b for a in range(j % 4)] for b in range(2)]
[d for n in range(4) if (d := n * j) > 2]
[(n, w) for n, w in enumerate(WEIGHTS, j)]
[a * b for a, b in zip(WEIGHTS, range(i % 9))]
list(reversed(range(i % 5))), list(map(abs, [i, x])), list(filter(None, [i, j, x]))
sum(range(i % 9)), sum([x, y, 0.1], 0.2), sum([0.1] * 10), sum(n > 1 for n in (i, j)), sum([])
sum([1e100, x, -1e100]), sum([i, j], start=x)
any(n > 2 for n in [i, j]), all(n > 2 for n in [i, j]), any([]), all([])
min([i, j, x], key=abs), max([i, j], key=lambda n: -n), max([(i, 1), (j, 2)])
min(range(i % 3), default=None), max((n for n in [i, j] if n > 3), default=-1)
min(range(i % 3))
max(STEPS, key=lambda step: step[0] * x + step[1] * y), max(NEXT, key=lambda k: k == s)
max([(i, x), (j, y)], key=operator.itemgetter(1))
min([Vec(i, j), Vec(x, y)], key=operator.attrgetter("length"))
sorted([i, j, x, y, 1]), sorted([i, j, 3, -3], key=abs, reverse=True)
sorted([(j, x), (i, y), (j, y)])
[i, j, x, 4][j:], [i, j, x, 4][:-1], [i, j, x, 4][::-1], WEIGHTS[i:], WEIGHTS[1:j]
[i] + [x], [0] * (j % 5), 2 * [i, s], [*range(j % 3), x], WEIGHTS + [i]
[i, j] == [7, 2], [i] != [x], i in [j, 7], [i, j, 1].count(1), bool([n for n in range(j % 2)])
[i, j, 3].index(3), [i, j][j], len([i] * 3)
next((n for n in range(10) if n > i), None), next(iter([x, y]))
next(n for n in [i, j] if n > 2)
list(itertools.product((-1, 0, 1), repeat=2))[i]
[a * b for a, b in itertools.product(range(j % 4), [x, y])]
list(itertools.chain([i], range(j % 3), (x,)))
[(k, v == s) for k, v in NEXT.items()]
[v for v in NEXT.values()], [k for k in NEXT]
[n + i for n in ODD if n < 4], len(ODD)
[c == s for c in "abc"]
""")
FUNCTIONS = lines("""
clamp(x), clamp(i, -2, 2), clamp(x, high=y), scaled(i, by=x), scaled(x)
total(i, j, x), total(), total(*(i, j), unused=1)
mean(n * x for n in range(j % 5)), mean([i, j]), mean([])
fibonacci(i % 12), is_even(j % 9)
list(countdown(i % 6)), sum(countdown(j % 4))
explore(i, j, {}).get(2)
add_three(i), twice(x), halved(i)
ACTIONS[s](x), (clamp if i > 0 else scaled)(y)
(lambda a, b=j: a - b)(i)
""")
STATEMENTS = paragraphs("""
total = 0
for n in range(j % 6):
    total += x
return total

best, where = math.inf, None
for n, w in enumerate(WEIGHTS):
    if abs(w - x) < best:
        best, where = abs(w - x), n
return best, where

n, steps = i % 50 + 1, 0
while n != 1:
    n = n // 2 if n % 2 == 0 else 3 * n + 1
    steps += 1
    if steps > 10:
        break
else:
    steps = -steps
return steps

for a in range(4):
    if a == j:
        continue
    for b in range(4):
        if a * b == i:
            return a, b
        if b > a:
            break
else:
    return -1, a

if i > 3:
    found = x
return found

for n in range(j % 3):
    last = n
return last

a, (b, c) = i, (j, x)
a, b = b, a
[d, e] = [a, c]
f = g = d + e
return a, b, f, g

first, *rest = i, j, x
*most, last = [n for n in range(j % 4 + 1)]
return first, rest, most, last

a, b = [n for n in range(j % 4)]
return a + b

items = []
for n in range(40):
    items.append(n * j % 7)
items.sort(reverse=True)
items.insert(j, x)
items.remove(0)
del items[1]
items[0] += 1
items += [i]
items.extend(items[:2])
items.reverse()
return items.pop(), items.pop(0), items

items = [i]
alias, copy = items, items.copy()
push(alias, x)
return items, copy, alias is items

rows = [[0] * 3 for _ in range(2)]
rows[i % 2][j % 3] = x
return rows

queue, seen = [0], []
while queue:
    n = queue.pop(0)
    if n not in seen and len(seen) < 9:
        seen.append(n)
        queue += [(n + i) % 11, (n * j) % 11]
return seen

items = [1, 2]
for n in items:
    if len(items) < 6:
        items.append(n + j)
return items

items = [n for n in range(j % 5)]
squares, backwards = (n * n for n in items), reversed(items)
items.append(x)
return sum(squares), sum(backwards)

def shifted(n):
    return n + offset
offset = i
first = shifted(1)
offset = x
return first, shifted(1)

count = 0
def bump(by):
    nonlocal count
    count += by
for n in range(j % 4):
    bump(x)
return count

match s:
    case "a" | "b" if i > 0:
        return 1
    case "red":
        return 2.0
    case other:
        return other

match (i > 0, j):
    case (True, 2 | 3):
        return "stays"
    case (False, n) if n:
        return n
    case [_, _, _]:
        return "never"
return None

v: Vec = Vec(0, 0)
for step in STEPS:
    v += Vec(step) * x
v /= 2
return v

if DEBUG and i:
    print(f"{i}")
assert i >= 0, f"{i} is negative"
if j < 0:
    raise ValueError(f"{j} is negative")
return i

n = i
n -= 1; n *= 3; n //= 2; n %= 5; n **= 2; n <<= 1; n |= 1; n /= 2
return n
""")
COLLECTIONS = lines("""
len({n % 3 for n in range(i % 9)}), len(set([s, "a"]))
dict.fromkeys("ab", x).get(s), dict(zip("ab", (i, j)), c=y).get(s)
sum(n for n in {i, j, 1})
[(k, v) for k, v in {n % 3: n * x for n in range(i % 9)}.items()]
""") + paragraphs("""
counts = {}
for n in (i, j, 1, 7):
    counts[n] = counts.get(n, 0) + 1
return max(counts, key=counts.get), len(counts), 2 in counts, list(counts.values())

counts = {"a": 0, "b": 0}
counts[s] += 1
return counts["a"], counts["b"]

options = {"left": x, "right": y, "stay": 0.5}
return min(options, key=lambda k: options[k]), sum(options.values()), list(options.keys())

seen = set()
for n in range(300):
    seen.add((n * i % 101, j))
seen.discard((0, j))
return len(seen), (7, 2) in seen, bool(seen)

groups = {}
for n in range(6):
    groups.setdefault(n * j % 3, []).append(n)
return [groups[key] for key in groups]
""")
MISUSES = lines("""
list(zip([], i if j > 1 else (1,)))
sum([], s if j > 2 else x)
""")
# Each of these makes a long program, so each is compiled by itself.
OF_THE_LIBRARY = paragraphs("""
of_tuples = hash((3, -1, x, (y, ()))), hash(Vec(i, j)), hash(tuple(range(i % 5)))
return hash(i), hash(i > 0), hash(i * 2**59 + j), hash(j - 3), hash(x), hash(y), of_tuples

t = tuple(k % 3 for k in range(j % 9))
match t:
    case (_, last):
        i = last
return i, {(0, 1): 5}.get(t), t[1:] == (1,), t < (0, 2), len({u for u in [t, t[:2]]})

rows = defaultdict(lambda: [j] * 2)
for k in range(i % 9):
    rows[k % 2][1] += 1
return len(rows), 1 in rows, list(rows.keys())

c = Counter(k * k % 5 for k in range(i % 11))
c -= {1: j}
return [*c.most_common(j), (c.total(), c[3]), (len(list(c.elements())), len(c))]

q, total = deque(range(i % 8), maxlen=abs(j) + 9), 0
for k in range(40):
    q += [k, j]
    total += q.popleft() * k
q.rotate(i)
q.insert(-2, 77)
q.remove(j)
q.appendleft(9)
return list(q), total, q.maxlen, q[-1]

d = OrderedDict((k, x) for k in range(4))
d.move_to_end(i % 4)
return list(d)
""")
TABLES = {
    "misuses": MISUSES,
    "arithmetic": ARITHMETIC,
    "math": MATH,
    "choices": CHOICES,
    "tuples": TUPLES,
    "sequences": SEQUENCES,
    "functions": FUNCTIONS,
    "statements": STATEMENTS,
    "collections": COLLECTIONS,
    **{f"library {n}": [case] for n, case in enumerate(OF_THE_LIBRARY)},
}


@pytest.mark.parametrize("name", TABLES)
def test_both_tiers_give_pythons_answer(name):
    cases = TABLES[name]
    for start in range(0, len(cases), 8):  # LLVM's time grows faster than a program's size
        assert disagreements(cases[start : start + 8], ORDINARY, EXTREME, SHARED) == []


@pytest.mark.parametrize("name", TABLES)
def test_every_case_has_an_answer_for_some_input(name):
    expected = python_answers(TABLES[name], ORDINARY, SHARED)
    assert {case for (case, _), answer in expected.items() if answer != RAISED} == {*TABLES[name]}


# Each is worked out in machine code in a way of its own, and rounding shows only now and then.
DELICATE = lines("""
x ** 2, abs(x) ** 0.5, math.hypot(x, y), math.hypot(x, y, i)
x % y, x // y, x % 1, round(x, j % 7), round(i / 1000, 2), round(i, -1)
""")


def test_rounding_matches_to_the_last_bit():
    rng = random.Random(1)

    def real():
        return rng.uniform(-2, 2) * 10.0 ** rng.randint(-3, 3)

    inputs = [(rng.randint(-9999, 9999), n, real(), real(), "") for n in range(2000)]
    expected = python_answers(DELICATE, inputs)
    compiled = answers(DELICATE, inputs, "compiled")
    assert [pair for pair in expected if compiled[pair] != expected[pair]] == []
