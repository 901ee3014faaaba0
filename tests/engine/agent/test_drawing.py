"""`me.draw`, and the fields that give an agent its shape."""

import numpy as np
import pytest
from making import both_tiers, failure, save, world_with

import sandbox
from sandbox import shapes
from sandbox.api.world import engine_of
from sandbox.picture import palette
from sandbox.picture.scene import Scene

RED, BLUE = 0xFF0000, 0x0000FF
OWN = int(palette.pack(palette.kind_colour(0)))


def lines(world):
    """Each as its two ends and its colour."""
    found = Scene(engine_of(world)).drawn_lines([-0.5] * world.dims, np.subtract(world.size, 0.5))
    if found is None:
        return []
    ends = (map(tuple, each.tolist()) for each in (found.start, found.start + found.step))
    return sorted(zip(*ends, found.colour.tolist(), strict=True))


@both_tiers
@pytest.mark.parametrize("mark", ["", "@one_at_a_time"])
def test_a_line_joins_agents_where_they_end_up_and_shows_for_one_tick(tier, mark):
    code = f"""
        from sandbox import one_at_a_time

        {mark}
        def act(me, world):
            if world.tick % 3 == 0:
                me.draw(me.nearest(), "red" if me.id else "blue")
            me.pos += (0, 1)
    """
    world = world_with(code, at=[[1, 0], [4, 0]], tier=tier, edges="closed")
    for y in range(1, 9):
        world.step()
        drawn = [((1, y), (4, y), BLUE), ((4, y), (1, y), RED)]
        assert lines(world) == (drawn if y % 3 == 1 else [])


@both_tiers
def test_a_line_has_its_agents_colour_or_else_its_kinds_and_outlasts_both_ends(tier):
    code = """
        def init(me, world):
            me.colour = None if me.id else "red"

        def sense(me, world):
            me.draw((me.pos.x, 3))
            me.draw(me.nearest(radius=0.5))

        def act(me, world):
            if me.id == 2:
                me.draw(world.agent(3), color=1)
            if me.id >= 2:
                me.die()
    """
    world = world_with(code, at=[[x, 0] for x in range(4)], tier=tier)
    world.step()
    hottest = int(palette.pack(palette.SPECTRUM[-1]))
    down = [((x, 0), (x, 3), OWN if x else RED) for x in range(4)]
    assert lines(world) == sorted([*down, ((2, 0), (3, 0), hottest)])


@pytest.mark.parametrize("size", [[10], [10, 10, 10]])
@both_tiers
def test_a_line_takes_the_short_way_in_any_dimension(size, tier):
    rest = (0,) * (len(size) - 1)
    code = f"def act(me, world):\n    me.draw({(8, *rest)})"
    world = world_with(code, at=[[1, *rest]], tier=tier, size=size, space="continuous")
    world.step(3)
    assert [(a[0], b[0]) for a, b, _ in lines(world)] == [(1, -0.5), (9.5, 8)]


@both_tiers
def test_a_call_that_runs_again_draws_once(tier):
    code = """
        def setup(world):
            world.vars.turn = 0

        def act(me, world):
            me.draw((world.vars.turn, 2))
            world.vars.turn = (world.vars.turn + 1) % 3
    """
    world = world_with(code, at=[[x, 0] for x in range(3)], tier=tier)
    for _ in range(4):
        world.step()
        assert sorted(end for _, end, _ in lines(world)) == [(0, 2), (1, 2), (2, 2)]


WANDER = """
    def act(me, world):
        me.pos += me.random_direction()
        me.draw(me.nearest(), f"#0000{world.tick + 16:02x}")
"""


def test_drawing_changes_no_run_and_is_there_after_a_save_or_a_rewind():
    plain = world_with(WANDER.replace("me.draw", "#"), count=9, tier="auto")
    world, seen = world_with(WANDER, count=9, tier="auto"), []
    for _ in range(40):
        world.step()
        seen.append(lines(world))
    plain.step(40)
    assert world.digest() == plain.digest() and len(seen[-1]) >= 9
    world.save("w.npz")
    assert lines(sandbox.load("w.npz")) == seen[-1]
    while world.tick > 1:
        world.rewind(3)
        assert lines(world) == seen[world.tick - 1]
    world.reset()
    assert lines(world) == []


def test_a_failed_tick_leaves_the_last_lines_and_a_program_may_add_its_own():
    code = """
        def act(me, world):
            me.draw((world.tick + 1, 0), "red")

        def update(world):
            1 / (1 - world.tick)
    """
    world = world_with(code, at=[[0, 0]])
    world.step()
    failure(world)
    world.agent(0).draw((0, 2), "blue")
    assert lines(world) == [((0, 0), (0, 2), BLUE), ((0, 0), (1, 0), RED)]


@pytest.mark.parametrize("tier", ["interpreted", "auto"])
def test_mistakes_are_named(tier):
    world = world_with('def act(me, world):\n    me.draw((1, 1), "rde")', count=1, tier=tier)
    world.step()
    assert "bug.py:2: 'rde' is not a colour" in world.notices[-1]
    world = world_with("def act(me, world):\n    me.draw((1, 1), (255, 0, 0))", count=1, tier=tier)
    assert "a colour is a name" in failure(world).message


@both_tiers
def test_a_users_own_names_win(tier):
    code = """
        def init(me, world):
            me.draw, me.shape, me.size = 1, 2.5, "large"

        def act(me, world):
            me.draw += 1
            world.scatter[me.pos] += 1
    """
    world = world_with(code, at=[[1, 1]], tier=tier, layers={"scatter": {}, "histogram": {}})
    world.step(2)
    assert (world.agent(0).draw, world.scatter.sum(), world.histogram.sum()) == (3, 2, 0)
    assert Scene(engine_of(world)).agents().shape.tolist() == [shapes.NO_SHAPE]


def test_size_and_heading_count_only_with_a_shape():
    code = """
        def init(me, world):
            me.shape = ("arrow", "blob", "ring")[me.id]
            me.size, me.heading = (2.5, 3, -1)[me.id], sandbox.Vec(0, -2)
    """
    world = world_with("import sandbox\n" + code.replace("\n        ", "\n"), count=3)
    seen = Scene(engine_of(world)).agents(by_id=True)
    assert seen.shape.tolist() == [shapes.ARROW, shapes.NO_SHAPE, shapes.RING]
    assert (seen.size.tolist(), seen.heading[:, 1].tolist()) == ([2.5, 1, 0], [-2, 0, -2])
    assert world.agents().size.tolist() == [2.5, 3, -1] and world.notices == []
    save(world, 'def act(me, world):\n    me.shape = "Arow"')
    assert any("bug.py:2: 'Arow' is not drawn as a shape; did you" in n for n in world.notices)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("me.heading = 90", "only if that is a Vec; Vec.from_angle"),
        ("me.heading = me.uniform(0, 1) * 360", "Vec.from_angle"),
        ("me.heading = (1, 0)", "write Vec(1, 0)"),
        ('me.shape = "turtle"', "the shapes are dot, square"),
        ("me.color = 15", "15 is drawn as 1"),
        ("me.heading = me.random_direction() * 2", None),
        ('me.shape = "glider"', None),
    ],
)
def test_habits_from_other_toolkits_get_a_notice(line, words):
    world = world_with(f'def init(me, world):\n    me.shape = "arrow"\n    {line}', count=1)
    assert [words in each and "bug.py:3" in each for each in world.notices] == [True] * bool(words)
