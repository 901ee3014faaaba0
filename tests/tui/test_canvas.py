"""What the canvas writes to a terminal, read back by Rich's own decoder."""

import numpy as np
from rich.ansi import AnsiDecoder
from rich.cells import cell_len
from rich.segment import Segment
from textual.app import App
from textual.strip import Strip
from tui.driving import in_a_loop

from sandbox.picture.records import Picture
from sandbox.tui.world.canvas import Canvas


@in_a_loop
async def test_the_escape_codes_and_the_segments_both_give_the_picture():
    random = np.random.default_rng(3)
    fg, bg = random.choice([0x000000, 0x0A64FF, 0xFFFFFF], (2, 4, 12)).astype(np.uint32)
    chars = random.choice([ord(char) for char in " ▀[⣿"], (4, 12)).astype(np.uint32)
    app, canvas = App(), Canvas()
    app.console._color_system = None  # full colour, whatever terminal the tests run in
    async with app.run_test(size=(12, 4)) as pilot:
        await app.mount(canvas)
        await pilot.pause()
        canvas.show(Picture(chars, fg, bg))
        for y in range(4):
            strip = canvas.render_line(y)
            written = AnsiDecoder().decode_line(strip.render(app.console)).render(app.console)
            for segments in (written, strip):
                cells = [(char, style) for text, style, _ in segments for char in text]
                assert [ord(char) for char, _ in cells] == chars[y].tolist()
                for x, (char, style) in enumerate(cells):
                    assert style.bgcolor.triplet.hex == f"#{bg[y, x]:06x}"
                    assert char == " " or style.color.triplet.hex == f"#{fg[y, x]:06x}"


@in_a_loop
async def test_text_over_wide_glyphs_leaves_every_row_as_wide_as_it_was():
    chars = np.tile(np.array([ord("🐜"), 0], np.uint32), (3, 6))
    app, canvas = App(), Canvas()
    async with app.run_test(size=(12, 3)) as pilot:
        await app.mount(canvas)
        await pilot.pause()
        canvas.show(Picture(chars, chars * 0, chars * 0))
        for text, shown in (("abc", "🐜🐜🐜🐜 abc"), ("蟻b", "🐜🐜🐜🐜 蟻b"), ("a" * 13, "a" * 12)):
            canvas.show_in_corner([Strip([Segment(text)])])
            assert canvas.render_line(1).text == shown and cell_len(shown) == 12
