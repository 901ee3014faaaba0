"""A picture being built up in arrays, and their flattening into characters.

Colours are packed. Above the ground, 0 is clear and a mark has INK set.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from sandbox.picture import palette
from sandbox.picture.camera import TIE
from sandbox.picture.lines import Lines, points
from sandbox.picture.palette import PACKED_BACKGROUND, VOID, WHITE, mix, pack, unpack

INK = 1 << 24
COVERED = 0  # in `chars`: the right half of a wide glyph
WALL = int(pack(palette.WALL))

BRAILLE_BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
BRAILLE = 0x2800
HALVES = " ▀▄█"  # by whether the upper and the lower pixel show something
_HALVES, _SHADES, _DENSITIES = (
    np.array([*map(ord, chars)], np.uint32) for chars in (HALVES, " .:░░", " ·:+*#@")
)
_CUBE = np.array([0, 95, 135, 175, 215, 255])
_NEAREST_IN_CUBE = _CUBE[np.abs(np.arange(256)[:, None] - _CUBE).argmin(axis=1)]


@lru_cache(maxsize=4096)
def glyph_of(text: str) -> tuple[int, int]:
    """The code point and width that stand for a user's glyph: never a control character."""
    from rich.cells import cell_len

    char = text[:1]
    if not char.isprintable() or not cell_len(char):
        return ord("?"), 1
    return ord(char), cell_len(char)


