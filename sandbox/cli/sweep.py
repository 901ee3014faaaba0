"""`sandbox sweep`: many runs into one table."""

import signal
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from sandbox.cli.options import (
    SetOption,
    TicksOption,
    Tier,
    TierOption,
    WorldArgument,
    file_option,
    settings_from,
)
from sandbox.cli.terminal import ProgressBar, is_standard_output, spooled, tell
from sandbox.errors import BehaviourError, InputError


def sweep(
    world: WorldArgument,
    ticks: TicksOption,
    seeds: Annotated[
        int, typer.Option(metavar="N", min=1, help="Runs of each combination, a seed for each.")
    ] = 1,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The first seed.")] = 1,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B,C",
            help="A --set key and its values, or a range such as 5..30:5. May be repeated.",
        ),
    ] = None,
    points: Annotated[
        Path | None, file_option("A CSV file of --set keys, with a row for each combination.")
    ] = None,
    settings: SetOption = None,
    tier: TierOption = Tier.auto,
    threads: Annotated[int, typer.Option(metavar="N", min=1, help="Threads for each run.")] = 1,
    csv: Annotated[
        Path | None, file_option("A row for each run. Left out: standard output.")
    ] = None,
    series: Annotated[Path | None, file_option("A row for each tick of each run.")] = None,
    every: Annotated[
        int, typer.Option(metavar="N", min=1, help="Ticks between the rows of --series.")
    ] = 1,
    plot: Annotated[Path | None, file_option("A chart of the mean and spread.")] = None,
    measure: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A measure or kind to plot. May be repeated."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="KEY", help="The plot's x axis: a varied key, one of the points', or tick."
        ),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Runs at a time. Left out: one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    include: Annotated[
        list[Path] | None, file_option("A data file that the runs read. May be repeated.")
    ] = None,
) -> None:
    """Run every combination of the varied values, or each of the points, with every seed.

    With --csv, an interrupted sweep goes on where it left off when it is given again.
    """
    from sandbox.experiments.sweep.plan import make_plan
    from sandbox.experiments.sweep.sweep import Outputs, carry_out
    from sandbox.experiments.sweep.variations import parse_variations

    table = csv or Path("-")
    if is_standard_output(table) and is_standard_output(series):
        raise InputError("--series cannot share standard output with the table; add --csv FILE")
    plan = make_plan(
        world,
        ticks,
        seeds=range(seed, seed + seeds),
        vary=parse_variations(vary or []),
        settings=settings_from(settings),
        tier=tier.value,
        threads=threads,
        include=include or [],
        points=points,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    progress = ProgressBar("runs")
    with spooled(table) as rows, spooled(series) as ticks_file, closing(progress):
        outputs = Outputs(rows, ticks_file, every, plot, measure or [], against)
        try:
            results = carry_out(plan, outputs, jobs, scheduler, tell, progress)
        except KeyboardInterrupt:
            tell("interrupted" + ("; the same command goes on from here" if rows == csv else ""))
            raise
    if results.failures:
        raise BehaviourError(
            f"{results.failures:,} of {len(plan):,} runs failed. The first: {results.first_failure}"
        )
