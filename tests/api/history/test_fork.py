"""A fork goes on as its world would have, and neither is touched by what the other does."""

import pytest
from api.garden import digests, garden
from making import world_with

import sandbox
from sandbox.engine.code import tiers
from sandbox.errors import BehaviourError, InputError

COUNTING = """
STEP = 1
seen = []
def init(me, world): me.n = 0
def act(me, world): me.n += STEP
def update(world):
    seen.append(1)
    world.vars.seen = len(seen)
"""


@pytest.mark.parametrize("name", ["boids", "virus", "nested"])
def test_a_fork_has_the_future_of_a_world_that_was_never_forked(name):
    world, alone = sandbox.load(name, seed=3), sandbox.load(name, seed=3)
    world.step(4)
    alone.step(4)
    fork = world.fork()
    expected = digests(alone, 5)
    assert digests(fork, 5) == expected
    assert world.tick == 4
    assert digests(world, 5) == expected
    assert fork.table("measures") == alone.table("measures")
    assert fork.events == alone.events


def test_edits_and_code_stay_on_their_own_side():
    world = world_with(COUNTING, count=1)
    world.params("bug").STEP = 2
    world.step(2)
    fork = world.fork()
    world.params("bug").STEP = 10
    fork.add("bug", count=1)
    world.step(1)
    fork.step(3)
    assert (world.agent(0).n, world.vars.seen) == (14, 3)
    assert (fork.agent(0).n, fork.vars.seen, fork.count()) == (10, 5, world.count() + 1)


def test_a_fork_rewinds_to_before_it_was_made():
    world = garden()
    seen = digests(world, 6)
    fork = world.fork()
    fork.step(3)
    fork.rewind(7)
    assert (fork.tick, fork.digest()) == (2, seen[2])
    world.rewind(1)
    assert world.digest() == seen[5]


def test_a_fork_translates_nothing(monkeypatch):
    world = sandbox.load("boids", tier="compiled")
    world.step(3)
    monkeypatch.setattr(tiers.ProgramSlot, "fill", lambda *_: pytest.fail("translated again"))
    fork = world.fork()
    assert digests(fork, 3) == digests(world, 3)


def test_typed_code_gets_its_own_copy_of_what_it_uses():
    world = world_with("def init(me, world): me.n = 0", count=1)
    visits, first = [], world.agent(0)

    def update(world):
        visits.append(world.tick)
        first.n = len(visits)

    world.behaviour("bug").update = update
    world.step(2)
    fork = world.fork()
    fork.step(3)
    assert (visits, world.agent(0).n, fork.agent(0).n) == ([0, 1], 2, 5)


def test_a_library_object_at_the_top_of_a_file_is_copied_as_it_stands():
    world = world_with("import collections\n"
                       "box = collections.UserList()\n"
                       "def update(world): box.append(1); world.vars.n = len(box)")  # fmt: skip
    world.step(2)
    fork = world.fork()
    fork.step(3)
    world.step(1)
    assert (world.vars.n, fork.vars.n) == (3, 5)


def test_what_cannot_be_copied_is_named(capsys):
    world = world_with("print('top')\nnotes = (n for n in range(99))\n"
                       "def update(world): world.vars.n = next(notes)")  # fmt: skip
    world.step(2)
    capsys.readouterr()
    world.fork()
    assert "notes in bug cannot be copied" in world.notices[-1]
    assert capsys.readouterr().out == ""


def test_a_world_is_not_forked_in_the_middle_of_a_tick():
    world = world_with("def update(world): world.fork()")
    with pytest.raises((BehaviourError, InputError), match="between ticks"):
        world.step()


def test_a_layer_may_be_called_fork():
    world = sandbox.World(size=[3, 3])
    world.add_layer("fork", 2.0)
    assert world.fork.sum() == 18
