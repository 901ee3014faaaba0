"""`*` in a call, on things whose length is known only at run time."""

from compiler.tiering import assert_tiers_agree, disagreements

SHARED = """
from collections import namedtuple
Point = namedtuple("Point", "x y", defaults=[9])
def blend(a, b=10, c=100): return a + 2 * b + 3 * c
"""
CASES = [
    "max(*range(i))",
    "min(j, *[x] * i, 2)",
    "max(*[(k, j) for k in range(i)], key=sum)",
    "math.hypot(*[x] * i)",
    "math.gcd(12, *(6 * k for k in range(i)))",
    "math.atan2(*[x] * i)",
    "list(range(*[k + j for k in range(i)]))",
    "list(itertools.chain(*[[j, x]] * i))",
    "blend(*[j] * i)",
    "blend(x, *{k for k in range(i)}, c=j)",
    "(lambda a, b=1: a - b)(*[j] * i)",
    "Point(*[j] * i)",
    "Vec(x, *[j] * i)",
]


def test_a_call_gives_what_python_gives_or_raises_as_it_does():
    inputs = [(i, 3, 1.5, 0.0, "a") for i in range(5)]
    assert disagreements(CASES, inputs, shared=SHARED) == []


def test_claiming_any_number_of_things():
    source = """
        def init(me, world):
            me.wins = 0
        def sense(me, world):
            places, way = world.adjacent(me.pos), (me.id + world.tick) % 6
            if way == 0: me.claim(me.pos, *places, priority=me.id)
            if way == 1: me.claim(*places, *me.neighbours(), me.nearest())
            if way == 2: me.claim(*(place for place in places if world.free(place)))
            if way == 3: me.claim(*set(places))
            if way == 4: me.claim(*(world.path(me.pos, (0, 0)) or ()))
            if way == 5: me.claim(*places)
        def act(me, world):
            me.wins += sum(me.won(place) for place in world.surrounding(me.pos, exclude=False))
    """
    assert_tiers_agree({"bug": source}, size=[12, 12], kinds={"bug": {"count": 24}})
