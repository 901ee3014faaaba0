"""What a `World` gives to be plotted: measures, histograms and scatters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

import numpy as np

from sandbox.api.refusals import BadType
from sandbox.engine import Distribution, Engine, MeasureLook, field_types, plain
from sandbox.errors import InputError

MOST_DISTRIBUTIONS = 32  # beyond that, the oldest goes
USUAL_BINS, MOST_BINS = 20, 1000
MOST_BARS = 40  # for a bar to each whole number or name
MOST_POINTS = 5000
LARGEST = 1e150  # so that no range or area overflows


class WorldPlots:
    _engine: Engine

    def measure(
        self, name: str, value: float, plot: str | None = None, colour: Any = None, **more: Any
    ) -> None:
        """Give a number to plot and export. Those with one `plot` share axes."""
        engine, name = self._engine, str(name)
        if not isinstance(value := plain(value), (int, float)):
            many = isinstance(value, (np.ndarray, list, tuple))
            what = type(value).__name__
            what = "several; take their sum or mean, or use world.histogram" if many else what
            if isinstance(value, complex):
                raise BadType("a measure is a real number; take abs() of a complex one, or .real")
            raise BadType(f"a measure is a number, not {what}")
        if not isinstance(plot, str | None):
            raise BadType(f'plot is a name that measures share, as in plot="people", not {plot!r}')
        look, looks = MeasureLook(plot, _colour(engine, colour, more)), engine.visuals.measures
        if look != looks.get(name, MeasureLook()):
            engine.visuals = engine.visuals._replace(measures=looks | {name: look})
        engine.measures = engine.measures | {name: value}
        if not engine.in_transaction:
            engine.logs.take_readings()

    @property
    def measures(self) -> dict[str, float]:
        """The latest value of each measure."""
        return dict(self._engine.measures)

    def histogram(
        self, name: str, values: Any = None, bins: Any = None, colour: Any = None, **more: Any
    ) -> None:
        """Plot how these numbers or names are spread. `bins` is how many bars, or their edges."""
        engine, labels = self._engine, list[str]()
        _check_name(name, 'world.histogram("wealth", values)')
        array = _array(engine, values, "a histogram")
        if len(array) and all(isinstance(each, (str, Enum)) for each in array):
            tally = Counter(str(getattr(each, "name", each))[:80] for each in array.tolist())
            labels = sorted(label for label, _ in tally.most_common(MOST_BARS))
            counts, edges = np.array([tally[each] for each in labels]), np.arange(len(labels) + 1)
        else:
            numbers = _numbers(array, "a histogram")
            numbers = numbers[abs(numbers) < LARGEST]
            counts, edges = np.histogram(numbers, **_bins(numbers, bins))
        _show(engine, name, edges, counts, False, labels, _colour(engine, colour, more))

    def scatter(
        self, name: str, x: Any = None, y: Any = None, colour: Any = None, **more: Any
    ) -> None:
        """Plot a point for each pair of numbers."""
        engine = self._engine
        _check_name(name, 'world.scatter("age and wealth", x, y)')
        x, y = (_numbers(_array(engine, each, "a scatter"), "a scatter") for each in (x, y))
        if len(x) != len(y):
            raise InputError(f"a scatter needs as many x as y, not {len(x):,} and {len(y):,}")
        rows = np.flatnonzero((abs(x) < LARGEST) & (abs(y) < LARGEST))
        if len(rows) > MOST_POINTS:
            rows = rows[np.linspace(0, len(rows) - 1, MOST_POINTS).astype(np.intp)]
        _show(engine, name, x[rows], y[rows], True, [], _colour(engine, colour, more))


def _show(
    engine: Engine,
    name: str,
    x: np.ndarray,
    y: np.ndarray,
    is_scatter: bool,
    labels: list[str],
    colour: Any,
) -> None:
    tick = engine.tick + engine.ticking
    versions = engine.inspection.versions() if engine.ticking else None
    new = Distribution(x.astype(float), y.astype(float), is_scatter, labels, colour, tick, versions)
    shown = engine.visuals.distributions | {str(name): new}
    if len(shown) > MOST_DISTRIBUTIONS:
        del shown[min(shown, key=lambda each: shown[each].tick)]
    engine.visuals = engine.visuals._replace(distributions=shown)


def _check_name(name: Any, example: str) -> None:
    if isinstance(name, Iterable) and not isinstance(name, str):
        raise BadType(f"a plot's name comes first, as in {example}")


def _colour(engine: Engine, colour: Any, more: dict[str, Any]) -> Any:
    colour = plain(more.pop("color", colour))
    if more:
        option = next(iter(more))
        hint = "; give the bars' edges, as in bins=range(0, 101, 10)" * (option == "range")
        raise BadType(f"a plot has no option {option!r}{hint}")
    if not field_types.COLOUR.fits(colour):
        raise BadType(f"a colour is {field_types.COLOUR.forms}, not {colour!r}")
    engine.mistakes.colour(colour)
    if isinstance(colour, (int, float)):
        return float(min(colour, 1)) if colour > 0 else 0.0
    return colour


def _array(engine: Engine, values: Any, what: str) -> np.ndarray:
    if isinstance(values, (str, Mapping)) or not isinstance(values, Iterable):
        example = 'world.agents("bug").energy'
        raise BadType(f"{what} takes many values, such as {example}, not {type(values).__name__}")
    listed = values if isinstance(values, np.ndarray) else list(values)
    array = np.asarray(listed, None if isinstance(values, np.ndarray) else object)
    if len(array) and array.shape[1:] not in ((), (1,)) and array.shape != engine.space.size:
        raise BadType(f"{what} takes one number for each item; of Vecs, give [:, 0] or a length")
    return array.ravel()


def _numbers(array: np.ndarray, what: str) -> np.ndarray:
    """None becomes nan."""
    if array.dtype.kind not in "biuf":
        for each in array.tolist():
            if not isinstance(plain(each), int | float | None):
                raise BadType(f"{what} takes numbers, not {each!r}")
    return array.astype(float)


def _bins(numbers: np.ndarray, bins: Any) -> dict[str, Any]:
    """As `np.histogram` takes them."""
    if isinstance(bins, Iterable) and not isinstance(bins, str):
        edges = _numbers(np.array(list(bins), object), "bins")
        finite = edges.ndim == 1 and (abs(edges) < LARGEST).all()
        if finite and 1 < len(edges) <= MOST_BINS + 1 and (np.diff(edges) > 0).all():
            return {"bins": edges}
    elif (count := plain(bins)) is None or (type(count) is int and 0 < count <= MOST_BINS):
        low, high = (numbers.min(), numbers.max()) if len(numbers) else (0.0, 1.0)
        if count is None and max(high, -low) < 2**50 and (numbers == numbers.round()).all():
            # As many whole numbers to each bar, or some would stand taller for holding more.
            span = int(high - low) + 1
            width = 1 if span <= MOST_BARS else -(-span // USUAL_BINS)
            count, low = -(-span // width), low - 0.5
            high = low + count * width
        elif high - low <= 1e-9 * (largest := max(high, -low)) + 1 / LARGEST:
            margin = largest / 2 if largest > 1 / LARGEST else 0.5
            low, high = low - margin, high + margin
        return {"bins": count or USUAL_BINS, "range": (low, high)}
    raise InputError(
        f"bins is a number of bars up to {MOST_BINS:,}, or their edges from low to high, "
        f"such as range(0, 101, 10); not {bins!r:.60}"
    )
