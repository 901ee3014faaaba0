"""A picture of a world as text for a terminal."""

from __future__ import annotations

import numpy as np

from sandbox.picture import palette
from sandbox.picture.cells.cells import HALVES
from sandbox.picture.pixels.renderer import PixelRenderer
from sandbox.picture.scene import Scene


class TextPicture(PixelRenderer):
    """Two pixels to a character, one above the other, which makes them about square."""

    def __init__(self, scene: Scene, ticks: int, columns: int, lines: int, coloured: bool):
        # Without colour a layer would blot out the walls and agents on it.
        layers = coloured or not (scene.kinds() or scene.layers_and_walls()[1] is not None)
        super().__init__(scene, columns, 2 * lines, ticks, largest_cell=1, layers=layers)
        self._coloured = coloured

    def text(self) -> str:
        pixels = self.pixels()
        if len(pixels) % 2:
            pixels = np.concatenate([pixels, np.full_like(pixels[:1], palette.BACKGROUND)])
        return _in_colour(pixels) if self._coloured else _in_blocks(pixels)


def _in_blocks(pixels: np.ndarray) -> str:
    lit = (pixels != palette.BACKGROUND).any(axis=2)
    return "\n".join("".join(HALVES[i] for i in row) for row in lit[::2] + 2 * lit[1::2])


def _in_colour(pixels: np.ndarray) -> str:
    from rich.color import Color
    from rich.console import Console
    from rich.style import Style
    from rich.text import Text

    text = Text(no_wrap=True)
    for uppers, lowers in zip(pixels[::2].tolist(), pixels[1::2].tolist(), strict=True):
        for upper, lower in zip(uppers, lowers, strict=True):
            text.append("▀", Style.from_color(Color.from_rgb(*upper), Color.from_rgb(*lower)))
        text.append("\n")
    console = Console(force_terminal=True, width=pixels.shape[1])
    with console.capture() as capture:
        console.print(text, end="")
    return capture.get().removesuffix("\n")
