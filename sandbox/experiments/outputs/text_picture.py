"""A picture of a world as text for a terminal."""

from __future__ import annotations

import math

from sandbox.api.opening.life_patterns import with_border
from sandbox.picture.camera import Camera
from sandbox.picture.cells.renderer import CellRenderer
from sandbox.picture.records import Picture
from sandbox.picture.scene import Scene


class TextPicture:
    """As the view would draw it. A grid's cell is half a character, if there is room."""

    def __init__(self, scene: Scene, columns: int, lines: int, coloured: bool):
        self._scene, self._room, self._coloured = scene, (columns, 2 * lines), coloured
        self._renderer, self._first_tick = CellRenderer(), scene.tick
        if scene.space.dims == 1:
            self._renderer.watch(scene)

    def text(self) -> str:
        camera = Camera(*self._size(), "true" if self._coloured else "none", flashes=False)
        picture = self._renderer.draw(self._scene, camera)
        if self._coloured:
            return _in_colour(picture)
        return "\n".join("".join(map(chr, filter(None, row))) for row in picture.chars.tolist())

    def _size(self) -> tuple[int, int]:
        """Columns and rows."""
        scene, space, room = self._scene, self._scene.space, self._room
        if space.dims == 3:
            return room[0], room[1] // 2
        cells = list(space.size)
        if box := scene.pattern_box():
            low, high = with_border(box, space.size, 0.15)
            cells = (high - low).tolist()
        shares = (pixels / side for pixels, side in zip(room, cells, strict=False))
        scale = min(*shares, 1 if space.grid else math.inf)
        tall = 1 if space.grid and scale == 1 else 0.5  # pixels to a tick, in blocks or in dots
        ticks = scene.tick - self._first_tick + 1
        down = cells[1] * scale if space.dims == 2 else min(ticks * tall, room[1])
        return max(round(cells[0] * scale), 1), max(math.ceil(down / 2 - 1e-9), 1)


def _in_colour(picture: Picture) -> str:
    from rich.console import Console
    from rich.text import Text

    text = Text(no_wrap=True)
    for row in zip(picture.chars.tolist(), picture.fg.tolist(), picture.bg.tolist(), strict=True):
        for char, fg, bg in zip(*row, strict=True):
            text.append(chr(char) if char else "", f"#{fg:06x} on #{bg:06x}")
        text.append("\n")
    console = Console(force_terminal=True, width=picture.chars.shape[1])
    with console.capture() as capture:
        console.print(text, end="")
    return capture.get().removesuffix("\n")
