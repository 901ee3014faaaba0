"""Links in the view."""

from tui.driving import in_a_loop, viewing, write

CHAIN = """\
size = [16, 8]
[kinds.thing]
behaviour = ""
at = [[2, 1], [8, 4], [4, 6]]
[links.owes]
directed = true
file = "debts.txt"
"""


@in_a_loop
async def test_the_inspector_lists_links_and_a_key_hides_them():
    write({"worlds/chain.toml": CHAIN, "worlds/debts.txt": "1 2\n1 3\n3 1\n"})
    async with viewing("chain") as view:
        await view.keys("i", "i", "i")
        await view.sees("owes    2: #1 #2", "←owes   1: #2")
        assert (view.frame.picture.chars > 0x2800).any()
        await view.keys("L")
        await view.sees("links hidden")
        await view.until(lambda: not (view.frame.picture.chars > 0x2800).any())
