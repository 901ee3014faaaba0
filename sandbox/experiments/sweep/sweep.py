"""Many runs into one table, whose rows and their order depend on nothing but the plan."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sandbox.errors import InputError
from sandbox.experiments.outputs.destinations import check_apart, check_destinations, require_extra
from sandbox.experiments.sweep.plan import Plan, make_plan, whole
from sandbox.experiments.sweep.points import GivenPoints
from sandbox.experiments.sweep.pool import Runner, Task, local_runner
from sandbox.experiments.sweep.results import Results
from sandbox.experiments.sweep.resume_log import VERSION, ResumeLog, version_of
from sandbox.experiments.sweep.spread_chart import SpreadChart

MOST_JOBS = 1024
MOST_TRIED = 32  # combinations, in search of one that starts
MOST_SAID = 1000  # distinct things printed by a sweep's runs

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Outputs:
    csv: PathLike | None = None
    series: PathLike | None = None
    every: int = 1
    plot: PathLike | None = None
    measures: Sequence[str] = ()
    against: str | None = None
    on_row: Callable[[dict[str, Any]], None] = lambda row: None


def sweep(
    world: PathLike,
    ticks: int,
    seeds: int | Iterable[int] = 1,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    points: GivenPoints | None = None,
    set: Mapping[str, Any] | None = None,
    tier: str = "auto",
    threads: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    include: Sequence[PathLike] = (),
    csv: PathLike | None = None,
    series: PathLike | None = None,
    every: int = 1,
    plot: PathLike | None = None,
    measure: str | Sequence[str] = (),
    against: str | None = None,
) -> list[dict[str, Any]]:
    """Run every combination of `vary`'s values with every seed, as `sandbox sweep` does.

    `seeds` is how many, from 1, or the seeds themselves. Each run is a row, and all rows have the
    same keys, so `pandas.DataFrame(rows)` makes a table. A failed run's row has an `error`.

    `points` are the combinations themselves: dicts of `set` keys, a DataFrame, or a CSV file's
    path. The rows come back in their order, each with its `point`, counted from 0.
    """
    plan = make_plan(world, ticks, seeds, vary or {}, set or {}, tier, threads, include, points)
    rows: list[dict[str, Any]] = []
    measures = [measure] if isinstance(measure, str) else measure
    outputs = Outputs(csv, series, whole("every", every, 1), plot, measures, against, rows.append)
    carry_out(plan, outputs, jobs, scheduler, lambda text: print(text, file=sys.stderr))
    blank = {heading: None for row in rows for heading in row}
    return [blank | row for row in rows]


def carry_out(
    plan: Plan,
    outputs: Outputs,
    jobs: int | None,
    scheduler: str | None,
    notify: Callable[[str], None],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Results:
    files = {"--csv": outputs.csv, "--series": outputs.series, "--plot": outputs.plot}
    check_destinations(files | {"--csv's resume log": outputs.csv and _log_of(outputs.csv)})
    points = plan.points
    plan.bundle.check_apart(files, [plan.settings, plan.vary, points and points.columns])
    check_apart(files, [points.file] if points and points.file else [])
    for remark in points.remarks if points else ():
        notify(remark)
    chart = SpreadChart(plan, outputs.measures, outputs.against) if outputs.plot else None
    if not chart and (outputs.measures or outputs.against):
        raise InputError("--measure and --against describe a chart; add --plot FILE")
    sampling = None
    if outputs.series or (chart and chart.against_time):
        sampling = {"every": outputs.every, "thinned": not outputs.series}

    with ExitStack() as stack:
        table = outputs.csv or Path(stack.enter_context(TemporaryDirectory(prefix="sandbox-")), "t")
        path, older = _log_of(table), replace(plan, bundle=plan.bundle.of_format_1())
        plan = older if version_of(path, _fingerprint(older, sampling)) == 1 else plan
        fingerprint = _fingerprint(plan, sampling)
        plan = replace(plan, semantics=version_of(path, fingerprint))
        run_all = stack.enter_context(_runner(plan, jobs, scheduler, notify))
        _check_some_run_starts(plan, run_all)
        log = ResumeLog(path, fingerprint)
        finished = False
        stack.callback(lambda: log.close(keep=not finished))
        if log.moved_another:
            notify(
                f"{outputs.csv}: {'' if len(log) else 'starting afresh; '}the unfinished sweep "
                f"there was another one, and waits for its own command in {log.moved_another}"
            )
        if len(log):
            notify(f"{outputs.csv}: resuming after {len(log):,} of {len(plan):,} runs")
        if plan.semantics < VERSION:
            notify(
                f"{path} is of format {plan.semantics}, so the remaining runs follow the rules of "
                "then; delete it to run them all under today's"
            )

        results = Results(plan, log, outputs.csv, outputs.series, outputs.on_row)
        with closing(results):
            said: set[str] = set()  # every run of a world tends to say the same
            for index, outcome in run_all(_tasks(plan, log, sampling)):
                if scheduler is None:  # a cluster has copies
                    plan.bundle.check_unchanged()
                for text in outcome.pop("said"):
                    if text not in said and len(said) < MOST_SAID:
                        said.add(text)
                        notify(text)
                log.add(index, outcome)
                results.catch_up()
                progress(len(log), len(plan))
        if chart and outputs.plot and results.failures < len(plan):
            chart.draw(outputs.plot, log)
        finished = True
    return results


def _runner(
    plan: Plan, jobs: int | None, scheduler: str | None, notify: Callable[[str], None]
) -> AbstractContextManager[Runner]:
    if jobs is not None and not (jobs and whole("jobs", abs(jobs), 1) <= MOST_JOBS):
        raise InputError(f"--jobs must be from 1 to {MOST_JOBS:,}, or -1 for one a core")
    if scheduler is None:
        return local_runner(jobs, len(plan))
    require_extra("--scheduler")
    from sandbox.experiments.sweep.cluster import cluster_runner

    return cluster_runner(scheduler, jobs, plan.bundle, notify)


def _check_some_run_starts(plan: Plan, run_all: Runner) -> None:
    """Refuse a sweep that no combination can start, as with a misspelt key, before it writes.

    One bad value among good ones is not refused: its runs become rows with errors.
    """
    tries = min(plan.combinations, MOST_TRIED)
    refusals = []
    for attempt in range(tries):
        index = attempt * (plan.combinations - 1) // max(tries - 1, 1) * len(plan.seeds)
        [(_, outcome)] = run_all([(index, plan.arguments(index) | {"ticks": 0})])
        if not outcome.get("refused"):
            return
        refusals.append(outcome["error"])
    message = refusals[0]
    for key in plan.vary:
        message = message.replace(f"--set {key}", f"--vary {key}")
    if plan.points and any(f"--set {key}" in message for key in plan.points.columns):
        raise plan.points.refusal(0, message)
    raise InputError(message)


def _tasks(plan: Plan, log: ResumeLog, sampling: dict[str, Any] | None) -> Iterator[Task]:
    for index in range(len(plan)):
        if index not in log:
            yield index, plan.arguments(index) | {"sampling": sampling}


def _log_of(csv: PathLike) -> Path:
    return Path(f"{os.fspath(csv)}.resume")


def _fingerprint(plan: Plan, sampling: dict[str, Any] | None) -> str:
    """A hash of all that decides the rows; how and where they are run does not."""
    deciding = [plan.bundle.digest(), plan.ticks, plan.seeds, plan.vary, plan.settings, plan.tier]
    if points := plan.points:  # a sweep with none keeps the hash that it has always had
        deciding.append([len(points), points.columns, points.seeds])
    return hashlib.sha256(json.dumps([deciding, sampling]).encode()).hexdigest()
