"""A fork goes on as its world would have, and neither is touched by what the other does."""

import gc
import weakref
from pathlib import Path

import pytest
from api.garden import digests, garden
from making import world_with

import sandbox
from sandbox.api.world import engine_of
from sandbox.engine import are_alike, differences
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


@pytest.mark.parametrize("name", ["boids", "virus"])
def test_a_fork_translates_nothing(monkeypatch, name):
    world = sandbox.load(name, seed=1, tier="compiled")
    world.step(20)  # until every function that it needs has been translated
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


LOGGING = """
from pathlib import Path
log = open("top.txt", "w", buffering=1)
def act(me, world):
    log.write(f"{world.tick} ")
    log.flush()
    with Path("each.txt").open("a") as file:
        file.write(f"{world.tick} ")
"""


def test_neither_a_fork_nor_a_trace_spoils_the_files_that_the_world_writes():
    world = world_with(LOGGING, count=1)
    world.step(2)
    world.trace(0)
    fork = world.fork()
    world.step(1)
    assert Path("top.txt").read_text() == Path("each.txt").read_text() == "0 1 2 "
    fork.step(1)
    assert (Path("top.txt").read_text(), Path("each.txt").read_text()) == ("0 1 2 ", "0 1 2 2 ")
    assert "log in bug cannot be copied" in world.notices[-1]


def test_a_fork_has_the_events_so_far_and_does_not_keep_its_world_alive():
    world = world_with("def act(me, world): me.log('met', who=f'bug {me.id}', n=[1])", count=2)
    world.step(3)
    fork, events, engine = world.fork(), list(world.events), weakref.ref(engine_of(world))
    del world
    gc.collect()
    assert engine() is None
    engine_of(fork).state.free_strings()
    assert list(fork.events) == events and events[-1]["who"] == "bug 1"


def test_a_world_is_not_forked_in_the_middle_of_a_tick():
    world = world_with("def update(world): world.fork()")
    with pytest.raises((BehaviourError, InputError), match="between ticks"):
        world.step()


def test_a_layer_may_be_called_fork():
    world = sandbox.World(size=[3, 3])
    world.add_layer("fork", 2.0)
    assert world.fork.sum() == 18


EDITS = {
    "nothing": lambda world: None,
    "a look at the walls": lambda world: world.wall,
    "a float": lambda world: setattr(world.agents("bug")[2], "energy", -0.0),
    "a new string": lambda world: setattr(world.agents("bug")[1], "mood", "amused"),
    "a colour": lambda world: setattr(world.agents("bug")[3], "colour", "blue"),
    "a list": lambda world: setattr(world.agents("bug")[4], "bag", ["odd", 2]),
    "a death": lambda world: world.remove(world.agents("bug")[0]),
    "a birth": lambda world: world.add("bug", count=2),
    "a layer": lambda world: world.scent.fill(3),
    "a variable": lambda world: setattr(world.vars, "seen", -1),
    "a nested world": lambda world: world.inner((1, 1)).step(),
}


def rows_of(world):
    table = world.table()
    return {
        (int(id_), repr([each[at] for each in table.values()]))
        for at, id_ in enumerate(table["id"])
    }


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_the_agents_that_differ_are_those_whose_rows_of_the_table_do(edit):
    world = garden()
    world.step(3)
    world.agents("bug")[0].bag = ["even", 1]
    fork = world.fork()
    world.vars.word = fork.vars.word = "same"
    fork.agents("bug")[0].bag = ["rare"]  # so that the two give their strings other codes
    fork.agents("bug")[0].bag = ["even", 1]
    edit(world)
    for _ in range(3):
        a, b = map(rows_of, (world, fork))
        expected = sorted({id_ for id_, _ in a ^ b})
        assert differences(engine_of(world), engine_of(fork)).ids.tolist() == expected
        assert are_alike(engine_of(world), engine_of(fork)) == (world.digest() == fork.digest())
        world.step()
        fork.step()


def test_agents_differ_by_their_links():
    world = world_with("def init(me, world): pass", count=5)
    world.agent(0).link(world.agent(1), weight=1)
    fork = world.fork()
    fork.agent(2).link(fork.agent(4), weight=1)
    assert differences(engine_of(world), engine_of(fork)).ids.tolist() == [2, 4]
    fork.agent(0).link(fork.agent(1), weight=2)
    assert differences(engine_of(world), engine_of(fork)).ids.tolist() == [0, 1, 2, 4]


def test_dropped_forks_do_not_pile_up_while_full_collections_are_put_off():
    world = world_with(COUNTING, count=1, size=(700, 700))
    world.add_layer("heat")  # 4 MB
    kept, forks = world.fork(), weakref.WeakSet()
    gc.collect()
    gc.disable()
    try:
        for _ in range(12):
            forks.add(world.fork())
            assert len(forks) <= 8
    finally:
        gc.enable()
    assert kept.digest() == world.digest()
