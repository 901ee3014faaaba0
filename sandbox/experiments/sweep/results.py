"""A sweep's table and series, written in the plan's order whatever order the runs finish in."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from sandbox.api.tables import Headings
from sandbox.experiments.outputs.csv_writer import CsvWriter
from sandbox.experiments.sweep.plan import Plan
from sandbox.experiments.sweep.resume_log import ResumeLog
from sandbox.formats.sheets.points import ENDING


class Results:
    def __init__(
        self,
        plan: Plan,
        log: ResumeLog,
        csv: str | os.PathLike[str] | None,
        series: str | os.PathLike[str] | None,
        on_row: Callable[[dict[str, Any]], None],
    ) -> None:
        self._plan, self._log, self._on_row = plan, log, on_row
        self._headings = Headings(*plan.keys, "seed", *ENDING)
        self._table = CsvWriter(csv, [*plan.keys, "seed", *ENDING]) if csv else None
        self._series = CsvWriter(series, [*plan.keys, "seed", "tick"]) if series else None
        self._next = 0
        self.failures = 0
        self.first_failure: str | None = None

    def catch_up(self) -> None:
        """Write the runs that have no unfinished one before them."""
        while self._next in self._log:
            self._write(self._next)

    def close(self) -> None:
        """Write what has finished, gaps or not."""
        for index in self._log:
            if index >= self._next:
                self._write(index)
        for writer in filter(None, (self._table, self._series)):
            writer.close()

    def _write(self, index: int) -> None:
        self._next = index + 1
        outcome = self._log[index]
        which = self._plan.varied(index) | {"seed": self._plan.seed(index)}
        row: dict[str, Any] = which | {key: outcome.get(key) for key in ENDING}
        row |= self._headings.readings(outcome.get("counts", {}), outcome.get("measures", {}))
        if row["error"]:
            if points := self._plan.points:
                row["error"] = points.explained(self._plan.point(index), row["error"])
            self.failures += 1
            self.first_failure = self.first_failure or row["error"]
        self._on_row(row)
        if self._table:
            self._table.add(row)
        if self._series and (series := outcome.get("series")):
            columns = {key: [value] * len(series["ticks"]) for key, value in which.items()}
            columns["tick"] = series["ticks"]
            readings = self._headings.readings(series["counts"], series["measures"])
            self._series.add_columns(columns | readings)
