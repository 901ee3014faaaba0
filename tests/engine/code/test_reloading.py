"""Saving a behaviour under a running world."""

import os

import pytest
from making import both_tiers, either_tier, failure, places, save, values, world_with, write

import sandbox


def counter(step="1", init="pass", top=""):
    """`step` is on line 6."""
    return (
        f"{top}\n".rjust(2, "#")
        + f"def init(me, world):\n    me.n = 0\n    {init}\n"
        + f"def act(me, world):\n    me.n += {step}\n"
    )


def running(tier="interpreted", **parts):
    world = world_with(counter(**parts), count=3, tier=tier)
    world.step()
    return world


@both_tiers
def test_a_save_swaps_the_code_and_keeps_the_state(tier):
    world = running(tier)
    before = world.digest()
    save(world, counter("10"))
    assert world.digest() == before
    world.step()
    assert (values(world, "n"), world.errors) == ([11] * 3, [])


def test_a_save_of_the_same_size_and_time_is_still_seen():
    world = running()
    then = os.stat("behaviours/bug.py")
    os.utime(write("bug", counter("2")), ns=(then.st_atime_ns, then.st_mtime_ns))
    world.reload()
    world.step()
    assert values(world, "n") == [3] * 3


@both_tiers
def test_modules_beside_a_behaviour_reload_however_deep(tier):
    write("inner", "def amount():\n    return 1")
    write("outer", "from inner import amount\ndef step():\n    return amount()")
    world = running(tier, top="import outer", step="outer.step()")
    save(world, "def amount():\n    return 10", "inner")
    world.step()
    save(world, "def amount(:", "inner")
    world.step()
    (error,) = world.errors
    assert error.file.endswith("inner.py") and error.line == 1
    save(world, "def amount():\n    return 100", "inner")
    world.step()
    assert (values(world, "n"), world.errors) == ([121] * 3, [])


def test_a_package_beside_a_behaviour_may_import_relatively():
    write("behaviours/kit/__init__.py", "from . import sizes\nfrom .deep.more import STEP")
    write("behaviours/kit/deep/more.py", "from ..sizes import ONE as STEP")
    write("behaviours/kit/sizes.py", "ONE = 1")
    world = running(top="from . import kit", step="kit.STEP * kit.sizes.ONE")
    save(world, "ONE = 3", "behaviours/kit/sizes.py")
    world.step()
    assert (values(world, "n"), world.errors) == ([10] * 3, [])


def test_a_changed_setup_does_not_run_and_a_notice_says_how_to_run_it():
    world = running()
    save(world, counter() + "def setup(world):\n    world.vars.x = 1")
    assert not hasattr(world.vars, "x")
    assert "world.behaviour('bug').setup(world)" in world.notices[-1]
    world.behaviour("bug").setup(world)
    assert world.vars.x == 1


def test_a_missing_module_is_picked_up_when_it_arrives():
    world = running()
    save(world, counter("later.STEP", top="import later"))
    assert "later" in world.errors[0].message
    save(world, "STEP = 5", "later")
    world.step()
    assert (values(world, "n"), world.errors) == ([6] * 3, [])


def test_two_worlds_do_not_share_a_module():
    write("shared", "STEP = 1")
    one, other = (running(top="import shared", step="shared.STEP") for _ in range(2))
    save(one, "STEP = 10", "shared")
    one.step()
    other.step()
    assert (one.agent(0).n, other.agent(0).n) == (11, 2)


@pytest.mark.parametrize("name", ["bug", "helper"])
def test_a_file_emptied_or_removed_is_not_a_version(name):
    write("helper", "STEP = 1")
    world = running(top="import helper", step="helper.STEP")
    save(world, " \n", name)
    world.step()
    os.remove(f"behaviours/{name}.py")
    world.reload()
    world.step()
    assert (values(world, "n"), world.errors) == ([3] * 3, [])


