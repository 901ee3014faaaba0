"""In agents' code, `random` and `numpy.random` draw from the agent's own stream."""

import random
import threading
from pathlib import Path

import numpy as np
import pytest
from api.garden import digests
from compiler.watching import Watch
from engine.agent.test_picking import ACT, drawn
from making import both_tiers, either_tier, failure, values, world_with, write

import sandbox

IMPORTS = "import random\nimport numpy as np\n"
HELPERS = """
TABLE = {1: 0.5, 2: 0, 3: 4}
def number(digits):
    return sum(int(digit) * 10**i for i, digit in enumerate(digits))
def after(shuffle):
    items = [1, 2, 3]
    shuffle(items)
    return number(items)
"""
PYTHONS = """
    random() ; uniform(5, b=-1) ; randint(-1, 2) ; randint(0, 3 * 10**17) ; randrange(3)
    randrange(10, 0, -4) ; randrange(1, 8, step=3) ; getrandbits(2) ; getrandbits(45) ; gauss()
    choice(range(2, 5)) ; choices((1, 2, 3))[0] ; choices(list(TABLE), TABLE.values(), k=2)[1]
    choices([1, 2, 3], cum_weights=[1, 1, 4])[0] ; sample([1, 2, 3, 4], k=3)[2] ; gauss(3, -2)
    normalvariate(mu=1, sigma=2) ; lognormvariate(1, 0.5) ; expovariate(4) ; expovariate(-4)
    triangular() ; triangular(2, 9, 3) ; triangular(9, 2, 3) ; triangular(2, 2, 2)
    gammavariate(0.3, 2) ; gammavariate(5, 2) ; betavariate(0.5, 3) ; paretovariate(3)
    weibullvariate(2, 1.5) ; vonmisesvariate(1, 4) ; vonmisesvariate(1, 0)
"""
NUMPYS = """
    random() ; rand() ; random_sample() ; ranf() ; sample() ; randn() ; standard_normal()
    uniform(high=3) ; uniform(4, 2) ; normal(3, scale=2) ; lognormal(1, 0.5) ; randint(3)
    randint(-1, 2) ; randint(0, 3.0) ; choice(3) ; choice([4, 6, 9], p=(0.2, 0, 0.8)) ; poisson()
    poisson(40) ; exponential(4) ; standard_exponential() ; binomial(9, 0.3) ; binomial(30, 0.9)
    binomial(21, 0.5) ; binomial(500, 0.8) ; binomial(10**12, 0.4) ; binomial(10**12, 1e-12)
    binomial(5, 1) ; binomial(0, 0.5) ; geometric(0.3) ; geometric(1) ; gamma(2, 3) ; beta(2, 0.7)
    standard_gamma(0.1) ; chisquare(3) ; triangular(2, 3, 9) ; vonmises(3, 2) ; laplace(1, 2)
    rayleigh(2) ; pareto(3) ; weibull(2) ; standard_cauchy() ; standard_t(1.5) ; logistic(1, 2)
    gumbel(1, 2) ; power(3) ; wald(2, 0.7) ; negative_binomial(2.5, 0.3) ; zipf(2.5) ; zipf(1.2)
"""


def calls(module, table):
    return [f"{module}.{call.strip()}" for call in table.strip().replace("\n", ";").split(";")]


USUAL = {
    "random": [*calls("random", PYTHONS), "after(random.shuffle)"],
    "numpy": [
        *calls("np.random", NUMPYS),
        "after(np.random.shuffle)",
        "number(list(np.random.permutation(3)))",
        "number([k for k in np.random.permutation([4, 5, 6])])",
    ],
}
if hasattr(random, "binomialvariate"):
    USUAL["random"].append("random.binomialvariate(40, p=0.6)")
