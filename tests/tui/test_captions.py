"""The words in the world's frame, at every width."""

import re

from picture.test_cells import watching
from tui.driving import in_a_loop, viewing

import sandbox
from sandbox.live.messages import Frame
from sandbox.tui.text import width_of
from sandbox.tui.world import captions
from sandbox.tui.world.brushes import Brush
from sandbox.tui.world.control import CameraControl


def words(row):
    return set("".join(text for text, _ in row).split())


def busy_world():
    kinds = {name: {"behaviour": "", "count": 1200} for name in ("antelope", "buffalo", "cheetah")}
    return sandbox.World(size=[100, 80], kinds=kinds, layers={"water": {}, "pasture": {}})


def test_a_caption_drops_whole_words_as_the_frame_narrows():
    control = CameraControl("true")
    control.camera.cursor, control.camera.trails = [12, 34], True
    control.picture = watching(busy_world())(40, 20, cursor=[12, 34])
    frame, brush = Frame(picture=control.picture), Brush("layer", "pasture")
    for caption in (
        lambda width: captions.title(control, brush, 2.5, width),
        lambda width: captions.title(control, None, 2.5, width),
        lambda width: captions.census(frame, width),
    ):
        for width in range(140):
            row = caption(width)
            assert width_of(row) <= width and (row or width < 20)
            assert all(re.fullmatch(r"\+\d", word) for word in words(row) - words(caption(999)))
    assert words(captions.census(frame, 24)) == {"●", "antelope", "1,200", "+2"}


def test_a_kinds_swatch_is_its_glyph_or_else_its_shape():
    world = busy_world()
    world.agents("antelope").shape = world.agents("buffalo").shape = "ring"
    world.agents("buffalo").glyph = "b"
    frame = Frame(picture=watching(world)(40, 20))
    assert [captions.swatch(kind, frame)[0] for kind in frame.picture.kinds] == ["○ ", "b ", "● "]


@in_a_loop
async def test_the_frame_has_room_for_a_caption_of_the_width_it_allows(monkeypatch):
    monkeypatch.setattr(captions, "title", lambda *given: [("w" * (given[-1] - 3) + "end", "")])
    async with viewing(size=(80, 24)) as view:
        await view.sees("wend")
