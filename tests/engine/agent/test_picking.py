"""`sample`, `shuffled`, weighted `choice`, `poisson` and `exponential`, and fields so named."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from making import both_tiers, either_tier, failure, values, world_with

import sandbox

ACT = "def act(me, world):\n    "
NATIVE = "from sandbox.compiler.runtime.markers import compiling\n"


def drawn(lines, count, top=""):
    """The agents after a tick, which machine code ran to the same bits as the interpreter."""
    code = NATIVE + top + "\n" + ACT + "\n    ".join([*lines, "me.native = compiling()"])
    worlds = [
        world_with(code, count=count, tier=tier, occupancy="multi", threads=2)
        for tier in ("compiled", "interpreted")
    ]
    for world in worlds:
        world.step()
        assert world.agents().native.all() == (world is worlds[0])
        world.agents().native = True
    assert worlds[0].digest() == worlds[1].digest()
    return worlds[0].agents()


def assert_fits(found, chances):
    """Pearson's test, at about 0.01%. Rare outcomes count as one."""
    assert all(chances.get(each, 0) > 0 for each in set(found))
    seen, expected = Counter(found), {k: p * len(found) for k, p in chances.items()}
    cells = [(seen[k], e) for k, e in expected.items() if e >= 5]
    rest = len(found) - sum(e for _, e in cells)
    cells += [(len(found) - sum(o for o, _ in cells), max(rest, 1))] if rest > 1e-6 else []
    assert sum((o - e) ** 2 / e for o, e in cells) < len(cells) + 6 * math.sqrt(len(cells)) + 8


def test_every_order_and_every_sample_is_as_likely():
    bugs = drawn(
        [
            "a, b, c, d = me.shuffled(range(4))",
            "me.order = a * 1000 + b * 100 + c * 10 + d",
            "a, b = me.sample([0, 1, 2, 3, 4], 2)",
            "me.pair = a * 10 + b",
            "a, b, c = me.sample((0, 1, 2), 7)",
            "me.few = a * 100 + b * 10 + c",
            "me.long = len(set(me.sample(range(90), 40))) + len(set(me.sample(range(9), 8)))",
            "me.none = len(me.sample([], 3)) + len(me.sample([1], 0)) + len(me.shuffled(()))",
            "me.pick = me.choice('abcde', weights=[0, 1, 2.5, True, 0])",
        ],
        4000,
    )
    for name, total, length in (("order", 4, 4), ("pair", 5, 2), ("few", 3, 3)):
        ways = [int("".join(map(str, p))) for p in itertools.permutations(range(total), length)]
        assert_fits(getattr(bugs, name).tolist(), dict.fromkeys(ways, 1 / len(ways)))
    assert_fits(bugs.pick.tolist(), {"b": 1 / 4.5, "c": 2.5 / 4.5, "d": 1 / 4.5})
    assert not bugs.none.any() and (bugs.long == 48).all()


def test_poisson_and_exponential_have_their_distributions():
    means = [0.001, 0.7, 9.99, 10, 37.5, 900]
    lines = [f"me.k{i} = me.poisson({mean})" for i, mean in enumerate(means)]
    lines += ["me.vast, me.vaster = me.poisson(1e9), me.poisson(10**17)"]
    lines += ["me.never, me.at_once, me.wait = me.poisson(0), me.exponential(0), me.exponential(4)"]
    bugs = drawn(lines, 10_000)
    for i, mean in enumerate(means):
        chances = {k: math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(1200)}
        assert_fits(getattr(bugs, f"k{i}").tolist(), chances)
    shares = [[1 - math.exp(-x / 4) for x in bugs.wait.tolist()]]
    for found, mean in ((bugs.vast, 1e9), (bugs.vaster, 1e17)):  # as good as normal
        shares += [[(1 + math.erf((k - mean) / math.sqrt(2 * mean))) / 2 for k in found.tolist()]]
    for each in shares:
        assert abs(np.sort(each) - np.arange(10_000) / 10_000).max() < 0.02  # Kolmogorov's, at 0.1%
    assert 2 <= bugs.k0.sum() <= 22 and not bugs.never.any() and not bugs.at_once.any()


def test_any_collection_gives_what_a_list_of_its_items_does():
    top = "TABLE = {3: 3, 4: 4, 5: 5, 6: 6}\nFIXED = {6, 5, 4, 3}"
    forms = ["[3, 4, 5, 6]", "(3, 4, 5, 6)", "range(3, 7)", "{6, 4, 5, 3}", "FIXED", "TABLE"]
    forms += ["TABLE.keys()", "{k: k for k in range(3, 7)}.values()", "(k + 3 for k in range(4))"]
    found = set()
    for form in forms:
        weights = form if "(" in form else "[3, 4, 5, 6]"  # a set or dict is refused
        picks = f"*me.sample({form}, 3), *me.shuffled({form}), me.choice({form}, {weights})"
        bugs = drawn([f"me.x = sum(k * 7**i for i, k in enumerate([{picks}]))"], 9, top)
        found.add(tuple(bugs.x.tolist()))
    assert len(found) == 1 and len(set(*found)) == 9


