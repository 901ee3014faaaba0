"""What does not compile still runs, and its refusal gives the line and another way."""

import pytest
from compiler.tiering import world_with

from sandbox import BehaviourError

HEADER = """\
import collections, enum, functools, heapq, itertools, math, operator, random, statistics, time
import numpy as np
from sandbox import Vec
from sandbox.compiler.runtime.markers import compiling
ARRAY, LIST, SEEN, CACHE = np.arange(3), [0, 1, 2], [], {}
LARGE, NUMBERED = {k: k for k in range(600)}, list(range(600))
RAGGED, PADDED = [[0] * (k + 1) for k in range(70)], [[0] * 70 for k in range(70)]
Point, Mood = collections.namedtuple("Point", "x y"), enum.IntEnum("Mood", "CALM WILD")
class Brain:
    size = _size = 3
    def think(self): return 1
brain, DICE = Brain(), random.Random(1)
@functools.cache
def cached(n): return n
def plain(n): return n
def count(*items): return len(items)
def count_list(items): return len(items)
def lazily(n): return (n * k for k in range(3))
def update(world): world.vars.walls = int(world.wall.sum())
def setup(world): world.vars.walls = 0
def init(me, world):
    me.state, me.home, me.seen, me.colour, me.glyph, me.native = "a", me.pos, 0, 0.5, "", False
def act(me, world):
    me.native, n, other = compiling(), me.id, world.agent(1 - me.id)
"""
# The last line of each is refused, with these words; and then it is written as they say.
REFUSALS = [
    ("print(n)", "me.log('seen', value=x)", "me.log('seen', value=n)"),
    ("print(*me.neighbours())", "me.log(", "for x in me.neighbours(): me.log('seen', value=x)"),
    ("random.seed(n)", "remove it", "pass"),
    ("x = random.randbytes(1)", "simpler draws", "x = random.getrandbits(8)"),
    ("x = random.Random(n).random()", "random.random()", "x = random.random()"),
    ("x = np.random.default_rng().random()", "me.random()", "x = me.random()"),
    ("x = DICE.random()", "me.random()", "x = me.random()"),
    ("random.shuffle(LIST)", "a local one", "x = list(LIST); random.shuffle(x)"),
    ("x = random.sample(LIST, 2, counts=LIST)", "repeat", "x = random.sample([1, 2, 2], 2)"),
    ("x = np.random.normal([0, 1])", "one for each", "x = [np.random.normal(k) for k in [0, 1]]"),
    ("x = np.random.randint(3, dtype=np.uint8)", "leave it out", "x = np.random.randint(3)"),
    ("x = np.median(ARRAY)", "simpler functions", "x = np.sort(ARRAY)[1]"),
    ("x = np.zeros(3, np.uint8)", "dtype=float", "x = np.zeros(3, dtype=float)"),
    ("x = ARRAY.sum(dtype=float)", "it takes (a, axis, keepdims)", "x = ARRAY.sum()"),
    ("x = ARRAY.sum(axis=-n)", "fixed number", "x = ARRAY.sum(axis=0)"),
    ("x = ARRAY.strides", "a loop", "x = ARRAY.shape"),
    ("x = np.array([other])", "use a list", "x = [other]"),
    ("x = math.prod(ARRAY)", ".tolist()", "x = math.prod(ARRAY.tolist())"),
    ("x = ARRAY / 2\nx **= 0.5", "a = a ** n", "x = (ARRAY / 2) ** 0.5"),
    ("ARRAY[0] = n", "a copy()", "x = ARRAY.copy()\nx[0] = n"),
    ("x = max([0], key=[n].__getitem__)", "in a lambda", "x = max([0], key=lambda i: [n][i])"),
    ("x = statistics.mean([n])", "sum(), len()", "x = sum([n]) / len([n])"),
    ("x = time.time()", "world.tick", "x = world.tick"),
    ("x = collections.ChainMap({n: 1})", "plain list or dict", "x = {n: 1}"),
    ("x = hash('ab'[n])", "number the strings", "x = hash(n)"),
    ("heapq.heappush([], n)", "min()", "x = [(n, other)]\nx.remove(min(x))"),
    ("x = cached(n)", "without the decorator", "x = plain(n)"),
    ("x = functools.partial(plain, n)", "a lambda", "x = (lambda: plain(n))()"),
    ("x = functools.reduce(max, [n])", "a loop", "x = 0\nfor k in [n]: x = max(x, k)"),
    ("x = itertools.pairwise([n])", "comprehension", "x = [p for p in zip([n], [n][1:])]"),
    ("x = operator.add(n, 1)", "operator itself", "x = n + 1"),
    ("x = frozenset([n])", "set()", "x = set([n])"),
    ("x = brain.think()", "plain functions", "x = plain(1)"),
    ("x = Brain()", "namedtuple", "x = Point(n, 1).x"),
    ("brain.last = n", "world.vars", "world.vars.last = n"),
    ("x = Point(n, 1)._replace(y=2)", "namedtuple's class", "x = Point(Point(n, 1).x, 2)"),
    ("me.glyph = str(n)", "fixed strings", "me.glyph = ('0', '1')[n]"),
    ("me.glyph = chr(48 + n)", "index a fixed string", "me.glyph = '0123456789'[n]"),
    ("x = ord(me.state)", "fixed dict", "x = {'a': 97, 'b': 98}[me.state]"),
    ("x = int(me.state, 16)", "fixed dict", "x = {'a': 10, 'b': 11}[me.state]"),
    ("me.colour = f'#{n:06x}'", "fixed strings", "me.colour = ('#000000', '#000001')[n]"),
    ("x = me.state + 'b'", "among fixed", "x = 'ab' if me.state == 'a' else 'bb'"),
    ("x = me.state.startswith('a')", "`in` a tuple", "x = me.state in ('a', 'ab')"),
    ("x = 'a' in me.state", "compare with ==", "x = me.state == 'a'"),
    ("x = me.state[0]", "fixed dict", "x = {'a': 'a', 'bc': 'b'}[me.state]"),
    ("x = me.state[:1]", "fixed dict", "x = {'a': 'a', 'bc': 'b'}[me.state]"),
    ("x = len(me.state)", "fixed dict", "x = {'a': 1, 'bc': 2}[me.state]"),
    ("x = list(me.state)", "fixed dict", "x = list({'a': ('a',), 'bc': ('b', 'c')}[me.state])"),
    ("x = me.pos[:n]", "list()", "x = list(me.pos)[:n]"),
    ("x = LIST[:n]; x[:1] = []", "new list", "x = LIST[:n]; x = x[1:]"),
    (
        "x = sorted([me.state, 'b'])",
        "number the strings",
        "x = sorted([me.state, 'b'], key={'a': 0, 'b': 1}.get)",
    ),
    (
        "for x in {me.state, 'b'}: pass",
        "list or dict",
        "for x in dict.fromkeys([me.state, 'b']): pass",
    ),
    ("x = [n] < [1]", "tuples", "x = (n,) < (1,)"),
    ("x = {n} <= {1}", "all(", "x = all(k in {1} for k in {n})"),
    ("x = {n} == {1}", "len()", "x = len({n}) == len({1}) and all(k in {1} for k in {n})"),
    ("x = {n} | {1}", "comprehension", "x = {k for each in ({n}, {1}) for k in each}"),
    ("x = {**{n: 1}}", ".update()", "x = {}\nx.update({n: 1})"),
    ("me.log('saw', **{'n': n})", "name each", "me.log('saw', n=n)"),
    ("other.state += 'b'", "count with a number", "other.seen += 1"),
    ("other.colour += 0.1", "a field", "other.seen += 1; me.colour = me.seen / 10"),
    ("me.log('saw', all=[n])", "log numbers", "for k in [n]: me.log('saw', one=k)"),
    ("SEEN.append(n)", "use a local one", "seen = []\nseen.append(n)"),
    ("CACHE[n] = 1", "fields, layers or world.vars", "me.seen = 1"),
    ("x = LARGE[n]", "index a list", "x = NUMBERED[n]"),
    ("x = RAGGED[n][0]", "pad them", "x = PADDED[n][0]"),
    ("x = world.wall.sum()", "setup(world) and update(world)", "x = world.vars.walls"),
    ("x = getattr(world.vars, 'walls', 0)", "setup(world)", "x = world.vars.walls"),
    ("x = getattr(me, ('id', 'seen')[n])", "`if`", "x = me.seen if n else me.id"),
    ("x = type(other) == type(me)", ".kind", "x = other.kind == me.kind"),
    ("x = (n, *me.neighbours())", "[*items]", "x = [n, *me.neighbours()]"),
    ("x = count(*me.neighbours())", "drop the `*`", "x = count_list(me.neighbours())"),
    ("x = zip(*[(k, n) for k in range(n)])", "a column", "x = [row[0] for row in [(n, n)]]"),
    (
        "g = iter([n, n])\nx = next(g)\ny = next(g)",
        ".pop(0)",
        "g = [n, n]\nx = g.pop(0)\ny = g.pop(0)",
    ),
    (
        "g = iter([n])\nx = [k for _ in range(n) for k in g]",
        "make it a list",
        "g = [n]\nx = [k for _ in range(n) for k in g]",
    ),
    ("x = bool({n: 1}.keys())", "make it a list", "x = bool(list({n: 1}.keys()))"),
    ("x = list(zip({n: 1}, [1]))", "list()", "x = list(zip(list({n: 1}), [1]))"),
    ("x = list(map(min, [n], [1]))", "zip()", "x = [min(a, b) for a, b in zip([n], [1])]"),
    ("x = operator.attrgetter('pos.x')(me)", "a lambda", "x = (lambda a: a.pos.x)(me)"),
    ("x = [n]\nx *= 2", "new list", "x = [n]\nx = x * 2"),
    ("x = [n, n]\ndel x[0], x[0]", "own `del`", "x = [n, n]\ndel x[0]\ndel x[0]"),
    ("x = [n]\ndel x[:1]", "new list", "x = [n]\nx = x[1:]"),
    ("x = len({n: 1}.keys())", "make it a list", "x = len(list({n: 1}.keys()))"),
    ("x = {n: 1}.keys() & {1}", "comprehension", "x = {k for k in {n: 1} if k in {1}}"),
    ("x = ()\nfor k in range(n): x += (k,)", "grow a list", "x = []\nfor k in range(n): x += [k]"),
    (
        "x = world.tick < 0 and n in Mood",
        "tuple of its members",
        "y = n in tuple(Mood) or Mood['CALM'] == n",
    ),
    ("x = n is n + 0", "use ==", "x = n == n + 0"),
    ("import math", "top of the file", "x = math.pi"),
    ("with memoryview(b''): pass", "update(world)", "x = world.vars.walls"),
    ("x = brain._size", "rename it", "x = brain.size"),
    ("x = me._row", "if it is your own", "x = me.id"),
    ("x = vars(brain)", "write it out", "x = {'size': brain.size}"),
]


