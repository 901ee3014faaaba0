"""A kind with no agents has the columns that it would have with some."""

import pandas
import polars
import pytest
from cli.commanding import sandbox as command
from making import world_with, write

import sandbox

BUG = """
    from sandbox import Vec

    WAYS = [Vec(0, 1), Vec(1, 0)]

    def init(me, world):
        me.age, me.name = 0, "a"
        me.weight = 0.5
        way = me.choice(WAYS)
        me.heading = -way.turned(90) * 2
        me.bag = []
        me.color = "red"

    def act(me, world):
        me.die()
"""
COLUMNS = ["id", "kind", "x", "y", "age", "name", "weight", "heading.x", "heading.y", "bag"]
COLUMNS += ["colour"]


def test_an_extinct_kind_keeps_its_columns_and_their_types():
    world = world_with(BUG, count=2)
    bugs = world.agents("bug")
    assert list(bugs.table()) == COLUMNS
    living = {library: bugs.table(library) for library in ("pandas", "polars")}
    assert list(world.agents()[:0].table()) == COLUMNS
    world.step()
    world.save("w.npz")
    for source in (bugs, world, world.agents(), sandbox.load("w.npz")):
        assert source.table() == dict.fromkeys(COLUMNS, [])
    plain = COLUMNS[:-2]
    frame = bugs.table("pandas")
    assert list(frame) == COLUMNS
    assert pandas.concat([frame, living["pandas"]])[plain].equals(living["pandas"][plain])
    frame = bugs.table("polars")
    assert frame.columns == COLUMNS
    assert polars.concat([frame[plain], living["polars"][plain]]).equals(living["polars"][plain])


@pytest.mark.parametrize("library", ["dict", "pandas", "polars"])
def test_a_kind_never_born_has_the_columns_of_its_init(library):
    world = world_with(BUG, kinds={"rock": {"behaviour": "", "count": 2}})
    for table in (world.agents("bug").table(library), world.table("agents", library)):
        assert list(getattr(table, "columns", table)) == COLUMNS
    assert world.table()["age"] == [None, None]


@pytest.mark.parametrize("name, kind", [("boids", "boid"), ("runaway-3d", "runaway")])
def test_the_columns_foreseen_for_a_bundled_kind_are_those_it_gets(name, kind):
    none, one = (
        sandbox.load(name, tier="interpreted", set={f"{kind}.count": count}).table()
        for count in (0, 1)
    )
    assert list(none) == list(one)


def test_the_fields_file_has_them_too(tmp_path):
    write("bug", BUG)
    write("w.toml", "size = [5, 5]\n[kinds.bug]\n")
    assert command(tmp_path, "run", "w.toml", "--ticks", 1, "--fields", "f.csv").returncode == 0
    assert (tmp_path / "f.csv").read_text().split() == [",".join(["tick", *COLUMNS])]
