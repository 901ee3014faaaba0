"""What travels to a view. `sandbox send` imports this, so numpy stays out."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from sandbox.picture.camera import Axis

if TYPE_CHECKING:
    from numpy import ndarray
else:
    ndarray = Any
_NO_ARRAY: Any = None


class KindLegend(Struct):
    name: str
    count: int
    colour: int  # this and the glyph are what most of the kind has
    glyph: str
    mark: str = ""  # stands for the kind where there is no colour
    shape: int = 0  # as in `sandbox.shapes`


class LayerLegend(Struct):
    name: str
    low: float
    high: float
    ramp: list[int]  # a few of its colours, from low to high


class Series(Struct):
    name: str
    colour: int
    values: ndarray  # evenly spaced over its plot's ticks; nan where there is none
    is_count: bool


class LinePlot(Struct, tag=True):
    title: str
    series: list[Series]
    first: int  # ticks
    last: int


class HistogramPlot(Struct, tag=True):
    title: str
    colour: int
    tick: int  # at which it was given
    edges: ndarray  # one more than there are counts
    counts: ndarray
    labels: list[str]  # of the bars, if they stand for names and not for numbers


class ScatterPlot(Struct, tag=True):
    title: str
    colour: int
    tick: int
    x: ndarray  # all finite
    y: ndarray


class InspectedLinks(Struct):
    kind: str
    incoming: bool
    count: int
    ids: list[int]  # of the first few at the other ends


class InspectedAgent(Struct):
    id: int
    kind: str
    pos: list[float]
    fields: list[tuple[str, str, str]]  # the name, the value briefly, and in full to edit
    intended: str | None
    granted: bool
    claims: list[tuple[str, bool]]  # what, and whether it was won
    clashed_at: tuple[str | None, int | None] | None = None  # file and line, if it runs again
    links: list[InspectedLinks] = []


class Picture(Struct):
    """A world as characters, and what a view needs to caption it and point at it."""

    chars: ndarray = _NO_ARRAY  # these four are (rows, columns)
    fg: ndarray = _NO_ARRAY
    bg: ndarray = _NO_ARRAY
    ids: ndarray = _NO_ARRAY
    plots: list[LinePlot | HistogramPlot | ScatterPlot] = []
    style: str = ""
    scale: float = 1
    fit: float = 1  # the scale until the user zooms
    whole: float = 1  # the scale that shows the whole world; a pattern is fitted at a larger one
    axes: list[Axis] = []  # none in perspective
    slice: int | None = None
    inside: list[list[int]] = []
    size: list[int] = []
    wrapping: list[bool] = []
    kinds: list[KindLegend] = []
    flags: list[list[str]] = []
    layers: list[str] = []
    heat: list[LayerLegend] = []  # the layers that show
    under: dict[str, float] = {}  # their values at the cursor
    nests: list[list[int]] = []
    selected: InspectedAgent | None = None