def program(lines):
    return HEADER + "".join(f"    {line}\n" for line in lines.splitlines())


def refusal_of(source):
    with pytest.raises(BehaviourError) as caught:
        world_with(source, "compiled", count=2).step()
    return caught.value


@pytest.mark.parametrize(("lines", "words"), [each[:2] for each in REFUSALS])
def test_a_refusal_names_the_line_and_a_way_round(lines, words):
    source = program(lines)
    refusal = refusal_of(source)
    assert words in refusal.message
    assert refusal.line == source.count("\n")
    world = world_with(source, "auto", count=2)
    world.step()
    assert (world.tick, world.errors) == (1, [])


@pytest.mark.parametrize("first", range(0, len(REFUSALS), 6))
def test_each_way_round_works_and_compiles(first):
    """A few to a world, which is quicker than one each or all in one."""
    source = program("\n".join(each[2] for each in REFUSALS[first : first + 6]))
    world = world_with(source, "compiled", count=2, layers={"scent": {}})
    world.step(2)
    assert world.agents().native.all()


def test_try_is_refused_at_its_first_line():
    refusal = refusal_of(program("try:\n    x = 1 / n\nexcept ZeroDivisionError:\n    x = 0"))
    assert (refusal.line, "`if`" in refusal.message) == (HEADER.count("\n") + 1, True)