@pytest.mark.parametrize(
    "encode",
    [lambda text: text.encode("utf-8-sig"), lambda text: text.replace("\n", "\r\n").encode()],
)
def test_marks_and_line_ends_make_no_difference(encode):
    world = running()
    write("bug", "").write_bytes(encode(counter("10")))
    world.reload()
    world.step()
    assert values(world, "n") == [11] * 3


@both_tiers
def test_a_new_field_gets_what_init_gives_and_nothing_else_happens(tier):
    world = running(tier, init="me.old = 7")
    before = places(world), len(world.events)
    effects = "me.pos = (9, 9); me.spawn(); me.log('hello'); me.die()"
    save(world, counter(init=f"me.n = 2 - 2; me.new = me.id + me.random(); {effects}"))
    assert [int(each) for each in values(world, "new")] == [0, 1, 2]
    assert len({each % 1 for each in values(world, "new")}) == 3
    assert (values(world, "n"), values(world, "old")) == ([1] * 3, [7] * 3)
    assert any("world.reinit('bug', 'n')" in notice for notice in world.notices)
    world.step()
    world.reinit("bug", "n")
    assert values(world, "n") == [0] * 3 and (places(world), len(world.events)) == before


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("3", "0.5", 3.0),
        ("True", "7", 1),
        ("2.5", "1", 2.5),
        ("2.5", "False", 2.5),
        ("me.pos * 0", "me.pos * 0.0 + 1", sandbox.Vec(0.0, 0.0)),
        ("[1]", "[2]", [1]),
    ],
)
def test_a_change_among_like_types_keeps_the_values(old, new, expected):
    world = running(init=f"me.x = {old}")
    save(world, counter(init=f"me.x = {new}"))
    world.step()
    assert repr(world.agent(0).x) == repr(expected)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("3", "'calm'", "calm"),
        ("'calm'", "0.5", 0.5),
        ("3", "None", None),
        ("3", "world.size", sandbox.Vec(10, 10)),
        ("[1]", "{'a': 1}", {"a": 1}),
        ("(1, 2)", "world.size", sandbox.Vec(10, 10)),
        ("[1]", "4", 4),
    ],
)
def test_any_other_change_of_type_resets_the_field_with_a_notice(old, new, expected):
    world = running(init=f"me.x = {old}")
    save(world, counter(init=f"me.x = {new}"))
    world.step()
    assert repr(world.agent(0).x) == repr(expected) and values(world, "n") == [2] * 3
    assert any("bug.x was" in notice for notice in world.notices)


@either_tier
def test_a_field_that_only_act_sets_may_change_type_too(tier):
    world = world_with("def act(me, world):\n    me.mood = 1", count=2, tier=tier)
    world.step()
    save(world, "def act(me, world):\n    me.mood = 'calm'")
    world.step()
    assert (values(world, "mood"), world.errors) == (["calm"] * 2, [])


@pytest.mark.parametrize(
    ("broken", "line", "words"),
    [
        (counter("(1"), 6, "SyntaxError"),
        (counter(top="1 / 0"), 1, "ZeroDivisionError"),
        (counter(top="import sys; sys.exit()"), 1, "world.stop"),
        (counter(init="me.new = nothing"), 4, "NameError"),
        (counter("1 // (me.id - 2)", init="me.new = 1; me.n = 0.5"), 6, "agent 2"),
        (counter().replace("= 0", "= 'reset'"), 6, "TypeError"),
        (counter("act(me, world)"), 6, "RecursionError"),
        (counter("int(input())"), 6, "would stop the world"),
        (counter().replace("act(me, world)", "act(me)"), 5, "def act(me, world):"),
        (counter() + "def update(world):\n    world.nothing\n", 8, "nothing"),
    ],
    ids=range(10),
)
@either_tier
def test_broken_code_is_set_aside_and_the_good_version_carries_on(tier, broken, line, words):
    world, twin = running(tier), running()
    save(world, broken)
    world.step(2)
    twin.step(2)
    (error,) = world.errors
    assert error.file.endswith("bug.py") and error.line == line and words in error.message
    assert world.digest() == twin.digest()
    save(world, counter())
    assert world.errors == []