def nearest_of_256(colours: np.ndarray) -> np.ndarray:
    """The closest xterm colours, greys included: the cube alone has nothing dark but black."""
    rgb = unpack(colours).astype(np.int32)
    cube = _NEAREST_IN_CUBE[rgb]
    grey = (((rgb.sum(axis=-1, keepdims=True) // 3 - 3) // 10).clip(0, 23)) * 10 + 8
    # Doubling the grey's error keeps hue, which tells things apart, wherever there is some.
    greyer = 2 * ((rgb - grey) ** 2).sum(axis=-1) < ((rgb - cube) ** 2).sum(axis=-1)
    return pack(np.where(greyer[..., None], grey, cube))


def brightness(colours: np.ndarray) -> np.ndarray:
    return unpack(colours).max(axis=-1)


def _lightness(colours: np.ndarray) -> np.ndarray:
    return unpack(colours) @ np.array([0.3, 0.6, 0.1], np.float32)


def first_sample(edge: np.ndarray) -> np.ndarray:
    """The first sample whose middle is at or beyond each edge."""
    return np.ceil(edge - (0.5 + TIE)).astype(np.intp)


class Cells:
    """From the bottom up: ground, braille dots, blocks, glyphs. All are indexed [y, x]."""

    def __init__(self, columns: int, rows: int) -> None:
        self.columns, self.rows = columns, rows
        self.ground = np.full((rows * 2, columns), VOID, np.uint32)
        self.walls = np.zeros((rows * 2, columns), bool)
        self.wall_colour = WALL
        self.blocks = np.zeros((rows * 2, columns), np.uint32)
        self.density: np.ndarray | None = None  # 0..1 a pixel, where blocks stand for many agents
        self.dots = np.zeros((rows * 4, columns * 2), bool)
        self.dot_colours = np.zeros((rows, columns), np.uint32)
        self.glyphs = np.zeros((rows, columns), np.uint32)
        self.glyph_colours = np.zeros((rows, columns), np.uint32)
        self.wide = np.zeros((rows, columns), bool)
        self.inverted = np.zeros((rows, columns), bool)  # glyphs that swap their two colours
        self.ids = np.full((rows, columns), -1, np.int64)  # whom a click on each character finds
        self.bounds = (0.0, float(columns)), (0.0, rows * 2.0)  # of the world, in pixels

    @property
    def area(self) -> float:
        """The pixels that the world takes up."""
        (left, right), (top, bottom) = self.bounds
        return (right - left) * (bottom - top)

    def within(
        self, left: np.ndarray, top: np.ndarray, right: np.ndarray, bottom: np.ndarray, fine: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The row, column and box of each of the world's samples in these, `fine` to a pixel."""
        (left, right), (top, bottom) = (
            [first_sample(edge.clip(*bounds) * fine) for edge in edges]
            for edges, bounds in zip(((left, right), (top, bottom)), self.bounds, strict=True)
        )
        widths = right - left
        areas = widths * (bottom - top)
        whose = np.arange(len(areas)).repeat(areas)
        down, across = np.divmod(
            np.arange(len(whose)) - (areas.cumsum() - areas)[whose], widths[whose]
        )
        return top[whose] + down, left[whose] + across, whose

    def shows(self, x: np.ndarray, y: np.ndarray, margin: np.ndarray | float = 0) -> np.ndarray:
        """Which of these pixel positions are in the picture."""
        across = (x >= -margin) & (x < self.columns + margin)
        return across & (y >= -margin) & (y < self.rows * 2 + margin)

    def shows_all(self, x: np.ndarray, y: np.ndarray) -> bool:
        least = min(x.min(initial=0), y.min(initial=0))
        return least >= 0 and x.max(initial=0) < self.columns and y.max(initial=0) < self.rows * 2

    def dot(self, x: np.ndarray, y: np.ndarray, colours: np.ndarray | int) -> None:
        """A braille dot at each pixel position. A character takes its last dot's colour."""
        on = self.shows(x, y)
        across, down = (x[on] * 2).astype(np.intp), (y[on] * 2).astype(np.intp)
        self.dots[down, across] = True
        self.dot_colours[down >> 2, across >> 1] = np.broadcast_to(colours, on.shape)[on]

    def underlay(self, lines: Lines) -> None:
        """Lines in pixels, as dots. A character has one colour, so those with dots are left be."""
        taken = self.dots.reshape(self.rows, 4, self.columns, 2).max(axis=(1, 3))
        fine = lines._replace(start=lines.start * 2, step=lines.step * 2)
        down, across, whose = points(fine, self.dots.shape)
        free = ~taken[down >> 2, across >> 1]
        self.dot(across[free] / 2, down[free] / 2, lines.colour[whose[free]])

    def overlay(self, lines: Lines, spared: np.ndarray) -> None:
        """Lines in pixels, as dots over all but glyphs and the `spared` characters."""
        spared = spared | ((self.glyphs != 0) & (self.glyphs >> 8 != BRAILLE >> 8))
        spared[:, 1:] |= self.wide[:, :-1]
        fine = lines._replace(start=lines.start * 2, step=lines.step * 2)
        down, across, whose = points(fine, self.dots.shape)
        free = ~spared[down >> 2, across >> 1]
        self.write_dots(down[free], across[free], lines.colour[whose[free]])

    def write_dots(self, down: np.ndarray, across: np.ndarray, colours: np.ndarray) -> None:
        """Dots that lie over blocks, as glyphs do. A character takes its last dot's colour."""
        spots = down >> 2, across >> 1
        bits = np.array(BRAILLE_BITS, np.uint32)[down & 3, across & 1]
        np.bitwise_or.at(self.glyphs, spots, bits | BRAILLE)
        self.glyph_colours[spots] = colours

    def stamp(
        self,
        x: np.ndarray,
        y: np.ndarray,
        colours: np.ndarray,
        shape: np.ndarray,
        ids: np.ndarray | None = None,
    ) -> None:
        """A copy of the square mask `shape` centred on each position, later ones on top."""
        down, across = np.nonzero(shape)
        corner = 0.5 + 1e-6 - len(shape) / 2
        xs = (np.floor(x + corner).astype(np.intp)[:, None] + across).ravel()
        ys = (np.floor(y + corner).astype(np.intp)[:, None] + down).ravel()
        on = np.flatnonzero(self.shows(xs, ys))
        whose = on // len(down)
        self.blocks[ys[on], xs[on]] = colours[whose] | INK
        if ids is not None:
            self.ids[ys[on] >> 1, xs[on]] = ids[whose]

    def identify(self, x: np.ndarray, y: np.ndarray, ids: np.ndarray) -> None:
        on = self.shows(x, y)
        self.ids[y[on].astype(np.intp) >> 1, x[on].astype(np.intp)] = ids[on]

    def is_blank(self, x: float, y: float) -> bool:
        """Whether a pixel position is in the picture, and has no glyph there but dots."""
        if not (0 <= x < self.columns and 0 <= y < self.rows * 2):
            return False
        glyph = int(self.glyphs[int(y) >> 1, int(x)])
        return not glyph or glyph >> 8 == BRAILLE >> 8

    def write(self, x: float, y: float, char: str, colour: int) -> None:
        """One narrow character over everything else, at a pixel position."""
        if 0 <= x < self.columns and 0 <= y < self.rows * 2:
            row, column = int(y) >> 1, int(x)
            self.glyphs[row, column], self.glyph_colours[row, column] = ord(char), colour
            self.wide[row, column] = self.inverted[row, column] = False

    def flatten(self, colours: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`chars`, `fg` and `bg`, each (rows, columns), for a terminal with these colours."""
        inked = self.blocks != 0
        bits = np.zeros((self.rows, self.columns), np.uint32)
        if self.dots.any():
            for down, pair in enumerate(BRAILLE_BITS):
                for across, bit in enumerate(pair):
                    bits += self.dots[down::4, across::2] * np.uint32(bit)
        dotted = (bits != 0) & ~inked[::2] & ~inked[1::2]
        written = self.glyphs != 0
        if colours == "none":
            chars = self._without_colour()
            fg = bg = np.zeros_like(chars)
        else:
            chars, fg, bg = self._in_colour(inked, dotted, written, colours == "256")
        chars = np.where(written, self.glyphs, np.where(dotted, bits + BRAILLE, chars))
        # A wide glyph needs the next character too, and gives way if it cannot have it.
        wide = self.wide.copy()
        wide[:, -1] = False
        wide[:, :-1] &= ~written[:, 1:]
        chars[self.wide & ~wide] = ord("*")
        chars[:, 1:][wide[:, :-1]] = COVERED
        return chars, fg, bg

    def _in_colour(
        self, inked: np.ndarray, dotted: np.ndarray, written: np.ndarray, only_256: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        ground = np.where(self.walls, np.uint32(self.wall_colour), self.ground)
        pixels = np.where(inked, self.blocks & WHITE, ground)
        fg = np.where(written, self.glyph_colours, np.where(dotted, self.dot_colours, pixels[::2]))
        bg = np.where(written | dotted, mix(pixels[::2], pixels[1::2], 0.5), pixels[1::2])
        too_bright = written & (brightness(bg) > 100) & (_lightness(fg) < _lightness(bg) + 70)
        bg[too_bright] = mix(bg[too_bright], PACKED_BACKGROUND, 0.55)
        fg[self.inverted], bg[self.inverted] = PACKED_BACKGROUND, fg[self.inverted] & WHITE
        if only_256:
            fg, bg = nearest_of_256(fg), nearest_of_256(bg)
        return _HALVES[(fg != bg).astype(np.intp)], fg & WHITE, bg

    def _without_colour(self) -> np.ndarray:
        heat = brightness(np.maximum(self.ground[::2], self.ground[1::2])).astype(np.intp)
        chars = _SHADES[((heat - 20) // 40).clip(0, len(_SHADES) - 1)]
        chars[self.walls[::2] & self.walls[1::2]] = ord("▒")
        chars[self.walls[::2] & ~self.walls[1::2]] = ord("⠛")
        chars[~self.walls[::2] & self.walls[1::2]] = ord("⣤")
        if self.density is not None:
            density = (self.density[::2] + self.density[1::2]) / 2
            marks = _DENSITIES[np.ceil(density * (len(_DENSITIES) - 1)).astype(np.intp)]
            return np.where(density > 0, marks, chars)
        lit = brightness(self.blocks) > 64  # a black agent is as good as none
        halves = lit[::2] + 2 * lit[1::2]
        return np.where(halves > 0, _HALVES[halves], chars)