UNUSUAL = [
    *("random.randbytes(3)[1]", "random.sample([1, 2], 2, counts=[3, 1])[0]"),
    *("random.choice(np.arange(99))", "random.getrandbits(2000) % 99", "random.Random().random()"),
    *("np.random.randn(4, 4)[1, 2]", "np.random.normal([0, 9])[1]", "np.random.f(2, 3)"),
    *("np.random.choice(99, 3, replace=False)[2]", "np.random.dirichlet([1, 2])[0]"),
    *("(np.random.permutation(99) * 2)[0]", "np.random.ranf(2)[0]", "np.random.mtrand.rand()"),
    *("np.random.default_rng().random()", "np.random.RandomState().rand()"),
    "np.random.Generator(np.random.Philox()).random()",
]


def assert_like_the_librarys(expressions, bugs):
    """Kolmogorov and Smirnov's test for two samples, at 0.01%."""
    names, count, unlike = {}, len(bugs), []
    exec(IMPORTS + HELPERS, names)
    random.seed(1)
    np.random.seed(1)
    for i, text in enumerate(expressions):
        ours = np.sort(np.array(getattr(bugs, f"x{i}")))
        theirs = np.sort(eval(f"[{text} for _ in range({count})]", names))
        points = np.concatenate([ours, theirs])
        gap = abs(ours.searchsorted(points, "right") - theirs.searchsorted(points, "right")).max()
        if gap > 2.23 * (2 * count) ** 0.5 or (ours.dtype.kind == "f") != (
            theirs.dtype.kind == "f"
        ):
            unlike.append(text)
    assert unlike == []


def storing(expressions):
    return [f"me.x{i} = {text}" for i, text in enumerate(expressions)]


@pytest.mark.parametrize("expressions", USUAL.values(), ids=USUAL)
def test_the_usual_calls_compile_and_have_the_librarys_distributions(expressions):
    assert_like_the_librarys(expressions, drawn(storing(expressions), 3000, IMPORTS + HELPERS))


def test_unusual_calls_are_each_agents_own_too():
    code = IMPORTS + ACT + "\n    ".join(storing(UNUSUAL))
    many, few = (world_with(code, count=150, occupancy="multi", tier="auto") for _ in range(2))
    few.remove(few.agents()[:140])
    many.step()
    few.step()
    assert_like_the_librarys(UNUSUAL, many.agents())
    for i, text in enumerate(UNUSUAL):
        assert values(many, f"x{i}")[140:] == values(few, f"x{i}"), text


def own_draws(count=5):
    """What `me.random()` gives first in the first tick."""
    world = world_with(ACT + "me.x = me.random()", count=count)
    world.step()
    return values(world, "x")


SPELLINGS = [
    ("import random", "random.random()"),
    ("import random as r", "r.uniform(*(0, 1))"),
    ("from random import random", "random()"),
    ("from random import *", "uniform(0, 1)"),
    ("import numpy", "numpy.random.rand()"),
    ("import numpy.random", "numpy.random.rand()"),
    ("import numpy.random as r", "r.rand()"),
    ("import numpy.linalg", "numpy.random.rand()"),
    ("from numpy import random", "random.random()"),
    ("from numpy.random import rand as roll", "roll()"),
    ("from noisy import roll", "roll()"),
    ("import noisy", "noisy.deep(3)"),
    ("import random\nWAYS = {'a': random.random}", "WAYS['a']()"),
]
INTERPRETED_SPELLINGS = [
    ("def late():\n    import random\n    return random.random()", "late()"),
    ("def late():\n    import noisy\n    return noisy.roll()", "late()"),
    ("", "__import__('ran' + 'dom').random()"),
    ("import random\nclass Die:\n    roll = random.random", "Die().roll()"),
]
NOISY = """
import random
from numpy.random import rand as roll
NOISE = random.random()
def deep(n):
    return deep(n - 1) if n else random.random()
"""


