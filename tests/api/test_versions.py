"""Stepping a kind's code back and forth through its versions."""

import os
import zipfile
from pathlib import Path

import pytest
from compiler.watching import Watch
from making import both_tiers, save, values, world_with, write

import sandbox
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay
from sandbox.engine.code import past_versions

FILE = Path("behaviours/bug.py")


def code(mark, top=""):
    return f"{top}\ndef init(me, world):\n    me.age = me.mark = 0\n" + (
        f"def act(me, world):\n    me.age += 1\n    me.mark = {mark}\n"
    )


def mark(world, kind="bug"):
    world.step()
    return values(world, "mark", kind)[0]


def edited(*marks, **keys):
    """A world that has run a version for each mark."""
    world = world_with(code(marks[0]), count=1, **keys)
    world.step()
    for each in marks[1:]:
        save(world, code(each))
        world.step()
    return world


def walk(world, way="revert"):
    """The marks of all the versions that way."""
    marks = []
    with pytest.raises(sandbox.InputError, match=r"bug has no (earlier|later) version"):
        for _ in range(100):
            getattr(world.behaviour("bug"), way)()
            marks.append(mark(world))
    return marks


def touch(file):
    os.utime(file, ns=(0, file.stat().st_mtime_ns + 10**9))


@both_tiers
def test_code_goes_back_and_forth_and_the_state_and_the_file_stay(tier):
    world = edited(1, 2, 3, tier=tier)
    before = world.digest()
    world.behaviour("bug").revert()
    assert world.digest() == before
    assert "bug: back to version 2; bug.py differs" in world.notices[-1]
    world.reload()
    assert [mark(world), *walk(world), *walk(world, "redo")] == [2, 1, 2, 3]
    assert "bug: forward to version 3, as in bug.py" in world.notices[-1]
    assert values(world, "age") == [world.tick] and FILE.read_text() == code(3).lstrip()
    world.behaviour("bug").revert(9)
    assert mark(world) == 1


def test_a_step_translates_nothing(monkeypatch):
    watch = Watch(monkeypatch)
    world = edited("me.age * 2", "me.age - 7", tier="compiled")
    assert watch.take().translations
    assert walk(world) == [6] and watch.take().translations == 0


@pytest.mark.parametrize("broken", ["= =", "1 // 0"])
def test_a_version_that_was_set_aside_is_skipped(broken):
    world = edited(1, 2, broken, 4, broken)
    assert [mark(world), *walk(world), *walk(world, "redo")] == [4, 2, 1, 2, 4]
    assert world.errors == []


def test_so_is_one_that_fails_once_it_is_stepped_to():
    world = edited(1, "2 if world.tick < 3 else 1 // 0", 3)
    assert [*walk(world), *walk(world, "redo")] == [3, 1, 3]


def test_so_is_one_that_never_ran_or_no_longer_loads():
    world = world_with(code("1 // 0"), count=1)
    with pytest.raises(sandbox.BehaviourError):
        world.step()
    data = write("data.txt", "3")
    for text in (code(2), code("N", "N = int(open('data.txt').read())"), code(4)):
        save(world, text)
        world.step()
    data.unlink()
    assert walk(world) == [2]
    assert any("version 3 no longer loads" in each for each in world.notices)


def test_a_save_after_stepping_back_comes_after_what_it_replaced_and_loses_nothing():
    world = edited(1, 2, 3, 4)
    world.behaviour("bug").revert(2)
    save(world, code(5))
    assert [mark(world), *walk(world)] == [5, 2, 4, 3, 1]


def test_a_broken_save_after_stepping_back_leaves_the_order():
    world = edited(1, 2, 3)
    world.behaviour("bug").revert(2)
    world.step()
    save(world, code("1 // 0"))
    assert [mark(world), *walk(world, "redo")] == [1, 2, 3]


def test_a_save_of_unchanged_text_takes_over():
    world = edited(1, 2)
    world.behaviour("bug").revert()
    touch(FILE)
    world.reload()
    assert [mark(world), *walk(world)] == [2, 1]


def test_saving_the_reverted_text_must_be_insisted_on_and_can_be_taken_back():
    world = edited(1, 2)
    world.behaviour("bug").revert()
    with pytest.raises(sandbox.InputError, match="overwrite=True"):
        world.behaviour("bug").save()
    world.behaviour("bug").save(overwrite=True)
    assert FILE.read_text() == code(1).lstrip() and walk(world) == [2]


def test_typed_code_and_another_file_are_versions_too():
    world, seven = edited(1), range(7, 8)

    def act(me, world):
        me.mark = seven[0]

    world.behaviour("bug").act = act
    world.set_behaviour("bug", write("other", code(3)))
    world.set_behaviour("bug", "")
    assert walk(world) == [3, 7, 1]


def test_imported_modules_go_back_with_it():
    aid = write("aid", "MARK = 1")
    world = world_with(code("aid.MARK", "import aid"), count=1)
    save(world, "MARK = 2", "aid")
    save(world, code(3))
    aid.write_text("MARK = 4")  # which nothing imports now
    for expected in (2, 1):
        world.behaviour("bug").revert()
        world.reload()
        assert mark(world) == expected
    assert "bug.py and aid.py differ" in world.notices[-1]
    save(world, code("aid.MARK", "import aid"))
    assert mark(world) == 4


