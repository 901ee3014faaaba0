"""The split stage on screen."""

import pytest
from tui.driving import FIELD, WALKER, in_a_loop, viewing, write

SPREADING = (
    WALKER
    + """
    xs = world.agents("walker").pos[:, 0]
    world.measure("east", int(xs.sum()))
    world.histogram("across", xs, bins=4)
    world.scatter("places", xs, xs)
"""
)


def field(**options):
    write({"behaviours/walker.py": SPREADING, "worlds/field.toml": FIELD})
    return viewing(**options)


def ids_in(picture):
    return set(picture.ids[picture.ids >= 0].tolist())


@in_a_loop
async def test_one_key_splits_and_what_differs_is_marked_picked_out_and_gone_to():
    async with field() as view:
        await view.keys("D")
        await view.sees("The stage is not split")
        await view.keys(".", ".", "|")
        await view.sees("unchanged since tick 2", "edited · the same so far", "j keep unchanged")
        await view.value("world.params('walker').STRIDE = 2")
        await view.sees("STRIDE 1", "STRIDE 2")
        await view.keys(".", ".")
        # From x = 2, 8 and 4. The last is behind the rock, until a longer stride clears it.
        await view.sees("≠ from tick 3", "3 agents", "22|30", "┊")
        assert ids_in(view.frame.picture) == {0, 1, 2, 3}
        await view.keys("D")
        await view.until(lambda: ids_in(view.frame.picture) == {0, 1, 2})
        await view.keys("g")
        await view.becomes("world.tick, live.left.tick", (3, 3))
        await view.keys("j")
        await view.loses("since tick")
        await view.becomes("world.params('walker').STRIDE", 1)


@pytest.mark.parametrize("size", [(140, 44), (112, 64)], ids=["wide", "tall"])
@in_a_loop
async def test_a_click_on_either_side_inspects_the_agent_drawn_there(size):
    async with field(size=size) as view:
        await view.keys("|")
        await view.value("world.agent(1).pos = (13, 4); world.agent(1).energy = 8.5")
        await view.sees("1 agent")
        (x, y), (there, _) = view.over(8, 4), view.over(13, 4)
        rows, columns = view.frame.picture.chars.shape
        right, down = (columns + 1, 0) if size[0] > 2 * size[1] else (0, rows + 1)
        clicks = ((x, y), 1), ((x + right, y + down), None), ((there + right, y + down), 1)
        for (column, row), selected in clicks:
            await view.pilot.click(offset=(column, row + 1))
            await view.until(lambda selected=selected: view.live.camera.selected == selected)
        await view.sees("5.0 | 8.5")


@in_a_loop
async def test_a_tiny_screen_can_be_split():
    async with field(size=(20, 10)) as view:
        await view.keys("|", ".", "D")
        await view.until(lambda: view.frame.left and view.frame.tick == 1)
        await view.keys("k")
        await view.until(lambda: not view.frame.left)
