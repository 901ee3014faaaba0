"""Versions of one text share what follows from it, and nothing else."""

import ast
import gc
import random
import tracemalloc

import pytest
from making import both_tiers, save, values, world_with, write

import sandbox
from sandbox.behaviour.syntax import trees
from sandbox.engine.code import reloading

ACT = "def act(me, world):\n    "


def test_two_worlds_of_one_text_have_their_own_values_functions_and_classes():
    code = """
        STEP = 1
        DOUBLE = STEP * 2
        seen = []
        class Tally:
            calls = 0
        def act(me, world):
            seen.append(1)
            Tally.calls += 1
            me.x = (len(seen), Tally.calls, DOUBLE)
    """
    one, other = world_with(code, count=1), world_with(code, count=1)
    one.params("bug").STEP = 5
    one.step(3)
    other.step()
    third = world_with(code, count=1)
    third.params("bug").STEP = 7
    third.step(2)
    found = [tuple(each.agent(0).x) for each in (one, other, third)]
    assert found == [(3, 3, 10), (1, 1, 2), (2, 2, 14)]


@both_tiers
def test_two_kinds_of_one_file_keep_their_own_parameters_in_one_call(tier):
    code = """
        from sandbox import one_at_a_time
        STEP = 1
        def total(n):
            return STEP + total(n - 1) if n else 0
        def init(me, world):
            me.x = total(3)
        @one_at_a_time
        def act(me, world):
            if me.kind == "bug":
                me.x = total(2)
                me.spawn(kind="egg")
    """
    egg = {"behaviour": "bug", "count": 1, "params": {"STEP": 10}}
    world = world_with(code, count=1, tier=tier, occupancy="multi", kinds={"egg": egg})
    world.step(2)
    assert (values(world, "x"), values(world, "x", "egg")) == ([2], [30, 30, 30])


@both_tiers
def test_an_edit_to_a_file_or_its_helper_is_seen_by_the_next_world(tier):
    for own, helpers in [(1, 10), (2, 10), (2, 20), (1, 10)]:
        write("aid", f"N = {helpers}")
        world = world_with(f"import aid\n{ACT}me.x = aid.N + {own}", count=1, tier=tier)
        world.step()
        assert values(world, "x") == [own + helpers]


def test_a_helper_that_comes_to_change_a_value_has_it_undone():
    code = f"import aid\nseen = []\n{ACT}aid.note(seen)\n    me.x = len(seen) / world.vars.by"
    for body, expected in [("pass", 0), ("items.append(1)", 1)]:
        write("aid", f"def note(items):\n    {body}")
        world = world_with(code, count=1)
        world.vars.by = 0
        with pytest.raises(sandbox.BehaviourError):
            world.step()
        world.vars.by = 1
        world.step()
        assert values(world, "x") == [expected]


def test_each_world_is_told_of_a_mistake_at_its_own_file():
    for name in ("ant", "bee", "ant"):
        write(name, f"{ACT}me.x = 1 / 0")
        with pytest.raises(sandbox.BehaviourError) as raised:
            sandbox.World(size=[3], kinds={name: {"count": 1}}).step()
        assert str(raised.value.file).endswith(f"{name}.py")


@pytest.mark.parametrize(
    "top",
    ["def f(x=roll()): return x", "@lambda f: (lambda x=roll(): x)\ndef f(): pass"],
    ids=["default", "decorator"],
)
def test_a_draw_in_a_definition_is_seeded(top):
    code = f"from random import random as roll\n{top}\n{ACT}me.x = f()"
    worlds, before = [world_with(code, count=1) for _ in range(2)], random.getstate()
    for world in worlds:
        world.step()
    assert values(worlds[0], "x") == values(worlds[1], "x") and random.getstate() == before


@pytest.mark.parametrize("edited", ["bug", "aid"])
def test_memory_does_not_grow_with_reloads(edited):
    texts = {"bug": f"import aid\nseen = []\n{ACT}me.x = aid.N + N\n", "aid": "def f(): pass\n"}
    write("aid", texts["aid"] + "N = 0")
    world = world_with(texts["bug"] + "N = 0", count=1)
    world.history_budget = 0

    def used_after(numbers):
        for number in numbers:
            save(world, f"{texts[edited]}N = {number}", edited)
            world.step()
        assert values(world, "x") == [numbers[-1]]
        gc.collect()
        # Python replaces its table of interned strings, one large block, at moments of its own.
        return sum(each.size for each in tracemalloc.take_snapshot().traces if each.size < 500_000)

    tracemalloc.start()
    try:
        before, after = used_after(range(60)), used_after(range(60, 160))
    finally:
        tracemalloc.stop()
    assert after - before < 200_000


def test_the_compiler_keeps_no_tree_of_a_version_that_has_gone(monkeypatch):
    monkeypatch.setattr(trees, "MOST_TEXTS", 1)
    monkeypatch.setattr(reloading, "RECENT", 1)
    code = ACT + "me.x = sum([gone for gone in (me.id, 1) if gone > {}])"
    world = world_with(code.format(0), count=1, tier="compiled")

    def trees_after(numbers):
        for number in numbers:
            save(world, code.format(number))
            world.step()
        gc.collect()
        return sum(type(each) is ast.ListComp for each in gc.get_objects())

    assert trees_after(range(1, 5)) >= trees_after(range(5, 9))
