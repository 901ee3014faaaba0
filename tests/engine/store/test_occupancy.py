"""A vast world keeps its occupied cells in a hash table, and nobody in it can tell."""

from making import both_tiers, places, world_with

JOSTLING = """
    def sense(me, world):
        if me.chance(0.7):
            me.intend(me.pos + me.random_direction())
    def act(me, world):
        if me.granted:
            me.pos = me.intended
        elif me.chance(0.5):
            me.pos += me.random_direction()
        if me.chance(0.15):
            me.spawn(at=me.pos + me.random_direction())
        elif me.chance(0.03):
            me.die()
"""


@both_tiers
def test_a_crowd_moves_breeds_and_dies_as_it_does_in_a_small_world(tier):
    """An array of 2**40 cells would not fit in memory. The crowd reaches neither far edge."""
    start = [[x, y] for x in range(4) for y in range(4)]
    small, vast = (
        world_with(JOSTLING, start, tier=tier, size=[side, side], edges="closed")
        for side in (64, 2**20)
    )
    for _ in range(40):
        small.step()
        vast.step()
        assert places(vast) == places(small)
        assert len(set(places(vast).values())) == vast.count()
    assert vast.count() > 4 * len(start)  # so the table has had to grow


def test_a_world_of_format_1_picks_the_last_free_cells_as_it_did():
    code = "def act(me, world):\n    if me.id < 20:\n        me.pos = me.random_place()"
    world = world_with(code, count=9995, size=[100, 100])
    world._engine.semantics = 1
    world.step()
    assert world.digest() == "f31a032c19c7f297459b252e9e76955c"  # as the release of format 1 gave