def test_an_edited_constant_gets_back_the_value_that_it_had_and_other_sliders_stay():
    world = world_with(code("A + B + C", "A = 1\nB = 10\nC = 100"), count=1)
    world.params("bug").A = 2
    save(world, code("A + B + C", "A = 3\nB = 30\nC = 100"))
    world.params("bug").B, world.params("bug").C = 40, 400
    assert [mark(world), *walk(world), *walk(world, "redo")] == [443, 412, 443]


def test_a_retyped_field_gets_its_values_back_and_an_added_one_stays():
    text = "def init(me, world):\n    {}\ndef act(me, world):\n    me.x += {}\n"
    world = world_with(text.format("me.x = me.id", 10), count=2)
    world.step()
    save(world, text.format("me.x, me.y = 'a', 5", "'b'"))
    world.step()
    world.behaviour("bug").revert()
    world.step()
    assert (values(world, "x"), values(world, "y")) == ([20, 21], [5, 5])
    world.behaviour("bug").redo()
    world.step()
    assert values(world, "x") == ["abb", "abb"] and world.errors == []


def test_kinds_that_share_the_file_go_too_and_update_still_runs_once():
    top = "def update(world):\n    world.vars.n += {}"
    world = world_with(code(1, top.format(1)), count=1)
    inner = sandbox.World(size=[3], tier="interpreted", kinds={"bug": {"count": 1}})
    world.vars.n = inner.vars.n = 0
    world.nest(inner, at=(0, 0))
    save(world, code(2, top.format("2 * 50")))
    world.add_kind("late", "bug")
    world.add("late")
    for way, expected, updates in (("revert", 1, 1), ("redo", 2, 101)):
        getattr(world.behaviour("bug"), way)()
        assert mark(world) == values(world, "mark", "late")[0] == expected
        assert (values(inner, "mark"), world.vars.n) == ([expected], updates)


def test_the_rules_have_versions():
    write("law", "def update(world):\n    world.vars.n = 1")
    world = sandbox.World(size=[3], rules="law")
    save(world, "def update(world):\n    world.vars.n = 2", "law")
    world.behaviour("rules").revert()
    world.step()
    assert world.vars.n == 1


def test_a_rewind_and_a_reset_keep_the_version_and_the_rest():
    world = edited(1, 2, 3)
    world.step(3)
    world.behaviour("bug").revert()
    world.step(2)
    world.rewind(4)
    assert mark(world) == 2
    world.reset()
    assert [mark(world), *walk(world), *walk(world, "redo")] == [2, 1, 2, 3]


def test_the_model_cannot_step_and_its_own_swaps_are_not_versions():
    swapping = "def update(world):\n    world.set_behaviour('bug', 'ab'[world.tick % 2])"
    write("a", code(5))
    write("b", code(6))
    write("law", swapping)
    world = edited(1, rules="law")
    world.step(4)
    save(world, "def update(world):\n    pass", "law")
    assert walk(world) == [1]
    write("law", "def setup(world):\n    world.behaviour('bug').revert()")
    with pytest.raises(sandbox.SandboxError, match="not from inside setup or update"):
        edited(1, rules="law")


def test_an_edit_of_code_that_the_model_chose_can_be_taken_back():
    write("a", code(5))
    write("law", "def setup(world):\n    world.set_behaviour('bug', 'a')")
    world = edited(1, rules="law")
    save(world, code(6), "a")
    assert [mark(world), *walk(world)] == [6, 5, 1]


def test_a_snapshot_holds_no_code_but_what_runs_and_what_it_falls_back_on():
    world = edited(918273, 2, 3)
    world.save("now.npz")
    with zipfile.ZipFile("now.npz") as file:
        assert not any(b"918273" in file.read(name) for name in file.namelist())
    world = sandbox.load("now.npz", tier="interpreted")
    save(world, code(4))
    assert [mark(world), *walk(world)] == [4, 3]


def test_a_replay_is_exact_and_can_be_taken_over():
    world = edited(1, 2)
    with Recorder(world) as recorder:
        for way in ("revert", "redo", "revert"):
            with recorder.edit("repl"):
                getattr(world.behaviour("bug"), way)()
            world.step(2)
        with recorder.edit("reload"):
            save(world, code(3))
        world.step(2)
    replay, marks = Replay(recorder.path, "interpreted"), {}
    while not replay.finished:
        replay.step()
        marks[replay.world.tick] = values(replay.world, "mark")[0]
    assert list(marks.values()) == [2, 1, 1, 2, 2, 1, 1, 3, 3]
    assert replay.world.digest() == world.digest() and walk(replay.take_over()) == [1, 2]


@pytest.mark.parametrize(
    ("limit", "value", "left"), [("MOST_VERSIONS", 4, [5, 4, 3]), ("MOST_CHARACTERS", 1, [5])]
)
def test_the_oldest_versions_are_let_go(monkeypatch, limit, value, left):
    monkeypatch.setattr(past_versions, limit, value)
    assert walk(edited(1, 2, 3, 4, 5, 6)) == left


@pytest.mark.parametrize("steps", [0, -1, 1.5, "1"])
def test_steps_are_counted_from_one(steps):
    with pytest.raises(sandbox.InputError, match="whole number above 0"):
        edited(1, 2).behaviour("bug").revert(steps)


def test_a_round_called_redo_does_not_hide_the_step():
    text = "from sandbox import one_at_a_time\n@one_at_a_time\ndef redo(me, world):\n    pass"
    with pytest.raises(sandbox.InputError, match="whole number above 0"):
        world_with(text).behaviour("bug").redo(0)