@pytest.mark.parametrize("top, call", SPELLINGS + INTERPRETED_SPELLINGS)
def test_the_stream_is_that_of_me_however_it_is_spelt(top, call):
    write("noisy", NOISY)
    expected = own_draws()
    for tier in ("interpreted", "compiled" if (top, call) in SPELLINGS else "auto"):
        world = world_with(f"{top}\n{ACT}me.x = {call}", count=5, tier=tier)
        world.step()
        assert values(world, "x") == expected
        world.save("spelt.npz")
        assert [each for each in world.notices if "me.x" not in each] == []


@both_tiers
def test_they_take_turns_with_me_in_every_phase_even_after_a_hand_over(tier):
    def digest(a, b, c):
        body = f"me.x = {a} + 2 * {b} + (me.id % 2 << 70) % 3 + 4 * {c}\n"
        code = "".join(f"def {name}(me, world): {body}" for name in ("init", "sense", "act"))
        return digests(world_with(IMPORTS + code, count=6, tier=tier), 2)

    assert digest("random.random()", "me.random()", "np.random.rand()") == digest(
        *["me.random()"] * 3
    )


TYPED = """
import random
from random import random as roll
from numpy.random import rand
def by_module(me, world): me.x = random.random()
def by_name(me, world): me.x = roll()
def by_numpys_name(me, world): me.x = rand()
"""


@pytest.mark.parametrize("name", ["by_module", "by_name", "by_numpys_name"])
def test_a_typed_function_compiles_and_is_saved(name):
    expected, names = own_draws(), {"__source__": TYPED, "__name__": "__main__"}
    exec(TYPED, names)
    world = world_with(ACT + "pass", count=5, tier="compiled")
    world.behaviour("bug").act = names[name]
    world.save("typed.npz")
    for each in (world, sandbox.load("typed.npz", tier="compiled")):
        each.step()
        assert values(each, "x") == expected


def test_a_function_without_its_text_has_luck_for_each_agent():
    names = {"__name__": "__main__"}
    exec(IMPORTS + ACT + "me.x = random.random() + np.random.rand()", names)
    many, few = (world_with(ACT + "pass", count=5, tier="auto") for _ in range(2))
    few.remove(few.agents()[:3])
    for world in (many, few):
        world.behaviour("bug").act = names["act"]
        world.step()
    assert values(many, "x")[3:] == values(few, "x") and len(set(values(many, "x"))) == 5


def test_seeding_lasts_for_that_call_and_leaves_me_alone():
    code = """
        def act(me, world):
            if me.id % 2 == 0:
                random.seed(me.id)
                np.random.seed(7)
                me.own = [random.random(), random.gauss(0, 1), np.random.randint(99)]
                state, first = random.getstate(), random.random()
                random.setstate(state)
                assert first == random.random()
                random.seed()
            me.x = random.random() + np.random.rand() if me.id == 2 else random.random()
            me.y = me.random()
    """.replace("\n        ", "\n")
    expected, world = own_draws(), world_with(IMPORTS + code, count=5, tier="auto")
    world.step()
    plain = random.Random(2)
    seven = np.random.RandomState(7).randint(99)
    assert world.agent(2).own == [plain.random(), plain.gauss(0, 1), seven]
    assert values(world, "x")[1::2] == expected[1::2] and len(set(values(world, "y"))) == 5


WRONG = [
    *calls("random", "randint(3, 1) ; randint(1, 2.5) ; randrange(0) ; randrange(1, 5, 0)"),
    *calls("random", "choice([]) ; choice({1, 2}) ; choice(TABLE.values()) ; shuffle((1, 2))"),
    *calls("random", "sample([1], 2) ; sample(TABLE.keys(), 1) ; uniform(1) ; gauss(sd=1)"),
    *calls("random", "choices([1], [1, 2]) ; choices([1], (0 for _ in 'a')) ; choices([1], 2)"),
    *calls("random", "choices([1], [1], cum_weights=[1]) ; expovariate(0) ; getrandbits(-1)"),
    *calls("random", "gammavariate(0, 1) ; uniform('a', 1) ; random(3)"),
    *calls("np.random", "randint(2, 2) ; randint(0) ; choice([]) ; choice(0) ; choice('ab')"),
    *calls("np.random", "choice([(1, 2), (3, 4)]) ; choice(2, p=[0.5, 0.6]) ; choice(2, p=[1])"),
    *calls("np.random", "choice(2, p=[2, -1]) ; normal(0, -1) ; poisson(-1) ; poisson(1e19)"),
    *calls("np.random", "binomial(3, 1.5) ; exponential(-1) ; triangular(3, 1, 2) ; beta(0, 1)"),
    *calls("np.random", "standard_t(0) ; wald(1, 0) ; negative_binomial(1, 2) ; zipf(1)"),
]