def test_a_version_that_never_completed_a_tick_is_not_fallen_back_on():
    world = running()
    save(world, counter("10"))
    save(world, counter("1 // 0"))
    world.step()
    assert values(world, "n") == [2] * 3


def test_a_good_version_that_fails_later_gives_way_to_the_one_before():
    world = running()
    save(world, counter("10 // (world.tick != 3)"))
    world.step(4)
    assert values(world, "n") == [23] * 3 and world.errors[0].line == 6


@either_tier
def test_with_no_version_that_works_the_world_waits_for_a_save_or_an_edit(tier):
    world = running(tier, init="me.d = 1", step="1 // me.d")
    save(world, counter("10 // me.d", "me.d = 1"))
    world.agent(1).d = 0
    for _ in range(2):
        assert "agent 1" in failure(world).message
    assert world.errors
    world.agent(1).d = 1
    world.step()
    assert (values(world, "n"), world.errors) == ([11] * 3, [])
    world.agent(1).d = 0
    failure(world)
    save(world, counter("100", "me.d = 1"))
    assert world.errors == []
    world.step()
    assert values(world, "n") == [111] * 3


def test_code_that_is_broken_from_the_start_is_refused():
    for broken in (counter("(1"), counter(init="1 / 0")):
        with pytest.raises(sandbox.BehaviourError, match=r"bug\.py:[46]"):
            world_with(broken, count=1)


def test_only_the_broken_file_is_set_aside():
    write("ant", counter())
    world = world_with(counter(), count=1, kinds={"ant": {"count": 1}})
    world.step()
    write("ant", counter("10"))
    save(world, counter("1 // 0"))
    world.step()
    assert (values(world, "n", "ant"), values(world, "n")) == ([11], [2])


def test_kinds_that_share_a_file_reload_and_fall_back_together():
    hook = "def update(world):\n    world.vars.last = {}\n"
    kinds = {"ant": {"behaviour": "bug", "count": 1}}
    world = world_with(counter() + hook.format(1), count=1, kinds=kinds)
    world.step()
    save(world, counter("10") + hook.format("1 // 0"))
    world.step()
    assert (values(world, "n", None), len(world.errors)) == ([2, 2], 1)
    save(world, counter("10") + hook.format(2))
    world.step()
    assert (values(world, "n", None), world.vars.last, world.errors) == ([12, 12], 2, [])


ENDLESS = {
    "a loop": "def act(me, world):\n    while me.id:\n        pass",
    "a bare except": (
        "def act(me, world):\n    while True:\n        try:\n            while True: pass\n"
        "        except:\n            pass"
    ),
    "update": "def update(world):\n    while True:\n        pass",
    "init": "def init(me, world):\n    while True:\n        me.new = 1",
    "import": "x = 0\nwhile True:\n    pass",
}


@pytest.mark.parametrize(
    ("tier", "where"), [("compiled", "a loop"), *(("interpreted", each) for each in ENDLESS)]
)
def test_a_call_that_passes_the_timeout_is_set_aside(tier, where):
    world = world_with(counter(), count=3, tier=tier, timeout=0.3)
    world.step()
    save(world, ENDLESS[where])
    world.step()
    (error,) = world.errors
    assert "timeout" in error.message and error.line in (2, 3, 4)
    assert values(world, "n") == [2] * 3


def test_the_timeout_is_for_one_call_and_not_for_the_tick():
    slow = "import time\ndef act(me, world):\n    time.sleep(0.01)"
    world = world_with(slow, count=80, timeout=0.5)
    world.step()
    assert (world.tick, world.errors) == (1, [])


def test_the_compiled_tier_refuses_what_it_cannot_compile_with_the_line():
    stubborn = counter("len(repr(object)) * 0 + 10")
    with pytest.raises(sandbox.SandboxError, match=r"bug\.py:6"):
        world_with(stubborn, count=1, tier="compiled")
    world = running("compiled")
    save(world, stubborn)
    world.step()
    assert values(world, "n") == [2] * 3 and world.errors[0].line == 6
