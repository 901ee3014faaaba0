"""The words in the picture's frame: how the world is drawn, its layers' legend, and its kinds."""

from __future__ import annotations

import re

from sandbox.live.messages import Frame, KindRow
from sandbox.picture.cells.shapes import SHAPE_CHARS
from sandbox.picture.records import KindLegend, LayerLegend
from sandbox.tui.text import Row, duration, first_that_fits, legible, number
from sandbox.tui.theme import ACCENT, BAD, DIFFERENT, FAINT, GOOD, MUTED, TEXT, VIOLET, WARNING
from sandbox.tui.world.brushes import Brush
from sandbox.tui.world.control import CameraControl


def _joined(parts: list[Row], between: str = " · ") -> Row:
    return [piece for part in parts if part for piece in ((between, FAINT), *part)][1:]


def _fewer_words(part: Row) -> list[Row]:
    """A part without its last word, then without its last two, and so on."""
    words = [(word, style) for text, style in part for word in re.findall(r" +|[^ ]+", text)]
    ends = [at for at, (word, _) in enumerate(words) if at and word.isspace()]
    return [words[:end] for end in reversed(ends) if not words[end - 1][0].endswith((",", "="))]


def _place(cell: list[int]) -> str:
    return f"({', '.join(map(str, cell))})"


def _heat(layer: LayerLegend, plain: bool) -> Row:
    swatch = [(".:░", "")] if plain else [("█", f"#{colour:06x}") for colour in layer.ramp]
    low, high = (f"{number(layer.low)} ", MUTED), (f" {number(layer.high)}", MUTED)
    return [(f"{layer.name} ", TEXT), low, *swatch, high]


def title(control: CameraControl, brush: Brush | None, value: float, width: int) -> Row:
    picture, camera = control.picture, control.camera
    if not picture.size:
        return []
    doing: list[Row] = [[(f"in {_place(place)}", f"bold {VIOLET}")] for place in camera.inside]
    if brush:
        size = f" ⌀{2 * camera.reach + 1}" if camera.reach else ""
        doing.append([(f"painting {brush.label(value)}{size}", f"bold {WARNING}")])
    if camera.cursor:
        under = "".join(f" {name} {number(at)}" for name, at in picture.under.items())
        doing.append([(_place(camera.cursor), WARNING), (under, MUTED)])
    if camera.follow and picture.selected:
        doing.append([(f"following #{camera.selected}", ACCENT)])
    if picture.slice is not None:
        doing.append([(f"slice z = {picture.slice}", ACCENT)])
    if camera.scale:
        doing.append([(f"zoom {number(round(camera.scale / picture.fit, 1))}×", ACCENT)])
    if camera.style != "auto":
        doing.append([(camera.style, ACCENT)])
    if camera.differences and control.is_split:
        doing.append([("only what differs", DIFFERENT)])
    if not camera.links:
        doing.append([("links hidden", ACCENT)])
    if camera.trails:
        doing.append([("trails", ACCENT)])
    if camera.layer == "" and picture.layers:
        doing.append([("layers hidden", ACCENT)])
    size = "×".join(map(str, picture.size))
    shape = [(size, f"bold {TEXT}"), (" across, time down" * (len(picture.size) == 1), MUTED)]
    heat = [_heat(layer, camera.colours == "none") for layer in picture.heat]
    brief = [*doing, *([row[0], *row[2:-1]] for row in heat)]
    return first_that_fits(
        width,
        _joined([shape, *doing, *heat]),
        *([_joined([*doing, *heat])] if brief else []),
        *(_joined(brief[:end]) for end in range(len(brief), 0, -1)),
        *_fewer_words(doing[0] if doing else []),
        shape[:1],
        [],
    )


def swatch(kind: KindLegend, frame: Frame) -> tuple[str, str]:
    marked = frame.camera and frame.camera.colours == "none" and not kind.shape
    return f"{kind.glyph or (kind.mark if marked else SHAPE_CHARS[kind.shape])} ", legible(
        kind.colour
    )


def tier(row: KindRow) -> tuple[str, str]:
    if row.set_aside:
        return f"{row.tier}, newest set aside", BAD
    if row.why is not None:
        return row.tier + (f" (line {row.why.line})" if row.why.line else ""), WARNING
    return row.tier, GOOD if row.tier == "compiled" else MUTED


def kinds_in_sight(frame: Frame) -> list[tuple[KindLegend, KindRow | None]]:
    """Each kind's legend entry, with the state of its code if it has any."""
    if not frame.picture:
        return []
    coded = [row for row in frame.kinds if row.file or row.version]
    rows = {} if frame.picture.inside else {row.name: row for row in coded}
    return [(kind, rows.get(kind.name)) for kind in frame.picture.kinds]


def census(frame: Frame, width: int) -> Row:
    """The kinds on one line, in as much detail as fits."""
    full, shorter, shortest = [], [], []
    for kind, row in kinds_in_sight(frame):
        count = (f"{kind.count:,}", f"bold {TEXT}")
        counted = [swatch(kind, frame), (f"{kind.name} ", TEXT), count]
        if row and (row.muted or row.solo):
            counted.append((" muted" if row.muted else " solo", WARNING))
        shortest.append(counted)
        if row is None:
            full.append(counted)
            shorter.append(counted)
            continue
        words, style = tier(row)
        cost = (f" {duration(row.seconds)}", MUTED)
        full.append([*counted, (f" v{row.version} ", MUTED), (words, style), cost])
        shorter.append([*counted, (f" {row.tier}", style)])
    tiers = [row.tier for _, row in kinds_in_sight(frame) if row]
    slow = tiers.count("interpreted")
    overall = (f"{slow} interpreted", WARNING) if slow else ("compiled" * bool(tiers), GOOD)
    forms = [full, shorter, [[overall] if overall[0] else [], *shortest]]
    warning = [[overall]] if slow else []
    forms.append([*warning, *shortest])
    for shown in range(min(len(shortest) - 1, width // 6), 0, -1):
        forms.append([*warning, *shortest[:shown], [(f"+{len(shortest) - shown}", MUTED)]])
    return first_that_fits(width, *(_joined(parts, "  ") for parts in [*forms, warning]), [])
