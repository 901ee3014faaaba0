"""A sweep's points, from a file or from Python, each checked before any run."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path
from typing import Any

from sandbox.errors import InputError, located
from sandbox.experiments.sweep.variations import plain
from sandbox.experiments.sweep.world_keys import WorldKeys
from sandbox.formats.presets.overrides import check_settings
from sandbox.formats.sheets.points import MOST_POINTS, TOO_MANY, read_points
from sandbox.formats.text import quoted

MOST_VARIED = 8  # combinations of the varied keys that are tried, for one that suits a point

GivenPoints = Iterable[Mapping[str, Any]] | str | os.PathLike[str]

_ABOUT_FRACTIONS = re.compile(r"\bfloat\b|\binteger|\bwhole number")
_LIKE_THIS = "points is a list of dicts, such as [{'bug.TURN': 90}, {'bug.TURN': 180}]"


@dataclass
class SweepPoints:
    columns: dict[str, list[Any]]  # None leaves a key as the world has it
    file: Path | None = None
    lines: list[int] = field(default_factory=list)
    header_line: int | None = None
    remarks: list[str] = field(default_factory=list)
    seeds: list[int] | None = None  # one for each, if they have a column of them
    whole: list[str] = field(default_factory=list)  # parameters that are so in their files
    count: int = 0

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> dict[str, Any]:
        return {key: column[index] for key, column in self.columns.items()}

    def given(self, index: int) -> dict[str, Any]:
        return {key: value for key, value in self[index].items() if value is not None}

    def refusal(self, index: int | None, message: str) -> InputError:
        """About one point, or with None about their keys."""
        for key in self.columns:
            message = re.sub(rf"--(set|vary) {re.escape(key)}(?![\w.])", lambda _: key, message)  # noqa: B023
        if self.file:
            line = self.header_line if index is None else self.lines[index]
            return InputError(message, self.file, line)
        return InputError(f"points{'' if index is None else [index]}: {message}")

    def explained(self, index: int, error: str) -> str:
        """A run's error, with its likely cause if that is a sampler's fraction."""
        fractions = [key for key in self.whole if type(self.columns[key][index]) is float]
        if not (fractions and _ABOUT_FRACTIONS.search(error)):
            return error
        said = " and ".join(f"{key} is {self.columns[key][index]}" for key in fractions)
        return f"{error} ({said} at this point, and a whole number in its file; round it)"


def points_for(
    world: Path, given: GivenPoints, settings: Mapping[str, Any], vary: Mapping[str, list[Any]]
) -> SweepPoints:
    keys = WorldKeys(world, settings)
    if isinstance(given, str | os.PathLike):
        columns, lines, header_line, remarks = read_points(Path(given), keys)
        points = SweepPoints(columns, Path(given), lines, header_line, remarks, count=len(lines))
    else:
        points = _from_rows(given)
    first = {key: values[0] for key, values in vary.items()} | points[0]
    for key, column in points.columns.items():
        try:
            keys.check_key(key, first)
        except InputError as error:
            raise points.refusal(None, error.message) from None
        if key in settings or key in vary:
            other = "--set" if key in settings else "--vary"
            raise points.refusal(None, f"{key} is in the points, and {other} gives it too")
        column[:] = [keys.fitted(key, value) for value in column]
    if "seed" in points.columns:
        points.seeds = points.columns.pop("seed")
        for index, seed in enumerate(points.seeds):
            if type(seed) is not int or not 0 <= seed < 2**63:
                shown = "blank" if seed is None else quoted(seed)
                raise points.refusal(index, f"a seed is a whole number from 0, not {shown}")
    points.whole = [key for key in points.columns if keys.is_whole_in_its_file(key)]
    _check(points, world, keys, settings, vary)
    _remark_on_blanks(points)
    return points


def _from_rows(given: Any) -> SweepPoints:
    points = SweepPoints({})
    for index, row in enumerate(islice(_rows_of(given), MOST_POINTS + 1)):
        row = row._asdict() if hasattr(row, "_asdict") else row
        if not hasattr(row, "items"):
            way = "; for an array of samples, give dict(zip(names, row)) for each row"
            raise points.refusal(index, f"{quoted(row)} is not a dict of --set keys{way}")
        if index == MOST_POINTS:
            raise InputError(TOO_MANY)
        for key, value in row.items():
            if not isinstance(key, str):
                raise points.refusal(index, f"{quoted(key)} is not a --set key")
            column = points.columns.setdefault(key, [])
            try:
                column += [None] * (index - len(column)) + [plain(key, value)]
            except InputError as error:
                raise points.refusal(index, error.message) from None
        points.count += 1
    if not points.count:
        raise InputError("points has no rows")
    for column in points.columns.values():
        column += [None] * (points.count - len(column))
    return points


def _rows_of(given: Any) -> Iterator[Any]:
    if hasattr(given, "iter_rows"):  # polars
        return given.iter_rows(named=True)
    if hasattr(given, "itertuples"):  # pandas, whose blank is nan
        if len(set(given.columns)) < len(given.columns):
            raise InputError("points has two columns of one name")
        cells = given.astype(object).where(given.notna(), None).itertuples(index=False, name=None)
        return (dict(zip(given.columns, row, strict=True)) for row in cells)
    if isinstance(given, Mapping):
        raise InputError(f"{_LIKE_THIS}; for every combination of some lists, use vary")
    if not isinstance(given, Iterable):
        raise InputError(f"{_LIKE_THIS}, not {quoted(given)}")
    return iter(given)


def _check(
    points: SweepPoints,
    world: Path,
    keys: WorldKeys,
    settings: Mapping[str, Any],
    vary: Mapping[str, list[Any]],
) -> None:
    combinations = islice(product(*vary.values()), MOST_VARIED)
    varied = [dict(zip(vary, values, strict=True)) for values in combinations]

    def owners_with(point: dict[str, Any]) -> Any:
        refusals = []
        for combination in varied:
            try:
                return keys.owners_with(point | combination)
            except InputError as error:
                refusals.append(error)
        raise refusals[0]

    owners: dict[str, Any] = {}
    together: set[tuple[str, ...]] = set()
    for index in range(len(points)):
        point = points.given(index)
        try:
            if (names := tuple(key for key in point if point[key] is not False)) not in together:
                together.add(names)
                listed = {key: [value] for key, value in point.items()}
                check_settings(world, settings, vary=listed | dict(vary))
            if (structure := keys.structure(point)) not in owners:
                owners[structure] = owners_with(point)
            for key, value in point.items():
                if type(value) is float and math.isnan(value):
                    raise InputError(f"{key} is nan; give a number, or none for the world's own")
                keys.check(key, value, owners[structure])
        except InputError as error:
            try:
                owners_with({})
            except InputError as without:
                if without.message == error.message:
                    return  # it is not the points' fault, and loading says whose it is
            raise points.refusal(index, error.message) from None


def _remark_on_blanks(points: SweepPoints) -> None:
    for key, column in points.columns.items() if points.file else ():
        if blanks := column.count(None):
            more = f" and in {blanks - 1:,} more" * (blanks > 1)
            message = f"{key} is blank in this row{more}, and so keeps the world's own value"
            line = points.lines[column.index(None)]
            points.remarks.append(located(message, str(points.file), line))