def test_agents_are_picked_too():
    lines = [
        "near = me.within(20)",
        "me.some = len({each.id for each in me.sample(near, 3)})",
        "me.all = sorted(me.shuffled(near)) == near",
        "me.odd = me.choice(near, weights=(each.id % 2 for each in near)).id % 2",
    ]
    bugs = drawn(lines, 12)
    assert (bugs.some == 3).all() and bugs.all.all() and bugs.odd.all()


def test_a_sequence_is_only_indexed():
    code = """
        from collections.abc import Sequence
        class Evens(Sequence):
            def __len__(self): return 10**15
            def __getitem__(self, i): return 2 * i
            def __iter__(self): raise AssertionError("it was copied")
        def act(me, world):
            me.x = sum([me.choice(Evens()), *me.sample(Evens(), 3)])
    """
    world = world_with(code, count=5)
    world.step()
    evens = "range(0, 2 * 10**15, 2)"
    same = drawn([f"me.x = sum([me.choice({evens}), *me.sample({evens}, 3)])"], 5)
    assert values(world, "x") == same.x.tolist()


@either_tier
@pytest.mark.parametrize(
    "call, words",
    [
        ("me.sample(3, [1, 2])", "the items come first"),
        ("me.shuffled(me)", "the items come first"),
        ("me.sample([1, 2], -1)", "whole number from 0 for n, not -1"),
        ("me.sample([1, 2], 1.5)", "not 1.5"),
        ("me.sample([1, 2])", "it is me.sample(items, n)"),
        ("me.choice([], [])", "nothing to choose from"),
        ("me.choice([1, 2], [1])", "2 items and 1 weights"),
        ("me.choice([1, 2], [2, -1])", "0 or more, not -1"),
        ("me.choice([1, 2], [1, math.nan])", "not nan"),
        ("me.choice([1, 2], 'ab')", "not 'a'"),
        ("me.choice([1, 2], [0, 0])", "add up to 0"),
        ("me.choice([1, 2], [1, math.inf])", "add up to inf"),
        ("me.choice([1, 2], {1: 5, 2: 0})", "not a dict"),
        ("me.choice([1, 2], lambda k: k)", "not a function"),
        ("me.poisson(-1)", "a mean from 0 to 9.2e18, not -1"),
        ("me.poisson(math.inf)", "not inf"),
        ("me.poisson(None)", "not None"),
        ("me.exponential(math.nan)", "a finite mean of 0 or more, not nan"),
        ("me.exponential('2')", "not '2'"),
        ("me.nearest().sample([1], 1)", "only `me` has sample"),
        ("world.poisson(1)", "that is me.poisson"),
        ("me.poison(1)", "did you mean 'poisson'"),
        ("me.shuffle([1])", "me.shuffled(items)"),
    ],
)
def test_a_wrong_call_is_explained_at_its_line(tier, call, words):
    error = failure(world_with(f"import math\n{ACT}{call}", count=2, tier=tier))
    assert error.line == 3 and words in error.message


def test_they_are_there_from_python():
    world = world_with(ACT + "pass", count=4)
    bug = world.agent(0)
    assert sorted(bug.sample(world.agents(), 9)) == list(world.agents())
    assert bug.choice(np.arange(3), np.array([0, 0, 1])) == 2 and bug.poisson(np.int64(0)) == 0
    assert {"sample", "shuffled", "poisson", "exponential"} < set(dir(bug))


@both_tiers
@pytest.mark.parametrize("name", ["sample", "shuffled", "poisson", "exponential"])
def test_a_field_of_that_name_wins(tier, name):
    code = f"""
        import random
        import numpy as np
        def act(me, world):
            me.{name} = getattr(me, {name!r}, 0) + 1
            if world.tick:
                me.nearest().{name} += 100
            me.x = random.sample([5], 1)[0] + np.random.poisson(0) + np.random.exponential(0)
    """
    world = world_with(code, count=2, tier=tier)
    world.step()
    assert values(world, name) == [1, 1]
    world.step()
    setattr(world.agent(0), name, 7)
    world.save("fields.npz")
    for each in (world, sandbox.load("fields.npz")):
        assert (values(each, name), values(each, "x")) == ([7, 102], [5, 5])
        assert getattr(each.agent(1), name) == each.table("agents", "pandas")[name][1] == 102
    calling = world_with(f"{ACT}me.{name} = 1\n    me.{name}(1)", count=1)
    assert "rename the field" in failure(calling).message


@both_tiers
def test_asking_for_such_a_field_does_not_find_the_call(tier):
    asking = "me.has, me.got = hasattr(me, 'sample'), getattr(me.nearest(), 'sample', -1)"
    world = world_with(ACT + asking, count=2, tier=tier)
    for expected in ([False, -1], [True, 5]):
        world.step(2)
        assert values(world, "has")[:1] + values(world, "got")[:1] == expected
        world.agents().sample = 5
