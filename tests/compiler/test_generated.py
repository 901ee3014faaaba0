"""Programs made at random mean the same in both tiers.

Set FUZZ_SEEDS to a range, such as 100-900, for a longer search.
"""

import os

import pytest
from compiler import inventing, inventing_arrays
from compiler.test_language import EXTREME, ORDINARY
from compiler.tiering import HANDED_OVER, RAISED, answers, history, python_answers
from compiler.watching import Watch

from sandbox import BehaviourError

SEEDS = range(*map(int, os.environ.get("FUZZ_SEEDS", "0-2").split("-")))
FUNCTIONS_EACH = 2
PASSIVE = """
def init(me, world):
    me.energy, me.count, me.state, me.friend = 1, 2, "b", None
"""


@pytest.mark.parametrize("seed", SEEDS)
def test_functions_give_pythons_answer(seed):
    cases = [inventing.function_body(seed * FUNCTIONS_EACH + n) for n in range(FUNCTIONS_EACH)]
    expected = python_answers(cases, ORDINARY + EXTREME, inventing.HELPERS)
    compiled = answers(cases, ORDINARY + EXTREME, "compiled", inventing.HELPERS)
    for (case, values), answer in compiled.items():
        assert answer in (expected[case, values], HANDED_OVER), f"{values}\n{case}"
        if values in ORDINARY and expected[case, values] != RAISED:
            assert answer != HANDED_OVER, f"{values}\n{case}"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", SEEDS[::2])
def test_functions_on_arrays_give_one_answer(seed):
    cases, inputs = [inventing_arrays.function_body(seed)], ORDINARY + EXTREME
    expected = answers(cases, inputs, "interpreted", inventing_arrays.HELPERS)
    compiled = answers(cases, inputs, "compiled", inventing_arrays.HELPERS)
    for (case, values), answer in compiled.items():
        assert answer in (expected[case, values], HANDED_OVER), f"{values}\n{case}"
        if values in ORDINARY and expected[case, values] != RAISED:
            assert answer != HANDED_OVER, f"{values}\n{case}"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", SEEDS[::2])
def test_behaviours_that_store_arrays_give_equal_digests(seed):
    def run(tier):
        sources, kinds = {"a": inventing_arrays.behaviour(seed)}, {"a": {"count": 12}}
        try:
            return history(sources, tier, 4, size=[8, 8], kinds=kinds)[:2]
        except BehaviourError as error:
            return str(error)

    assert run("compiled") == run("interpreted")


def outcome(seed, tier, threads, **changes):
    sources = {"a": inventing.behaviour(seed), "b": PASSIVE}
    try:
        return history(sources, tier, 5, threads=threads, **inventing.preset(seed) | changes)[:2]
    except BehaviourError as error:
        return str(error)


@pytest.mark.parametrize("seed", SEEDS)
def test_behaviours_give_equal_digests(seed):
    assert outcome(seed, "compiled", 2) == outcome(seed, "interpreted", 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_so_they_do_with_enough_agents_for_two_threads(seed, monkeypatch):
    watch, preset = Watch(monkeypatch), inventing.preset(seed)
    width, *others = preset["size"]
    crowd = {"size": [5 * width, *others], "kinds": preset["kinds"] | {"a": {"count": 100}}}
    expected = outcome(seed, "interpreted", 1, **crowd)
    assert outcome(seed, "compiled", 2, **crowd) == expected
    assert watch.threaded or isinstance(expected, str)  # an error may come before any thread
