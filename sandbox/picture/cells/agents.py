"""The visible agents of every kind as one set of columns, and the ways of drawing them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sandbox.picture import palette
from sandbox.picture.cells.cells import INK, Cells, glyph_of, mix, pack

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine

MARKS = "█●◆▲■✚○◇"  # what tells kinds apart where there is no colour
DENSITY_LEVELS = 10


class Crowd(NamedTuple):
    """Copies, in drawing order: the rarest kind last, so that it shows."""

    ids: np.ndarray
    pos: np.ndarray  # (n, dims)
    colour: np.ndarray  # packed
    glyph: np.ndarray  # string codes
    kind: np.ndarray  # the kind's place in the world's list

    def only(self, chosen: np.ndarray) -> Crowd:
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Crowd(*(column.take(rows, axis=0) for column in self))


def _colours(codes: np.ndarray, strings: Sequence[str], kind: int) -> np.ndarray:
    alike = len(codes) > 1 and codes.min() == codes.max()
    rgb = palette.agent_colours(codes[:1] if alike else codes, strings, palette.kind_colour(kind))
    return np.broadcast_to(pack(rgb), codes.shape)


def gather(engine: Engine) -> Crowd:
    none = np.empty(0, np.int64)
    nowhere = np.empty((0, engine.space.dims))
    parts = [Crowd(none, nowhere, none.astype(np.uint32), none, none.astype(np.int16))]
    for kind, looks in sorted(enumerate(engine.looks()), key=lambda pair: -len(pair[1].ids)):
        columns = [looks.ids, looks.pos, looks.colour, looks.glyph]
        visible = looks.colour != palette.INVISIBLE
        if not visible.all():
            rows = np.flatnonzero(visible)
            columns = [column.take(rows, axis=0) for column in columns]
        ids, pos, codes, glyph = columns
        colour = _colours(codes, engine.strings, kind)
        parts.append(Crowd(ids, pos, colour, glyph, np.full(len(ids), kind, np.int16)))
    return Crowd(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def legend(engine: Engine) -> list[dict[str, Any]]:
    """Each kind's name and count, with the colour and glyph that most of it has."""
    entries: list[dict[str, Any]] = []
    for kind, looks in enumerate(engine.looks()):
        some = slice(None, None, len(looks.ids) // 200 + 1)
        codes = looks.colour[some]
        codes = codes[codes != palette.INVISIBLE]
        if not len(codes):  # the few that show have slipped through the sample
            codes = looks.colour[looks.colour != palette.INVISIBLE][:200]
        usual = np.sort(codes)[len(codes) // 2 :][:1] if len(codes) else np.array([palette.UNSET])
        glyph = int(looks.glyph[some].max(initial=0))
        entries.append(
            {
                "name": looks.kind,
                "count": len(looks.ids),
                "colour": int(_colours(usual, engine.strings, kind)[0]),
                "glyph": chr(glyph_of(engine.strings[glyph])[0]) if glyph else "",
                "mark": MARKS[kind % len(MARKS)],
            }
        )
    return entries


@lru_cache(maxsize=128)
def footprint(side: int, round_: bool) -> np.ndarray:
    """The pixels an agent covers. Large squares leave a gap, so that neighbours can be counted."""
    if round_:
        offsets = np.arange(side) - (side - 1) / 2
        return np.hypot(offsets, offsets[:, None]) <= side / 2
    square = np.ones((side, side), bool)
    if side >= 5:
        square[-1] = square[:, -1] = False
    return square


def draw_blocks(
    sheet: Cells, crowd: Crowd, x: np.ndarray, y: np.ndarray, shape: np.ndarray
) -> None:
    if len(x) * shape.size > 8 * sheet.blocks.size:
        # Stamping everyone in a pile would cost pile times area; only the top one shows.
        side = len(shape)
        spots = (y // side + 2).astype(np.intp), (x // side + 2).astype(np.intp)
        top = np.full((spots[0].max() + 1, spots[1].max() + 1), -1)
        top[spots] = np.arange(len(x))
        rows = np.sort(top[top >= 0])
        crowd, x, y = crowd.only(rows), x[rows], y[rows]
    sheet.stamp(x, y, crowd.colour, shape, crowd.ids)


def draw_glyphs(
    sheet: Cells, crowd: Crowd, x: np.ndarray, y: np.ndarray, strings: Sequence[str]
) -> None:
    """Each agent's own glyph, or else its kind's mark."""
    x, y = x - 0.5, y - 0.5  # the centre of an even cell lies between characters
    on = sheet.shows(x, y)
    crowd, spots = crowd.only(on), (y[on].astype(np.intp) >> 1, x[on].astype(np.intp))
    codes, which = np.unique(
        np.where(crowd.glyph > 0, crowd.glyph, -crowd.kind), return_inverse=True
    )
    texts = [strings[code] if code > 0 else MARKS[-code % len(MARKS)] for code in codes.tolist()]
    table = np.array([glyph_of(text) for text in texts], np.uint32).reshape(-1, 2)
    sheet.glyphs[spots] = table[which, 0]
    sheet.wide[spots] = table[which, 1] == 2
    sheet.glyph_colours[spots] = crowd.colour
    sheet.ids[spots] = crowd.ids


def draw_braille(sheet: Cells, crowd: Crowd, x: np.ndarray, y: np.ndarray) -> None:
    sheet.dot(x, y, crowd.colour)
    sheet.name(x, y, crowd.ids)


def draw_density(sheet: Cells, crowd: Crowd, x: np.ndarray, y: np.ndarray) -> None:
    """Each pixel in its agents' mean colour, the brighter the more of them there are."""
    on = sheet.shows(x, y)
    colour, ids = crowd.colour, crowd.ids
    if not on.all():
        x, y, colour, ids = x[on], y[on], colour[on], ids[on]
    if not len(x):
        return
    down, across = y.astype(np.intp), x.astype(np.intp)
    spots, shape = down * sheet.columns + across, sheet.blocks.shape
    sheet.ids[down >> 1, across] = ids
    counts = np.bincount(spots, minlength=sheet.blocks.size)
    tint = colour[0]
    if colour.min() != colour.max():
        sums = [np.bincount(spots, colour >> shift & 255, len(counts)) for shift in (16, 8, 0)]
        mean = np.stack(sums, axis=-1) / np.maximum(counts, 1)[:, None]
        # Few distinct colours make long runs and a small table of styles.
        tint = pack((mean / 51).round() * 51).reshape(shape)
    occupied = counts[counts > 0]
    full = max(np.percentile(occupied, 98), 2)
    share = np.ceil(np.minimum(counts / full, 1) ** 0.8 * DENSITY_LEVELS) / DENSITY_LEVELS
    sheet.crowd = share.reshape(shape)
    sheet.blocks = np.where(sheet.crowd > 0, mix(sheet.ground, tint, sheet.crowd) | INK, 0)


def spots_taken(x: np.ndarray, y: np.ndarray, pixels: float) -> int:
    """How many dots these agents would light: a figure that they are heaped on needs few."""
    if not pixels < len(x) <= 4 * pixels:
        return len(x)
    return len(np.unique(np.floor(y * 2) * 65536 + np.floor(x * 2)))


def style_for(agents: int, pixels: float, scale: float, grid: bool, before: str) -> str:
    """Blocks while agents can be told apart, then braille, then density."""
    # The style in use holds on a little, or a population near a threshold would flicker.
    if scale >= 1 and grid:
        return "blocks"
    room = pixels / max(scale, 1) ** 2
    if agents <= room * (0.3 if scale >= 2 else 0.1) * (1.3 if before == "blocks" else 1):
        return "blocks" if scale >= 0.75 else "braille"
    if grid and scale >= 0.5:
        return "braille"  # a dot to a cell loses nothing
    return "braille" if agents <= pixels * (1.6 if before == "braille" else 1.25) else "density"
