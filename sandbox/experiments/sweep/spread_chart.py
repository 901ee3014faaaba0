"""The chart of a sweep: the mean and standard deviation over seeds, against a key or time."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.api.tables import Headings
from sandbox.errors import InputError, did_you_mean
from sandbox.experiments.outputs.charts import Curve, Subplot, draw_chart, numbers
from sandbox.experiments.sweep.plan import Plan
from sandbox.experiments.sweep.resume_log import ResumeLog
from sandbox.formats.sheets.points import NUMBER

MOST_LINES = 100
TIME_POINTS = 1000


class Moments:
    """Running means and deviations of several values (Welford's method). Gaps are nan."""

    def __init__(self, size: int) -> None:
        self._count, self._mean, self._squares = np.zeros((3, size))

    def add(self, places: np.ndarray, values: np.ndarray) -> None:
        known = np.isfinite(values)
        places, values = places[known], values[known]
        self._count[places] += 1
        difference = values - self._mean[places]
        self._mean[places] += difference / self._count[places]
        self._squares[places] += difference * (values - self._mean[places])

    def curve(self, label: str, x: Sequence[Any], joined: bool) -> Curve:
        deviation = np.sqrt(self._squares / np.maximum(self._count - 1, 1))
        mean = np.where(self._count > 0, self._mean, np.nan)
        return Curve(label, x, mean.tolist(), deviation.tolist(), joined=joined)


class SpreadChart:
    """A panel for each measure, and a line for each combination of the keys not on the x axis.

    Points differ in all their keys at once, so against one of several each is a dot of its own.
    """

    def __init__(self, plan: Plan, measures: Sequence[str], against: str | None) -> None:
        self._plan, self._measures = plan, measures
        of_points = list(plan.points.columns) if plan.points else []
        self._against = against or next(iter([*of_points, *plan.vary]), "tick")
        self.against_time = self._against in ("tick", "time")
        if not self.against_time and self._against not in plan.keys:
            choices = " or ".join([*plan.keys, "tick"])
            raise InputError(f"--against must be {choices}, not {against!r}")
        by_point = not self.against_time and self._against not in plan.vary
        self._dots = by_point and of_points != [self._against]
        self._labelling = [k for k in (plan.vary if by_point else plan.keys) if k != self._against]
        lines = plan.at_each_point if by_point else plan.combinations
        if (lines := lines // len(plan.vary.get(self._against, [None]))) > MOST_LINES:
            raise InputError(f"--plot would draw {lines:,} lines, and the limit is {MOST_LINES}")

    def draw(self, path: str | os.PathLike[str], log: ResumeLog) -> None:
        runs = sum(1 for _ in self._completed(log))
        title = f"{Path(self._plan.bundle.world).stem}: mean ± standard deviation, {runs:,} runs"
        draw_chart(path, title, "tick" if self.against_time else self._against, self.panels(log))

    def panels(self, log: ResumeLog) -> list[Subplot]:
        x = self._x_axis(log)
        places = {_text(value): place for place, value in enumerate(x)}
        moments: dict[str, dict[str, Moments]] = defaultdict(dict)  # by measure, then line
        headings = Headings("tick")
        measured: dict[str, None] = {}
        for varied, outcome in self._completed(log):
            source = outcome["series"] if self.against_time else outcome
            columns = headings.readings(source["counts"], source["measures"])
            measured |= dict.fromkeys(headings.of("measure", name) for name in source["measures"])
            if self.against_time:
                # A run that has stopped keeps its last value; leaving it out would turn the
                # mean into one of the survivors.
                at = np.arange(len(x))
                rows = np.searchsorted(source["ticks"], x, side="right") - 1
                values = {name: numbers(column)[rows] for name, column in columns.items()}
            else:
                at = np.array(
                    [varied[NUMBER] if self._dots else places[_text(varied[self._against])]]
                )
                columns["tick"] = outcome["tick"]
                values = {name: numbers([value]) for name, value in columns.items()}
            label = ", ".join(f"{key} = {_text(varied[key])}" for key in self._labelling)
            for name, value in values.items():
                if label not in moments[name]:
                    moments[name][label] = Moments(len(x))
                moments[name][label].add(at, value)
        for name in self._measures:
            if name not in moments:
                hint = did_you_mean(name, moments) or f"; there are: {', '.join(moments)}"
                raise InputError(f"--measure: no run has a measure or kind {name!r}{hint}")
        wanted = self._measures or measured or [name for name in moments if name != "tick"]
        return [
            Subplot(
                name,
                [each.curve(label, x, not self._dots) for label, each in moments[name].items()],
            )
            for name in wanted
        ]

    def _completed(self, log: ResumeLog) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        for index in log:
            if not (outcome := log[index])["error"]:
                yield self._plan.varied(index), outcome

    def _x_axis(self, log: ResumeLog) -> list[Any]:
        if self.against_time:
            spans = [(o["series"]["ticks"][0], o["tick"]) for _, o in self._completed(log)]
            first, last = np.max(spans, axis=0)  # a snapshot does not begin at tick 0
            return np.unique(np.linspace(first, last, TIME_POINTS + 1).round().astype(int)).tolist()
        plan, key = self._plan, self._against
        values = plan.vary.get(key) or [
            plan.varied(index)[key]
            for index in range(0, len(plan), plan.at_each_point * len(plan.seeds))
        ]
        if all(type(value) in (int, float) for value in values):
            return values if self._dots else sorted(set(values))
        texts = list(map(_text, values))
        return texts if self._dots else list(dict.fromkeys(texts))


def _text(value: Any) -> str:
    if value is None:  # a blank among the points
        return "unchanged"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