def test_a_refusal_inside_a_helper_names_the_helpers_line():
    refusal = refusal_of(program("x = sum(lazily(n))"))
    assert HEADER.splitlines()[refusal.line - 1].startswith("def lazily")
    assert "return a list" in refusal.message


def test_code_that_multiplies_when_inlined_is_refused():
    helpers = [f"def f{n}(x): return f{n + 1}(x) + f{n + 1}(x + 1)" for n in range(40)]
    source = "\n".join([*helpers, "def f40(x): return x", "def act(me, world): f0(me.id)"])
    assert "too much code" in refusal_of(source).message


def test_a_table_that_keeps_changing_is_not_compiled_again_and_again():
    source = """
        TOTALS = [0]
        def act(me, world):
            me.seen = TOTALS[0]
        def update(world):
            TOTALS[0] += 1
    """
    with pytest.raises(BehaviourError, match=r"world\.vars"):
        world_with(source, "compiled").step(20)
    world = world_with(source, "auto")
    world.step(20)
    assert (world.agent(0).seen, world.errors) == (19, [])


def test_printing_that_is_switched_off_compiles_and_can_be_switched_on(capsys):
    source = "DEBUG = False\ndef act(me, world):\n    if DEBUG: print(f'at tick {world.tick}')"
    world = world_with(source, "compiled")
    world.step()
    world.params("bug").DEBUG = True
    world.step()
    assert capsys.readouterr().out == "at tick 1\n"
