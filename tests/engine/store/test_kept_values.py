"""A field gives back what was stored, or refuses it at that line."""

import collections
import enum
import json

import numpy as np
import pytest
from making import failure, save, world_with

import sandbox

TOP = """
import collections, dataclasses, enum, functools, http, math, random, typing
from collections import Counter, OrderedDict, defaultdict, deque
import numpy as np
from sandbox import Vec
class Mood(enum.Enum):
    CALM = 1
    WILD = 2
class Fox:
    Mood = enum.IntEnum("Mood", "CALM", qualname="Fox.Mood")
    SIZE = 2
Can = enum.IntFlag("Can", "RUN SWIM")
Pair = collections.namedtuple("Pair", "a b")
class Memory(typing.NamedTuple):
    at: Vec
    mood: Mood = Mood.CALM
@dataclasses.dataclass
class Genes:
    size: int = 0
class Bag(list): ...
class Count(int): ...
N, MOVES, SEEN = 3, ["left", "right"], []
def row(): return [0.0] * N
def tree(): return defaultdict(tree)
def see(): SEEN.append(1)
"""
LINE = TOP.count("\n") + 1
KEPT = [
    "[Mood.WILD, Fox.Mood.CALM, Can(0), Can(3), Can(9), http.HTTPStatus.OK]",
    "{Mood.CALM: {Mood.WILD}}",
    "Pair(1, [Pair(2, 3)])",
    "Memory(Vec(1, 2))",
    "deque([1, 2, 3], maxlen=2)",
    "[deque(), Counter('aab'), OrderedDict(b=1, a=2)]",
    "Counter({(1, 2): 3})",
    "[defaultdict(cls) for cls in (int, float, list, set, Counter, deque, None)]",
    "np.arange(4)",
    "np.eye(2, dtype=np.float32).T",
    "np.zeros((2, 0, 3), bool)",
    "[np.array([1, 2], np.uint8), np.array(1.5)]",
]
FACTORIES = [
    "row",
    "lambda: np.zeros(N + 1)",
    "lambda: {move: math.inf for move in MOVES}",
    "lambda: [Mood.CALM] * len(MOVES) * Fox.SIZE",
    "lambda: defaultdict(float)",
    "lambda: deque(maxlen=N)",
    "functools.partial(list, [1, 2])",
]
REFUSED = {
    "Bag()": "class Bag cannot be stored, since it would come back as a plain list",
    "Count(1)": "as a plain int",
    "{1: [Count(1)]}": "as a plain int",
    "np.ma.zeros(4)": "store np.array() of it",
    "Genes()": "the dataclass Genes cannot be stored; make it a NamedTuple",
    "np.array(['a', 'b'])": "an array of strings cannot",
    "[np.zeros(4, object)]": "an array of objects cannot",
    "np.zeros(4, complex)": "an array of complex128 cannot",
    "Mood": "a class cannot",
    "[enum.Enum('Local', 'A').A]": "define Local at the top of a file",
    "defaultdict(lambda: me.random())": "`me` may vary; use a dict and write d.setdefault",
    "defaultdict(random.random)": "may vary",
    "defaultdict(lambda: random.random())": "may vary",
    "defaultdict(lambda: np.random.rand(4))": "may vary",
    "defaultdict(lambda: len(SEEN))": "`SEEN` may vary",
    "defaultdict([].copy)": "may vary",
    "tree()": "write out each level",
}


def test_values_come_back_as_they_were_stored_also_from_a_snapshot():
    made = f"lambda: [{', '.join(KEPT)}]"
    code = f"""{TOP}made = {made}
def init(me, world):
    for i, value in enumerate(made()):
        setattr(me, f"f{{i}}", value)
def act(me, world):
    for i, value in enumerate(made()):
        kept = getattr(me, f"f{{i}}")
        assert kept.__class__ is value.__class__ and repr(kept) == repr(value), (kept, value)
    assert me.f0[0] is Mood.WILD and me.f0[1] is Fox.Mood.CALM and me.f2.b[0].__class__ is Pair
"""
    world = world_with(code, count=2)
    world.step()
    world.save("kept.npz")
    for each in (world, opened := sandbox.load("kept.npz")):
        each.step()
    assert opened.digest() == world.digest()
    table = json.loads(json.dumps(world.agents().table()))
    assert (table["f1"][0], table["f4"][0]) == ({"CALM": ["WILD"]}, [2, 3])
    assert table["f9"][0] == [[1, 0], [0, 1]]


def test_a_defaultdict_gives_a_fresh_copy_of_its_default():
    code = f"""{TOP}factories = [{", ".join(FACTORIES)}]
def init(me, world):
    me.tables = [defaultdict(each) for each in factories]
def act(me, world):
    for table, factory in zip(me.tables, factories):
        assert repr(table[world.tick]) == repr(factory())
        assert table[world.tick] is not table[-1]
"""
    world = world_with(code, count=1)
    world.step(2)
    assert [len(table) for table in world.agents()[0].tables] == [3] * len(FACTORIES)


@pytest.mark.parametrize(("value", "words"), REFUSED.items())
def test_what_cannot_be_kept_is_refused_at_its_line(value, words):
    error = failure(world_with(f"{TOP}def act(me, world):\n    me.x = {value}\n    pass", count=1))
    assert words in error.message
    assert error.line == LINE


def test_a_small_array_is_a_vec_and_each_row_of_a_large_one_is_an_array():
    bugs = world_with("def act(me, world): pass", count=2).agents("bug")
    bugs[0].small, bugs.large = np.ones(3), np.arange(8).reshape(2, 4)
    assert isinstance(bugs[0].small, sandbox.Vec)
    assert (bugs[1].large @ np.ones(4), bugs[1].large.dtype) == (22, np.int64)


def test_a_namedtuple_whose_fields_have_changed_is_kept_as_it_was():
    code = "import collections\nP = collections.namedtuple('P', '{}')\n"
    code += "def init(me, world): me.p = P(*range(len(P._fields)))\n"
    code += "def act(me, world): me.own = me.p.__class__ is P"
    world = world_with(code.format("a b"), count=1)
    save(world, code.format("a b c"))
    world.step()
    bug = world.agents()[0]
    assert (bug.p._asdict(), bug.own) == ({"a": 0, "b": 1}, False)
    assert any("P now has (a, b, c)" in notice for notice in world.notices)
    save(world, code.format("a b"))
    world.step()
    assert bug.own


def test_format_1_flattens_and_refuses_as_it_did():
    world = world_with("def act(me, world): pass", count=1)
    world._engine.semantics = 1
    bug, level = world.agents()[0], enum.IntEnum("Level", "LOW").LOW
    pair = collections.namedtuple("Pair", "a b")(level, 2)
    bug.level, bug.things = level, [collections.Counter("a"), pair]
    assert repr((bug.level, bug.things)) == "(1, [{'a': 1}, (1, 2)])"
    for value in (collections.deque(), np.zeros(4), enum.Enum("Mood", "CALM").CALM):
        for stored in (value, [value]):
            with pytest.raises(sandbox.SandboxError, match="cannot be stored"):
                bug.other = stored