@both_tiers
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_wrong_call_has_the_librarys_error_at_its_line(tier):
    names = {}
    exec(top := IMPORTS + "TABLE = {1: 2}\n", names)
    cases = "".join(f"if me.case == {i}: {call}\n    " for i, call in enumerate(WRONG))
    kinds = {"bug": {"count": 1, "fields": {"case": -1}}}
    world = world_with(top + ACT + cases, tier=tier, kinds=kinds)
    for i, call in enumerate(WRONG):
        with pytest.raises(Exception) as raised:  # noqa: B017
            eval(call, names)
        world.agent(0).case = i
        error = failure(world)
        assert error.line == 5 + i and f"{raised.typename}: {raised.value}" in error.message, call


def test_outside_agents_code_they_are_the_librarys_own():
    """Even in a module or a world that an agent's call loads."""
    seeded = "random.seed(5); np.random.seed(5); x = random.gauss(0, 1) + np.random.normal()"
    write("late", IMPORTS + seeded)
    write("inner", f"{IMPORTS}def update(world):\n    {seeded}; world.vars.x = x")
    code = f"""{IMPORTS}import sandbox
{seeded}
def act(me, world):
    import late
    inner = sandbox.World(size=[3], seed=1, rules="inner")
    inner.step()
    me.x, me.same = random.random(), x == late.x == inner.vars.x
def update(world):
    {seeded}; world.vars.x = x
"""
    expected, world = own_draws(), world_with(code, count=5)
    world.step()
    assert values(world, "x") == expected and all(values(world, "same"))
    assert world.vars.x == random.Random(5).gauss(0, 1) + np.random.RandomState(5).normal()


def test_worlds_that_compile_and_hand_over_in_two_threads_keep_apart():
    code = IMPORTS + ACT + "me.x = random.random() + (me.id % 2 << 70) % 3 + np.random.rand()"
    alone = [digests(world_with(code, count=40, seed=seed), 20) for seed in (1, 2)]
    worlds, found = [world_with(code, count=40, seed=s, tier="compiled") for s in (1, 2)], [0, 0]
    threads = [
        threading.Thread(target=lambda i=i: found.__setitem__(i, digests(worlds[i], 20)))
        for i in (0, 1)
    ]
    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    assert found == alone


def test_worlds_that_differ_in_seed_share_machine_code(monkeypatch):
    code = f"{IMPORTS}from random import choice\n{ACT}me.x = choice([1, 2]) + np.random.rand()"
    watch, translated = Watch(monkeypatch), []
    for seed in (1, 2):
        one, other = (
            digests(world_with(code, count=5, seed=seed, tier=tier), 2)
            for tier in ("compiled", "interpreted")
        )
        assert one == other
        translated.append(watch.take().translations > 0)
    assert translated == [True, False]


@either_tier
def test_a_world_of_format_1_keeps_its_draws_and_its_fields(tier):
    """The digest is that which its writer gave. Never write the file again."""
    world = sandbox.load(Path(__file__).parents[1] / "formats/stored/draws-1.npz", tier=tier)
    world.step(4)
    assert world.digest() == "ee8f1424052ec0b864471a04e3ec3204"
    assert world.agent(0).sample == world.agents().sample[0] and world.agent(0).poisson >= 0
